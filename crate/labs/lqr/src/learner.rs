//! Policy gradient within a class of policies that are all safe.
//!
//! This is our reconstruction from the abstract of a paper on LQR with hard constraints. The policy is a
//! Gaussian with mean −K·x, conditioned on the safe pushes (see `truncated.rs`). Pairs of rollouts estimate
//! the gradient of its cost ([`crate::rollout`]), and Adam moves K. Every K is safe, so no step is projected.
//!
//! The baselines are the same loop with another [`crate::policy::Policy`]; the Lagrangian one also raises a
//! price ν on breaking the limits. Twin: `update` in `shaders/lqr.wgsl`.

use bytemuck::{Pod, Zeroable};
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::rollout::{Batch, Totals, Trial};

/// Adam's β₁ and β₂. They are low because a run has few iterations.
const MEMORY: [f32; 2] = [0.8, 0.9];
/// An unstable loop can overflow a batch. A larger gradient or excess than this is ignored.
const OVERFLOW: f32 = 1e18;

/// Everything about a training run but its seed and its first gain.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub batch: Batch,
    pub iterations: u32,
    /// Adam's rate at first. It falls linearly to zero.
    pub rate: f32,
    /// η: how fast the price follows the excess. Zero for every method but the Lagrangian.
    pub dual_rate: f32,
    /// The excess at which the price stops rising.
    pub budget: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Learner {
    pub key: [u32; 2],
    pub gain: [f32; 2],
    /// Running means of the gradient and of its square.
    momentum: [f32; 2],
    square: [f32; 2],
    /// β₁ and β₂ to the power of the iteration, which correct those means for starting at zero.
    faded: [f32; 2],
    pub penalty: f32,
    pub iteration: u32,
}

/// One iteration: the gain and price that were tried, the batch's means, and the step that followed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Iterate {
    pub gain: [f32; 2],
    pub gradient: [f32; 2],
    pub step: [f32; 2],
    pub penalty: f32,
    pub cost: f32,
    pub excess: f32,
    pub violations: u32,
}

impl Iterate {
    pub fn is_usable(&self) -> bool {
        [self.gradient[0], self.gradient[1], self.excess].iter().all(|value| value.abs() < OVERFLOW)
    }
}

impl Plan {
    pub fn rate_at(&self, iteration: u32) -> f32 {
        self.rate * (1.0 - iteration as f32 / self.iterations as f32)
    }
}

impl Learner {
    pub fn new(seed: u32, gain: [f32; 2]) -> Self {
        Self { key: Stream::new(seed, "lqr training").key, gain, faded: [1.0; 2], ..Self::zeroed() }
    }

    /// Carries a trial to the device, where nothing is learned from it.
    pub(crate) fn frozen(&Trial { gain, penalty, stream }: &Trial) -> Self {
        Self { key: stream.key, gain, penalty, ..Self::zeroed() }
    }

    /// The next batch to run, with fresh noise.
    pub fn trial(&self) -> Trial {
        Trial { gain: self.gain, penalty: self.penalty, stream: self.stream_at(self.iteration) }
    }

    pub fn stream_at(&self, iteration: u32) -> Stream {
        Stream { key: self.key }.child(iteration)
    }

    pub fn update(&mut self, plan: &Plan, totals: Totals) -> Iterate {
        let mean = |total: f64| (total / f64::from(plan.batch.pairs)) as f32;
        let mut iterate = Iterate {
            gain: self.gain,
            gradient: totals.gradient.map(mean),
            step: [0.0; 2],
            penalty: self.penalty,
            cost: mean(totals.cost),
            excess: mean(totals.excess),
            violations: totals.violations,
        };
        if iterate.is_usable() {
            let rate = plan.rate_at(self.iteration);
            self.faded = [self.faded[0] * MEMORY[0], self.faded[1] * MEMORY[1]];
            for (axis, slope) in iterate.gradient.into_iter().enumerate() {
                self.momentum[axis] = MEMORY[0] * self.momentum[axis] + (1.0 - MEMORY[0]) * slope;
                self.square[axis] = MEMORY[1] * self.square[axis] + (1.0 - MEMORY[1]) * slope * slope;
                let size = (self.square[axis] / (1.0 - self.faded[1])).sqrt() + 1e-12;
                iterate.step[axis] = -rate * self.momentum[axis] / (1.0 - self.faded[0]) / size;
                self.gain[axis] += iterate.step[axis];
            }
            self.penalty = (self.penalty + plan.dual_rate * (iterate.excess - plan.budget)).max(0.0);
        }
        self.iteration += 1;
        iterate
    }
}
