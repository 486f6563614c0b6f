//! A table with named or numbered columns, from a text file or a two-dimensional array.

use ndarray::Array2;
use safelab_experiment::{DataFile, Error};

use crate::array::{MAGIC, read_array};
use crate::delimited::Delimited;
use crate::refuse;

pub struct Table<'a> {
    file: &'a DataFile,
    cells: Cells,
}

enum Cells {
    Text(Delimited),
    Numbers(Array2<f64>),
}

impl<'a> Table<'a> {
    /// Refuses a table with no rows.
    pub fn read(file: &'a DataFile) -> Result<Self, Error> {
        safelab_experiment::only_in_full_module();
        let cells = if file.bytes.starts_with(MAGIC) {
            let array = read_array(file)?;
            let wrong = refuse(file, format!("its array has {} axes, but a table has 2", array.ndim()));
            Cells::Numbers(array.into_dimensionality().map_err(|_| wrong)?)
        } else {
            Cells::Text(Delimited::read(file)?)
        };
        let table = Self { file, cells };
        if table.rows() == 0 { Err(table.refuse("it has no rows of data")) } else { Ok(table) }
    }

    pub fn rows(&self) -> usize {
        match &self.cells {
            Cells::Text(text) => text.lines.len(),
            Cells::Numbers(array) => array.nrows(),
        }
    }

    pub fn columns(&self) -> usize {
        match &self.cells {
            Cells::Text(text) => text.width,
            Cells::Numbers(array) => array.ncols(),
        }
    }

    /// Empty when there is no header.
    pub fn names(&self) -> &[String] {
        match &self.cells {
            Cells::Text(text) => &text.names,
            Cells::Numbers(_) => &[],
        }
    }

    /// The column with this name, whatever its letter case, spaces and punctuation. Two such are an error.
    pub fn find(&self, name: &str) -> Result<Option<usize>, Error> {
        let letters =
            |name: &str| name.to_ascii_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
        let mut found =
            (0..self.names().len()).filter(|&column| letters(&self.names()[column]) == letters(name));
        match (found.next(), found.next()) {
            (_, Some(_)) => Err(self.refuse(&format!("more than one column is named {name}"))),
            (first, None) => Ok(first),
        }
    }

    /// The column with the first of these names that any has.
    pub fn find_any(&self, names: &[&str]) -> Result<Option<usize>, Error> {
        names.iter().find_map(|name| self.find(name).transpose()).transpose()
    }

    pub fn text(&self, row: usize, column: usize) -> String {
        match &self.cells {
            Cells::Text(text) => text.cell(row, column).into(),
            Cells::Numbers(array) => array[[row, column]].to_string(),
        }
    }

    /// A finite number.
    pub fn number(&self, row: usize, column: usize) -> Result<f64, Error> {
        let value = match &self.cells {
            Cells::Text(text) => text.number(row, column),
            Cells::Numbers(array) => Some(array[[row, column]]),
        };
        let allowed = "a finite number, such as -1.25";
        value.filter(|value| value.is_finite()).ok_or_else(|| self.refuse_cell(row, column, allowed))
    }

    /// Every cell as a finite number, row after row.
    pub fn numbers(&self) -> Result<Vec<f64>, Error> {
        let columns = self.columns();
        (0..self.rows() * columns).map(|cell| self.number(cell / columns, cell % columns)).collect()
    }

    /// The line on which a row starts, or its number in an array.
    pub fn line(&self, row: usize) -> usize {
        match &self.cells {
            Cells::Text(text) => text.lines[row],
            Cells::Numbers(_) => row + 1,
        }
    }

    /// `allowed` completes "it must be …".
    pub fn refuse_cell(&self, row: usize, column: usize, allowed: &str) -> Error {
        let place = match &self.cells {
            Cells::Text(text) => format!("line {}", text.lines[row]),
            Cells::Numbers(_) => format!("row {}", row + 1),
        };
        let key = format!("{}: {place}, column {}", self.file.name, column + 1);
        Error::value(&key, &self.text(row, column), allowed)
    }

    pub fn refuse(&self, problem: &str) -> Error {
        refuse(self.file, problem)
    }
}
