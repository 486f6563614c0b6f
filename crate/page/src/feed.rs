//! A stream of requests in which the newest wins.
//!
//! During a drag, the request under way is allowed to show one picture before the newest one starts.
//! Cancelling it at once would show nothing until the drag ended.

use std::time::Duration;

use leptos::prelude::*;
use safelab_experiment::protocol::{Reply, Request};

use crate::compute::{self, Ticket};

/// How long a request may hold up the next one without showing anything.
const PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
struct State {
    running: Option<Ticket>,
    /// Counts the requests started, to tell a timer that its own has been replaced.
    generation: u32,
    may_yield: bool,
    next: Option<Request>,
}

#[derive(Clone, Copy)]
pub struct Feed {
    lab: &'static str,
    state: StoredValue<State, LocalStorage>,
    /// Takes each reply, and whether it answers the newest request.
    listener: Callback<(Reply, bool)>,
    pub busy: RwSignal<bool>,
}

impl Feed {
    pub fn new(lab: &'static str, listener: impl Fn(Reply, bool) + Send + Sync + 'static) -> Self {
        let listener = Callback::new(move |(reply, newest)| listener(reply, newest));
        Self { lab, state: StoredValue::new_local(State::default()), listener, busy: RwSignal::new(false) }
    }

    pub fn request(self, request: Request) {
        self.state.write_value().next = Some(request);
        self.advance();
    }

    pub fn stop(self) {
        self.state.update_value(|state| (state.running, state.next) = (None, None));
        self.advance();
    }

    fn advance(self) {
        let mut state = self.state.write_value();
        if (state.running.is_none() || state.may_yield)
            && let Some(request) = state.next.take()
        {
            state.running = None;
            state.running = Some(compute::start(self.lab, request, move |reply| self.receive(reply)));
            (state.generation, state.may_yield) = (state.generation + 1, false);
            let generation = state.generation;
            set_timeout(move || self.lose_patience(generation), PATIENCE);
        }
        if self.busy.get_untracked() != state.running.is_some() {
            self.busy.set(state.running.is_some());
        }
    }

    fn lose_patience(self, generation: u32) {
        if self.state.try_with_value(|state| state.generation) == Some(generation) {
            self.state.write_value().may_yield = true;
            self.advance();
        }
    }

    fn receive(self, reply: Reply) {
        let mut state = self.state.write_value();
        match reply {
            Reply::Progress(_) => {}
            Reply::Preview(_) => state.may_yield = true,
            _ => state.running = None,
        }
        let newest = state.next.is_none();
        drop(state);
        self.listener.run((reply, newest));
        self.advance();
    }
}
