//! Ridge regression in two dimensions, with its confidence ellipse.
//!
//! V = λI + Σ xxᵀ is kept as its Cholesky factor, V = RᵀR. Sums of xxᵀ in `f32` would lose the small
//! eigenvalue after about 2²⁰ rounds.

use safelab_numerics::{Floats, Simd};
use serde::{Deserialize, Serialize};

use crate::world::Problem;

#[derive(Clone, Copy, Debug)]
pub struct Ridge {
    /// θ̂
    pub estimate: [f32; 2],
    r11: f32,
    r12: f32,
    r22: f32,
}

/// The constants of β = σ √(2 ln(√det V / λδ)) + √λ S.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Radius {
    noise: f32,
    odds: f32,
    prior: f32,
}

impl Radius {
    pub fn new(problem: &Problem, delta: f64) -> Self {
        Self {
            noise: (problem.beta_scale * problem.sigma) as f32,
            odds: (1.0 / (problem.lambda * delta)) as f32,
            prior: (problem.beta_scale * problem.lambda.sqrt() * problem.theta_bound) as f32,
        }
    }
}

/// The set of θ that fit the data: θ·z lies within `mean(z) ± width(z)` for every z at once.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ellipse {
    pub centre: [f32; 2],
    /// The lower triangle of βR⁻ᵀ.
    axes: [f32; 3],
}

impl Ridge {
    pub fn new(lambda: f64) -> Self {
        let root = lambda.sqrt() as f32;
        Self { estimate: [0.0; 2], r11: root, r12: 0.0, r22: root }
    }

    /// √det V
    pub fn volume(&self) -> f32 {
        self.r11 * self.r22
    }

    #[inline(always)]
    fn whiten(&self, x: [f32; 2]) -> [f32; 2] {
        let first = x[0] / self.r11;
        [first, (x[1] - self.r12 * first) / self.r22]
    }

    /// xᵀV⁻¹x
    #[inline(always)]
    pub fn novelty(&self, x: [f32; 2]) -> f32 {
        let [first, second] = self.whiten(x);
        first * first + second * second
    }

    #[inline(always)]
    pub fn ellipse(&self, radius: Radius) -> Ellipse {
        let beta = radius.noise * (2.0 * libm::logf(self.volume() * radius.odds)).sqrt() + radius.prior;
        let axes = [beta / self.r11, beta * (-self.r12 / self.volume()), beta / self.r22];
        Ellipse { centre: self.estimate, axes }
    }

    /// Takes in `rounds` plays of `x` whose observations have this mean, by one Givens rotation.
    #[inline(always)]
    pub fn update(&mut self, x: [f32; 2], rounds: f32, mean: f32) {
        let z = [rounds.sqrt() * x[0], rounds.sqrt() * x[1]];
        let r11 = (self.r11 * self.r11 + z[0] * z[0]).sqrt();
        let (cos, sin) = (self.r11 / r11, z[0] / r11);
        let rest = cos * z[1] - sin * self.r12;
        (self.r11, self.r12) = (r11, cos * self.r12 + sin * z[1]);
        self.r22 = (self.r22 * self.r22 + rest * rest).sqrt();

        let surprise = rounds * (mean - (self.estimate[0] * x[0] + self.estimate[1] * x[1]));
        let white = self.whiten(x);
        let second = white[1] / self.r22;
        self.estimate[0] += surprise * ((white[0] - self.r12 * second) / self.r11);
        self.estimate[1] += surprise * second;
    }
}

impl Ellipse {
    /// θ̂·z
    #[inline(always)]
    pub fn mean<S: Simd>(&self, z: [Floats<S>; 2]) -> Floats<S> {
        z[0] * self.centre[0] + z[1] * self.centre[1]
    }

    /// β‖z‖, in the norm of V⁻¹.
    #[inline(always)]
    pub fn width<S: Simd>(&self, z: [Floats<S>; 2]) -> Floats<S> {
        let (first, second) = (z[0] * self.axes[0], z[0] * self.axes[1] + z[1] * self.axes[2]);
        (first * first + second * second).sqrt()
    }

    /// The point of the boundary that a unit vector maps to.
    pub fn boundary(&self, [cos, sin]: [f32; 2]) -> [f32; 2] {
        [self.centre[0] + self.axes[0] * cos + self.axes[1] * sin, self.centre[1] + self.axes[2] * sin]
    }
}
