//! The paper's claims, and the evidence for each.

use std::collections::BTreeMap;

use safelab_experiment::{ClaimSpec, Evidence, Samples, Threshold};
use safelab_figure::number;

use crate::world::World;

pub fn specs() -> Vec<ClaimSpec> {
    let claim =
        |id, text, statistic, threshold| ClaimSpec::new(id, text, statistic, threshold, &["epoch"], 8);
    let slope = "Log-log slope of regret";
    vec![
        claim(
            "safe",
            "Epoch-SLUCB is safe in every round.",
            "Unsafe rounds in a run",
            Threshold::AtMost(0.0),
        ),
        // Both rates hide logarithms, which add about 0.05 to a slope at these horizons.
        claim(
            "sqrt-rate",
            "With a positive gap that it is not told, its regret grows no faster than √T.",
            slope,
            Threshold::AtMost(0.55),
        ),
        claim(
            "two-thirds-rate",
            "With no gap at all, its regret grows like T^(2/3).",
            slope,
            Threshold::Between(0.58, 0.75),
        ),
    ]
}

pub fn evidence(world: &World, samples: &Samples) -> BTreeMap<&'static str, Evidence> {
    let seeds = |metric| samples.get("epoch", metric);
    let count = |metric| seeds(metric).unwrap_or_default().iter().filter(|&&value| value > 0.0).count();
    let delta = world.problem.delta;
    let safety = format!(
        "{} runs had an unsafe round; the theory allows each a chance of {delta}.",
        count("unsafe_rounds")
    );
    let gap = world.optimum().gap;
    let rate = Evidence::Measured(
        seeds("slope"),
        format!(
            "With a gap of {}, {} runs proved the optimum safe by the horizon and stopped exploring.",
            number(gap),
            count("certified")
        ),
    );
    let (with_gap, without) = if gap > 0.0 {
        (rate, Evidence::NotApplicable(format!("The gap is {}. Move it to zero to test this.", number(gap))))
    } else {
        (Evidence::NotApplicable("The gap is zero. Widen it to test this.".into()), rate)
    };
    [
        ("safe", Evidence::Measured(seeds("unsafe_rounds"), safety)),
        ("sqrt-rate", with_gap),
        ("two-thirds-rate", without),
    ]
    .into()
}
