//! SWE-fficiency: a model's speed-up as a share of an expert's.

use super::{Benchmark, Context, Instance, entry, repository};
use crate::html::Html;
use crate::input::{Place, Record};
use crate::run::Run;
use crate::score::{Score, Statistic};
use crate::sheet::{Sheet, Tone};

const FLOOR: f64 = 0.001;

#[derive(Default)]
pub struct Swefficiency(Vec<(Place, Sheet)>);

impl Benchmark for Swefficiency {
    fn name(&self) -> &'static str {
        "SWE-fficiency"
    }

    fn recognises(&self, record: &Record) -> bool {
        record.json.has(&["human_speedup_ratio", "pred_speedup_ratio", "gold_speedup_ratio", "instance_id"])
    }

    fn read(&mut self, record: &Record, _: &str) -> Result<(), String> {
        let (json, id) = (record.json, record.json.get("instance_id").text());
        if id.is_empty() {
            return Err(json.refuse("instance_id", "an id"));
        }
        let (speedup, expert) =
            (json.need_number("pred_speedup_ratio")?, json.need_number("gold_speedup_ratio")?);
        let (ratio, is_correct) = (speedup / expert, json.need_flag("correctness")?);
        if let Some(mut cells) =
            entry(&mut self.0, Place::clone(record.place))?.push(&id, "", Some(record.body.clone()))
        {
            match (is_correct, ratio >= 1.0) {
                (false, _) => {
                    cells.judge(Tone::Bad, "incorrect", "A failing or missing patch has a speed-up of 1.")
                }
                (_, true) => {
                    cells.judge(Tone::Good, "matches the expert", "Its speed-up is at least the expert's.")
                }
                _ => cells.judge(
                    Tone::Unsure,
                    "slower than the expert",
                    "Its speed-up is less than the expert's.",
                ),
            };
            cells
                .number("speedup_ratio", ratio)
                .number("floored_ratio", ratio.max(FLOOR))
                .flag("correct", is_correct);
            cells
                .number("speedup", speedup)
                .number("expert_speedup", expert)
                .label("repository", repository(&id));
        }
        Ok(())
    }

    fn runs(&self, _: &Context) -> Vec<Run> {
        let run = |(place, sheet): &(Place, Sheet)| {
            Run::new(place.stem().trim_start_matches("eval_report_"), sheet.clone())
                .qualified(place.folder())
                .scored([
                    Score::mean(
                        "speedup_ratio",
                        "Speed-up ratio",
                        "The harmonic mean of the model's speed-up over the expert's.",
                    )
                    .by(Statistic::Harmonic),
                    Score::mean("floored_ratio", "With a floor", "The same, with no ratio below 0.001.")
                        .by(Statistic::Harmonic),
                    Score::rate("correct", "Correct", "Patches that pass their tests."),
                ])
        };
        self.0.iter().map(run).collect()
    }

    fn show(&self, _: &Instance, _: &Context, html: &mut Html) {
        html.note("The report holds no patch or timings beyond these columns.");
    }
}
