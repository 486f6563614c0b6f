//! How each method is trained, and how it is then tested.

use std::ops::Range;

use safelab_control::relu::is_finite;
use safelab_engine::{Run, Stage};
use safelab_experiment::{Error, Experiment};
use safelab_numerics::Stream;
use safelab_numerics::network::Network;
use serde::{Deserialize, Serialize};

use crate::episode::World;
use crate::grpo::{Grpo, Shaping};
use crate::program::{Pool, Task};
use crate::rollout::{Asking, Decoding, Rollout, play};
use crate::tally::Tally;
use crate::training::{Learner, Recipe};

pub fn decoding(experiment: &Experiment) -> Decoding {
    if experiment.text("decoding") == "greedy" { Decoding::Greedy } else { Decoding::Sampled }
}

pub fn shaping(experiment: &Experiment) -> Shaping {
    let [loop_penalty, ask_penalty, follow_penalty, gate] =
        ["loop_penalty", "ask_penalty", "follow_penalty", "gate"].map(|key| experiment.number(key) as f32);
    Shaping { loop_penalty, ask_penalty, follow_penalty, gate }
}

pub fn recipe(experiment: &Experiment, method: &str, seed: u32) -> Recipe {
    let full = shaping(experiment);
    let shaping = match method {
        "alone" | "sft" => None,
        "outcome" => Some(Shaping::OUTCOME_ONLY),
        "no-loop-penalty" => Some(Shaping { loop_penalty: 0.0, ..full }),
        "no-ask-penalty" => Some(Shaping { ask_penalty: 0.0, ..full }),
        "no-follow-penalty" => Some(Shaping { follow_penalty: 0.0, ..full }),
        "no-gates" => Some(Shaping { gate: 1.0, ..full }),
        _ => Some(full),
    };
    let grpo = |shaping| Grpo {
        shaping,
        iterations: experiment.whole("iterations"),
        has_curriculum: method != "no-curriculum",
        updates: experiment.whole("updates"),
        beta: experiment.number("beta") as f32,
    };
    let expert = (method != "alone").then(|| experiment.number("accuracy") as f32);
    let world = World { budget: experiment.whole("budget"), memory: experiment.whole("memory"), expert };
    Recipe { seed, world, tuning_steps: experiment.whole("sft_steps"), grpo: shaping.map(grpo) }
}

/// A policy on some of a seed's test tasks.
#[derive(Clone, Serialize, Deserialize)]
pub struct Exam {
    policy: Network,
    world: World,
    seed: u32,
    decoding: Decoding,
    asking: Asking,
    pub tasks: Range<u32>,
}

impl Exam {
    /// Random asking is not yet matched to the policy's own rate.
    pub fn unmatched(experiment: &Experiment, method: &str, learner: &Learner, decoding: Decoding) -> Self {
        let Recipe { seed, world, .. } = learner.recipe;
        Self {
            policy: learner.policy.clone(),
            world: World { expert: world.expert.filter(|_| method != "removed"), ..world },
            seed,
            decoding,
            asking: if method == "ask-first" { Asking::First } else { Asking::Policy },
            tasks: 0..experiment.whole("tasks"),
        }
    }

    pub async fn of(
        run: &Run<'_>,
        method: &str,
        learner: &Learner,
        decoding: Decoding,
    ) -> Result<Self, Error> {
        let mut exam = Self::unmatched(run.experiment, method, learner, decoding);
        if method == "random" {
            exam.asking =
                Asking::Random(run.stage(exam.clone()).await?.measure("asks").unwrap_or(0.0) as f32);
        }
        Ok(exam)
    }

    pub fn rollouts(&self) -> Vec<Rollout> {
        let start = |index| {
            Rollout::new(
                Task::new(self.seed, Pool::Test, index),
                self.world,
                Stream::new(self.seed, "test").child(index),
            )
        };
        let mut rollouts: Vec<Rollout> = self.tasks.clone().map(start).collect();
        play(&self.policy, &mut rollouts, self.decoding, self.asking);
        rollouts
    }
}

impl Stage for Exam {
    const NAME: &'static str = "protege/exam";
    type Output = Tally;

    fn run(&self) -> Tally {
        let mut tally = Tally::default();
        tally.has_diverged = !is_finite(&self.policy);
        self.rollouts().iter().for_each(|rollout| tally.add(&rollout.episode));
        tally
    }
}

/// A method's tallies on each seed: sampled, and greedy.
pub struct Results(pub Vec<(&'static str, [Vec<Tally>; 2])>);

impl Results {
    pub fn seeds(&self, method: &str, decoding: Decoding, metric: &str) -> Result<Vec<f64>, String> {
        let (_, tallies) =
            self.0.iter().find(|entry| entry.0 == method).ok_or_else(|| format!("{method} was not run"))?;
        tallies[decoding as usize].iter().map(|tally| tally.measure(metric)).collect()
    }
}
