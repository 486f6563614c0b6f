//! Hands stages to the computing workers.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use futures::channel::oneshot;
use safelab_engine::{Job, Pool, Task};
use safelab_experiment::Error;
use serde::{Deserialize, Serialize};
use web_sys::MessagePort;

use crate::port;

/// What a stage gave, on its way back.
#[derive(Serialize, Deserialize)]
pub struct Output(#[serde(with = "safelab_numerics::packed")] pub Vec<u8>);

type Answer = oneshot::Sender<Result<Vec<u8>, Error>>;

struct Queue {
    waiting: VecDeque<(Job, Answer)>,
    /// Each worker, and who is waiting for the jobs that it holds.
    workers: Vec<(MessagePort, VecDeque<Answer>)>,
}

impl Queue {
    fn feed(&mut self) {
        loop {
            // A second job hides the trip between workers, but the last few go only to whoever is idle.
            let depth = if self.waiting.len() > self.workers.len() { 2 } else { 1 };
            let idlest = self.workers.iter_mut().min_by_key(|(_, held)| held.len());
            let Some((worker, held)) = idlest.filter(|(_, held)| held.len() < depth) else { return };
            let Some((job, answer)) = self.waiting.pop_front() else { return };
            if !answer.is_canceled() {
                port::send(worker, &job);
                held.push_back(answer);
            }
        }
    }
}

pub struct Workers(Rc<RefCell<Queue>>);

impl Workers {
    pub fn new(ports: Vec<MessagePort>) -> Self {
        let workers = ports.iter().map(|port| (port.clone(), VecDeque::new())).collect();
        let queue = Rc::new(RefCell::new(Queue { waiting: VecDeque::new(), workers }));
        for (index, worker) in ports.iter().enumerate() {
            let queue = queue.clone();
            port::listen(worker, move |output: Result<Output, Error>| {
                let mut queue = queue.borrow_mut();
                if let Some(answer) = queue.workers[index].1.pop_front() {
                    // Nobody is listening if the run was cancelled.
                    _ = answer.send(output.map(|output| output.0));
                }
                queue.feed();
            });
        }
        Self(queue)
    }
}

impl Pool for Workers {
    fn workers(&self) -> usize {
        self.0.borrow().workers.len()
    }

    fn compute(&self, jobs: Vec<Job>, urgent: bool) -> Task<'_, Vec<Vec<u8>>> {
        let (answers, outputs): (Vec<_>, Vec<_>) = jobs.iter().map(|_| oneshot::channel()).unzip();
        let mut queue = self.0.borrow_mut();
        queue.waiting.extend(jobs.into_iter().zip(answers));
        if urgent {
            queue.waiting.rotate_right(outputs.len());
        }
        queue.feed();
        Box::pin(async move {
            let mut results = Vec::new();
            for output in outputs {
                results.push(output.await.map_err(|_| Error::Cancelled)??);
            }
            Ok(results)
        })
    }
}
