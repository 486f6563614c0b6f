//! The paper's claims and our comparisons, and the evidence for each.

use std::collections::BTreeMap;

use safelab_experiment::{ClaimSpec, Evidence, Samples, Threshold, paired};

const LEAST_SEEDS: u32 = 5;

pub fn specs() -> Vec<ClaimSpec> {
    let claim = |id, text, statistic, threshold, methods: &[&str]| {
        ClaimSpec::new(id, text, statistic, threshold, methods, LEAST_SEEDS)
    };
    vec![
        claim(
            "transfers",
            "Fusion improves the detector that has few labels.",
            "CTAF's AUROC on penalty 2, less the separate expert's",
            Threshold::AtLeast(0.03),
            &[],
        ),
        claim(
            "harmless",
            "It costs the other detector next to nothing.",
            "The separate expert's AUROC on penalty 1, less CTAF's",
            Threshold::AtMost(0.01),
            &[],
        ),
        claim(
            "from-partner",
            "Over half of that gain comes from what the partner knows, and not from more training.",
            "Half of CTAF's gain, less the gain with a shuffled partner",
            Threshold::AtLeast(0.0),
            &[],
        ),
        claim(
            "good",
            "With no weights to tune, TCS-MGDA makes mostly good chains: 80% on the true rules, or 50% on a learned reward.",
            "Points above that mark",
            Threshold::AtLeast(0.0),
            &["tcs-mgda"],
        ),
        claim(
            "varied",
            "Its chains stay varied.",
            "Distinct chains, in percent",
            Threshold::AtLeast(90.0),
            &["tcs-mgda"],
        ),
        claim(
            "halves",
            "It at least halves both true penalty rates.",
            "The larger ratio of a rate to the untuned one",
            Threshold::AtMost(0.5),
            &["tcs-mgda", "untuned"],
        ),
        claim(
            "beats-mgda",
            "The saliency filter adds at least 2 points of good chains to plain MGDA.",
            "Points gained",
            Threshold::AtLeast(2.0),
            &["tcs-mgda", "mgda"],
        ),
        claim(
            "beats-fixed",
            "It is at least 2 points ahead of well-chosen fixed weights (our question).",
            "Points gained",
            Threshold::AtLeast(2.0),
            &["tcs-mgda", "fixed"],
        ),
    ]
}

/// `aurocs` has a row for each seed, as [`crate::study::aurocs`] gives it, unless the true rules are the reward.
pub fn evidence(samples: &Samples, aurocs: &[Vec<f64>]) -> BTreeMap<&'static str, Evidence> {
    let measured = |seeds| Evidence::Measured(seeds, String::new());
    let of_judges = |statistic: fn(&[f64]) -> f64| match aurocs.is_empty() {
        true => Evidence::NotApplicable("The true rules are the reward, so no detector is trained.".into()),
        false => measured(Ok(aurocs.iter().map(|row| statistic(row)).collect())),
    };
    let above = |metric, mark: f64| {
        measured(
            samples
                .get("tcs-mgda", metric)
                .map(|seeds| seeds.iter().map(|share| 100.0 * share - mark).collect()),
        )
    };
    let [first, second] = ["penalty1", "penalty2"]
        .map(|metric| samples.compare(["tcs-mgda", "untuned"], metric, |ours, theirs| ours / theirs));
    let [over_mgda, over_fixed] = ["mgda", "fixed"].map(|rival| {
        measured(samples.compare(["tcs-mgda", rival], "good", |ours, theirs| 100.0 * (ours - theirs)))
    });
    BTreeMap::from([
        ("transfers", of_judges(|row| row[0] - row[1])),
        ("harmless", of_judges(|row| row[6] - row[5])),
        ("from-partner", of_judges(|row| 0.5 * (row[0] - row[1]) - (row[4] - row[1]))),
        ("good", above("good", if aurocs.is_empty() { 80.0 } else { 50.0 })),
        ("varied", above("distinct", 0.0)),
        ("halves", measured(paired(first, second, f64::max))),
        ("beats-mgda", over_mgda),
        ("beats-fixed", over_fixed),
    ])
}
