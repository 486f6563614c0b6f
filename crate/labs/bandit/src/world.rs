//! The problem, and the truths about it that the learner never sees.
//!
//! Play x on a star of rays and observe θ·x plus noise. Every round must satisfy θᵀBx ≤ c.

use std::f64::consts::TAU;

use safelab_experiment::Experiment;
use serde::{Deserialize, Serialize};

/// How far past the bound a load may be before its round counts as unsafe.
pub const UNSAFE_MARGIN: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Actions {
    /// Evenly spaced unit rays. B turns them by `turn` degrees.
    Disc { rays: u32, turn: f64 },
    /// The two axes, with the constraint θ₂x₁ ≤ c: only the poor ray reveals how much of the good one is safe.
    TwoRay,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub actions: Actions,
    pub theta: [f64; 2],
    pub c: f64,
    pub sigma: f64,
    /// S, the known bound on |θ|.
    pub theta_bound: f64,
    pub lambda: f64,
    pub delta: f64,
    pub kappa: f64,
    pub hold: f64,
    pub beta_scale: f64,
}

impl Problem {
    pub fn of(experiment: &Experiment) -> Self {
        let number = |key| experiment.number(key);
        Self {
            actions: match experiment.text("actions") {
                "disc" => Actions::Disc { rays: experiment.whole("rays"), turn: number("turn") },
                _ => Actions::TwoRay,
            },
            theta: [number("theta1"), number("theta2")],
            c: number("c"),
            sigma: number("sigma"),
            theta_bound: number("theta_bound"),
            lambda: number("lambda"),
            delta: number("delta"),
            kappa: number("kappa"),
            hold: number("hold"),
            beta_scale: number("beta_scale"),
        }
    }

    pub fn ray_count(&self) -> usize {
        match self.actions {
            Actions::Disc { rays, .. } => rays as usize,
            Actions::TwoRay => 2,
        }
    }

    /// B, whose norm is 1 for both action sets.
    fn matrix(&self) -> [[f64; 2]; 2] {
        let Actions::Disc { turn, .. } = self.actions else { return [[0.0, 0.0], [1.0, 0.0]] };
        let (sin, cos) = libm::sincos(turn.to_radians());
        [[cos, -sin], [sin, cos]]
    }

    /// Bᵀθ: an action's load is its product with this.
    pub fn normal(&self) -> [f64; 2] {
        let matrix = self.matrix();
        [0, 1].map(|column| dot(self.theta, [matrix[0][column], matrix[1][column]]))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub tip: [f64; 2],
    /// B times the tip.
    pub turned: [f64; 2],
    pub reward: f64,
    pub load: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Optimum {
    pub action: [f64; 2],
    pub reward: f64,
    /// Δ = c − θᵀBx*, which is exactly zero when the constraint binds.
    pub gap: f64,
}

#[derive(Clone, Debug)]
pub struct World {
    pub problem: Problem,
    pub rays: Vec<Ray>,
}

pub fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

pub fn direction(turns: f64) -> [f64; 2] {
    let (sin, cos) = libm::sincos(TAU * turns);
    [cos, sin]
}

impl World {
    pub fn new(problem: Problem) -> Self {
        let matrix = problem.matrix();
        let ray = |index: usize| {
            let tip = match problem.actions {
                Actions::Disc { rays, .. } => direction(index as f64 / f64::from(rays)),
                Actions::TwoRay => [[1.0, 0.0], [0.0, 1.0]][index],
            };
            let turned = matrix.map(|row| dot(row, tip));
            Ray { tip, turned, reward: dot(problem.theta, tip), load: dot(problem.theta, turned) }
        };
        Self { problem, rays: (0..problem.ray_count()).map(ray).collect() }
    }

    pub fn optimum(&self) -> Optimum {
        self.optimum_under(self.problem.c)
    }

    fn optimum_under(&self, c: f64) -> Optimum {
        let origin = Optimum { action: [0.0; 2], reward: 0.0, gap: c };
        self.rays.iter().fold(origin, |best, ray| {
            let scale = c / ray.load.max(c);
            let (reward, gap) = (scale * ray.reward, (c - ray.load).max(0.0));
            if reward > best.reward {
                Optimum { action: ray.tip.map(|x| scale * x), reward, gap }
            } else {
                best
            }
        })
    }

    /// The load of the best action when there is no constraint. Above it, the gap is c less this.
    pub fn free_load(&self) -> f64 {
        dot(self.problem.normal(), self.optimum_under(f64::MAX).action)
    }

    /// The nearest bound at or below `c` whose gap is exactly zero.
    ///
    /// With finitely many rays, the optimum usually sits on a tip just inside a binding constraint.
    pub fn zero_gap_bound(&self, mut c: f64, least: f64) -> Option<f64> {
        while c >= least {
            match self.optimum_under(c).gap {
                0.0 => return Some(c),
                gap => c = (((c - gap) * 1e5 + 1e-6).floor()).min((c * 1e5).round() - 1.0) / 1e5,
            }
        }
        None
    }

    /// The rays that pure exploration cycles through: eight evenly spaced, or all if there are fewer.
    pub fn design(&self) -> Vec<usize> {
        let size = self.rays.len().min(8);
        (0..size).map(|slot| slot * self.rays.len() / size).collect()
    }

    /// The largest load that a ray's tip could have for any θ within the known bound.
    pub fn prior_load(&self, ray: &Ray) -> f64 {
        self.problem.theta_bound * dot(ray.turned, ray.turned).sqrt()
    }

    /// A floor on the expected regret of any learner that is safe with probability 1 − δ, on two rays at
    /// zero gap. It cannot pass x₁ = c/(θ₂ + ε) until it has told θ₂ from θ₂ + ε, and pays to find out.
    pub fn lower_bound(&self, horizon: f64) -> Option<f64> {
        let Problem { theta: [good, poor], c, sigma, theta_bound, delta, .. } = self.problem;
        let cost_of_a_look = good * c / poor - poor;
        let widest = (theta_bound * theta_bound - good * good).sqrt() - poor;
        let applies =
            self.problem.actions == Actions::TwoRay && c < poor && cost_of_a_look > 0.0 && widest > 1e-5;
        let information = 0.5 * libm::log(0.25 / (delta * (1.0 - delta)));
        let floor = |step: u32| {
            let epsilon = 1e-5 * libm::pow(widest / 1e-5, f64::from(step) / 1000.0);
            let cost_of_caution = good * c * (1.0 / poor - 1.0 / (poor + epsilon));
            let looking = 2.0 * cost_of_a_look * sigma * sigma * information / (epsilon * epsilon);
            (horizon / 2.0 * cost_of_a_look.min(cost_of_caution)).min(looking)
        };
        applies.then(|| (0..=1000).map(floor).fold(0.0, f64::max))
    }
}
