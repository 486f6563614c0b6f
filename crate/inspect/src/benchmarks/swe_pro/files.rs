//! SWE-Pro's result files. Their folders say which scenario, version and run they belong to.

use std::collections::BTreeMap;

use super::noise::{Reading, Side, peak_memory, time_weighted_memory};
use crate::input::{Blob, Json, Record};

pub const EXPERT: &str = "expert";
const SAMPLE_KEYS: [&str; 3] =
    ["runtime_invocation_median_s", "memory_final_delta_peak_mib", "memory_twmu_mib"];
const DECISION_KEYS: [&str; 3] = ["runtime_s", "memory_peak_mib", "memory_twmu_mib"];

/// One run of one workload.
pub struct Measurement {
    /// For runtime, peak memory and time-weighted memory.
    samples: [Vec<f64>; 3],
    pub body: Blob,
}

/// One version of one scenario's code.
#[derive(Default)]
pub struct Version {
    /// By run, then by the workload's parameters.
    pub runs: BTreeMap<String, BTreeMap<String, Measurement>>,
    /// By run; under the empty name for a file that speaks for all runs.
    pub applied: BTreeMap<String, bool>,
    pub correct: BTreeMap<String, bool>,
    pub report: Option<StatedReport>,
    /// Whether a recorded memory figure is not what its curve gives.
    pub disputes_curves: bool,
    pub duplicates: usize,
}

pub struct StatedReport {
    pub is_applied: bool,
    pub is_correct: bool,
    pub decisions: [(String, Option<f64>); 3],
    pub body: Blob,
}

pub fn is_ours(json: Json) -> bool {
    let shapes: [&[&str]; 5] = [
        &["measurement_records"],
        &["apply_status", "ok"],
        &["is_correct", "failed_nodeids"],
        &["patch_ok", "tests_ok"],
        &["scenario_id", "baseline_sha", "reference_sha"],
    ];
    shapes.iter().any(|keys| json.has(keys)) || json.has(&["is_correct", "exit_code", "status"])
}

/// The scenario, whose code it is (empty for the baseline), and the run.
pub fn locate(record: &Record) -> Result<(String, String, String), String> {
    let parts = record.place.parts();
    let is_version = |part: &&str| {
        ["llm", "comparisons"].contains(part)
            || part.starts_with("baseline__")
            || part.starts_with("reference__")
    };
    let at = parts.iter().rposition(is_version).ok_or("a SWE-Pro result needs its folders, such as anchors/<scenario>/baseline__<sha>/run_000; give the whole results folder")?;
    let scenario = match record.json.get("scenario_id").string() {
        id if id.is_empty() => parts[at.saturating_sub(1)].into(),
        id => id,
    };
    let experiment = parts[..at]
        .iter()
        .rposition(|part| *part == "instances")
        .and_then(|index| parts.get(index.checked_sub(1)?));
    let owner = match parts[at] {
        part if part.starts_with("baseline__") => "",
        part if part.starts_with("reference__") || parts[at..].contains(&"baseline_vs_reference") => EXPERT,
        "comparisons"
            if parts.get(at + 1).is_some_and(|pair| pair.contains("_vs_") && *pair != "baseline_vs_llm") =>
        {
            return Ok(Default::default());
        }
        _ => experiment.copied().unwrap_or(record.place.root_name()),
    };
    Ok((
        scenario,
        owner.into(),
        parts[at..].iter().find(|part| part.starts_with("run_")).copied().unwrap_or_default().into(),
    ))
}

/// Each sample's curve, with the memory in use when it began.
pub fn curves(metrics: Json) -> Vec<(Vec<Reading>, f64)> {
    let readings =
        |curve: Json| curve.items().filter_map(|reading| Reading::try_from(reading.numbers()).ok()).collect();
    let starts = metrics.get("tracemalloc_baseline_current_mib").numbers();
    metrics.get("tracemalloc_samples").items().map(readings).zip(starts).collect()
}

fn parameters(json: Json) -> String {
    let text = |value: Json| {
        if value.is_object() {
            format!("({})", parameters(value))
        } else {
            value.text().split_whitespace().collect()
        }
    };
    let mut pairs: Vec<String> =
        json.entries().map(|(key, value)| format!("{key}={}", text(value))).collect();
    pairs.sort();
    pairs.join(", ")
}

impl Version {
    pub fn read(&mut self, record: &Record, run: String) -> Result<(), String> {
        let json = record.json;
        if json.has(&["measurement_records"]) && self.runs.contains_key(&run) {
            self.duplicates += 1;
        } else if json.has(&["measurement_records"]) {
            let usable = json
                .get("measurement_records")
                .items()
                .filter(|each| each.get("status").text().eq_ignore_ascii_case("ok"));
            let workloads = usable
                .map(|each| {
                    (
                        parameters(each.get("micro_scenario_params")),
                        self.measure(&record.part(each.get("metrics"))),
                    )
                })
                .collect();
            self.runs.insert(run, workloads);
        } else if json.has(&["apply_status"]) {
            self.applied.insert(run, json.need_flag("ok")?);
        } else if json.has(&["is_correct"]) {
            self.correct.insert(run, json.need_flag("is_correct")?);
        } else {
            let decisions = DECISION_KEYS.map(|key| json.get("metric_decisions").get(key));
            let decisions = decisions.map(|each| {
                (
                    each.get("decision").text().to_lowercase(),
                    each.get("harmonic_mean_ratio_reliable").number(),
                )
            });
            let (is_applied, is_correct) = (json.get("patch_ok").is_true(), json.get("tests_ok").is_true());
            self.report = Some(StatedReport { is_applied, is_correct, decisions, body: record.body.clone() });
        }
        Ok(())
    }

    /// Memory comes from the raw curves wherever the file has them.
    fn measure(&mut self, metrics: &Record) -> Measurement {
        let mut samples = SAMPLE_KEYS.map(|key| metrics.json.get(key).numbers());
        let curves = curves(metrics.json);
        if !curves.is_empty() && curves.iter().all(|curve| !curve.0.is_empty()) {
            let [peaks, weighted] = [peak_memory, time_weighted_memory]
                .map(|rule| curves.iter().map(|(curve, start)| rule(curve, *start)).collect::<Vec<_>>());
            self.disputes_curves |= weighted
                .iter()
                .zip(&samples[2])
                .any(|(ours, theirs)| (ours - theirs).abs() > 1e-3 * (1.0 + ours));
            // The final peak is read after the sampler stops, so a recorded one may exceed the curve's.
            samples[1] = peaks
                .iter()
                .enumerate()
                .map(|(index, &peak)| samples[1].get(index).map_or(peak, |recorded| recorded.max(peak)))
                .collect();
            samples[2] = weighted;
        }
        Measurement { samples, body: metrics.body.clone() }
    }

    pub fn has_workload(&self, workload: &str) -> bool {
        !self.runs.is_empty() && self.runs.values().all(|run| run.contains_key(workload))
    }

    pub fn side(&self, workload: &str, metric: usize) -> Option<Side> {
        Side::of(
            &self
                .runs
                .values()
                .filter_map(|run| Some(&run.get(workload)?.samples[metric][..]))
                .collect::<Vec<_>>(),
        )
    }

    /// Whether a check passed in every run. A missing file is a failure.
    pub fn always(&self, check: &BTreeMap<String, bool>) -> bool {
        let is_complete = check.contains_key("") || self.runs.keys().all(|run| check.contains_key(run));
        !check.is_empty() && is_complete && check.values().all(|&passed| passed)
    }
}
