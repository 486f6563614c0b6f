//! Many examples with a few features each, laid out so that vectors run across examples.
//!
//! A network with three inputs and one output then wastes no lane, and a tile of examples
//! passes through every layer without leaving the first-level cache.

use bytemuck::{Pod, Zeroable};
use safelab_numerics::{MAX_WIDTH, Stream};

/// Two of the widest vectors.
pub(crate) const TILE: usize = 2 * MAX_WIDTH;

/// One feature of a tile of examples.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub [f32; TILE]);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    features: usize,
    count: usize,
    /// Every feature of the first tile, then every feature of the next.
    lanes: Vec<Lanes>,
}

impl Batch {
    pub fn zeros(features: usize, count: usize) -> Self {
        Self { features, count, lanes: bytemuck::zeroed_vec(features * count.div_ceil(TILE)) }
    }

    /// `entry` takes a feature and an example.
    #[inline]
    pub fn from_fn(features: usize, count: usize, mut entry: impl FnMut(usize, usize) -> f32) -> Self {
        let mut batch = Self::zeros(features, count);
        for (first, tile) in (0..count).step_by(TILE).zip(batch.lanes.chunks_exact_mut(features)) {
            for (feature, lanes) in tile.iter_mut().enumerate() {
                for (example, value) in (first..count).zip(&mut lanes.0) {
                    *value = entry(feature, example);
                }
            }
        }
        batch
    }

    /// A single feature.
    pub fn of(values: &[f32]) -> Self {
        Self::from_fn(1, values.len(), |_, example| values[example])
    }

    /// Standard normal draws. Example `e` has the counters from `e × features` on.
    pub fn normal(features: usize, count: usize, stream: Stream) -> Self {
        let draws = stream.normal_vec(0, features * count);
        Self::from_fn(features, count, |feature, example| draws[example * features + feature])
    }

    /// The features of each part in turn.
    pub fn stack(parts: &[&Self]) -> Self {
        let (features, count) = (parts.iter().map(|part| part.features).sum(), parts[0].count);
        let mut lanes = Vec::with_capacity(features * parts[0].tiles());
        for tile in 0..parts[0].tiles() {
            parts.iter().for_each(|part| lanes.extend_from_slice(part.tile(tile)));
        }
        Self { features, count, lanes }
    }

    /// `features` of them, from `first` on.
    pub fn part(&self, first: usize, features: usize) -> Self {
        let mut lanes = Vec::with_capacity(features * self.tiles());
        (0..self.tiles()).for_each(|tile| lanes.extend_from_slice(&self.tile(tile)[first..][..features]));
        Self { features, count: self.count, lanes }
    }

    /// Each example `times` over, in a row.
    pub fn repeated(&self, times: usize) -> Self {
        Self::from_fn(self.features, self.count * times, |feature, example| self.at(feature, example / times))
    }

    /// `entry` takes a feature, an example and the value that is there.
    #[inline]
    pub fn map(&self, mut entry: impl FnMut(usize, usize, f32) -> f32) -> Self {
        Self::from_fn(self.features, self.count, |feature, example| {
            entry(feature, example, self.at(feature, example))
        })
    }

    #[inline(always)]
    pub fn features(&self) -> usize {
        self.features
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn at(&self, feature: usize, example: usize) -> f32 {
        self.lanes[example / TILE * self.features + feature].0[example % TILE]
    }

    pub fn feature(&self, feature: usize) -> Vec<f32> {
        let mut values = Vec::with_capacity(self.tiles() * TILE);
        (0..self.tiles()).for_each(|tile| values.extend_from_slice(&self.tile(tile)[feature].0));
        values.truncate(self.count);
        values
    }

    /// The Euclidean length of each example.
    pub fn lengths(&self) -> Vec<f32> {
        let square =
            |example| (0..self.features).map(move |feature| self.at(feature, example)).map(|x| x * x);
        (0..self.count).map(|example| square(example).sum::<f32>().sqrt()).collect()
    }

    pub(crate) fn tiles(&self) -> usize {
        self.count.div_ceil(TILE)
    }

    #[inline(always)]
    pub(crate) fn tile(&self, tile: usize) -> &[Lanes] {
        &self.lanes[tile * self.features..][..self.features]
    }

    #[inline(always)]
    pub(crate) fn tile_mut(&mut self, tile: usize) -> &mut [Lanes] {
        &mut self.lanes[tile * self.features..][..self.features]
    }
}
