//! What the learner needs of a linear system with limits. The cart is one, and so is any typed plant.

use std::fmt::Debug;
use std::ops::IndexMut;

use bytemuck::Pod;
use safelab_experiment::Experiment;
use safelab_numerics::{Floats, Mask, Simd};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::gpu::Twin;
use crate::rollout::Starts;

/// Plain numbers, or arrays of them.
pub trait Numbers: Pod + Debug + PartialEq + Serialize + DeserializeOwned {}

impl<T: Pod + Debug + PartialEq + Serialize + DeserializeOwned> Numbers for T {}

pub fn flat<T: Pod>(array: &impl Pod) -> &[T] {
    bytemuck::cast_slice(std::slice::from_ref(array))
}

pub fn flat_mut<T: Pod>(array: &mut impl Pod) -> &mut [T] {
    bytemuck::cast_slice_mut(std::slice::from_mut(array))
}

/// How long a rollout lasts, and what each step's cost counts for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Objective {
    pub horizon: u32,
    /// Without one, the objective is the mean cost of a step once the first third of the rollout has passed.
    pub discount: Option<f32>,
}

impl Objective {
    pub fn of(experiment: &Experiment) -> Self {
        let discount = (experiment.text("objective") != "average").then(|| experiment.number("gamma") as f32);
        Self { horizon: experiment.whole("horizon"), discount }
    }

    pub fn weights(self) -> Vec<f32> {
        let (settling, mut decayed) = (self.horizon / 3, 1.0);
        let weight = |step| match self.discount {
            Some(discount) => {
                let next = decayed * discount;
                std::mem::replace(&mut decayed, next)
            }
            None if step < settling => 0.0,
            None => 1.0 / (self.horizon - settling) as f32,
        };
        (0..self.horizon).map(weight).collect()
    }
}

pub type State<P, S> = <P as System>::PerState<Floats<S>>;
pub type Pushes<P, S> = <P as System>::PerInput<Floats<S>>;

/// Arrays have room for the largest system of a kind, and only the first `states()` or `inputs()` are used.
pub trait System: Twin + Copy + Debug + PartialEq + Serialize + DeserializeOwned + 'static {
    /// The length of a row of K.
    const MOST_STATES: usize;
    /// The names of its stages: whole iterations, and shards of a batch.
    const STAGES: [&'static str; 2];
    type PerState<T: Copy>: Copy + IndexMut<usize, Output = T>;
    type PerInput<T: Copy>: Copy + IndexMut<usize, Output = T>;
    /// A number for each entry of K, row by row.
    type Gain<T: Numbers>: Numbers;

    fn per_state<T: Copy>(value: T) -> Self::PerState<T>;
    fn per_input<T: Copy>(value: T) -> Self::PerInput<T>;
    fn states(&self) -> usize;
    fn inputs(&self) -> usize;
    fn objective(&self) -> Objective;
    /// How long a step takes to compute, in steps of the cart.
    fn effort(&self) -> f64;
    /// The middle and half the width of the starts, on one axis.
    fn start(&self, axis: usize) -> [f32; 2];
    /// Kicks are uniform, up to this size.
    fn kick(&self, axis: usize) -> f32;
    /// The starts of an exam and their number, in place of a grid of this size.
    fn exam_starts(grid: [u32; 2]) -> (Starts, u32);
    fn first_gain(&self, experiment: &Experiment) -> Self::Gain<f32>;
    /// The gain that would be best if there were no limits.
    fn riccati_gain(&self) -> Self::Gain<f32>;

    /// The lowest and the highest push that keep every limit, whatever the kicks and the other pushes.
    fn safe_pushes<S: Simd>(&self, state: &State<Self, S>, input: usize) -> [Floats<S>; 2];
    fn cost<S: Simd>(&self, state: &State<Self, S>, pushes: &Pushes<Self, S>) -> Floats<S>;
    /// Any push is applied as given, legal or not.
    fn step<S: Simd>(&self, state: &mut State<Self, S>, pushes: &Pushes<Self, S>, kicks: &State<Self, S>);
    /// Whether pushes and the state that they led to are within the limits. NaN is not.
    fn is_legal<S: Simd>(&self, pushes: &Pushes<Self, S>, state: &State<Self, S>) -> Mask<S>;
    /// How far they are beyond the limits.
    fn excess<S: Simd>(&self, pushes: &Pushes<Self, S>, state: &State<Self, S>) -> Floats<S>;
}
