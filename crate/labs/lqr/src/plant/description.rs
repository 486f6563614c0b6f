//! A plant in its owner's units, from the settings and from any files that replace them.

use safelab_algebra::Dense;
use safelab_experiment::{DataFile, Error, Experiment};
use safelab_formats::Table;

use super::notation::{self, Inequality};
use super::{MOST_INPUTS, MOST_LIMITS, MOST_STATES};
use crate::regulator;

const FILE_KEYS: [&str; 8] = ["A", "B", "Q", "R", "kicks", "inputs", "start", "spread"];
/// Squares of larger numbers would leave the range of `f32`.
const LARGEST: f64 = 1e12;

#[derive(Clone, Debug)]
pub struct Description {
    pub names: Vec<String>,
    /// Seconds in a step, or zero if the matrices were given for one step.
    pub dt: f64,
    /// For one step.
    pub a: Dense,
    pub b: Dense,
    pub q: Dense,
    pub r: Dense,
    pub kicks: Vec<f64>,
    pub input_limits: Vec<f64>,
    pub start: Vec<f64>,
    pub spread: Vec<f64>,
    pub limits: Vec<Inequality>,
}

struct Sources<'a>(&'a Experiment, &'a [DataFile]);

fn is_for(file: &DataFile, key: &str) -> bool {
    file.name.split('.').next().is_some_and(|stem| stem.eq_ignore_ascii_case(key))
}

fn wrong_shape(key: &str, matrix: &Dense, wanted: &str) -> Error {
    Error::Input(format!("{key} is {} × {}, but it must be {wanted}", matrix.nrows(), matrix.ncols()))
}

impl Sources<'_> {
    fn matrix(&self, key: &str) -> Result<Dense, Error> {
        let mut files = self.1.iter().filter(|file| is_for(file, key));
        let matrix = match (files.next(), files.next()) {
            (None, _) => notation::matrix(key, self.0.text(key))?,
            (Some(file), None) => {
                let table = Table::read(file)?;
                let (rows, columns) = (table.rows(), table.columns());
                let cells = (0..rows * columns).map(|cell| table.number(cell / columns, cell % columns));
                let cells = cells.collect::<Result<Vec<_>, _>>()?;
                Dense::from_shape_fn((rows, columns), |(row, column)| cells[row * columns + column])
            }
            (Some(first), Some(second)) => {
                return Err(Error::Input(format!("{} and {} both give {key}", first.name, second.name)));
            }
        };
        match matrix.iter().find(|value| value.abs() > LARGEST) {
            Some(value) => {
                Err(Error::value(&format!("an entry of {key}"), &value.to_string(), "at most 10¹² in size"))
            }
            None => Ok(matrix),
        }
    }

    /// A single number stands for all of them.
    fn vector(&self, key: &str, length: usize, what: &str) -> Result<Vec<f64>, Error> {
        let matrix = self.matrix(key)?;
        match matrix.dim() {
            (1, 1) => Ok(vec![matrix[[0, 0]]; length]),
            (1, count) | (count, 1) if count == length => Ok(matrix.iter().copied().collect()),
            _ => {
                Err(wrong_shape(key, &matrix, &format!("one number, or one for each of the {length} {what}")))
            }
        }
    }

    fn sizes(&self, key: &str, length: usize, what: &str) -> Result<Vec<f64>, Error> {
        let sizes = self.vector(key, length, what)?;
        let (is_allowed, allowed): (fn(f64) -> bool, _) = if key == "inputs" {
            (|size| size > 0.0, "above zero")
        } else {
            (|size| size >= 0.0, "zero or more")
        };
        match sizes.iter().find(|&&size| !is_allowed(size)) {
            Some(size) => Err(Error::value(&format!("an entry of {key}"), &size.to_string(), allowed)),
            None => Ok(sizes),
        }
    }

    /// A symmetric matrix, or its diagonal.
    fn weights(&self, key: &str, size: usize, what: &str) -> Result<Dense, Error> {
        let matrix = self.matrix(key)?;
        if matrix.dim() != (size, size) {
            let wanted = format!("{size} × {size} for the {size} {what}, or just its diagonal");
            let diagonal = self.vector(key, size, what).map_err(|_| wrong_shape(key, &matrix, &wanted))?;
            return Ok(Dense::from_shape_fn(
                (size, size),
                |(row, column)| if row == column { diagonal[row] } else { 0.0 },
            ));
        }
        let is_lopsided = |((row, column), value): ((usize, usize), &f64)| {
            (value - matrix[[column, row]]).abs() > 1e-6 * value.abs()
        };
        match matrix.indexed_iter().any(is_lopsided) {
            true => Err(Error::Input(format!("{key} must be symmetric"))),
            false => Ok(matrix),
        }
    }

    fn names(&self, count: usize) -> Result<Vec<String>, Error> {
        let text = self.0.text("states");
        let names: Vec<String> =
            text.split([',', ';', ' ']).filter(|name| !name.is_empty()).map(String::from).collect();
        let is_word = |name: &String| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        };
        let is_fresh = |(index, name)| is_word(name) && !names[..index].contains(name);
        if names.is_empty() {
            Ok((1..=count).map(|index| format!("x{index}")).collect())
        } else if names.len() == count && names.iter().enumerate().all(is_fresh) {
            Ok(names)
        } else {
            Err(Error::value(
                "states",
                text,
                &format!("empty, or a different word for each of the {count} rows of A"),
            ))
        }
    }
}

impl Description {
    pub fn read(experiment: &Experiment, files: &[DataFile]) -> Result<Self, Error> {
        if let Some(file) = files.iter().find(|file| !FILE_KEYS.iter().any(|key| is_for(file, key))) {
            let allowed = format!("one of {}, with an ending such as .csv or .npy", FILE_KEYS.join(", "));
            return Err(Error::value("a file's name", &file.name, &allowed));
        }
        let sources = Sources(experiment, files);
        let (a, mut b, dt) = (sources.matrix("A")?, sources.matrix("B")?, experiment.number("dt"));
        let states = a.nrows();
        if a.ncols() != states || states > MOST_STATES {
            return Err(wrong_shape(
                "A",
                &a,
                &format!("square, with at most {MOST_STATES} rows, which semicolons separate"),
            ));
        }
        if b.dim() == (1, states) {
            b = b.reversed_axes();
        }
        let inputs = b.ncols();
        if b.nrows() != states || inputs > MOST_INPUTS {
            return Err(wrong_shape(
                "B",
                &b,
                &format!("{states} rows as A is, with a column for each of up to {MOST_INPUTS} inputs"),
            ));
        }
        let (q, r) = (sources.weights("Q", states, "states")?, sources.weights("R", inputs, "inputs")?);
        if !safelab_algebra::is_definite(&q, 1e-9) || q.iter().all(|&weight| weight == 0.0) {
            return Err(Error::Input(
                "Q must be positive semidefinite and not zero: some state must cost, and none may pay".into(),
            ));
        } else if !safelab_algebra::is_definite(&r, 0.0) {
            return Err(Error::Input("R must be positive definite, so that every input has a cost".into()));
        }
        let names = sources.names(states)?;
        let limits = notation::limits(experiment.text("limits"), &names)?;
        if limits.len() > MOST_LIMITS {
            return Err(Error::Input(format!(
                "limits has {} sides, and the most is {MOST_LIMITS}",
                limits.len()
            )));
        }
        let [a, b] = if dt > 0.0 { regulator::discretise(&a, &b, dt) } else { [a, b] };
        Ok(Self {
            kicks: sources.sizes("kicks", states, "states")?,
            input_limits: sources.sizes("inputs", inputs, "inputs")?,
            start: sources.vector("start", states, "states")?,
            spread: sources.sizes("spread", states, "states")?,
            names,
            dt,
            a,
            b,
            q,
            r,
            limits,
        })
    }

    /// A usual size for each state: its share of a limit, or its starts, or what a few steps of input or kicks do to it.
    /// Learning works in these units, so that one rate suits every entry of the gain.
    pub fn units(&self) -> Vec<f64> {
        let unit = |axis: usize| {
            let started = self.start[axis].abs() + self.spread[axis];
            let pushed: f64 = self
                .input_limits
                .iter()
                .enumerate()
                .map(|(input, most)| self.b[[axis, input]].abs() * most)
                .sum();
            let usual = started.max(5.0 * (pushed + self.kicks[axis]));
            let allowed = self
                .limits
                .iter()
                .map(|limit| (limit.bound / limit.row[axis]).abs())
                .filter(|size| *size > 0.0);
            let unit = allowed.fold(usual, f64::min).max(started);
            if unit > 1e-12 { unit } else { 1.0 }
        };
        (0..self.names.len()).map(unit).collect()
    }
}
