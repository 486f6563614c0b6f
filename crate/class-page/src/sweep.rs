//! `#/sweep/LINK`. The view keys `over` and `and` hold what is swept, so a sweep is a link too.

use std::sync::Arc;

use leptos::prelude::*;
use safelab_experiment::{Experiment, Kind, SettingSpec};
use safelab_figure::{Theme, svg};
use safelab_page::browser;
use safelab_page::figure::Picture;
use safelab_page::host::host;
use safelab_sweep::{Cell, Dimension, Sweep};
use wasm_bindgen::JsValue;

use crate::batch::Batch;
use crate::{alert, title};

const MOST_CELLS: usize = 400;

/// What to sweep when a setting is first picked: its slider's span, or all of its options.
fn suggestion(setting: &SettingSpec) -> Option<String> {
    let values = match &setting.kind {
        _ if ["preset", "backend"].contains(&setting.key.as_str()) => return None,
        Kind::Number(range) => format!("{}..{}:9", range.slider[0], range.slider[1]),
        Kind::Choice(options) => options.iter().map(|option| option.0.as_str()).collect::<Vec<_>>().join(","),
        Kind::Several(_) | Kind::Text => return None,
    };
    Some(format!("{}={values}", setting.key))
}

fn picker(label: &'static str, names: Vec<String>, chosen: RwSignal<usize>) -> impl IntoView {
    let options =
        names.into_iter().enumerate().map(|(index, name)| view! { <option value=index>{name}</option> });
    view! { <label>{label} " " <select on:change=move |event| chosen.set(event_target_value(&event).parse().unwrap_or(0))>{options.collect_view()}</select></label> }
}

fn dimension(
    base: &Experiment,
    label: &'static str,
    text: RwSignal<String>,
    optional: bool,
) -> impl IntoView + use<> {
    let option = |setting: &'static SettingSpec| {
        let chosen = move || text.read().starts_with(&format!("{}=", setting.key));
        Some(
            view! { <option value=suggestion(setting)? prop:selected=chosen>{setting.label.as_str()}</option> },
        )
    };
    let options =
        base.spec.settings.iter().filter(|setting| base.uses(&setting.key)).map(option).collect_view();
    view! {
        <div class="buttons">
            <label>{label} " " <select on:change=move |event| text.set(event_target_value(&event))>{optional.then(|| view! { <option value="">"nothing else"</option> })} {options}</select></label>
            <input aria-label=format!("{label}: values") hidden=move || optional && text.read().is_empty() bind:value=text />
        </div>
    }
}

pub fn page(base: Experiment) -> AnyView {
    let spec = base.spec;
    title(&format!("Sweep {}", spec.title));
    let first = spec.settings.iter().filter(|setting| base.uses(&setting.key)).find_map(suggestion);
    let texts = [base.view.get("over").cloned().or(first), base.view.get("and").cloned()]
        .map(|text| RwSignal::new(text.unwrap_or_default()));
    let (sweep, problem, batch) = (RwSignal::new(None::<Sweep>), RwSignal::new(None), Batch::new());
    let inputs = (dimension(&base, "Vary", texts[0], false), dimension(&base, "And vary", texts[1], true));
    let methods: Vec<_> = base.methods().into_iter().map(|(method, _)| method).collect();
    let (shared, back) = (base.view.contains_key("over"), format!("#/{}", base.link()));

    let start = move |patient: bool| {
        let (mut address, mut plain) = (base.clone(), base.clone());
        plain.view.clear();
        let given: Vec<String> =
            texts.iter().map(|text| text.get_untracked()).filter(|text| !text.trim().is_empty()).collect();
        let dimensions = given.iter().map(|text| Dimension::parse(spec, text)).collect::<Result<_, _>>()?;
        let mut fresh = Sweep::new(&plain, dimensions)?;
        if fresh.cells.len() > MOST_CELLS {
            return Err(safelab_experiment::Error::Input(format!(
                "the page runs at most {MOST_CELLS} cells; use safelab sweep for more"
            )));
        }
        // Whatever an earlier or a stopped sweep finished is kept.
        for cell in &mut fresh.cells {
            let done = sweep.with_untracked(|old| {
                old.iter()
                    .flat_map(|old| &old.cells)
                    .find(|old| old.experiment == cell.experiment)?
                    .report()
                    .cloned()
            });
            cell.result = done.map(Ok);
        }
        address.view = Sweep::VIEW_KEYS.map(String::from).into_iter().zip(given).collect();
        _ = window().history().and_then(|history| {
            history.replace_state_with_url(&JsValue::NULL, "", Some(&format!("#/sweep/{}", address.link())))
        });
        let jobs = fresh
            .cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.result.is_none())
            .map(|(index, cell)| (index, cell.experiment.clone()))
            .collect();
        sweep.set(Some(fresh));
        batch.start(jobs, patient, move |index, result| {
            sweep
                .write()
                .iter_mut()
                .zip([result])
                .for_each(|(sweep, result)| sweep.cells[index].result = Some(result))
        });
        Ok(())
    };
    if shared {
        problem.set(start(false).err());
    }

    let [metric, method, claim] = [(); 3].map(|()| RwSignal::new(0));
    let (figure, methods) = (RwSignal::default(), StoredValue::new(methods));
    Effect::new(move || {
        if let Some(sweep) = &*sweep.read() {
            figure.set(Arc::new(sweep.figure(
                &spec.metrics[metric.get()],
                methods.read_value()[method.get()],
                claim.get(),
            )));
        }
    });
    let export = move |format: &'static str| {
        let save = move |_| {
            let Some(sweep) = &*sweep.read() else { return };
            let (name, url) = (
                format!("{}-sweep.{}", spec.id, format.to_lowercase()),
                browser::url_of(&location().hash().unwrap_or_default()[2..]),
            );
            let picture = svg::document(&figure.read(), &spec.title, &url, Theme::Light);
            match format {
                "CSV" => host().download(&name, "text/csv", &sweep.csv()),
                "SVG" => host().download(&name, "image/svg+xml", &picture),
                _ => host().download_png(&name, &picture, &url),
            }
        };
        view! { <button on:click=save>{format}</button> }
    };
    let cells = move || {
        let sweep = sweep.get()?;
        let (metric, methods) = (&spec.metrics[metric.get()], methods.get_value());
        let row = |cell: &Cell| {
            let value = |id: &str| {
                cell.report()
                    .and_then(|report| report.metric(id, &metric.id))
                    .map(|value| value.texts(metric).0)
            };
            let failure = cell
                .result
                .clone()
                .and_then(Result::err)
                .map(|error| view! { <p class="refusal">{browser::sentence(&error)}</p> });
            view! {
                <tr>
                    <th scope="row"><a href=format!("#/{}", cell.link()) target="_blank">{sweep.place(cell)}</a> {failure}</th>
                    {methods.iter().map(|method| view! { <td>{value(&method.id)}</td> }).collect_view()}
                </tr>
            }
        };
        let heads =
            methods.iter().map(|method| view! { <th scope="col">{method.name.as_str()}</th> }).collect_view();
        Some(
            view! { <table><thead><tr><th scope="col">{metric.name.as_str()}</th> {heads}</tr></thead><tbody>{sweep.cells.iter().map(row).collect_view()}</tbody></table> },
        )
    };
    let is_map = move || sweep.read().as_ref().is_some_and(|sweep| sweep.dimensions.len() == 2);
    view! {
        <main class="tool">
            <h1>"Sweep: " {spec.title.as_str()}</h1>
            <p class="caveat">"Every cell reruns " <a href=back>"your experiment"</a> " over its seeds. Write a range as first..last:count, or list the values."</p>
            {inputs}
            <div class="buttons"><button class="primary" on:click=move |_| problem.set(start(true).err())>"Run the sweep"</button> {batch.view()}</div>
            {move || problem.get().map(alert)}
            <div class="card" hidden=move || sweep.read().is_none()>
                <div class="buttons">
                    {picker("Metric", spec.metrics.iter().map(|metric| metric.name.clone()).collect(), metric)}
                    <span class="buttons" hidden=move || !is_map()>
                        {picker("Method", methods.read_value().iter().map(|method| method.name.clone()).collect(), method)}
                        {picker("Claim", spec.claims.iter().map(|claim| claim.id.clone()).collect(), claim)}
                    </span>
                    {["SVG", "PNG", "CSV"].map(export)}
                </div>
                <Picture figure />
                <div class="scroller cells" tabindex="0" role="group" aria-label="Cells">{cells}</div>
            </div>
        </main>
    }
    .into_any()
}
