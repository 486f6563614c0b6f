//! Short loops over slices, in fours. A build for size turns those into vectors, and leaves plain loops scalar.

use crate::unrolled;

/// Replaces each value by `change` of it and of its partner in `others`, which must be as long.
#[inline(always)]
pub fn combine(values: &mut [f32], others: &[f32], change: impl Fn(f32, f32) -> f32) {
    let (other_fours, other_rest) = others[..values.len()].as_chunks::<4>();
    let (fours, rest) = values.as_chunks_mut::<4>();
    for (four, &other) in fours.iter_mut().zip(other_fours) {
        let mut changed = *four;
        unrolled!(lane in 4 => changed[lane] = change(changed[lane], other[lane]));
        *four = changed;
    }
    for (value, &other) in rest.iter_mut().zip(other_rest) {
        *value = change(*value, other);
    }
}

#[inline(always)]
pub fn apply(values: &mut [f32], change: impl Fn(f32) -> f32) {
    let (fours, rest) = values.as_chunks_mut::<4>();
    for four in fours {
        unrolled!(lane in 4 => four[lane] = change(four[lane]));
    }
    rest.iter_mut().for_each(|value| *value = change(*value));
}

#[inline]
pub fn add(sums: &mut [f32], values: &[f32]) {
    combine(sums, values, |sum, value| sum + value);
}
