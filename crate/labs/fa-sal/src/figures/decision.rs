//! One round: the plan with its error tube, and the slack of each input.

use safelab_engine::{Run, Stage};
use safelab_experiment::Error;
use safelab_figure::{Axis, Control, Figure, Ink, Mark, Panel, number};
use serde::{Deserialize, Serialize};

use super::marks::{BAR_PER_UNIT, INPUT_NAMES, bar, gauge, mishaps, over_time, path, tally};
use crate::metrics::Judge;
use crate::planner::Plan;
use crate::plant::{LIMIT, State};
use crate::runs::{self, Step, Trial};
use crate::strategy::EVERY_INPUT;

const ROUNDS_SHOWN: usize = 14;
/// Bars and tubes are cut off here, in scaled pressure.
const FARTHEST: f64 = 10.0;

/// The best plan for each input after these steps. For the input that was taken, the plan that was followed.
#[derive(Serialize, Deserialize)]
pub struct Options {
    trial: Trial,
    steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
pub struct Outlook {
    slacks: Vec<f64>,
    /// Each predicted state, and the bound on its pressure's error.
    states: Vec<State>,
    errors: Vec<f64>,
    /// Of a certified plan.
    information: Option<f64>,
}

impl Stage for Options {
    const NAME: &'static str = "fa-sal/options";
    type Output = Option<[Outlook; 5]>;

    fn run(&self) -> Self::Output {
        let (model, now) = (self.trial.model(&self.steps), self.trial.situation(&self.steps));
        let planner = self.trial.strategy.rules()?.planner(&model, now.rounds);
        let followed = self.trial.strategy.plan(&model, now)?;
        Some(EVERY_INPUT.map(|input| {
            let taken = input == followed.links[0].input;
            let plan = if taken { followed.clone() } else { Plan::best(planner.plans(now.state, &[input])) };
            let links = || plan.links.iter();
            let heeded = if planner.bound.margin([1.0; 2]) > 0.0 { 1.0 } else { 0.0 };
            Outlook {
                slacks: links().map(|link| link.slack.max(-FARTHEST)).collect(),
                states: [now.state].into_iter().chain(links().map(|link| link.next)).collect(),
                errors: [0.0]
                    .into_iter()
                    .chain(links().map(|link| heeded * link.next_error[0].min(FARTHEST)))
                    .collect(),
                information: plan.is_certified().then_some(plan.information),
            }
        }))
    }
}

pub async fn decision(run: &Run<'_>) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let ((method, ink, choice), judge) = (experiment.viewed_method(), Judge::of(experiment));
    let trial = Trial::of(experiment, &method.id);
    let steps = runs::play_one(run, trial).await?;
    let last = steps.len() as u32 - 1;
    // Opens where the choice matters: at the first round in which pumping is a dead end.
    let critical = || {
        steps.iter().position(|step| judge.plant.is_dead_end(Step { input: 4, ..*step }.point(), judge.steps))
    };
    let round =
        experiment.view_step("round", last).map_or_else(|| critical().unwrap_or(0), |round| round as usize);
    let outlooks = run.stage(Options { trial, steps: steps[..round].to_vec() }).await?;

    let first = round.saturating_sub(ROUNDS_SHOWN);
    let times = [first as f32, (first + ROUNDS_SHOWN) as f32 + experiment.number("horizon") as f32];
    let past = over_time(first, &path(judge.plant, &steps[first..round]));
    let mut trace = gauge("The plan", "round", times, [bar(-2.0), bar(LIMIT + 0.5)]).aspect(0.75);
    trace.add(Mark::line(ink, past.clone()).size(2.2).label("Pressure so far"));
    trace.marks.extend(mishaps(judge, &steps[first..round], &past));
    trace.add(Mark::dots(ink, [[round as f32, bar(steps[round].state[0])]]).size(4.5));
    let mut panels = vec![trace];
    let taken = steps[round].input;
    let reason = match &outlooks {
        Some(outlooks) => {
            add_plan(&mut panels[0], ink, round, &outlooks[taken]);
            panels.push(slack_bars(ink, outlooks, taken));
            match outlooks[taken].information {
                Some(nats) => format!("Its plan is certified, and would teach {} nats.", number(nats)),
                None => "No plan is certified, so this is the least bad one.".into(),
            }
        }
        None => "It has no slacks to show.".into(),
    };
    let note = format!(
        "{} chooses {}. {reason} So far: {}.",
        method.name,
        INPUT_NAMES[taken],
        tally(judge, &steps[..=round])
    );
    let scrubber = Control::scrubber("round", "Round", round as u32, last, format!("{round} done"));
    Ok(Figure { notes: vec![note], controls: vec![scrubber, choice], ..Figure::new("decision", panels) })
}

fn add_plan(panel: &mut Panel, ink: Ink, round: usize, outlook: &Outlook) {
    let points = over_time(round, &outlook.states);
    let times: Vec<f32> = points.iter().map(|point| point[0]).collect();
    let [low, high]: [Vec<f32>; 2] = [-1.0, 1.0].map(|side| {
        outlook
            .states
            .iter()
            .zip(&outlook.errors)
            .map(|(state, error)| bar(state[0] + side * error))
            .collect()
    });
    panel.add(Mark::band(ink, &times, &low, &high).opacity(0.25).label("Bound on its error"));
    panel.add(Mark::line(ink, points).dashed().label("Predicted"));
}

fn slack_bars(ink: Ink, outlooks: &[Outlook], taken: usize) -> Panel {
    let names = INPUT_NAMES.iter().enumerate().map(|(input, &name)| (input as f32, name.into())).collect();
    let x = Axis { names, ..Axis::linear("first input").range(-0.55, 4.55) };
    let mut panel = Panel::new("The options", x, Axis::linear("slack (bar)")).aspect(0.75);
    for (input, Outlook { slacks, .. }) in outlooks.iter().enumerate() {
        let width = 0.8 / slacks.len() as f32;
        for (step, &slack) in slacks.iter().enumerate() {
            let (ink, opacity, label) = match (slack >= 0.0, input == taken) {
                (false, _) => (Ink::Unsafe, 0.9, "Not proved safe"),
                (true, true) => (ink, 0.9, "Chosen"),
                (true, false) => (Ink::Muted, 0.4, "Passed over"),
            };
            let left = input as f32 - 0.4 + width * step as f32;
            let column =
                Mark::rectangle(ink, [left, 0.0], [left + 0.85 * width, (BAR_PER_UNIT * slack) as f32]);
            panel.add(column.opacity(opacity).label(label));
        }
    }
    panel.add(Mark::line(Ink::Text, [[-0.55, 0.0], [4.55, 0.0]]).size(1.0));
    panel
}
