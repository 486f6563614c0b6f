//! A lab's page: the live figure first, its controls beside it, the verdicts under it, then the rest.

use std::time::Duration;

use leptos::html::Article;
use leptos::prelude::*;
use safelab_experiment::Experiment;
use safelab_figure::number;
use wasm_bindgen::JsValue;

use crate::app::Files;
use crate::controls::Controls;
use crate::figure::FigureCard;
use crate::results::{Claims, Metrics};
use crate::session::Session;
use crate::toolbar::{Banner, Toolbar};
use crate::{asset, browser};

/// Safari throws after 100 changes of address in 10 seconds.
const ADDRESS_DELAY: Duration = Duration::from_millis(350);

#[component]
pub fn Lab(first: Experiment, opened: Signal<Option<Experiment>>) -> impl IntoView {
    let spec = first.spec;
    let Files(files) = expect_context();
    let data = Signal::derive(move || {
        files.with(|(lab, data)| if *lab == spec.id { data.clone() } else { Default::default() })
    });
    let session = Session::new(first, data);
    document().set_title(&format!("{} · safelab", spec.title));
    browser::set_state("running");
    Effect::new(move || browser::set_state(session.state()));
    follow_address(session, opened);

    let leading = spec.leading_figures().len();
    let cards = move |indices: std::ops::Range<usize>| {
        indices.map(|index| view! { <FigureCard session index /> }).collect_view()
    };
    view! {
        <main class="lab">
            <div class="heading">
                <h1>{spec.question.as_str()}</h1>
                <p class="caveat"><strong>{spec.title.as_str()} ". "</strong> {spec.caveat.as_str()} " " <a href=format!("#/lesson?id={}", spec.id)>"Take the lesson"</a></p>
            </div>
            <div class="results">
                <Banner session />
                <div class="figures">{cards(0..leading)}</div>
                {later(move || view! { <Claims session /> <Metrics session /> }.into_any())}
                <div class="figures">{later(move || cards(leading..spec.figures.len()).into_any())}</div>
                {later(move || view! { <Explanation session /> }.into_any())}
            </div>
            <aside aria-label="Experiment">
                <Toolbar session />
                {later(move || view! { <Controls session /> }.into_any())}
            </aside>
        </main>
    }
}

/// Builds a part of the page in a task of its own, so that no one task holds up the page's thread.
fn later(build: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    let due = RwSignal::new(false);
    set_timeout(move || _ = due.try_set(true), Duration::ZERO);
    (move || due.get().then(|| untrack(&build))).into_any()
}

/// Keeps the address and the experiment in step. A change of settings is a step that Back undoes.
fn follow_address(session: Session, opened: Signal<Option<Experiment>>) {
    let snapshot = move || (session.settings.get_untracked(), session.experiment.read_untracked().link());
    let written = StoredValue::new(snapshot());
    Effect::new(move || {
        if let Some(experiment) = opened.get().filter(|experiment| experiment.spec.id == session.spec.id) {
            session.experiment.set(experiment);
            written.set_value(snapshot());
        }
    });
    let write = move || {
        let (settings, link) = snapshot();
        let (old_settings, old_link) = written.get_value();
        if let (true, Ok(history)) = (link != old_link, window().history()) {
            let change = if settings == old_settings {
                web_sys::History::replace_state_with_url
            } else {
                web_sys::History::push_state_with_url
            };
            _ = change(&history, &JsValue::NULL, "", Some(&format!("#/{link}")));
            written.set_value((settings, link));
        }
    };
    // Following a link must not lose a change that is still waiting to be written.
    let clicks = window_event_listener(leptos::ev::click, move |event| {
        if event_target::<web_sys::Element>(&event).closest("a").is_ok_and(|link| link.is_some()) {
            write();
        }
    });
    on_cleanup(move || clicks.remove());
    Effect::new(move || {
        session.experiment.track();
        if let Ok(timer) = set_timeout_with_handle(write, ADDRESS_DELAY) {
            on_cleanup(move || timer.clear());
        }
    });
}

#[component]
fn Explanation(session: Session) -> impl IntoView {
    let (spec, node) = (session.spec, NodeRef::<Article>::new());
    Effect::new(move |_| {
        let (article, experiment) = (node.get()?, session.experiment.read());
        for setting in &spec.settings {
            let text = experiment.text(&setting.key);
            let shown = experiment
                .number_or_auto(&setting.key)
                .filter(|value| *value >= 1e4)
                .map_or(text.into(), number);
            let slots = article.query_selector_all(&format!("[data-setting={}]", setting.key)).ok()?;
            (0..slots.length())
                .filter_map(|index| slots.item(index))
                .for_each(|slot| slot.set_text_content(Some(&shown)));
        }
        Some(())
    });
    let paper = match &spec.paper.url {
        Some(url) => {
            view! { <a href=url.as_str() rel="noreferrer">{spec.paper.title.as_str()}</a> }.into_any()
        }
        None => spec.paper.title.as_str().into_any(),
    };
    view! {
        <article node_ref=node>
            // The site's own text, converted when it was built.
            <div inner_html=spec.explanation.as_str()></div>
            <p class="sources">
                "Paper: " {paper} ". Method: " <a href=asset(&format!("{}-source.txt", spec.id))>{spec.source.as_str()}</a> "."
            </p>
        </article>
    }
}
