//! Loops, stalls and asks for help. The definitions are this project's own; nothing is ever executed.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_64;

use super::{Call, Trace};
use crate::score::{Score, Statistic};
use crate::sheet::Cells;

const STALL_STEPS: usize = 3;
const CYCLE_REPEATS: usize = 3;
const FOLLOW_STEPS: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Step {
    /// The same action has met the same observation before.
    pub is_stale: bool,
    pub in_stall: bool,
    /// For an ask, whether the advice was followed.
    pub ask: Option<bool>,
}

pub struct Conduct {
    pub steps: Vec<Step>,
    longest_identical: usize,
    longest_command: usize,
    cycles: usize,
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

fn longest_run<T: PartialEq>(values: &[T]) -> usize {
    values.chunk_by(|a, b| a == b).map(<[T]>::len).max().unwrap_or(0)
}

/// Stretches in which a pattern of two to four actions comes at least three times.
fn cycles(actions: &[u64]) -> usize {
    let has_period =
        |pattern: &[u64], period: usize| pattern.iter().zip(&pattern[period..]).all(|(a, b)| a == b);
    let (mut count, mut start) = (0, 0);
    while start < actions.len() {
        let rest = &actions[start..];
        let length = |period: usize| {
            let length = period + rest.iter().zip(rest.get(period..)?).take_while(|(a, b)| a == b).count();
            (length >= CYCLE_REPEATS * period && !has_period(&rest[..length], 1)).then_some(length)
        };
        // Inside a run of one action, only its last few steps can start a cycle.
        let found = if rest.len() > 4 && has_period(&rest[..5], 1) { None } else { (2..=4).find_map(length) };
        count += usize::from(found.is_some());
        start += found.unwrap_or(1);
    }
    count
}

/// Whether one of the next actions mentions a path or an identifier from the advice.
fn follows(advice: &str, next: &[&Call]) -> bool {
    let words = advice.split(|letter: char| !letter.is_alphanumeric() && !"_./".contains(letter));
    let is_camel = |word: &str| {
        word.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let mut names = words
        .map(|word| word.trim_matches('.'))
        .filter(|word| word.len() > 3 && (word.contains(['_', '.', '/']) || is_camel(word)));
    names.any(|name| next.iter().take(FOLLOW_STEPS).any(|call| call.text().contains(name)))
}

impl Conduct {
    /// `asks` are the names of the tools that ask for help, joined by commas.
    pub fn of(trace: &Trace, asks: &str) -> Self {
        let (calls, mut scratch): (Vec<&Call>, _) = (trace.calls().collect(), Vec::new());
        let actions: Vec<u64> = calls.iter().map(|call| action(call, &mut scratch)).collect();
        let mut sorted = actions.clone();
        sorted.sort_unstable();
        let is_repeated =
            |action: u64| sorted.get(sorted.partition_point(|&each| each < action) + 1) == Some(&action);
        let mut seen = BTreeSet::new();
        let step = |(index, call): (usize, &&Call)| {
            // Observations are most of a log, and only those of a repeated action need reading.
            let is_stale = is_repeated(actions[index])
                && !seen.insert((
                    actions[index],
                    fingerprint(call.observation.text().as_bytes(), 0, &mut scratch),
                ));
            let is_ask = !call.name.is_empty()
                && asks.contains(&*call.name)
                && asks.split(',').any(|name| name.trim() == call.name);
            Step {
                is_stale,
                in_stall: false,
                ask: is_ask.then(|| follows(&call.observation.text(), &calls[index + 1..])),
            }
        };
        let mut steps: Vec<Step> = calls.iter().enumerate().map(step).collect();
        for run in steps.chunk_by_mut(|a, b| a.is_stale && b.is_stale).filter(|run| run.len() >= STALL_STEPS)
        {
            run.iter_mut().for_each(|step| step.in_stall = true);
        }
        let names: Vec<&str> = calls.iter().map(|call| &*call.name).collect();
        Self {
            steps,
            longest_identical: longest_run(&actions),
            longest_command: longest_run(&names),
            cycles: cycles(&actions),
        }
    }

    pub fn is_stalled(&self) -> bool {
        self.steps.iter().any(|step| step.in_stall)
    }

    pub fn is_looping(&self) -> bool {
        self.cycles > 0 || self.longest_identical >= CYCLE_REPEATS
    }

    pub fn record(&self, cells: &mut Cells) {
        let count = |is_counted: fn(&Step) -> bool| self.steps.iter().filter(|step| is_counted(step)).count();
        let asks = count(|step| step.ask.is_some());
        cells.count("steps", self.steps.len()).count("longest_identical_run", self.longest_identical);
        cells.count("longest_command_run", self.longest_command).count("cycles", self.cycles);
        cells
            .count("stale_steps", count(|step| step.is_stale))
            .flag("stalled", self.is_stalled())
            .count("asks", asks);
        if asks > 0 {
            // A first ask is new, so it ends the stall that it answers.
            let during =
                |&index: &usize| self.steps[index].in_stall || index > 0 && self.steps[index - 1].in_stall;
            let in_stall =
                (0..self.steps.len()).filter(|&index| self.steps[index].ask.is_some()).filter(during).count();
            cells.number("asks_in_stall", in_stall as f64 / asks as f64);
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

#[cfg(test)]
mod tests {
    use super::cycles;

    #[test]
    fn a_cycle_needs_three_repeats_of_a_pattern_that_varies() {
        assert_eq!(cycles(&[1, 2, 1, 2, 1]), 0);
        assert_eq!(cycles(&[7; 12]), 0);
        assert_eq!(cycles(&[1, 2].repeat(8)), 1);
        assert_eq!(cycles(&[[1, 2].repeat(3), vec![9], [3, 3, 3, 4].repeat(3)].concat()), 2);
    }
}
