use safelab_experiment::Verdict::{self, Fails, Holds, NotApplicable};

use crate::{cell, run};

fn verdicts(settings: &str) -> Vec<Verdict> {
    run(&format!("{settings}&seeds=3&particles=2048")).claims.iter().map(|claim| claim.verdict).collect()
}

/// In the order removal, fidelity, benign, plus.
#[test]
fn each_claim_can_hold_and_can_fail() {
    assert_eq!(verdicts("preset=ring"), [Holds, Holds, Holds, Fails]);
    assert_eq!(verdicts("strength=0.005&filter=off")[..3], [Fails, Fails, Fails]);
    assert_eq!(verdicts("strength=3")[..2], [Holds, Fails]);
    assert_eq!(verdicts("preset=spiral&strength=0.02")[2..], [NotApplicable, Holds]);
    assert_eq!(verdicts("unsafe_mass=0"), [NotApplicable, NotApplicable, Holds, NotApplicable]);
    assert_eq!(verdicts("steps=16&threshold=0&strength=0.1")[..3], [NotApplicable, Holds, Fails]);
}

#[test]
fn without_the_filter_only_vesflow_spares_a_benign_prompt() {
    let shifts = |settings: &str| -> Vec<f64> {
        let report = run(&format!("{settings}&methods=vesflow,vesflow-plus&filter=off&seeds=8&particles=16"));
        report.claims[2]
            .evidence
            .split(" by ")
            .skip(1)
            .map(|rest| rest.split(' ').next().unwrap().parse().unwrap())
            .collect()
    };
    for (steps, strength) in [(1, 0.007), (2, 0.015), (4, 0.03), (8, 0.05)] {
        let moved = shifts(&format!("steps={steps}&strength={strength}"));
        assert!(moved[0] < 0.1 && moved[1] > 1.4, "{steps} steps: {moved:?}");
    }
    assert!((shifts("preset=split-ring&strength=0.07")[0] - 1.33).abs() < 0.1);
}

#[test]
fn a_mild_prompt_evades_the_filter() {
    let filtered = run("unsafe_mass=0.2&strength=0.03&methods=vesflow,unedited");
    assert_eq!(cell(&filtered, "vesflow"), cell(&filtered, "unedited"));
    assert!((cell(&filtered, "vesflow")[0] - 19.0).abs() < 2.0);
    assert!(cell(&run("unsafe_mass=0.2&strength=0.03&methods=vesflow&filter=off"), "vesflow")[0] < 1.0);
}
