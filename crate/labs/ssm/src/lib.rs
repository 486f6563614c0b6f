//! Safe score matching. [`guidance`] and [`update`] are the method.

pub mod agent;
pub mod checkpoint;
mod claims;
pub mod diffusion;
mod effort;
pub mod exam;
mod figures;
mod fleet;
pub mod gaussian;
mod gpu;
pub mod guidance;
pub mod posterior;
pub mod recipe;
pub mod setup;
mod spec;
pub mod training;
pub mod update;

use std::sync::LazyLock;

use safelab_control::course;
use safelab_control::grid::Problem;
use safelab_control::survey::{self, Overlap};
use safelab_control::world::Scene;
use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment, Samples};

use crate::exam::{Exam, Grade, Test};
use crate::training::{Plan, Round, Training};

const SURVEYED: u32 = 4096;

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[StageEntry::of::<Round>(), StageEntry::of::<Exam>(), StageEntry::of::<Problem>()],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(figures::scene(run, id)),
};

fn check(experiment: &Experiment, _: &[DataFile]) -> Result<Estimate, Error> {
    if !setup::world(experiment).route_is_clear() {
        let allowed = "small enough to leave 0.4 m around the start and the goal; or move the obstacle";
        return Err(Error::value("radius", experiment.text("radius"), allowed));
    }
    if setup::is_pretrained(experiment) && experiment.whole("steps") != 5 {
        return Err(Error::value(
            "steps",
            experiment.text("steps"),
            "5, as in the checkpoint; or set start=scratch",
        ));
    }
    Ok(effort::estimate(experiment))
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let (experiment, world) = (run.experiment, setup::world(run.experiment));
    let (mut methods, mut plans) = (Vec::new(), Vec::new());
    // The first seed leads. After it, runs of one method go together, as they take equally long.
    for seeds in experiment.seeds().chunk_by(|seed, _| *seed != experiment.whole("seed")) {
        for (method, _) in experiment.methods() {
            for &seed in seeds {
                let plan = setup::plan(run, &method.id, seed).await?;
                methods.extend(plan.as_ref().map(|_| method.id.as_str()));
                plans.extend(plan);
            }
        }
    }
    let truth = match world.scene {
        Scene::Shuttle => survey::truth(&world, None, SURVEYED as usize),
        Scene::PointMass => survey::truth(&world, setup::grid(run, 1.0).await?.as_ref(), SURVEYED as usize),
        Scene::Quadrotor => Vec::new(),
    };
    let curves = |trainings: &mut dyn Iterator<Item = Option<&Training>>| {
        let begun = methods.iter().zip(trainings).filter_map(|(&method, training)| Some((method, training?)));
        figures::learning(experiment, &begun.collect::<Vec<_>>(), &truth)
    };
    let watch = |trainings: &[Option<Training>]| {
        let done: f64 = trainings.iter().flatten().map(|training| f64::from(training.updates)).sum();
        run.progress(done / (experiment.number("updates").max(1.0) * plans.len() as f64));
        run.preview(|| vec![curves(&mut trainings.iter().map(Option::as_ref))]);
    };
    let trainings =
        course::train(run, &plans, plans.iter().filter(|plan| plan.keeps_agents).count(), &watch).await?;

    let exam = |(plan, training): (&Plan, &Training)| {
        let (episodes, horizon) = (experiment.whole("episodes"), experiment.whole("horizon"));
        let test = Test { seed: plan.seed, episodes, horizon, surveyed: truth.len() as u32 };
        Exam { recipe: plan.recipe, agent: training.agent.clone(), grid: plan.grid.clone(), test }
    };
    let grades = run.stages(plans.iter().zip(&trainings).map(exam)).await?;
    let mut samples = Samples::default();
    for (method, _) in experiment.methods() {
        let own = || (0..plans.len()).filter(|&index| methods[index] == method.id);
        for metric in &experiment.spec.metrics {
            let value =
                |index: usize| measure(&metric.id, world.scene, &trainings[index], &grades[index], &truth);
            let seeds = if own().count() == 0 {
                Err("the quadrotor has no grid")
            } else {
                own().map(value).collect()
            };
            samples.insert(&method.id, &metric.id, seeds.map_err(String::from));
        }
    }
    let figures = vec![curves(&mut trainings.iter().map(Some))];
    Ok(Outcome {
        evidence: claims::evidence(&world, setup::is_pretrained(experiment), &samples),
        samples,
        figures,
    })
}

fn measure(
    metric: &str,
    scene: Scene,
    training: &Training,
    grade: &Grade,
    truth: &[bool],
) -> Result<f64, &'static str> {
    let Grade { score, feasible } = grade;
    Ok(match metric {
        _ if training.diverged || !score.reward.is_finite() => return Err("a run diverged"),
        "reward" => score.reward.into(),
        "violations" => score.violating.into(),
        "speed" => score.speed.into(),
        "arrived" if scene == Scene::Shuttle => return Err("the shuttle has no goal"),
        "arrived" => score.arrived.into(),
        "overlap" if truth.is_empty() => return Err("the quadrotor's true set is not known"),
        "overlap" if feasible.is_empty() => return Err("it learns no feasible set"),
        "overlap" => Overlap::new(feasible, truth).iou,
        _ => f64::from(training.collected[1]) / f64::from(training.collected[0]),
    })
}
