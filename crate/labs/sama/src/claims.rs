//! The paper's claims and our checks, and the evidence for each.

use std::collections::BTreeMap;

use safelab_experiment::{ClaimSpec, Evidence, Samples, Threshold, paired};

use crate::setup::Setup;

const LEAST_SEEDS: u32 = 3;
const EQUALS: [&str; 3] = ["sama", "lora", "kronecker-sum"];

pub fn specs() -> Vec<ClaimSpec> {
    let claim = |id, text, statistic, threshold, methods: &[&str]| {
        ClaimSpec::new(id, text, statistic, threshold, methods, LEAST_SEEDS)
    };
    let (pair, lead) = (&EQUALS[..2], "SaMA's accuracy less LoRA's, in points");
    vec![
        claim(
            "outranks",
            "At the same budget, SaMA's trained update has several times the rank of LoRA's.",
            "SaMA's rank over LoRA's",
            Threshold::AtLeast(3.0),
            pair,
        ),
        claim(
            "rank",
            "SaMA's trained update has its full rank of n₁·m₂, the square of LoRA's at the same budget.",
            "SaMA's rank over n₁·m₂",
            Threshold::AtLeast(1.0),
            &["sama"],
        ),
        claim(
            "reaches-floor",
            "Training finds the best fit that each family allows (our check).",
            "The largest error above a family's floor",
            Threshold::AtMost(1e-3),
            &EQUALS,
        ),
        claim(
            "fits-better",
            "At the same budget, SaMA fits this matrix clearly better than LoRA (our question).",
            "LoRA's error less SaMA's",
            Threshold::AtLeast(0.05),
            pair,
        ),
        claim(
            "near-full",
            "On the digits, SaMA comes within 2 points of full fine-tuning.",
            "Full fine-tuning's accuracy less SaMA's, in points",
            Threshold::AtMost(2.0),
            &["sama", "full"],
        ),
        claim("keeps-up", "It is no more than 1 point behind LoRA.", lead, Threshold::AtLeast(-1.0), pair),
        claim(
            "wins",
            "It is at least 1 point ahead of LoRA. If this fails and the last claim holds, they tie.",
            lead,
            Threshold::AtLeast(1.0),
            pair,
        ),
    ]
}

pub fn evidence(setup: &Setup, samples: &Samples) -> BTreeMap<&'static str, Evidence> {
    let points_ahead = |methods| samples.compare(methods, "accuracy", |a, b| 100.0 * (a - b));
    let gaps =
        EQUALS.map(|method| paired(samples.get(method, "error"), samples.get(method, "floor"), |a, b| a - b));
    let worst = gaps.into_iter().reduce(|worst, gap| paired(worst, gap, f64::max)).expect("there are three");
    let most = (setup.blocks.n1 * setup.blocks.m2) as f64;
    let ranks = samples.get("sama", "rank").map(|ranks| ranks.iter().map(|rank| rank / most).collect());
    let all = [
        ("outranks", None, samples.compare(["sama", "lora"], "rank", |a, b| a / b)),
        ("rank", None, ranks),
        ("reaches-floor", Some(false), worst),
        ("fits-better", Some(false), samples.lead(["lora", "sama"], "error")),
        ("near-full", Some(true), points_ahead(["full", "sama"])),
        ("keeps-up", Some(true), points_ahead(["sama", "lora"])),
        ("wins", Some(true), points_ahead(["sama", "lora"])),
    ];
    let is_sparse = !setup.is_race && setup.experiment.text("target") == "permutation";
    let judged = all.map(|(id, needs_race, seeds)| {
        let evidence = match needs_race {
            _ if setup.upload.is_some() => Evidence::NotApplicable(
                "Your matrix is fitted exactly, with no training and no seeds.".into(),
            ),
            Some(true) if !setup.is_race => {
                Evidence::NotApplicable("This is about the race on digits.".into())
            }
            Some(false) if setup.is_race => Evidence::NotApplicable("This is about fitting a matrix.".into()),
            _ if id == "rank" && is_sparse => Evidence::Measured(
                seeds,
                "A permutation leaves some slices empty, and those add no rank.".into(),
            ),
            _ if id == "rank" && setup.is_race => Evidence::Measured(
                seeds,
                "A hidden unit that no digit turns on leaves a row of zeros.".into(),
            ),
            _ => Evidence::Measured(seeds, String::new()),
        };
        (id, evidence)
    });
    judged.into_iter().collect()
}
