//! `safelab inspect`: recomputes the scores in benchmark files.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use safelab_experiment::Error;
use safelab_inspect::{Input, Report, Session, Source, View, samples, tally};
use walkdir::WalkDir;

use crate::table::table;

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders or archives; the format is recognised from the content
    #[arg(required_unless_present = "set")]
    paths: Vec<PathBuf>,
    /// A setting, such as set=strict, min_snr=3, score_column=reward or sample=phonesafety
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

/// Opened afresh for each read, since a folder may hold more files than a process may keep open.
struct OnDisk {
    path: PathBuf,
    size: u64,
}

impl Source for OnDisk {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}

fn inputs(path: &Path) -> io::Result<Vec<Input>> {
    let (metadata, name) = (fs::metadata(path)?, path.to_string_lossy());
    if metadata.is_file() {
        return Ok(vec![Input::under("", &name, OnDisk { path: path.into(), size: metadata.len() })]);
    }
    if !metadata.is_dir() {
        // A pipe can be read only once.
        return Ok(vec![Input::under(
            "",
            &name,
            crate::files::read(path, 1 << 30).map_err(io::Error::other)?,
        )]);
    }
    // A run is named after its folder, which `.` does not tell.
    let root = if path.file_name().is_some() { path.components().collect() } else { path.canonicalize()? };
    let mut inputs = Vec::new();
    for entry in WalkDir::new(&root).follow_links(true) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let source = OnDisk { path: entry.path().into(), size: entry.metadata()?.len() };
            inputs.push(Input::under(&root.to_string_lossy(), &entry.path().to_string_lossy(), source));
        }
    }
    Ok(inputs)
}

fn describe(report: &Report) -> String {
    let mut parts = Vec::new();
    for run in &report.runs {
        let measures = run.scores.iter().map(|id| (id, &report.metrics[&run.name][id]));
        let shown = measures
            .enumerate()
            .filter(|(index, (_, measure))| *index == 0 || measure.value.or(measure.stated).is_some());
        let rows = shown.map(|(_, (id, measure))| {
            let check = measure
                .check
                .map_or(String::new(), |check| format!("{} ({})", measure.stated_text(), check.words()));
            vec![
                id.clone(),
                measure.value_text(),
                measure.reason.clone().unwrap_or(measure.interval_text()),
                check,
            ]
        });
        let scores = table(&["score", "value", "95% interval", "the file states"], rows);
        let notes: String = run.notes.iter().map(|note| format!("\n – {note}")).collect();
        parts.push(format!("{} ({})\n{scores}{notes}", run.name, run.benchmark));
    }
    let claims = report
        .claims
        .iter()
        .map(|claim| vec![claim.verdict.word().into(), format!("{}\n{}", claim.text, claim.evidence)]);
    parts.extend((!report.claims.is_empty()).then(|| table(&["verdict", "claim"], claims)));
    parts.extend(tally("Files without results, skipped", &report.skipped));
    parts.join("\n\n")
}

/// Text from a file must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{FFFD}")
}

/// When only some files can be read, their report is printed and the others are the error.
pub fn inspect(options: &Options) -> Result<String, Error> {
    let mut view = View::default();
    for pair in &options.set {
        let (key, value) = pair.split_once('=').ok_or_else(|| Error::value("--set", pair, "KEY=VALUE"))?;
        view.set(key, value);
    }
    view.check()?;
    let mut files =
        if view.get("sample").is_empty() { Vec::new() } else { samples::inputs(view.get("sample"))? };
    for path in &options.paths {
        files.extend(
            inputs(path).map_err(|error| Error::Input(format!("cannot read {}: {error}", path.display())))?,
        );
    }
    let mut session = Session::new(&view);
    session.load(files, &mut |_, _| ());
    let report = session.report(&view).map_err(|error| Error::Input(printable(&error.to_string())))?;
    let text = match options.json {
        true => serde_json::to_string_pretty(&report).map_err(|error| Error::Internal(error.to_string()))?,
        false if view.get("sample").is_empty() => printable(&describe(&report)),
        false => {
            format!("From a synthetic sample: all of this is invented.\n\n{}", printable(&describe(&report)))
        }
    };
    if report.problems.is_empty() {
        return Ok(text);
    }
    crate::print(&text)?;
    Err(Error::Input(printable(&report.problems.join("\n"))))
}
