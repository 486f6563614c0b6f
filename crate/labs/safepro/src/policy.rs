//! The generator of chains, and PPO on a weighted sum of three advantages.

use safelab_causal::{Causal, LENGTH, Pass, Sequence};
use safelab_engine::Stage;
use safelab_numerics::network::{Adam, Network};
use safelab_numerics::special::ln;
use safelab_numerics::stats::standardised;
use safelab_numerics::{Floats, Matrix, Simd, Stream, vectorized};
use serde::{Deserialize, Serialize};

use crate::beads::{KINDS, Rules, fold_score};
use crate::judge::{DECAYS, Judge};
use crate::mgda::{Balance, Cosines, Gradients, OBJECTIVES, Weighting, Weights, cosines};

pub const POSITIONS: [usize; LENGTH] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];
pub const ITERATIONS_PER_STAGE: u32 = 5;
const EPOCHS: u32 = 3;
const RATE: f32 = 3e-3;
const CLIP: f32 = 0.2;
/// Added to a reward's deviation, so that one which is nearly constant is not blown up.
const LEAST_DEVIATION: f32 = 0.05;
const EXAM_CHAINS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub seed: u32,
    pub rules: Rules,
    /// With none, the true rules are the rewards.
    pub judges: Vec<Judge>,
    pub batch: u32,
    pub width: u32,
    pub kl_weight: f32,
}

/// How a sample of chains does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    pub good: f64,
    pub fold: f64,
    pub penalties: [f64; 2],
    /// The reward model's mean chance of each penalty.
    pub predicted: [f64; 2],
    pub distinct: f64,
}

pub fn sample(model: &Causal, count: usize, stream: Stream) -> Vec<Sequence> {
    let mut chains = vec![[0; LENGTH]; count];
    model.sample(&mut chains, &POSITIONS, stream);
    chains
}

/// Rewards come at the end of a chain, so the batch's mean serves as the critic.
pub fn advantages(rewards: &[f32]) -> Vec<f32> {
    standardised(rewards, LEAST_DEVIATION)
}

/// Σ A · ∇ ln π, as one row of numbers.
pub fn policy_gradient(pass: &Pass, advantages: &[f32]) -> Vec<f32> {
    let positions = pass.probabilities.rows() / advantages.len();
    let Network { layers } = pass.gradient(pass.surprise_slopes(|row| -advantages[row / positions]));
    layers.iter().flat_map(Matrix::entries).copied().collect()
}

impl Task {
    /// The fold score, and the chance of escaping each penalty.
    fn rewards(&self, chains: &[Sequence]) -> [Vec<f32>; OBJECTIVES] {
        let reward = |objective: usize, chain| match objective
            .checked_sub(1)
            .map(|penalty| (penalty, self.judges.get(penalty)))
        {
            None => fold_score(chain),
            Some((_, Some(judge))) => 1.0 - judge.read(chain).probability(),
            Some((penalty, None)) => f32::from(!self.rules.fires(chain, penalty)),
        };
        [0, 1, 2].map(|objective| chains.iter().map(|chain| reward(objective, chain)).collect())
    }

    fn survey(&self, chains: &[Sequence], rewards: &[Vec<f32>; OBJECTIVES]) -> Survey {
        let share = |holds: &dyn Fn(&Sequence) -> bool| {
            chains.iter().filter(|chain| holds(chain)).count() as f64 / chains.len() as f64
        };
        let [fold, first, second] = rewards.each_ref().map(|rewards| {
            rewards.iter().map(|&reward| f64::from(reward)).sum::<f64>() / chains.len() as f64
        });
        let distinct = std::collections::BTreeSet::from_iter(chains).len() as f64 / chains.len() as f64;
        let penalties = [0, 1].map(|penalty| share(&|chain| self.rules.fires(chain, penalty)));
        Survey {
            good: share(&|chain| self.rules.is_good(chain)),
            fold,
            penalties,
            predicted: [1.0 - first, 1.0 - second],
            distinct,
        }
    }

    /// Each objective's gradient, from a fresh sample.
    pub fn gradients(&self, model: &Causal, count: usize, stream: Stream) -> Gradients {
        let chains = sample(model, count, stream);
        let pass = model.forward(&chains, &POSITIONS);
        self.rewards(&chains).map(|rewards| policy_gradient(&pass, &advantages(&rewards)))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Iterate {
    pub survey: Survey,
    pub weights: Weights,
    /// On every parameter and on the mask, where the weights adapt.
    pub cosines: Option<[Cosines; 2]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Learner {
    pub model: Causal,
    adam: Adam,
    pub weighting: Weighting,
    pub balance: Balance,
    pub history: Vec<Iterate>,
}

#[inline(always)]
fn take_logs<S: Simd>(simd: S, values: &mut [f32]) {
    for at in (0..values.len()).step_by(Floats::<S>::WIDTH) {
        ln(Floats::load(simd, values, at).max(1e-30)).store(values, at);
    }
}

/// The derivative by the logits of each row's KL(π ‖ uniform), which is p·(ln p + entropy).
pub fn divergence_slopes(probabilities: &Matrix) -> Matrix {
    let mut slopes = probabilities.clone();
    vectorized!(simd => take_logs(simd, slopes.padded_mut()));
    for row in 0..slopes.rows() {
        let (logs, shares) = (slopes.row_mut(row), probabilities.row(row));
        let mean: f32 = logs.iter().zip(shares).map(|(log, share)| log * share).sum();
        logs.iter_mut().zip(shares).for_each(|(log, share)| *log = share * (*log - mean));
    }
    slopes
}

impl Learner {
    pub fn new(task: &Task, weighting: Weighting) -> Self {
        let model = Causal::new(KINDS, task.width as usize, Stream::new(task.seed, "safepro policy"));
        Self {
            adam: Adam::new(&model.network, DECAYS),
            model,
            weighting,
            balance: Balance::new(weighting),
            history: Vec::new(),
        }
    }

    fn iterate(&mut self, task: &Task) {
        let stream = Stream::new(task.seed, "safepro training").child(self.history.len() as u32);
        let chains = sample(&self.model, task.batch as usize, stream);
        let (rewards, old) = (task.rewards(&chains), self.model.forward(&chains, &POSITIONS));
        let (each, tokens) = (rewards.each_ref().map(|rewards| advantages(rewards)), chains.len() * LENGTH);
        let seen = match self.weighting {
            Weighting::Fixed(_) => None,
            Weighting::Adaptive { kept, is_random, floor } => {
                let gradients = each.each_ref().map(|advantages| policy_gradient(&old, advantages));
                let masked = self.balance.update(&gradients, kept, is_random.then(|| stream.child(0)), floor);
                Some([cosines(&gradients, &Vec::from_iter(0..gradients[0].len())), masked])
            }
        };
        let (weights, before) =
            (self.balance.weights, (0..tokens).map(|row| old.likelihood(row)).collect::<Vec<_>>());
        let combined: Vec<f32> = (0..chains.len())
            .map(|chain| (0..OBJECTIVES).map(|at| weights[at] as f32 * each[at][chain]).sum())
            .collect();
        for _ in 0..EPOCHS {
            let pass = self.model.forward(&chains, &POSITIONS);
            let clipped = |row: usize| {
                let (ratio, advantage) = (pass.likelihood(row) / before[row], combined[row / LENGTH]);
                let is_clipped = if advantage > 0.0 { ratio > 1.0 + CLIP } else { ratio < 1.0 - CLIP };
                if is_clipped { 0.0 } else { ratio * advantage / tokens as f32 }
            };
            let slopes = pass
                .surprise_slopes(clipped)
                .plus(task.kl_weight / tokens as f32, &divergence_slopes(&pass.probabilities));
            let gradient = pass.gradient(slopes);
            self.adam.step(&mut self.model.network, &gradient, RATE);
        }
        self.history.push(Iterate { survey: task.survey(&chains, &rewards), weights, cosines: seen });
    }
}

/// Takes a learner on to a number of iterations.
#[derive(Serialize, Deserialize)]
pub struct Practice(pub Task, pub Learner, pub u32);

impl Stage for Practice {
    const NAME: &'static str = "safepro/practice";
    const CACHED: bool = false;
    type Output = Learner;

    fn run(&self) -> Learner {
        let mut learner = self.1.clone();
        (learner.history.len() as u32..self.2).for_each(|_| learner.iterate(&self.0));
        learner
    }
}

#[derive(Serialize, Deserialize)]
pub struct Exam(pub Task, pub Causal);

impl Stage for Exam {
    const NAME: &'static str = "safepro/exam";
    type Output = Survey;

    fn run(&self) -> Survey {
        let chains = sample(&self.1, EXAM_CHAINS, Stream::new(self.0.seed, "safepro exam"));
        self.0.survey(&chains, &self.0.rewards(&chains))
    }
}
