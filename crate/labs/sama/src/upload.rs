//! A user's weight update: a matrix, or the difference between two checkpoints' layers.

use safelab_checkpoint::{Tensor, chosen_layer, is_checkpoint, read_layer};
use safelab_experiment::{DataFile, Error, Experiment};
use safelab_formats::Table;
use safelab_numerics::Matrix;

use crate::optimum::energy;

const MOST_SHORT_SIDE: usize = 1024;
const MOST_ENTRIES: usize = 1 << 22;

pub struct Upload {
    pub update: Matrix,
    /// The base weights, if they were given.
    pub base: Option<Matrix>,
    /// The layer's name, without `.weight`.
    pub layer: String,
    /// What the update is, in words.
    pub origin: String,
}

fn matrix(Tensor { shape, values, .. }: &Tensor) -> Matrix {
    Matrix::from_fn(shape[0], shape[1], |row, column| values[row * shape[1] + column])
}

/// The base, and then the tuned one. Files of the same name, which only the command can be given, keep their order.
fn in_order<'a>(first: &'a DataFile, second: &'a DataFile) -> Result<[&'a DataFile; 2], Error> {
    let says = |word| [first, second].map(|file| file.name.to_lowercase().contains(word));
    match (says("tuned"), says("base")) {
        ([true, false], _) => Ok([second, first]),
        ([false, true], _) | (_, [true, false]) => Ok([first, second]),
        (_, [false, true]) => Ok([second, first]),
        _ if first.name == second.name => Ok([first, second]),
        _ => Err(Error::Input(format!(
            "which of {} and {} is the base? Put base or tuned in one of their names",
            first.name, second.name
        ))),
    }
}

impl Upload {
    fn of_table(file: &DataFile) -> Result<Self, Error> {
        let table = Table::read(file)?;
        let values = table.numbers()?.into_iter().map(|value| value as f32).collect();
        let tensor = Tensor { name: String::new(), shape: vec![table.rows(), table.columns()], values };
        Ok(Self { update: matrix(&tensor), base: None, layer: "layer".into(), origin: file.name.clone() })
    }

    fn of_checkpoints(files: &[&DataFile], layer: &str) -> Result<Self, Error> {
        let tensors = read_layer(files, layer)?;
        let (first, last) = (&tensors[0], &tensors[tensors.len() - 1]);
        let (name, layer) = (&last.name, last.name.trim_end_matches(".weight").to_owned());
        let [base, tuned] = files else {
            return Ok(Self {
                update: matrix(last),
                base: None,
                layer,
                origin: format!("{name} of {}", files[0].name),
            });
        };
        if first.shape != last.shape {
            return Err(Error::Input(format!(
                "{name} has the shape {:?} in {}, but {:?} in {}",
                first.shape, base.name, last.shape, tuned.name
            )));
        }
        let origin = format!("{name} of {}, less that of {}", tuned.name, base.name);
        Ok(Self { update: matrix(last).plus(-1.0, &matrix(first)), base: Some(matrix(first)), layer, origin })
    }

    pub fn read(experiment: &Experiment, files: &[DataFile]) -> Result<Option<Self>, Error> {
        let are_checkpoints = files.iter().all(|file| is_checkpoint(&file.name));
        if files.is_empty() {
            return Ok(None);
        }
        safelab_experiment::only_in_full_module();
        let upload = match files {
            [file] if are_checkpoints => Self::of_checkpoints(&[file], chosen_layer(experiment))?,
            [file] => Self::of_table(file)?,
            [first, second] if are_checkpoints => {
                Self::of_checkpoints(&in_order(first, second)?, chosen_layer(experiment))?
            }
            _ => {
                return Err(Error::Input(
                    "give one matrix, or a base and a tuned checkpoint as safetensors".into(),
                ));
            }
        };
        let (rows, columns) = (upload.update.rows(), upload.update.columns());
        let cause = match energy(&upload.update) {
            _ if rows.min(columns) > MOST_SHORT_SIDE || rows * columns > MOST_ENTRIES => {
                format!(
                    "is {rows} × {columns}, and the limit is {MOST_SHORT_SIDE} on the shorter side and {MOST_ENTRIES} entries"
                )
            }
            0.0 => "is zero everywhere, so there is nothing to fit; choose a layer that was tuned".into(),
            energy if !energy.is_finite() => "holds NaN, or a number too large for f32".into(),
            _ => return Ok(Some(upload)),
        };
        Err(Error::Input(format!("{} {cause}", upload.origin)))
    }
}
