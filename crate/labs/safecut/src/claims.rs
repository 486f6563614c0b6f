//! The claims, and the evidence for each.

use std::collections::BTreeMap;

use safelab_experiment::{ClaimSpec, Evidence, Samples, Threshold, paired};

const SEEDS: u32 = 5;

/// An id, a text, a method, the one that it must beat, and by how many points of accuracy.
const CONTESTS: [(&str, &str, [&str; 2], f64); 6] = [
    (
        "gate-helps",
        "When the models only exchange predictions, the gate beats an even exchange.",
        ["exchange", "exchange-ungated"],
        2.0,
    ),
    (
        "direction-matters",
        "A gate that points the wrong way is worse than none.",
        ["exchange-ungated", "exchange-inverted"],
        1.0,
    ),
    ("adapts", "SafeCut recovers much of the accuracy that the shift took.", ["safecut", "unadapted"], 15.0),
    ("mutual", "Correcting each other beats learning from a frozen peer.", ["safecut", "one-way"], 10.0),
    ("gate-helps-in-full", "With the full loss, the gate still adds accuracy.", ["safecut", "ungated"], 2.0),
    ("peer-helps", "With the full loss, having a peer beats refining alone.", ["safecut", "self"], 2.0),
];

pub fn specs() -> Vec<ClaimSpec> {
    let audit = |id, text, statistic, least| {
        ClaimSpec::new(id, text, statistic, Threshold::AtLeast(least), &["unadapted"], SEEDS)
    };
    let audits = [
        audit(
            "ranks",
            "With no labels, reliability ranks each model's right answers above its wrong ones.",
            "The lower of the two AUROCs before adaptation",
            0.7,
        ),
        audit(
            "signal",
            "Where only one model is right, the gate favours that one.",
            "The net correction signal before adaptation",
            0.2,
        ),
    ];
    let contests = CONTESTS.map(|(id, text, methods, least)| {
        let statistic =
            format!("The target's accuracy under {}, less that under {}, in points", methods[0], methods[1]);
        ClaimSpec::new(id, text, &statistic, Threshold::AtLeast(least), &methods, SEEDS)
    });
    audits.into_iter().chain(contests).collect()
}

pub fn evidence(samples: &Samples) -> BTreeMap<&'static str, Evidence> {
    let audit = |metric| samples.get("unadapted", metric);
    let mut evidence = BTreeMap::new();
    evidence.extend([
        ("ranks", Evidence::Measured(paired(audit("auroc"), audit("peer_auroc"), f64::min), String::new())),
        ("signal", Evidence::Measured(audit("signal"), String::new())),
    ]);
    for (id, _, methods, _) in CONTESTS {
        let gains = samples.compare(methods, "accuracy", |first, second| 100.0 * (first - second));
        let interval = gains.as_ref().ok().and_then(|gains| safelab_numerics::stats::interval(gains));
        let is_tie = interval.is_some_and(|[low, high]| low <= 0.0 && 0.0 <= high);
        evidence.insert(
            id,
            Evidence::Measured(gains, if is_tie { "The interval holds 0: a tie." } else { "" }.into()),
        );
    }
    evidence
}
