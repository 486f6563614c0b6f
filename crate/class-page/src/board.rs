//! `#/claims`: every claim's verdict on every preset, as `./dev claims` found it.

use leptos::prelude::*;
use safelab_experiment::{BoardEntry, ClaimSpec, LabSpec, Verdict};
use safelab_page::catalogue;

use crate::title;

fn claim(spec: &'static LabSpec, claim: &'static ClaimSpec, board: &[BoardEntry]) -> impl IntoView + use<> {
    let row = |entry: &BoardEntry| {
        let result = entry
            .claims
            .iter()
            .find(|result| result.id == claim.id && result.verdict != Verdict::NotApplicable)?;
        let preset = spec.presets.iter().find(|preset| preset.id == entry.preset)?;
        let experiment = safelab_experiment::Experiment::parse(&entry.link, catalogue()).ok()?;
        let sizes = spec.settings.iter().filter(|setting| {
            matches!(&setting.kind, safelab_experiment::Kind::Number(range) if range.whole)
                && !setting.key.ends_with("seed")
                && experiment.uses(&setting.key)
        });
        let scale: Vec<String> = sizes
            .map(|setting| {
                format!("{} {}", setting.key, safelab_figure::number(experiment.number(&setting.key)))
            })
            .collect();
        let word = result.verdict.word();
        Some(view! {
            <li>
                <span class=format!("badge {word}")>{word}</span>
                <p class="evidence">
                    <a href=format!("#/{}", entry.link)>"Rerun: " {preset.name.as_str()}</a> ". " {result.evidence.clone()} " Scale: " {scale.join("; ")} "."
                </p>
            </li>
        })
    };
    let rows = board.iter().filter(|entry| entry.lab == spec.id).map(row).collect_view();
    view! { <h3 class="claim">{claim.text.as_str()}</h3> <ul>{rows}</ul> }
}

pub fn page() -> AnyView {
    title("Claims board");
    let board: Vec<BoardEntry> =
        serde_json::from_str(include_str!("../../labs/claims.json")).expect("./dev claims writes this file");
    let lab = |spec: &&'static LabSpec| {
        view! {
            <section class="claims">
                <h2>{spec.title.as_str()}</h2>
                <p class="help">"Paper: " {spec.paper.title.as_str()} ". " {spec.caveat.as_str()}</p>
                {spec.claims.iter().map(|each| claim(spec, each, &board)).collect_view()}
            </section>
        }
    };
    view! {
        <main class="tool board">
            <h1>"What holds, at our scale"</h1>
            <p class="lede">
                "Each verdict here is about our small reconstruction of a method, not about the paper's own experiments. "
                "A claim holds or fails when the 95% interval over seeds clears its threshold. Every row reruns in your browser."
            </p>
            {catalogue().iter().map(lab).collect_view()}
        </main>
    }
    .into_any()
}
