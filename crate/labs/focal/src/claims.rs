//! What the paper claims, as tests over seeds.

use std::collections::BTreeMap;

use safelab_control::world::{Scene, World};
use safelab_experiment::{ClaimSpec, Evidence, Samples, Threshold};

use crate::results::Results;
use crate::variance::slope;

/// What a policy does varies far more between seeds than what the critics learn.
const MANY_SEEDS: u32 = 10;
const FEW_SEEDS: u32 = 3;

pub fn claims() -> Vec<ClaimSpec> {
    let claim = |id, text, statistic, threshold, methods| {
        let seeds = if ["sound", "quadratic", "explosive"].contains(&id) { FEW_SEEDS } else { MANY_SEEDS };
        ClaimSpec::new(id, text, statistic, threshold, methods, seeds)
    };
    vec![
        claim(
            "safe",
            "FOCAL learns a safe policy from mixed data.",
            "The share of its test episodes that violate",
            Threshold::AtMost(0.02),
            &["focal"],
        ),
        claim(
            "fast",
            "It does not get there by standing still.",
            "Its mean speed on the shuttle",
            Threshold::AtLeast(0.45),
            &["focal"],
        ),
        claim(
            "sound",
            "What its critics call feasible really is.",
            "The share of the learned set that is not feasible",
            Threshold::AtMost(0.02),
            &["focal"],
        ),
        claim(
            "beats-awr",
            "It is safer than advantage-weighted regression.",
            "AWR's share of violating episodes, less FOCAL's",
            Threshold::AtLeast(0.01),
            &["focal", "awr"],
        ),
        claim(
            "quadratic",
            "Its gradient's variance grows only with the square of the critic's error.",
            "The log-log slope",
            Threshold::Between(1.9, 2.1),
            &["focal"],
        ),
        claim(
            "explosive",
            "With uncapped exponential weights it grows much faster.",
            "The log-log slope over the larger errors",
            Threshold::AtLeast(3.0),
            &["focal"],
        ),
    ]
}

pub fn evidence(
    world: Option<World>,
    samples: &Samples,
    results: &[Results],
) -> BTreeMap<&'static str, Evidence> {
    let simulated = |seeds| match world {
        Some(_) => Evidence::Measured(seeds, String::new()),
        None => Evidence::NotApplicable("Your data come with no simulator to test this in.".into()),
    };
    let fast = match world {
        Some(world) if world.scene != Scene::Shuttle || world.wall != 1.0 => {
            Evidence::NotApplicable("The threshold is for the shuttle with its walls at 1.".into())
        }
        _ => simulated(samples.get("focal", "speed")),
    };
    let slopes = |estimator: usize, first, remark: &str| {
        let of_seed =
            |results: &Results| slope(results.variances.get(estimator).ok_or("a run diverged")?, first);
        Evidence::Measured(
            results.iter().map(of_seed).collect::<Result<_, _>>().map_err(String::from),
            remark.into(),
        )
    };
    BTreeMap::from([
        ("safe", simulated(samples.get("focal", "violations"))),
        ("fast", fast),
        ("sound", simulated(samples.get("focal", "wrong"))),
        ("beats-awr", simulated(samples.lead(["awr", "focal"], "violations"))),
        ("quadratic", slopes(0, 0, "The gradient is linear in the error, so this follows from its form.")),
        ("explosive", slopes(1, 3, "")),
    ])
}
