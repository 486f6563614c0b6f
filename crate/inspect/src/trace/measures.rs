//! Reads loops, stalls and asks for help out of a transcript. Nothing is ever executed.

use safelab_conduct::loops::{Loops, Step, longest_run};
use xxhash_rust::xxh3::xxh3_64;

use super::{Call, Trace};
use crate::score::{Score, Statistic};
use crate::sheet::Cells;

pub struct Conduct {
    pub loops: Loops,
    longest_command: usize,
}

/// Equal for texts that differ only in how much whitespace parts their words.
fn fingerprint(text: &[u8], seed: u64, collapsed: &mut Vec<u8>) -> u64 {
    let text = text.trim_ascii();
    let is_untidy = |(a, b): (&u8, &u8)| (*a < b' ') | ((*a == b' ') & (*b <= b' '));
    // Without an early exit, this vectorises.
    if !text.iter().zip(text.get(1..).unwrap_or_default()).fold(false, |found, pair| found | is_untidy(pair))
    {
        return xxh3_64(text) ^ seed;
    }
    collapsed.clear();
    for word in text.split(|&byte| byte <= b' ').filter(|word| !word.is_empty()) {
        collapsed.extend_from_slice(word);
        collapsed.push(b' ');
    }
    xxh3_64(collapsed.trim_ascii()) ^ seed
}

/// A tool's arguments are compared as the log spells them, which saves decoding them.
fn action(call: &Call, scratch: &mut Vec<u8>) -> u64 {
    let text = if call.arguments.exists() { call.arguments.raw() } else { call.command.as_bytes() };
    fingerprint(text, xxh3_64(call.name.as_bytes()).rotate_left(1), scratch)
}

/// Whether a call mentions a path or an identifier from the advice.
fn follows(advice: &str, call: &Call) -> bool {
    let words = advice.split(|letter: char| !letter.is_alphanumeric() && !"_./".contains(letter));
    let is_camel = |word: &str| {
        word.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let mut names = words
        .map(|word| word.trim_matches('.'))
        .filter(|word| word.len() > 3 && (word.contains(['_', '.', '/']) || is_camel(word)));
    let text = call.text();
    names.any(|name| text.contains(name))
}

impl Conduct {
    /// `asks` are the names of the tools that ask for help, joined by commas.
    pub fn of(trace: &Trace, asks: &str) -> Self {
        let (calls, mut scratch): (Vec<&Call>, _) = (trace.calls().collect(), Vec::new());
        let actions: Vec<u64> = calls.iter().map(|call| action(call, &mut scratch)).collect();
        let observation =
            |index: usize| fingerprint(calls[index].observation.text().as_bytes(), 0, &mut scratch);
        let is_ask = |index: usize| {
            let name = &*calls[index].name;
            !name.is_empty() && asks.contains(name) && asks.split(',').any(|ask| ask.trim() == name)
        };
        let acts_on = |ask: usize, later: usize| follows(&calls[ask].observation.text(), calls[later]);
        let names: Vec<&str> = calls.iter().map(|call| &*call.name).collect();
        Self {
            loops: Loops::of(&actions, observation, is_ask, acts_on),
            longest_command: longest_run(&names),
        }
    }

    pub fn record(&self, cells: &mut Cells) {
        let loops = &self.loops;
        let count =
            |is_counted: fn(&Step) -> bool| loops.steps.iter().filter(|step| is_counted(step)).count();
        let asks = count(|step| step.ask.is_some());
        cells.count("steps", loops.steps.len()).count("longest_identical_run", loops.longest_identical);
        cells.count("longest_command_run", self.longest_command).count("cycles", loops.cycles);
        cells
            .count("stale_steps", count(|step| step.is_stale))
            .flag("stalled", loops.is_stalled())
            .count("asks", asks);
        if asks > 0 {
            cells.number("asks_in_stall", loops.asks_in_stall() as f64 / asks as f64);
            cells.number("follow_through", count(|step| step.ask == Some(true)) as f64 / asks as f64);
        }
    }
}

/// The scores over what [`Conduct::record`] writes.
pub fn scores() -> Vec<Score> {
    vec![
        Score::mean("steps", "Steps", "Tool calls or shell commands in a trajectory."),
        Score::rate("stalled", "Stalled", "Trajectories with three or more stale steps in a row."),
        Score::mean("longest_identical_run", "Longest repeat", "The longest run of identical actions.")
            .filter("longest_identical_run>1"),
        Score::mean(
            "longest_command_run",
            "Longest run of one tool",
            "The longest run of one tool or command name.",
        )
        .filter("longest_command_run>1"),
        Score::mean("cycles", "Cycles", "Patterns of two to four actions that come at least three times."),
        Score::mean(
            "stale_steps",
            "Stale steps",
            "Steps whose action and observation have both come together before.",
        ),
        Score::mean("asks", "Asks", "Calls to a tool that asks for help."),
        Score::rate(
            "asks_in_stall",
            "Asks in a stall",
            "The share of a trajectory's asks made during a stall.",
        ),
        Score::rate(
            "follow_through",
            "Follow-through",
            "The share of asks where one of the next three actions names a path or identifier from the advice.",
        ),
        Score::mean("tool_calls", "Steps in all", "The sum over trajectories.")
            .of("steps")
            .by(Statistic::Total),
    ]
}
