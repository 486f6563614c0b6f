//! Turns CSV and its relatives into JSON lines, so that every benchmark has one reader.

use std::collections::BTreeSet;

use safelab_experiment::DataFile;
use safelab_formats::Table;

use crate::limits;

const ROWS_TO_GUESS_FROM: usize = 100;
const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "average", "mean"];

/// Each record is on the line where its row starts, so that messages name the right one.
pub fn to_json_lines(name: &str, bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    let file = DataFile { name: name.into(), bytes };
    let cause = |error: safelab_experiment::Error| error.to_string().replacen(&format!("{name}: "), "", 1);
    let table = Table::read(&file).map_err(cause)?;
    if table.names().len() < 2 || table.names().iter().any(|name| name.len() > 80) {
        return Err(
            "it is not JSON, Parquet, an archive, or a table with a header over two or more columns".into()
        );
    }
    let keys: Vec<String> = table.names().iter().map(|name| key(name)).collect();
    let mut seen = BTreeSet::new();
    if let Some(twice) = keys.iter().find(|key| !seen.insert(*key)) {
        return Err(format!("more than one column is named {twice}"));
    }
    let numeric: Vec<bool> = (0..keys.len()).map(|column| is_numeric(&table, column)).collect();
    let (mut text, mut line) = (String::new(), 1);
    // Every row repeats the names, and a browser's memory ends at 4 GiB.
    let most_bytes = limits::expansion(file.bytes.len() as u64).min(3 * limits::WHOLE_BYTES);
    for row in 0..table.rows() {
        let cells: Vec<String> = (0..keys.len()).map(|column| table.text(row, column)).collect();
        // Files that were joined end to end repeat their header, and a pasted table ends in a fence.
        if cells == table.names() || cells[0] == "```" {
            continue;
        }
        text.extend(std::iter::repeat_n('\n', table.line(row).saturating_sub(line)));
        line = table.line(row);
        let is_short = || {
            cells.last().is_some_and(String::is_empty)
                && row > 0
                && !table.text(row - 1, keys.len() - 1).is_empty()
        };
        if row + 1 == table.rows()
            && file.bytes.last().is_some_and(|byte| !b"\n\r,;\t|\"".contains(byte))
            && is_short()
        {
            return Err(format!("line {line}: the file ends inside a row, so it was cut off"));
        }
        if let Some(what) = furniture(&table, row, &cells, &numeric) {
            return Err(format!("line {line} holds {what}, not an instance; delete it"));
        }
        for (column, cell) in cells.iter().enumerate() {
            let is_spelled = numeric[column] && !cell.is_empty() && cell.parse::<f64>().is_err();
            let value = match is_spelled.then(|| number(&table, row, column)).flatten() {
                Some(number) => number.to_string(),
                None if is_spelled && is_grouped(cell) => {
                    return Err(format!(
                        "line {line}: {cell:?} may be a decimal or thousands; save it without separators"
                    ));
                }
                None if cell.is_empty() => "null".into(),
                None => quoted(cell),
            };
            text.extend([if column == 0 { "{" } else { "," }, &keys[column], ":", &value]);
        }
        text.push('}');
        if text.len() as u64 > most_bytes {
            return Err(limits::exceeded("its expanded size", most_bytes));
        }
    }
    Ok(text.into_bytes())
}

/// Also reads full-width digits, and thousands set off in any way that leaves no doubt.
fn number(table: &Table, row: usize, column: usize) -> Option<f64> {
    table.number(row, column).ok().or_else(|| {
        let narrow = |letter: char| match letter {
            '！'..='～' => char::from((u32::from(letter) - 0xFEE0) as u8),
            _ => letter,
        };
        let cell: String = table.text(row, column).chars().map(narrow).collect();
        let digits = match (cell.rfind(','), cell.rfind('.')) {
            (Some(comma), Some(point)) if comma < point => cell.replace(',', ""),
            (Some(_), Some(_)) => cell.replace('.', "").replace(',', "."),
            (Some(_), None) if cell.contains(char::is_whitespace) && !cell.contains(", ") => {
                cell.replace(',', ".")
            }
            _ => cell,
        };
        digits.replace(char::is_whitespace, "").parse().ok().filter(|number: &f64| number.is_finite())
    })
}

fn is_grouped(cell: &str) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    cell.contains(',')
        && cell.split(',').all(is_digits)
        && cell.split(',').skip(1).all(|group| group.len() == 3)
}

fn is_numeric(table: &Table, column: usize) -> bool {
    let rows = table.rows().min(ROWS_TO_GUESS_FROM);
    let counts = |&row: &usize| number(table, row, column).is_some() || is_grouped(&table.text(row, column));
    2 * (0..rows).filter(counts).count() > rows
}

/// What a first or last row holds, if a spreadsheet's author added it for readers.
fn furniture(table: &Table, row: usize, cells: &[String], numeric: &[bool]) -> Option<&'static str> {
    let is_total = || {
        cells.iter().find(|cell| !cell.is_empty()).is_some_and(|cell| TOTALS.contains(&&*cell.to_lowercase()))
    };
    let is_units = || {
        let columns: Vec<usize> = (0..cells.len()).filter(|&column| numeric[column]).collect();
        let is_unit =
            |&column: &usize| !cells[column].is_empty() && !cells[column].contains(char::is_numeric);

        let is_gap =
            |&column: &usize| ["n/a", "na", "nan", "none", "null"].contains(&&*cells[column].to_lowercase());
        let worded = columns.iter().filter(|column| is_unit(column) && !is_gap(column)).count();
        worded > 0
            && columns.len() > 1
            && columns.iter().all(|column| is_unit(column) || cells[*column].is_empty())
    };
    if row + 1 == table.rows() && is_total() {
        Some("totals")
    } else {
        (row == 0 && is_units()).then_some("units")
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `Final Label` becomes `"final_label"`. pandas leaves its index column unnamed.
fn key(name: &str) -> String {
    let words: Vec<&str> = name.split([' ', '-', '\u{a0}']).filter(|word| !word.is_empty()).collect();
    quoted(&if words.is_empty() { "index".into() } else { words.join("_").to_lowercase() })
}
