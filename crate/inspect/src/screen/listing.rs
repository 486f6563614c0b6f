//! The rows that pass the filter, in order.

use std::rc::Rc;

use safelab_figure::number;

use super::{Frame, Row, Rows, charts, compare, rival};
use crate::run::Run;
use crate::sheet::Sheet;
use crate::{Session, View, filter};

pub(crate) struct Selection {
    view: View,
    /// The run's, with a column for what changed if it is being compared.
    pub sheet: Sheet,
    pub rows: Vec<usize>,
    refusal: Option<String>,
}

impl Session {
    /// Kept until the view changes, since scrolling asks for the same rows again and again.
    pub(super) fn select(&mut self, runs: &[Run], run: &Run, view: &View) -> Rc<Selection> {
        let view = view.narrowed(&["run", "against", "q", "sort", "group"]);
        if let Some(selection) = self.selection.as_ref().filter(|selection| selection.view == view) {
            return selection.clone();
        }
        let sheet = rival(runs, run, &view)
            .map_or_else(|| run.sheet.clone(), |rival| compare::with_changes(run, rival));
        let (mut rows, refusal) = match filter::select(&sheet, view.get("q")) {
            Ok(rows) => (rows, None),
            Err(refusal) => (Vec::new(), Some(refusal)),
        };
        filter::sort(&sheet, view.get("sort"), &mut rows);
        filter::sort(&sheet, view.get("group"), &mut rows);
        self.selection.insert(Rc::new(Selection { view, sheet, rows, refusal })).clone()
    }
}

impl Selection {
    pub fn rows(&self, view: &View, start: usize, count: usize) -> Rows {
        let sheet = &self.sheet;
        let row = |&row: &usize| {
            let keys = [view.get("group"), view.get("sort").trim_start_matches('-')]
                .into_iter()
                .filter(|name| *name != "verdict");
            let keys = keys.map(|name| {
                sheet.numbers(name).get(row).map_or_else(|| sheet.label(row, name).into(), number)
            });
            let verdict = sheet.label(row, "verdict");
            Row {
                id: sheet.id(row).into(),
                summary: sheet.summary(row).into(),
                verdict: verdict.into(),
                tone: sheet.tone(verdict),
                keys: keys.filter(|key| !key.is_empty()).collect::<Vec<_>>().join(" · "),
            }
        };
        Rows {
            total: sheet.len(),
            matched: self.rows.len(),
            start,
            rows: self.rows.iter().skip(start).take(count).map(row).collect(),
            position: sheet
                .find(view.get("item"))
                .and_then(|open| self.rows.iter().position(|&row| row == open)),
            refusal: self.refusal.clone(),
        }
    }

    /// The run's main scores within each group, as HTML.
    pub fn groups(&self, run: &Run, view: &View) -> String {
        let mut html = Frame { width: 0.0, is_dark: false }.html();
        let defined =
            run.measures().filter(|(score, measure)| measure.value.is_some() && score.id != "instances");
        let scores: Vec<_> = defined.map(|(score, _)| score).take(5).collect();
        charts::groups_table(&self.sheet, &self.rows, view.get("group"), &scores, view.get("q"), &mut html);
        html.text
    }
}
