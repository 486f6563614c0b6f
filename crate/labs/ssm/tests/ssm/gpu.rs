//! The shaders against the CPU, on the same noise. A software adapter will do.

use safelab_engine::native;
use safelab_figure::{Figure, Shape};

use crate::{LABS, scene};

/// Every point of the marks that `wanted` picks by label and shape.
fn numbers(figure: &Figure, wanted: impl Fn(&str, &Shape) -> bool) -> Vec<f32> {
    let marks =
        figure.panels.iter().flat_map(|panel| &panel.marks).filter(|mark| wanted(&mark.label, &mark.shape));
    marks.flat_map(|mark| mark.points.as_flattened()).copied().collect()
}

fn assert_close([cpu, gpu]: [Vec<f32>; 2], tolerance: f32) {
    assert!(cpu.len() > 100 && cpu.len() == gpu.len(), "{} and {} numbers", cpu.len(), gpu.len());
    assert!(cpu.iter().zip(gpu).all(|(cpu, gpu)| (cpu - gpu).abs() < tolerance));
}

#[test]
fn denoising_takes_the_same_steps() {
    for settings in ["updates=100&steps=7", "preset=quadrotor&updates=0"] {
        let moved = |_: &str, shape: &Shape| matches!(shape, Shape::Trail | Shape::Dots);
        assert_close(
            ["cpu", "gpu"]
                .map(|backend| numbers(&scene(&format!("{settings}&backend={backend}"), "decision"), moved)),
            2e-3,
        );
    }
}

#[test]
fn the_grids_have_the_same_edges() {
    for (settings, label) in [
        ("wall=0.8&gamma_h=0.95", "Learned feasible set"),
        ("preset=point-mass&disc_x=0.4", "True feasible set"),
    ] {
        let figure =
            |backend| scene(&format!("{settings}&methods=grid-critic&updates=0&backend={backend}"), "world");
        assert_close(
            ["cpu", "gpu"].map(|backend| numbers(&figure(backend), |found, _| found == label)),
            1e-3,
        );
    }
    let report = native::report(LABS, "ssm?methods=grid-critic&updates=0&seeds=1&backend=gpu").unwrap();
    assert!(report.value("grid-critic", "overlap").unwrap() > 0.995);
}
