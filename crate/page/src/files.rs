//! Files that the visitor picks or drops: saved experiments, exported figures, and data for a lab.

use std::cell::RefCell;
use std::sync::Arc;

use js_sys::{Array, Promise, Uint8Array};
use leptos::ev;
use leptos::prelude::*;
use safelab_checkpoint::{chosen_layer, is_checkpoint};
use safelab_experiment::{DataFile, Error, Experiment, MAX_DATA_BYTES};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{File, FileList, HtmlInputElement};

pub use crate::app::{Files, Notice};
use crate::catalogue;
use crate::host::host;
use crate::session::Session;

pub async fn read(file: &File, limit: usize) -> Result<DataFile, Error> {
    let name = file.name();
    if file.size() > limit as f64 {
        return Err(Error::Input(format!("{name} exceeds the limit of {} MiB", limit >> 20)));
    }
    let buffer =
        JsFuture::from(file.array_buffer()).await.map_err(|_| Error::Input(format!("cannot read {name}")))?;
    Ok(DataFile { name, bytes: Uint8Array::new(&buffer).to_vec() })
}

thread_local! {
    /// The files last given to a lab, kept so that another layer of a checkpoint can be read.
    static CHOSEN: RefCell<Vec<File>> = RefCell::default();
}

/// What the module for files gives, or why it refused.
async fn from_host(promise: Promise) -> Result<Array, Error> {
    let refused = |error: JsValue| Error::Input(error.unchecked_into::<js_sys::Error>().message().into());
    Ok(JsFuture::from(promise).await.map_err(refused)?.unchecked_into())
}

/// Of a checkpoint, only `layer` is read.
async fn read_data(files: &[File], layer: &str) -> Result<Vec<DataFile>, Error> {
    let (mut data, checkpoints) = (Vec::new(), Array::new());
    for file in files {
        match is_checkpoint(&file.name()) {
            true => _ = checkpoints.push(file),
            false => data.push(read(file, MAX_DATA_BYTES).await?),
        }
    }
    if checkpoints.length() > 0 {
        let excerpts = from_host(host().excerpts(&checkpoints, layer)).await?;
        for (file, bytes) in checkpoints.iter().zip(excerpts.iter()) {
            data.push(DataFile { name: File::from(file).name(), bytes: Uint8Array::from(bytes).to_vec() });
        }
    }
    Ok(data)
}

fn here() -> Option<Experiment> {
    Experiment::parse(&location().hash().unwrap_or_default(), catalogue()).ok()
}

async fn open_saved(file: &File, Files(files): Files) -> Result<(), Error> {
    let parts = from_host(host().open_saved(file)).await?;
    let text = |index| parts.get(index).as_string().unwrap_or_default();
    let data_file = |at| DataFile { name: text(at), bytes: Uint8Array::from(parts.get(at + 1)).to_vec() };
    let (link, data) = (text(0), (1..parts.length()).step_by(2).map(data_file).collect());
    if let Some(sweep) = link.rsplit("#/").next().and_then(|route| route.strip_prefix("sweep/")) {
        _ = location().set_hash(&format!("/sweep/{sweep}"));
        return Ok(());
    }
    crate::declare_lab_of(&link).await?;
    let experiment = Experiment::parse(&link, catalogue())?;
    CHOSEN.take();
    files.set((&experiment.spec.id, Arc::new(data)));
    _ = location().set_hash(&format!("/{}", experiment.link()));
    Ok(())
}

/// Gives the files to `lab` as data, or else opens the first as a saved experiment.
fn open(list: Option<FileList>, lab: Option<&'static str>, files: Files, Notice(notice): Notice) {
    let chosen: Vec<File> =
        list.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.item(index))).collect();
    let Some(first) = chosen.first().cloned() else { return };
    let opening = async move {
        let name = first.name().to_ascii_lowercase();
        let carries_link = [".json", ".svg", ".png"].iter().any(|ending| name.ends_with(ending));
        let Some(lab) = lab.filter(|_| !carries_link) else {
            return open_saved(&first, files).await;
        };
        let data = read_data(&chosen, here().as_ref().map_or("", chosen_layer)).await?;
        CHOSEN.set(chosen);
        files.0.set((lab, Arc::new(data)));
        Ok(())
    };
    wasm_bindgen_futures::spawn_local(async move { notice.set(opening.await.err()) });
}

pub fn accept_drops(files: Files, notice: Notice) {
    window_event_listener(ev::dragover, |event| event.prevent_default());
    window_event_listener(ev::drop, move |event| {
        let list =
            event.data_transfer().and_then(|transfer| transfer.files()).filter(|list| list.length() > 0);
        if list.is_some() {
            event.prevent_default();
            let here = here().map(|experiment| experiment.spec);
            open(list, here.filter(|spec| spec.data.is_some()).map(|spec| spec.id.as_str()), files, notice);
        }
    });
}

fn picker(label: &'static str, lab: Option<&'static str>) -> impl IntoView {
    let (files, notice) = (expect_context(), expect_context());
    let pick = move |event| {
        let input: HtmlInputElement = event_target(&event);
        open(input.files(), lab, files, notice);
        // Otherwise picking the same file again, after mending it, would do nothing.
        input.set_value("");
    };
    view! { <label class="button">{label} <input class="unseen" type="file" multiple=lab.is_some() on:change=pick /></label> }
}

#[component]
pub fn OpenSaved() -> impl IntoView {
    picker("Open…", None)
}

#[component]
pub fn DataFiles(session: Session, help: &'static str) -> impl IntoView {
    let Files(files) = expect_context();
    // The link names the files, so that whoever opens it without them is asked for them.
    Effect::new(move || {
        if let Some(names) = DataFile::names(&session.data.read()) {
            session.set_view(DataFile::VIEW_KEY, names);
        }
    });
    let (Notice(notice), layer) =
        (expect_context(), Memo::new(move |_| chosen_layer(&session.experiment.read()).to_owned()));
    let reread = move |layer: &String, _: Option<&String>, _: Option<()>| {
        let (chosen, layer) = (CHOSEN.with_borrow(Clone::clone), layer.clone());
        if !chosen.is_empty() && !session.data.read_untracked().is_empty() {
            wasm_bindgen_futures::spawn_local(async move {
                notice.set(
                    read_data(&chosen, &layer)
                        .await
                        .map(|data| files.set((&session.spec.id, Arc::new(data))))
                        .err(),
                );
            });
        }
    };
    Effect::watch(move || layer.get(), reread, false);
    let remove = move |_| {
        files.set(Default::default());
        session
            .experiment
            .update(|experiment| (_, experiment.record) = (experiment.view.remove(DataFile::VIEW_KEY), None));
    };
    let loaded = move || {
        let names = session.experiment.read().view.get(DataFile::VIEW_KEY).cloned()?;
        Some(view! { <button on:click=remove>"Remove " {names}</button> })
    };
    view! {
        <div class="setting">
            <div class="buttons">{picker("Load your data…", Some(&session.spec.id))} {loaded}</div>
            <p class="help">{help}</p>
        </div>
    }
}
