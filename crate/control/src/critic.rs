//! Networks that learn, and critics: those that give one value and have a slow copy.

use safelab_numerics::Stream;
use safelab_numerics::network::{Adam, Network};
use safelab_numerics::slices::{apply, combine};
use serde::{Deserialize, Serialize};

use crate::Batch;
use crate::relu::{self, Tape};

const ADAM_DECAYS: [f32; 2] = [0.9, 0.999];
/// Keeps Adam's averages for a dead unit from sinking into subnormal numbers, which some processors
/// multiply a hundred times slower. It is far too small to move a weight.
const GRADIENT_FLOOR: f32 = 1e-16;
/// The share of the way that a slow copy moves in each update.
pub const POLYAK: f32 = 0.02;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Learner {
    pub network: Network,
    /// Made at the first step.
    adam: Option<Adam>,
}

impl Learner {
    pub fn new(network: Network) -> Self {
        Self { network, adam: None }
    }

    pub fn step(&mut self, mut gradient: Network, rate: f32) {
        for layer in &mut gradient.layers {
            apply(layer.padded_mut(), |slope| slope + GRADIENT_FLOOR);
        }
        let adam = self.adam.get_or_insert_with(|| Adam::new(&self.network, ADAM_DECAYS));
        adam.step(&mut self.network, &gradient, rate);
    }

    /// A step on the mean over examples of a squared error, to which `weigh` gives a weight.
    /// It takes the target less the output. Returns the loss before the step.
    pub fn regress(
        &mut self,
        parts: &[&Batch],
        targets: &Batch,
        rate: f32,
        weigh: impl Fn(f32) -> f32,
    ) -> f32 {
        let tape = Tape::new(&self.network, parts);
        let (share, mut loss) = (1.0 / targets.count() as f32, 0.0);
        let slopes = tape.outputs().map(|feature, example, output| {
            let gap = targets.at(feature, example) - output;
            let weighted = share * weigh(gap) * gap;
            loss += weighted * gap;
            -2.0 * weighted
        });
        self.step(tape.gradient(slopes), rate);
        loss
    }

    /// Without what only training needs.
    pub fn frozen(&self) -> Self {
        Self::new(self.network.clone())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Critic {
    online: Learner,
    /// Made at the first step.
    slow: Option<Network>,
}

impl Critic {
    pub fn new(inputs: usize, width: usize, stream: Stream) -> Self {
        Self::of(relu::network(inputs, width, 1, stream))
    }

    pub fn of(network: Network) -> Self {
        Self { online: Learner::new(network), slow: None }
    }

    pub fn online(&self) -> &Network {
        &self.online.network
    }

    /// The Polyak average of the online network.
    pub fn slow(&self) -> &Network {
        self.slow.as_ref().unwrap_or(self.online())
    }

    /// A step towards `targets`, after which the slow copy follows. Returns the mean squared error before it.
    pub fn regress(&mut self, parts: &[&Batch], targets: &[f32], rate: f32) -> f32 {
        let slow = self.slow.get_or_insert_with(|| self.online.network.clone());
        let loss = self.online.regress(parts, &Batch::of(targets), rate, |_| 1.0);
        for (slow, online) in slow.layers.iter_mut().zip(&self.online.network.layers) {
            combine(slow.padded_mut(), online.padded(), |slow, online| slow + POLYAK * (online - slow));
        }
        loss
    }

    pub fn frozen(&self) -> Self {
        Self::of(self.online().clone())
    }
}

/// A critic's value for each example.
pub fn values(network: &Network, parts: &[&Batch]) -> Vec<f32> {
    relu::apply(network, parts).feature(0)
}

/// Values of actions, with their gradients in the action.
pub struct Graded {
    pub values: Vec<f32>,
    pub slopes: Batch,
}

impl Graded {
    pub fn new(network: &Network, states: &Batch, actions: &Batch) -> Self {
        let tape = Tape::new(network, &[states, actions]);
        let slopes = tape.input_gradient(Batch::from_fn(1, states.count(), |_, _| 1.0));
        Self { values: tape.outputs().feature(0), slopes: slopes.part(states.features(), actions.features()) }
    }
}

/// How twin critics are combined, which is always towards the worse: less reward, or more danger.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Twin {
    Least,
    Most,
}

impl Twin {
    fn takes_second(self, first: f32, second: f32) -> bool {
        second.is_nan() || if self == Self::Least { second < first } else { second > first }
    }

    /// The chosen one of each pair. NaN is always chosen, so that it cannot hide.
    pub fn combine(self, mut first: Vec<f32>, second: &[f32]) -> Vec<f32> {
        for (first, &second) in first.iter_mut().zip(second) {
            *first = if self.takes_second(*first, second) { second } else { *first };
        }
        first
    }

    pub fn values(self, [first, second]: [&Network; 2], parts: &[&Batch]) -> Vec<f32> {
        self.combine(values(first, parts), &values(second, parts))
    }

    pub fn graded(self, networks: [&Network; 2], states: &Batch, actions: &Batch) -> Graded {
        let [first, second] = networks.map(|network| Graded::new(network, states, actions));
        let slopes = first.slopes.map(|feature, example, slope| {
            match self.takes_second(first.values[example], second.values[example]) {
                true => second.slopes.at(feature, example),
                false => slope,
            }
        });
        Graded { values: self.combine(first.values, &second.values), slopes }
    }
}

/// The discounted reachability backup: `(1 − γ) h + γ max(h, next)`. NaN in `next` carries through.
#[inline(always)]
pub fn worst_ahead(h: f32, next: f32, discount: f32) -> f32 {
    (1.0 - discount) * h + discount * if h > next { h } else { next }
}
