//! The command as people and scripts call it.

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;

const LINK: &str = "bandit?preset=two-ray-gap&horizon=4096&methods=epoch,linucb";

fn command(words: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_safelab"));
    command.args(words);
    command
}

fn json(output: Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn report(words: &[&str]) -> Value {
    json(command(words).arg("--json").output().unwrap())
}

#[test]
fn list_and_run_print_the_documented_json() {
    let bandit = &report(&["list"])[0];
    assert_eq!((&bandit["id"], &bandit["methods"][0]), (&"bandit".into(), &"epoch".into()));
    assert!(bandit["settings"].as_array().unwrap().iter().any(|setting| setting["key"] == "horizon"));

    let run = report(&["run", &format!("https://example.org/any/path/#/{LINK}"), "--threads", "3"]);
    let regret = &run["metrics"]["epoch"]["regret"];
    assert!(
        regret["low"].as_f64() < regret["value"].as_f64()
            && regret["value"].as_f64() < regret["high"].as_f64()
    );
    assert_eq!((&regret["n"], &run["backend"]), (&32.into(), &"cpu".into()));
    assert_eq!(run["claims"][2]["verdict"], "not-applicable");
    let undefined = &run["metrics"]["linucb"]["certified"];
    assert!(undefined["value"].is_null() && undefined["reason"].is_string());
}

#[test]
fn saved_experiments_and_figures_carry_the_link() {
    let folder = tempfile::tempdir().unwrap();
    let (figures, saved) = (folder.path().join("figures"), folder.path().join("mine.json"));
    let first = report(&["run", LINK, "--svg", figures.to_str().unwrap(), "--save", saved.to_str().unwrap()]);
    assert_eq!(report(&["run", saved.to_str().unwrap()])["replay"]["status"], "identical");
    assert_eq!(fs::read_dir(&figures).unwrap().count(), 5);
    let link = first["link"].as_str().unwrap().replace('&', "&amp;");
    assert!(fs::read_to_string(figures.join("bandit-sweep.svg")).unwrap().contains(&link));
}

#[test]
fn bad_input_exits_with_2_and_names_the_cause() {
    let cases: [(&[&str], &str); 6] = [
        (&["run", "bandit?c=9"], "c is \"9\", but it must be a number from 0.01 to 4"),
        (&["run", "bandit?theta1=1"], "theta_bound"),
        (&["run", "missing.json"], "cannot read missing.json"),
        (&["run", "bandit", "--data", "Cargo.toml"], "bandit takes no data files"),
        (&["run", "bandit", "--threads", "0"], "--threads"),
        (&["list", "roulette"], "unknown lab"),
    ];
    for (words, cause) in cases {
        let output = command(words).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{words:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{words:?}");
    }
}

#[test]
fn only_an_explicit_gpu_backend_fails_without_a_gpu() {
    let without_gpu = |backend: &str| {
        let link = format!("{LINK}&backend={backend}");
        command(&["run", &link, "--json", "--eager-gpu"]).env("WGPU_BACKEND", "noop").output().unwrap()
    };
    assert_eq!(without_gpu("gpu").status.code(), Some(1));
    assert_eq!(json(without_gpu("auto"))["backend"], "cpu");
    assert!(json(without_gpu("prefer-gpu"))["fallback"].as_str().unwrap().contains("no GPU adapter"));
    assert_eq!(report(&["run", LINK, "--eager-gpu"])["backend"], "gpu");
}
