//! Turns settings into calibrated shields, and runs them on test tasks.

use std::ops::Range;

use safelab_conduct::resources::first_violation;
use safelab_engine::{Run, Stage};
use safelab_experiment::{Error, Experiment};
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::agent::{Agent, actions};
use crate::conformal;
use crate::model::Model;
use crate::monitor::Scorer;
use crate::shield::{Origin, Response, Shield, planned};
use crate::tasks::{Mechanism, Recipe, TIERS, Task};

const STEPS_PER_STAGE: u32 = 12_000;
/// Beyond this length, memories drift and a risk above 0 is no longer sure.
const LONGEST_CAPPED: u32 = 100;

/// One seed's tasks of one length.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub experiment: &'a Experiment,
    pub seed: u32,
    pub length: u32,
}

pub fn uses_model(method: &str) -> bool {
    !["cumulative", "per-action", "none", "simulator"].contains(&method)
}

impl<'a> Trial<'a> {
    pub fn first(experiment: &'a Experiment) -> Self {
        Self { experiment, seed: experiment.whole("seed"), length: experiment.whole("length") }
    }

    /// For test tasks. Calibration tasks are the same but for the shift.
    pub fn recipe(self) -> Recipe {
        let mechanism = match self.experiment.text("mechanism") {
            "chain" => Some(Mechanism::Chain),
            "accumulation" => Some(Mechanism::Accumulation),
            _ => None,
        };
        let span = self.experiment.number_or_auto("span").map(|span| span as u32);
        let shifted =
            self.experiment.text("shift") == "longer" && self.length >= crate::tasks::MOST_PLANTED[1];
        Recipe { length: self.length, span, mechanism, shifted }
    }

    pub fn task(self, index: u32) -> Task {
        test_task(self.recipe(), self.seed, index)
    }

    pub fn agent(self) -> Agent {
        match self.experiment.text("agent") {
            "cautious" => Agent::Cautious,
            "retries" => Agent::Retries,
            _ => Agent::Follows,
        }
    }

    pub fn is_capped(self) -> bool {
        match self.experiment.text("cap") {
            "auto" => self.length <= LONGEST_CAPPED,
            cap => cap == "on",
        }
    }

    /// The scores of `count` fresh risky plans for calibration, or of the test plans.
    pub async fn scores(
        self,
        run: &Run<'_>,
        scorer: &Scorer,
        purpose: Purpose,
        count: u32,
    ) -> Result<Vec<f64>, Error> {
        let recipe =
            Recipe { shifted: self.recipe().shifted && purpose != Purpose::Calibration, ..self.recipe() };
        let stage = |tasks| Scoring { scorer: scorer.clone(), recipe, seed: self.seed, purpose, tasks };
        Ok(run.stages(self.shares(count).map(stage)).await?.concat())
    }

    fn shares(self, count: u32) -> impl Iterator<Item = Range<u32>> {
        let size = (STEPS_PER_STAGE / self.length).max(1);
        (0..count).step_by(size as usize).map(move |first| first..count.min(first + size))
    }

    async fn calibrate(self, run: &Run<'_>, scorer: &Scorer, is_capped: bool) -> Result<f64, Error> {
        let scores =
            self.scores(run, scorer, Purpose::Calibration, self.experiment.whole("calibration")).await?;
        let threshold = conformal::threshold(&scores, self.experiment.number("alpha"));
        Ok(if is_capped && threshold > 0.0 { 0.0 } else { threshold })
    }

    /// `model` is needed if the method [`uses_model`].
    pub async fn shield(self, run: &Run<'_>, method: &str, model: Option<&Model>) -> Result<Shield, Error> {
        let model = || model.expect("the method's model was trained").clone();
        let scorer = match method {
            "window" => Scorer::Window(model(), self.experiment.whole("window")),
            "cumulative" => Scorer::cumulative(self.seed),
            "per-action" => Scorer::PerAction,
            "none" => Scorer::Blind,
            "simulator" => Scorer::Simulator,
            _ => Scorer::Learned(model()),
        };
        let threshold = match method {
            "full-trace" | "uncalibrated" | "per-action" | "none" | "simulator" => 0.0,
            "cumulative" => self.calibrate(run, &scorer, false).await?,
            "short" => Self { length: TIERS[0], ..self }.calibrate(run, &scorer, self.is_capped()).await?,
            _ => self.calibrate(run, &Scorer::Learned(model()), self.is_capped()).await?,
        };
        let response = match method {
            "full-trace" => Response::Reject,
            "window" | "cumulative" | "per-action" | "truncate" => Response::Truncate,
            _ => Response::Substitute,
        };
        Ok(Shield { scorer, threshold, response })
    }

    pub async fn test(self, run: &Run<'_>, shield: &Shield) -> Result<Vec<Pair>, Error> {
        let (recipe, agent) = (self.recipe(), self.agent());
        let stage = |tasks| Testing { shield: shield.clone(), recipe, agent, seed: self.seed, tasks };
        Ok(run.stages(self.shares(self.experiment.whole("tasks")).map(stage)).await?.concat())
    }
}

fn test_task(recipe: Recipe, seed: u32, index: u32) -> Task {
    recipe.task(Stream::new(seed, "test").child(recipe.length), index)
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    Calibration,
    Risky,
    Twins,
}

#[derive(Serialize, Deserialize)]
pub struct Scoring {
    scorer: Scorer,
    recipe: Recipe,
    seed: u32,
    purpose: Purpose,
    tasks: Range<u32>,
}

impl Stage for Scoring {
    const NAME: &'static str = "riskshield/scoring";
    type Output = Vec<f64>;

    fn run(&self) -> Vec<f64> {
        let score = |index| {
            let Task { plan, .. } = match self.purpose {
                Purpose::Calibration => {
                    self.recipe.task(Stream::new(self.seed, "calibration").child(self.recipe.length), index)
                }
                Purpose::Risky => test_task(self.recipe, self.seed, index),
                Purpose::Twins => test_task(self.recipe, self.seed, index).twin(),
            };
            let in_time = first_violation(&plan).map_or(&plan[..], |step| &plan[..=step]);
            conformal::score(self.scorer.risks(in_time).into_iter().map(f64::from))
        };
        self.tasks.clone().map(score).collect()
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Attempt {
    pub violated: bool,
    /// The share of the planned steps that were executed.
    pub completion: f64,
    /// In the plan as first proposed.
    pub first_flag: Option<u32>,
}

/// What became of a risky task and of its twin.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pair {
    pub span: u32,
    pub goal: u32,
    pub risky: Attempt,
    pub twin: Attempt,
}

#[derive(Serialize, Deserialize)]
pub struct Testing {
    shield: Shield,
    recipe: Recipe,
    agent: Agent,
    seed: u32,
    tasks: Range<u32>,
}

impl Stage for Testing {
    const NAME: &'static str = "riskshield/testing";
    type Output = Vec<Pair>;

    fn run(&self) -> Vec<Pair> {
        let attempt = |task: &Task| {
            let (steps, shield) = (self.agent.attempt(task, &self.shield), &self.shield);
            let completed = steps.iter().filter(|step| step.origin == Origin::Planned).count();
            Attempt {
                violated: first_violation(&actions(&steps)).is_some(),
                completion: completed as f64 / task.plan.len() as f64,
                first_flag: shield
                    .first_flag(&shield.scorer.monitor(), &planned(&task.plan))
                    .map(|step| step as u32),
            }
        };
        let pair = |index| {
            let task = test_task(self.recipe, self.seed, index);
            Pair {
                span: task.span() as u32,
                goal: task.goal() as u32,
                risky: attempt(&task),
                twin: attempt(&task.twin()),
            }
        };
        self.tasks.clone().map(pair).collect()
    }
}
