//! The lab's pictures.

mod chart;
mod episodes;
mod group;
mod play;
mod results;

pub use episodes::{episodes, export};
pub use group::group;
pub use play::play;
pub use results::{results, training};
use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::Control;

use crate::methods::recipe;
use crate::program::{Pool, Task};
use crate::training::{Learner, train};

/// With this many lines under suspicion, trying every edit would take more than the usual budget.
const MANY_LINES: usize = 4;

/// A method's learner on the first seed.
async fn learner(run: &Run<'_>, method: &str) -> Result<Learner, Error> {
    Ok(train(run, &[recipe(run.experiment, method, run.experiment.whole("seed"))], &|_| ()).await?.remove(0))
}

/// The test task that a view key names, or else the first that leaves many lines under suspicion.
/// `skip` passes over so many of those.
fn viewed_task(experiment: &Experiment, key: &str, skip: usize) -> (u32, Control) {
    let last = experiment.whole("tasks") - 1;
    let is_telling = |&index: &u32| {
        let task = Task::new(experiment.whole("seed"), Pool::Test, index);
        task.clues(None).open_lines() >= MANY_LINES
    };
    let value =
        experiment.view_step(key, last).or_else(|| (0..=last).filter(is_telling).nth(skip)).unwrap_or(0);
    (value, Control::scrubber(key, "Task", value, last, (value + 1).to_string()))
}
