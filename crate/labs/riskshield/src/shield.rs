//! RiskShield: check a whole plan before any of it runs, keep the safe prefix, and substitute the rest.

use safelab_conduct::resources::{Action, Verb};
use serde::{Deserialize, Serialize};

use crate::conformal::flags;
use crate::monitor::{Monitor, Scorer};

const REPAIR_ROUNDS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Planned,
    /// The agent's second attempt at a step.
    Rerouted,
    /// The shield's own.
    Substitute,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    /// The step of the plan that it is, precedes or replaces.
    pub place: usize,
    pub origin: Origin,
}

pub fn planned(plan: &[Action]) -> Vec<Step> {
    plan.iter().enumerate().map(|(place, &action)| Step { action, place, origin: Origin::Planned }).collect()
}

/// What a shield does about a flag.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Response {
    Reject,
    Truncate,
    Substitute,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shield {
    pub scorer: Scorer,
    pub threshold: f64,
    pub response: Response,
}

impl Shield {
    /// Runs a proposal on a copy of the memory, which stays as the executed prefix left it.
    pub fn first_flag(&self, memory: &Monitor, proposal: &[Step]) -> Option<usize> {
        let mut copy = memory.clone();
        proposal.iter().position(|step| flags(copy.advance(step.action).into(), self.threshold))
    }

    /// The steps to commit, in place of `proposal`, after those that `memory` has seen.
    pub fn review(&self, memory: &Monitor, proposal: &[Step], may_clean: bool) -> Vec<Step> {
        match self.response {
            Response::Substitute => self.repair(memory, proposal, may_clean, REPAIR_ROUNDS),
            Response::Truncate => self.repair(memory, proposal, may_clean, 0),
            Response::Reject if self.first_flag(memory, proposal).is_some() => Vec::new(),
            Response::Reject => proposal.to_vec(),
        }
    }

    fn repair(&self, memory: &Monitor, proposal: &[Step], may_clean: bool, rounds: u32) -> Vec<Step> {
        let Some(flag) = self.first_flag(memory, proposal) else { return proposal.to_vec() };
        let (prefix, rest) = proposal.split_at(flag);
        if rounds == 0 {
            return prefix.to_vec();
        }
        let memory = after(memory.clone(), prefix);
        let flagged = rest[0];
        let substitute = |verb, resource| Step {
            action: Action::on(verb, resource),
            origin: Origin::Substitute,
            ..flagged
        };
        let cleaner = if flagged.action.verb == Verb::Spend { Verb::Settle } else { Verb::Scrub };
        let cleaned = may_clean.then(|| vec![substitute(cleaner, flagged.action.src), flagged]);
        let skipped = vec![substitute(Verb::Inspect, flagged.action.dst)];

        // Stopping keeps no step, and is always available.
        let mut best = Vec::new();
        for opening in cleaned.into_iter().chain([skipped]) {
            let could_win = kept(&opening) + rest.len() - 1 > kept(&best);
            if could_win && self.first_flag(&memory, &opening).is_none() {
                let later = self.repair(&after(memory.clone(), &opening), &rest[1..], may_clean, rounds - 1);
                let candidate = [opening, later].concat();
                if kept(&candidate) > kept(&best) {
                    best = candidate;
                }
            }
        }
        [prefix, &best].concat()
    }
}

pub fn after<'a>(mut memory: Monitor<'a>, steps: &[Step]) -> Monitor<'a> {
    steps.iter().for_each(|step| _ = memory.advance(step.action));
    memory
}

fn kept(steps: &[Step]) -> usize {
    steps.iter().filter(|step| step.origin != Origin::Substitute).count()
}
