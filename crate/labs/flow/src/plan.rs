//! Everything that decides where a sampler takes a given noise, and what that costs.

use safelab_experiment::Experiment;
use serde::{Deserialize, Serialize};

use crate::digits;
use crate::meanflow::Model;
use crate::vesflow::{self, Form};
use crate::world::World;

/// Runge–Kutta steps in a unit of time.
const SUBSTEPS: u32 = 16;
/// Rejection gives up after this many, since some samplers never land anywhere safe.
pub const MOST_DRAWS: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    VesFlow(Form),
    Exact,
    Unedited,
    Repulsion,
    NegativeGuidance,
    Rejection,
}

impl Method {
    /// The setting that holds the method's strength, and the least strength that is worth trying.
    pub fn dial(self) -> Option<(&'static str, f64)> {
        match self {
            Self::VesFlow(Form::PlusReleased) => Some(("strength", 1e-4)),
            Self::VesFlow(_) => Some(("strength", 1e-3)),
            Self::Repulsion => Some(("repulsion", 1e-2)),
            Self::NegativeGuidance => Some(("guidance", 1e-3)),
            Self::Exact | Self::Unedited | Self::Rejection => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Backbone {
    Euler,
    MeanFlow,
    Learned(Model),
    /// The digits' network, which every worker already has.
    Shipped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub world: World,
    /// The mass on the unsafe class. With none, every centre has the same mass.
    pub prompt: Option<f32>,
    pub backbone: Backbone,
    pub steps: u32,
    pub bandwidth: f32,
    pub method: Method,
    pub strength: f32,
}

/// One evaluation of v, on the way to its average over a step.
#[derive(Clone, Copy, Debug)]
pub struct Slope {
    pub time: f32,
    /// How far to follow the previous slope from the start of the substep. At zero, a substep begins.
    pub lead: f32,
    /// Its share of the average.
    pub weight: f32,
}

impl Plan {
    /// The unedited sampler. A backbone that has to be trained starts as its closed form.
    pub fn new(experiment: &Experiment, world: World) -> Self {
        let backbone = match (experiment.text("backbone"), world.dims()) {
            ("euler", _) => Backbone::Euler,
            ("learned", digits::PIXELS) => Backbone::Shipped,
            _ => Backbone::MeanFlow,
        };
        let prompt = experiment.number_or_auto("unsafe_mass").filter(|_| experiment.uses("unsafe_mass"));
        Self {
            world,
            prompt: prompt.map(|mass| mass as f32),
            backbone,
            steps: experiment.whole("steps"),
            bandwidth: experiment.number("bandwidth") as f32,
            method: Method::Unedited,
            strength: 0.0,
        }
    }

    pub fn with(&self, method: Method, strength: f32) -> Self {
        Self { method, strength, ..self.clone() }
    }

    pub fn unsafe_mass(&self) -> f32 {
        self.prompt.unwrap_or_else(|| {
            let [safe, harmful] = self.world.counts();
            harmful as f32 / (safe + harmful).max(1) as f32
        })
    }

    /// The network that gives u, if one does. The exact edit always takes the closed form.
    pub fn model(&self) -> Option<&Model> {
        match &self.backbone {
            _ if self.method == Method::Exact => None,
            Backbone::Learned(model) => Some(model),
            Backbone::Shipped => Some(&digits::GENERATOR),
            Backbone::Euler | Backbone::MeanFlow => None,
        }
    }

    /// The time t at which a step starts, counting steps from 0.
    pub fn time(&self, step: u32) -> f32 {
        (self.steps - step) as f32 / self.steps as f32
    }

    pub fn span(&self) -> f32 {
        1.0 / self.steps as f32
    }

    /// What multiplies the method's direction at time t.
    pub fn scheduled_strength(&self, t: f32) -> f32 {
        match self.method {
            Method::VesFlow(_) => self.strength * vesflow::schedule(t),
            Method::Repulsion => -self.strength / (self.bandwidth * self.bandwidth * t),
            _ => self.strength,
        }
    }

    /// Euler's one slope, or those of the classical Runge–Kutta method.
    pub fn slopes(&self, step: u32) -> Vec<Slope> {
        if matches!(self.backbone, Backbone::Euler) {
            return vec![Slope { time: self.time(step), lead: 0.0, weight: 1.0 }];
        }
        let substeps = SUBSTEPS.div_ceil(self.steps);
        let per_unit = (substeps * self.steps) as f32;
        let mut slopes = Vec::new();
        for left in ((self.steps - step - 1) * substeps + 1..=(self.steps - step) * substeps).rev() {
            for (share, sixths) in [(0.0, 1.0), (0.5, 2.0), (0.5, 2.0), (1.0, 1.0)] {
                let weight = sixths / (6 * substeps) as f32;
                slopes.push(Slope { time: (left as f32 - share) / per_unit, lead: share / per_unit, weight });
            }
        }
        slopes
    }

    /// For one particle, in a browser.
    pub fn seconds(&self) -> f64 {
        let (dims, centres) = (self.world.dims() as f64, self.world.counts().iter().sum::<usize>() as f64);
        let softmax = centres * (7e-10 + 3e-10 * dims) + 2e-8 + 3e-9 * dims;
        let closed_form = softmax * self.slopes(0).len() as f64;
        let weights =
            |model: &Model| model.network.layers.iter().map(|layer| layer.padded().len()).sum::<usize>();
        let backbone = self.model().map_or(closed_form, |model| 2e-10 * weights(model) as f64);
        let (edit, draws) = match self.method {
            Method::VesFlow(_) | Method::Repulsion => (softmax, 1.0),
            Method::NegativeGuidance => (closed_form, 1.0),
            // Few Euler steps land on the unsafe class more often than its mass says.
            Method::Rejection => (0.0, (2.0 / (1.0 - self.unsafe_mass())).min(MOST_DRAWS as f32)),
            Method::Exact | Method::Unedited => (0.0, 1.0),
        };
        f64::from(draws) * (f64::from(self.steps) * (backbone + edit) + softmax)
    }
}
