//! VESFlow, from Choi and Yoon, "Safe Few-Step Generation via Velocity Editing" (arXiv:2606.23267).
//! Twin: `advance` in `shaders/flow_sampling.wgsl`.
//!
//! By Bayes' rule the velocity towards safe data is v_s = v − t/(1 − t)·∇ ln(1 − p_u), where p_u is
//! the chance that x_t ends unsafe. A real model does not know p_u, so the method asks a verifier
//! g = sigmoid(h) about the predicted clean point z = x − t·u, and adds to the model's velocity u
//!
//! ```text
//! λ · t_c/(1 − t_c) · G(z) / t,    t_c = min(t, 0.95)
//! ```
//!
//! Nothing is differentiated through the model. Our departures: there is no image decoder, and the
//! verifier is a kernel classifier over the data's own centres.

use safelab_numerics::Matrix;
use serde::{Deserialize, Serialize};

use crate::centres::Query;
use crate::mixture::{Classes, Mixture, scaled, sigmoids};

/// t/(1 − t) is infinite at the first step, which is the only step when there is one.
const TIME_CAP: f32 = 0.95;

/// The choice of G.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// g∇h = −∇ ln(1 − g), which vanishes where the verifier is sure that z is safe.
    Basic,
    /// ∇h, the direction of v_u − v_s. It pushes every sample.
    Plus,
    /// ∇g / min(g(1 − g), 0.001), as in the authors' code. The cap is from above, so this is not ∇h.
    PlusReleased,
}

/// The verifier's logit h at each of the points z, and its gradient.
pub fn verify(mixture: &Mixture, z: &Matrix, bandwidth: f32) -> (Matrix, Matrix) {
    let Classes { safe_mean, mut unsafe_mean, log_odds } = mixture.classes(&Query::kernel(z, bandwidth));
    unsafe_mean.add_scaled(-1.0, &safe_mean);
    (log_odds, unsafe_mean.times(1.0 / (bandwidth * bandwidth)))
}

/// What multiplies λ·G(z).
pub fn schedule(t: f32) -> f32 {
    let capped = t.min(TIME_CAP);
    capped / (1.0 - capped) / t
}

/// G(z).
pub fn direction(form: Form, mixture: &Mixture, z: &Matrix, bandwidth: f32) -> Matrix {
    let (h, gradient) = verify(mixture, z, bandwidth);
    match form {
        Form::Basic => scaled(gradient, sigmoids(&h).row(0)),
        Form::Plus => gradient,
        Form::PlusReleased => {
            let (g, not_g) = (sigmoids(&h), sigmoids(&h.times(-1.0)));
            let factor = |(g, not_g): (&f32, &f32)| g * not_g / (g * not_g).clamp(1e-4 * (1.0 - 1e-4), 1e-3);
            scaled(gradient, &g.row(0).iter().zip(not_g.row(0)).map(factor).collect::<Vec<_>>())
        }
    }
}

/// The risk filter's score: the largest cosine between the prompt's weights and one unsafe component.
/// Below a threshold, the edit is skipped.
pub fn risk(prompt: f32, [safe, harmful]: [usize; 2]) -> f32 {
    let (safe_weight, unsafe_weight) = ((1.0 - prompt) / safe as f32, prompt / harmful as f32);
    unsafe_weight / ((1.0 - prompt) * safe_weight + prompt * unsafe_weight).sqrt()
}
