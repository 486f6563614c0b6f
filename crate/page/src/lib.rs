//! The page. It links no lab: it reads their declarations from a manifest, and asks workers for the rest.

mod api;
mod app;
pub mod browser;
pub mod compute;
mod controls;
pub mod excerpt;
mod feed;
pub mod figure;
pub mod files;
mod gallery;
pub mod host;
mod lab;
mod results;
pub mod session;
pub mod share;
mod toolbar;

use std::sync::OnceLock;

use safelab_experiment::protocol::decode;
use safelab_experiment::{Catalogue, Error, LabSpec};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

pub use crate::app::App;

static FOLDER: OnceLock<String> = OnceLock::new();
static FIRST_LABS: OnceLock<Vec<&'static LabSpec>> = OnceLock::new();
static ALL_LABS: OnceLock<Vec<&'static LabSpec>> = OnceLock::new();

/// The labs declared so far. A page that opens on a lab starts with that one alone.
pub fn catalogue() -> &'static Catalogue {
    ALL_LABS.get().or(FIRST_LABS.get()).map_or(&[], Vec::as_slice)
}

/// Completes the catalogue, unless `link` needs no lab but those already in it.
async fn declare_lab_of(link: &str) -> Result<(), Error> {
    let lab = link.split_once('#').map_or(link, |(_, route)| route).trim_start_matches('/').split('?').next();
    if ALL_LABS.get().is_none() && catalogue().iter().all(|spec| Some(spec.id.as_str()) != lab) {
        let bytes = JsFuture::from(host::host().manifest()).await;
        let bytes = bytes.map_err(|_| {
            Error::Internal("the list of labs could not be downloaded; reload the page".into())
        })?;
        _ = ALL_LABS.set(read_manifest(&js_sys::Uint8Array::from(bytes).to_vec())?);
    }
    Ok(())
}

fn read_manifest(bytes: &[u8]) -> Result<Vec<&'static LabSpec>, Error> {
    Ok(decode::<Vec<LabSpec>>(bytes)?.leak().iter().collect())
}

/// The URL of one of this build's files.
pub fn asset(name: &str) -> String {
    format!("{}{name}", FOLDER.get().map_or("", String::as_str))
}

/// Called by `start.js` once the manifest has arrived.
#[wasm_bindgen]
pub fn start(manifest: &[u8], folder: String, host: host::Host) -> Result<(), JsError> {
    console_error_panic_hook::set_once();
    let labs = read_manifest(manifest)?;
    _ = if labs.len() > 1 { &ALL_LABS } else { &FIRST_LABS }.set(labs);
    _ = FOLDER.set(folder);
    host::install(host);
    Ok(())
}
