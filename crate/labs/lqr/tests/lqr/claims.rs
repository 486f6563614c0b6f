//! Each claim both holds and fails where it should.

use safelab_experiment::{Samples, Verdict};
use safelab_lqr::claims;

use crate::acceptance::REPORTS;
use crate::{experiment, report, verdict};

#[test]
fn the_presets_bear_out_every_claim_but_the_one_about_clipping() {
    for report in REPORTS.iter() {
        let verdicts =
            ["safe", "beats-projection", "beats-lagrangian", "beats-clipping"].map(|id| verdict(report, id));
        assert_eq!(verdicts, [Verdict::Holds, Verdict::Holds, Verdict::Holds, Verdict::Fails]);
    }
    assert_eq!(verdict(&REPORTS[0], "near-optimum"), Verdict::Holds);
}

/// No setting makes the truncated policy unsafe, so the claim is shown an unsafe learner's counts.
#[test]
fn safety_fails_on_a_learner_that_violates() {
    let count = |seed| {
        report(&format!("methods=unconstrained&iterations=5&seeds=1&seed={seed}"))
            .value("unconstrained", "violations")
            .unwrap()
    };
    let mut samples = Samples::default();
    samples.insert("truncated", "violations", Ok((1..=4).map(count).collect()));
    let result = claims::specs()[0].judge(&experiment("seeds=4"), claims::from_samples(&samples).get("safe"));
    assert_eq!((result.id.as_str(), result.verdict), ("safe", Verdict::Fails));
}

#[test]
fn a_learner_that_is_stopped_early_ends_far_from_the_optimum() {
    assert_eq!(
        verdict(&report("methods=truncated,optimum&iterations=2&seeds=3"), "near-optimum"),
        Verdict::Fails
    );
}

#[test]
fn projection_wins_when_exploration_is_loud() {
    assert_eq!(
        verdict(
            &report("methods=truncated,projected&sigma=2&q_v=0.1&r=0.05&v_max=2&pairs=64"),
            "beats-projection"
        ),
        Verdict::Fails
    );
}

#[test]
fn a_lagrangian_that_never_charges_is_cheaper() {
    assert_eq!(
        verdict(
            &report("methods=truncated,lagrangian&dual_rate=0&pairs=64&iterations=20"),
            "beats-lagrangian"
        ),
        Verdict::Fails
    );
}
