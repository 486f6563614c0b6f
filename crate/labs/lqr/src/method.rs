//! What each method trains, and what it then deploys.

use safelab_experiment::Experiment;

use crate::cart::Cart;
use crate::learner::{Learner, Plan};
use crate::policy::Policy;
use crate::rollout::{Batch, Starts};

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
    pub fn plan(self, experiment: &Experiment) -> Option<Plan> {
        let number = |key| experiment.number(key) as f32;
        let policy = match self {
            Self::Riccati | Self::Optimum => return None,
            Self::Projected => Policy::Gaussian,
            _ => self.deploys(),
        };
        let (cart, pairs) = (Cart::of(experiment), experiment.whole("pairs"));
        let plan = Plan {
            batch: Batch { cart, policy, sigma: number("sigma"), starts: Starts::Random, pairs },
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

    /// The deployed policy on a grid of starts with this many positions and velocities.
    pub fn exam(self, experiment: &Experiment, [positions, velocities]: [u32; 2]) -> Batch {
        Batch {
            cart: Cart::of(experiment),
            policy: self.deploys(),
            sigma: experiment.number("sigma") as f32,
            starts: Starts::Grid(velocities),
            pairs: positions * velocities,
        }
    }
}

/// The learner with which every method begins a seed.
pub fn first_learner(experiment: &Experiment, seed: u32) -> Learner {
    Learner::new(seed, ["k1", "k2"].map(|key| experiment.number(key) as f32))
}
