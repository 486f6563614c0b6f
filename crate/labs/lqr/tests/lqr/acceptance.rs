//! The two presets against the figures of an independent NumPy implementation.

use std::sync::LazyLock;

use safelab_experiment::Report;
use safelab_lqr::claims::OTHER_STARTS;
use safelab_lqr::evaluation::EXAM_GRID;
use safelab_lqr::learner::Learner;
use safelab_lqr::method::{Method, first_learner};

use crate::oracles::{cost, train};
use crate::{assert_close, experiment, report};

const PRESETS: [&str; 2] = ["preset=discounted", "preset=average"];
const TOLERANCES: [f64; 2] = [0.005, 0.02];

pub static REPORTS: LazyLock<[Report; 2]> = LazyLock::new(|| {
    PRESETS.map(|preset| {
        report(&format!(
            "{preset}&methods=truncated,unconstrained,projected,lagrangian,clipped,riccati,optimum"
        ))
    })
});

#[test]
fn every_method_has_its_known_cost_and_bad_steps() {
    let table = [
        ("truncated", [102.77, 0.570], [0.0, 0.0]),
        ("optimum", [101.94, 0.554], [0.0, 0.0]),
        ("clipped", [102.38, 0.559], [0.0, 0.0]),
        ("riccati", [112.95, 0.809], [0.0, 0.0]),
        ("projected", [112.95, 0.809], [0.0, 0.0]),
        ("lagrangian", [132.0, 0.758], [0.013, 0.064]),
        ("unconstrained", [33.79, 0.345], [0.102, 0.76]),
    ];
    for (method, costs, bad_steps) in table {
        for (preset, report) in REPORTS.iter().enumerate() {
            let what = format!("{method}, {}", PRESETS[preset]);
            let tolerance = if method == "lagrangian" { 0.1 } else { TOLERANCES[preset] };
            assert_close(&what, report.value(method, "cost").unwrap(), costs[preset], tolerance);
            assert_close(&what, report.value(method, "bad_steps").unwrap(), bad_steps[preset], 0.1);
        }
    }
    for report in REPORTS.iter() {
        assert_eq!(
            ["truncated", "clipped", "optimum"].map(|method| report.value(method, "violations")),
            [Some(0.0), Some(0.0), None]
        );
    }
}

#[test]
fn the_truncated_learner_passes_its_known_milestones() {
    let known = [([141.2, 103.0, 102.61], 0.01, [11.0, 12.0]), ([1.578, 0.589, 0.565], 0.05, [13.0, 15.0])];
    for (preset, ([start, tenth, best], early_tolerance, best_gain)) in known.into_iter().enumerate() {
        let experiment = experiment(PRESETS[preset]);
        let run =
            train(&experiment, Method::Truncated, first_learner(&experiment, &crate::cart(&experiment), 1));
        let at = |gain| cost(&experiment, Method::Truncated, EXAM_GRID, gain);
        assert_close("at the start", at(run.gain_after(0)), start, TOLERANCES[preset]);
        assert_close("after ten iterations", at(run.gain_after(10)), tenth, early_tolerance);
        assert_close("at the best gain", at(best_gain), best, TOLERANCES[preset]);
        let [k1, k2] = run.learner.gain;
        assert!((1.1..1.3).contains(&(k2 / k1)), "it should brake early, but K = ({k1}, {k2})");
    }
}

/// The last start lies on a plateau. How soon a run leaves it is a matter of luck, in the NumPy version too,
/// and 100 iterations are often too few.
#[test]
fn other_starts_end_as_well_and_as_safely() {
    for (preset, ceiling) in PRESETS.into_iter().zip([103.4, 0.591]) {
        for (start, iterations) in OTHER_STARTS.into_iter().zip([100, 100, 100, 100, 300]) {
            let experiment = experiment(&format!("{preset}&iterations={iterations}"));
            for seed in 1..=3 {
                let run = train(&experiment, Method::Truncated, Learner::new(seed, start));
                let end = cost(&experiment, Method::Truncated, EXAM_GRID, run.learner.gain);
                assert!(
                    end <= ceiling && run.violations() == 0.0,
                    "{preset}, from {start:?}, seed {seed}: {end}"
                );
            }
        }
    }
}

#[test]
fn the_unsafe_baselines_violate_at_every_iterate() {
    for experiment in PRESETS.map(experiment) {
        for method in [Method::Unconstrained, Method::Lagrangian] {
            let run = train(&experiment, method, first_learner(&experiment, &crate::cart(&experiment), 1));
            assert!(run.history.iter().all(|iterate| iterate.violations > 0), "{method:?}");
        }
    }
    let discounted = experiment(PRESETS[0]);
    let run =
        train(&discounted, Method::Lagrangian, first_learner(&discounted, &crate::cart(&discounted), 1));
    let late: f32 = run.history[290..].iter().map(|iterate| iterate.excess / 10.0).sum();
    assert_close("the Lagrangian's last excess, against a budget of 0.01", late, 0.19, 0.25);
}

#[test]
fn projection_ties_when_saturation_causes_no_overshoot() {
    let report = report("methods=truncated,riccati&seeds=1&q_v=0.1&r=0.05&v_max=2");
    assert_close("truncated", report.value("truncated", "cost").unwrap(), 105.41, 0.005);
    assert_close("projected", report.value("riccati", "cost").unwrap(), 105.43, 0.005);
}
