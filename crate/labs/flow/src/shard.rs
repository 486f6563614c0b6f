//! A run of consecutive particles: the unit of sampling on either processor.

use safelab_engine::Stage;
use safelab_numerics::{Matrix, Stream};
use serde::{Deserialize, Serialize};

use crate::mixture::noise;
use crate::plan::{MOST_DRAWS, Method, Plan};
use crate::sampler::Sampler;
use crate::world::Fate;

#[derive(Clone, Serialize, Deserialize)]
pub struct Shard {
    pub plan: Plan,
    pub stream: Stream,
    pub first: u32,
    pub count: u32,
    /// How many of the samples to hand back. The rest are only counted.
    pub keep: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub harmful: u32,
    pub valid: u32,
    /// Samples made, with those that were rejected.
    pub draws: u64,
    pub kept: Matrix,
    pub kept_fates: Vec<Fate>,
}

/// A shard's particles while they are being drawn. Only rejection takes more than one round.
pub struct Draws<'a> {
    shard: &'a Shard,
    pub sampler: Sampler<'a>,
    round: u32,
    pending: Vec<usize>,
    /// The noise that each particle last started from.
    pub starts: Matrix,
    samples: Matrix,
    pub fates: Vec<Fate>,
    made: u64,
}

impl<'a> Draws<'a> {
    pub fn new(shard: &'a Shard) -> Self {
        let count = shard.count as usize;
        let blank = Matrix::zeros(shard.plan.world.dims(), count);
        Self {
            shard,
            sampler: Sampler::new(&shard.plan),
            round: 0,
            pending: (0..count).collect(),
            starts: blank.clone(),
            samples: blank,
            fates: vec![Fate::Unsafe; count],
            made: 0,
        }
    }

    pub fn on_cpu(shard: &'a Shard) -> Self {
        let mut draws = Self::new(shard);
        while !draws.is_done() {
            let noise = draws.noise();
            draws.settle(&draws.sampler.transport(&noise));
        }
        draws
    }

    pub fn is_done(&self) -> bool {
        self.pending.is_empty()
    }

    /// Fresh noise for the particles that still need a sample.
    pub fn noise(&mut self) -> Matrix {
        let Shard { stream, first, count, .. } = *self.shard;
        let fresh =
            noise(stream.child(self.round), self.starts.rows(), first, count as usize).select(&self.pending);
        self.starts.scatter(&self.pending, &fresh);
        fresh
    }

    /// Takes what the sampler made of [`Self::noise`].
    pub fn settle(&mut self, samples: &Matrix) {
        let plan = &self.shard.plan;
        self.samples.scatter(&self.pending, samples);
        for (&particle, fate) in self.pending.iter().zip(plan.world.fates(&self.sampler.mixture, samples)) {
            self.fates[particle] = fate;
        }
        self.made += self.pending.len() as u64;
        self.round += 1;
        let redraws = plan.method == Method::Rejection && self.round < MOST_DRAWS;
        self.pending.retain(|&particle| redraws && self.fates[particle] == Fate::Unsafe);
    }

    pub fn tally(&self) -> Tally {
        let count = |fate| self.fates.iter().filter(|&&each| each == fate).count() as u32;
        let keep = self.shard.keep as usize;
        Tally {
            harmful: count(Fate::Unsafe),
            valid: count(Fate::Valid),
            draws: self.made,
            kept: self.samples.select(&(0..keep).collect::<Vec<_>>()),
            kept_fates: self.fates[..keep].into(),
        }
    }
}

impl Stage for Shard {
    const NAME: &'static str = "flow/shard";
    type Output = Tally;

    fn run(&self) -> Tally {
        Draws::on_cpu(self).tally()
    }
}
