//! Figures and tables that several benchmarks share.

use safelab_figure::{Anchor, Axis, Ink, Mark, Panel};

use crate::filter::equals;
use crate::html::{Cell, Html};
use crate::run::Run;
use crate::score::{Measure, Score};
use crate::sheet::Sheet;

const MOST_BARS: usize = 24;

/// A part of a stacked bar: its name in the legend, and its ink.
pub type Layer<'a> = (&'a str, Ink);

/// A bar for each name, made of one share for each layer.
pub fn stacked_shares(title: &str, bars: &[(String, Vec<f64>)], layers: &[Layer]) -> Panel {
    let count = bars.len().clamp(1, MOST_BARS) as f32;
    let (x, y) = (Axis::linear("Share (%)").range(0.0, 100.0), Axis::linear("").range(0.0, count));
    let mut panel = Panel::new(title, x, y).aspect(0.085 * count.max(2.0));
    for (index, (name, shares)) in bars.iter().take(MOST_BARS).enumerate() {
        let (bottom, mut left) = (count - 1.0 - index as f32, 0.0);
        panel.add(Mark::text(Ink::Text, [1.0, bottom + 0.72], Anchor::Start, name));
        for (share, (label, ink)) in shares.iter().zip(layers) {
            let right = left + 100.0 * *share as f32;
            panel.add(Mark::rectangle(*ink, [left, bottom + 0.08], [right, bottom + 0.46]).label(*label));
            left = right;
        }
    }
    panel
}

fn cell(measure: &Measure) -> Cell {
    Cell::from(measure.value_text()).aside(&measure.interval_text())
}

pub fn runs_table(runs: &[&Run], ids: &[String], html: &mut Html) {
    let names =
        ids.iter().map(|id| runs.iter().find_map(|run| run.score(id)).map_or("", |score| &score.name));
    let row = |run: &&Run| {
        let value = |id: &String| match run.measures().find(|(score, _)| score.id == *id) {
            Some((score, measure)) => {
                cell(measure).sets(&[("run", &run.name), ("q", &score.filter), ("item", "")])
            }
            None => "–".into(),
        };
        [Cell::from(&run.name)].into_iter().chain(ids.iter().map(value)).collect()
    };
    html.table(&["Run"].into_iter().chain(names).collect::<Vec<_>>(), runs.iter().map(row));
}

/// Scores within each value of a label. Each cell narrows the filter `within` to its instances.
pub fn groups_table(
    sheet: &Sheet,
    rows: &[usize],
    label: &str,
    scores: &[&Score],
    within: &str,
    html: &mut Html,
) {
    let row = |(value, rows): (&str, Vec<usize>)| {
        let filter = format!("{within} {}", equals(label, value));
        let measured = scores.iter().map(|score| match score.measure(sheet, &rows) {
            measure if measure.value.is_some() => {
                cell(&measure).filters(format!("{filter} {}", score.filter).trim())
            }
            _ => "–".into(),
        });
        [Cell::from(value).filters(filter.trim()), rows.len().to_string().into()]
            .into_iter()
            .chain(measured)
            .collect()
    };
    let columns: Vec<&str> =
        [label, "Instances"].into_iter().chain(scores.iter().map(|score| score.name.as_str())).collect();
    html.table(&columns, sheet.groups(label, rows).into_iter().map(row));
}
