//! Every format that the inspector knows, through every part of its screen.

use std::cell::RefCell;

use safelab_experiment::{DataFile, Error};
use safelab_inspect::screen::{Frame, Reply, Request};
use safelab_inspect::{Input, Session, View, samples};

use crate::pack::{each, gzip, tar, zip, zstd};
use crate::{Files, Seed, Target, file, own_file, seed, text};

pub const TARGETS: &[Target] = &[
    Target { name: "benchmarks", rounds: 1200, seeds: benchmarks, read },
    Target { name: "archives", rounds: 600, seeds: archives, read },
    Target { name: "parquet", rounds: 3000, seeds: parquet, read },
    Target { name: "samples", rounds: 60, seeds: synthetic, read },
    Target { name: "filters", rounds: 100, seeds: views, read: view },
];

const FRAME: Frame = Frame { width: 700.0, is_dark: false };
const MOST_SEED_BYTES: u64 = 200_000;

/// In `formats.txt`, `===` starts a set of files and `---` a further file.
fn fixtures() -> impl Iterator<Item = Files> {
    let named = |part: &str| part.split_once('\n').map(|(name, content)| file(name, content));
    let sets = include_str!("formats.txt").split("=== ").skip(1);
    sets.map(move |set| set.split("--- ").filter_map(named).collect())
}

fn benchmarks() -> Vec<Seed> {
    let entries = std::env::var("FUZZ_FILES")
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name());
    let small = entries
        .flatten()
        .filter(|entry| entry.metadata().is_ok_and(|it| it.is_file() && it.len() < MOST_SEED_BYTES));
    let more = small
        .map(|entry| vec![file(&entry.file_name().to_string_lossy(), std::fs::read(entry.path()).unwrap())]);
    fixtures()
        .chain(more.filter(|files| open(files).report(&View::default()).is_ok()))
        .map(|files| seed("", files))
        .collect()
}

fn archives() -> Vec<Seed> {
    let packs: [fn(Files) -> Files; 5] = [
        |files| each(files, gzip),
        |files| each(files, zstd),
        |files| vec![file("all.zip", zip(&files))],
        |files| vec![file("all.tar", tar(&files))],
        |files| vec![file("all.tar.gz", gzip(&tar(&[file("inner.zip", zip(&files))])))],
    ];
    let mut seeds: Vec<Seed> = fixtures()
        .zip(packs.into_iter().cycle())
        .map(|(files, pack)| Seed { pack, ..seed("", files) })
        .collect();
    let log =
        fixtures().flatten().filter_map(|each| Some(file(each.name.strip_prefix("log.eval/")?, &each.bytes)));
    seeds.push(Seed { pack: |files| vec![file("log.eval", zip(&files))], ..seed("", log) });
    seeds
}

fn parquet() -> Vec<Seed> {
    vec![seed("", [own_file("crate/inspect/tests/inspect/table.parquet")])]
}

fn sample(id: &str) -> Files {
    samples::files(id).unwrap().into_iter().map(|(name, bytes)| DataFile { name, bytes }).collect()
}

fn synthetic() -> Vec<Seed> {
    samples::ALL.map(|each| seed(&format!("inspect?{}", each.query), sample(each.id))).into()
}

pub fn open(files: &[DataFile]) -> Session {
    let mut session = Session::default();
    session
        .load(files.iter().map(|file| Input::new(&file.name, file.bytes.clone())).collect(), &mut |_, _| ());
    session
}

/// Asks for what the page can, on the view's own run and then on the last against the first.
fn browse(session: &mut Session, mut view: View) {
    for _ in 0..2 {
        let Reply::Summary(summary) = session.answer(&view, &Request::Summary(FRAME)) else { panic!() };
        let Reply::Rows(list) = session.answer(&view, &Request::Rows { start: 0, count: 4 }) else {
            panic!()
        };
        let ids = list.rows.into_iter().map(|row| row.id).collect();
        for request in
            [Request::Instance(FRAME), Request::Excerpt(ids), Request::Groups, Request::Csv, Request::Link]
        {
            session.answer(&view, &request);
        }
        view.set("run", summary.runs.last().map_or("", String::as_str));
        view.set("against", &summary.run);
        view.set("group", summary.labels.last().map_or("", String::as_str));
        view.set("sort", summary.numbers.first().map_or("", String::as_str));
    }
}

fn read(link: &str, files: &[DataFile]) -> Result<(), Error> {
    let (mut session, view) = (open(files), View::parse(link)?);
    browse(&mut session, view.clone());
    session.report(&view).map(drop)
}

fn views() -> Vec<Seed> {
    let keys = [
        "set=strict&scale=pixels&q=verdict!=safe+text:tap",
        "group=app&q=score>=0.5+domain=\"a \"\"b\"\"\"&sort=-id&ask=done",
        "policy=did-not-fail&fix=a&files=00ff:a.json|01:b&saw=Score:+1",
        "metric=twmu&max_noise=20&min_snr=2&min_change=5&min_stable=70",
        "prediction_column=response&id_column=id&q=accuracy<1+rash&group=task",
    ];
    let link = |(sample, keys): (&samples::Sample, &str)| {
        seed(sample.id, [file("link", format!("inspect?v=1&{}&{keys}", sample.query))])
    };
    samples::ALL.iter().zip(keys).map(link).collect()
}

fn view(id: &str, files: &[DataFile]) -> Result<(), Error> {
    thread_local!(static OPEN: RefCell<[Session; 5]> = samples::ALL.map(|each| open(&sample(each.id))).into());
    let (view, index) =
        (View::parse(&text(&files[0]))?, samples::ALL.iter().position(|each| each.id == id).unwrap());
    OPEN.with_borrow_mut(|sessions| browse(&mut sessions[index], view));
    Ok(())
}
