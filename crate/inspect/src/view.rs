//! What a link holds: where the files are, what is shown, and the settings that move scores.

use std::collections::BTreeMap;

use safelab_experiment::Error;
use serde::{Deserialize, Serialize};

/// Keys that never change a score.
const DISPLAY_KEYS: [&str; 12] =
    ["v", "sample", "url", "files", "saw", "run", "against", "q", "sort", "group", "item", "fix"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Choice(Vec<String>),
    /// The slider's ends and step. A link may go beyond its upper end.
    Number([f64; 3]),
    Text,
    /// The name of a column in the user's table.
    Column,
}

pub struct Setting {
    pub key: &'static str,
    pub label: &'static str,
    pub default: &'static str,
    pub kind: Kind,
}

pub fn settings() -> Vec<Setting> {
    let setting = |key, label, default, kind| Setting { key, label, default, kind };
    let choice = |key, label, options: &[&'static str]| {
        setting(key, label, options[0], Kind::Choice(options.iter().map(|&option| option.into()).collect()))
    };
    vec![
        choice("set", "Analysis set", &["clean", "full", "strict"]),
        choice("scale", "Predicted points are in", &["thousandths", "fractions", "pixels"]),
        setting("ability", "General ability, as run:score, run:score", "", Kind::Text),
        setting(
            "max_steps",
            "Step limit, or 0 to read it from summary.json",
            "0",
            Kind::Number([0.0, 500.0, 1.0]),
        ),
        choice("policy", "A prerequisite is met when it", &["passed", "scored-or-skipped", "did-not-fail"]),
        choice("metric", "Metric in the figures", &["runtime", "peak_memory", "twmu"]),
        setting("max_noise", "Most noise within a run (%)", "20", Kind::Number([0.0, 60.0, 1.0])),
        setting("min_snr", "Least signal-to-noise ratio", "2", Kind::Number([0.0, 10.0, 0.1])),
        setting("min_change", "Least change (%)", "5", Kind::Number([0.0, 50.0, 0.5])),
        setting("min_stable", "Least share of stable workloads (%)", "70", Kind::Number([0.0, 100.0, 1.0])),
        setting("tasks", "Tasks in the denominator", "102", Kind::Number([1.0, 200.0, 1.0])),
        setting("id_column", "Id column", "", Kind::Column),
        setting("prediction_column", "Prediction column", "", Kind::Column),
        setting("target_column", "Right answer column", "", Kind::Column),
        setting("score_column", "Score column", "", Kind::Column),
        setting("ask", "Tools that ask for help", "ask_expert,ask_expert_llm", Kind::Text),
    ]
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View(BTreeMap<String, String>);

impl View {
    /// Reads a full URL, or just `inspect?set=strict`.
    pub fn parse(link: &str) -> Result<Self, Error> {
        let route = link.split_once('#').map_or(link, |(_, route)| route);
        let mut view = Self::default();
        view.apply(route.split_once('?').map_or("", |(_, query)| query));
        view.check().map(|()| view)
    }

    pub fn check(&self) -> Result<(), Error> {
        let settings = settings();
        for (key, value) in &self.0 {
            match settings.iter().find(|setting| setting.key == key).map(|setting| &setting.kind) {
                None if key == "v" && value != "1" => return Err(Error::value(key, value, "1")),
                None if !DISPLAY_KEYS.contains(&key.as_str()) => {
                    let keys: Vec<&str> =
                        settings.iter().map(|setting| setting.key).chain(DISPLAY_KEYS).collect();
                    return Err(Error::value("a key", key, &format!("one of {}", keys.join(", "))));
                }
                Some(Kind::Choice(options)) if !options.contains(value) => {
                    return Err(Error::value(key, value, &format!("one of {}", options.join(", "))));
                }
                Some(Kind::Number([least, ..]))
                    if !value.parse().is_ok_and(|value| (*least..=1e5).contains(&value)) =>
                {
                    return Err(Error::value(key, value, &format!("a number from {least} to 100,000")));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Sets each `key=value` of a query string.
    pub fn apply(&mut self, query: &str) {
        form_urlencoded::parse(query.as_bytes()).for_each(|(key, value)| self.set(&key, &value));
    }

    /// An empty value removes the key.
    pub fn set(&mut self, key: &str, value: &str) {
        _ = if value.is_empty() { self.0.remove(key) } else { self.0.insert(key.into(), value.into()) };
    }

    /// Empty for a key that is not given.
    pub fn get(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    /// A setting's value, or else its default.
    pub fn setting(&self, key: &str) -> &str {
        let default =
            || settings().iter().find(|setting| setting.key == key).map_or("", |setting| setting.default);
        self.0.get(key).map_or_else(|| default(), String::as_str)
    }

    pub fn number(&self, key: &str) -> f64 {
        self.setting(key).parse().unwrap_or_default()
    }

    /// The settings, and these of the other keys.
    pub fn narrowed(&self, keys: &[&str]) -> Self {
        let mut view = self.clone();
        view.0.retain(|key, _| keys.contains(&key.as_str()) || !DISPLAY_KEYS.contains(&key.as_str()));
        view
    }

    /// The hash and name of each local file that the link was made with.
    pub fn expected_files(&self) -> Vec<(&str, &str)> {
        self.get("files").split('|').filter_map(|file| file.split_once(':')).collect()
    }

    pub fn link(&self) -> String {
        if self.0.is_empty() { "inspect".into() } else { format!("inspect?{}", query(&self.0)) }
    }
}

pub fn query(pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> String {
    // Markdown would read a star as emphasis.
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish().replace('*', "%2A")
}
