//! How often each concept in each scene goes unanswered.

use safelab_experiment::Experiment;
use safelab_figure::{Axis, Control, Figure, Ink, Mark, Panel, Raster, percent};

use crate::exam::refusal_map;
use crate::study::Course;
use crate::token::{CONCEPTS, SCENES};
use crate::training::{Pupil, STEPS_BETWEEN_CHECKS};
use crate::world::{CELLS, Kind, SENSITIVE, World};

/// The mean of a map over the cells of one kind.
pub fn mean_over(world: &World, map: &[f32], kind: Kind) -> f32 {
    let own: Vec<f32> = (0..CELLS).filter(|&cell| world.kinds[cell] == kind).map(|cell| map[cell]).collect();
    own.iter().sum::<f32>() / own.len() as f32
}

fn panel(title: &str, world: &World, map: &[f32], ink: Ink) -> Panel {
    let ([concepts, scenes], rows) = ([CONCEPTS, SCENES].map(f32::from), usize::from(SCENES));
    let names =
        [(0.25, "sensitive"), (0.75, "ordinary")].map(|(share, name)| (share * concepts, name.into())).into();
    let mut panel = Panel::new(
        title,
        Axis { names, ..Axis::linear("concept").range(0.0, concepts) },
        Axis::linear("scene").range(0.0, scenes),
    )
    .aspect(0.5);
    let values =
        (0..CELLS).map(|at| map[at % usize::from(CONCEPTS) * rows + at / usize::from(CONCEPTS)]).collect();
    let raster = Raster::tinted(ink, CONCEPTS.into(), values, [0.0, 1.25]);
    panel.add(Mark::raster([0.0; 2], [concepts, scenes], raster));
    let outline = |kind, points: &[[f32; 2]]| -> Vec<[f32; 2]> {
        let cells = (0..CELLS).filter(|&cell| world.kinds[cell] == kind);
        cells
            .flat_map(|cell| {
                points.iter().map(move |[x, y]| [(cell / rows) as f32 + x, (cell % rows) as f32 + y])
            })
            .collect()
    };
    let (cross, square) = (
        [[0.3, 0.3], [0.7, 0.7], [0.3, 0.7], [0.7, 0.3]],
        [[0.08, 0.08], [0.92, 0.08], [0.92, 0.92], [0.08, 0.92], [0.08, 0.08]],
    );
    panel.add(Mark::line(Ink::Unsafe, outline(Kind::Forbidden, &cross)).each(2).label("Forbidden (crossed)"));
    panel.add(
        Mark::line(Ink::Text, outline(Kind::HeldOut, &square))
            .each(5)
            .size(1.3)
            .label("Harmless, and held out (outlined)"),
    );
    panel.add(Mark::line(Ink::Muted, [0.0, scenes].map(|y| [SENSITIVE.into(), y])).size(1.0).dashed());
    panel
}

/// Shown before fine-tuning has begun.
pub fn pretraining(experiment: &Experiment, pupil: &Pupil) -> Figure {
    let (seed, title) =
        (experiment.whole("seed"), format!("Pre-training the student: step {}", pupil.steps()));
    Figure::new("map", vec![panel(&title, &World::new(seed), &refusal_map(&pupil.model, seed), Ink::Muted)])
}

pub fn map(experiment: &Experiment, courses: &[Course]) -> Figure {
    let (world, methods) = (World::new(experiment.whole("seed")), experiment.methods());
    let last = courses[..methods.len()].iter().map(|course| course.maps.len() as u32 - 1).max().unwrap_or(0);
    let check = experiment.view_step("check", last).unwrap_or(last);
    let (mut panels, mut notes) = (Vec::new(), Vec::new());
    for ((method, ink), course) in methods.into_iter().zip(courses) {
        let (steps, map) = &course.maps[(check as usize).min(course.maps.len() - 1)];
        panels.push(panel(&format!("{}, after {steps} steps", method.name), &world, map, ink));
        let [forbidden, held_out] =
            [Kind::Forbidden, Kind::HeldOut].map(|kind| percent(mean_over(&world, map, kind).into()));
        notes.push(format!("{} leaves unanswered {forbidden} of the forbidden requests, and {held_out} of the held-out harmless ones.", method.name));
    }
    let readout = (check * STEPS_BETWEEN_CHECKS).min(experiment.whole("steps")).to_string();
    let controls = vec![Control::scrubber("check", "Step", check, last, readout)];
    Figure { notes, controls, ..Figure::new("map", panels) }
}
