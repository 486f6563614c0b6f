//! The two-cost step, against worked answers and brute force.

use std::array::from_fn;

use safelab_fair_macpo::step::{Case, Limit, Vector, choose, dot, solve};
use safelab_numerics::Stream;

const X: Vector = [1.0, 0.0, 0.0];
const Y: Vector = [0.0, 1.0, 0.0];
const ONES: Vector = [1.0; 3];

/// In the unit ball.
#[track_caller]
fn assert_step(reward: Vector, limits: [(f64, Vector); 2], expected: Vector, case: Case) {
    let found = choose(reward, &limits.map(|(excess, gradient)| Limit { excess, gradient }), 0.5);
    assert!(
        (0..3).all(|axis| (found.0[axis] - expected[axis]).abs() < 1e-12) && found.1 == case,
        "{found:?}"
    );
}

#[test]
fn each_case_gives_its_worked_answer() {
    let [half, third] = [2f64, 3.0].map(|count| 1.0 / count.sqrt());
    assert_step(ONES, [(0.0, X), (0.6, Y)], [0.0, -0.6, 0.8], Case::Feasible(3));
    assert_step(ONES, [(-2.0, X), (-2.0, Y)], [third; 3], Case::Feasible(0));
    assert_step(ONES, [(0.0, X), (-2.0, Y)], [0.0, half, half], Case::Feasible(1));
    assert_step(ONES, [(-2.0, X), (0.0, Y)], [half, 0.0, half], Case::Feasible(2));
    assert_step(ONES, [(0.6, X), (0.9, Y)], [-0.6, -0.8, 0.0], Case::FairnessRecovery);
    assert_step(ONES, [(1.5, X), (0.1, Y)], [-1.0, 0.0, 0.0], Case::SafetyRecovery);
}

#[test]
fn parallel_opposed_and_zero_gradients_are_handled() {
    let (reward, zero) = ([1.0, 1.0, 0.0], [0.0; 3]);
    assert_step(reward, [(0.2, X), (1.2, [2.0, 0.0, 0.0])], [-0.6, 0.8, 0.0], Case::Feasible(2));
    assert_step(reward, [(0.2, X), (0.2, [-1.0, 0.0, 0.0])], [-0.2, 0.0, 0.0], Case::FairnessRecovery);
    assert_step(X, [(0.3, X), (-1.0, Y)], [-0.3, 0.0, 0.0], Case::Feasible(1));
    assert_step(X, [(-0.1, zero), (-0.1, zero)], X, Case::Feasible(0));
    assert_step(zero, [(0.3, X), (-1.0, Y)], [-0.3, 0.0, 0.0], Case::Feasible(1));
    assert_step(X, [(0.1, zero), (0.1, zero)], zero, Case::SafetyRecovery);
}

#[test]
fn no_sampled_point_beats_the_formula() {
    let vectors = |stream: Stream, count: usize| -> Vec<Vector> {
        stream.normal_vec(0, 3 * count).chunks(3).map(|draws| from_fn(|axis| draws[axis].into())).collect()
    };
    // Half of them lie on the sphere, where most answers do.
    let into_ball = |point: Vector| point.map(|along| along / dot(point, point).sqrt().max(1.54));
    let points: Vec<Vector> = vectors(Stream::new(1, "points"), 20_000).into_iter().map(into_ball).collect();
    let mut cases = [0; 5];
    for problem in 0..300 {
        let [reward, safety, fairness, excesses] = vectors(Stream::new(problem, "problem"), 4)[..] else {
            unreachable!()
        };
        let limits = [
            Limit { excess: excesses[0], gradient: safety },
            Limit { excess: excesses[1], gradient: fairness },
        ];
        let allowed = |x: Vector| limits.iter().all(|limit| limit.excess + dot(limit.gradient, x) <= 1e-8);
        let sampled = points.iter().filter(|&&x| allowed(x)).map(|&x| dot(reward, x)).reduce(f64::max);
        let solved = solve(reward, &limits, 0.5);
        assert!(sampled <= solved.map(|(x, _)| dot(reward, x) + 1e-9), "{problem}");
        assert!(solved.is_none_or(|(x, _)| allowed(x) && dot(x, x) <= 1.0 + 1e-9), "{problem}");
        cases[solved.map_or(4, |(_, binding)| binding.into())] += 1;
    }
    assert!(cases.iter().all(|&count| count >= 10), "{cases:?}");
}
