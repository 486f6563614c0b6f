//! The three kinds of model that can be adapted.

use safelab_numerics::network::{Adam, Network};
use safelab_numerics::{Matrix, product};
use serde::{Deserialize, Serialize};

use crate::rows::{dot, map_rows, softmax, unit_rows};

const PROMPT_SCALE: f32 = 15.0;
const ADAM_RATE: f32 = 3e-3;
const MOMENTUM: f32 = 0.9;
const DECAY: f32 = 1e-3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Model {
    /// A ReLU layer, a linear layer that gives the graph's features, and a classifier.
    Layers { weights: Network, velocity: Network },
    /// A vector for each class, compared by cosine with frozen unit features.
    Prompt { weights: Network, adam: Adam },
    /// A linear correction to the logarithms of given probabilities.
    Correction { weights: Network, adam: Adam },
}

pub struct Pass {
    /// What each layer after the first was given.
    pub hidden: Vec<Matrix>,
    pub probabilities: Matrix,
}

fn with_adam(matrix: Matrix) -> (Network, Adam) {
    let weights = Network { layers: vec![matrix] };
    let adam = Adam::new(&weights, [0.9, 0.999]);
    (weights, adam)
}

/// Makes a step of Adam move the logits about as far, whatever the number of features.
fn correction_scale(inputs: &Matrix) -> f32 {
    32.0 / (inputs.columns() as f32).sqrt()
}

impl Model {
    pub fn prompt(class_vectors: Matrix) -> Self {
        let (weights, adam) = with_adam(class_vectors);
        Self::Prompt { weights, adam }
    }

    pub fn correction(features: usize, classes: usize) -> Self {
        let (weights, adam) = with_adam(Matrix::zeros(features, classes));
        Self::Correction { weights, adam }
    }

    /// Only a correction reads the `given` probabilities.
    pub fn forward(&self, inputs: &Matrix, given: &Matrix) -> Pass {
        let mut hidden: Vec<Matrix> = Vec::new();
        let logits = match self {
            Self::Layers { weights, .. } => {
                for layer in &weights.layers {
                    let mut outputs = Matrix::default();
                    outputs.set_affine(hidden.last().unwrap_or(inputs), layer);
                    if hidden.is_empty() {
                        outputs.rectify();
                    }
                    hidden.push(outputs);
                }
                hidden.pop().expect("there are layers")
            }
            Self::Prompt { weights, .. } => {
                product(inputs, &unit_rows(weights.layers[0].clone()).transposed()).times(PROMPT_SCALE)
            }
            Self::Correction { weights, .. } => map_rows(
                product(inputs, &weights.layers[0]).times(correction_scale(inputs)),
                |row, logits| {
                    logits
                        .iter_mut()
                        .zip(given.row(row))
                        .for_each(|(logit, &p)| *logit += libm::logf(p.max(1e-12)));
                },
            ),
        };
        Pass { hidden, probabilities: softmax(logits) }
    }

    /// From the loss's derivative by the logits.
    pub fn gradient(&self, inputs: &Matrix, pass: &Pass, mut signal: Matrix) -> Network {
        let layers = match self {
            Self::Layers { weights, .. } => {
                let mut layers = vec![Matrix::default(); weights.layers.len()];
                for (index, layer) in weights.layers.iter().enumerate().skip(1).rev() {
                    layers[index].set_affine_transposed(&pass.hidden[index - 1], &signal);
                    let mut transposed = Matrix::default();
                    transposed.set_transposed(layer, layer.rows() - 1);
                    signal = product(&signal, &transposed);
                }
                signal.gate(&pass.hidden[0]);
                layers[0].set_affine_transposed(inputs, &signal);
                layers
            }
            Self::Prompt { weights, .. } => {
                vec![map_rows(product(&signal.transposed(), inputs), |class, slopes| {
                    let vector = weights.layers[0].row(class);
                    let (square, along) = (dot(vector, vector), dot(vector, slopes));
                    for (slope, value) in slopes.iter_mut().zip(vector) {
                        *slope = PROMPT_SCALE * (*slope - value * along / square) / square.sqrt();
                    }
                })]
            }
            Self::Correction { .. } => {
                vec![product(&inputs.transposed(), &signal).times(correction_scale(inputs))]
            }
        };
        Network { layers }
    }

    /// `rates` are those of the layers' SGD. The other kinds use Adam at a fixed rate.
    pub fn step(&mut self, gradient: &Network, rates: [f32; 3]) {
        match self {
            Self::Layers { weights, velocity } => {
                for (index, (layer, speed)) in weights.layers.iter_mut().zip(&mut velocity.layers).enumerate()
                {
                    *speed = std::mem::take(speed).times(MOMENTUM);
                    speed.add_scaled(1.0, &gradient.layers[index]);
                    speed.add_scaled(DECAY, layer);
                    layer.add_scaled(-rates[index], speed);
                }
            }
            Self::Prompt { weights, adam } | Self::Correction { weights, adam } => {
                adam.step(weights, gradient, ADAM_RATE)
            }
        }
    }
}
