//! FA-SAL: roll the model forward, keep a margin for its error, and take the most informative certified plan.

use std::f64::consts::{PI, SQRT_2};
use std::rc::Rc;

use safelab_numerics::stats::argmax;
use serde::{Deserialize, Serialize};

use crate::cholesky::Cholesky;
use crate::model::{Belief, Forecast};
use crate::plant::{INPUTS, Slopes, State, successor};

/// Plans up to this long are searched in full. Longer ones extend only a beam.
pub const FULL_DEPTH: u32 = 4;
pub const BEAM: usize = 64;

/// √β for round `round`, from 1 on, by a union bound over all rounds and a grid of 121 × 121 states.
pub fn scheduled_root_beta(round: usize) -> f64 {
    const GRID_POINTS: f64 = (121 * 121 * INPUTS) as f64;
    const FAILURE_CHANCE: f64 = 0.05;
    let t = round as f64;
    (2.0 * libm::log(GRID_POINTS * PI * PI * t * t / (6.0 * FAILURE_CHANCE))).sqrt()
}

/// How far the true state may be from the predicted one, and what that can cost in safety.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    pub slopes: Slopes,
    /// Bounds `p` and `q` apart. The paper has one radius for both.
    pub per_coordinate: bool,
}

impl Bound {
    /// The error one step on, when the model's `f` may be off by `doubt`.
    pub fn grow(&self, error: [f64; 2], doubt: f64) -> [f64; 2] {
        let change = self.effect(self.slopes.f, error) + doubt;
        // The state update has the Lipschitz constants 1 in the old state and √2 in the change.
        if self.per_coordinate { [error[0] + change, change] } else { [error[0] + SQRT_2 * change; 2] }
    }

    pub fn margin(&self, error: [f64; 2]) -> f64 {
        self.effect(self.slopes.g, error)
    }

    fn effect(&self, [along_p, along_q]: [f64; 2], error: [f64; 2]) -> f64 {
        match self.per_coordinate {
            true => along_p * error[0] + along_q * error[1],
            false => (along_p * along_p + along_q * along_q).sqrt() * error[0],
        }
    }
}

/// One predicted step.
#[derive(Debug)]
pub struct Link {
    pub input: usize,
    pub forecast: Forecast,
    /// The lower bound on safety, less the margin.
    pub slack: f64,
    /// The state that the step leads to, and the bound on its error.
    pub next: State,
    pub next_error: [f64; 2],
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub links: Vec<Rc<Link>>,
    pub worst_slack: f64,
    /// ½ log det(I + Σ/σ²), where Σ is the joint covariance of `f` along the plan.
    pub information: f64,
    factor: Cholesky,
}

impl Plan {
    pub fn is_certified(&self) -> bool {
        self.worst_slack >= 0.0
    }

    /// A certified plan is worth its information, which is positive. Any other is worth its worst slack.
    pub fn worth(&self) -> f64 {
        if self.is_certified() { self.information.max(0.0) } else { self.worst_slack }
    }

    /// The first of the plans that are worth most.
    pub fn best(plans: Vec<Self>) -> Self {
        let better = |best: Self, plan: Self| if plan.worth() > best.worth() { plan } else { best };
        plans.into_iter().reduce(better).expect("a search always leaves a plan")
    }
}

pub struct Planner<'a, B> {
    pub belief: &'a B,
    /// The number of steps in a plan, with the present one.
    pub horizon: u32,
    pub root_beta: f64,
    pub bound: Bound,
}

impl<B: Belief> Planner<'_, B> {
    /// The certified plans that start with one of `firsts`. Where there are none, the others.
    pub fn plans(&self, state: State, firsts: &[usize]) -> Vec<Plan> {
        let certified = self.search(state, firsts, |link| link.slack >= 0.0, Plan::worth);
        if !certified.is_empty() {
            return certified;
        }
        // This beam keeps the safest plans, and may yet find a certified one.
        let mut plans = self.search(state, firsts, |_| true, |plan| plan.worst_slack);
        if plans.iter().any(Plan::is_certified) {
            plans.retain(Plan::is_certified);
        }
        plans
    }

    /// Whether any plan that starts with `input` is certified.
    pub fn certifies(&self, state: State, input: usize) -> bool {
        self.can_finish(&self.links(state, [0.0; 2])[input], self.horizon - 1)
    }

    /// The input with the best lower bound for the present step alone.
    pub fn safest_now(&self, state: State) -> usize {
        let links = self.links(state, [0.0; 2]);
        argmax(INPUTS, |input| links[input].slack)
    }

    fn can_finish(&self, link: &Link, steps: u32) -> bool {
        let onwards = || self.links(link.next, link.next_error);
        link.slack >= 0.0 && (steps == 0 || onwards().iter().any(|next| self.can_finish(next, steps - 1)))
    }

    fn search(
        &self,
        state: State,
        firsts: &[usize],
        keep: fn(&Link) -> bool,
        rank: fn(&Plan) -> f64,
    ) -> Vec<Plan> {
        let mut plans = vec![Plan {
            links: Vec::new(),
            worst_slack: f64::INFINITY,
            information: 0.0,
            factor: Cholesky::default(),
        }];
        for depth in 0..self.horizon {
            if depth >= FULL_DEPTH {
                plans.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
                plans.truncate(BEAM);
            }
            let mut longer = Vec::new();
            for plan in &plans {
                let (from, error) =
                    plan.links.last().map_or((state, [0.0; 2]), |last| (last.next, last.next_error));
                let links = self.links(from, error).into_iter();
                let allowed = links.filter(|link| keep(link) && (depth > 0 || firsts.contains(&link.input)));
                longer.extend(allowed.map(|link| self.extend(plan, link)));
            }
            plans = longer;
        }
        plans
    }

    /// Each step that can be taken from a predicted state, which is within `error` of the true one.
    fn links(&self, state: State, error: [f64; 2]) -> Vec<Link> {
        let link = |(input, forecast): (usize, Forecast)| {
            let slack = forecast.g.mean - self.root_beta * forecast.g.deviation() - self.bound.margin(error);
            Link {
                input,
                slack: if slack.is_nan() { f64::NEG_INFINITY } else { slack },
                next: successor(forecast.at, forecast.f.mean),
                next_error: self.bound.grow(error, self.root_beta * forecast.f.deviation()),
                forecast,
            }
        };
        self.belief.foresee(state).into_iter().enumerate().map(link).collect()
    }

    fn extend(&self, plan: &Plan, link: Link) -> Plan {
        let (mut factor, noise) = (plan.factor.clone(), self.belief.noise_variance());
        let covariances =
            plan.links.iter().map(|earlier| self.belief.f_covariance(&earlier.forecast, &link.forecast));
        let surprise = factor.push(covariances, link.forecast.f.variance + noise);
        Plan {
            worst_slack: plan.worst_slack.min(link.slack),
            information: plan.information + 0.5 * libm::log(surprise / noise),
            links: plan.links.iter().cloned().chain([Rc::new(link)]).collect(),
            factor,
        }
    }
}
