//! The route that the address names.

use std::sync::Arc;

use leptos::ev;
use leptos::prelude::*;
use safelab_experiment::{DataFile, Error, Experiment, without_seal};

use crate::excerpt::Embed;
use crate::gallery::Gallery;
use crate::lab::Lab;
use crate::{browser, catalogue, files};

#[derive(Clone, PartialEq)]
enum Route {
    Gallery,
    Lab(Experiment),
    Refused(Error),
}

/// Which page is up. A lab's page stays while its settings change.
#[derive(Clone, PartialEq)]
enum Page {
    Gallery,
    Lab(&'static str),
    Refused(Error),
}

/// The visitor's files, and the lab that they were given to. They never leave the browser.
#[derive(Clone, Copy)]
pub struct Files(pub RwSignal<(&'static str, Arc<Vec<DataFile>>)>);

/// A problem with a file that was just opened. It leaves the page as it was.
#[derive(Clone, Copy)]
pub struct Notice(pub RwSignal<Option<Error>>);

fn address() -> String {
    location().hash().unwrap_or_default()
}

fn route() -> Route {
    let address = address();
    if address.trim_start_matches(['#', '/']).is_empty() {
        return Route::Gallery;
    }
    Experiment::parse(&address, catalogue()).map_or_else(Route::Refused, Route::Lab)
}

#[component]
pub fn App() -> impl IntoView {
    let (files, notice) = (Files(RwSignal::default()), Notice(RwSignal::new(None)));
    provide_context(browser::watch_theme());
    provide_context(files);
    provide_context(notice);
    let current = RwSignal::new(route());
    window_event_listener(ev::hashchange, move |_| {
        notice.0.set(None);
        wasm_bindgen_futures::spawn_local(async move {
            current.set(crate::declare_lab_of(&address()).await.map_or_else(Route::Refused, |()| route()));
        });
    });
    files::accept_drops(files, notice);
    let page = Memo::new(move |_| match current.get() {
        Route::Gallery => Page::Gallery,
        Route::Lab(experiment) => Page::Lab(&experiment.spec.id),
        Route::Refused(error) => Page::Refused(error),
    });
    let opened = Signal::derive(move || match current.get() {
        Route::Lab(experiment) => Some(experiment),
        _ => None,
    });
    let content = move || {
        window().scroll_to_with_x_and_y(0.0, 0.0);
        match page.get() {
            Page::Gallery => view! { <Gallery /> }.into_any(),
            Page::Lab(_) => {
                let show = |first: Experiment| match first.view.contains_key("embed") {
                    true => view! { <Embed first /> }.into_any(),
                    false => view! { <Lab first opened /> }.into_any(),
                };
                opened.get_untracked().map(show).into_any()
            }
            Page::Refused(error) => view! { <Refused error /> }.into_any(),
        }
    };
    let problem = move |error: Error| {
        view! {
            <div class="banner problem floating" role="alert">
                <p>{browser::sentence(&error)}</p>
                <button on:click=move |_| notice.0.set(None)>"Dismiss"</button>
            </div>
        }
    };
    view! {
        {move || notice.0.get().map(problem)}
        {content}
    }
}

#[component]
fn Refused(error: Error) -> impl IntoView {
    browser::set_state("error");
    document().set_title("This link cannot be opened · safelab");
    let unsealed = without_seal(&address()).ok().filter(|link| Experiment::parse(link, catalogue()).is_ok());
    let unsealed = unsealed.filter(|_| matches!(error, Error::BrokenSeal(_)));
    let lab = Experiment::parse(address().split('?').next().unwrap_or_default(), catalogue()).ok();
    view! {
        <main class="refused">
            <h1>"This link cannot be opened"</h1>
            <p role="alert">{browser::sentence(&error)}</p>
            <p class="buttons">
                {unsealed.map(|link| view! { <a class="button primary" href=format!("#/{link}")>"Run it as it stands"</a> })}
                {lab.map(|lab| view! { <a class="button" href=format!("#/{}", lab.spec.id)>"Open " {lab.spec.title.as_str()}</a> })}
                <a class="button" href="#/">"See all labs"</a>
            </p>
        </main>
    }
}
