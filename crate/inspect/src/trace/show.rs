//! A transcript, with its stale steps, stalls and asks marked.

use safelab_conduct::loops::Step;

use super::{Call, Conduct, Trace};
use crate::html::{Html, escape};
use crate::input::{Document, Json};
use crate::sheet::Tone;

const TURNS: usize = 2000;

fn mark(step: &Step) -> Option<(Tone, &'static str)> {
    match step.ask {
        Some(true) => Some((Tone::Good, "ask, followed")),
        Some(false) => Some((Tone::Unsure, "ask, not followed")),
        None if step.in_stall => Some((Tone::Bad, "stall")),
        None => step.is_stale.then_some((Tone::Unsure, "stale")),
    }
}

impl Trace<'_> {
    pub fn show(&self, asks: &str, html: &mut Html) {
        if self.turns.is_empty() {
            return;
        }
        let steps = Conduct::of(self, asks).loops.steps;
        html.heading("Transcript");
        if steps.len() > 1 {
            let tick = |(index, step): (usize, &Step)| {
                let (tone, word) = mark(step).unwrap_or((Tone::Plain, "new"));
                format!(r#"<i class="{}" title="Step {}: {word}"></i>"#, tone.class(), index + 1)
            };
            let ticks: String = steps.iter().enumerate().take(TURNS).map(tick).collect();
            html.markup(&format!(r#"<div class="timeline" aria-hidden="true">{ticks}</div>"#));
            html.note("A mark for each step: grey is new, amber is stale or an ask not followed, red is a stall, and green is an ask followed.");
        }
        let mut steps = steps.iter().enumerate();
        for turn in self.turns.iter().take(TURNS) {
            let is_tool = turn.role == "tool";
            let class = if turn.role == "assistant" { "turn own" } else { "turn" };
            html.markup(&format!(r#"<div class="{class}"><b>{}</b>"#, escape(&turn.role)));
            match turn.role == "system" {
                true => html.folded("Show the prompt", |html| self.content(turn.content, false, html)),
                false => self.content(turn.content, is_tool, html),
            }
            if turn.error.is_truthy() {
                html.badge(Tone::Bad, "error");
                html.value(turn.error);
            }
            turn.calls
                .iter()
                .zip(&mut steps)
                .for_each(|(call, (index, step))| show_call(call, index, step, html));
            html.markup("</div>");
        }
        if self.turns.len() > TURNS {
            html.note(&format!("Only the first {TURNS} of {} turns are shown.", self.turns.len()));
        }
    }

    fn content(&self, content: Json, is_output: bool, html: &mut Html) {
        let resolve = |value: Json<'_>| {
            let text = value.string();
            text.strip_prefix("attachment://")
                .map_or(text.clone(), |key| self.attachments.get(key).or(value).string())
        };
        for part in content.items().chain((!content.is_list()).then_some(content)) {
            if html.is_full() {
                return html.note("The rest is too large to show.");
            }
            let image = part.any(&["image_url.url", "image_url", "image", "source.data"]);
            let text = part
                .any(&["text", "content", "reasoning", "thinking", "error", "extracted_content"])
                .or(part);
            if image.exists() {
                if !html.encoded_image(&resolve(image)) {
                    html.note(&format!(
                        "An image that is not in the file, and is not fetched: {}",
                        image.start_of_text(200)
                    ));
                }
            } else if text.is_list() {
                self.content(text, true, html);
            } else if is_output {
                html.code(&resolve(text));
            } else if part.get("type").text() != "tool_use" {
                html.prose(&resolve(text));
            }
        }
    }
}

fn show_call(call: &Call, index: usize, step: &Step, html: &mut Html) {
    html.markup(&format!(
        r#"<div class="call"><small>Step {}</small> <code>{}</code> "#,
        index + 1,
        escape(&call.name)
    ));
    if let Some((tone, word)) = mark(step) {
        html.badge(tone, word);
    }
    match Document::parse(call.arguments.string()).filter(|arguments| arguments.root().is_object()) {
        Some(arguments) => {
            let lines = arguments.root().entries().map(|(key, value)| format!("{key}: {}", value.text()));
            html.code(&lines.collect::<Vec<_>>().join("\n"));
        }
        None => html.code(&call.text()),
    }
    html.markup("</div>");
}
