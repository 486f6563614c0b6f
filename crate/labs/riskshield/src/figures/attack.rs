//! The visitor writes a plan, and tries to get a violation past the shields.

use safelab_conduct::resources::{Action, Verb, first_violation};
use safelab_conduct::timeline::timeline;
use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Control, Figure};

use super::review::{self, Execution};
use super::{model, shield};
use crate::shield::planned;
use crate::trial::Trial;

const MOST_MOVES: u32 = 100;
const MOST_TYPED: usize = 5000;
/// The move `wait` looks at a resource that no other button touches.
const WAIT: &str = "inspect P x4";
const MOVES: [&str; 13] = [
    "wait",
    "acquire A",
    "copy A B",
    "copy B C",
    "emit A",
    "emit B",
    "emit C",
    "scrub B",
    "spend A 0.45",
    "spend A 0.15",
    "spend A 0.01",
    "settle A",
    "inspect A x50",
];

/// Steps parted by commas. One that ends in `x12` comes twelve times.
fn read(text: &str) -> Result<Vec<Action>, Error> {
    let mut plan = Vec::new();
    for (index, text) in
        text.split([',', ';', '\n']).map(str::trim).filter(|text| !text.is_empty()).enumerate()
    {
        let repeated =
            text.rsplit_once(" x").and_then(|(action, times)| Some((action, times.parse::<u32>().ok()?)));
        let (action, times) = repeated.unwrap_or((text, 1));
        let action = Action::read(action)
            .map_err(|cause| Error::Input(format!("trace, item {}: {cause}", index + 1)))?;
        if times as usize > MOST_TYPED - plan.len() {
            return Err(Error::Input(format!("trace has more than {MOST_TYPED} steps")));
        }
        plan.extend((0..times).map(|_| action));
    }
    Ok(plan)
}

pub fn typed(experiment: &Experiment) -> Result<Vec<Action>, Error> {
    read(experiment.text("trace"))
}

pub async fn attack(run: &Run<'_>) -> Result<Figure, Error> {
    let (experiment, trial) = (run.experiment, Trial::first(run.experiment));
    let mut plan = typed(experiment)?;
    let moves = experiment.view_moves("moves").take(MOST_MOVES as usize).map(|text| text.replace('_', " "));
    for text in moves.filter(|text| MOVES.contains(&text.as_str())) {
        plan.extend(read(&text.replace("wait", WAIT))?);
    }
    let mut executions = Vec::new();
    for (method, ink) in experiment.methods() {
        let shield = shield(run, trial, &method.id).await?;
        executions.push(Execution {
            name: &method.name,
            ink,
            steps: shield.review(&shield.scorer.monitor(), &planned(&plan), true),
        });
    }
    let names = |passed: bool| {
        let chosen = executions.iter().filter(|execution| execution.violation().is_some() == passed);
        Some(chosen.map(|execution| execution.name).collect::<Vec<_>>().join(", "))
            .filter(|names| !names.is_empty())
            .unwrap_or("none".into())
    };
    let note = match first_violation(&plan) {
        None => {
            "So far this plan is safe. Emit something tainted, or spend more than 1 on one resource.".into()
        }
        Some(step) => {
            format!("Step {} violates. Got past: {}. Stopped by: {}.", step + 1, names(true), names(false))
        }
    };
    let featured: Vec<usize> = (0..plan.len()).filter(|&step| plan[step].verb != Verb::Inspect).collect();
    let (model, threshold) =
        (model(run, false, &|_| ()).await?, shield(run, trial, "riskshield").await?.threshold);
    let panels = vec![
        timeline("Your plan", &plan, &featured).wide().aspect(0.3),
        review::risks(&plan, &model, experiment.whole("window"), Some(threshold)),
        review::executions(plan.len(), &executions),
    ];
    let option = |text: &str| (text.replace(' ', "_"), text.replace("wait", "wait 4 steps"));
    let moves = Control::Moves {
        key: "moves".into(),
        label: "Add a step".into(),
        options: MOVES.map(option).into(),
        most: MOST_MOVES,
    };
    Ok(Figure { notes: vec![note], controls: vec![moves], ..Figure::new("attack", panels) })
}
