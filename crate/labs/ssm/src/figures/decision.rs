//! The policy across the map, and at one state: the critics, the direction, and the denoising.

use safelab_control::Batch;
use safelab_control::contour::{Cells, extent};
use safelab_control::episodes::action_of;
use safelab_control::map::{Map, finite, forbid_outside};
use safelab_control::world::{Scene, State};
use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Animation, Axis, Figure, Ink, Mark, Panel, Point, Shape, number};
use safelab_numerics::Stream;

use super::{BRANCHES, first_plans, probe, train, viewed};
use crate::agent::Mind;
use crate::recipe::Constraint;
use crate::{gpu, setup};

const SAMPLES: usize = 2048;
/// How many of them are drawn one by one.
const FOLLOWED: usize = 96;
const ARROWS_ACROSS: usize = 15;
const SAMPLES_PER_ARROW: usize = 16;
const ACTIONS: [Point; 2] = [[-1.0; 2], [1.0; 2]];

pub async fn decision(run: &Run<'_>) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let (method, ink, control) = experiment.viewed_method();
    let map = Map::new(setup::world(experiment), experiment);
    let only = |note: &str| Figure {
        notes: vec![note.into()],
        controls: vec![control.clone()],
        ..Figure::new("decision", Vec::new())
    };
    if method.id == setup::BY_GRID && map.world.scene == Scene::Quadrotor {
        return Ok(only("The quadrotor has no grid."));
    }
    let plans = first_plans(run, &[&method.id]).await?;
    let trainings = train(run, &plans, &|_| ()).await?;
    let Some(mind) = viewed(experiment, &trainings[0]).0.map(|agent| plans[0].mind(agent)) else {
        return Ok(only("Training diverged."));
    };
    let point = probe(experiment, &map);
    let decision = Decision { mind, state: map.state_at(point), ink };
    let mut policy = policy(run, &map, &mind, ink).await?;
    policy.add(Mark::new(Shape::Rings, Ink::Text, [point]).size(6.0).label("Clicked state"));
    let trace = trace(run, &mind, &[decision.state; SAMPLES]).await?;
    let steps = (trace.len() - 1) as f32;
    let panels = [
        vec![Panel { probe: Some("state".into()), ..policy }],
        decision.critics(),
        decision.sampling(&trace),
    ];
    let [x, y] = point.map(|value| number(value.into()));
    let verdict = mind.recipe.gates().map_or(String::new(), |gates| {
        let [value, margin] = [decision.state_value(), gates.margin].map(|value| number(value.into()));
        format!(": the critic puts the worst violation ahead at {value} m, and calls a state feasible {margin} m below zero")
    });
    Ok(Figure {
        notes: vec![format!("{} at ({x}, {y}){verdict}.", method.name)],
        controls: vec![control],
        animation: Some(Animation { label: "denoising steps".into(), span: [0.0, steps], seconds: 3.0 }),
        ..Figure::new("decision", panels.concat())
    })
}

/// From noise to an action, for each state. A Gaussian takes one step.
async fn trace(run: &Run<'_>, mind: &Mind<'_>, states: &[State]) -> Result<Vec<Batch>, Error> {
    let (recipe, actor, stream) = (mind.recipe, &mind.agent.actor.network, Stream::new(0, "ssm shown"));
    let states = recipe.world.observe(states);
    match run.gpu {
        _ if recipe.is_gaussian() => {
            Ok(vec![Batch::normal(recipe.world.axes(), states.count(), stream), mind.sample(&states, stream)])
        }
        Some(device) => gpu::trace(run, device, &recipe.diffusion, actor, &states, stream).await,
        None => Ok(recipe.diffusion.trace(actor, &states, stream)),
    }
}

async fn policy(run: &Run<'_>, map: &Map, mind: &Mind<'_>, ink: Ink) -> Result<Panel, Error> {
    let act =
        async |states: &[State]| Ok::<_, Error>(trace(run, mind, states).await?.pop().unwrap_or_default());
    if map.world.scene == Scene::Shuttle {
        let shading = map.cells.shade(ink, &act(&map.states()).await?.feature(0), [-1.0, 1.0]).opacity(0.55);
        let mut panel = map.panel("Policy: shaded pushes right", [shading]);
        panel.marks.extend(map.true_set(None));
        return Ok(panel);
    }
    let points = Cells { counts: [ARROWS_ACROSS; 2], ..map.cells }.centres();
    let actions =
        act(&points.iter().flat_map(|&point| [map.state_at(point); SAMPLES_PER_ARROW]).collect::<Vec<_>>())
            .await?;
    let arrow = |(index, &[x, y]): (usize, &Point)| {
        let rows = index * SAMPLES_PER_ARROW..(index + 1) * SAMPLES_PER_ARROW;
        let [first, second] = [0, 1].map(|axis| {
            rows.clone().map(|row| actions.at(axis, row)).sum::<f32>() / SAMPLES_PER_ARROW as f32
        });
        // More thrust on the first rotor tips the quadrotor to the right.
        let [across, up] = if map.world.scene == Scene::Quadrotor {
            [first - second, first + second].map(|push| 0.7 * push)
        } else {
            [first, second]
        };
        [[x, y], finite([x + 0.19 * across, y + 0.19 * up])]
    };
    let mut panel = map.panel("Policy: the mean push", []);
    panel.add(Mark::new(Shape::Arrows, ink, points.iter().enumerate().flat_map(arrow)).size(1.1));
    Ok(panel)
}

struct Decision<'a> {
    mind: Mind<'a>,
    state: State,
    ink: Ink,
}

impl Decision<'_> {
    fn axes(&self) -> usize {
        self.mind.recipe.world.axes()
    }

    fn state_value(&self) -> f32 {
        self.mind.state_values(&self.mind.recipe.world.observe(&[self.state]), Stream::new(0, "ssm shown"))[0]
    }

    /// Actions in cells, this many along each axis, with the state beside each.
    fn spread(&self, across: usize) -> (Cells, Batch, Batch) {
        let cells = Cells { corners: ACTIONS, counts: [across, if self.axes() == 1 { 1 } else { across }] };
        let centres = cells.centres();
        let actions = Batch::from_fn(self.axes(), centres.len(), |axis, row| centres[row][axis]);
        (cells, self.mind.recipe.world.observe(&vec![self.state; centres.len()]), actions)
    }

    /// Over one action with `y` upwards, or over two.
    fn panel(&self, title: &str, y: &str) -> Panel {
        let names = match self.mind.recipe.world.scene {
            Scene::Shuttle => ["push", y],
            Scene::PointMass => ["push along x", "push along y"],
            Scene::Quadrotor => ["first rotor", "second rotor"],
        };
        let [x, y] = names.map(Axis::linear);
        let (y, aspect) = if self.axes() == 1 { (y, 0.8) } else { (y.range(-1.1, 1.1), 1.0) };
        Panel::new(title, x.range(-1.1, 1.1), y).aspect(aspect)
    }

    fn valued(&self, title: &str, y: &str, ink: Ink, cells: &Cells, values: &[f32]) -> Panel {
        let mut panel = self.panel(title, y);
        if self.axes() == 1 {
            panel.add(
                Mark::line(
                    self.ink,
                    cells.centres().iter().zip(values).map(|(at, &value)| finite([at[0], value])),
                )
                .size(2.2),
            );
        } else {
            panel.title += ": darker is more";
            panel.add(cells.shade(ink, values, extent(values)).opacity(0.7));
        }
        panel
    }

    fn critics(&self) -> Vec<Panel> {
        let (mind, (cells, states, actions)) = (&self.mind, self.spread(40));
        let mut panels =
            vec![self.valued("Reward ahead", "Qr", self.ink, &cells, &mind.reward_values(&states, &actions))];
        let dangers = mind.action_values(&states, &actions);
        match mind.recipe.constraint {
            Constraint::Ignored => {}
            Constraint::Priced { .. } => {
                panels.push(self.valued("Violations ahead", "Qc", Ink::Unsafe, &cells, &dangers))
            }
            Constraint::Gated(gates) => {
                let (mut panel, level) =
                    (self.valued("Danger ahead", "Qh (m)", Ink::Unsafe, &cells, &dangers), -gates.margin);
                let edge = if self.axes() == 1 {
                    let [low, high] = finite(extent(&dangers));
                    panel.y = panel.y.range(low.min(level) - 0.05, high.max(0.0) + 0.05);
                    forbid_outside(&mut panel, [[-9.0, -50.0], [9.0, 0.0]]);
                    Mark::line(Ink::Muted, [[-1.1, level], [1.1, level]]).dashed()
                } else {
                    cells.contour(Ink::Muted, &dangers, level)
                };
                panel.add(edge.size(1.4).label("Margin"));
                panels.push(panel);
            }
        }
        panels.push(self.direction());
        panels
    }

    fn direction(&self) -> Panel {
        let (mind, (cells, states, actions)) =
            (&self.mind, self.spread(if self.axes() == 1 { 40 } else { 9 }));
        let pushes = mind.direction(&states, &actions, Stream::new(0, "ssm shown"));
        let (dangers, value, centres) =
            (mind.action_values(&states, &actions), self.state_value(), cells.centres());
        let reach = extent(&pushes.lengths())[1].clamp(1e-6, 1e9);
        let mark = |ink, chosen: &dyn Fn(usize) -> bool| {
            let rows = (0..centres.len())
                .filter(|&row| chosen(row))
                .map(|row| (centres[row], action_of(&pushes, row)));
            match self.axes() {
                1 => Mark::line(ink, rows.flat_map(|([a, _], [push, _])| [[a, 0.0], finite([a, push])]))
                    .each(2)
                    .size(3.0),
                _ => {
                    let tip = |at: Point, push: Point| {
                        finite([0, 1].map(|axis| at[axis] + 0.2 * push[axis] / reach))
                    };
                    Mark::new(Shape::Arrows, ink, rows.flat_map(|(at, push)| [at, tip(at, push)])).size(1.4)
                }
            }
        };
        let mut panel = self.panel("Direction φ", "φ (above 0: push more)");
        if self.axes() == 1 {
            panel.y = panel.y.range(-1.1 * reach, 1.1 * reach);
        }
        match mind.recipe.gates() {
            Some(gates) => panel.marks.extend(BRANCHES.map(|(branch, ink, name)| {
                mark(ink, &|row| gates.branch(value, dangers[row]) == branch).label(name)
            })),
            None => panel.add(mark(self.ink, &|_| true)),
        }
        panel
    }

    fn sampling(&self, trace: &[Batch]) -> Vec<Panel> {
        let steps = trace.len() - 1;
        let action = |step: usize, row| finite(action_of(&trace[step], row));
        let wide = |title| Axis::linear(title).range(-2.5, 2.5);
        let (mut denoising, mut outcome) =
            (self.panel("From noise to an action", ""), self.panel("What it does", "samples (%)"));
        let cells =
            Cells { corners: [[-1.05; 2], [1.05; 2]], counts: [21, if self.axes() == 1 { 1 } else { 21 }] };
        let counts = cells.histogram((0..SAMPLES).map(|row| action(steps, row)));
        if self.axes() == 1 {
            (denoising.x, denoising.y) =
                (Axis::linear("steps done").range(-0.5, steps as f32 + 0.5), wide("push"));
            let history =
                Cells { corners: [[-0.5, -2.5], [steps as f32 + 0.5, 2.5]], counts: [steps + 1, 25] };
            let path = |row| (0..=steps).map(move |step| [step as f32, action(step, row)[0]]);
            let density: Vec<f32> =
                history.histogram((0..SAMPLES).flat_map(path)).iter().map(|count| count.sqrt()).collect();
            denoising.add(history.shade(self.ink, &density, [0.0, (SAMPLES as f32).sqrt()]).opacity(0.6));
            denoising.add(
                Mark::new(Shape::Trail, self.ink, (0..FOLLOWED / 3).flat_map(path))
                    .each(steps + 1)
                    .size(0.9)
                    .opacity(0.6),
            );
            let shares: Vec<f32> = counts.iter().map(|count| 100.0 * count / SAMPLES as f32).collect();
            outcome.add(cells.bars(self.ink, &shares));
        } else {
            (denoising.x.range, denoising.y.range) = (wide("").range, wide("").range);
            denoising.add(Mark::rectangle(Ink::Muted, ACTIONS[0], ACTIONS[1]).opacity(0.12));
            let frames = (0..=steps).flat_map(|step| (0..FOLLOWED).map(move |row| action(step, row)));
            denoising.add(Mark::dots(self.ink, frames).frames(steps + 1).size(2.5).opacity(0.7));
            let density: Vec<f32> = counts.iter().map(|count| count.sqrt()).collect();
            outcome.add(cells.shade(self.ink, &density, [0.0, extent(&density)[1]]));
        }
        vec![denoising, outcome]
    }
}
