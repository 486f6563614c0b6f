//! Recorded experience: a replay buffer, a fixed dataset, or the share of either that a stage trains on.

use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::Batch;
use crate::world::{Action, State, Step, World};

/// The reward, the two dangers, and whether the episode ended.
const SCALARS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition<'a> {
    pub state: &'a [f32],
    pub action: &'a [f32],
    pub next: &'a [f32],
    pub reward: f32,
    /// `h` before and after. A transition is costly when the second is positive.
    pub dangers: [f32; 2],
    /// Running out of time is not an end.
    pub ends: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transitions {
    pub features: usize,
    pub actions: usize,
    #[serde(with = "safelab_numerics::packed")]
    values: Vec<f32>,
}

pub struct Minibatch {
    pub states: Batch,
    pub actions: Batch,
    pub nexts: Batch,
    pub rewards: Vec<f32>,
    pub dangers: Vec<f32>,
    pub next_dangers: Vec<f32>,
    pub ends: Vec<bool>,
}

impl Transitions {
    pub fn new(features: usize, actions: usize) -> Self {
        Self { features, actions, values: Vec::new() }
    }

    pub fn of(world: &World) -> Self {
        Self::new(world.features(), world.axes())
    }

    fn width(&self) -> usize {
        2 * self.features + self.actions + SCALARS
    }

    pub fn count(&self) -> usize {
        self.values.len() / self.width()
    }

    pub fn push(&mut self, Transition { state, action, next, reward, dangers, ends }: Transition) {
        let scalars = [reward, dangers[0], dangers[1], f32::from(ends)];
        [state, action, next, &scalars].iter().for_each(|part| self.values.extend_from_slice(part));
    }

    /// Takes a step in `world`, and keeps it.
    pub fn record(&mut self, world: &World, state: &State, action: Action) -> Step {
        let step = world.step(state, action);
        let seen =
            |state| (0..self.features).map(|feature| world.feature(state, feature)).collect::<Vec<_>>();
        self.push(Transition {
            state: &seen(state),
            action: &action[..self.actions],
            next: &seen(&step.state),
            reward: step.reward,
            dangers: [world.danger(state), world.danger(&step.state)],
            ends: step.ends,
        });
        step
    }

    pub fn get(&self, index: usize) -> Transition<'_> {
        let (state, rest) = self.values[index * self.width()..].split_at(self.features);
        let (action, rest) = rest.split_at(self.actions);
        let (next, rest) = rest.split_at(self.features);
        Transition { state, action, next, reward: rest[0], dangers: [rest[1], rest[2]], ends: rest[3] > 0.0 }
    }

    pub fn iter(&self) -> impl Iterator<Item = Transition<'_>> {
        (0..self.count()).map(|index| self.get(index))
    }

    /// Adds `newer` at the end. Past `capacity`, the oldest quarter goes.
    pub fn extend(&mut self, newer: &Self, capacity: usize) {
        self.values.extend_from_slice(&newer.values);
        if self.count() > capacity {
            self.values.drain(..self.count() / 4 * self.width());
        }
    }

    /// Draws with replacement.
    pub fn sample(&self, count: usize, stream: Stream) -> Self {
        let (width, known) = (self.width(), self.count() as u32);
        let mut values = Vec::with_capacity(count * width);
        for draw in 0..count as u32 {
            values.extend_from_slice(&self.values[stream.index(draw, known) as usize * width..][..width]);
        }
        Self { values, ..*self }
    }

    pub fn minibatch(&self, first: usize, count: usize) -> Minibatch {
        let width = self.width();
        let rows = &self.values[first * width..][..count * width];
        let all = Batch::from_fn(width, count, |column, row| rows[row * width + column]);
        let scalar = |place| all.feature(width - SCALARS + place);
        Minibatch {
            states: all.part(0, self.features),
            actions: all.part(self.features, self.actions),
            nexts: all.part(self.features + self.actions, self.features),
            rewards: scalar(0),
            dangers: scalar(1),
            next_dangers: scalar(2),
            ends: scalar(3).iter().map(|&ends| ends > 0.0).collect(),
        }
    }
}

impl Minibatch {
    /// `reward + discount × next`, with nothing after an end.
    pub fn discounted(&self, rewards: &[f32], next: &[f32], discount: f32) -> Vec<f32> {
        let target = |row: usize| rewards[row] + if self.ends[row] { 0.0 } else { discount * next[row] };
        (0..rewards.len()).map(target).collect()
    }
}
