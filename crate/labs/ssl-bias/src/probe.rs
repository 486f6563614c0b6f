//! A ridge probe of the class. Its penalty is fixed, so that it cannot read a mode before that has grown.

use safelab_algebra::{Dense, plus, product, solve, transpose, widened};
use safelab_numerics::Matrix;

const PENALTY: f64 = 0.01;

/// Fits on the first embeddings and their labels, and gives the accuracy on each.
pub fn accuracies(sets: [(&Matrix, &[bool]); 2]) -> [f32; 2] {
    let (embeddings, labels) = (widened(sets[0].0), sets[0].1);
    let (turned, signs) = (
        transpose(&embeddings),
        Dense::from_shape_fn((labels.len(), 1), |(row, _)| if labels[row] { 1.0 } else { -1.0 }),
    );
    let gram =
        plus(&product(&turned, &embeddings), PENALTY * labels.len() as f64, &Dense::eye(turned.nrows()));
    let weights = solve(&gram, &product(&turned, &signs));
    sets.map(|(embeddings, labels)| {
        let scores = product(&widened(embeddings), &weights);
        scores
            .iter()
            .zip(labels)
            .filter(|&(&score, &label)| if label { score > 0.0 } else { score < 0.0 })
            .count() as f32
            / labels.len() as f32
    })
}
