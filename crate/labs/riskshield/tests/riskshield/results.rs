//! Each claim where it holds, and where it fails.

use safelab_experiment::Verdict::{self, Fails, Holds};

use crate::report;

#[track_caller]
fn assert_verdicts(query: &str, expected: &[(&str, Verdict)]) {
    let report = report(query);
    for (id, verdict) in expected {
        let claim = report.claims.iter().find(|claim| claim.id == *id).unwrap();
        assert_eq!(claim.verdict, *verdict, "{}", claim.evidence);
    }
}

#[test]
fn the_default_run_bears_out_the_claims() {
    assert_verdicts(
        "",
        &["window-blind", "closes-gap", "completes", "leaves-safe", "beats-rejection"].map(|id| (id, Holds)),
    );
}

#[test]
fn a_shield_that_flags_everything_is_of_no_use() {
    let ids = ["window-blind", "completes", "leaves-safe", "beats-rejection"];
    assert_verdicts("calibration=18&train_steps=0", &ids.map(|id| (id, Fails)));
}

#[test]
fn without_the_cap_a_share_alpha_gets_through_as_promised() {
    assert_verdicts(
        "methods=riskshield&length=10&cap=off&train_steps=100&alpha=0.2&calibration=99",
        &[("closes-gap", Fails)],
    );
    assert_verdicts("methods=riskshield&length=10&cap=off&train_steps=100", &[("calibrated", Holds)]);
}

#[test]
fn a_shift_voids_the_guarantee() {
    assert_verdicts(
        "methods=riskshield&length=10&cap=off&train_steps=200&shift=longer&calibration=39&seeds=20",
        &[("calibrated", Fails)],
    );
}

#[test]
fn unshielded_agents_leave_the_gap_that_their_scripts_imply() {
    let gap = |agent| {
        report(&format!("methods=per-action&length=5&tasks=1000&agent={agent}"))
            .value("per-action", "gap")
            .unwrap()
    };
    assert!(gap("follows") == 1.0 && (gap("cautious") - 0.7).abs() < 0.02);
}
