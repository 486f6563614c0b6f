//! JSON as an index into its own bytes: text is decoded only when it is asked for.
//!
//! Scoring reads a few fields of each record, so this is several times faster than building a tree. It also
//! takes the `NaN` and `Infinity` that Python writes, and tells where a record lies in its file.

use std::borrow::Cow;

use memchr::memchr;

use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Null,
    Flag,
    Number,
    Text,
    List,
    Object,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    kind: Kind,
    start: u32,
    end: u32,
    /// How many nodes the value takes, counting its own. An object's keys are nodes too.
    span: u32,
    /// For an object, the [`key_bit`] of each key, so that most lookups of an absent key end at once.
    keys: u32,
}

#[inline(always)]
fn key_bit(key: &[u8]) -> u32 {
    1 << ((7 * key.len() + usize::from(key.first().unwrap_or(&0) & 31)) % 32)
}

#[derive(Debug, PartialEq)]
pub enum Fault {
    CutOff,
    At(usize, String),
}

/// Indexes the value at the start of `bytes`, and gives its length.
pub fn parse(bytes: &[u8], nodes: &mut Vec<Node>) -> Result<usize, Fault> {
    nodes.clear();
    let mut parser = Parser { bytes, at: 0, nodes };
    parser.value(0).map(|()| parser.at)
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    nodes: &'a mut Vec<Node>,
}

/// Most strings are short, and end within 16 bytes, before a vector search would have started.
#[inline(always)]
fn find_quote(bytes: &[u8]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 255;
    let Some((start, rest)) = bytes.split_first_chunk() else { return memchr(b'"', bytes) };
    let differences = u128::from_le_bytes(*start) ^ (ONES * u128::from(b'"'));
    match differences.wrapping_sub(ONES) & !differences & (ONES << 7) {
        0 => Some(16 + memchr(b'"', rest)?),
        zeros => Some(zeros.trailing_zeros() as usize / 8),
    }
}

impl Parser<'_> {
    #[inline(always)]
    fn peek(&mut self) -> Result<u8, Fault> {
        loop {
            match *self.bytes.get(self.at).ok_or(Fault::CutOff)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[cold]
    fn expected(&self, what: &str) -> Fault {
        // A line that stops inside a string swallows the start of the next, so the fault shows up late.
        let text = self.nodes.last().filter(|node| node.kind == Kind::Text);
        if let Some(node) =
            text.filter(|node| self.bytes[node.start as usize..node.end as usize].contains(&b'\n'))
        {
            return Fault::At(node.start as usize, "the line ends inside a string, so it was cut off".into());
        }
        let rest = &self.bytes[self.at..self.bytes.len().min(self.at + 20)];
        let found = String::from_utf8_lossy(rest);
        Fault::At(
            self.at,
            format!("JSON needs {what} here, not {:?}", found.lines().next().unwrap_or_default()),
        )
    }

    fn value(&mut self, depth: usize) -> Result<(), Fault> {
        match self.peek()? {
            b'"' => self.text(),
            b'{' => self.container(Kind::Object, b'}', depth),
            b'[' => self.container(Kind::List, b']', depth),
            _ => self.word(),
        }
    }

    #[inline(always)]
    fn leaf(&mut self, kind: Kind, start: usize) {
        self.nodes.push(Node { kind, start: start as u32, end: self.at as u32, span: 1, keys: 0 });
    }

    #[inline(always)]
    fn text(&mut self) -> Result<(), Fault> {
        let start = self.at;
        self.at += 1;
        loop {
            self.at += find_quote(&self.bytes[self.at..]).ok_or(Fault::CutOff)? + 1;
            let before = self.bytes[start..self.at - 1].iter().rev();
            if before.take_while(|&&byte| byte == b'\\').count() % 2 == 0 {
                self.leaf(Kind::Text, start);
                return Ok(());
            }
        }
    }

    fn word(&mut self) -> Result<(), Fault> {
        let (start, rest) = (self.at, &self.bytes[self.at..]);
        let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.');
        let word = &rest[..rest.iter().position(|byte| !is_inside(byte)).ok_or(Fault::CutOff)?];
        let is_numeric = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
        let kind = match word {
            b"null" => Kind::Null,
            b"true" | b"false" => Kind::Flag,
            b"NaN" | b"Infinity" | b"-Infinity" => Kind::Number,
            [b'0'..=b'9' | b'-', ..] if word.iter().all(is_numeric) => Kind::Number,
            _ => return Err(self.expected("a value")),
        };
        self.at += word.len();
        self.leaf(kind, start);
        Ok(())
    }

    fn container(&mut self, kind: Kind, close: u8, depth: usize) -> Result<(), Fault> {
        if depth >= limits::JSON_DEPTH {
            return Err(Fault::At(
                self.at,
                format!("it nests deeper than the limit of {}", limits::JSON_DEPTH),
            ));
        }
        let index = self.nodes.len();
        self.leaf(kind, self.at);
        self.at += 1;
        while self.peek()? != close {
            if self.nodes.len() > limits::JSON_VALUES {
                return Err(Fault::At(
                    0,
                    format!("a record exceeds the limit of {} values", limits::JSON_VALUES),
                ));
            }
            if kind == Kind::Object {
                self.nodes[index].keys |= self.key()?;
            }
            self.value(depth + 1)?;
            match self.peek()? {
                b',' => self.at += 1,
                byte if byte == close => break,
                _ => return Err(self.expected(&format!("a comma or {}", char::from(close)))),
            }
        }
        self.at += 1;
        self.nodes[index].end = self.at as u32;
        self.nodes[index].span = (self.nodes.len() - index) as u32;
        Ok(())
    }

    #[inline(always)]
    fn key(&mut self) -> Result<u32, Fault> {
        if self.peek()? != b'"' {
            return Err(self.expected("a key in double quotes"));
        }
        let start = self.at;
        self.text()?;
        let bit = key_bit(&self.bytes[start + 1..self.at - 1]);
        if self.peek()? != b':' {
            return Err(self.expected("a colon"));
        }
        self.at += 1;
        Ok(bit)
    }
}

/// JSON that owns its bytes. The default is null.
#[derive(Default)]
pub struct Document {
    bytes: Vec<u8>,
    nodes: Vec<Node>,
}

impl Document {
    /// Absent unless `bytes` hold exactly one value.
    pub fn parse(bytes: impl Into<Vec<u8>>) -> Option<Self> {
        let (mut bytes, mut nodes) = (bytes.into(), Vec::new());
        // Ends a number that would otherwise look cut off.
        bytes.push(b'\n');
        let length = parse(&bytes, &mut nodes).ok()?;
        bytes[length..].trim_ascii().is_empty().then_some(Self { bytes, nodes })
    }

    pub fn root(&self) -> Json<'_> {
        Json::new(&self.bytes, &self.nodes)
    }
}

/// A value. Whatever is missing reads as null, so that lookups chain.
#[derive(Clone, Copy, Default)]
pub struct Json<'a> {
    bytes: &'a [u8],
    nodes: &'a [Node],
}

impl<'a> Json<'a> {
    pub fn new(bytes: &'a [u8], nodes: &'a [Node]) -> Self {
        Self { bytes, nodes }
    }

    #[inline(always)]
    fn kind(self) -> Kind {
        self.nodes.first().map_or(Kind::Null, |node| node.kind)
    }

    #[inline(always)]
    pub fn raw(self) -> &'a [u8] {
        self.nodes.first().map_or(b"null", |node| &self.bytes[node.start as usize..node.end as usize])
    }

    /// Where this value starts inside `outer`.
    pub fn offset_in(self, outer: Json) -> u64 {
        let start = |json: Json| json.nodes.first().map_or(0, |node| node.start);
        u64::from(start(self).saturating_sub(start(outer)))
    }

    pub fn exists(self) -> bool {
        self.kind() != Kind::Null
    }

    pub fn is_object(self) -> bool {
        self.kind() == Kind::Object
    }

    pub fn is_list(self) -> bool {
        self.kind() == Kind::List
    }

    pub fn is_text(self) -> bool {
        self.kind() == Kind::Text
    }

    #[inline(always)]
    fn children(self, kind: Kind) -> impl Iterator<Item = Json<'a>> {
        let mut rest = if self.kind() == kind { &self.nodes[1..] } else { &[] };
        std::iter::from_fn(move || {
            let nodes;
            (nodes, rest) = rest.split_at(rest.first()?.span as usize);
            Some(Json { bytes: self.bytes, nodes })
        })
    }

    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        self.children(Kind::List)
    }

    pub fn first(self) -> Json<'a> {
        self.items().next().unwrap_or_default()
    }

    pub fn entries(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let mut children = self.children(Kind::Object);
        std::iter::from_fn(move || Some((children.next()?.text(), children.next()?)))
    }

    /// Keys match in any letter case, and one in the same case wins.
    #[inline]
    fn find(self, key: &str) -> Option<Json<'a>> {
        if self.nodes.first()?.keys & key_bit(key.as_bytes()) == 0 { None } else { self.search(key) }
    }

    fn search(self, key: &str) -> Option<Json<'a>> {
        let (mut index, mut found) = (1, None);
        while index < self.nodes.len() {
            let (name, next) = (self.nodes[index], index + 1 + self.nodes[index + 1].span as usize);
            if (name.end - name.start) as usize == key.len() + 2 {
                let name = &self.bytes[name.start as usize + 1..name.end as usize - 1];
                let is_exact = name == key.as_bytes();
                if is_exact || name.eq_ignore_ascii_case(key.as_bytes()) {
                    found = Some(Json { bytes: self.bytes, nodes: &self.nodes[index + 1..next] });
                    if is_exact {
                        break;
                    }
                }
            }
            index = next;
        }
        found
    }

    #[inline]
    pub fn get(self, key: &str) -> Json<'a> {
        self.find(key).unwrap_or_default()
    }

    /// Follows keys that are joined by dots, unless one key is spelled that way.
    pub fn at(self, path: &str) -> Json<'a> {
        self.find(path).unwrap_or_else(|| match path.bytes().position(|byte| byte == b'.') {
            Some(dot) => self.find(&path[..dot]).map_or(Json::default(), |inner| inner.at(&path[dot + 1..])),
            None => Json::default(),
        })
    }

    /// Whether every key is there, even if it holds null.
    pub fn has(self, keys: &[&str]) -> bool {
        keys.iter().all(|key| self.find(key).is_some())
    }

    /// The first of these paths that holds something.
    #[inline]
    pub fn any(self, paths: &[&str]) -> Json<'a> {
        paths.iter().map(|path| self.at(path)).find(|value| value.exists()).unwrap_or_default()
    }

    /// Whether it is this string, which needs no escapes.
    #[inline]
    pub fn is(self, word: &str) -> bool {
        self.is_text() && &self.raw()[1..self.raw().len() - 1] == word.as_bytes()
    }

    pub fn or(self, other: Json<'a>) -> Json<'a> {
        if self.exists() { self } else { other }
    }

    /// A string's content, nothing for null, and anything else as it is written.
    pub fn text(self) -> Cow<'a, str> {
        self.start_of_text(usize::MAX)
    }

    /// The text of about the first `bytes`.
    pub fn start_of_text(self, bytes: usize) -> Cow<'a, str> {
        let raw = match self.kind() {
            Kind::Null => return Cow::Borrowed(""),
            Kind::Text => &self.raw()[1..self.raw().len() - 1],
            _ => self.raw(),
        };
        let is_boundary = |&end: &usize| raw.get(end).is_none_or(|byte| byte & 0xC0 != 0x80);
        let raw = &raw[..(bytes.min(raw.len())..=raw.len()).find(is_boundary).unwrap_or(0)];
        let text = str::from_utf8(raw).map_or_else(|_| String::from_utf8_lossy(raw), Cow::Borrowed);
        if self.is_text() && raw.contains(&b'\\') { unescape(&text).into() } else { text }
    }

    pub fn string(self) -> String {
        self.text().into_owned()
    }

    /// A number, also one written as a string. It may be infinite or NaN.
    pub fn float(self) -> Option<f64> {
        let is_short = matches!(self.kind(), Kind::Number | Kind::Text) && self.raw().len() < 64;
        is_short.then(|| self.text().trim().parse().ok())?
    }

    pub fn number(self) -> Option<f64> {
        self.float().filter(|value| value.is_finite())
    }

    pub fn numbers(self) -> Vec<f64> {
        self.items().filter_map(Json::number).collect()
    }

    /// True or false, as JSON, Python and spreadsheets spell them.
    pub fn flag(self) -> Option<bool> {
        let text = self.start_of_text(8);
        let is = |words: [&str; 4]| words.iter().any(|word| text.trim().eq_ignore_ascii_case(word));
        if is(["true", "yes", "1", "1.0"]) {
            Some(true)
        } else {
            is(["false", "no", "0", "0.0"]).then_some(false)
        }
    }

    pub fn is_true(self) -> bool {
        self.flag() == Some(true)
    }

    /// As Python tests a value.
    pub fn is_truthy(self) -> bool {
        !matches!(self.raw(), b"null" | b"false" | b"0" | b"0.0" | b"\"\"" | b"[]" | b"{}")
    }

    /// The number under `key`, or why there is none.
    pub fn need_number(self, key: &str) -> Result<f64, String> {
        self.at(key).number().ok_or_else(|| self.refuse(key, "a finite number"))
    }

    pub fn need_flag(self, key: &str) -> Result<bool, String> {
        self.at(key).flag().ok_or_else(|| self.refuse(key, "true or false"))
    }

    /// `allowed` completes "it must be …".
    pub fn refuse(self, key: &str, allowed: &str) -> String {
        safelab_experiment::Error::value(key, &self.at(key).start_of_text(200), allowed).to_string()
    }
}

fn unescape(mut rest: &str) -> String {
    let mut text = String::with_capacity(rest.len());
    while let Some(slash) = memchr(b'\\', rest.as_bytes()) {
        text.push_str(&rest[..slash]);
        rest = &rest[slash..];
        let mut units = Vec::new();
        while let Some(unit) =
            rest.strip_prefix("\\u").and_then(|hex| u16::from_str_radix(hex.get(..4)?, 16).ok())
        {
            units.push(unit);
            rest = &rest[6..];
        }
        if units.is_empty() {
            let mut letters = rest[1..].chars();
            text.extend(letters.next().map(|letter| match letter {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                'b' => '\u{8}',
                'f' => '\u{c}',
                other => other,
            }));
            rest = letters.as_str();
        } else {
            text.push_str(&String::from_utf16_lossy(&units));
        }
    }
    text + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_decodes_as_in_serde_json() {
        for source in [r#""a\"b\\""#, r#""\ud83d\ude00 \u00e9\n\/""#, r#""\\\\\"""#, "\"点击\""] {
            let expected: String = serde_json::from_str(source).unwrap();
            assert_eq!(Document::parse(source).unwrap().root().text(), expected);
        }
    }

    #[test]
    fn every_prefix_of_a_record_is_cut_off() {
        let source = br#"{"a": [1.5e3, NaN, {"b": "x\"y"}], "C": true, "d": null}"#;
        for end in 0..source.len() {
            assert_eq!(parse(&source[..end], &mut Vec::new()), Err(Fault::CutOff));
        }
        let document = Document::parse(source).unwrap();
        assert_eq!(document.root().get("a").numbers(), [1500.0]);
        assert!(document.root().get("c").is_true() && document.root().has(&["d"]));
    }
}
