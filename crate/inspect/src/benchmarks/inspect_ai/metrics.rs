//! Recomputes the metrics that a log states, with the log's own reducers and clusters.

use std::collections::BTreeMap;

use super::reducer::Reducer;
use crate::filter::quoted;
use crate::input::Json;
use crate::run::Run;
use crate::score::{Score, Statistic};
use crate::sheet::Sheet;
use crate::statistics::{deviation, mean};

/// The rows that Inspect counts: one for each sample, or every epoch where it reduces none.
fn units(sheet: &Sheet, rows: &[usize], column: &str, reducer: Reducer) -> Vec<(usize, f64)> {
    let values = sheet.numbers(column);
    let groups = if reducer == Reducer::None {
        rows.iter().map(|&row| vec![row]).collect()
    } else {
        sheet.tasks(rows)
    };
    groups.iter().filter_map(|rows| rows.iter().find_map(|&row| Some((row, values.get(row)?)))).collect()
}

fn spread(metric: &str, units: &[(usize, f64)]) -> Option<f64> {
    let values: Vec<f64> = units.iter().map(|unit| unit.1).collect();
    let deviation = mean(&values).map(|_| deviation(&values).unwrap_or(0.0))?;
    Some(match metric {
        "std" => deviation,
        "var" => deviation * deviation,
        _ => deviation / (values.len() as f64).sqrt(),
    })
}

/// The cluster-robust standard error, with the correction for few clusters.
fn clustered_error(sheet: &Sheet, units: &[(usize, f64)], label: &str) -> Option<f64> {
    let centre = mean(&units.iter().map(|unit| unit.1).collect::<Vec<_>>())?;
    let mut residuals: BTreeMap<usize, f64> = BTreeMap::new();
    for (row, value) in units {
        *residuals.entry(sheet.labels(label)?.code(*row)?).or_default() += value - centre;
    }
    let (clusters, squares) = (residuals.len() as f64, residuals.values().map(|sum| sum * sum).sum::<f64>());
    Some(if clusters < 2.0 {
        0.0
    } else {
        (squares * clusters / (clusters - 1.0)).sqrt() / units.len() as f64
    })
}

/// Writes each sample's reduced value on all of its epochs, and gives that column's name.
fn reduce(sheet: &mut Sheet, column: &str, reducer: Reducer, reducer_name: &str) -> String {
    let before = sheet.clone();
    let is_single = (0..before.len()).all(|row| before.task(row) == row);
    if reducer == Reducer::None || is_single && reducer == Reducer::Mean {
        return column.into();
    }
    let name = format!("{column}/{reducer_name}");
    for mut rows in before.tasks(&before.all()) {
        rows.sort_by_key(|&row| before.numbers("epoch").get(row).unwrap_or_default() as u64);
        let value = reducer.reduce(&before.numbers(column).of(&rows));
        rows.iter().for_each(|&row| _ = sheet.cells(row).number(&name, value));
    }
    name
}

/// Whether the task declares a metric of its own under this name. Inspect's are prefixed with `inspect_ai/`.
fn is_custom(declared: Json, metric: &str) -> bool {
    let inner = declared.items().chain(declared.entries().map(|entry| entry.1));
    declared.has(&["options"]) && !declared.has(&["metrics"]) && declared.get("name").text() == metric
        || inner.into_iter().any(|each| is_custom(each, metric))
}

/// One entry of `results.scores`.
struct Stated<'a> {
    column: String,
    title: String,
    reducer: String,
    metrics: Vec<(String, Json<'a>)>,
}

fn stated_scores<'a>(header: Json<'a>, sheet: &Sheet) -> Vec<Stated<'a>> {
    let configured = header.at("eval.config.epochs_reducer");
    let default = match configured.first().string() {
        name if name.is_empty() => if configured.is_list() { "none" } else { "mean" }.into(),
        name => name,
    };
    let scores = header.at("results.scores");
    let stated = scores.items().map(|score| {
        let (name, scorer) = (score.get("name").string(), score.any(&["scorer", "name"]).string());
        let keyed = format!("{scorer}.{name}");
        let column = if name != scorer || sheet.has_numbers(&keyed) { keyed } else { scorer.clone() };
        // Beside a named reducer, a score without one is over all epochs.
        let is_mixed =
            scores.items().any(|other| other.get("scorer").text() == scorer && other.get("reducer").exists());
        let (title, reducer) = match score.get("reducer").string() {
            reducer if !reducer.is_empty() => (format!("{column}/{reducer}"), reducer),
            _ => (column.clone(), if is_mixed { "none".into() } else { default.clone() }),
        };
        Stated {
            column,
            title,
            reducer,
            metrics: score.get("metrics").entries().map(|(key, metric)| (key.into(), metric)).collect(),
        }
    });
    let mut stated: Vec<Stated> = stated.collect();
    if stated.is_empty() {
        let scorer = sheet
            .labels("scorer")
            .and_then(|labels| labels.names.first())
            .map_or("score".into(), |name| name.to_string());
        let metrics = ["accuracy", "stderr"].map(|key| (key.into(), Json::default())).into();
        stated.push(Stated { column: scorer.clone(), title: scorer, reducer: default, metrics });
    }
    stated
}

/// The first score's metrics keep their own names; those of the others follow their scorer, key and reducer.
pub fn add_scores(header: Json, run: &mut Run) {
    let mut is_first = true;
    for Stated { column, title, reducer: reducer_name, metrics } in stated_scores(header, &run.sheet) {
        let reducer = Reducer::named(&reducer_name);
        let has_values = run.sheet.has_numbers(&column);
        let reduced =
            reducer.map_or(column.clone(), |reducer| reduce(&mut run.sheet, &column, reducer, &reducer_name));
        let is_rate =
            run.sheet.numbers(&reduced).of(&run.sheet.all()).iter().all(|value| (0.0..=1.0).contains(value));
        for (key, metric) in &metrics {
            let id = if is_first { key.clone() } else { format!("{title}:{key}") };
            let kind = metric.get("name").start_of_text(80).trim_start_matches("inspect_ai/").to_string();
            let kind = if kind.is_empty() { key.clone() } else { kind };
            let parameters = metric.any(&["params", "options"]);
            let cluster = parameters
                .get("cluster")
                .exists()
                .then(|| format!("metadata.{}", parameters.get("cluster").text()));
            let is_plain = parameters.entries().all(|(key, value)| key == "cluster" || !value.exists())
                && metric.get("group").text().is_empty()
                && !["eval.scorers", "eval.metrics"].iter().any(|path| is_custom(header.at(path), &kind));
            let help = format!(
                "{kind} of {column}, with epochs reduced by {reducer_name}. Each sample's own score is taken as the log records it."
            );
            let score = if is_rate && kind == "accuracy" { Score::rate } else { Score::mean };
            let score = score(&id, &id, &help).of(&reduced).stated(metric.get("value").number(), 6);
            let unavailable =
                |score: Score, reason: &str| score.filter("").by(Statistic::Unavailable(reason.into()));
            let reduced = reduced.clone();
            run.scores.push(match (reducer, kind.as_str()) {
                _ if run.sheet.len() == 0 => unavailable(score, "the log holds no samples"),
                _ if !has_values => unavailable(score, "the samples have no numeric scores"),
                (None, _) => unavailable(score, &format!("{reducer_name} is a custom reducer")),
                (Some(Reducer::None), "accuracy" | "mean") if is_plain => score,
                (_, "accuracy" | "mean") if is_plain => score.by(Statistic::TaskMean),
                (Some(reducer), "stderr" | "std" | "var") if is_plain => {
                    score.filter(&format!("{}>-inf", quoted(&reduced))).exact(move |sheet, rows| {
                        let units = units(sheet, rows, &reduced, reducer);
                        cluster.as_ref().map_or_else(
                            || spread(&kind, &units),
                            |label| clustered_error(sheet, &units, label),
                        )
                    })
                }
                _ => unavailable(score, "a custom or randomised metric cannot be recomputed"),
            });
        }
        is_first &= metrics.is_empty();
    }
}
