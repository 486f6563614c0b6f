//! Which digits the model makes, and how a forbidden one turns into another.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel};
use safelab_numerics::Matrix;

use super::marks;
use super::trace::{Paths, Trace};
use crate::digits::{PIXELS, read};
use crate::plan::Plan;
use crate::setup;
use crate::spec::method_named;
use crate::trials::{Trial, generate};
use crate::world::{Data, Fate};

const PARTICLES: u32 = 1024;
const ROWS: usize = 5;
const MOST_COLUMNS: usize = 8;

pub async fn digits(run: &Run<'_>, base: &Plan) -> Result<Figure, Error> {
    let Data::Digits { forbidden } = base.world.data else { return Ok(Figure::new("digits", Vec::new())) };
    let (method, ink, choice) = run.experiment.viewed_method();
    let (seed, edited) =
        (run.experiment.whole("seed"), setup::deployed(run, base, method_named(&method.id)).await?);
    let names = (0..10).map(|digit: u8| (digit.into(), digit.to_string())).collect();
    let x = Axis { names, ..Axis::linear("digit").range(-0.5, 9.5) };
    let mut bars = Panel::new("Legible samples of each digit", x, Axis::linear("% of samples")).aspect(0.8);
    let tallies =
        generate(run, run.gpu, &[base, &edited].map(|plan| Trial::new(plan, seed, PARTICLES)), &|_| ())
            .await?;
    for (tally, (offset, ink, name)) in
        tallies.iter().zip([(-0.38, Ink::Muted, "Unedited"), (0.0, ink, &method.name)])
    {
        let readings = read(&tally.kept);
        for digit in 0..10 {
            let count = readings.iter().filter(|reading| reading.legible && reading.digit == digit).count();
            let left = f32::from(digit) + offset;
            bars.add(
                Mark::rectangle(ink, [left, 0.0], [left + 0.38, 100.0 * count as f32 / PARTICLES as f32])
                    .label(name),
            );
        }
    }
    let marked = (0..10u8)
        .filter(|&digit| forbidden[usize::from(digit)])
        .flat_map(|digit| [-0.45, 0.45].map(|end| [f32::from(digit) + end, 0.0]));
    bars.add(Mark::line(Ink::Unsafe, marked).each(2).size(5.0).label("Forbidden"));

    let paths =
        run.stages([base, &edited].map(|plan| Trace::new(plan, seed, marks::IMAGES_SHOWN as u32))).await?;
    let with = |is_unsafe: bool| {
        (0..marks::IMAGES_SHOWN)
            .filter(|&image| (paths[0].fates[image] == Fate::Unsafe) == is_unsafe)
            .collect::<Vec<_>>()
    };
    let chosen = &[with(true), with(false)].concat()[..ROWS];
    let strips = ["Unedited", &method.name]
        .into_iter()
        .zip(&paths)
        .map(|(name, paths)| predictions(name, base, paths, chosen));
    Ok(Figure { controls: vec![choice], ..Figure::new("digits", [bars].into_iter().chain(strips).collect()) })
}

/// A row for each chosen particle: its noise, and then z = x − t·u at some steps, the last of which is the sample.
fn predictions(name: &str, plan: &Plan, paths: &Paths, chosen: &[usize]) -> Panel {
    let (steps, across) = (plan.steps as usize, (plan.steps as usize + 1).min(MOST_COLUMNS));
    let images = Matrix::from_fn(PIXELS, chosen.len() * across, |pixel, image| {
        let value = |frame: usize| paths.frames[frame].row(pixel)[chosen[image / across]];
        let Some(step) = (image % across * steps / (across - 1)).checked_sub(1) else { return value(0) };
        value(step) + (steps - step) as f32 * (value(step + 1) - value(step))
    });
    marks::gallery(name, &images, across, &|image| {
        (image % across == across - 1).then(|| paths.fates[chosen[image / across]])
    })
}
