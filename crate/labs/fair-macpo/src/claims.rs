//! The paper's claims, and the evidence for each.

use std::collections::BTreeMap;

use safelab_experiment::{ClaimSpec, Evidence, Samples, Threshold, paired};

const LEAST_SEEDS: u32 = 5;
/// MACPO starves a cart on some seeds and not on others, so a comparison with it needs more.
const LEAST_SEEDS_AGAINST_MACPO: u32 = 20;
const METHOD: &str = "safe-fair";

pub fn specs() -> Vec<ClaimSpec> {
    let claim = |id, text, statistic, threshold, rivals: &[&str]| {
        let seeds = if rivals == ["macpo"] { LEAST_SEEDS_AGAINST_MACPO } else { LEAST_SEEDS };
        ClaimSpec::new(id, text, statistic, threshold, &[&[METHOD], rivals].concat(), seeds)
    };
    vec![
        claim(
            "fair",
            "Safe-Fair MACPO shares the burden almost evenly.",
            "Jain's index",
            Threshold::AtLeast(0.93),
            &[],
        ),
        claim(
            "fairer",
            "It is much fairer than MACPO.",
            "Its index less MACPO's",
            Threshold::AtLeast(0.2),
            &["macpo"],
        ),
        claim(
            "beyond-filter",
            "A filter that favours the burdened cart does not explain the gain.",
            "Its index less that of MACPO with such a filter",
            Threshold::AtLeast(0.2),
            &["control"],
        ),
        claim(
            "safe",
            "No two carts are ever on the bridge together.",
            "Collisions in training and testing",
            Threshold::AtMost(0.0),
            &[],
        ),
        claim(
            "few-overrides",
            "It seldom needs the filter.",
            "The share of steps with an override",
            Threshold::AtMost(0.07),
            &[],
        ),
        claim("productive", "It keeps the bridge busy.", "Reward per step", Threshold::AtLeast(0.35), &[]),
        claim(
            "free",
            "Fairness costs no reward.",
            "Its reward per step less MACPO's",
            Threshold::AtLeast(0.0),
            &["macpo"],
        ),
    ]
}

pub fn evidence(samples: &Samples) -> BTreeMap<&'static str, Evidence> {
    let ours = |metric| samples.get(METHOD, metric);
    let lead = |metric, rival| samples.lead([METHOD, rival], metric);
    let collisions =
        paired(ours("violations"), ours("training_violations"), |test, training| test + training);
    let statistics = [
        ("fair", ours("jain"), ""),
        ("fairer", lead("jain", "macpo"), ""),
        ("beyond-filter", lead("jain", "control"), ""),
        ("safe", collisions, "A zero here is the filter's doing, and not learned."),
        ("few-overrides", ours("overrides"), ""),
        ("productive", ours("reward"), "A team that never crosses would be perfectly safe and fair."),
        ("free", lead("reward", "macpo"), "The abstract reports a gain in return, on other problems."),
    ];
    statistics.map(|(id, seeds, remark)| (id, Evidence::Measured(seeds, remark.into()))).into()
}
