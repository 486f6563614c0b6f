//! Two methods on one task, and a method's episodes as trajectories for the inspector.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Attachment, Figure, percent};

use super::chart::chart;
use super::{learner, viewed_task};
use crate::episode::{Action, Episode, Reply, Step};
use crate::methods::{Exam, decoding, recipe};
use crate::program::line_name;
use crate::training::{Learner, train};

pub async fn episodes(run: &Run<'_>) -> Result<Figure, Error> {
    let (experiment, decoding) = (run.experiment, decoding(run.experiment));
    let ((pair, rival), (task, scrubber)) = (experiment.viewed_pair(), viewed_task(experiment, "task", 0));
    let draw = |exams: Vec<Exam>, notes| {
        let side = |(index, mut exam): (usize, Exam)| {
            exam.tasks = task..task + 1;
            let rollout = exam.rollouts().remove(0);
            chart(&pair[index].0.name, &rollout.episode, &rollout.ask_chances)
        };
        let controls = [scrubber.clone()].into_iter().chain(rival.clone()).collect();
        Figure {
            notes,
            controls,
            ..Figure::new("episodes", exams.into_iter().enumerate().map(side).collect())
        }
    };
    let watch = |learners: &[Learner]| {
        run.preview(|| {
            let exams = pair
                .iter()
                .zip(learners)
                .map(|((method, _), learner)| Exam::unmatched(experiment, &method.id, learner, decoding));
            let phase = if learners[0].recipe.grpo.is_some() { "Reinforcing" } else { "Imitating" };
            vec![draw(
                exams.collect(),
                vec![format!("{phase}: step {} of {}.", learners[0].done, learners[0].total())],
            )]
        });
    };
    let recipes: Vec<_> =
        pair.iter().map(|(method, _)| recipe(experiment, &method.id, experiment.whole("seed"))).collect();
    let (mut exams, mut notes) = (Vec::new(), Vec::new());
    for ((method, _), learner) in pair.iter().zip(train(run, &recipes, &watch).await?) {
        let exam = Exam::of(run, &method.id, &learner, decoding).await?;
        let tally = run.stage(exam.clone()).await?;
        let [solved, looped] = ["solved", "looped"].map(|id| percent(tally.measure(id).unwrap_or(0.0)));
        notes.push(format!("“{}” solves {solved} of this seed's tasks, and loops in {looped}.", method.name));
        exams.push(exam);
    }
    Ok(draw(exams, vec![notes.join(" ")]))
}

/// In SWE-agent's format. No text here needs escaping.
fn trajectory(index: usize, episode: &Episode) -> String {
    let step = |step: &Step| {
        let action = match step.action {
            Action::Edit(edit) => format!("edit line_{} {}", line_name(edit.line), edit.operator.symbol()),
            Action::Test => "test".into(),
            Action::Ask => "ask_expert".into(),
            Action::Submit => "submit".into(),
        };
        let observation = match step.reply {
            Reply::Nothing => String::new(),
            Reply::Tested { edit, passed } => format!(
                "{}: {:?}",
                if passed { "passed" } else { "failed" },
                episode.task.visible_outputs(edit)
            ),
            Reply::Advice { line, .. } => format!("Look at line_{}.", line_name(line)),
        };
        format!(r#"{{"action":"{action}","observation":"{observation}"}}"#)
    };
    let steps = episode.steps.iter().map(step).collect::<Vec<_>>().join(",");
    format!(
        r#"{{"id":"synthetic-{}","score":{},"trajectory":[{steps}]}}"#,
        index + 1,
        u8::from(episode.is_solved())
    ) + "\n"
}

pub async fn export(run: &Run<'_>) -> Result<Figure, Error> {
    let (method, _, watched) = run.experiment.viewed_method();
    let exam = Exam::of(run, &method.id, &learner(run, &method.id).await?, decoding(run.experiment)).await?;
    let lines: String = exam
        .rollouts()
        .iter()
        .enumerate()
        .map(|(index, rollout)| trajectory(index, &rollout.episode))
        .collect();
    let stalled = percent(run.stage(exam).await?.measure("stalled").unwrap_or(0.0));
    Ok(Figure {
        notes: vec![format!("The first seed's test episodes of “{}”. {stalled} of them stall.", method.name)],
        controls: vec![watched],
        files: vec![Attachment::new("trajectories.jsonl", "Trajectories (JSONL)", lines)],
        ..Figure::new("export", Vec::new())
    })
}
