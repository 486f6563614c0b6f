//! Linear Barlow Twins: gradient descent on ‖W Γ Wᵀ − I‖², and the closed form that it follows.
//!
//! Γ is the covariance between two views of an image. From a small start, each of Γ's leading eigenvectors is
//! learned in one sudden step, at a time of about 1/γ. Nothing in that asks whether the feature is useful.
//! The closed form is that of Simon et al., "On the Stepwise Nature of Self-Supervised Learning".

use safelab_algebra::{Dense, Eigen, narrowed, widened};
use safelab_numerics::{Matrix, Stream, product};

pub fn less_identity(mut matrix: Matrix) -> Matrix {
    (0..matrix.rows()).for_each(|at| matrix.row_mut(at)[at] -= 1.0);
    matrix
}

/// C = W Γ Wᵀ, and the loss's gradient 4 (C − I) W Γ.
pub fn correlation_and_gradient(encoder: &Matrix, covariance: &Matrix) -> [Matrix; 2] {
    let seen = product(encoder, covariance);
    let correlation = product(&seen, &encoder.transposed());
    [correlation.clone(), product(&less_identity(correlation), &seen).times(4.0)]
}

/// W₀ = U · s₀ · Vᵀ, for the leading eigenvectors V and a random rotation U.
pub fn aligned_start(modes: &Matrix, size: f32, stream: Stream) -> Matrix {
    let noise = Matrix::gaussian(modes.rows(), modes.rows(), 1.0, stream);
    let rotation = Eigen::of(&widened(&noise.plus(1.0, &noise.transposed()))).vectors;
    product(&narrowed(&rotation, modes.rows()), modes).times(size)
}

/// How much of each mode a start holds that the earlier modes have not claimed: |Rⱼⱼ|, where W₀ V = Q R.
pub fn start_sizes(encoder: &Matrix, modes: &Matrix) -> Vec<f64> {
    let mut rest = widened(&product(modes, &encoder.transposed()));
    let dot = |rest: &Dense, a: usize, b: usize| {
        (0..rest.ncols()).map(|at| rest[[a, at]] * rest[[b, at]]).sum::<f64>()
    };
    for (mode, earlier) in (0..modes.rows()).flat_map(|mode| (0..mode).map(move |earlier| (mode, earlier))) {
        let share = dot(&rest, mode, earlier) / dot(&rest, earlier, earlier);
        (0..rest.ncols()).for_each(|at| rest[[mode, at]] -= share * rest[[earlier, at]]);
    }
    (0..modes.rows()).map(|mode| dot(&rest, mode, mode).sqrt()).collect()
}

/// One mode under gradient flow, with eigenvalue `gamma`, from λ(0) = γ s₀².
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Mode {
    pub gamma: f64,
    pub size: f64,
}

impl Mode {
    fn odds(self) -> f64 {
        1.0 / (self.gamma * self.size * self.size) - 1.0
    }

    /// λ(t), its eigenvalue of C. A mode with γ ≤ 0 is never learned.
    pub fn at(self, time: f64) -> f64 {
        if self.gamma > 0.0 { 1.0 / (1.0 + self.odds() * libm::exp(-8.0 * self.gamma * time)) } else { 0.0 }
    }

    /// τ, when λ passes ½, if it starts below that.
    pub fn half_time(self) -> Option<f64> {
        (self.gamma > 0.0 && self.odds() > 1.0).then(|| libm::log(self.odds()) / (8.0 * self.gamma))
    }
}
