//! CTAF: one task's features attend to the other's, and a gate decides how much of that to add.
//!
//! Z = softmax((H W_Q)(P W_K)ᵀ / √16) P W_V, G = σ([H, Z] W_G + b_G), and H′ = H + G ⊙ Z, for own features H and
//! the partner's P. This is our reconstruction from the names in the paper's abstract.

use safelab_causal::softmax;
use safelab_numerics::network::Network;
use safelab_numerics::special::sigmoid;
use safelab_numerics::{Floats, Matrix, Simd, Stream, product, vectorized};
use serde::{Deserialize, Serialize};

use crate::expert::{CHANNELS, Reading};

const FIRST_GATE_BIAS: f32 = -2.0;
/// 1/√16.
const SHARPNESS: f32 = 0.25;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fusion {
    /// W_Q, W_K, W_V, the halves of W_G for H (with b_G) and for Z, and the head.
    pub network: Network,
    /// Otherwise G is 1.
    pub is_gated: bool,
}

pub struct Fused {
    queries: Matrix,
    keys: Matrix,
    values: Matrix,
    pub attention: Matrix,
    heard: Matrix,
    pub gates: Matrix,
    pub reading: Reading,
}

fn entrywise(mut left: Matrix, right: &Matrix, combine: impl Fn(f32, f32) -> f32) -> Matrix {
    left.padded_mut().iter_mut().zip(right.padded()).for_each(|(left, &right)| *left = combine(*left, right));
    left
}

#[inline(always)]
fn squash<S: Simd>(simd: S, values: &mut [f32]) {
    for at in (0..values.len()).step_by(Floats::<S>::WIDTH) {
        sigmoid(Floats::load(simd, values, at)).store(values, at);
    }
}

impl Fusion {
    /// With W_V at zero, it starts as the expert whose head it takes.
    pub fn new(head: &Matrix, is_gated: bool, stream: Stream) -> Self {
        let [queries, keys] =
            [0, 1].map(|index| Matrix::gaussian(CHANNELS, CHANNELS, SHARPNESS, stream.child(index)));
        let (zeros, mut gate) = (Matrix::zeros(CHANNELS, CHANNELS), Matrix::zeros(CHANNELS + 1, CHANNELS));
        gate.row_mut(CHANNELS).fill(FIRST_GATE_BIAS);
        Self {
            network: Network { layers: vec![queries, keys, zeros.clone(), gate, zeros, head.clone()] },
            is_gated,
        }
    }

    pub fn forward(&self, own: &Matrix, partner: &Matrix) -> Fused {
        let weights = &self.network.layers;
        let (queries, keys, values) =
            (product(own, &weights[0]), product(partner, &weights[1]), product(partner, &weights[2]));
        let mut attention = product(&queries, &keys.transposed()).times(SHARPNESS);
        softmax(&mut attention);
        let (heard, mut gates) = (product(&attention, &values), Matrix::default());
        gates.set_affine(own, &weights[3]);
        gates.add_scaled(1.0, &product(&heard, &weights[4]));
        match self.is_gated {
            true => vectorized!(simd => squash(simd, gates.padded_mut())),
            false => gates.padded_mut().fill(1.0),
        }
        let reading = Reading::new(
            &weights[5],
            &entrywise(gates.clone(), &heard, |gate, heard| gate * heard).plus(1.0, own),
        );
        Fused { queries, keys, values, attention, heard, gates, reading }
    }

    /// Adds the gradient of `weight` times one chain's cross-entropy. The encoders are frozen.
    pub fn add_gradient(
        &self,
        gradient: &mut Network,
        [own, partner]: [&Matrix; 2],
        label: bool,
        weight: f32,
    ) {
        let (weights, sums) = (&self.network.layers, &mut gradient.layers);
        let Fused { queries, keys, values, attention, heard, gates, reading } = self.forward(own, partner);
        let fused = reading.pull_back(&weights[5], &mut sums[5], label, weight);
        let by_gates = entrywise(
            entrywise(heard.clone(), &fused, |heard, slope| heard * slope),
            &gates,
            |slope, gate| slope * gate * (1.0 - gate),
        );
        let by_heard = entrywise(fused, &gates, |slope, gate| slope * gate)
            .plus(1.0, &product(&by_gates, &weights[4].transposed()));
        let mut by_scores = product(&by_heard, &values.transposed());
        for row in 0..by_scores.rows() {
            let mean: f32 =
                by_scores.row(row).iter().zip(attention.row(row)).map(|(slope, share)| slope * share).sum();
            by_scores
                .row_mut(row)
                .iter_mut()
                .zip(attention.row(row))
                .for_each(|(slope, share)| *slope = SHARPNESS * share * (*slope - mean));
        }
        let (turned, mut with_bias) = (partner.transposed(), Matrix::default());
        with_bias.set_affine_transposed(own, &by_gates);
        sums[0].add_scaled(1.0, &product(&own.transposed(), &product(&by_scores, &keys)));
        sums[1].add_scaled(1.0, &product(&turned, &product(&by_scores.transposed(), &queries)));
        sums[2].add_scaled(1.0, &product(&turned, &product(&attention.transposed(), &by_heard)));
        sums[3].add_scaled(1.0, &with_bias);
        sums[4].add_scaled(1.0, &product(&heard.transposed(), &by_gates));
    }
}
