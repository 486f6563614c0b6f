//! Epoch-SLUCB and its baselines. Twin: `shaders/bandit.wgsl`.
//!
//! Epoch-SLUCB is our reconstruction from the paper's abstract. The fixed exploration lengths follow
//! Amani, Alizadeh and Thrampoulidis (arXiv:1908.05814), as recalled; ROFUL and the inflated bonus follow
//! Hutchinson, Turan and Alizadeh (AISTATS 2024), adapted to the matrix B.
//!
//! One departure: an action is held for as many rounds as teach little, and its mean reward is drawn
//! once. Safety is unaffected, and 2²⁴ rounds take a few hundred decisions.

use safelab_numerics::Simd;
use serde::{Deserialize, Serialize};

use crate::rays::{Extent, Geometry, Rays, Score};
use crate::ridge::{Ellipse, Radius, Ridge};
use crate::world::{Problem, World};

/// Epoch k ends at round 2ᵏ.
pub const FIRST_EPOCH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    Epoch,
    NoExploration,
    WorstCase,
    LinUcb,
    KnownGap,
    SqrtSchedule,
    Oplb,
    Roful,
}

impl Method {
    /// Whether the method is told the horizon, and so needs a separate run for each.
    pub fn knows_horizon(self) -> bool {
        matches!(self, Self::KnownGap | Self::WorstCase)
    }
}

/// A method fitted to a problem and a horizon. Methods differ only in these fields.
pub struct Strategy {
    pub geometry: Geometry,
    pub design: Vec<usize>,
    /// By epoch, the rounds of exploration that each design ray must have had in total.
    pub quotas: [u32; 32],
    /// Stops exploring once the optimum is proved to lie in the safe set.
    pub certifies: bool,
    pub score: Score,
    /// Also observes each action's load, which is an easier problem.
    pub sees_load: bool,
    pub radius: Radius,
    pub lambda: f64,
    pub hold: f32,
    pub horizon: u32,
}

impl Strategy {
    pub fn new(world: &World, method: Method, horizon: u32) -> Self {
        let problem = &world.problem;
        let sees_load = method == Method::Roful;
        let (geometry, design) = (Geometry::new(world, sees_load), world.design());
        let fixed = fixed_exploration(world, &geometry, method, horizon.into());
        let quota = |epoch: usize| {
            let rounds = match method {
                Method::Epoch => problem.kappa * libm::exp2(2.0 * epoch as f64 / 3.0),
                Method::SqrtSchedule => problem.kappa * libm::exp2(epoch as f64 / 2.0),
                _ => fixed,
            };
            (rounds.ceil() as u32).div_ceil(design.len() as u32)
        };
        let (extent, optimism) = match method {
            Method::LinUcb => (Extent::Tip, 1.0),
            Method::Roful => (Extent::Hoped, 1.0),
            Method::Oplb => (Extent::Proved, (1.0 + 2.0 * problem.theta_bound / problem.c) as f32),
            _ => (Extent::Proved, 1.0),
        };
        Self {
            quotas: std::array::from_fn(quota),
            certifies: method == Method::Epoch,
            score: Score { extent, optimism },
            radius: Radius::new(problem, if sees_load { problem.delta / 2.0 } else { problem.delta }),
            lambda: problem.lambda,
            hold: problem.hold as f32,
            geometry,
            design,
            sees_load,
            horizon,
        }
    }
}

/// The length of Safe-LUCB's one phase of exploration.
fn fixed_exploration(world: &World, geometry: &Geometry, method: Method, horizon: f64) -> f64 {
    let Problem { c, sigma, theta_bound, lambda, delta, .. } = world.problem;
    let beta =
        sigma * (2.0 * libm::log((1.0 + horizon / lambda) / delta)).sqrt() + lambda.sqrt() * theta_bound;
    let plays: Vec<_> =
        world.design().into_iter().map(|ray| geometry.action(ray, geometry.warm(ray))).collect();
    let moment =
        |i: usize, j: usize| plays.iter().map(|x| f64::from(x[i] * x[j])).sum::<f64>() / plays.len() as f64;
    let least_eigenvalue =
        (moment(0, 0) + moment(1, 1)) / 2.0 - libm::hypot((moment(0, 0) - moment(1, 1)) / 2.0, moment(0, 1));
    let gap = world.optimum().gap;
    match method {
        Method::KnownGap => (8.0 * beta * beta / (gap * gap) - 2.0 * lambda) / least_eigenvalue,
        Method::WorstCase => libm::pow(beta * horizon / (c * (2.0 * least_eigenvalue).sqrt()), 2.0 / 3.0),
        _ => 0.0,
    }
}

/// Play `scale` times the tip of `ray`, for `rounds` rounds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Decision {
    pub ray: usize,
    pub scale: f32,
    pub rounds: u32,
    /// The rounds of exploration that the ray was owed; zero when exploiting.
    pub owed: u32,
}

pub struct Learner<'a> {
    strategy: &'a Strategy,
    pub reward: Ridge,
    load: Ridge,
    pub rays: Rays<'a>,
    /// Rounds of exploration on each design ray.
    pub pulls: Vec<u32>,
    /// Rounds played so far.
    pub round: u32,
    pub epoch: usize,
    epoch_is_new: bool,
    pub certified_at: Option<u32>,
}

impl<'a> Learner<'a> {
    pub fn new(strategy: &'a Strategy) -> Self {
        Self {
            strategy,
            reward: Ridge::new(strategy.lambda),
            load: Ridge::new(strategy.lambda),
            rays: Rays::new(&strategy.geometry),
            pulls: vec![0; strategy.design.len()],
            round: 0,
            epoch: FIRST_EPOCH,
            epoch_is_new: true,
            certified_at: None,
        }
    }

    /// The confidence ellipses for the reward and for the load.
    #[inline(always)]
    pub fn ellipses(&self) -> [Ellipse; 2] {
        let reward = self.reward.ellipse(self.strategy.radius);
        [reward, if self.strategy.sees_load { self.load.ellipse(self.strategy.radius) } else { reward }]
    }

    #[inline(always)]
    pub fn decide<S: Simd>(&mut self, simd: S) -> Decision {
        let Strategy { geometry, design, quotas, certifies, score, hold, horizon, .. } = self.strategy;
        let [reward, load] = self.ellipses();
        self.rays.learn(simd, load);
        if *certifies && self.epoch_is_new && self.certified_at.is_none() && self.certify(simd, &reward) {
            self.certified_at = Some(self.round);
        }
        let left = (1 << self.epoch).min(*horizon) - self.round;

        if self.certified_at.is_none() {
            let slot = (0..design.len()).min_by_key(|&slot| self.pulls[slot]).unwrap_or(0);
            let owed = quotas[self.epoch].saturating_sub(self.pulls[slot]);
            if owed > 0 {
                // Short blocks, or one well-known ray would use up the whole quota.
                let rounds = owed.min(1 + self.round / 16).min(left);
                self.pulls[slot] += rounds;
                return Decision { ray: design[slot], scale: geometry.warm(design[slot]), rounds, owed };
            }
        }

        let (ray, scale) = match self.rays.best(simd, &reward, *score) {
            Some(ray) if score.extent == Extent::Tip => (ray, 1.0),
            Some(ray) => (ray, self.rays.safe(simd, ray)),
            None => (0, 0.0),
        };
        let novelty = self.reward.novelty(geometry.action(ray, scale)).max(1e-12);
        Decision { ray, scale, rounds: ((hold / novelty) as u32).clamp(1, left), owed: 0 }
    }

    /// The optimum lies in the proved-safe set if no unproved ray might beat the best action in that set.
    #[inline(always)]
    fn certify<S: Simd>(&mut self, simd: S, reward: &Ellipse) -> bool {
        let base = match self.rays.best(simd, reward, Score { extent: Extent::Proved, optimism: 0.0 }) {
            Some(ray) => self.strategy.geometry.action(ray, self.rays.safe(simd, ray)),
            None => [0.0; 2],
        };
        !self.rays.any_blocks(simd, reward, base)
    }

    /// Takes in the mean reward of a decision's rounds, and their mean load if the method may see it.
    #[inline(always)]
    pub fn observe(&mut self, decision: Decision, reward: f32, load: f32) {
        let action = self.strategy.geometry.action(decision.ray, decision.scale);
        self.reward.update(action, decision.rounds as f32, reward);
        if self.strategy.sees_load {
            self.load.update(action, decision.rounds as f32, load);
        }
        self.round += decision.rounds;
        self.epoch_is_new = self.round == 1 << self.epoch;
        self.epoch += usize::from(self.epoch_is_new);
    }
}
