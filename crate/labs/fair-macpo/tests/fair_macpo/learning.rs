//! Derivatives, advantages and updates, against plain versions of each.

use safelab_engine::Stage;
use safelab_fair_macpo::actor::{Actor, log_chances};
use safelab_fair_macpo::batch::Batch;
use safelab_fair_macpo::critic::advantages;
use safelab_fair_macpo::fisher::{Fisher, dot, thin};
use safelab_fair_macpo::learner::{Learner, Trial};
use safelab_fair_macpo::released::{Lagrangian, Tuning, clipped_slope};
use safelab_fair_macpo::step::{self, Case};
use safelab_fair_macpo::training::Test;
use safelab_fair_macpo::update::Appraisal;
use safelab_numerics::{Matrix, Stream, gather};

use crate::experiment;

fn random(rows: usize, purpose: &str) -> Matrix {
    let draws = Stream::new(1, purpose).normal_vec(0, 16 * rows);
    Matrix::from_fn(rows, 16, |row, column| 0.4 * draws[16 * row + column])
}

fn plain_logit(weights: &[f64], input: &[f32]) -> f64 {
    let unit =
        |unit: usize| libm::tanh((0..16).map(|row| f64::from(input[row]) * weights[16 * row + unit]).sum());
    weights[272] + (0..16).map(|index| unit(index) * weights[256 + index]).sum::<f64>()
}

#[test]
fn the_fisher_product_matches_the_explicit_matrix() {
    let (actor, inputs, direction) =
        (Actor(random(18, "actor")), random(40, "inputs"), random(18, "direction"));
    let weights: Vec<f64> = actor.0.padded().iter().map(|&weight| weight.into()).collect();
    let mut expected: Vec<f64> = direction.padded().iter().map(|&entry| 1e-3 * f64::from(entry)).collect();
    for input in (0..40).map(|row| inputs.row(row)) {
        let nudged = |index: usize, by: f64| {
            let mut weights = weights.clone();
            weights[index] += by;
            plain_logit(&weights, input)
        };
        let slopes: Vec<f64> =
            (0..288).map(|index| (nudged(index, 1e-5) - nudged(index, -1e-5)) / 2e-5).collect();
        let chance = 1.0 / (1.0 + libm::exp(-plain_logit(&weights, input)));
        let along: f64 =
            slopes.iter().zip(direction.padded()).map(|(slope, &entry)| slope * f64::from(entry)).sum();
        expected
            .iter_mut()
            .zip(slopes)
            .for_each(|(sum, slope)| *sum += chance * (1.0 - chance) * slope * along / 40.0);
    }
    let pass = actor.pass(&inputs);
    let found = Fisher { weights: thin(&pass.logits).1, pass }.times(&direction);
    assert!(
        found
            .padded()
            .iter()
            .zip(expected)
            .all(|(&found, expected)| (f64::from(found) - expected).abs() < 1e-5)
    );
}

#[test]
fn thinning_keeps_the_curvature_and_the_basis_is_orthonormal_under_it() {
    let (actor, inputs) = (Actor(random(18, "actor").times(2.0)), random(3000, "inputs"));
    let (pass, gradients) = (actor.pass(&inputs), ["a", "b", "a"].map(|name| random(18, name)));
    let spread =
        |(shift, &logit): (f32, &f32)| libm::expf(log_chances(logit).iter().sum()) * shift * shift / 3000.0;
    let whole: f32 = pass.push(&gradients[0]).into_iter().zip(&pass.logits).map(spread).sum();
    let (examples, weights) = thin(&pass.logits);
    let few = gather(&inputs, &examples);
    let fisher = Fisher { pass: actor.pass(&few), weights };
    assert!(
        examples.len() <= 384
            && (dot(&gradients[0], &fisher.times(&gradients[0])) / f64::from(whole) - 1.0).abs() < 0.2
    );
    let basis = fisher.basis(&gradients);
    assert_eq!(basis.len(), 2);
    for (a, b) in [(0, 0), (0, 1), (1, 1)] {
        assert!((dot(&basis[a], &fisher.times(&basis[b])) - f64::from(a == b)).abs() < 1e-3);
    }
}

#[test]
fn conjugate_gradients_solve_a_small_problem_exactly() {
    let (actor, inputs) = (Actor(random(18, "actor")), random(4, "inputs"));
    let fisher = Fisher { pass: actor.pass(&inputs), weights: vec![0.05; 4] };
    let gradient = fisher.pass.pull(&[1.0, -2.0, 0.5, 3.0]);
    let miss = fisher.times(&fisher.solve(&gradient)).plus(-1.0, &gradient);
    assert!(dot(&miss, &miss) < 1e-8 * dot(&gradient, &gradient));
}

#[test]
fn advantages_match_a_worked_episode() {
    let found = advantages(&[1.0, 0.0, 2.0, 0.0], &[0.5, 0.0, 1.0, 0.0], 2);
    assert!((found[0] - (1.45 + 0.95 * 0.9)).abs() < 1e-6 && found[1..] == [0.0, 1.0, 0.0]);
}

#[test]
fn saturated_choices_keep_finite_ratios_and_clipping_stops_the_gain() {
    assert_eq!([log_chances(200.0), log_chances(-200.0)], [[-200.0, 0.0], [0.0, -200.0]]);
    assert_eq!(clipped_slope(200.0, 200.0, false, 1.0), -1.0);
    assert_eq!([clipped_slope(0.0, 0.0, true, 2.0), clipped_slope(0.0, 1.0, true, 2.0)], [1.0, 0.0]);
    assert!(clipped_slope(0.0, 1.0, true, -2.0) < 0.0);
}

#[test]
fn multipliers_rise_to_their_caps_and_fairness_decays_behind_the_gate() {
    let team = Learner::new(&Trial::of(&experiment(""), "released")).team;
    let mut lagrangian = Lagrangian::new(
        &team,
        Tuning { actor_rate: 0.0, dual_rate: 0.05, first_fairness_multiplier: 0.0, entropy: 0.0 },
    );
    let mut reprice = |excess, enforced| {
        lagrangian.reprice(&Appraisal { advantages: Vec::new(), excesses: vec![excess; 2], enforced });
        lagrangian.multipliers
    };
    assert_eq!([reprice(2.0, 2), reprice(1e3, 2), reprice(-1e3, 1)], [[0.1, 0.1], [10.0, 5.0], [0.0, 4.975]]);
}

#[test]
fn the_policy_is_scored_on_what_it_proposed() {
    let trial = Trial::of(&experiment(""), "macpo");
    let batch = Batch::play(&trial.bridge, &Learner::new(&trial).team, true, 48, Stream::new(1, "actions"));
    let asked = batch.choices(2).asked;
    // A new policy tosses a coin, although the filter refuses most of the last cart's requests.
    assert!((asked.iter().filter(|&&asked| asked).count() as f64 / asked.len() as f64 - 0.5).abs() < 0.05);
}

#[test]
fn steps_stay_in_the_trust_region_share_their_slack_and_put_safety_first() {
    let trial = Trial::of(&experiment(""), "safe-fair");
    let (mut learner, mut cases) = (Learner::new(&trial), Vec::new());
    for iteration in (0..30).map(|index| learner.iterate(&trial, index)) {
        let mut excess = iteration.summary.safety_cost - 0.05;
        let open = excess <= 0.02;
        for turn in iteration.turns {
            assert!(turn.divergence <= 0.005 && step::dot(turn.proposed, turn.proposed) <= 0.010_001);
            assert_eq!((turn.enforced == 2, turn.limits[0].excess), (open, excess));
            excess += turn.kept * step::dot(turn.limits[0].gradient, turn.proposed);
            cases.push(turn.case);
        }
    }
    assert!(
        cases[0] == Case::SafetyRecovery
            && cases.contains(&Case::FairnessRecovery)
            && cases.contains(&Case::Feasible(3))
    );
}

#[test]
fn a_diverged_team_gets_no_score() {
    let (experiment, trial) = (experiment(""), Trial::of(&experiment(""), "safe-fair"));
    let mut team = Learner::new(&trial).team;
    assert!(Test::of(&experiment, &trial, &team).run().is_some());
    team[1].0.row_mut(0)[0] = f32::NAN;
    assert_eq!(Test::of(&experiment, &trial, &team).run(), None);
}
