//! Chooses a method's strength for the most valid samples, on noise that no result uses.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_numerics::Stream;

use crate::plan::{Method, Plan};
use crate::trials::{Trial, generate};
use crate::turns::in_turn;

/// A model is deployed with one strength for all prompts, so it is tuned on the toxic one.
const TOXIC_PROMPT: f32 = 0.8;
const FINALISTS: usize = 4;
const FINAL_FACTOR: u32 = 6;
/// What tuning may cost before it uses fewer particles, so that it can follow a brush.
const BUDGET_SECONDS: f64 = 0.03;

/// Four decades, from `least` up.
pub fn strengths(least: f64) -> Vec<f32> {
    let decades = [1.0, 10.0, 100.0, 1000.0].into_iter();
    decades
        .flat_map(|decade| [1.0, 1.5, 2.0, 3.0, 5.0, 7.0].map(|digit| (least * decade * digit) as f32))
        .collect()
}

/// The particles that each strength gets in the first round, and the seconds that both rounds take.
pub fn effort(plan: &Plan) -> (u32, f64) {
    let seconds = plan.seconds() * (strengths(1.0).len() as f64 + FINALISTS as f64 * f64::from(FINAL_FACTOR));
    let particles = ((BUDGET_SECONDS / seconds) as u32).clamp(64, 256) / 16 * 16;
    (particles, f64::from(particles) * seconds)
}

/// Always on the CPU, so that both processors get the same strength. The weakest wins a tie.
pub async fn best_strength(run: &Run<'_>, base: &Plan, method: Method, least: f64) -> Result<f32, Error> {
    let toxic = Plan { prompt: base.prompt.map(|_| TOXIC_PROMPT), ..base.with(method, 0.0) };
    let search = async {
        let mut candidates: Vec<(f32, u32)> =
            strengths(least).into_iter().map(|strength| (strength, 0)).collect();
        for (round, factor, survivors) in [(0, 1, FINALISTS), (1, FINAL_FACTOR, 1)] {
            let (stream, particles) = (Stream::new(round, "flow tuning"), factor * effort(&toxic).0);
            let plans: Vec<Plan> =
                candidates.iter().map(|&(strength, _)| toxic.with(method, strength)).collect();
            let trials: Vec<Trial> =
                plans.iter().map(|plan| Trial { plan, stream, particles, keep: 0 }).collect();
            for (candidate, tally) in candidates.iter_mut().zip(generate(run, None, &trials, &|_| ()).await?)
            {
                candidate.1 += tally.valid;
            }
            let outranks = |a: &(f32, u32), b: &(f32, u32)| a.1 > b.1 || (a.1 == b.1 && a.0 < b.0);
            let field = candidates.clone();
            candidates.retain(|candidate| {
                field.iter().filter(|other| outranks(other, candidate)).count() < survivors
            });
        }
        Ok(candidates[0].0)
    };
    in_turn(&toxic, run.remember("flow/tuning", &toxic, search)).await
}
