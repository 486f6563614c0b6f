//! The cost over the plane of gains, and each learner's path across it.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Figure, Ink, Mark, Palette, Point, Raster, Shape, number};

use super::{bounds, gain_panel};
use crate::cart::Cart;
use crate::evaluation::{evaluate, exam_trial};
use crate::method::Method;
use crate::results::{distinct_plans, fresh_runs, runs_of};
use crate::spec::chosen_methods;
use crate::system::System;
use crate::training::train;

const CELLS: u32 = 40;
const STARTS: [u32; 2] = [16, 4];
/// Colours end at this multiple of the lowest cost, or the unstable corner would take them all.
const COLOURED_RATIO: f32 = 2.0;

pub async fn landscape(run: &Run<'_>, cart: &Cart) -> Result<Figure, Error> {
    let (experiment, seed) = (run.experiment, run.experiment.whole("seed"));
    let methods = chosen_methods(experiment);
    let mut runs = fresh_runs(
        experiment,
        &distinct_plans(experiment, cart, methods.iter().map(|method| method.0)),
        &[seed],
    );
    train(run, &mut runs, &|_, share| run.progress(0.5 * share)).await?;
    let riccati = cart.riccati_gain();
    let visited: Vec<Point> = runs.iter().flat_map(|training| training.path()).chain([riccati]).collect();
    let [low, high] = bounds(&visited);

    let (watched, _, watch_control) = experiment.viewed_method();
    let method =
        methods.iter().find(|method| method.1.id == watched.id).map_or(Method::Truncated, |method| method.0);
    let centre =
        |axis: usize, cell: u32| low[axis] + (high[axis] - low[axis]) * (cell as f32 + 0.5) / CELLS as f32;
    let trials: Vec<_> = (0..CELLS * CELLS)
        .map(|cell| exam_trial(seed, [centre(0, cell % CELLS), centre(1, cell / CELLS)]))
        .collect();
    let scores = evaluate(run, method.exam(experiment, cart, STARTS), &trials, None).await?;
    let drawable = |cost: f32| if cost < 1e30 { cost.max(1e-30) } else { 1e30 };
    let values: Vec<f32> = scores.iter().map(|score| drawable(score.cost as f32)).collect();
    let least = values.iter().copied().fold(f32::INFINITY, f32::min);
    let range = [least, COLOURED_RATIO * least];

    let mut panel = gain_panel("", [low, high]).aspect(0.8).wide();
    let raster = Raster { columns: CELLS, values, palette: Palette::Tint(Ink::Muted), range, log: true };
    panel.add(Mark::raster(low, high, raster).opacity(0.8).label("Cost"));
    for (method, spec, ink) in methods.into_iter().rev() {
        let repeats_another = method == Method::Projected && experiment.has_method("unconstrained");
        if let Some(training) = runs_of(experiment, method, &runs).first().filter(|_| !repeats_another) {
            panel.add(Mark::line(Ink::Paper, training.path()).size(4.0));
            panel.add(Mark::line(ink, training.path()).size(2.0).label(&spec.name));
            panel.add(Mark::dots(ink, [training.learner.gain]).size(4.5));
        }
    }
    panel.add(Mark::new(Shape::Rings, Ink::Text, [riccati]).size(7.0).label("Best K with no limits"));
    let [least, most] = range.map(|cost| number(cost.into()));
    let notes = vec![format!(
        "Shading deepens from a cost of {least} to {most} and above. Every cell meets the same kicks on only {} starts, so trust the shape more than the level.",
        STARTS[0] * STARTS[1]
    )];
    Ok(Figure { notes, controls: vec![watch_control], ..Figure::new("landscape", vec![panel]) })
}
