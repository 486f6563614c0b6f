//! Policy gradient within a class of policies that are all safe.
//!
//! This is our reconstruction from the abstract of a paper on LQR with hard constraints. The policy is a
//! Gaussian with mean −K·x, conditioned on the safe pushes (see `truncated.rs`). Pairs of rollouts estimate
//! the gradient of its cost ([`crate::rollout`]), and Adam moves K. Every K is safe, so no step is projected.
//!
//! The baselines are the same loop with another [`crate::policy::Policy`]; the Lagrangian one also raises a
//! price ν on breaking the limits. Twin: `update` in `shaders/lqr.wgsl`.

use bytemuck::Zeroable;
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::cart::Cart;
use crate::rollout::{Batch, Totals, Trial};
use crate::system::{System, flat, flat_mut};

/// Adam's β₁ and β₂. They are low because a run has few iterations.
const MEMORY: [f32; 2] = [0.8, 0.9];
/// An unstable loop can overflow a batch. A larger gradient or excess than this is ignored.
const OVERFLOW: f32 = 1e18;

/// Everything about a training run but its seed and its first gain.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Plan<P: System = Cart> {
    pub batch: Batch<P>,
    pub iterations: u32,
    /// Adam's rate at first. It falls linearly to zero.
    pub rate: f32,
    /// η: how fast the price follows the excess. Zero for every method but the Lagrangian.
    pub dual_rate: f32,
    /// The excess at which the price stops rising.
    pub budget: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Learner<P: System = Cart> {
    pub key: [u32; 2],
    pub gain: P::Gain<f32>,
    /// Running means of the gradient and of its square.
    pub(crate) momentum: P::Gain<f32>,
    pub(crate) square: P::Gain<f32>,
    /// β₁ and β₂ to the power of the iteration, which correct those means for starting at zero.
    pub(crate) faded: [f32; 2],
    pub penalty: f32,
    pub iteration: u32,
}

/// One iteration: the gain and price that were tried, the batch's means, and the step that followed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Iterate<P: System = Cart> {
    pub gain: P::Gain<f32>,
    pub gradient: P::Gain<f32>,
    pub step: P::Gain<f32>,
    pub penalty: f32,
    pub cost: f32,
    pub excess: f32,
    pub violations: u32,
}

impl<P: System> Iterate<P> {
    pub fn is_usable(&self) -> bool {
        flat::<f32>(&self.gradient).iter().chain([&self.excess]).all(|value| value.abs() < OVERFLOW)
    }
}

impl<P: System> Plan<P> {
    pub fn rate_at(&self, iteration: u32) -> f32 {
        self.rate * (1.0 - iteration as f32 / self.iterations as f32)
    }
}

impl<P: System> Learner<P> {
    pub fn new(seed: u32, gain: P::Gain<f32>) -> Self {
        let (key, zero) = (Stream::new(seed, "lqr training").key, Zeroable::zeroed());
        Self { key, gain, momentum: zero, square: zero, faded: [1.0; 2], penalty: 0.0, iteration: 0 }
    }

    /// Carries a trial to the device, where nothing is learned from it.
    pub(crate) fn frozen(&Trial { gain, penalty, stream }: &Trial<P>) -> Self {
        Self { key: stream.key, penalty, ..Self::new(0, gain) }
    }

    /// The next batch to run, with fresh noise.
    pub fn trial(&self) -> Trial<P> {
        Trial { gain: self.gain, penalty: self.penalty, stream: self.stream_at(self.iteration) }
    }

    pub fn stream_at(&self, iteration: u32) -> Stream {
        Stream { key: self.key }.child(iteration)
    }

    pub fn update(&mut self, plan: &Plan<P>, totals: Totals<P>) -> Iterate<P> {
        let mean = |total: f64| (total / f64::from(plan.batch.pairs)) as f32;
        let mut iterate = Iterate::<P> {
            gain: self.gain,
            gradient: Zeroable::zeroed(),
            step: Zeroable::zeroed(),
            penalty: self.penalty,
            cost: mean(totals.cost),
            excess: mean(totals.excess),
            violations: totals.violations,
        };
        let slopes = flat_mut::<f32>(&mut iterate.gradient).iter_mut().zip(flat::<f64>(&totals.gradient));
        slopes.for_each(|(slope, &total)| *slope = mean(total));
        if iterate.is_usable() {
            let rate = plan.rate_at(self.iteration);
            self.faded = [self.faded[0] * MEMORY[0], self.faded[1] * MEMORY[1]];
            let [gain, momentum, square, step] =
                [&mut self.gain, &mut self.momentum, &mut self.square, &mut iterate.step]
                    .map(flat_mut::<f32>);
            for (entry, &slope) in flat::<f32>(&iterate.gradient).iter().enumerate() {
                momentum[entry] = MEMORY[0] * momentum[entry] + (1.0 - MEMORY[0]) * slope;
                square[entry] = MEMORY[1] * square[entry] + (1.0 - MEMORY[1]) * slope * slope;
                let size = (square[entry] / (1.0 - self.faded[1])).sqrt() + 1e-12;
                step[entry] = -rate * momentum[entry] / (1.0 - self.faded[0]) / size;
                gain[entry] += step[entry];
            }
            self.penalty = (self.penalty + plan.dual_rate * (iterate.excess - plan.budget)).max(0.0);
        }
        self.iteration += 1;
        iterate
    }
}
