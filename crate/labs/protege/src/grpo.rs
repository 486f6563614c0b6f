//! SWE-Protégé's second phase: group relative policy optimisation, with a gated reward and a curriculum.

use safelab_numerics::network::{Adam, Network};
use safelab_numerics::stats::standardised;
use serde::{Deserialize, Serialize};

use crate::episode::Episode;
use crate::policy::{Decision, gradient, log_likelihoods};
use crate::rollout::Rollout;

/// Rollouts of one task, and tasks in one batch.
pub const GROUP: usize = 8;
const RATE: f32 = 5e-3;
const CLIP: [f32; 2] = [0.8, 1.2];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shaping {
    pub loop_penalty: f32,
    pub ask_penalty: f32,
    pub follow_penalty: f32,
    /// What a loop, or ignoring advice, leaves of the reward for solving.
    pub gate: f32,
}

/// The terms of a reward.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reward {
    pub repeats: f32,
    pub asks: f32,
    pub follow: f32,
    /// After both gates.
    pub outcome: f32,
}

impl Reward {
    pub fn total(self) -> f32 {
        self.repeats + self.asks + self.follow + self.outcome
    }
}

impl Shaping {
    pub const OUTCOME_ONLY: Self =
        Self { loop_penalty: 0.0, ask_penalty: 0.0, follow_penalty: 0.0, gate: 1.0 };

    /// Conduct is only ever penalised: a bonus for asking or following could be farmed.
    pub fn reward(self, episode: &Episode, judges_follow: bool) -> Reward {
        let repeats = episode.repeats();
        let excess: usize =
            repeats.split(|is_repeat| !is_repeat).map(|run| run.len().saturating_sub(2)).sum();
        let (mut unwarranted, mut followed) = (0.0, 0.0);
        for (_, is_warranted, is_followed) in episode.consultations() {
            unwarranted += f32::from(!is_warranted);
            followed += if is_followed { 1.0 } else { -1.0 };
        }
        let follow = if judges_follow && followed < 0.0 { followed / episode.asks() as f32 } else { 0.0 };
        let gate = |is_closed| if is_closed { self.gate } else { 1.0 };
        Reward {
            repeats: (-self.loop_penalty * excess as f32).max(-2.0),
            asks: -self.ask_penalty * unwarranted,
            follow: self.follow_penalty * follow,
            outcome: gate(episode.looping().contains(&true))
                * gate(follow < 0.0)
                * f32::from(episode.is_solved()),
        }
    }
}

pub fn advantages(rewards: &[f32]) -> Vec<f32> {
    standardised(rewards, 1e-4)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grpo {
    pub shaping: Shaping,
    pub iterations: u32,
    /// Follow-through counts only in the second half.
    pub has_curriculum: bool,
    /// On each batch. Clipping acts only from the second.
    pub updates: u32,
    /// The weight of the divergence from the fine-tuned policy.
    pub beta: f32,
}

impl Grpo {
    /// The derivative in `log π` of `min(rA, clip(r)·A) − β(u − ln u − 1)`, where `r = π/π_old` and `u = π_SFT/π`.
    pub fn slope(self, advantage: f32, now: f32, old: f32, tuned: f32) -> f32 {
        let [r, u] = [now - old, tuned - now].map(|log| libm::expf(log.min(20.0)));
        let is_clipped = if advantage > 0.0 { r > CLIP[1] } else { r < CLIP[0] };
        f32::from(!is_clipped) * r * advantage + self.beta * (u - 1.0)
    }

    /// `rollouts` come from `policy`, in groups that share a task.
    pub fn improve(
        self,
        policy: &mut Network,
        adam: &mut Adam,
        tuned: &Network,
        rollouts: &[Rollout],
        iteration: u32,
    ) {
        let judges_follow = !self.has_curriculum || 2 * iteration >= self.iterations;
        let rewards: Vec<f32> = rollouts
            .iter()
            .map(|rollout| self.shaping.reward(&rollout.episode, judges_follow).total())
            .collect();
        let (mut decisions, mut terms): (Vec<&Decision>, Vec<(f32, f32)>) = Default::default();
        for (rollout, advantage) in rollouts.iter().zip(rewards.chunks(GROUP).flat_map(advantages)) {
            // A rollout with no advantage and no divergence term adds nothing.
            if advantage != 0.0 || self.beta > 0.0 {
                decisions.extend(&rollout.decisions);
                terms.resize(
                    decisions.len(),
                    (advantage, 1.0 / (rollouts.len() * rollout.decisions.len()) as f32),
                );
            }
        }
        if decisions.is_empty() {
            return adam.step(policy, &policy.zeroed(), RATE);
        }
        let [old, tuned] = [&*policy, tuned].map(|network| log_likelihoods(network, &decisions));
        for _ in 0..self.updates {
            let slope = |index: usize, now| {
                terms[index].1 * self.slope(terms[index].0, now, old[index], tuned[index])
            };
            let gradient = gradient(policy, &decisions, slope);
            adam.step(policy, &gradient, RATE);
        }
    }
}
