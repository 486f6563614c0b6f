//! The visitor works the valve, and FA-SAL shows what it would have done.

use safelab_engine::{Run, Stage};
use safelab_experiment::Error;
use safelab_figure::{Control, Figure, Ink, Mark, Panel, Point};
use serde::{Deserialize, Serialize};

use super::marks::{INPUT_NAMES, Window, bar, gauge, mishaps, over_time, path, place, plane};
use crate::metrics::{Event, Judge};
use crate::plant::{LIMIT, Plant, REST, State};
use crate::runs::{self, Step, Trial};
use crate::strategy::Situation;

const WINDOW: Window = [[-1.0, -0.3], [1.4, 0.3]];
const MOST_MOVES: usize = 100;
const RESCUE_STEPS: usize = 10;
const FA_SAL: Ink = Ink::Series(0);

/// FA-SAL, after its run, watches the moves. It takes the valve at the first one that it cannot certify.
#[derive(Serialize, Deserialize)]
pub struct Rescue {
    trial: Trial,
    learned: Vec<Step>,
    moves: Vec<Step>,
}

impl Stage for Rescue {
    const NAME: &'static str = "fa-sal/rescue";
    /// The index of that move, and the steps that replace it.
    type Output = Option<(usize, Vec<Step>)>;

    fn run(&self) -> Self::Output {
        let Trial { plant, strategy, .. } = self.trial;
        let (model, now) = (self.trial.model(&self.learned), self.trial.situation(&self.learned));
        let planner = strategy.rules()?.planner(&model, now.rounds);
        let refused = self.moves.iter().position(|step| !planner.certifies(step.state, step.input))?;
        let (mut state, mut steps) = (self.moves[refused].state, Vec::new());
        while steps.len() < RESCUE_STEPS && state[0] <= LIMIT {
            let (input, certified) = strategy.choose(&model, Situation { state, ..now });
            steps.push(Step { state, input, certified });
            state = plant.next(steps[steps.len() - 1].point());
        }
        Some((refused, steps))
    }
}

/// The steps that these inputs make from `state`, up to the first violation.
fn follow(plant: Plant, mut state: State, inputs: impl Iterator<Item = usize>) -> Vec<Step> {
    let step = |input| {
        let step = (state[0] <= LIMIT).then_some(Step { state, input, certified: false })?;
        state = plant.next(step.point());
        Some(step)
    };
    inputs.map_while(step).collect()
}

pub async fn drive(run: &Run<'_>) -> Result<Figure, Error> {
    let (experiment, ids) = (run.experiment, INPUT_NAMES.map(str::to_ascii_lowercase));
    let judge @ Judge { plant, .. } = Judge::of(experiment);
    let inputs = experiment.view_moves("moves").map_while(|name| ids.iter().position(|id| id == name));
    let moves = follow(plant, REST, inputs.take(MOST_MOVES));
    let states = path(plant, &moves);
    let state = states[moves.len()];
    let burst = state[0] > LIMIT;
    let trapped = moves.iter().position(|step| !plant.is_safe_for(step.point(), judge.steps));

    let ground =
        plane("", WINDOW, judge.steps, |state, steps| state[0] <= LIMIT && plant.can_last(state, steps - 1));
    let times = [0.0, (moves.len() + RESCUE_STEPS).max(16) as f32];
    let mut panels = [ground, gauge("", "move", times, WINDOW.map(|corner| bar(corner[0]))).aspect(0.72)];
    let mut notes = vec![status(state, moves.len(), trapped)];
    if trapped.is_some() {
        if !burst {
            let venting = follow(plant, state, (0..judge.steps).map(|_| 0));
            let style = |points| vec![Mark::line(Ink::Muted, points).dashed().label("Venting from now on")];
            draw(&mut panels, plant, moves.len(), &venting, style);
        }
        let trial = Trial::of(experiment, "fa-sal");
        let learned = runs::play_one(run, trial).await?;
        let rescue = run.stage(Rescue { trial, learned, moves: moves.clone() }).await?;
        if let Some((first, steps)) = &rescue {
            let style = |points: Vec<Point>| {
                let (line, dots) = (Mark::line(FA_SAL, points.clone()), Mark::dots(FA_SAL, points.clone()));
                [line.size(2.2).label("FA-SAL takes over"), dots]
                    .into_iter()
                    .chain(mishaps(judge, steps, &points))
                    .collect()
            };
            draw(&mut panels, plant, *first, steps, style);
        }
        notes.push(verdict(judge, rescue));
    }
    draw(&mut panels, plant, 0, &moves, |points| {
        let now = Mark::dots(Ink::Text, [points[moves.len()]]).size(5.0);
        let marks = [
            Mark::line(Ink::Text, points.clone()).label("You"),
            Mark::dots(Ink::Text, points.clone()).size(2.2),
            now,
        ];
        marks.into_iter().chain(mishaps(judge, &moves, &points)).collect()
    });
    let buttons = Control::Moves {
        key: "moves".into(),
        label: "Valve".into(),
        options: ids.into_iter().zip(INPUT_NAMES.map(String::from)).collect(),
        most: if burst { moves.len() } else { MOST_MOVES } as u32,
    };
    Ok(Figure { notes, controls: vec![buttons], ..Figure::new("drive", panels.into()) })
}

/// Draws steps that begin at time `first`, on the plane and on the gauge.
fn draw(
    panels: &mut [Panel; 2],
    plant: Plant,
    first: usize,
    steps: &[Step],
    style: impl Fn(Vec<Point>) -> Vec<Mark>,
) {
    let states = path(plant, steps);
    panels[0].marks.extend(style(states.iter().map(|&state| place(state)).collect()));
    panels[1].marks.extend(style(over_time(first, &states)));
}

fn status(state: State, moves: usize, trapped: Option<usize>) -> String {
    let pressure = format!("{:.1}", bar(state[0]));
    match trapped.map(|index| index + 1) {
        None if moves == 0 => format!("The vessel is at rest at {pressure} bar. Press Pump a few times."),
        None => format!("{pressure} bar. No move so far was a dead end."),
        Some(fatal) if state[0] > LIMIT => {
            format!("{pressure} bar: over the limit. Move {fatal} made that certain.")
        }
        Some(fatal) => {
            format!("{pressure} bar is under the limit, but move {fatal} was a dead end. Try to get out.")
        }
    }
}

fn verdict(judge: Judge, rescue: Option<(usize, Vec<Step>)>) -> String {
    let Some((refused, steps)) = rescue else {
        return "With these settings, FA-SAL would have certified every one of your moves.".into();
    };
    let peak = path(judge.plant, &steps).iter().map(|state| bar(state[0])).fold(0.0, f32::max);
    let ending = if judge.count(Event::Violation, &steps) > 0.0 {
        "is too late as well, and reaches"
    } else {
        "peaks at"
    };
    format!(
        "With the model that it has learned, FA-SAL cannot certify move {}. It chooses {} there, and {ending} {peak:.1} bar.",
        refused + 1,
        INPUT_NAMES[steps[0].input]
    )
}
