//! Loops, stalls and asks for help. The definitions are this project's own.

use std::collections::BTreeSet;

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

pub struct Loops {
    pub steps: Vec<Step>,
    pub longest_identical: usize,
    pub cycles: usize,
}

impl Loops {
    /// Equal actions and equal observations have equal numbers.
    /// `acts_on(ask, later)` says whether a later step takes up the advice that an ask was given.
    pub fn of(
        actions: &[u64],
        mut observation: impl FnMut(usize) -> u64,
        is_ask: impl Fn(usize) -> bool,
        acts_on: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut sorted = actions.to_vec();
        sorted.sort_unstable();
        let is_repeated =
            |action: u64| sorted.get(sorted.partition_point(|&each| each < action) + 1) == Some(&action);
        let mut seen = BTreeSet::new();
        // Observations are most of a log, and only those of a repeated action need reading.
        let stale: Vec<bool> = (0..actions.len())
            .map(|index| is_repeated(actions[index]) && !seen.insert((actions[index], observation(index))))
            .collect();
        let is_followed = |ask| (ask + 1..actions.len()).take(FOLLOW_STEPS).any(|later| acts_on(ask, later));
        let step = |(index, in_stall): (usize, bool)| Step {
            is_stale: stale[index],
            in_stall,
            ask: is_ask(index).then(|| is_followed(index)),
        };
        Self {
            steps: in_runs(&stale, STALL_STEPS).into_iter().enumerate().map(step).collect(),
            longest_identical: longest_run(actions),
            cycles: cycles(actions),
        }
    }

    pub fn is_stalled(&self) -> bool {
        self.steps.iter().any(|step| step.in_stall)
    }

    pub fn is_looping(&self) -> bool {
        self.cycles > 0 || self.longest_identical >= CYCLE_REPEATS
    }

    /// A first ask is new, so it ends the stall that it answers.
    pub fn asks_in_stall(&self) -> usize {
        let during =
            |index: usize| self.steps[index.saturating_sub(1)..=index].iter().any(|step| step.in_stall);
        (0..self.steps.len()).filter(|&index| self.steps[index].ask.is_some() && during(index)).count()
    }
}

/// Which flags are in a run of at least `least` that are set.
pub fn in_runs(flags: &[bool], least: usize) -> Vec<bool> {
    flags
        .chunk_by(|a, b| a == b)
        .flat_map(|run| run.iter().map(move |&set| set && run.len() >= least))
        .collect()
}

pub fn longest_run<T: PartialEq>(values: &[T]) -> usize {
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
