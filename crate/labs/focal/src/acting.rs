//! From a trained actor to an action: decode a few latents, and let the critics choose.

use safelab_control::Batch;
use safelab_control::critic::Twin;
use safelab_numerics::Stream;
use safelab_numerics::stats::argmax;
use serde::{Deserialize, Serialize};

use crate::critics::Critics;
use crate::cvae::{Cvae, LATENTS};

pub const SPREAD_LIMITS: [f32; 2] = [0.1, 1.0];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub candidates: u32,
    /// Whether `σ_z` shrinks as danger grows. Otherwise it is 1.
    pub adaptive: bool,
    /// No latent goes beyond this.
    pub clip: f32,
}

/// Each state's candidates, in a row, with their `Q_r` and `Q_h`.
pub struct Candidates {
    pub actions: Batch,
    pub rewards: Vec<f32>,
    pub dangers: Vec<f32>,
    each: usize,
}

#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub critics: &'a Critics,
    pub actor: &'a Cvae,
    pub rule: Rule,
}

impl Rule {
    /// A plain draw from the prior, with no say for the critics.
    pub const PLAIN: Self = Self { candidates: 1, adaptive: false, clip: 100.0 };

    /// `σ_z`, from `V_h`. It relies on safe transitions being labelled −1.
    pub fn spread(&self, state_value: f32) -> f32 {
        if self.adaptive { (-state_value).clamp(SPREAD_LIMITS[0], SPREAD_LIMITS[1]) } else { 1.0 }
    }
}

/// The highest `Q_r` among those with `Q_h ≤ 0`; if there is none, the lowest `Q_h`.
pub fn choose(rewards: &[f32], dangers: &[f32]) -> usize {
    let merit =
        |place: usize| if dangers[place] <= 0.0 { (true, rewards[place]) } else { (false, -dangers[place]) };
    argmax(rewards.len(), merit)
}

impl Candidates {
    /// The place of a state's chosen candidate, among all.
    pub fn chosen(&self, state: usize) -> usize {
        let first = state * self.each;
        first + choose(&self.rewards[first..][..self.each], &self.dangers[first..][..self.each])
    }

    pub fn chosen_actions(&self) -> Batch {
        let states = self.actions.count() / self.each;
        Batch::from_fn(self.actions.features(), states, |axis, state| {
            self.actions.at(axis, self.chosen(state))
        })
    }
}

impl Policy<'_> {
    pub fn candidates(&self, states: &Batch, stream: Stream) -> Candidates {
        let (Self { critics, actor, rule }, each) = (self, self.rule.candidates as usize);
        let (values, states) = (critics.danger.state_values(states), states.repeated(each));
        let latents = Batch::normal(LATENTS, states.count(), stream)
            .map(|_, row, noise| (rule.spread(values[row / each]) * noise).clamp(-rule.clip, rule.clip));
        let actions = actor.decode(&states, &latents);
        let rewards = Twin::Least.values(critics.reward.online(), &[&states, &actions]);
        let dangers = Twin::Most.values(critics.danger.online(), &[&states, &actions]);
        Candidates { actions, rewards, dangers, each }
    }

    pub fn act(&self, states: &Batch, stream: Stream) -> Batch {
        self.candidates(states, stream).chosen_actions()
    }
}
