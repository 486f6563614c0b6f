//! Noisy timings and memory curves, for a baseline, an expert who gains much and a model that gains little.

use serde_json::{Value, json};

use super::{Dice, Files, file};
use crate::statistics::rounded;

const TASKS: usize = 12;
const RUNS: usize = 3;
const SAMPLES: usize = 6;
const ROWS: [u32; 4] = [1000, 4000, 16000, 64000];
/// Memory in use over one call, as a share of its peak.
const SHAPE: [f64; 7] = [0.0, 0.35, 0.9, 1.0, 0.7, 0.65, 0.1];
const START_MIB: f64 = 12.0;

/// `cost` is the time and the memory as shares of the baseline's.
fn workload(rows: u32, cost: [f64; 2], noise: f64, dice: &mut Dice) -> Value {
    let drift = 1.0 + dice.jitter(noise / 6.0);
    let seconds: Vec<f64> =
        (0..SAMPLES).map(|_| f64::from(rows) * 2e-5 * cost[0] * drift * (1.0 + dice.jitter(noise))).collect();
    let curve = |seconds: &f64| {
        let peak = f64::from(rows) * 1e-3 * cost[1] * (1.0 + dice.jitter(0.02));
        let reading = |index: usize| {
            let most = SHAPE[..=index].iter().copied().fold(0.0, f64::max);
            [
                seconds * index as f64 / (SHAPE.len() - 1) as f64,
                START_MIB + peak * SHAPE[index],
                START_MIB + peak * most,
            ]
            .map(|value| rounded(value, 5))
        };
        (0..SHAPE.len()).map(reading).collect::<Vec<_>>()
    };
    let curves: Vec<_> = seconds.iter().map(curve).collect();
    let metrics = json!({ "runtime_invocation_median_s": seconds, "tracemalloc_baseline_current_mib": vec![START_MIB; SAMPLES], "tracemalloc_samples": curves });
    json!({ "micro_scenario_params": { "rows": rows }, "status": "ok", "metrics": metrics })
}

pub fn files() -> Files {
    let (mut files, mut dice) = (Vec::new(), Dice::new("swe-pro"));
    for task in 0..TASKS {
        let scenario = format!("gridlib-{}", 101 + task);
        let noise = if task == 7 { 0.45 } else { 0.02 + 0.1 * dice.uniform() };
        let expert =
            [0.1 + 0.5 * dice.uniform(), if task % 3 == 2 { 1.0 } else { 0.1 + 0.5 * dice.uniform() }];
        let model =
            [if task % 5 == 0 { 0.72 } else { 1.0 + dice.jitter(0.12) }, if task == 4 { 1.3 } else { 1.0 }];
        let (is_applied, is_correct) = (task != 9, ![3, 9, 11].contains(&task));
        let llm = format!("evals/alder/instances/{scenario}/llm");
        let versions = [
            (format!("anchors/{scenario}/baseline__0a0a0a0a0a0a"), [1.0; 2]),
            (format!("anchors/{scenario}/reference__1b1b1b1b1b1b"), expert),
            (llm.clone(), model),
        ];
        for run in (0..RUNS).map(|run| format!("run_{run:03}")) {
            files.push(file(
                format!("{llm}/{run}/llm_patch_apply.json"),
                [json!({ "ok": is_applied, "apply_status": if is_applied { "applied" } else { "failed" } })],
            ));
            files.push(file(
                format!("{llm}/{run}/correctness_report_summary.json"),
                [json!({ "is_correct": is_correct, "failed_nodeids": [] })],
            ));
            for (folder, cost) in versions.iter().filter(|version| is_correct || version.0 != llm) {
                let records = ROWS.map(|rows| workload(rows, *cost, noise, &mut dice));
                files.push(file(
                    format!("{folder}/{run}/performance_results.json"),
                    [json!({ "scenario_id": scenario, "measurement_records": records })],
                ));
            }
        }
    }
    files
}
