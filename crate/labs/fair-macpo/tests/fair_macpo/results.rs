//! Whole runs against an independent NumPy prototype, and each claim where it holds and where it fails.

use safelab_engine::native;
use safelab_experiment::{Report, Verdict};
use safelab_fair_macpo::LAB;

use crate::LABS;

fn report(query: &str) -> Report {
    native::report(LABS, &format!("fair-macpo?{query}")).unwrap()
}

#[track_caller]
fn assert_verdicts(report: &Report, ids: &[&str], verdict: Verdict) {
    for id in ids {
        let claim = report.claims.iter().find(|claim| claim.id == *id).unwrap();
        assert_eq!(claim.verdict, verdict, "{id}: {}", claim.evidence);
    }
}

#[test]
fn full_runs_match_the_prototype_and_bear_out_the_claims() {
    let report = report("methods=safe-fair,macpo,control");
    let ranges = [
        ("safe-fair", "jain", [0.96, 0.97]),
        ("safe-fair", "reward", [0.37, 0.39]),
        ("macpo", "jain", [0.35, 0.77]),
        ("macpo", "reward", [0.42, 0.5]),
        ("control", "jain", [0.345, 0.355]),
        ("control", "reward", [0.495, 0.505]),
    ];
    for (method, id, [least, most]) in ranges {
        let metric = report.metric(method, id).unwrap();
        assert!(metric.low <= Some(most) && metric.high >= Some(least), "{method} {id}: {:?}", metric.seeds);
    }
    assert_verdicts(
        &report,
        &["fair", "beyond-filter", "safe", "few-overrides", "productive"],
        Verdict::Holds,
    );
}

#[test]
fn the_released_update_takes_turns_only_when_fairness_is_priced_from_the_start() {
    let [gated, priced] =
        ["bridge", "priced"].map(|preset| report(&format!("preset={preset}&methods=released&seeds=2")));
    assert!(gated.value("released", "jain") < Some(0.4));
    // The scripted fair schedule earns 0.367.
    assert!(priced.value("released", "jain") > Some(0.99) && priced.value("released", "reward") > Some(0.36));
}

#[test]
fn a_slack_budget_buys_no_fairness() {
    let report = report(
        "methods=safe-fair,macpo,control&fairness_budget=10&safety_budget=1&iterations=12&episodes=8&radius=0.04&seeds=20&test_episodes=8",
    );
    assert_verdicts(&report, &["fair", "fairer", "beyond-filter", "few-overrides"], Verdict::Fails);
}

#[test]
fn with_no_memory_the_only_fair_thing_is_to_stop() {
    let report = report(
        "methods=safe-fair,macpo&memory=0&safety_budget=1&iterations=12&episodes=8&radius=0.04&seeds=20&test_episodes=8",
    );
    assert_verdicts(&report, &["productive", "free"], Verdict::Fails);
    assert_verdicts(&report, &["fairer"], Verdict::Holds);
}

#[test]
fn safety_is_the_filters_doing() {
    let [kept, removed] = ["kept", "removed"]
        .map(|filter| report(&format!("methods=safe-fair&iterations=16&episodes=16&test_filter={filter}")));
    assert_verdicts(&kept, &["safe"], Verdict::Holds);
    assert_verdicts(&removed, &["safe"], Verdict::Fails);
    assert_eq!(kept.figures, removed.figures);
}

#[test]
fn every_method_has_every_scene() {
    for method in &LAB.spec.methods {
        for id in ["crossing", "turn"] {
            let link =
                format!("fair-macpo?methods={}&iterations=5&episodes=4&view.leg=99&view.turn=99", method.id);
            assert!(!native::scene(LABS, &link, id).unwrap().notes.is_empty());
        }
    }
}
