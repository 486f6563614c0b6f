//! What a copied link remembers, and how a replay compares with it.

use safelab_figure::number;
use serde::{Deserialize, Serialize};

use crate::{Error, Experiment, LabSpec, Processor, Report};

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub revision: u32,
    /// Absent when the author's run used a GPU.
    pub digest: Option<String>,
    /// For each recorded metric, its value for each method in the link.
    pub saw: Vec<(String, Vec<Option<f64>>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Likeness {
    Identical,
    Agrees,
    Differs,
}

impl Likeness {
    pub fn word(self) -> &'static str {
        match self {
            Self::Identical => "identical",
            Self::Agrees => "agrees",
            Self::Differs => "differs",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    pub status: Likeness,
    pub reason: String,
}

impl Record {
    pub(crate) fn of(experiment: &Experiment, report: &Report) -> Self {
        let rounded = |value: f64| format!("{value:.3e}").parse().unwrap_or(value);
        let recorded = experiment.spec.metrics.iter().filter(|metric| metric.tolerance.is_some());
        let saw = recorded.map(|metric| {
            let values =
                experiment.methods().into_iter().map(|(method, _)| report.value(&method.id, &metric.id));
            (metric.id.clone(), values.map(|value| value.map(rounded)).collect())
        });
        Self { revision: experiment.spec.revision, digest: report.digest.clone(), saw: saw.collect() }
    }

    pub(crate) fn read(
        spec: &LabSpec,
        rev: Option<&str>,
        digest: Option<&str>,
        saw: Option<&str>,
    ) -> Result<Option<Self>, Error> {
        let revision = match rev {
            Some(text) => text.parse().map_err(|_| Error::value("rev", text, "a whole number"))?,
            None => spec.revision,
        };
        let entry = |text: &str| {
            let (metric, values) = text.split_once(':')?;
            let value = |text: &str| match text {
                "x" => Some(None),
                _ => text.parse().ok().filter(|value: &f64| value.is_finite()).map(Some),
            };
            Some((metric.to_owned(), values.split(':').map(value).collect::<Option<_>>()?))
        };
        let entries = match saw {
            Some(text) => {
                let entries = text.split(',').map(entry).collect::<Option<_>>();
                entries.ok_or_else(|| {
                    Error::value("saw", text, "metrics and their values, such as cost:1.5:2")
                })?
            }
            None => Vec::new(),
        };
        Ok(digest.or(saw).map(|_| Self { revision, digest: digest.map(Into::into), saw: entries }))
    }

    pub(crate) fn pairs(&self) -> Vec<(String, String)> {
        let shortest =
            |value: f64| std::cmp::min_by_key(value.to_string(), format!("{value:e}"), String::len);
        let entries = self.saw.iter().map(|(metric, values)| {
            values.iter().fold(metric.clone(), |text, value| text + ":" + &value.map_or("x".into(), shortest))
        });
        let saw = entries.reduce(|text, entry| text + "," + &entry);
        let pairs = [("saw", saw), ("digest", self.digest.clone()), ("rev", Some(self.revision.to_string()))];
        pairs.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
    }

    pub(crate) fn compare(&self, experiment: &Experiment, report: &Report) -> Replay {
        let replay = |status, reason: &str| Replay { status, reason: reason.into() };
        if self.digest.is_some() && self.digest == report.digest {
            return replay(
                Likeness::Identical,
                "Every result matches what the link's author saw, bit for bit.",
            );
        }
        let used_gpu = self.digest.is_none() || report.backend == Processor::Gpu;
        let stray = self.first_stray(experiment, report);
        let revision = experiment.spec.revision;
        let cause = if self.revision != revision {
            format!(
                "The link was made with revision {} of this lab, and this is revision {revision}.",
                self.revision
            )
        } else if !used_gpu {
            "The digest does not match, although both runs used the CPU. If the settings and files are the author's, this is a fault in safelab.".into()
        } else if stray.is_some() {
            "A GPU was used, and a result is outside its tolerance.".into()
        } else if self.saw.is_empty() {
            "A GPU was used, and the link records no values to compare.".into()
        } else {
            return replay(
                Likeness::Agrees,
                "A GPU was used, so the last digits vary; every recorded metric is within its tolerance.",
            );
        };
        replay(Likeness::Differs, format!("{cause} {}", stray.unwrap_or_default()).trim_end())
    }

    fn first_stray(&self, experiment: &Experiment, report: &Report) -> Option<String> {
        for (id, values) in &self.saw {
            let Some(spec) = experiment.spec.metrics.iter().find(|metric| metric.id == *id) else { continue };
            let [share, amount] = spec.tolerance.unwrap_or_default();
            for ((method, _), &then) in experiment.methods().into_iter().zip(values) {
                let now = report.metric(&method.id, id);
                // Rounding can set runs on different paths, so they may differ as two sets of seeds do.
                let noise = now.and_then(|metric| Some(metric.high? - metric.low?)).unwrap_or(0.0);
                let now = now.and_then(|metric| metric.value);
                let close = match (then, now) {
                    (Some(then), Some(now)) => (then - now).abs() <= share * then.abs() + amount + noise,
                    _ => then.is_none() && now.is_none(),
                };
                if !close {
                    let [then, now] = [then, now].map(|value| value.map_or("undefined".into(), number));
                    return Some(format!("{} of {} was {then} and is now {now}.", spec.name, method.name));
                }
            }
        }
        None
    }
}
