//! The best that a family can do on a target. Slices do not overlap, so each keeps its own leading singular values.

use safelab_algebra::{Dense, Singular, singular_values, widened};
use safelab_engine::Stage;
use safelab_numerics::{Matrix, Stream};
use serde::{Deserialize, Serialize};

use crate::adapter::Adapter;
use crate::wiring::{Family, Wiring};

/// Singular values under this share of the largest are rounding in `f32` weights.
const RANK_TOLERANCE: f64 = 1e-5;

pub fn energy(matrix: &Matrix) -> f64 {
    matrix.entries().map(|&value| f64::from(value) * f64::from(value)).sum()
}

fn slices(wiring: Wiring, target: &Matrix) -> impl Iterator<Item = Dense> {
    let [count, rows, columns] = wiring.slices();
    let entry = move |slice, (row, column)| {
        let [row, column] = wiring.place(slice, row, column);
        f64::from(target.row(row)[column])
    };
    (0..count).map(move |slice| Dense::from_shape_fn((rows, columns), |at| entry(slice, at)))
}

/// The least relative squared error that a wiring can have, at each rank from 0 up.
#[derive(Serialize, Deserialize)]
pub struct Floors(pub Wiring, pub Matrix);

impl Stage for Floors {
    const NAME: &'static str = "sama/floors";
    type Output = Vec<f64>;

    fn run(&self) -> Vec<f64> {
        let (Self(wiring, target), [_, rows, columns]) = (self, self.0.slices());
        if wiring.family == Family::Full {
            return vec![0.0];
        }
        let (mut kept, whole) = (vec![0.0; rows.min(columns)], energy(target));
        for slice in slices(*wiring, target) {
            kept.iter_mut()
                .zip(singular_values(&slice))
                .for_each(|(kept, value)| *kept += value * value / whole);
        }
        let left = kept.iter().scan(1.0, |left: &mut f64, kept| {
            *left -= kept;
            Some(left.max(0.0))
        });
        [1.0].into_iter().chain(left).collect()
    }
}

pub fn floor_at(floors: &[f64], rank: usize) -> f64 {
    floors[rank.min(floors.len() - 1)]
}

/// The adapter that reaches the floor.
#[derive(Serialize, Deserialize)]
pub struct Best(pub Wiring, pub Matrix);

impl Stage for Best {
    const NAME: &'static str = "sama/best";
    type Output = Adapter;

    fn run(&self) -> Adapter {
        let (Self(wiring, target), mut adapter) = (self, Adapter::new(self.0, 0.0, Stream::new(0, "")));
        if wiring.family == Family::Full {
            adapter.factors.layers[0] = target.clone();
        } else if wiring.rank > 0 {
            for (index, slice) in slices(*wiring, target).enumerate() {
                let Singular { values, left, right } = Singular::leading(&slice, wiring.rank);
                for (factor, vectors) in adapter.factors.layers.iter_mut().zip([left, right]) {
                    for ((term, at), entry) in vectors.indexed_iter() {
                        let size = (values[term] / f64::from(wiring.scale)).sqrt();
                        factor.row_mut(index * wiring.rank + term)[at] = (size * entry) as f32;
                    }
                }
            }
        }
        adapter
    }
}

/// The singular values of an adapter's update, from the largest down; or none, if it is not finite.
#[derive(Serialize, Deserialize)]
pub struct Spectrum(pub Adapter);

impl Stage for Spectrum {
    const NAME: &'static str = "sama/spectrum";
    type Output = Vec<f64>;

    fn run(&self) -> Vec<f64> {
        let update = self.0.update(&self.0.wiring.places());
        if energy(&update).is_finite() { singular_values(&widened(&update)) } else { Vec::new() }
    }
}

pub fn rank(spectrum: &[f64]) -> usize {
    spectrum.iter().filter(|&&value| value > RANK_TOLERANCE * spectrum[0]).count()
}

/// exp(−Σ p ln p), where p is each singular value's share of their sum.
pub fn entropy_rank(spectrum: &[f64]) -> f64 {
    let (counted, total) = (&spectrum[..rank(spectrum)], spectrum.iter().sum::<f64>());
    let entropy: f64 = counted.iter().map(|value| -value / total * libm::log(value / total)).sum();
    if counted.is_empty() { 0.0 } else { libm::exp(entropy) }
}
