//! A few rollouts of one method, at one point of its training.

use safelab_experiment::{Experiment, MethodSpec};
use safelab_figure::{Ink, Point, number};

use super::bounded;
use crate::cart::Cart;
use crate::evaluation::exam_trial;
use crate::method::Method;
use crate::optimum::PushTable;
use crate::policy::Policy;
use crate::results::runs_of;
use crate::rollout::{Batch, Step};
use crate::system::{System, flat};
use crate::training::Training;

const STARTS: [u32; 2] = [6, 1];

pub struct Shown<'a, P: System = Cart> {
    pub name: &'static str,
    pub ink: Ink,
    pub batch: Batch<P>,
    pub paths: Vec<Vec<Step<P>>>,
    pub summary: String,
    gain: P::Gain<f32>,
    table: Option<&'a PushTable>,
}

impl<'a, P: System> Shown<'a, P> {
    /// The policy after `iteration` iterations, or as far as `runs` have come. At the end, it is the deployed one.
    pub fn new(
        experiment: &Experiment,
        system: &P,
        (method, spec, ink): (Method, &'static MethodSpec, Ink),
        runs: &[Training<P>],
        table: Option<&'a PushTable>,
        iteration: u32,
    ) -> Self {
        let (mut batch, table) =
            (method.exam(experiment, system, STARTS), table.filter(|_| method == Method::Optimum));
        let (gain, summary) = match runs_of(experiment, method, runs).first() {
            Some(training) => {
                let patience = training.plan.iterations / experiment.whole("iterations");
                let done = (iteration * patience).min(training.learner.iteration);
                if done < training.plan.iterations {
                    batch.policy = training.plan.batch.policy;
                }
                let past = &training.history[..done as usize];
                let violations = number(past.iter().map(|iterate| f64::from(iterate.violations)).sum());
                let (gain, steps) =
                    (training.gain_after(done), number(f64::from(done) * training.plan.batch.steps()));
                let text = match *flat::<f32>(&gain) {
                    [k1, k2] => format!(", and K = {}", super::pair_text([k1, k2])),
                    _ => String::new(),
                };
                (gain, format!("{violations} violations in {steps} steps of training{text}"))
            }
            None => (batch.system.riccati_gain(), "computed from the model, with no training".into()),
        };
        let mut paths = batch.record(&exam_trial(experiment.whole("seed"), gain), table);
        for step in paths.iter_mut().flatten() {
            (0..system.states()).for_each(|axis| step.state[axis] = bounded([step.state[axis]; 2])[0]);
            (0..system.inputs()).for_each(|input| step.pushes[input] = bounded([step.pushes[input]; 2])[0]);
        }
        Self {
            name: &spec.name,
            ink,
            batch,
            paths,
            summary: format!("{}: {summary}.", spec.name),
            gain,
            table,
        }
    }
}

impl Shown<'_> {
    /// The push that the policy would like, before noise and limits.
    pub fn mean_at(&self, state: Point) -> f32 {
        self.table.map_or(-self.gain[0] * state[0] - self.gain[1] * state[1], |table| table.at(state))
    }

    /// A state just before the last chance to brake, or at which the speed limit cuts through the policy's bell.
    pub fn telling_state(&self, reach: f32) -> Point {
        let cart = self.batch.system;
        if let Some(wall) = cart.wall {
            let velocity = 0.5 * cart.room();
            return [(wall.last_position(velocity) - 0.25 * velocity).max(-reach), velocity];
        }
        let velocity = (cart.room() - 0.1 * cart.u_max).max(0.0);
        let noise = if self.batch.policy == Policy::Projected { 0.0 } else { self.batch.sigma };
        let wanted = cart.safe_pushes_at([-reach, velocity])[1] + 0.5 * noise;
        let position = -(wanted + self.gain[1] * velocity) / self.gain[0];
        [if position.is_nan() { 0.0 } else { position.clamp(-reach, reach) }, velocity]
    }
}
