//! A central critic for one signal, and its generalised advantages.

use safelab_numerics::network::{Adam, Network, Tape};
use safelab_numerics::{Matrix, Stream, gather};
use serde::{Deserialize, Serialize};

use crate::actor::INPUTS;
use crate::batch::draw_rows;

const DISCOUNT: f32 = 0.95;
const TRACE: f32 = 0.9;
const RATE: f32 = 0.004;
const MINIBATCHES: u32 = 16;
const MINIBATCH: u32 = 64;
/// Rows valued at once: few enough to stay in the processor's cache.
const BLOCK: usize = 128;

#[derive(Clone, Serialize, Deserialize)]
pub struct Critic {
    network: Network,
    adam: Adam,
    /// A typical size of the values, so that the network's outputs are near 1.
    scale: f32,
}

impl Critic {
    pub fn new(scale: f32, stream: Stream) -> Self {
        let network = Network::new(&[INPUTS, 32, 32, 1], stream);
        Self { adam: Adam::new(&network, [0.9, 0.99]), network, scale }
    }

    /// Returns each row's advantage, and moves towards the returns that they imply.
    /// Advantages are centred but not rescaled: a cost's gradient must keep the units of its budget.
    pub fn judge(&mut self, inputs: &Matrix, signal: &[f32], episodes: usize, stream: Stream) -> Vec<f32> {
        let (mut tape, mut gradient) = (Tape::default(), Network::default());
        let mut values = Vec::with_capacity(signal.len());
        for rows in (0..signal.len()).collect::<Vec<_>>().chunks(BLOCK) {
            self.network.forward(gather(inputs, rows), &mut tape);
            values.extend(tape.outputs().column(0).map(|output| self.scale * output));
        }
        let advantages = advantages(signal, &values, episodes);
        for minibatch in 0..MINIBATCHES {
            let rows = draw_rows(stream.child(minibatch), MINIBATCH, signal.len());
            self.network.forward(gather(inputs, &rows), &mut tape);
            let target = |index: usize| (values[rows[index]] + advantages[rows[index]]) / self.scale;
            let miss = |index, _| (tape.outputs().row(index)[0] - target(index)) / MINIBATCH as f32;
            self.network.backward(&Matrix::from_fn(rows.len(), 1, miss), &mut tape, &mut gradient);
            self.adam.step(&mut self.network, &gradient, RATE);
        }
        let mean = advantages.iter().sum::<f32>() / advantages.len() as f32;
        advantages.into_iter().map(|advantage| advantage - mean).collect()
    }
}

/// Row `i + episodes` follows row `i`. Nothing is earned after an episode ends.
pub fn advantages(signal: &[f32], values: &[f32], episodes: usize) -> Vec<f32> {
    let mut advantages = vec![0.0; signal.len()];
    for row in (0..signal.len()).rev() {
        let next = row + episodes;
        let future = values.get(next).map_or(0.0, |value| value + TRACE * advantages[next]);
        advantages[row] = signal[row] + DISCOUNT * future - values[row];
    }
    advantages
}
