//! SaMA and its rivals, as ways to cut a weight update ΔW into slices of low rank.
//!
//! Write a row of ΔW as (a, i) with a < m₁ and i < m₂, and a column as (j, b) with j < n₁ and b < n₂.
//! A Kronecker product is `A[a,j]·B[i,b]`: one block, repeated. SaMA unties the copies, giving
//! `s·L[a,i,j]·R[j,i,b]`. So for each (i, j), the m₁ × n₂ slice over (a, b) is its own matrix of rank one.
//! Every family here differs only in which indices pick the slice, its row and its column, and in the rank.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    Sama,
    Lora,
    /// A sum of Kronecker products.
    Kronecker,
    /// SaMA with `L[a,j]` shared over i.
    TiedLeft,
    /// SaMA with `R[i,b]` shared over j.
    TiedRight,
    /// SaMA without the shuffle between its two layers, so that block i of L hears only block i of R.
    Unshuffled,
    /// Every entry is a parameter.
    Full,
}

/// ΔW has m₁·m₂ rows and n₁·n₂ columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocks {
    pub m1: usize,
    pub m2: usize,
    pub n1: usize,
    pub n2: usize,
}

impl Blocks {
    /// `None` unless m₂ divides the rows, n₁ divides the columns, and n₁·m₂ exceeds neither.
    pub fn new([rows, columns]: [usize; 2], n1: usize, m2: usize) -> Option<Self> {
        let fits = rows.is_multiple_of(m2) && columns.is_multiple_of(n1) && n1 * m2 <= rows.min(columns);
        fits.then_some(Self { m1: rows / m2, m2, n1, n2: columns / n1 })
    }

    pub fn size(self) -> [usize; 2] {
        [self.m1 * self.m2, self.n1 * self.n2]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wiring {
    pub family: Family,
    pub blocks: Blocks,
    /// Of each slice. At zero, ΔW stays zero.
    pub rank: usize,
    /// s.
    pub scale: f32,
}

impl Wiring {
    /// SaMA, or one of its tied forms, with s = α·n₁^¼.
    pub fn sama(family: Family, blocks: Blocks, alpha: f32) -> Self {
        let rank = if family == Family::Unshuffled { blocks.n1 } else { 1 };
        Self { family, blocks, rank, scale: alpha * (blocks.n1 as f32).sqrt().sqrt() }
    }

    pub fn plain(family: Family, blocks: Blocks, rank: usize) -> Self {
        Self { family, blocks, rank, scale: 1.0 }
    }

    /// The rank that brings a family nearest to SaMA's number of parameters.
    pub fn at_samas_budget(family: Family, blocks: Blocks) -> Self {
        let [budget, each] = [Family::Sama, family].map(|family| Self::plain(family, blocks, 1).parameters());
        Self::plain(family, blocks, ((budget + each / 2) / each).max(1))
    }

    /// The number of slices, and the rows and columns of each.
    pub fn slices(&self) -> [usize; 3] {
        let Blocks { m1, m2, n1, n2 } = self.blocks;
        match self.family {
            Family::Sama => [n1 * m2, m1, n2],
            Family::Lora | Family::Full => [1, m1 * m2, n1 * n2],
            Family::Kronecker => [1, m1 * n1, m2 * n2],
            Family::TiedLeft => [n1, m1, m2 * n2],
            Family::TiedRight => [m2, m1 * n1, n2],
            Family::Unshuffled => [m2, m1, n2],
        }
    }

    /// The row and column of ΔW that an entry of a slice fills.
    pub fn place(&self, slice: usize, row: usize, column: usize) -> [usize; 2] {
        let Blocks { m2, n1, n2, .. } = self.blocks;
        let [a, i, j, b] = match self.family {
            Family::Sama => [row, slice % m2, slice / m2, column],
            Family::Lora | Family::Full => return [row, column],
            Family::Kronecker => [row / n1, column / n2, row % n1, column % n2],
            Family::TiedLeft => [row, column / n2, slice, column % n2],
            Family::TiedRight => [row / n1, slice, row % n1, column],
            Family::Unshuffled => [row, slice, slice, column],
        };
        [a * m2 + i, j * n2 + b]
    }

    /// [`Self::place`] for every entry of every slice, in order.
    pub fn places(&self) -> Vec<[usize; 2]> {
        let [slices, rows, columns] = self.slices();
        (0..slices * rows * columns)
            .map(|at| self.place(at / (rows * columns), at / columns % rows, at % columns))
            .collect()
    }

    /// Each is a pair of vectors whose outer product adds to one slice.
    pub fn units(&self) -> usize {
        self.slices()[0] * self.rank
    }

    pub fn parameters(&self) -> usize {
        let [_, rows, columns] = self.slices();
        if self.family == Family::Full { rows * columns } else { self.units() * (rows + columns) }
    }
}
