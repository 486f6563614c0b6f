//! A small causal network over sequences of twelve tokens.
//!
//! Position t sees `h = ReLU(b[t] + Σ E[u, x[u]])` over the earlier positions u. A second ReLU layer and a softmax follow.

use safelab_numerics::network::Network;
use safelab_numerics::slices::{add, apply};
use safelab_numerics::special::exp;
use safelab_numerics::{Floats, Matrix, Simd, Stream, vectorized};
use serde::{Deserialize, Serialize};

pub const LENGTH: usize = 12;
const FIRST_EMBEDDING_SIZE: f32 = 0.1;

pub type Sequence = [u8; LENGTH];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Causal {
    /// E, with a row for each position and token; b; and the two dense layers, each with a last row of biases.
    pub network: Network,
}

/// A forward pass. Its rows go sequence by sequence, and position by position within each.
pub struct Pass<'a> {
    model: &'a Causal,
    sequences: &'a [Sequence],
    positions: &'a [usize],
    hidden: [Matrix; 2],
    pub probabilities: Matrix,
}

#[inline(always)]
fn exponentiate<S: Simd>(simd: S, values: &mut [f32]) {
    for at in (0..values.len()).step_by(Floats::<S>::WIDTH) {
        // Far smaller probabilities would make denormal gradients, which are very slow.
        exp(Floats::load(simd, values, at).max(-40.0)).store(values, at);
    }
}

/// Turns each row of logits into probabilities.
pub fn softmax(matrix: &mut Matrix) {
    for row in 0..matrix.rows() {
        let most =
            matrix.row(row).iter().fold(f32::MIN, |most, &logit| if logit > most { logit } else { most });
        apply(matrix.row_mut(row), |logit| logit - most);
    }
    vectorized!(simd => exponentiate(simd, matrix.padded_mut()));
    for row in 0..matrix.rows() {
        let scale = 1.0 / matrix.row(row).iter().sum::<f32>();
        apply(matrix.row_mut(row), |value| value * scale);
    }
}

impl Causal {
    /// Its first predictions are nearly uniform.
    pub fn new(tokens: usize, width: usize, stream: Stream) -> Self {
        let draws = stream.child(2).normal_vec(0, LENGTH * tokens * width);
        let embeddings = Matrix::from_fn(LENGTH * tokens, width, |row, column| {
            FIRST_EMBEDDING_SIZE * draws[row * width + column]
        });
        let mut network = Network::new(&[width, width, tokens], stream);
        network.layers.splice(0..0, [embeddings, Matrix::zeros(LENGTH, width)]);
        Self { network }
    }

    fn tokens(&self) -> usize {
        self.network.layers[3].columns()
    }

    /// Predicts the tokens at `positions`, which must rise, from those before each.
    pub fn forward<'a>(&'a self, sequences: &'a [Sequence], positions: &'a [usize]) -> Pass<'a> {
        let [embeddings, biases, dense, output] = &self.network.layers[..] else {
            unreachable!("it has four layers")
        };
        let (mut first, mut sum) =
            (Matrix::zeros(sequences.len() * positions.len(), biases.columns()), vec![0.0; biases.columns()]);
        for (index, sequence) in sequences.iter().enumerate() {
            let mut seen = 0;
            sum.fill(0.0);
            for (place, &position) in positions.iter().enumerate() {
                (seen..position).for_each(|earlier| {
                    add(&mut sum, embeddings.row(earlier * self.tokens() + usize::from(sequence[earlier])))
                });
                let row = first.row_mut(index * positions.len() + place);
                row.copy_from_slice(&sum);
                add(row, biases.row(position));
                seen = position;
            }
        }
        let (mut second, mut probabilities) = (Matrix::default(), Matrix::default());
        first.rectify();
        second.set_affine(&first, dense);
        second.rectify();
        probabilities.set_affine(&second, output);
        softmax(&mut probabilities);
        Pass { model: self, sequences, positions, hidden: [first, second], probabilities }
    }

    /// Draws the tokens at `positions` in turn. A draw depends only on the stream, the sequence's place and the position.
    pub fn sample(&self, sequences: &mut [Sequence], positions: &[usize], stream: Stream) {
        for &position in positions {
            let probabilities = self.forward(sequences, &[position]).probabilities;
            for (index, sequence) in sequences.iter_mut().enumerate() {
                let mut left = stream.uniform((index * LENGTH + position) as u32);
                let drawn = probabilities.row(index).iter().position(|probability| {
                    left -= probability;
                    left <= 0.0
                });
                sequence[position] = drawn.unwrap_or(self.tokens() - 1) as u8;
            }
        }
    }
}

impl Pass<'_> {
    /// The token that each row's sequence has at its position.
    pub fn token(&self, row: usize) -> usize {
        self.sequences[row / self.positions.len()][self.positions[row % self.positions.len()]].into()
    }

    /// The probability of that token.
    pub fn likelihood(&self, row: usize) -> f32 {
        self.probabilities.row(row)[self.token(row)]
    }

    /// The derivative by the logits of Σ weight(row) · −ln likelihood(row).
    pub fn surprise_slopes(&self, weight: impl Fn(usize) -> f32) -> Matrix {
        let mut slopes = self.probabilities.clone();
        for row in 0..slopes.rows() {
            let (weight, slopes) = (weight(row), slopes.row_mut(row));
            slopes[self.token(row)] -= 1.0;
            apply(slopes, |slope| slope * weight);
        }
        slopes
    }

    /// The gradient of the parameters, from that of the logits.
    pub fn gradient(&self, mut signal: Matrix) -> Network {
        let mut gradient = self.model.network.zeroed();
        for (layer, inputs) in [(3, &self.hidden[1]), (2, &self.hidden[0])] {
            gradient.layers[layer].set_affine_transposed(inputs, &signal);
            let (later, mut weights) = (std::mem::take(&mut signal), Matrix::default());
            weights.set_transposed(&self.model.network.layers[layer], inputs.columns());
            signal.set_product(&later, &weights);
            signal.gate(inputs);
        }
        let (mut sum, count) = (vec![0.0; signal.columns()], self.positions.len());
        for (index, sequence) in self.sequences.iter().enumerate() {
            sum.fill(0.0);
            for (place, &position) in self.positions.iter().enumerate().rev() {
                add(gradient.layers[1].row_mut(position), signal.row(index * count + place));
                add(&mut sum, signal.row(index * count + place));
                let first = if place == 0 { 0 } else { self.positions[place - 1] };
                (first..position).for_each(|earlier| {
                    add(
                        gradient.layers[0]
                            .row_mut(earlier * self.model.tokens() + usize::from(sequence[earlier])),
                        &sum,
                    )
                });
            }
        }
        gradient
    }
}
