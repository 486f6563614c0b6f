//! `#/embed/LINK`: chooses figures and controls, and writes the frame for them.

use leptos::prelude::*;
use safelab_experiment::Experiment;
use safelab_page::browser;
use safelab_page::share::CopyButton;

use crate::projector::{leading_figures, main_controls};
use crate::title;

fn chips(
    legend: &'static str,
    options: Vec<(String, String)>,
    chosen: RwSignal<Vec<String>>,
) -> impl IntoView {
    let chip = move |(id, name): (String, String)| {
        let id = StoredValue::new(id);
        let is_chosen = move || chosen.read().contains(&id.read_value());
        let toggle = move |_| {
            if is_chosen() {
                chosen.write().retain(|other| *other != *id.read_value())
            } else {
                chosen.write().push(id.get_value())
            }
        };
        view! { <button class="chip" aria-pressed=move || is_chosen().to_string() on:click=toggle><span></span> {name}</button> }
    };
    view! { <fieldset class="methods"><legend>{legend}</legend> {options.into_iter().map(chip).collect_view()}</fieldset> }
}

pub fn page(experiment: Experiment) -> AnyView {
    let spec = experiment.spec;
    title(&format!("Embed {}", spec.title));
    let mut controls = main_controls(&experiment);
    controls.retain(|key| key != "preset" && experiment.uses(key));
    let (figures, controls) = (RwSignal::new(leading_figures(spec)), RwSignal::new(controls));
    let extras = [("claims", "Verdicts"), ("metrics", "Metrics")].map(|(id, name)| (id.into(), name.into()));
    let all_figures =
        spec.figures.iter().map(|figure| (figure.id.clone(), figure.title.clone())).chain(extras).collect();
    let in_use = spec.settings.iter().filter(|setting| experiment.uses(&setting.key));
    let all_controls = in_use.map(|setting| (setting.key.clone(), setting.label.clone())).collect();
    let url = Memo::new(move |_| {
        let mut embedded = experiment.clone();
        embedded.view.extend([
            ("embed".into(), figures.read().join(",")),
            ("controls".into(), controls.read().join(",")),
        ]);
        browser::url_of(&embedded.link())
    });
    let snippet = move || {
        let (source, name) = (url.get().replace('&', "&amp;"), &spec.title);
        format!(
            r#"<iframe src="{source}" title="{name}" width="100%" height="640" style="border:0" loading="lazy"></iframe>"#
        )
    };
    view! {
        <main class="tool">
            <h1>"Embed: " {spec.title.as_str()}</h1>
            <p class="caveat">"The panel shrinks to fit whatever frame you give it, and computes nothing until it scrolls into view."</p>
            {chips("Figures", all_figures, figures)}
            {chips("Controls", all_controls, controls)}
            <textarea rows="4" readonly aria-label="HTML for the embed" prop:value=snippet></textarea>
            <div class="buttons"><CopyButton label="Copy the HTML" text=Callback::new(move |()| Some(untrack(snippet))) /></div>
            <iframe title="Preview" src=url height="640"></iframe>
        </main>
    }
    .into_any()
}
