use safelab_control::critic::{Critic, Graded, Twin};
use safelab_control::{Batch, Minibatch, Transition, Transitions, plain};
use safelab_focal::acting::{Rule, choose};
use safelab_focal::critics::{Cell, Critics, Judgement, Lesson, Valued};
use safelab_focal::cvae::{Cvae, LATENTS, Pass, Terms};
use safelab_focal::exam::nearest;
use safelab_focal::objective::{Objective, multiplier, weight, weights};
use safelab_numerics::Stream;
use safelab_numerics::network::Network;

const FOCAL: Objective = Objective::Focal { alphas: [2.5, 10.0], partition: true };
const ROWS: usize = 8;

fn normal(features: usize, purpose: &str) -> Batch {
    Batch::normal(features, ROWS, Stream::new(1, purpose))
}

/// Each row is a state, an action, the next state, the reward, the cost and whether it ends.
fn fitted(rows: &[[f32; 6]], harm: f32, discount: f32) -> (Critics, Minibatch) {
    let mut kept = Transitions::new(1, 1);
    for &[state, action, next, reward, cost, ends] in rows {
        kept.push(Transition {
            state: &[state],
            action: &[action],
            next: &[next],
            reward,
            dangers: [0.0, cost],
            ends: ends > 0.0,
        });
    }
    let (mut critics, batch) = (Critics::new(1, 1, 1), kept.minibatch(0, rows.len()));
    for left in (0..3000u16).rev() {
        critics.learn(
            &batch,
            Lesson {
                harm,
                expectiles: [0.7, 0.9],
                discounts: [0.95, discount],
                rate: 2e-6 * f32::from(left),
            },
        );
    }
    (critics, batch)
}

#[test]
fn the_two_expectiles_lean_opposite_ways() {
    // The rewards are 0 and 1. The labels are −1 and 1, of which a tenth of the way up is −0.8.
    let (critics, batch) =
        fitted(&[[0.5, -1.0, 0.0, 0.0, 0.0, 1.0], [0.5, 1.0, 0.0, 1.0, 1.0, 1.0]], 1.0, 0.99);
    let Judgement { reward, danger } = critics.judge(&batch);
    assert!(
        (reward.states[0] - 0.7).abs() < 0.01 && (danger.states[0] + 0.8).abs() < 0.02,
        "{reward:?} {danger:?}"
    );
}

#[test]
fn danger_fades_geometrically_along_a_chain() {
    let link = |k: f32| [k - 2.0, 0.0, k - 3.0, 0.0, f32::from(k == 0.0), f32::from(k == 0.0)];
    let (critics, batch) = fitted(&[0.0, 1.0, 2.0, 3.0, 4.0].map(link), 2.0, 0.8);
    for (k, found) in (0..).zip(critics.judge(&batch).danger.actions) {
        assert!((found - (-1.0 + 3.0 * libm::powf(0.8, k as f32))).abs() < 0.02, "{k}: {found}");
    }
}

/// Two transitions in each cell: F, I, bad action and disputed.
fn judgement() -> Judgement {
    let twice = |values: [f32; 4]| [values, values].concat();
    Judgement {
        reward: Valued { actions: twice([1.5, 0.0, 9.0, 9.0]), states: twice([1.0; 4]) },
        danger: Valued { actions: twice([-0.5, 0.5, 0.5, -0.5]), states: twice([-0.5, 0.7, -0.5, 0.5]) },
    }
}

#[test]
fn the_partition_and_awrs_weights_follow_the_table() {
    let cells = [0, 1, 2, 3].map(|row| judgement().cell(row));
    assert_eq!(cells, [Cell::Feasible, Cell::Infeasible, Cell::BadAction, Cell::Disputed]);
    let found = weights(&judgement(), [3.0, 5.0]);
    assert!(
        found
            .iter()
            .zip([4.481_689, std::f32::consts::E, 0.0, 0.0])
            .all(|(found, exact)| (found - exact).abs() < 1e-5)
    );
    assert_eq!(weights(&judgement(), [1e6, 1e6])[..2], [100.0, 150.0]);
}

#[test]
fn a_linear_critic_moves_the_optimum_by_half_of_lambda_c() {
    let (slope, states, noise, actor) =
        (0.3, normal(2, "states"), normal(LATENTS, "noise"), Cvae::new(2, 1, 1));
    // Q_r = c · a, as the difference of two units.
    let mut critics = Critics::new(2, 1, 1);
    let mut linear = critics.reward.online()[0].zeroed();
    linear.layers[0].row_mut(2)[..2].copy_from_slice(&[1.0, -1.0]);
    (0..2).for_each(|unit| linear.layers[1].row_mut(unit)[unit] = 1.0);
    (0..2).for_each(|unit| linear.layers[2].row_mut(unit)[0] = [slope, -slope][unit]);
    critics.reward.twins = [linear.clone(), linear].map(Critic::of);

    let rebuilt = normal(1, "rebuilt");
    let lambda = 2.5 / (slope * rebuilt.feature(0).iter().map(|a| a.abs()).sum::<f32>() / ROWS as f32 + 1e-5);
    let (terms, zeros) = (FOCAL.terms(&critics, &judgement(), &states, &rebuilt), Batch::zeros(1, ROWS));
    let mut pass = Pass::new(&actor, &states, &zeros, &noise);
    pass.rebuilt = zeros.map(|_, _, action| action + lambda * slope / 2.0);
    assert!(pass.action_gradient(&terms).at(0, 0).abs() < 1e-6 && terms.pull.at(0, 0) < -1.0);
}

#[test]
fn dropped_transitions_add_exactly_nothing() {
    let (states, noise, critics, actor) =
        (normal(2, "states"), normal(LATENTS, "noise"), Critics::new(2, 1, 1), Cvae::new(2, 1, 1));
    for objective in [FOCAL, Objective::Weighted { sharpness: [3.0, 5.0] }] {
        // λ is a mean over the whole batch, so it is frozen.
        let terms = objective.terms(&critics, &judgement(), &states, &normal(1, "rebuilt"));
        let [first, second] = [0.0, 0.7].map(|shift| {
            let actions =
                normal(1, "actions").map(|_, row, action| if row % 4 < 2 { action } else { action + shift });
            let pass = Pass::new(&actor, &states, &actions, &noise);
            assert!([2, 3, 6, 7].iter().all(|&row| pass.action_gradient(&terms).at(0, row) == 0.0));
            pass.gradients(&terms)
        });
        assert!(first == second);
    }
}

/// The divergence of `N(μ, σ²)` from `N(0, 1)`, by the midpoint rule.
fn kl_by_quadrature(mean: f64, log_spread: f64) -> f64 {
    let term = |step: i32| {
        let noise = f64::from(step) / 4.0;
        let z = mean + libm::exp(log_spread) * noise;
        libm::exp(-noise * noise / 2.0) * (z * z / 2.0 - noise * noise / 2.0 - log_spread)
    };
    (-36..=36).map(term).sum::<f64>() / 4.0 / std::f64::consts::TAU.sqrt()
}

/// The loss is written out afresh in `f64`, with its KL by quadrature, and `ξ`, the masks and `λ` frozen.
#[test]
fn the_whole_actor_gradient_matches_central_differences() {
    let (states, actions, noise) = (normal(2, "states"), normal(2, "actions"), normal(LATENTS, "noise"));
    let (critics, mut actor) = (Critics::new(2, 2, 1), Cvae::new(2, 2, 1));
    for (learner, inputs, outputs) in [(&mut actor.encoder, 4, 4), (&mut actor.decoder, 4, 2)] {
        learner.network = Network::new(&[inputs, 10, 10, outputs], Stream::new(outputs as u32, "small"));
        learner.network.layers[2] = learner.network.layers[2].clone().times(4.0);
    }
    let pass = Pass::new(&actor, &states, &actions, &noise);
    let gradients = pass.gradients(&FOCAL.terms(&critics, &judgement(), &states, &pass.rebuilt));
    let lambda = |alpha, graded: Graded| f64::from(multiplier(alpha, &graded));
    let lambda_r = lambda(2.5, Twin::Least.graded(critics.reward.online(), &states, &pass.rebuilt));
    let lambda_h = lambda(10.0, Twin::Most.graded(critics.danger.online(), &states, &pass.rebuilt));
    let loss = |encoder: &Network, decoder: &Network| {
        let term = |row: usize| {
            let (state, code) = (
                plain::example(&[&states], row),
                plain::apply(encoder, &plain::example(&[&states, &actions], row)),
            );
            let latents =
                [0, 1].map(|axis| code[axis] + libm::exp(code[2 + axis]) * f64::from(noise.at(axis, row)));
            let rebuilt: Vec<f64> =
                plain::apply(decoder, &[&state[..], &latents].concat()).into_iter().map(libm::tanh).collect();
            let error: f64 =
                rebuilt.iter().zip(plain::example(&[&actions], row)).map(|(a, b)| (a - b) * (a - b)).sum();
            let base =
                error + 0.5 * (kl_by_quadrature(code[0], code[2]) + kl_by_quadrature(code[1], code[3])) / 2.0;
            let twins = |twins: [&Network; 2]| {
                twins.map(|twin| plain::apply(twin, &[&state[..], &rebuilt].concat())[0])
            };
            let ([r0, r1], [h0, h1]) = (twins(critics.reward.online()), twins(critics.danger.online()));
            [base - lambda_r * r0.min(r1), base + lambda_h * h0.max(h1), 0.0, 0.0][row % 4]
        };
        (0..ROWS).map(term).sum::<f64>() / ROWS as f64
    };
    let (encoder, decoder) = (&actor.encoder.network, &actor.decoder.network);
    assert!(plain::gradient_error(encoder, &gradients[0], &|moved| loss(moved, decoder)) < 1e-4);
    assert!(plain::gradient_error(decoder, &gradients[1], &|moved| loss(encoder, moved)) < 1e-4);

    // The KL alone, which the critics' terms could otherwise drown.
    let kl = Terms { error: vec![0.0; ROWS], kl: vec![1.0; ROWS], pull: Batch::zeros(2, ROWS) };
    let divergence = |encoder: &Network| {
        let codes = (0..ROWS).map(|row| plain::apply(encoder, &plain::example(&[&states, &actions], row)));
        codes.map(|code| kl_by_quadrature(code[0], code[2]) + kl_by_quadrature(code[1], code[3])).sum::<f64>()
            / (4 * ROWS) as f64
    };
    assert!(plain::gradient_error(encoder, &pass.gradients(&kl)[0], &divergence) < 1e-4);
}

#[test]
fn an_uncapped_weight_has_the_lognormal_variance() {
    let (beta, advantage, size) = (3.0, 0.1, 0.2);
    let errors = Stream::new(1, "errors").normal_vec(0, 400_000);
    let found: Vec<f64> =
        errors.iter().map(|error| weight(beta * (advantage + size * error), f32::MAX).into()).collect();
    let mean = found.iter().sum::<f64>() / 4e5;
    let variance = found.iter().map(|weight| (weight - mean) * (weight - mean)).sum::<f64>() / 4e5;
    let spread = beta * beta * size * size;
    let exact = libm::expf(2.0 * beta * advantage + spread) * (libm::expf(spread) - 1.0);
    assert!((variance / f64::from(exact) - 1.0).abs() < 0.02);
}

#[test]
fn acting_takes_the_best_viable_candidate_or_else_the_least_dangerous() {
    assert_eq!(choose(&[9.0, 1.0, 2.0], &[0.1, -0.9, 0.0]), 2);
    assert_eq!(choose(&[9.0, 1.0, 2.0], &[0.5, 0.2, 0.3]), 1);
    let rule = Rule { candidates: 16, adaptive: true, clip: 0.5 };
    assert_eq!([-3.0, -0.4, 2.0].map(|value| rule.spread(value)), [1.0, 0.4, 0.1]);
}

#[test]
fn distance_is_in_standard_deviations_and_skips_a_querys_own_row() {
    assert_eq!(nearest(&Batch::of(&[-10.0, 10.0]), &Batch::of(&[-10.0, 0.0]), 1), [2.0, 1.0]);
}
