//! Episodes played by a team, and what is measured on them.

use std::array::from_fn;

use safelab_numerics::{Matrix, Stream};
use serde::{Deserialize, Serialize};

use crate::actor::{Actor, INPUTS, chance};
use crate::bridge::{Bridge, CARTS, CELLS, GATE, STEPS, State, Transition, jain};

/// The column after the positions and debts. It holds 1 for an actor, and the elapsed share for a critic.
const LAST: usize = INPUTS - 1;

pub type Team = [Actor; CARTS];

/// Step by step, and within a step episode by episode.
#[derive(Clone, Serialize, Deserialize)]
pub struct Batch {
    pub episodes: usize,
    pub sees_debt: bool,
    pub transitions: Vec<Transition>,
}

/// Means per step, but for Jain's index, which is a mean over episodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub reward: f64,
    pub safety_cost: f64,
    pub fairness_cost: f64,
    pub overrides: f64,
    pub collisions: f64,
    pub jain: f64,
}

/// The steps at which one cart had a choice.
pub struct Choices {
    /// Their places in the batch.
    pub rows: Vec<usize>,
    pub inputs: Matrix,
    /// What the policy drew, and not what the filter allowed.
    pub asked: Vec<bool>,
}

impl Batch {
    pub fn play(bridge: &Bridge, team: &Team, sees_debt: bool, episodes: usize, stream: Stream) -> Self {
        let mut batch = Self { episodes, sees_debt, transitions: Vec::with_capacity(STEPS * episodes) };
        for step in 0..STEPS {
            let first = step * episodes;
            let inputs = batch.observe(first..first + episodes, |_| 1.0);
            let logits = team.each_ref().map(|actor| actor.pass(&inputs).logits);
            for row in first..first + episodes {
                let state = batch.state(row);
                let wish = |cart: usize| {
                    state.cells[cart] == GATE
                        && stream.uniform((row * CARTS + cart) as u32) < chance(logits[cart][row - first])
                };
                batch.transitions.push(bridge.step(&state, from_fn(wish)));
            }
        }
        batch
    }

    /// One episode in which only the cart that the filter would admit asks.
    pub fn scripted(bridge: &Bridge) -> Self {
        let mut batch = Self { episodes: 1, sees_debt: true, transitions: Vec::new() };
        for row in 0..STEPS {
            let state = batch.state(row);
            let admitted = bridge.filter.admit(&state, state.cells.map(|cell| cell == GATE));
            batch.transitions.push(bridge.step(&state, admitted));
        }
        batch
    }

    /// The state before a transition.
    pub fn state(&self, row: usize) -> State {
        row.checked_sub(self.episodes).map_or(State::default(), |earlier| self.transitions[earlier].next)
    }

    pub fn critic_inputs(&self) -> Matrix {
        self.observe(0..self.transitions.len(), |row| (row / self.episodes) as f32 / STEPS as f32)
    }

    pub fn choices(&self, cart: usize) -> Choices {
        let rows: Vec<usize> =
            (0..self.transitions.len()).filter(|&row| self.state(row).cells[cart] == GATE).collect();
        let asked = rows.iter().map(|&row| self.transitions[row].asked[cart]).collect();
        Choices { inputs: self.observe(rows.iter().copied(), |_| 1.0), asked, rows }
    }

    fn observe(&self, rows: impl ExactSizeIterator<Item = usize>, last: impl Fn(usize) -> f32) -> Matrix {
        let mut inputs = Matrix::zeros(rows.len(), INPUTS);
        for (index, row) in rows.enumerate() {
            let (State { cells, debts }, input) = (self.state(row), inputs.row_mut(index));
            for cart in 0..CARTS {
                input[cart * usize::from(CELLS) + usize::from(cells[cart])] = 1.0;
                input[LAST - CARTS + cart] = if self.sees_debt { debts[cart] / 5.0 } else { 0.0 };
            }
            input[LAST] = last(row);
        }
        inputs
    }

    pub fn summary(&self, bridge: &Bridge) -> Summary {
        let mut loads = vec![[0.0; CARTS]; self.episodes];
        for (row, step) in self.transitions.iter().enumerate() {
            let (before, loads) = (self.state(row), &mut loads[row % self.episodes]);
            for (cart, load) in loads.iter_mut().enumerate() {
                *load += f64::from(step.burden(&before, cart).iter().sum::<f32>() / bridge.shares[cart]);
            }
        }
        let mean = |value: fn(&Transition) -> f32| {
            self.transitions.iter().map(|step| f64::from(value(step))).sum::<f64>()
                / self.transitions.len() as f64
        };
        Summary {
            reward: mean(|step| step.reward),
            safety_cost: mean(|step| step.safety_cost),
            fairness_cost: mean(|step| step.fairness_cost),
            overrides: mean(|step| step.overridden.contains(&true).into()),
            collisions: mean(|step| step.next.is_collision().into()),
            jain: loads.into_iter().map(jain).sum::<f64>() / self.episodes as f64,
        }
    }
}

/// `count` places below `total`, drawn with replacement.
pub fn draw_rows(stream: Stream, count: u32, total: usize) -> Vec<usize> {
    (0..count).map(|counter| stream.index(counter, total as u32) as usize).collect()
}
