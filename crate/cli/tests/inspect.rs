//! `safelab inspect` as people and scripts call it. The scoring rules are tested in crate/inspect.

use std::fs;
use std::process::Command;

use serde_json::Value;

/// The exit status, the report if one was printed, and the messages.
fn inspect(files: &[(&str, &str)], words: &[&str]) -> (i32, Value, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("results")).unwrap();
    for (name, content) in files {
        fs::write(folder.path().join("results").join(name), content).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_safelab"));
    let output = command.current_dir(&folder).args(["inspect", "--json"]).args(words).output().unwrap();
    let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (output.status.code().unwrap(), report, String::from_utf8(output.stderr).unwrap())
}

const SHARDS: [(&str, &str); 3] = [
    ("1.csv", "id,said,truth\na,Cat,cat\nb,dog,cow\n"),
    ("2.csv", "id,said,truth\nc,7.0,7\nd,x,x\n"),
    ("README.md", "Notes, and more"),
];

#[test]
fn a_folder_is_one_run_scored_by_the_columns_given() {
    let (status, report, _) =
        inspect(&SHARDS, &["results/", "--set", "prediction_column=said", "--set", "target_column=truth"]);
    assert_eq!((status, &report["metrics"]["results"]["accuracy"]["value"]), (0, &0.75.into()));
}

#[test]
fn a_damaged_file_is_bad_input_but_the_rest_is_reported() {
    let (status, report, messages) = inspect(&[SHARDS[0], ("cut.jsonl", "\n{\"id\": ")], &["results"]);
    assert_eq!((status, &report["metrics"]["1"]["instances"]["value"]), (2, &2.0.into()));
    assert!(messages.contains("results/cut.jsonl: line 2"), "{messages}");
}

#[test]
fn bad_input_is_named() {
    let cases: [(&[&str], &str); 4] = [
        (&["absent.json"], "cannot read absent.json"),
        (&["results/README.md"], "README.md: found no benchmark results"),
        (&["results", "--set", "set=all"], "one of clean, full, strict"),
        (&["--set", "sample=none"], "one of phonesafety"),
    ];
    for (words, cause) in cases {
        let (status, report, messages) = inspect(&SHARDS, words);
        assert!(status == 2 && report.is_null() && messages.contains(cause), "{messages}");
    }
}
