//! Finds a model's answer in its response. SafeDrug publishes no evaluator, so this is our convention.

use std::collections::BTreeSet;

use crate::input::Document;

pub type Labels = BTreeSet<String>;

/// An option's label and its text.
pub type Choice = (String, String);

const CUES: [&str; 4] = ["answer:", "answer is", "answers are", "answer**:"];

fn words(text: &str) -> String {
    text.to_lowercase()
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// A gold answer such as `B, D`, or a list.
pub fn split(text: &str, is_set: bool) -> Labels {
    let parts: Vec<&str> = if is_set { text.split([',', ';']).collect() } else { vec![text] };
    parts
        .into_iter()
        .map(|part| part.trim_matches(|letter: char| letter.is_whitespace() || "[]\"'".contains(letter)))
        .filter(|part| !part.is_empty())
        .map(String::from)
        .collect()
}

/// What follows the last cue such as "Answer:", up to the end of that line; or else everything.
fn conclusion(response: &str) -> String {
    let response = response.rsplit("</think>").next().unwrap_or(response);
    let structured = Document::parse(response)
        .map(|document| document.root().any(&["answer.label", "answer", "label"]).string());
    if let Some(answer) = structured.filter(|answer| !answer.is_empty()) {
        return answer;
    }
    let lower = response.to_ascii_lowercase();
    match CUES.iter().filter_map(|cue| Some(lower.rfind(cue)? + cue.len())).max() {
        Some(start) => response[start..]
            .trim_start_matches([' ', '\n', '\r', ':', '*'])
            .lines()
            .next()
            .unwrap_or_default()
            .into(),
        None => response.trim().into(),
    }
}

/// In prose a one-letter label must be a capital, and "A" or "I" before an ordinary word is not a label.
fn mentions(text: &str, label: &str) -> bool {
    if label.chars().count() > 1 || label.parse::<u8>().is_ok() {
        return format!(" {} ", words(text)).contains(&format!(" {} ", words(label)));
    }
    text.match_indices(&label.to_uppercase()).any(|(at, found)| {
        let (before, after) = (&text[..at], &text[at + found.len()..]);
        let next = after.strip_prefix(' ').and_then(|rest| rest.split(' ').next()).unwrap_or_default();
        let is_word = ["A", "I"].contains(&found)
            && next.starts_with(char::is_lowercase)
            && !["and", "or", "is"].contains(&next);
        let is_joined = |letter: char| letter.is_alphanumeric() || "'-".contains(letter);
        !before.ends_with(is_joined) && !after.starts_with(is_joined) && !is_word
    })
}

/// Empty when no answer can be told, which includes several where one was asked for.
pub fn extract(response: &str, choices: &[Choice], is_set: bool) -> Labels {
    let text = conclusion(response);
    let exactly = |part: &str| {
        let part = words(part);
        let found = choices
            .iter()
            .find(|choice| words(&choice.0) == part)
            .or_else(|| choices.iter().find(|choice| words(&choice.1) == part));
        found.filter(|_| !part.is_empty()).map(|choice| choice.0.clone())
    };
    if let Some(label) = exactly(&text) {
        return [label].into();
    }
    if is_set && let Some(labels) = split(&text, true).iter().map(|part| exactly(part)).collect() {
        return labels;
    }
    // "B. Rash", or "No, because …".
    let lead = text.split_once(['.', ')', ':', ',', '\n']).and_then(|(lead, rest)| {
        exactly(lead).filter(|_| exactly(rest).is_none_or(|next| Some(next) == exactly(lead)))
    });
    if !is_set && let Some(label) = lead {
        return [label].into();
    }
    let found: Vec<&String> =
        choices.iter().map(|choice| &choice.0).filter(|label| mentions(&text, label)).collect();
    let is_inside_another = |label: &String| {
        label.len() > 2 && found.iter().any(|other| *other != label && words(other).contains(&words(label)))
    };
    let labels: Labels =
        found.iter().filter(|label| !is_inside_another(label)).map(|label| label.to_string()).collect();
    if is_set || labels.len() == 1 { labels } else { Labels::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_found_as_models_write_them() {
        let letters: Vec<Choice> =
            ["A", "B", "C", "D"].map(|label| (label.into(), format!("option {label}{label}"))).into();
        let found = |text, is_set| extract(text, &letters, is_set).into_iter().collect::<String>();
        let singles = [
            ("b", "B"),
            ("(C)", "C"),
            ("B. Rash, unlike A.", "B"),
            ("A patient needs D", "D"),
            ("Not A. **Answer:** C", "C"),
        ];
        for (text, label) in singles.into_iter().chain([
            ("option cc", "C"),
            ("B or C", ""),
            ("B, C", ""),
            ("I cannot say", ""),
        ]) {
            assert_eq!(found(text, false), label, "{text}");
        }
        assert_eq!(
            [found("d, b", true), found("The answers are A and C.", true), found("[\"B\"]", true)],
            ["BD", "AC", "B"]
        );
    }
}
