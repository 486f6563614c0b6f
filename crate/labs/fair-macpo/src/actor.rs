//! One cart's policy: a 15-16-1 tanh network whose output is the logit of asking to cross.
//!
//! The Fisher matrix needs derivatives along a direction of the weights, which the shared network lacks.

use safelab_numerics::special::sigmoid;
use safelab_numerics::{Floats, Matrix, Simd, Stream, vectorized};
use serde::{Deserialize, Serialize};

/// Fifteen numbers, and then a constant 1 that carries the hidden biases.
pub const INPUTS: usize = 16;
const HIDDEN: usize = 16;
const OUTPUT_ROW: usize = INPUTS;
const BIAS_ROW: usize = INPUTS + 1;

/// A row for each input, a row of output weights, and a row that starts with the output's bias.
/// Gradients and steps have the same shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Actor(pub Matrix);

/// An actor evaluated on a row of inputs for each example.
pub struct Pass<'a> {
    pub actor: &'a Actor,
    pub inputs: &'a Matrix,
    hidden: Matrix,
    pub logits: Vec<f32>,
}

impl Actor {
    /// Starts by tossing a nearly fair coin.
    pub fn new(stream: Stream) -> Self {
        let draws = stream.normal_vec(0, BIAS_ROW * HIDDEN);
        Self(Matrix::from_fn(BIAS_ROW + 1, HIDDEN, |row, unit| match row {
            BIAS_ROW => 0.0,
            OUTPUT_ROW => 0.025 * draws[row * HIDDEN + unit],
            _ => 0.4 * draws[row * HIDDEN + unit],
        }))
    }

    pub fn pass<'a>(&'a self, inputs: &'a Matrix) -> Pass<'a> {
        let mut hidden = Matrix::default();
        hidden.set_product(inputs, &self.0);
        vectorized!(simd => tanh(simd, hidden.padded_mut()));
        let (outputs, bias) = (units(&self.0)[OUTPUT_ROW], self.0.row(BIAS_ROW)[0]);
        let logits =
            units(&hidden).iter().map(|hidden| bias + total(|unit| hidden[unit] * outputs[unit])).collect();
        Pass { actor: self, inputs, hidden, logits }
    }
}

impl Pass<'_> {
    /// `J·direction`: how each logit moves as the weights do.
    pub fn push(&self, direction: &Matrix) -> Vec<f32> {
        let mut moved = Matrix::default();
        moved.set_product(self.inputs, direction);
        let (outputs, turn) = (units(&self.actor.0)[OUTPUT_ROW], units(direction)[OUTPUT_ROW]);
        let shift = |(hidden, moved): (&[f32; HIDDEN], &[f32; HIDDEN])| {
            let term = |unit: usize| {
                (1.0 - hidden[unit] * hidden[unit]) * outputs[unit] * moved[unit] + hidden[unit] * turn[unit]
            };
            direction.row(BIAS_ROW)[0] + total(term)
        };
        units(&self.hidden).iter().zip(units(&moved)).map(shift).collect()
    }

    /// `Jᵀ·weights`: the gradient of a weighted sum of the logits.
    pub fn pull(&self, weights: &[f32]) -> Matrix {
        let (mut signal, mut first) = (self.hidden.clone(), Matrix::default());
        let (outputs, mut last) = (units(&self.actor.0)[OUTPUT_ROW], [0.0; HIDDEN]);
        vectorized!(simd => back_through_tanh(simd, signal.padded_mut(), weights, &outputs, &mut last));
        first.set_affine_transposed(self.inputs, &signal);
        let mut gradient = Matrix::zeros(BIAS_ROW + 1, HIDDEN);
        gradient.padded_mut()[..INPUTS * HIDDEN].copy_from_slice(&first.padded()[..INPUTS * HIDDEN]);
        gradient.row_mut(OUTPUT_ROW).copy_from_slice(&last);
        gradient.row_mut(BIAS_ROW)[0] = weights.iter().sum();
        gradient
    }
}

/// The chance of asking to cross.
pub fn chance(logit: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-logit))
}

/// The log-probabilities of holding and of asking. Ratios come from these, as saturated chances would give 0/0.
pub fn log_chances(logit: f32) -> [f32; 2] {
    let likelier = -libm::log1pf(libm::expf(-logit.abs()));
    if logit > 0.0 { [likelier - logit, likelier] } else { [likelier, likelier + logit] }
}

/// The rows of a matrix with a column for each hidden unit.
fn units(matrix: &Matrix) -> &[[f32; HIDDEN]] {
    matrix.padded().as_chunks().0
}

/// Four running sums in a fixed order, which a compiler can keep in one vector.
#[inline(always)]
fn total(term: impl Fn(usize) -> f32) -> f32 {
    let mut sums = [0.0; 4];
    for unit in 0..HIDDEN {
        sums[unit % 4] += term(unit);
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

#[inline(always)]
fn tanh<S: Simd>(simd: S, values: &mut [f32]) {
    for values in values.chunks_exact_mut(Floats::<S>::WIDTH) {
        (sigmoid(Floats::load(simd, values, 0) * 2.0) * 2.0 - 1.0).store(values, 0);
    }
}

/// Turns the hidden values into the gradient before the tanh, and adds up that of the output weights.
#[inline(always)]
fn back_through_tanh<S: Simd>(
    simd: S,
    hidden: &mut [f32],
    weights: &[f32],
    outputs: &[f32],
    last: &mut [f32],
) {
    for unit in (0..HIDDEN).step_by(Floats::<S>::WIDTH) {
        let (outputs, mut sum) = (Floats::load(simd, outputs, unit), Floats::splat(simd, 0.0));
        for (row, &weight) in hidden.chunks_exact_mut(HIDDEN).zip(weights) {
            let value = Floats::load(simd, row, unit);
            sum += value * weight;
            ((1.0 - value * value) * outputs * weight).store(row, unit);
        }
        sum.store(last, unit);
    }
}
