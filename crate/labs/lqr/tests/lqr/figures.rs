//! The figures show what happened.

use safelab_figure::{Figure, Mark, Shape};

use crate::safety::harsh_settings;
use crate::{assert_close, report, scene};

pub fn mark<'a>(figure: &'a Figure, label: &str) -> &'a Mark {
    figure
        .legend()
        .into_iter()
        .find(|mark| mark.label == label)
        .unwrap_or_else(|| panic!("no mark is {label}"))
}

#[test]
fn the_opening_view_shows_only_the_baseline_crossing() {
    for (preset, v_max) in [("preset=discounted", 2.5), ("preset=average", 1.5)] {
        let figure = scene(preset, "cart");
        let fastest =
            |label| mark(&figure, label).points.iter().map(|point| point[1].abs()).fold(0.0, f32::max);
        assert!(fastest("Truncated") <= v_max && fastest("Unconstrained") > v_max);
        assert!(mark(&figure, "Violation").points.iter().all(|point| point[1].abs() > v_max));
        assert!(figure.notes[0].starts_with("Truncated: 0 violations"));
    }
}

#[test]
fn the_density_fills_the_safe_interval_of_the_clicked_state() {
    for state in ["-1,2.4", "-6,2.4", "0,2.4"] {
        let figure = scene(&format!("iterations=10&view.state={state}"), "cart");
        let curve = &figure.panels[3].marks.iter().rfind(|mark| mark.shape == Shape::Area).unwrap().points;
        assert!(curve.iter().all(|point| (-1.0..=0.25).contains(&point[0])));
        let area: f32 =
            curve.windows(2).map(|ends| (ends[1][0] - ends[0][0]) * (ends[0][1] + ends[1][1]) / 2.0).sum();
        assert_close(state, area, 1.0, 1e-3);
    }
}

#[test]
fn the_votes_average_to_the_gradient_that_was_used() {
    let figure = scene("methods=lagrangian&iterations=10&k1=1&k2=1&view.step=7", "step");
    let (votes, mean) = (&mark(&figure, "One pair's vote").points, mark(&figure, "Mean vote, −∇J").points[1]);
    for axis in 0..2 {
        assert_close("mean vote", votes.iter().map(|vote| vote[axis] / 256.0).sum::<f32>(), mean[axis], 1e-4);
    }
}

#[test]
fn the_direct_search_beats_every_visited_gain() {
    let figure = scene("pairs=64&iterations=30", "dominance");
    let points = &mark(&figure, "A visited gain").points;
    assert!(points.len() == 60 && points.iter().all(|point| point[0] > 0.0 && point[1] > 0.0));
}

#[test]
fn harsh_settings_give_finite_figures() {
    let methods = ["truncated", "unconstrained", "projected", "lagrangian", "clipped", "riccati", "optimum"];
    for (case, method) in (0..).zip(methods) {
        let settings = format!("{}&methods={}&view.method={method}", harsh_settings(case), methods.join(","));
        let scenes = ["cart", "step", "landscape", "dominance"].map(|id| scene(&settings, id));
        for figure in scenes.iter().chain(&report(&settings).figures) {
            let mut points =
                figure.panels.iter().flat_map(|panel| &panel.marks).flat_map(|mark| &mark.points);
            assert!(
                points.all(|point| point[0].is_finite() && point[1].is_finite()),
                "{}: {settings}",
                figure.id
            );
        }
    }
}
