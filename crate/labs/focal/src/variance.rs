//! How much an actor's gradient shakes when the reward critic is wrong.
//!
//! The batch, its partition, `λ` and the latent noise stay fixed. Each draw adds the smooth error
//! `s √2 cos(ω · [state, action] + b)` to `Q_r`, whose standard deviation is `s`.

use std::f32::consts::{SQRT_2, TAU};

use safelab_control::critic::Twin;
use safelab_control::{Batch, Transitions};
use safelab_engine::Stage;
use safelab_numerics::Stream;
use safelab_numerics::network::Network;
use serde::{Deserialize, Serialize};

use crate::critics::{Cell, Critics};
use crate::cvae::{Cvae, LATENTS, Pass, Terms};
use crate::objective::{WEIGHT_CAPS, multiplier, weight};

pub const SIZES: [f32; 6] = [0.1, 0.2, 0.35, 0.5, 0.7, 1.0];
const FREQUENCY_SPREAD: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Estimator {
    Focal { alpha: f32 },
    Weighted { sharpness: f32, capped: bool },
}

#[derive(Serialize, Deserialize)]
pub struct Shake {
    pub critics: Critics,
    pub actor: Cvae,
    pub batch: Transitions,
    pub estimator: Estimator,
    /// Multiplies every one of [`SIZES`].
    pub scale: f32,
    pub draws: u32,
    pub seed: u32,
}

impl Stage for Shake {
    const NAME: &'static str = "focal/shake";
    /// For each size, the variance summed over the actor's weights. Empty if no transition is in set F.
    type Output = Vec<f64>;

    fn run(&self) -> Vec<f64> {
        // Only set F reads the reward critic, so the rest adds the same to every draw.
        let whole = self.batch.minibatch(0, self.batch.count());
        let (judgement, mut kept) =
            (self.critics.judge(&whole), Transitions::new(self.batch.features, self.batch.actions));
        let rows: Vec<usize> =
            (0..self.batch.count()).filter(|&row| judgement.cell(row) == Cell::Feasible).collect();
        if rows.is_empty() {
            return Vec::new();
        }
        rows.iter().for_each(|&row| kept.push(self.batch.get(row)));
        let (batch, stream) = (kept.minibatch(0, rows.len()), Stream::new(self.seed, "focal errors"));
        let noise = Batch::normal(LATENTS, rows.len(), stream.child(u32::MAX));
        let pass = Pass::new(&self.actor, &batch.states, &batch.actions, &noise);
        let reward = Twin::Least.graded(self.critics.reward.online(), &batch.states, &pass.rebuilt);
        let read_at =
            if let Estimator::Focal { .. } = self.estimator { &pass.rebuilt } else { &batch.actions };
        let inputs = Batch::stack(&[&batch.states, read_at]);

        let mut spreads: [Spread; SIZES.len()] = Default::default();
        for draw in (0..self.draws).map(|draw| stream.child(draw)) {
            let frequencies: Vec<f32> =
                draw.normal_vec(1, inputs.features()).iter().map(|draw| FREQUENCY_SPREAD * draw).collect();
            let angle = |row| {
                frequencies
                    .iter()
                    .enumerate()
                    .fold(TAU * draw.uniform(0), |sum, (at, each)| sum + each * inputs.at(at, row))
            };
            let waves: Vec<(f32, f32)> = (0..rows.len()).map(|row| libm::sincosf(angle(row))).collect();
            for (spread, size) in spreads.iter_mut().zip(SIZES) {
                let height = self.scale * size * SQRT_2;
                let mut terms = Terms {
                    error: vec![1.0; rows.len()],
                    kl: vec![1.0; rows.len()],
                    pull: reward.slopes.map(|_, _, _| 0.0),
                };
                match self.estimator {
                    Estimator::Focal { alpha } => {
                        let (lambda, along) = (multiplier(alpha, &reward), &frequencies[kept.features..]);
                        terms.pull = reward
                            .slopes
                            .map(|axis, row, slope| -lambda * (slope - height * along[axis] * waves[row].0));
                    }
                    Estimator::Weighted { sharpness, capped } => {
                        let cap = if capped { WEIGHT_CAPS[0] } else { f32::MAX };
                        let shaken = |(&row, wave): (&usize, &(f32, f32))| {
                            weight(sharpness * (judgement.reward.advantage(row) + height * wave.1), cap)
                        };
                        terms.error = rows.iter().zip(&waves).map(shaken).collect();
                    }
                }
                spread.add(&pass.gradients(&terms));
            }
        }
        let share = rows.len() as f64 / self.batch.count() as f64;
        spreads.iter().map(|spread| share * share * spread.squares / f64::from(self.draws - 1)).collect()
    }
}

/// Welford's running sum of squared deviations, over every weight.
#[derive(Default)]
struct Spread {
    count: f64,
    means: Vec<f32>,
    squares: f64,
}

impl Spread {
    fn add(&mut self, gradients: &[Network; 2]) {
        let values = [gradients[0].flat(), gradients[1].flat()].concat();
        self.means.resize(values.len(), 0.0);
        self.count += 1.0;
        let (share, mut sums) = (1.0 / self.count as f32, [0.0; 8]);
        for (means, values) in self.means.chunks_exact_mut(8).zip(values.chunks_exact(8)) {
            for ((mean, value), sum) in means.iter_mut().zip(values).zip(&mut sums) {
                let gap = value - *mean;
                *mean += share * gap;
                *sum += f64::from(gap) * f64::from(gap);
            }
        }
        self.squares += sums.iter().sum::<f64>() * (self.count - 1.0) / self.count;
    }
}

/// The log-log slope of the variances, over the sizes from place `first` on.
pub fn slope(variances: &[f64], first: usize) -> Result<f64, &'static str> {
    if variances.is_empty() || !variances.iter().all(|&variance| variance > 0.0 && variance.is_finite()) {
        return Err("no transition is in set F, or the gradient does not depend on the critic");
    }
    let sizes: Vec<f64> = SIZES[first..].iter().map(|&size| libm::log(size.into())).collect();
    Ok(safelab_numerics::stats::slope(
        &sizes,
        &variances[first..].iter().copied().map(libm::log).collect::<Vec<_>>(),
    ))
}
