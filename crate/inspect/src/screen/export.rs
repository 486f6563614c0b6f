//! The filtered rows as CSV, and chosen instances as a page of their own.

use super::{Frame, Selection};
use crate::html::escape;
use crate::run::Run;
use crate::{Session, View};

/// Figures in an excerpt are laid out for a phone.
const EXCERPT_WIDTH: f32 = 330.0;

/// A spreadsheet would run text that starts like a formula.
fn inert(text: &str) -> String {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text.into() }
}

pub fn csv(Selection { sheet, rows, .. }: &Selection) -> String {
    let names =
        sheet.labels.iter().map(|column| &*column.0).chain(sheet.numbers.iter().map(|column| &*column.0));
    let header: Vec<String> = ["id", "summary"].into_iter().chain(names).map(inert).collect();
    let record = |&row: &usize| {
        let texts = [sheet.id(row), sheet.summary(row)]
            .into_iter()
            .chain(sheet.labels.iter().map(|(_, labels)| labels.get(row)));
        let numbers = sheet
            .numbers
            .iter()
            .map(|(name, _)| sheet.numbers(name).get(row).map_or(String::new(), |value| value.to_string()));
        texts.map(inert).chain(numbers).collect()
    };
    // The byte-order mark makes Excel read UTF-8.
    let mut writer = csv::Writer::from_writer("\u{FEFF}".as_bytes().to_vec());
    for record in [header].into_iter().chain(rows.iter().map(record)) {
        writer.write_record(record).expect("rows of one length can be written to memory");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into()
}

impl Session {
    pub(super) fn excerpt(&self, run: &Run, ids: &[String], view: &View) -> String {
        let mut html = Frame { width: EXCERPT_WIDTH, is_dark: false }.html();
        html.markup(&format!("<h1>{}</h1>", escape(&run.name)));
        let rows: Vec<usize> = ids.iter().filter_map(|id| run.sheet.find(id)).collect();
        html.note(&format!(
            "{} of {} instances of {}, from safelab's inspector.",
            rows.len(),
            run.sheet.len(),
            self.benchmark(run.benchmark).name()
        ));
        for row in rows {
            html.markup(r#"<section class="card">"#);
            self.show(run, row, view, &mut html);
            html.markup("</section>");
        }
        html.text
    }
}
