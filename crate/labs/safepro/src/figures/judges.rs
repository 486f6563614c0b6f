//! The reward models compared, and CTAF at work on one chain.

use safelab_experiment::Experiment;
use safelab_figure::{Axis, Control, Figure, Ink, Mark, Panel, Raster, number, percent};
use safelab_numerics::{Matrix, Stream, stats};

use super::named;
use crate::beads::uniform_chains;
use crate::expert::{Reading, encode};
use crate::judge::Judge;
use crate::policy::Task;
use crate::study::DESIGNS;

const MOST_SEEDS: usize = 20;
const EXAMPLES: usize = 12;

pub fn judges(aurocs: &[Vec<f64>]) -> Figure {
    if aurocs.is_empty() {
        return Figure::new("judges", Vec::new());
    }
    let names = DESIGNS.map(|design| if design.1 == "ctaf" { design.2 } else { design.1 });
    let mut panel =
        Panel::new("", named("reward model", names), Axis::linear("AUROC on penalty 2")).aspect(0.8);
    for row in aurocs.iter().take(MOST_SEEDS) {
        let points: Vec<_> = row[..DESIGNS.len()]
            .iter()
            .zip(0u8..)
            .map(|(&auroc, place)| [f32::from(place) + 0.5, auroc as f32])
            .collect();
        panel.marks.insert(0, Mark::line(Ink::Muted, points.clone()).size(1.0).opacity(0.4));
        panel.add(Mark::dots(Ink::Text, points).size(3.5));
    }
    let mean = |place: usize| number(stats::mean(&aurocs.iter().map(|row| row[place]).collect::<Vec<_>>()));
    let means: Vec<String> =
        DESIGNS.iter().enumerate().map(|(place, design)| format!("{} {}", design.2, mean(place))).collect();
    let notes = vec![format!(
        "Means: {}. On penalty 1, CTAF has {} and the separate expert {}.",
        means.join(", "),
        mean(5),
        mean(6)
    )];
    Figure { notes, ..Figure::new("judges", vec![panel]) }
}

/// A column for each row of the matrix, whose entries lie between 0 and 1.
fn heat_map(title: &str, x: Axis, y: &str, matrix: &Matrix) -> Panel {
    let corner = [matrix.rows(), matrix.columns()].map(|length| length as f32);
    let values = (0..matrix.columns()).flat_map(|column| matrix.column(column)).collect();
    let mut panel = Panel::new(title, x, Axis::linear(y).range(0.0, corner[1])).aspect(0.8);
    let raster = Raster::tinted(Ink::Series(0), matrix.rows(), values, [0.0, 1.0]);
    panel.add(Mark::raster([0.0; 2], corner, raster));
    panel
}

pub fn attention(experiment: &Experiment, task: &Task) -> Figure {
    let Some(Judge { filters, head, fused: Some((partner, fusion)) }) = task.judges.get(1) else {
        return Figure::new("attention", Vec::new());
    };
    let mut chains = uniform_chains(400, Stream::new(task.seed, "safepro attention"));
    chains.retain(|chain| (0..chain.len()).any(|start| task.rules.motif(chain, 0, start) == Some(4)));
    let last = chains.len().min(EXAMPLES) as u32 - 1;
    let value = experiment.view_step("chain", last).unwrap_or(0);
    let (chain, x) = (chains[value as usize], || named("the chain's beads", chains[value as usize]));
    let own = encode(filters, &chain);
    let fused = fusion.forward(&own, &encode(partner, &chain));
    let [alone, together] =
        [&Reading::new(head, &own), &fused.reading].map(|reading| percent(reading.probability().into()));
    let truth = if task.rules.fires(&chain, 1) { "does" } else { "does not" };
    Figure {
        notes: vec![format!(
            "Penalty 2 {truth} fire on this chain. The expert alone gives it {alone}, and with the fusion {together}."
        )],
        controls: vec![Control::scrubber("chain", "Chain", value, last, (value + 1).to_string())],
        ..Figure::new(
            "attention",
            vec![
                heat_map("Attention, from 0 to 1", x(), "partner's position", &fused.attention),
                heat_map("Gates, from 0 to 1", x(), "channel", &fused.gates),
            ],
        )
    }
}
