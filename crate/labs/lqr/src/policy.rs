//! The ways to turn a wanted push into a real one. A policy sees the interval of safe pushes, never the plant.

use safelab_numerics::{Floats, Simd, unrolled};
use serde::{Deserialize, Serialize};

use crate::normal::inverse_tails;
use crate::truncated;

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
    /// Acts on several independent vectors at once.
    #[inline(always)]
    pub fn act<S: Simd, const N: usize>(self, sigma: f32, requests: &[Request<S>; N]) -> [Action<S>; N] {
        let zero = Floats::splat(requests[0].mean.simd(), 0.0);
        let mut actions = [Action { push: zero, score: zero }; N];
        match self {
            Self::Truncated => truncated::draw(sigma, requests, &mut actions),
            Self::Gaussian | Self::Clipped => {
                let mut tails = [zero; N];
                unrolled!(i in N => {
                    tails[i] = 1.0 - requests[i].uniform;
                });
                let z = inverse_tails(&tails);
                unrolled!(i in N => {
                    actions[i] =
                        Action { push: requests[i].mean + sigma * z[i], score: z[i] * (1.0 / sigma) };
                });
            }
            Self::Projected => {
                unrolled!(i in N => {
                    actions[i].push = requests[i].mean;
                });
            }
        }
        if self != Self::Gaussian {
            unrolled!(i in N => {
                actions[i].push = actions[i].push.clamp(requests[i].safe[0], requests[i].safe[1]);
            });
        }
        actions
    }
}
