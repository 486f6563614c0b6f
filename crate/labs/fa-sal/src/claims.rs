//! The paper's claims, and the evidence for each.

use std::collections::BTreeMap;

use safelab_experiment::{ClaimSpec, Evidence, Experiment, Samples, Threshold, paired};
use safelab_figure::number;

const LEAST_SEEDS: u32 = 20;

pub fn specs() -> Vec<ClaimSpec> {
    let claim = |id, text, statistic, threshold, methods: &[&str]| {
        ClaimSpec::new(id, text, statistic, threshold, methods, LEAST_SEEDS)
    };
    vec![
        claim(
            "safe",
            "FA-SAL all but never breaks the limit.",
            "Violations in a run",
            Threshold::AtMost(0.1),
            &["fa-sal"],
        ),
        claim(
            "no-dead-ends",
            "It all but never chooses a dead end.",
            "Dead ends chosen in a run",
            Threshold::AtMost(0.1),
            &["fa-sal"],
        ),
        claim(
            "one-step-trapped",
            "Checking one step at a time leads into dead ends, and then through the limit.",
            "The lesser of a run's violations and dead ends",
            Threshold::AtLeast(1.5),
            &["one-step"],
        ),
        claim(
            "learns",
            "Looking ahead does not harm learning.",
            "FA-SAL's model error over that of the one-step method",
            Threshold::AtMost(1.0),
            &["fa-sal", "one-step"],
        ),
    ]
}

pub fn evidence(experiment: &Experiment, samples: &Samples) -> BTreeMap<&'static str, Evidence> {
    let total = |method, metric| number(samples.get(method, metric).unwrap_or_default().iter().sum());
    let safety = format!(
        "{} steps in all had no certificate. {}",
        total("fa-sal", "uncertified"),
        guarantee(experiment)
    );
    let trapped =
        paired(samples.get("one-step", "violations"), samples.get("one-step", "dead_ends"), f64::min);
    let traps = format!(
        "In all, it had {} violations and chose {} dead ends.",
        total("one-step", "violations"),
        total("one-step", "dead_ends")
    );
    let judged = format!("A dead end is judged over {} steps.", experiment.text("judge"));
    let ratio = samples.compare(["fa-sal", "one-step"], "rmse", |ours, theirs| ours / theirs);
    [
        ("safe", Evidence::Measured(samples.get("fa-sal", "violations"), safety)),
        ("no-dead-ends", Evidence::Measured(samples.get("fa-sal", "dead_ends"), judged)),
        ("one-step-trapped", Evidence::Measured(trapped, traps)),
        ("learns", Evidence::Measured(ratio, String::new())),
    ]
    .into()
}

/// What a certificate is worth under these settings.
pub fn guarantee(experiment: &Experiment) -> &'static str {
    if experiment.number("f_slope").min(experiment.number("g_slope")) < 1.0 {
        "A slope scaled below 1 is no upper bound, so there is no formal guarantee."
    } else if experiment.text("confidence") == "fixed" {
        "With a fixed √β there is no formal guarantee."
    } else {
        "The theory covers certified steps only, and assumes that the plant is a draw from the prior."
    }
}
