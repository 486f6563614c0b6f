//! A wall ahead of the cart. One step of warning is too little, so the cart keeps to the states from which it
//! can still stop. Twin: `shaders/lqr_cart.wgsl`.
//!
//! The worst position kick acts like extra speed, so let e = v + d_max/dt. Braking against the worst velocity
//! kick slows the cart by a. Then p + max(e, 0)²/2a, the point where it would stop, never grows while it brakes.
//! So from any state whose stopping point is short of the wall, some push keeps it so.

use bytemuck::{Pod, Zeroable};
use safelab_experiment::Error;
use safelab_figure::number;
use safelab_numerics::{Floats, Simd};
use serde::{Deserialize, Serialize};

use crate::cart::{Cart, DT};

/// Against rounding: the shares of the braking and of the track's length that are kept back.
const SPARE_BRAKING: f32 = 0.01;
const SPARE_TRACK: f32 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Wall {
    pub position: f32,
    /// The last stopping point that is allowed.
    last_stop: f32,
    /// a, in m/s².
    braking: f32,
    /// d_max/dt.
    drift: f32,
    velocity_kick: f32,
    /// Rollouts start no further ahead than this, so that the fastest of them can stop.
    pub last_start: f32,
}

impl Wall {
    pub fn new(cart: &Cart, position: f32) -> Result<Self, Error> {
        let refuse =
            |cause: String| Err(Error::Input(format!("no policy can be sure to keep off the wall: {cause}")));
        let (drift, velocity_kick) = (cart.kick[0] / DT, cart.kick[1]);
        // Braking must not take the cart past the speed limit in reverse.
        let reverse = cart.room() - drift;
        let braking = (1.0 - SPARE_BRAKING) * cart.u_max.min(2.0 * reverse / DT) - velocity_kick / DT;
        if reverse <= velocity_kick {
            return refuse(
                "kicks can carry the cart forwards faster than v_max lets it reverse; lower d_max or w_max"
                    .into(),
            );
        } else if braking <= 0.0 {
            return refuse(
                "kicks of w_max can cancel the hardest braking; lower w_max, or raise u_max".into(),
            );
        }
        let last_stop = position - SPARE_TRACK * (1.0 + position + cart.start[0]);
        let wall = Self { position, last_stop, braking, drift, velocity_kick, last_start: 0.0 };
        let last_start = wall.last_position(cart.start[1]).min(cart.start[0]);
        if last_start < -cart.start[0] {
            let distance = number((last_stop - last_start).into());
            return refuse(format!(
                "from v_start the cart needs {distance} m to stop; lower v_start, or raise p_start or p_max"
            ));
        }
        Ok(Self { last_start, ..wall })
    }

    /// The furthest position from which the cart can stop, at this velocity.
    pub fn last_position(&self, velocity: f32) -> f32 {
        let speed = (velocity + self.drift).max(0.0);
        self.last_stop - speed * speed / (2.0 * self.braking)
    }

    /// The push that, after the worst kicks, leaves the stopping point just at the wall.
    #[inline(always)]
    pub fn hardest_push<S: Simd>(&self, p: Floats<S>, v: Floats<S>) -> Floats<S> {
        let speed = v + self.drift;
        // The next speed y must satisfy dt·y/2 + max(y, 0)²/2a ≤ gap.
        let gap = self.last_stop - p - 0.5 * DT * (speed - self.velocity_kick);
        let root = (0.25 * DT * DT + gap.max(0.0) * (2.0 / self.braking)).sqrt();
        (2.0 * gap / (0.5 * DT + root) - speed - self.velocity_kick) * (1.0 / DT)
    }
}
