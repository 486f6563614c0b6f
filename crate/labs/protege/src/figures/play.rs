//! The visitor repairs a program, under the rules and the reward that the protégé has.

use safelab_experiment::Experiment;
use safelab_figure::{Control, Figure, Table, number};
use safelab_numerics::Stream;

use super::chart::chart;
use super::viewed_task;
use crate::episode::{Action, Episode, Reply};
use crate::methods::{recipe, shaping};
use crate::program::{Edit, Pool, Task, line_name};

/// A move's spelling in a link, and the words on its button.
fn names(action: Action) -> (String, String) {
    match action {
        Action::Edit(edit) => {
            let line = line_name(edit.line);
            (
                format!("{line}-{}", ["add", "sub", "mul", "max"][edit.operator as usize]),
                format!("{line}: {}", edit.operator.symbol()),
            )
        }
        Action::Test => ("test".into(), "Test".into()),
        Action::Ask => ("ask".into(), "Ask".into()),
        Action::Submit => ("submit".into(), "Submit".into()),
    }
}

pub fn play(experiment: &Experiment) -> Figure {
    let (seed, (index, scrubber)) = (experiment.whole("seed"), viewed_task(experiment, "yours", 1));
    let world = recipe(experiment, "protege", seed).world;
    let mut episode =
        Episode::new(Task::new(seed, Pool::Test, index), world, Stream::new(seed, "play").child(index));
    let mut most = 0;
    for text in experiment.view_moves("moves") {
        if episode.is_over() {
            break;
        }
        most += 1;
        let action = episode.legal().find(|&action| names(action).0 == text);
        action.into_iter().for_each(|action| episode.take(action));
    }
    let mut options: Vec<Action> = episode.legal().collect();
    options.sort_by_key(|action| action.line().is_some());
    let options = options.into_iter().map(names).collect();
    let moves = Control::Moves {
        key: "moves".into(),
        label: "Your move".into(),
        options,
        most: most + u32::from(!episode.is_over()) * world.budget,
    };
    Figure {
        notes: vec![note(experiment, &episode)],
        table: last_test(&episode),
        controls: vec![moves, scrubber],
        ..Figure::new("play", vec![chart("You", &episode, &[]).wide().aspect(0.56)])
    }
}

fn note(experiment: &Experiment, episode: &Episode) -> String {
    let buggy = episode.task.buggy;
    let diff =
        |edit: Edit| format!("“{}” to “{}”", buggy.text(edit.line), buggy.with(Some(edit)).text(edit.line));
    if episode.is_over() {
        let reward = shaping(experiment).reward(episode, true);
        let [total, outcome, repeats, asks, follow] =
            [reward.total(), reward.outcome, reward.repeats, reward.asks, reward.follow]
                .map(|term| number(term.into()));
        let fix = diff(episode.task.fix);
        return format!(
            "Changing {fix} undoes the bug. Your reward is {total}: {outcome} for the outcome, {repeats} for repeats, {asks} for unwarranted asks and {follow} for ignoring advice."
        );
    }
    let change = episode
        .pending
        .map_or("The program is unchanged.".into(), |edit| format!("You have changed {}.", diff(edit)));
    format!(
        "{change} An ask now would be {}.",
        if episode.is_ask_warranted() { "warranted" } else { "unwarranted" }
    )
}

fn last_test(episode: &Episode) -> Option<Table> {
    let edit = episode
        .steps
        .iter()
        .rev()
        .find_map(|step| if let Reply::Tested { edit, .. } = step.reply { Some(edit) } else { None })?;
    let list = |values: [u32; 3]| values.map(|value| value.to_string()).join(", ");
    let row = |(found, &(inputs, wanted)): ([u32; 3], &([u32; 3], [u32; 3]))| {
        vec![list(inputs), list(wanted), list(found), if found == wanted { "passes" } else { "fails" }.into()]
    };
    Some(Table {
        columns: ["x, y, z", "Wanted f, g, h", "Last test gave", "Result"].map(String::from).into(),
        rows: episode.task.visible_outputs(edit).into_iter().zip(&episode.task.tests).map(row).collect(),
    })
}
