//! An encoder of three leaky-ReLU layers with no biases, on the same loss. It has no closed form.

use safelab_numerics::{Matrix, Stream, product};

use crate::barlow::less_identity;
use crate::world::cross_covariance;

const WIDTH: usize = 16;
const LEAK: f32 = 0.2;

/// Each has a row for each input. Only the first starts small.
pub fn new_layers(pixels: usize, dimensions: usize, size: f32, stream: Stream) -> Vec<Matrix> {
    let usual = (2.0 / WIDTH as f32).sqrt();
    let shapes = [(pixels, WIDTH, size), (WIDTH, WIDTH, usual), (WIDTH, dimensions, usual)];
    shapes
        .into_iter()
        .zip(0..)
        .map(|((rows, columns, size), index)| Matrix::gaussian(rows, columns, size, stream.child(index)))
        .collect()
}

/// Each layer's outputs.
fn forward(layers: &[Matrix], images: &Matrix) -> Vec<Matrix> {
    let mut values: Vec<Matrix> = Vec::new();
    for layer in layers {
        let mut outputs = product(values.last().unwrap_or(images), layer);
        if values.len() + 1 < layers.len() {
            outputs.padded_mut().iter_mut().for_each(|value| *value *= if *value < 0.0 { LEAK } else { 1.0 });
        }
        values.push(outputs);
    }
    values
}

pub fn embed(layers: &[Matrix], images: &Matrix) -> Matrix {
    forward(layers, images).swap_remove(layers.len() - 1)
}

/// C over the pairs, and the loss's gradient for each layer.
pub fn correlation_and_gradient(layers: &[Matrix], views: &[Matrix; 2]) -> (Matrix, Vec<Matrix>) {
    let (passes, last) = (views.each_ref().map(|view| forward(layers, view)), layers.len() - 1);
    let correlation = cross_covariance(&passes.each_ref().map(|values| values[last].clone()));
    let error = less_identity(correlation.clone()).times(2.0 / views[0].rows() as f32);
    let mut gradient: Vec<Matrix> =
        layers.iter().map(|layer| Matrix::zeros(layer.rows(), layer.columns())).collect();
    for view in 0..2 {
        let (mut signal, mut part) = (product(&passes[1 - view][last], &error), Matrix::default());
        for index in (0..=last).rev() {
            let inputs = if index == 0 { &views[view] } else { &passes[view][index - 1] };
            part.set_affine_transposed(inputs, &signal);
            part.reshape(inputs.columns(), signal.columns());
            gradient[index].add_scaled(1.0, &part);
            if index > 0 {
                signal = product(&signal, &layers[index].transposed());
                signal
                    .padded_mut()
                    .iter_mut()
                    .zip(inputs.padded())
                    .for_each(|(slope, &value)| *slope *= if value < 0.0 { LEAK } else { 1.0 });
            }
        }
    }
    (correlation, gradient)
}
