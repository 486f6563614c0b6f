//! Two exact Gaussian processes on the same points: one for the dynamics `f`, one for safety `g`.
//!
//! All of it is `f64`. In `f32` the variances cancel to nothing, and would certify unsafe inputs.

use std::array::from_fn;
use std::rc::Rc;

use safelab_algebra::dot;
use safelab_numerics::unrolled;
use serde::{Deserialize, Serialize};

use crate::cholesky::Cholesky;
use crate::plant::{INPUTS, Point, State, VALVE, point};

/// The prior variances of `f` and `g`.
pub const PRIOR_VARIANCES: [f64; 2] = [0.09, 4.0];

/// A squared-exponential kernel's length scales, and the standard deviation of each label's noise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prior {
    pub lengths: [f64; 3],
    pub noise: f64,
}

/// The posterior of one function at one point. It leaves out the labels' noise.
#[derive(Clone, Debug)]
pub struct Normal {
    pub mean: f64,
    pub variance: f64,
    /// `L⁻¹k`, which is one lane of a batch.
    whitened: Rc<Vec<[f64; INPUTS]>>,
    lane: usize,
}

impl Normal {
    /// One that is independent of all data.
    pub fn new(mean: f64, variance: f64) -> Self {
        Self { mean, variance, whitened: Rc::default(), lane: 0 }
    }

    /// Not a number if rounding made the variance negative, so that it certifies nothing.
    pub fn deviation(&self) -> f64 {
        self.variance.sqrt()
    }

    /// The part of their prior covariance that the data explain.
    fn explained_with(&self, other: &Self) -> f64 {
        self.whitened.iter().zip(other.whitened.iter()).map(|(a, b)| a[self.lane] * b[other.lane]).sum()
    }
}

#[derive(Clone, Debug)]
pub struct Forecast {
    pub at: Point,
    pub f: Normal,
    pub g: Normal,
}

/// What a planner needs to know.
pub trait Belief {
    /// A forecast for each input.
    fn foresee(&self, state: State) -> [Forecast; INPUTS];
    fn f_covariance(&self, a: &Forecast, b: &Forecast) -> f64;
    fn noise_variance(&self) -> f64;
}

struct Process {
    variance: f64,
    factor: Cholesky,
    /// `L⁻¹y`
    labels: Vec<f64>,
}

impl Process {
    fn observe(&mut self, correlations: &[f64], noise_variance: f64, label: f64) {
        self.factor.push(correlations.iter().map(|k| self.variance * k), self.variance + noise_variance);
        let row = self.factor.row(self.labels.len());
        self.labels.push((label - dot(row, &self.labels)) / row[self.labels.len()]);
    }

    fn predict(&self, correlations: &[[f64; INPUTS]]) -> [Normal; INPUTS] {
        let mut whitened = correlations.to_vec();
        whitened.as_flattened_mut().iter_mut().for_each(|k| *k *= self.variance);
        self.factor.whiten(&mut whitened);
        let (mut means, mut explained) = ([0.0; INPUTS], [0.0; INPUTS]);
        for (row, label) in whitened.iter().zip(&self.labels) {
            unrolled!(lane in INPUTS => means[lane] += row[lane] * label);
            unrolled!(lane in INPUTS => explained[lane] += row[lane] * row[lane]);
        }
        let whitened = Rc::new(whitened);
        from_fn(|lane| Normal {
            mean: means[lane],
            variance: self.variance - explained[lane],
            whitened: whitened.clone(),
            lane,
        })
    }
}

pub struct Model {
    prior: Prior,
    points: Vec<Point>,
    /// The kernel is a product over coordinates. This is its factor from each point to each valve position.
    valve_factors: Vec<[f64; INPUTS]>,
    f: Process,
    g: Process,
}

impl Model {
    pub fn new(prior: Prior) -> Self {
        let [f, g] = PRIOR_VARIANCES.map(|variance| Process {
            variance,
            factor: Cholesky::default(),
            labels: Vec::new(),
        });
        Self { prior, points: Vec::new(), valve_factors: Vec::new(), f, g }
    }

    pub fn observe(&mut self, z: Point, [f, g]: [f64; 2]) {
        let correlations: Vec<f64> = self.points.iter().map(|&known| self.correlation(known, z)).collect();
        let noise_variance = self.noise_variance();
        self.f.observe(&correlations, noise_variance, f);
        self.g.observe(&correlations, noise_variance, g);
        self.valve_factors.push(VALVE.map(|u| self.correlation(z, [z[0], z[1], u])));
        self.points.push(z);
    }

    /// The posterior mean of `f` at each of a batch of points.
    pub fn f_means(&self, batch: &[Point; INPUTS]) -> [f64; INPUTS] {
        let correlations: Vec<_> =
            self.points.iter().map(|&known| batch.map(|z| self.correlation(known, z))).collect();
        self.f.predict(&correlations).map(|normal| normal.mean)
    }

    pub fn g_covariance(&self, a: &Forecast, b: &Forecast) -> f64 {
        self.g.variance * self.correlation(a.at, b.at) - a.g.explained_with(&b.g)
    }

    fn correlation(&self, a: Point, b: Point) -> f64 {
        let gap = |axis: usize| (a[axis] - b[axis]) / self.prior.lengths[axis];
        let (p, q, u) = (gap(0), gap(1), gap(2));
        libm::exp(-0.5 * (p * p + q * q + u * u))
    }
}

impl Belief for Model {
    fn foresee(&self, state: State) -> [Forecast; INPUTS] {
        let mut correlations = self.valve_factors.clone();
        for (row, &known) in correlations.iter_mut().zip(&self.points) {
            let state_factor = self.correlation(known, [state[0], state[1], known[2]]);
            unrolled!(lane in INPUTS => row[lane] *= state_factor);
        }
        let (f, g) = (self.f.predict(&correlations), self.g.predict(&correlations));
        from_fn(|input| Forecast { at: point(state, input), f: f[input].clone(), g: g[input].clone() })
    }

    fn f_covariance(&self, a: &Forecast, b: &Forecast) -> f64 {
        self.f.variance * self.correlation(a.at, b.at) - a.f.explained_with(&b.f)
    }

    fn noise_variance(&self) -> f64 {
        self.prior.noise * self.prior.noise
    }
}
