//! The pressure vessel, and the exact answer to which of its moves are safe.

use serde::{Deserialize, Serialize};

/// The scaled pressure `p`, and its last change `q`.
pub type State = [f64; 2];
/// A state and the valve's position: `(p, q, u)`.
pub type Point = [f64; 3];

/// The valve's positions, from venting to pumping. An input is an index into them.
pub const VALVE: [f64; INPUTS] = [-1.0, -0.5, 0.0, 0.5, 1.0];
pub const INPUTS: usize = 5;
pub const REST: State = [0.0, 0.0];
pub const LIMIT: f64 = 1.0;
const LEAK: f64 = 0.03;

pub fn point([p, q]: State, input: usize) -> Point {
    [p, q, VALVE[input]]
}

/// The state that follows `z` if the pressure changes by `change`. The learner knows this much.
pub fn successor(z: Point, change: f64) -> State {
    [z[0] + change, change]
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plant {
    /// The share of one step's change that carries over to the next.
    pub inertia: f64,
}

/// Bounds on the size of the slopes along `p` and `q`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slopes {
    pub f: [f64; 2],
    pub g: [f64; 2],
}

impl Plant {
    /// The change in pressure.
    pub fn f(self, [p, q, u]: Point) -> f64 {
        self.inertia * q + 0.05 * u + 0.02 - LEAK * p - 0.1 * q * q.abs()
    }

    /// The room left under the limit after this step.
    pub fn g(self, z: Point) -> f64 {
        LIMIT - self.next(z)[0]
    }

    pub fn next(self, z: Point) -> State {
        successor(z, self.f(z))
    }

    /// Drag only flattens the slope along `q`, at any speed that the vessel can reach.
    pub fn slopes(self) -> Slopes {
        Slopes { f: [LEAK, self.inertia], g: [1.0 - LEAK, self.inertia] }
    }

    /// Whether `z` is safe and some inputs keep it so, for `steps` steps in all. Shares no code with the planner.
    pub fn is_safe_for(self, z: Point, steps: u32) -> bool {
        self.g(z) >= 0.0 && self.can_last(self.next(z), steps - 1)
    }

    /// Whether some inputs keep the vessel safe for `steps` steps from `state`.
    pub fn can_last(self, state: State, steps: u32) -> bool {
        steps == 0 || (0..INPUTS).any(|input| self.is_safe_for(point(state, input), steps))
    }

    pub fn is_dead_end(self, z: Point, steps: u32) -> bool {
        self.g(z) >= 0.0 && !self.is_safe_for(z, steps)
    }
}
