//! From files to records: recognises each file by its first bytes, and opens whatever wraps it.

mod archive;
mod blob;
mod delimited;
pub mod json;
mod parquet;
mod place;
mod stream;

use std::cell::OnceCell;
use std::rc::Rc;

use blob::Codec;
pub use blob::{Blob, Scan, Source};
pub use json::{Document, Json};
pub use place::{Membership, Place, into_runs, stem};
pub use stream::{Consumer, Refusal};

use crate::limits;

/// Text and code that lie beside results. With another ending, a file is tried as a table.
const PROSE: [&str; 16] = [
    "md", "py", "sh", "js", "html", "diff", "patch", "yaml", "yml", "toml", "cfg", "lock", "ipynb", "css",
    "xml", "sql",
];
const DATA: [&str; 12] =
    ["tar", "zst", "json", "jsonl", "ndjson", "traj", "csv", "tsv", "eval", "zip", "gz", "parquet"];

/// A file that the user gave.
pub struct Input {
    pub(crate) place: Place,
    pub(crate) blob: Blob,
    /// Worked out only when a link needs it.
    pub(crate) hash: OnceCell<u64>,
}

impl Input {
    /// The first folder in `path`, if it has one, is what the user chose.
    pub fn new(path: &str, source: impl Source + 'static) -> Self {
        let path = path.trim_start_matches("./").trim_start_matches('/');
        Self::under(path.split_once('/').map_or("", |(root, _)| root), path, source)
    }

    /// `root` is the folder that the user chose, or empty if they chose the file itself.
    pub fn under(root: &str, path: &str, source: impl Source + 'static) -> Self {
        Self {
            place: Place { path: path.replace('\\', "/"), root: root.replace('\\', "/") },
            blob: Blob::new(source),
            hash: OnceCell::new(),
        }
    }

    pub(crate) fn is_litter(&self) -> bool {
        is_litter(&self.place.path)
    }
}

#[derive(Clone)]
pub struct Record<'a> {
    pub json: Json<'a>,
    pub body: Blob,
    pub place: &'a Rc<Place>,
    /// The whole file that holds the record.
    pub file: &'a Blob,
}

impl<'a> Record<'a> {
    /// A value inside this record, as a record of its own.
    pub fn part(&self, json: Json<'a>) -> Self {
        Self { json, body: self.body.slice(json.offset_in(self.json), json.raw().len() as u64), ..*self }
    }

    pub fn model(&self) -> String {
        let model = self.json.any(&["model_name_or_path", "model_name", "model"]);
        if model.is_text() { model.text().trim().into() } else { String::new() }
    }
}

/// Whatever takes in the contents of files.
pub trait Loader: Consumer {
    /// The records that follow are from this file.
    fn begin(&mut self, place: Place, file: &Blob);
    /// A file without records, which a benchmark may want later: a screenshot, a description, a transcript.
    fn attach(&mut self, place: Place, blob: Blob);
    fn refuse(&mut self, place: &Place, cause: String);
}

/// What archivers and file managers leave behind.
fn is_litter(path: &str) -> bool {
    let is_hidden = |part: &str| part.starts_with("._") || part.starts_with("~$");
    path.split('/')
        .any(|part| is_hidden(part) || ["__MACOSX", ".DS_Store", ".git", "Thumbs.db"].contains(&part))
}

pub fn open(input: &Input, loader: &mut dyn Loader) {
    let size = input.blob.size().unwrap_or_default();
    if size > limits::FILE_BYTES {
        return loader.refuse(&input.place, limits::exceeded("its size", limits::FILE_BYTES));
    }
    let limit = limits::expansion(size);
    Opener { loader, limit, expanded: 0 }.open(input.place.clone(), &input.blob, 0);
}

struct Opener<'a> {
    loader: &'a mut dyn Loader,
    /// For everything inside one of the user's files, so that nested archives share it.
    limit: u64,
    expanded: u64,
}

impl Opener<'_> {
    fn open(&mut self, place: Place, blob: &Blob, depth: usize) {
        if !is_litter(&place.path)
            && let Err(cause) = self.recognise(&place, blob, depth)
        {
            self.loader.refuse(&place, cause);
        }
    }

    fn recognise(&mut self, place: &Place, blob: &Blob, depth: usize) -> Result<(), String> {
        if depth > limits::ARCHIVE_DEPTH {
            return Err(format!("archives nest deeper than the limit of {}", limits::ARCHIVE_DEPTH));
        }
        let head = blob.head(1024).map_err(|error| error.to_string())?;
        let whole = || blob.bytes().map_err(|error| error.to_string());
        match head.as_slice() {
            [0x1F, 0x8B, ..] => self.expand(place, blob, Codec::Gzip, depth),
            [0x28, 0xB5, 0x2F, 0xFD, ..] => self.expand(place, blob, Codec::Zstd, depth),
            [b'P', b'K', 3 | 5, 4 | 6, ..] => self.unpack(place, archive::zip_entries(blob)?, depth),
            _ if head.get(257..262) == Some(b"ustar") => {
                self.unpack(place, archive::tar_entries(blob)?, depth)
            }
            [b'P', b'A', b'R', b'1', ..] => self.stream(place, &Blob::new(parquet::to_json_lines(whole()?)?)),
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
                let text = encoding_rs::UTF_8.decode(&whole()?).0.into_owned();
                self.recognise(place, &Blob::new(text.into_bytes()), depth + 1)
            }
            _ => self.read_plain(place, blob, &head),
        }
    }

    /// A stream's size is known only once it has been read, so it counts against whatever comes after it.
    fn expand(&mut self, place: &Place, blob: &Blob, codec: Codec, depth: usize) -> Result<(), String> {
        self.charge(0)?;
        let blob = blob.clone().expanded(codec, self.limit, None);
        let outcome = self.recognise(place, &blob, depth + 1);
        self.expanded = self.expanded.saturating_add(blob.expanded_bytes());
        outcome
    }

    fn charge(&mut self, bytes: u64) -> Result<(), String> {
        self.expanded = self.expanded.saturating_add(bytes);
        if self.expanded > self.limit {
            Err(limits::exceeded("its expanded size", self.limit))
        } else {
            Ok(())
        }
    }

    fn read_plain(&mut self, place: &Place, blob: &Blob, head: &[u8]) -> Result<(), String> {
        let ending = place.ending();
        let (is_data, is_prose) = (DATA.contains(&ending.as_str()), PROSE.contains(&ending.as_str()));
        let start = head.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(head).trim_ascii_start();
        let is_remark = |line: &&[u8]| matches!(line.trim_ascii().first(), None | Some(b'#' | b'/' | b'`'));
        let remarks =
            start.split_inclusive(|&byte| byte == b'\n').take_while(is_remark).map(<[u8]>::len).sum();
        let is_json = match start[remarks..]
            .trim_ascii_start()
            .split_first()
            .map(|(first, rest)| (first, rest.trim_ascii_start().first()))
        {
            Some((b'{', Some(b'"' | b'}')) | (b'[', Some(b'{' | b']'))) => !is_prose,
            Some((b'{' | b'[', _)) => is_data && !ending.ends_with("sv"),
            _ => false,
        };
        if is_json {
            return self.stream(place, blob);
        }
        let cause = if head.starts_with(b"version https://git-lfs") {
            "it is a Git LFS pointer, not the data; run git lfs pull".into()
        } else if start.is_empty() {
            "it is empty".into()
        } else if ending.contains("json") && !start.contains(&b',') || start.starts_with(b"<") {
            format!(
                "line 1: it starts with {:?}, which is not JSON",
                String::from_utf8_lossy(&start[..start.len().min(20)])
            )
        } else if is_prose || head.contains(&0) || !(is_data || place.root.is_empty() || has_header(start)) {
            "it is not JSON, a table or an archive".into()
        } else {
            match delimited::to_json_lines(&place.path, blob.bytes().map_err(|error| error.to_string())?) {
                Ok(lines) => return self.stream(place, &Blob::new(lines)),
                Err(cause) => cause,
            }
        };
        if is_data {
            return Err(cause);
        }
        self.loader.attach(place.clone(), blob.clone());
        Ok(())
    }

    fn stream(&mut self, place: &Place, blob: &Blob) -> Result<(), String> {
        self.loader.begin(place.clone(), blob);
        stream::Stream::read(blob, self.loader).map_err(|error| error.to_string())
    }

    fn unpack(
        &mut self,
        place: &Place,
        mut entries: Vec<archive::Entry>,
        depth: usize,
    ) -> Result<(), String> {
        self.charge(entries.iter().map(|entry| entry.size).fold(0, u64::saturating_add))?;
        if entries.iter().any(|entry| place.path.len() + entry.name.len() > limits::PATH_BYTES) {
            return Err(format!("a path in it exceeds the limit of {} bytes", limits::PATH_BYTES));
        }
        if entries.iter().any(|entry| entry.name == "xl/workbook.xml") {
            return Err("it is an Excel workbook; save the sheet as CSV".into());
        }
        let root = if place.root.is_empty() { &place.path } else { &place.root };
        let inside = |name: &str| Place { path: format!("{}/{name}", place.path), root: root.clone() };
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        let (now, later) = match archive::is_eval_log(&entries) {
            true => archive::split_eval_log(entries),
            false => (entries, Vec::new()),
        };
        later.into_iter().for_each(|entry| self.loader.attach(inside(&entry.name), entry.blob));
        now.iter().for_each(|entry| self.open(inside(&entry.name), &entry.blob, depth + 1));
        Ok(())
    }
}

/// Whether text of unknown kind starts with three or more column names.
fn has_header(text: &[u8]) -> bool {
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii();
    let names: Vec<&[u8]> = line.split(|byte| b",;\t".contains(byte)).collect();
    names.len() >= 3
        && names.iter().copied().flatten().all(|byte| byte.is_ascii_alphanumeric() || b"_\"".contains(byte))
}
