//! A module of its own, so that only a visitor who picks a checkpoint downloads the reader.

use std::ops::Range;

use js_sys::Uint8Array;
use safelab_checkpoint::{Excerpt, Header, LENGTH_BYTES, header_range};
use safelab_experiment::Error;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::File;

async fn read(file: &File, Range { start, end }: Range<u64>) -> Result<Vec<u8>, Error> {
    let failed = |_| Error::Input(format!("cannot read {}", file.name()));
    let part = file.slice_with_f64_and_f64(start as f64, end as f64).map_err(failed)?;
    Ok(Uint8Array::new(&JsFuture::from(part.array_buffer()).await.map_err(failed)?).to_vec())
}

/// For each file, a checkpoint that holds only its `layer`.
#[wasm_bindgen]
pub async fn excerpts(files: Vec<File>, layer: String) -> Result<Vec<Uint8Array>, JsError> {
    let (mut headers, mut contents) = (Vec::new(), Vec::new());
    for file in &files {
        let range = header_range(&file.name(), &read(file, 0..LENGTH_BYTES as u64).await?)?;
        headers.push(Header::parse(&file.name(), &read(file, range).await?)?);
    }
    for (file, excerpt) in files.iter().zip(Excerpt::of_each(&headers, &layer)?) {
        let bytes = read(file, excerpt.range.clone()).await?;
        contents.push(excerpt.into_file(&bytes).bytes[..].into());
    }
    Ok(contents)
}

fn main() {}
