//! The policy: a few steps that turn noise into an action. Twin: `shaders/ssm_denoising.wgsl`.

use safelab_control::{Batch, relu};
use safelab_numerics::Stream;
use safelab_numerics::network::Network;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diffusion {
    /// `T`
    pub steps: u32,
    /// The share of the usual noise that each step adds back.
    pub temperature: f32,
}

impl Diffusion {
    /// `β_t`, for `t` from 1.
    pub fn beta(&self, t: u32) -> f32 {
        1.0 - self.kept(t) / self.kept(t - 1)
    }

    /// `ᾱ_t`. The logarithms of `α_t = exp(−0.1/T − 4.95 (2t − 1)/T²)` sum to this.
    pub fn kept(&self, t: u32) -> f32 {
        let time = t as f32 / self.steps as f32;
        libm::expf(-0.1 * time - 4.95 * time * time)
    }

    /// Step `t` multiplies the action, the predicted noise and fresh noise by these, and adds them.
    pub fn weights(&self, t: u32) -> [f32; 3] {
        let beta = self.beta(t);
        let gain = 1.0 / (1.0 - beta).sqrt();
        let fresh = if t > 1 { self.temperature * beta.sqrt() } else { 0.0 };
        [gain, -gain * beta / (1.0 - self.kept(t)).sqrt(), fresh]
    }

    /// Each example's step, one-hot.
    pub fn clock(&self, count: usize, t: impl Fn(usize) -> u32) -> Batch {
        Batch::from_fn(self.steps as usize, count, |place, example| f32::from(place as u32 + 1 == t(example)))
    }

    /// `a_T` to `a_0` for each state.
    pub fn trace(&self, denoiser: &Network, states: &Batch, stream: Stream) -> Vec<Batch> {
        let (axes, count) = (denoiser.layers[2].columns(), states.count());
        let mut trace = vec![Batch::normal(axes, count, stream.child(0))];
        for t in (1..=self.steps).rev() {
            let (actions, [gain, pull, fresh]) = (&trace[trace.len() - 1], self.weights(t));
            let predicted = relu::apply(denoiser, &[states, actions, &self.clock(count, |_| t)]);
            let noise = Batch::normal(axes, count, stream.child(t));
            trace.push(actions.map(|axis, row, action| {
                (gain * action + pull * predicted.at(axis, row) + fresh * noise.at(axis, row))
                    .clamp(-1.0, 1.0)
            }));
        }
        trace
    }

    pub fn sample(&self, denoiser: &Network, states: &Batch, stream: Stream) -> Batch {
        self.trace(denoiser, states, stream).swap_remove(self.steps as usize)
    }

    /// Takes each action to a random step.
    pub fn noised(&self, actions: &Batch, stream: Stream) -> Noised {
        let count = actions.count();
        let times: Vec<u32> =
            (0..count as u32).map(|row| 1 + stream.child(0).index(row, self.steps)).collect();
        let by_step: Vec<f32> = (0..=self.steps).map(|t| self.kept(t)).collect();
        let kept: Vec<f32> = times.iter().map(|&t| by_step[t as usize]).collect();
        let noise = Batch::normal(actions.features(), count, stream.child(1));
        let mix = |axis, row: usize, action| {
            kept[row].sqrt() * action + (1.0 - kept[row]).sqrt() * noise.at(axis, row)
        };
        Noised { actions: actions.map(mix), clock: self.clock(count, |row| times[row]), kept }
    }
}

pub struct Noised {
    /// `a_t`
    pub actions: Batch,
    pub clock: Batch,
    /// `ᾱ_t`
    pub kept: Vec<f32>,
}
