//! Synthetic outputs of any size: ten Gaussian clusters, and two models that each guess on three rows in ten.

use std::rc::Rc;

use safelab_numerics::{Matrix, Stream};

use crate::rows::{map_rows, smoothed, unit_rows};
use crate::upload::Outputs;

const CLASSES: usize = 10;
const SPREAD: f32 = 2.0;

pub fn clusters(rows: usize, features: usize, seed: u32) -> Outputs {
    let stream = |purpose| Stream::new(seed, purpose);
    let centres = stream("safecut centres").normal_vec(0, CLASSES * features);
    let labels: Vec<usize> = (0..rows).map(|row| row % CLASSES).collect();
    let points = map_rows(Matrix::zeros(rows, features), |row, point| {
        let noise = stream("safecut spread").child(row as u32).normal_vec(0, features);
        for ((value, centre), noise) in point.iter_mut().zip(&centres[labels[row] * features..]).zip(noise) {
            *value = centre + SPREAD * noise;
        }
    });
    let probabilities = ["safecut target", "safecut peer"].map(stream).map(|stream| {
        let predict = |(row, &label): (u32, &usize)| match stream.uniform(2 * row) < 0.3 {
            true => stream.index(2 * row + 1, CLASSES as u32) as usize,
            false => label,
        };
        smoothed(&(0..).zip(&labels).map(predict).collect::<Vec<_>>(), CLASSES, 0.1)
    });
    let shared = Rc::new(unit_rows(points));
    Outputs { features: [shared.clone(), shared], probabilities, labels: Some(labels) }
}
