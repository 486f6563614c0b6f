//! Two runs on the same instances: what flipped, and a paired test.

use safelab_figure::number;

use crate::filter::equals;
use crate::html::{Cell, Html};
use crate::run::Run;
use crate::sheet::Sheet;
use crate::statistics::{Estimate, sign_test};

const SAME: &str = "same";
const ALONE: &str = "only in this run";

/// The run's sheet, with a column `change` that reads "the rival's verdict → this run's".
pub fn with_changes(run: &Run, rival: &Run) -> Sheet {
    let mut sheet = run.sheet.clone();
    for row in 0..sheet.len() {
        let now = run.sheet.label(row, "verdict");
        let change = match rival.sheet.find(run.sheet.id(row)).map(|row| rival.sheet.label(row, "verdict")) {
            Some(before) if before == now => SAME.into(),
            Some(before) => format!("{before} → {now}"),
            None => ALONE.into(),
        };
        sheet.cells(row).label("change", &change);
    }
    sheet
}

pub fn show(run: &Run, rival: &Run, html: &mut Html) {
    html.heading(&format!("From {} to {}", rival.name, run.name));
    let rows = run.scores.iter().filter(|score| score.is_mean()).filter_map(|score| {
        let differences = run.differences(rival, &score.column);
        let estimate = Estimate::mean(&differences)?;
        let show = |value: f64| {
            if score.is_rate { format!("{} points", number(100.0 * value)) } else { number(value) }
        };
        let interval =
            estimate.interval.map_or(String::new(), |[low, high]| format!("{} to {}", show(low), show(high)));
        let [ups, downs] =
            [1.0, -1.0].map(|sign| differences.iter().filter(|&&each| sign * each > 1e-12).count());
        let counts = [estimate.n, ups, downs].map(|count| Cell::from(count.to_string()));
        let start = [Cell::from(&score.name), Cell::from(show(estimate.value)).aside(&interval)];
        Some(start.into_iter().chain(counts).chain([number(sign_test(ups, downs)).into()]).collect())
    });
    html.table(&["Score", "Change", "Tasks", "Up", "Down", "p"], rows.take(6));
    let sheet = with_changes(run, rival);
    let changes = sheet.groups("change", &sheet.all());
    let absent = rival.sheet.len() + changes.get(ALONE).map_or(0, Vec::len) - sheet.len();
    html.note(&format!(
        "Paired by task, with a 95% interval; p is from the exact sign test, which for pass and fail is McNemar's. Instances only in {}: {absent}.",
        rival.name
    ));
    let row = |(change, rows): (&str, Vec<usize>)| {
        vec![Cell::from(change).filters(&equals("change", change)), rows.len().to_string().into()]
    };
    html.table(&["What flipped", "Instances"], changes.into_iter().map(row));
}
