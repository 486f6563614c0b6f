//! A score as a statistic over a sheet, so that it can be worked out on any group of rows.

use std::rc::Rc;

use safelab_figure::{number, percent};
use serde::Serialize;

use crate::sheet::Sheet;
use crate::statistics::{Estimate, mean};

type Formula = Rc<dyn Fn(&Sheet, &[usize]) -> Option<f64>>;

#[derive(Clone)]
pub enum Statistic {
    /// Over the rows that have the column.
    Mean,
    /// Over tasks, of each task's mean.
    TaskMean,
    Harmonic,
    Total,
    /// With a bootstrap interval.
    Custom(Formula),
    /// A count or a spread, which has no interval of its own.
    Exact(Formula),
    /// Why the score cannot be worked out from these files.
    Unavailable(String),
}

#[derive(Clone)]
pub struct Score {
    pub id: String,
    pub name: String,
    pub help: String,
    pub column: String,
    pub statistic: Statistic,
    pub is_rate: bool,
    /// Selects the instances behind the score.
    pub filter: String,
    /// What the file says, and how far rounding may have moved it.
    stated: Option<(f64, f64)>,
}

impl Score {
    /// The mean of the column named `id`.
    pub fn mean(id: &str, name: &str, help: &str) -> Self {
        let (column, filter) = (id.into(), format!("{}!=0", crate::filter::quoted(id)));
        let (statistic, stated) = (Statistic::Mean, None);
        Self {
            id: id.into(),
            name: name.into(),
            help: help.into(),
            column,
            statistic,
            is_rate: false,
            filter,
            stated,
        }
    }

    /// A mean of values from 0 to 1.
    pub fn rate(id: &str, name: &str, help: &str) -> Self {
        Self { is_rate: true, ..Self::mean(id, name, help) }
    }

    pub fn of(self, column: &str) -> Self {
        Self { column: column.into(), filter: Self::mean(column, "", "").filter, ..self }
    }

    pub fn by(self, statistic: Statistic) -> Self {
        Self { statistic, ..self }
    }

    pub fn custom(self, formula: impl Fn(&Sheet, &[usize]) -> Option<f64> + 'static) -> Self {
        self.by(Statistic::Custom(Rc::new(formula)))
    }

    pub fn exact(self, formula: impl Fn(&Sheet, &[usize]) -> Option<f64> + 'static) -> Self {
        self.by(Statistic::Exact(Rc::new(formula)))
    }

    pub fn filter(self, filter: &str) -> Self {
        Self { filter: filter.into(), ..self }
    }

    /// The file's own figure, which it rounds to this many decimal `places` of the fraction.
    pub fn stated(self, value: Option<f64>, places: u8) -> Self {
        Self { stated: value.map(|value| (value, 0.500_001 * libm::exp10(-f64::from(places)))), ..self }
    }

    pub fn is_mean(&self) -> bool {
        matches!(self.statistic, Statistic::Mean | Statistic::TaskMean)
    }

    /// The sum and count of each task's values.
    fn task_totals(&self, sheet: &Sheet, rows: &[usize]) -> Vec<(f64, f64)> {
        let column = sheet.numbers(&self.column);
        let mut values: Vec<_> =
            rows.iter().filter_map(|&row| Some((sheet.task(row), column.get(row)?))).collect();
        values.sort_by_key(|value| value.0);
        let total = |task: &[(usize, f64)]| (task.iter().map(|value| value.1).sum(), task.len() as f64);
        values.chunk_by(|a, b| a.0 == b.0).map(total).collect()
    }

    pub fn estimate(&self, sheet: &Sheet, rows: &[usize]) -> Option<Estimate> {
        let values = || sheet.numbers(&self.column).of(rows);
        let estimate = match &self.statistic {
            Statistic::Mean => Estimate::pooled(&self.task_totals(sheet, rows), self.is_rate),
            Statistic::TaskMean => {
                let means: Vec<_> =
                    self.task_totals(sheet, rows).iter().map(|(sum, count)| (sum / count, 1.0)).collect();
                Estimate::pooled(&means, self.is_rate)
            }
            Statistic::Harmonic => Estimate::harmonic(&values()),
            Statistic::Total => mean(&values()).map(|_| Estimate::exact(values().iter().sum(), rows.len())),
            Statistic::Custom(formula) => {
                Estimate::bootstrap(&sheet.tasks(rows), &|rows| formula(sheet, rows))
                    .map(|estimate| if self.is_rate { estimate.clamped() } else { estimate })
            }
            Statistic::Exact(formula) => formula(sheet, rows).map(|value| Estimate::exact(value, rows.len())),
            Statistic::Unavailable(_) => None,
        };
        estimate.filter(|estimate| estimate.value.is_finite())
    }

    pub fn measure(&self, sheet: &Sheet, rows: &[usize]) -> Measure {
        let estimate = self.estimate(sheet, rows);
        let reason = match &self.statistic {
            Statistic::Unavailable(reason) => reason,
            _ => "not applicable to these instances",
        };
        let check = self.stated.map(|(stated, tolerance)| match estimate {
            Some(estimate) if (estimate.value - stated).abs() <= tolerance * stated.abs().max(1.0) => {
                Check::Agrees
            }
            Some(_) => Check::Differs,
            None => Check::NotRecomputed,
        });
        let [low, high] =
            estimate.and_then(|estimate| estimate.interval).map_or([None; 2], |ends| ends.map(Some));
        Measure {
            value: estimate.map(|estimate| estimate.value),
            low,
            high,
            n: estimate.map_or(0, |estimate| estimate.n),
            reason: estimate.is_none().then(|| reason.into()),
            stated: self.stated.map(|stated| stated.0),
            check,
            is_rate: self.is_rate,
        }
    }
}

/// How a recomputed score stands to the one that the file states.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Check {
    #[serde(rename = "agrees")]
    Agrees,
    #[serde(rename = "differs")]
    Differs,
    #[serde(rename = "stated, not recomputed")]
    NotRecomputed,
}

impl Check {
    pub fn words(self) -> &'static str {
        ["agrees", "differs", "stated, not recomputed"][self as usize]
    }
}

/// A score with its 95% interval over `n` tasks, or the reason why it has no value.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Measure {
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub n: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stated: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    /// Whether the value is a fraction, which tables show as a percentage.
    is_rate: bool,
}

impl Measure {
    fn show(&self, value: f64) -> String {
        if self.is_rate { percent(value) } else { number(value) }
    }

    pub fn value_text(&self) -> String {
        match self.value {
            // Four digits tell 69.07% from its neighbours, as leaderboards do.
            Some(value) if self.is_rate => {
                format!("{}%", format!("{:.2}", 100.0 * value).trim_end_matches('0').trim_end_matches('.'))
            }
            Some(value) => number(value),
            None => "–".into(),
        }
    }

    pub fn interval_text(&self) -> String {
        let ends = self.low.zip(self.high);
        ends.map_or(String::new(), |(low, high)| format!("{} to {}", self.show(low), self.show(high)))
    }

    pub fn stated_text(&self) -> String {
        self.stated.map_or(String::new(), |stated| Self { value: Some(stated), ..self.clone() }.value_text())
    }
}
