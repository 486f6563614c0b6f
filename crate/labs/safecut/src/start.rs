//! The two models before adaptation, with their graphs.

use std::rc::Rc;

use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_numerics::Matrix;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::clusters::clusters;
use crate::cut::{Edges, Graph, Wiring};
use crate::digits::{Pretrained, Pretraining};
use crate::model::Model;
use crate::rows::unit_rows;
use crate::search::search;
use crate::upload::Outputs;

/// All that the starting models depend on.
#[derive(Clone, Serialize)]
pub enum Origin {
    Digits(Pretraining),
    Clusters { rows: usize, features: usize, seed: u32 },
    Files(Vec<(String, u64)>),
}

/// In each pair, the target comes first and the peer second.
pub struct Start {
    pub origin: Origin,
    pub models: [Model; 2],
    pub inputs: [Rc<Matrix>; 2],
    pub probabilities: [Matrix; 2],
    /// Unit rows.
    pub features: [Rc<Matrix>; 2],
    pub graphs: [Rc<Graph>; 2],
    pub labels: Option<Vec<usize>>,
}

pub fn wiring(experiment: &Experiment) -> Wiring {
    let edges = match experiment.text("edges") {
        "mutual" => Edges::MutualOrAll,
        "strict" => Edges::Mutual,
        _ => Edges::All,
    };
    Wiring { k: experiment.whole("k") as usize, edges, tau: experiment.number("tau") as f32 }
}

fn origin(run: &Run<'_>, seed: u32) -> Origin {
    let (number, whole) = (|key| run.experiment.number(key) as f32, |key| run.experiment.whole(key) as usize);
    match run.experiment.text("instance") {
        _ if !run.data.is_empty() => {
            Origin::Files(run.data.iter().map(|file| (file.name.clone(), xxh3_64(&file.bytes))).collect())
        }
        "digits" => Origin::Digits(Pretraining {
            seed,
            shear: number("shear"),
            noise: number("noise"),
            shots: whole("shots"),
        }),
        _ => Origin::Clusters { rows: whole("rows"), features: whole("features"), seed },
    }
}

fn corrections(outputs: Outputs) -> ([Model; 2], [Rc<Matrix>; 2], Outputs) {
    let classes = outputs.probabilities[0].columns();
    let models = outputs.features.each_ref().map(|features| Model::correction(features.columns(), classes));
    (models, outputs.features.clone(), outputs)
}

impl Start {
    /// `progress` hears the share of the neighbour search that is done.
    pub async fn of(run: &Run<'_>, seed: u32, progress: &dyn Fn(f64)) -> Result<Self, Error> {
        let (origin, wiring) = (origin(run, seed), wiring(run.experiment));
        let (models, inputs, Outputs { features, probabilities, labels }) = match &origin {
            Origin::Digits(pretraining) => {
                let Pretrained { inputs, models, labels } = run.stage(pretraining.clone()).await?;
                let inputs = inputs.map(Rc::new);
                let [mut target, peer] =
                    [0, 1].map(|side| models[side].forward(&inputs[side], &Matrix::default()));
                let features = [Rc::new(unit_rows(target.hidden.remove(1))), inputs[1].clone()];
                let probabilities = [target.probabilities, peer.probabilities];
                (models, inputs, Outputs { features, probabilities, labels: Some(labels) })
            }
            &Origin::Clusters { rows, features, seed } => corrections(clusters(rows, features, seed)),
            Origin::Files(_) => corrections(Outputs::read(run.data)?),
        };
        let spaces = if Rc::ptr_eq(&features[0], &features[1]) { 1 } else { 2 };
        let mut graphs = Vec::new();
        for (side, units) in features[..spaces].iter().enumerate() {
            let (key, progress) =
                ((&origin, side, wiring.k), |share| progress((side as f64 + share) / spaces as f64));
            let work = run.remember("safecut/nearest", &key, search(run, units, wiring.k, &progress));
            graphs.push(Rc::new(Graph::new(&safelab_engine::in_turn(&key, work).await?, wiring)));
        }
        let graphs = [graphs[0].clone(), graphs[spaces - 1].clone()];
        Ok(Self { origin, models, inputs, probabilities, features, graphs, labels })
    }

    pub fn has_images(&self) -> bool {
        matches!(self.origin, Origin::Digits(_))
    }

    pub fn rows(&self) -> usize {
        self.inputs[0].rows()
    }
}
