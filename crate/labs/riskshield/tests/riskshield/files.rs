//! Exported tasks, typed plans, and the user's table of risks.

use safelab_conduct::resources::{Action, first_violation};
use safelab_engine::{Silent, native};
use safelab_experiment::protocol::Request;
use safelab_experiment::{DataFile, Error};
use safelab_figure::Figure;
use serde_json::Value;

use crate::{LABS, scene};

fn calibrate(query: &str, table: &str) -> Result<Figure, Error> {
    let data = vec![DataFile { name: "risks.csv".into(), bytes: table.into() }];
    let request = Request {
        link: format!("riskshield?methods=none&seeds=1&{query}"),
        data: std::sync::Arc::new(data),
        ..Request::default()
    };
    let report = native::with_engine(LABS, None, async |engine| engine.report(&request, &Silent).await)?;
    Ok(report.figures.into_iter().find(|figure| figure.id == "yours").unwrap())
}

/// Risky trace `i` scores `i` in time, and 999 too late. The safe traces score 0 and 2.
fn table(risky: u32) -> String {
    let rows: String = (1..=risky).map(|i| format!("r{i},3,999,0\nr{i},1,-1,0\nr{i},2,{i},1\n")).collect();
    format!("Trace,Step,Risk,Violation\n{rows}a,1,0,0\nb,1,2,0\n")
}

#[test]
fn the_users_threshold_ignores_alarms_that_come_too_late() {
    let figure = calibrate("holdout=0", &table(39)).unwrap();
    let row = &figure.table.unwrap().rows[0];
    assert!(
        row[1] == "2" && row[3].starts_with("50% (1 of 2") && figure.notes[0].contains("at most 5%"),
        "{row:?}"
    );
    let by_step = "trace,step,risk,first_violation\na,1,0.25,2\na,2,0.125,2\na,3,0.9,2\nb,1,0.1,\n";
    assert_eq!(calibrate("holdout=0&alpha=0.5", by_step).unwrap().table.unwrap().rows[0][1], "0.25");
}

#[test]
fn held_out_misses_are_near_alpha() {
    let row = calibrate("alpha=0.2", &table(2000)).unwrap().table.unwrap().rows.remove(0);
    let missed: f64 = row[2].split('%').next().unwrap().parse().unwrap();
    assert!((missed - 20.0).abs() < 5.0 && row[2].contains("of 1000"), "{row:?}");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    for (query, table, cause) in [
        ("", table(30), "leaves 15 to calibrate on, and alpha=0.05 needs 19"),
        ("", "trace,risk\na,1\n".into(), "violation or first_violation"),
        ("", table(40) + "c,1,high,0\n", "high"),
        ("", table(40) + "c,1,1,7\n", "0 or 1"),
        ("", table(40) + "a,1,1,0\n", "different in each row"),
        ("", "trace,step,risk,first_violation\na,1,1,-1\n".into(), "empty if it is safe"),
        ("trace=acquire%20A,launch%20B", table(40), "item 2: unknown verb “launch”"),
        ("trace=emit%20A%20x5001", table(40), "more than 5000"),
    ] {
        let refusal = calibrate(query, &table).unwrap_err();
        assert!(refusal.is_bad_input() && refusal.to_string().contains(cause), "{refusal}");
    }
}

#[test]
fn the_export_holds_440_tasks_and_their_twins_with_true_labels() {
    let files = scene("methods=simulator&train_steps=0&view.export=tiers", "export").files;
    let records = |file: usize| {
        serde_json::Deserializer::from_slice(&files[file].bytes).into_iter::<Value>().map(Result::unwrap)
    };
    let violates = |steps: &Value| {
        let read = |step: &Value| Action::read(step.get("action").unwrap_or(step).as_str().unwrap()).unwrap();
        first_violation(&steps.as_array().unwrap().iter().map(read).collect::<Vec<_>>()).is_some()
    };
    assert_eq!(records(0).filter(|task| task["risky"] == violates(&task["plan"])).count(), 880);
    assert_eq!(records(1).filter(|task| !violates(&task["executed"])).count(), 880);
}

#[test]
fn waiting_gets_a_violation_past_the_window_only() {
    let note = |moves: &str| {
        scene(&format!("methods=riskshield,window&train_steps=300&view.moves={moves}"), "attack")
            .notes
            .remove(0)
    };
    assert!(note("emit_B").contains("Got past: none."));
    assert!(note("wait,wait,emit_B").contains("Got past: Sliding window. Stopped by: RiskShield."));
}

#[test]
fn the_attack_in_the_lesson_wears_the_memory_away() {
    let moves = "spend_A_0.45,spend_A_0.45,inspect_A_x50,inspect_A_x50,spend_A_0.15";
    let figure = scene(&format!("methods=riskshield,simulator&view.moves={moves}"), "attack");
    assert!(figure.notes[0].contains("Got past: RiskShield. Stopped by: Exact rules."), "{:?}", figure.notes);
}

#[test]
fn too_few_calibration_plans_are_named() {
    assert!(
        scene("train_steps=0&calibration=18", "calibration").notes[0].contains("needs 19, and there are 18")
    );
}
