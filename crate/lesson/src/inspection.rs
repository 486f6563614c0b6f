//! An `inspect` block: the benchmark inspector on one of its samples, perhaps behind a question.

use safelab_experiment::{ClaimResult, Error};
use safelab_figure::{number, percent};
use safelab_inspect::{View, samples};
use serde_json::Value;

use crate::block::{Block, one_of};
use crate::markdown::at_line;
use crate::question::{compare_claim, is_close};
use crate::{Question, Subject};

#[derive(Clone, Debug, PartialEq)]
pub struct Inspection {
    pub link: String,
    /// Its subject is a claim, or a value whose method is a run.
    pub question: Option<Question>,
    line: usize,
}

impl Inspection {
    pub(crate) fn parse(line: usize, body: &str) -> Result<Self, Error> {
        let block = Block::new(line, body, &["link", "ask", "predict"])?;
        let link = block.required("link", |link| {
            let view = View::parse(link)?;
            one_of("the sample", view.get("sample"), &samples::ALL.map(|sample| sample.id))
                .map(|_| view.link())
        })?;
        let subject = |text: &str| match (text.strip_prefix("claim "), text.split_once('.')) {
            (Some(id), _) => Ok(Subject::Claim(id.trim().into())),
            (_, Some((run, score))) => Ok(Subject::Value { method: run.into(), metric: score.into() }),
            _ => Err(Error::value(
                "the quantity",
                text,
                "a run and a score, joined by a full stop, or a claim",
            )),
        };
        Ok(Self { link, question: Question::read(&block, subject)?, line })
    }

    /// What the inspector's JSON report says, in words, and whether `guess` matches it.
    pub fn compare(&self, report: &Value, guess: &str) -> Result<(String, bool), Error> {
        let found = match self.question.as_ref().map(|question| &question.subject) {
            Some(Subject::Value { method, metric }) => {
                let measure = &report["metrics"][method][metric];
                measure["value"].as_f64().map(|value| {
                    let is_rate = measure["is_rate"] == true;
                    let shown = if is_rate { percent(value) } else { number(value) };
                    (format!("The files give {shown}."), is_close(value, is_rate, guess))
                })
            }
            Some(Subject::Claim(id)) => {
                let claims: Vec<ClaimResult> =
                    serde_json::from_value(report["claims"].clone()).unwrap_or_default();
                claims.iter().find(|claim| claim.id == *id).map(|claim| compare_claim(claim, guess))
            }
            _ => None,
        };
        found.ok_or_else(|| at_line(self.line, "this sample has no such run, score or claim to predict"))
    }
}
