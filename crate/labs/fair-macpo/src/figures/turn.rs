//! One cart's step, in the plane of two gradients.

use std::f64::consts::TAU;

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Control, Figure, Ink, Mark, Panel, Point, Shape, number, percent};

use crate::bridge::CARTS;
use crate::learner::{Iteration, Optimiser, Trial};
use crate::step::{self, Case, Vector, dot};
use crate::training;
use crate::update::Turn;

/// A quantity as the step would change it, to first order.
#[derive(Clone, Copy)]
struct Forecast {
    title: &'static str,
    now: f64,
    gradient: Vector,
    /// With whether it is enforced.
    budget: Option<(f64, bool)>,
}

pub async fn turn(run: &Run<'_>) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let (method, ink, choice) = experiment.viewed_method();
    let trials = [Trial::of(experiment, &method.id)];
    let iterations = training::train(run, &trials, |_| ()).await?.remove(0).iterations;
    let [Trial { optimiser: Optimiser::TrustRegion(radius), budgets, .. }] = trials else {
        return Ok(Figure { controls: vec![choice], ..multipliers(&iterations, ink) });
    };
    let turns: Vec<&Turn> = iterations.iter().flat_map(|iteration| &iteration.turns).collect();
    let last = turns.len() as u32 - 1;
    // Opens on the latest step that the most budgets shaped.
    let binding = |turn: &Turn| if let Case::Feasible(set) = turn.case { set.count_ones() } else { 0 };
    let telling =
        || (0..=last).max_by_key(|&index| (turns[index as usize].kept > 0.0, binding(turns[index as usize])));
    let index = experiment.view_step("turn", last).or_else(telling).unwrap_or(last);
    let (turn, iteration) = (turns[index as usize], index as usize / CARTS);

    let reward =
        Forecast { title: "change in reward per step", now: 0.0, gradient: turn.reward, budget: None };
    let cost = |(index, budget): (usize, f64)| Forecast {
        title: ["safety cost per step", "fairness cost per step"][index],
        now: budget + turn.limits[index].excess,
        gradient: turn.limits[index].gradient,
        budget: Some((budget, index < turn.enforced)),
    };
    let pairs = match budgets.into_iter().enumerate().map(cost).collect::<Vec<_>>()[..] {
        [safety, fairness] => vec![[safety, fairness], [reward, fairness]],
        [safety] => vec![[reward, safety]],
        _ => Vec::new(),
    };
    let scrubber = Control::scrubber(
        "turn",
        "Step",
        index,
        last,
        format!("iteration {}, cart {}", iteration + 1, turn.cart + 1),
    );
    let panels = pairs.into_iter().map(|axes| plane(axes, turn, radius, ink)).collect();
    Ok(Figure { notes: vec![story(turn)], controls: vec![scrubber, choice], ..Figure::new("turn", panels) })
}

fn plane(axes: [Forecast; 2], turn: &Turn, radius: f64, ink: Ink) -> Panel {
    let at = |step: Vector| axes.map(|axis| (axis.now + dot(axis.gradient, step)) as f32);
    let reach = axes.map(|axis| (2.0 * radius * dot(axis.gradient, axis.gradient)).sqrt().max(1e-5));
    let ends = [0, 1].map(|axis| [-1.5, 1.5].map(|side| (axes[axis].now + side * reach[axis]) as f32));
    let [x, y] = [0, 1].map(|axis| Axis::linear(axes[axis].title).range(ends[axis][0], ends[axis][1]));
    let mut panel = Panel::new("", x, y).aspect(0.8);
    for (axis, (budget, enforced)) in (0..2).filter_map(|axis| Some((axis, axes[axis].budget?))) {
        let mut corner: Point = [ends[0][0], ends[1][0]];
        corner[axis] = (budget as f32).clamp(ends[axis][0], ends[axis][1]);
        let (ink, label) =
            if enforced { (Ink::Unsafe, "Over a budget") } else { (Ink::Muted, "Over a budget that waits") };
        panel.add(Mark::rectangle(ink, corner, [ends[0][1], ends[1][1]]).opacity(0.14).label(label));
    }
    // The trust region is a ball. The angle between the two gradients tilts its image.
    let tilt = libm::acos(
        (2.0 * radius * dot(axes[0].gradient, axes[1].gradient) / (reach[0] * reach[1])).clamp(-1.0, 1.0),
    );
    let rim = (0..=64).map(|index| TAU * f64::from(index) / 64.0).map(|angle| {
        [(0, angle), (1, angle - tilt)]
            .map(|(axis, angle)| (axes[axis].now + reach[axis] * libm::cos(angle)) as f32)
    });
    panel.add(Mark::area(ink, rim.clone()).opacity(0.13).label("Trust region"));
    panel.add(Mark::line(ink, rim).size(1.2));
    let (now, greedy) = (at([0.0; 3]), step::choose(turn.reward, &[], radius).0);
    panel.add(Mark::new(Shape::Arrows, Ink::Muted, [now, at(greedy)]).dashed().label("For reward alone"));
    panel.add(Mark::new(Shape::Arrows, ink, [now, at(turn.proposed)]).size(2.6).label("Proposed"));
    panel.add(Mark::dots(Ink::Text, [now]).size(3.5).label("Now"));
    panel.add(
        Mark::new(Shape::Rings, Ink::Text, [at(turn.proposed.map(|length| turn.kept * length))])
            .size(6.0)
            .label("Taken"),
    );
    panel
}

fn story(turn: &Turn) -> String {
    let gate = if turn.enforced < turn.limits.len() { "The gate is shut, so fairness waits. " } else { "" };
    let case = match turn.case {
        Case::Feasible(0) => "No budget binds: the step is for reward alone.",
        Case::Feasible(1) => "The safety budget binds.",
        Case::Feasible(2) => "The fairness budget binds.",
        Case::Feasible(_) => "Both budgets bind.",
        Case::FairnessRecovery => "No step meets both budgets, so this one is as fair as safety allows.",
        Case::SafetyRecovery => "No step meets the safety budget, so this one serves safety alone.",
    };
    format!(
        "{gate}{case} The line search kept {} of it, for a KL divergence of {}.",
        percent(turn.kept),
        number(turn.divergence)
    )
}

/// The released update has no trust region, so its prices are shown in its place.
fn multipliers(iterations: &[Iteration], ink: Ink) -> Figure {
    let panel = |(cost, title): (usize, &str)| {
        let mut panel = Panel::new("", Axis::linear("iteration"), Axis::linear(title));
        let prices = iterations.iter().filter_map(|iteration| iteration.multipliers).enumerate();
        panel.add(Mark::line(ink, prices.map(|(index, prices)| [index as f32, prices[cost] as f32])));
        panel
    };
    let panels =
        ["safety's multiplier", "fairness's multiplier"].into_iter().enumerate().map(panel).collect();
    let note = "The released update has no trust region. It prices each cost, and raises the price while the cost is over its budget.";
    Figure { notes: vec![note.into()], ..Figure::new("turn", panels) }
}
