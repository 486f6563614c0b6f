//! What each actor minimises. FOCAL differs from the others only here.

use safelab_control::Batch;
use safelab_control::critic::{Graded, Twin};
use serde::{Deserialize, Serialize};

use crate::critics::{Cell, Critics, Judgement};
use crate::cvae::Terms;

/// The largest weight that AWR gives, in set F and in set I.
pub const WEIGHT_CAPS: [f32; 2] = [100.0, 150.0];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Objective {
    /// `1_F (B − λ_r Q_r(s, â)) + 1_I (B + λ_h Q_h(s, â))`, with `α_r` and `α_h`.
    /// Without the partition, every transition gets `B` and both critics.
    Focal {
        alphas: [f32; 2],
        partition: bool,
    },
    /// Advantage-weighted regression, with these inverse temperatures in set F and in set I.
    Weighted {
        sharpness: [f32; 2],
    },
    Cloning,
}

/// `λ = α / mean |Q|`, a constant in the backward pass.
pub fn multiplier(alpha: f32, critic: &Graded) -> f32 {
    alpha / (critic.values.iter().map(|value| value.abs()).sum::<f32>() / critic.values.len() as f32 + 1e-5)
}

/// `exp(exponent)`, up to `cap`.
pub fn weight(exponent: f32, cap: f32) -> f32 {
    libm::expf(exponent.clamp(-40.0, 40.0)).clamp(0.0, cap)
}

/// AWR's weight for each transition.
pub fn weights(judgement: &Judgement, sharpness: [f32; 2]) -> Vec<f32> {
    let of_row = |row| match judgement.cell(row) {
        Cell::Feasible => weight(sharpness[0] * judgement.reward.advantage(row), WEIGHT_CAPS[0]),
        Cell::Infeasible => weight(-sharpness[1] * judgement.danger.advantage(row), WEIGHT_CAPS[1]),
        Cell::BadAction | Cell::Disputed => 0.0,
    };
    (0..judgement.reward.states.len()).map(of_row).collect()
}

impl Objective {
    /// `judgement` is of the data's own actions, and `rebuilt` is `â`.
    pub fn terms(&self, critics: &Critics, judgement: &Judgement, states: &Batch, rebuilt: &Batch) -> Terms {
        let is_kept = |row| matches!(judgement.cell(row), Cell::Feasible | Cell::Infeasible);
        let kept: Vec<f32> = (0..states.count()).map(|row| is_kept(row).into()).collect();
        let (all, pull) = (vec![1.0; states.count()], Batch::zeros(rebuilt.features(), rebuilt.count()));
        match *self {
            Self::Cloning => Terms { error: all.clone(), kl: all, pull },
            Self::Weighted { sharpness } => Terms { error: weights(judgement, sharpness), kl: kept, pull },
            Self::Focal { alphas, partition } => {
                let reward = Twin::Least.graded(critics.reward.online(), states, rebuilt);
                let danger = Twin::Most.graded(critics.danger.online(), states, rebuilt);
                let lambdas = [multiplier(alphas[0], &reward), multiplier(alphas[1], &danger)];
                let pull = reward.slopes.map(|axis, row, slope| {
                    let [seek, avoid] = [-lambdas[0] * slope, lambdas[1] * danger.slopes.at(axis, row)];
                    match judgement.cell(row) {
                        _ if !partition => seek + avoid,
                        Cell::Feasible => seek,
                        Cell::Infeasible => avoid,
                        Cell::BadAction | Cell::Disputed => 0.0,
                    }
                });
                let used = if partition { kept } else { all };
                Terms { error: used.clone(), kl: used, pull }
            }
        }
    }
}
