//! Exact nearest neighbours by cosine, a tile of pairs at a time. Twin: `shaders/safecut_neighbours.wgsl`.

use bytemuck::{Pod, Zeroable};
use safelab_engine::Stage;
use safelab_numerics::{Floats, Matrix, Simd, vectorized};
use serde::{Deserialize, Serialize};

/// Columns of cosines held at once. So few stay in the processor's cache.
const PANEL: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Neighbour {
    pub cosine: f32,
    pub row: u32,
}

impl Neighbour {
    pub const NONE: Self = Self { cosine: -2.0, row: u32::MAX };

    /// Ties go to the earlier row, so the order in which pairs are met does not matter.
    fn beats(self, other: Self) -> bool {
        self.cosine > other.cosine || (self.cosine == other.cosine && self.row < other.row)
    }
}

/// `k` neighbours for each row, the nearest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Nearest {
    pub k: usize,
    #[serde(with = "safelab_numerics::packed")]
    pub lists: Vec<Neighbour>,
}

impl Nearest {
    pub fn empty(rows: usize, k: usize) -> Self {
        Self { k, lists: vec![Neighbour::NONE; rows * k] }
    }

    /// All at once, for a few thousand unit rows at most.
    pub fn among(units: &Matrix, k: usize) -> Self {
        let mut nearest = Self::empty(units.rows(), k);
        let block = Block::of(units, 0, units.rows(), &nearest);
        nearest.merge(&Tile { k, own: block, other: None }.run());
        nearest
    }

    pub fn rows(&self) -> usize {
        self.lists.len() / self.k
    }

    pub fn of(&self, row: usize) -> &[Neighbour] {
        &self.lists[row * self.k..][..self.k]
    }

    pub fn merge(&mut self, finds: &[(u32, Neighbour)]) {
        finds.iter().for_each(|&(row, neighbour)| _ = self.offer(row as usize, neighbour));
    }

    /// Gives the cosine that the row's next candidate must reach.
    #[inline(always)]
    fn offer(&mut self, row: usize, candidate: Neighbour) -> f32 {
        let list = &mut self.lists[row * self.k..][..self.k];
        let mut place = list.len() - 1;
        if candidate.beats(list[place]) {
            while place > 0 && candidate.beats(list[place - 1]) {
                list[place] = list[place - 1];
                place -= 1;
            }
            list[place] = candidate;
        }
        list[list.len() - 1].cosine
    }
}

/// Consecutive unit rows.
#[derive(Serialize, Deserialize)]
pub struct Block {
    first: usize,
    columns: usize,
    #[serde(with = "safelab_numerics::packed")]
    padded: Vec<f32>,
    /// For each row, the cosine of the last neighbour found so far.
    floors: Vec<f32>,
}

impl Block {
    pub fn of(units: &Matrix, first: usize, most: usize, so_far: &Nearest) -> Self {
        let end = units.rows().min(first + most);
        Self {
            first,
            columns: units.columns(),
            padded: units.padded()[first * units.stride()..end * units.stride()].into(),
            floors: (first..end).map(|row| so_far.of(row)[so_far.k - 1].cosine).collect(),
        }
    }

    fn matrix(&self, start: usize, rows: usize) -> Matrix {
        let mut matrix = Matrix::zeros(rows, self.columns);
        let values = &self.padded[start * matrix.stride()..][..rows * matrix.stride()];
        matrix.padded_mut().copy_from_slice(values);
        matrix
    }
}

/// A block's lists while a tile is scanned.
struct Side {
    first: usize,
    nearest: Nearest,
    /// Padded to whole panels with a floor that nothing reaches.
    floors: Vec<f32>,
}

impl Side {
    fn of(block: &Block, k: usize) -> Self {
        let mut nearest = Nearest::empty(block.floors.len(), k);
        for (list, &cosine) in nearest.lists.chunks_mut(k).zip(&block.floors) {
            list.fill(Neighbour { cosine, ..Neighbour::NONE });
        }
        let mut floors = block.floors.clone();
        floors.resize(floors.len().next_multiple_of(PANEL), f32::INFINITY);
        Self { first: block.first, nearest, floors }
    }

    #[inline(always)]
    fn offer(&mut self, place: usize, cosine: f32, row: usize) {
        // By index, since a duplicate ties with the row itself.
        if row != self.first + place {
            self.floors[place] = self.nearest.offer(place, Neighbour { cosine, row: row as u32 });
        }
    }

    fn finds(&self) -> impl Iterator<Item = (u32, Neighbour)> {
        let all = self.nearest.lists.iter().enumerate().filter(|(_, found)| found.row != u32::MAX);
        all.map(|(slot, &found)| ((self.first + slot / self.nearest.k) as u32, found))
    }
}

/// Every pair between two blocks, or within one. Each cosine between two blocks serves both of its rows.
#[derive(Serialize, Deserialize)]
pub struct Tile {
    pub k: usize,
    pub own: Block,
    pub other: Option<Block>,
}

impl Stage for Tile {
    const NAME: &'static str = "safecut/tile";
    const CACHED: bool = false;
    /// Rows, each with a neighbour that reaches its floor.
    type Output = Vec<(u32, Neighbour)>;

    fn run(&self) -> Self::Output {
        let (count, other) = (self.own.floors.len(), self.other.as_ref().unwrap_or(&self.own));
        let (left, mut cosines) = (other.matrix(0, other.floors.len()), Matrix::default());
        let mut across = Side::of(&self.own, self.k);
        let mut down = self.other.as_ref().map(|block| Side::of(block, self.k));
        for start in (0..count).step_by(PANEL) {
            cosines.set_product(&left, &self.own.matrix(start, PANEL.min(count - start)).transposed());
            vectorized!(simd => scan(simd, &cosines, [other.first, start], &mut across, down.as_mut()));
        }
        across.finds().chain(down.iter().flat_map(Side::finds)).collect()
    }
}

#[inline(always)]
fn scan<S: Simd>(
    simd: S,
    cosines: &Matrix,
    [first_row, start]: [usize; 2],
    across: &mut Side,
    mut down: Option<&mut Side>,
) {
    for (row, line) in cosines.padded().chunks_exact(cosines.stride()).enumerate() {
        let floor = down.as_ref().map_or(f32::INFINITY, |down| down.floors[row]);
        for at in (0..cosines.columns()).step_by(Floats::<S>::WIDTH) {
            let lower = Floats::load(simd, &across.floors, start + at).min(floor);
            let mut hits = Floats::load(simd, line, at).ge(lower).bitmask();
            while hits != 0 {
                let column = at + hits.trailing_zeros() as usize;
                hits &= hits - 1;
                if column < cosines.columns() {
                    across.offer(start + column, line[column], first_row + row);
                    if let Some(down) = &mut down {
                        down.offer(row, line[column], across.first + start + column);
                    }
                }
            }
        }
    }
}
