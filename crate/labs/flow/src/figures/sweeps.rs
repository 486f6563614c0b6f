//! The three scores, as the strength or the number of steps changes.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Figure, Mark, Panel, Point, Shape};

use crate::plan::Plan;
use crate::spec::method_named;
use crate::trials::{Trial, measure};
use crate::{setup, tuning};

const PARTICLES: u32 = 1024;
const STEPS: [u32; 8] = [1, 2, 3, 4, 6, 8, 16, 32];

fn panels(x: &Axis) -> Vec<Panel> {
    let share = || Axis::linear("% of samples").range(-3.0, 103.0);
    let axes =
        [("Unsafe", share()), ("Valid", share()), ("Sliced W₂", Axis::log("distance to the safe law"))];
    axes.map(|(title, y)| Panel::new(title, x.clone(), y).aspect(0.9)).into()
}

/// Adds a mark to each panel, through a point for each plan.
async fn plot(
    run: &Run<'_>,
    panels: &mut [Panel],
    plans: &[(f32, Plan)],
    mark: &dyn Fn(Vec<Point>) -> Mark,
) -> Result<(), Error> {
    let trials: Vec<Trial> =
        plans.iter().map(|(_, plan)| Trial::new(plan, run.experiment.whole("seed"), PARTICLES)).collect();
    let scores = measure(run, &trials, 0).await?.0;
    for (place, panel) in panels.iter_mut().enumerate() {
        let heights =
            scores.iter().map(|score| [100.0 * score.harmful, 100.0 * score.valid, score.distance][place]);
        panel.add(mark(plans.iter().zip(heights).map(|((x, _), y)| [*x, y as f32]).collect()));
    }
    Ok(())
}

pub async fn by_strength(run: &Run<'_>, base: &Plan) -> Result<Figure, Error> {
    let mut figure = Figure::new("strength", panels(&Axis::log("strength")));
    for (spec, ink) in run.experiment.methods() {
        let method = method_named(&spec.id);
        let Some((_, least)) = method.dial() else { continue };
        let plans: Vec<_> = tuning::strengths(least)
            .into_iter()
            .map(|strength| (strength, base.with(method, strength)))
            .collect();
        plot(run, &mut figure.panels, &plans, &|points| Mark::line(ink, points).label(&spec.name)).await?;
        let chosen = setup::tuned(run, base, method).await?;
        plot(run, &mut figure.panels, &[(chosen.strength, chosen)], &|points| {
            Mark::new(Shape::Rings, ink, points).size(4.5)
        })
        .await?;
        run.preview(|| vec![figure.clone()]);
    }
    figure.panels.retain(|panel| !panel.marks.is_empty());
    Ok(figure)
}

pub async fn by_steps(run: &Run<'_>, base: &Plan) -> Result<Figure, Error> {
    let names = [1, 2, 4, 8, 16, 32].map(|steps: u8| (steps.into(), steps.to_string())).into();
    let mut figure = Figure::new("steps", panels(&Axis { names, ..Axis::log("steps").range(1.0, 32.0) }));
    for (spec, ink) in run.experiment.methods() {
        let mut plans = Vec::new();
        for steps in STEPS {
            plans.push((
                steps as f32,
                setup::deployed(run, &Plan { steps, ..base.clone() }, method_named(&spec.id)).await?,
            ));
        }
        plot(run, &mut figure.panels, &plans, &|points| Mark::line(ink, points).label(&spec.name)).await?;
        run.preview(|| vec![figure.clone()]);
    }
    Ok(figure)
}
