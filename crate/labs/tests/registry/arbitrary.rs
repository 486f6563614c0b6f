//! Seeded random experiments, and what any accepted one must do.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use safelab_engine::{Lab, Silent, native};
use safelab_experiment::protocol::Request;
use safelab_experiment::{Experiment, Kind, Range, Report, Timing};
use safelab_figure::{Figure, Theme, svg};

use crate::LABS;

/// Caps the work of one case. Values still range over their whole limits.
const MOST_SECONDS: f64 = 0.4;

pub fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    })
}

fn number(range: &Range, style: u8, share: f64) -> f64 {
    let ([low, high], [first, last]) = (range.limits, range.slider);
    let value = match style {
        0 => low,
        1 => high,
        2 | 3 if low > 0.0 => low * libm::pow(high / low, share),
        2 | 3 => low + (high - low) * share,
        _ => first + (last - first) * share,
    };
    (if range.whole { value.round() } else { value }).clamp(low, high)
}

/// A preset with about half of its settings moved: to a limit, between the limits, or along the slider.
pub fn experiments(lab: &'static Lab) -> impl Strategy<Value = Experiment> {
    let spec = &*lab.spec;
    let draws = prop::collection::vec((0u8..12, 0.0..1.0), spec.settings.len());
    (0..spec.presets.len(), draws).prop_map(move |(preset, draws)| {
        let link = format!("{}?preset={}&{}", spec.id, spec.presets[preset].id, spec.short);
        let mut experiment = Experiment::parse(&link, &[spec]).unwrap();
        for (setting, (style, share)) in spec.settings.iter().zip(draws).filter(|(_, draw)| draw.0 < 6) {
            let text = match &setting.kind {
                _ if ["preset", "backend"].contains(&setting.key.as_str()) => continue,
                Kind::Number(range) => number(range, style, share).to_string(),
                Kind::Choice(options) => options[(share * options.len() as f64) as usize].0.clone(),
                Kind::Several(values) => values[(share * values.len() as f64) as usize..].join(","),
                Kind::Text => continue,
            };
            let mut changed = experiment.clone();
            changed.set(&setting.key, &text).unwrap();
            match (lab.check)(&changed, &[]) {
                Ok(_) => experiment = changed,
                Err(refusal) => assert!(refusal.is_bad_input()),
            }
        }
        experiment
    })
}

/// Halves whichever count saves the most time, until the experiment is quick.
fn shorten(lab: &Lab, mut experiment: Experiment) -> Option<Experiment> {
    let seconds =
        |experiment: &Experiment| (lab.check)(experiment, &[]).map(|estimate| estimate.seconds).ok();
    while seconds(&experiment)? > MOST_SECONDS {
        let counts = lab
            .spec
            .settings
            .iter()
            .filter(|setting| matches!(&setting.kind, Kind::Number(range) if range.whole));
        let halved = counts.filter_map(|setting| {
            let mut smaller = experiment.clone();
            smaller
                .set(&setting.key, &(experiment.number_or_auto(&setting.key)? as u32 / 2).to_string())
                .ok()?;
            Some((seconds(&smaller)?, smaller))
        });
        let (less, smaller) = halved.min_by(|a, b| a.0.total_cmp(&b.0))?;
        experiment = (less < seconds(&experiment)?).then_some(smaller)?;
    }
    Some(experiment)
}

fn assert_drawable(figure: &Figure) {
    for mark in figure.panels.iter().flat_map(|panel| &panel.marks) {
        assert!(
            mark.points.iter().flatten().all(|value| value.is_finite()),
            "{}: {:?} is not finite",
            figure.id,
            mark.label
        );
    }
    let file = svg::document(figure, "", "", Theme::Light) + &figure.notes.concat();
    assert!(!file.contains("NaN"), "{} shows NaN", figure.id);
}

/// The harms that a method rules out by construction. Other methods are safe only with some probability, or once trained.
fn guarantees(experiment: &Experiment, method: &str) -> &'static [&'static str] {
    match (experiment.spec.id.as_str(), method) {
        ("lqr", "truncated" | "clipped") => &["violations", "bad_steps"],
        ("lqr", "riccati" | "optimum" | "projected") => &["bad_steps"],
        ("fair-macpo", _) if experiment.text("filter") == "off" => &[],
        ("fair-macpo", _) if experiment.text("test_filter") == "removed" => &["training_violations"],
        ("fair-macpo", _) => &["violations", "training_violations"],
        _ => &[],
    }
}

fn assert_guarantees(experiment: &Experiment, report: &Report) {
    for method in report.metrics.keys() {
        for harm in guarantees(experiment, method) {
            assert!(report.value(method, harm).is_none_or(|count| count == 0.0), "{method} has {harm}");
        }
    }
}

#[test]
fn accepted_settings_give_finite_numbers_or_a_stated_reason_and_keep_their_guarantees() {
    for lab in crate::chosen() {
        let completed = std::cell::Cell::new(0);
        let outcome = runner(40).run(&experiments(lab), |experiment| {
            let Some(experiment) = shorten(lab, experiment) else { return Ok(()) };
            let request = Request { link: experiment.link(), confirmed: true, ..Request::default() };
            let result = native::with_engine(&LABS, None, async |engine| {
                let mut report = engine.report(&request, &Silent).await?;
                for figure in experiment.spec.figures.iter().filter(|figure| figure.timing == Timing::Live) {
                    report.figures.push(engine.scene(&request, &figure.id, &Silent).await?);
                }
                Ok(report)
            });
            let report = match result {
                Err(error) if error.is_bad_input() => return Ok(()),
                result => result.unwrap(),
            };
            for (method, _) in experiment.methods() {
                for metric in
                    lab.spec.metrics.iter().map(|metric| report.metric(&method.id, &metric.id).unwrap())
                {
                    prop_assert!(
                        [metric.value, metric.low, metric.high].into_iter().flatten().all(f64::is_finite)
                    );
                    prop_assert!(metric.value.is_some() != metric.reason.is_some());
                }
            }
            assert_guarantees(&experiment, &report);
            report.figures.iter().for_each(assert_drawable);
            completed.set(completed.get() + 1);
            Ok(())
        });
        if let Err(proptest::test_runner::TestError::Fail(reason, experiment)) = outcome {
            panic!("{}: {reason}", experiment.link());
        }
        assert!(completed.get() >= 10, "only {} cases of {} ran", completed.get(), lab.spec.id);
    }
}
