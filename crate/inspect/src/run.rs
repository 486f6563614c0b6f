//! One model's results on one benchmark.

use std::cell::OnceCell;

use crate::benchmarks::Context;
use crate::limits;
use crate::score::{Measure, Score, Statistic};
use crate::sheet::{Cells, Sheet, Tone};
use crate::statistics::Estimate;

const IDS_IN_A_NOTE: usize = 8;

#[derive(Clone, Default)]
pub struct Run {
    pub name: String,
    /// Lets the benchmark find its own data for this run, whatever the run is renamed to.
    pub key: String,
    /// Where its results are in the benchmark's own list.
    pub members: Vec<usize>,
    /// Tells the run from another of the same name.
    pub qualifier: String,
    /// Its place in the session's list of benchmarks.
    pub benchmark: usize,
    pub sheet: Sheet,
    pub scores: Vec<Score>,
    /// What was counted, and what was left out.
    pub notes: Vec<String>,
    /// Whether it lacks too many instances to list, so that every denominator would be wrong.
    pub is_cut_short: bool,
    measures: OnceCell<Vec<Measure>>,
}

impl Run {
    pub fn new(name: &str, sheet: Sheet) -> Self {
        Self { name: name.into(), key: name.into(), sheet, ..Self::default() }
    }

    pub fn scored(self, scores: impl IntoIterator<Item = Score>) -> Self {
        Self { scores: scores.into_iter().collect(), ..self }
    }

    pub fn qualified(self, qualifier: &str) -> Self {
        Self { qualifier: qualifier.into(), ..self }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub fn note_ids(&mut self, what: &str, ids: &[impl AsRef<str>]) {
        self.notes.extend(tally(what, ids));
    }

    /// Adds failed instances until there are `total`, for benchmarks with a fixed denominator.
    pub fn pad(&mut self, total: usize, context: &Context, fail: impl Fn(&mut Cells)) {
        let missing = total.saturating_sub(self.sheet.len());
        if !context.reserve(missing) {
            self.is_cut_short = true;
            return;
        }
        for index in 1..=missing {
            if let Some(mut cells) =
                self.sheet.push(&format!("missing {index}"), "Not named in the files", None)
            {
                fail(cells.judge(Tone::Bad, "missing", "An instance without a result counts as a failure."));
            }
        }
        if missing > 0 {
            self.note(format!(
                "The denominator is {total}: {missing} instances have no result and count as failures."
            ));
        }
    }

    /// Takes every score's value away, for this reason.
    pub fn withhold(&mut self, reason: &str) {
        self.scores.iter_mut().for_each(|score| score.statistic = Statistic::Unavailable(reason.into()));
    }

    /// Adds what every run has.
    pub fn finish(&mut self, benchmark: usize) {
        self.benchmark = benchmark;
        if self.is_cut_short {
            self.withhold(&format!(
                "more than the limit of {} instances have no result",
                limits::MISSING_ROWS
            ));
        }
        let count = Score::mean("instances", "Instances", "Every row of the list, counting each trial.");
        self.scores.push(count.filter("").exact(|_, rows| Some(rows.len() as f64)));
        let duplicates = self.sheet.duplicates().to_vec();
        self.note_ids("Duplicates, of which only the first is counted", &duplicates);
    }

    pub fn measures(&self) -> impl Iterator<Item = (&Score, &Measure)> {
        self.scores.iter().zip(self.measures.get_or_init(|| {
            let rows = self.sheet.all();
            self.scores.iter().map(|score| score.measure(&self.sheet, &rows)).collect()
        }))
    }

    pub fn score(&self, id: &str) -> Option<&Score> {
        self.scores.iter().find(|score| score.id == id)
    }

    pub fn estimate(&self, id: &str) -> Option<Estimate> {
        self.score(id)?.estimate(&self.sheet, &self.sheet.all())
    }

    pub fn value(&self, id: &str) -> Option<f64> {
        self.measures().find(|(score, _)| score.id == id)?.1.value
    }

    /// For each task that both runs have, this run's mean of a column less the other's.
    pub fn differences(&self, other: &Run, column: &str) -> Vec<f64> {
        let (ours, theirs) = (self.sheet.numbers(column), other.sheet.numbers(column));
        let difference =
            |row: &usize| Some(ours.get(*row)? - theirs.get(other.sheet.find(self.sheet.id(*row))?)?);
        let of_task = |rows: &Vec<usize>| {
            crate::statistics::mean(&rows.iter().filter_map(difference).collect::<Vec<_>>())
        };
        self.sheet.tasks(&self.sheet.all()).iter().filter_map(of_task).collect()
    }
}

/// Counts and names some things, unless there are none.
pub fn tally(what: &str, ids: &[impl AsRef<str>]) -> Option<String> {
    let shown: Vec<&str> = ids.iter().take(IDS_IN_A_NOTE).map(AsRef::as_ref).collect();
    let more = if ids.len() > shown.len() { ", …" } else { "" };
    (!ids.is_empty()).then(|| format!("{what}: {} ({}{more}).", ids.len(), shown.join(", ")))
}
