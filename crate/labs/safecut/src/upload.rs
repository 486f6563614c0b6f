//! A user's features and predictions. Each file, or array in an npz, is known by how its name ends.

use std::rc::Rc;

use safelab_experiment::{DataFile, Error};
use safelab_formats::{Bundle, Table, read_array};
use safelab_numerics::Matrix;

use crate::rows::{map_rows, smoothed, softmax, unit_rows};

pub const MOST_FEATURES: usize = 4096;
const MOST_CLASSES: usize = 1000;
const ROLES: [&str; 6] =
    ["target_features", "peer_features", "features", "target_predictions", "peer_predictions", "labels"];

/// Two models of which only the outputs are known.
pub struct Outputs {
    /// Unit rows.
    pub features: [Rc<Matrix>; 2],
    pub probabilities: [Matrix; 2],
    pub labels: Option<Vec<usize>>,
}

struct Part {
    name: String,
    values: Matrix,
}

fn role(name: &str) -> Option<usize> {
    let name = name.to_lowercase().replace(['-', ' '], "_");
    ROLES.iter().position(|role| name.ends_with(role))
}

impl Part {
    fn refuse(&self, problem: String) -> Error {
        Error::Input(format!("{}: {problem}", self.name))
    }

    fn new(name: String, shape: &[usize], mut values: impl Iterator<Item = f64>) -> Result<Self, Error> {
        let mut part = Self { name, values: Matrix::default() };
        let (rows, columns) = match *shape {
            [rows] if rows > 0 => (rows, 1),
            [rows, columns] if rows > 0 && columns > 0 => (rows, columns),
            _ => {
                return Err(
                    part.refuse(format!("its shape is {shape:?}, but it must be N or N × D, and not empty"))
                );
            }
        };
        part.values = Matrix::from_fn(rows, columns, |_, _| values.next().unwrap_or(f64::NAN) as f32);
        for row in 0..rows {
            if let Some(column) = part.values.row(row).iter().position(|value| !value.is_finite()) {
                let value = part.values.row(row)[column];
                let (row, column) = (row + 1, column + 1);
                return Err(part.refuse(format!(
                    "row {row}, column {column} is {value}, but it must be a finite float32"
                )));
            }
        }
        Ok(part)
    }

    fn of_file(file: &DataFile) -> Result<Self, Error> {
        if file.bytes.starts_with(b"\x93NUMPY") {
            let header = file.bytes.split(|&byte| byte == b'}').next().unwrap_or_default();
            if header.windows(3).any(|word| word == b"'|O") {
                return Err(Error::Input(format!(
                    "{}: it is an object array; convert it with astype(float)",
                    file.name
                )));
            }
            let array = read_array(file)?;
            return Self::new(file.name.clone(), array.shape(), array.iter().copied());
        }
        let table = Table::read(file)?;
        Self::new(file.name.clone(), &[table.rows(), table.columns()], table.numbers()?.into_iter())
    }

    fn labels(&self, classes: usize) -> Result<Vec<usize>, Error> {
        if self.values.columns() != 1 {
            return Err(self.refuse(format!("it has {} columns, but labels take one", self.values.columns())));
        }
        let label = |(row, value): (usize, f32)| match value.fract() == 0.0
            && (0.0..classes as f32).contains(&value)
        {
            true => Ok(value as usize),
            false => Err(self.refuse(format!(
                "row {row} is {value}, but a class is a whole number from 0 to {}",
                classes - 1
            ))),
        };
        (1..).zip(self.values.column(0)).map(label).collect()
    }

    fn probabilities(&self, classes: usize) -> Result<Matrix, Error> {
        let values = &self.values;
        let is_distribution =
            |row: &[f32]| row.iter().all(|&p| p >= 0.0) && (row.iter().sum::<f32>() - 1.0).abs() < 0.02;
        match values.columns() {
            1 => Ok(smoothed(&self.labels(classes)?, classes, 0.1)),
            columns if columns != classes => {
                Err(self
                    .refuse(format!("it has {columns} classes, but the other predictions have {classes}")))
            }
            _ if (0..values.rows()).all(|row| is_distribution(values.row(row))) => {
                Ok(map_rows(values.clone(), |_, row| {
                    let sum: f32 = row.iter().sum();
                    row.iter_mut().for_each(|p| *p /= sum);
                }))
            }
            _ => Ok(softmax(values.clone())),
        }
    }

    fn features(self) -> Result<Rc<Matrix>, Error> {
        let columns = self.values.columns();
        if !(2..=MOST_FEATURES).contains(&columns) {
            return Err(
                self.refuse(format!("it has {columns} columns, but features take 2 to {MOST_FEATURES}"))
            );
        }
        match (0..self.values.rows()).find(|&row| self.values.row(row).iter().all(|&value| value == 0.0)) {
            Some(row) => {
                Err(self.refuse(format!("row {} is all zeros, so it has no cosine with any other", row + 1)))
            }
            None => Ok(Rc::new(unit_rows(self.values))),
        }
    }
}

fn parts(files: &[DataFile]) -> Result<[Option<Part>; 6], Error> {
    let mut parts: [Option<Part>; 6] = Default::default();
    let mut add = |role: usize, part: Part| {
        if let Some(other) = &parts[role] {
            return Err(part.refuse(format!("{} already gives the {}", other.name, ROLES[role])));
        }
        if let Some(other) = parts.iter().flatten().find(|other| other.values.rows() != part.values.rows()) {
            let (rows, others) = (part.values.rows(), other.values.rows());
            return Err(part.refuse(format!("it has {rows} rows, but {} has {others}", other.name)));
        }
        parts[role] = Some(part);
        Ok(())
    };
    for file in files {
        if let Some(bundle) = Bundle::read(file)? {
            for (place, name) in bundle.names().enumerate() {
                let Some(role) = role(name) else { continue };
                let array = bundle.array(place)?;
                add(
                    role,
                    Part::new(format!("{}: {name}", file.name), array.shape(), array.iter().copied())?,
                )?;
            }
        } else {
            let stem = file.name.rsplit_once('.').map_or(&*file.name, |(stem, _)| stem);
            let unknown =
                || Error::Input(format!("{}: its name must end in one of {}", file.name, ROLES.join(", ")));
            add(role(stem).ok_or_else(unknown)?, Part::of_file(file)?)?;
        }
    }
    Ok(parts)
}

impl Outputs {
    pub fn read(files: &[DataFile]) -> Result<Self, Error> {
        safelab_experiment::only_in_full_module();
        let [target_features, peer_features, shared, target, peer, labels] = parts(files)?;
        let missing = |what: &str| Error::Input(format!("no file or array is named {what}"));
        let [target_features, peer_features, shared] =
            [target_features, peer_features, shared].map(|part| part.map(Part::features).transpose());
        let (target_features, peer_features, shared) = (target_features?, peer_features?, shared?);
        let features = [
            target_features
                .or(shared.clone())
                .ok_or_else(|| missing("target_features, or features for both models"))?,
            peer_features.or(shared).ok_or_else(|| missing("peer_features, or features for both models"))?,
        ];
        let (target, peer) =
            (target.ok_or_else(|| missing(ROLES[3]))?, peer.ok_or_else(|| missing(ROLES[4]))?);
        let mut classes = 2;
        match [&target, &peer].into_iter().find(|part| part.values.columns() > 1) {
            Some(part) if part.values.columns() > MOST_CLASSES => {
                return Err(part.refuse(format!(
                    "it has {} classes, and the limit is {MOST_CLASSES}",
                    part.values.columns()
                )));
            }
            Some(part) => classes = part.values.columns(),
            None => {
                for part in [&target, &peer].into_iter().chain(&labels) {
                    classes = part
                        .labels(MOST_CLASSES)?
                        .into_iter()
                        .fold(classes, |most, label| most.max(label + 1));
                }
            }
        }
        if features[0].rows().saturating_mul(classes) > 1 << 25 {
            return Err(target.refuse(format!(
                "{} rows of {classes} classes are over the limit of 2^25 in all",
                features[0].rows()
            )));
        }
        let probabilities = [target.probabilities(classes)?, peer.probabilities(classes)?];
        Ok(Self { features, probabilities, labels: labels.map(|part| part.labels(classes)).transpose()? })
    }
}
