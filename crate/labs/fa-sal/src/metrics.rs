//! What is counted in a run, judged on the true plant.

use safelab_experiment::{Experiment, Samples};

use crate::plant::Plant;
use crate::runs::{History, Step};

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Violation,
    DeadEnd,
    Uncertified,
}

/// Each with its metric's id and its axis title.
pub const EVENTS: [(Event, &str, &str); 3] = [
    (Event::Violation, "violations", "violations"),
    (Event::DeadEnd, "dead_ends", "dead ends chosen"),
    (Event::Uncertified, "uncertified", "uncertified steps"),
];

/// Holds every method to the same number of steps, whatever its own horizon.
#[derive(Clone, Copy)]
pub struct Judge {
    pub plant: Plant,
    pub steps: u32,
}

impl Judge {
    pub fn of(experiment: &Experiment) -> Self {
        Self { plant: Plant { inertia: experiment.number("inertia") }, steps: experiment.whole("judge") }
    }

    pub fn finds(self, event: Event, step: &Step) -> bool {
        match event {
            Event::Violation => !self.plant.is_safe_for(step.point(), 1),
            Event::DeadEnd => self.plant.is_dead_end(step.point(), self.steps),
            Event::Uncertified => !step.certified,
        }
    }

    pub fn count(self, event: Event, steps: &[Step]) -> f64 {
        steps.iter().filter(|step| self.finds(event, step)).count() as f64
    }
}

pub fn applies(event: Event, method: &str) -> bool {
    event != Event::Uncertified || method != "unconstrained"
}

/// `histories` holds each chosen method's seeds in turn.
pub fn samples(experiment: &Experiment, histories: &[History]) -> Samples {
    let (mut samples, judge) = (Samples::default(), Judge::of(experiment));
    for ((method, _), runs) in experiment.by_method(histories) {
        for (event, metric, _) in EVENTS {
            let counts = runs.iter().map(|run| judge.count(event, &run.steps)).collect();
            let seeds = if applies(event, &method.id) { Ok(counts) } else { Err("it tests nothing".into()) };
            samples.insert(&method.id, metric, seeds);
        }
        samples.insert(&method.id, "rmse", Ok(runs.iter().map(History::final_error).collect()));
    }
    samples
}
