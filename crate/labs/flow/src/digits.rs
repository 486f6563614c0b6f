//! The shipped parts of the digits preset, which `examples/train_digits.rs` reproduces.
//!
//! The images are from "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
//! (UCI Machine Learning Repository, CC BY 4.0).

use std::sync::LazyLock;

use safelab_numerics::Matrix;
use safelab_numerics::network::Network;
use safelab_numerics::stats::argmax;

use crate::meanflow::{Head, Model};

pub const SIDE: usize = 8;
pub const PIXELS: usize = SIDE * SIDE;
/// The ten digits, and then "not a digit".
pub const CLASSES: usize = 11;
/// How sure the judge must be of a digit for an image to count as legible.
pub const LEGIBLE: f32 = 0.8;

/// Each image's ink levels from 0 to 16, and then its digit.
/// The bytes of a file that only the full module holds.
macro_rules! bundled {
    ($name:literal) => {{
        safelab_experiment::only_in_full_module();
        include_bytes!(concat!("../digits/", $name))
    }};
}

pub static GENERATOR: LazyLock<Model> =
    LazyLock::new(|| Model { network: unpack(bundled!("generator.bin")), head: Head::CleanPoint });

/// A classifier that has seen none of [`images`], which are all that the verifier knows.
static JUDGE: LazyLock<Network> = LazyLock::new(|| unpack(bundled!("judge.bin")));

/// Maps ink levels to −1…1.
pub fn pixel(level: u8) -> f32 {
    f32::from(level) / 8.0 - 1.0
}

/// A third of the data set: the mixture's centres, each with its digit.
pub fn images() -> impl Iterator<Item = ([f32; PIXELS], u8)> {
    bundled!("images.bin")
        .chunks_exact(PIXELS + 1)
        .map(|row| (std::array::from_fn(|at| pixel(row[at])), row[PIXELS]))
}

pub fn labels() -> impl Iterator<Item = u8> {
    bundled!("images.bin").chunks_exact(PIXELS + 1).map(|row| row[PIXELS])
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// The likeliest of the ten digits.
    pub digit: u8,
    pub legible: bool,
}

/// The judge's opinion of each image, seen as it is shown: with its pixels clamped.
pub fn read(images: &Matrix) -> Vec<Reading> {
    let mut rows = images.transposed();
    rows.padded_mut().iter_mut().for_each(|value| *value = value.clamp(-1.0, 1.0));
    let logits = JUDGE.apply(rows);
    let reading = |image| {
        let chances = softmax(logits.row(image));
        let digit = argmax(10, |digit| chances[digit]);
        Reading { digit: digit as u8, legible: chances[digit] >= LEGIBLE }
    };
    (0..logits.rows()).map(reading).collect()
}

pub fn softmax(logits: &[f32]) -> [f32; CLASSES] {
    let top = logits.iter().fold(f32::MIN, |top, &logit| if logit > top { logit } else { top });
    let weights: [f32; CLASSES] = std::array::from_fn(|class| libm::expf(logits[class] - top));
    let total: f32 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

/// Each layer is its number of rows and of columns, then for each row an `f32` scale and 8-bit weights.
pub fn pack(network: &Network) -> Vec<u8> {
    let mut bytes = Vec::new();
    for layer in &network.layers {
        bytes.extend(
            [layer.rows(), layer.columns()].map(|size| u8::try_from(size).expect("layers are small")),
        );
        for row in (0..layer.rows()).map(|row| layer.row(row)) {
            let scale =
                row.iter().fold(f32::MIN_POSITIVE, |largest, weight| largest.max(weight.abs())) / 127.0;
            bytes.extend(scale.to_le_bytes());
            bytes.extend(row.iter().map(|weight| (weight / scale).round() as i8 as u8));
        }
    }
    bytes
}

fn unpack(mut bytes: &[u8]) -> Network {
    let mut layers = Vec::new();
    while let &[rows, columns, ref rest @ ..] = bytes {
        let (rows, columns) = (usize::from(rows), usize::from(columns));
        layers.push(Matrix::from_fn(rows, columns, |row, column| {
            let (scale, weights) =
                rest[row * (4 + columns)..].split_first_chunk().expect("a row has a scale");
            f32::from_le_bytes(*scale) * f32::from(weights[column] as i8)
        }));
        bytes = &rest[rows * (4 + columns)..];
    }
    Network { layers }
}
