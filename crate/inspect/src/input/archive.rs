//! Lists the files in zip and tar archives, without expanding them.

use std::cell::OnceCell;
use std::io::{self, BufReader, Read};

use zip::{CompressionMethod, ZipArchive};

use super::blob::{Blob, Codec, Source};
use crate::limits;

/// Up to this expanded size, an `.eval` log is scored from its full samples.
const FULL_EVAL_BYTES: u64 = 32 << 20;

pub struct Entry {
    pub name: String,
    pub blob: Blob,
    pub size: u64,
}

/// An entry's bytes. They follow a header of uneven length, which is read only when they are wanted,
/// so that listing a large archive does not touch every part of it.
struct ZipData {
    /// The archive, from the entry's header on.
    rest: Blob,
    size: u64,
    start: OnceCell<u64>,
}

impl Source for ZipData {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut header = [0; 30];
        if self.start.get().is_none() {
            self.rest.reader()?.read_exact(&mut header)?;
        }
        let length = |at: usize| u64::from(u16::from_le_bytes([header[at], header[at + 1]]));
        let start = self.start.get_or_init(|| 30 + length(26) + length(28));
        self.rest.slice(start.saturating_add(offset), u64::MAX).reader()?.read_exact(buffer)
    }
}

fn check_count(count: usize) -> Result<(), String> {
    match count > limits::ARCHIVE_ENTRIES {
        true => Err(format!("it holds more than the limit of {} files", limits::ARCHIVE_ENTRIES)),
        false => Ok(()),
    }
}

pub fn zip_entries(blob: &Blob) -> Result<Vec<Entry>, String> {
    let damaged = |error| format!("the zip archive is cut off or damaged ({error})");
    let reader = blob.seekable().map_err(|error| error.to_string())?;
    let blob = reader.blob.clone();
    let archive = ZipArchive::new(BufReader::new(reader)).map_err(damaged)?;
    check_count(archive.len())?;
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let file = archive.by_index_data(index).map_err(damaged)?;
        // A Mac writes UTF-8 names without saying so.
        let name = String::from_utf8_lossy(file.name_raw()).replace('\\', "/");
        if file.encrypted() {
            return Err(format!("{name} has a password; unpack the archive first"));
        }
        let (rest, size) = (blob.slice(file.header_start(), u64::MAX), file.compressed_size());
        if rest.size() < Some(size) {
            return Err(format!("the zip archive is cut off inside {name}"));
        }
        let packed = Blob::new(ZipData { rest, size, start: OnceCell::new() });
        let (size, crc) = (file.size(), Some(file.crc32()));
        let blob = match file.compression() {
            CompressionMethod::STORE => packed,
            CompressionMethod::DEFLATE => packed.expanded(Codec::Deflate, size, crc),
            CompressionMethod::ZSTD => packed.expanded(Codec::Zstd, size, crc),
            other => {
                return Err(format!("{name} is compressed with {other}, but only deflate and zstd are read"));
            }
        };
        if !name.ends_with('/') {
            // Entries may overlap and understate their sizes, so each costs at least what is read for it.
            entries.push(Entry { name, blob, size: size.max(file.compressed_size()) });
        }
    }
    Ok(entries)
}

pub fn tar_entries(blob: &Blob) -> Result<Vec<Entry>, String> {
    let damaged = |error| format!("the tar archive is cut off or damaged ({error})");
    let reader = blob.seekable().map_err(|error| error.to_string())?;
    let blob = reader.blob.clone();
    let mut entries = Vec::new();
    for file in tar::Archive::new(reader).entries_with_seek().map_err(damaged)? {
        let file = file.map_err(damaged)?;
        if file.header().entry_type().is_file() {
            let name = String::from_utf8_lossy(&file.path_bytes()).trim_start_matches("./").to_string();
            let content = blob.slice(file.raw_file_position(), file.size());
            if content.size() != Some(file.size()) {
                return Err(format!("the tar archive is cut off inside {name}"));
            }
            entries.push(Entry { name, blob: content, size: file.size() });
            check_count(entries.len())?;
        }
    }
    Ok(entries)
}

pub fn is_eval_log(entries: &[Entry]) -> bool {
    entries.iter().any(|entry| entry.name == "_journal/start.json")
        || (entries.iter().any(|entry| entry.name == "header.json")
            && entries
                .iter()
                .any(|entry| entry.name == "summaries.json" || entry.name.starts_with("samples/")))
}

/// Splits an `.eval` log into the entries to read now, and the samples to read on demand.
///
/// A large log is scored from `summaries.json`, which repeats each sample's scores without its transcript.
pub fn split_eval_log(entries: Vec<Entry>) -> (Vec<Entry>, Vec<Entry>) {
    let has = |name: &str| entries.iter().any(|entry| entry.name == name);
    let header = if has("header.json") { "header.json" } else { "_journal/start.json" };
    let is_sample = |entry: &Entry| entry.name.starts_with("samples/");
    let bytes = entries
        .iter()
        .filter(|entry| is_sample(entry))
        .fold(0u64, |sum, entry| sum.saturating_add(entry.size));
    let is_large = has("summaries.json") && bytes > FULL_EVAL_BYTES;
    let (now, rest): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| {
        entry.name == header || if is_large { entry.name == "summaries.json" } else { is_sample(entry) }
    });
    (now, rest.into_iter().filter(is_sample).collect())
}
