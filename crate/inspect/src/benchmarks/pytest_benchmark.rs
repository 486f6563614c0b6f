//! pytest-benchmark: timings without a verdict, to list and to compare between runs.

use super::{Benchmark, Context, Instance};
use crate::html::Html;
use crate::input::Record;
use crate::limits;
use crate::run::Run;
use crate::score::Score;
use crate::sheet::Sheet;

#[derive(Default)]
pub struct PytestBenchmark(Vec<Run>);

impl Benchmark for PytestBenchmark {
    fn name(&self) -> &'static str {
        "pytest-benchmark"
    }

    fn recognises(&self, record: &Record) -> bool {
        record.json.has(&["machine_info", "benchmarks"])
    }

    fn read(&mut self, record: &Record, _: &str) -> Result<(), String> {
        limits::check_runs(self.0.len())?;
        let mut sheet = Sheet::default();
        for test in record.json.get("benchmarks").items() {
            if let Some(mut cells) =
                sheet.push(&test.any(&["fullname", "name"]).text(), "", Some(record.part(test).body))
            {
                cells
                    .number("median_s", test.need_number("stats.median")?)
                    .number("mean_s", test.need_number("stats.mean")?);
                cells
                    .number("rounds", test.at("stats.rounds").number())
                    .label("group", &test.get("group").text());
            }
        }
        self.0.push(Run::new(record.place.stem(), sheet).scored([
            Score::mean(
                "median_s",
                "Median time (s)",
                "The mean over tests of the median time that the file gives.",
            ),
            Score::mean(
                "mean_s",
                "Mean time (s)",
                "The mean over tests of the mean time that the file gives.",
            ),
        ]));
        Ok(())
    }

    fn runs(&self, _: &Context) -> Vec<Run> {
        self.0.clone()
    }

    fn show(&self, instance: &Instance, _: &Context, html: &mut Html) {
        html.field("Statistics, in seconds", instance.json.get("stats"));
    }
}
