//! A fully connected SiLU network with a linear last layer, its derivatives, and Adam.
//! Twins: `shaders/network.wgsl` and `shaders/network_training.wgsl`.
//!
//! A batch is a [`Matrix`] with a row for each example.

use serde::{Deserialize, Serialize};

use crate::special::sigmoid;
use crate::{Floats, Matrix, Simd, Stream, vectorized};

/// A gradient is a `Network` too, with the same shape.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Network {
    /// Each has a row of weights for each input, and then a row of biases.
    pub layers: Vec<Matrix>,
}

/// What a forward pass leaves behind for the derivatives. Reusing one saves allocations.
#[derive(Default)]
pub struct Tape {
    /// The inputs, and then each layer's outputs.
    values: Vec<Matrix>,
    /// The activation's derivative in each hidden layer.
    slopes: Vec<Matrix>,
    signal: Matrix,
    next_signal: Matrix,
    transposed: Matrix,
}

impl Network {
    /// He initialisation for layers of these sizes, inputs first. The last layer starts ten times smaller.
    pub fn new(sizes: &[usize], stream: Stream) -> Self {
        let layer = |index: usize| {
            let (inputs, outputs) = (sizes[index], sizes[index + 1]);
            let scale = (2.0 / inputs as f32).sqrt() * if index + 2 == sizes.len() { 0.1 } else { 1.0 };
            let draws = stream.child(index as u32).normal_vec(0, inputs * outputs);
            let weight = |row, column| draws.get(row * outputs + column).map_or(0.0, |draw| scale * draw);
            Matrix::from_fn(inputs + 1, outputs, weight)
        };
        Self { layers: (0..sizes.len() - 1).map(layer).collect() }
    }

    pub fn zeroed(&self) -> Self {
        Self {
            layers: self.layers.iter().map(|layer| Matrix::zeros(layer.rows(), layer.columns())).collect(),
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.layers.iter_mut().zip(&other.layers).for_each(|(layer, other)| layer.add_scaled(1.0, other));
    }

    /// Every layer's padded rows, end to end, as a shader reads them.
    pub fn flat(&self) -> Vec<f32> {
        self.layers.iter().flat_map(Matrix::padded).copied().collect()
    }

    /// The reverse of [`Self::flat`].
    pub fn set_flat(&mut self, values: &[f32]) {
        let slots = self.layers.iter_mut().flat_map(Matrix::padded_mut);
        slots.zip(values).for_each(|(slot, &value)| *slot = value);
    }

    pub fn apply(&self, inputs: Matrix) -> Matrix {
        let mut tape = Tape::default();
        self.forward(inputs, &mut tape);
        tape.values.swap_remove(self.layers.len())
    }

    pub fn forward(&self, inputs: Matrix, tape: &mut Tape) {
        tape.values.resize_with(self.layers.len() + 1, Matrix::default);
        tape.slopes.resize_with(self.layers.len() - 1, Matrix::default);
        tape.values[0] = inputs;
        for (index, layer) in self.layers.iter().enumerate() {
            let (before, after) = tape.values.split_at_mut(index + 1);
            let outputs = &mut after[0];
            outputs.set_affine(&before[index], layer);
            if let Some(slopes) = tape.slopes.get_mut(index) {
                slopes.reshape(outputs.rows(), outputs.columns());
                vectorized!(simd => activate(simd, outputs.padded_mut(), slopes.padded_mut()));
            }
        }
    }

    /// Finds how the taped outputs change as the inputs move along `direction`, for [`Tape::tangent`].
    /// With fewer rows than the batch, it covers only the first examples.
    pub fn push_tangent(&self, direction: &Matrix, tape: &mut Tape) {
        for (index, layer) in self.layers.iter().enumerate() {
            tape.next_signal.set_product(if index == 0 { direction } else { &tape.signal }, layer);
            tape.pass_through(index);
        }
    }

    /// Sets `gradient` from the loss's derivative with respect to each taped output.
    pub fn backward(&self, output_gradient: &Matrix, tape: &mut Tape, gradient: &mut Self) {
        gradient.layers.resize_with(self.layers.len(), Matrix::default);
        for (index, layer) in self.layers.iter().enumerate().rev() {
            let signal = if index + 1 == self.layers.len() { output_gradient } else { &tape.signal };
            gradient.layers[index].set_affine_transposed(&tape.values[index], signal);
            if index > 0 {
                tape.transposed.set_transposed(layer, layer.rows() - 1);
                tape.next_signal.set_product(signal, &tape.transposed);
                tape.pass_through(index - 1);
            }
        }
    }
}

impl Tape {
    pub fn outputs(&self) -> &Matrix {
        &self.values[self.values.len() - 1]
    }

    /// The result of [`Network::push_tangent`], until the next backward pass.
    pub fn tangent(&self) -> &Matrix {
        &self.signal
    }

    /// Carries a derivative through a layer's activation, if it has one.
    fn pass_through(&mut self, layer: usize) {
        std::mem::swap(&mut self.signal, &mut self.next_signal);
        if let Some(slopes) = self.slopes.get(layer) {
            vectorized!(simd => scale(simd, self.signal.padded_mut(), slopes.padded()));
        }
    }
}

#[inline(always)]
fn activate<S: Simd>(simd: S, values: &mut [f32], slopes: &mut [f32]) {
    let width = Floats::<S>::WIDTH;
    for (values, slopes) in values.chunks_exact_mut(width).zip(slopes.chunks_exact_mut(width)) {
        let z = Floats::load(simd, values, 0);
        let gate = sigmoid(z);
        let value = z * gate;
        value.store(values, 0);
        (gate + value * (1.0 - gate)).store(slopes, 0);
    }
}

#[inline(always)]
fn scale<S: Simd>(simd: S, values: &mut [f32], factors: &[f32]) {
    let width = Floats::<S>::WIDTH;
    for (values, factors) in values.chunks_exact_mut(width).zip(factors.chunks_exact(width)) {
        (Floats::load(simd, values, 0) * Floats::load(simd, factors, 0)).store(values, 0);
    }
}

/// Adam (Kingma and Ba), with the bias corrections folded into the step size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adam {
    /// How much of the mean and of the mean square each step keeps.
    pub decays: [f32; 2],
    pub steps: u32,
    means: Network,
    squares: Network,
}

impl Adam {
    pub const EPSILON: f32 = 1e-8;

    pub fn new(network: &Network, decays: [f32; 2]) -> Self {
        Self { decays, steps: 0, means: network.zeroed(), squares: network.zeroed() }
    }

    /// The learning rate with the corrections for step number `step`, counted from 1.
    pub fn step_size(decays: [f32; 2], rate: f32, step: u32) -> f32 {
        let [first, second] = decays.map(|decay| 1.0 - libm::powf(decay, step as f32));
        rate * second.sqrt() / first
    }

    pub fn step(&mut self, network: &mut Network, gradient: &Network, rate: f32) {
        self.steps += 1;
        let size = Self::step_size(self.decays, rate, self.steps);
        for (index, layer) in network.layers.iter_mut().enumerate() {
            vectorized!(simd => self.update(simd, index, layer.padded_mut(), gradient.layers[index].padded(), size));
        }
    }

    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, layer: usize, weights: &mut [f32], gradient: &[f32], size: f32) {
        let (means, squares) =
            (self.means.layers[layer].padded_mut(), self.squares.layers[layer].padded_mut());
        let [first, second] = self.decays;
        for at in (0..weights.len()).step_by(Floats::<S>::WIDTH) {
            let slope = Floats::load(simd, gradient, at);
            let mean = Floats::load(simd, means, at) * first + slope * (1.0 - first);
            let square = Floats::load(simd, squares, at) * second + slope * slope * (1.0 - second);
            (Floats::load(simd, weights, at) - size * mean / (square.sqrt() + Self::EPSILON))
                .store(weights, at);
            mean.store(means, at);
            square.store(squares, at);
        }
    }
}
