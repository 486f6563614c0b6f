//! NumPy's npz format: a zip archive of npy files.

use miniz_oxide::inflate::decompress_to_vec_with_limit;
use ndarray::ArrayD;
use safelab_experiment::{DataFile, Error, MAX_DATA_BYTES};

use crate::{read_array, refuse};

const FIRST_ENTRY: &[u8] = b"PK\x03\x04";
const DIRECTORY_ENTRY: &[u8] = b"PK\x01\x02";
const DIRECTORY_END: &[u8] = b"PK\x05\x06";
const STORED: usize = 0;
const DEFLATED: usize = 8;

pub struct Bundle<'a> {
    file: &'a DataFile,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    name: String,
    method: usize,
    checksum: usize,
    packed: &'a [u8],
}

impl<'a> Bundle<'a> {
    /// `None` if the file is not a zip archive.
    pub fn read(file: &'a DataFile) -> Result<Option<Self>, Error> {
        if !file.bytes.starts_with(FIRST_ENTRY) {
            return Ok(None);
        }
        let broken = || refuse(file, "its zip directory cannot be read; save it again with numpy.savez");
        Ok(Some(Self { file, entries: entries(&file.bytes).ok_or_else(broken)? }))
    }

    /// Without folders and `.npy`.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// The array at this place in [`Self::names`]. Only it is unpacked.
    pub fn array(&self, place: usize) -> Result<ArrayD<f64>, Error> {
        let Entry { name, method, checksum, packed } = &self.entries[place];
        let bytes = match *method {
            STORED => Some(packed.to_vec()),
            DEFLATED => decompress_to_vec_with_limit(packed, MAX_DATA_BYTES).ok(),
            _ => None,
        };
        let problem = || format!("{name} is damaged, or unpacks to more than {} MiB", MAX_DATA_BYTES >> 20);
        let bytes = bytes
            .filter(|bytes| crc32fast::hash(bytes) as usize == *checksum)
            .ok_or_else(|| refuse(self.file, problem()))?;
        read_array(&DataFile { name: format!("{}: {name}", self.file.name), bytes })
    }
}

/// A little-endian number of `size` bytes.
fn field(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    Some(bytes.get(at..at + size)?.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}

/// The fields' places are those of PKWARE's APPNOTE, sections 4.3.7 to 4.3.16.
fn entries(bytes: &[u8]) -> Option<Vec<Entry<'_>>> {
    let end = &bytes[bytes.windows(4).rposition(|mark| mark == DIRECTORY_END)?..];
    let (mut rest, mut entries) = (bytes.get(field(end, 16, 4)?..)?, Vec::new());
    while rest.starts_with(DIRECTORY_ENTRY) {
        let path = String::from_utf8_lossy(rest.get(46..46 + field(rest, 28, 2)?)?);
        let local = bytes.get(field(rest, 42, 4)?..)?;
        let packed =
            local.get(30 + field(local, 26, 2)? + field(local, 28, 2)?..)?.get(..field(rest, 20, 4)?)?;
        if let Some(name) = path.rsplit('/').next()?.strip_suffix(".npy") {
            entries.push(Entry {
                name: name.into(),
                method: field(rest, 10, 2)?,
                checksum: field(rest, 16, 4)?,
                packed,
            });
        }
        rest = rest.get(46 + field(rest, 28, 2)? + field(rest, 30, 2)? + field(rest, 32, 2)?..)?;
    }
    Some(entries)
}
