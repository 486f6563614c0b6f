//! Pairs of rollouts, and the policy gradient that they estimate. Twin: `shaders/lqr.wgsl`.
//!
//! The twins of a pair share their start and their kicks, and draw their own pushes. Each is the other's
//! baseline, so the estimate is unbiased and no trajectory is stored. With ω the step's weight, c its cost
//! and z the sum of ∇ ln π so far, every step adds ½ ω (c_A − c_B)(z_A − z_B) to the gradient.

use std::ops::Range;

use bytemuck::Zeroable;
use safelab_numerics::{Floats, MAX_WIDTH, Simd, Stream, vectorized};
use serde::{Deserialize, Serialize};

use crate::cart::Cart;
use crate::optimum::PushTable;
use crate::policy::{Policy, Request};
use crate::system::{State, System, flat, flat_mut};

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
#[serde(bound = "")]
pub struct Batch<P: System = Cart> {
    pub system: P,
    pub policy: Policy,
    pub sigma: f32,
    pub starts: Starts,
    pub pairs: u32,
}

/// What changes between one run of a batch and the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Trial<P: System = Cart> {
    /// K: the policy's mean is −K·x.
    pub gain: P::Gain<f32>,
    /// The price that the gradient puts on a unit of excess.
    pub penalty: f32,
    pub stream: Stream,
}

/// Of one pair, or summed over pairs. Cost and excess are means over the twins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Totals<P: System = Cart> {
    pub gradient: P::Gain<f64>,
    pub cost: f64,
    pub excess: f64,
    /// Steps that broke a limit.
    pub violations: u32,
}

impl<P: System> Default for Totals<P> {
    fn default() -> Self {
        Self { gradient: Zeroable::zeroed(), cost: 0.0, excess: 0.0, violations: 0 }
    }
}

impl<P: System> Totals<P> {
    pub fn sum(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut sum = Self::default();
        for part in parts {
            let slopes = flat_mut::<f64>(&mut sum.gradient).iter_mut().zip(flat::<f64>(&part.gradient));
            slopes.for_each(|(sum, slope)| *sum += slope);
            sum.cost += part.cost;
            sum.excess += part.excess;
            sum.violations += part.violations;
        }
        sum
    }
}

/// One step of one rollout: where it began, what was done there, and whether that kept the limits.
#[derive(Clone, Copy)]
pub struct Step<P: System = Cart> {
    pub state: P::PerState<f32>,
    pub pushes: P::PerInput<f32>,
    pub legal: bool,
}

/// The sums of a vector of pairs.
#[derive(Clone, Copy)]
struct Sums<P: System, S: Simd> {
    gradient: P::PerInput<State<P, S>>,
    cost: Floats<S>,
    excess: Floats<S>,
    violations: Floats<S>,
}

impl<P: System> Batch<P> {
    pub fn blocks(&self) -> u32 {
        self.pairs.div_ceil(BLOCK)
    }

    pub fn steps(&self) -> f64 {
        2.0 * f64::from(self.pairs) * f64::from(self.system.objective().horizon)
    }

    /// On one core, in a browser.
    pub fn seconds(&self) -> f64 {
        let each = if self.policy == Policy::Truncated { 18e-9 } else { 7e-9 };
        each * self.system.effort()
            * f64::from(2 * BLOCK * self.blocks())
            * f64::from(self.system.objective().horizon)
    }

    /// The totals of each of these blocks. A `table` takes the place of the trial's gain.
    pub fn roll_out(
        &self,
        trial: &Trial<P>,
        table: Option<&PushTable>,
        blocks: Range<u32>,
    ) -> Vec<Totals<P>> {
        let weights = self.system.objective().weights();
        let totals = |block| Totals::sum(self.block(trial, table, &weights, block, &mut []));
        blocks.map(totals).collect()
    }

    /// Each pair's own totals.
    pub fn each_pair(&self, trial: &Trial<P>) -> Vec<Totals<P>> {
        let weights = self.system.objective().weights();
        (0..self.blocks()).flat_map(|block| self.block(trial, None, &weights, block, &mut [])).collect()
    }

    /// Every step of the first twin, for each pair of the first block.
    pub fn record(&self, trial: &Trial<P>, table: Option<&PushTable>) -> Vec<Vec<Step<P>>> {
        let mut paths = vec![Vec::new(); self.pairs.min(BLOCK) as usize];
        self.block(trial, table, &self.system.objective().weights(), 0, &mut paths);
        paths
    }

    fn block(
        &self,
        trial: &Trial<P>,
        table: Option<&PushTable>,
        weights: &[f32],
        block: u32,
        paths: &mut [Vec<Step<P>>],
    ) -> Vec<Totals<P>> {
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
    fn start<S: Simd>(&self, simd: S, stream: Stream, pair: u32) -> State<P, S> {
        let mut state = P::per_state(Floats::splat(simd, 0.0));
        for axis in 0..self.system.states() {
            let share = match self.starts {
                Starts::Random => stream.uniforms(simd, axis as u32 * MOST_PAIRS + pair),
                Starts::Grid(rows) => {
                    let mut shares = [0.0; MAX_WIDTH];
                    for (share, pair) in shares.iter_mut().zip(pair..) {
                        let (cell, cells) =
                            [(pair / rows, self.pairs.div_ceil(rows)), (pair % rows, rows)][axis];
                        *share = (cell as f32 + 0.5) / cells as f32;
                    }
                    Floats::load(simd, &shares, 0)
                }
            };
            let [middle, spread] = self.system.start(axis);
            state[axis] = (2.0 * share - 1.0) * spread + middle;
        }
        state
    }

    /// Rolls out `GROUP` vectors of pairs from pair `first` on. Twins are neighbours in the arrays.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "it must inline whole")]
    fn group<S: Simd>(
        &self,
        simd: S,
        &Trial { gain, penalty, stream }: &Trial<P>,
        table: Option<&PushTable>,
        weights: &[f32],
        first: u32,
        paths: &mut [Vec<Step<P>>],
        pairs: &mut Vec<Totals<P>>,
    ) {
        let (system, width, zero) = (&self.system, Floats::<S>::WIDTH, Floats::splat(simd, 0.0));
        let (axes, inputs, gain) = (system.states(), system.inputs(), flat::<f32>(&gain));
        let (mut states, no_gains) = ([P::per_state(zero); 2 * GROUP], P::per_input(P::per_state(zero)));
        for i in 0..2 * GROUP {
            states[i] = self.start(simd, stream, first + (i / 2 * width) as u32);
        }
        let mut trace_gaps = [no_gains; GROUP];
        let mut sums =
            [Sums::<P, S> { gradient: no_gains, cost: zero, excess: zero, violations: zero }; GROUP];
        let mut requests = [Request { mean: zero, safe: [zero; 2], uniform: zero }; 2 * GROUP];
        let (mut pushes, mut kicks) = ([P::per_input(zero); 2 * GROUP], P::per_state(zero));
        for (step, &weight) in weights.iter().enumerate() {
            // A step's kinds of draw are a push for each input and twin, and a kick for each axis.
            let counters = (2 * inputs + axes) as u32 * (step as u32 + 1) * MOST_PAIRS + first;
            for input in 0..inputs {
                for i in 0..2 * GROUP {
                    let mut mean = -gain[input * P::MOST_STATES] * states[i][0];
                    for axis in 1..axes {
                        mean -= gain[input * P::MOST_STATES + axis] * states[i][axis];
                    }
                    let counter = counters + (2 * input + i % 2) as u32 * MOST_PAIRS + (i / 2 * width) as u32;
                    let uniform = stream.uniforms(simd, counter);
                    requests[i] = Request { mean, safe: system.safe_pushes(&states[i], input), uniform };
                }
                if let Some(table) = table.filter(|_| P::MOST_STATES == 2) {
                    for i in 0..2 * GROUP {
                        requests[i].mean = table.pushes([states[i][0], states[i][1]]);
                    }
                }
                let actions = self.policy.act(self.sigma, &requests);
                for i in 0..GROUP {
                    let (a, b) = (2 * i, 2 * i + 1);
                    (pushes[a][input], pushes[b][input]) = (actions[a].push, actions[b].push);
                    for axis in 0..axes {
                        trace_gaps[i][input][axis] +=
                            actions[b].score * states[b][axis] - actions[a].score * states[a][axis];
                    }
                }
            }
            for pair in 0..paths.len().min(GROUP * width) {
                let (i, lane) = (2 * (pair / width), pair % width);
                let mut step = Step::<P> { state: P::per_state(0.0), pushes: P::per_input(0.0), legal: true };
                (0..axes).for_each(|axis| step.state[axis] = states[i][axis].lane(lane));
                (0..inputs).for_each(|input| step.pushes[input] = pushes[i][input].lane(lane));
                paths[pair].push(step);
            }
            for i in 0..GROUP {
                for axis in 0..axes {
                    if system.kick(axis) > 0.0 {
                        let counter = counters + (2 * inputs + axis) as u32 * MOST_PAIRS + (i * width) as u32;
                        kicks[axis] = (2.0 * stream.uniforms(simd, counter) - 1.0) * system.kick(axis);
                    }
                }
                let (sum, mut paid) = (&mut sums[i], [zero; 2]);
                for twin in 0..2 {
                    let (state, pushes) = (&mut states[2 * i + twin], &pushes[2 * i + twin]);
                    paid[twin] = 0.5 * weight * system.cost(state, pushes);
                    sum.cost += paid[twin];
                    system.step(state, pushes, &kicks);
                    let legal = system.is_legal(pushes, state);
                    if !legal.all() {
                        let excess = 0.5 * weight * system.excess(pushes, state);
                        sum.violations += legal.select(0.0, 1.0);
                        sum.excess += excess;
                        paid[twin] += penalty * excess;
                    }
                }
                for input in 0..inputs {
                    for axis in 0..axes {
                        sum.gradient[input][axis] += (paid[0] - paid[1]) * trace_gaps[i][input][axis];
                    }
                }
            }
            for pair in 0..paths.len().min(GROUP * width) {
                let (i, lane) = (2 * (pair / width), pair % width);
                paths[pair][step].legal = system.is_legal(&pushes[i], &states[i]).bitmask() >> lane & 1 == 1;
            }
        }
        for Sums { gradient, cost, excess, violations } in &sums {
            for lane in 0..width {
                let mut totals = Totals::<P> {
                    gradient: Zeroable::zeroed(),
                    cost: cost.lane(lane).into(),
                    excess: excess.lane(lane).into(),
                    violations: violations.lane(lane) as u32,
                };
                for input in 0..inputs {
                    for axis in 0..axes {
                        flat_mut::<f64>(&mut totals.gradient)[input * P::MOST_STATES + axis] =
                            gradient[input][axis].lane(lane).into();
                    }
                }
                pairs.push(totals);
            }
        }
    }
}
