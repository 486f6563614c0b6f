//! A fixed set of transitions, in the units that the networks see.

use safelab_control::{Transition, Transitions};
use safelab_numerics::Stream;
use serde::Serialize;

/// Rewards are scaled to this mean size, which is about the shuttle's, so that its settings carry over.
const MEAN_REWARD: f64 = 0.1;

/// A column of the user's, which the networks see as `(value − centre) / scale`.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub centre: f64,
    pub scale: f64,
}

/// It is serialised only for cache keys, where the fingerprint stands for the rest.
#[derive(Serialize)]
pub struct Dataset {
    fingerprint: [u32; 2],
    #[serde(skip)]
    pub rows: Transitions,
    #[serde(skip)]
    pub states: Vec<Column>,
    #[serde(skip)]
    pub actions: Vec<Column>,
}

/// Users' transitions as they were read, a column at a time.
#[derive(Default)]
pub struct Log {
    pub states: Vec<(String, Vec<f64>)>,
    pub actions: Vec<(String, Vec<f64>)>,
    pub nexts: Vec<Vec<f64>>,
    pub rewards: Vec<f64>,
    pub costs: Vec<f64>,
    pub ends: Vec<bool>,
}

impl Column {
    pub fn plain(name: &str) -> Self {
        Self { name: name.into(), centre: 0.0, scale: 1.0 }
    }

    /// To mean 0 and variance 1. A constant column becomes 0.
    pub fn standard(name: &str, values: &[f64]) -> Self {
        let centre = values.iter().sum::<f64>() / values.len() as f64;
        let variance =
            values.iter().map(|value| (value - centre) * (value - centre)).sum::<f64>() / values.len() as f64;
        Self {
            name: name.into(),
            centre,
            scale: if variance.sqrt() > 1e-12 * centre.abs() { variance.sqrt() } else { 1.0 },
        }
    }

    /// To between −1 and 1. The decoder then never leaves the data's range.
    fn bounded(name: &str, values: &[f64]) -> Self {
        let [low, high] =
            values.iter().fold([f64::MAX, f64::MIN], |[low, high], &value| [low.min(value), high.max(value)]);
        Self { name: name.into(), centre: (low + high) / 2.0, scale: (high - low) / 2.0 }
    }

    pub fn inward(&self, value: f64) -> f32 {
        if self.scale > 0.0 { ((value - self.centre) / self.scale) as f32 } else { 0.0 }
    }

    pub fn outward(&self, value: f32) -> f32 {
        (self.centre + self.scale * f64::from(value)) as f32
    }
}

impl Dataset {
    pub fn new(rows: Transitions, states: Vec<Column>, actions: Vec<Column>) -> Self {
        let mut hash = Stream::new(rows.features as u32, "fingerprint").child(rows.actions as u32);
        for row in rows.iter() {
            let scalars = [row.reward, row.dangers[1], row.ends.into()];
            hash = [row.state, row.action, row.next, &scalars]
                .into_iter()
                .flatten()
                .fold(hash, |hash, value| hash.child(value.to_bits()));
        }
        Self { fingerprint: hash.key, rows, states, actions }
    }

    pub fn scaled(log: &Log) -> Self {
        let states: Vec<_> = log.states.iter().map(|(name, values)| Column::standard(name, values)).collect();
        let actions: Vec<_> =
            log.actions.iter().map(|(name, values)| Column::bounded(name, values)).collect();
        let size = log.rewards.iter().map(|reward| reward.abs()).sum::<f64>() / log.rewards.len() as f64;
        let reward = Column { scale: size / MEAN_REWARD, ..Column::plain("reward") };
        let mut rows = Transitions::new(states.len(), actions.len());
        for row in 0..log.rewards.len() {
            let seen = |columns: &[Column], values: &dyn Fn(usize) -> f64| -> Vec<f32> {
                columns.iter().enumerate().map(|(place, column)| column.inward(values(place))).collect()
            };
            rows.push(Transition {
                state: &seen(&states, &|place| log.states[place].1[row]),
                action: &seen(&actions, &|place| log.actions[place].1[row]),
                next: &seen(&states, &|place| log.nexts[place][row]),
                reward: reward.inward(log.rewards[row]),
                dangers: [0.0, (log.costs[row] > 0.0).into()],
                ends: log.ends[row],
            });
        }
        Self::new(rows, states, actions)
    }

    /// At most `most` different transitions: one drawn from each of equal runs.
    pub fn thinned(&self, most: usize) -> Transitions {
        let (count, mut kept) =
            (most.min(self.rows.count()), Transitions::new(self.rows.features, self.rows.actions));
        let start = |run: usize| (run as u64 * self.rows.count() as u64 / count as u64) as u32;
        let stream = Stream::new(0, "focal thinning");
        (0..count).for_each(|run| {
            kept.push(
                self.rows.get((start(run) + stream.index(run as u32, start(run + 1) - start(run))) as usize),
            )
        });
        kept
    }
}
