//! From an experiment's settings to plans for training.

use safelab_control::grid::{Grid, Problem};
use safelab_control::world::{Scene, World};
use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};

use crate::diffusion::Diffusion;
use crate::guidance::{Formula, Gates, Guidance};
use crate::recipe::{Actor, Constraint, Recipe};
use crate::training::Plan;

/// The method whose `Q_h` is the grid's.
pub const BY_GRID: &str = "grid-critic";

pub fn world(experiment: &Experiment) -> World {
    let number = |key| experiment.number(key) as f32;
    match experiment.text("scene") {
        "shuttle" => World { wall: number("wall"), ..World::SHUTTLE },
        "point-mass" => World {
            disc: [number("disc_x"), number("disc_y")],
            radius: number("radius"),
            ..World::POINT_MASS
        },
        _ => World::QUADROTOR,
    }
}

pub fn is_pretrained(experiment: &Experiment) -> bool {
    experiment.uses("start") && experiment.text("start") == "pretrained"
}

pub fn recipe(experiment: &Experiment, method: &str) -> Recipe {
    let (world, number) = (world(experiment), |key| experiment.number(key) as f32);
    let gates = Gates {
        margin: if method == "no-margin" { 0.0 } else { number("margin") },
        beta: if method == "no-recovery" { 0.0 } else { number("beta") },
        discount: number("gamma_h"),
        checks_actions: method != "no-retreat",
    };
    let constraint = match method {
        "qsm" => Constraint::Ignored,
        "lagrangian" => Constraint::Priced { rate: number("dual_rate"), budget: number("budget") },
        _ => Constraint::Gated(gates),
    };
    let actor = match (method, experiment.text("actor")) {
        ("gaussian", _) => Actor::Gaussian { entropy: number("entropy") },
        (_, "posterior") => Actor::Posterior,
        _ => Actor::Score { scale: number("scale") },
    };
    let formula = if experiment.text("formula") == "paper" { Formula::Paper } else { Formula::Released };
    Recipe {
        world,
        actor,
        constraint,
        guidance: Guidance { alpha: number("alpha"), formula },
        diffusion: Diffusion { steps: experiment.whole("steps"), temperature: number("temperature") },
        width: if world.scene == Scene::Shuttle { 48 } else { 64 },
        discount: number("gamma"),
        exploration: number("exploration"),
    }
}

/// Without the grid that one method needs.
pub fn bare_plan(experiment: &Experiment, method: &str, seed: u32) -> Plan {
    Plan {
        recipe: recipe(experiment, method),
        grid: None,
        seed,
        updates: experiment.whole("updates"),
        rates: [1.0, experiment.number("final_rate")].map(|share| (share * experiment.number("rate")) as f32),
        pretrained: is_pretrained(experiment),
        keeps_agents: seed == experiment.whole("seed"),
    }
}

/// `None` for the grid's critic where there is no grid.
pub async fn plan(run: &Run<'_>, method: &str, seed: u32) -> Result<Option<Plan>, Error> {
    let plan = bare_plan(run.experiment, method, seed);
    if method != BY_GRID {
        return Ok(Some(plan));
    }
    Ok(grid(run, run.experiment.number("gamma_h") as f32)
        .await?
        .map(|grid| Plan { grid: Some(grid), ..plan }))
}

pub async fn grid(run: &Run<'_>, discount: f32) -> Result<Option<Grid>, Error> {
    let Some(problem) = Problem::of(&world(run.experiment), discount) else { return Ok(None) };
    match run.gpu {
        Some(gpu) => {
            run.remember("ssm/grid", &problem, crate::gpu::solve(run, gpu, &problem)).await.map(Some)
        }
        None => run.stage(problem).await.map(Some),
    }
}
