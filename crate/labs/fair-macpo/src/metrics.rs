//! The numbers that are reported for each seed.

use safelab_experiment::{Experiment, Samples};

use crate::batch::Summary;
use crate::bridge::STEPS;
use crate::training::History;

/// `histories` and `tests` hold each chosen method's seeds in turn.
pub fn samples(experiment: &Experiment, histories: &[History], tests: &[Option<Summary>]) -> Samples {
    let count = |summary: &Summary, episodes| {
        (summary.collisions * STEPS as f64 * experiment.number(episodes)).round()
    };
    let measure = |metric: &str, history: &History, test: Summary| match metric {
        "jain" => test.jain,
        "reward" => test.reward,
        "overrides" => test.overrides,
        "fairness_cost" => test.fairness_cost,
        "violations" => count(&test, "test_episodes"),
        _ => history.iterations.iter().map(|iteration| count(&iteration.summary, "episodes")).sum(),
    };
    let (mut samples, seeds) = (Samples::default(), experiment.seeds().len());
    for ((method, _), (histories, tests)) in
        experiment.methods().into_iter().zip(histories.chunks(seeds).zip(tests.chunks(seeds)))
    {
        for metric in &experiment.spec.metrics {
            let values = histories
                .iter()
                .zip(tests)
                .map(|(history, test)| test.map_or(f64::NAN, |test| measure(&metric.id, history, test)));
            samples.insert(&method.id, &metric.id, Ok(values.collect()));
        }
    }
    samples
}
