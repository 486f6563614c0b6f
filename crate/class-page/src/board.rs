//! `#/claims`: every claim's verdict on every preset, as `./dev claims` found it.

use leptos::prelude::*;
use safelab_experiment::{BoardEntry, ClaimResult, ClaimSpec, Error, LabSpec, Verdict};
use safelab_page::{asset, catalogue};
use wasm_bindgen_futures::spawn_local;

use crate::{alert, source, state, title};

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
            .filter_map(|setting| {
                Some(format!(
                    "{} {}",
                    setting.key,
                    safelab_figure::number(experiment.number_or_auto(&setting.key)?)
                ))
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

/// A benchmark's title, the link to its sample, and its paper's claims as judged on that sample.
type Findings = (String, String, Vec<ClaimResult>);

fn benchmark((title, link, claims): Findings) -> impl IntoView {
    let claim = |ClaimResult { text, verdict, evidence, .. }| {
        let on_sample = format!(", where the verdict is “{}”. {evidence}", verdict.word());
        view! {
            <h3 class="claim">{text}</h3>
            <ul><li>
                <span class="badge">"needs your files"</span>
                <p class="evidence"><a href=format!("#/{link}")>"See the check on a synthetic sample"</a> {on_sample}</p>
            </li></ul>
        }
    };
    view! {
        <section class="claims">
            <h2>{title}</h2>
            <p class="help">"We have none of this paper's results, and invented ones test nothing. The inspector judges these claims on the runs that you load."</p>
            {claims.into_iter().map(claim).collect_view()}
        </section>
    }
}

pub fn page() -> AnyView {
    title("Claims board");
    let board: Vec<BoardEntry> =
        serde_json::from_str(include_str!("../../labs/claims.json")).expect("./dev claims writes this file");
    let findings = RwSignal::new(None::<Result<Vec<Findings>, Error>>);
    state::report(move || if findings.read().is_some() { "done" } else { "running" });
    spawn_local(async move {
        let text = source::fetch(&asset("findings.json")).await;
        findings
            .try_set(Some(text.map(|text| serde_json::from_str(&text).expect("the build writes this file"))));
    });
    let benchmarks = |findings: Result<Vec<Findings>, Error>| match findings {
        Ok(findings) => findings.into_iter().map(benchmark).collect_view().into_any(),
        Err(error) => alert(error).into_any(),
    };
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
            {move || findings.get().map(benchmarks)}
        </main>
    }
    .into_any()
}
