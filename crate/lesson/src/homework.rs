//! A goal on metrics, the settings that a student may change to reach it, and the link that they hand back.

use safelab_experiment::{Catalogue, Error, Experiment, Kind, Report};
use xxhash_rust::xxh3::xxh3_64;

use crate::block::Block;
use crate::markdown::at_line;
use crate::question::method_and_metric;

#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    pub method: String,
    pub metric: String,
    pub at_most: bool,
    pub limit: f64,
}

impl Goal {
    fn parse(experiment: &Experiment, text: &str) -> Result<Self, Error> {
        let malformed = || Error::value("the goal", text, "like epoch.regret <= 900, with <= or >=");
        let plain = text.replace('≤', "<=").replace('≥', ">=");
        let (quantity, limit) = plain.split_once("<=").or(plain.split_once(">=")).ok_or_else(malformed)?;
        let (method, metric) = method_and_metric(experiment, quantity.trim())?;
        let limit =
            limit.trim().parse().ok().filter(|limit: &f64| limit.is_finite()).ok_or_else(malformed)?;
        Ok(Self { method, metric, at_most: plain.contains("<="), limit })
    }

    pub fn value(&self, report: &Report) -> Option<f64> {
        report.value(&self.method, &self.metric)
    }

    pub fn is_met(&self, report: &Report) -> bool {
        self.value(report)
            .is_some_and(|value| if self.at_most { value <= self.limit } else { value >= self.limit })
    }

    pub fn text(&self) -> String {
        format!("{}.{} {} {}", self.method, self.metric, if self.at_most { "≤" } else { "≥" }, self.limit)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Homework {
    base: Experiment,
    pub figures: Vec<String>,
    pub changeable: Vec<String>,
    pub goals: Vec<Goal>,
    /// Settings drawn from a range by the student's identifier.
    varied: Vec<(String, [f64; 2], bool)>,
    pub question: String,
}

/// What a hand-in link carries besides its settings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HandIn {
    pub student: String,
    pub predictions: String,
    pub answer: String,
}

impl HandIn {
    pub(crate) fn of(experiment: &Experiment) -> Self {
        let field = |key: &str| experiment.view.get(key).map_or("", |text| text.trim()).to_owned();
        Self { student: field("student"), predictions: field("predictions"), answer: field("answer") }
    }

    pub fn link(&self, mut experiment: Experiment) -> String {
        experiment.view.clear();
        for (key, text) in
            [("student", &self.student), ("predictions", &self.predictions), ("answer", &self.answer)]
        {
            experiment.view.insert(key.into(), text.trim().into());
        }
        experiment.link()
    }
}

/// Identifiers that differ only in letter case or spacing name one student.
pub(crate) fn identity(student: &str) -> String {
    student.split_whitespace().collect::<String>().to_lowercase()
}

impl Homework {
    pub(crate) fn parse(line: usize, body: &str, catalogue: &Catalogue) -> Result<Self, Error> {
        let block = Block::new(line, body, &["link", "show", "change", "goal", "vary", "ask"])?;
        let mut base = block.required("link", |link| Experiment::parse(link, catalogue))?;
        // Only the CPU gives the student and the marker the same bits.
        base.set("backend", "cpu")?;
        base.record = None;
        let vary = |text: &str| {
            let malformed = || Error::value("vary", text, "a setting and a range, like theta1 0.5..0.7");
            let (key, span) = text.split_once(' ').ok_or_else(malformed)?;
            let (setting, (low, high)) =
                (base.spec.setting(key)?, span.split_once("..").ok_or_else(malformed)?);
            let Kind::Number(range) = &setting.kind else { return Err(malformed()) };
            let end = |text| setting.canonical(text)?.parse::<f64>().map_err(|_| malformed());
            Ok((key.to_owned(), [end(low)?, end(high)?], range.whole))
        };
        let homework = Self {
            figures: block.figures(base.spec)?,
            changeable: block.settings("change", base.spec)?,
            goals: block.all("goal", |text| Goal::parse(&base, text))?,
            varied: block.all("vary", vary)?,
            question: block
                .optional("ask", |text| Ok(text.into()))?
                .unwrap_or("Explain what you changed, and why it works.".into()),
            base,
        };
        if homework.goals.is_empty() || homework.changeable.is_empty() {
            return Err(at_line(line, "homework needs a goal: line and a change: line"));
        } else if homework.changeable.iter().any(|key| key == "preset" || key == "backend") {
            return Err(at_line(line, "students cannot be allowed to change preset or backend"));
        }
        Ok(homework)
    }

    /// The experiment that this student starts from.
    pub fn instance(&self, student: &str) -> Result<Experiment, Error> {
        let mut experiment = self.base.clone();
        for (key, [low, high], whole) in &self.varied {
            let share = (xxh3_64(format!("{key}/{}", identity(student)).as_bytes()) >> 11) as f64
                / (1u64 << 53) as f64;
            let value = low + (high - low) * share;
            let rounded =
                if *whole { value.round() } else { format!("{value:.2e}").parse().unwrap_or(value) };
            experiment.set(key, &rounded.clamp(low.min(*high), high.max(*low)).to_string())?;
        }
        Ok(experiment)
    }

    /// The experiment to rerun for a hand-in: the student's own instance, with only the allowed changes.
    pub(crate) fn check(&self, handed: &Experiment, student: &str) -> Result<Experiment, Error> {
        let mut expected = self.instance(student)?;
        if handed.spec.id != expected.spec.id {
            return Err(Error::value("the lab", &handed.spec.id, &expected.spec.id));
        }
        for key in expected.spec.settings.iter().map(|setting| &setting.key) {
            if self.changeable.contains(key) {
                expected.set(key, handed.text(key))?;
            } else if handed.text(key) != expected.text(key) {
                return Err(Error::value(
                    key,
                    handed.text(key),
                    &format!("{} for this student", expected.text(key)),
                ));
            }
        }
        expected.record = handed.record.clone();
        Ok(expected)
    }
}
