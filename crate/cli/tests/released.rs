//! What each release wrote must open whole in every later one.
//!
//! Each folder of `released/` was written by that release. Add one for a new release, and never edit an old one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use safelab_experiment::{Experiment, Likeness, Report, Saved};
use safelab_labs::catalogue;
use safelab_lesson::{Lesson, unpack};

fn releases() -> impl Iterator<Item = PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn read(release: &Path, name: &str) -> String {
    fs::read_to_string(release.join(name)).unwrap()
}

fn safelab(release: &Path, words: &[&str]) -> String {
    let output =
        Command::new(env!("CARGO_BIN_EXE_safelab")).current_dir(release).args(words).output().unwrap();
    assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The link keeps every setting. Its numbers are the same, unless the lab's revision says otherwise.
fn assert_replays(release: &Path, target: &str, link: &str) {
    let report: Report = serde_json::from_str(&safelab(release, &["run", target, "--json"])).unwrap();
    let pairs = |link: &str| link.split(['?', '&']).skip(1).map(String::from).collect::<Vec<_>>();
    let is_record =
        |pair: &String| ["v=", "sum=", "saw=", "digest=", "rev="].iter().any(|key| pair.starts_with(key));
    for pair in pairs(link).iter().filter(|pair| !is_record(pair)) {
        assert!(pairs(&report.link).contains(pair), "{link} lost {pair}");
    }
    let (experiment, replay) = (Experiment::parse(link, &catalogue()).unwrap(), report.replay.unwrap());
    let is_revised = experiment.record.unwrap().revision != experiment.spec.revision;
    assert!(replay.status == Likeness::Identical || is_revised, "{link}: {}", replay.reason);
}

#[test]
fn links_replay() {
    for release in releases() {
        read(&release, "links.txt").lines().for_each(|link| assert_replays(&release, link, link));
    }
}

#[test]
fn saved_experiments_and_figures_replay() {
    for release in releases() {
        for name in ["saved.json", "figure.svg"] {
            let saved = Saved::read(name, read(&release, name).as_bytes()).unwrap();
            assert_replays(&release, name, &saved.link);
        }
        let cells = safelab(&release, &["sweep", read(&release, "sweep.txt").trim(), "--links"]);
        assert_eq!(cells.lines().count(), 6);
    }
}

#[test]
fn lessons_open_and_their_hand_ins_are_marked() {
    for release in releases() {
        let handout = unpack(read(&release, "handout.txt").trim().split_once("text=").unwrap().1).unwrap();
        let [whole, handed] =
            [read(&release, "lesson.md"), handout].map(|text| Lesson::parse(&text, &catalogue()));
        assert_eq!(whole.unwrap().homework().unwrap(), handed.unwrap().homework().unwrap());
        let marks = safelab(&release, &["mark", "lesson.md", "class.csv", "--csv"]);
        assert!(marks.lines().nth(1).unwrap().contains(r#","met","#), "{marks}");
    }
}

#[test]
fn the_inspectors_links_open() {
    for release in releases() {
        for link in read(&release, "inspect.txt").lines() {
            let (view, mut session) =
                (safelab_inspect::View::parse(link).unwrap(), safelab_inspect::Session::default());
            let sample = link.split_once("sample=").unwrap().1.split('&').next().unwrap();
            session.load(safelab_inspect::samples::inputs(sample).unwrap(), &mut |_, _| ());
            assert!(!session.report(&view).unwrap().claims.is_empty(), "{link}");
        }
    }
}
