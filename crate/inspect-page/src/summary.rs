//! The run's scores, the settings that move them, the benchmark's overview and the paper's claims.

use leptos::prelude::*;
use safelab_inspect::Kind;
use safelab_inspect::screen::{Card, Control, Summary};

use crate::state::State;

const CARDS_IN_VIEW: usize = 6;

/// A part of the summary that redraws only when it changes, so that a control keeps its focus.
pub fn part<T: PartialEq + Send + Sync + 'static>(state: State, pick: fn(&Summary) -> T) -> Memo<T> {
    Memo::new(move |_| pick(&state.summary.read()))
}

/// A menu for one key of the link. `none` names the empty choice, where there is one.
#[component]
pub fn Menu(
    state: State,
    key: String,
    label: String,
    options: Signal<Vec<String>>,
    #[prop(optional)] none: &'static str,
) -> impl IntoView {
    let key = StoredValue::new(key);
    let option = move |value: String| {
        let text = match value.strip_prefix('-').filter(|_| key.get_value() == "sort") {
            Some(column) => format!("{column}, falling"),
            None if value.is_empty() => none.into(),
            None => value.clone(),
        };
        let own = value.clone();
        view! { <option value=value prop:selected=move || state.get(&key.get_value()) == own>{text}</option> }
    };
    view! {
        <label class="field">
            <span>{label}</span>
            <select name=key.get_value() on:change=move |event| state.set(&key.get_value(), &event_target_value(&event))>
                {move || options.get().into_iter().map(option).collect_view()}
            </select>
        </label>
    }
}

pub fn or_none(options: impl IntoIterator<Item = String>) -> Vec<String> {
    [String::new()].into_iter().chain(options).collect()
}

fn control(state: State, Control { key, label, default, kind }: Control) -> AnyView {
    let (name, default) = (StoredValue::new(key.clone()), StoredValue::new(default));
    let value = move || {
        Some(state.get(&name.get_value())).filter(|value| !value.is_empty()).unwrap_or(default.get_value())
    };
    let set = move |event| state.set(&name.get_value(), &event_target_value(&event));
    match kind {
        Kind::Choice(options) => view! { <Menu state key label options=Signal::stored(options) none="automatic" /> }.into_any(),
        Kind::Number([least, most, step]) => view! {
            <label class="field">
                <span>{label} " " <b>{value}</b></span>
                <input type="range" name=key min=least max=most step=step prop:value=value on:input=set />
            </label>
        }
        .into_any(),
        Kind::Text | Kind::Column => view! { <label class="field long"><span>{label}</span><input name=key prop:value=value on:change=set /></label> }.into_any(),
    }
}

fn card(state: State, Card { id, name, help, value, interval, filter, check, .. }: Card) -> impl IntoView {
    let own = filter.clone();
    let is_active = Memo::new(move |_| !own.is_empty() && state.get("q") == own);
    let toggle = move |_| {
        state.set("q", if is_active.get() { "" } else { &filter });
        state.set("item", "");
        state.host().reveal("instances");
    };
    view! {
        <button class="score" data-score=id title=help aria-pressed=move || is_active.get().to_string() on:click=toggle>
            <span>{name}</span>
            <b>{value}</b>
            <small>{interval}</small>
            {check.map(|(tone, text)| view! { <small class=format!("check {}", tone.class())>{text}</small> })}
        </button>
    }
}

#[component]
fn Cards(state: State) -> impl IntoView {
    let (cards, notes) =
        (part(state, |summary| summary.cards.clone()), part(state, |summary| summary.notes.clone()));
    let some = move |in_view: bool| {
        let mut defined = 0;
        let is_in_view = move |(index, card): &(usize, Card)| {
            defined += usize::from(card.is_defined);
            // A score that differs from the file's is never folded away.
            let differs = card.check.as_ref().is_some_and(|check| check.0.class() == "bad");
            (*index == 0 || differs || card.is_defined && defined <= CARDS_IN_VIEW) == in_view
        };
        cards
            .get()
            .into_iter()
            .enumerate()
            .filter(is_in_view)
            .map(|(_, each)| card(state, each))
            .collect_view()
    };
    let define = |card: Card| view! { <dt>{card.name}</dt><dd>{card.help}</dd> };
    view! {
        <div class="scores">{move || some(true)}</div>
        <ul class="counted">{move || notes.get().into_iter().map(|note| view! { <li>{note}</li> }).collect_view()}</ul>
        <details>
            <summary>"The other scores, and what each means"</summary>
            <div class="scores">{move || some(false)}</div>
            <p class="help">"Under each score is its 95% interval over tasks. Choose a score to list the instances behind it."</p>
            <dl>{move || cards.get().into_iter().map(define).collect_view()}</dl>
        </details>
    }
}

#[component]
pub fn Scores(state: State) -> impl IntoView {
    let (runs, rivals) =
        (part(state, |summary| summary.runs.clone()), part(state, |summary| or_none(summary.rivals.clone())));
    let (controls, overview) =
        (part(state, |summary| summary.controls.clone()), part(state, |summary| summary.overview.clone()));
    let claims = part(state, |summary| summary.claims.clone());
    let claims_list = move || {
        let items = claims.get().into_iter().map(|claim| view! {
            <li>
                <span class=format!("badge {}", claim.verdict.word().replace(' ', "-"))>{claim.verdict.word()}</span>
                <div><p class="claim">{claim.text}</p><p class="evidence">{claim.evidence}</p></div>
            </li>
        });
        items.collect_view()
    };
    view! {
        <section class="card">
            <div class="fields">
                <Menu state key="run".into() label="Run".into() options=runs.into() />
                <Show when=move || { rivals.read().len() > 1 }>
                    <Menu state key="against".into() label="Compare with".into() options=rivals.into() none="nothing" />
                </Show>
                {move || controls.get().into_iter().map(|each| control(state, each)).collect_view()}
            </div>
            <Cards state />
        </section>
        <section class="card blocks" hidden=move || overview.read().is_empty()>
            <h2 class="unseen">"Overview"</h2>
            <div inner_html=move || overview.get()></div>
        </section>
        <section class="claims" hidden=move || claims.read().is_empty()>
            <h2>"Do the paper's findings hold on these runs?"</h2>
            <ul>{claims_list}</ul>
        </section>
    }
}
