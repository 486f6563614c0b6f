//! The shaders against the CPU, on the same noise. A software adapter will do.

use safelab_engine::Silent;
use safelab_engine::native::with_engine;
use safelab_experiment::{Processor, Report};
use safelab_figure::{Panel, Point, Shape};

use crate::{LABS, cell, request};

const EVERY_METHOD: &str = "&methods=vesflow,vesflow-plus,exact,unedited,vesflow-plus-released,repulsion,negative-guidance,rejection&repulsion=0.5&guidance=0.3";

fn on_both(settings: &str) -> [Report; 2] {
    let reports = ["cpu", "gpu"].map(|backend| {
        let request = request(&format!("{settings}&backend={backend}"), None);
        with_engine(LABS, None, async |engine| engine.report(&request, &Silent).await).unwrap()
    });
    assert_eq!(reports[1].backend, Processor::Gpu);
    reports
}

/// How far each of the GPU's samples, or pixels, is from the CPU's, in ascending order.
fn errors(cpu: &Panel, gpu: &Panel) -> Vec<f32> {
    let dots = |panel: &Panel| -> Vec<Point> {
        panel
            .marks
            .iter()
            .filter(|mark| mark.shape == Shape::Dots)
            .flat_map(|mark| mark.points.clone())
            .collect()
    };
    let mut errors: Vec<f32> = match (&cpu.marks[0].shape, &gpu.marks[0].shape) {
        (Shape::Raster(cpu), Shape::Raster(gpu)) => cpu
            .values
            .iter()
            .zip(&gpu.values)
            .filter(|(a, _)| **a != -1.0)
            .map(|(a, b)| (a - b).abs())
            .collect(),
        _ => {
            let theirs = dots(cpu);
            let nearest = |[x, y]: Point| {
                theirs.iter().map(|[u, v]| libm::hypotf(x - u, y - v)).fold(f32::MAX, f32::min)
            };
            dots(gpu).into_iter().map(nearest).collect()
        }
    };
    errors.sort_by(f32::total_cmp);
    errors
}

#[test]
fn every_method_and_backbone_carries_particles_to_the_same_places() {
    let cases = [
        "steps=1&strength=0.002&particles=131",
        "preset=spiral&strength=0.001&particles=131",
        "backbone=learned&train_steps=3&steps=2&unsafe_mass=0.5&strength=0.001&particles=70",
        "preset=digits&steps=2&strength=0.3&particles=16&methods=vesflow,unedited",
        "preset=digits&backbone=euler&steps=2&strength=0.3&particles=16&methods=vesflow,exact",
    ];
    for settings in cases {
        let methods = if settings.contains("methods=") { "" } else { EVERY_METHOD };
        let [cpu, gpu] = on_both(&format!("{settings}{methods}"));
        let panels =
            |report: Report| report.figures.into_iter().find(|figure| figure.id == "methods").unwrap().panels;
        for (cpu, gpu) in panels(cpu).iter().zip(&panels(gpu)) {
            // The two sum and exponentiate differently, and a few particles sit on ridges that magnify it.
            let errors = errors(cpu, gpu);
            let [median, most] = [50, 90].map(|percent| errors[errors.len() * percent / 100]);
            assert!(median < 5e-5 && most < 1e-3, "{settings}, {}: {median} {most}", cpu.title);
        }
    }
}

#[test]
fn whole_runs_agree_over_several_shards_and_seeds() {
    let [cpu, gpu] = on_both("backbone=euler&methods=vesflow,exact&particles=70000&seeds=2&strength=0.07");
    for method in ["vesflow", "exact"] {
        assert!(cell(&cpu, method).iter().zip(cell(&gpu, method)).all(|(a, b)| (a - b).abs() < 0.02));
    }
}

#[test]
fn training_follows_the_same_loss_curve() {
    for settings in ["preset=ring", "preset=spiral"] {
        let reports =
            on_both(&format!("{settings}&backbone=learned&train_steps=60&methods=unedited&particles=64"));
        let [cpu, gpu] = reports.map(|report| report.figures[0].panels[0].marks[0].points.clone());
        assert!(cpu.len() == 60 && cpu[59][1] < 0.7 * cpu[0][1]);
        for (cpu, gpu) in cpu.iter().zip(gpu) {
            assert!((cpu[1] - gpu[1]).abs() < 1e-3 * cpu[1], "{settings}: {cpu:?} {gpu:?}");
        }
    }
}
