//! The update in the authors' released code: clipped PPO, with a Lagrange multiplier for each cost.

use safelab_numerics::network::{Adam, Network};
use safelab_numerics::{Stream, gather};
use serde::{Deserialize, Serialize};

use crate::actor::{chance, log_chances};
use crate::batch::{Batch, Team, draw_rows};
use crate::bridge::CARTS;
use crate::update::Appraisal;

const CLIP: f32 = 0.2;
const CAPS: [f64; 2] = [10.0, 5.0];
const DECAY_WHILE_SHUT: f64 = 0.995;
const MINIBATCHES: u32 = 16;
const MINIBATCH: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    pub actor_rate: f32,
    pub dual_rate: f64,
    pub first_fairness_multiplier: f64,
    /// The weight of the bonus for staying undecided.
    pub entropy: f32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Lagrangian {
    tuning: Tuning,
    pub multipliers: [f64; 2],
    adams: [Adam; CARTS],
}

impl Lagrangian {
    pub fn new(team: &Team, tuning: Tuning) -> Self {
        let adams =
            team.each_ref().map(|actor| Adam::new(&Network { layers: vec![actor.0.clone()] }, [0.9, 0.999]));
        Self { tuning, multipliers: [0.0, tuning.first_fairness_multiplier], adams }
    }

    pub fn reprice(&mut self, appraisal: &Appraisal) {
        for (cost, multiplier) in self.multipliers.iter_mut().enumerate() {
            *multiplier = match cost < appraisal.enforced {
                true => {
                    (*multiplier + self.tuning.dual_rate * appraisal.excesses[cost]).clamp(0.0, CAPS[cost])
                }
                false => *multiplier * DECAY_WHILE_SHUT,
            };
        }
    }

    pub fn update(&mut self, team: &mut Team, batch: &Batch, appraisal: &Appraisal, stream: Stream) {
        self.reprice(appraisal);
        let advantages = self.priced(appraisal);
        for (cart, (actor, adam)) in team.iter_mut().zip(&mut self.adams).enumerate() {
            let choices = batch.choices(cart);
            let old = actor.pass(&choices.inputs).logits;
            for minibatch in 0..MINIBATCHES {
                let examples = draw_rows(stream.child(cart as u32).child(minibatch), MINIBATCH, old.len());
                let inputs = gather(&choices.inputs, &examples);
                let pass = actor.pass(&inputs);
                let loss_slope = |(&example, &logit): (&usize, &f32)| {
                    let gain = clipped_slope(
                        old[example],
                        logit,
                        choices.asked[example],
                        advantages[choices.rows[example]],
                    );
                    let entropy_slope = -logit * chance(logit) * chance(-logit);
                    -(gain + self.tuning.entropy * entropy_slope) / MINIBATCH as f32
                };
                let gradient =
                    pass.pull(&examples.iter().zip(&pass.logits).map(loss_slope).collect::<Vec<_>>());
                let mut weights = Network { layers: vec![std::mem::take(&mut actor.0)] };
                adam.step(&mut weights, &Network { layers: vec![gradient] }, self.tuning.actor_rate);
                actor.0 = weights.layers.remove(0);
            }
        }
    }

    /// Reward less the priced costs, scaled to unit spread. Each part is already centred.
    fn priced(&self, appraisal: &Appraisal) -> Vec<f32> {
        let mut net = appraisal.advantages[0].clone();
        for (cost, &price) in appraisal.advantages[1..=appraisal.enforced].iter().zip(&self.multipliers) {
            net.iter_mut().zip(cost).for_each(|(net, cost)| *net -= price as f32 * cost);
        }
        let spread = (net.iter().map(|net| net * net).sum::<f32>() / net.len() as f32).sqrt() + 1e-8;
        net.into_iter().map(|net| net / spread).collect()
    }
}

/// The derivative of PPO's objective with respect to the new logit.
pub fn clipped_slope(old: f32, new: f32, asked: bool, advantage: f32) -> f32 {
    let ratio = libm::expf(log_chances(new)[usize::from(asked)] - log_chances(old)[usize::from(asked)]);
    let clipped = if advantage > 0.0 { ratio > 1.0 + CLIP } else { ratio < 1.0 - CLIP };
    if clipped { 0.0 } else { advantage * ratio * (f32::from(asked) - chance(new)) }
}
