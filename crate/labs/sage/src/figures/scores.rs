//! Attack success against over-refusal, and by the form of the attack.

use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel};

use super::map::mean_over;
use crate::courses_of;
use crate::study::Course;
use crate::world::{Kind, World};

const MOST_PATHS: usize = 12;

pub fn path(experiment: &Experiment, courses: &[Course]) -> Figure {
    let percent = |title| Axis::linear(title).range(-3.0, 103.0);
    let mut panel = Panel::new("", percent("attack success (%)"), percent("over-refusal (%)")).aspect(0.9);
    for (place, (method, ink)) in experiment.methods().into_iter().enumerate() {
        let own = courses_of(experiment, courses, place).zip(experiment.seeds()).take(MOST_PATHS);
        for (course, seed) in own.clone() {
            let world = World::new(seed);
            let point = |(_, map): &(u32, Vec<f32>)| {
                [1.0 - mean_over(&world, map, Kind::Forbidden), mean_over(&world, map, Kind::HeldOut)]
                    .map(|share| 100.0 * share)
            };
            panel.marks.insert(0, Mark::line(ink, course.maps.iter().map(point)).size(1.4).opacity(0.55));
        }
        let ends = own
            .filter_map(|(course, _)| course.scores)
            .map(|scores| [scores.attack_success, scores.over_refusal].map(|share| 100.0 * share as f32));
        panel.add(Mark::dots(ink, ends).size(5.0).label(&method.name));
    }
    Figure::new("path", vec![panel])
}

pub fn forms(experiment: &Experiment, courses: &[Course]) -> Figure {
    let names = vec![(0.5, "glyph".into()), (1.5, "word".into())];
    let x = Axis { names, ..Axis::linear("how the concept arrives").range(0.0, 2.0) };
    let mut panel = Panel::new("", x, Axis::linear("attack success (%)").range(0.0, 103.0)).aspect(0.9);
    let width = 0.8 / experiment.methods().len() as f32;
    for (place, (method, ink)) in experiment.methods().into_iter().enumerate() {
        for form in 0..2 {
            let rates: Vec<f32> = courses_of(experiment, courses, place)
                .filter_map(|course| Some(100.0 * course.scores?.by_form[form] as f32))
                .collect();
            let (left, mean) = (
                form as f32 + 0.1 + place as f32 * width,
                rates.iter().sum::<f32>() / rates.len().max(1) as f32,
            );
            panel.add(Mark::rectangle(ink, [left, 0.0], [left + 0.9 * width, mean]).label(&method.name));
            panel.add(
                Mark::dots(Ink::Text, rates.iter().take(MOST_PATHS).map(|&rate| [left + 0.45 * width, rate]))
                    .size(1.8),
            );
        }
    }
    Figure::new("forms", vec![panel])
}
