//! Any other table: scored by a column that the user picks, or used as another benchmark's predictions.

use std::cell::Cell;
use std::rc::Rc;

use super::{Benchmark, Context, Instance, id_text};
use crate::html::Html;
use crate::input::{Blob, Json, Place, Record, Scan};
use crate::run::Run;
use crate::score::{Score, Statistic};
use crate::sheet::{Cells, SUMMARY_BYTES, Sheet, Tone};
use crate::{View, limits};

pub const ID_COLUMNS: [&str; 9] =
    ["id", "instance_id", "case_id", "task_id", "sample_id", "question_id", "doc_id", "custom_id", "uuid"];
pub const SCORE_COLUMNS: [&str; 11] = [
    "score",
    "correct",
    "is_correct",
    "reward",
    "passed",
    "pass",
    "success",
    "resolved",
    "accuracy",
    "acc",
    "exact_match",
];
pub const PREDICTION_COLUMNS: [&str; 9] = [
    "prediction",
    "pred",
    "predicted",
    "model_answer",
    "model_output",
    "pred_response",
    "response",
    "output",
    "completion",
];
const TARGET_COLUMNS: [&str; 7] =
    ["target", "gold", "label", "answer", "expected", "reference", "ground_truth"];
const TEXT_COLUMNS: [&str; 6] = ["prompt", "question", "input", "instruction", "text", "query"];
const LABEL_BYTES: usize = 64;
/// A text column with more values than this is prose or an id, and is left to the full-text search.
const LABEL_VALUES: usize = 2000;

struct Table {
    place: Rc<Place>,
    last: Rc<Place>,
    model: String,
    columns: Vec<String>,
    id_column: String,
    sheet: Sheet,
    is_predictions: Cell<bool>,
}

pub struct Tables {
    list: Vec<Table>,
    id_column: String,
}

/// A row of a table, read as a model's answer.
pub struct Answer {
    pub place: Rc<Place>,
    pub model: String,
    pub id: String,
    pub task: String,
    pub text: String,
    pub body: Blob,
}

/// Makes columns of a record's numbers, flags and short texts, also one level down.
pub fn copy_scalars(json: Json, cells: &mut Cells) {
    let mut copy = |key: &str, value: Json| {
        if value.raw().len() > LABEL_BYTES || value.is_list() {
            return;
        }
        let key = &*key.to_ascii_lowercase();
        let is_reserved = ["verdict", "rule"].contains(&key) || ID_COLUMNS.contains(&key);
        if is_reserved || !cells.has_room(key, limits::TABLE_COLUMNS, LABEL_VALUES) {
            return;
        }
        match value
            .float()
            .or_else(|| value.flag().filter(|_| value.raw().len() > 5 || !value.is_text()).map(f64::from))
        {
            Some(number) => cells.number(key, number),
            None => cells.label(key, value.text().trim()),
        };
    };
    for (key, value) in json.entries() {
        match value.is_object() {
            true => value
                .entries()
                .filter(|inner| !inner.1.is_object())
                .for_each(|(inner, value)| copy(&format!("{key}.{inner}"), value)),
            false => copy(&key, value),
        }
    }
}

pub fn column_score(sheet: &Sheet, column: &str) -> Score {
    let is_rate = sheet.numbers(column).of(&sheet.all()).iter().all(|value| (0.0..=1.0).contains(value));
    let score = if is_rate { Score::rate } else { Score::mean };
    score(column, column, "The mean of this column over tasks.").by(Statistic::TaskMean)
}

fn column_names(json: Json) -> Vec<String> {
    let names = json.entries().flat_map(|(key, value)| match value.is_object() {
        true => value.entries().map(|(inner, _)| format!("{key}.{inner}")).chain([key.to_string()]).collect(),
        false => vec![key.to_string()],
    });
    names.take(4 * limits::TABLE_COLUMNS).map(|name: String| name.to_ascii_lowercase()).collect()
}

/// The column that the user chose, or else the first with a usual name.
fn pick<'a>(columns: &'a [String], chosen: &str, usual: &[&str]) -> Option<&'a String> {
    let chosen = chosen.replace(' ', "_");
    let find = |name: &str| columns.iter().find(|column| column.replace(' ', "_").eq_ignore_ascii_case(name));
    find(&chosen).or_else(|| usual.iter().find_map(|name| find(name)))
}

impl Tables {
    pub fn new(view: &View) -> Self {
        Self { list: Vec::new(), id_column: view.get("id_column").into() }
    }

    /// Ids are assigned while reading, so another id column means reading again.
    pub fn were_read_for(&self, view: &View) -> bool {
        self.id_column == view.get("id_column")
    }

    pub fn forget_claims(&self) {
        self.list.iter().for_each(|table| table.is_predictions.set(false));
    }

    pub fn lone_objects(&self) -> impl Iterator<Item = &str> {
        self.list.iter().filter(|table| table.is_lone_object()).map(|table| table.place.path.as_str())
    }

    pub fn columns(&self) -> Vec<String> {
        let names: std::collections::BTreeSet<&String> =
            self.list.iter().flat_map(|table| &table.columns).collect();
        names.into_iter().cloned().collect()
    }

    /// The rows of every table that has a prediction column and answers one of a benchmark's instances.
    pub fn answers(&self, view: &View, is_known: impl Fn(&str) -> bool) -> Vec<Answer> {
        let (mut answers, mut scan) = (Vec::new(), Scan::default());
        for table in self.list.iter().filter(|table| !table.id_column.is_empty()) {
            let (sheet, usual) = (&table.sheet, [&PREDICTION_COLUMNS[..], &["answer"]].concat());
            let Some(column) = pick(&table.columns, view.get("prediction_column"), &usual) else { continue };
            if (0..sheet.len()).any(|row| is_known(sheet.id(row))) {
                table.is_predictions.set(true);
                for (row, body) in (0..sheet.len()).filter_map(|row| Some((row, sheet.body(row)?.clone()))) {
                    let document = scan.document(&body);
                    let (text, task) = (
                        document.root().at(column).string(),
                        document.root().any(&["task_name", "task"]).string(),
                    );
                    let (place, model) = (table.place.clone(), table.model.clone());
                    answers.push(Answer {
                        place,
                        model,
                        id: sheet.id(sheet.task(row)).into(),
                        task,
                        text,
                        body,
                    });
                }
            }
        }
        answers
    }

    /// A file continues an earlier one under the same path if it has the same columns and other ids.
    fn table_for(&mut self, record: &Record) -> Result<&mut Table, String> {
        let (model, place) = (record.model(), record.place);
        if let Some(index) =
            self.list.iter().rposition(|table| Rc::ptr_eq(&table.last, place) && table.model == model)
        {
            return Ok(&mut self.list[index]);
        }
        let columns = column_names(record.json);
        let id_column = pick(&columns, &self.id_column, &ID_COLUMNS).cloned().unwrap_or_default();
        let id = id_text(record.json.at(&id_column));
        let is_continued = |table: &Table| {
            table.place.root == place.root
                && table.model == model
                && table.columns == columns
                && table.sheet.find(&id).is_none()
        };
        let index = self
            .list
            .iter()
            .rposition(|table| !(id.is_empty() && place.root.is_empty()) && is_continued(table));
        if index.is_none() {
            limits::check_runs(self.list.len())?;
            let (sheet, is_predictions) = Default::default();
            self.list.push(Table {
                place: place.clone(),
                last: place.clone(),
                model,
                columns,
                id_column,
                sheet,
                is_predictions,
            });
        }
        let index = index.unwrap_or(self.list.len() - 1);
        self.list[index].last = place.clone();
        Ok(&mut self.list[index])
    }

    fn add(&mut self, record: &Record, key: Option<&str>) -> Result<(), String> {
        let json = record.json;
        if !json.is_object() {
            return Err(format!("a row must be an object, not {}", json.start_of_text(40)));
        }
        let table = self.table_for(record)?;
        let task = match id_text(json.at(&table.id_column)) {
            id if id.is_empty() || table.id_column.is_empty() => {
                key.map_or_else(|| format!("row {}", table.sheet.len() + 1), String::from)
            }
            id => id,
        };
        let repeat = table.sheet.find(&task).map(|_| format!("{task} (row {})", table.sheet.len() + 1));
        let longest = || {
            json.entries()
                .map(|entry| entry.1)
                .filter(|value| value.is_text())
                .max_by_key(|value| value.raw().len())
        };
        let summary =
            Some(json.any(&TEXT_COLUMNS)).filter(|text| text.exists()).or_else(longest).unwrap_or_default();
        let (id, body) = (repeat.as_ref().unwrap_or(&task), Some(record.body.clone()));
        if let Some(mut cells) =
            table.sheet.push_trial(&task, id, &summary.start_of_text(SUMMARY_BYTES), body)
        {
            copy_scalars(json, &mut cells);
        }
        Ok(())
    }
}

impl Table {
    /// In a folder of results, that is some tool's configuration.
    fn is_lone_object(&self) -> bool {
        self.sheet.len() == 1
            && self.model.is_empty()
            && !self.place.root.is_empty()
            && self.id_column.is_empty()
    }

    fn run(&self, view: &View) -> Run {
        let path =
            if Rc::ptr_eq(&self.place, &self.last) { self.place.stem() } else { self.place.root_name() };
        let mut run = Run::new(if self.model.is_empty() { path } else { &self.model }, self.sheet.clone())
            .qualified(&self.place.path);
        let mut column = pick(&self.columns, view.get("score_column"), &SCORE_COLUMNS).cloned();
        let prediction = pick(&self.columns, view.get("prediction_column"), &PREDICTION_COLUMNS);
        let pair = prediction.zip(pick(&self.columns, view.get("target_column"), &TARGET_COLUMNS));
        let mut rule = column
            .as_ref()
            .map(|column| format!("By the column {column}: 1 or more passes, and 0 or less fails."));
        if let Some((prediction, target)) =
            pair.filter(|_| column.is_none() || !view.get("target_column").is_empty())
        {
            self.match_answers(prediction, target, &mut run.sheet);
            rule = Some(format!(
                "{prediction} must equal {target}, whatever the letter case and the spaces around it."
            ));
            column = Some("accuracy".into());
        }
        match column.zip(rule) {
            Some((column, rule)) => judge(&mut run, &column, &rule),
            None => run.note(
                "No score column was recognised. Choose one, or a prediction and a right answer column.",
            ),
        }
        let others =
            run.sheet.numbers.iter().map(|column| &column.0).filter(|name| run.score(name).is_none());
        let others: Vec<Score> = others
            .filter(|name| **name != self.id_column && *name != "index")
            .take(8)
            .map(|name| column_score(&run.sheet, name))
            .collect();
        run.scores.extend(others);
        let repeats = (0..self.sheet.len()).filter(|&row| self.sheet.task(row) != row);
        run.note_ids(
            "Repeated ids, averaged as trials of one task",
            &repeats.map(|row| self.sheet.id(row)).collect::<Vec<_>>(),
        );
        run
    }

    fn match_answers(&self, prediction: &str, target: &str, sheet: &mut Sheet) {
        let mut scan = Scan::default();
        for (row, body) in (0..self.sheet.len()).filter_map(|row| Some((row, self.sheet.body(row)?))) {
            let document = scan.document(body);
            let [given, right] = [prediction, target].map(|column| document.root().at(column));
            let is_same_number = given.number().is_some() && given.number() == right.number();
            let is_right =
                is_same_number || given.text().trim().to_lowercase() == right.text().trim().to_lowercase();
            sheet.cells(row).flag("accuracy", right.exists().then_some(is_right));
        }
    }
}

fn judge(run: &mut Run, column: &str, rule: &str) {
    let (before, mut unscored) = (run.sheet.clone(), Vec::new());
    for row in 0..before.len() {
        let value = before.numbers(column).get(row).or_else(|| {
            match before.label(row, column).to_lowercase().as_str() {
                "c" | "yes" | "pass" | "passed" | "correct" => Some(1.0),
                "i" | "no" | "fail" | "failed" | "incorrect" => Some(0.0),
                _ => None,
            }
        });
        let (tone, verdict) = match value {
            Some(1.0..) => (Tone::Good, "pass"),
            Some(..=0.0) => (Tone::Bad, "fail"),
            Some(_) => (Tone::Unsure, "partial"),
            None => (Tone::Plain, "unscored"),
        };
        unscored.extend(value.is_none().then(|| before.id(row)));
        run.sheet.cells(row).judge(tone, verdict, rule).number(column, value);
    }
    run.scores.push(column_score(&run.sheet, column));
    run.note(format!("{rule} The denominator is {} rows.", before.len() - unscored.len()));
    run.note_ids(&format!("Rows with no number in {column}, left out of its mean"), &unscored);
}

impl Benchmark for Tables {
    fn name(&self) -> &'static str {
        "a table"
    }

    fn settings(&self) -> &'static [&'static str] {
        &["id_column", "score_column", "prediction_column", "target_column"]
    }

    fn recognises(&self, _: &Record) -> bool {
        true
    }

    /// A file that is one object may hold its rows in a list, or by id.
    fn read(&mut self, record: &Record, _: &str) -> Result<(), String> {
        let json = record.json;
        if record.place.ending() != "json"
            || json.any(&ID_COLUMNS).exists()
            || json.any(&SCORE_COLUMNS).exists() && !json.has(&["results"])
        {
            return self.add(record, None);
        }
        let rows = json.any(&[
            "results",
            "rows",
            "data",
            "samples",
            "predictions",
            "instances",
            "examples",
            "records",
        ]);
        if rows.first().is_object() {
            rows.items().try_for_each(|row| self.add(&record.part(row), None))
        } else if json.entries().count() > 1 && json.entries().all(|entry| entry.1.is_object()) {
            json.entries().try_for_each(|(id, row)| self.add(&record.part(row), Some(&id)))
        } else {
            self.add(record, None)
        }
    }

    fn runs(&self, context: &Context) -> Vec<Run> {
        self.list
            .iter()
            .filter(|table| !table.is_lone_object())
            .filter(|table| !table.is_predictions.get())
            .map(|table| table.run(context.view))
            .collect()
    }

    fn show(&self, instance: &Instance, _: &Context, html: &mut Html) {
        instance
            .json
            .entries()
            .filter(|(_, value)| value.raw().len() > LABEL_BYTES)
            .for_each(|(key, value)| html.field(&key, value));
    }
}
