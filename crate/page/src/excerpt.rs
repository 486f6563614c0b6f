//! A few of a lab's figures and controls, for an embed, a lesson or a projector.

use leptos::prelude::*;
use safelab_experiment::Experiment;

use crate::browser;
use crate::controls::{Methods, Setting};
use crate::figure::FigureCard;
use crate::results::{Claims, Metrics};
use crate::session::Session;
use crate::toolbar::Banner;

/// `figures` may also name `claims` and `metrics`. Names that the lab does not have are passed over.
#[component]
pub fn Excerpt(session: Session, figures: Vec<String>, controls: Vec<String>) -> impl IntoView {
    let spec = session.spec;
    let figure = move |id: String| match (id.as_str(), spec.figures.iter().position(|figure| figure.id == id))
    {
        (_, Some(index)) => view! { <FigureCard session index /> }.into_any(),
        ("claims", _) => view! { <Claims session /> }.into_any(),
        ("metrics", _) => view! { <Metrics session /> }.into_any(),
        _ => ().into_any(),
    };
    let control = move |key: String| match spec.setting(&key) {
        Ok(_) if key == "methods" => view! { <Methods session /> }.into_any(),
        Ok(setting) => view! { <Setting session setting /> }.into_any(),
        Err(_) => ().into_any(),
    };
    let whole_lab = move || {
        let mut experiment = session.experiment.get();
        experiment.view.retain(|key, _| key != "embed" && key != "controls");
        browser::url_of(&experiment.link())
    };
    view! {
        <div class="excerpt">
            <Banner session />
            <div class="knobs">{controls.into_iter().map(control).collect_view()}</div>
            <div class="figures">{figures.into_iter().map(figure).collect_view()}</div>
            <p class="help">{spec.caveat.as_str()} " " <a href=whole_lab target="_blank">"Open the whole lab"</a></p>
        </div>
    }
}

/// The page inside a frame. It leaves the address alone, as each change would enter its parent's history.
#[component]
pub fn Embed(first: Experiment) -> impl IntoView {
    let list = |key: &str| {
        first.view.get(key).iter().flat_map(|names| names.split(',')).map(String::from).collect::<Vec<_>>()
    };
    let (figures, controls) = (list("embed"), list("controls"));
    let session = Session::new(first, Signal::default());
    document().set_title(&format!("{} · safelab", session.spec.title));
    Effect::new(move || browser::set_state(session.state()));
    view! {
        <main>
            <h1 class="unseen">{session.spec.title.as_str()}</h1>
            <Excerpt session figures controls />
        </main>
    }
}
