//! A network in plain `f64`, one example at a time: what tests hold the fast kernels to.

use safelab_numerics::network::Network;

use crate::Batch;

pub fn apply(network: &Network, inputs: &[f64]) -> Vec<f64> {
    network.layers.iter().enumerate().fold(inputs.to_vec(), |values, (index, layer)| {
        let sum = |column: usize| {
            let terms = values.iter().chain(&[1.0]).zip(layer.column(column));
            let sum: f64 = terms.map(|(value, weight)| value * f64::from(weight)).sum();
            if index + 1 < network.layers.len() { sum.max(0.0) } else { sum }
        };
        (0..layer.columns()).map(sum).collect()
    })
}

/// One example's features in each of `parts`.
pub fn example(parts: &[&Batch], row: usize) -> Vec<f64> {
    parts.iter().flat_map(|part| (0..part.features()).map(|feature| part.at(feature, row).into())).collect()
}

/// The largest gap between `gradient` and central differences of `loss`, over the largest of those differences.
pub fn gradient_error(network: &Network, gradient: &Network, loss: &dyn Fn(&Network) -> f64) -> f64 {
    let (mut gap, mut size) = (0.0f64, 0.0f64);
    for (index, layer) in network.layers.iter().enumerate() {
        for (row, column) in
            (0..layer.rows()).flat_map(|row| (0..layer.columns()).map(move |column| (row, column)))
        {
            let [low, high] = [-1e-6, 1e-6].map(|change| {
                let mut moved = network.clone();
                moved.layers[index].row_mut(row)[column] += change;
                (f64::from(moved.layers[index].row(row)[column]), loss(&moved))
            });
            let slope = (high.1 - low.1) / (high.0 - low.0);
            gap = gap.max((slope - f64::from(gradient.layers[index].row(row)[column])).abs());
            size = size.max(slope.abs());
        }
    }
    gap / size
}
