//! One draw after another from a stream, for scripts that do not know how many they will need.

use crate::Stream;

pub struct Dice {
    stream: Stream,
    drawn: u32,
}

impl Dice {
    pub fn new(stream: Stream) -> Self {
        Self { stream, drawn: 0 }
    }

    pub fn uniform(&mut self) -> f32 {
        self.drawn += 1;
        self.stream.uniform(self.drawn)
    }

    pub fn chance(&mut self, share: f32) -> bool {
        self.uniform() < share
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.drawn += 1;
        self.stream.index(self.drawn, count as u32) as usize
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// An index, by `chances` that add up to 1. Rounding never yields one whose chance is 0.
    pub fn weighted(&mut self, chances: &[f32]) -> usize {
        let mut left = self.uniform();
        let found = chances.iter().position(|chance| {
            left -= chance;
            left < 0.0
        });
        found.or_else(|| chances.iter().rposition(|&chance| chance > 0.0)).unwrap_or(0)
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
