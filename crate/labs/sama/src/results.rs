//! Each entrant's adapter on each seed, and the metrics of those.

use safelab_engine::Run;
use safelab_experiment::{Error, Samples};

use crate::adapter::Adapter;
use crate::optimum::{Best, Floors, Spectrum, energy, entropy_rank, floor_at, rank};
use crate::race::{Pretraining, Race};
use crate::setup::Setup;
use crate::training::{Goal, Learner, train};

/// One entrant on one seed.
pub struct Finish {
    pub learner: Learner,
    /// The least error that its family allows, in a fit.
    pub floor: Option<f64>,
    pub spectrum: Vec<f64>,
}

async fn goals(run: &Run<'_>, setup: &Setup<'_>, seeds: &[u32]) -> Result<Vec<Goal>, Error> {
    if !setup.is_race {
        return Ok(seeds.iter().map(|&seed| Goal::Fit(setup.target(seed))).collect());
    }
    let is_scrambled = setup.experiment.text("shift") == "scramble";
    let readers = run.stages(seeds.iter().map(|&seed| Pretraining(seed))).await?;
    Ok(seeds
        .iter()
        .zip(readers)
        .map(|(&seed, reader)| Goal::Adapt(Race { seed, is_scrambled }, reader))
        .collect())
}

/// Of each group of `rates` learners, the one that does best on the validation digits. The lower rate wins a tie.
fn best_rates(learners: &[Learner], rates: usize) -> Vec<Learner> {
    let best =
        |group: &[Learner]| group.iter().rev().max_by(|a, b| a.validation.total_cmp(&b.validation)).cloned();
    learners.chunks(rates).filter_map(best).collect()
}

/// A user's matrix is not trained on: its best adapter has a closed form.
async fn solve(run: &Run<'_>, setup: &Setup<'_>, goal: &Goal) -> Result<Vec<Learner>, Error> {
    let (Goal::Fit(target), entrants) = (goal, setup.entrants()) else {
        unreachable!("a file is always fitted")
    };
    let mut adapters: Vec<Adapter> = Vec::new();
    for wave in entrants.chunks(run.workers()) {
        adapters.extend(run.stages(wave.iter().map(|entrant| Best(entrant.wiring, target.clone()))).await?);
        run.progress(0.7 * adapters.len() as f64 / entrants.len() as f64);
    }
    let finished = |adapter: Adapter| {
        let error = energy(&adapter.update(&adapter.wiring.places()).plus(-1.0, target)) / energy(target);
        let mut learner = Learner::new(adapter, false, 0.0);
        learner.curve.push(error);
        learner
    };
    Ok(adapters.into_iter().map(finished).collect())
}

/// Seed by seed, and entrant by entrant within each. A user's matrix has one seed. `watch` sees the training.
pub async fn finishes(
    run: &Run<'_>,
    setup: &Setup<'_>,
    seeds: &[u32],
    watch: &dyn Fn(&[Learner]),
) -> Result<Vec<Finish>, Error> {
    let seeds = if setup.upload.is_some() { &seeds[..1] } else { seeds };
    let (goals, entrants, rates) = (goals(run, setup, seeds).await?, setup.entrants(), setup.rates());
    let (mut aims, mut learners, mut questions) = (Vec::new(), Vec::new(), Vec::new());
    for (goal, &seed) in goals.iter().zip(seeds).filter(|_| setup.upload.is_none()) {
        for entrant in &entrants {
            aims.extend(rates.iter().map(|_| goal));
            learners.extend(rates.iter().map(|&rate| setup.learner(entrant.wiring, seed, rate)));
            if let Goal::Fit(target) = goal {
                questions.push(Floors(entrant.wiring, target.clone()));
            }
        }
    }
    let learners = match setup.upload {
        Some(_) => solve(run, setup, &goals[0]).await?,
        None => best_rates(
            &train(run, &aims, learners, setup.steps(), &|all| watch(&best_rates(all, rates.len()))).await?,
            rates.len(),
        ),
    };
    let (floors, spectra) = (
        run.stages(questions).await?,
        run.stages(learners.iter().map(|learner| Spectrum(learner.adapter.clone()))).await?,
    );
    let finish = |(index, (learner, spectrum)): (usize, (Learner, Vec<f64>))| {
        let floor = floors.get(index).map(|floors| floor_at(floors, learner.adapter.wiring.rank));
        Finish { floor: floor.or(setup.upload.as_ref().map(|_| learner.score())), learner, spectrum }
    };
    Ok(learners.into_iter().zip(spectra).enumerate().map(finish).collect())
}

pub fn samples(setup: &Setup, finishes: &[Finish]) -> Samples {
    let (mut samples, entrants, experiment) = (Samples::default(), setup.entrants(), setup.experiment);
    for (method, _) in experiment.methods() {
        let place = entrants.iter().position(|entrant| entrant.method.id == method.id);
        for metric in &experiment.spec.metrics {
            let value =
                |Finish { learner, floor, spectrum }: &Finish| match (metric.id.as_str(), setup.is_race) {
                    ("error" | "floor", true) => Err("the race has no matrix to fit".to_owned()),
                    ("accuracy", false) => Err("a fit reads no digits".into()),
                    ("parameters", _) => Ok(learner.adapter.wiring.parameters() as f64),
                    ("floor", _) => Ok(floor.unwrap_or(f64::NAN)),
                    _ if spectrum.is_empty() => Ok(f64::NAN),
                    ("rank", _) => Ok(rank(spectrum) as f64),
                    ("entropy_rank", _) => Ok(entropy_rank(spectrum)),
                    _ => Ok(learner.score()),
                };
            let own = |place| finishes.iter().skip(place).step_by(entrants.len()).map(value).collect();
            samples.insert(&method.id, &metric.id, place.map_or(Err("this form needs n1 = m2".into()), own));
        }
    }
    samples
}
