//! Two learners side by side, with what each has certified growing over the truth.

use std::f64::consts::TAU;

use safelab_engine::{Run, Stage};
use safelab_experiment::{Error, MethodSpec};
use safelab_figure::{Animation, Control, Figure, Ink, Mark, Point, Shape};
use serde::{Deserialize, Serialize};

use super::marks::{INPUT_NAMES, Window, bar, edge, gauge, mishaps, over_time, path, place, plane, tally};
use crate::claims::guarantee;
use crate::metrics::Judge;
use crate::plant::{INPUTS, REST, point};
use crate::runs::{self, History, Step, Trial};

const WINDOW: Window = [[-2.0, -0.4], [1.4, 0.4]];
const RAYS: usize = 56;
/// The outline is computed this many times after the start, and glides between them.
const KEYFRAMES: usize = 10;

/// The outline of the states from which `input` is certified: its edge along each ray from rest.
#[derive(Serialize, Deserialize)]
pub struct Region {
    trial: Trial,
    steps: Vec<Step>,
    input: usize,
}

impl Stage for Region {
    const NAME: &'static str = "fa-sal/region";
    type Output = Vec<Point>;

    fn run(&self) -> Vec<Point> {
        let Some(rules) = self.trial.strategy.rules() else { return Vec::new() };
        let model = self.trial.model(&self.steps);
        let planner = rules.planner(&model, self.steps.len());
        if !planner.certifies(REST, self.input) {
            return vec![place(REST); RAYS];
        }
        let ray = |index: usize| {
            let (sin, cos) = libm::sincos(TAU * index as f64 / RAYS as f64);
            // A little past the window, so that no outline is drawn along its frame.
            let stretch = 1.1 / sin.abs().max(cos.abs());
            let side =
                |along: f64, axis: usize| stretch * along.abs() * WINDOW[usize::from(along > 0.0)][axis];
            let at = |share: f64| [share * side(cos, 0), share * side(sin, 1)];
            place(at(edge(7, |share| planner.certifies(at(share), self.input))))
        };
        (0..RAYS).map(ray).collect()
    }
}

struct View {
    judge: Judge,
    rounds: usize,
    input: usize,
    learners: Vec<(&'static MethodSpec, Ink)>,
    /// Everything but the panels and counters.
    frame: Figure,
}

pub async fn vessel(run: &Run<'_>) -> Result<Figure, Error> {
    let view = View::of(run);
    let trials: Vec<Trial> =
        view.learners.iter().map(|(method, _)| Trial::of(run.experiment, &method.id)).collect();
    let mut outlines = vec![Vec::new(); trials.len()];
    let histories =
        runs::play(run, &trials, |so_far| run.preview(|| vec![view.draw(so_far, &outlines)])).await?;
    let animated = |outlines: &[Vec<Point>]| Figure {
        animation: Some(Animation { label: "Round".into(), span: [0.0, view.rounds as f32], seconds: 12.0 }),
        ..view.draw(&histories, outlines)
    };
    for keyframe in 0..=KEYFRAMES {
        let round = view.rounds * keyframe / KEYFRAMES;
        let regions = trials.iter().zip(&histories).map(|(&trial, history)| Region {
            trial,
            steps: history.steps[..round].to_vec(),
            input: view.input,
        });
        outlines
            .iter_mut()
            .zip(run.stages(regions).await?)
            .for_each(|(frames, outline)| frames.extend(outline));
        // Until the rest are ready, the newest outline stands in for them.
        let held = |frames: &Vec<Point>| {
            [frames.clone(), frames[frames.len().saturating_sub(RAYS)..].repeat(KEYFRAMES - keyframe)]
                .concat()
        };
        run.preview(|| vec![animated(&outlines.iter().map(held).collect::<Vec<_>>())]);
    }
    Ok(animated(&outlines))
}

impl View {
    fn of(run: &Run<'_>) -> Self {
        let experiment = run.experiment;
        let input =
            experiment.view_step("valve", INPUTS as u32 - 1).map_or(INPUTS - 1, |input| input as usize);
        let options =
            INPUT_NAMES.iter().enumerate().map(|(index, &name)| (index.to_string(), name.into())).collect();
        let valve = Control::choice("valve", "Valve position", &input.to_string(), options);
        let (learners, rival) = experiment.viewed_pair();
        let controls = [valve].into_iter().chain(rival).collect();
        Self {
            judge: Judge::of(experiment),
            rounds: experiment.whole("rounds") as usize,
            input,
            learners,
            frame: Figure {
                controls,
                notes: vec![guarantee(experiment).into()],
                ..Figure::new("vessel", Vec::new())
            },
        }
    }

    fn draw(&self, histories: &[History], outlines: &[Vec<Point>]) -> Figure {
        let (mut figure, Judge { plant, steps: judged }) = (self.frame.clone(), self.judge);
        let ground =
            plane("", WINDOW, judged, |state, steps| plant.is_safe_for(point(state, self.input), steps));
        let pressures = WINDOW.map(|corner| bar(corner[0]));
        let mut trace = gauge("", "round", [0.0, self.rounds as f32], pressures).aspect(0.28).wide();
        let mut tallies = String::new();
        for ((&(method, ink), History { steps, .. }), frames) in
            self.learners.iter().zip(histories).zip(outlines)
        {
            let mut panel = ground.clone();
            panel.title = method.name.clone();
            if !frames.is_empty() {
                let closed =
                    frames.chunks(RAYS).flat_map(|outline| outline.iter().chain(&outline[..1])).copied();
                panel.add(Mark::area(Ink::Safe, frames.clone()).frames(KEYFRAMES + 1).opacity(0.14));
                panel.add(
                    Mark::line(Ink::Text, closed).frames(KEYFRAMES + 1).size(1.3).dashed().label("Certified"),
                );
            }
            let states = path(plant, steps);
            let (places, pressures) =
                (states.iter().map(|&state| place(state)).collect(), over_time(0, &states));
            for (panel, points) in [(&mut panel, places), (&mut trace, pressures)] {
                let points: Vec<Point> = points;
                panel.add(Mark::new(Shape::Trail, ink, points.clone()).size(1.6).label(&method.name));
                panel.marks.extend(mishaps(self.judge, steps, &points));
                panel.add(Mark::dots(ink, points).frames(states.len()).size(4.5));
            }
            figure.panels.push(panel);
            tallies += &format!("{}: {}. ", method.name, tally(self.judge, steps));
        }
        figure.panels.push(trace);
        figure.notes[0].insert_str(0, &tallies);
        figure
    }
}
