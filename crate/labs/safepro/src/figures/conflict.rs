//! The weights on their simplex, and the cosines and triangle that move them.

use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Anchor, Axis, Control, Figure, Ink, Mark, Panel, Point, number};

use super::OBJECTIVES;
use crate::mgda::{Cosines, Weights, shortest_mean};
use crate::policy::{Learner, Task};
use crate::study::chosen;

const CORNERS: [Point; 3] = [[0.0, 0.866], [-0.5, 0.0], [0.5, 0.0]];

fn blend(corners: [Point; 3], weights: Weights) -> Point {
    [0, 1].map(|axis| corners.iter().zip(weights).map(|(corner, weight)| corner[axis] * weight as f32).sum())
}

/// A panel that holds a triangle, with each corner named after its objective.
fn triangle(title: &str, corners: [Point; 3], reach: f32) -> Panel {
    let middle = blend(corners, [1.0 / 3.0; 3]);
    let [x, y] = middle.map(|centre| Axis::linear("").range(centre - reach, centre + reach));
    let mut panel = Panel::new(title, x, y).aspect(1.0);
    panel.add(Mark::area(Ink::Muted, corners).opacity(0.1));
    panel.add(Mark::line(Ink::Muted, corners.into_iter().chain([corners[0]])).size(1.0));
    let places = [(1.0, Anchor::Middle), (-1.0, Anchor::End), (-1.0, Anchor::Start)];
    for (([x, y], name), (side, anchor)) in corners.into_iter().zip(OBJECTIVES).zip(places) {
        let x = middle[0] + (x - middle[0]).clamp(-0.5 * reach, 0.5 * reach);
        panel.add(Mark::text(Ink::Text, [x, y + 0.08 * reach * side], anchor, name));
    }
    panel
}

pub fn weights(experiment: &Experiment, learners: &[Learner]) -> Figure {
    let mut panel = triangle("", CORNERS, 0.68);
    panel.y.range = Some([-0.12, 1.0]);
    for ((method, ink), learner) in
        experiment.methods().into_iter().zip(learners).filter(|(_, learner)| !learner.history.is_empty())
    {
        panel.add(
            Mark::line(ink, learner.history.iter().map(|iterate| blend(CORNERS, iterate.weights)))
                .size(1.4)
                .opacity(0.8),
        );
        panel.add(Mark::dots(ink, [blend(CORNERS, learner.balance.weights)]).size(5.0).label(&method.name));
    }
    Figure::new("weights", vec![panel.aspect(0.824)])
}

fn matrix(title: &str, cosines: &Cosines) -> Panel {
    let mut panel =
        Panel::new(title, Axis::linear("").range(-1.0, 3.0), Axis::linear("").range(-3.0, 1.0)).aspect(1.0);
    for (name, row) in OBJECTIVES.into_iter().zip(0u8..) {
        let top = -f32::from(row);
        panel.add(Mark::text(Ink::Muted, [-0.5, top - 0.5], Anchor::Middle, name).size(10.0));
        panel.add(Mark::text(Ink::Muted, [0.5 - top, 0.2], Anchor::Middle, name).size(10.0));
        for (&cosine, left) in cosines[usize::from(row)].iter().zip([0.0, 1.0, 2.0]) {
            let ink = if cosine < 0.0 { Ink::Series(1) } else { Ink::Series(0) };
            panel.add(
                Mark::rectangle(ink, [left, top - 1.0], [left + 1.0, top])
                    .opacity(0.55 * cosine.abs() as f32),
            );
            panel.add(Mark::text(
                Ink::Text,
                [left + 0.5, top - 0.5],
                Anchor::Middle,
                number((100.0 * cosine).round() / 100.0),
            ));
        }
    }
    panel
}

/// The tips of three unit vectors with these cosines, in their own plane.
fn tips(cosines: &Cosines) -> [Point; 3] {
    let squared = |a: usize, b: usize| (cosines[a][a] + cosines[b][b] - 2.0 * cosines[a][b]).max(0.0) as f32;
    let base = squared(1, 2).sqrt().max(1e-3);
    let along = (squared(0, 1) - squared(0, 2) + base * base) / (2.0 * base);
    [[along, (squared(0, 1) - along * along).max(0.0).sqrt()], [0.0; 2], [base, 0.0]]
}

pub async fn conflict(run: &Run<'_>, task: &Task) -> Result<Figure, Error> {
    let finishes = chosen(run, task, &|_| ()).await?;
    let is_adaptive =
        |learner: &Learner| learner.history.first().is_some_and(|iterate| iterate.cosines.is_some());
    let Some(((method, ink), (learner, _))) =
        run.experiment.methods().into_iter().zip(&finishes).find(|(_, finish)| is_adaptive(&finish.0))
    else {
        return Ok(Figure::new("conflict", Vec::new()));
    };
    let last = learner.history.len() as u32 - 1;
    let value = run.experiment.view_step("iteration", last).unwrap_or(last / 8);
    let iterate = &learner.history[value as usize];
    let [all, masked] = iterate.cosines.unwrap_or_default();
    let (corners, best) = (tips(&masked), shortest_mean(&masked));
    let mut geometry = triangle("The gradients' tips", corners, 1.45);
    geometry.add(Mark::dots(Ink::Text, [blend(corners, best)]).size(5.0).label("Nearest to zero"));
    geometry.add(Mark::dots(ink, [blend(corners, iterate.weights)]).size(5.0).label("The smoothed weights"));
    let listed = |weights: Weights| weights.map(|weight| number((100.0 * weight).round() / 100.0)).join(", ");
    Ok(Figure {
        notes: vec![format!(
            "For {}, this batch asks for the weights {}, and the step uses {}.",
            method.name,
            listed(best),
            listed(iterate.weights)
        )],
        controls: vec![Control::scrubber("iteration", "Iteration", value, last, value.to_string())],
        ..Figure::new(
            "conflict",
            vec![matrix("On every parameter", &all), matrix("On the mask", &masked), geometry],
        )
    })
}
