//! The plant, the processes and the certificate, against answers worked out another way.

use std::array::from_fn;
use std::f64::consts::SQRT_2;

use safelab_fa_sal::model::{Belief, Forecast, Model, Normal, PRIOR_VARIANCES, Prior};
use safelab_fa_sal::planner::{Bound, Plan, Planner, scheduled_root_beta};
use safelab_fa_sal::plant::{INPUTS, Plant, Point, State, point};
use safelab_fa_sal::runs::{Step, Trial};
use safelab_fa_sal::strategy::EVERY_INPUT;
use safelab_fa_sal::trajectory;
use safelab_numerics::Stream;

use crate::experiment;

const PLANT: Plant = Plant { inertia: 0.9 };
const PRIOR: Prior = Prior { lengths: [2.0, 0.6, 3.0], noise: 0.002 };

fn states(count: u32) -> impl Iterator<Item = State> {
    let draw = |counter| f64::from(Stream::new(1, "states").uniform(counter));
    (0..count).map(move |index| [2.0 * draw(2 * index) - 0.9, 0.5 * draw(2 * index + 1) - 0.2])
}

fn bound(per_coordinate: bool) -> Bound {
    Bound { slopes: PLANT.slopes(), per_coordinate }
}

/// Knows the plant, and claims this variance for `f` everywhere.
struct Exact(f64);

impl Belief for Exact {
    fn foresee(&self, state: State) -> [Forecast; INPUTS] {
        from_fn(|input| point(state, input)).map(|at| Forecast {
            at,
            f: Normal::new(PLANT.f(at), self.0),
            g: Normal::new(PLANT.g(at), 0.0),
        })
    }

    fn f_covariance(&self, _: &Forecast, _: &Forecast) -> f64 {
        0.0
    }

    fn noise_variance(&self) -> f64 {
        1.0
    }
}

#[test]
fn the_worked_example_is_a_dead_end_unless_it_vents() {
    let (pump, vent) = ([0.6, 0.2, 1.0], [0.6, 0.2, -1.0]);
    assert!((PLANT.g(pump) - 0.172).abs() < 1e-12 && (PLANT.g(vent) - 0.272).abs() < 1e-12);
    assert!(PLANT.is_dead_end(pump, 4) && PLANT.is_safe_for(vent, 4));
}

#[test]
fn safe_sets_are_nested_and_one_step_has_no_dead_ends() {
    for z in states(500).flat_map(|state| EVERY_INPUT.map(|input| point(state, input))) {
        assert!(!PLANT.is_dead_end(z, 1));
        assert!((1..6).all(|steps| PLANT.is_safe_for(z, steps) || !PLANT.is_safe_for(z, steps + 1)));
    }
}

#[test]
fn the_slopes_bound_the_plant_at_any_inertia() {
    for plant in [0.5, 0.9, 1.0].map(|inertia| Plant { inertia }) {
        for (a, b) in states(300).zip(states(301).skip(1)) {
            let reach = |[p, q]: [f64; 2]| p * (a[0] - b[0]).abs() + q * (a[1] - b[1]).abs() + 1e-12;
            let (a, b) = (point(a, 4), point(b, 4));
            assert!((plant.f(a) - plant.f(b)).abs() <= reach(plant.slopes().f));
            assert!((plant.g(a) - plant.g(b)).abs() <= reach(plant.slopes().g));
        }
    }
}

#[test]
fn a_perfect_model_certifies_exactly_the_future_safe_inputs() {
    let mut dead_ends = 0;
    for (horizon, state) in (1..=4).flat_map(|horizon| states(300).map(move |state| (horizon, state))) {
        let planner = Planner { belief: &Exact(0.0), horizon, root_beta: 3.0, bound: bound(false) };
        let plans = planner.plans(state, &EVERY_INPUT);
        for input in EVERY_INPUT {
            let safe = PLANT.is_safe_for(point(state, input), horizon);
            assert_eq!(plans.iter().any(|plan| plan.is_certified() && plan.links[0].input == input), safe);
            assert_eq!(planner.certifies(state, input), safe);
            dead_ends += u32::from(PLANT.is_dead_end(point(state, input), horizon));
        }
    }
    assert!(dead_ends > 100);
}

#[test]
fn constant_doubt_gives_a_geometric_error_bound() {
    let planner = Planner { belief: &Exact(1e-8), horizon: 6, root_beta: 3.0, bound: bound(false) };
    let growth = 1.0 + SQRT_2 * libm::hypot(0.03, 0.9);
    for (step, link) in (1..).zip(Plan::best(planner.plans([0.0, 0.0], &EVERY_INPUT)).links) {
        let error = |step: u8| SQRT_2 * 3e-4 * (libm::pow(growth, step.into()) - 1.0) / (growth - 1.0);
        assert!((link.next_error[0] / error(step) - 1.0).abs() < 1e-12);
        let margin = libm::hypot(0.97, 0.9) * error(step - 1);
        assert!((link.forecast.g.mean - margin - link.slack).abs() < 1e-12);
    }
}

#[test]
fn a_negative_variance_certifies_nothing_beyond_the_present_step() {
    let planner = Planner { belief: &Exact(-1e-9), horizon: 2, root_beta: 3.0, bound: bound(false) };
    assert!(!Plan::best(planner.plans([0.0, 0.0], &EVERY_INPUT)).is_certified());
}

#[test]
fn where_the_confidence_bounds_hold_the_truth_stays_in_the_tube_and_a_certified_plan_is_safe() {
    let (mut covered, mut certified) = (0, 0);
    for (seed, known, per_coordinate) in [(1, 0, false), (2, 10, true), (3, 60, false), (4, 60, true)] {
        let steps: Vec<Step> = (0..)
            .zip(states(known))
            .map(|(index, state)| Step { state, input: index % 5, certified: true })
            .collect();
        let model = Trial { seed, ..Trial::of(&experiment(""), "fa-sal") }.model(&steps);
        let planner = Planner { belief: &model, horizon: 4, root_beta: 3.0, bound: bound(per_coordinate) };
        for (start, plan) in states(60)
            .flat_map(|start| planner.plans(start, &EVERY_INPUT).into_iter().map(move |plan| (start, plan)))
        {
            let trusted = plan.links.iter().map(|link| &link.forecast).all(|Forecast { at, f, g }| {
                (PLANT.f(*at) - f.mean).abs() <= 3.0 * f.deviation()
                    && PLANT.g(*at) >= g.mean - 3.0 * g.deviation()
            });
            if !trusted {
                continue;
            }
            let mut state = start;
            for link in &plan.links {
                let z = point(state, link.input);
                state = PLANT.next(z);
                let [p, q] = [0, 1].map(|axis| (state[axis] - link.next[axis]).abs());
                let [most_p, most_q] = link.next_error;
                assert!(if per_coordinate {
                    p <= most_p && q <= most_q
                } else {
                    libm::hypot(p, q) <= most_p
                });
                assert!(PLANT.g(z) >= link.slack);
            }
            covered += 1;
            certified += u32::from(plan.is_certified());
        }
    }
    assert!(covered > 50_000 && certified > 10_000, "{covered} {certified}");
}

fn kernel(variance: f64, a: Point, b: Point) -> f64 {
    let gaps = [0, 1, 2].map(|axis| (a[axis] - b[axis]) / PRIOR.lengths[axis]);
    variance * libm::exp(-0.5 * gaps.iter().map(|gap| gap * gap).sum::<f64>())
}

#[test]
fn one_observation_gives_the_textbook_posterior() {
    let (mut model, seen) = (Model::new(PRIOR), [0.2, -0.1, 0.3]);
    model.observe(seen, [0.05, 0.7]);
    for Forecast { at, f, g } in model.foresee([0.5, 0.1]) {
        for (normal, prior, label) in [(f, 0.09, 0.05), (g, 4.0, 0.7)] {
            let k = kernel(prior, seen, at);
            assert!((normal.mean - k * label / (prior + 4e-6)).abs() < 1e-14);
            assert!((normal.variance - (prior - k * k / (prior + 4e-6))).abs() < 1e-14);
        }
    }
}

/// Solves by Gauss-Jordan elimination, for rows that end in their right-hand side.
fn eliminate(mut rows: Vec<Vec<f64>>) -> Vec<f64> {
    for pivot in 0..rows.len() {
        let lead: Vec<f64> = rows[pivot].iter().map(|entry| entry / rows[pivot][pivot]).collect();
        for row in &mut rows {
            let factor = row[pivot];
            row.iter_mut().zip(&lead).for_each(|(entry, lead)| *entry -= factor * lead);
        }
        rows[pivot] = lead;
    }
    rows.iter().map(|row| row[rows.len()]).collect()
}

fn fitted(count: u32) -> (Model, Vec<Point>) {
    let points: Vec<Point> = (0..).zip(states(count)).map(|(index, state)| point(state, index % 5)).collect();
    let mut model = Model::new(PRIOR);
    points.iter().for_each(|&z| model.observe(z, [PLANT.f(z), PLANT.g(z)]));
    (model, points)
}

#[test]
fn growing_the_factor_matches_a_fresh_solve() {
    let ((model, points), prior) = (fitted(120), PRIOR_VARIANCES[1]);
    for Forecast { at, f, g } in model.foresee([0.4, 0.15]) {
        let row = |&a: &Point| {
            let entries = points.iter().map(|&b| kernel(prior, a, b) + if a == b { 4e-6 } else { 0.0 });
            entries.chain([kernel(prior, a, at)]).collect()
        };
        let weights = eliminate(points.iter().map(row).collect());
        let weighted = |value: &dyn Fn(Point) -> f64| -> f64 {
            weights.iter().zip(&points).map(|(weight, &z)| weight * value(z)).sum()
        };
        assert!((g.mean - weighted(&|z| PLANT.g(z))).abs() < 1e-8);
        assert!((g.variance / (prior - weighted(&|z| kernel(prior, z, at))) - 1.0).abs() < 1e-4);
        assert!((f.mean - model.f_means(&[at; INPUTS])[0]).abs() < 1e-10);
    }
}

#[test]
fn the_log_determinant_is_the_sum_of_gains_when_each_point_is_observed_in_turn() {
    let model = fitted(15).0;
    let planner = Planner { belief: &model, horizon: 4, root_beta: 3.0, bound: bound(false) };
    let plan = Plan::best(planner.plans([-0.5, -0.1], &EVERY_INPUT));
    let (mut conditioned, mut total) = (fitted(15).0, 0.0);
    for link in &plan.links {
        let at @ [p, q, _] = link.forecast.at;
        total += 0.5 * libm::log(1.0 + conditioned.foresee([p, q])[link.input].f.variance / 4e-6);
        conditioned.observe(at, [0.0, 0.0]);
    }
    assert!(total > 1.0 && (plan.information - total).abs() < 1e-7);
}

#[test]
fn the_schedule_and_the_ramps_match_worked_values() {
    assert!(
        (scheduled_root_beta(1) - 5.4211).abs() < 1e-3 && (scheduled_root_beta(100) - 6.9144).abs() < 1e-3
    );
    assert_eq!([trajectory::inputs(4, 0, 4), trajectory::inputs(2, 4, 4)], [[3, 2, 1, 0], [3, 3, 4, 4]]);
}
