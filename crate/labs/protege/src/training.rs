//! Both phases as chains of stages: fine-tuning on demonstrations, and then GRPO.

use safelab_engine::{Run, Stage};
use safelab_experiment::Error;
use safelab_numerics::Dice;
use safelab_numerics::Stream;
use safelab_numerics::network::{Adam, Network};
use serde::{Deserialize, Serialize};

use crate::episode::{Episode, World};
use crate::grpo::{GROUP, Grpo};
use crate::policy::{self, Decision, Situation};
use crate::program::{Pool, TRAINING_TASKS, Task};
use crate::rollout::{Asking, Decoding, Rollout, play};
use crate::solver;
use crate::tally::Tally;

const BATCH: usize = 64;
const TUNING_RATE: f32 = 0.01;
const TUNING_LEG: u32 = 100;
pub const GRPO_LEG: u32 = 5;
const DECAYS: [f32; 2] = [0.9, 0.999];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub seed: u32,
    pub world: World,
    pub tuning_steps: u32,
    pub grpo: Option<Grpo>,
}

/// The solver's decisions in the training tasks that it solves.
fn demonstrations(seed: u32, world: World) -> Vec<Decision> {
    let demonstrate = |index| {
        let stream = Stream::new(seed, "demonstrations").child(index);
        let (mut episode, mut dice) =
            (Episode::new(Task::new(seed, Pool::Training, index), world, stream.child(0)), Dice::new(stream));
        let mut decisions = Vec::new();
        while !episode.is_over() {
            let action = solver::choose(&episode, &mut dice);
            decisions.push(Decision::new(Situation::of(&episode), action));
            episode.take(action);
        }
        episode.is_solved().then_some(decisions)
    };
    (0..TRAINING_TASKS).filter_map(demonstrate).flatten().collect()
}

/// As a stage, it takes the next few steps.
#[derive(Clone, Serialize, Deserialize)]
pub struct Learner {
    pub recipe: Recipe,
    pub policy: Network,
    /// The policy that GRPO started from.
    tuned: Network,
    adam: Adam,
    /// Steps of fine-tuning, or else iterations of GRPO.
    pub done: u32,
    /// The rollouts of each leg of GRPO.
    pub history: Vec<Tally>,
}

impl Learner {
    fn start(recipe: Recipe, policy: Network) -> Self {
        Self {
            recipe,
            adam: Adam::new(&policy, DECAYS),
            tuned: policy.clone(),
            policy,
            done: 0,
            history: Vec::new(),
        }
    }

    pub fn total(&self) -> u32 {
        self.recipe.grpo.map_or(self.recipe.tuning_steps, |grpo| grpo.iterations)
    }

    fn tune(&mut self) {
        let (examples, end) =
            (demonstrations(self.recipe.seed, self.recipe.world), self.total().min(self.done + TUNING_LEG));
        for step in (self.done..end).filter(|_| !examples.is_empty()) {
            let mut dice = Dice::new(Stream::new(self.recipe.seed, "batches").child(step));
            let batch: Vec<&Decision> = (0..BATCH).map(|_| &examples[dice.below(examples.len())]).collect();
            let gradient = policy::gradient(&self.policy, &batch, |_, _| 1.0 / BATCH as f32);
            self.adam.step(&mut self.policy, &gradient, TUNING_RATE);
        }
        self.done = end;
    }

    fn reinforce(&mut self, grpo: Grpo) {
        let (mut tally, end) = (Tally::default(), self.total().min(self.done + GRPO_LEG));
        for iteration in self.done..end {
            let rollouts = self.batch(iteration);
            grpo.improve(&mut self.policy, &mut self.adam, &self.tuned, &rollouts, iteration);
            rollouts.iter().for_each(|rollout| tally.add(&rollout.episode));
        }
        self.history.push(tally);
        self.done = end;
    }

    /// Groups of sampled rollouts on training tasks.
    pub fn batch(&self, iteration: u32) -> Vec<Rollout> {
        let (Recipe { seed, world, .. }, mut rollouts) = (self.recipe, Vec::new());
        for group in 0..GROUP as u32 {
            let stream = Stream::new(seed, "rollouts").child(iteration).child(group);
            let task = Task::new(seed, Pool::Training, stream.index(0, TRAINING_TASKS));
            rollouts.extend(
                (0..GROUP as u32).map(|member| Rollout::new(task.clone(), world, stream.child(member))),
            );
        }
        play(&self.policy, &mut rollouts, Decoding::Sampled, Asking::Policy);
        rollouts
    }
}

impl Stage for Learner {
    const NAME: &'static str = "protege/training";
    type Output = Self;

    fn run(&self) -> Self {
        let mut next = self.clone();
        match self.recipe.grpo {
            None => next.tune(),
            Some(grpo) => next.reinforce(grpo),
        }
        next
    }
}

/// Advances the unfinished learners until there are none. Those with one recipe share the work.
async fn finish(run: &Run<'_>, learners: &mut [Learner], watch: &dyn Fn(&[Learner])) -> Result<(), Error> {
    loop {
        let mut stages: Vec<Learner> = Vec::new();
        for learner in learners.iter().filter(|learner| learner.done < learner.total()) {
            if stages.iter().all(|stage| stage.recipe != learner.recipe) {
                stages.push(learner.clone());
            }
        }
        if stages.is_empty() {
            return Ok(());
        }
        for next in run.shared_stages(Learner::NAME, stages).await? {
            learners
                .iter_mut()
                .filter(|learner| learner.recipe == next.recipe)
                .for_each(|learner| learner.clone_from(&next));
        }
        watch(learners);
    }
}

/// Trains a learner for each recipe, and shows them to `watch` after each leg.
pub async fn train(
    run: &Run<'_>,
    recipes: &[Recipe],
    watch: &dyn Fn(&[Learner]),
) -> Result<Vec<Learner>, Error> {
    let work = async {
        let fresh =
            |&recipe: &Recipe| Learner::start(Recipe { grpo: None, ..recipe }, policy::network(recipe.seed));
        let mut learners: Vec<Learner> = recipes.iter().map(fresh).collect();
        finish(run, &mut learners, watch).await?;
        for (learner, &recipe) in learners.iter_mut().zip(recipes).filter(|(_, recipe)| recipe.grpo.is_some())
        {
            *learner = Learner::start(recipe, learner.policy.clone());
        }
        finish(run, &mut learners, watch).await?;
        Ok(learners)
    };
    run.remember("protege/trained", &recipes, work).await
}
