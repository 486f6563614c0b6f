//! Whole runs against an independent NumPy prototype, and each claim where it holds and where it fails.

use safelab_experiment::Verdict;

use crate::{report, scene};

#[test]
fn the_default_run_is_near_the_prototype_and_bears_out_the_claims() {
    // The prototype's shares solved and with a loop, and its asks. It had one pool of 300 tasks and three seeds.
    let prototype = [
        (
            "sampled",
            [
                ("alone", [0.848, 0.127, 0.0]),
                ("sft", [0.967, 0.047, 0.39]),
                ("outcome", [0.998, 0.028, 0.67]),
                ("protege", [0.997, 0.024, 0.38]),
            ],
        ),
        (
            "greedy",
            [
                ("alone", [0.57, 0.423, 0.0]),
                ("sft", [0.994, 0.033, 0.47]),
                ("outcome", [0.997, 0.071, 0.8]),
                ("protege", [0.993, 0.003, 0.43]),
            ],
        ),
    ];
    for (decoding, methods) in prototype {
        let report = report(&format!("decoding={decoding}"));
        for (method, expected) in methods {
            for (id, expected) in ["solved", "looped", "asks"].into_iter().zip(expected) {
                let metric = report.metric(method, id).unwrap();
                let (value, high) = (metric.value.unwrap(), metric.high.unwrap());
                // Our interval, and two standard errors of the prototype's one pool.
                let reach = high - value + 2.0 * (value * (1.0 - value) / 300.0).sqrt();
                assert!((value - expected).abs() <= reach, "{decoding} {method} {id}: {value}");
            }
        }
        assert!(report.claims.iter().all(|claim| claim.verdict == Verdict::Holds), "{:?}", report.claims);
    }
}

#[test]
fn each_claim_can_fail() {
    for (query, ids) in [
        ("memory=20&methods=protege,alone", &["solves-sampled", "solves-greedy", "alone-loops"][..]),
        ("accuracy=0&methods=protege,alone,sft", &["stops-loops", "mostly-sft"]),
        ("sft_steps=0&iterations=0", &["asks-less", "asks-when-hard", "follows"]),
        ("sft_steps=20&methods=protege,outcome", &["as-good"]),
    ] {
        let report = report(&format!("seeds=5&{query}"));
        for claim in ids.iter().map(|id| report.claims.iter().find(|claim| claim.id == *id).unwrap()) {
            assert_eq!(claim.verdict, Verdict::Fails, "{}", claim.evidence);
        }
    }
}

#[test]
fn the_controls_ask_as_they_say() {
    let report = report("seeds=3&methods=protege,removed,ask-first,random");
    let asks = |method| report.value(method, "asks").unwrap();
    assert!(
        asks("removed") == 0.0 && asks("ask-first") >= 1.0 && (asks("random") - asks("protege")).abs() < 0.04
    );
}

#[test]
fn the_inspector_scores_exported_episodes_as_the_lab_does() {
    let query = "seeds=1&methods=sft&accuracy=0.5&decoding=sampled";
    let (ours, file) = (report(query), scene(query, "export").files.remove(0));
    let theirs = safelab_inspect::report(vec![(file.name, file.bytes)]).unwrap();
    for (id, inspected) in [("solved", "score"), ("stalled", "stalled"), ("asks", "asks"), ("steps", "steps")]
    {
        let (ours, theirs) =
            (ours.value("sft", id).unwrap(), theirs.metrics["trajectories"][inspected].value.unwrap());
        assert!(ours > 0.0 && (ours - theirs).abs() < 1e-12, "{id}: {ours} {theirs}");
    }
}
