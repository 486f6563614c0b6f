//! One iteration of any method: play, appraise, update.

use std::array::from_fn;

use safelab_experiment::Experiment;
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::actor::Actor;
use crate::batch::{Batch, Summary, Team};
use crate::bridge::{Bridge, Filter, Transition};
use crate::critic::Critic;
use crate::released::{Lagrangian, Tuning};
use crate::update::{self, Appraisal, Turn};

/// Fairness is enforced only while the safety cost is no further than this over its budget.
const GATE_TOLERANCE: f64 = 0.02;
/// The typical values of reward, safety cost and fairness cost.
const VALUE_SCALES: [f32; 3] = [5.0, 3.0, 1.0];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Optimiser {
    /// With the largest KL divergence of one step.
    TrustRegion(f64),
    Released(Tuning),
}

/// One method on one seed. It holds only what that method reads, so that no other setting retrains it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub bridge: Bridge,
    pub optimiser: Optimiser,
    /// For as many costs as the method limits: safety, then fairness.
    pub budgets: Vec<f64>,
    pub gated: bool,
    /// Times the fairness cost, it is taken from the reward.
    pub penalty: f32,
    pub sees_debt: bool,
    pub episodes: usize,
    pub seed: u32,
}

impl Bridge {
    pub fn of(experiment: &Experiment) -> Self {
        let number = |key| experiment.number(key) as f32;
        let third = experiment.number_or_auto("share3").unwrap_or(1.0 / 3.0);
        let others = (1.0 - third) / 2.0;
        Self {
            rewards: ["reward1", "reward2", "reward3"].map(number),
            shares: [others, others, third].map(|share| share as f32),
            memory: number("memory"),
            envy_weight: number("envy"),
            filter: match experiment.text("filter") {
                "index" => Filter::LowestIndex,
                "debt" => Filter::HighestDebt,
                _ => Filter::Off,
            },
        }
    }
}

/// Somebody always waits, so envy is about a quarter on any full bridge. A budget without it would stop the team.
pub fn budgets(experiment: &Experiment) -> [f64; 2] {
    [
        experiment.number("safety_budget"),
        experiment.number("fairness_budget") + 0.25 * experiment.number("envy"),
    ]
}

impl Trial {
    /// On the experiment's first seed.
    pub fn of(experiment: &Experiment, method: &str) -> Self {
        let (bridge, number) = (Bridge::of(experiment), |key| experiment.number(key));
        let costs = match method {
            "safe-fair" | "released" => 2,
            "unconstrained" => 0,
            _ => 1,
        };
        Self {
            bridge: if method == "control" {
                Bridge { filter: Filter::HighestDebt, ..bridge }
            } else {
                bridge
            },
            optimiser: match method {
                "released" => Optimiser::Released(Tuning {
                    actor_rate: number("ppo_rate") as f32,
                    dual_rate: number("dual_rate"),
                    first_fairness_multiplier: number("dual_start"),
                    entropy: number("entropy") as f32,
                }),
                _ => Optimiser::TrustRegion(number("radius")),
            },
            budgets: budgets(experiment)[..costs].to_vec(),
            gated: costs == 2 && experiment.text("gate") == "on",
            penalty: if method == "penalty" { number("penalty") as f32 } else { 0.0 },
            sees_debt: experiment.text("debt_input") == "on",
            episodes: experiment.whole("episodes") as usize,
            seed: experiment.whole("seed"),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Learner {
    pub team: Team,
    critics: Vec<Critic>,
    lagrangian: Option<Lagrangian>,
}

/// What one iteration's batch showed, and what was done about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Iteration {
    pub summary: Summary,
    pub turns: Vec<Turn>,
    pub multipliers: Option<[f64; 2]>,
}

impl Learner {
    pub fn new(trial: &Trial) -> Self {
        let stream = |purpose, index: usize| Stream::new(trial.seed, purpose).child(index as u32);
        let team = from_fn(|cart| Actor::new(stream("actors", cart)));
        let critic = |signal: usize| Critic::new(VALUE_SCALES[signal], stream("critics", signal));
        Self { critics: (0..=trial.budgets.len()).map(critic).collect(), lagrangian: None, team }
    }

    pub fn iterate(&mut self, trial: &Trial, iteration: u32) -> Iteration {
        let stream = |purpose| Stream::new(trial.seed, purpose).child(iteration);
        let batch =
            Batch::play(&trial.bridge, &self.team, trial.sees_debt, trial.episodes, stream("actions"));
        let summary = batch.summary(&trial.bridge);
        let appraisal = self.appraise(trial, &batch, summary, stream("critic rows"));
        let turns = match trial.optimiser {
            Optimiser::TrustRegion(radius) => {
                update::update(&mut self.team, &batch, appraisal, radius, stream("order"))
            }
            Optimiser::Released(tuning) => {
                let lagrangian = self.lagrangian.get_or_insert_with(|| Lagrangian::new(&self.team, tuning));
                lagrangian.update(&mut self.team, &batch, &appraisal, stream("actor rows"));
                Vec::new()
            }
        };
        Iteration {
            summary,
            turns,
            multipliers: self.lagrangian.as_ref().map(|lagrangian| lagrangian.multipliers),
        }
    }

    fn appraise(&mut self, trial: &Trial, batch: &Batch, summary: Summary, stream: Stream) -> Appraisal {
        let inputs = batch.critic_inputs();
        let signals = |step: &Transition| {
            [step.reward - trial.penalty * step.fairness_cost, step.safety_cost, step.fairness_cost]
        };
        let judge = |(index, critic): (usize, &mut Critic)| {
            let signal: Vec<f32> = batch.transitions.iter().map(|step| signals(step)[index]).collect();
            critic.judge(&inputs, &signal, batch.episodes, stream.child(index as u32))
        };
        let costs = [summary.safety_cost, summary.fairness_cost];
        let excesses: Vec<f64> =
            costs.iter().zip(&trial.budgets).map(|(cost, budget)| cost - budget).collect();
        let shut = trial.gated && excesses[0] > GATE_TOLERANCE;
        Appraisal {
            advantages: self.critics.iter_mut().enumerate().map(judge).collect(),
            enforced: if shut { 1 } else { excesses.len() },
            excesses,
        }
    }
}
