//! Safe few-step generation by velocity editing. [`vesflow`] is the method.

pub mod canvas;
pub mod centres;
mod claims;
pub mod digits;
mod distance;
mod figures;
mod gpu;
pub mod meanflow;
pub mod mixture;
pub mod plan;
pub mod sampler;
mod setup;
mod shard;
mod spec;
mod training;
mod trials;
mod tuning;
mod upload;
pub mod vesflow;
pub mod world;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry, Task};
use safelab_experiment::{DataFile, Error, Experiment, Samples};
use safelab_figure::Figure;

use crate::plan::{Backbone, Plan};
use crate::spec::method_named;
use crate::training::{Course, Trained};
use crate::trials::{Score, Trial};
use crate::world::World;

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[
        StageEntry::of::<shard::Shard>(),
        StageEntry::of::<distance::Slices>(),
        StageEntry::of::<training::Lesson>(),
        StageEntry::of::<figures::Trace>(),
        StageEntry::of::<figures::Field>(),
    ],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(scene(run, id)),
};

/// A bad file or an unfinished drawing passes, so that the canvas can still be shown. The run refuses it.
fn check(experiment: &Experiment, files: &[DataFile]) -> Result<Estimate, Error> {
    let world = World::of(experiment, files).or_else(|_| World::of(experiment, &[]))?.0;
    let mut base = Plan::new(experiment, world);
    let (seeds, particles) = (experiment.number("seeds"), experiment.whole("particles"));
    let mut seconds = 0.0;
    if let Some(course) = Course::of(experiment, &base) {
        seconds += course.seconds();
        base.backbone = Backbone::Learned(course.recipe.student(2).model);
    }
    let distance = f64::from(trials::compared(&base.world, particles)) * 1.5e-6 + 3e-4;
    for (method, _) in experiment.methods() {
        let plan = base.with(method_named(&method.id), 0.0);
        if setup::given_strength(experiment, plan.method).is_none() {
            seconds += tuning::effort(&plan).1;
        }
        seconds += seeds * (f64::from(particles + claims::BENIGN_PARTICLES) * plan.seconds() + distance);
    }
    // Particles are made a wave at a time, so memory grows only with the number of results.
    Ok(Estimate { seconds, bytes: 6e7 + 200.0 * seeds * experiment.methods().len() as f64 })
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let experiment = run.experiment;
    let untrained = &setup::untrained(run)?;
    let watch = |trained: Trained| -> Task<()> {
        Box::pin(async move {
            let figure = figures::training(run, &setup::learned(untrained, &trained), Some(&trained)).await?;
            run.preview(|| vec![figure]);
            Ok(())
        })
    };
    let (base, trained) = setup::train(run, untrained, &watch).await?;
    let mut plans = Vec::new();
    for (method, _) in experiment.methods() {
        plans.push(setup::deployed(run, &base, method_named(&method.id)).await?);
    }
    let particles = experiment.whole("particles");
    let on_seed = |seed| plans.iter().map(move |plan| Trial::new(plan, seed, particles));
    let trials: Vec<Trial> = experiment.seeds().into_iter().flat_map(on_seed).collect();
    let (scores, shown) = trials::measure(run, &trials, plans.len()).await?;
    let samples = samples(experiment, &plans, &scores, trained.as_ref());
    let figures = vec![
        figures::training(run, &base, trained.as_ref()).await?,
        figures::methods(experiment, &base.world, &scores, &shown),
    ];
    Ok(Outcome { evidence: claims::evidence(run, &base, &samples).await?, samples, figures })
}

/// `scores` holds every method for the first seed, then every method for the next.
fn samples(experiment: &Experiment, plans: &[Plan], scores: &[Score], trained: Option<&Trained>) -> Samples {
    let mut samples = Samples::default();
    for (place, ((method, _), plan)) in experiment.methods().into_iter().zip(plans).enumerate() {
        let seeds =
            |value: &dyn Fn(&Score) -> f64| scores[place..].iter().step_by(plans.len()).map(value).collect();
        let strength = method_named(&method.id)
            .dial()
            .map(|_| seeds(&|_| plan.strength.to_string().parse().unwrap_or(f64::NAN)));
        let loss = trained.filter(|_| plan.model().is_some()).map(|trained| vec![trained.final_loss()]);
        let metrics = [
            ("unsafe", Ok(seeds(&|score| score.harmful))),
            ("valid", Ok(seeds(&|score| score.valid))),
            ("sliced_w2", Ok(seeds(&|score| score.distance))),
            ("strength", strength.ok_or("it has nothing to tune")),
            ("draws", Ok(seeds(&|score| score.draws))),
            ("loss", loss.ok_or("it uses no network that was trained here")),
        ];
        for (metric, values) in metrics {
            samples.insert(&method.id, metric, values.map_err(String::from));
        }
    }
    samples
}

async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    if id == "flow" {
        return figures::flow(run).await;
    }
    // The leading figure and the run both say what is missing, so the others just stay hidden.
    let suits = |plan: &Plan| id != if plan.world.dims() == 2 { "digits" } else { "fields" };
    let Some(plan) = setup::untrained(run).ok().filter(suits) else { return Ok(Figure::new(id, Vec::new())) };
    if id == "filter" {
        return Ok(figures::filter(run, &plan));
    }
    let base = setup::train(run, &plan, &|_| Box::pin(async { Ok(()) })).await?.0;
    match id {
        "fields" => figures::fields(run, &base).await,
        "digits" => figures::digits(run, &base).await,
        "strength" => figures::by_strength(run, &base).await,
        _ => figures::by_steps(run, &base).await,
    }
}
