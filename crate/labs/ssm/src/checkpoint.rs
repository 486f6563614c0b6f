//! The quadrotor's pretrained networks. `cargo run --release -p safelab-ssm --example train_quadrotor` writes them.

use safelab_control::critic::{Critic, Learner};
use safelab_numerics::network::Network;

use crate::agent::Agent;
use crate::recipe::{Actor, Recipe};

/// For each layer of each network: a scale as `f32`, then the weights over that scale as `i16`.
const SAVED: &[u8] = include_bytes!("../quadrotor.bin");
/// Ten bits of each weight are kept, so that the file compresses.
const LEVELS: f32 = 511.0;

pub fn encode(agent: &Agent) -> Vec<u8> {
    let mut bytes = Vec::new();
    for layer in agent.networks().into_iter().flat_map(|network| &network.layers) {
        let scale = layer.entries().fold(0.0, |most: f32, weight| most.max(weight.abs())) / LEVELS;
        bytes.extend(scale.to_le_bytes());
        bytes.extend(layer.entries().flat_map(|weight| ((weight / scale).round() as i16).to_le_bytes()));
    }
    bytes
}

/// Fills networks of these shapes from what [`encode`] gave.
pub fn decode(shapes: &Agent, mut bytes: &[u8]) -> Agent {
    let [actor, first, second, safety] = shapes.networks().map(|shape| {
        let mut network: Network = shape.clone();
        for layer in &mut network.layers {
            let scale = f32::from_le_bytes(take(&mut bytes));
            for row in 0..layer.rows() {
                layer.row_mut(row).fill_with(|| scale * f32::from(i16::from_le_bytes(take(&mut bytes))));
            }
        }
        network
    });
    Agent {
        actor: Learner::new(actor),
        rewards: [first, second].map(Critic::of),
        safety: Critic::of(safety),
        multiplier: 0.0,
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (first, rest) = bytes.split_first_chunk().expect("the checkpoint fits the networks");
    *bytes = rest;
    *first
}

/// Keeps those of the `fresh` networks that have no counterpart: a Gaussian actor, and a cost critic.
pub fn restore(fresh: Agent, recipe: &Recipe) -> Agent {
    safelab_experiment::only_in_full_module();
    let saved = decode(&Agent::new(&Recipe { actor: Actor::Posterior, ..*recipe }, 0), SAVED);
    Agent {
        actor: if recipe.is_gaussian() { fresh.actor } else { saved.actor },
        safety: if recipe.gates().is_some() { saved.safety } else { fresh.safety },
        ..saved
    }
}
