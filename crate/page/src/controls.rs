//! A control for each setting, from its declaration.

use leptos::prelude::*;
use safelab_experiment::{Error, Experiment, Kind, MethodSpec, Range, SettingSpec};
use safelab_figure::{Ink, Mark, svg};

use crate::browser;
use crate::files::DataFiles;
use crate::session::Session;
use crate::share::Share;

#[component]
pub fn Controls(session: Session) -> impl IntoView {
    let group = move |prominent: bool| {
        let settings = session
            .spec
            .settings
            .iter()
            .filter(|setting| setting.prominent == prominent && setting.key != "methods");
        settings.map(|setting| view! { <Setting session setting /> }).collect_view()
    };
    view! {
        <div class="controls">
            {group(true)}
            <Methods session />
            {session.spec.data.as_deref().map(|help| view! { <DataFiles session help /> })}
            <details>
                <summary>"All settings"</summary>
                {group(false)}
            </details>
            <Share session />
        </div>
    }
}

/// Loads a preset, keeping the visitor's own choices of what to run and where.
fn load_preset(experiment: &mut Experiment, id: &str) -> Result<(), Error> {
    let old = Experiment::preset(experiment.spec, experiment.text("preset"))?;
    let mut new = Experiment::preset(experiment.spec, id)?;
    for key in ["methods", "seed", "backend"].into_iter().filter(|key| experiment.text(key) != old.text(key))
    {
        new.set(key, experiment.text(key))?;
    }
    new.view = std::mem::take(&mut experiment.view);
    new.record = experiment.record.take();
    *experiment = new;
    Ok(())
}

#[component]
pub fn Setting(session: Session, setting: &'static SettingSpec) -> impl IntoView {
    let value = Memo::new(move |_| session.experiment.read().text(&setting.key).to_owned());
    let problem = RwSignal::new(None);
    Effect::new(move || {
        value.with(|_| ());
        problem.set(None);
    });
    let set = move |text: String| {
        let result = match setting.key.as_str() {
            "preset" => session.edit(|experiment| load_preset(experiment, &text)),
            key => session.set(key, &text),
        };
        problem.set(result.err());
    };
    let typed = move |class: &'static str| {
        view! { <input class=class name=setting.key.as_str() autocomplete="off" spellcheck="false" prop:value=value on:change=move |event| set(event_target_value(&event)) /> }
    };
    let (field, slider) = match &setting.kind {
        Kind::Number(range) => (typed("number").into_any(), Some(slider(setting, range, value, set))),
        Kind::Choice(options) => {
            let option = |(id, name): &'static (String, String)| view! { <option value=id.as_str() prop:selected=move || *value.read() == *id>{name.as_str()}</option> };
            let field = view! { <select name=setting.key.as_str() on:change=move |event| set(event_target_value(&event))>{options.iter().map(option).collect_view()}</select> };
            (field.into_any(), None)
        }
        Kind::Several(_) | Kind::Text => (typed("text").into_any(), None),
    };
    view! {
        <div class="setting" hidden=move || !session.experiment.read().uses(&setting.key) title=setting.help.as_str()>
            <label><span>{setting.label.as_str()}</span> {field}</label>
            {slider}
            {(!setting.prominent).then(|| view! { <p class="help">{setting.help.as_str()}</p> })}
            {move || problem.get().map(|error| view! { <p class="refusal" role="alert">{browser::sentence(&error)}</p> })}
        </div>
    }
}

/// Rounds away the noise of binary arithmetic, and of a pointer, so that links stay short.
pub fn tidy(value: f64, digits: usize) -> String {
    format!("{value:.*e}", digits - 1)
}

fn slider(
    setting: &'static SettingSpec,
    range: &'static Range,
    value: Memo<String>,
    set: impl Fn(String) + Copy + 'static,
) -> impl IntoView {
    let [low, high] = range.slider;
    let position = move |value: f64| {
        let value = value.clamp(low, high);
        (if range.log { libm::log(value / low) / libm::log(range.step) } else { (value - low) / range.step })
            .round()
    };
    let slide = move |event| {
        let steps: f64 = event_target_value(&event).parse().unwrap_or(0.0);
        let value = (if range.log { low * libm::pow(range.step, steps) } else { low + range.step * steps })
            .clamp(low, high);
        set(match (range.whole, range.log) {
            (true, _) => value.round().to_string(),
            (false, true) => tidy(value, 3),
            (false, false) => format!("{value:.9}"),
        });
    };
    let auto = range.auto.then(|| {
        let toggle = move |event| set(if event_target_checked(&event) { "auto".into() } else { tidy(if range.log { (low * high).sqrt() } else { (low + high) / 2.0 }, 2) });
        view! { <label class="check"><input type="checkbox" prop:checked=move || value.get() == "auto" on:change=toggle /> "auto"</label> }
    });
    view! {
        <div class="slider">
            <input type="range" aria-label=setting.label.as_str() aria-valuetext=value min="0" max=position(high)
                prop:value=move || value.get().parse().map_or(0.0, position) on:input=slide />
            {auto}
        </div>
    }
}

#[component]
pub fn Methods(session: Session) -> impl IntoView {
    let theme = browser::theme();
    let chip = move |(method, ink): (&'static MethodSpec, Ink)| {
        let chosen = move || session.experiment.read().has_method(&method.id);
        let toggle = move |_| {
            let experiment = session.experiment.get_untracked();
            let ids = session.spec.methods.iter().map(|other| other.id.as_str());
            let kept: Vec<&str> = ids.filter(|&id| experiment.has_method(id) != (id == method.id)).collect();
            // The last method cannot be switched off.
            _ = session.set("methods", &kept.join(","));
        };
        view! {
            <button class="chip" aria-pressed=move || chosen().to_string() title=method.help.as_str() on:click=toggle>
                <span aria-hidden="true" inner_html=move || svg::swatch(&Mark::dots(ink, []).size(5.0), theme.get())></span>
                {method.name.as_str()}
            </button>
        }
    };
    view! {
        <fieldset class="methods">
            <legend>"Methods"</legend>
            {session.spec.methods.iter().zip((0..).map(Ink::Series)).map(chip).collect_view()}
        </fieldset>
    }
}
