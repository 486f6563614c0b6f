//! `#/present/LINK`: a lab's leading figures in large type, with a code for the room to scan.

use leptos::prelude::*;
use safelab_experiment::{Experiment, LabSpec};
use safelab_page::browser;
use safelab_page::excerpt::Excerpt;
use safelab_page::session::Session;
use safelab_page::share::CopyLink;

use crate::qr::Qr;
use crate::{state, title};

pub fn leading_figures(spec: &LabSpec) -> Vec<String> {
    spec.leading_figures().iter().map(|figure| figure.id.clone()).collect()
}

pub fn main_controls(experiment: &Experiment) -> Vec<String> {
    let settings =
        experiment.spec.settings.iter().filter(|setting| setting.prominent && setting.key != "methods");
    settings.map(|setting| setting.key.clone()).collect()
}

pub fn page(first: Experiment) -> AnyView {
    let (spec, controls) = (first.spec, main_controls(&first));
    let session = Session::new(first, Signal::default());
    title(&spec.title);
    state::report(move || session.state());
    let route = Memo::new(move |_| session.experiment.read().link());
    view! {
        <main class="projected stage">
            <h1>{spec.question.as_str()}</h1>
            <Excerpt session figures=leading_figures(spec) controls />
            <div class="corner">
                <Qr url=Signal::derive(move || browser::url_of(&route.read())) />
                <div class="buttons"><CopyLink session /> <a class="button" href=move || format!("#/{}", route.get())>"Leave"</a></div>
            </div>
        </main>
    }
    .into_any()
}
