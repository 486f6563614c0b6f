//! A prediction that a student makes before a panel runs. Its answer is computed, never written down.

use safelab_experiment::{Error, Experiment, Report, Verdict};
use safelab_figure::number;

use crate::block::one_of;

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
    pub fn options(&self, experiment: &Experiment) -> Vec<(String, String)> {
        match self {
            Self::Value { .. } => Vec::new(),
            Self::Extreme { .. } => experiment
                .methods()
                .iter()
                .map(|(method, _)| (method.id.clone(), method.name.clone()))
                .collect(),
            Self::Claim(_) => vec![("holds".into(), "Yes".into()), ("fails".into(), "No".into())],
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
                let truth =
                    report.value(method, metric).map(|value| if rate { 100.0 * value } else { value });
                let guess = read_number(guess);
                let close = truth
                    .zip(guess)
                    .is_some_and(|(truth, guess)| (guess - truth).abs() <= 0.25 * truth.abs());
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
                let (verdict, evidence) =
                    claim.map_or((Verdict::Inconclusive, ""), |claim| (claim.verdict, &claim.evidence));
                (format!("The verdict is “{}”. {evidence}", verdict.word()), verdict.word() == guess)
            }
        }
    }
}
