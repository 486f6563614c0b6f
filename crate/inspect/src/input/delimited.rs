//! Turns CSV and its relatives into JSON lines, so that every benchmark has one reader.

use safelab_experiment::DataFile;
use safelab_formats::Table;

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
    if let Some((_, twice)) = keys.iter().enumerate().find(|(index, key)| keys[..*index].contains(key)) {
        return Err(format!("more than one column is named {twice}"));
    }
    let (mut text, mut line) = (String::new(), 1);
    for row in 0..table.rows() {
        let cells: Vec<String> = (0..keys.len()).map(|column| table.text(row, column)).collect();
        // Files that were joined end to end repeat their header.
        if cells == table.names() {
            continue;
        }
        text.extend(std::iter::repeat_n('\n', table.line(row).saturating_sub(line)));
        line = table.line(row);
        let member = |(column, cell): (usize, &String)| {
            let may_be_decimal = cell.len() < 32 && cell.contains([',', '−']);
            let value = match may_be_decimal.then(|| table.number(row, column)) {
                Some(Ok(number)) => number.to_string(),
                _ if cell.is_empty() => "null".into(),
                _ => quoted(cell),
            };
            format!("{}:{value}", keys[column])
        };
        text += &format!("{{{}}}", cells.iter().enumerate().map(member).collect::<Vec<_>>().join(","));
    }
    Ok(text.into_bytes())
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `Final Label` becomes `"final_label"`. pandas leaves its index column unnamed.
fn key(name: &str) -> String {
    let words: Vec<&str> = name.split([' ', '-', '\u{a0}']).filter(|word| !word.is_empty()).collect();
    quoted(&if words.is_empty() { "index".into() } else { words.join("_").to_lowercase() })
}
