//! The page. It links no lab: it reads their declarations from a manifest, and asks workers for the rest.

mod api;
mod app;
mod browser;
mod compute;
mod controls;
mod feed;
mod figure;
mod files;
mod gallery;
mod lab;
mod results;
mod session;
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

fn catalogue() -> &'static Catalogue {
    SITE.get().map_or(&[], |site| &site.labs)
}

fn asset(name: &str) -> String {
    format!("{}{name}", SITE.get().map_or("", |site| &site.folder))
}

/// Called by `start.js` once the manifest has arrived. `connect` starts a pool of workers.
#[wasm_bindgen]
pub fn start(manifest: &[u8], folder: String, connect: js_sys::Function) -> Result<(), JsError> {
    console_error_panic_hook::set_once();
    let labs: Vec<LabSpec> = decode(manifest)?;
    SITE.get_or_init(|| Site { labs: labs.leak().iter().collect(), folder });
    compute::install(connect);
    Ok(())
}
