//! The pushes that a policy draws at one state.

use std::f64::consts::{SQRT_2, TAU};

use safelab_figure::{Anchor, Axis, Ink, Mark, Panel, Point, number, percent};

use super::shown::Shown;
use super::{pair_text, shade_beyond};
use crate::policy::Policy;

const POINTS: u32 = 120;

/// The Gaussian's shape over the part of `low..high` where it can be seen, scaled to enclose `mass`.
fn bell(mean: f64, sigma: f64, [low, high]: [f64; 2], mass: f64) -> Vec<Point> {
    let peak = mean.clamp(low, high);
    let distance = (peak - mean).abs();
    let visible = 20.0 * sigma * sigma / (libm::hypot(distance, 20f64.sqrt() * sigma) + distance);
    let (from, to) = ((peak - visible).max(low), (peak + visible).min(high));
    let push = |index: u32| from + (to - from) * f64::from(index) / f64::from(POINTS);
    let height = |push: f64| libm::exp((peak - push) * (push + peak - 2.0 * mean) / (2.0 * sigma * sigma));
    let heights: f64 = (0..POINTS).map(|index| height(push(index)) + height(push(index + 1))).sum();
    let area = (heights * (to - from) / f64::from(2 * POINTS)).max(1e-12);
    let curve = (0..=POINTS).map(push).map(|push| [push, mass * height(push) / area]);
    [[from, 0.0]]
        .into_iter()
        .chain(curve)
        .chain([[to, 0.0]])
        .map(|point| point.map(|value| value as f32))
        .collect()
}

/// The panel, and a sentence about it.
pub fn density(method: &Shown, state: Point) -> (Panel, String) {
    let (batch, ink) = (method.batch, method.ink);
    let safe = batch.system.safe_pushes_at(state);
    let (mean, sigma, [low, high]) =
        (f64::from(method.mean_at(state)), f64::from(batch.sigma), safe.map(f64::from));
    let outside = [mean - low, high - mean].map(|room| 0.5 * libm::erfc(room / (sigma * SQRT_2)));
    let plain = bell(mean, sigma, [f64::NEG_INFINITY, f64::INFINITY], 1.0);
    let (drawn, spikes) = match batch.policy {
        Policy::Truncated => (bell(mean, sigma, [low, high], 1.0), Vec::new()),
        Policy::Gaussian => (plain.clone(), Vec::new()),
        Policy::Clipped => (
            bell(mean, sigma, [low, high], 1.0 - outside[0] - outside[1]),
            vec![(low, outside[0]), (high, outside[1])],
        ),
        Policy::Projected => (Vec::new(), vec![(mean.clamp(low, high), 1.0)]),
    };
    let usual = (1.0 / (sigma * TAU.sqrt())) as f32;
    let top = 1.15 * drawn.iter().map(|point| point[1]).fold(usual, f32::max).min(12.0 * usual);
    let end = batch.system.u_max + 3.0 * batch.sigma;
    let (x, y) = (Axis::linear("push (m/s²)").range(-end, end), Axis::linear("density").range(0.0, top));
    let mut panel = Panel::new(&format!("{} at the clicked state", method.name), x, y).aspect(0.36);
    shade_beyond(&mut panel, 0, safe);
    panel.add(Mark::area(ink, drawn.clone()).opacity(0.35));
    panel.add(Mark::line(ink, drawn));
    for (push, share) in spikes.into_iter().filter(|spike| spike.1 > 5e-4) {
        let tip = [push as f32, 0.8 * top * share as f32];
        panel.add(Mark::line(ink, [[tip[0], 0.0], tip]).size(5.0));
        panel.add(Mark::text(Ink::Text, [tip[0], tip[1] + 0.1 * top], Anchor::Middle, percent(share)));
    }
    let mut remark = format!(
        "At (p, v) = {} the safe pushes run from {} to {}, and the policy wants {}.",
        pair_text(state),
        number(low),
        number(high),
        number(mean)
    );
    if batch.policy != Policy::Projected {
        panel.add(Mark::line(Ink::Muted, plain).size(1.2).dashed().label("Plain Gaussian"));
        remark += &format!(
            " A plain Gaussian would leave them {:.1}% of the time.",
            100.0 * (outside[0] + outside[1])
        );
    }
    (panel, remark)
}
