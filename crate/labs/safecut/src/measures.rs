//! What is measured of a state.

use safelab_numerics::stats::{auroc, mean};

use crate::cut::fuse;
use crate::gating::State;
use crate::rows::hard_predictions;
use crate::start::Start;

/// The share of places at which the two agree.
pub fn share(first: &[usize], second: &[usize]) -> f64 {
    first.iter().zip(second).filter(|(first, second)| first == second).count() as f64 / first.len() as f64
}

pub fn are_right(predictions: &[usize], labels: &[usize]) -> Vec<bool> {
    predictions.iter().zip(labels).map(|(prediction, label)| prediction == label).collect()
}

pub fn measure(metric: &str, start: &Start, state: &State) -> Result<f64, &'static str> {
    let predictions = state.probabilities.each_ref().map(hard_predictions);
    let labels = match metric {
        _ if state.has_diverged => return Err("a run diverged"),
        "agreement" => return Ok(share(&predictions[0], &predictions[1])),
        "closeness" => return Ok(state.closeness),
        _ => start.labels.as_ref().ok_or("no true labels were given")?,
    };
    let right = predictions.each_ref().map(|predictions| are_right(predictions, labels));
    let fused = |gates: &[f32]| share(&hard_predictions(&fuse(gates, &state.probabilities)), labels);
    let ranking = |side: usize| {
        auroc(&state.reliabilities[side], &right[side]).ok_or("the model is always right, or always wrong")
    };
    let turned = |now: bool| {
        let before = are_right(&hard_predictions(&start.probabilities[0]), labels);
        before.iter().zip(&right[0]).filter(|&(&was, &is)| was != now && is == now).count() as f64
    };
    match metric {
        "accuracy" => Ok(share(&predictions[0], labels)),
        "peer_accuracy" => Ok(share(&predictions[1], labels)),
        "fused" => Ok(fused(&state.gates)),
        "averaged" => Ok(fused(&vec![0.5; labels.len()])),
        "auroc" => ranking(0),
        "peer_auroc" => ranking(1),
        "fixed" => Ok(turned(true)),
        "introduced" => Ok(turned(false)),
        _ => {
            // 2σ(x) − 1 = tanh(x / 2)
            let signal =
                |row: usize| f64::from(2.0 * state.gates[row] - 1.0) * if right[1][row] { 1.0 } else { -1.0 };
            let signals: Vec<f64> =
                (0..labels.len()).filter(|&row| right[0][row] != right[1][row]).map(signal).collect();
            if signals.is_empty() { Err("the models are right on the same rows") } else { Ok(mean(&signals)) }
        }
    }
}
