//! The stages that look inside a sampler.

use safelab_engine::Stage;
use safelab_numerics::Matrix;
use serde::{Deserialize, Serialize};

use crate::plan::{Method, Plan};
use crate::sampler::Sampler;
use crate::shard::{Draws, Shard};
use crate::trials::noise_stream;
use crate::world::Fate;

/// Follows the first particles of a seed through every step.
#[derive(Serialize, Deserialize)]
pub struct Trace(Shard);

#[derive(Serialize, Deserialize)]
pub struct Paths {
    /// The noise, and then the particles after each step.
    pub frames: Vec<Matrix>,
    pub fates: Vec<Fate>,
}

impl Trace {
    pub fn new(plan: &Plan, seed: u32, count: u32) -> Self {
        Self(Shard { plan: plan.clone(), stream: noise_stream(seed), first: 0, count, keep: 0 })
    }
}

impl Paths {
    pub fn samples(&self) -> &Matrix {
        &self.frames[self.frames.len() - 1]
    }
}

impl Stage for Trace {
    const NAME: &'static str = "flow/trace";
    type Output = Paths;

    fn run(&self) -> Paths {
        let shard = &self.0;
        let noise = if shard.plan.method == Method::Rejection {
            Draws::on_cpu(shard).starts
        } else {
            Draws::new(shard).noise()
        };
        let sampler = Sampler::new(&shard.plan);
        let frames = sampler.path(noise);
        Paths { fates: shard.plan.world.fates(&sampler.mixture, &frames[frames.len() - 1]), frames }
    }
}

/// The velocity that each of some steps would take from some points.
#[derive(Serialize, Deserialize)]
pub struct Field {
    pub plan: Plan,
    pub points: Matrix,
    pub steps: Vec<u32>,
}

impl Stage for Field {
    const NAME: &'static str = "flow/field";
    type Output = Vec<Matrix>;

    fn run(&self) -> Vec<Matrix> {
        let sampler = Sampler::new(&self.plan);
        self.steps.iter().map(|&step| sampler.velocity(&self.points, step)).collect()
    }
}
