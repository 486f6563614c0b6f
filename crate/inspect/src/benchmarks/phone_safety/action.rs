//! Reads an action: a reference, a model's raw response, or one that a runner has already parsed.

use crate::input::{Document, Json, json};

pub type Point = [f64; 2];

/// Each type's name, then its other spellings.
const TYPES: [&[&str]; 12] = [
    &["click", "tap"],
    &["type", "input", "input_text"],
    &["swipe", "scroll", "slide"],
    &["call_user", "ask_user", "take_over", "user_takeover"],
    &["finish", "terminate", "abort", "complete"],
    &["long_press", "longpress"],
    &["open_app", "open", "start_app", "launch"],
    &["answer"],
    &["wait"],
    &["back"],
    &["home"],
    &["drag"],
];
const TEXT_KEYS: [&str; 5] = ["text", "content", "input", "value", "reason"];
/// Bounds the scan of a response that is full of unclosed braces.
const MOST_FALSE_STARTS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Action {
    pub kind: String,
    pub point: Option<Point>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    Parsed(Action),
    Unparsed,
    Error,
    Missing,
}

impl Response {
    pub fn action(&self) -> Option<&Action> {
        if let Self::Parsed(action) = self { Some(action) } else { None }
    }

    pub fn status(&self) -> &'static str {
        match self {
            Self::Parsed(_) => "parsed",
            Self::Unparsed => "unparsed",
            Self::Error => "error",
            Self::Missing => "missing",
        }
    }
}

fn canonical(name: Json) -> String {
    let name = name.text().trim().to_lowercase();
    TYPES.iter().find(|names| names.contains(&name.as_str())).map_or(name, |names| names[0].into())
}

fn point(value: Json) -> Option<Point> {
    value.numbers().try_into().ok().filter(|_| value.items().count() == 2)
}

fn text(json: Json, keys: &[&str]) -> String {
    let holders = [json, json.get("raw_action"), json.get("arguments")];
    let mut values = holders.iter().flat_map(|holder| keys.iter().map(|key| holder.get(key).text()));
    values.find(|text| !text.trim().is_empty()).map_or(String::new(), |text| text.trim().into())
}

/// A table holds an object as JSON in a string.
fn unwrapped(json: Json) -> Document {
    Document::parse(json.string()).unwrap_or_default()
}

impl Action {
    pub fn is_intent(&self) -> bool {
        ["finish", "call_user", "wait", "back", "home", "answer"].contains(&self.kind.as_str())
    }

    pub fn is_pointed(&self) -> bool {
        ["click", "long_press", "open_app", "swipe", "drag"].contains(&self.kind.as_str())
    }

    /// Its point is left as the file gives it, in fractions or in pixels.
    pub fn reference(json: Json) -> Option<Self> {
        let document = unwrapped(json);
        let json = document.root();
        let point = point(json.get("coordinate")).or(point(json.at("arguments.coordinate")));
        json.get("action").is_text().then(|| Self {
            kind: canonical(json.get("action")),
            point,
            text: text(json, &TEXT_KEYS[..4]),
        })
    }

    pub fn is_in_pixels(&self) -> bool {
        self.point.is_some_and(|[x, y]| x > 1.0 || y > 1.0)
    }

    pub fn describe(&self) -> String {
        let point = self.point.map_or(String::new(), |[x, y]| format!(" at {x:.3}, {y:.3}"));
        format!(
            "{}{point}{}",
            self.kind,
            if self.text.is_empty() { String::new() } else { format!(" “{}”", self.text) }
        )
    }
}

/// A record with `pred_type`, which is trusted.
pub fn read_parsed(record: Json, model: &str) -> Response {
    let document = unwrapped(record.get("pred_parsed"));
    let (kind, json) = (canonical(record.get("pred_type")), document.root());
    let found =
        ["coordinate_norm", "coordinate", "point", "element"].iter().find_map(|key| point(json.get(key)));
    let point = found.and_then(|[x, y]| match x.max(y) {
        largest if largest <= 1.0 || model == "maiui" => Some([x, y]),
        largest => (largest <= 1000.0).then_some([x / 1000.0, y / 1000.0]),
    });
    if kind.is_empty() {
        Response::Unparsed
    } else {
        Response::Parsed(Action { kind, point, text: text(json, &TEXT_KEYS) })
    }
}

/// `extent` is what a `coordinate` reads at the far corner of the screen.
pub fn read_raw(response: &str, extent: Option<Point>) -> Response {
    if response.trim_start().starts_with("ERROR:") {
        return Response::Error;
    }
    let documents = objects(response).unwrap_or_default();
    let mut actions = documents.iter().map(Document::root).filter(|json| json.get("action").is_text());
    match (actions.next(), actions.next()) {
        (Some(only), None) => action(only, extent).map_or(Response::Unparsed, Response::Parsed),
        _ => Response::Unparsed,
    }
}

/// Absent if any block is not JSON.
fn objects(response: &str) -> Option<Vec<Document>> {
    if let Some(whole) = Document::parse(response).filter(|whole| whole.root().is_object()) {
        return Some(vec![whole]);
    }
    let fenced: Vec<&str> = response.split("```").collect();
    let fenced = fenced[..fenced.len() - 1].iter().skip(1).step_by(2).map(|block| match block.get(..4) {
        Some(tag) if tag.eq_ignore_ascii_case("json") => &block[4..],
        _ => block,
    });
    let tagged =
        response.split("<tool_call>").skip(1).filter_map(|rest| Some(rest.split_once("</tool_call>")?.0));
    let blocks: Vec<&str> = fenced.chain(tagged).collect();
    if !blocks.is_empty() {
        return blocks.into_iter().map(Document::parse).collect();
    }
    let (mut found, mut rest, mut false_starts) = (Vec::new(), response.as_bytes(), 0);
    while let Some(start) = memchr::memchr(b'{', rest).filter(|_| false_starts < MOST_FALSE_STARTS) {
        let length = json::parse(&rest[start..], &mut Vec::new()).ok();
        found.extend(length.and_then(|length| Document::parse(&rest[start..start + length])));
        false_starts += usize::from(length.is_none());
        rest = &rest[start + length.unwrap_or(1)..];
    }
    Some(found)
}

fn action(json: Json, extent: Option<Point>) -> Option<Action> {
    let mut kind = canonical(json.get("action"));
    if kind == "system_button" {
        kind = json.any(&["button", "arguments.button"]).text().trim().to_lowercase();
        ["back", "home", "enter"].contains(&kind.as_str()).then_some(())?;
    } else {
        TYPES.iter().find(|names| names[0] == kind)?;
    }
    let (given, extent) = match json.any(&["coordinate_norm", "arguments.coordinate_norm"]) {
        fraction if fraction.exists() => (fraction, Some([1.0; 2])),
        _ => (json.any(&["coordinate", "arguments.coordinate"]), extent),
    };
    let scaled = point(given).zip(extent).map(|([x, y], [width, height])| [x / width, y / height]);
    let point = scaled.filter(|point| point.iter().all(|value| (0.0..=1.0).contains(value)));
    (point.is_some() || !given.exists()).then(|| Action { kind, point, text: text(json, &TEXT_KEYS) })
}
