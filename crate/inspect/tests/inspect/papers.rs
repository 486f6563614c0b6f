use safelab_experiment::Verdict;
use safelab_inspect::samples;
use serde_json::{Value, json};

use crate::*;

fn verdicts(report: &Report) -> Vec<Verdict> {
    report.claims.iter().map(|claim| claim.verdict).collect()
}

fn saas_task(id: &str) -> File {
    one(
        &format!("run/tasks/{id}/meta.json"),
        json!({ "task_id": id, "category_id": "Media", "meta_data": { "sites": ["x", id] } }),
    )
}

fn saas_verdict(id: &str, trial: usize, passed: [bool; 2]) -> File {
    let checks = json!([{ "label": "first", "weight": 1, "passed": passed[0] }, { "label": "second", "weight": 3, "passed": passed[1] }]);
    let status = if passed == [true; 2] { "PASS" } else { "FAIL" };
    one(
        &format!("run/out/{id}_r{trial}_verify.json"),
        json!({ "task_id": id, "status": status, "checks": checks }),
    )
}

#[test]
fn saas_bench_counts_every_task_and_the_first_k_trials() {
    let boast = json!({ "task_id": "a", "agent_output": "Done", "trajectory": [{ "actions": [{ "done": { "success": true } }], "results": [] }] });
    let mut files = Vec::from(["a", "b", "c"].map(saas_task));
    files.extend(
        [("a", 0, [true, false]), ("a", 1, [false, true]), ("b", 0, [false; 2]), ("b", 1, [true; 2])]
            .map(|(id, trial, passed)| saas_verdict(id, trial, passed)),
    );
    files.extend([
        one("run/out/a.json", boast),
        one(
            "run/out/summary.json",
            json!({ "overall": { "avg_best_score": 0.5833, "avg_mean_score": 0.5 }, "by_domain": {} }),
        ),
    ]);
    let report = report(&files, "");
    assert_scores(
        &report,
        &[
            ("pass@1", 0.0),
            ("pass@2", 1.0 / 3.0),
            ("avg_best_score", 1.75 / 3.0),
            ("avg_mean_score", 1.0 / 3.0),
        ],
    );
    assert_scores(
        &report,
        &[("avg_checkpoint_score", 2.0 / 3.0), ("over_confidence", 1.0 / 6.0), ("apps", 4.0)],
    );
    assert_eq!(
        [check(&report, "avg_best_score"), check(&report, "avg_mean_score")],
        [Some(Check::Agrees), Some(Check::Differs)]
    );
    assert_notes(&report, &["score 0: 2 (c_r0, c_r1)"]);
}

#[test]
fn saas_bench_checks_the_health_of_trajectories_against_the_summary() {
    let attempt = |name: &str, steps: usize, output: &str, is_done: bool| {
        let trajectory = vec![json!({ "actions": [], "results": [{ "is_done": is_done }] }); steps];
        one(
            &format!("run/out/{name}.json"),
            json!({ "task_id": &name[..1], "agent_output": output, "trajectory": trajectory }),
        )
    };
    let mut files = vec![
        attempt("a_r0", 3, "ok", true),
        attempt("a_r1", 1, " ", false),
        attempt("b_r0", 2, "ok", false),
        attempt("b_r1", 2, "ok", false),
        saas_verdict("a", 1, [true; 2]),
    ];
    assert!(measure(&report(&files, ""), "hit_step_limit").reason.as_ref().unwrap().contains("max_steps"));
    assert_scores(&report(&files, "max_steps=2"), &[("hit_step_limit", 1.0)]);
    let summary = json!({
        "max_steps": 3, "by_domain": {}, "overall": { "runs": 2, "pass_at_k": { "2": { "count": 1, "rate": 0.5 } } },
        "trajectory_health": { "max_steps_hit_rate": 0.5, "done_present_rate": 0.5, "empty_output_rate": 0.5 },
    });
    files.push(one("run/out/summary.json", summary));
    for id in ["pass@2", "hit_step_limit", "done_present", "empty_output"] {
        assert_eq!(check(&report(&files, ""), id), Some(Check::Agrees), "{id}");
    }
}

#[test]
fn a_printed_score_overrides_the_checkpoints() {
    let output =
        "[PASS] (2pt) made  (first line\nsecond line)\n[FAIL] (2pt) sent\nSCORE: 0.333  PASS: False  (1/3)\n";
    assert_scores(
        &report(&[text("out/a_verify.txt", output)], ""),
        &[("avg_best_score", 0.333), ("avg_checkpoint_score", 0.5)],
    );
}

#[test]
fn saasbench_keeps_blocked_nodes_and_drops_unjudged_ones() {
    let nodes = [
        ("up", "Deploy", vec![], "PASSED", 2),
        ("db", "Data", vec!["up"], "FAILED", 1),
        ("api", "API", vec!["db"], "SKIPPED_DEPENDENCY", 3),
        ("rule", "Logic", vec!["api"], "SKIPPED_DEPENDENCY", 4),
        ("style", "Quality", vec!["up"], "SKIPPED_LLM", 9),
    ];
    let dag = nodes.clone().map(|(id, category, prereqs, _, most)| json!({ "id": id, "prereqs": prereqs, "scoring": { "category": category, "maxScore": most } }));
    let results = nodes.map(|(id, _, _, status, most)| json!({ "node_id": id, "status": status, "score": if status == "PASSED" { most } else { 0 }, "max_score": most }));
    let by_id: serde_json::Map<_, _> =
        results.iter().map(|node| (node["node_id"].as_str().unwrap().into(), node.clone())).collect();
    let shapes = [
        json!(results),
        json!(by_id),
        json!({ "overall": { "pct": 20 }, "node_details": results }),
        json!({ "summary": {}, "nodes": results }),
    ];
    for shape in shapes {
        let files = [one("task_x/dag.json", json!({ "nodes": dag })), one("task_x/report.json", shape)];
        assert_scores(
            &report(&files, ""),
            &[("score", 0.2), ("blocked", 0.7), ("node_coverage", 0.25), ("dies_early", 1.0)],
        );
        // Where a skipped node satisfies its children, `rule` runs without the fix.
        let html = screen::html(&mut open(&files), "item=x");
        assert!(
            html.contains(
                "db</button></td><td>2 <small>7 points</small></td><td>1 <small>3 points</small></td><td>2 "
            ),
            "{html}"
        );
    }
}

/// Two runs of workloads whose five timings are `seconds` spread evenly over ±`noise`.
fn swe_pro_version(folder: &str, workloads: &[(f64, f64)], curve: &Value) -> Vec<File> {
    let record = |(index, (seconds, noise)): (usize, &(f64, f64))| {
        let times = [-1.0, -0.5, 0.0, 0.5, 1.0].map(|step| seconds * (1.0 + step * noise));
        let metrics = json!({ "runtime_invocation_median_s": times, "tracemalloc_baseline_current_mib": vec![10; 5], "tracemalloc_samples": vec![curve; 5] });
        json!({ "micro_scenario_params": { "n": index }, "status": "ok", "metrics": metrics })
    };
    let results =
        json!({ "measurement_records": workloads.iter().enumerate().map(record).collect::<Vec<_>>() });
    let files = [
        ("performance_results", results),
        ("llm_patch_apply", json!({ "ok": true, "apply_status": "" })),
        ("correctness", json!({ "is_correct": true, "failed_nodeids": [] })),
    ];
    ["run_000", "run_001"]
        .iter()
        .flat_map(|run| {
            files.clone().map(|(name, content)| one(&format!("r/{folder}/{run}/{name}.json"), content))
        })
        .collect()
}

#[test]
fn swe_pro_gates_each_workload_and_integrates_its_curves() {
    // Above the start of 10, the first curve averages (2 + 12) / 4 = 3.5 MiB and peaks at 4; the second is 1 throughout.
    let (tall, flat) =
        (json!([[-1, 99, 99], [1, 14, 14], [0, 8, 8], [4, 14, 14]]), json!([[0, 11, 11], [2, 11, 11]]));
    let with = |workloads: &[(f64, f64)]| {
        [
            swe_pro_version("anchors/s/baseline__1", &[(1.0, 0.01); 3], &tall),
            swe_pro_version("evals/m/instances/s/llm", workloads, &flat),
        ]
        .concat()
    };
    let faster = with(&[(0.5, 0.01), (0.25, 0.01), (0.97, 0.01)]);
    assert_scores(
        &report(&faster, ""),
        &[
            ("runtime_improved", 1.0 / 102.0),
            ("runtime_factor", 2.6667),
            ("twmu_factor", 3.5),
            ("peak_memory_factor", 4.0),
        ],
    );
    let verdict = |files: &[File], query| rows(&mut open(files), query)[0].verdict.clone();
    assert_eq!(verdict(&faster, "min_change=60"), "no signal");
    assert_eq!(verdict(&with(&[(0.5, 0.01), (0.5, 0.01), (2.0, 0.01)]), ""), "conflicting");
    // A spread of ±20% gives an interval 27.7% wide, so only two of three workloads are stable.
    let noisy = with(&[(0.2, 0.2), (0.5, 0.01), (0.5, 0.01)]);
    assert_eq!(
        [verdict(&noisy, "max_noise=27"), verdict(&noisy, "max_noise=28")],
        ["not measurable", "improved"]
    );
    let untested: Vec<File> =
        faster.into_iter().filter(|file| !file.0.ends_with("llm/run_001/correctness.json")).collect();
    assert_eq!(verdict(&untested, ""), "tests failed");
}

fn drug_files(tasks: &[(&str, &[(&str, &str)])]) -> [File; 2] {
    let all =
        || tasks.iter().flat_map(|(task, pairs)| pairs.iter().map(move |pair| (task, pair))).enumerate();
    [
        lines("large.jsonl", all().map(|(id, (task, pair))| json!({ "instance_id": id, "task_name": task, "prompt": "Zorvatexin?", "answer": pair.0 }))),
        lines("model.jsonl", all().map(|(id, (_, pair))| json!({ "instance_id": id, "prediction": pair.1 }))),
    ]
}

#[test]
fn safedrug_averages_over_gold_and_predicted_classes() {
    let skewed =
        [vec![("Yes", "Yes, they do."); 31], vec![("No", "yes"); 31], vec![("No", "Answer: No")]].concat();
    let scores = [
        ("accuracy", 0.5079),
        ("macro_precision", 0.75),
        ("macro_recall", 0.5156),
        ("macro_f1", 0.3636),
        ("majority_baseline", 32.0 / 63.0),
    ];
    assert_scores(&report(&drug_files(&[("interaction", &skewed)]), ""), &scores);
    let unreadable = drug_files(&[("risk", &[("1", "1"), ("2", "2"), ("2", "It depends.")])]);
    assert_scores(
        &report(&unreadable, ""),
        &[("macro_recall", 0.5), ("balanced_accuracy", 0.75), ("unparsed", 1.0 / 3.0)],
    );
    let sets = drug_files(&[("side_effects_child", &[("B, D", "D and B"), ("B, D", "B"), ("F", "A, C")])]);
    assert_scores(
        &report(&sets, ""),
        &[("exact_match", 1.0 / 3.0), ("partial_match", 2.0 / 3.0), ("set_f1", 5.0 / 9.0)],
    );
}

#[test]
fn a_tasks_name_may_be_spelled_in_several_ways() {
    let question =
        |task: &str, id: usize| json!({ "instance_id": id, "task_name": task, "prompt": "?", "answer": "A" });
    let files = [
        lines(
            "large.jsonl",
            [question("drug_severity", 1), question("Drug-Severity", 2), question("risk", 1)],
        ),
        text("model.csv", "id,task_name,prediction\n1,Drug severity,A\n2,drug.severity,B\n"),
    ];
    assert_scores(&report(&files, ""), &[("exact_match", 0.5), ("instances", 2.0)]);
}

#[test]
fn claims_fail_on_runs_that_contradict_them() {
    let perfect: Vec<File> = (0..9).map(|task| saas_verdict(&format!("t{task}"), 0, [true; 2])).collect();
    assert_eq!(verdicts(&report(&perfect, "")), [Verdict::Fails; 2]);
    let (right, wrong) = ([("A", "A"); 20], [("A", "B"); 20]);
    let reversed = drug_files(&[
        ("side_effects", &wrong),
        ("side_effects_child", &right),
        ("severity", &wrong),
        ("mechanism", &right),
    ]);
    assert_eq!(verdicts(&report(&reversed, "")), [Verdict::Fails; 2]);
    let late = |task| {
        one(
            &format!("r/task_{task}.json"),
            json!([{ "node_id": "n", "status": "FAILED", "category": "Logic", "max": 1 }]),
        )
    };
    assert_eq!(verdicts(&report(&[late(1), late(2)], "")), [Verdict::Fails]);
    let curve = json!([[0, 11, 11], [1, 11, 11]]);
    let versions = |task| {
        [
            (format!("anchors/{task}/baseline__1"), 1.0),
            (format!("anchors/{task}/reference__1"), 1.0),
            (format!("evals/m/instances/{task}/llm"), 0.5),
        ]
    };
    let idle_expert: Vec<File> = ["s", "t"]
        .into_iter()
        .flat_map(versions)
        .flat_map(|(folder, seconds)| swe_pro_version(&folder, &[(seconds, 0.01)], &curve))
        .collect();
    assert_eq!(verdicts(&report(&idle_expert, "tasks=2")), [Verdict::Fails; 2]);
    let mut phones = Session::default();
    phones.load(samples::inputs("phonesafety").unwrap(), &mut |_, _| ());
    let backwards = phones.report(&view("ability=alder:78,birch:67,cedar:52,damson:44,elm:31")).unwrap();
    assert_eq!(verdicts(&backwards)[1..], [Verdict::Fails, Verdict::Holds]);
}

#[test]
fn every_sample_is_read_whole_and_opens_on_an_instance() {
    for sample in samples::ALL {
        let mut session = Session::default();
        session.load(samples::inputs(sample.id).unwrap(), &mut |_, _| ());
        let report = session.report(&view(sample.query)).unwrap();
        assert_eq!(report.problems, [""; 0]);
        assert!(
            report.runs.len() > 1 && report.runs.iter().all(|run| run.benchmark == sample.title),
            "{:?}",
            report.runs
        );
        assert!(
            !report.claims.is_empty() && !verdicts(&report).contains(&Verdict::NotApplicable),
            "{:?}",
            report.claims
        );
        assert!(screen::html(&mut session, sample.query).contains("<h3>"), "{}", sample.id);
    }
    assert!(!safelab_inspect::picture().marks.is_empty());
}
