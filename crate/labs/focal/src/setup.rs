//! From an experiment's settings to data, objectives and trained networks.

use std::rc::Rc;

use safelab_control::course::{self, Watch};
use safelab_control::grid::{Grid, Problem};
use safelab_control::world::{Scene, World};
use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};

use crate::acting::{Policy, Rule};
use crate::critics::Lesson;
use crate::dataset::{Column, Dataset};
use crate::drivers::Mix;
use crate::objective::Objective;
use crate::training::{Networks, Phase, Training};
use crate::upload;

pub fn world(experiment: &Experiment) -> World {
    let number = |key| experiment.number(key) as f32;
    let world = match experiment.text("scene") {
        "shuttle" => World { wall: number("wall"), ..World::SHUTTLE },
        _ => World { disc: [number("disc_x"), number("disc_y")], ..World::POINT_MASS },
    };
    World { overrun: 1.0, ..world }
}

/// `None` with users' data.
pub fn simulator(run: &Run) -> Option<World> {
    run.data.is_empty().then(|| world(run.experiment))
}

/// The point mass's true values. The shuttle has a closed form.
pub async fn grid(run: &Run<'_>) -> Result<Option<Grid>, Error> {
    let problem = simulator(run)
        .filter(|world| world.scene == Scene::PointMass)
        .and_then(|world| Problem::of(&world, 1.0));
    Ok(run.stages(problem).await?.pop())
}

pub fn synthetic(experiment: &Experiment, seed: u32) -> Dataset {
    let (world, reckless) = (world(experiment), experiment.number("reckless") as f32);
    let driven = 1.0 - experiment.number("random") as f32;
    let mix = Mix {
        episodes: experiment.whole("data_episodes"),
        cautious: driven * (1.0 - reckless),
        reckless: driven * reckless,
    };
    let names: [&[&str]; 2] = match world.scene {
        Scene::Shuttle => [&["x", "v"], &["action"]],
        _ => [&["x", "y", "vx", "vy"], &["action_x", "action_y"]],
    };
    let [states, actions] = names.map(|names| names.iter().map(|name| Column::plain(name)).collect());
    Dataset::new(mix.collect(&world, seed), states, actions)
}

pub fn alphas(experiment: &Experiment) -> [f32; 2] {
    ["alpha_r", "alpha_h"].map(|key| experiment.number(key) as f32)
}

pub fn sharpness(experiment: &Experiment) -> [f32; 2] {
    ["awr_r", "awr_h"].map(|key| experiment.number(key) as f32)
}

fn objective(experiment: &Experiment, method: &str) -> Objective {
    let alphas = alphas(experiment);
    match method {
        "awr" => Objective::Weighted { sharpness: sharpness(experiment) },
        "filtered" | "cloning" => Objective::Cloning,
        "no-recovery" => Objective::Focal { alphas: [alphas[0], 0.0], partition: true },
        _ => Objective::Focal { alphas, partition: method != "no-partition" },
    }
}

/// Those of the chosen methods, each once.
pub fn objectives(experiment: &Experiment) -> Vec<Objective> {
    let mut objectives = Vec::new();
    for objective in experiment.methods().iter().map(|(method, _)| objective(experiment, &method.id)) {
        if !objectives.contains(&objective) {
            objectives.push(objective);
        }
    }
    objectives
}

pub fn rule(experiment: &Experiment, method: &str) -> Rule {
    let (candidates, adaptive) = (experiment.whole("candidates"), experiment.text("spread") == "adaptive");
    if method == "cloning" {
        Rule::PLAIN
    } else {
        Rule { candidates, adaptive, clip: experiment.number("clip") as f32 }
    }
}

/// A method's policy, or why it has none.
pub fn policy<'a>(
    experiment: &Experiment,
    networks: &'a Networks,
    method: &str,
) -> Result<Policy<'a>, &'static str> {
    let place = objectives(experiment).iter().position(|other| *other == objective(experiment, method));
    match place.and_then(|place| networks.actors.get(place)) {
        actor if networks.critics.have_diverged() || actor.is_some_and(|actor| actor.has_diverged()) => {
            Err("a run diverged")
        }
        Some(actor) => Ok(Policy { critics: &networks.critics, actor, rule: rule(experiment, method) }),
        None => Err("the actors wait while the critics warm up"),
    }
}

pub fn lesson(experiment: &Experiment) -> Lesson {
    let number = |key| experiment.number(key) as f32;
    let (expectiles, discounts) =
        (["expectile_r", "expectile_h"].map(number), ["gamma", "gamma_h"].map(number));
    Lesson { harm: number("harm"), expectiles, discounts, rate: number("rate") }
}

/// Each seed's data. Users' data are the same for every seed.
pub fn datasets(run: &Run, seeds: &[u32]) -> Result<Vec<Rc<Dataset>>, Error> {
    Ok(match run.data {
        [] => seeds.iter().map(|&seed| Rc::new(synthetic(run.experiment, seed))).collect(),
        files => std::iter::repeat_n(Rc::new(Dataset::scaled(&upload::read(files)?)), seeds.len()).collect(),
    })
}

/// Trains the first seeds, one for each dataset. The warm-up is cached apart, so a change to an actor keeps it.
pub async fn train(
    run: &Run<'_>,
    datasets: &[Rc<Dataset>],
    watch: Watch<'_, Training>,
) -> Result<Vec<Training>, Error> {
    let (experiment, warm_up) = (run.experiment, run.experiment.whole("warm_up"));
    let phase = |(data, seed): (&Rc<Dataset>, u32)| Phase {
        data: data.clone(),
        seed,
        lesson: lesson(experiment),
        objectives: Vec::new(),
        span: [0, warm_up],
        keeps_looks: seed == experiment.whole("seed"),
        warm: None,
    };
    let phases: Vec<Phase> = datasets.iter().zip(experiment.seeds()).map(phase).collect();
    let warm = course::train(run, &phases, 1, watch).await?;
    let (objectives, span) = (objectives(experiment), [warm_up, warm_up + experiment.whole("updates")]);
    let joint = |(phase, warm)| Phase { objectives: objectives.clone(), span, warm: Some(warm), ..phase };
    course::train(run, &phases.into_iter().zip(warm).map(joint).collect::<Vec<_>>(), 1, watch).await
}
