//! A lab's figure on the page, kept up to date with its session.

mod canvas;
mod clock;
mod drawing;
mod handle;
mod inputs;
mod panel;
mod picture;

use leptos::prelude::*;
use safelab_experiment::protocol::Reply;
use safelab_experiment::{Error, FigureSpec, Timing};
use safelab_figure::{Attachment, Theme, svg};

pub use self::picture::{Picture, table};
use crate::browser;
use crate::feed::Feed;
use crate::host::host;
use crate::session::{Session, Slot, Status};

#[component]
pub fn FigureCard(session: Session, index: usize) -> impl IntoView {
    let (spec, slot) = (&session.spec.figures[index], session.slot(index));
    let (figure, node) = (slot.figure, NodeRef::new());
    let near = browser::watch_visibility(node, "200px");
    Effect::new(move || slot.near.set(near.get()));
    if spec.timing != Timing::Report {
        // The leading figure does not wait to be found in view.
        request_scene(
            session,
            spec,
            slot,
            Signal::derive(move || near.get() || (index == 0 && spec.timing == Timing::Live)),
        );
    }
    let awaited = move || figure.read().id.is_empty();
    let empty = move || {
        figure.with(|figure| figure.panels.is_empty() && figure.notes.is_empty() && figure.table.is_none())
    };
    let export = move |format: &'static str| {
        let save = move |_| {
            let (name, url) = (
                format!("{}-{}.{}", session.spec.id, spec.id, format.to_ascii_lowercase()),
                browser::url_of(&session.link()),
            );
            let file = svg::document(&figure.read_untracked(), &spec.title, &url, Theme::Light);
            if format == "SVG" {
                host().download(&name, "image/svg+xml", &file)
            } else {
                host().download_png(&name, &file, &url)
            }
        };
        view! { <button class="quiet" hidden=move || figure.read().panels.is_empty() aria-label=format!("Download “{}” as {format}", spec.title) disabled=move || !slot.current.get() on:click=save>{format}</button> }
    };
    let attachments = move || {
        let button = |(index, file): (usize, &Attachment)| {
            let save = move |_| {
                let file = &figure.read_untracked().files[index];
                host().download_bytes(&file.name, "application/octet-stream", &file.bytes);
            };
            view! { <button disabled=move || !slot.current.get() on:click=save>{file.label.clone()}</button> }
        };
        figure.read().files.iter().enumerate().map(button).collect_view()
    };
    // The banner already reports whatever stopped the run itself.
    let problem = move || slot.error.get().filter(|_| session.status.get() == Status::Done);
    view! {
        <div class="card" class:half=spec.half hidden=move || empty() && !awaited() node_ref=node data-figure=spec.id.as_str()>
            <figure class:provisional=move || !slot.current.get()>
                <div class="figure-head">
                    <h2>{spec.title.as_str()}</h2>
                    <span class="flag" title="Provisional: this figure is still being computed"></span>
                    {export("SVG")} {export("PNG")}
                </div>
                {move || problem().map(|error| view! { <p class="refusal" role="alert">{browser::sentence(&error)}</p> })}
                <Picture figure session pinned=slot.pinned />
                <div class="buttons">{attachments}</div>
                <figcaption>{spec.caption.as_str()}</figcaption>
            </figure>
        </div>
    }
}

/// Keeps a scene up to date. One that is out of view waits until the run is done, and an extra until both.
fn request_scene(session: Session, spec: &'static FigureSpec, slot: Slot, near: Signal<bool>) {
    let feed = Feed::new(&session.spec.id, move |reply, newest| match reply {
        Reply::Preview(figures) => figures
            .into_iter()
            .filter(|figure| figure.id == spec.id)
            .for_each(|figure| slot.show(figure, false)),
        Reply::Scene(figure) => slot.show(figure, newest),
        Reply::Failed(error) if newest => slot.error.set(Some(error)),
        _ => {}
    });
    let wanted = Memo::new(move |_| match session.status.get() {
        Status::Failed(Error::Cancelled) => false,
        status if spec.timing == Timing::Live => near.get() || status == Status::Done,
        status => near.get() && status == Status::Done,
    });
    Effect::new(move || slot.busy.set(feed.busy.get()));
    Effect::new(move || {
        if !wanted.get() {
            return feed.stop();
        }
        slot.error.set(None);
        feed.request(session.request(session.experiment.read().link(), Some(spec.id.clone())));
    });
}
