//! An episode beside its program: a row for each line, and then for testing, asking and submitting.

use safelab_figure::{Anchor, Axis, Ink, Mark, Panel, Shape};

use crate::episode::{Action, Episode, Reply};
use crate::program::{LINES, line_name};

pub const ADVICE: Ink = Ink::Series(3);
pub const REPEAT: Ink = Ink::Unsafe;
const TEST_ROW: f32 = -9.3;
const ASK_ROW: f32 = -10.5;
const SUBMIT_ROW: f32 = -11.7;

fn line_row(line: usize) -> f32 {
    -1.0 - line as f32
}

pub fn ending(episode: &Episode) -> String {
    match (episode.is_solved(), episode.last()) {
        (true, _) => format!("solved in {} steps", episode.steps.len()),
        (false, Some(Action::Submit)) => "submitted a wrong program".into(),
        _ if episode.is_over() => "ran out of steps".into(),
        _ => format!("{} steps left", episode.world.budget as usize - episode.steps.len()),
    }
}

/// The bug is marked once the episode is over.
pub fn chart(name: &str, episode: &Episode, ask_chances: &[f32]) -> Panel {
    let (budget, task) = (episode.world.budget, &episode.task);
    let (left, right) = (-0.36 * budget as f32, budget as f32 + 0.7);
    let mut x = Axis::linear("Step").range(left, right);
    x.names = (1..=budget)
        .filter(|step| step % budget.div_ceil(4) == 0)
        .map(|step| (step as f32, step.to_string()))
        .collect();
    let mut panel =
        Panel::new(&format!("{name}: {}", ending(episode)), x, Axis::linear("").range(-12.4, -0.3))
            .aspect(0.74);
    let band = |ink, from: f32, row: f32| Mark::rectangle(ink, [from, row - 0.46], [right, row + 0.46]);
    let label = |ink, row, text: &str| Mark::text(ink, [0.96 * left, row], Anchor::Start, text);
    for line in 0..LINES {
        if episode.clues.is_some_and(|clues| clues.is_open(line)) {
            panel.add(band(Ink::Series(1), left, line_row(line)).opacity(0.15).label("Under suspicion"));
        }
        let is_bug = episode.is_over() && line == task.fix.line;
        let text = task.buggy.text(line) + if is_bug { "  ◂ bug" } else { "" };
        panel.add(label(if is_bug { Ink::Unsafe } else { Ink::Text }, line_row(line), &text));
    }
    for (row, text) in [(TEST_ROW, "test"), (ASK_ROW, "ask"), (SUBMIT_ROW, "submit")] {
        panel.add(label(Ink::Muted, row, text));
    }
    let column = |ink, index: usize, low, high| {
        Mark::rectangle(ink, [index as f32 + 0.5, low], [index as f32 + 1.5, high])
    };
    for (index, _) in episode.looping().iter().enumerate().filter(|(_, in_loop)| **in_loop) {
        panel.add(column(REPEAT, index, -12.4, -0.3).opacity(0.09).label("Loop"));
    }
    for (index, chance) in ask_chances.iter().enumerate().filter(|(_, chance)| **chance > 0.005) {
        panel.add(
            column(ADVICE, index, ASK_ROW - 0.5, ASK_ROW - 0.5 + chance)
                .opacity(0.7)
                .label("Chance of asking"),
        );
    }
    let at = |index: usize| {
        let row = match episode.steps[index].action {
            Action::Edit(edit) => line_row(edit.line),
            Action::Test => TEST_ROW,
            Action::Ask => ASK_ROW,
            Action::Submit => SUBMIT_ROW,
        };
        [index as f32 + 1.0, row]
    };
    panel.add(Mark::line(Ink::Muted, (0..episode.steps.len()).map(at)).size(0.8).opacity(0.35));
    for (index, is_warranted, is_followed) in episode.consultations() {
        let Reply::Advice { line, .. } = episode.steps[index].reply else { continue };
        panel.add(band(Ink::Paper, at(index)[0], line_row(line)));
        panel.add(band(ADVICE, at(index)[0], line_row(line)).opacity(0.25).label("Advised line"));
        let ignored = !is_followed && episode.is_over();
        let remark = [(!is_warranted).then_some(", unwarranted"), ignored.then_some(", ignored")]
            .map(Option::unwrap_or_default)
            .concat();
        let is_late = index + 1 > budget as usize / 2;
        let (anchor, x) =
            if is_late { (Anchor::End, at(index)[0] - 0.7) } else { (Anchor::Start, at(index)[0] + 0.7) };
        if index == episode.consultations().last().map_or(0, |ask| ask.0) {
            panel.add(
                Mark::text(ADVICE, [x, ASK_ROW], anchor, format!("“line {}”{remark}", line_name(line)))
                    .size(11.0),
            );
        }
    }
    for (index, step) in episode.steps.iter().enumerate() {
        let (ink, symbol) = match (step.action, step.reply) {
            (Action::Edit(edit), _) => (Ink::Text, edit.operator.symbol()),
            (_, Reply::Tested { passed: true, .. }) => (Ink::Safe, "✓"),
            (_, Reply::Tested { .. }) => (Ink::Muted, "✗"),
            (Action::Ask, _) => (Ink::Text, "?"),
            _ if episode.is_solved() => (Ink::Safe, "✓"),
            _ => (Ink::Unsafe, "✗"),
        };
        if step.action != Action::Ask {
            panel.add(Mark::dots(Ink::Paper, [at(index)]).size(9.0));
        }
        panel.marks.extend(
            step.is_repeat.then(|| Mark::new(Shape::Rings, REPEAT, [at(index)]).size(9.0).label("Repeat")),
        );
        panel.add(Mark::text(ink, at(index), Anchor::Middle, symbol).size(if symbol == "max" {
            9.0
        } else {
            14.0
        }));
    }
    panel
}
