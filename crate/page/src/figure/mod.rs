//! A figure on the page: its panels, legend, inputs and notes.

mod canvas;
mod clock;
mod drawing;
mod handle;
mod inputs;
mod panel;

use leptos::prelude::*;
use safelab_experiment::protocol::Reply;
use safelab_experiment::{Error, FigureSpec, Timing};
use safelab_figure::{Table, Theme, svg};

use self::clock::{Clock, ClockInputs};
use self::drawing::{Brushes, Pen};
use self::inputs::Inputs;
use self::panel::PanelView;
use crate::browser;
use crate::feed::Feed;
use crate::session::{Session, Slot, Status};

#[component]
pub fn FigureCard(session: Session, index: usize) -> impl IntoView {
    let (spec, slot, theme) = (&session.spec.figures[index], session.slot(index), browser::theme());
    let (figure, node) = (slot.figure, NodeRef::new());
    if spec.timing != Timing::Report {
        request_scene(session, spec, slot, browser::watch_visibility(node, "500px"));
    }
    let (clock, pen) = (Clock::new(figure, browser::watch_visibility(node, "0px")), Pen::new());
    let count = Memo::new(move |_| figure.read().panels.len());
    let sharing = move || figure.read().panels.iter().filter(|panel| !panel.wide).count();
    let legend = Memo::new(move |_| {
        figure
            .read()
            .legend()
            .into_iter()
            .map(|mark| (svg::swatch(mark, theme.get()), svg::legend_text(mark)))
            .collect::<Vec<_>>()
    });
    let entry = |(swatch, text): (String, String)| view! { <li><span aria-hidden="true" inner_html=swatch></span> {text}</li> };
    let awaited = move || figure.read().id.is_empty();
    let empty = move || {
        figure.with(|figure| figure.panels.is_empty() && figure.notes.is_empty() && figure.table.is_none())
    };
    let export = move |_| {
        let file = svg::document(
            &figure.read_untracked(),
            &spec.title,
            &browser::url_of(&session.link()),
            Theme::Light,
        );
        browser::download(&format!("{}-{}.svg", session.spec.id, spec.id), "image/svg+xml", &file);
    };
    // The banner already reports whatever stopped the run itself.
    let problem = move || slot.error.get().filter(|_| session.status.get() == Status::Done);
    view! {
        <div class="card" class:half=spec.half hidden=move || empty() && !awaited() node_ref=node data-figure=spec.id.as_str()>
            <figure class:provisional=move || !slot.current.get()>
                <div class="figure-head">
                    <h2>{spec.title.as_str()}</h2>
                    <span class="flag">{move || if awaited() { "" } else { "provisional" }}</span>
                    <button class="quiet" aria-label=format!("Download “{}” as SVG", spec.title) disabled=move || !slot.current.get() on:click=export>"SVG"</button>
                </div>
                {move || problem().map(|error| view! { <p class="refusal" role="alert">{browser::sentence(&error)}</p> })}
                <Brushes session figure pen />
                <div class="panels" class:awaited=awaited class:thirds=move || matches!(sharing(), 3 | 5..)>
                    {move || (0..count.get()).map(|index| view! { <PanelView session figure index clock pen /> }).collect_view()}
                </div>
                <ul class="legend">{move || legend.get().into_iter().map(entry).collect_view()}</ul>
                <div class="inputs">
                    <ClockInputs clock />
                    <Inputs session figure />
                </div>
                <div class="notes">{move || figure.read().notes.iter().map(|note| view! { <p>{note.clone()}</p> }).collect_view()}</div>
                {move || figure.read().table.clone().map(table)}
                <figcaption>{spec.caption.as_str()}</figcaption>
            </figure>
        </div>
    }
}

pub fn table(Table { columns, rows }: Table) -> impl IntoView {
    let row = |cells: Vec<String>| view! { <tr>{cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view()}</tr> };
    view! {
        <div class="scroller" tabindex="0" role="group" aria-label="Table">
            <table>
                <thead><tr>{columns.into_iter().map(|name| view! { <th scope="col">{name}</th> }).collect_view()}</tr></thead>
                <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
}

/// Keeps a scene up to date. An extra waits until the run is done and the figure is near the viewport.
fn request_scene(session: Session, spec: &'static FigureSpec, slot: Slot, near: ReadSignal<bool>) {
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
        status => spec.timing == Timing::Live || (status == Status::Done && near.get()),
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
