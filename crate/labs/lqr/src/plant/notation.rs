//! Matrices and limits as people type them.

use safelab_algebra::Dense;
use safelab_experiment::Error;

/// `row · x ≤ bound`.
#[derive(Clone, Debug, PartialEq)]
pub struct Inequality {
    pub row: Vec<f64>,
    pub bound: f64,
    /// What was typed.
    pub text: String,
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite())
}

/// Reads `1 0; 0 1`, `[[1, 0], [0, 1]]`, or `1,0:0,1`, which a link holds without escapes.
pub fn matrix(key: &str, text: &str) -> Result<Dense, Error> {
    let text = text.replace('−', "-");
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for line in text.split([';', ':', ']', '\n']) {
        let cells = line.split(|letter: char| letter.is_whitespace() || ",[".contains(letter));
        let entry = |cell| {
            number(cell).ok_or_else(|| Error::value(&format!("an entry of {key}"), cell, "a finite number"))
        };
        let row: Vec<f64> = cells.filter(|cell| !cell.is_empty()).map(entry).collect::<Result<_, _>>()?;
        if rows.first().is_some_and(|first| !row.is_empty() && first.len() != row.len()) {
            let (place, found, wanted) = (rows.len() + 1, row.len(), rows[0].len());
            return Err(Error::Input(format!(
                "row {place} of {key} has {found} numbers, but the first has {wanted}"
            )));
        }
        rows.extend((!row.is_empty()).then_some(row));
    }
    let columns = rows.first().ok_or_else(|| Error::value(key, &text, "a matrix, such as 1 0; 0 1"))?.len();
    Ok(Dense::from_shape_fn((rows.len(), columns), |(row, column)| rows[row][column]))
}

/// The coefficient of each name in a sum such as `2x - v/3 + 1`, and then its constant.
fn linear(text: &str, names: &[String]) -> Result<Vec<f64>, String> {
    let (mut sum, mut rest) = (vec![0.0; names.len() + 1], text.trim());
    let not_linear = || {
        "it is not a sum of states times numbers, and only such linear limits can be kept for certain"
            .to_owned()
    };
    loop {
        let (mut coefficient, mut slot) = (if rest.starts_with('-') { -1.0 } else { 1.0 }, names.len());
        rest = rest.strip_prefix(['+', '-']).unwrap_or(rest).trim_start();
        let mut divides = false;
        loop {
            let length = if rest.starts_with(char::is_alphabetic) {
                let word = rest
                    .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                    .next()
                    .unwrap_or(rest);
                if slot < names.len() || divides || rest[word.len()..].starts_with('(') {
                    return Err(not_linear());
                }
                slot = names.iter().position(|name| name == word).ok_or_else(|| {
                    format!("{word:?} is not one of the states, which are {}; inputs are limited only by the setting inputs", names.join(", "))
                })?;
                word.len()
            } else {
                let mut lengths = (1..=rest.len().min(40)).rev();
                let (length, value) =
                    lengths.find_map(|end| Some((end, number(rest.get(..end)?)?))).ok_or_else(not_linear)?;
                coefficient = if divides { coefficient / value } else { coefficient * value };
                length
            };
            rest = rest[length..].trim_start();
            divides = rest.starts_with('/');
            match rest.strip_prefix(['*', '·', '×', '/']) {
                Some(after) => rest = after.trim_start(),
                None if rest.starts_with(char::is_alphabetic) => {}
                None => break,
            }
        }
        sum[slot] += coefficient;
        if rest.is_empty() && sum.iter().all(|value| value.is_finite()) {
            return Ok(sum);
        } else if !rest.starts_with(['+', '-']) {
            return Err(not_linear());
        }
    }
}

/// One comparison or a chain of them, as rows and bounds.
fn comparison(text: &str, names: &[String]) -> Result<Vec<(Vec<f64>, f64)>, String> {
    let text =
        text.replace("<=", "<").replace(">=", ">").replace('≤', "<").replace('≥', ">").replace('−', "-");
    let mut sides: Vec<&str> = text.split(['<', '>']).map(str::trim).collect();
    if sides.len() < 2 || text.contains('<') == text.contains('>') {
        return Err(
            "a limit is an inequality, such as |v| <= 2 or v + 0.1*p <= 1, and a semicolon separates two"
                .into(),
        );
    } else if text.contains('>') {
        sides.reverse();
    }
    let mut rows = Vec::new();
    for pair in sides.windows(2) {
        if pair[1].starts_with('|') {
            return Err("keeping a size above a bound would split the safe pushes into two intervals".into());
        }
        let inside = pair[0].strip_prefix('|').and_then(|rest| rest.strip_suffix('|'));
        let (lesser, greater) = (linear(inside.unwrap_or(pair[0]), names)?, linear(pair[1], names)?);
        for sign in [1.0, -1.0].into_iter().take(if inside.is_some() { 2 } else { 1 }) {
            let mut row: Vec<f64> =
                lesser.iter().zip(&greater).map(|(less, more)| sign * less - more).collect();
            let bound = -row.pop().unwrap_or_default();
            if row.iter().all(|&coefficient| coefficient == 0.0) {
                return Err("it names no state".into());
            }
            rows.push((row, bound));
        }
    }
    Ok(rows)
}

pub fn refuse_limit(text: &str, cause: &str) -> Error {
    Error::Input(format!("the limit {text:?} is refused: {cause}"))
}

/// Reads limits such as `|v| <= 2; -1 <= p + 3*v <= 4`.
pub fn limits(text: &str, names: &[String]) -> Result<Vec<Inequality>, Error> {
    let mut all = Vec::new();
    for text in text.split([';', '\n']).map(str::trim).filter(|text| !text.is_empty()) {
        let rows = comparison(text, names).map_err(|cause| refuse_limit(text, &cause))?;
        all.extend(rows.into_iter().map(|(row, bound)| Inequality { row, bound, text: text.into() }));
    }
    Ok(all)
}
