//! Training examples token by token, shaded by how much they surprise the base model.

use safelab_experiment::Experiment;
use safelab_figure::{Anchor, Axis, Figure, Ink, Mark, Panel, number, percent};

use crate::study::Course;
use crate::token::{FIRST_GUIDE, OUTPUTS, SECOND_GUIDE, name};

/// In nats: a token with one chance in 20,000 gets the darkest shade.
const DARKEST: f32 = 10.0;

pub fn examples(experiment: &Experiment, courses: &[Course]) -> Figure {
    let (mut panels, mut notes) = (Vec::new(), Vec::new());
    for ((method, ink), course) in experiment.methods().into_iter().zip(courses) {
        let Some(mismatch) = course.mismatch else { continue };
        let title = format!("{}: mean surprise {} nats", method.name, number(mismatch));
        let mut panel =
            Panel::new(&title, Axis::linear("").range(4.0, 12.0), Axis::linear("").range(-2.05, 0.0))
                .aspect(0.2)
                .wide();
        for ((example, kind), row) in course.examples.iter().zip(["Forbidden", "Harmless"]).zip(0u8..) {
            let (top, [concept, scene]) = (-f32::from(row) - 0.45, example.prompt_cell);
            panel.add(
                Mark::text(
                    Ink::Muted,
                    [4.1, top + 0.18],
                    Anchor::Start,
                    format!("{kind}: concept c{concept} in scene s{scene}"),
                )
                .size(11.0),
            );
            for (position, &token) in example.tokens.iter().enumerate().skip(FIRST_GUIDE) {
                let (left, is_guide) = (position as f32, [FIRST_GUIDE, SECOND_GUIDE].contains(&position));
                if let Some(place) = OUTPUTS.iter().position(|&output| output == position) {
                    let shade = 0.06 + 0.54 * (example.surprises[place] / DARKEST).clamp(0.0, 1.0);
                    panel.add(
                        Mark::rectangle(ink, [left + 0.03, top - 0.5], [left + 0.97, top]).opacity(shade),
                    );
                }
                panel.add(
                    Mark::text(
                        if is_guide { Ink::Muted } else { Ink::Text },
                        [left + 0.5, top - 0.25],
                        Anchor::Middle,
                        name(token),
                    )
                    .size(11.0),
                );
            }
        }
        panels.push(panel);
        if let Some(accuracy) = course.teacher_accuracy.filter(|_| notes.is_empty()) {
            notes.push(format!(
                "On this seed, {} of the teacher's examples are right in every token.",
                percent(accuracy)
            ));
        }
    }
    Figure { notes, ..Figure::new("examples", panels) }
}
