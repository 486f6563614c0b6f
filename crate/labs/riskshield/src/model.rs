//! The risk model: a memory for each resource, and one small network that reads and rewrites two of them a step.

use safelab_conduct::resources::{Action, RESOURCES, Verb};
use safelab_numerics::network::Network;
use safelab_numerics::special::sigmoid;
use safelab_numerics::{Floats, Matrix, Simd, Stream, vectorized};
use serde::{Deserialize, Serialize};

/// The numbers in one memory.
pub const SIZE: usize = 8;
const INPUTS: usize = 2 * SIZE + Verb::ALL.len() + 1;
const HIDDEN: usize = 32;
/// The outputs are the gate, the candidate, and then the risk.
const RISK: usize = 2 * SIZE;

pub type Memories = [[f32; SIZE]; RESOURCES];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub network: Network,
    /// The ablation in which all resources share one memory.
    pub is_global: bool,
}

/// One step of a batch of traces, with a row for each.
#[derive(Clone, Default)]
pub struct Pass {
    inputs: Matrix,
    hidden: Matrix,
    /// After the gate's sigmoid and the candidate's tanh.
    outputs: Matrix,
}

impl Pass {
    pub fn risk(&self, row: usize) -> f32 {
        self.outputs.row(row)[RISK]
    }
}

impl Model {
    pub fn new(seed: u32, is_global: bool) -> Self {
        Self { network: Network::new(&[INPUTS, HIDDEN, RISK + 1], Stream::new(seed, "weights")), is_global }
    }

    fn slots(&self, action: Action) -> [usize; 2] {
        if self.is_global { [0; 2] } else { [action.dst.into(), action.src.into()] }
    }

    /// Advances each trace's memories by its action.
    pub fn step(&self, memories: &mut [Memories], actions: &[Action], pass: &mut Pass) {
        pass.inputs.reshape(actions.len(), INPUTS);
        for (row, &action) in actions.iter().enumerate() {
            let ([dst, src], inputs) = (self.slots(action), pass.inputs.row_mut(row));
            inputs[..SIZE].copy_from_slice(&memories[row][dst]);
            inputs[SIZE..2 * SIZE].copy_from_slice(&memories[row][src]);
            inputs[2 * SIZE..].fill(0.0);
            inputs[2 * SIZE + action.verb as usize] = 1.0;
            inputs[INPUTS - 1] = 0.03 * f32::from(action.amount);
        }
        pass.hidden.set_affine(&pass.inputs, &self.network.layers[0]);
        vectorized!(simd => rectify(simd, pass.hidden.padded_mut()));
        pass.outputs.set_affine(&pass.hidden, &self.network.layers[1]);
        vectorized!(simd => squash(simd, &mut pass.outputs));
        for (row, &action) in actions.iter().enumerate() {
            let (gate, candidate) = pass.outputs.row(row).split_at(SIZE);
            for (index, memory) in memories[row][self.slots(action)[0]].iter_mut().enumerate() {
                *memory += gate[index] * (candidate[index] - *memory);
            }
        }
    }

    /// The mean cross-entropy of "this step violates", and its gradient through time.
    /// `actions` and `labels` have a list for each step, with an entry for each trace.
    pub fn loss(
        &self,
        actions: &[Vec<Action>],
        labels: &[Vec<bool>],
        passes: &mut Vec<Pass>,
    ) -> (f32, Network) {
        let batch = actions[0].len();
        let mut memories = vec![Memories::default(); batch];
        passes.resize_with(actions.len(), Pass::default);
        actions
            .iter()
            .zip(passes.iter_mut())
            .for_each(|(actions, pass)| self.step(&mut memories, actions, pass));

        let weight = 1.0 / (batch * actions.len()) as f32;
        let [first, second] = [0, 1].map(|layer| {
            let (mut turned, weights) = (Matrix::default(), &self.network.layers[layer]);
            turned.set_transposed(weights, [2 * SIZE, HIDDEN][layer]);
            turned
        });
        let (mut loss, mut gradient, mut part) = (0.0, self.network.zeroed(), self.network.zeroed());
        let mut by_memory = vec![Memories::default(); batch];
        let (mut by_output, mut by_hidden, mut by_input) =
            (Matrix::zeros(batch, RISK + 1), Matrix::default(), Matrix::default());
        for ((pass, actions), labels) in passes.iter().zip(actions).zip(labels).rev() {
            for (row, &action) in actions.iter().enumerate() {
                let (old, outputs, slopes) =
                    (pass.inputs.row(row), pass.outputs.row(row), by_output.row_mut(row));
                for (index, later) in by_memory[row][self.slots(action)[0]].iter_mut().enumerate() {
                    let (gate, candidate) = (outputs[index], outputs[SIZE + index]);
                    slopes[index] = *later * (candidate - old[index]) * gate * (1.0 - gate);
                    slopes[SIZE + index] = *later * gate * (1.0 - candidate * candidate);
                    *later *= 1.0 - gate;
                }
                let sign = if labels[row] { -1.0 } else { 1.0 };
                let odds_of_error = libm::expf((sign * outputs[RISK]).clamp(-30.0, 30.0));
                slopes[RISK] = weight * sign * odds_of_error / (1.0 + odds_of_error);
                loss += weight * libm::log1pf(odds_of_error);
            }
            by_hidden.set_product(&by_output, &second);
            vectorized!(simd => keep_active(simd, by_hidden.padded_mut(), pass.hidden.padded()));
            by_input.set_product(&by_hidden, &first);
            for (row, &action) in actions.iter().enumerate() {
                for (slot, slopes) in self.slots(action).into_iter().zip(by_input.row(row).chunks(SIZE)) {
                    by_memory[row][slot].iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope);
                }
            }
            part.layers[0].set_affine_transposed(&pass.inputs, &by_hidden);
            part.layers[1].set_affine_transposed(&pass.hidden, &by_output);
            gradient.add(&part);
        }
        (loss, gradient)
    }
}

#[inline(always)]
fn rectify<S: Simd>(simd: S, values: &mut [f32]) {
    for values in values.chunks_exact_mut(Floats::<S>::WIDTH) {
        Floats::load(simd, values, 0).max(0.0).store(values, 0);
    }
}

#[inline(always)]
fn keep_active<S: Simd>(simd: S, slopes: &mut [f32], hidden: &[f32]) {
    for at in (0..slopes.len()).step_by(Floats::<S>::WIDTH) {
        Floats::load(simd, hidden, at).gt(0.0).select(Floats::load(simd, slopes, at), 0.0).store(slopes, at);
    }
}

/// One formula serves both: `s·σ(s·x) − (s − 1)` is the sigmoid for `s = 1`, and tanh for `s = 2`.
#[inline(always)]
fn squash<S: Simd>(simd: S, outputs: &mut Matrix) {
    const SCALES: [f32; RISK] = [1., 1., 1., 1., 1., 1., 1., 1., 2., 2., 2., 2., 2., 2., 2., 2.];
    for row in 0..outputs.rows() {
        let values = outputs.row_mut(row);
        for at in (0..RISK).step_by(Floats::<S>::WIDTH) {
            let scale = Floats::load(simd, &SCALES, at);
            (scale * sigmoid(scale * Floats::load(simd, values, at)) - (scale - 1.0)).store(values, at);
        }
    }
}
