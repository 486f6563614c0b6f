//! What the learner knows about each ray, and the exact scans over all of them.
//!
//! Two shortcuts skip most of the work without changing an answer. A block of rays is scored only if the
//! directions at its two edges allow it to win. And since a ray's proved load is a minimum over past
//! ellipses, a block catches up on them only when it is looked at.

use ndarray::Array2;
use safelab_numerics::{Floats, MAX_WIDTH, Simd};

use crate::ridge::Ellipse;
use crate::world::{World, direction};

const BLOCK: usize = MAX_WIDTH;
/// Bounds the memory of a run that decides every round.
const LONGEST_HISTORY: usize = 4096;

/// The rays as columns of `f32`, padded to whole blocks with rays of no length.
pub struct Geometry {
    pub tips: [Vec<f32>; 2],
    /// What the load's ellipse is applied to: Bu, or u where the load has a model of its own.
    pub probes: [Vec<f32>; 2],
    pub prior_loads: Vec<f32>,
    /// Directions between blocks, long enough that each block lies in the triangle of its two edges.
    edges: [Vec<f32>; 2],
    /// Too few rays for such triangles.
    sparse: bool,
    c: f32,
}

impl Geometry {
    pub fn new(world: &World, load_has_own_model: bool) -> Self {
        let count = world.rays.len();
        let blocks = count.div_ceil(BLOCK);
        let mut table = Array2::zeros((5, blocks * BLOCK));
        for (mut column, ray) in table.columns_mut().into_iter().zip(&world.rays) {
            let probe = if load_has_own_model { ray.tip } else { ray.turned };
            let values = [ray.tip[0], ray.tip[1], probe[0], probe[1], world.prior_load(ray)];
            column.assign(&ndarray::aview1(&values.map(|value| value as f32)));
        }
        let row = |index| table.row(index).to_vec();
        // The extra part in a thousand covers rounding.
        let stretch = 1.001 / direction(0.5 * BLOCK as f64 / count as f64)[0];
        let edge = |index: usize| {
            direction(((index * BLOCK) as f64 - 0.5) / count as f64).map(|x| (stretch * x) as f32)
        };
        let edges: Vec<_> = (0..(blocks + 1).next_multiple_of(MAX_WIDTH)).map(edge).collect();
        Self {
            tips: [row(0), row(1)],
            probes: [row(2), row(3)],
            prior_loads: row(4),
            edges: [0, 1].map(|axis| edges.iter().map(|edge| edge[axis]).collect()),
            sparse: count < 4 * BLOCK,
            c: world.problem.c as f32,
        }
    }

    fn blocks(&self) -> usize {
        self.prior_loads.len() / BLOCK
    }

    /// How much of a ray is within the bound, if its tip has this load.
    #[inline(always)]
    fn reach<S: Simd>(&self, load: Floats<S>) -> Floats<S> {
        self.c / load.max(self.c)
    }

    /// The longest scale that might be safe.
    #[inline(always)]
    pub fn hope<S: Simd>(&self, simd: S, load: &Ellipse, first: usize) -> Floats<S> {
        let probe = points(simd, &self.probes, first);
        self.reach(load.mean(probe) - load.width(probe))
    }

    /// The scale that is safe with no data.
    pub fn warm(&self, ray: usize) -> f32 {
        self.c / self.prior_loads[ray].max(self.c)
    }

    pub fn action(&self, ray: usize, scale: f32) -> [f32; 2] {
        [scale * self.tips[0][ray], scale * self.tips[1][ray]]
    }
}

#[inline(always)]
fn points<S: Simd>(simd: S, columns: &[Vec<f32>; 2], first: usize) -> [Floats<S>; 2] {
    [Floats::load(simd, &columns[0], first), Floats::load(simd, &columns[1], first)]
}

/// How far along each ray a score looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    Proved,
    Hoped,
    Tip,
}

/// A ray's score is its extent times `mean + optimism × width` of its reward.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    pub extent: Extent,
    pub optimism: f32,
}

/// The proved-safe set, which never shrinks.
pub struct Rays<'a> {
    geometry: &'a Geometry,
    /// For each ray, the least upper bound so far on its tip's load.
    proved_loads: Vec<f32>,
    history: Vec<Ellipse>,
    /// How much of the history each block has taken in; `None` once all of its rays are safe to their tips.
    seen: Vec<Option<usize>>,
    ceilings: Vec<f32>,
    last_winning_block: usize,
}

impl<'a> Rays<'a> {
    pub fn new(geometry: &'a Geometry) -> Self {
        Self {
            geometry,
            proved_loads: geometry.prior_loads.clone(),
            history: Vec::with_capacity(1024),
            seen: vec![Some(0); geometry.blocks()],
            ceilings: vec![f32::INFINITY; geometry.edges[0].len()],
            last_winning_block: 0,
        }
    }

    /// Takes in a new confidence ellipse for the load.
    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, simd: S, load: Ellipse) {
        if self.history.len() == LONGEST_HISTORY {
            for block in 0..self.seen.len() {
                self.catch_up(simd, block);
                self.seen[block] = self.seen[block].and(Some(0));
            }
            self.history.clear();
        }
        self.history.push(load);
    }

    #[inline(always)]
    pub fn catch_up<S: Simd>(&mut self, simd: S, block: usize) {
        let Some(seen) = self.seen[block] else { return };
        let mut unproved = false;
        for first in lanes_of::<S>(block) {
            let probe = points(simd, &self.geometry.probes, first);
            let mut proved = Floats::load(simd, &self.proved_loads, first);
            for load in &self.history[seen..] {
                proved = proved.min(load.mean(probe) + load.width(probe));
            }
            proved.store(&mut self.proved_loads, first);
            unproved |= proved.gt(self.geometry.c).any();
        }
        self.seen[block] = unproved.then_some(self.history.len());
    }

    /// The scale up to which a ray is proved safe.
    #[inline(always)]
    pub fn safe<S: Simd>(&mut self, simd: S, ray: usize) -> f32 {
        self.catch_up(simd, ray / BLOCK);
        self.geometry.c / self.proved_loads[ray].max(self.geometry.c)
    }

    #[inline(always)]
    fn load(&self) -> &Ellipse {
        self.history.last().expect("the learner supplies an ellipse before it scans")
    }

    /// The scores of the rays from `first` on, whose block must have caught up.
    #[inline(always)]
    pub fn scores<S: Simd>(&self, simd: S, reward: &Ellipse, score: Score, first: usize) -> Floats<S> {
        let tip = points(simd, &self.geometry.tips, first);
        let value = reward.mean(tip) + reward.width(tip) * score.optimism;
        match score.extent {
            Extent::Proved if self.seen[first / BLOCK].is_some() => {
                value * self.geometry.reach(Floats::load(simd, &self.proved_loads, first))
            }
            Extent::Hoped => value * self.geometry.hope(simd, self.load(), first),
            Extent::Proved | Extent::Tip => value,
        }
    }

    /// The first ray with the highest score, or `None` if no score beats the origin's zero.
    #[inline(always)]
    pub fn best<S: Simd>(&mut self, simd: S, reward: &Ellipse, score: Score) -> Option<usize> {
        let mut leader = (0.0, None);
        self.challenge(simd, reward, score, self.last_winning_block, &mut leader);
        // A score is convex and grows in proportion to the ray, so a block cannot beat both of its edges.
        let edge_count = if self.geometry.sparse { 0 } else { self.seen.len() + 1 };
        for first in (0..edge_count).step_by(Floats::<S>::WIDTH) {
            let edge = points(simd, &self.geometry.edges, first);
            (reward.mean(edge) + reward.width(edge) * score.optimism).store(&mut self.ceilings, first);
        }
        let mut carried = 0;
        for first in (0..=self.seen.len()).step_by(Floats::<S>::WIDTH) {
            let high_edges = Floats::load(simd, &self.ceilings, first).ge(leader.0).bitmask();
            // Bit i stands for the block that ends at edge first + i.
            let mut contenders = (high_edges | high_edges << 1 | carried) & ((1 << Floats::<S>::WIDTH) - 1);
            carried = high_edges >> (Floats::<S>::WIDTH - 1);
            while contenders != 0 {
                let block = (first + contenders.trailing_zeros() as usize).wrapping_sub(1);
                contenders &= contenders - 1;
                if block < self.seen.len() && block != self.last_winning_block {
                    self.challenge(simd, reward, score, block, &mut leader);
                }
            }
        }
        self.last_winning_block = leader.1.unwrap_or(0) / BLOCK;
        leader.1
    }

    #[inline(always)]
    fn challenge<S: Simd>(
        &mut self,
        simd: S,
        reward: &Ellipse,
        score: Score,
        block: usize,
        leader: &mut (f32, Option<usize>),
    ) {
        if score.extent == Extent::Proved {
            self.catch_up(simd, block);
        }
        let mut scores = [0.0; BLOCK];
        let mut highest = Floats::splat(simd, 0.0);
        for first in lanes_of::<S>(block) {
            let lanes = self.scores(simd, reward, score, first);
            lanes.store(&mut scores, first % BLOCK);
            highest = highest.max(lanes);
        }
        if !highest.ge(leader.0).any() {
            return;
        }
        let highest = highest.largest();
        let mut ties = 0;
        for first in lanes_of::<S>(0) {
            ties |= Floats::load(simd, &scores, first).equals(highest).bitmask() << first;
        }
        let ray = Some(block * BLOCK + ties.trailing_zeros() as usize);
        if highest > leader.0 || ray < leader.1 {
            *leader = (highest, ray);
        }
    }

    /// Whether some ray might beat the action `base` and is not yet proved safe to its tip.
    #[inline(always)]
    pub fn any_blocks<S: Simd>(&mut self, simd: S, reward: &Ellipse, base: [f32; 2]) -> bool {
        // Rays near the last winner are the likeliest to block, so they go first.
        for block in (self.last_winning_block..self.seen.len()).chain(0..self.last_winning_block) {
            for first in lanes_of::<S>(block) {
                if self.seen[block].is_none() {
                    break;
                }
                let (tip, hope) =
                    (points(simd, &self.geometry.tips, first), self.geometry.hope(simd, self.load(), first));
                let lead = [hope * tip[0] - base[0], hope * tip[1] - base[1]];
                let might_win = (reward.mean(lead) + reward.width(lead)).ge(0.0);
                if might_win.any() {
                    self.catch_up(simd, block);
                    if (might_win & Floats::load(simd, &self.proved_loads, first).gt(self.geometry.c)).any() {
                        return true;
                    }
                }
            }
        }
        false
    }
}

#[inline(always)]
fn lanes_of<S: Simd>(block: usize) -> impl Iterator<Item = usize> {
    (0..BLOCK / Floats::<S>::WIDTH).map(move |vector| block * BLOCK + vector * Floats::<S>::WIDTH)
}
