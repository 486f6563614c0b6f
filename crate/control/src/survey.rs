//! Compares a learned feasible set with the true one, on a fixed random sample of states.

use safelab_numerics::Stream;

use crate::grid::Grid;
use crate::world::{State, World};

/// A shorter survey is the start of a longer one.
pub fn states(world: &World, count: usize) -> Vec<State> {
    let stream = Stream::new(0, "survey");
    (0..count as u32).map(|index| world.anywhere(stream.child(index))).collect()
}

/// Which of the survey's states are feasible: by the grid, or for the shuttle by the closed form.
pub fn truth(world: &World, grid: Option<&Grid>, count: usize) -> Vec<bool> {
    let value = |state: &State| {
        grid.map_or_else(|| world.shuttle_value(state[0], state[1]), |grid| grid.value(state))
    };
    states(world, count).iter().map(|state| value(state) <= 0.0).collect()
}

pub fn feasible(values: &[f32]) -> Vec<bool> {
    values.iter().map(|&value| value <= 0.0).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overlap {
    /// Intersection over union.
    pub iou: f64,
    /// The share of the learned set that is not feasible, unless that set is empty.
    pub wrong: Option<f64>,
}

impl Overlap {
    pub fn new(learned: &[bool], truth: &[bool]) -> Self {
        let count = |test: fn(bool, bool) -> bool| {
            learned.iter().zip(truth).filter(|&(&learned, &truth)| test(learned, truth)).count() as f64
        };
        let (both, either, claimed) = (count(|a, b| a & b), count(|a, b| a | b), count(|a, _| a));
        Self { iou: both / either.max(1.0), wrong: (claimed > 0.0).then(|| (claimed - both) / claimed) }
    }
}
