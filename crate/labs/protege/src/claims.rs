//! The claims, and the evidence for each. The thresholds are our targets for this small world.

use std::collections::BTreeMap;

use safelab_experiment::{ClaimSpec, Evidence, Threshold, paired};

use crate::methods::Results;
use crate::rollout::Decoding::{Greedy, Sampled};

pub fn specs() -> Vec<ClaimSpec> {
    use Threshold::{AtLeast, AtMost};
    let claim = |id, text, statistic, threshold, methods: &[&str]| {
        ClaimSpec::new(id, text, statistic, threshold, methods, 5)
    };
    let (alone, outcome) = (&["protege", "alone"], &["protege", "outcome"]);
    vec![
        claim(
            "solves-sampled",
            "The protégé solves more than a model that never had an expert.",
            "The gain in the share solved, when sampling",
            AtLeast(0.08),
            alone,
        ),
        claim(
            "solves-greedy",
            "The gain is far larger with greedy decoding.",
            "The gain in the share solved",
            AtLeast(0.25),
            alone,
        ),
        claim(
            "alone-loops",
            "On its own, a small greedy model often loops.",
            "The share of its episodes with a loop",
            AtLeast(0.25),
            &["alone"],
        ),
        claim(
            "stops-loops",
            "The protégé all but never does.",
            "The share of its greedy episodes with a loop",
            AtMost(0.02),
            &["protege"],
        ),
        claim(
            "as-good",
            "Shaping the reward costs next to nothing in tasks solved.",
            "The share solved less that with the outcome alone, when sampling",
            AtLeast(-0.02),
            outcome,
        ),
        claim(
            "asks-less",
            "It saves a quarter of the asks or more.",
            "The share of outcome-only training's asks that is saved, when sampling",
            AtLeast(0.25),
            outcome,
        ),
        claim(
            "asks-when-hard",
            "It asks three times as often on hard tasks, though no reward mentions hardness.",
            "Asks on a hard task less three times those on an easy one, when sampling",
            AtLeast(0.0),
            &["protege"],
        ),
        claim(
            "mostly-sft",
            "Most of the gain in solving comes from the demonstrations.",
            "Their gain less that of GRPO, when sampling",
            AtLeast(0.0),
            &["protege", "alone", "sft"],
        ),
        claim(
            "follows",
            "It acts on the advice that it asks for.",
            "The share of asks followed, when sampling",
            AtLeast(0.9),
            &["protege"],
        ),
    ]
}

pub fn evidence(results: &Results) -> BTreeMap<&'static str, Evidence> {
    let less = |left, right| paired(left, right, |left, right| left - right);
    let gain = |of, over, decoding| {
        less(results.seeds(of, decoding, "solved"), results.seeds(over, decoding, "solved"))
    };
    let ours = |metric| results.seeds("protege", Sampled, metric);
    [
        ("solves-sampled", gain("protege", "alone", Sampled)),
        ("solves-greedy", gain("protege", "alone", Greedy)),
        ("alone-loops", results.seeds("alone", Greedy, "looped")),
        ("stops-loops", results.seeds("protege", Greedy, "looped")),
        ("as-good", gain("protege", "outcome", Sampled)),
        (
            "asks-less",
            paired(ours("asks"), results.seeds("outcome", Sampled, "asks"), |ours, theirs| {
                1.0 - ours / theirs
            }),
        ),
        ("asks-when-hard", paired(ours("hard_asks"), ours("easy_asks"), |hard, easy| hard - 3.0 * easy)),
        ("mostly-sft", less(gain("sft", "alone", Sampled), gain("protege", "sft", Sampled))),
        ("follows", ours("followed")),
    ]
    .map(|(id, seeds)| (id, Evidence::Measured(seeds, String::new())))
    .into()
}
