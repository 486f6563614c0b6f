//! Any linear plant with limits on its inputs and states. Twin: `shaders/lqr_plant.wgsl`.
//!
//! It is simulated in units in which every input's limit is 1 and every state is of about that size.

mod certificate;
mod description;
mod notation;
mod simplex;

use bytemuck::{Pod, Zeroable};
use safelab_algebra::Dense;
use safelab_experiment::{Error, Experiment};
use safelab_numerics::{Floats, Mask, Simd};
use serde::{Deserialize, Serialize};

pub use self::description::Description;
use self::notation::Inequality;
use crate::regulator;
use crate::rollout::Starts;
use crate::system::{Numbers, Objective, System};

pub const MOST_STATES: usize = 12;
pub const MOST_INPUTS: usize = 4;
const MOST_LIMITS: usize = 24;
const MOST_EXAM_STARTS: u32 = 2048;

type Row = [f32; MOST_STATES];
type State<S> = [Floats<S>; MOST_STATES];
type Pushes<S> = [Floats<S>; MOST_INPUTS];

/// A plant in the simulation's units, rounded as the simulation holds it, so that the proof is about what runs.
struct Matrices {
    a: Dense,
    b: Dense,
    kicks: Vec<f64>,
    start: Vec<f64>,
    spread: Vec<f64>,
    limits: Vec<Inequality>,
}

/// `row · x ≤ bound`, which holds after a step if one input keeps to its side of `offset − slope · x`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Limit {
    pub row: Row,
    pub bound: f32,
    slope: Row,
    offset: f32,
    input: u32,
    is_upper: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Model {
    states: u32,
    inputs: u32,
    limit_count: u32,
    a: [Row; MOST_STATES],
    b: [[f32; MOST_INPUTS]; MOST_STATES],
    q: [Row; MOST_STATES],
    r: [[f32; MOST_INPUTS]; MOST_INPUTS],
    kicks: Row,
    start: Row,
    spread: Row,
    limits: [Limit; MOST_LIMITS],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plant {
    pub model: Model,
    riccati: [Row; MOST_INPUTS],
    /// Policy gradient needs a stable loop to start from. This gain knows nothing of Q, R or the limits.
    first: [Row; MOST_INPUTS],
    objective: Objective,
}

fn rounded(value: f64) -> f64 {
    f64::from(value as f32)
}

fn padded(values: &[f64]) -> Row {
    std::array::from_fn(|index| values.get(index).map_or(0.0, |&value| value as f32))
}

fn padded_rows<const ROWS: usize, const COLUMNS: usize>(matrix: &Dense) -> [[f32; COLUMNS]; ROWS] {
    std::array::from_fn(|row| {
        std::array::from_fn(|column| matrix.get([row, column]).map_or(0.0, |&value| value as f32))
    })
}

impl Plant {
    /// Refuses a plant that cannot be stabilised, or whose limits could not always be kept.
    pub fn new(given: &Description, objective: Objective) -> Result<Self, Error> {
        let (units, pushes) = (given.units(), &given.input_limits);
        let inverse: Vec<f64> = units.iter().map(|unit| 1.0 / unit).collect();
        let scaled = |left: &[f64], matrix: &Dense, right: &[f64]| {
            Dense::from_shape_fn(matrix.dim(), |(row, column)| {
                rounded(left[row] * matrix[[row, column]] * right[column])
            })
        };
        let shrunk =
            |values: &[f64]| values.iter().zip(&units).map(|(value, unit)| rounded(value / unit)).collect();
        // A limit is divided by its bound, so that its excess is a share of it.
        let limit = |Inequality { row, bound, text }: &Inequality| {
            let row: Vec<f64> = row.iter().zip(&units).map(|(entry, unit)| entry * unit).collect();
            let size = row
                .iter()
                .fold(bound.abs(), |size, entry| if *bound == 0.0 { size.max(entry.abs()) } else { size });
            Inequality {
                row: row.iter().map(|entry| rounded(entry / size)).collect(),
                bound: rounded(bound / size),
                text: text.clone(),
            }
        };
        let own = Matrices {
            a: scaled(&inverse, &given.a, &units),
            b: scaled(&inverse, &given.b, pushes),
            kicks: shrunk(&given.kicks),
            start: shrunk(&given.start),
            spread: shrunk(&given.spread),
            limits: given.limits.iter().map(limit).collect(),
        };
        let (q, r) = (scaled(&units, &given.q, &units), scaled(pushes, &given.r, pushes));
        let riccati =
            regulator::riccati_gain(&own.a, &own.b, &q, &r, objective.discount.map_or(1.0, f64::from));
        let (riccati, first) = riccati.zip(regulator::stabilising_gain(&own.a, &own.b)).ok_or_else(|| {
            Error::Input("the plant cannot be stabilised: A has a mode that does not die out by itself, and that no input in B reaches".into())
        })?;
        let mut limits = [Limit::zeroed(); MOST_LIMITS];
        for ((slot, limit), edge) in
            limits.iter_mut().zip(&own.limits).zip(certificate::edges(&own, objective.horizon)?)
        {
            *slot = Limit {
                row: padded(&limit.row),
                bound: limit.bound as f32,
                slope: padded(&edge.slope),
                offset: edge.offset as f32,
                input: edge.input as u32,
                is_upper: edge.is_upper.into(),
            };
        }
        let model = Model {
            states: units.len() as u32,
            inputs: pushes.len() as u32,
            limit_count: own.limits.len() as u32,
            a: padded_rows(&own.a),
            b: padded_rows(&own.b),
            q: padded_rows(&q),
            r: padded_rows(&r),
            kicks: padded(&own.kicks),
            start: padded(&own.start),
            spread: padded(&own.spread),
            limits,
        };
        Ok(Self { model, riccati: padded_rows(&riccati), first: padded_rows(&first), objective })
    }

    #[inline(always)]
    pub fn limits(&self) -> &[Limit] {
        &self.model.limits[..self.model.limit_count as usize]
    }
}

/// The sum of the first `count` products.
#[inline(always)]
fn dot<S: Simd, const N: usize>(row: &[f32; N], values: &[Floats<S>; N], count: usize) -> Floats<S> {
    let mut sum = row[0] * values[0];
    for index in 1..count.min(N) {
        sum += row[index] * values[index];
    }
    sum
}

impl System for Plant {
    const MOST_STATES: usize = MOST_STATES;
    const STAGES: [&'static str; 2] = ["lqr/plant iterations", "lqr/plant shard"];
    type PerState<T: Copy> = [T; MOST_STATES];
    type PerInput<T: Copy> = [T; MOST_INPUTS];
    type Gain<T: Numbers> = [[T; MOST_STATES]; MOST_INPUTS];

    #[inline(always)]
    fn per_state<T: Copy>(value: T) -> [T; MOST_STATES] {
        [value; MOST_STATES]
    }

    #[inline(always)]
    fn per_input<T: Copy>(value: T) -> [T; MOST_INPUTS] {
        [value; MOST_INPUTS]
    }

    #[inline(always)]
    fn states(&self) -> usize {
        self.model.states as usize
    }

    #[inline(always)]
    fn inputs(&self) -> usize {
        self.model.inputs as usize
    }

    fn objective(&self) -> Objective {
        self.objective
    }

    fn effort(&self) -> f64 {
        let Model { states, inputs, limit_count, .. } = self.model;
        f64::from(inputs) + f64::from(states * (states + 2 * inputs + limit_count + 4)) / 30.0
    }

    #[inline(always)]
    fn start(&self, axis: usize) -> [f32; 2] {
        [self.model.start[axis], self.model.spread[axis]]
    }

    #[inline(always)]
    fn kick(&self, axis: usize) -> f32 {
        self.model.kicks[axis]
    }

    fn exam_starts([across, up]: [u32; 2]) -> (Starts, u32) {
        (Starts::Random, (across * up).min(MOST_EXAM_STARTS))
    }

    fn first_gain(&self, _: &Experiment) -> Self::Gain<f32> {
        self.first
    }

    fn riccati_gain(&self) -> Self::Gain<f32> {
        self.riccati
    }

    #[inline(always)]
    fn safe_pushes<S: Simd>(&self, state: &State<S>, input: usize) -> [Floats<S>; 2] {
        let (mut low, mut high) = (Floats::splat(state[0].simd(), -1.0), Floats::splat(state[0].simd(), 1.0));
        for limit in self.limits() {
            if limit.input as usize == input {
                let edge = limit.offset - dot(&limit.slope, state, self.states());
                if limit.is_upper == 1 { high = high.min(edge) } else { low = low.max(edge) }
            }
        }
        [low, high]
    }

    #[inline(always)]
    fn cost<S: Simd>(&self, state: &State<S>, pushes: &Pushes<S>) -> Floats<S> {
        let mut cost = Floats::splat(state[0].simd(), 0.0);
        for axis in 0..self.states() {
            cost += state[axis] * dot(&self.model.q[axis], state, self.states());
        }
        for input in 0..self.inputs() {
            cost += pushes[input] * dot(&self.model.r[input], pushes, self.inputs());
        }
        cost
    }

    #[inline(always)]
    fn step<S: Simd>(&self, state: &mut State<S>, pushes: &Pushes<S>, kicks: &State<S>) {
        let before = *state;
        for axis in 0..self.states() {
            let pushed = dot(&self.model.b[axis], pushes, self.inputs());
            state[axis] = dot(&self.model.a[axis], &before, self.states()) + pushed + kicks[axis];
        }
    }

    #[inline(always)]
    fn is_legal<S: Simd>(&self, pushes: &Pushes<S>, state: &State<S>) -> Mask<S> {
        let mut legal = pushes[0].abs().le(1.0);
        for input in 1..self.inputs() {
            legal = legal & pushes[input].abs().le(1.0);
        }
        for limit in self.limits() {
            legal = legal & dot(&limit.row, state, self.states()).le(limit.bound);
        }
        legal
    }

    #[inline(always)]
    fn excess<S: Simd>(&self, pushes: &Pushes<S>, state: &State<S>) -> Floats<S> {
        let mut excess = Floats::splat(state[0].simd(), 0.0);
        for input in 0..self.inputs() {
            excess += (pushes[input].abs() - 1.0).max(0.0);
        }
        for limit in self.limits() {
            excess += (dot(&limit.row, state, self.states()) - limit.bound).max(0.0);
        }
        excess
    }
}
