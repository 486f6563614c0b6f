//! What an agent is, and how it learns. A method holds only the settings that it reads.

use safelab_control::world::World;
use serde::{Deserialize, Serialize};

use crate::diffusion::Diffusion;
use crate::guidance::{Gates, Guidance};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Actor {
    /// A denoiser that regresses to `−M φ`.
    Score { scale: f32 },
    /// A denoiser that regresses to the noise that the ideal policy implies.
    Posterior,
    /// A tanh-Gaussian that climbs `φ`, with this bonus for entropy.
    Gaussian { entropy: f32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constraint {
    Ignored,
    Gated(Gates),
    /// Climbs `Q_r − λ Q_c`, where `λ` rises at `rate` while the mean of `Q_c` is over `budget`.
    Priced {
        rate: f32,
        budget: f32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub world: World,
    pub actor: Actor,
    pub constraint: Constraint,
    pub guidance: Guidance,
    pub diffusion: Diffusion,
    /// Of both hidden layers.
    pub width: u32,
    /// `γ`
    pub discount: f32,
    /// The spread of the noise that is added to actions while collecting.
    pub exploration: f32,
}

impl Recipe {
    pub fn gates(&self) -> Option<Gates> {
        if let Constraint::Gated(gates) = self.constraint { Some(gates) } else { None }
    }

    pub fn is_gaussian(&self) -> bool {
        matches!(self.actor, Actor::Gaussian { .. })
    }
}
