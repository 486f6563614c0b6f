//! Sweeps, in one process and spread over many.

use std::fs;
use std::process::Command;

const LINK: &str = "bandit?preset=two-ray-gap&methods=epoch&horizon=1048576&seeds=8";

fn safelab(words: &[&str]) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_safelab")).args(words).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn a_sweep_says_where_a_verdict_flips() {
    let table = safelab(&["sweep", LINK, "--over", "c=0.2..0.5:4"]).unwrap();
    assert!(table.contains("Verdict: not applicable, then holds from c = 0.4."), "{table}");
}

#[test]
fn links_run_apart_merge_into_the_same_sweep() {
    let sweep =
        |flag| safelab(&["sweep", LINK, "--over", "c=0.2..0.5:3", "--over", "sigma=0.2,0.1", flag]).unwrap();
    let links = sweep("--links");
    let reports: Vec<String> =
        links.lines().rev().map(|link| safelab(&["run", link, "--json"]).unwrap()).collect();
    assert_eq!(reports.len(), 6);

    let folder = tempfile::tempdir().unwrap();
    let [first, rest, picture] =
        ["a.json", "b.jsonl", "map.svg"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&first, &reports[0]).unwrap();
    fs::write(&rest, reports[1..].concat()).unwrap();
    assert_eq!(safelab(&["merge", &first, &rest, "--csv", "--svg", &picture]).unwrap(), sweep("--csv"));
    assert_eq!(safelab(&["sweep", &picture, "--csv"]).unwrap(), sweep("--csv"));
    assert!(safelab(&["run", &picture]).unwrap_err().contains("safelab sweep"));
    assert!(fs::read_to_string(picture).unwrap().contains("Reward noise"));
    assert!(safelab(&["merge", &rest]).unwrap().contains("1 of 6 cells have no result"));
    fs::write(&first, &reports[0][..99]).unwrap();
    assert!(safelab(&["merge", &first]).unwrap_err().contains("a.json: not a report"));
}

#[test]
fn a_cell_that_is_refused_does_not_stop_the_others() {
    let csv = safelab(&["sweep", LINK, "--over", "theta1=0.5,1.5", "--csv"]).unwrap();
    assert_eq!(csv.lines().filter(|line| line.starts_with("0.5,epoch,regret,")).count(), 8);
    assert!(!csv.contains("\n1.5,"));
    for (over, cause) in
        [("c=0..1", "from 0.01 to 4"), ("methods=epoch", "cannot be swept"), ("c", "like c=")]
    {
        assert!(safelab(&["sweep", LINK, "--over", over]).unwrap_err().contains(cause), "{over}");
    }
}
