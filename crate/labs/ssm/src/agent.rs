//! An agent's networks, and what they say about states and actions.

use safelab_control::critic::{Critic, Graded, Learner, Twin, values};
use safelab_control::episodes::action_of;
use safelab_control::grid::{Grid, PUSHES};
use safelab_control::world::{Action, State};
use safelab_control::{Batch, relu};
use safelab_numerics::Stream;
use safelab_numerics::network::Network;
use serde::{Deserialize, Serialize};

use crate::gaussian;
use crate::recipe::{Constraint, Recipe};

/// With two actions, `V_h` is the least `Q_h` over a sample of the policy and this many changes to it.
const PERTURBATIONS: u32 = 7;
const PERTURBATION_SPREAD: f32 = 0.5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub actor: Learner,
    pub rewards: [Critic; 2],
    /// `Q_h`, or the Lagrangian's discounted cost `Q_c`.
    pub safety: Critic,
    /// The Lagrangian's `λ`.
    pub multiplier: f32,
}

impl Agent {
    pub fn new(recipe: &Recipe, seed: u32) -> Self {
        let (features, axes, width) = (recipe.world.features(), recipe.world.axes(), recipe.width as usize);
        let stream = Stream::new(seed, "ssm weights");
        let critic = |index| Critic::new(features + axes, width, stream.child(index));
        let [inputs, outputs] = match recipe.is_gaussian() {
            true => [features, 2 * axes],
            false => [features + axes + recipe.diffusion.steps as usize, axes],
        };
        let actor = Learner::new(relu::network(inputs, width, outputs, stream.child(0)));
        Self { actor, rewards: [critic(1), critic(2)], safety: critic(3), multiplier: 0.0 }
    }

    pub fn networks(&self) -> [&Network; 4] {
        [&self.actor.network, self.rewards[0].online(), self.rewards[1].online(), self.safety.online()]
    }

    pub fn has_diverged(&self) -> bool {
        !self.networks().into_iter().all(relu::is_finite) || !self.multiplier.is_finite()
    }

    /// Without what only training needs.
    pub fn frozen(&self) -> Self {
        let rewards = self.rewards.each_ref().map(Critic::frozen);
        Self {
            actor: self.actor.frozen(),
            rewards,
            safety: self.safety.frozen(),
            multiplier: self.multiplier,
        }
    }
}

/// An agent with all that is needed to question it.
#[derive(Clone, Copy)]
pub struct Mind<'a> {
    pub recipe: &'a Recipe,
    pub agent: &'a Agent,
    /// Stands in for the learned `Q_h`.
    pub grid: Option<&'a Grid>,
}

impl Mind<'_> {
    pub fn sample(&self, states: &Batch, stream: Stream) -> Batch {
        let actor = &self.agent.actor.network;
        match self.recipe.is_gaussian() {
            true => gaussian::sample(actor, states, stream),
            false => self.recipe.diffusion.sample(actor, states, stream),
        }
    }

    /// As deployed: a Gaussian then takes its mean.
    pub fn act(&self, states: &Batch, stream: Stream) -> Batch {
        match self.recipe.is_gaussian() {
            true => gaussian::mode(&self.agent.actor.network, states),
            false => self.sample(states, stream),
        }
    }

    fn rewards(&self) -> [&Network; 2] {
        self.agent.rewards.each_ref().map(Critic::online)
    }

    /// `Q_r`
    pub fn reward_values(&self, states: &Batch, actions: &Batch) -> Vec<f32> {
        Twin::Least.values(self.rewards(), &[states, actions])
    }

    /// `Q_h`
    pub fn action_values(&self, states: &Batch, actions: &Batch) -> Vec<f32> {
        match self.grid {
            Some(grid) => {
                (0..states.count()).map(|row| by_grid(grid, states, row, action_of(actions, row))).collect()
            }
            None => values(self.agent.safety.online(), &[states, actions]),
        }
    }

    /// `V_h`
    pub fn state_values(&self, states: &Batch, stream: Stream) -> Vec<f32> {
        let sample = || self.sample(states, stream.child(0));
        self.least(states, &sample, stream.child(1), &|actions| self.action_values(states, actions))
    }

    /// The least that `critic` gives to a few likely actions. `sample` draws from the policy, if that is needed.
    pub fn least(
        &self,
        states: &Batch,
        sample: &dyn Fn() -> Batch,
        stream: Stream,
        critic: &dyn Fn(&Batch) -> Vec<f32>,
    ) -> Vec<f32> {
        let candidates: Vec<Batch> = if self.recipe.world.axes() == 1 {
            PUSHES.map(|push| Batch::from_fn(1, states.count(), |_, _| push)).into()
        } else {
            let sample = sample();
            (0..=PERTURBATIONS)
                .map(|index| {
                    jittered(&sample, if index == 0 { 0.0 } else { PERTURBATION_SPREAD }, stream.child(index))
                })
                .collect()
        };
        let least = |least, actions| Twin::Least.combine(least, &critic(actions));
        candidates[1..].iter().fold(critic(&candidates[0]), least)
    }

    fn graded_safety(&self, states: &Batch, actions: &Batch) -> Graded {
        let Some(grid) = self.grid else { return Graded::new(self.agent.safety.online(), states, actions) };
        // A difference over a whole unit of push spans about one cell.
        let slopes = actions.map(|axis, row, _| {
            let [low, high] = [-0.5, 0.5].map(|change| {
                let mut action = action_of(actions, row);
                action[axis] += change;
                by_grid(grid, states, row, action)
            });
            high - low
        });
        Graded { values: self.action_values(states, actions), slopes }
    }

    /// `φ`
    pub fn direction(&self, states: &Batch, actions: &Batch, stream: Stream) -> Batch {
        let (guidance, reward) =
            (&self.recipe.guidance, Twin::Least.graded(self.rewards(), states, actions).slopes);
        match &self.recipe.constraint {
            Constraint::Ignored => guidance.uphill(&reward),
            Constraint::Gated(gates) => guidance.gated(
                gates,
                &reward,
                &self.graded_safety(states, actions),
                &self.state_values(states, stream),
            ),
            Constraint::Priced { .. } => {
                let cost = self.graded_safety(states, actions).slopes;
                guidance.uphill(
                    &reward.map(|axis, row, slope| slope - self.agent.multiplier * cost.at(axis, row)),
                )
            }
        }
    }
}

/// Adds Gaussian noise, and keeps the result within the limits of an action.
pub fn jittered(actions: &Batch, spread: f32, stream: Stream) -> Batch {
    let noise = Batch::normal(actions.features(), actions.count(), stream);
    actions.map(|axis, row, action| (action + spread * noise.at(axis, row)).clamp(-1.0, 1.0))
}

/// Where there is a grid, networks see the state itself.
fn by_grid(grid: &Grid, states: &Batch, row: usize, action: Action) -> f32 {
    let state: State =
        std::array::from_fn(|place| if place < states.features() { states.at(place, row) } else { 0.0 });
    let world = &grid.problem.world;
    grid.value(&world.step(&state, action).state).max(world.danger(&state))
}
