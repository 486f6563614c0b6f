//! The actor's shape: a conditional variational autoencoder, with a tanh decoder.

use safelab_control::Batch;
use safelab_control::critic::Learner;
use safelab_control::relu::{self, Tape};
use safelab_numerics::Stream;
use safelab_numerics::network::Network;
use serde::{Deserialize, Serialize};

use crate::critics::WIDTH;

pub const LATENTS: usize = 2;
pub const KL_WEIGHT: f32 = 0.5;
/// The limits of `ln σ`, which keep its exponential finite.
const LOG_SPREADS: [f32; 2] = [-4.0, 4.0];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cvae {
    /// Gives `μ`, and then `ln σ`.
    pub encoder: Learner,
    pub decoder: Learner,
}

impl Cvae {
    pub fn new(features: usize, actions: usize, seed: u32) -> Self {
        let stream = Stream::new(seed, "focal actor");
        Self {
            encoder: Learner::new(relu::network(features + actions, WIDTH, 2 * LATENTS, stream.child(0))),
            decoder: Learner::new(relu::network(features + LATENTS, WIDTH, actions, stream.child(1))),
        }
    }

    pub fn decode(&self, states: &Batch, latents: &Batch) -> Batch {
        squash(&relu::apply(&self.decoder.network, &[states, latents]))
    }

    pub fn step(&mut self, [encoder, decoder]: [Network; 2], rate: f32) {
        self.encoder.step(encoder, rate);
        self.decoder.step(decoder, rate);
    }

    pub fn has_diverged(&self) -> bool {
        !relu::is_finite(&self.encoder.network) || !relu::is_finite(&self.decoder.network)
    }

    pub fn frozen(&self) -> Self {
        Self { encoder: self.encoder.frozen(), decoder: self.decoder.frozen() }
    }
}

fn squash(outputs: &Batch) -> Batch {
    outputs.map(|_, _, output| libm::tanhf(output))
}

/// The loss is the mean over examples of `error · ‖â − a‖² + kl · KL_WEIGHT · KL + pull · â`.
#[derive(Clone, Debug)]
pub struct Terms {
    pub error: Vec<f32>,
    pub kl: Vec<f32>,
    pub pull: Batch,
}

/// A batch of actions, encoded and decoded again.
pub struct Pass<'a> {
    encoded: Tape<'a>,
    decoded: Tape<'a>,
    spreads: Batch,
    noise: &'a Batch,
    actions: &'a Batch,
    /// `â`
    pub rebuilt: Batch,
}

impl<'a> Pass<'a> {
    pub fn new(cvae: &'a Cvae, states: &Batch, actions: &'a Batch, noise: &'a Batch) -> Self {
        let encoded = Tape::new(&cvae.encoder.network, &[states, actions]);
        let logs = encoded.outputs().part(LATENTS, LATENTS);
        let spreads = logs.map(|_, _, log| libm::expf(log.clamp(LOG_SPREADS[0], LOG_SPREADS[1])));
        let latents =
            noise.map(|axis, row, noise| encoded.outputs().at(axis, row) + spreads.at(axis, row) * noise);
        let decoded = Tape::new(&cvae.decoder.network, &[states, &latents]);
        Self { rebuilt: squash(decoded.outputs()), encoded, decoded, spreads, noise, actions }
    }

    /// The loss's derivative in each `â`.
    pub fn action_gradient(&self, terms: &Terms) -> Batch {
        let share = 1.0 / self.actions.count() as f32;
        self.rebuilt.map(|axis, row, rebuilt| {
            share
                * (2.0 * terms.error[row] * (rebuilt - self.actions.at(axis, row)) + terms.pull.at(axis, row))
        })
    }

    /// For the encoder and the decoder. `KL = ½ (μ² + σ² − 1 − ln σ²)`, averaged over the latents.
    pub fn gradients(&self, terms: &Terms) -> [Network; 2] {
        let through_tanh =
            |axis, row, slope: f32| slope * (1.0 - self.rebuilt.at(axis, row) * self.rebuilt.at(axis, row));
        let by_output = self.action_gradient(terms).map(through_tanh);
        let by_input = self.decoded.input_gradient(by_output.clone());
        let by_latent = by_input.part(by_input.features() - LATENTS, LATENTS);
        let kl = |row: usize| terms.kl[row] * KL_WEIGHT / (LATENTS * self.actions.count()) as f32;
        let by_code = self.encoded.outputs().map(|place, row, output| {
            let (axis, spread) = (place % LATENTS, self.spreads.at(place % LATENTS, row));
            if place < LATENTS {
                by_latent.at(axis, row) + kl(row) * output
            } else if (LOG_SPREADS[0]..=LOG_SPREADS[1]).contains(&output) {
                by_latent.at(axis, row) * spread * self.noise.at(axis, row)
                    + kl(row) * (spread * spread - 1.0)
            } else {
                0.0
            }
        });
        [self.encoded.gradient(by_code), self.decoded.gradient(by_output)]
    }
}
