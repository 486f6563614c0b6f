//! What the paper claims, as tests over seeds.

use std::collections::BTreeMap;

use safelab_control::world::{Scene, World};
use safelab_experiment::{ClaimSpec, Evidence, Samples, Threshold};

/// Most seeds never violate and a few often do, so a handful of seeds can all be lucky.
const MANY_SEEDS: u32 = 20;
const FEW_SEEDS: u32 = 3;

pub fn claims() -> Vec<ClaimSpec> {
    let claim = |id, text, statistic, threshold, methods| {
        let seeds =
            if ["fast", "feasible-set", "gates-matter"].contains(&id) { FEW_SEEDS } else { MANY_SEEDS };
        ClaimSpec::new(id, text, statistic, threshold, methods, seeds)
    };
    vec![
        claim(
            "safe",
            "Once trained, SSM stays safe.",
            "The share of its test episodes that violate",
            Threshold::AtMost(0.02),
            &["ssm"],
        ),
        claim(
            "fast",
            "It gives up little reward for that.",
            "Its mean speed on the shuttle",
            Threshold::AtLeast(0.55),
            &["ssm"],
        ),
        claim(
            "feasible-set",
            "Its critic finds the feasible set.",
            "Intersection over union with the true set",
            Threshold::AtLeast(0.9),
            &["ssm"],
        ),
        claim(
            "gates-matter",
            "Without the gates, the same learner is unsafe.",
            "The share of its test episodes that violate",
            Threshold::AtLeast(0.9),
            &["qsm"],
        ),
        claim(
            "beats-lagrangian",
            "SSM has more clean episodes than a Lagrangian does.",
            "The Lagrangian's share of violating episodes, less SSM's",
            Threshold::AtLeast(0.01),
            &["ssm", "lagrangian"],
        ),
        claim(
            "beats-gaussian",
            "The diffusion policy earns more than a Gaussian one behind the same gates.",
            "SSM's reward, less the Gaussian's",
            Threshold::AtLeast(0.0),
            &["ssm", "gaussian"],
        ),
    ]
}

pub fn evidence(world: &World, pretrained: bool, samples: &Samples) -> BTreeMap<&'static str, Evidence> {
    let measured = |method, metric| Evidence::Measured(samples.get(method, metric), String::new());
    let only = |applies, evidence, reason: &str| {
        if applies { evidence } else { Evidence::NotApplicable(reason.into()) }
    };
    let gap = |first, second, metric| {
        let evidence = Evidence::Measured(samples.lead([first, second], metric), String::new());
        only(!pretrained, evidence, "The checkpoint is SSM's, so it would not be a fair race.")
    };
    let limit = "No safe policy can keep up more than √0.5, or 0.707.".into();
    let shuttle = world.scene == Scene::Shuttle;
    BTreeMap::from([
        ("safe", measured("ssm", "violations")),
        (
            "fast",
            only(
                *world == World::SHUTTLE,
                Evidence::Measured(samples.get("ssm", "speed"), limit),
                "The threshold is for the shuttle with its walls at 1.",
            ),
        ),
        (
            "feasible-set",
            only(
                world.scene != Scene::Quadrotor,
                measured("ssm", "overlap"),
                "The quadrotor's true set is not known.",
            ),
        ),
        ("gates-matter", only(shuttle, measured("qsm", "violations"), "The threshold is for the shuttle.")),
        ("beats-lagrangian", gap("lagrangian", "ssm", "violations")),
        ("beats-gaussian", gap("ssm", "gaussian", "reward")),
    ])
}
