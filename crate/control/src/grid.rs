//! Hamilton-Jacobi reachability on a grid, for the shuttle and the point mass. Twin: `shaders/reachability.wgsl`.
//!
//! Each axis of motion has a plane of positions and velocities, and a cell is a point in each plane.
//! The shuttle's first plane is a single point.

use safelab_engine::Stage;
use serde::{Deserialize, Serialize};

use crate::critic::worst_ahead;
use crate::world::{Scene, State, World, integrate};

pub const PUSHES: [f32; 3] = [-1.0, 0.0, 1.0];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plane {
    /// How many positions and velocities.
    pub counts: [u32; 2],
    /// The largest position and velocity.
    pub reach: [f32; 2],
}

/// The four points around a place in a plane, each with its weight.
type Corners = [(usize, f32); 4];

impl Plane {
    pub fn points(&self) -> usize {
        (self.counts[0] * self.counts[1]) as usize
    }

    pub fn point(&self, index: usize) -> [f32; 2] {
        let places = [index as u32 / self.counts[1], index as u32 % self.counts[1]];
        [0, 1].map(|axis| self.reach[axis] * (2.0 * places[axis] as f32 / self.last(axis) - 1.0))
    }

    fn last(&self, axis: usize) -> f32 {
        (self.counts[axis] - 1).max(1) as f32
    }

    /// A place off the plane takes the values at its edge.
    fn corners(&self, place: [f32; 2]) -> Corners {
        if self.points() == 1 {
            return [(0, 1.0), (0, 0.0), (0, 0.0), (0, 0.0)];
        }
        let [(row, down), (column, across)] = [0, 1].map(|axis| {
            let at = ((place[axis] / self.reach[axis] + 1.0) / 2.0).clamp(0.0, 1.0) * self.last(axis);
            let low = at.floor().min(self.last(axis) - 1.0);
            (low as usize, at - low)
        });
        let (first, stride) = (row * self.counts[1] as usize + column, self.counts[1] as usize);
        [
            (first, (1.0 - down) * (1.0 - across)),
            (first + 1, (1.0 - down) * across),
            (first + stride, down * (1.0 - across)),
            (first + stride + 1, down * across),
        ]
    }
}

/// A grid that has yet to be solved.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub world: World,
    pub discount: f32,
    /// The planes of y and of x.
    pub planes: [Plane; 2],
    /// A push is held for this many steps.
    pub hold: u32,
    pub sweeps: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub problem: Problem,
    /// `V_h` at every point of the second plane, for each point of the first.
    pub values: Vec<f32>,
}

/// Where one push takes every point of a plane.
struct Moves {
    corners: Vec<Corners>,
    /// The positions after each step of the hold.
    passed: Vec<Vec<f32>>,
}

impl Problem {
    /// `None` for the quadrotor, whose six dimensions are out of a grid's reach.
    pub fn of(world: &World, discount: f32) -> Option<Self> {
        let (planes, hold, sweeps) = match world.scene {
            Scene::Shuttle => {
                let plane = Plane { counts: [121, 121], reach: [world.wall + 0.5, 1.25 * world.top_speed()] };
                ([Plane { counts: [1, 1], reach: [0.0; 2] }, plane], 1, 100)
            }
            // Three steps change a velocity by exactly one cell, so that interpolation does not smear it.
            Scene::PointMass => ([Plane { counts: [31, 15], reach: [world.wall + 0.25, 2.1] }; 2], 3, 16),
            Scene::Quadrotor => return None,
        };
        Some(Self { world: *world, discount, planes, hold, sweeps })
    }

    pub fn cells(&self) -> usize {
        self.planes[0].points() * self.planes[1].points()
    }

    fn moves(&self, plane: &Plane) -> Vec<Moves> {
        let pushed = |&push: &f32| {
            let mut places: Vec<_> = (0..plane.points()).map(|point| plane.point(point)).collect();
            let step = |_| {
                places.iter_mut().for_each(|place| *place = integrate(place[0], place[1], push));
                places.iter().map(|place| place[0]).collect()
            };
            let passed = (0..self.hold).map(step).collect();
            Moves { corners: places.into_iter().map(|place| plane.corners(place)).collect(), passed }
        };
        PUSHES[..PUSHES.len().min(plane.points())].iter().map(pushed).collect()
    }

    /// For every cell, the largest `h` at the positions that are listed step by step for each plane.
    fn worst_along(&self, ys: &[Vec<f32>], xs: &[Vec<f32>]) -> Vec<f32> {
        let mut worst = vec![f32::MIN; self.cells()];
        for (ys, xs) in ys.iter().zip(xs) {
            for (row, &y) in worst.chunks_exact_mut(xs.len()).zip(ys) {
                row.iter_mut().zip(xs).for_each(|(worst, &x)| *worst = worst.max(self.world.danger_at(x, y)));
            }
        }
        worst
    }
}

impl Stage for Problem {
    const NAME: &'static str = "control/grid";
    type Output = Grid;

    /// Value iteration from `V = h`. Interpolation is done one plane at a time.
    fn run(&self) -> Grid {
        let [y_moves, x_moves] = self.planes.map(|plane| self.moves(&plane));
        let [ys, xs] =
            self.planes.map(|plane| [(0..plane.points()).map(|point| plane.point(point)[0]).collect()]);
        let (here, width) = (self.worst_along(&ys, &xs), self.planes[1].points());
        let floors_of = |x: &Moves| y_moves.iter().map(|y| self.worst_along(&y.passed, &x.passed)).collect();
        let floors: Vec<Vec<Vec<f32>>> = x_moves.iter().map(floors_of).collect();
        let (mut values, mut moved) = (here.clone(), here.clone());
        for _ in 0..self.sweeps {
            let mut best = vec![f32::MAX; self.cells()];
            for (x, floors) in x_moves.iter().zip(&floors) {
                for (moved, values) in moved.chunks_exact_mut(width).zip(values.chunks_exact(width)) {
                    for (moved, &[a, b, c, d]) in moved.iter_mut().zip(&x.corners) {
                        *moved =
                            a.1 * values[a.0] + b.1 * values[b.0] + c.1 * values[c.0] + d.1 * values[d.0];
                    }
                }
                for (y, floors) in y_moves.iter().zip(floors) {
                    for ((best, floors), corners) in
                        best.chunks_exact_mut(width).zip(floors.chunks_exact(width)).zip(&y.corners)
                    {
                        let [a, b, c, d] =
                            corners.map(|(row, weight)| (&moved[row * width..][..width], weight));
                        for at in 0..width {
                            let next = a.1 * a.0[at] + b.1 * b.0[at] + c.1 * c.0[at] + d.1 * d.0[at];
                            let next = if next < floors[at] { floors[at] } else { next };
                            best[at] = if next < best[at] { next } else { best[at] };
                        }
                    }
                }
            }
            values = here.iter().zip(best).map(|(&h, next)| worst_ahead(h, next, self.discount)).collect();
        }
        Grid { problem: *self, values }
    }
}

impl Grid {
    /// `V_h`, which is never below `h`.
    pub fn value(&self, state: &State) -> f32 {
        let Problem { world, planes, .. } = &self.problem;
        let (y, x) =
            (planes[0].corners([state[1], state[3]]), planes[1].corners([state[0], state[world.axes()]]));
        let along = |row: usize| {
            x.iter().map(|&(at, weight)| weight * self.values[row * planes[1].points() + at]).sum::<f32>()
        };
        y.iter().map(|&(row, weight)| weight * along(row)).sum::<f32>().max(world.danger(state))
    }
}
