//! One group of GRPO's first batch: eight attempts at a task, their rewards and their advantages.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Control, Figure, Ink, Mark, Panel, Table, number};

use super::chart::{ADVICE, REPEAT};
use super::learner;
use crate::episode::{Action, Step};
use crate::grpo::{GROUP, Reward, Shaping, advantages};
use crate::methods::shaping;
use crate::rollout::Rollout;

fn look(step: &Step) -> (Ink, &'static str) {
    match step.action {
        Action::Ask => (ADVICE, "Ask"),
        _ if step.is_repeat => (REPEAT, "Repeat"),
        Action::Edit(_) => (Ink::Series(4), "Edit"),
        Action::Test => (Ink::Grid, "Test"),
        Action::Submit => (Ink::Text, "Submit"),
    }
}

pub async fn group(run: &Run<'_>) -> Result<Figure, Error> {
    let (experiment, batch) = (run.experiment, learner(run, "sft").await?.batch(0));
    let rewards = |group: &[Rollout], shaping: Shaping| -> Vec<Reward> {
        group.iter().map(|rollout| shaping.reward(&rollout.episode, true)).collect()
    };
    let penalised = |group: &[Rollout]| {
        rewards(group, shaping(experiment)).iter().filter(|reward| reward.total() < 1.0).count()
    };
    let groups: Vec<&[Rollout]> = batch.chunks(GROUP).collect();
    let most_penalised = (0..GROUP as u32).max_by_key(|&index| penalised(groups[index as usize]));
    let (last, columns) = (
        GROUP as u32 - 1,
        ["Attempt", "Outcome, gated", "Repeats", "Unwarranted asks", "Ignored advice", "Reward", "Advantage"],
    );
    let value = experiment.view_step("group", last).or(most_penalised).unwrap_or(0);
    let group = groups[value as usize];
    let [full, plain] = [shaping(experiment), Shaping::OUTCOME_ONLY].map(|shaping| {
        advantages(&rewards(group, shaping).iter().map(|reward| reward.total()).collect::<Vec<_>>())
    });

    let mut y = Axis::linear("Attempt").range(-0.6 - GROUP as f32, -0.4);
    y.names = (1..=GROUP).map(|attempt| (-(attempt as f32), attempt.to_string())).collect();
    let mut steps = Panel::new(
        "Eight attempts at one task",
        Axis::linear("Step").range(0.4, experiment.number("budget") as f32 + 0.6),
        y.clone(),
    );
    let mut bars = Panel::new("Which to do more of", Axis::linear("Advantage").range(-2.8, 2.8), y);
    let mut rows = Vec::new();
    for (index, (rollout, reward)) in group.iter().zip(rewards(group, shaping(experiment))).enumerate() {
        let y = -1.0 - index as f32;
        for (step, x) in rollout.episode.steps.iter().zip((1u8..).map(f32::from)) {
            let (ink, label) = look(step);
            steps.add(Mark::rectangle(ink, [x - 0.44, y - 0.32], [x + 0.44, y + 0.32]).label(label));
        }
        bars.add(Mark::rectangle(Ink::Series(0), [0.0, y], [full[index], y + 0.34]).label("Full reward"));
        bars.add(Mark::rectangle(Ink::Series(2), [0.0, y - 0.34], [plain[index], y]).label("Outcome only"));
        let terms = [
            index as f32 + 1.0,
            reward.outcome,
            reward.repeats,
            reward.asks,
            reward.follow,
            reward.total(),
            full[index],
        ];
        rows.push(terms.map(|term| number(term.into())).into());
    }
    Ok(Figure {
        table: Some(Table { columns: columns.map(String::from).into(), rows }),
        controls: vec![Control::scrubber("group", "Group", value, last, (value + 1).to_string())],
        ..Figure::new("group", vec![steps, bars])
    })
}
