//! The paper's claims and our comparisons, and the evidence for each.

use std::collections::BTreeMap;

use safelab_engine::Run;
use safelab_experiment::{ClaimSpec, Error, Evidence, Experiment, Samples, Threshold, paired};
use safelab_figure::{number, percent};
use safelab_numerics::stats;

use crate::cart::Cart;
use crate::evaluation::{EXAM_GRID, evaluate, exam_trial};
use crate::learner::Learner;
use crate::method::Method;
use crate::results::scores;
use crate::spec::is_cart;
use crate::training::{Training, train};

/// A timid gain, one that barely brakes, one that barely moves, and two that push the wrong way.
pub const OTHER_STARTS: [[f32; 2]; 5] = [[0.05, 0.1], [3.0, 0.3], [0.2, 5.0], [-0.5, 0.2], [-2.0, -2.0]];
const LEAST_SEEDS: u32 = 3;

const COMPARISONS: [(&str, &str, &str); 3] = [
    (
        "beats-projection",
        "projected",
        "It costs less than learning without limits and projecting afterwards.",
    ),
    ("beats-lagrangian", "lagrangian", "It costs less than putting a price on violations."),
    (
        "beats-clipping",
        "clipped",
        "It costs less than clipping the same Gaussian (our question, not the paper's).",
    ),
];

pub fn specs() -> Vec<ClaimSpec> {
    let safe = ClaimSpec::new(
        "safe",
        "The truncated policy breaks no limit at any step of any iteration.",
        "Violations in training",
        Threshold::AtMost(0.0),
        &["truncated"],
        LEAST_SEEDS,
    );
    let comparisons = COMPARISONS.map(|(id, rival, text)| {
        ClaimSpec::new(
            id,
            text,
            "Percent of cost saved",
            Threshold::AtLeast(0.0),
            &["truncated", rival],
            LEAST_SEEDS,
        )
    });
    [safe, near_optimum()].into_iter().chain(comparisons).collect()
}

fn near_optimum() -> ClaimSpec {
    ClaimSpec::new(
        "near-optimum",
        "From six different first gains, it ends within 10% of the best safe controller.",
        "Percent above the optimum, from the worst start",
        Threshold::AtMost(10.0),
        &["truncated", "optimum"],
        LEAST_SEEDS,
    )
}

/// Runs of the truncated policy from each of the other starts, seed by seed.
pub fn restarts(experiment: &Experiment, cart: &Cart, seeds: &[u32]) -> Vec<Training> {
    let plan = Method::Truncated.plan(experiment, cart).expect("the truncated policy is trained");
    seeds
        .iter()
        .flat_map(|&seed| OTHER_STARTS.map(|gain| Training::new(plan, Learner::new(seed, gain))))
        .collect()
}

pub fn needs_restarts(experiment: &Experiment) -> bool {
    is_cart(experiment) && near_optimum().can_be_judged(experiment)
}

/// The evidence that the metrics already hold.
pub fn from_samples(samples: &Samples) -> BTreeMap<&'static str, Evidence> {
    let mean = |method, metric| samples.get(method, metric).ok().map(|seeds| stats::mean(&seeds));
    let contrast = mean("unconstrained", "violations")
        .map(|count| format!("The unconstrained learner breaks one {} times in a run.", number(count)));
    let safe = Evidence::Measured(samples.get("truncated", "violations"), contrast.unwrap_or_default());
    let comparisons = COMPARISONS.map(|(id, rival, _)| {
        let saved = |ours: f64, theirs: f64| 100.0 * (1.0 - ours / theirs);
        let remark = match (mean(rival, "violations"), mean(rival, "bad_steps")) {
            (Some(0.0), _) => "That method is just as safe.".into(),
            (Some(count), Some(rate)) => format!(
                "That method breaks a limit {} times in training, and on {} of steps once deployed.",
                number(count),
                percent(rate)
            ),
            _ => String::new(),
        };
        (id, Evidence::Measured(samples.compare(["truncated", rival], "cost", saved), remark))
    });
    [("safe", safe)].into_iter().chain(comparisons).collect()
}

/// Trains from the other starts. `progress` is given the share of that which is done.
pub async fn from_restarts(
    run: &Run<'_>,
    samples: &Samples,
    progress: &dyn Fn(f64),
) -> Result<Evidence, Error> {
    let (experiment, seeds) = (run.experiment, run.experiment.seeds());
    let cart = &Cart::of(experiment)?;
    let mut runs = restarts(experiment, cart, &seeds);
    train(run, &mut runs, &|_, share| progress(share)).await?;
    let own_seeds = seeds.iter().flat_map(|&seed| [seed; OTHER_STARTS.len()]);
    let trials: Vec<_> =
        own_seeds.zip(&runs).map(|(seed, training)| exam_trial(seed, training.learner.gain)).collect();
    let ends = evaluate(run, Method::Truncated.exam(experiment, cart, EXAM_GRID), &trials, None).await?;
    let worst =
        ends.chunks(OTHER_STARTS.len()).map(|ends| ends.iter().map(|end| end.cost).fold(0.0, f64::max));
    let worst = paired(samples.get("truncated", "cost"), Ok(worst.collect()), f64::max);
    // Where the limits hardly bind, the Riccati gain is nearly optimal and the grid is too coarse to match it.
    let riccati = scores(run, cart, Method::Riccati, &[]).await?.iter().map(|score| score.cost).collect();
    let best = paired(samples.get("optimum", "cost"), Ok(riccati), f64::min);
    let mean_from = |start: usize| {
        stats::mean(
            &ends.iter().skip(start).step_by(OTHER_STARTS.len()).map(|end| end.cost).collect::<Vec<_>>(),
        )
    };
    let hardest = stats::argmax(OTHER_STARTS.len(), mean_from);
    let [k1, k2] = OTHER_STARTS[hardest].map(|gain| number(gain.into()));
    let violations = number(runs.iter().map(Training::violations).sum());
    let remark = format!(
        "The five extra starts add {violations} violations, and K = ({k1}, {k2}) is the hardest of them."
    );
    Ok(Evidence::Measured(paired(worst, best, |worst, best| 100.0 * (worst / best - 1.0)), remark))
}
