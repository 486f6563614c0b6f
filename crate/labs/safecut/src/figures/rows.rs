//! The audit of each row, as a table and a file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Attachment, Figure, Table};

use crate::adaptation::adapt;
use crate::cut::fuse;
use crate::gating::Recipe;
use crate::rows::hard_predictions;
use crate::start::Start;

const SHOWN: usize = 8;

enum Column {
    Wholes(Vec<usize>),
    Reals(Vec<f32>),
}

impl Column {
    fn cell(&self, row: usize, digits: usize) -> String {
        match self {
            Self::Wholes(values) => values[row].to_string(),
            Self::Reals(values) => format!("{:.digits$}", values[row]),
        }
    }
}

pub async fn rows(run: &Run<'_>, start: &Start) -> Result<Figure, Error> {
    let (experiment, (method, _, control)) = (run.experiment, run.experiment.viewed_method());
    let recipes = ["unadapted", &method.id].map(|method| Recipe::of(experiment, method));
    let states =
        adapt(run, start, &recipes, experiment.whole("seed"), &|share, _| run.progress(share)).await?;
    let (audit, adapted) = (&states[0], &states[1]);
    let (predictions, fused) =
        (audit.probabilities.each_ref().map(hard_predictions), fuse(&audit.gates, &audit.probabilities));
    let mut columns = vec![("row".to_string(), Column::Wholes((0..start.rows()).collect()))];
    for (side, name) in super::SIDES.into_iter().enumerate() {
        columns.push((name.into(), Column::Wholes(predictions[side].clone())));
        columns
            .push((format!("{name}_cut"), Column::Reals(start.graphs[side].cut_ratios(&predictions[side]))));
        columns.push((format!("{name}_reliability"), Column::Reals(audit.reliabilities[side].clone())));
    }
    columns.push(("gate".into(), Column::Reals(audit.gates.clone())));
    columns.push(("fused".into(), Column::Wholes(hard_predictions(&fused))));
    columns.extend(start.labels.clone().map(|labels| ("label".into(), Column::Wholes(labels))));
    if method.id != "unadapted" && !adapted.has_diverged {
        for (name, probabilities) in super::SIDES.iter().zip(&adapted.probabilities) {
            columns.push((format!("adapted_{name}"), Column::Wholes(hard_predictions(probabilities))));
        }
    }
    // Gates are not negative, so their bits are in their order.
    let mut order: BinaryHeap<_> =
        audit.gates.iter().map(|gate| gate.to_bits()).zip((0..).map(Reverse)).collect();
    let table = Table {
        columns: columns.iter().map(|column| column.0.replace('_', " ")).collect(),
        rows: std::iter::from_fn(|| order.pop())
            .take(SHOWN)
            .map(|(_, Reverse(row))| columns.iter().map(|column| column.1.cell(row, 2)).collect())
            .collect(),
    };
    columns.extend(
        (0..fused.columns())
            .map(|class| (format!("fused_{class}"), Column::Reals(fused.column(class).collect()))),
    );
    let mut file = columns.iter().map(|column| column.0.as_str()).collect::<Vec<_>>().join(",") + "\n";
    for row in 0..start.rows() {
        file += &(columns.iter().map(|column| column.1.cell(row, 6)).collect::<Vec<_>>().join(",") + "\n");
    }
    Ok(Figure {
        table: Some(table),
        notes: adapted
            .has_diverged
            .then(|| "The run diverged, so there are no adapted predictions.".into())
            .into_iter()
            .collect(),
        controls: vec![control],
        files: vec![Attachment::new("rows.csv", "Every row's results", file)],
        ..Figure::new("rows", Vec::new())
    })
}
