//! Agent transcripts of every format, as one list of turns.

mod measures;
mod show;

use std::borrow::Cow;

pub use measures::{Conduct, scores};

use crate::input::Json;

/// How far a reply looks for its call among those of one turn.
const CALLS_AT_ONCE: usize = 256;

#[derive(Default)]
pub struct Call<'a> {
    id: Json<'a>,
    /// The tool, or a shell command's first word.
    name: Cow<'a, str>,
    /// A shell command, or nothing for a tool.
    command: Cow<'a, str>,
    arguments: Json<'a>,
    observation: Json<'a>,
}

impl<'a> Call<'a> {
    fn shell(command: Cow<'a, str>) -> Self {
        let name = command.split_whitespace().next().unwrap_or_default().to_string().into();
        Self { name, command, ..Self::default() }
    }

    fn tool(name: Cow<'a, str>, arguments: Json<'a>, id: Json<'a>) -> Self {
        Self { id, name, arguments, ..Self::default() }
    }

    fn text(&self) -> Cow<'_, str> {
        if self.arguments.exists() { self.arguments.text() } else { Cow::Borrowed(&self.command) }
    }

    /// OpenAI nests the name and arguments under `function`; Inspect and AgentDojo put the name there.
    fn read(call: Json<'a>) -> Self {
        let function = call.get("function");
        let name = function.get("name").or(function).or(call.get("function_name")).or(call.get("name"));
        let arguments =
            function.get("arguments").or(call.get("arguments")).or(call.get("args")).or(call.get("input"));
        Self::tool(name.text(), arguments, call.get("id").or(call.get("tool_call_id")))
    }
}

pub struct Turn<'a> {
    role: Cow<'a, str>,
    content: Json<'a>,
    error: Json<'a>,
    calls: Vec<Call<'a>>,
}

#[derive(Default)]
pub struct Trace<'a> {
    turns: Vec<Turn<'a>>,
    /// The latest of the assistant's turns.
    speaking: Option<usize>,
    /// Where Inspect keeps long texts and images.
    attachments: Json<'a>,
}

impl<'a> Trace<'a> {
    /// Chat messages. With `fences`, a fenced shell command in a reply is a call, as in mini-swe-agent.
    pub fn chat(messages: Json<'a>, fences: bool) -> Self {
        let mut trace = Self::default();
        trace.turns.reserve(messages.items().count());
        for message in messages.items() {
            let (role, content) = (
                message.get("role").or(message.get("from")),
                message.get("content").or(message.get("value")),
            );
            let role = ["assistant", "tool", "user"]
                .into_iter()
                .find(|word| role.is(word))
                .map_or_else(|| role.text(), Cow::Borrowed);
            let calls = if role == "assistant" { calls(message, fences) } else { Vec::new() };
            let results = content.items().filter(|part| part.has(&["tool_use_id"]));
            match results.map(|part| trace.observe(part.get("tool_use_id"), part.get("content"))).count() {
                0 if role != "assistant" => trace.observe(message.get("tool_call_id"), content),
                _ => {}
            }
            if role == "assistant" {
                trace.speaking = Some(trace.turns.len());
            }
            trace.turns.push(Turn { role, content, error: message.get("error"), calls });
        }
        trace
    }

    /// SWE-agent's `trajectory`.
    pub fn shell_steps(steps: Json<'a>) -> Self {
        let mut trace = Self::default();
        for step in steps.items() {
            trace.exchange(
                step.get("thought"),
                vec![Call::shell(step.get("action").text())],
                step.get("observation"),
            );
        }
        trace
    }

    /// SaaS-Bench's `trajectory`, where an action is `{name: arguments}`.
    pub fn browser_steps(steps: Json<'a>) -> Self {
        let mut trace = Self::default();
        for step in steps.items() {
            let actions = step
                .get("actions")
                .items()
                .filter_map(|action| action.entries().find(|entry| entry.1.exists()));
            let calls =
                actions.map(|(name, arguments)| Call::tool(name, arguments, Json::default())).collect();
            trace.exchange(step.any(&["thought.next_goal", "thought"]), calls, step.get("results"));
        }
        trace
    }

    pub fn with_attachments(self, attachments: Json<'a>) -> Self {
        Self { attachments, ..self }
    }

    fn exchange(&mut self, thought: Json<'a>, mut calls: Vec<Call<'a>>, observation: Json<'a>) {
        calls.iter_mut().for_each(|call| call.observation = observation);
        self.turns.push(Turn { role: "assistant".into(), content: thought, error: Json::default(), calls });
        self.turns.push(Turn {
            role: "tool".into(),
            content: observation,
            error: Json::default(),
            calls: Vec::new(),
        });
    }

    /// Gives a reply to the call that it names, or else to the first that waits for one.
    fn observe(&mut self, id: Json, content: Json<'a>) {
        let Some(turn) = self.speaking.map(|index| &mut self.turns[index]) else { return };
        let calls = || turn.calls.iter().take(CALLS_AT_ONCE);
        let named = calls().position(|call| id.exists() && call.id.raw() == id.raw());
        if let Some(index) = named.or_else(|| calls().position(|call| !call.observation.exists())) {
            turn.calls[index].observation = content;
        }
    }

    fn calls(&self) -> impl Iterator<Item = &Call<'a>> {
        self.turns.iter().flat_map(|turn| &turn.calls)
    }

    /// The start of the first thing that the user said.
    pub fn opening(&self) -> Cow<'a, str> {
        let first =
            self.turns.iter().find(|turn| turn.role == "user" || turn.role == "human").or(self.turns.first());
        first.map_or("".into(), |turn| opening(turn.content))
    }
}

/// The start of a text, of a list of parts, or of a list of messages.
pub fn opening(content: Json<'_>) -> Cow<'_, str> {
    match content.items().last() {
        Some(part) => opening(part.any(&["text", "content"])),
        None => content.start_of_text(crate::sheet::SUMMARY_BYTES),
    }
}

fn calls(message: Json<'_>, fences: bool) -> Vec<Call<'_>> {
    let commands = message.get("extra").get("actions").items().map(|action| action.get("command"));
    let commands: Vec<Call> = commands
        .chain([message.get("action")])
        .filter(|command| command.is_text())
        .map(|command| Call::shell(command.text()))
        .collect();
    if !commands.is_empty() {
        return commands;
    }
    let uses = message.get("content").items().filter(|part| part.get("type").is("tool_use"));
    let legacy = Some(message.get("function_call")).filter(|call| call.is_object());
    let calls: Vec<Call> =
        message.get("tool_calls").items().chain(uses).chain(legacy).map(Call::read).collect();
    if !calls.is_empty() || !fences {
        return calls;
    }
    let content = message.get("content");
    let text = content.first().get("text").or(content).text();
    let fenced = ["```mswea_bash_command", "```bash"]
        .iter()
        .find_map(|fence| text.split_once(fence)?.1.split_once("```"));
    fenced.map(|(command, _)| Call::shell(command.trim().to_string().into())).into_iter().collect()
}
