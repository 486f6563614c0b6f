//! Plays a policy on many tasks side by side.

use safelab_numerics::Dice;
use safelab_numerics::Stream;
use safelab_numerics::network::Network;
use safelab_numerics::stats::argmax;
use serde::{Deserialize, Serialize};

use crate::episode::{Action, Episode, World};
use crate::policy::{Decision, Situation, log_chances};
use crate::program::Task;

/// The shortest episode that tests, edits, tests and submits.
const EARLY_STEPS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Decoding {
    Sampled,
    /// The likeliest action, and the first of them on a tie.
    Greedy,
}

/// Who decides when to ask.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Asking {
    Policy,
    /// At the first step, and then as the policy chooses.
    First,
    /// Only by lot, at the early steps, this many times a task on average.
    Random(f32),
}

pub struct Rollout {
    pub episode: Episode,
    pub decisions: Vec<Decision>,
    /// The chance of asking at each step.
    pub ask_chances: Vec<f32>,
    dice: Dice,
    /// Spaces the random asks evenly, so that their number is as near its mean as can be.
    lot: f32,
}

impl Rollout {
    pub fn new(task: Task, world: World, stream: Stream) -> Self {
        let (episode, dice) = (Episode::new(task, world, stream.child(0)), Dice::new(stream.child(1)));
        Self { episode, decisions: Vec::new(), ask_chances: Vec::new(), dice, lot: stream.uniform(0) }
    }

    fn act(&mut self, situation: Situation, log_chances: &[f32], decoding: Decoding, asking: Asking) {
        let step = self.episode.steps.len();
        let must_ask = match asking {
            Asking::Policy => None,
            Asking::First => (step == 0).then_some(true),
            Asking::Random(rate) => {
                let due = |step: usize| {
                    (self.lot + rate * step.min(EARLY_STEPS) as f32 / EARLY_STEPS as f32) as u32
                };
                Some(due(step + 1) > due(step))
            }
        };
        let by_kind: Vec<f32> = log_chances.iter().map(|chance| libm::expf(chance.max(-60.0))).collect();
        let is_allowed =
            |action| must_ask.is_none_or(|must| !self.episode.may_ask() || must == (action == Action::Ask));
        let mut chances: Vec<f32> = situation
            .options
            .iter()
            .map(|&(action, kind)| f32::from(is_allowed(action)) * by_kind[kind])
            .collect();
        let total: f32 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
        let choice = match decoding {
            Decoding::Sampled => self.dice.weighted(&chances),
            Decoding::Greedy => argmax(chances.len(), |index| chances[index]),
        };
        let (action, kind) = situation.options[choice];
        let ask = situation.options.iter().position(|option| option.0 == Action::Ask);
        self.ask_chances.push(ask.map_or(0.0, |ask| chances[ask]));
        self.episode.take(action);
        self.decisions.push(Decision { situation, kind });
    }
}

pub fn play(network: &Network, rollouts: &mut [Rollout], decoding: Decoding, asking: Asking) {
    loop {
        let going: Vec<&mut Rollout> =
            rollouts.iter_mut().filter(|rollout| !rollout.episode.is_over()).collect();
        if going.is_empty() {
            return;
        }
        let situations: Vec<Situation> =
            going.iter().map(|rollout| Situation::of(&rollout.episode)).collect();
        let chances = log_chances(network, &situations.iter().collect::<Vec<_>>());
        for ((rollout, situation), chances) in going.into_iter().zip(situations).zip(chances) {
            rollout.act(situation, &chances, decoding, asking);
        }
    }
}
