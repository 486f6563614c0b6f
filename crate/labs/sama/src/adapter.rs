//! An adapter's factors: the update that they make, and their gradients.

use safelab_algebra::{Dense, widened};
use safelab_numerics::network::Network;
use safelab_numerics::slices::combine;
use safelab_numerics::{Matrix, Stream};
use serde::{Deserialize, Serialize};

use crate::wiring::{Family, Wiring};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adapter {
    pub wiring: Wiring,
    /// L and R, each with a row for every unit. Full fine-tuning has ΔW alone.
    pub factors: Network,
}

fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    combine(sums, values, |sum, value| sum + factor * value);
}

impl Adapter {
    /// L is zero, so that ΔW is. R is Gaussian, with a variance of `spread`² over the inputs that a block reads.
    pub fn new(wiring: Wiring, spread: f32, stream: Stream) -> Self {
        let [_, rows, columns] = wiring.slices();
        let inputs = if wiring.family == Family::Lora { columns } else { wiring.blocks.n2 };
        let layers = match wiring.family {
            Family::Full => vec![Matrix::zeros(rows, columns)],
            _ => vec![
                Matrix::zeros(wiring.units(), rows),
                Matrix::gaussian(wiring.units(), columns, spread / (inputs as f32).sqrt(), stream),
            ],
        };
        Self { wiring, factors: Network { layers } }
    }

    /// With both factors Gaussian, which gives a family its generic rank.
    pub fn random(wiring: Wiring, stream: Stream) -> Self {
        let mut adapter = Self::new(wiring, 1.0, stream);
        let first = &mut adapter.factors.layers[0];
        *first = Matrix::gaussian(first.rows(), first.columns(), 1.0, stream.child(1));
        adapter
    }

    /// ΔW. `places` are the wiring's.
    pub fn update(&self, places: &[[usize; 2]]) -> Matrix {
        let [left, right] = &self.factors.layers[..] else { return self.factors.layers[0].clone() };
        let (Wiring { rank, scale, blocks, .. }, [_, rows, columns]) = (self.wiring, self.wiring.slices());
        let (mut update, mut line) = (Matrix::zeros(blocks.size()[0], blocks.size()[1]), vec![0.0; columns]);
        for (index, places) in places.chunks_exact(columns).enumerate() {
            line.fill(0.0);
            for unit in index / rows * rank..(index / rows + 1) * rank {
                add_scaled(&mut line, scale * left.row(unit)[index % rows], right.row(unit));
            }
            places.iter().zip(&line).for_each(|(&[row, column], &value)| update.row_mut(row)[column] = value);
        }
        update
    }

    /// The gradient of the factors, from that of ΔW.
    pub fn pull_back(&self, places: &[[usize; 2]], slopes: Matrix) -> Network {
        let [left, right] = &self.factors.layers[..] else { return Network { layers: vec![slopes] } };
        let (Wiring { rank, scale, .. }, [_, rows, columns]) = (self.wiring, self.wiring.slices());
        let (mut gradient, mut slice) = (self.factors.zeroed(), vec![0.0; rows * columns]);
        let mut turned = slice.clone();
        for (index, places) in places.chunks_exact(rows * columns).enumerate() {
            for (row, places) in places.chunks_exact(columns).enumerate() {
                for (column, &[y, x]) in places.iter().enumerate() {
                    slice[row * columns + column] = scale * slopes.row(y)[x];
                    turned[column * rows + row] = slice[row * columns + column];
                }
            }
            for unit in index * rank..(index + 1) * rank {
                for (side, other, lines, length) in [(0, right, &turned, rows), (1, left, &slice, columns)] {
                    let sum = gradient.layers[side].row_mut(unit);
                    other
                        .row(unit)
                        .iter()
                        .zip(lines.chunks_exact(length))
                        .for_each(|(&factor, line)| add_scaled(sum, factor, line));
                }
            }
        }
        gradient
    }

    /// A row for each entry of ΔW, with its derivative by every parameter.
    pub fn jacobian(&self) -> Dense {
        let (places, [rows, columns]) = (self.wiring.places(), self.wiring.blocks.size());
        let derivatives = (0..rows * columns).flat_map(|entry| {
            let gradient = self.pull_back(
                &places,
                Matrix::from_fn(rows, columns, |row, column| f32::from(row * columns + column == entry)),
            );
            gradient.layers.iter().flat_map(widened).collect::<Vec<_>>()
        });
        Dense::from_shape_vec((rows * columns, self.wiring.parameters()), derivatives.collect())
            .expect("each parameter has one")
    }

    /// For SaMA or LoRA, B and A with ΔW = B·A: a column of B and a row of A for each unit.
    pub fn pair(&self) -> [Matrix; 2] {
        let (wiring, [rows, columns]) = (&self.wiring, self.wiring.blocks.size());
        let (mut up, mut down) =
            (Matrix::zeros(rows, wiring.units()), Matrix::zeros(wiring.units(), columns));
        for unit in 0..wiring.units() {
            let slice = unit / wiring.rank;
            for (row, value) in self.factors.layers[0].row(unit).iter().enumerate() {
                up.row_mut(wiring.place(slice, row, 0)[0])[unit] = wiring.scale * value;
            }
            for (column, &value) in self.factors.layers[1].row(unit).iter().enumerate() {
                down.row_mut(unit)[wiring.place(slice, 0, column)[1]] = value;
            }
        }
        [up, down]
    }

    /// The same ΔW from other factors: every other unit's L grows by `ratio` as its R shrinks, and the rest the reverse.
    pub fn rescaled(&self, ratio: f32) -> Self {
        let mut moved = self.clone();
        for (side, factor) in moved.factors.layers.iter_mut().enumerate() {
            for unit in 0..factor.rows() {
                let change = if (unit + side) % 2 == 0 { ratio } else { 1.0 / ratio };
                factor.row_mut(unit).iter_mut().for_each(|value| *value *= change);
            }
        }
        moved
    }
}
