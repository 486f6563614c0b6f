//! The kernels against the CPU. These tests need an adapter; a software one will do.

use safelab_engine::{Engine, Silent, native};
use safelab_experiment::protocol::Request;
use safelab_experiment::{Processor, Report};
use safelab_figure::{Figure, Shape};

use crate::figures::mark;
use crate::plants::accepted_plants;
use crate::safety::{assert_safe, harsh_settings};
use crate::{LABS, assert_close, link, report, scene};

fn on_gpu(settings: &str) -> Request {
    Request { link: link(&format!("{settings}&backend=gpu")), ..Request::default() }
}

async fn gpu_report(engine: &Engine, settings: &str) -> Report {
    let report = engine.report(&on_gpu(settings), &Silent).await.unwrap();
    assert_eq!(report.backend, Processor::Gpu);
    report
}

/// One device serves a whole test, so that its kernels are compiled once.
fn with_device(test: impl AsyncFnOnce(&Engine) + Send) {
    let work = async |engine: &Engine| {
        test(engine).await;
        Ok(())
    };
    native::with_engine(LABS, Some(1), work).unwrap();
}

/// The two differ only by the rounding of `exp`, `log` and sums, which a rollout amplifies a little.
#[test]
fn early_gradients_and_steps_agree_closely() {
    let arrow = |figure: &Figure, label| {
        let points = &mark(figure, label).points;
        [points[1][0] - points[0][0], points[1][1] - points[0][1]]
    };
    with_device(async |engine| {
        for method in ["truncated", "unconstrained", "lagrangian", "clipped"] {
            for world in ["k1=2&k2=2&pairs=200", "preset=average&pairs=77&sigma=0.6&u_max=0.27&horizon=50"] {
                for step in [0, 2] {
                    let settings = format!("{world}&methods={method}&iterations=3&rate=0.1&view.step={step}");
                    let figures = [
                        engine.scene(&on_gpu(&settings), "step", &Silent).await.unwrap(),
                        scene(&settings, "step"),
                    ];
                    for label in ["Mean vote, −∇J", "This step"] {
                        let [gpu, cpu] = figures.each_ref().map(|figure| arrow(figure, label));
                        let apart = libm::hypotf(gpu[0] - cpu[0], gpu[1] - cpu[1]);
                        assert!(
                            apart < 1e-3 * libm::hypotf(cpu[0], cpu[1]),
                            "{settings}, {label}: {gpu:?}, {cpu:?}"
                        );
                    }
                }
            }
        }
    });
}

#[test]
fn the_landscape_agrees_cell_by_cell() {
    let costs = |figure: &Figure| match &figure.panels[0].marks[0].shape {
        Shape::Raster(raster) => raster.values.clone(),
        other => panic!("the landscape begins with {other:?}"),
    };
    with_device(async |engine| {
        for method in ["truncated", "riccati"] {
            let settings = format!("methods={method}&iterations=1&rate=0&horizon=20&d_max=0.1");
            let gpu = costs(&engine.scene(&on_gpu(&settings), "landscape", &Silent).await.unwrap());
            let cpu = costs(&scene(&settings, "landscape"));
            assert_eq!([gpu.len(), cpu.len()], [1600; 2]);
            gpu.into_iter().zip(cpu).for_each(|(gpu, cpu)| assert_close(method, gpu, cpu, 1e-4));
        }
    });
}

#[test]
fn whole_runs_agree_within_the_declared_tolerances() {
    with_device(async |engine| {
        for preset in ["discounted", "average", "wall", "docking", "pitch"] {
            let size = if ["discounted", "average"].contains(&preset) {
                "pairs=128&iterations=60"
            } else {
                "pairs=64&iterations=3&methods=truncated,lagrangian"
            };
            let settings = format!("preset={preset}&seeds=2&{size}");
            let (gpu, cpu) = (gpu_report(engine, &settings).await, report(&settings));
            for method in cpu.metrics.keys() {
                for (metric, share) in [("cost", 0.03), ("violations", 0.05), ("bad_steps", 0.05)] {
                    let [gpu, cpu] = [&gpu, &cpu].map(|report| report.value(method, metric).unwrap_or(-1.0));
                    assert_close(&format!("{preset}, {method}, {metric}"), gpu, cpu, share);
                }
            }
        }
    });
}

#[test]
fn the_device_keeps_the_limits_exactly_and_counts_a_diverged_run_as_unsafe() {
    with_device(async |engine| {
        for settings in (0..40).map(harsh_settings) {
            assert_safe(
                &gpu_report(engine, &format!("{settings}&methods=truncated,clipped")).await,
                &settings,
            );
        }
        for settings in accepted_plants().step_by(23) {
            assert_safe(&gpu_report(engine, &format!("{settings}&methods=truncated")).await, &settings);
        }
        let diverged = gpu_report(engine, "methods=unconstrained&k1=-50&k2=-50&iterations=3&seeds=1").await;
        assert_eq!(diverged.value("unconstrained", "cost"), None);
        assert!(diverged.value("unconstrained", "bad_steps").unwrap() > 0.99);
    });
}
