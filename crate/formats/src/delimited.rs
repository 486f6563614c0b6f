//! CSV and its relatives, as people and spreadsheets write them.

use csv::{ReaderBuilder, StringRecord};
use safelab_experiment::{DataFile, Error};

use crate::refuse;

/// The first wins a tie.
const DELIMITERS: [u8; 5] = *b",;\t| ";
const ROWS_TO_GUESS_FROM: usize = 64;
/// Short rows are padded, but a small file must not become a vast table that way.
const MOST_PADDING: usize = 1 << 20;

/// The rows of a text table, all of one width.
pub(crate) struct Delimited {
    /// Empty when the file has no header.
    pub names: Vec<String>,
    pub width: usize,
    /// The line on which each row starts.
    pub lines: Vec<usize>,
    /// Every cell, row after row, in one allocation.
    cells: StringRecord,
    delimiter: u8,
}

impl Delimited {
    pub fn read(file: &DataFile) -> Result<Self, Error> {
        let text = decode(&file.bytes);
        if text.contains('\0') {
            return Err(refuse(file, "it is neither text nor an npy array; save it as CSV"));
        }
        let (delimiter, width) = guess_layout(&text);
        let (names, lines, cells) = (Vec::new(), Vec::new(), StringRecord::new());
        let mut table = Self { names, width, lines, cells, delimiter };
        for (line, mut row) in rows(&text, delimiter) {
            if table.lines.is_empty() && table.names.is_empty() && number(&row[0], delimiter).is_none() {
                let is_title = row.len() < width;
                if is_title {
                    continue;
                }
                let is_words = row.iter().all(|cell| number(cell, delimiter).is_none());
                if is_words {
                    table.names = row;
                    continue;
                }
            }
            let allowed = width.max(table.names.len());
            if row.len() > allowed {
                let found = row.len();
                return Err(refuse(
                    file,
                    format!("line {line} has {found} cells, but the table has {allowed} columns"),
                ));
            }
            if table.cells.len() > text.len() + MOST_PADDING {
                return Err(refuse(file, format!("most of its rows are far short of its {allowed} columns")));
            }
            table.width = allowed;
            row.resize(allowed, String::new());
            table.cells.extend(row);
            table.lines.push(line);
        }
        Ok(table)
    }

    pub fn cell(&self, row: usize, column: usize) -> &str {
        &self.cells[row * self.width + column]
    }

    pub fn number(&self, row: usize, column: usize) -> Option<f64> {
        number(self.cell(row, column), self.delimiter)
    }
}

/// UTF-8, or UTF-16 with its byte-order mark, with every kind of line ending made `\n`.
fn decode(bytes: &[u8]) -> String {
    let wide = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xFF, 0xFE, ..] => wide(u16::from_le_bytes),
        [0xFE, 0xFF, ..] => wide(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into(),
    };
    text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n")
}

/// A comma is a decimal point, unless it is the delimiter: a quoted "1,234" could then mean either.
fn number(cell: &str, delimiter: u8) -> Option<f64> {
    let cell = cell.replace('−', "-");
    if delimiter == b',' { cell } else { cell.replace(',', ".") }.parse().ok()
}

/// The rows that hold anything, with their line numbers and without their empty last cells.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, Vec<String>)> {
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // Text that is already decoded, in rows of any length, gives the reader nothing to fail on.
    reader.into_records().flatten().filter_map(move |record| {
        let start = record.position()?;
        let blank_lines =
            text.as_bytes()[start.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        // numpy.savetxt writes its header as a comment.
        let cells = record.iter().enumerate().map(|(index, cell)| match index {
            0 => cell.strip_prefix("# ").unwrap_or(cell).trim(),
            _ => cell.trim(),
        });
        let is_padding = |cell: &&str| delimiter == b' ' && matches!(*cell, "" | "#");
        let mut row: Vec<String> = cells.filter(|cell| !is_padding(cell)).map(String::from).collect();
        row.truncate(row.iter().rposition(|cell| !cell.is_empty())? + 1);
        Some((start.line() as usize + blank_lines, row))
    })
}

/// The delimiter that gives the largest share of numbers, or else the most rows of one width; and that width.
fn guess_layout(text: &str) -> (u8, usize) {
    let merit = |delimiter: u8| {
        let sample: Vec<_> = rows(text, delimiter).take(ROWS_TO_GUESS_FROM).map(|(_, row)| row).collect();
        let sharing = |width: usize| sample.iter().filter(|row| row.len() == width).count();
        let (count, width) = sample.iter().map(|row| (sharing(row.len()), row.len())).max().unwrap_or((0, 1));
        let numbers = sample.iter().flatten().filter(|cell| number(cell, delimiter).is_some()).count();
        let percent_numbers = 100 * numbers / sample.iter().map(Vec::len).sum::<usize>().max(1);
        let is_regular = width > 1 && 2 * count >= sample.len();
        // Spaces split prose too, so they count only in a table that is mostly numbers.
        let is_prose = delimiter == b' ' && percent_numbers < 50;
        ((is_regular && !is_prose).then_some((percent_numbers, count)), delimiter, width)
    };
    let best = DELIMITERS.map(merit).into_iter().rev().max_by_key(|candidate| candidate.0);
    best.map_or((b',', 1), |(_, delimiter, width)| (delimiter, width))
}
