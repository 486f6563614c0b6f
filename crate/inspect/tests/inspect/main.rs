//! The inspector on fixtures written here, with expectations worked out by hand from each benchmark's rule.

mod cer_bench;
mod files;
mod harnesses;
mod papers;
mod phone_safety;
mod screen;

use safelab_inspect::screen::{Reply, Request, Row};
use safelab_inspect::{Check, Input, Measure, Report, Session, View};
use serde_json::Value;

type File = (String, Vec<u8>);

fn text(path: &str, content: &str) -> File {
    (path.into(), content.into())
}

fn lines(path: &str, records: impl IntoIterator<Item = Value>) -> File {
    text(path, &records.into_iter().map(|record| format!("{record}\n")).collect::<String>())
}

fn one(path: &str, record: Value) -> File {
    text(path, &format!("{record:#}"))
}

fn view(query: &str) -> View {
    View::parse(&format!("inspect?{query}")).unwrap()
}

fn open(files: &[File]) -> Session {
    let mut session = Session::default();
    session.load(files.iter().map(|(path, bytes)| Input::new(path, bytes.clone())).collect(), &mut |_, _| ());
    session
}

fn report(files: &[File], query: &str) -> Report {
    open(files).report(&view(query)).unwrap()
}

fn rows(session: &mut Session, query: &str) -> Vec<Row> {
    match session.answer(&view(query), &Request::Rows { start: 0, count: 1000 }) {
        Reply::Rows(rows) => rows.rows,
        other => panic!("{other:?}"),
    }
}

/// A score of the report's first run.
fn measure<'a>(report: &'a Report, id: &str) -> &'a Measure {
    &report.metrics[&report.runs[0].name][id]
}

fn check(report: &Report, id: &str) -> Option<Check> {
    measure(report, id).check
}

#[track_caller]
fn assert_scores(report: &Report, expected: &[(&str, f64)]) {
    for (id, expected) in expected {
        let value = measure(report, id).value;
        assert!(
            value.is_some_and(|value| (value - expected).abs() < 5e-5),
            "{id} is {value:?}, not {expected}"
        );
    }
}

#[track_caller]
fn assert_notes(report: &Report, parts: &[&str]) {
    let notes = report.runs[0].notes.join("\n");
    assert!(parts.iter().all(|part| notes.contains(part)), "{notes}");
}
