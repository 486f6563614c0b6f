//! Every run's scores and every claim's verdict, as `safelab inspect --json` prints them.

use std::collections::BTreeMap;

use safelab_experiment::{ClaimResult, Error};
use serde::Serialize;

use crate::run::Run;
use crate::{Measure, Session, View};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    pub lab: &'static str,
    pub link: String,
    pub backend: &'static str,
    /// Hashes each run's scores, whatever the files and runs are called.
    pub digest: String,
    /// By run, then by score.
    pub metrics: BTreeMap<String, BTreeMap<String, Measure>>,
    pub claims: Vec<ClaimResult>,
    pub figures: [(); 0],
    pub runs: Vec<RunFacts>,
    /// Files and records that could not be read.
    pub problems: Vec<String>,
    /// Files that hold no records, other than images.
    pub skipped: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunFacts {
    pub name: String,
    pub benchmark: &'static str,
    /// The ids of its scores, the main one first.
    pub scores: Vec<String>,
    pub notes: Vec<String>,
}

fn digest(runs: &[Run]) -> String {
    let text = |run: &Run| {
        run.measures().map(|(score, measure)| format!("{}={:?};", score.id, measure.value)).collect()
    };
    let mut texts: Vec<String> = runs.iter().map(text).collect();
    texts.sort();
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(texts.concat().as_bytes()))
}

impl Session {
    /// The claims of one benchmark, on those of `runs` that belong to it.
    pub(crate) fn claims(&self, benchmark: usize, runs: &[Run], view: &View) -> Vec<ClaimResult> {
        let runs: Vec<&Run> = runs.iter().filter(|run| run.benchmark == benchmark).collect();
        self.benchmark(benchmark).claims(&runs, &self.context(view))
    }

    pub(crate) fn skipped(&self) -> Vec<String> {
        let is_used = |path: &str| {
            let endings = [".png", ".jpg", ".jpeg", "/description.md", "_verify.txt"];
            path.contains("_epoch_") || endings.iter().any(|ending| path.to_lowercase().ends_with(ending))
        };
        self.attachments
            .keys()
            .map(String::as_str)
            .filter(|path| !is_used(path))
            .chain(self.tables.lone_objects())
            .map(String::from)
            .collect()
    }

    /// Why there is no run.
    pub(crate) fn emptiness(&self) -> String {
        let names: Vec<&str> = self.inputs.iter().take(5).map(|input| input.place.path.as_str()).collect();
        match self.problems.as_slice() {
            [] if names.is_empty() => "no files were given".into(),
            [] => format!("{}: found no benchmark results, trajectories or tables", names.join(", ")),
            problems => problems.join("\n"),
        }
    }

    /// Fails unless some file could be read in full.
    pub fn report(&mut self, view: &View) -> Result<Report, Error> {
        let runs = self.runs(view);
        if runs.is_empty() || !(self.has_clean_file || self.problems.is_empty()) {
            return Err(Error::Input(self.emptiness()));
        }
        let scores =
            |run: &Run| run.measures().map(|(score, measure)| (score.id.clone(), measure.clone())).collect();
        let facts = |run: &Run| RunFacts {
            name: run.name.clone(),
            benchmark: self.benchmark(run.benchmark).name(),
            scores: run.scores.iter().map(|score| score.id.clone()).collect(),
            notes: run.notes.clone(),
        };
        let by_benchmark = runs.chunk_by(|a, b| a.benchmark == b.benchmark);
        Ok(Report {
            lab: "inspect",
            link: view.narrowed(&["sample"]).link(),
            backend: "cpu",
            digest: digest(&runs),
            metrics: runs.iter().map(|run| (run.name.clone(), scores(run))).collect(),
            claims: by_benchmark.flat_map(|runs| self.claims(runs[0].benchmark, runs, view)).collect(),
            figures: [],
            runs: runs.iter().map(facts).collect(),
            problems: self.problems.clone(),
            skipped: self.skipped(),
        })
    }
}
