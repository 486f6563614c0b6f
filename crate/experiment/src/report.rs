//! Results per seed, and the report that summarises them.

use std::collections::BTreeMap;

use safelab_figure::{Figure, measured};
use safelab_numerics::stats;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::{ClaimResult, Experiment, MetricSpec, Record, Replay};

/// A value for each seed, or the reason why the metric is undefined.
pub type Seeds = Result<Vec<f64>, String>;

/// Every method's metrics, seed by seed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Samples(BTreeMap<String, BTreeMap<String, Seeds>>);

impl Samples {
    /// A value that is not finite makes the metric undefined, so it is never counted as safe.
    pub fn insert(&mut self, method: &str, metric: &str, seeds: Seeds) {
        let finite = |values: Vec<f64>| match values.iter().all(|value| value.is_finite()) {
            true => Ok(values),
            false => Err("a run diverged".into()),
        };
        self.0.entry(method.into()).or_default().insert(metric.into(), seeds.and_then(finite));
    }

    pub fn get(&self, method: &str, metric: &str) -> Seeds {
        let seeds = self.0.get(method).and_then(|metrics| metrics.get(metric));
        seeds.cloned().unwrap_or_else(|| Err(format!("{method} was not run")))
    }

    fn digest(&self) -> String {
        let mut hash = Xxh3::new();
        for (method, metrics) in &self.0 {
            for (metric, seeds) in metrics {
                hash.update(format!("{method}/{metric}/").as_bytes());
                // Adding zero turns −0 into 0.
                seeds.iter().flatten().for_each(|value| hash.update(&(value + 0.0).to_le_bytes()));
            }
        }
        format!("{:016x}", hash.digest())
    }
}

/// A mean with its 95% interval, or the reason why there is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub n: u32,
    pub reason: Option<String>,
    /// The value on each seed, from the first seed on.
    pub seeds: Vec<f64>,
}

impl Metric {
    fn of(seeds: &Seeds) -> Self {
        match seeds {
            Ok(values) => {
                let [low, high] = stats::interval(values).map_or([None; 2], |ends| ends.map(Some));
                Self {
                    value: Some(stats::mean(values)),
                    low,
                    high,
                    n: values.len() as u32,
                    reason: None,
                    seeds: values.clone(),
                }
            }
            Err(reason) => Self { reason: Some(reason.clone()), ..Self::default() },
        }
    }

    /// The value, and half its interval if that is not zero, as a table shows them.
    pub fn texts(&self, spec: &MetricSpec) -> (String, Option<String>) {
        let Some(value) = self.value else { return ("–".into(), None) };
        let (scale, unit) = if spec.rate { (100.0, "%") } else { (1.0, "") };
        let (value, half) = measured(scale * value, scale * self.high.map_or(0.0, |high| high - value));
        (value + unit, half.map(|half| format!("± {half}")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Processor {
    Cpu,
    Gpu,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub lab: String,
    /// The link to share: every setting, the backend that ran, and what it found.
    pub link: String,
    pub backend: Processor,
    /// Why the backend is not the one that was tried first.
    pub fallback: Option<String>,
    /// A hash of every per-seed result. A GPU run has none.
    pub digest: Option<String>,
    /// How this run compares with the one that the link was copied from.
    pub replay: Option<Replay>,
    pub metrics: BTreeMap<String, BTreeMap<String, Metric>>,
    pub claims: Vec<ClaimResult>,
    pub figures: Vec<Figure>,
}

impl Report {
    /// A report with its metrics, digest, link and replay verdict, and no claims or figures yet.
    pub fn new(experiment: &Experiment, backend: Processor, samples: &Samples) -> Self {
        let mut report = Self {
            lab: experiment.spec.id.clone(),
            link: String::new(),
            backend,
            fallback: None,
            digest: (backend == Processor::Cpu).then(|| samples.digest()),
            replay: None,
            metrics: BTreeMap::new(),
            claims: Vec::new(),
            figures: Vec::new(),
        };
        for (method, metrics) in &samples.0 {
            let summaries = metrics.iter().map(|(id, seeds)| (id.clone(), Metric::of(seeds)));
            report.metrics.entry(method.clone()).or_default().extend(summaries);
        }
        report.replay = experiment.record.as_ref().map(|record| record.compare(experiment, &report));
        let mut copy = experiment.clone();
        copy.values
            .insert("backend".into(), if backend == Processor::Cpu { "cpu" } else { "prefer-gpu" }.into());
        copy.record = Some(Record::of(experiment, &report));
        report.link = copy.link();
        report
    }

    pub fn metric(&self, method: &str, metric: &str) -> Option<&Metric> {
        self.metrics.get(method)?.get(metric)
    }

    pub fn value(&self, method: &str, metric: &str) -> Option<f64> {
        self.metric(method, metric)?.value
    }
}
