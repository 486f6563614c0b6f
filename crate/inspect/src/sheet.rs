//! The instances of a run, stored by column so that a million of them filter at once and fit in memory.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::input::Blob;

pub const SUMMARY_BYTES: usize = 120;
/// Joins the values of a label that has several, such as a task's apps.
pub const AND: &str = " | ";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Tone {
    Good,
    Bad,
    Unsure,
    #[default]
    Plain,
}

impl Tone {
    pub fn of(is_good: bool) -> Self {
        if is_good { Self::Good } else { Self::Bad }
    }

    pub fn class(self) -> &'static str {
        ["good", "bad", "unsure", "plain"][self as usize]
    }
}

/// A text column. Each distinct value is stored once.
#[derive(Clone, Default)]
pub struct Labels {
    /// One more than the place in `names`; 0 for none.
    codes: Vec<u32>,
    pub names: Vec<Box<str>>,
    by_hash: BTreeMap<u64, u32>,
}

impl Labels {
    pub fn code(&self, row: usize) -> Option<usize> {
        (*self.codes.get(row)? as usize).checked_sub(1)
    }

    pub fn get(&self, row: usize) -> &str {
        self.code(row).map_or("", |code| &self.names[code])
    }

    fn set(&mut self, row: usize, value: &str) {
        let code = *self.by_hash.entry(xxh3_64(value.as_bytes())).or_insert_with(|| {
            self.names.push(value.into());
            self.names.len() as u32
        });
        put(&mut self.codes, row, code, 0);
    }
}

fn put<T: Clone>(column: &mut Vec<T>, row: usize, value: T, blank: T) {
    if column.len() <= row {
        column.resize(row + 1, blank);
    }
    column[row] = value;
}

fn column<'a, T: Clone + Default>(columns: &'a mut Vec<(String, Rc<T>)>, name: &str) -> &'a mut T {
    let index = columns.iter().position(|column| column.0 == name).unwrap_or_else(|| {
        columns.push((name.into(), Rc::default()));
        columns.len() - 1
    });
    Rc::make_mut(&mut columns[index].1)
}

#[derive(Clone)]
struct Row {
    /// The id, then the summary.
    text: Box<str>,
    id_bytes: u32,
    /// The first row of the same task.
    task: u32,
    body: Option<Blob>,
}

#[derive(Clone, Default)]
struct Rows {
    list: Vec<Row>,
    by_id: BTreeMap<u64, u32>,
    by_task: BTreeMap<u64, u32>,
    duplicates: Vec<String>,
}

/// Cloning shares the columns until one is changed.
#[derive(Clone, Default)]
pub struct Sheet {
    rows: Rc<Rows>,
    pub numbers: Vec<(String, Rc<Vec<f64>>)>,
    pub labels: Vec<(String, Rc<Labels>)>,
    tones: Vec<(String, Tone)>,
}

/// A column of numbers, with gaps.
#[derive(Clone, Copy)]
pub struct Numbers<'a>(&'a [f64]);

impl Numbers<'_> {
    pub fn get(self, row: usize) -> Option<f64> {
        self.0.get(row).copied().filter(|value| !value.is_nan())
    }

    pub fn of(self, rows: &[usize]) -> Vec<f64> {
        rows.iter().filter_map(|&row| self.get(row)).collect()
    }
}

impl Sheet {
    pub fn len(&self) -> usize {
        self.rows.list.len()
    }

    pub fn all(&self) -> Vec<usize> {
        (0..self.len()).collect()
    }

    /// Adds an instance that is a task of its own. A second one with the same id is set aside as a duplicate.
    pub fn push(&mut self, id: &str, summary: &str, body: Option<Blob>) -> Option<Cells<'_>> {
        self.push_trial(id, id, summary, body)
    }

    /// Adds one of several attempts at a task. Intervals count the task once.
    pub fn push_trial(
        &mut self,
        task: &str,
        id: &str,
        summary: &str,
        body: Option<Blob>,
    ) -> Option<Cells<'_>> {
        let rows = Rc::make_mut(&mut self.rows);
        let row = rows.list.len() as u32;
        let (id_hash, task_hash) = (xxh3_64(id.as_bytes()), xxh3_64(task.as_bytes()));
        let Entry::Vacant(vacancy) = rows.by_id.entry(id_hash) else {
            rows.duplicates.push(id.into());
            return None;
        };
        vacancy.insert(row);
        let task = match rows.by_id.get(&task_hash).filter(|_| task != id) {
            _ if task == id => row,
            Some(&first) => first,
            None => *rows.by_task.entry(task_hash).or_insert(row),
        };
        let summary = summary.trim_start();
        let text = [id, &summary[..summary.floor_char_boundary(SUMMARY_BYTES)]].concat().into();
        rows.list.push(Row { text, id_bytes: id.len() as u32, task, body });
        Some(self.cells(row as usize))
    }

    pub fn cells(&mut self, row: usize) -> Cells<'_> {
        Cells { sheet: self, row }
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.rows.by_id.get(&xxh3_64(id.as_bytes())).map(|&row| row as usize)
    }

    pub fn id(&self, row: usize) -> &str {
        &self.id_and_summary(row)[..self.rows.list[row].id_bytes as usize]
    }

    pub fn summary(&self, row: usize) -> &str {
        &self.id_and_summary(row)[self.rows.list[row].id_bytes as usize..]
    }

    pub fn id_and_summary(&self, row: usize) -> &str {
        &self.rows.list[row].text
    }

    pub fn task(&self, row: usize) -> usize {
        self.rows.list[row].task as usize
    }

    pub fn body(&self, row: usize) -> Option<&Blob> {
        self.rows.list[row].body.as_ref()
    }

    pub fn duplicates(&self) -> &[String] {
        &self.rows.duplicates
    }

    pub fn numbers(&self, name: &str) -> Numbers<'_> {
        Numbers(self.numbers.iter().find(|column| column.0 == name).map_or(&[], |column| &column.1))
    }

    pub fn has_numbers(&self, name: &str) -> bool {
        self.numbers.iter().any(|column| column.0 == name)
    }

    pub fn labels(&self, name: &str) -> Option<&Labels> {
        self.labels.iter().find(|column| column.0 == name).map(|column| &*column.1)
    }

    pub fn label(&self, row: usize, name: &str) -> &str {
        self.labels(name).map_or("", |labels| labels.get(row))
    }

    pub fn tone(&self, verdict: &str) -> Tone {
        self.tones.iter().find(|tone| tone.0 == verdict).map_or(Tone::Plain, |tone| tone.1)
    }

    /// `rows` split by task, in order of each task's first row.
    pub fn tasks(&self, rows: &[usize]) -> Vec<Vec<usize>> {
        let mut rows = rows.to_vec();
        rows.sort_by_key(|&row| self.task(row));
        rows.chunk_by(|&a, &b| self.task(a) == self.task(b)).map(<[usize]>::to_vec).collect()
    }

    /// `rows` split by a label. A row with several values is in each of their groups.
    pub fn groups(&self, name: &str, rows: &[usize]) -> BTreeMap<&str, Vec<usize>> {
        let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        let Some(labels) = self.labels(name) else { return groups };
        let mut by_code = vec![Vec::new(); labels.names.len()];
        rows.iter().for_each(|&row| labels.code(row).into_iter().for_each(|code| by_code[code].push(row)));
        for (value, rows) in labels.names.iter().zip(by_code).filter(|(_, rows)| !rows.is_empty()) {
            value.split(AND).for_each(|part| groups.entry(part).or_default().extend(&rows));
        }
        groups
    }
}

/// Fills in one row.
pub struct Cells<'a> {
    sheet: &'a mut Sheet,
    pub row: usize,
}

impl Cells<'_> {
    pub fn number(&mut self, name: &str, value: impl Into<Option<f64>>) -> &mut Self {
        if let Some(value) = value.into().filter(|value| value.is_finite()) {
            put(column(&mut self.sheet.numbers, name), self.row, value, f64::NAN);
        }
        self
    }

    pub fn count(&mut self, name: &str, count: usize) -> &mut Self {
        self.number(name, count as f64)
    }

    pub fn flag(&mut self, name: &str, value: impl Into<Option<bool>>) -> &mut Self {
        self.number(name, value.into().map(f64::from))
    }

    pub fn label(&mut self, name: &str, value: &str) -> &mut Self {
        if !value.is_empty() {
            column(&mut self.sheet.labels, name).set(self.row, value);
        }
        self
    }

    /// Whether a column of the user's own may take another value.
    pub fn has_room(&self, name: &str, most_columns: usize, most_values: usize) -> bool {
        match self.sheet.labels(name) {
            Some(labels) => labels.names.len() < most_values,
            None => {
                self.sheet.has_numbers(name)
                    || self.sheet.numbers.len() + self.sheet.labels.len() < most_columns
            }
        }
    }

    /// `rule` says what gave the verdict.
    pub fn judge(&mut self, tone: Tone, verdict: &str, rule: &str) -> &mut Self {
        if self.sheet.tones.iter().all(|known| known.0 != verdict) {
            self.sheet.tones.push((verdict.into(), tone));
        }
        self.label("verdict", verdict).label("rule", rule)
    }
}
