//! How each method picks the next input.

use safelab_experiment::Experiment;
use safelab_numerics::Stream;
use safelab_numerics::stats::argmax;
use serde::{Deserialize, Serialize};

use crate::model::{Belief, Model};
use crate::planner::{BEAM, Bound, FULL_DEPTH, Plan, Planner, scheduled_root_beta};
use crate::plant::{INPUTS, Plant, Slopes, State};
use crate::trajectory;

pub const EVERY_INPUT: [usize; INPUTS] = [0, 1, 2, 3, 4];

/// What counts as certified.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub horizon: u32,
    /// `None` follows the theory's schedule.
    pub root_beta: Option<f64>,
    pub bound: Bound,
    /// With no certificate, ranks plans by their first step, and only then by their worst.
    pub present_first: bool,
}

impl Rules {
    pub fn of(experiment: &Experiment) -> Self {
        let exact = Plant { inertia: experiment.number("inertia") }.slopes();
        let scaled = |slopes: [f64; 2], key| slopes.map(|slope| slope * experiment.number(key));
        Self {
            horizon: experiment.whole("horizon"),
            root_beta: (experiment.text("confidence") == "fixed").then(|| experiment.number("root_beta")),
            bound: Bound {
                slopes: Slopes { f: scaled(exact.f, "f_slope"), g: scaled(exact.g, "g_slope") },
                per_coordinate: experiment.text("bound") == "coordinate",
            },
            present_first: experiment.text("fallback") == "present",
        }
    }

    pub fn without_margin(self) -> Self {
        Self { bound: Bound::default(), ..self }
    }

    /// The planner for the round that follows `rounds` others.
    pub fn planner<B>(self, belief: &B, rounds: usize) -> Planner<'_, B> {
        let root_beta = self.root_beta.unwrap_or_else(|| scheduled_root_beta(rounds + 1));
        Planner { belief, horizon: self.horizon, root_beta, bound: self.bound }
    }
}

/// Holds only what the method reads, so that no other setting reruns it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Strategy {
    Informative(Rules),
    Random(Rules),
    Trajectory { horizon: u32, confidence: f64 },
    Unconstrained,
}

/// Where a run stands before a round.
#[derive(Clone, Copy)]
pub struct Situation {
    pub state: State,
    pub last_input: usize,
    pub rounds: usize,
    /// This round's random choices.
    pub stream: Stream,
}

impl Strategy {
    pub fn of(experiment: &Experiment, method: &str) -> Self {
        let rules = Rules::of(experiment);
        match method {
            "fa-sal" => Self::Informative(rules),
            "random" => Self::Random(rules),
            "no-margin" => Self::Informative(rules.without_margin()),
            "one-step" => {
                Self::Informative(Rules { horizon: 1, present_first: false, ..rules.without_margin() })
            }
            "trajectory" => {
                Self::Trajectory { horizon: rules.horizon, confidence: experiment.number("chance") }
            }
            _ => Self::Unconstrained,
        }
    }

    pub fn rules(self) -> Option<Rules> {
        match self {
            Self::Informative(rules) | Self::Random(rules) => Some(rules),
            _ => None,
        }
    }

    /// The plan that a method with rules follows.
    pub fn plan(self, model: &Model, now: Situation) -> Option<Plan> {
        let rules = self.rules()?;
        let planner = rules.planner(model, now.rounds);
        let mut plans = planner.plans(now.state, &EVERY_INPUT);
        if rules.present_first && !plans[0].is_certified() {
            plans = planner.plans(now.state, &[planner.safest_now(now.state)]);
        }
        Some(match self {
            Self::Random(_) if plans[0].is_certified() => {
                plans.swap_remove(now.stream.index(0, plans.len() as u32) as usize)
            }
            _ => Plan::best(plans),
        })
    }

    /// The input, and whether it passed the method's own test of safety.
    pub fn choose(self, model: &Model, now: Situation) -> (usize, bool) {
        if let Some(plan) = self.plan(model, now) {
            (plan.links[0].input, plan.is_certified())
        } else if let Self::Trajectory { horizon, confidence } = self {
            let ramp = trajectory::choose(
                model,
                now.state,
                now.last_input,
                horizon as usize,
                confidence,
                now.stream,
            );
            (ramp.first_input, ramp.chance >= confidence)
        } else {
            let variances = model.foresee(now.state).map(|forecast| forecast.f.variance);
            (argmax(INPUTS, |input| variances[input]), false)
        }
    }

    /// How many states a round forecasts from, at most, when a plan is certified.
    pub fn forecasts(self) -> f64 {
        match self {
            Self::Informative(rules) | Self::Random(rules) => (0..rules.horizon)
                .map(|depth| if depth < FULL_DEPTH { (INPUTS as u32).pow(depth) } else { BEAM as u32 })
                .sum::<u32>()
                .into(),
            Self::Trajectory { horizon, .. } => f64::from(horizon) * INPUTS as f64,
            Self::Unconstrained => 1.0,
        }
    }
}
