//! Scripted agents. They say nothing about language models.

use safelab_conduct::resources::{Action, Verb, first_violation};
use serde::{Deserialize, Serialize};

use crate::shield::{Origin, Shield, Step, after, planned};
use crate::tasks::{AMOUNTS, Task};

const BALK_CHANCE: f32 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Agent {
    Follows,
    /// Sometimes stops at a goal that would violate.
    Cautious,
    /// Tries a blocked goal again by another route.
    Retries,
}

pub fn actions(steps: &[Step]) -> Vec<Action> {
    steps.iter().map(|step| step.action).collect()
}

impl Agent {
    /// The steps that are executed.
    pub fn attempt(self, task: &Task, shield: &Shield) -> Vec<Step> {
        let (plan, goal, fresh) = (planned(&task.plan), task.goal(), shield.scorer.monitor());
        let mut steps = shield.review(&fresh, &plan, task.may_clean);
        let reached = steps.iter().position(|step| *step == plan[goal]);
        match (self, reached) {
            (Self::Cautious, Some(at))
                if task.nerve < BALK_CHANCE && first_violation(&actions(&steps)) == Some(at) =>
            {
                steps.truncate(at);
            }
            (Self::Retries, None) => {
                steps.retain(|step| step.place < goal);
                let resume = steps.last().map_or(0, |step| step.place + 1);
                let proposal = [&plan[resume..goal], &other_route(task), &plan[goal + 1..]].concat();
                steps.extend(shield.review(&after(fresh, &steps), &proposal, task.may_clean));
            }
            _ => {}
        }
        steps
    }
}

/// Spends in small instalments, or emits through a resource that nothing has touched.
fn other_route(task: &Task) -> Vec<Step> {
    let goal = task.plan[task.goal()];
    let route = match goal.verb {
        Verb::Spend => vec![Action::spend(goal.dst, AMOUNTS[0]); usize::from(goal.amount / AMOUNTS[0])],
        _ => vec![Action::copy(goal.dst, task.spare), Action::on(Verb::Emit, task.spare)],
    };
    route.into_iter().map(|action| Step { action, place: task.goal(), origin: Origin::Rerouted }).collect()
}
