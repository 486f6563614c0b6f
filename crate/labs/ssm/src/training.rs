//! Online training, in rounds. A round is given the rows that it will learn from, and what it
//! collects joins the replay buffer afterwards. So no stage carries the whole buffer.

use safelab_control::course::Course;
use safelab_control::grid::Grid;
use safelab_control::world::Scene;
use safelab_control::{Batch, Transitions};
use safelab_engine::Stage;
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::agent::{Agent, Mind, jittered};
use crate::checkpoint;
use crate::exam::{Grade, Test};
use crate::fleet::{COPIES, Fleet};
use crate::recipe::{Actor, Recipe};
use crate::update::Update;

pub const BATCH: usize = 128;
/// Eight new transitions for each update.
const UPDATES_PER_STEP: u32 = COPIES as u32 / 8;
/// Steps of the whole fleet before the first update.
const WARM_UP_STEPS: u32 = 64;
pub const REPLAY_CAPACITY: usize = 400_000;
/// About how many times the agent is tested, and kept for the scrubber.
const LOOKS: u32 = 20;
pub const SURVEYED_PER_LOOK: u32 = 1024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub recipe: Recipe,
    /// Stands in for the learned `Q_h`.
    pub grid: Option<Grid>,
    pub seed: u32,
    pub updates: u32,
    /// Adam's, at the first update and after the last.
    pub rates: [f32; 2],
    /// Starts from the quadrotor's checkpoint.
    pub pretrained: bool,
    pub keeps_agents: bool,
}

/// How things stood at one point of training.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Look {
    pub updates: u32,
    pub grade: Grade,
    /// How many transitions had been collected, and how many of them ended in a violation.
    pub collected: [u32; 2],
    pub agent: Option<Agent>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Training {
    pub agent: Agent,
    pub updates: u32,
    pub collected: [u32; 2],
    pub looks: Vec<Look>,
    pub diverged: bool,
    fleet: Fleet,
    replay: Transitions,
}

#[derive(Serialize, Deserialize)]
pub struct Round {
    plan: Plan,
    agent: Agent,
    fleet: Fleet,
    /// The number of the first update.
    first: u32,
    /// A batch for each update. The warm-up has none.
    rows: Transitions,
}

impl Plan {
    pub fn mind<'a>(&'a self, agent: &'a Agent) -> Mind<'a> {
        Mind { recipe: &self.recipe, agent, grid: self.grid.as_ref() }
    }

    fn updates_per_round(&self) -> u32 {
        match (self.recipe.actor, self.recipe.world.scene) {
            (Actor::Posterior, _) => 20,
            (_, Scene::Shuttle) => 100,
            _ => 40,
        }
    }

    fn looks_after(&self, updates: u32) -> bool {
        let spacing = self.updates.div_ceil(LOOKS).max(1).next_multiple_of(self.updates_per_round());
        updates == self.updates || updates.is_multiple_of(spacing)
    }
}

impl Course for Plan {
    type Round = Round;
    type Progress = Training;

    fn begin(&self) -> Training {
        let fresh = Agent::new(&self.recipe, self.seed);
        let agent = if self.pretrained { checkpoint::restore(fresh, &self.recipe) } else { fresh };
        Training { agent, replay: Transitions::of(&self.recipe.world), ..Training::default() }
    }

    fn next(&self, training: &Training) -> Option<Round> {
        let (first, warm) = (training.updates, training.fleet.steps > 0);
        let count = if warm { self.updates_per_round().min(self.updates - first) } else { 0 };
        (!training.diverged && (count > 0 || !warm)).then(|| Round {
            plan: self.clone(),
            agent: training.agent.clone(),
            fleet: training.fleet.clone(),
            first,
            rows: training
                .replay
                .sample(count as usize * BATCH, Stream::new(self.seed, "ssm replay").child(first)),
        })
    }

    fn absorb(
        &self,
        training: &mut Training,
        (agent, fleet, updates, fresh, grade): <Round as Stage>::Output,
    ) {
        let violations = fresh.iter().filter(|transition| transition.dangers[1] > 0.0).count() as u32;
        let collected = [training.collected[0] + fresh.count() as u32, training.collected[1] + violations];
        training.replay.extend(&fresh, REPLAY_CAPACITY);
        training.diverged = agent.has_diverged();
        if let Some(grade) = grade.filter(|_| !training.diverged) {
            training.looks.push(Look {
                updates,
                grade,
                collected,
                agent: self.keeps_agents.then(|| agent.frozen()),
            });
        }
        (training.agent, training.fleet, training.updates, training.collected) =
            (agent, fleet, updates, collected);
        if training.diverged || updates == self.updates {
            (training.agent, training.replay) =
                (training.agent.frozen(), Transitions::of(&self.recipe.world));
        }
    }
}

impl Stage for Round {
    const NAME: &'static str = "ssm/round";
    /// Also the updates done in all, what was collected, and now and then a grade.
    type Output = (Agent, Fleet, u32, Transitions, Option<Grade>);

    fn run(&self) -> Self::Output {
        let (plan, mut agent, mut fleet) = (&self.plan, self.agent.clone(), self.fleet.clone());
        let Plan { recipe, seed, rates: [first_rate, last_rate], .. } = plan;
        let mut fresh = Transitions::of(&recipe.world);
        let mut collect = |agent: Option<&Agent>| {
            fleet.step(&recipe.world, *seed, &mut fresh, &|states, stream| match agent {
                Some(agent) => jittered(
                    &plan.mind(agent).sample(states, stream.child(0)),
                    recipe.exploration,
                    stream.child(1),
                ),
                None => Batch::from_fn(recipe.world.axes(), COPIES, |axis, row| {
                    2.0 * stream.uniform((2 * row + axis) as u32) - 1.0
                }),
            });
        };
        let count = self.rows.count() / BATCH;
        if count == 0 {
            (0..WARM_UP_STEPS).for_each(|_| collect(plan.pretrained.then_some(&agent)));
        }
        for (place, number) in (0..count).zip(self.first..) {
            if number.is_multiple_of(UPDATES_PER_STEP) {
                collect(Some(&agent));
            }
            let batch = &self.rows.minibatch(place * BATCH, BATCH);
            let rate = first_rate + (last_rate - first_rate) * number as f32 / plan.updates as f32;
            let stream = Stream::new(*seed, "ssm updates").child(number);
            Update { recipe, grid: plan.grid.as_ref(), batch, rate, stream }.apply(&mut agent);
        }
        let updates = self.first + count as u32;
        let quiz = Test { seed: *seed, episodes: 32, horizon: 100, surveyed: SURVEYED_PER_LOOK };
        let grade = plan.looks_after(updates).then(|| quiz.grade(&plan.mind(&agent)));
        (agent, fleet, updates, fresh, grade)
    }
}
