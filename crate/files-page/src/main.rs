//! A module of its own, so that only a visitor who opens or saves a file downloads the code for it.

use std::ops::Range;

use js_sys::{Array, Uint8Array};
use safelab_checkpoint::{Excerpt, Header, LENGTH_BYTES, header_range};
use safelab_experiment::{DataFile, Error, Saved};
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

/// A saved experiment's link, and then the name and the bytes of each of its data files.
#[wasm_bindgen]
pub async fn open_saved(file: File) -> Result<Array, JsError> {
    let name = file.name();
    if file.size() > Saved::MAX_BYTES as f64 {
        return Err(JsError::new(&format!("{name} exceeds the limit of {} MiB", Saved::MAX_BYTES >> 20)));
    }
    let Saved { link, data } = Saved::read(&name, &read(&file, 0..file.size() as u64).await?)?;
    let parts =
        data.iter().flat_map(|file| [JsValue::from(&file.name), Uint8Array::from(&file.bytes[..]).into()]);
    Ok([JsValue::from(link)].into_iter().chain(parts).collect())
}

#[wasm_bindgen]
pub fn write_saved(link: String, names: Vec<String>, contents: Vec<Uint8Array>) -> String {
    let data = names.into_iter().zip(contents).map(|(name, bytes)| DataFile { name, bytes: bytes.to_vec() });
    Saved { link, data: data.collect() }.to_json()
}

fn main() {}
