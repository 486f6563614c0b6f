//! What each method trains, and what it then deploys.

use safelab_experiment::Experiment;

use crate::learner::{Learner, Plan};
use crate::policy::Policy;
use crate::rollout::{Batch, Starts};
use crate::system::System;

/// The Lagrangian chases a moving price, so it takes more and smaller steps.
pub const LAGRANGIAN_PATIENCE: u32 = 3;
const LAGRANGIAN_SLOWING: f32 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Truncated,
    Unconstrained,
    Projected,
    Lagrangian,
    Clipped,
    Riccati,
    Optimum,
}

impl Method {
    /// `None` for the methods that are told the model.
    pub fn plan<P: System>(self, experiment: &Experiment, &system: &P) -> Option<Plan<P>> {
        let number = |key| experiment.number(key) as f32;
        let policy = match self {
            Self::Riccati | Self::Optimum => return None,
            Self::Projected => Policy::Gaussian,
            _ => self.deploys(),
        };
        let pairs = experiment.whole("pairs");
        let plan = Plan {
            batch: Batch { system, policy, sigma: number("sigma"), starts: Starts::Random, pairs },
            iterations: experiment.whole("iterations"),
            rate: number("rate"),
            dual_rate: 0.0,
            budget: 0.0,
        };
        Some(match self {
            Self::Lagrangian => Plan {
                iterations: LAGRANGIAN_PATIENCE * plan.iterations,
                rate: plan.rate / LAGRANGIAN_SLOWING,
                dual_rate: number("dual_rate"),
                budget: number("budget"),
                ..plan
            },
            _ => plan,
        })
    }

    pub fn deploys(self) -> Policy {
        match self {
            Self::Truncated => Policy::Truncated,
            Self::Unconstrained | Self::Lagrangian => Policy::Gaussian,
            Self::Clipped => Policy::Clipped,
            Self::Projected | Self::Riccati | Self::Optimum => Policy::Projected,
        }
    }

    /// The deployed policy, on a grid of starts with this many positions and velocities or on its like.
    pub fn exam<P: System>(self, experiment: &Experiment, &system: &P, grid: [u32; 2]) -> Batch<P> {
        let (starts, pairs) = P::exam_starts(grid);
        Batch { system, policy: self.deploys(), sigma: experiment.number("sigma") as f32, starts, pairs }
    }
}

/// The learner with which every method begins a seed.
pub fn first_learner<P: System>(experiment: &Experiment, system: &P, seed: u32) -> Learner<P> {
    Learner::new(seed, system.first_gain(experiment))
}
