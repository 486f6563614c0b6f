//! The top of the page: scores, claims, settings and the benchmark's own overview.

use super::{Card, Chip, Control, Frame, Summary, Tone, charts, chosen, compare, rival};
use crate::filter::equals;
use crate::run::{Run, tally};
use crate::score::{Check, Measure, Score};
use crate::view::settings;
use crate::{Kind, Session, View};

fn card((score, measure): (&Score, &Measure)) -> Card {
    let check = measure.check.map(|check| match check {
        Check::Agrees => (Tone::Good, "agrees with the file".into()),
        Check::Differs => (Tone::Bad, format!("differs: the file says {}", measure.stated_text())),
        Check::NotRecomputed => (Tone::Plain, format!("{} {}", measure.stated_text(), check.words())),
    });
    Card {
        id: score.id.clone(),
        name: score.name.clone(),
        help: score.help.clone(),
        value: measure.value_text(),
        interval: measure.reason.clone().unwrap_or_else(|| measure.interval_text()),
        filter: score.filter.clone(),
        is_defined: measure.value.is_some() || check.is_some(),
        check,
    }
}

impl Session {
    fn controls(&self, run: &Run, view: &View) -> Vec<Control> {
        let (keys, columns) = (self.benchmark(run.benchmark).settings(), self.context(view).tables.columns());
        let wanted = settings().into_iter().filter(|setting| keys.contains(&setting.key));
        let controls =
            wanted.filter(|setting| setting.kind != Kind::Column || !columns.is_empty()).map(|setting| {
                let kind = match setting.kind {
                    Kind::Column => {
                        Kind::Choice([String::new()].into_iter().chain(columns.clone()).collect())
                    }
                    kind => kind,
                };
                Control {
                    key: setting.key.into(),
                    label: setting.label.into(),
                    default: setting.default.into(),
                    kind,
                }
            });
        controls.collect()
    }

    pub(super) fn summary(&self, runs: &[Run], view: &View, frame: Frame) -> Summary {
        let Some(run) = chosen(runs, view) else {
            let problems = if self.inputs.is_empty() { Vec::new() } else { vec![self.emptiness()] };
            return Summary { problems, ..Summary::default() };
        };
        let (benchmark, sheet, mut html) = (self.benchmark(run.benchmark), &run.sheet, frame.html());
        let peers: Vec<&Run> = runs.iter().filter(|other| other.benchmark == run.benchmark).collect();
        if let Some(rival) = rival(runs, run, view) {
            compare::show(run, rival, &mut html);
        }
        let length = html.text.len();
        benchmark.overview(&peers, run, &self.context(view), &mut html);
        if html.text.len() == length && peers.len() > 1 {
            let defined = run.measures().filter(|(_, measure)| measure.value.is_some());
            charts::runs_table(
                &peers,
                &defined.take(5).map(|(score, _)| score.id.clone()).collect::<Vec<_>>(),
                &mut html,
            );
        }
        let chip = |(verdict, rows): (&str, Vec<usize>)| Chip {
            text: format!("{verdict} {}", rows.len()),
            tone: sheet.tone(verdict),
            filter: equals("verdict", verdict),
        };
        Summary {
            runs: runs.iter().map(|run| run.name.clone()).collect(),
            run: run.name.clone(),
            benchmark: benchmark.name().into(),
            rivals: peers
                .iter()
                .filter(|other| other.name != run.name)
                .map(|other| other.name.clone())
                .collect(),
            cards: run.measures().map(card).collect(),
            notes: run
                .notes
                .iter()
                .cloned()
                .chain(tally("Files without results, skipped", &self.skipped()))
                .collect(),
            problems: self.problems.clone(),
            claims: self.claims(run.benchmark, runs, view),
            controls: self.controls(run, view),
            overview: html.text,
            labels: sheet.labels.iter().map(|column| column.0.clone()).collect(),
            numbers: sheet.numbers.iter().map(|column| column.0.clone()).collect(),
            verdicts: sheet.groups("verdict", &sheet.all()).into_iter().map(chip).collect(),
            seal: self.check_seal(view, run),
        }
    }
}
