//! `<body data-state>` for a page that holds several runs.

use leptos::prelude::*;
use safelab_page::browser;

#[derive(Clone, Copy)]
struct States(RwSignal<Vec<RwSignal<&'static str>>>);

pub fn install() {
    let states = RwSignal::<Vec<RwSignal<&'static str>>>::default();
    provide_context(States(states));
    Effect::new(move || {
        let now: Vec<&str> = states.get().iter().filter_map(RwSignal::try_get).collect();
        browser::set_state(
            ["running", "error"].into_iter().find(|state| now.contains(state)).unwrap_or("done"),
        );
    });
}

/// Counts one more state, for as long as the calling component lives.
pub fn report(state: impl Fn() -> &'static str + Send + Sync + 'static) {
    let (States(states), signal) = (expect_context(), RwSignal::new(untrack(&state)));
    Effect::new(move || signal.set(state()));
    states.write().push(signal);
    on_cleanup(move || _ = states.try_update(|states| states.retain(|other| *other != signal)));
}
