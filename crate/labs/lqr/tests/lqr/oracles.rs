//! Closed forms and finite differences.

use safelab_experiment::Experiment;
use safelab_lqr::cart::Cart;
use safelab_lqr::evaluation::{EXAM_GRID, exam_trial};
use safelab_lqr::learner::Learner;
use safelab_lqr::method::{Method, first_learner};
use safelab_lqr::rollout::Totals;
use safelab_lqr::system::System;
use safelab_lqr::training::Training;
use safelab_numerics::stats;

use crate::{assert_close, experiment, report};

const RICCATI: [(&str, [f32; 2]); 2] =
    [("preset=discounted", [6.2381, 3.5627]), ("preset=average", [6.3488, 3.6195])];

pub fn cost(experiment: &Experiment, method: Method, grid: [u32; 2], gain: [f32; 2]) -> f64 {
    let batch = method.exam(experiment, &crate::cart(experiment), grid);
    Totals::sum(batch.roll_out(&exam_trial(1, gain), None, 0..batch.blocks())).cost / f64::from(batch.pairs)
}

pub fn train(experiment: &Experiment, method: Method, learner: Learner) -> Training {
    let mut run = Training::new(method.plan(experiment, &crate::cart(experiment)).unwrap(), learner);
    while run.left() > 0 {
        let blocks = run.plan.batch.roll_out(&run.learner.trial(), None, 0..run.plan.batch.blocks());
        run.history.push(run.learner.update(&run.plan, Totals::sum(blocks)));
    }
    run
}

/// The cost of a plain Gaussian policy, by propagating the state's covariance.
fn exact_cost(cart: &Cart, gain: [f32; 2], sigma: f64) -> f64 {
    let (k, b) = (gain.map(f64::from), [0.02, 0.2]);
    let closed = [[1.0 - b[0] * k[0], 0.2 - b[0] * k[1]], [-b[1] * k[0], 1.0 - b[1] * k[1]]];
    let uniform =
        |sizes: [f32; 2], i: usize, j: usize| f64::from(i == j) * f64::from(sizes[i] * sizes[i]) / 3.0;
    let mut covariance = [0, 1].map(|i| [0, 1].map(|j| uniform(cart.start, i, j)));
    let mut total = 0.0;
    for weight in cart.objective.weights() {
        let form = |x: [f64; 2], y: [f64; 2]| {
            (0..4).map(|at| x[at / 2] * covariance[at / 2][at % 2] * y[at % 2]).sum::<f64>()
        };
        let pushing = f64::from(cart.push_cost) * (form(k, k) + sigma * sigma);
        total +=
            f64::from(weight) * (covariance[0][0] + f64::from(cart.speed_cost) * covariance[1][1] + pushing);
        covariance = [0, 1].map(|i| {
            [0, 1]
                .map(|j| form(closed[i], closed[j]) + sigma * sigma * b[i] * b[j] + uniform(cart.kick, i, j))
        });
    }
    total
}

#[test]
fn riccati_gains_and_their_exact_costs() {
    for ((preset, known), costs) in RICCATI.into_iter().zip([[33.784, 33.697], [0.344_50, 0.342_26]]) {
        let experiment = experiment(preset);
        let cart = crate::cart(&experiment);
        let gain = cart.riccati_gain();
        (0..2).for_each(|axis| assert_close(preset, gain[axis], known[axis], 2e-5));
        assert_close(preset, exact_cost(&cart, gain, 0.3), costs[0], 3e-5);
        assert_close(preset, exact_cost(&cart, gain, 0.0), costs[1], 3e-5);
        assert_close(preset, cost(&experiment, Method::Unconstrained, EXAM_GRID, gain), costs[0], 0.005);
    }
}

#[test]
fn simulated_costs_match_the_covariance_away_from_the_presets() {
    let experiment =
        experiment("gamma=0.9&horizon=45&sigma=1.2&w_max=0.15&d_max=0.3&p_start=2&q_v=0.5&r=0.2");
    let exact = exact_cost(&crate::cart(&experiment), [1.5, 0.8], 1.2);
    assert_close("cost", cost(&experiment, Method::Unconstrained, [512, 64], [1.5, 0.8]), exact, 0.005);
}

#[test]
fn without_limits_learning_finds_the_riccati_gain() {
    for (preset, known) in RICCATI {
        let loose = experiment(&format!("{preset}&v_max=1000&u_max=1000"));
        for method in [Method::Truncated, Method::Unconstrained] {
            // Under average cost a single run's gain scatters by about 2%.
            let gains = [1, 2, 3, 4].map(|seed| {
                train(&loose, method, first_learner(&loose, &crate::cart(&loose), seed)).learner.gain
            });
            for (axis, known) in known.into_iter().enumerate() {
                let mean = stats::mean(&gains.map(|gain| gain[axis].into()));
                assert_close(&format!("{method:?}, {preset}"), mean, known, 0.03);
            }
        }
    }
}

/// Only this catches a score that drops the normaliser: training still reaches a good cost without it.
#[test]
fn the_score_gradient_matches_finite_differences() {
    for (preset, known, slack) in
        [("preset=discounted", [10.63, -21.0], 0.25), ("preset=average", [0.053, -0.37], 0.01)]
    {
        let experiment = experiment(preset);
        let pairs = Method::Truncated
            .exam(&experiment, &crate::cart(&experiment), [1024, 32])
            .each_pair(&exam_trial(2, [1.0, 1.0]));
        for (axis, known) in known.into_iter().enumerate() {
            let at = |nudge| {
                let mut gain = [1.0; 2];
                gain[axis] += nudge;
                cost(&experiment, Method::Truncated, [1024, 32], gain)
            };
            let difference = (at(0.03) - at(-0.03)) / 0.06;
            assert!((difference - known).abs() < slack, "{preset}: differences give {difference}");
            let slopes: Vec<f64> = pairs.iter().map(|pair| pair.gradient[axis]).collect();
            let (mean, error) = (stats::mean(&slopes), stats::standard_error(&slopes).unwrap());
            assert!(error < 2.0 * slack && (mean - known).abs() < 4.0 * error, "{preset}: {mean} ± {error}");
        }
    }
}

#[test]
fn the_grid_optimum_nears_riccati_when_limits_hardly_bind() {
    let report = report("methods=riccati,optimum&seeds=1&r=1&q_v=0.3&u_max=6&v_max=4");
    assert_close(
        "cost",
        report.value("optimum", "cost").unwrap(),
        report.value("riccati", "cost").unwrap(),
        0.005,
    );
}
