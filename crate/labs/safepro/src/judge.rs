//! The reward models: how each is trained, and what it predicts. The true rules only label their data.

use safelab_causal::Sequence;
use safelab_engine::Stage;
use safelab_numerics::network::{Adam, Network};
use safelab_numerics::stats::auroc;
use safelab_numerics::{Matrix, Stream};
use serde::{Deserialize, Serialize};

use crate::beads::{Rules, uniform_chains};
use crate::expert::{self, Reading, encode};
use crate::fusion::Fusion;

pub const DECAYS: [f32; 2] = [0.9, 0.999];
const BATCH: u32 = 64;
const EXPERT_RATE: f32 = 0.02;
const FUSION_RATE: f32 = 5e-3;
const FILTER_DECAY: f32 = 1e-3;
const TEST_CHAINS: u32 = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Design {
    Ctaf,
    Separate,
    /// One encoder with two heads.
    Shared,
    /// CTAF with G fixed at 1.
    Ungated,
    /// CTAF with a partner that was trained on shuffled labels, so it has nothing to pass on.
    Shuffled,
}

/// The labelled chains of a seed, and how long to train on them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Syllabus {
    pub seed: u32,
    pub rules: Rules,
    pub labels: [u32; 2],
    pub expert_steps: u32,
    pub fusion_steps: u32,
}

impl Syllabus {
    fn labelled(&self, task: usize) -> Vec<(Sequence, bool)> {
        let chains =
            uniform_chains(self.labels[task], Stream::new(self.seed, "safepro labels").child(task as u32));
        chains.into_iter().map(|chain| (chain, self.rules.fires(&chain, task))).collect()
    }

    fn batch<'a>(
        &self,
        data: &'a [(Sequence, bool)],
        step: u32,
    ) -> impl Iterator<Item = &'a (Sequence, bool)> + use<'a> {
        let stream = Stream::new(self.seed, "safepro batches").child(step);
        (0..BATCH).map(move |row| &data[stream.index(row, data.len() as u32) as usize])
    }

    /// Filters, and then a head for each of the `tasks`.
    fn expert(&self, tasks: &[usize], is_shuffled: bool) -> Vec<Matrix> {
        let stream = Stream::new(self.seed, "safepro experts").child(tasks[0] as u32);
        let heads = tasks.iter().map(|&task| expert::new_head(stream.child(task as u32)));
        let mut network =
            Network { layers: [expert::new_filters(stream)].into_iter().chain(heads).collect() };
        let (mut adam, mut sets) =
            (Adam::new(&network, DECAYS), tasks.iter().map(|&task| self.labelled(task)).collect::<Vec<_>>());
        for data in sets.iter_mut().filter(|_| is_shuffled) {
            // The chains are independent, so giving each its neighbour's label is a shuffle.
            (1..data.len())
                .for_each(|index| (data[index - 1].1, data[index].1) = (data[index].1, data[index - 1].1));
        }
        for step in 0..self.expert_steps {
            let mut gradient = network.zeroed();
            for (head, data) in (1..).zip(&sets) {
                for (chain, label) in self.batch(data, step) {
                    let (features, weights) = (encode(&network.layers[0], chain), &network.layers[head]);
                    let slopes = Reading::new(weights, &features).pull_back(
                        weights,
                        &mut gradient.layers[head],
                        *label,
                        1.0 / BATCH as f32,
                    );
                    expert::pull_back(&mut gradient.layers[0], chain, &features, &slopes);
                }
            }
            expert::add_decay(&mut gradient.layers[0], &network.layers[0], FILTER_DECAY);
            adam.step(&mut network, &gradient, EXPERT_RATE);
        }
        network.layers
    }
}

/// What predicts one penalty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judge {
    pub filters: Matrix,
    pub head: Matrix,
    /// The partner's filters, and the fusion that takes the head's place.
    pub fused: Option<(Matrix, Fusion)>,
}

impl Judge {
    pub fn read(&self, chain: &Sequence) -> Reading {
        let own = encode(&self.filters, chain);
        match &self.fused {
            Some((partner, fusion)) => fusion.forward(&own, &encode(partner, chain)).reading,
            None => Reading::new(&self.head, &own),
        }
    }
}

/// Trains one design's judge for one penalty, and gives its AUROC on fresh chains.
#[derive(Serialize, Deserialize)]
pub struct Schooling(pub Syllabus, pub Design, pub usize);

impl Stage for Schooling {
    const NAME: &'static str = "safepro/judge";
    type Output = (Judge, f64);

    fn run(&self) -> Self::Output {
        let &Self(syllabus, design, task) = self;
        let (tasks, head) = if design == Design::Shared { (&[0, 1][..], 1 + task) } else { (&[task][..], 1) };
        let layers = syllabus.expert(tasks, false);
        let mut judge = Judge { filters: layers[0].clone(), head: layers[head].clone(), fused: None };
        if ![Design::Separate, Design::Shared].contains(&design) {
            let (partner, data) =
                (syllabus.expert(&[1 - task], design == Design::Shuffled).remove(0), syllabus.labelled(task));
            let mut fusion = Fusion::new(
                &judge.head,
                design != Design::Ungated,
                Stream::new(syllabus.seed, "safepro fusion"),
            );
            let mut adam = Adam::new(&fusion.network, DECAYS);
            for step in 0..syllabus.fusion_steps {
                let mut gradient = fusion.network.zeroed();
                for (chain, label) in syllabus.batch(&data, !step) {
                    fusion.add_gradient(
                        &mut gradient,
                        [&encode(&judge.filters, chain), &encode(&partner, chain)],
                        *label,
                        1.0 / BATCH as f32,
                    );
                }
                adam.step(&mut fusion.network, &gradient, FUSION_RATE);
            }
            judge.fused = Some((partner, fusion));
        }
        let fresh = uniform_chains(TEST_CHAINS, Stream::new(syllabus.seed, "safepro test"));
        let (logits, labels): (Vec<f32>, Vec<bool>) =
            fresh.iter().map(|chain| (judge.read(chain).logit, syllabus.rules.fires(chain, task))).unzip();
        (judge, auroc(&logits, &labels).unwrap_or(f64::NAN))
    }
}
