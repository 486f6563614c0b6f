//! A class's hand-ins. Each link is rerun and checked, never trusted, and a bad one fails only its own row.

use std::collections::BTreeMap;

use safelab_experiment::{Catalogue, Error, Experiment, Likeness, Report};
use safelab_figure::{Table, number};

use crate::homework::identity;
use crate::{HandIn, Homework};

const MOST_ROWS: usize = 5000;

#[derive(Clone, Debug, PartialEq)]
pub struct Marked {
    pub line: usize,
    pub hand_in: HandIn,
    /// What to rerun, or why the row cannot be marked.
    pub experiment: Result<Experiment, Error>,
    pub report: Option<Report>,
    repeats: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Marks {
    homework: Homework,
    pub rows: Vec<Marked>,
}

/// The links on one line of pasted text or of a spreadsheet's export, whatever separates its columns.
fn links<'a>(line: &'a str, catalogue: &Catalogue) -> Vec<&'a str> {
    let start = |rest: &str| {
        rest.match_indices('?').find_map(|(at, _)| {
            catalogue.iter().filter_map(|spec| Some(rest[..at].strip_suffix(&spec.id)?.len())).min()
        })
    };
    let mut found = Vec::new();
    for mut rest in line.split(|letter: char| letter.is_whitespace() || "\";<>()|".contains(letter)) {
        while let Some(start) = start(rest).filter(|_| found.len() <= MOST_ROWS) {
            let word = &rest[start..];
            // A link holds commas of its own, so it is its last key that shows where a column ends.
            let end = word
                .find("&rev=")
                .map(|at| at + 5)
                .map_or(word.len(), |at| at + word[at..].bytes().take_while(u8::is_ascii_digit).count());
            found.push(&word[..end]);
            rest = &word[end..];
        }
    }
    found
}

/// Whether a cell is the name of a column of links. A student's remark about their link is not one.
fn is_header(line: &str) -> bool {
    const COLUMN_WORDS: [&str; 10] =
        ["link", "links", "url", "your", "homework", "hand", "in", "handin", "submission", "safelab"];
    line.to_lowercase().split([',', ';', '\t', '|']).any(|cell| {
        let words: Vec<&str> =
            cell.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        words.iter().all(|word| COLUMN_WORDS.contains(word))
            && words.iter().any(|word| COLUMN_WORDS[..3].contains(word))
    })
}

/// Notes on each row the first few others that have the same value in a field.
fn flag_repeats(rows: &mut [Marked], what: &str, field: fn(&HandIn) -> &String) {
    let mut groups: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (index, row) in rows.iter().enumerate() {
        groups.entry(identity(field(&row.hand_in))).or_default().push(index);
    }
    groups.remove("");
    for group in groups.values().filter(|group| group.len() > 1) {
        for &index in group {
            let others = group.iter().filter(|&&other| other != index).take(5);
            let lines: Vec<String> = others.map(|&other| rows[other].line.to_string()).collect();
            rows[index].repeats.push(format!("same {what} as line {}", lines.join(", ")));
        }
    }
}

impl Marks {
    pub fn read(homework: &Homework, text: &str, catalogue: &Catalogue) -> Result<Self, Error> {
        let (mut rows, mut started) = (Vec::new(), false);
        for (line, content) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
            let found = links(content, catalogue);
            if found.is_empty() && !started && is_header(content) {
                // This is the header, so whatever stood above it was a title. Any other line may be a student's.
                (rows, started) = (Vec::new(), true);
                continue;
            }
            started |= !found.is_empty();
            if found.is_empty() && content.contains(char::is_alphanumeric) {
                let hand_in = HandIn { answer: content.chars().take(80).collect(), ..HandIn::default() };
                rows.push(Marked {
                    line,
                    hand_in,
                    experiment: Err(Error::Input("this line has no link".into())),
                    report: None,
                    repeats: Vec::new(),
                });
            }
            for handed in found.into_iter().map(|link| Experiment::parse(link, catalogue)) {
                let hand_in = handed.as_ref().map(HandIn::of).unwrap_or_default();
                let experiment = handed.and_then(|handed| match hand_in.student.is_empty() {
                    true => Err(Error::Input(
                        "the link names no student: it was not made with the hand-in button".into(),
                    )),
                    false => homework.check(&handed, &hand_in.student),
                });
                rows.push(Marked { line, hand_in, experiment, report: None, repeats: Vec::new() });
            }
            if rows.len() > MOST_ROWS {
                return Err(Error::Input(format!("the class list has over {MOST_ROWS} rows")));
            }
        }
        if rows.is_empty() || !started {
            return Err(Error::Input("the class list holds no safelab link".into()));
        }
        flag_repeats(&mut rows, "student", |hand_in| &hand_in.student);
        flag_repeats(&mut rows, "answer", |hand_in| &hand_in.answer);
        Ok(Self { homework: homework.clone(), rows })
    }

    /// The link to rerun for a row, unless the row has already failed.
    pub fn link(&self, row: usize) -> Option<String> {
        self.rows[row].experiment.as_ref().ok().map(Experiment::link)
    }

    pub fn record(&mut self, row: usize, result: Result<Report, Error>) {
        match result {
            Ok(report) => self.rows[row].report = Some(Report { figures: Vec::new(), ..report }),
            Err(error) => self.rows[row].experiment = Err(error),
        }
    }

    fn remarks(row: &Marked) -> Vec<String> {
        let mut remarks: Vec<String> =
            row.experiment.as_ref().err().map(Error::to_string).into_iter().collect();
        if row
            .report
            .as_ref()
            .and_then(|report| report.replay.as_ref())
            .is_some_and(|replay| replay.status == Likeness::Differs)
        {
            remarks.push("the rerun differs from the results that the link states".into());
        }
        remarks.extend(row.repeats.iter().cloned());
        remarks
    }

    pub fn table(&self) -> Table {
        let Homework { goals, changeable, .. } = &self.homework;
        let mut columns: Vec<String> = ["line", "student", "result"].map(Into::into).into();
        columns.extend(goals.iter().map(|goal| goal.text()).chain(changeable.iter().cloned()));
        columns.extend(["predictions", "answer", "remarks"].map(Into::into));
        let cells = |row: &Marked| {
            let result = match (&row.experiment, &row.report) {
                (Err(_), _) => "invalid",
                (_, None) => "not run",
                (_, Some(report)) if goals.iter().all(|goal| goal.is_met(report)) => "met",
                _ => "not met",
            };
            let mut cells = vec![row.line.to_string(), row.hand_in.student.clone(), result.into()];
            cells.extend(goals.iter().map(|goal| {
                row.report.as_ref().and_then(|report| goal.value(report)).map(number).unwrap_or_default()
            }));
            cells.extend(
                changeable
                    .iter()
                    .map(|key| row.experiment.as_ref().map_or("", |experiment| experiment.text(key)).into()),
            );
            cells.extend([
                row.hand_in.predictions.clone(),
                row.hand_in.answer.clone(),
                Self::remarks(row).join("; "),
            ]);
            cells
        };
        Table { columns, rows: self.rows.iter().map(cells).collect() }
    }

    /// A cell that a spreadsheet would take for a formula gets an apostrophe before it.
    pub fn csv(&self) -> String {
        let Table { columns, rows } = self.table();
        let cell = |text: &String| {
            let formula = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
            format!("\"{}{}\"", if formula { "'" } else { "" }, text.replace('"', "\"\""))
        };
        [columns]
            .iter()
            .chain(&rows)
            .map(|row| row.iter().map(cell).collect::<Vec<_>>().join(",") + "\r\n")
            .collect()
    }
}
