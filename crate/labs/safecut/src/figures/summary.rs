//! The report's figures, gathered seed by seed.

use safelab_experiment::Experiment;
use safelab_figure::{Anchor, Axis, Figure, Ink, Mark, Panel, number};

use crate::gating::{Recipe, State};
use crate::measures::are_right;
use crate::rows::hard_predictions;
use crate::start::Start;

const BINS: usize = 15;
/// Methods beyond these share an ink with an earlier one, and are dashed.
const INKS: u8 = 8;

#[derive(Clone, Default)]
struct Record {
    curves: Vec<Vec<[f32; 3]>>,
    /// Errors fixed and introduced, summed over the seeds.
    turns: [f32; 2],
    /// On the first seed.
    class_counts: Vec<f32>,
    has_diverged: bool,
}

#[derive(Clone)]
pub struct Summary<'a> {
    experiment: &'a Experiment,
    records: Vec<Record>,
    gate: Option<Figure>,
    has_labels: bool,
}

fn gate_figure(start: &Start, gates: &[f32]) -> Figure {
    let [target, peer] = start.probabilities.each_ref().map(hard_predictions);
    let rows = |keep: &dyn Fn(usize) -> bool| {
        (0..gates.len()).filter(|&row| target[row] != peer[row] && keep(row)).collect::<Vec<_>>()
    };
    let groups = match &start.labels {
        Some(labels) => vec![
            ("Only the target is right", Ink::Series(0), rows(&|row| target[row] == labels[row])),
            ("Only the peer is right", Ink::Series(1), rows(&|row| peer[row] == labels[row])),
        ],
        None => vec![("The models differ", Ink::Series(0), rows(&|_| true))],
    };
    let mut panel =
        Panel::new("", Axis::linear("Gate g").range(0.0, 1.0), Axis::linear("Samples")).aspect(0.9);
    let mut notes = Vec::new();
    for (label, ink, rows) in groups {
        let mut counts = [0.0; BINS];
        rows.iter().for_each(|&row| counts[((gates[row] * BINS as f32) as usize).min(BINS - 1)] += 1.0);
        let tops =
            (0..BINS).flat_map(|bin| [bin, bin + 1].map(|edge| [edge as f32 / BINS as f32, counts[bin]]));
        panel.add(Mark::area(ink, tops.clone().chain([[1.0, 0.0], [0.0, 0.0]])).opacity(0.3));
        panel.add(Mark::line(ink, tops).label(label));
        let to_peer = rows.iter().filter(|&&row| gates[row] > 0.5).count();
        notes.push(format!(
            "{label} on {} samples, and the gate leans to the peer on {to_peer} of them.",
            rows.len()
        ));
    }
    Figure { notes, ..Figure::new("gate", vec![panel]) }
}

impl<'a> Summary<'a> {
    pub fn new(experiment: &'a Experiment) -> Self {
        Self {
            experiment,
            records: vec![Record::default(); experiment.methods().len()],
            gate: None,
            has_labels: false,
        }
    }

    /// With one more seed.
    pub fn with(&self, start: &Start, states: &[State]) -> Self {
        let mut next = Self { has_labels: start.labels.is_some(), ..self.clone() };
        next.gate.get_or_insert_with(|| {
            gate_figure(start, &State::first(start, &Recipe::of(self.experiment, "unadapted")).gates)
        });
        let first = hard_predictions(&start.probabilities[0]);
        let wanted = start.labels.as_ref().unwrap_or(&first);
        for (record, state) in next.records.iter_mut().zip(states) {
            record.has_diverged |= state.has_diverged;
            let last = hard_predictions(&state.probabilities[0]);
            if record.curves.is_empty() {
                record.class_counts = vec![0.0; start.probabilities[0].columns()];
                last.iter().for_each(|&class| record.class_counts[class] += 1.0);
            }
            record.curves.push(state.curve.clone());
            for (was, is) in are_right(&first, wanted).into_iter().zip(are_right(&last, wanted)) {
                record.turns[usize::from(was)] += f32::from(was != is);
            }
        }
        next
    }

    pub fn figures(&self) -> Vec<Figure> {
        let measure = if self.has_labels { "Accuracy (%)" } else { "First answers kept (%)" };
        let mut curves = ["The target", "The peer"]
            .map(|title| Panel::new(title, Axis::linear("Epoch"), Axis::linear(measure)));
        let mut bars = Panel::new("", Axis::linear("Samples"), Axis::default()).aspect(0.65);
        let mut classes =
            Panel::new("", Axis::linear("Predicted class, on the first seed"), Axis::linear("Samples"))
                .aspect(0.35);
        let (mut notes, mut line) = (Vec::new(), 0.0);
        for ((method, ink), record) in self.experiment.methods().into_iter().zip(&self.records) {
            if record.has_diverged {
                notes.push(format!("{} diverged, and is left out.", method.name));
                continue;
            }
            let dashed = self.experiment.spec.methods[INKS.into()..].contains(method);
            let mut epochs: Vec<f32> = record.curves[0].iter().map(|point| point[0]).collect();
            if method.id == "unadapted" {
                epochs.push(self.experiment.number("epochs") as f32);
            }
            for (side, panel) in curves.iter_mut().enumerate() {
                let values = |curve: &Vec<[f32; 3]>| {
                    curve.iter().cycle().take(epochs.len()).map(|point| 100.0 * point[1 + side]).collect()
                };
                panel.add_runs(
                    ink,
                    &method.name,
                    &epochs,
                    &record.curves.iter().map(values).collect::<Vec<_>>(),
                );
                panel.marks[0].opacity = 0.07;
                panel.marks.last_mut().into_iter().for_each(|mark| mark.dashed = dashed);
            }
            let counts = (0..).zip(&record.class_counts).map(|(class, &count)| [class as f32, count]);
            classes.add(Mark { dashed, ..Mark::line(ink, counts).size(1.4).label(&method.name) });
            if method.id != "unadapted" {
                let [fixed, broken] = record.turns.map(|sum| sum / record.curves.len() as f32);
                let label = if self.has_labels { "Errors introduced" } else { "Answers changed" };
                bars.add(Mark::rectangle(ink, [0.0, line], [fixed, line + 0.35]));
                bars.add(Mark::rectangle(Ink::Unsafe, [-broken, line], [0.0, line + 0.35]).label(label));
                let count = if self.has_labels {
                    format!("{} fixed", number(fixed.round().into()))
                } else {
                    format!("{} changed", number(broken.round().into()))
                };
                let anchor = if self.has_labels { Anchor::Start } else { Anchor::End };
                bars.add(
                    Mark::text(Ink::Text, [0.0, line + 0.62], anchor, format!("{}: {count}", method.name))
                        .size(11.0),
                );
                line -= 1.0;
            }
        }
        bars.y = Axis::default().range(line + 0.8, 1.0);
        let repairs = if line < 0.0 { vec![bars, classes] } else { vec![classes] };
        let curves = Figure { notes, ..Figure::new("curves", curves.into()) };
        [curves].into_iter().chain(self.gate.clone()).chain([Figure::new("repairs", repairs)]).collect()
    }
}
