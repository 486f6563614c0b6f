//! Keeps a run and the scenes beside it from doing the same work at the same time.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use futures::lock::Mutex;
use safelab_experiment::protocol::encode;
use serde::Serialize;

type Turn = Mutex<()>;

thread_local! {
    static TURNS: RefCell<Vec<(Vec<u8>, Weak<Turn>)>> = const { RefCell::new(Vec::new()) };
}

/// Waits for whoever is working on the same `subject`, so that `work` finds their result in the cache.
pub async fn in_turn<T>(subject: &impl Serialize, work: impl Future<Output = T>) -> T {
    let turn = turn_for(encode(subject));
    let _held = turn.lock().await;
    work.await
}

fn turn_for(subject: Vec<u8>) -> Rc<Turn> {
    TURNS.with_borrow_mut(|turns| {
        turns.retain(|(_, turn)| turn.strong_count() > 0);
        let known = turns.iter().find(|(other, _)| *other == subject).and_then(|(_, turn)| turn.upgrade());
        known.unwrap_or_else(|| {
            let turn = Rc::default();
            turns.push((subject, Rc::downgrade(&turn)));
            turn
        })
    })
}
