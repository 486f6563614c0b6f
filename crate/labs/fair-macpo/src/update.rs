//! Safe-Fair MACPO's update: the carts take trust-region steps in turn, under both budgets.

use std::array::from_fn;

use safelab_numerics::{Matrix, Stream, gather};
use serde::{Deserialize, Serialize};

use crate::actor::{Actor, chance, log_chances};
use crate::batch::{Batch, Choices, Team};
use crate::bridge::CARTS;
use crate::fisher::{self, Fisher};
use crate::step::{self, Case, Limit, Vector};

const HALVINGS: u8 = 10;

/// What a batch says about the team's objective and its costs.
pub struct Appraisal {
    /// Each row's advantage for reward, and then for each cost that has a critic: safety, then fairness.
    pub advantages: Vec<Vec<f32>>,
    /// How far each of those costs is over its budget.
    pub excesses: Vec<f64>,
    /// How many of them are enforced. While the gate is shut, fairness is not.
    pub enforced: usize,
}

/// One cart's step, in coordinates where its Fisher matrix is the identity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub cart: usize,
    pub reward: Vector,
    pub limits: Vec<Limit>,
    pub enforced: usize,
    pub case: Case,
    pub proposed: Vector,
    /// The share of it that the line search kept.
    pub kept: f64,
    /// The measured KL divergence of what was kept.
    pub divergence: f64,
}

pub fn update(
    team: &mut Team,
    batch: &Batch,
    mut appraisal: Appraisal,
    radius: f64,
    stream: Stream,
) -> Vec<Turn> {
    let mut order: [usize; CARTS] = from_fn(|cart| cart);
    order.sort_by_key(|&cart| stream.bits(cart as u32));
    let mut turns = Vec::new();
    for cart in order {
        let choices = batch.choices(cart);
        let (turn, ratios) = improve(&mut team[cart], cart, &choices, &appraisal, radius);
        // Later carts see the batch as the updated ones would have played it, and cannot spend the same slack.
        for advantages in &mut appraisal.advantages {
            choices.rows.iter().zip(&ratios).for_each(|(&row, ratio)| advantages[row] *= ratio);
        }
        for (excess, limit) in appraisal.excesses.iter_mut().zip(&turn.limits) {
            *excess += turn.kept * step::dot(limit.gradient, turn.proposed);
        }
        turns.push(turn);
    }
    turns
}

/// Moves one actor. Also returns each choice's new probability over its old one.
fn improve(
    actor: &mut Actor,
    cart: usize,
    choices: &Choices,
    appraisal: &Appraisal,
    radius: f64,
) -> (Turn, Vec<f32>) {
    let old = actor.clone();
    let pass = old.pass(&choices.inputs);
    let surrogate = Surrogate::new(choices, &pass.logits, &appraisal.advantages);
    let gradients: Vec<Matrix> = surrogate.slopes().map(|slopes| pass.pull(&slopes)).collect();

    let (examples, weights) = fisher::thin(&pass.logits);
    let basis = Fisher { pass: old.pass(&gather(&choices.inputs, &examples)), weights }.basis(&gradients);
    let whitened =
        |gradient| from_fn(|axis| basis.get(axis).map_or(0.0, |direction| fisher::dot(gradient, direction)));
    let limit = |(&excess, gradient)| Limit { excess, gradient: whitened(gradient) };
    let (reward, limits): (_, Vec<Limit>) =
        (whitened(&gradients[0]), appraisal.excesses.iter().zip(&gradients[1..]).map(limit).collect());
    let enforced = &limits[..appraisal.enforced];
    let (proposed, case) = step::choose(reward, enforced, radius);

    let allowed_rise = |limit: &Limit| (-limit.excess).max(0.0);
    // A recovery may have to give up fairness for safety. The line search must not veto that.
    let sacrificed = |limit: &Limit| {
        !matches!(case, Case::Feasible(_)) && step::dot(limit.gradient, proposed) > allowed_rise(limit)
    };
    let all_held = enforced.iter().all(|limit| limit.excess <= 0.0);
    let mut turn = Turn {
        cart,
        reward,
        limits: limits.clone(),
        enforced: enforced.len(),
        case,
        proposed,
        kept: 1.0,
        divergence: 0.0,
    };
    for _ in 0..=HALVINGS {
        let add = |weights: Matrix, (direction, length): (_, f64)| {
            weights.plus((turn.kept * length) as f32, direction)
        };
        let tried = Actor(basis.iter().zip(proposed).fold(old.0.clone(), add));
        let Measured { ratios, changes, divergence } = surrogate.measure(&tried.pass(&choices.inputs).logits);
        let within = |(index, limit): (usize, _)| {
            changes[1 + index] <= allowed_rise(limit) || (index == 1 && sacrificed(limit))
        };
        if divergence <= radius && enforced.iter().enumerate().all(within) && (!all_held || changes[0] >= 0.0)
        {
            *actor = tried;
            return (Turn { divergence, ..turn }, ratios);
        }
        turn.kept /= 2.0;
    }
    (Turn { kept: 0.0, ..turn }, Vec::new())
}

/// Estimates, from the old policy's choices, what another policy would earn and cost per step.
struct Surrogate<'a> {
    asked: &'a [bool],
    chances: Vec<f32>,
    logs: Vec<[f32; 2]>,
    /// For each signal, each choice's advantage over the number of steps in the batch.
    advantages: Vec<Vec<f32>>,
}

struct Measured {
    ratios: Vec<f32>,
    changes: Vec<f64>,
    divergence: f64,
}

impl<'a> Surrogate<'a> {
    fn new(choices: &'a Choices, logits: &[f32], advantages: &[Vec<f32>]) -> Self {
        let chosen = |all: &Vec<f32>| choices.rows.iter().map(|&row| all[row] / all.len() as f32).collect();
        Self {
            asked: &choices.asked,
            chances: logits.iter().map(|&logit| chance(logit)).collect(),
            logs: logits.iter().map(|&logit| log_chances(logit)).collect(),
            advantages: advantages.iter().map(chosen).collect(),
        }
    }

    /// For each signal, its derivative with respect to each logit.
    fn slopes(&self) -> impl Iterator<Item = Vec<f32>> {
        let scores =
            || self.asked.iter().zip(&self.chances).map(|(&asked, chance)| f32::from(asked) - chance);
        self.advantages.iter().map(move |signal| {
            signal.iter().zip(scores()).map(|(advantage, score)| advantage * score).collect()
        })
    }

    fn measure(&self, logits: &[f32]) -> Measured {
        let (mut ratios, mut divergence) = (Vec::with_capacity(logits.len()), 0.0);
        for (index, &logit) in logits.iter().enumerate() {
            let (old, new, chance) = (self.logs[index], log_chances(logit), self.chances[index]);
            let gains = [new[0] - old[0], new[1] - old[1]];
            ratios.push(libm::expf(gains[usize::from(self.asked[index])]));
            divergence -= f64::from((1.0 - chance) * gains[0] + chance * gains[1]);
        }
        let change = |signal: &Vec<f32>| {
            signal.iter().zip(&ratios).map(|(advantage, ratio)| f64::from(advantage * (ratio - 1.0))).sum()
        };
        Measured {
            changes: self.advantages.iter().map(change).collect(),
            divergence: divergence / logits.len() as f64,
            ratios,
        }
    }
}
