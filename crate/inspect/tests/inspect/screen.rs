use safelab_inspect::screen::{Frame, Summary};
use serde_json::json;

use crate::*;

const FRAME: Frame = Frame { width: 700.0, is_dark: false };

fn ask(session: &mut Session, query: &str, request: Request) -> String {
    match session.answer(&view(query), &request) {
        Reply::Text(text) => text,
        other => panic!("{other:?}"),
    }
}

pub fn html(session: &mut Session, query: &str) -> String {
    ask(session, query, Request::Instance(FRAME))
}

fn summary(session: &mut Session, query: &str) -> Summary {
    match session.answer(&view(query), &Request::Summary(FRAME)) {
        Reply::Summary(summary) => *summary,
        other => panic!("{other:?}"),
    }
}

fn run(name: &str, passes: impl Fn(usize) -> bool) -> File {
    let row = |id: usize| json!({ "id": id, "correct": passes(id), "length": 10 * id, "topic": (["Two words", "other"][id % 2]), "deep": [format!("needle{id}.")] });
    lines(&format!("{name}.jsonl"), (0..10).map(row))
}

#[test]
fn filters_combine_and_rows_sort() {
    let mut session = open(&[run("a", |id| id < 3)]);
    let mut ids = |query| rows(&mut session, query).into_iter().map(|row| row.id).collect::<String>();
    assert_eq!(ids("q=topic=\"two words\"+length>=40"), "468");
    assert_eq!(ids("q=correct!=0&sort=-length"), "210");
    assert_eq!(ids("q=OTHER+verdict=fail+length<70"), "35");
    assert_eq!(ids("q=text:needle7"), "7");
    assert_eq!(ids("q=length<50&group=verdict&sort=-id"), "43210");
}

#[test]
fn a_comparison_counts_flips_and_tests_them_in_pairs() {
    let mut session = open(&[run("a", |id| id < 2), run("b", |id| (1..9).contains(&id))]);
    // Seven up and one down: p = 2 × 9 / 256.
    assert!(
        summary(&mut session, "run=b&against=a")
            .overview
            .contains("<td>10</td><td>7</td><td>1</td><td>0.0703</td>")
    );
    assert_eq!(rows(&mut session, "run=b&against=a&q=change=\"pass → fail\"")[0].id, "0");
}

#[test]
fn a_link_tells_whether_the_files_match() {
    let link = ask(&mut open(&[run("a", |id| id < 3)]), "q=topic=other", Request::Link);
    let query = link.split_once('?').unwrap().1;
    assert!(view(query).get("saw").starts_with("correct: 30%"));
    assert_eq!(summary(&mut open(&[run("renamed", |id| id < 3)]), query).seal.map(|seal| seal.0), Some(true));
    assert_eq!(summary(&mut open(&[run("a", |id| id < 4)]), query).seal.map(|seal| seal.0), Some(false));
    assert!(View::parse("inspect?min_snr=NaN").is_err() && View::parse("inspect?colour=red").is_err());
}

#[test]
fn text_from_files_stays_text() {
    let markup = "<img src=x onerror=alert(1)>";
    let images = ["https://example.com/x.png", "data:image/svg+xml;base64,PHN2Zy8+"]
        .map(|url| json!({ "image_url": { "url": url } }));
    let messages = json!([{ "role": markup, "content": markup }, { "role": "user", "content": images }, { "role": "assistant", "tool_calls": [{ "function": { "name": markup, "arguments": markup } }] }]);
    let mut session =
        open(&[lines("chat.jsonl", [json!({ "id": "=1+1", "@note": "-2+3", "messages": messages })])]);
    let page = ask(&mut session, "", Request::Excerpt(vec!["=1+1".into()]));
    assert!(page.contains("&lt;img src=x") && !page.contains("<img"), "{page}");
    let csv = ask(&mut session, "", Request::Csv);
    assert!(["\n'=1+1,", ",'@note,", ",'-2+3,"].iter().all(|cell| csv.contains(cell)), "{csv}");
}

#[test]
fn rows_can_be_listed_while_a_file_is_still_being_read() {
    let (path, bytes) =
        lines("long.jsonl", (0..30).map(|id| json!({ "id": id, "text": "x".repeat(100_000) })));
    let (mut session, mut listed) = (Session::default(), Vec::new());
    assert!(rows(&mut session, "").is_empty());
    session.load(vec![Input::new(&path, bytes)], &mut |session, _| listed.push(rows(session, "").len()));
    assert!(matches!(listed[..], [1..30]), "{listed:?}");
    assert_eq!(rows(&mut session, "").len(), 30);
}
