//! The lab's figures.

mod decision;
mod learning;
mod world;

pub use learning::learning;
use safelab_control::course::{self, Watch};
use safelab_control::map::Map;
use safelab_control::world::Scene;
use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Figure, Ink, Point};

use crate::agent::Agent;
use crate::guidance::Branch;
use crate::setup;
use crate::training::{Plan, Training};

const BRANCHES: [(Branch, Ink, &str); 3] = [
    (Branch::Reward, Ink::Series(4), "Seek reward"),
    (Branch::Retreat, Ink::Series(3), "Retreat: this action is not viable"),
    (Branch::Recover, Ink::Series(5), "Recover: the state is not feasible"),
];

pub async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    if id == "world" { world::world(run).await } else { decision::decision(run).await }
}

/// The first seed of each method that can run in this scene.
async fn first_plans(run: &Run<'_>, methods: &[&str]) -> Result<Vec<Plan>, Error> {
    let mut plans = Vec::new();
    for method in methods {
        plans.extend(setup::plan(run, method, run.experiment.whole("seed")).await?);
    }
    Ok(plans)
}

async fn train(run: &Run<'_>, plans: &[Plan], watch: Watch<'_, Training>) -> Result<Vec<Training>, Error> {
    course::train(run, plans, plans.len(), watch).await
}

/// The agent at the scrubber's place, or as far as it has come; and its updates. A diverged one is `None`.
fn viewed<'a>(experiment: &Experiment, training: &'a Training) -> (Option<&'a Agent>, u32) {
    match experiment.view_step("look", u32::MAX).and_then(|look| training.looks.get(look as usize)) {
        Some(look) => (look.agent.as_ref(), look.updates),
        None => ((!training.diverged).then_some(&training.agent), training.updates),
    }
}

/// The clicked point, or one where there is a real choice.
fn probe(experiment: &Experiment, map: &Map) -> Point {
    let usual = match map.world.scene {
        Scene::Shuttle => [0.3 * map.world.wall, map.world.wall.sqrt()],
        _ => map.world.route()[0],
    };
    map.within(experiment.view_point("state").unwrap_or(usual))
}
