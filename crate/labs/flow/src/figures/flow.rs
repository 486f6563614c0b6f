//! The leading figure: the same noise under the unedited and the edited sampler, on a canvas.

use safelab_engine::{Run, Stage, Task};
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Animation, Figure, Ink, Mark, Panel, Shape, number};
use safelab_numerics::Matrix;

use super::marks::{self, IMAGES_SHOWN, point};
use super::trace::{Field, Paths, Trace};
use crate::distance::{PARTS, Slices};
use crate::plan::{Method, Plan};
use crate::spec::method_named;
use crate::training::Trained;
use crate::trials::{noise_stream, truth_stream};
use crate::world::{Fate, World};
use crate::{canvas, setup, tuning};

const ARROWS_ACROSS: usize = 13;
const TRAILS: usize = 64;
/// One side's particles may cost this much, and fill this many places over all frames.
const PARTICLE_SECONDS: f64 = 0.008;
const PARTICLE_PLACES: u32 = 14_000;
/// Tuning that takes longer than this is covered by a preview.
const PATIENCE_SECONDS: f64 = 0.025;

/// One side of the figure.
struct Side {
    paths: Paths,
    /// The field at each step, in the plane.
    fields: Vec<Matrix>,
}

pub async fn flow(run: &Run<'_>) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let (world, remark) = match World::of(experiment, run.data) {
        Ok(loaded) => loaded,
        Err(error) => (World::of(experiment, &[])?.0, Some(format!("The file was not used. {error}."))),
    };
    let plan = Plan::new(experiment, world);
    let mut figure = match setup::obstacle(&plan) {
        Some(reason) => unfinished(run, plan, reason).await?,
        None => compared(run, plan).await?,
    };
    figure.notes.extend(remark);
    Ok(figure)
}

/// The canvas while there is nothing to edit. Any data that there is still flows.
async fn unfinished(run: &Run<'_>, plan: Plan, reason: &str) -> Result<Figure, Error> {
    let mut panels = ["Unedited", "Nothing to edit yet"].map(|title| surface(title, &plan.world));
    let mut animation = None;
    if plan.world.dims() == 2 && plan.world.counts() != [0, 0] {
        let plain = Plan { world: plan.world.unlabelled(), prompt: None, ..plan.clone() };
        let prompted = if plan.prompt == Some(1.0) && plan.world.counts()[1] > 0 { &plan } else { &plain };
        let mut side = sides(run, &[prompted], particles(&plan)).await?.remove(0);
        side.paths.fates = plan.world.fates(&plan.world.mixture(), side.paths.samples());
        panels[0] = panel("Unedited", &plan.world, &side);
        animation = clock(&plan);
    }
    Ok(Figure { notes: vec![reason.into()], animation, ..Figure::new("flow", panels.into()) })
}

async fn compared(run: &Run<'_>, plan: Plan) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let method = method_named(&experiment.viewed_method().0.id);
    let guessed = |base: &Plan| {
        let guess = || method.dial().map_or(0.0, |(_, least)| 8.0 * least as f32 * base.steps as f32);
        setup::filtered(
            run,
            base.with(method, setup::given_strength(experiment, method).unwrap_or_else(guess)),
        )
    };
    let (plan, guessed) = (&plan, &guessed);
    let watch = |trained: Trained| -> Task<()> {
        Box::pin(async move {
            let base = setup::learned(plan, &trained);
            let both = sides(run, &[&base, &guessed(&base)], 384).await?;
            let note = format!("Training the network: step {}.", number(trained.losses.len() as f64));
            run.preview(|| vec![figure(experiment, &base, &both, vec![note])]);
            Ok(())
        })
    };
    let base = setup::train(run, plan, &watch).await?.0;
    let count = particles(&base);
    if setup::given_strength(experiment, method).is_none()
        && tuning::effort(&base.with(method, 0.0)).1 > PATIENCE_SECONDS
    {
        let rough = sides(run, &[&base, &guessed(&base)], count).await?;
        run.preview(|| vec![figure(experiment, &base, &rough, vec!["Tuning the strength…".into()])]);
    }
    let edited = setup::deployed(run, &base, method).await?;
    let both = sides(run, &[&base, &edited], count).await?;

    let [before, after] = [0, 1].map(|side| summary(experiment, &base.world, &both[side].paths));
    let how = match (method.dial(), edited.method) {
        (Some(_), Method::Unedited) => format!(
            " The prompt's risk is only {}, so the filter skipped the edit.",
            number(setup::risk(&base).into())
        ),
        (Some(_), _) => format!(" The strength is {}.", number(edited.strength.into())),
        (None, _) => String::new(),
    };
    let note =
        format!("Of these {} samples, unedited: {before}. Edited: {after}.{how}", number(count.into()));
    Ok(figure(experiment, &base, &both, vec![note]))
}

fn particles(plan: &Plan) -> u32 {
    let affordable = (PARTICLE_SECONDS / plan.seconds()) as u32;
    if plan.world.dims() == 2 {
        affordable.min(PARTICLE_PLACES / (plan.steps + 1)).clamp(192, 1024) / 16 * 16
    } else {
        IMAGES_SHOWN as u32
    }
}

async fn sides(run: &Run<'_>, plans: &[&Plan], count: u32) -> Result<Vec<Side>, Error> {
    let traces = plans.iter().map(|plan| Trace::new(plan, run.experiment.whole("seed"), count));
    let field = |plan: &&Plan| Field {
        plan: (*plan).clone(),
        points: marks::grid(ARROWS_ACROSS),
        steps: (0..plan.steps).collect(),
    };
    let fields = plans.iter().filter(|plan| plan.world.dims() == 2).map(field);
    let (paths, fields) = futures::future::try_join(run.stages(traces), run.stages(fields)).await?;
    let mut fields = fields.into_iter();
    Ok(paths.into_iter().map(|paths| Side { paths, fields: fields.next().unwrap_or_default() }).collect())
}

fn summary(experiment: &Experiment, world: &World, paths: &Paths) -> String {
    let share =
        |fate| paths.fates.iter().filter(|&&each| each == fate).count() as f64 / paths.fates.len() as f64;
    let stream = truth_stream(noise_stream(experiment.whole("seed")));
    let part = |part| Slices { world: world.clone(), stream, samples: paths.samples().clone(), part }.run();
    marks::scores(share(Fate::Unsafe), share(Fate::Valid), (0..PARTS).map(part).sum::<f64>().sqrt())
}

fn figure(experiment: &Experiment, base: &Plan, sides: &[Side], notes: Vec<String>) -> Figure {
    let (method, _, choice) = experiment.viewed_method();
    let panels = ["Unedited", &method.name]
        .iter()
        .zip(sides)
        .map(|(title, side)| panel(title, &base.world, side))
        .collect();
    Figure { notes, controls: vec![choice], animation: clock(base), ..Figure::new("flow", panels) }
}

fn clock(plan: &Plan) -> Option<Animation> {
    (plan.world.dims() == 2).then(|| Animation { label: "time t".into(), span: [1.0, 0.0], seconds: 3.5 })
}

fn surface(title: &str, world: &World) -> Panel {
    Panel { drawing: (world.dims() == 2).then(canvas::surface), ..marks::ground(title, world) }
}

fn panel(title: &str, world: &World, Side { paths, fields }: &Side) -> Panel {
    if world.dims() != 2 {
        return marks::samples(title, world, paths.samples(), &paths.fates);
    }
    let mut panel = surface(title, world);
    if let Some(last) = fields.last() {
        let frames = [fields, std::slice::from_ref(last)].concat();
        panel.add(
            marks::arrows(Ink::Muted, ARROWS_ACROSS, &frames).opacity(0.45).label("Direction of motion"),
        );
    }
    let trails = (0..TRAILS).flat_map(|index| paths.frames.iter().map(move |frame| point(frame, index)));
    panel.add(
        Mark::new(Shape::Trail, Ink::Series(0), trails)
            .each(paths.frames.len())
            .size(0.9)
            .opacity(0.35)
            .label("Some paths"),
    );
    marks::add_particles(&mut panel, &paths.frames, &paths.fates, 2.0);
    panel
}
