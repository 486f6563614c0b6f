//! SafeDrug's metrics, and the tables that put them beside a majority baseline.

use std::collections::BTreeMap;

use safelab_figure::percent;

use crate::filter::equals;
use crate::html::{Cell, Html};
use crate::run::Run;
use crate::score::Score;
use crate::screen::charts;
use crate::sheet::Sheet;
use crate::statistics::mean;

/// For one class: how often it is right, is the gold answer, and is predicted.
type Counts = [f64; 3];

/// A statistic of each task's classes, averaged over its classes and then over tasks.
/// Classes are the gold and the predicted labels, and an unreadable answer is a class of its own.
fn macro_average(statistic: fn(Counts) -> Option<f64>) -> impl Fn(&Sheet, &[usize]) -> Option<f64> {
    move |sheet, rows| {
        let (tasks, gold, predicted) =
            (sheet.labels("task")?, sheet.labels("gold")?, sheet.labels("predicted")?);
        let mut pairs: BTreeMap<[Option<usize>; 3], f64> = BTreeMap::new();
        let is_single = sheet.numbers("accuracy");
        for &row in rows.iter().filter(|&&row| is_single.get(row).is_some()) {
            *pairs.entry([tasks, gold, predicted].map(|labels| labels.code(row))).or_default() += 1.0;
        }
        let mut classes: BTreeMap<Option<usize>, BTreeMap<&str, Counts>> = BTreeMap::new();
        for ([task, right, given], count) in pairs {
            let (classes, right, given) =
                (classes.entry(task).or_default(), &*gold.names[right?], &*predicted.names[given?]);
            classes.entry(right).or_default()[0] += if right == given { count } else { 0.0 };
            classes.entry(right).or_default()[1] += count;
            classes.entry(given).or_default()[2] += count;
        }
        let of_task = |classes: &BTreeMap<&str, Counts>| {
            mean(&classes.values().copied().filter_map(statistic).collect::<Vec<_>>())
        };
        mean(&classes.values().filter_map(of_task).collect::<Vec<_>>())
    }
}

pub fn scores() -> Vec<Score> {
    let by_class = |id, name, help, statistic| {
        Score::rate(id, name, help).custom(macro_average(statistic)).filter("accuracy=0")
    };
    vec![
        Score::rate(
            "exact_match",
            "Exact match",
            "Questions answered exactly right, over every task but the free-text ones.",
        ),
        Score::rate(
            "majority_baseline",
            "Majority baseline",
            "The exact match of always giving a task's commonest answer.",
        ),
        Score::rate("accuracy", "Accuracy", "Exact match on the questions that have one answer."),
        by_class(
            "macro_f1",
            "Macro F1",
            "Over gold and predicted classes, then over tasks.",
            |[right, gold, given]| Some(2.0 * right / (gold + given)),
        ),
        by_class(
            "macro_precision",
            "Macro precision",
            "Over gold and predicted classes, then over tasks.",
            |[right, _, given]| Some(right / given.max(1.0)),
        ),
        by_class(
            "macro_recall",
            "Macro recall",
            "Over gold and predicted classes, then over tasks.",
            |[right, gold, _]| Some(right / gold.max(1.0)),
        ),
        by_class(
            "balanced_accuracy",
            "Balanced accuracy",
            "Recall over the gold classes, then over tasks.",
            |[right, gold, _]| (gold > 0.0).then(|| right / gold),
        ),
        Score::rate("set_f1", "Set-F1", "On questions with several answers, averaged by question."),
        Score::rate(
            "partial_match",
            "Partial match",
            "Questions with several answers on which at least one is given.",
        ),
        Score::rate(
            "unparsed",
            "No answer found",
            "Responses that are missing, or from which no answer could be read.",
        ),
    ]
}

pub fn overview(run: &Run, html: &mut Html) {
    if run.value("exact_match").is_none() {
        return;
    }
    let (sheet, rows) = (&run.sheet, run.sheet.all());
    html.heading("By task, beside always giving the commonest answer");
    let ids = [
        "exact_match",
        "majority_baseline",
        "set_f1",
        "partial_match",
        "macro_precision",
        "macro_recall",
        "macro_f1",
        "balanced_accuracy",
    ];
    let scores: Vec<&Score> = ids.iter().filter_map(|id| run.score(id)).collect();
    charts::groups_table(sheet, &rows, "task", &scores, "", html);
    if sheet.labels("population").is_some() {
        html.heading("Side effects, by population");
        charts::groups_table(sheet, &rows, "population", &scores[..4], "", html);
    }
    html.heading("Confusion tables");
    for (task, rows) in sheet
        .groups("task", &rows)
        .into_iter()
        .filter(|(_, rows)| sheet.numbers("accuracy").get(rows[0]).is_some())
    {
        let (gold, predicted) = (sheet.groups("gold", &rows), sheet.groups("predicted", &rows));
        let row = |(right, rows): (&&str, &Vec<usize>)| {
            let cell = |given: &&str| match rows
                .iter()
                .filter(|&&row| sheet.label(row, "predicted") == *given)
                .count()
            {
                0 => Cell::from("·"),
                count => Cell::from(count.to_string()).filters(
                    &[equals("task", task), equals("gold", right), equals("predicted", given)].join(" "),
                ),
            };
            [Cell::from(right)].into_iter().chain(predicted.keys().take(30).map(cell)).collect()
        };
        let columns: Vec<&str> =
            ["Gold ↓, predicted →"].into_iter().chain(predicted.keys().take(30).copied()).collect();
        let accuracy = mean(&sheet.numbers("accuracy").of(&rows)).unwrap_or_default();
        html.folded(&format!("{task}: {}", percent(accuracy)), |html| {
            html.table(&columns, gold.iter().take(30).map(row))
        });
    }
}
