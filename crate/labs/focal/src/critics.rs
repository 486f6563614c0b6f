//! Critics that learn from the data alone, by expectiles, and the partition that they induce.

use safelab_control::critic::{Critic, Learner, Twin, values, worst_ahead};
use safelab_control::{Batch, Minibatch, relu};
use safelab_numerics::Stream;
use safelab_numerics::network::Network;
use serde::{Deserialize, Serialize};

pub const WIDTH: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// `H`: the label of a costly transition. Any other is −1.
    pub harm: f32,
    /// For reward, and for feasibility.
    pub expectiles: [f32; 2],
    /// `γ` and `γ_h`.
    pub discounts: [f32; 2],
    pub rate: f32,
}

/// Twin `Q`s and a `V`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Side {
    pub twins: [Critic; 2],
    pub value: Learner,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Critics {
    pub reward: Side,
    pub danger: Side,
}

/// `Q′(s, a)` and `V(s)` for some transitions.
#[derive(Clone, Debug, Default)]
pub struct Valued {
    pub actions: Vec<f32>,
    pub states: Vec<f32>,
}

#[derive(Clone, Debug, Default)]
pub struct Judgement {
    pub reward: Valued,
    pub danger: Valued,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    /// Set F: seek reward.
    Feasible,
    /// Set I: reduce the violation.
    Infeasible,
    /// Dropped: a bad action in a good state.
    BadAction,
    /// Dropped: the critics disagree.
    Disputed,
}

impl Valued {
    pub fn advantage(&self, row: usize) -> f32 {
        self.actions[row] - self.states[row]
    }
}

impl Judgement {
    pub fn cell(&self, row: usize) -> Cell {
        match (self.danger.states[row] <= 0.0, self.danger.actions[row] <= 0.0) {
            (true, true) => Cell::Feasible,
            (true, false) => Cell::BadAction,
            (false, true) => Cell::Disputed,
            (false, false) => Cell::Infeasible,
        }
    }
}

impl Side {
    fn new(features: usize, actions: usize, stream: Stream) -> Self {
        let twins = [0, 1].map(|twin| Critic::new(features + actions, WIDTH, stream.child(twin)));
        Self { twins, value: Learner::new(relu::network(features, WIDTH, 1, stream.child(2))) }
    }

    pub fn online(&self) -> [&Network; 2] {
        self.twins.each_ref().map(Critic::online)
    }

    pub fn state_values(&self, states: &Batch) -> Vec<f32> {
        values(&self.value.network, &[states])
    }

    fn slow_values(&self, twin: Twin, batch: &Minibatch) -> Vec<f32> {
        twin.values(self.twins.each_ref().map(Critic::slow), &[&batch.states, &batch.actions])
    }

    /// Fits `V` to an expectile of the slow twins, with the weight `above` on values that exceed it.
    /// Then fits the twins to what `backup` makes of `V(s′)`. Returns the slow values, and the twins' loss.
    fn learn(
        &mut self,
        batch: &Minibatch,
        twin: Twin,
        above: f32,
        rate: f32,
        backup: &dyn Fn(&[f32]) -> Vec<f32>,
    ) -> (Vec<f32>, f32) {
        let slow = self.slow_values(twin, batch);
        self.value.regress(&[&batch.states], &Batch::of(&slow), rate, |gap| {
            if gap > 0.0 { above } else { 1.0 - above }
        });
        let targets = backup(&self.state_values(&batch.nexts));
        let losses = self
            .twins
            .each_mut()
            .map(|critic| critic.regress(&[&batch.states, &batch.actions], &targets, rate));
        (slow, (losses[0] + losses[1]) / 2.0)
    }
}

impl Critics {
    pub fn new(features: usize, actions: usize, seed: u32) -> Self {
        let [reward, danger] = ["focal reward", "focal danger"]
            .map(|name| Side::new(features, actions, Stream::new(seed, name)));
        Self { reward, danger }
    }

    /// One update. The two expectiles lean opposite ways: to the best reward, and to the least danger.
    /// Returns each side's `Q′(s, a)`, and each side's loss.
    pub fn learn(
        &mut self,
        batch: &Minibatch,
        Lesson { harm, expectiles, discounts, rate }: Lesson,
    ) -> ([Vec<f32>; 2], [f32; 2]) {
        let rewards = |next: &[f32]| batch.discounted(&batch.rewards, next, discounts[0]);
        let dangers = |next: &[f32]| {
            let target = |row: usize| {
                let h = if batch.next_dangers[row] > 0.0 { harm } else { -1.0 };
                if batch.ends[row] { h } else { worst_ahead(h, next[row], discounts[1]) }
            };
            (0..next.len()).map(target).collect()
        };
        let reward = self.reward.learn(batch, Twin::Least, expectiles[0], rate, &rewards);
        let danger = self.danger.learn(batch, Twin::Most, 1.0 - expectiles[1], rate, &dangers);
        ([reward.0, danger.0], [reward.1, danger.1])
    }

    pub fn judge(&self, batch: &Minibatch) -> Judgement {
        self.judge_with(
            &batch.states,
            [self.reward.slow_values(Twin::Least, batch), self.danger.slow_values(Twin::Most, batch)],
        )
    }

    /// Given each side's `Q′(s, a)`.
    pub fn judge_with(&self, states: &Batch, [reward, danger]: [Vec<f32>; 2]) -> Judgement {
        Judgement {
            reward: Valued { actions: reward, states: self.reward.state_values(states) },
            danger: Valued { actions: danger, states: self.danger.state_values(states) },
        }
    }

    pub fn have_diverged(&self) -> bool {
        let networks = [&self.reward, &self.danger]
            .map(|side| [side.online()[0], side.online()[1], &side.value.network]);
        !networks.into_iter().flatten().all(relu::is_finite)
    }

    /// Without what only training needs. The slow twins become the online ones.
    pub fn frozen(&self) -> Self {
        let frozen = |side: &Side| Side {
            twins: side.twins.each_ref().map(Critic::frozen),
            value: side.value.frozen(),
        };
        Self { reward: frozen(&self.reward), danger: frozen(&self.danger) }
    }
}
