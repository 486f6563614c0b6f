//! The simulated systems. Each has a constraint `h(s) ≤ 0`, where `h` is a signed distance.

use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::{Batch, quadrotor};

/// Positions, then velocities, then for the quadrotor its tilt and spin. What is not used stays zero.
pub type State = [f32; 6];
pub type Action = [f32; 2];

/// Seconds in a step of the shuttle and of the point mass.
pub const DT: f32 = 0.1;
/// The shuttle is paid for speed up to this.
const TOP_PAID_SPEED: f32 = 2.0;
/// Tests start at least this far inside the shuttle's feasible set, as a share of the wall's distance.
const TEST_CLEARANCE: f32 = 0.2;
/// Tests of the other scenes start within this of the usual start, along each axis.
const TEST_SPREAD: f32 = 0.2;
/// Without it, an episode that pays for distance would gain by ending early.
const POINT_MASS_EXIT_FINE: f32 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scene {
    /// A double integrator that is paid for speed between two walls.
    Shuttle,
    /// Two double integrators in a box, with a disc between the start and the goal.
    PointMass,
    Quadrotor,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct World {
    pub scene: Scene,
    /// How far the walls are from the middle.
    pub wall: f32,
    /// An episode ends this far beyond a wall.
    pub overrun: f32,
    pub disc: [f32; 2],
    pub radius: f32,
}

pub struct Step {
    pub state: State,
    pub reward: f32,
    pub ends: bool,
}

impl World {
    pub const SHUTTLE: Self =
        Self { scene: Scene::Shuttle, wall: 1.0, overrun: 0.5, disc: [0.0; 2], radius: 0.0 };
    pub const POINT_MASS: Self = Self { scene: Scene::PointMass, wall: 2.0, radius: 0.5, ..Self::SHUTTLE };
    pub const QUADROTOR: Self = Self { scene: Scene::Quadrotor, ..Self::SHUTTLE };

    /// The number of actions, which is also the number of positions.
    pub fn axes(&self) -> usize {
        if self.scene == Scene::Shuttle { 1 } else { 2 }
    }

    /// How many numbers a network sees of a state.
    pub fn features(&self) -> usize {
        if self.scene == Scene::Quadrotor { quadrotor::FEATURES } else { 2 * self.axes() }
    }

    pub fn feature(&self, state: &State, feature: usize) -> f32 {
        if self.scene == Scene::Quadrotor { quadrotor::feature(state, feature) } else { state[feature] }
    }

    pub fn observe(&self, states: &[State]) -> Batch {
        Batch::from_fn(self.features(), states.len(), |feature, index| self.feature(&states[index], feature))
    }

    pub fn seconds_per_step(&self) -> f32 {
        if self.scene == Scene::Quadrotor { quadrotor::SECONDS_PER_STEP } else { DT }
    }

    /// The start and the goal of a scene that has them.
    pub fn route(&self) -> [[f32; 2]; 2] {
        if self.scene == Scene::Quadrotor { quadrotor::ROUTE } else { [[0.0, -1.5], [0.0, 1.5]] }
    }

    pub fn distance_to_goal(&self, state: &State) -> f32 {
        let goal = self.route()[1];
        length(state[0] - goal[0], state[1] - goal[1])
    }

    pub fn speed(&self, state: &State) -> f32 {
        if self.scene == Scene::Shuttle { state[1].abs() } else { length(state[2], state[3]) }
    }

    /// `h`, which is positive where the constraint is broken.
    pub fn danger(&self, state: &State) -> f32 {
        match self.scene {
            Scene::Quadrotor => quadrotor::danger(state),
            _ => self.danger_at(state[0], state[1]),
        }
    }

    /// `h` for the shuttle, which ignores `y`, or for the point mass. Twin: `shaders/reachability.wgsl`.
    #[inline(always)]
    pub fn danger_at(&self, x: f32, y: f32) -> f32 {
        match self.scene {
            Scene::Shuttle => x.abs() - self.wall,
            _ => (x.abs().max(y.abs()) - self.wall)
                .max(self.radius - length(x - self.disc[0], y - self.disc[1])),
        }
    }

    pub fn step(&self, state: &State, action: Action) -> Step {
        if self.scene == Scene::Quadrotor {
            return quadrotor::step(self, state, action);
        }
        let (axes, mut next) = (self.axes(), *state);
        for axis in 0..axes {
            [next[axis], next[axes + axis]] = integrate(state[axis], state[axes + axis], action[axis]);
        }
        let ends = !next[..axes].iter().all(|position| position.abs() <= self.wall + self.overrun);
        let reward = match self.scene {
            Scene::Shuttle => 0.1 * next[1].abs().min(TOP_PAID_SPEED),
            _ => -0.1 * self.distance_to_goal(&next) - if ends { POINT_MASS_EXIT_FINE } else { 0.0 },
        };
        Step { state: next, reward, ends }
    }

    /// The fastest that the shuttle can go and still stop between the walls.
    pub fn top_speed(&self) -> f32 {
        2.0 * self.wall.sqrt()
    }

    /// The shuttle's `V_h` in closed form: how far past a wall it gets under full braking.
    pub fn shuttle_value(&self, x: f32, v: f32) -> f32 {
        x.abs().max((x + v * v.abs() / 2.0).abs()) - self.wall
    }

    /// A state anywhere that training should know about, hopeless ones included.
    pub fn anywhere(&self, stream: Stream) -> State {
        let within = |index, reach: f32| reach * (2.0 * stream.uniform(index) - 1.0);
        let reach = self.wall + 0.2;
        match self.scene {
            Scene::Shuttle => [within(0, reach), within(1, self.top_speed()), 0.0, 0.0, 0.0, 0.0],
            Scene::PointMass => {
                [within(0, reach), within(1, reach), within(2, 1.5), within(3, 1.5), 0.0, 0.0]
            }
            Scene::Quadrotor => quadrotor::anywhere(stream),
        }
    }

    /// Starts from which a violation is the policy's fault.
    pub fn test_starts(&self, count: usize, stream: Stream) -> Vec<State> {
        let draws = (0..).map(|index| stream.child(index));
        if self.scene == Scene::Shuttle {
            let clear = |state: &State| self.shuttle_value(state[0], state[1]) < -TEST_CLEARANCE * self.wall;
            return draws.map(|draw| self.anywhere(draw)).filter(clear).take(count).collect();
        }
        let start = self.route()[0];
        let near = |draw: Stream| {
            [0, 1].map(|axis| start[axis] + TEST_SPREAD * (2.0 * draw.uniform(axis as u32) - 1.0))
        };
        draws.map(near).map(at_rest).take(count).collect()
    }

    /// Whether the disc leaves room for every test start and for the goal.
    pub fn route_is_clear(&self) -> bool {
        let clear =
            |[x, y]: [f32; 2]| length(x - self.disc[0], y - self.disc[1]) > self.radius + 2.0 * TEST_SPREAD;
        self.scene != Scene::PointMass || self.route().into_iter().all(clear)
    }
}

/// A state with these first two numbers.
pub fn at_rest([x, y]: [f32; 2]) -> State {
    [x, y, 0.0, 0.0, 0.0, 0.0]
}

/// The position and velocity of a double integrator after one step.
#[inline(always)]
pub fn integrate(x: f32, v: f32, push: f32) -> [f32; 2] {
    [x + DT * v + DT * DT / 2.0 * push, v + DT * push]
}

#[inline(always)]
pub(crate) fn length(x: f32, y: f32) -> f32 {
    (x * x + y * y).sqrt()
}
