//! A saved experiment: a link and the files that it ran on, in one JSON file.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::error::quote;
use crate::{DataFile, Error, FORMAT, MAX_DATA_BYTES};

#[derive(Clone, Debug, PartialEq)]
pub struct Saved {
    pub link: String,
    pub data: Vec<DataFile>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(default)]
    safelab: u32,
    link: String,
    #[serde(default)]
    data: Vec<StoredFile>,
}

#[derive(Serialize, Deserialize)]
struct StoredFile {
    name: String,
    base64: String,
}

impl Saved {
    /// The data limit with room for base64, which takes four bytes for three.
    pub const MAX_BYTES: usize = MAX_DATA_BYTES / 2 * 3;

    pub fn to_json(&self) -> String {
        let store = |file: &DataFile| StoredFile {
            name: file.name.clone(),
            base64: BASE64_STANDARD.encode(&file.bytes),
        };
        let stored =
            Stored { safelab: FORMAT, link: self.link.clone(), data: self.data.iter().map(store).collect() };
        serde_json::to_string_pretty(&stored).expect("strings and numbers always serialise") + "\n"
    }

    /// Also reads a JSON report, an exported figure, and a text file that holds only a link.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let refuse = |cause: String| Error::Input(format!("{name} is not a saved experiment: {cause}"));
        if let Some(link) = link_in_picture(bytes) {
            return Ok(Self {
                link: link.ok_or_else(|| refuse("the picture carries no safelab link".into()))?,
                data: Vec::new(),
            });
        }
        let text = str::from_utf8(bytes).map_err(|_| refuse("it is not UTF-8 text".into()))?;
        let text = text.trim_start_matches('\u{FEFF}').trim();
        if text.is_empty() {
            return Err(refuse("it is empty".into()));
        } else if !text.starts_with('{') && !text.contains(char::is_whitespace) {
            return Ok(Self { link: text.into(), data: Vec::new() });
        }
        let stored: Stored = serde_json::from_str(text).map_err(|error| refuse(error.to_string()))?;
        if stored.safelab > FORMAT {
            let format = stored.safelab;
            return Err(Error::Input(format!(
                "{name} has format {format}, from a newer version of safelab; this one reads {FORMAT}"
            )));
        }
        let restore = |file: StoredFile| match BASE64_STANDARD.decode(&file.base64) {
            Ok(bytes) => Ok(DataFile { name: file.name, bytes }),
            Err(_) => Err(refuse(format!("its copy of {} is damaged", quote(&file.name)))),
        };
        Ok(Self { link: stored.link, data: stored.data.into_iter().map(restore).collect::<Result<_, _>>()? })
    }
}

/// `None` unless the bytes are a picture. A PNG has the link in a text chunk, and an SVG in its description.
fn link_in_picture(bytes: &[u8]) -> Option<Option<String>> {
    const CHUNK: &[u8] = b"tEXtsafelab\0";
    let find = |part: &[u8]| bytes.windows(part.len()).position(|window| window == part);
    let text = |start: usize, end: usize| Some(String::from_utf8_lossy(bytes.get(start..end)?).into_owned());
    let from_png = || {
        let at = find(CHUNK)?;
        let length = u32::from_be_bytes(bytes.get(at - 4..at)?.try_into().ok()?);
        text(at + CHUNK.len(), (at + 4).checked_add(length as usize)?)
    };
    let from_svg = || Some(text(find(b"<desc>")? + 6, find(b"</desc>")?)?.replace("&amp;", "&"));
    match bytes.trim_ascii_start() {
        [0x89, b'P', b'N', b'G', ..] => Some(from_png()),
        [b'<', ..] => Some(from_svg()),
        _ => None,
    }
}
