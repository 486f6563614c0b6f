//! Keeps a run and the scenes beside it from doing the same work at the same time.

use std::cell::RefCell;

use futures::channel::oneshot::{self, Receiver};
use safelab_experiment::protocol::encode;
use serde::Serialize;

thread_local! {
    /// For each subject, a channel that closes when the last in line has finished.
    static LINES: RefCell<Vec<(Vec<u8>, Receiver<()>)>> = const { RefCell::new(Vec::new()) };
}

/// Waits for whoever is working on the same `subject`, so that `work` finds their result in the cache.
pub async fn in_turn<T>(subject: &impl Serialize, work: impl Future<Output = T>) -> T {
    let (_working, finished) = oneshot::channel();
    if let Some(ahead) = join_line(encode(subject), finished) {
        _ = ahead.await;
    }
    work.await
}

fn join_line(subject: Vec<u8>, finished: Receiver<()>) -> Option<Receiver<()>> {
    LINES.with_borrow_mut(|lines| {
        lines.retain_mut(|(_, last)| last.try_recv().is_ok());
        let ahead = lines.iter().position(|(other, _)| *other == subject).map(|place| lines.remove(place).1);
        lines.push((subject, finished));
        ahead
    })
}
