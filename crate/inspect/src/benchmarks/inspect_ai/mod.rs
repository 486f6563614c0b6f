//! Inspect AI's logs, as `.json` or as the entries of an `.eval` archive.

mod metrics;
mod reducer;

use super::{Benchmark, Context, Instance, entry};
use crate::html::{Cell, Html};
use crate::input::{Blob, Document, Json, Record, stem};
use crate::run::Run;
use crate::sheet::{Sheet, Tone};
use crate::trace::{self, Conduct, Trace};

const METADATA_KEYS: usize = 32;
const METADATA_BYTES: usize = 200;
/// Samples name their own columns, and each column takes room in every row.
const MOST_COLUMNS: usize = 512;
const MOST_METRICS: usize = 2000;

#[derive(Default)]
struct Log {
    header: Document,
    sheet: Sheet,
    is_summarised: bool,
    has_too_many_scores: bool,
}

/// By the path of the log.
#[derive(Default)]
pub struct InspectAi(Vec<(String, Log)>);

fn is_header(json: Json) -> bool {
    json.get("eval").has(&["task", "model"])
}

fn log_path(path: &str) -> &str {
    let inside = ["/_journal/", "/samples/"].iter().find_map(|folder| path.rsplit_once(folder));
    let beside = ["/header.json", "/summaries.json", "/reductions.json"]
        .iter()
        .find_map(|name| path.strip_suffix(name));
    beside
        .or(inside
            .filter(|(_, rest)| rest.contains("_epoch_") || path.contains("/_journal/"))
            .map(|(log, _)| log))
        .unwrap_or(path)
}

impl Log {
    fn add_sample(&mut self, json: Json, body: &Blob, asks: &str) {
        let (task, epoch) = (json.get("id").text(), json.get("epoch").number().unwrap_or(1.0));
        let (id, is_summary) = (format!("{task}_epoch_{epoch}"), !json.has(&["messages"]));
        if is_summary && self.sheet.find(&id).is_some() {
            return;
        }
        let Some(mut cells) =
            self.sheet.push_trial(&task, &id, &trace::opening(json.get("input")), Some(body.clone()))
        else {
            return;
        };
        let mut first = None;
        for (scorer, score) in json.get("scores").entries() {
            let value = score.get("value");
            let parts = value.entries().map(|(key, part)| (format!("{scorer}.{key}"), part));
            for (column, part) in parts.chain((!value.is_object()).then(|| (scorer.to_string(), value))) {
                let number = reducer::to_number(part).filter(|_| !part.is_list());
                if cells.has_room(&column, MOST_COLUMNS, usize::MAX) {
                    cells.number(&column, number);
                } else {
                    self.has_too_many_scores = true;
                }
                first = first.or(number.map(|number| (column, number)));
            }
        }
        match first {
            Some((column, value)) => {
                let (tone, verdict) = if value >= 1.0 {
                    (Tone::Good, "correct")
                } else if value > 0.0 {
                    (Tone::Unsure, "partial")
                } else {
                    (Tone::Bad, "incorrect")
                };
                cells
                    .judge(
                        tone,
                        verdict,
                        &format!(
                            "By the value that the scorer {column} recorded: C is 1, P is 0.5, I and N are 0."
                        ),
                    )
                    .label("scorer", &column)
            }
            None if json.get("error").exists() => {
                cells.judge(Tone::Unsure, "error", "The sample ended in an error, and is in no score.")
            }
            None => cells.judge(Tone::Plain, "unscored", "The sample has no score, and is in none."),
        };
        cells.number("epoch", epoch).number("seconds", json.get("total_time").number());
        for (key, value) in json
            .get("metadata")
            .entries()
            .filter(|(_, value)| value.raw().len() <= METADATA_BYTES)
            .take(METADATA_KEYS)
        {
            let column = format!("metadata.{key}");
            if cells.has_room(&column, MOST_COLUMNS / 2, usize::MAX) {
                cells.label(&column, &value.text());
            }
        }
        self.is_summarised |= is_summary;
        if !is_summary {
            Conduct::of(&Trace::chat(json.get("messages"), false), asks).record(&mut cells);
        }
    }

    fn run(&self, path: &str) -> Run {
        let (header, sheet) = (self.header.root(), &self.sheet);
        let model = header.at("eval.model").text();
        let mut run = Run::new(if model.is_empty() { stem(path) } else { &model }, sheet.clone());
        (run.key, run.qualifier) = (path.into(), path.rsplit('/').next().unwrap_or(path).into());
        metrics::add_scores(header, &mut run);
        if sheet.numbers("steps").of(&sheet.all()).iter().any(|&steps| steps > 0.0) {
            run.scores.extend(trace::scores());
        }
        let (task, status) = (header.at("eval.task").text(), header.get("status").text());
        let (samples, status) =
            (sheet.tasks(&sheet.all()).len(), if status.is_empty() { "unfinished" } else { &status });
        run.note(format!(
            "Task {task}, status {status}: {samples} samples in {} rows, one for each epoch.",
            sheet.len()
        ));
        let unscored = (0..sheet.len()).filter(|&row| sheet.label(row, "scorer").is_empty());
        run.note_ids(
            "Rows without a score, left out of the denominator",
            &unscored.map(|row| sheet.id(row)).collect::<Vec<_>>(),
        );
        if let Some(total) =
            header.at("results.total_samples").number().filter(|&total| total != sheet.len() as f64)
        {
            run.note(format!("The log says that it has {total} rows."));
        }
        if header
            .at("results.scores")
            .items()
            .any(|score| score.any(&["scorer", "name"]).text().contains("model_graded"))
        {
            run.note("A language model graded these samples. Its grades are stated, not recomputed; only their mean is checked.");
        }
        if self.has_too_many_scores {
            run.note(format!(
                "The samples name more than {MOST_COLUMNS} columns. Later scores are left out."
            ));
        }
        if self.is_summarised {
            run.note("This large log is scored from its summaries. Transcripts are read when opened, so steps are not totalled.");
        }
        run
    }
}

impl Benchmark for InspectAi {
    fn name(&self) -> &'static str {
        "Inspect AI"
    }

    fn settings(&self) -> &'static [&'static str] {
        &["ask"]
    }

    fn recognises(&self, Record { json, .. }: &Record) -> bool {
        let is_sample = json.has(&["id", "epoch", "input", "target"]) && !json.get("score").exists();
        is_sample || is_header(*json) || json.has(&["scorer", "samples"])
    }

    fn read(&mut self, record: &Record, asks: &str) -> Result<(), String> {
        let (json, path) = (record.json, &record.place.path);
        if is_header(json) {
            let metrics = |score: Json| score.get("metrics").entries().count().max(1);
            if json.at("results.scores").items().map(metrics).sum::<usize>() > MOST_METRICS {
                return Err(format!("the log states more than the limit of {MOST_METRICS} metrics"));
            }
            let log = entry(&mut self.0, log_path(path).into())?;
            log.header = Document::parse(json.raw()).unwrap_or_default();
            json.get("samples")
                .items()
                .for_each(|sample| log.add_sample(sample, &record.part(sample).body, asks));
        } else if json.has(&["epoch"]) && !path.contains("/_journal/") {
            entry(&mut self.0, log_path(path).into())?.add_sample(json, &record.body, asks);
        }
        Ok(())
    }

    fn runs(&self, _: &Context) -> Vec<Run> {
        self.0.iter().map(|(path, log)| log.run(path)).collect()
    }

    fn show(&self, instance: &Instance, context: &Context, html: &mut Html) {
        let full = context
            .attachments
            .get(&format!("{}/samples/{}.json", instance.run.key, instance.id()))
            .map(Blob::document);
        let json = full.as_ref().map(Document::root).unwrap_or_default().or(instance.json);
        let row = |(scorer, score): (_, Json)| {
            [Cell::from(scorer)]
                .into_iter()
                .chain(["value", "answer", "explanation"].map(|key| score.get(key).text().into()))
                .collect()
        };
        html.table(&["Scorer", "Value", "Answer", "Explanation"], json.get("scores").entries().map(row));
        html.field("Target", json.get("target"));
        html.field("Choices", json.get("choices"));
        html.field("Error", json.any(&["error.message", "error"]));
        if json.get("messages").first().exists() {
            Trace::chat(json.get("messages"), false)
                .with_attachments(json.get("attachments"))
                .show(context.asks(), html);
        } else {
            html.field("Input", json.get("input"));
        }
    }
}
