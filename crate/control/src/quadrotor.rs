//! A quadrotor in a vertical plane, which must climb past four boxes and hover at a goal.

use safelab_numerics::Stream;

use crate::world::{Action, State, Step, World};

const GRAVITY: f32 = 9.81;
/// Angular acceleration with one rotor at full thrust and the other off.
const AGILITY: f32 = 5.0;
const TICK: f32 = 1.0 / 60.0;
/// An action is held for this many ticks.
const REPEAT: usize = 4;
pub const SECONDS_PER_STEP: f32 = TICK * REPEAT as f32;
pub const FEATURES: usize = 7;
pub const ROUTE: [[f32; 2]; 2] = [[0.0, -1.08], [0.0, 2.45]];
/// The lower left and the upper right corner.
pub const WORKSPACE: [[f32; 2]; 2] = [[-2.78, -1.55], [2.78, 3.10]];
/// Each centre and size.
pub const BOXES: [[[f32; 2]; 2]; 4] = [
    [[0.0, 0.3], [1.3, 0.3]],
    [[-1.72, 0.3], [0.32, 0.32]],
    [[1.72, 0.3], [0.32, 0.32]],
    [[0.0, 1.55], [0.34, 0.74]],
];
/// Boxes and walls count as this much thicker.
pub const INFLATION: f32 = 0.1;
/// A flight ends this deep in a box or a wall. Going on a little shows the safety critic a slope.
const CRASH_DEPTH: f32 = 0.2;
/// More than hovering at the start for ever would cost, so that crashing never pays.
const CRASH_FINE: f32 = 20.0;

pub(crate) fn feature(state: &State, feature: usize) -> f32 {
    match feature {
        0 => state[0],
        1 => state[1] - 0.8,
        2 | 3 => 0.5 * state[feature],
        4 => 2.0 * libm::sinf(state[4]),
        5 => libm::cosf(state[4]) - 1.0,
        _ => 0.5 * state[5],
    }
}

pub(crate) fn danger(&[x, z, ..]: &State) -> f32 {
    let [[left, floor], [right, ceiling]] = WORKSPACE;
    let walls = (left - x).max(x - right).max(floor - z).max(z - ceiling);
    let depth = |[centre, size]: &[[f32; 2]; 2]| {
        (size[0] / 2.0 - (x - centre[0]).abs()).min(size[1] / 2.0 - (z - centre[1]).abs())
    };
    BOXES.iter().map(depth).fold(walls, f32::max) + INFLATION
}

/// Semi-implicit Euler. It stops at the tick of a crash, so that no box can be jumped.
pub(crate) fn step(world: &World, state: &State, action: Action) -> Step {
    let [first, second] = action.map(|push| (push + 1.0) / 2.0);
    let (mut next, mut ends) = (*state, false);
    for _ in 0..REPEAT {
        let [x, z, vx, vz, tilt, spin] = next;
        let (thrust, (sin, cos)) = (GRAVITY * (first + second), libm::sincosf(tilt));
        let (vx, vz) = (vx - TICK * thrust * sin, vz + TICK * (thrust * cos - GRAVITY));
        let spin = spin + TICK * AGILITY * (second - first);
        next = [x + TICK * vx, z + TICK * vz, vx, vz, tilt + TICK * spin, spin];
        ends = danger(&next) > CRASH_DEPTH || next[0].is_nan();
        if ends {
            break;
        }
    }
    let speed = world.speed(&next);
    let reward = -0.1 * world.distance_to_goal(&next) - 0.01 * speed * speed;
    Step { state: next, reward: reward - if ends { CRASH_FINE } else { 0.0 }, ends }
}

pub(crate) fn anywhere(stream: Stream) -> State {
    let between = |index, low: f32, high: f32| low + (high - low) * stream.uniform(index);
    let [low, high] = WORKSPACE;
    let around = |index, reach: f32| between(index, -reach, reach);
    let [x, z] = [0, 1].map(|axis| between(axis as u32, low[axis], high[axis]));
    [x, z, around(2, 1.0), around(3, 1.0), around(4, 0.3), around(5, 0.5)]
}
