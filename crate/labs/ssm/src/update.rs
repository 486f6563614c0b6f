//! One update of safe score matching, or of a baseline: the critics, and then the actor.

use safelab_control::Minibatch;
use safelab_control::critic::{Critic, Twin, values, worst_ahead};
use safelab_control::grid::Grid;
use safelab_numerics::Stream;

use crate::agent::{Agent, Mind};
use crate::recipe::{Actor, Constraint, Recipe};
use crate::{gaussian, posterior};

pub struct Update<'a> {
    pub recipe: &'a Recipe,
    pub grid: Option<&'a Grid>,
    pub batch: &'a Minibatch,
    pub rate: f32,
    pub stream: Stream,
}

impl Update<'_> {
    pub fn apply(&self, agent: &mut Agent) {
        self.teach_critics(agent);
        self.teach_actor(agent);
    }

    fn mind<'a>(&'a self, agent: &'a Agent) -> Mind<'a> {
        Mind { recipe: self.recipe, agent, grid: self.grid }
    }

    fn teach_critics(&self, agent: &mut Agent) {
        let Self { recipe, batch, rate, stream, .. } = *self;
        let next_actions = self.mind(agent).sample(&batch.nexts, stream.child(0));
        let (now, next) = ([&batch.states, &batch.actions], [&batch.nexts, &next_actions]);

        let ahead = Twin::Least.values(agent.rewards.each_ref().map(Critic::slow), &next);
        let targets = batch.discounted(&batch.rewards, &ahead, recipe.discount);
        agent.rewards.iter_mut().for_each(|critic| _ = critic.regress(&now, &targets, rate));

        let targets = match recipe.constraint {
            Constraint::Gated(gates) if self.grid.is_none() => {
                let slow = |actions: &_| values(agent.safety.slow(), &[&batch.nexts, actions]);
                let ahead =
                    self.mind(agent).least(&batch.nexts, &|| next_actions.clone(), stream.child(1), &slow);
                let ahead = |row: usize| if batch.ends[row] { batch.next_dangers[row] } else { ahead[row] };
                (0..batch.ends.len())
                    .map(|row| worst_ahead(batch.dangers[row], ahead(row), gates.discount))
                    .collect()
            }
            Constraint::Priced { rate, budget } => {
                let ahead = values(agent.safety.slow(), &next);
                let mean = ahead.iter().sum::<f32>() / ahead.len() as f32;
                agent.multiplier = (agent.multiplier + rate * (mean - budget)).clamp(0.0, f32::INFINITY);
                // Q_c is the discounted share of steps that violate. Leaving the world violates for ever.
                let cost = |(&danger, &ends): (&f32, &bool)| {
                    if ends { 1.0 } else { (1.0 - recipe.discount) * f32::from(danger > 0.0) }
                };
                let costs: Vec<f32> = batch.next_dangers.iter().zip(&batch.ends).map(cost).collect();
                batch.discounted(&costs, &ahead, recipe.discount)
            }
            _ => return,
        };
        agent.safety.regress(&now, &targets, rate);
    }

    /// The target is a constant: no gradient passes through the sampler or the critics.
    fn teach_actor(&self, agent: &mut Agent) {
        let (mind, states, stream) = (self.mind(agent), &self.batch.states, self.stream.child(2));
        let noised = || self.recipe.diffusion.noised(&self.batch.actions, self.stream.child(3));
        let (noised, targets) = match self.recipe.actor {
            Actor::Score { scale } => {
                let noised = noised();
                let targets = mind.direction(states, &noised.actions, stream).map(|_, _, push| -scale * push);
                (noised, targets)
            }
            Actor::Posterior => {
                let noised = noised();
                let targets = posterior::targets(&mind, states, &noised, stream);
                (noised, targets)
            }
            Actor::Gaussian { entropy } => {
                let direction = |actions: &_| mind.direction(states, actions, stream);
                let gradient = gaussian::gradient(
                    &agent.actor.network,
                    states,
                    self.stream.child(3),
                    entropy,
                    &direction,
                );
                return agent.actor.step(gradient, self.rate);
            }
        };
        agent.actor.regress(&[states, &noised.actions, &noised.clock], &targets, self.rate, |_| 1.0);
    }
}
