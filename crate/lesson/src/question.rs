//! A prediction that a student makes before a panel runs. Its answer is computed, never written down.

use safelab_experiment::{ClaimResult, Error, Experiment, Report};
use safelab_figure::number;

use crate::block::{Block, one_of};

#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// `epoch.regret`: a number.
    Value { method: String, metric: String },
    /// `lowest regret` or `highest valid`: a method.
    Extreme { lowest: bool, metric: String },
    /// `claim safe`: whether it holds.
    Claim(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub text: String,
    pub subject: Subject,
}

impl Question {
    /// From a block's `ask:` and `predict:` lines.
    pub(crate) fn read(
        block: &Block,
        subject: impl Fn(&str) -> Result<Subject, Error>,
    ) -> Result<Option<Self>, Error> {
        match block.optional("ask", |text| Ok(text.to_owned()))? {
            Some(text) => Ok(Some(Self { text, subject: block.required("predict", subject)? })),
            None => {
                block.optional("predict", |_| Err(Error::Input("predict: needs an ask: line with it".into())))
            }
        }
    }
}

/// Within a quarter. A rate is guessed as a percentage.
pub(crate) fn is_close(value: f64, is_rate: bool, guess: &str) -> bool {
    let truth = if is_rate { 100.0 * value } else { value };
    read_number(guess).is_some_and(|guess| (guess - truth).abs() <= 0.25 * truth.abs())
}

pub(crate) fn compare_claim(
    ClaimResult { verdict, evidence, .. }: &ClaimResult,
    guess: &str,
) -> (String, bool) {
    (format!("The verdict is “{}”. {evidence}", verdict.word()), verdict.word() == guess)
}

/// Reads `method.metric`, where the method must be one that the experiment runs.
pub(crate) fn method_and_metric(experiment: &Experiment, text: &str) -> Result<(String, String), Error> {
    let (method, id) = text
        .split_once('.')
        .ok_or_else(|| Error::value("the quantity", text, "a method and a metric, joined by a full stop"))?;
    let methods: Vec<&str> = experiment.text("methods").split(',').collect();
    Ok((one_of("the method", method, &methods)?, metric(experiment, id)?))
}

/// A number as students type it: `0.7`, `0,7`, `2/3`, `10%` or `132,000`.
pub fn read_number(text: &str) -> Option<f64> {
    let text = text.replace(['%', ' '], "").replace('−', "-");
    if let Some((above, below)) = text.split_once('/') {
        return Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?)
            .filter(|value| value.is_finite());
    }
    let groups_thousands = !text.trim_start_matches('-').starts_with('0')
        && text.split('.').next()?.split(',').skip(1).all(|group| group.len() == 3);
    text.replace(',', if groups_thousands { "" } else { "." })
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
}

fn metric(experiment: &Experiment, id: &str) -> Result<String, Error> {
    one_of(
        "the metric",
        id,
        &experiment.spec.metrics.iter().map(|metric| metric.id.as_str()).collect::<Vec<_>>(),
    )
}

impl Subject {
    pub(crate) fn parse(experiment: &Experiment, text: &str) -> Result<Self, Error> {
        Ok(match text.split_whitespace().collect::<Vec<_>>()[..] {
            [end @ ("lowest" | "highest"), id] => {
                Self::Extreme { lowest: end == "lowest", metric: metric(experiment, id)? }
            }
            ["claim", id] => Self::Claim(one_of(
                "the claim",
                id,
                &experiment.spec.claims.iter().map(|claim| claim.id.as_str()).collect::<Vec<_>>(),
            )?),
            _ => {
                method_and_metric(experiment, text).map(|(method, metric)| Self::Value { method, metric })?
            }
        })
    }

    /// The `(value, name)` of each possible answer; none if the answer is a number.
    pub fn options(&self, experiment: Option<&Experiment>) -> Vec<(String, String)> {
        match self {
            Self::Value { .. } => Vec::new(),
            Self::Extreme { .. } => experiment
                .into_iter()
                .flat_map(Experiment::methods)
                .map(|(method, _)| (method.id.clone(), method.name.clone()))
                .collect(),
            Self::Claim(_) => [("holds", "Yes"), ("fails", "No"), ("inconclusive", "Too close to call")]
                .map(|(value, name)| (value.into(), name.into()))
                .into(),
        }
    }

    /// What the run found, in words, and whether `guess` matches it. A number matches within a quarter.
    pub fn compare(&self, experiment: &Experiment, report: &Report, guess: &str) -> (String, bool) {
        let spec = experiment.spec;
        let shown = |method: &str, id: &str| {
            let declared = spec.metrics.iter().find(|metric| metric.id == id);
            report
                .metric(method, id)
                .zip(declared)
                .map_or("undefined".into(), |(metric, declared)| metric.texts(declared).0)
        };
        match self {
            Self::Value { method, metric } => {
                let rate = spec.metrics.iter().any(|declared| declared.id == *metric && declared.rate);
                let close = report.value(method, metric).is_some_and(|value| is_close(value, rate, guess));
                (format!("The run gave {}.", shown(method, metric)), close)
            }
            Self::Extreme { lowest, metric } => {
                let sign = if *lowest { 1.0 } else { -1.0 };
                let methods = experiment.methods().into_iter();
                let values: Vec<_> = methods
                    .filter_map(|(method, _)| Some((method, sign * report.value(&method.id, metric)?)))
                    .collect();
                let best = values.iter().map(|(_, value)| *value).fold(f64::INFINITY, f64::min);
                let winners: Vec<_> =
                    values.iter().filter(|(_, value)| *value == best).map(|(method, _)| *method).collect();
                let names: Vec<&str> = winners.iter().map(|method| method.name.as_str()).collect();
                let value = winners.first().map_or(number(f64::NAN), |method| shown(&method.id, metric));
                let found = if names.is_empty() {
                    "No method has a value.".into()
                } else {
                    format!("It was {}, with {value}.", names.join(" and "))
                };
                (found, winners.iter().any(|method| method.id == guess))
            }
            Self::Claim(id) => {
                let claim = report.claims.iter().find(|claim| claim.id == *id);
                claim.map(|claim| compare_claim(claim, guess)).unwrap_or_default()
            }
        }
    }
}
