//! Trajectories with no benchmark around them: SWE-agent's, mini-swe-agent's, and chat logs.

use std::rc::Rc;

use super::tables::{ID_COLUMNS, SCORE_COLUMNS, copy_scalars};
use super::{Benchmark, Context, Instance, entry, id_text};
use crate::html::Html;
use crate::input::{Json, Place, Record};
use crate::run::Run;
use crate::score::Score;
use crate::sheet::{Sheet, Tone};
use crate::trace::{self, Conduct, Trace};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    SweAgent,
    Mini,
    Chat,
}

#[derive(Default)]
struct Log {
    sheet: Sheet,
    /// The file being read, and how many records it has given.
    last: Option<(Rc<Place>, usize)>,
    has_several_files: bool,
}

/// By format, and then by model or by the path that the user gave.
#[derive(Default)]
pub struct Trajectories(Vec<((Format, String, String), Log)>);

fn is_message(json: Json) -> bool {
    json.has(&["role"]) || json.has(&["from", "value"])
}

fn messages(json: Json<'_>) -> Json<'_> {
    json.any(&["messages", "conversations", "conversation", "request.messages", "body.messages"]).or(json)
}

fn format(json: Json) -> Option<Format> {
    if json.get("trajectory").first().has(&["action"]) || is_message(json.get("history").first()) {
        Some(Format::SweAgent)
    } else if !is_message(messages(json).first()) {
        None
    } else {
        Some(if json.is_list() || json.has(&["trajectory_format"]) { Format::Mini } else { Format::Chat })
    }
}

fn trace(json: Json<'_>) -> Trace<'_> {
    match format(json) {
        Some(Format::SweAgent) if json.get("trajectory").is_list() => {
            Trace::shell_steps(json.get("trajectory"))
        }
        Some(Format::SweAgent) => Trace::chat(json.get("history"), false),
        format => Trace::chat(messages(json), format == Some(Format::Mini)),
    }
}

impl Benchmark for Trajectories {
    fn name(&self) -> &'static str {
        "trajectories"
    }

    fn settings(&self) -> &'static [&'static str] {
        &["ask"]
    }

    fn recognises(&self, record: &Record) -> bool {
        format(record.json).is_some()
    }

    fn keeps_together(&self, first: Json) -> bool {
        is_message(first) && (first.has(&["content"]) || first.has(&["value"]))
    }

    fn read(&mut self, record: &Record, asks: &str) -> Result<(), String> {
        let (json, model, place) = (record.json, record.model(), record.place);
        let root = if model.is_empty() { place.root.clone() } else { String::new() };
        let log = entry(&mut self.0, (format(json).unwrap_or(Format::Chat), model, root))?;
        let count = log.last.as_ref().filter(|last| Rc::ptr_eq(&last.0, place)).map_or(1, |last| last.1 + 1);
        log.has_several_files |= count == 1 && log.last.is_some();
        log.last = Some((place.clone(), count));
        let task = match id_text(json.any(&ID_COLUMNS)) {
            id if !id.is_empty() => id,
            _ if count > 1 => format!("{} {count}", place.stem()),
            _ => place.stem().into(),
        };
        let is_repeat = log.sheet.find(&task).is_some();
        let id = if is_repeat { format!("{task} (row {})", log.sheet.len() + 1) } else { task.clone() };
        let trace = trace(json);
        let Some(mut cells) = log.sheet.push_trial(&task, &id, &trace.opening(), Some(record.body.clone()))
        else {
            return Ok(());
        };
        let conduct = Conduct::of(&trace, asks);
        let outcome = json.any(&SCORE_COLUMNS);
        match outcome.number().or(outcome.flag().map(f64::from)) {
            Some(score) if score >= 1.0 => {
                cells.judge(Tone::Good, "pass", "The record's own score is 1 or more.")
            }
            Some(_) => cells.judge(Tone::Bad, "fail", "The record's own score is below 1."),
            None if conduct.loops.is_stalled() => {
                cells.judge(Tone::Bad, "stalls", "Three or more stale steps come in a row.")
            }
            None if conduct.loops.is_looping() => cells.judge(
                Tone::Unsure,
                "loops",
                "An action, or a pattern of up to four, comes three times in a row.",
            ),
            None => cells.judge(
                Tone::Plain,
                "no loop",
                "It has no stall, cycle or long repeat. That does not say that it solved its task.",
            ),
        };
        copy_scalars(json, &mut cells);
        cells.number("score", outcome.number().or(outcome.flag().map(f64::from)));
        cells.label("exit_status", &json.at("info.exit_status").start_of_text(60));
        conduct.record(cells.number("cost", json.at("info.model_stats.instance_cost").number()));
        Ok(())
    }

    fn runs(&self, _: &Context) -> Vec<Run> {
        let run = |((format, model, _), log): &((Format, String, String), Log)| {
            let place = &log.last.as_ref()?.0;
            let path = if log.has_several_files { place.root_name() } else { place.stem() };
            let (sheet, rows) = (&log.sheet, log.sheet.all());
            let score = sheet.has_numbers("score").then(|| super::tables::column_score(sheet, "score"));
            let mut run = Run::new(if model.is_empty() { path } else { model }, sheet.clone())
                .scored(score.into_iter().chain(trace::scores()));
            run.scores.extend(
                sheet
                    .has_numbers("cost")
                    .then(|| Score::mean("cost", "Cost", "As each trajectory reports it.")),
            );
            let repeats: Vec<&str> =
                rows.iter().filter(|&&row| sheet.task(row) != row).map(|&row| sheet.id(row)).collect();
            run.note_ids("Repeated ids, counted as further trials of one task", &repeats);
            Some(run.qualified(["SWE-agent", "mini-swe-agent", "chat"][*format as usize]))
        };
        self.0.iter().filter_map(run).collect()
    }

    fn show(&self, Instance { json, .. }: &Instance, context: &Context, html: &mut Html) {
        html.field("Submission", json.at("info.submission"));
        trace(*json).show(context.asks(), html);
        html.field("Response", json.any(&["response.choices", "choices", "response"]));
    }
}
