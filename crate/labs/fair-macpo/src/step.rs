//! The two-cost trust-region step, in coordinates where the Fisher matrix is the identity:
//! maximise `g·x`, subject to `c + b·x ≤ 0` for each cost and `½|x|² ≤ δ`.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

/// Three gradients span at most three directions.
pub type Vector = [f64; 3];

/// A cost to first order: `excess + gradient·x` over its budget.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub excess: f64,
    pub gradient: Vector,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Case {
    /// Every budget can be met. Bit `k` is set if limit `k` binds.
    Feasible(u8),
    /// Fairness cannot be met, so the step reduces its cost as far as safety allows.
    FairnessRecovery,
    /// Safety cannot be met, so the step reduces its cost alone.
    SafetyRecovery,
}

pub fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn plus(a: Vector, factor: f64, b: Vector) -> Vector {
    from_fn(|axis| a[axis] + factor * b[axis])
}

/// `limits` are in order of priority: safety, and then fairness.
pub fn choose(reward: Vector, limits: &[Limit], radius: f64) -> (Vector, Case) {
    if let Some((step, binding)) = solve(reward, limits, radius) {
        return (step, Case::Feasible(binding));
    }
    let downhill = |limit: &Limit| limit.gradient.map(|slope| -slope);
    if let Some((step, _)) =
        limits.get(1).and_then(|fairness| solve(downhill(fairness), &limits[..1], radius))
    {
        return (step, Case::FairnessRecovery);
    }
    let steepest = limits.first().and_then(|safety| solve(downhill(safety), &[], radius));
    (steepest.map_or([0.0; 3], |(step, _)| step), Case::SafetyRecovery)
}

/// The best step that meets every limit, and the set of limits that bind.
pub fn solve(objective: Vector, limits: &[Limit], radius: f64) -> Option<(Vector, u8)> {
    let meets = |step: Vector, limit: &Limit| {
        let rounding = 1e-9 * (2.0 * radius * dot(limit.gradient, limit.gradient)).sqrt();
        limit.excess + dot(limit.gradient, step) <= rounding
    };
    let candidates = (0..1u8 << limits.len()).filter_map(|set| {
        let binding = limits.iter().enumerate().filter(|(index, _)| set >> index & 1 == 1);
        Some((on_boundaries(objective, binding.map(|(_, limit)| limit), radius)?, set))
    });
    candidates
        .filter(|&(step, _)| limits.iter().all(|limit| meets(step, limit)))
        .reduce(|best, next| if dot(objective, next.0) > dot(objective, best.0) { next } else { best })
}

/// The best step that meets these limits exactly. It goes to their nearest common point,
/// and spends the rest of the radius on the part of the objective that is parallel to them all.
fn on_boundaries<'a>(
    objective: Vector,
    limits: impl Iterator<Item = &'a Limit>,
    radius: f64,
) -> Option<Vector> {
    const DEPENDENT: f64 = 1e-12;
    let without =
        |vector, normal: &Vector| plus(vector, -dot(vector, *normal) / dot(*normal, *normal), *normal);
    let (mut nearest, mut normals) = ([0.0; 3], Vec::new());
    for &Limit { excess, gradient } in limits {
        let normal = normals.iter().fold(gradient, without);
        if dot(normal, normal) <= DEPENDENT * dot(gradient, gradient) {
            return None;
        }
        nearest = plus(nearest, -(excess + dot(gradient, nearest)) / dot(normal, normal), normal);
        normals.push(normal);
    }
    let (room, free) = (2.0 * radius - dot(nearest, nearest), normals.iter().fold(objective, without));
    let vanishes = dot(free, free) <= DEPENDENT * dot(objective, objective);
    (room >= 0.0).then(|| plus(nearest, if vanishes { 0.0 } else { (room / dot(free, free)).sqrt() }, free))
}
