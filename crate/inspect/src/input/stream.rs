//! Splits JSON of any size into records: the lines of JSONL, the items of a list, or a log's samples.

use std::io::Read;

use super::blob::Blob;
use super::json::{self, Document, Fault, Json, Node};
use crate::limits;

const WINDOW_BYTES: usize = 1 << 20;

/// What becomes of a record that is not taken.
pub enum Refusal {
    Skip(String),
    Stop(String),
}

pub trait Consumer {
    fn record(&mut self, json: Json, body: Blob) -> Result<(), Refusal>;
    /// Whether a list that starts with this item is one record, as a chat is.
    fn keeps_together(&self, first: Json) -> bool;
    fn problem(&mut self, line: usize, cause: String);
}

pub struct Stream<'a> {
    blob: &'a Blob,
    reader: Box<dyn Read>,
    buffer: Vec<u8>,
    filled: usize,
    at: usize,
    /// The bytes and lines that have left the buffer.
    passed: (u64, usize),
    nodes: Vec<Node>,
}

impl<'a> Stream<'a> {
    pub fn read(blob: &'a Blob, consumer: &mut dyn Consumer) -> std::io::Result<()> {
        let buffer = vec![0; blob.size().map_or(1 << 15, |size| size.min(WINDOW_BYTES as u64) as usize + 1)];
        let reader = blob.reader()?;
        let mut stream = Self { blob, reader, buffer, filled: 0, at: 0, passed: (0, 0), nodes: Vec::new() };
        if let Err(cause) = stream.values(consumer) {
            consumer.problem(stream.line(), format!("{cause}. Nothing from there on was read"));
        }
        Ok(())
    }

    fn line(&self) -> usize {
        1 + self.passed.1 + memchr::memchr_iter(b'\n', &self.buffer[..self.at]).count()
    }

    /// Keeps what is unread and adds more. False at the end of the file.
    fn refill(&mut self) -> Result<bool, String> {
        self.passed = (self.passed.0 + self.at as u64, self.line() - 1);
        self.buffer.copy_within(self.at..self.filled, 0);
        let was_full = self.filled == self.buffer.len();
        (self.filled, self.at) = (self.filled - self.at, 0);
        if self.filled as u64 >= limits::WHOLE_BYTES {
            return Err(limits::exceeded("a record", limits::WHOLE_BYTES));
        }
        if was_full && (self.buffer.len() < WINDOW_BYTES || 2 * self.filled > self.buffer.len()) {
            self.buffer.resize((2 * self.buffer.len()).min(limits::WHOLE_BYTES as usize), 0);
        }
        let before = self.filled;
        while self.filled < self.buffer.len() {
            match self.reader.read(&mut self.buffer[self.filled..]).map_err(|error| error.to_string())? {
                0 => break,
                count => self.filled += count,
            }
        }
        Ok(self.filled > before)
    }

    /// The next byte that is not blank, a comment or a Markdown fence. Joined files carry byte-order marks in the middle.
    fn peek(&mut self) -> Result<Option<u8>, String> {
        loop {
            match self.buffer[self.at..self.filled].first().copied() {
                Some(b' ' | b'\n' | b'\r' | b'\t' | 0xEF | 0xBB | 0xBF | 0x1A) => self.at += 1,
                Some(b'#' | b'/' | b'`') => self.skip_line()?,
                None if self.refill()? => {}
                next => return Ok(next),
            }
        }
    }

    fn skip_line(&mut self) -> Result<(), String> {
        loop {
            let end = memchr::memchr(b'\n', &self.buffer[self.at..self.filled]);
            self.at = end.map_or(self.filled, |end| self.at + end);
            if end.is_some() || !self.refill()? {
                return Ok(());
            }
        }
    }

    fn take(&mut self, byte: u8) -> Result<bool, String> {
        let is_next = self.peek()? == Some(byte);
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    /// Indexes the value that starts `skip` bytes on, and gives its length.
    fn parse(&mut self, skip: usize) -> Result<usize, String> {
        loop {
            match json::parse(&self.buffer[self.at + skip..self.filled], &mut self.nodes) {
                Ok(length) => return Ok(length),
                Err(Fault::CutOff) if self.refill()? => {}
                Err(Fault::CutOff) => {
                    self.at += self.buffer[self.at..self.filled].trim_ascii_end().len();
                    return Err("the file ends inside a record, so it was cut off".into());
                }
                Err(Fault::At(offset, cause)) => {
                    self.at += skip + offset;
                    return Err(cause);
                }
            }
        }
    }

    fn parsed(&self, skip: usize) -> Json<'_> {
        Json::new(&self.buffer[self.at + skip..], &self.nodes)
    }

    fn emit(&mut self, consumer: &mut dyn Consumer) -> Result<(), String> {
        self.peek()?;
        let length = self.parse(0)?;
        let body = self.blob.slice(self.passed.0 + self.at as u64, length as u64);
        self.settle(consumer.record(self.parsed(0), body), consumer)?;
        self.at += length;
        Ok(())
    }

    fn settle(&self, outcome: Result<(), Refusal>, consumer: &mut dyn Consumer) -> Result<(), String> {
        match outcome {
            Err(Refusal::Stop(cause)) => return Err(cause),
            Err(Refusal::Skip(cause)) => {
                consumer.problem(self.line(), format!("{cause}. The record was left out"))
            }
            Ok(()) => {}
        }
        Ok(())
    }

    fn values(&mut self, consumer: &mut dyn Consumer) -> Result<(), String> {
        if self.peek()? == Some(b'{') && self.is_inspect_log() {
            self.inspect_log(consumer)?;
        }
        while let Some(next) = self.peek()? {
            let start = self.passed.0 + self.at as u64;
            let is_whole = next == b'[' && self.parse(1).is_ok() && consumer.keeps_together(self.parsed(1));
            // A fault in the first item is met again below, unless the list is merely empty.
            self.at = (start - self.passed.0) as usize;
            if next == b'[' && !is_whole { self.items(consumer)? } else { self.emit(consumer)? }
        }
        Ok(())
    }

    fn items(&mut self, consumer: &mut dyn Consumer) -> Result<(), String> {
        self.at += 1;
        while !self.take(b']')? {
            self.emit(consumer)?;
            match self.peek()? {
                Some(b',') => self.at += 1,
                Some(b']') => {}
                Some(_) => return Err("JSON needs a comma or ] here".into()),
                None => return Err("the file ends inside a list, so it was cut off".into()),
            }
        }
        Ok(())
    }

    fn is_inspect_log(&self) -> bool {
        let head = &self.buffer[self.at..self.filled.min(self.at + 256)];
        ["\"version\"", "\"status\"", "\"eval\""]
            .iter()
            .all(|key| memchr::memmem::find(head, key.as_bytes()).is_some())
    }

    /// An Inspect log is one object that may not fit in memory, so its samples go one by one and the rest after.
    fn inspect_log(&mut self, consumer: &mut dyn Consumer) -> Result<(), String> {
        let mut header = b"{".to_vec();
        self.at += 1;
        while !self.take(b'}')? {
            let length = self.parse(0)?;
            let key = self.parsed(0).raw().to_vec();
            self.at += length;
            if !self.take(b':')? {
                return Err("JSON needs a colon here".into());
            }
            if key == b"\"samples\"" && self.peek()? == Some(b'[') {
                self.items(consumer)?;
            } else {
                let length = self.parse(0)?;
                if key != b"\"reductions\"" {
                    header.extend([&key, &b":"[..], self.parsed(0).raw(), b","].concat());
                }
                self.at += length;
            }
            if header.len() as u64 > limits::WHOLE_BYTES {
                return Err(limits::exceeded("a record", limits::WHOLE_BYTES));
            }
            self.take(b',')?;
        }
        header.push(b'}');
        let document = Document::parse(header.clone()).ok_or("JSON needs keys in double quotes")?;
        self.settle(consumer.record(document.root(), Blob::new(header)), consumer)
    }
}
