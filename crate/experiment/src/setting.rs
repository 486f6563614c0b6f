//! A setting's declaration, and the check that turns a link's text into its one exact spelling.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::{list, quote};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SettingSpec {
    pub key: String,
    pub label: String,
    pub help: String,
    /// The value in any preset that gives no other.
    pub default: String,
    pub kind: Kind,
    /// In view beside the figure, where the rest are folded away.
    pub prominent: bool,
    /// Has an effect only while another setting has one of these values.
    pub only_when: Option<(String, Vec<String>)>,
    /// A value whose code or data is large, and only in the lab's full module.
    pub heavy: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Number(Range),
    /// One of these `(value, name)` options.
    Choice(Vec<(String, String)>),
    /// Any of these values, separated by commas.
    Several(Vec<String>),
    /// Text that the lab reads itself, such as a matrix or a drawing.
    Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    /// The hard limits, both allowed.
    pub limits: [f64; 2],
    pub slider: [f64; 2],
    /// The slider's step. On a `log` slider, the factor between steps.
    pub step: f64,
    pub log: bool,
    pub whole: bool,
    /// Accepts the word `auto` as well.
    pub auto: bool,
}

impl Range {
    /// Numbers from `low` to `high`.
    pub fn real(low: f64, high: f64) -> Self {
        let limits = [low, high];
        Self { limits, slider: limits, step: (high - low) / 100.0, log: false, whole: false, auto: false }
    }

    pub fn whole(low: u32, high: u32) -> Self {
        Self { step: 1.0, whole: true, ..Self::real(low.into(), high.into()) }
    }

    pub fn slider(self, low: f64, high: f64, step: f64) -> Self {
        Self { slider: [low, high], step, ..self }
    }

    pub fn log_slider(self, low: f64, high: f64, factor: f64) -> Self {
        Self { log: true, ..self.slider(low, high, factor) }
    }

    pub fn or_auto(self) -> Self {
        Self { auto: true, ..self }
    }

    fn read(&self, text: &str) -> Option<String> {
        if self.auto && text == "auto" {
            return Some(text.into());
        }
        let value = match text.strip_prefix("2^") {
            Some(power) => 1u64.checked_shl(power.parse().ok()?)? as f64,
            None => text.replace('−', "-").parse().ok()?,
        };
        let allowed =
            (self.limits[0]..=self.limits[1]).contains(&value) && (!self.whole || value.fract() == 0.0);
        // Adding zero turns −0 into 0.
        allowed.then(|| {
            if value != 0.0 && value.abs() < 1e-6 { format!("{value:e}") } else { (value + 0.0).to_string() }
        })
    }
}

impl SettingSpec {
    pub fn new(key: &str, label: &str, default: impl ToString, kind: Kind, help: &str) -> Self {
        let (key, label, help) = (key.into(), label.into(), help.into());
        Self {
            key,
            label,
            help,
            default: default.to_string(),
            kind,
            prominent: false,
            only_when: None,
            heavy: None,
        }
    }

    pub fn number(key: &str, label: &str, default: impl ToString, range: Range, help: &str) -> Self {
        Self::new(key, label, default, Kind::Number(range), help)
    }

    /// The first option is the default.
    pub fn choice(key: &str, label: &str, options: &[(&str, &str)], help: &str) -> Self {
        let owned = options.iter().map(|&(value, name)| (value.into(), name.into())).collect();
        Self::new(key, label, options[0].0, Kind::Choice(owned), help)
    }

    pub fn prominent(self) -> Self {
        Self { prominent: true, ..self }
    }

    pub fn only_when(self, key: &str, values: &[&str]) -> Self {
        Self { only_when: Some((key.into(), values.iter().map(|&value| value.into()).collect())), ..self }
    }

    pub fn heavy(self, value: &str) -> Self {
        Self { heavy: Some(value.into()), ..self }
    }

    /// Completes "it must be …".
    pub fn allowed(&self) -> String {
        match &self.kind {
            Kind::Number(Range { limits: [low, high], whole, auto, .. }) => {
                let (noun, or) =
                    (if *whole { "whole number" } else { "number" }, if *auto { ", or auto" } else { "" });
                format!("a {noun} from {low} to {high}{or}")
            }
            Kind::Choice(options) => format!("one of {}", list(options.iter().map(|option| &option.0))),
            Kind::Several(values) => format!("one or more of {}, separated by commas", list(values)),
            Kind::Text => "text".into(),
        }
    }

    /// The spelling of `text` that links use, if the setting allows it.
    pub fn canonical(&self, text: &str) -> Result<String, Error> {
        let text = text.trim();
        let refused = || Error::value(&self.key, text, &self.allowed());
        match &self.kind {
            Kind::Number(range) => range.read(text).ok_or_else(refused),
            Kind::Choice(options) if options.iter().any(|option| option.0 == text) => Ok(text.into()),
            Kind::Choice(_) => Err(refused()),
            Kind::Several(values) => {
                let given: Vec<&str> = text.split(',').map(str::trim).collect();
                if let Some(unknown) = given.iter().find(|name| values.iter().all(|value| value != *name)) {
                    let (key, allowed) = (&self.key, self.allowed());
                    return Err(Error::Input(format!(
                        "{key} names {}, but it must be {allowed}",
                        quote(unknown)
                    )));
                }
                let chosen = values.iter().map(String::as_str).filter(|value| given.contains(value));
                Ok(chosen.collect::<Vec<_>>().join(","))
            }
            Kind::Text => Ok(text.into()),
        }
    }
}
