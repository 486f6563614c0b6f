//! Pairs of rollouts, and the policy gradient that they estimate. Twin: `shaders/lqr.wgsl`.
//!
//! The twins of a pair share their start and their kicks, and draw their own pushes. Each is the other's
//! baseline, so the estimate is unbiased and no trajectory is stored. With ω the step's weight, c its cost
//! and z the sum of ∇ ln π so far, every step adds ½ ω (c_A − c_B)(z_A − z_B) to the gradient.

use std::ops::Range;

use safelab_numerics::{Floats, MAX_WIDTH, Simd, Stream, vectorized};
use serde::{Deserialize, Serialize};

use crate::cart::{Cart, State};
use crate::optimum::PushTable;
use crate::policy::{Policy, Request};

/// Pairs are summed in blocks of this many, however the work is split.
pub const BLOCK: u32 = 64;
/// Each kind of draw at each step owns this many counters of the stream.
pub const MOST_PAIRS: u32 = 1 << 17;
/// How many vectors of pairs advance together. At any width they divide a block.
const GROUP: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Starts {
    Random,
    /// The midpoints of a grid over the box of starts, with this many velocities.
    Grid(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub cart: Cart,
    pub policy: Policy,
    pub sigma: f32,
    pub starts: Starts,
    pub pairs: u32,
}

/// What changes between one run of a batch and the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// K: the policy's mean is −K·x.
    pub gain: [f32; 2],
    /// The price that the gradient puts on a unit of excess.
    pub penalty: f32,
    pub stream: Stream,
}

/// Of one pair, or summed over pairs. Cost and excess are means over the twins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub gradient: [f64; 2],
    pub cost: f64,
    pub excess: f64,
    /// Steps that broke a limit.
    pub violations: u32,
}

impl Totals {
    pub fn sum(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(Self::default(), |sum, part| Self {
            gradient: [sum.gradient[0] + part.gradient[0], sum.gradient[1] + part.gradient[1]],
            cost: sum.cost + part.cost,
            excess: sum.excess + part.excess,
            violations: sum.violations + part.violations,
        })
    }
}

/// One step of one rollout: where it began, what was done there, and whether that kept the limits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub state: [f32; 2],
    pub push: f32,
    pub legal: bool,
}

/// The sums of a vector of pairs.
#[derive(Clone, Copy)]
struct Sums<S: Simd> {
    gradient: [Floats<S>; 2],
    cost: Floats<S>,
    excess: Floats<S>,
    violations: Floats<S>,
}

impl Batch {
    pub fn blocks(&self) -> u32 {
        self.pairs.div_ceil(BLOCK)
    }

    pub fn steps(&self) -> f64 {
        2.0 * f64::from(self.pairs) * f64::from(self.cart.horizon)
    }

    /// On one core, in a browser.
    pub fn seconds(&self) -> f64 {
        let each = if self.policy == Policy::Truncated { 18e-9 } else { 7e-9 };
        each * f64::from(2 * BLOCK * self.blocks()) * f64::from(self.cart.horizon)
    }

    /// The totals of each of these blocks. A `table` takes the place of the trial's gain.
    pub fn roll_out(&self, trial: &Trial, table: Option<&PushTable>, blocks: Range<u32>) -> Vec<Totals> {
        let weights = self.cart.weights();
        let totals = |block| Totals::sum(self.block(trial, table, &weights, block, &mut []));
        blocks.map(totals).collect()
    }

    /// Each pair's own totals.
    pub fn each_pair(&self, trial: &Trial) -> Vec<Totals> {
        let weights = self.cart.weights();
        (0..self.blocks()).flat_map(|block| self.block(trial, None, &weights, block, &mut [])).collect()
    }

    /// Every step of the first twin, for each pair of the first block.
    pub fn record(&self, trial: &Trial, table: Option<&PushTable>) -> Vec<Vec<Step>> {
        let mut paths = vec![Vec::new(); self.pairs.min(BLOCK) as usize];
        self.block(trial, table, &self.cart.weights(), 0, &mut paths);
        paths
    }

    fn block(
        &self,
        trial: &Trial,
        table: Option<&PushTable>,
        weights: &[f32],
        block: u32,
        paths: &mut [Vec<Step>],
    ) -> Vec<Totals> {
        let (first, mut pairs) = (block * BLOCK, Vec::with_capacity(BLOCK as usize));
        let count = (self.pairs - first).min(BLOCK) as usize;
        while pairs.len() < count {
            let (next, skipped) = (first + pairs.len() as u32, pairs.len().min(paths.len()));
            vectorized!(simd => self.group(simd, trial, table, weights, next, &mut paths[skipped..], &mut pairs));
        }
        pairs.truncate(count);
        pairs
    }

    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, stream: Stream, pair: u32) -> State<S> {
        let shares = match self.starts {
            Starts::Random => [stream.uniforms(simd, pair), stream.uniforms(simd, MOST_PAIRS + pair)],
            Starts::Grid(rows) => {
                let mut shares = [[0.0; MAX_WIDTH]; 2];
                for (lane, pair) in (pair..).take(MAX_WIDTH).enumerate() {
                    shares[0][lane] = ((pair / rows) as f32 + 0.5) / self.pairs.div_ceil(rows) as f32;
                    shares[1][lane] = ((pair % rows) as f32 + 0.5) / rows as f32;
                }
                [Floats::load(simd, &shares[0], 0), Floats::load(simd, &shares[1], 0)]
            }
        };
        [(2.0 * shares[0] - 1.0) * self.cart.start[0], (2.0 * shares[1] - 1.0) * self.cart.start[1]]
    }

    /// Rolls out `GROUP` vectors of pairs from pair `first` on. Twins are neighbours in the arrays.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "it must inline whole")]
    fn group<S: Simd>(
        &self,
        simd: S,
        &Trial { gain, penalty, stream }: &Trial,
        table: Option<&PushTable>,
        weights: &[f32],
        first: u32,
        paths: &mut [Vec<Step>],
        pairs: &mut Vec<Totals>,
    ) {
        let (cart, width, zero) = (self.cart, Floats::<S>::WIDTH, Floats::splat(simd, 0.0));
        let mut states = [[zero; 2]; 2 * GROUP];
        for i in 0..2 * GROUP {
            states[i] = self.start(simd, stream, first + (i / 2 * width) as u32);
        }
        let mut trace_gaps = [[zero; 2]; GROUP];
        let mut sums = [Sums { gradient: [zero; 2], cost: zero, excess: zero, violations: zero }; GROUP];
        let mut requests = [Request { mean: zero, safe: [zero; 2], uniform: zero }; 2 * GROUP];
        for (step, &weight) in weights.iter().enumerate() {
            // A step has four kinds of draw: a push for each twin, and two kicks.
            let counters = 4 * (step as u32 + 1) * MOST_PAIRS + first;
            for i in 0..2 * GROUP {
                let [p, v] = states[i];
                requests[i] = Request {
                    mean: -gain[0] * p - gain[1] * v,
                    safe: cart.safe_pushes(v),
                    uniform: stream
                        .uniforms(simd, counters + i as u32 % 2 * MOST_PAIRS + (i / 2 * width) as u32),
                };
            }
            if let Some(table) = table {
                for i in 0..2 * GROUP {
                    requests[i].mean = table.pushes(states[i]);
                }
            }
            let actions = self.policy.act(self.sigma, &requests);
            let before = states;
            for i in 0..GROUP {
                let mut kick = [zero; 2];
                for axis in 0..2 {
                    if cart.kick[axis] > 0.0 {
                        let counter = counters + (2 + axis as u32) * MOST_PAIRS + (i * width) as u32;
                        kick[axis] = (2.0 * stream.uniforms(simd, counter) - 1.0) * cart.kick[axis];
                    }
                }
                let (sum, mut paid) = (&mut sums[i], [zero; 2]);
                let (a, b) = (2 * i, 2 * i + 1);
                for axis in 0..2 {
                    trace_gaps[i][axis] +=
                        actions[b].score * states[b][axis] - actions[a].score * states[a][axis];
                }
                for twin in 0..2 {
                    let (state, push) = (&mut states[a + twin], actions[a + twin].push);
                    paid[twin] = 0.5 * weight * cart.cost(*state, push);
                    sum.cost += paid[twin];
                    *state = cart.step(*state, push, kick);
                    let legal = cart.is_legal(push, *state);
                    if !legal.all() {
                        let excess = 0.5 * weight * cart.excess(push, *state);
                        sum.violations += legal.select(0.0, 1.0);
                        sum.excess += excess;
                        paid[twin] += penalty * excess;
                    }
                }
                for axis in 0..2 {
                    sum.gradient[axis] += (paid[0] - paid[1]) * trace_gaps[i][axis];
                }
            }
            for pair in 0..paths.len().min(GROUP * width) {
                let (i, lane) = (2 * (pair / width), pair % width);
                let legal = cart.is_legal(actions[i].push, states[i]).bitmask() >> lane & 1 == 1;
                let state = [before[i][0].lane(lane), before[i][1].lane(lane)];
                paths[pair].push(Step { state, push: actions[i].push.lane(lane), legal });
            }
        }
        for Sums { gradient, cost, excess, violations } in &sums {
            for lane in 0..width {
                pairs.push(Totals {
                    gradient: [gradient[0].lane(lane).into(), gradient[1].lane(lane).into()],
                    cost: cost.lane(lane).into(),
                    excess: excess.lane(lane).into(),
                    violations: violations.lane(lane) as u32,
                });
            }
        }
    }
}
