//! The part of a figure that only shows: panels, legend, notes and the numbers behind them.

use std::sync::Arc;

use leptos::prelude::*;
use safelab_figure::{Figure, Table, svg};

use super::clock::{Clock, ClockInputs};
use super::drawing::{Brushes, Pen};
use super::inputs::Inputs;
use super::panel::PanelView;
use crate::browser;
use crate::session::Session;

const MOST_ROWS_PER_SERIES: usize = 25;

/// With a `session`, the figure can also be touched. `pinned` is drawn faintly behind it.
#[component]
pub fn Picture(
    figure: RwSignal<Arc<Figure>>,
    #[prop(optional)] session: Option<Session>,
    #[prop(optional)] pinned: RwSignal<Arc<Figure>>,
) -> impl IntoView {
    let (node, theme) = (NodeRef::new(), browser::theme());
    let (clock, pen) = (Clock::new(figure, browser::watch_visibility(node, "0px")), Pen::new());
    let count = Memo::new(move |_| figure.read().panels.len());
    let sharing = move || figure.read().panels.iter().filter(|panel| !panel.wide).count();
    let legend = Memo::new(move |_| {
        let entry = |mark| (svg::swatch(mark, theme.get()), svg::legend_text(mark));
        figure.read().legend().into_iter().map(entry).collect::<Vec<_>>()
    });
    let entry = |(swatch, text): (String, String)| view! { <li><span aria-hidden="true" inner_html=swatch></span> {text}</li> };
    let numbers = RwSignal::new(false);
    view! {
        {session.map(|session| view! { <Brushes session figure pen /> })}
        <div class="panels" class:awaited=move || figure.read().id.is_empty() class:thirds=move || matches!(sharing(), 3 | 5..) node_ref=node>
            {move || (0..count.get()).map(|index| view! { <PanelView session figure pinned index clock pen /> }).collect_view()}
        </div>
        <ul class="legend">{move || legend.get().into_iter().map(entry).collect_view()}</ul>
        <div class="inputs">
            <ClockInputs clock />
            {session.map(|session| view! { <Inputs session figure /> })}
        </div>
        <div class="notes">{move || figure.read().notes.iter().map(|note| view! { <p>{note.clone()}</p> }).collect_view()}</div>
        {move || figure.read().table.clone().map(table)}
        <details class="numbers" hidden=move || count.get() == 0 on:toggle=move |_| numbers.update(|open| *open = !*open)>
            <summary>"Data table"</summary>
            {move || numbers.get().then(|| table(figure.read().data(MOST_ROWS_PER_SERIES)))}
        </details>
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
