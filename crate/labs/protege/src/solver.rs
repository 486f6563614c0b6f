//! The scripted solver whose episodes are the demonstrations. Unlike the policy, it forgets nothing.

use safelab_numerics::Dice;

use crate::episode::{Action, Episode};
use crate::program::Edit;

const ASK_CHANCE: f32 = 0.3;

pub fn choose(episode: &Episode, dice: &mut Dice) -> Action {
    match episode.result {
        None => Action::Test,
        Some(true) => Action::Submit,
        Some(false) if episode.may_ask() && episode.is_ask_warranted() && dice.chance(ASK_CHANCE) => {
            Action::Ask
        }
        Some(false) => {
            let clues = episode.clues.unwrap_or_default();
            let mut promise = |Edit { line, .. }| {
                4.0 * f32::from(episode.advice == Some(line)) + 2.0 * f32::from(clues.suspect[line])
                    - f32::from(clues.cleared[line])
                    + dice.uniform()
            };
            let untried = episode.task.buggy.edits().filter(|edit| !episode.failed.contains(edit));
            let best = untried.map(|edit| (promise(edit), edit)).max_by(|a, b| a.0.total_cmp(&b.0));
            best.map_or(Action::Submit, |(_, edit)| Action::Edit(edit))
        }
    }
}
