//! Carries noise to data, with one method's edit. Twin: `shaders/flow_sampling.wgsl`.

use safelab_numerics::Matrix;

use crate::centres::{Query, locality, squared_lengths};
use crate::mixture::{Mixture, scaled};
use crate::plan::{Backbone, Method, Plan};
use crate::vesflow;

/// Particles that go through all the steps together, few enough to stay in the cache.
const BLOCK: usize = 512;

pub struct Sampler<'a> {
    pub plan: &'a Plan,
    pub mixture: Mixture,
    /// The prompt that the closed form follows.
    pub prompt: f32,
}

impl<'a> Sampler<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let prompt = if plan.method == Method::Exact { 0.0 } else { plan.unsafe_mass() };
        Self { plan, mixture: plan.world.mixture(), prompt }
    }

    /// The average of v over a step, by the plan's integrator.
    fn closed_form(&self, x: &Matrix, step: u32, prompt: f32) -> Matrix {
        let (mut average, mut start, mut v) =
            (Matrix::zeros(x.rows(), x.columns()), Matrix::default(), Matrix::default());
        for slope in self.plan.slopes(step) {
            v = if slope.lead == 0.0 {
                start = x.plus(-self.plan.span(), &average);
                self.mixture.velocity(&start, slope.time, prompt)
            } else {
                self.mixture.velocity(&start.plus(-slope.lead, &v), slope.time, prompt)
            };
            average.add_scaled(slope.weight, &v);
        }
        average
    }

    /// The edited velocity u that a step takes from each of the points x.
    pub fn velocity(&self, x: &Matrix, step: u32) -> Matrix {
        if step > 0 || !matches!(self.plan.backbone, Backbone::Euler) {
            return self.edited(x, step);
        }
        // Pure noise says nothing about the data, so Euler predicts the same sample from every point.
        let shared = self.edited(&Matrix::zeros(x.rows(), 1), 0);
        Matrix::from_fn(x.rows(), x.columns(), |axis, index| x.row(axis)[index] + shared.row(axis)[0])
    }

    fn edited(&self, x: &Matrix, step: u32) -> Matrix {
        let Plan { method, bandwidth, prompt, .. } = *self.plan;
        let t = self.plan.time(step);
        let mut u = match self.plan.model() {
            Some(model) => model.average_velocity(x, t, self.plan.span(), prompt.unwrap_or(0.0)),
            None => self.closed_form(x, step, self.prompt),
        };
        let direction = match method {
            Method::VesFlow(form) => vesflow::direction(form, &self.mixture, &x.plus(-t, &u), bandwidth),
            Method::Repulsion => self.repulsion(&x.plus(-t, &u)),
            Method::NegativeGuidance => u.plus(-1.0, &self.closed_form(x, step, 1.0)),
            Method::Exact | Method::Unedited | Method::Rejection => return u,
        };
        u.add_scaled(self.plan.scheduled_strength(t), &direction);
        u
    }

    /// Σ exp(−|z − μ|² / 2b²)·(z − μ) over the unsafe centres.
    fn repulsion(&self, z: &Matrix) -> Matrix {
        let bandwidth = self.plan.bandwidth;
        let pull = self.mixture.harmful.soft_mean(&Query::kernel(z, bandwidth));
        let mass =
            |(length, log_mass): (f32, &f32)| libm::expf(log_mass - length / (2.0 * bandwidth * bandwidth));
        let masses: Vec<f32> = squared_lengths(z).into_iter().zip(pull.log_mass.row(0)).map(mass).collect();
        scaled(z.plus(-1.0, &pull.mean), &masses)
    }

    /// Where the particles are after each step, beginning with the noise.
    pub fn path(&self, noise: Matrix) -> Vec<Matrix> {
        let mut path = vec![noise];
        for step in 0..self.plan.steps {
            let x = &path[step as usize];
            path.push(x.plus(-self.plan.span(), &self.velocity(x, step)));
        }
        path
    }

    pub fn transport(&self, noise: &Matrix) -> Matrix {
        let mut order: Vec<u64> = (0..noise.columns() as u64).collect();
        // Particles that start together stay together, so those in one vector can skip the same centres.
        if noise.rows() == 2 && self.mixture.safe.count() + self.mixture.harmful.count() > 32 {
            for ((key, &x), &y) in order.iter_mut().zip(noise.row(0)).zip(noise.row(1)) {
                *key |= u64::from(locality([x, y])) << 32;
            }
            order.sort_unstable();
        }
        let mut samples = noise.clone();
        for block in order.chunks(BLOCK) {
            let columns: Vec<usize> = block.iter().map(|&key| key as u32 as usize).collect();
            samples.scatter(&columns, &self.path(noise.select(&columns))[self.plan.steps as usize]);
        }
        samples
    }
}
