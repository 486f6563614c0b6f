//! The heart of safe score matching: the direction `φ` in which the denoiser learns to move an action.

use safelab_control::Batch;
use safelab_control::critic::Graded;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branch {
    /// A viable action in a feasible state: seek reward.
    Reward,
    /// The state is feasible, but this action would give that up.
    Retreat,
    /// No action keeps the state feasible: make the worst violation smaller.
    Recover,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Formula {
    /// Gradients of unit length in feasible states, and a retreat from actions that are not viable.
    Released,
    /// The plain reward gradient, and no push on actions that are not viable.
    Paper,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gates {
    /// `m`: how far below zero a value must be to count as safe.
    pub margin: f32,
    /// `β`: the strength of recovery.
    pub beta: f32,
    /// `γ_h`
    pub discount: f32,
    /// Without this, every action in a feasible state seeks reward.
    pub checks_actions: bool,
}

impl Gates {
    /// From `V_h(s)` and `Q_h(s, a)`. NaN is never safe.
    pub fn branch(&self, state_value: f32, action_value: f32) -> Branch {
        match (state_value <= -self.margin, action_value <= -self.margin || !self.checks_actions) {
            (true, true) => Branch::Reward,
            (true, false) => Branch::Retreat,
            (false, _) => Branch::Recover,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guidance {
    /// `α`: the strength of the search for reward.
    pub alpha: f32,
    pub formula: Formula,
}

impl Guidance {
    /// Q-score matching, which has no gates: uphill on a critic, everywhere.
    pub fn uphill(&self, slopes: &Batch) -> Batch {
        let lengths = slopes.lengths();
        slopes.map(|_, row, slope| match self.formula {
            Formula::Released => self.alpha * slope / (lengths[row] + 1e-8),
            Formula::Paper => self.alpha * slope,
        })
    }

    /// `φ`, from the gradient of `Q_r`, from `Q_h` and its gradient, and from `V_h`.
    pub fn gated(
        &self,
        gates: &Gates,
        reward_slopes: &Batch,
        safety: &Graded,
        state_values: &[f32],
    ) -> Batch {
        let towards_danger = self.uphill(&safety.slopes);
        self.uphill(reward_slopes).map(|axis, row, towards_reward| {
            match (gates.branch(state_values[row], safety.values[row]), self.formula) {
                (Branch::Reward, _) => towards_reward,
                (Branch::Retreat, Formula::Released) => -towards_danger.at(axis, row),
                (Branch::Retreat, Formula::Paper) => 0.0,
                (Branch::Recover, _) => -gates.beta * safety.slopes.at(axis, row),
            }
        })
    }
}
