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
use safelab_experiment::{Catalogue, LabSpec};
use wasm_bindgen::prelude::*;

pub use crate::app::App;

struct Site {
    labs: Vec<&'static LabSpec>,
    /// The URL of the folder that holds this build's files.
    folder: String,
}

static SITE: OnceLock<Site> = OnceLock::new();

pub fn catalogue() -> &'static Catalogue {
    SITE.get().map_or(&[], |site| &site.labs)
}

fn asset(name: &str) -> String {
    format!("{}{name}", SITE.get().map_or("", |site| &site.folder))
}

/// Called by `start.js` once the manifest has arrived.
#[wasm_bindgen]
pub fn start(manifest: &[u8], folder: String, host: host::Host) -> Result<(), JsError> {
    console_error_panic_hook::set_once();
    let labs: Vec<LabSpec> = decode(manifest)?;
    SITE.get_or_init(|| Site { labs: labs.leak().iter().collect(), folder });
    host::install(host);
    Ok(())
}
