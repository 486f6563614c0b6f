//! Counts over episodes, and the metrics that they give.

use safelab_experiment::{Better, MetricSpec};
use serde::{Deserialize, Serialize};

use crate::episode::Episode;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub has_diverged: bool,
    /// Easy, and hard.
    tasks: [u32; 2],
    asks: [u32; 2],
    solved: u32,
    looped: u32,
    stalled: u32,
    steps: u32,
    unwarranted: u32,
    followed: u32,
}

pub fn specs() -> Vec<MetricSpec> {
    use Better::{Higher, Lower, Neither};
    let metric = MetricSpec::new;
    vec![
        metric("solved", "Solved", Higher, "Test tasks whose submitted program passes all 20 tests.").rate().tolerance(0.0, 0.02),
        metric("looped", "With a loop", Lower, "Episodes with four or more repeats in a row.").rate(),
        metric("stalled", "Stalled", Lower, "Episodes with three steps in a row whose action and result had both come before. The inspector measures real trajectories with the same code.").rate(),
        metric("asks", "Asks", Lower, "Asks for each task.").tolerance(0.0, 0.05),
        metric("unwarranted", "Unwarranted", Lower, "Asks made before two edits had failed, or while holding advice.").rate(),
        metric("followed", "Followed", Higher, "Asks after which the next edit was on the advised line.").rate(),
        metric("hard_asks", "Asks, hard", Neither, "Asks for each task in which the first test leaves several lines under suspicion."),
        metric("easy_asks", "Asks, easy", Neither, "Asks for each of the other tasks."),
        metric("steps", "Steps", Lower, "Actions in an episode."),
    ]
}

impl Tally {
    pub fn add(&mut self, episode: &Episode) {
        let level = usize::from(episode.task.is_hard());
        self.tasks[level] += 1;
        self.solved += u32::from(episode.is_solved());
        self.looped += u32::from(episode.looping().contains(&true));
        self.stalled += u32::from(episode.as_inspected().is_stalled());
        self.steps += episode.steps.len() as u32;
        for (_, is_warranted, is_followed) in episode.consultations() {
            self.asks[level] += 1;
            self.unwarranted += u32::from(!is_warranted);
            self.followed += u32::from(is_followed);
        }
    }

    /// A metric, or why it has no value.
    pub fn measure(&self, id: &str) -> Result<f64, String> {
        if self.has_diverged {
            return Err("a run diverged".into());
        }
        let [tasks, asks] = [self.tasks, self.asks].map(|[easy, hard]| easy + hard);
        let (count, total, noun) = match id {
            "solved" => (self.solved, tasks, "tasks"),
            "looped" => (self.looped, tasks, "tasks"),
            "stalled" => (self.stalled, tasks, "tasks"),
            "asks" => (asks, tasks, "tasks"),
            "unwarranted" => (self.unwarranted, asks, "asks"),
            "followed" => (self.followed, asks, "asks"),
            "hard_asks" => (self.asks[1], self.tasks[1], "hard tasks"),
            "easy_asks" => (self.asks[0], self.tasks[0], "easy tasks"),
            _ => (self.steps, tasks, "tasks"),
        };
        if total == 0 {
            Err(format!("a seed had no {noun}"))
        } else {
            Ok(f64::from(count) / f64::from(total))
        }
    }
}
