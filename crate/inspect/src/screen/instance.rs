//! One instance: its verdict and rule, its benchmark's view of it, and the record itself.

use safelab_figure::number;

use super::Frame;
use crate::benchmarks::Instance;
use crate::html::{Cell, Html, escape};
use crate::input::Blob;
use crate::run::Run;
use crate::{Session, View};

impl Session {
    pub(super) fn instance(&self, run: &Run, rival: Option<&Run>, view: &View, frame: Frame) -> String {
        let mut html = frame.html();
        if let Some(row) = run.sheet.find(view.get("item")) {
            self.show(run, row, view, &mut html);
            if let Some((rival, row)) =
                rival.and_then(|rival| Some((rival, rival.sheet.find(view.get("item"))?)))
            {
                let title =
                    format!("The same instance in {}: {}", rival.name, rival.sheet.label(row, "verdict"));
                html.folded(&title, |html| self.show(rival, row, view, html));
            }
        }
        html.text
    }

    pub(super) fn show(&self, run: &Run, row: usize, view: &View, html: &mut Html) {
        let (sheet, verdict) = (&run.sheet, run.sheet.label(row, "verdict"));
        html.markup(&format!("<header><h2>{}</h2>", escape(sheet.id(row))));
        if !verdict.is_empty() {
            html.badge(sheet.tone(verdict), verdict);
        }
        html.markup("</header>");
        html.note(sheet.label(row, "rule"));
        let document = sheet.body(row).map(Blob::document).unwrap_or_default();
        if sheet.body(row).is_some() && !document.root().exists() {
            html.note(
                "The record could not be read again. The file may have changed or moved; open it afresh.",
            );
        }
        let labels = sheet.labels.iter().filter(|column| !["verdict", "rule"].contains(&column.0.as_str()));
        let labels = labels.map(|(name, labels)| (name, labels.get(row).to_string()));
        let numbers = sheet
            .numbers
            .iter()
            .map(|(name, _)| (name, sheet.numbers(name).get(row).map_or(String::new(), number)));
        let facts: Vec<Vec<Cell>> = labels
            .chain(numbers)
            .filter(|fact| !fact.1.is_empty())
            .map(|(name, value)| vec![name.into(), value.into()])
            .collect();
        html.folded(&format!("Its {} columns", facts.len()), |html| html.table(&["Column", "Value"], facts));
        self.benchmark(run.benchmark).show(
            &Instance { run, row, json: document.root() },
            &self.context(view),
            html,
        );
        if document.root().exists() {
            html.folded("The record", |html| html.value(document.root()));
        }
    }
}
