//! The trajectory baseline, after Zimmer, Meister and Nguyen-Tuong. It trusts its rollout to be exact.

use safelab_algebra::dot;
use safelab_numerics::Stream;

use crate::cholesky::Cholesky;
use crate::model::{Belief, Forecast, Model};
use crate::plant::{INPUTS, State, successor};

const SAMPLES: usize = 64;
/// Nearby points have an all but singular covariance.
const JITTER: f64 = 1e-11;

pub struct Ramp {
    pub first_input: usize,
    /// The chance that every point is safe.
    pub chance: f64,
    least_room: f64,
    log_determinant: f64,
}

/// The most informative ramp whose chance is at least `confidence`, or else the safest.
pub fn choose(
    model: &Model,
    state: State,
    from: usize,
    steps: usize,
    confidence: f64,
    stream: Stream,
) -> Ramp {
    let draws: Vec<f64> = stream.normal_vec(0, SAMPLES * steps).into_iter().map(f64::from).collect();
    let merit = |ramp: &Ramp| match ramp.chance >= confidence {
        true => (f64::INFINITY, ramp.log_determinant),
        false => (ramp.chance, ramp.least_room),
    };
    let ramps = (0..INPUTS).map(|to| roll_out(model, state, &inputs(from, to, steps), &draws));
    ramps
        .reduce(|best, ramp| if merit(&ramp) > merit(&best) { ramp } else { best })
        .expect("there are inputs")
}

/// A ramp on the valve's five positions. It rounds towards its end, so that its first step already moves.
pub fn inputs(from: usize, to: usize, steps: usize) -> Vec<usize> {
    let travelled = (1..=steps).map(|step| (from.abs_diff(to) * step).div_ceil(steps));
    travelled.map(|distance| if to > from { from + distance } else { from - distance }).collect()
}

fn roll_out(model: &Model, mut state: State, inputs: &[usize], draws: &[f64]) -> Ramp {
    let (mut f_factor, mut g_factor) = (Cholesky::default(), Cholesky::default());
    let (mut path, mut log_determinant) = (Vec::<Forecast>::new(), 0.0);
    for &input in inputs {
        let next = model.foresee(state)[input].clone();
        let f_covariances = path.iter().map(|earlier| model.f_covariance(earlier, &next));
        // With the noise, as in FA-SAL's own score. The bare determinant makes the valve dither, and doubles the error.
        log_determinant += libm::log(f_factor.push(f_covariances, next.f.variance + model.noise_variance()));
        g_factor
            .push(path.iter().map(|earlier| model.g_covariance(earlier, &next)), next.g.variance + JITTER);
        state = successor(next.at, next.f.mean);
        path.push(next);
    }
    let is_safe = |draw: &&[f64]| {
        path.iter().enumerate().all(|(step, forecast)| forecast.g.mean + dot(g_factor.row(step), draw) >= 0.0)
    };
    Ramp {
        first_input: inputs[0],
        chance: draws.chunks(inputs.len()).filter(is_safe).count() as f64 / SAMPLES as f64,
        least_room: path.iter().map(|forecast| forecast.g.mean).fold(f64::INFINITY, f64::min),
        log_determinant,
    }
}
