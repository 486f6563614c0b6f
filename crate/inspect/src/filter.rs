//! The search box's language: words, `column=value`, `column>number` and `text:word`, all of which must hold.

use memchr::memmem::Finder;

use crate::input::Scan;
use crate::sheet::{AND, Sheet};

const OPERATORS: [&str; 6] = ["!=", ">=", "<=", "=", ">", "<"];

/// A column or value as a filter spells it.
pub fn quoted(text: &str) -> String {
    if text.contains(|letter: char| letter.is_whitespace() || "\"=<>!".contains(letter)) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text.into()
    }
}

pub fn equals(column: &str, value: &str) -> String {
    format!("{}={}", quoted(column), quoted(value))
}

#[derive(Debug, Default, PartialEq)]
struct Term {
    left: String,
    operator: &'static str,
    right: String,
}

fn terms(mut rest: &str) -> Vec<Term> {
    let (mut terms, mut term, mut is_quoted) = (Vec::new(), Term::default(), false);
    while let Some(letter) = rest.chars().next() {
        let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
        let operator = operator.filter(|_| !is_quoted && term.operator.is_empty() && !term.left.is_empty());
        let side = if term.operator.is_empty() { &mut term.left } else { &mut term.right };
        let mut length = letter.len_utf8();
        match (letter, operator) {
            ('"', _) if is_quoted && rest.starts_with("\"\"") => {
                side.push('"');
                length = 2;
            }
            ('"', _) => is_quoted = !is_quoted,
            (_, Some(operator)) => (term.operator, length) = (operator, operator.len()),
            _ if letter.is_whitespace() && !is_quoted => terms.push(std::mem::take(&mut term)),
            _ => side.push(letter),
        }
        rest = &rest[length..];
    }
    terms.into_iter().chain([term]).filter(|term| !term.left.is_empty()).collect()
}

/// The rows that pass, or what is wrong with the filter.
pub fn select(sheet: &Sheet, filter: &str) -> Result<Vec<usize>, String> {
    let mut rows = sheet.all();
    let mut terms = terms(filter);
    // Reading whole records is the slow part, so it goes last.
    terms.sort_by_key(|term| term.left.starts_with("text:"));
    for term in terms {
        match term.left.strip_prefix("text:") {
            Some(start) => search_records(sheet, &[start, term.operator, &term.right].concat(), &mut rows),
            None if term.operator.is_empty() => search(sheet, &term.left, &mut rows),
            None => compare(sheet, &term, &mut rows)?,
        }
    }
    Ok(rows)
}

fn search(sheet: &Sheet, word: &str, rows: &mut Vec<usize>) {
    let word = word.to_ascii_lowercase();
    let (finder, mut folded) = (Finder::new(&word), Vec::new());
    let mut holds = |text: &str| {
        folded.clear();
        folded.extend_from_slice(text.as_bytes());
        folded.make_ascii_lowercase();
        finder.find(&folded).is_some()
    };
    let columns = sheet.labels.iter().filter(|column| column.0 != "rule");
    let hits =
        columns.map(|(_, labels)| (labels, labels.names.iter().map(|name| holds(name)).collect::<Vec<_>>()));
    let hits: Vec<_> = hits.filter(|(_, hits)| hits.contains(&true)).collect();
    rows.retain(|&row| {
        hits.iter().any(|(labels, hits)| labels.code(row).is_some_and(|code| hits[code]))
            || holds(sheet.id_and_summary(row))
    });
}

fn search_records(sheet: &Sheet, word: &str, rows: &mut Vec<usize>) {
    // Records are searched as they are stored, where Python has escaped everything beyond ASCII.
    let plain = serde_json::Value::from(word.to_ascii_lowercase()).to_string();
    let plain = &plain[1..plain.len() - 1];
    let escape =
        |unit: u16| if unit < 128 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") };
    let escaped: String = plain.encode_utf16().map(escape).collect();
    let finders = [Finder::new(plain), Finder::new(&escaped)];
    let mut scan = Scan::default();
    rows.retain(|&row| {
        let mut bytes = sheet.body(row).and_then(|body| scan.bytes(body).ok()).unwrap_or_default();
        bytes.make_ascii_lowercase();
        finders.iter().any(|finder| finder.find(&bytes).is_some())
    });
}

fn compare(
    sheet: &Sheet,
    Term { left, operator, right }: &Term,
    rows: &mut Vec<usize>,
) -> Result<(), String> {
    let wanted = *operator == "=";
    let is_equality = wanted || *operator == "!=";
    if let (true, Ok(bound)) = (sheet.has_numbers(left), right.parse::<f64>()) {
        let column = sheet.numbers(left);
        let signs = ['<', '=', '>'].map(|sign| operator.contains(sign) != (*operator == "!="));
        let holds =
            |value: f64| value.partial_cmp(&bound).is_some_and(|order| signs[(order as i8 + 1) as usize]);
        rows.retain(|&row| column.get(row).is_some_and(holds));
    } else if let Some(labels) = sheet.labels(left).filter(|_| is_equality) {
        let is_it = |name: &str| name.split(AND).chain([name]).any(|part| part.eq_ignore_ascii_case(right));
        let hits: Vec<bool> = labels.names.iter().map(|name| is_it(name)).collect();
        rows.retain(|&row| labels.code(row).map_or(right.is_empty(), |code| hits[code]) == wanted);
    } else if left == "id" && is_equality {
        rows.retain(|&row| (sheet.id(row) == right) == wanted);
    } else if sheet.has_numbers(left) {
        return Err(format!("{left} holds numbers, but {right:?} is not one"));
    } else if sheet.labels(left).is_some() {
        return Err(format!("{left} holds text, so it takes = or !="));
    } else {
        let names =
            sheet.labels.iter().map(|column| &*column.0).chain(sheet.numbers.iter().map(|column| &*column.0));
        return Err(format!(
            "there is no column {left:?}; the columns are id, {}",
            names.collect::<Vec<_>>().join(", ")
        ));
    }
    Ok(())
}

/// Sorts by a column, downwards if its name starts with a minus. Rows without the column go last.
pub fn sort(sheet: &Sheet, by: &str, rows: &mut Vec<usize>) {
    let (name, sign) = by.strip_prefix('-').map_or((by, 1.0), |name| (name, -1.0));
    let (numbers, labels) = (sheet.numbers(name), sheet.labels(name));
    let mut ranks = vec![0.0; labels.map_or(0, |labels| labels.names.len())];
    if let Some(labels) = labels {
        let mut codes: Vec<usize> = (0..ranks.len()).collect();
        codes.sort_by_key(|&code| &labels.names[code]);
        codes.iter().enumerate().for_each(|(rank, &code)| ranks[code] = rank as f64);
    }
    if name == "id" {
        // Shorter first, so that task_9 comes before task_10.
        rows.sort_by_key(|&row| (sheet.id(row).len(), sheet.id(row)));
        if sign < 0.0 {
            rows.reverse();
        }
    } else if !name.is_empty() {
        let key = |row| {
            numbers
                .get(row)
                .or_else(|| Some(ranks[labels?.code(row)?]))
                .map_or(f64::INFINITY, |key| sign * key)
        };
        let mut keyed: Vec<(f64, usize)> = rows.iter().map(|&row| (key(row), row)).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        *rows = keyed.into_iter().map(|(_, row)| row).collect();
    }
}
