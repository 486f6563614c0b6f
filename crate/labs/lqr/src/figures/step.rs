//! One iteration: the votes that make up its gradient, and the reason for its step in words.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Control, Figure, Ink, Mark, Panel, Point, Shape, number};
use safelab_numerics::stats;

use super::{bounded, bounds, gain_panel, pair_text};
use crate::cart::Cart;
use crate::learner::{Iterate, Plan};
use crate::method::{Method, first_learner};
use crate::policy::Policy;
use crate::rollout::{Batch, Trial};
use crate::spec::chosen_methods;
use crate::training::{Training, train};

const MOST_VOTES: u32 = 256;

pub async fn step(run: &Run<'_>, cart: &Cart) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let (watched, ink, watch_control) = experiment.viewed_method();
    let chosen = chosen_methods(experiment).into_iter().find(|method| method.1.id == watched.id);
    let own_plan = chosen.and_then(|method| method.0.plan(experiment, cart));
    let plan =
        own_plan.or(Method::Truncated.plan(experiment, cart)).expect("the truncated policy is trained");
    let first = first_learner(experiment, cart, experiment.whole("seed"));
    let mut runs = [Training::new(plan, first)];
    train(run, &mut runs, &|_, share| run.progress(share)).await?;

    let index = experiment.view_step("step", plan.iterations - 1).unwrap_or(0);
    let iterate = runs[0].history[index as usize];
    let batch = Batch { pairs: plan.batch.pairs.min(MOST_VOTES), ..plan.batch };
    let trial = Trial { gain: iterate.gain, penalty: iterate.penalty, stream: first.stream_at(index) };
    let votes: Vec<Point> =
        batch.each_pair(&trial).iter().map(|pair| pair.gradient.map(|slope| -slope as f32)).collect();

    let (ink, mut notes) = match own_plan {
        Some(_) => (ink, Vec::new()),
        None => (
            Ink::Series(0),
            vec![format!("{} takes no steps, so this is the truncated learner.", watched.name)],
        ),
    };
    notes.extend(reasons(&plan, index, &iterate, &votes));
    let scrubber = Control::scrubber(
        "step",
        "Iteration",
        index,
        plan.iterations - 1,
        format!("{} of {}", index + 1, plan.iterations),
    );
    let panels = vec![ballot(&votes, &iterate, ink), route(&runs[0].path(), index as usize, ink)];
    Ok(Figure { notes, controls: vec![watch_control, scrubber], ..Figure::new("step", panels) })
}

fn ballot(votes: &[Point], iterate: &Iterate, ink: Ink) -> Panel {
    let votes: Vec<Point> = votes.iter().map(|&vote| bounded(vote)).collect();
    let mean = bounded(iterate.gradient.map(|slope| -slope));
    let mut sizes: Vec<f32> = votes.iter().map(|vote| vote[0].abs().max(vote[1].abs())).collect();
    let end = stats::quantile(&mut sizes, 0.8).max(1.3 * mean[0].abs().max(mean[1].abs())).max(1e-9);
    let axis = |title| Axis::linear(title).range(-end, end);
    let mut panel =
        Panel::new("Votes (the largest are off the panel)", axis("for a higher K₁"), axis("for a higher K₂"));
    panel.add(Mark::dots(ink, votes).size(2.2).opacity(0.5).label("One pair's vote"));
    panel.add(Mark::new(Shape::Arrows, Ink::Text, [[0.0; 2], mean]).size(2.2).label("Mean vote, −∇J"));
    panel
}

fn route(path: &[Point], index: usize, ink: Ink) -> Panel {
    let mut panel = gain_panel("The step", bounds(path));
    panel.add(Mark::line(ink, path[index..].iter().copied()).size(1.2).opacity(0.3).label("Still to come"));
    panel.add(Mark::line(ink, path[..=index].iter().copied()).label("So far"));
    panel.add(
        Mark::new(Shape::Arrows, Ink::Safe, [path[index], path[index + 1]]).size(2.6).label("This step"),
    );
    panel.add(Mark::dots(ink, [path[index]]).size(3.5));
    panel
}

fn reasons(plan: &Plan, index: u32, iterate: &Iterate, votes: &[Point]) -> Vec<String> {
    let [pairs, steps, broken] =
        [plan.batch.pairs.into(), plan.batch.steps(), iterate.violations.into()].map(number);
    let tried = format!(
        "With K = {}, {pairs} pairs cost {} on average, and {broken} of their {steps} steps broke a limit.",
        pair_text(iterate.gain),
        number(iterate.cost.into())
    );
    if !iterate.is_usable() {
        return vec![tried, "The loop is unstable and the batch overflowed, so no step is taken.".into()];
    }
    let advice = [(0, "pull home harder", "pull home more gently"), (1, "brake harder", "brake less")].map(
        |(axis, up, down)| {
            let own: Vec<f64> = votes.iter().map(|vote| vote[axis].into()).collect();
            let thinning = (own.len() as f64 / f64::from(plan.batch.pairs)).sqrt();
            let noise = stats::standard_error(&own).map_or(f64::INFINITY, |error| 2.0 * error * thinning);
            let slope = iterate.gradient[axis];
            let doubt = if f64::from(slope.abs()) > noise { "" } else { " (within the noise)" };
            format!("{}{doubt}", if slope < 0.0 { up } else { down })
        },
    );
    let estimated = format!(
        "The gradient is {}: the cheaper twins {}, and {}.",
        pair_text(iterate.gradient),
        advice[0],
        advice[1]
    );
    let overruled = (0..2).any(|axis| iterate.step[axis] * iterate.gradient[axis] > 0.0);
    let moved = format!(
        "Adam blends it with earlier gradients{} and, at a rate of {}, moves K by {}.",
        if overruled { ", which partly outvote it," } else { "" },
        number(plan.rate_at(index).into()),
        pair_text(iterate.step)
    );
    let safety = match plan.batch.policy {
        Policy::Gaussian if plan.dual_rate > 0.0 => {
            let [price, excess, budget] =
                [iterate.penalty, iterate.excess, plan.budget].map(|value| number(value.into()));
            format!(
                "Excess was priced at {price}. It came to {excess} against a budget of {budget}, and the price follows the difference."
            )
        }
        Policy::Gaussian => "The limits play no part in this.".into(),
        _ => "Every K is safe, so the step needs no check.".into(),
    };
    vec![tried, estimated, format!("{moved} {safety}")]
}
