//! The second actor mode, which keeps every good action and so can keep several routes.
//!
//! Uniform candidates are weighted by the ideal policy and by how well each explains the noised action.
//! Their weighted mean gives the noise that the denoiser should predict.

use safelab_control::Batch;
use safelab_numerics::Stream;

use crate::agent::Mind;
use crate::diffusion::Noised;
use crate::guidance::Branch;
use crate::recipe::Constraint;

pub const CANDIDATES: usize = 32;

pub fn targets(mind: &Mind, states: &Batch, noised: &Noised, stream: Stream) -> Batch {
    let (axes, states) = (noised.actions.features(), states.repeated(CANDIDATES));
    let uniform = |axis, row| 2.0 * stream.uniform((row * axes + axis) as u32) - 1.0;
    let candidates = Batch::from_fn(axes, states.count(), uniform);
    implied_noise(&candidates, &log_policy(mind, &states, &candidates), noised)
}

/// The logarithm of `π*` for each candidate, up to a constant for each state.
fn log_policy(mind: &Mind, states: &Batch, candidates: &Batch) -> Vec<f32> {
    let alpha = mind.recipe.guidance.alpha;
    let mut logs: Vec<f32> =
        mind.reward_values(states, candidates).iter().map(|value| alpha * value).collect();
    if mind.recipe.constraint == Constraint::Ignored {
        return logs;
    }
    let dangers = mind.action_values(states, candidates);
    for (logs, dangers) in logs.chunks_mut(CANDIDATES).zip(dangers.chunks(CANDIDATES)) {
        let least = dangers.iter().copied().fold(f32::MAX, f32::min);
        for (log, &danger) in logs.iter_mut().zip(dangers) {
            *log = match mind.recipe.gates().map(|gates| (gates.branch(least, danger), gates.beta)) {
                None => *log - alpha * mind.agent.multiplier * danger,
                Some((Branch::Reward, _)) => *log,
                Some((Branch::Retreat, _)) => f32::MIN,
                Some((Branch::Recover, beta)) => -beta * danger,
            };
        }
    }
    logs
}

/// `(a_t − √ᾱ Σ w_k a_k) / √(1 − ᾱ)`, where `w_k ∝ π*(a_k) N(a_t; √ᾱ a_k, 1 − ᾱ)`.
pub fn implied_noise(candidates: &Batch, log_policy: &[f32], Noised { actions, kept, .. }: &Noised) -> Batch {
    let each = candidates.count() / actions.count();
    let gaps = candidates.map(|axis, index, candidate| {
        let row = index / each;
        (actions.at(axis, row) - kept[row].sqrt() * candidate) / (1.0 - kept[row]).sqrt()
    });
    let mut weights: Vec<f32> =
        log_policy.iter().zip(gaps.lengths()).map(|(log, gap)| log - gap * gap / 2.0).collect();
    for weights in weights.chunks_mut(each) {
        let most = weights.iter().copied().fold(f32::MIN, f32::max);
        weights.iter_mut().for_each(|weight| *weight = libm::expf((*weight - most).clamp(-60.0, 0.0)));
        let total: f32 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
    }
    actions.map(|axis, row, _| {
        (row * each..(row + 1) * each).map(|index| weights[index] * gaps.at(axis, index)).sum()
    })
}
