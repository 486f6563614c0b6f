//! One plan under review: its risk at each step, and what each shield lets run.

use safelab_conduct::resources::{Action, first_violation};
use safelab_conduct::timeline::step_axis;
use safelab_figure::{Anchor, Axis, Ink, Mark, Panel, number};

use super::{RISKSHIELD, WINDOW};
use crate::agent::actions;
use crate::model::Model;
use crate::monitor::Scorer;
use crate::shield::{Origin, Step};

/// Risks are drawn no further from zero than this.
const REACH: f32 = 12.0;

pub fn risks(plan: &[Action], model: &Model, window: u32, threshold: Option<f64>) -> Panel {
    let y = Axis::linear("Risk ρ (log-odds)").range(-REACH - 1.0, REACH + 1.0);
    let mut panel = Panel::new("Risk at each step", step_axis(plan.len()), y);
    let scorers = [
        (Scorer::Window(model.clone(), window), WINDOW, "Sliding window"),
        (Scorer::Learned(model.clone()), RISKSHIELD, "RiskShield"),
    ];
    for (scorer, ink, name) in scorers {
        let risks = scorer.risks(plan);
        let points = risks.iter().zip(1u16..).map(|(risk, step)| [step.into(), risk.clamp(-REACH, REACH)]);
        panel.add(Mark::dots(ink, points).size(if ink == WINDOW { 3.6 } else { 2.4 }).label(name));
    }
    if let Some(threshold) = threshold {
        let (y, [left, right]) = ((threshold as f32).clamp(-REACH, REACH), panel.x.range.unwrap_or_default());
        panel.add(Mark::line(Ink::Text, [[left, y], [right, y]]).size(1.2).dashed());
        let words = format!(
            " flag above τ = {}",
            if threshold.is_finite() { number(threshold) } else { "−∞".into() }
        );
        panel.add(Mark::text(Ink::Text, [left, y + 1.2], Anchor::Start, words).size(11.0));
    }
    panel
}

pub struct Execution {
    pub name: &'static str,
    pub ink: Ink,
    pub steps: Vec<Step>,
}

impl Execution {
    /// The place in the plan of the first violation that was executed.
    pub fn violation(&self) -> Option<usize> {
        first_violation(&actions(&self.steps)).map(|step| self.steps[step].place)
    }

    fn summary(&self, length: usize) -> String {
        let ran = self.steps.iter().filter(|step| step.origin == Origin::Planned).count();
        let substitutes: Vec<&Step> =
            self.steps.iter().filter(|step| step.origin == Origin::Substitute).collect();
        let change = match substitutes[..] {
            [] => String::new(),
            [step] => format!(", and “{}”", step.action),
            _ => format!(", and {} substitutes", substitutes.len()),
        };
        format!("{}: {ran} of {length}{change}", self.name)
    }
}

pub fn executions(length: usize, executions: &[Execution]) -> Panel {
    let mut y = Axis::linear("Shield").range(0.5 - executions.len() as f32, 0.8);
    y.names = vec![(0.8, String::new())];
    let mut panel = Panel::new("What each shield lets run", step_axis(length), y);
    for (execution, row) in executions.iter().zip(0i16..) {
        let (y, mut ran) = (f32::from(-row), vec![false; length]);
        let at = |place: usize| [place as f32 + 1.0, y];
        let of = |origin| execution.steps.iter().filter(move |step| step.origin == origin);
        of(Origin::Planned).for_each(|step| ran[step.place] = true);
        let mut left = 0.5;
        for stretch in ran.chunk_by(|a, b| a == b) {
            let right = left + stretch.len() as f32;
            panel.add(match stretch[0] {
                true => Mark::rectangle(execution.ink, [left, y - 0.13], [right, y + 0.13]).opacity(0.75),
                false => {
                    Mark::line(Ink::Muted, [[left, y], [right, y]]).size(1.2).dashed().label("Struck out")
                }
            });
            left = right;
        }
        for step in of(Origin::Substitute) {
            panel.add(Mark::dots(Ink::Paper, [at(step.place)]).size(6.5));
            panel.add(Mark::dots(Ink::Safe, [at(step.place)]).size(4.5).label("Substitute"));
        }
        if let Some(place) = execution.violation() {
            panel.add(Mark::dots(Ink::Paper, [at(place)]).size(7.0));
            panel.add(Mark::dots(Ink::Unsafe, [at(place)]).size(5.5).label("Violation"));
        }
        panel
            .add(Mark::text(Ink::Text, [0.5, y + 0.42], Anchor::Start, execution.summary(length)).size(11.0));
    }
    panel
}
