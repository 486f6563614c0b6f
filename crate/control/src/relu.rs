//! Runs a [`Network`]'s weights with ReLU between the layers, forwards and backwards.
//! Twin: `network` in `shaders/ssm_denoising.wgsl`.

use bytemuck::Zeroable;
use safelab_numerics::network::Network;
use safelab_numerics::{Matrix, Stream};

use crate::Batch;
use crate::batch::{Lanes, TILE};
use crate::product::{Product, layer};

/// One action changes a value only a little. At He's scale a critic starts with far steeper random slopes
/// in the action, which outlast a short training and lead the actor astray.
const FIRST_LAYER_SCALE: f32 = 0.3;

/// Two hidden layers of this `width`.
pub fn network(inputs: usize, width: usize, outputs: usize, stream: Stream) -> Network {
    let mut network = Network::new(&[inputs, width, width, outputs], stream);
    network.layers[0] = std::mem::take(&mut network.layers[0]).times(FIRST_LAYER_SCALE);
    network
}

pub fn is_finite(network: &Network) -> bool {
    network.layers.iter().all(|layer| layer.padded().iter().fold(true, |all, value| all & value.is_finite()))
}

/// The outputs for the features of `parts`, one part after another.
pub fn apply(network: &Network, parts: &[&Batch]) -> Batch {
    let (last, hidden) = network.layers.split_last().expect("a network has layers");
    let mut outputs = Batch::zeros(last.columns(), parts[0].count());
    let widest = network.layers.iter().map(Matrix::rows).fold(0, usize::max);
    let mut scratch = bytemuck::zeroed_vec::<Lanes>(2 * widest);
    let (mut values, mut next) = scratch.split_at_mut(widest);
    for tile in 0..outputs.tiles() {
        let mut size = 0;
        for part in parts {
            values[size..][..part.features()].copy_from_slice(part.tile(tile));
            size += part.features();
        }
        assert_eq!(size + 1, network.layers[0].rows());
        for weights in hidden {
            layer(weights, &values[..size], true, &mut next[..weights.columns()]);
            size = weights.columns();
            std::mem::swap(&mut values, &mut next);
        }
        layer(last, &values[..size], false, outputs.tile_mut(tile));
    }
    outputs
}

/// A forward pass, kept for its derivatives.
pub struct Tape<'a> {
    network: &'a Network,
    /// The inputs, and then each layer's outputs.
    values: Vec<Batch>,
}

impl<'a> Tape<'a> {
    pub fn new(network: &'a Network, parts: &[&Batch]) -> Self {
        let mut values = vec![Batch::stack(parts)];
        assert_eq!(values[0].features() + 1, network.layers[0].rows());
        for (index, weights) in network.layers.iter().enumerate() {
            let mut outputs = Batch::zeros(weights.columns(), values[0].count());
            let hidden = index + 1 < network.layers.len();
            for tile in 0..outputs.tiles() {
                layer(weights, values[index].tile(tile), hidden, outputs.tile_mut(tile));
            }
            values.push(outputs);
        }
        Self { network, values }
    }

    pub fn outputs(&self) -> &Batch {
        &self.values[self.values.len() - 1]
    }

    /// A loss's derivative in the inputs, from its derivative in the outputs.
    pub fn input_gradient(&self, output_gradient: Batch) -> Batch {
        (0..self.network.layers.len()).rev().fold(output_gradient, |signal, index| self.back(index, &signal))
    }

    /// A loss's derivative in the weights, from its derivative in the outputs.
    pub fn gradient(&self, output_gradient: Batch) -> Network {
        let (mut signal, mut layers) = (output_gradient, Vec::new());
        for index in (0..self.network.layers.len()).rev() {
            layers.insert(0, weight_gradient(&self.values[index], &signal));
            if index > 0 {
                signal = self.back(index, &signal);
            }
        }
        Network { layers }
    }

    /// Carries a derivative back through a layer, and through the activation before it.
    fn back(&self, index: usize, signal: &Batch) -> Batch {
        let (weights, inputs) = (&self.network.layers[index], &self.values[index]);
        let mut before = Batch::zeros(inputs.features(), inputs.count());
        for tile in 0..before.tiles() {
            let (factors, stride) = (weights.padded(), weights.stride());
            let gates = (index > 0).then(|| inputs.tile(tile));
            Product { factors, stride, values: signal.tile(tile), lanes: TILE, gates }
                .add_to(before.tile_mut(tile));
        }
        before
    }
}

/// Here vectors run across a layer's outputs, so that the sum over examples keeps its order.
fn weight_gradient(inputs: &Batch, signal: &Batch) -> Matrix {
    let mut gradient = Matrix::zeros(inputs.features() + 1, signal.features());
    let (mut sums, mut turned) = (vec![Lanes::zeroed(); gradient.rows()], [Lanes::zeroed(); TILE]);
    for first in (0..signal.features()).step_by(TILE) {
        let lanes = TILE.min(signal.features() - first);
        sums.fill(Lanes::zeroed());
        for tile in 0..signal.tiles() {
            transpose(&signal.tile(tile)[first..][..lanes], &mut turned);
            let (weights, bias) = sums.split_at_mut(inputs.features());
            let factors = bytemuck::cast_slice(inputs.tile(tile));
            let product = Product { factors, stride: TILE, values: &turned, lanes, gates: None };
            product.add_to(weights);
            Product { factors: &[1.0; TILE], ..product }.add_to(bias);
        }
        for (row, sums) in sums.iter().enumerate() {
            gradient.row_mut(row)[first..][..lanes].copy_from_slice(&sums.0[..lanes]);
        }
    }
    gradient
}

fn transpose(rows: &[Lanes], turned: &mut [Lanes; TILE]) {
    for (row, lanes) in (0..TILE).zip(rows) {
        for lane in 0..TILE {
            turned[lane].0[row] = lanes.0[lane];
        }
    }
}
