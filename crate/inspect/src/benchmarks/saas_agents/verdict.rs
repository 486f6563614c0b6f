//! What SaaS-Bench's verifier said about one attempt, from its JSON or its text.

use crate::input::Json;

#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub label: String,
    pub weight: f64,
    pub is_passed: bool,
    pub detail: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    pub status: String,
    pub score: f64,
    pub is_pass: bool,
    pub checkpoints: Vec<Checkpoint>,
}

/// The weighted share that passed; 0 with no weight.
pub fn weighted_share<'a>(checkpoints: impl IntoIterator<Item = &'a Checkpoint>) -> f64 {
    let add = |(earned, total), each: &Checkpoint| {
        (earned + each.weight * f64::from(each.is_passed), total + each.weight)
    };
    let (earned, total) = checkpoints.into_iter().fold((0.0, 0.0), add);
    if total > 0.0 { earned / total } else { 0.0 }
}

impl Verdict {
    /// The verifier's printed score overrides its checkpoints, so the recorded one is kept.
    pub fn read(json: Json) -> Result<Self, String> {
        let checkpoint = |each: Json| {
            let (label, detail) = (each.get("label").string(), each.get("detail").string());
            Ok(Checkpoint {
                label,
                detail,
                weight: each.get("weight").number().unwrap_or(1.0),
                is_passed: each.need_flag("passed")?,
            })
        };
        let checkpoints: Vec<Checkpoint> =
            json.get("checks").items().map(checkpoint).collect::<Result<_, String>>()?;
        let status = json.get("status").text().to_uppercase();
        let score = if json.get("score").exists() {
            json.need_number("score")?
        } else {
            weighted_share(&checkpoints)
        };
        Ok(Self { is_pass: json.get("all_pass").is_true() || status == "PASS", status, score, checkpoints })
    }

    /// Absent if the text has neither a checkpoint nor a score line.
    pub fn parse(text: &str) -> Option<Self> {
        let (mut checkpoints, mut printed, mut is_open) = (Vec::<Checkpoint>::new(), None, false);
        for line in text.lines().map(str::trim) {
            if let Some(checkpoint) = checkpoint_line(line) {
                checkpoints.push(checkpoint);
                is_open = true;
            } else if let Some(score) = score_line(line) {
                (printed, is_open) = (Some(score), false);
            } else if let Some(last) = checkpoints.last_mut().filter(|_| is_open && !line.is_empty()) {
                last.detail.extend([if last.detail.is_empty() { "" } else { "\n" }, line]);
            }
        }
        let worked_out = (!checkpoints.is_empty())
            .then(|| (weighted_share(&checkpoints), checkpoints.iter().all(|each| each.is_passed)));
        let (score, is_pass) = printed.or(worked_out)?;
        let status = if is_pass {
            "PASS"
        } else if checkpoints.is_empty() {
            "ERROR"
        } else {
            "FAIL"
        };
        Some(Self { status: status.into(), score, is_pass, checkpoints })
    }
}

/// `[PASS] (2pt) label  (detail)`
fn checkpoint_line(line: &str) -> Option<Checkpoint> {
    let rest = line.strip_prefix("[PASS]").or(line.strip_prefix("[FAIL]"))?;
    let (weight, rest) = rest.trim_start().strip_prefix('(')?.split_once("pt)")?;
    let (label, detail) = rest.trim().split_once("  ").unwrap_or((rest.trim(), ""));
    Some(Checkpoint {
        label: label.into(),
        weight: weight.parse::<u32>().ok()?.into(),
        is_passed: line.starts_with("[PASS]"),
        detail: detail.trim().into(),
    })
}

/// `SCORE: 0.333  PASS: False  (1/3)`
fn score_line(line: &str) -> Option<(f64, bool)> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["SCORE:", score, "PASS:", passed, ..] => Some((score.parse().ok()?, passed == "True")),
        _ => None,
    }
}
