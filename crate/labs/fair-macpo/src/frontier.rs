//! The exact trade between reward and fairness, in the long run, for a team that is never overridden.
//!
//! A cart that crosses at the rate `f` waits a share `w = 1 − 4f` of the time. The bridge takes one cart in
//! two steps, so the waits add up to at least 1. Scaling them down pays more and is just as fair, so on
//! the frontier they add up to exactly 1, and the team forgoes a quarter of `Σ w·reward`.

use std::array::from_fn;

use crate::bridge::{Bridge, CARTS, CELLS, jain};

/// Pairs of Jain's index and reward per step, from the best-paid schedule to the fairest.
pub fn frontier(bridge: &Bridge, points: u32) -> Vec<[f64; 2]> {
    let (rewards, shares) = (bridge.rewards.map(f64::from), bridge.shares.map(f64::from));
    let least = rewards.into_iter().fold(f64::INFINITY, f64::min);
    let fairest: f64 = (0..CARTS).map(|cart| shares[cart] * (rewards[cart] - least)).sum();
    let point = |index: u32| {
        let forgone = least + fairest * f64::from(index) / f64::from(points - 1);
        let index = best_index(from_fn(|cart| shares[cart] * (rewards[cart] - forgone)));
        [index, (rewards.iter().sum::<f64>() - forgone) / f64::from(CELLS)]
    };
    (0..points).map(point).collect()
}

/// The best index among loads that add up to 1 and are orthogonal to `normal`.
/// They form a segment between two edges of the simplex, and the best is its point nearest to the origin.
fn best_index(normal: [f64; CARTS]) -> f64 {
    let pairs = (0..CARTS).flat_map(|low| (0..CARTS).map(move |high| (low, high)));
    let mut ends =
        pairs.filter(|&(low, high)| normal[low] <= 0.0 && normal[high] > 0.0).map(|(low, high)| {
            let mut loads = [0.0; CARTS];
            loads[low] = normal[high] / (normal[high] - normal[low]);
            loads[high] = 1.0 - loads[low];
            loads
        });
    let (Some(from), Some(to)) = (ends.next(), ends.next()) else { return 1.0 };
    let along: [f64; CARTS] = from_fn(|cart| to[cart] - from[cart]);
    let project = |vector: [f64; CARTS]| (0..CARTS).map(|cart| vector[cart] * along[cart]).sum::<f64>();
    let share = if project(along) > 0.0 { (-project(from) / project(along)).clamp(0.0, 1.0) } else { 0.0 };
    jain(from_fn(|cart| from[cart] + share * along[cart]))
}
