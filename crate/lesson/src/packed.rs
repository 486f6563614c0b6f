//! A lesson's text, compressed to travel in a link.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use safelab_experiment::Error;

use crate::MAX_LESSON_BYTES;

pub fn pack(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(text.as_bytes(), 9))
}

/// The zlib checksum catches a link that was cut off or changed.
pub fn unpack(packed: &str) -> Result<String, Error> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(packed).ok();
    let text = bytes.and_then(|bytes| {
        miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&bytes, MAX_LESSON_BYTES).ok()
    });
    text.and_then(|text| String::from_utf8(text).ok())
        .ok_or_else(|| Error::Input("the lesson in this link was cut off, edited, or is too large".into()))
}
