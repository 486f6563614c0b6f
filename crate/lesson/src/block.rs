//! The `key: value` lines inside a `panel` or `homework` block.

use safelab_experiment::{Error, LabSpec};

use crate::markdown::at_line;

pub(crate) struct Block<'a> {
    /// The line of the opening fence.
    pub line: usize,
    fields: Vec<(usize, String, &'a str)>,
}

impl<'a> Block<'a> {
    pub fn new(line: usize, body: &'a str, keys: &[&str]) -> Result<Self, Error> {
        let mut fields = Vec::new();
        for (number, text) in (line + 1..).zip(body.lines()).filter(|(_, text)| !text.trim().is_empty()) {
            let field =
                text.split_once(':').map(|(key, value)| (number, key.trim().to_lowercase(), value.trim()));
            let known = field.filter(|(_, key, _)| keys.contains(&key.as_str()));
            fields.push(known.ok_or_else(|| {
                at_line(
                    number,
                    format!("a line here must start with one of {}, then a colon", keys.join(", ")),
                )
            })?);
        }
        Ok(Self { line, fields })
    }

    /// Reads every line with this key. An error is given the line's number.
    pub fn all<T>(&self, key: &str, read: impl Fn(&str) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let lines = self.fields.iter().filter(|field| field.1 == key);
        lines.map(|(line, _, value)| read(value).map_err(|error| at_line(*line, error))).collect()
    }

    pub fn optional<T>(
        &self,
        key: &str,
        read: impl Fn(&str) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        match self.fields.iter().filter(|field| field.1 == key).nth(1) {
            Some((line, ..)) => Err(at_line(*line, format!("{key} is given twice"))),
            None => Ok(self.all(key, read)?.pop()),
        }
    }

    pub fn required<T>(&self, key: &str, read: impl Fn(&str) -> Result<T, Error>) -> Result<T, Error> {
        self.optional(key, read)?
            .ok_or_else(|| at_line(self.line, format!("this block needs a line that starts with {key}:")))
    }

    /// A list of the lab's settings.
    pub fn settings(&self, key: &str, spec: &LabSpec) -> Result<Vec<String>, Error> {
        let read = |text: &str| names(text).map(|name| Ok(spec.setting(name)?.key.clone())).collect();
        Ok(self.optional(key, read)?.unwrap_or_default())
    }

    /// The figures to show, which may include the verdicts and the metrics. The default is the lab's first.
    pub fn figures(&self, spec: &LabSpec) -> Result<Vec<String>, Error> {
        let ids: Vec<&str> =
            spec.figures.iter().map(|figure| figure.id.as_str()).chain(["claims", "metrics"]).collect();
        let read = |text: &str| names(text).map(|name| one_of("the figure", name, &ids)).collect();
        Ok(self.optional("show", read)?.unwrap_or_else(|| vec![ids[0].into()]))
    }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ' ']).filter(|name| !name.is_empty())
}

pub(crate) fn one_of(what: &str, name: &str, known: &[&str]) -> Result<String, Error> {
    if known.contains(&name) {
        Ok(name.into())
    } else {
        Err(Error::value(what, name, &format!("one of {}", known.join(", "))))
    }
}
