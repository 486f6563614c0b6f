//! The instances: search, sort, grouping, and a list that holds only the rows in view.

use leptos::html::Div;
use leptos::prelude::*;
use safelab_inspect::screen::{Chip, Reply, Request, Row};
use web_sys::KeyboardEvent;

use crate::state::State;
use crate::summary::{Menu, or_none, part};

/// As in `www/inspect/page.css`.
const ROW_PIXELS: f64 = 50.0;
/// Browsers cap an element's height, so a longer list scrolls faster than its bar.
const TALLEST_PIXELS: f64 = 8e6;
/// Rows are fetched three pages at a time, around the one in view.
const PAGE: usize = 24;

#[derive(Clone, Copy)]
struct Scroller {
    state: State,
    node: NodeRef<Div>,
    top: RwSignal<f64>,
    /// The open instance's place. Keys move it at once, ahead of the worker's reply.
    cursor: StoredValue<Option<usize>>,
}

impl Scroller {
    fn full_height(self) -> f64 {
        self.state.rows.read().matched as f64 * ROW_PIXELS
    }

    fn view_height(self) -> f64 {
        self.node.get_untracked().map_or(0.0, |node| node.client_height().into())
    }

    /// Pixels of list for each pixel scrolled.
    fn speed(self) -> f64 {
        ((self.full_height() - self.view_height()) / (TALLEST_PIXELS - self.view_height())).max(1.0)
    }

    fn scroll_to(self, pixels: f64) {
        if let Some(node) = self.node.get_untracked() {
            node.set_scroll_top((pixels / self.speed()).round() as i32);
        }
    }

    fn reveal(self, position: usize) {
        let (row, top) = (position as f64 * ROW_PIXELS, self.top.get_untracked() * self.speed());
        let wanted = top.max(row + ROW_PIXELS - self.view_height()).min(row);
        if wanted != top {
            self.scroll_to(wanted);
        }
    }

    fn press(self, event: KeyboardEvent) {
        let (state, cursor) = (self.state, self.cursor.get_value());
        let step = |rows: isize| cursor.map_or(0, |cursor| cursor.saturating_add_signed(rows));
        let target = match event.key().as_str() {
            _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return,
            "ArrowDown" | "j" => step(1),
            "ArrowUp" | "k" => step(-1),
            "PageDown" => step(10),
            "PageUp" => step(-10),
            "Home" => 0,
            "End" => usize::MAX,
            " " => {
                event.prevent_default();
                return crate::instance::toggle_chosen(state);
            }
            _ => return,
        };
        event.prevent_default();
        let start = target.min(state.rows.read().matched.saturating_sub(1));
        self.cursor.set_value(Some(start));
        state.track(async move {
            if let Reply::Rows(rows) =
                state.ask(state.view.get_untracked(), Request::Rows { start, count: 1 }).await?
            {
                rows.rows.iter().for_each(|row| state.set("item", &row.id));
            }
            Ok(())
        });
    }
}

#[component]
fn Rows(state: State) -> impl IntoView {
    let list =
        Scroller { state, node: NodeRef::new(), top: RwSignal::new(0.0), cursor: StoredValue::new(None) };
    let start = Memo::new(move |_| {
        ((list.top.get() * list.speed() / ROW_PIXELS) as usize / PAGE).saturating_sub(1) * PAGE
    });
    state.feed(
        &["run", "against", "q", "sort", "group", "item"],
        move || Request::Rows { start: start.get(), count: 3 * PAGE },
        move |reply| {
            if let Reply::Rows(rows) = reply {
                state.rows.set(rows);
            }
        },
    );
    let order = Memo::new(move |_| state.view.read().narrowed(&["run", "q", "sort", "group"]));
    Effect::watch(move || order.get(), move |_, _, _| list.scroll_to(0.0), false);
    let position = Memo::new(move |_| state.rows.read().position);
    Effect::new(move || {
        list.cursor.set_value(position.get());
        position.get().into_iter().for_each(|position| {
            request_animation_frame(move || {
                if !list.cursor.is_disposed() {
                    list.reveal(position);
                }
            })
        });
    });
    let matched = Memo::new(move |_| state.rows.read().matched);
    let row = move |(position, Row { id, summary, verdict, tone, keys }): (usize, Row)| {
        let own = StoredValue::new(id.clone());
        let open = move |_| {
            state.set("item", &own.get_value());
            state.host().reveal("instance");
        };
        view! {
            <div class="row" role="option" id=format!("row-{position}") aria-posinset=position + 1 aria-setsize=move || matched.get()
                aria-selected=move || (state.get("item") == own.get_value()).to_string()
                class:chosen=move || state.chosen.read().contains(&own.get_value()) on:click=open>
                <b>{id}</b>
                <span class=format!("badge {}", tone.class()) hidden=verdict.is_empty()>{verdict.clone()}</span>
                <small><em>{keys}</em> {summary}</small>
            </div>
        }
    };
    let shown = move || state.rows.with(|rows| (rows.start..).zip(rows.rows.clone()).collect::<Vec<_>>());
    let offset = move || state.rows.read().start as f64 * ROW_PIXELS - list.top.get() * (list.speed() - 1.0);
    let active = move || {
        state.rows.with(|rows| {
            rows.position.filter(|position| (rows.start..rows.start + rows.rows.len()).contains(position))
        })
    };
    view! {
        <div class="rows" role="listbox" tabindex="0" aria-label="Instances" node_ref=list.node
            aria-activedescendant=move || active().map(|position| format!("row-{position}"))
            on:scroll=move |_| list.top.set(list.node.get_untracked().map_or(0.0, |node| node.scroll_top().into()))
            on:keydown=move |event| list.press(event)>
            <div class="extent" style:height=move || format!("{}px", list.full_height().min(TALLEST_PIXELS))>
                <div style:translate=move || format!("0 {}px", offset())>
                    <For each=shown key=|(position, row)| (*position, row.id.clone(), row.verdict.clone(), row.keys.clone(), row.summary.clone()) children=row />
                </div>
            </div>
        </div>
    }
}

#[component]
pub fn List(state: State) -> impl IntoView {
    let groups = RwSignal::new(String::new());
    let groupings = part(state, |summary| or_none(summary.labels.clone()));
    let orders = part(state, |summary| {
        let numbers = summary.numbers.iter().flat_map(|name| [name.clone(), format!("-{name}")]);
        or_none(["id".into()].into_iter().chain(summary.labels.clone()).chain(numbers))
    });
    let verdicts = part(state, |summary| summary.verdicts.clone());
    state.feed(
        &["run", "against", "q", "group"],
        || Request::Groups,
        move |reply| {
            if let Reply::Text(html) = reply {
                groups.set(html);
            }
        },
    );
    let chip = move |Chip { text, tone, filter }: Chip| {
        let own = filter.clone();
        let is_active = Memo::new(move |_| state.get("q") == own);
        let toggle = move |_| state.set("q", if is_active.get() { "" } else { &filter });
        view! { <button class=format!("badge {}", tone.class()) aria-pressed=move || is_active.get().to_string() on:click=toggle>{text}</button> }
    };
    let count = move || {
        state.rows.with(|rows| {
            rows.refusal.clone().unwrap_or_else(|| format!("{} of {} instances", rows.matched, rows.total))
        })
    };
    view! {
        <section class="card finder">
            <h2 class="unseen">"Instances"</h2>
            <div class="fields">
                <label class="field long">
                    <span>"Search, or filter with column=value, column>number and text:word"</span>
                    <input type="search" name="q" autocapitalize="off" spellcheck="false" prop:value=move || state.get("q")
                        on:input=move |event| state.set("q", &event_target_value(&event)) />
                </label>
                <Menu state key="sort".into() label="Sort by".into() options=orders.into() none="file order" />
                <Menu state key="group".into() label="Group by".into() options=groupings.into() none="nothing" />
            </div>
            <div class="buttons">{move || verdicts.get().into_iter().map(chip).collect_view()}</div>
            <div class="blocks" inner_html=move || groups.get()></div>
        </section>
        <section class="card list">
            <div class="top">
                <p role="status" class="help" class:refusal=move || state.rows.read().refusal.is_some()>{count}</p>
                <button class="quiet" on:click=move |_| state.export("csv", Request::Csv)>"Export these rows"</button>
            </div>
            <Rows state />
        </section>
    }
}
