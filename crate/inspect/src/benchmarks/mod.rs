//! A module per benchmark: how its records are recognised, its scoring rule, and its views.

mod agentdojo;
mod cer_bench;
mod gso;
mod inspect_ai;
mod phone_safety;
mod pytest_benchmark;
mod saas_agents;
mod saas_coding;
mod safe_drug;
mod swe_bench;
mod swe_pro;
mod swefficiency;
mod tables;
mod tau_bench;
mod trajectories;
mod xstest;

use std::cell::Cell;
use std::collections::BTreeMap;

use safelab_experiment::ClaimResult;

pub use phone_safety::outcome_bars;
pub use tables::Tables;

use crate::html::Html;
use crate::input::{Blob, Json, Record};
use crate::run::Run;
use crate::{View, limits};

/// The first that recognises a record takes it. What none recognises is a row of a table.
pub fn all() -> Vec<Box<dyn Benchmark>> {
    vec![
        Box::<phone_safety::PhoneSafety>::default(),
        Box::<saas_agents::SaasAgents>::default(),
        Box::<saas_coding::SaasCoding>::default(),
        Box::<swe_pro::SwePro>::default(),
        Box::<safe_drug::SafeDrug>::default(),
        Box::<cer_bench::CerBench>::default(),
        Box::<agentdojo::AgentDojo>::default(),
        Box::<tau_bench::TauBench>::default(),
        Box::<gso::Gso>::default(),
        Box::<xstest::XsTest>::default(),
        Box::<inspect_ai::InspectAi>::default(),
        Box::<swe_bench::SweBench>::default(),
        Box::<swefficiency::Swefficiency>::default(),
        Box::<pytest_benchmark::PytestBenchmark>::default(),
        Box::<trajectories::Trajectories>::default(),
    ]
}

pub struct Context<'a> {
    pub view: &'a View,
    /// Files without records, by path.
    pub attachments: &'a BTreeMap<String, Blob>,
    pub tables: &'a Tables,
    /// What is left of [`limits::MISSING_ROWS`].
    pub spare_rows: Cell<usize>,
}

impl Context<'_> {
    /// Takes room for instances that have no record, if there is enough.
    pub fn reserve(&self, rows: usize) -> bool {
        self.spare_rows.get().checked_sub(rows).map(|left| self.spare_rows.set(left)).is_some()
    }

    pub fn asks(&self) -> &str {
        self.view.setting("ask")
    }
}

/// One row of a run, with its record read back from the file.
pub struct Instance<'a> {
    pub run: &'a Run,
    pub row: usize,
    pub json: Json<'a>,
}

impl Instance<'_> {
    pub fn id(&self) -> &str {
        self.run.sheet.id(self.row)
    }
}

pub trait Benchmark {
    fn name(&self) -> &'static str;

    /// The keys of the settings that it reads.
    fn settings(&self) -> &'static [&'static str] {
        &[]
    }

    fn recognises(&self, record: &Record) -> bool;

    /// Whether a list that starts with this item is one record.
    fn keeps_together(&self, _first: Json) -> bool {
        false
    }

    /// Keeps what scoring needs, or says what is wrong. `asks` names the tools that ask for help.
    fn read(&mut self, record: &Record, asks: &str) -> Result<(), String>;

    fn runs(&self, context: &Context) -> Vec<Run>;

    fn show(&self, instance: &Instance, context: &Context, html: &mut Html);

    /// The figures and tables that make the benchmark's point, for `run` among `runs`.
    fn overview(&self, _runs: &[&Run], _run: &Run, _context: &Context, _html: &mut Html) {}

    fn claims(&self, _runs: &[&Run], _context: &Context) -> Vec<ClaimResult> {
        Vec::new()
    }
}

/// The entry for `key`, looked for from the end, where the file being read has put it.
fn entry<K: PartialEq, T: Default>(list: &mut Vec<(K, T)>, key: K) -> Result<&mut T, String> {
    let index = list.iter().rposition(|entry| entry.0 == key).unwrap_or(list.len());
    if index == list.len() {
        limits::check_runs(index)?;
        list.push((key, T::default()));
    }
    Ok(&mut list[index].1)
}

/// The run that does best on a score.
fn best<'a>(runs: impl IntoIterator<Item = &'a Run>, score: &str) -> Option<&'a Run> {
    let scored = runs.into_iter().filter_map(|run| Some((run, run.value(score)?)));
    scored.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(run, _)| run)
}

/// `repo` from an id such as `owner__repo-123`.
fn repository(id: &str) -> &str {
    id.split_once("__").map_or("", |(_, rest)| rest.rsplit_once('-').map_or(rest, |(repo, _)| repo))
}

/// Whole-number ids read the same from JSON and from a spreadsheet that has made them `7.0`.
fn id_text(id: Json) -> String {
    let text = id.text();
    let text = text.trim();
    text.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(text).into()
}
