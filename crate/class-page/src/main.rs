//! The pages around the labs. They are a module of their own, so that a lab's link does not download them.

mod batch;
mod board;
mod editor;
mod embed;
mod homework;
mod inspection;
mod lesson;
mod library;
mod marking;
mod memory;
mod panel;
mod projector;
mod qr;
mod source;
mod speed;
mod state;
mod sweep;

use leptos::ev;
use leptos::prelude::*;
use safelab_experiment::{Error, Experiment};
use safelab_page::{browser, catalogue, files};
use wasm_bindgen::prelude::*;

use crate::source::WithLesson;

fn main() {}

#[wasm_bindgen]
pub fn mount(parent: web_sys::HtmlElement) {
    leptos::mount::mount_to(parent, App).forget();
}

#[component]
fn App() -> impl IntoView {
    provide_context(browser::watch_theme());
    state::install();
    let address = || location().hash().unwrap_or_default().trim_start_matches(['#', '/']).to_owned();
    let route = RwSignal::new(address());
    window_event_listener(ev::hashchange, move |_| route.set(address()));
    let notice = RwSignal::new(None);
    files::accept_drops(files::Files(RwSignal::default()), files::Notice(notice));
    let content = move || {
        let route = route.get();
        window().scroll_to_with_x_and_y(0.0, 0.0);
        untrack(|| page(&route))
    };
    (move || notice.get().map(alert), content)
}

fn page(route: &str) -> AnyView {
    let (section, rest) = route.split_once(['/', '?']).unwrap_or((route, ""));
    let with_experiment =
        |show: fn(Experiment) -> AnyView| Experiment::parse(rest, catalogue()).map_or_else(refused, show);
    let query = rest.to_owned();
    match section {
        "lesson" => view! { <WithLesson query show=lesson::page /> }.into_any(),
        "write" => view! { <WithLesson query show=editor::page fallback=editor::draft() /> }.into_any(),
        "mark" => view! { <WithLesson query show=marking::page /> }.into_any(),
        "claims" => board::page(),
        "speed" => speed::page(),
        "sweep" => with_experiment(sweep::page),
        "present" => with_experiment(projector::page),
        "embed" => with_experiment(embed::page),
        _ => library::page(),
    }
}

fn refused(error: Error) -> AnyView {
    title("This cannot be opened");
    state::report(|| "error");
    view! {
        <main class="refused">
            <h1>"This cannot be opened"</h1>
            <p role="alert">{browser::sentence(&error)}</p>
            <p class="buttons"><a class="button" href="#/lessons">"See the lessons"</a> <a class="button" href="#/">"See all labs"</a></p>
        </main>
    }
    .into_any()
}

fn title(text: &str) {
    document().set_title(&format!("{text} · safelab"));
}

fn alert(error: Error) -> impl IntoView {
    view! { <p class="refusal" role="alert">{browser::sentence(&error)}</p> }
}
