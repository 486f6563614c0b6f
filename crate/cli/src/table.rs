//! Reports as text for a terminal.

use comfy_table::{ContentArrangement, Table, TableComponent, presets};
use safelab_experiment::{Experiment, Report};

const WIDTH: u16 = 110;

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_style(TableComponent::HeaderLines, '─');
    table.set_content_arrangement(ContentArrangement::Dynamic).set_width(WIDTH);
    table.set_header(header).add_rows(rows).trim_fmt()
}

pub fn report(experiment: &Experiment, report: &Report) -> String {
    let spec = experiment.spec;
    let mut reasons = Vec::new();
    let mut rows = Vec::new();
    for (method, _) in experiment.methods() {
        let mut row = vec![method.id.clone()];
        for column in &spec.metrics {
            let metric = report.metric(&method.id, &column.id).cloned().unwrap_or_default();
            let (value, spread) = metric.texts(column);
            row.push(format!("{value} {}", spread.unwrap_or_default()).trim_end().into());
            reasons.extend(
                metric.reason.map(|reason| format!("\n – {} has no {}: {reason}.", method.id, column.id)),
            );
        }
        rows.push(row);
    }
    let header: Vec<&str> =
        ["method"].into_iter().chain(spec.metrics.iter().map(|metric| metric.id.as_str())).collect();
    let claims = report
        .claims
        .iter()
        .map(|claim| vec![claim.verdict.word().into(), format!("{}\n{}", claim.text, claim.evidence)]);
    let mut footer = vec![match &report.digest {
        Some(digest) => format!("Ran on the CPU, digest {digest}"),
        None => "Ran on the GPU, so there is no digest".into(),
    }];
    footer.extend(report.fallback.clone());
    footer.extend(
        report.replay.iter().map(|replay| format!("Replay: {}. {}", replay.status.word(), replay.reason)),
    );
    footer.push(format!("Link: {}", report.link));
    [
        format!(
            "{}: means over {} seeds, ± half the 95% interval\n{}",
            spec.title,
            experiment.text("seeds"),
            spec.caveat
        ),
        table(&header, rows) + &reasons.concat(),
        table(&["verdict", "claim"], claims),
        footer.join("\n"),
    ]
    .join("\n\n")
}
