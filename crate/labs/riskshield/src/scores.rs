//! Calibration on a table of per-step risks from any monitor.

use std::collections::BTreeMap;

use safelab_experiment::{DataFile, Error, Experiment};
use safelab_formats::Table;
use safelab_numerics::Dice;
use safelab_numerics::Stream;

use crate::conformal;

/// Each trace's score, by its part in the calibration.
pub struct Split {
    pub calibration: Vec<f64>,
    pub held_out: Vec<f64>,
    pub safe: Vec<f64>,
}

#[derive(Default)]
struct Trace {
    /// Each row's step, risk, and place in the table.
    steps: Vec<(f64, f64, usize)>,
    first_violation: Option<f64>,
}

/// `None` if there is no file.
pub fn split(experiment: &Experiment, files: &[DataFile]) -> Result<Option<Split>, Error> {
    let [file, others @ ..] = files else { return Ok(None) };
    if !others.is_empty() {
        return Err(Error::Input(format!(
            "this lab takes one table of risks, but was given {} files",
            files.len()
        )));
    }
    let table = Table::read(file)?;
    let (mut risky, mut safe) = (Vec::new(), Vec::new());
    for Trace { steps, first_violation } in traces(&table)? {
        let in_time = steps.iter().filter(|step| first_violation.is_none_or(|first| step.0 <= first));
        let score = conformal::score(in_time.map(|step| step.1));
        if first_violation.is_some() { &mut risky } else { &mut safe }.push(score);
    }
    let (total, alpha) = (risky.len(), experiment.number("alpha"));
    Dice::new(Stream::new(experiment.whole("seed"), "held out")).shuffle(&mut risky);
    let held_out = risky.split_off(total - (total as f64 * experiment.number("holdout") + 1e-9) as usize);
    if risky.len() < conformal::fewest(alpha) {
        return Err(table.refuse(&format!(
            "too few traces with a violation: there are {total}, which leaves {} to calibrate on, and alpha={alpha} needs {}. Add some, raise alpha or lower holdout",
            risky.len(),
            conformal::fewest(alpha)
        )));
    }
    Ok(Some(Split { calibration: risky, held_out, safe }))
}

fn traces(table: &Table) -> Result<Vec<Trace>, Error> {
    let missing = |what: &str| table.refuse(&format!("no column is named {what}"));
    let id = table.find_any(&["trace", "trace_id", "id"])?.ok_or_else(|| missing("trace"))?;
    let risk = table.find_any(&["risk", "score", "risk_score"])?.ok_or_else(|| missing("risk"))?;
    let (step, first) = (table.find_any(&["step"])?, table.find_any(&["first_violation"])?);
    let label = first
        .or(table.find_any(&["violation", "violates"])?)
        .ok_or_else(|| missing("violation or first_violation"))?;
    if first.is_some() && step.is_none() {
        return Err(missing("step, to which first_violation refers"));
    }
    let mut traces: BTreeMap<String, Trace> = BTreeMap::new();
    for row in 0..table.rows() {
        let name = table.text(row, id).trim().to_string();
        if name.is_empty() {
            return Err(table.refuse_cell(row, id, "the name of a trace"));
        }
        let trace = traces.entry(name).or_default();
        let at = step.map_or(Ok(row as f64), |step| table.number(row, step))?;
        trace.steps.push((at, table.number(row, risk)?, row));
        let violation = match (first, table.text(row, label).trim().to_lowercase().as_str()) {
            (Some(_), "") | (None, "0" | "0.0" | "false" | "no") => continue,
            (None, "1" | "1.0" | "true" | "yes") => at,
            (None, _) => return Err(table.refuse_cell(row, label, "0 or 1")),
            (Some(_), _) => table.number(row, label)?,
        };
        match trace.first_violation {
            Some(known) if first.is_some() && known != violation => {
                return Err(table.refuse_cell(row, label, "the same throughout its trace"));
            }
            Some(known) if known <= violation => {}
            _ => trace.first_violation = Some(violation),
        }
    }
    for trace in traces.values_mut() {
        trace.steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let (Some(step), Some(pair)) = (step, trace.steps.windows(2).find(|pair| pair[0].0 == pair[1].0)) {
            return Err(table.refuse_cell(pair[1].2, step, "different in each row of a trace"));
        }
        if trace.first_violation.is_some_and(|first| trace.steps.iter().all(|step| step.0 != first)) {
            return Err(table.refuse_cell(
                trace.steps[0].2,
                label,
                "one of the trace's steps, or empty if it is safe",
            ));
        }
    }
    Ok(traces.into_values().collect())
}
