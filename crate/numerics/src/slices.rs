//! Short loops over slices, which become vector instructions in every build.

use crate::unrolled;

/// WebAssembly is built for size, where only written-out groups become vectors. Other builds do best on plain loops.
const GROUP: usize = if cfg!(target_arch = "wasm32") { 4 } else { 1 };

/// Replaces each value by `change` of it and of its partner in `others`, which must be as long.
#[inline(always)]
pub fn combine(values: &mut [f32], others: &[f32], change: impl Fn(f32, f32) -> f32) {
    let (other_groups, other_rest) = others[..values.len()].as_chunks::<GROUP>();
    let (groups, rest) = values.as_chunks_mut::<GROUP>();
    for (group, &other) in groups.iter_mut().zip(other_groups) {
        let mut changed = *group;
        unrolled!(lane in GROUP => changed[lane] = change(changed[lane], other[lane]));
        *group = changed;
    }
    for (value, &other) in rest.iter_mut().zip(other_rest) {
        *value = change(*value, other);
    }
}

#[inline(always)]
pub fn apply(values: &mut [f32], change: impl Fn(f32) -> f32) {
    let (groups, rest) = values.as_chunks_mut::<GROUP>();
    for group in groups {
        unrolled!(lane in GROUP => group[lane] = change(group[lane]));
    }
    rest.iter_mut().for_each(|value| *value = change(*value));
}

#[inline]
pub fn add(sums: &mut [f32], values: &[f32]) {
    combine(sums, values, |sum, value| sum + value);
}
