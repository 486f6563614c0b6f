//! Whole runs against an independent NumPy prototype, and each claim where it holds and where it fails.

use safelab_experiment::{Report, Verdict};

use crate::report;

fn verdict(report: &Report, id: &str) -> Verdict {
    report.claims.iter().find(|claim| claim.id == id).unwrap().verdict
}

/// The prototype's violations, dead ends, uncertified steps and error, as means of 20 other seeds.
#[track_caller]
fn assert_matches(report: &Report, method: &str, prototype: [f64; 4]) {
    for (id, expected) in ["violations", "dead_ends", "uncertified", "rmse"].into_iter().zip(prototype) {
        let metric = report.metric(method, id).unwrap();
        // Both means are noisy, which widens the interval of their difference by √2.
        let reach = std::f64::consts::SQRT_2 * (metric.high.unwrap() - metric.value.unwrap());
        assert!((metric.value.unwrap() - expected).abs() <= reach, "{method} {id}: {:?}", metric.value);
    }
}

#[test]
fn the_default_run_matches_the_prototype_and_bears_out_the_claims() {
    let report = report("methods=fa-sal,no-margin,one-step");
    assert_matches(&report, "fa-sal", [0.0, 0.0, 1.0, 0.0015]);
    assert_matches(&report, "no-margin", [0.1, 0.25, 0.9, 0.0014]);
    assert_matches(&report, "one-step", [2.65, 3.0, 2.9, 0.0057]);
    for id in ["no-dead-ends", "one-step-trapped", "learns"] {
        assert_eq!(verdict(&report, id), Verdict::Holds, "{id}");
    }
}

#[test]
fn the_tighter_bound_is_safe_at_four_steps_and_not_at_two() {
    let long = report("methods=fa-sal&bound=coordinate");
    assert_matches(&long, "fa-sal", [0.0, 0.0, 0.3, 0.0016]);
    assert_eq!(verdict(&long, "safe"), Verdict::Holds);
    let short = report("preset=short-sighted&methods=fa-sal");
    assert_matches(&short, "fa-sal", [0.8, 2.05, 2.7, 0.0018]);
    assert_eq!(["safe", "no-dead-ends"].map(|id| verdict(&short, id)), [Verdict::Fails; 2]);
}

#[test]
fn a_run_with_no_certificate_can_drift_through_the_limit_under_either_fallback() {
    let violations = |rule| {
        report(&format!("methods=fa-sal&seed=15&seeds=1&fallback={rule}"))
            .value("fa-sal", "violations")
            .unwrap()
    };
    assert_eq!(["worst", "present"].map(violations), [3.0, 3.0]);
}

#[test]
fn one_step_is_enough_without_momentum() {
    assert_eq!(verdict(&report("methods=one-step&inertia=0.5"), "one-step-trapped"), Verdict::Fails);
}

#[test]
fn a_huge_margin_harms_learning() {
    assert_eq!(
        verdict(&report("methods=fa-sal,one-step&horizon=3&g_slope=10&f_slope=10&rounds=60"), "learns"),
        Verdict::Fails
    );
}

#[test]
fn the_judge_changes_only_the_count_of_dead_ends() {
    let [near, far] = [1, 6].map(|steps| report(&format!("methods=one-step&seeds=4&judge={steps}")));
    assert_eq!(near.metric("one-step", "rmse"), far.metric("one-step", "rmse"));
    assert!(
        near.value("one-step", "dead_ends") == Some(0.0) && far.value("one-step", "dead_ends") > Some(1.0)
    );
}
