//! The ways to turn a wanted push into a real one. A policy sees the interval of safe pushes, never the plant.

use safelab_numerics::special::normal_quantile;
use safelab_numerics::{Floats, Simd};
use serde::{Deserialize, Serialize};

use crate::truncated::Draw;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Policy {
    /// A Gaussian conditioned on the safe interval.
    Truncated,
    /// A Gaussian that ignores the interval.
    Gaussian,
    /// A Gaussian draw moved into the interval, with the score of the draw before it was moved.
    Clipped,
    /// The mean moved into the interval. It has no noise, and so no score.
    Projected,
}

#[derive(Clone, Copy)]
pub struct Request<S: Simd> {
    pub mean: Floats<S>,
    pub safe: [Floats<S>; 2],
    pub uniform: Floats<S>,
}

#[derive(Clone, Copy)]
pub struct Action<S: Simd> {
    pub push: Floats<S>,
    /// ∂ ln π / ∂ mean.
    pub score: Floats<S>,
}

impl Policy {
    /// Acts on several vectors, in short passes whose long chains of arithmetic the processor can overlap.
    #[inline(always)]
    pub fn act<S: Simd, const N: usize>(self, sigma: f32, requests: &[Request<S>; N]) -> [Action<S>; N] {
        let zero = Floats::splat(requests[0].mean.simd(), 0.0);
        let mut actions = [Action { push: zero, score: zero }; N];
        match self {
            Self::Truncated => {
                let mut draws = [Draw::new(zero, sigma, [zero; 2], zero); N];
                for i in 0..N {
                    draws[i] = Draw::new(requests[i].mean, sigma, requests[i].safe, requests[i].uniform);
                }
                let mut located = [[zero; 2]; N];
                for i in 0..N {
                    located[i] = draws[i].locate();
                }
                for i in 0..N {
                    let [push, score] = draws[i].finish(located[i], sigma);
                    actions[i] = Action { push, score };
                }
            }
            Self::Gaussian | Self::Clipped => {
                for i in 0..N {
                    let z = normal_quantile(requests[i].uniform);
                    actions[i] = Action { push: requests[i].mean + sigma * z, score: z * (1.0 / sigma) };
                }
            }
            Self::Projected => {
                for i in 0..N {
                    actions[i].push = requests[i].mean;
                }
            }
        }
        if self != Self::Gaussian {
            for i in 0..N {
                actions[i].push = actions[i].push.clamp(requests[i].safe[0], requests[i].safe[1]);
            }
        }
        actions
    }
}
