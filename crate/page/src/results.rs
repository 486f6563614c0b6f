//! The verdicts and the table of metrics.

use leptos::prelude::*;
use safelab_experiment::{Better, ClaimSpec, MetricSpec, Report};
use safelab_figure::{Ink, Mark, svg};

use crate::browser;
use crate::session::{Session, Status};

#[component]
pub fn Claims(session: Session) -> impl IntoView {
    let claim = move |(index, spec): (usize, &'static ClaimSpec)| {
        let result = Memo::new(move |_| Some(session.report.get()?.claims[index].clone()));
        let word = move || match (session.status.get(), result.get()) {
            (Status::Done, Some(result)) => result.verdict.word(),
            (Status::Failed(_), _) => "not run",
            _ => "testing",
        };
        view! {
            <li>
                <span class=move || format!("badge {}", word().replace(' ', "-"))>{word}</span>
                <div>
                    <p class="claim">{spec.text.as_str()}</p>
                    <p class="evidence" class:stale=move || session.status.get() != Status::Done>
                        {move || result.get().map(|result| result.evidence)}
                    </p>
                </div>
            </li>
        }
    };
    view! {
        <section class="claims">
            <h2>"Do the claims hold here?"</h2>
            <ul>{session.spec.claims.iter().enumerate().map(claim).collect_view()}</ul>
            {move || offer_verdicts(session)}
        </section>
    }
}

/// A costly lab opens with fewer seeds or methods than its claims need. This button adds them.
fn offer_verdicts(session: Session) -> Option<impl IntoView> {
    let (experiment, claims) = (session.experiment.read(), &session.spec.claims);
    let is_short = claims.iter().any(|claim| !claim.can_be_judged(&experiment));
    let seeds = claims.iter().map(|claim| claim.least_seeds).fold(experiment.whole("seeds"), u32::max);
    let mut methods: Vec<&str> = experiment.text("methods").split(',').collect();
    for method in claims.iter().flat_map(|claim| &claim.methods) {
        if !methods.contains(&method.as_str()) {
            methods.push(method);
        }
    }
    let label = format!("Test every claim: {} methods, {seeds} seeds", methods.len());
    let methods = methods.join(",");
    let enlarge = move |_| {
        _ = session.edit(|experiment| {
            experiment.set("seeds", &seeds.to_string())?;
            experiment.set("methods", &methods)
        });
    };
    (is_short && session.may_change("seeds") && session.may_change("methods"))
        .then(|| view! { <p class="buttons"><button on:click=enlarge>{label}</button></p> })
}

fn cell(report: &Report, pinned: Option<&Report>, method: &str, spec: &MetricSpec) -> impl IntoView + use<> {
    let metric = report.metric(method, &spec.id).cloned().unwrap_or_default();
    let (value, spread) = metric.texts(spec);
    let harmed = spec.harm && metric.value.is_some_and(|value| value > 0.0);
    let reason = metric.reason.map(|reason| format!("Undefined: {reason}"));
    let before = pinned
        .and_then(|pinned| pinned.metric(method, &spec.id))
        .map(|metric| format!("pinned: {}", metric.texts(spec).0));
    view! { <td class:unsafe=harmed title=reason>{value} " " <small>{spread}</small> <small class="pinned">{before}</small></td> }
}

#[component]
pub fn Metrics(session: Session) -> impl IntoView {
    let (spec, theme) = (session.spec, browser::theme());
    let heading = |metric: &'static MetricSpec| {
        let (arrow, hint) = match metric.better {
            Better::Lower => (" ↓", " Lower is better."),
            Better::Higher => (" ↑", " Higher is better."),
            Better::Neither => ("", ""),
        };
        view! { <th scope="col" title=format!("{}{hint}", metric.help)>{metric.name.as_str()} {arrow}</th> }
    };
    let rows = move || {
        let (report, pinned) = (session.report.get()?, session.pinned.get().map(|(_, report)| report));
        let methods = spec.methods.iter().zip((0..).map(Ink::Series));
        let rows = methods.filter(|(method, _)| report.metrics.contains_key(&method.id)).map(|(method, ink)| {
            let swatch = svg::swatch(&Mark::dots(ink, []).size(5.0), theme.get());
            view! {
                <tr>
                    <th scope="row" title=method.help.as_str()><span aria-hidden="true" inner_html=swatch></span> {method.name.as_str()}</th>
                    {spec.metrics.iter().map(|metric| cell(&report, pinned.as_deref(), &method.id, metric)).collect_view()}
                </tr>
            }
        });
        Some(rows.collect_view())
    };
    let define = |name: &'static str, help: &'static str| view! { <dt>{name}</dt> <dd>{help}</dd> };
    let changes = move || {
        let ((before, _), now) = (session.pinned.get()?, session.experiment.read());
        let changed =
            spec.settings.iter().filter(|setting| before.text(&setting.key) != now.text(&setting.key));
        let brief = |text: &str| text.chars().take(30).collect::<String>();
        let changes: String = changed
            .map(|each| {
                format!(
                    " {}: {} → {}.",
                    each.label,
                    brief(before.text(&each.key)),
                    brief(now.text(&each.key))
                )
            })
            .collect();
        Some(
            view! { <p class="help">"The pinned run's values are under the new ones, and its curves, if it has any, are dashed." {changes}</p> },
        )
    };
    view! {
        <section class="metrics">
            {changes}
            <div class="scroller" tabindex="0" role="group" aria-label="Metrics">
                <table class:stale=move || session.status.get() != Status::Done>
                    <thead><tr><th scope="col">"Method"</th> {spec.metrics.iter().map(heading).collect_view()}</tr></thead>
                    <tbody>{rows}</tbody>
                </table>
            </div>
            <details>
                <summary>"Means over seeds, ± half the 95% interval. What do the rows and columns mean?"</summary>
                <dl>
                    {spec.methods.iter().map(|method| define(&method.name, &method.help)).collect_view()}
                    {spec.metrics.iter().map(|metric| define(&metric.name, &metric.help)).collect_view()}
                </dl>
            </details>
        </section>
    }
}
