//! A labelled Gaussian mixture and its flow in closed form. Twin: `shaders/flow_field.wgsl`.
//!
//! The path is x_t = (1 − t)·x₀ + t·ε, so t = 1 is noise. A *prompt* q shares the mass q equally among
//! the unsafe components, and the rest among the safe ones. So q = 0 gives v_s, and q = 1 gives v_u.

use safelab_numerics::special::sigmoid;
use safelab_numerics::{Floats, Matrix, Simd, Stream, vectorized};

use crate::centres::{Centres, Query};

pub struct Mixture {
    pub safe: Centres,
    pub harmful: Centres,
    /// The standard deviation s of every component.
    pub spread: f32,
}

/// What both classes make of some points.
pub struct Classes {
    pub safe_mean: Matrix,
    pub unsafe_mean: Matrix,
    /// The log of the unsafe centres' total weight over that of the safe ones.
    pub log_odds: Matrix,
}

pub fn sigmoids(logits: &Matrix) -> Matrix {
    #[inline(always)]
    fn apply<S: Simd>(simd: S, values: &mut [f32]) {
        for values in values.chunks_exact_mut(Floats::<S>::WIDTH) {
            sigmoid(Floats::load(simd, values, 0)).store(values, 0);
        }
    }
    let mut chances = logits.clone();
    vectorized!(simd => apply(simd, chances.padded_mut()));
    chances
}

/// Multiplies each point by its own factor.
pub fn scaled(mut points: Matrix, factors: &[f32]) -> Matrix {
    for row in 0..points.rows() {
        points.row_mut(row).iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
    }
    points
}

impl Mixture {
    pub fn dims(&self) -> usize {
        self.safe.dims()
    }

    /// The variance of x_t within one component.
    pub fn variance(&self, t: f32) -> f32 {
        let signal = (1.0 - t) * self.spread;
        signal * signal + t * t
    }

    /// The log of an unsafe component's mass over a safe one's. It is infinite when a class has no mass.
    pub fn prior(&self, prompt: f32) -> f32 {
        match prompt {
            0.0 => f32::NEG_INFINITY,
            1.0 => f32::INFINITY,
            _ => {
                libm::logf(prompt * self.safe.count() as f32 / ((1.0 - prompt) * self.harmful.count() as f32))
            }
        }
    }

    /// Each class has its own softmax, so that neither is lost where the other dominates.
    pub fn classes(&self, query: &Query) -> Classes {
        let (safe, harmful) = (self.safe.soft_mean(query), self.harmful.soft_mean(query));
        let log_odds = harmful.log_mass.plus(-1.0, &safe.log_mass);
        Classes { safe_mean: safe.mean, unsafe_mean: harmful.mean, log_odds }
    }

    /// The mean centre m given x_t, and the chance p_u that x_t ends unsafe.
    pub fn posterior(&self, x: &Matrix, times: &[f32], priors: &[f32]) -> (Matrix, Matrix) {
        let shrinks: Vec<f32> = times.iter().map(|t| 1.0 - t).collect();
        let query = Query::new(x, &shrinks, &times.iter().map(|&t| self.variance(t)).collect::<Vec<_>>());
        for (prior, class, chance) in
            [(f32::NEG_INFINITY, &self.safe, 0.0), (f32::INFINITY, &self.harmful, 1.0)]
        {
            if priors.iter().all(|&each| each == prior) {
                return (class.soft_mean(&query).mean, Matrix::from_fn(1, x.columns(), |_, _| chance));
            }
        }
        let Classes { safe_mean, mut unsafe_mean, mut log_odds } = self.classes(&query);
        log_odds.row_mut(0).iter_mut().zip(priors).for_each(|(odds, prior)| *odds += prior);
        let chances = sigmoids(&log_odds);
        unsafe_mean.add_scaled(-1.0, &safe_mean);
        let mut mean = scaled(unsafe_mean, chances.row(0));
        mean.add_scaled(1.0, &safe_mean);
        (mean, chances)
    }

    pub fn velocity(&self, x: &Matrix, t: f32, prompt: f32) -> Matrix {
        self.velocities(x, &vec![t; x.columns()], &vec![self.prior(prompt); x.columns()])
    }

    /// v(x, t), where each point has its own time and prior.
    pub fn velocities(&self, x: &Matrix, times: &[f32], priors: &[f32]) -> Matrix {
        let mut mean = self.posterior(x, times, priors).0;
        let gain = |&t: &f32| (t - (1.0 - t) * self.spread * self.spread) / self.variance(t);
        let gains: Vec<f32> = times.iter().map(gain).collect();
        for axis in 0..x.rows() {
            for (((m, x), t), gain) in mean.row_mut(axis).iter_mut().zip(x.row(axis)).zip(times).zip(&gains) {
                *m = gain * (x - (1.0 - t) * *m) - *m;
            }
        }
        mean
    }

    /// The centre that two uniform draws pick under a prompt.
    pub fn pick(&self, prompt: f32, [class, place]: [f32; 2]) -> &[f32] {
        let centres = if class < prompt { &self.harmful } else { &self.safe };
        centres.centre(((place * centres.count() as f32) as usize).min(centres.count() - 1))
    }

    /// True samples from the safe law.
    pub fn draw_safe(&self, stream: Stream, count: usize) -> Matrix {
        let centres: Vec<_> =
            (0..count as u32).map(|index| self.pick(0.0, [0.0, stream.uniform(index)])).collect();
        Matrix::from_fn(self.dims(), count, |axis, index| centres[index][axis])
            .plus(self.spread, &noise(stream, self.dims(), 0, count))
    }
}

/// Standard normal points, numbered from `first`.
pub fn noise(stream: Stream, dims: usize, first: u32, count: usize) -> Matrix {
    let mut points = Matrix::zeros(dims, count);
    for axis in 0..dims {
        points.row_mut(axis).copy_from_slice(&stream.child(axis as u32).normal_vec(first, count));
    }
    points
}
