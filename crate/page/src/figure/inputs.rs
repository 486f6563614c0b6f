//! The inputs that a figure brings with it. Their elements outlive each new figure, so a drag is not broken.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use safelab_figure::{Control, Figure};

use super::clock::PlayButton;
use crate::session::Session;

const PLAY_STEP: Duration = Duration::from_millis(70);

fn identity(control: &Control) -> (String, String) {
    let (Control::Scrubber { key, label, .. }
    | Control::Choice { key, label, .. }
    | Control::Dial { key, label, .. }
    | Control::Moves { key, label, .. }) = control;
    (key.clone(), label.clone())
}

#[component]
pub fn Inputs(session: Session, figure: RwSignal<Arc<Figure>>) -> impl IntoView {
    let input = move |first: Control| {
        let (key, label) = identity(&first);
        let (wanted, key) = (identity(&first), StoredValue::new(key));
        let find = move || figure.read().controls.iter().find(|control| identity(control) == wanted).cloned();
        let control = Memo::new(move |_| find());
        match first {
            Control::Scrubber { .. } => scrubber(session, key, label, control).into_any(),
            Control::Choice { .. } => choice(session, key, label, control).into_any(),
            Control::Dial { .. } => dial(session, key, label, control).into_any(),
            Control::Moves { .. } => moves(session, key, label, control).into_any(),
        }
    };
    let identities = Memo::new(move |_| figure.read().controls.iter().map(identity).collect::<Vec<_>>());
    move || {
        // Rebuilt only when the set of inputs changes. A memo must be read before it can notify.
        identities.with(|_| ());
        let controls = figure.read_untracked().controls.clone();
        untrack(|| controls.into_iter().map(input).collect_view())
    }
}

fn scrubber(
    session: Session,
    key: StoredValue<String>,
    label: String,
    control: Memo<Option<Control>>,
) -> impl IntoView {
    let parts = Memo::new(move |_| match control.get() {
        Some(Control::Scrubber { value, last, readout, .. }) => (value, last, readout),
        _ => Default::default(),
    });
    let last = move || parts.read().1;
    // The view key leads and the figure follows, so the thumb never jumps back.
    let step =
        move || session.experiment.read().view_step(&key.read_value(), last()).unwrap_or(parts.read().0);
    let go = move |step: u32| session.set_view(&key.read_value(), step.to_string());
    let playing = RwSignal::new(false);
    Effect::new(move || {
        if !playing.get() {
            return;
        }
        if untrack(|| step() == last()) {
            go(0);
        }
        let advance = move || if step() < last() { go(step() + 1) } else { playing.set(false) };
        if let Ok(timer) = set_interval_with_handle(advance, PLAY_STEP) {
            on_cleanup(move || timer.clear());
        }
    });
    let jump = move |step| {
        playing.set(false);
        go(step);
    };
    let name = label.to_ascii_lowercase();
    view! {
        <div class="input">
            <PlayButton playing what=format!("through each {name}") />
            <label><span>{label}</span> <input type="range" min="0" max=last prop:value=step on:input=move |event| jump(event_target_value(&event).parse().unwrap_or(0)) /></label>
            <button class="icon" aria-label=format!("Previous {name}") on:click=move |_| jump(step().saturating_sub(1))>"‹"</button>
            <button class="icon" aria-label=format!("Next {name}") on:click=move |_| jump((step() + 1).min(last()))>"›"</button>
            <span class="readout">{move || parts.get().2}</span>
        </div>
    }
}

fn choice(
    session: Session,
    key: StoredValue<String>,
    label: String,
    control: Memo<Option<Control>>,
) -> impl IntoView {
    let options = move || {
        let Control::Choice { value, options, .. } = control.get()? else { return None };
        let option = |(id, name): (String, String)| view! { <option prop:selected=id == value value=id.clone()>{name}</option> };
        Some(options.into_iter().map(option).collect_view())
    };
    view! {
        <div class="input choice">
            <label><span>{label}</span> <select on:change=move |event| session.set_view(&key.read_value(), event_target_value(&event))>{options}</select></label>
        </div>
    }
}

fn dial(
    session: Session,
    key: StoredValue<String>,
    label: String,
    control: Memo<Option<Control>>,
) -> impl IntoView {
    let parts = Memo::new(move |_| match control.get() {
        Some(Control::Dial { readout, nearest, stops, .. }) => (readout, nearest, stops),
        _ => Default::default(),
    });
    let turn = move |event| {
        let index: usize = event_target_value(&event).parse().unwrap_or(0);
        if let Some(stop) = parts.read_untracked().2.get(index) {
            _ = session.set(&key.read_value(), &stop.setting.to_string());
        }
    };
    // The setting leads here too, when it sits on a stop.
    let position = move || {
        let (setting, parts) = (session.experiment.read().number_or_auto(&key.read_value()), parts.read());
        parts.2.iter().position(|stop| Some(stop.setting) == setting).unwrap_or(parts.1 as usize)
    };
    view! {
        <div class="input dial">
            <label><span>{label}</span> <input type="range" disabled=!session.may_change(&key.read_value()) min="0" max=move || parts.read().2.len().saturating_sub(1) aria-valuetext=move || parts.get().0 prop:value=position on:input=turn /></label>
            <span class="readout">{move || parts.get().0}</span>
        </div>
    }
}

fn moves(
    session: Session,
    key: StoredValue<String>,
    label: String,
    control: Memo<Option<Control>>,
) -> impl IntoView {
    let (options, most) = (
        Memo::new(move |_| match control.get() {
            Some(Control::Moves { options, .. }) => options,
            _ => Vec::new(),
        }),
        move || if let Some(Control::Moves { most, .. }) = *control.read() { most as usize } else { 0 },
    );
    // Read from the view key, so that a click which comes before the next figure is not lost.
    let played = move || -> Vec<String> {
        session.experiment.read().view_moves(&key.read_value()).take(most()).map(String::from).collect()
    };
    let play = move |moves: &[String]| session.set_view(&key.read_value(), moves.join(","));
    let button = move |(id, name): (String, String)| {
        let over = move || played().len() >= most();
        view! { <button disabled=over on:click=move |_| play(&[played(), vec![id.clone()]].concat())>{name}</button> }
    };
    let undo = move |_| play(played().split_last().map_or(&[], |(_, earlier)| earlier));
    let unplayed = move || played().is_empty();
    view! {
        <div class="input moves" role="group" aria-label=label.clone()>
            <span>{label.clone()}</span>
            {move || options.get().into_iter().map(button).collect_view()}
            <button class="quiet" disabled=unplayed on:click=undo>"Undo"</button>
            <button class="quiet" disabled=unplayed on:click=move |_| play(&[])>"Start again"</button>
        </div>
    }
}
