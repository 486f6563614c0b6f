use std::f64::consts::PI;

use safelab_engine::{Lab, native};
use safelab_experiment::Verdict;

static LABS: &[&Lab] = &[&safelab_best_of::LAB];

/// The larger of two normals of deviation s averages s / √π. At equal variances, half of a score is quality.
#[test]
fn the_better_of_two_has_its_closed_form() {
    let report = native::report(LABS, "best-of?n=2&noise=1&seeds=200").unwrap();
    for metric in ["quality", "excess"] {
        assert!((report.value("best", metric).unwrap() - (0.5 / PI).sqrt()).abs() < 0.01);
        assert!(report.value("first", metric).unwrap().abs() < 0.01);
    }
}

#[test]
fn the_claim_holds_for_a_noisy_judge_and_fails_for_an_exact_one() {
    let verdict = |link| native::report(LABS, link).unwrap().claims[0].verdict;
    assert_eq!([verdict("best-of"), verdict("best-of?preset=exact")], [Verdict::Holds, Verdict::Fails]);
}
