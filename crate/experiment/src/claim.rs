//! A paper's claim as a test: a statistic per seed, whose 95% interval must clear a threshold.

use safelab_figure::number;
use safelab_numerics::stats;
use serde::{Deserialize, Serialize};

use crate::error::list;
use crate::{Experiment, Seeds};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClaimSpec {
    pub id: String,
    pub text: String,
    /// What is measured on each seed. A comparison is a difference or ratio within a seed, so it is paired.
    pub statistic: String,
    pub threshold: Threshold,
    pub methods: Vec<String>,
    pub least_seeds: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Threshold {
    AtMost(f64),
    AtLeast(f64),
    Between(f64, f64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    /// The statistic for each seed, and a sentence to follow its summary.
    Measured(Seeds, String),
    /// Why the claim says nothing about these settings.
    NotApplicable(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Holds,
    Fails,
    Inconclusive,
    NotApplicable,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Fails => "fails",
            Self::Inconclusive => "inconclusive",
            Self::NotApplicable => "not applicable",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClaimResult {
    pub id: String,
    pub text: String,
    pub verdict: Verdict,
    pub evidence: String,
}

/// One preset's verdicts at full size, as the claims board shows them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoardEntry {
    pub lab: String,
    pub preset: String,
    /// Tells whether the lab has changed since.
    pub key: String,
    pub link: String,
    pub claims: Vec<ClaimResult>,
}

impl ClaimSpec {
    pub fn new(
        id: &str,
        text: &str,
        statistic: &str,
        threshold: Threshold,
        methods: &[&str],
        least_seeds: u32,
    ) -> Self {
        let methods = methods.iter().map(|&method| method.into()).collect();
        Self {
            id: id.into(),
            text: text.into(),
            statistic: statistic.into(),
            threshold,
            methods,
            least_seeds,
        }
    }

    /// Whether the experiment has the methods and seeds for a verdict. If not, its evidence need not be computed.
    pub fn can_be_judged(&self, experiment: &Experiment) -> bool {
        self.methods.iter().all(|id| experiment.has_method(id))
            && experiment.whole("seeds") >= self.least_seeds
    }

    pub fn judge(&self, experiment: &Experiment, evidence: Option<&Evidence>) -> ClaimResult {
        let missing = list(self.methods.iter().filter(|id| !experiment.has_method(id)));
        let (verdict, evidence) = match evidence {
            _ if !missing.is_empty() => {
                (Verdict::NotApplicable, format!("Add {missing} to the methods to test this."))
            }
            Some(Evidence::NotApplicable(reason)) => (Verdict::NotApplicable, reason.clone()),
            Some(Evidence::Measured(seeds, remark)) if self.can_be_judged(experiment) => {
                self.weigh(seeds, remark)
            }
            _ => (Verdict::Inconclusive, format!("A verdict needs at least {} seeds.", self.least_seeds)),
        };
        ClaimResult { id: self.id.clone(), text: self.text.clone(), verdict, evidence }
    }

    fn weigh(&self, seeds: &Seeds, remark: &str) -> (Verdict, String) {
        let values = match seeds {
            Ok(values) => values,
            Err(reason) => {
                return (Verdict::Inconclusive, format!("{} is undefined: {reason}.", self.statistic));
            }
        };
        let Some([low, high]) = stats::interval(values).filter(|ends| ends.iter().all(|end| end.is_finite()))
        else {
            return (Verdict::Inconclusive, format!("{} has no finite interval.", self.statistic));
        };
        let (least, most, needs) = match self.threshold {
            Threshold::AtMost(most) => (f64::NEG_INFINITY, most, format!("at most {}", number(most))),
            Threshold::AtLeast(least) => (least, f64::INFINITY, format!("at least {}", number(least))),
            Threshold::Between(least, most) => {
                (least, most, format!("{} to {}", number(least), number(most)))
            }
        };
        let verdict = if least <= low && high <= most {
            Verdict::Holds
        } else if high < least || most < low {
            Verdict::Fails
        } else {
            Verdict::Inconclusive
        };
        let [mean, low, high] = [stats::mean(values), low, high].map(number);
        let (statistic, count) = (&self.statistic, values.len());
        let text = format!(
            "{statistic}: {mean} (95% interval {low} to {high}, {count} seeds); the claim needs {needs}. {remark}"
        );
        (verdict, text.trim_end().into())
    }
}
