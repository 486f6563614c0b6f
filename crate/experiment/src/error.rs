use serde::{Deserialize, Serialize};

/// Why there is no report. The text is written for the person who gave the input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    /// Names the key or file, the value and what is allowed.
    #[error("{0}")]
    Input(String),
    /// A copied link whose checksum fails. It may still run with its seal removed.
    #[error("{0}")]
    BrokenSeal(String),
    #[error("this experiment is estimated to take {seconds:.0} seconds")]
    Unconfirmed { seconds: f64 },
    #[error("the GPU failed: {0}")]
    Gpu(String),
    #[error("the run was cancelled")]
    Cancelled,
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Input(_) | Self::BrokenSeal(_))
    }

    /// Refuses the `value` given for `key`. `allowed` completes "it must be …".
    pub fn value(key: &str, value: &str, allowed: &str) -> Self {
        Self::Input(format!("{key} is {}, but it must be {allowed}", quote(value)))
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Self::Internal(format!("a message between workers could not be read: {error}"))
    }
}

/// A user's text, shortened and with control characters made visible.
pub(crate) fn quote(text: &str) -> String {
    let visible = |letter: char| if letter.is_control() { '\u{FFFD}' } else { letter };
    let start: String = text.chars().take(40).map(visible).collect();
    format!("\"{start}{}\"", if text.chars().nth(40).is_some() { "…" } else { "" })
}

pub(crate) fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}
