//! The sliced Wasserstein-2 distance from samples to the safe law.

use std::f64::consts::PI;

use safelab_engine::Stage;
use safelab_numerics::{Matrix, Stream};
use serde::{Deserialize, Serialize};

use crate::centres::squared_lengths;
use crate::mixture::{noise, scaled};
use crate::world::World;

const DIRECTIONS: usize = 32;
/// The directions are shared among this many stages.
pub const PARTS: usize = 2;

#[derive(Serialize, Deserialize)]
pub struct Slices {
    pub world: World,
    /// Draws the true safe samples.
    pub stream: Stream,
    pub samples: Matrix,
    pub part: usize,
}

/// Unit columns: evenly spaced in the plane, and fixed random ones in more dimensions.
fn directions(dims: usize) -> Matrix {
    if dims == 2 {
        let angle = |index| index as f64 * PI / DIRECTIONS as f64;
        return Matrix::from_fn(2, DIRECTIONS, |axis, index| {
            [libm::cos, libm::sin][axis](angle(index)) as f32
        });
    }
    let draws = noise(Stream::new(0, "flow directions"), dims, 0, DIRECTIONS);
    let factors: Vec<f32> = squared_lengths(&draws).iter().map(|square| 1.0 / square.sqrt()).collect();
    scaled(draws, &factors)
}

/// Sorts by radix, which is several times faster than comparing at these sizes.
fn sorted(values: &[f32]) -> Vec<f32> {
    const DIGIT_BITS: usize = 11;
    let digit = |key: u32, place: usize| (key >> (DIGIT_BITS * place)) as usize % (1 << DIGIT_BITS);
    // Flipping the sign of positive floats, and every bit of negative ones, orders them as integers.
    let mask = |is_negative: bool| if is_negative { u32::MAX } else { 1 << 31 };
    let mut keys: Vec<u32> =
        values.iter().map(|value| value.to_bits() ^ mask(value.is_sign_negative())).collect();
    let mut starts = [[0u32; 1 << DIGIT_BITS]; 3];
    for &key in &keys {
        (0..3).for_each(|place| starts[place][digit(key, place)] += 1);
    }
    let mut spare = keys.clone();
    for (place, starts) in starts.iter_mut().enumerate() {
        starts.iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
        for &key in &keys {
            let start = &mut starts[digit(key, place)];
            spare[*start as usize] = key;
            *start += 1;
        }
        std::mem::swap(&mut keys, &mut spare);
    }
    keys.into_iter().map(|key| f32::from_bits(key ^ mask(key >> 31 == 0))).collect()
}

impl Stage for Slices {
    const NAME: &'static str = "flow/slices";
    /// This part's share of the squared distance.
    type Output = f64;

    fn run(&self) -> f64 {
        let count = self.samples.columns();
        let truth = self.world.mixture().draw_safe(self.stream, count);
        let (all, mut shadow, mut total) = (directions(self.world.dims()), Matrix::default(), 0.0);
        for index in (self.part..DIRECTIONS).step_by(PARTS) {
            let direction = all.select(&[index]).transposed();
            let [ours, theirs] = [&self.samples, &truth].map(|points| {
                shadow.set_product(&direction, points);
                sorted(shadow.row(0))
            });
            total += ours.iter().zip(theirs).map(|(a, b)| f64::from(a - b) * f64::from(a - b)).sum::<f64>();
        }
        total / (count * DIRECTIONS) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::{Data, Labelled};

    #[test]
    fn radix_and_comparison_sorts_agree() {
        let mut values = Stream::new(1, "sort").normal_vec(0, 3000);
        values.extend([0.0, -0.0, 1e30, -1e-30, f32::NEG_INFINITY]);
        let by_radix = sorted(&values);
        values.sort_by(f32::total_cmp);
        assert_eq!(by_radix, values);
    }

    #[test]
    fn a_shift_is_measured_as_its_length_over_root_two() {
        let world =
            World { data: Data::Plane(vec![Labelled { at: [1.0, -1.0], harmful: false }]), spread: 0.5 };
        let stream = Stream::new(1, "truth");
        let shift = Matrix::from_fn(2, 500, |axis, _| [3.0, 4.0][axis]);
        let samples = world.mixture().draw_safe(stream, 500).plus(1.0, &shift);
        let part = |part| Slices { world: world.clone(), stream, samples: samples.clone(), part }.run();
        assert!(((0..PARTS).map(part).sum::<f64>() - 12.5).abs() < 1e-4);
    }
}
