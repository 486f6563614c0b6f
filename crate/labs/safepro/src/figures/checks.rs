//! Two questions for the method: are fixed weights hard to choose, and does the filter measure conflict better?

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel, number};
use safelab_numerics::{Stream, stats};

use crate::dilution::{Errors, PLANTED_COSINE, planted};
use crate::policy::Task;
use crate::study::{fixed, regimen, train};

const FOLD_WEIGHTS: [f64; 7] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7];
const SHARES: [f64; 8] = [0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0];
/// In eighths of the training.
const MOMENTS: [u32; 3] = [1, 2, 4];

pub async fn cliff(run: &Run<'_>, task: &Task) -> Result<Figure, Error> {
    let adaptive = regimen(run.experiment, "tcs-mgda");
    let regimens: Vec<_> =
        FOLD_WEIGHTS.iter().map(|&weight| (fixed(weight), adaptive.1)).chain([adaptive]).collect();
    let watch = |learners: &[crate::policy::Learner]| {
        run.progress(learners[0].history.len() as f64 / f64::from(adaptive.1))
    };
    let good: Vec<f32> = train(run, task, &regimens, &watch)
        .await?
        .iter()
        .map(|finish| 100.0 * finish.1.good as f32)
        .collect();
    let mut panel = Panel::new(
        "",
        Axis::linear("fixed weight on folding").range(0.05, 0.75),
        Axis::linear("good chains (%)").range(-2.0, 102.0),
    )
    .aspect(0.9);
    let points: Vec<_> =
        FOLD_WEIGHTS.iter().zip(&good).map(|(&weight, &good)| [weight as f32, good]).collect();
    panel.add(
        Mark::line(Ink::Series(0), [0.0, 1.0].map(|x| [x, good[FOLD_WEIGHTS.len()]]))
            .dashed()
            .label("TCS-MGDA"),
    );
    panel.add(Mark::line(Ink::Series(2), points.clone()).size(2.0).label("Fixed weights"));
    panel.add(Mark::dots(Ink::Series(2), points));
    Ok(Figure::new("cliff", vec![panel]))
}

pub async fn dilution(run: &Run<'_>, task: &Task) -> Result<Figure, Error> {
    let mut example = Panel::new(
        "A planted conflict",
        Axis::log("share kept, largest first"),
        Axis::linear("measured cosine").range(-0.9, 0.0),
    )
    .aspect(0.45);
    let points = SHARES
        .iter()
        .zip(planted(&SHARES, Stream::new(task.seed, "safepro planted")))
        .map(|(&share, cosine)| [share as f32, cosine as f32]);
    example.add(Mark::line(Ink::Series(0), points).size(2.0));
    example.add(
        Mark::line(Ink::Muted, [[0.005, PLANTED_COSINE], [1.0, PLANTED_COSINE]])
            .dashed()
            .label("The planted cosine"),
    );

    let (weighting, iterations) = regimen(run.experiment, "tcs-mgda");
    let stops =
        train(run, task, &MOMENTS.map(|eighths| (weighting, (eighths * iterations).div_ceil(8))), &|_| ())
            .await?;
    let errors = run
        .stages(stops.into_iter().map(|finish| Errors(task.clone(), finish.0, run.experiment.number("rho"))))
        .await?;
    let means =
        [0, 1, 2].map(|mask| stats::mean(&errors.iter().map(|errors| errors[mask]).collect::<Vec<_>>()));
    let mut real = Panel::new(
        "The real policy",
        super::named("mask", ["none", "by saliency", "random"]),
        Axis::linear("error in a cosine"),
    )
    .aspect(0.45);
    for ((mean, ink), left) in means.into_iter().zip([1, 0, 4]).zip([0.2, 1.2, 2.2]) {
        real.add(Mark::rectangle(Ink::Series(ink), [left, 0.0], [left + 0.6, mean as f32]));
    }
    let [none, salient, random] = means.map(number);
    let notes = vec![format!(
        "Over three moments of training, the error is {none} with no mask, {salient} by saliency and {random} at random."
    )];
    Ok(Figure { notes, ..Figure::new("dilution", vec![example, real]) })
}
