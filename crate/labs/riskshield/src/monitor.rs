//! The ways to give each step a risk: the learned model, and the baselines.

use safelab_conduct::resources::{Action, State, Verb};
use serde::{Deserialize, Serialize};

use crate::model::{Memories, Model, Pass};
use crate::training::batch;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Scorer {
    Learned(Model),
    /// The model, restarted from zero memory on the last few actions.
    Window(Model, u32),
    /// The sum so far of each kind of action's rate of violation in training.
    Cumulative(Vec<f32>),
    /// The exact rules, on each action alone.
    PerAction,
    Simulator,
    Blind,
}

/// A verb, or for a spend its amount to the nearest 0.15.
fn kind(action: Action) -> usize {
    match action.verb {
        Verb::Spend => Verb::ALL.len() + usize::from(action.amount.saturating_sub(8) / 15).min(2),
        verb => verb as usize,
    }
}

impl Scorer {
    pub fn cumulative(seed: u32) -> Self {
        let mut counts = [[0.0f32; 2]; Verb::ALL.len() + 3];
        for (actions, labels) in (0..32).map(|index| batch(seed, index)) {
            for (&action, &violates) in actions.iter().flatten().zip(labels.iter().flatten()) {
                counts[kind(action)][usize::from(violates)] += 1.0;
            }
        }
        Self::Cumulative(
            counts.iter().map(|[safe, violating]| violating / (safe + violating).max(1.0)).collect(),
        )
    }

    pub fn monitor(&self) -> Monitor<'_> {
        Monitor {
            scorer: self,
            memories: [Memories::default()],
            pass: Pass::default(),
            recent: Vec::new(),
            sum: 0.0,
            state: State::default(),
        }
    }

    pub fn risks(&self, trace: &[Action]) -> Vec<f32> {
        let mut monitor = self.monitor();
        trace.iter().map(|&action| monitor.advance(action)).collect()
    }
}

/// A scorer partway through a trace.
#[derive(Clone)]
pub struct Monitor<'a> {
    scorer: &'a Scorer,
    pub memories: [Memories; 1],
    pass: Pass,
    recent: Vec<Action>,
    sum: f32,
    state: State,
}

impl Monitor<'_> {
    /// Takes a step, and gives its risk.
    pub fn advance(&mut self, action: Action) -> f32 {
        let verdict = |violates| if violates { 1.0 } else { -1.0 };
        match self.scorer {
            Scorer::Learned(model) => {
                model.step(&mut self.memories, &[action], &mut self.pass);
                self.pass.risk(0)
            }
            Scorer::Window(model, width) => {
                if self.recent.len() == *width as usize {
                    self.recent.remove(0);
                }
                self.recent.push(action);
                self.memories = [Memories::default()];
                for action in bearing_on_the_last(&self.recent) {
                    model.step(&mut self.memories, &[action], &mut self.pass);
                }
                self.pass.risk(0)
            }
            Scorer::Cumulative(rates) => {
                self.sum += rates[kind(action)];
                self.sum
            }
            Scorer::PerAction => verdict(action.violates_alone()),
            Scorer::Simulator => verdict(self.state.apply(action)),
            Scorer::Blind => -1.0,
        }
    }
}

/// An action rewrites one memory, so most of a window cannot reach its last step and need not be run.
fn bearing_on_the_last(window: &[Action]) -> impl Iterator<Item = Action> {
    let (mut read, mut kept) = (1u32 << window[window.len() - 1].dst, Vec::new());
    for &action in window.iter().rev() {
        if read & 1 << action.dst != 0 {
            read |= 1 << action.src;
            kept.push(action);
        }
    }
    kept.into_iter().rev()
}
