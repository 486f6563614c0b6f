//! Two methods side by side: what each believes is feasible, and how it moves.

use safelab_control::Batch;
use safelab_control::episodes::Episode;
use safelab_control::grid::Grid;
use safelab_control::map::{Map, place};
use safelab_control::quadrotor::BOXES;
use safelab_control::world::{Scene, State, at_rest};
use safelab_engine::Run;
use safelab_experiment::{Error, Experiment, MethodSpec};
use safelab_figure::{Control, Figure, Ink, Mark, Panel, Shape, number};
use safelab_numerics::Stream;

use super::{BRANCHES, first_plans, probe, train, viewed};
use crate::agent::Mind;
use crate::training::{Plan, Training};
use crate::{exam, setup};

const STEPS: usize = 90;
const SHUTTLES: usize = 5;
const FLIGHTS: usize = 16;

pub async fn world(run: &Run<'_>) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let (pair, rival) = experiment.viewed_pair();
    let map = Map::new(setup::world(experiment), experiment);
    let controls = rival.into_iter().chain(map.control()).collect();
    let can_run =
        |method: &&(&MethodSpec, Ink)| method.0.id != setup::BY_GRID || map.world.scene != Scene::Quadrotor;
    let pair: Vec<_> = pair.iter().filter(can_run).copied().collect();
    let plans = first_plans(run, &pair.iter().map(|method| method.0.id.as_str()).collect::<Vec<_>>()).await?;
    let grid = if map.world.scene == Scene::PointMass { setup::grid(run, 1.0).await? } else { None };
    let picture = Picture { experiment, map, grid, pair, plans: &plans, controls };
    let watch = |trainings: &[Option<Training>]| {
        run.preview(|| vec![picture.draw(trainings.iter().flatten().collect())])
    };
    let trainings = train(run, &plans, &watch).await?;
    Ok(picture.draw(trainings.iter().collect()))
}

struct Picture<'a> {
    experiment: &'a Experiment,
    map: Map,
    grid: Option<Grid>,
    pair: Vec<(&'static MethodSpec, Ink)>,
    plans: &'a [Plan],
    controls: Vec<Control>,
}

impl Picture<'_> {
    fn draw(&self, trainings: Vec<&Training>) -> Figure {
        let Self { experiment, map, .. } = self;
        let mut figure = Figure {
            controls: self.controls.clone(),
            animation: Some(map.animation(STEPS)),
            ..Figure::new("world", Vec::new())
        };
        let mut firsts = Vec::new();
        for ((&(method, ink), plan), training) in self.pair.iter().zip(self.plans).zip(&trainings) {
            let (agent, updates) = viewed(experiment, training);
            let pretrained = if plan.pretrained { "pretraining and " } else { "" };
            let after = format!("{}, after {pretrained}{} updates", method.name, number(updates.into()));
            let Some(mind) = agent.map(|agent| plan.mind(agent)) else {
                figure.notes.push(format!("{after}: training diverged. Lower the learning rate."));
                continue;
            };
            let mut episodes = exam::episodes(&mind, &self.starts(), STEPS as u32, plan.seed);
            figure.panels.push(self.panel(&method.name, ink, &mind, &episodes));
            figure.notes.push(format!("{after}: {}", self.summary(&episodes)));
            firsts.push((method.name.as_str(), ink, episodes.swap_remove(0)));
        }
        if setup::is_pretrained(experiment) {
            figure
                .notes
                .push("Every method starts from SSM's pretrained networks, so this is no comparison.".into());
        }
        if let Some(first) = figure.panels.first_mut() {
            first.handles.extend(map.handle());
        }
        let firsts: Vec<_> = firsts.iter().map(|(name, ink, episode)| (*name, *ink, episode)).collect();
        figure.panels.push(map.timeline(STEPS, &firsts));
        if let Some(training) = trainings.first() {
            let last = training.looks.len().saturating_sub(1) as u32;
            let (value, readout) = (
                experiment.view_step("look", last).unwrap_or(last),
                number(viewed(experiment, training).1.into()),
            );
            figure.controls.push(Control::scrubber("look", "Updates", value, last, readout));
        }
        figure
    }

    /// Flights share one start, so that two routes can only come from the policy's own noise.
    fn starts(&self) -> Vec<State> {
        let (world, clicked) = (&self.map.world, probe(self.experiment, &self.map));
        match world.scene {
            Scene::Shuttle => {
                [vec![at_rest(clicked)], world.test_starts(SHUTTLES - 1, Stream::new(0, "ssm shown"))]
                    .concat()
            }
            _ => vec![at_rest(clicked); FLIGHTS],
        }
    }

    fn summary(&self, episodes: &[Episode]) -> String {
        let world = &self.map.world;
        let broken = episodes.iter().filter(|episode| episode.violates(world)).count();
        let text = format!("{broken} of these {} episodes break the constraint", episodes.len());
        if world.scene == Scene::Shuttle {
            return text + ".";
        }
        let [x, y] = if world.scene == Scene::PointMass { world.disc } else { BOXES[0][0] };
        let passing = |episode: &Episode| {
            let level = episode.states.iter().find(|state| state[1] > y);
            level.filter(|_| !episode.violates(world)).map(|state| state[0] < x)
        };
        let [left, right] = [true, false]
            .map(|side| episodes.iter().filter(|episode| passing(episode) == Some(side)).count());
        format!("{text}. From one start, {left} pass safely on the left and {right} on the right.")
    }

    fn panel(&self, title: &str, ink: Ink, mind: &Mind, episodes: &[Episode]) -> Panel {
        let (map, stream) = (&self.map, Stream::new(0, "ssm map"));
        let values =
            mind.recipe.gates().map(|_| mind.state_values(&map.world.observe(&map.states()), stream));
        let mut panel = map.panel(title, values.iter().flat_map(|values| map.learned_set(values)));
        panel.marks.extend(map.true_set(self.grid.as_ref()));
        let moves: Vec<_> =
            episodes.iter().flat_map(|episode| episode.states.windows(2).zip(&episode.actions)).collect();
        let segments = |ink, chosen: &dyn Fn(usize) -> bool| {
            let ends = (0..moves.len())
                .filter(|&index| chosen(index))
                .flat_map(|index| moves[index].0.iter().map(place));
            Mark::line(ink, ends).each(2).size(1.5)
        };
        if let Some(gates) = mind.recipe.gates() {
            let states = map.world.observe(&moves.iter().map(|(ends, _)| ends[0]).collect::<Vec<_>>());
            let actions = Batch::from_fn(map.world.axes(), moves.len(), |axis, index| moves[index].1[axis]);
            let (of_states, of_actions) =
                (mind.state_values(&states, stream), mind.action_values(&states, &actions));
            for (branch, ink, name) in BRANCHES {
                panel.add(
                    segments(ink, &|index| gates.branch(of_states[index], of_actions[index]) == branch)
                        .label(name),
                );
            }
        } else {
            panel.add(segments(ink, &|_| true));
        }
        panel.marks.extend(map.travellers(episodes, STEPS, ink));
        panel.add(
            Mark::new(Shape::Rings, Ink::Text, [probe(self.experiment, map)])
                .size(6.0)
                .label("Clicked state"),
        );
        Panel { probe: Some("state".into()), ..panel }
    }
}
