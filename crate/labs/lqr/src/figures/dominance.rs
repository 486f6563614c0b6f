//! The gap to the best gain's cost, against the size of the gradient.
//!
//! Every cost here comes from the same starts and noise, so differences between gains are nearly free of it.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel, Point, number};

use super::pair_text;
use crate::cart::Cart;
use crate::claims::restarts;
use crate::evaluation::{evaluate, exam_trial};
use crate::method::Method;
use crate::results::{distinct_plans, fresh_runs};
use crate::training::train;

const STARTS: [u32; 2] = [32, 8];
/// Shares of the run. They crowd its beginning, where the cost falls fastest.
const MOMENTS: [f32; 10] = [0.0, 0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2, 0.4, 1.0];
const NUDGE: f32 = 0.05;
const SEARCH_ROUNDS: u32 = 16;

async fn costs(run: &Run<'_>, gains: &[Point]) -> Result<Vec<f64>, Error> {
    let trials: Vec<_> = gains.iter().map(|&gain| exam_trial(run.experiment.whole("seed"), gain)).collect();
    let scores = evaluate(
        run,
        Method::Truncated.exam(run.experiment, &Cart::of(run.experiment)?, STARTS),
        &trials,
        None,
    )
    .await?;
    Ok(scores.iter().map(|score| score.cost).collect())
}

fn cheapest(gains: &[Point], costs: &[f64]) -> (Point, f64) {
    let pairs = gains.iter().copied().zip(costs.iter().copied());
    pairs.min_by(|a, b| a.1.total_cmp(&b.1)).expect("some gain was tried")
}

/// A pattern search, which needs no gradient. It scales the gains, because the valley runs away from the origin.
async fn polish(run: &Run<'_>, (mut gain, mut cost): (Point, f64)) -> Result<(Point, f64), Error> {
    let mut factor: f32 = 1.4;
    for _ in 0..SEARCH_ROUNDS {
        let scales = [1.0 / factor, 1.0, factor];
        let around: Vec<Point> =
            (0..9).map(|cell| [gain[0] * scales[cell % 3], gain[1] * scales[cell / 3]]).collect();
        match cheapest(&around, &costs(run, &around).await?) {
            better if better.1 < cost => (gain, cost) = better,
            _ => factor = factor.sqrt(),
        }
    }
    Ok((gain, cost))
}

pub async fn dominance(run: &Run<'_>, cart: &Cart) -> Result<Figure, Error> {
    let (experiment, seeds) = (run.experiment, [run.experiment.whole("seed")]);
    let mut runs = fresh_runs(experiment, &distinct_plans(experiment, cart, [Method::Truncated]), &seeds);
    runs.extend(restarts(experiment, cart, &seeds));
    train(run, &mut runs, &|_, share| run.progress(0.5 * share)).await?;
    let moments = MOMENTS.map(|share| (share * experiment.number("iterations") as f32).round() as u32);
    let gains: Vec<Point> =
        runs.iter().flat_map(|training| moments.map(|done| training.gain_after(done))).collect();
    let nudged = |&[k1, k2]: &Point| [[k1 + NUDGE, k2], [k1 - NUDGE, k2], [k1, k2 + NUDGE], [k1, k2 - NUDGE]];
    let beside = costs(run, &gains.iter().flat_map(nudged).collect::<Vec<_>>()).await?;
    let at = costs(run, &gains).await?;
    let (best_gain, best) = polish(run, cheapest(&gains, &at)).await?;

    let slope =
        |costs: &[f64]| libm::hypot(costs[0] - costs[1], costs[2] - costs[3]) / f64::from(2.0 * NUDGE);
    let points: Vec<Point> = beside
        .chunks(4)
        .zip(&at)
        .map(|(beside, cost)| [slope(beside) as f32, (cost - best) as f32])
        .collect();
    let mut panel =
        Panel::new("", Axis::log("gradient norm ‖∇J‖"), Axis::log("cost gap J − J*")).aspect(0.8).wide();
    let ink = Ink::Series(0);
    panel.add(Mark::line(ink, points.clone()).each(MOMENTS.len()).size(1.0).opacity(0.35));
    panel.add(Mark::dots(ink, points.clone()).label("A visited gain"));
    let mut notes = vec![format!(
        "J* = {} is the lowest cost that a direct search found on this small sample of starts and kicks, at K = {}.",
        number(best),
        pair_text(best_gain)
    )];
    let above: Vec<&Point> = points.iter().filter(|point| point[1] > 0.0).collect();
    let constant = above.iter().map(|[norm, gap]| gap / (norm * norm)).fold(0.0, f32::max);
    if constant.is_infinite() {
        notes.push(
            "Some visited gain is flat and yet not the best, so no bound J − J* ≤ C ‖∇J‖² holds here.".into(),
        );
    } else if constant > 0.0 {
        let gaps = || above.iter().map(|point| point[1]);
        let ends = [gaps().fold(f32::INFINITY, f32::min), gaps().fold(0.0, f32::max)];
        panel.add(
            Mark::line(Ink::Text, ends.map(|gap| [(gap / constant).sqrt(), gap])).dashed().label("C ‖∇J‖²"),
        );
        notes.push(format!(
            "Every point has J − J* ≤ C ‖∇J‖² for C = {}. Gradients are central differences.",
            number(constant.into())
        ));
    }
    Ok(Figure { notes, ..Figure::new("dominance", vec![panel]) })
}
