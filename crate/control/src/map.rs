//! A world seen from above: the shuttle's phase plane, or the others' positions at one velocity.

use safelab_experiment::Experiment;
use safelab_figure::{Anchor, Animation, Axis, Control, Handle, Ink, Mark, Panel, Point, Shape};

use crate::contour::Cells;
use crate::episodes::{Episode, GOAL_RADIUS};
use crate::grid::Grid;
use crate::quadrotor::{BOXES, INFLATION, WORKSPACE};
use crate::world::{Scene, State, World, at_rest};

const VELOCITIES: [(&str, &str, Point); 4] = [
    ("up", "Rising at 1.2 m/s", [0.0, 1.2]),
    ("rest", "At rest", [0.0, 0.0]),
    ("right", "Going right at 1.2 m/s", [1.2, 0.0]),
    ("down", "Falling at 1.2 m/s", [0.0, -1.2]),
];
/// Beyond every axis.
const FAR: f32 = 50.0;

#[derive(Clone, Copy, Debug)]
pub struct Map {
    pub world: World,
    pub cells: Cells,
    /// A place in [`VELOCITIES`].
    velocity: usize,
}

impl Map {
    /// At the velocity that the view asks for.
    pub fn new(world: World, experiment: &Experiment) -> Self {
        let asked = experiment.view.get("velocity");
        let velocity =
            VELOCITIES.iter().position(|option| asked.is_some_and(|asked| asked == option.0)).unwrap_or(0);
        // The shuttle's axes stay still while a wall is dragged.
        let (x, v) = ((world.wall + 0.2).max(1.6), (world.top_speed() + 0.1).max(2.3));
        let cells = match world.scene {
            Scene::Shuttle => Cells { corners: [[-x, -v], [x, v]], counts: [80, 60] },
            Scene::PointMass => Cells { corners: [[-2.2; 2], [2.2; 2]], counts: [48, 48] },
            Scene::Quadrotor => Cells { corners: [[-2.9, -1.7], [2.9, 3.25]], counts: [52, 44] },
        };
        Self { world, cells, velocity }
    }

    /// Picks the velocity, where the map does not show it.
    pub fn control(&self) -> Option<Control> {
        (self.world.scene != Scene::Shuttle).then(|| {
            Control::choice(
                "velocity",
                "Map for",
                VELOCITIES[self.velocity].0,
                VELOCITIES.iter().map(|option| (option.0.into(), option.1.into())).collect(),
            )
        })
    }

    pub fn state_at(&self, [x, y]: Point) -> State {
        let [vx, vy] = VELOCITIES[self.velocity].2;
        if self.world.scene == Scene::Shuttle { at_rest([x, y]) } else { [x, y, vx, vy, 0.0, 0.0] }
    }

    /// One for each cell.
    pub fn states(&self) -> Vec<State> {
        self.cells.centres().into_iter().map(|point| self.state_at(point)).collect()
    }

    /// The nearest point that is on the map.
    pub fn within(&self, point: Point) -> Point {
        [0, 1].map(|axis| point[axis].clamp(self.cells.corners[0][axis], self.cells.corners[1][axis]))
    }

    /// The world's walls, obstacles and goal, over `shading`.
    pub fn panel(&self, title: &str, shading: impl IntoIterator<Item = Mark>) -> Panel {
        let ([low, high], world) = (self.cells.corners, &self.world);
        let (names, aspect) = match world.scene {
            Scene::Shuttle => (["position (m)", "velocity (m/s)"], 0.8),
            Scene::PointMass => (["x (m)", "y (m)"], 1.0),
            Scene::Quadrotor => (["x (m)", "height (m)"], (high[1] - low[1]) / (high[0] - low[0])),
        };
        let [x, y] = [0, 1].map(|axis| Axis::linear(names[axis]).range(low[axis], high[axis]));
        let mut panel = Panel::new(title, x, y).aspect(aspect);
        panel.marks.extend(shading);
        match world.scene {
            Scene::Shuttle => forbid_outside(&mut panel, [[-world.wall, -FAR], [world.wall, FAR]]),
            Scene::PointMass => {
                forbid_outside(&mut panel, [[-world.wall; 2], [world.wall; 2]]);
                forbid(&mut panel, circle(world.disc, world.radius));
            }
            Scene::Quadrotor => {
                forbid_outside(
                    &mut panel,
                    [WORKSPACE[0].map(|at| at + INFLATION), WORKSPACE[1].map(|at| at - INFLATION)],
                );
                for [centre, size] in BOXES {
                    let corner =
                        |side: f32| [0, 1].map(|axis| centre[axis] + side * (size[axis] / 2.0 + INFLATION));
                    forbid(&mut panel, outline([corner(-1.0), corner(1.0)]));
                }
            }
        }
        if world.scene != Scene::Shuttle {
            let goal = world.route()[1];
            panel.add(Mark::line(Ink::Text, circle(goal, GOAL_RADIUS)).size(1.0).dashed());
            panel.add(Mark::text(Ink::Text, [goal[0] + GOAL_RADIUS + 0.06, goal[1]], Anchor::Start, "goal"));
        }
        panel
    }

    /// Drags the shuttle's wall or the point mass's obstacle.
    pub fn handle(&self) -> Option<Handle> {
        let World { wall, disc, .. } = self.world;
        match self.world.scene {
            Scene::Shuttle => Some(Handle::new("wall", [wall, 1.6], &[("wall", [1.0, 0.0])])),
            Scene::PointMass => {
                Some(Handle::new("obstacle", disc, &[("disc_x", [1.0, 0.0]), ("disc_y", [0.0, 1.0])]))
            }
            Scene::Quadrotor => None,
        }
    }

    /// The shading and the edge of the set where a learned `V_h`, given for each cell, is not positive.
    pub fn learned_set(&self, values: &[f32]) -> [Mark; 2] {
        let depths: Vec<f32> =
            values.iter().map(|&value| if value <= 0.0 { 0.3 - value } else { 0.0 }).collect();
        [
            self.cells.shade(Ink::Safe, &depths, [0.0, 1.6]).opacity(0.45),
            self.cells.contour(Ink::Safe, values, 0.0).size(2.2).label("Learned feasible set"),
        ]
    }

    /// The edge of the true feasible set, where that is known.
    pub fn true_set(&self, grid: Option<&Grid>) -> Option<Mark> {
        let value = |state: &State| match self.world.scene {
            Scene::Shuttle => Some(self.world.shuttle_value(state[0], state[1])),
            _ => grid.map(|grid| grid.value(state)),
        };
        let values: Vec<f32> = self.states().iter().map(value).collect::<Option<_>>()?;
        Some(self.cells.contour(Ink::Text, &values, 0.0).size(1.0).label("True feasible set"))
    }

    /// Each episode as a body that moves, and a dot wherever one breaks the constraint.
    pub fn travellers(&self, episodes: &[Episode], steps: usize, ink: Ink) -> Vec<Mark> {
        let at =
            |step: usize| episodes.iter().map(move |episode| episode.states[step.min(episode.actions.len())]);
        let frames = (0..=steps).flat_map(at);
        let bodies = if self.world.scene == Scene::Quadrotor {
            let arms = |state: State| {
                let (sin, cos) = libm::sincosf(state[4]);
                [-0.16, 0.16].map(|arm| finite([state[0] + arm * cos, state[1] + arm * sin]))
            };
            Mark::line(ink, frames.flat_map(arms)).each(2).size(3.5)
        } else {
            Mark::dots(ink, frames.map(|state| place(&state))).size(4.0)
        };
        let all = episodes.iter().flat_map(|episode| &episode.states);
        let broken: Vec<Point> = all.filter(|state| self.world.danger(state) > 0.0).map(place).collect();
        let violations =
            (!broken.is_empty()).then(|| Mark::dots(Ink::Unsafe, broken).size(2.2).label("Violation"));
        violations.into_iter().chain([bodies.frames(steps + 1)]).collect()
    }

    pub fn animation(&self, steps: usize) -> Animation {
        let seconds = self.world.seconds_per_step() * steps as f32;
        Animation { label: "time (s)".into(), span: [0.0, seconds], seconds }
    }

    /// The shuttle's position over time, or the others' distance from harm, for episodes by name and colour.
    pub fn timeline(&self, steps: usize, episodes: &[(&str, Ink, &Episode)]) -> Panel {
        let (world, time) = (&self.world, Axis::linear("time (s)").range(0.0, self.animation(steps).seconds));
        let (title, y, allowed) = match world.scene {
            Scene::Shuttle => {
                let reach = world.wall + 0.6;
                (
                    "Between the walls",
                    Axis::linear("position (m)").range(-reach, reach),
                    [-world.wall, world.wall],
                )
            }
            _ => ("Room to spare", Axis::linear("clearance (m)").range(-0.5, 1.2), [0.0, FAR]),
        };
        let mut panel = Panel::new(title, time, y).aspect(0.22).wide();
        forbid_outside(&mut panel, [[-FAR, allowed[0]], [FAR, allowed[1]]]);
        for &(name, ink, episode) in episodes.iter().rev() {
            let point = |step: usize| {
                let step = step.min(episode.actions.len());
                let state = &episode.states[step];
                let height = if world.scene == Scene::Shuttle { state[0] } else { -world.danger(state) };
                finite([step as f32 * world.seconds_per_step(), height])
            };
            panel.add(Mark::line(ink, (0..=steps).map(point)).size(1.2).opacity(0.4));
            panel.add(Mark::new(Shape::Trail, ink, (0..=steps).map(point)).size(2.2).label(name));
        }
        panel
    }
}

/// Where a state is on the map.
pub fn place(state: &State) -> Point {
    finite([state[0], state[1]])
}

/// Sends what is not a number off the map.
pub fn finite(point: Point) -> Point {
    point.map(|value| if value.abs() < 1e9 { value } else { 1e9 })
}

fn circle([x, y]: Point, radius: f32) -> Vec<Point> {
    let turns = (0..=48).map(|step| libm::sincosf(step as f32 * std::f32::consts::TAU / 48.0));
    turns.map(|(sin, cos)| [x + radius * cos, y + radius * sin]).collect()
}

fn outline([[left, bottom], [right, top]]: [Point; 2]) -> Vec<Point> {
    vec![[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]]
}

fn forbid(panel: &mut Panel, edge: Vec<Point>) {
    panel.add(Mark::area(Ink::Unsafe, edge.clone()).opacity(0.12).label("Forbidden"));
    panel.add(Mark::line(Ink::Unsafe, edge).size(1.2));
}

/// A frame that runs the other way round makes the inside a hole.
pub fn forbid_outside(panel: &mut Panel, corners: [Point; 2]) {
    let frame = outline([[-2.0 * FAR; 2], [2.0 * FAR; 2]]).into_iter().rev();
    panel.add(Mark::area(Ink::Unsafe, frame.chain(outline(corners))).opacity(0.12).label("Forbidden"));
    panel.add(Mark::line(Ink::Unsafe, outline(corners)).size(1.2));
}
