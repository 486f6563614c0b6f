//! The time and memory that an experiment will take.

use safelab_control::world::Scene;
use safelab_engine::Estimate;
use safelab_experiment::Experiment;

use crate::posterior::CANDIDATES;
use crate::recipe::{Actor, Constraint};
use crate::setup;
use crate::training::{BATCH, Plan, REPLAY_CAPACITY};

/// In a browser, for one example and one weight of a hidden layer.
const SECONDS_PER_PRODUCT: f64 = 1e-10;

/// How many times an example passes through a network in training, and in each step of a test.
fn passes(plan: &Plan) -> [f64; 2] {
    let recipe = &plan.recipe;
    let sample = if recipe.is_gaussian() { 1.0 } else { f64::from(recipe.diffusion.steps) };
    let safety = match recipe.constraint {
        Constraint::Ignored => 0.0,
        Constraint::Priced { .. } => 6.0,
        Constraint::Gated(_) if recipe.world.axes() == 1 => 11.0,
        Constraint::Gated(_) => 21.0 + sample,
    };
    let candidates = if recipe.actor == Actor::Posterior { 3.0 * CANDIDATES as f64 } else { 0.0 };
    [(15.0 + sample + safety + candidates) * BATCH as f64 * f64::from(plan.updates), sample]
}

pub fn estimate(experiment: &Experiment) -> Estimate {
    let (seeds, methods) = (experiment.number("seeds"), experiment.methods());
    let tested = experiment.number("episodes").max(32.0) * experiment.number("horizon");
    let quizzed = (experiment.number("updates") / 100.0 + 2.0).min(21.0) * 8000.0;
    let one_seed = methods.iter().map(|(method, _)| {
        let plan = setup::bare_plan(experiment, &method.id, 0);
        let [training, step] = passes(&plan);
        (training + step * (tested + quizzed))
            * f64::from(plan.recipe.width * plan.recipe.width)
            * SECONDS_PER_PRODUCT
    });
    let grid = if setup::world(experiment).scene == Scene::PointMass { 0.15 } else { 0.0 };
    let replay = (8.0 * experiment.number("updates")).min(REPLAY_CAPACITY as f64) * 160.0;
    let per_run = if experiment.has_method(setup::BY_GRID) { 1e6 } else { 3e5 };
    Estimate {
        seconds: grid + seeds * one_seed.sum::<f64>(),
        bytes: 6e7 + 8.0 * replay + per_run * seeds * methods.len() as f64,
    }
}
