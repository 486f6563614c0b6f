//! SaMA, a Kronecker adapter with untied blocks. [`wiring`] is the method.

pub mod adapter;
mod claims;
mod export;
mod figures;
pub mod optimum;
pub mod race;
mod results;
mod setup;
mod spec;
pub mod training;
mod upload;
pub mod wiring;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment};
use safelab_figure::Figure;

use crate::setup::Setup;
use crate::training::Learner;

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[
        StageEntry::of::<training::Descent>(),
        StageEntry::of::<optimum::Floors>(),
        StageEntry::of::<optimum::Spectrum>(),
        StageEntry::heavy::<optimum::Best>(),
        StageEntry::heavy::<race::Pretraining>(),
    ],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(scene(run, id)),
};

fn check(experiment: &Experiment, data: &[DataFile]) -> Result<Estimate, Error> {
    const READER_STEP_SECONDS: f64 = 2e-4;
    let setup = Setup::new(experiment, data)?;
    let ([rows, columns], entrants) = (setup.blocks.size().map(|length| length as f64), setup.entrants());
    let (count, entries) = (entrants.len() as f64, rows * columns);
    let decompositions = count * 3e-9 * entries * rows.min(columns);
    if setup.upload.is_some() {
        return Ok(Estimate { seconds: decompositions, bytes: (60.0 + 12.0 * count) * entries });
    }
    let reader = f64::from(setup.is_race) * READER_STEP_SECONDS;
    let step: f64 =
        entrants.iter().map(|entrant| reader + entries * (1e-8 + 1e-9 * entrant.wiring.rank as f64)).sum();
    let (seeds, tries) = (experiment.number("seeds"), setup.rates().len() as f64);
    let numbers: f64 =
        entrants.iter().map(|entrant| 3.0 * entries + 6.0 * entrant.wiring.parameters() as f64).sum();
    Ok(Estimate {
        seconds: seeds * (tries * f64::from(setup.steps()) * step + 400.0 * reader + decompositions),
        bytes: 16.0 * seeds * tries * numbers,
    })
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let setup = Setup::new(run.experiment, run.data)?;
    let watch = |learners: &[Learner]| {
        run.progress(learners.first().map_or(0.0, |first| f64::from(first.steps) / f64::from(setup.steps())));
        run.preview(|| {
            vec![figures::learning(&setup, &learners.iter().collect::<Vec<_>>(), &Default::default())]
        });
    };
    let finishes = results::finishes(run, &setup, &run.experiment.seeds(), &watch).await?;
    let (samples, learners) =
        (results::samples(&setup, &finishes), finishes.iter().map(|finish| &finish.learner));
    let figures = vec![figures::learning(&setup, &learners.collect::<Vec<_>>(), &samples)];
    Ok(Outcome { evidence: claims::evidence(&setup, &samples), samples, figures })
}

async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    let setup = || Setup::new(run.experiment, run.data);
    match id {
        "wiring" => Ok(figures::diagram(run.experiment)),
        "updates" => figures::updates(run, &setup()?).await,
        "budgets" => figures::budgets(run, &setup()?).await,
        "invariance" => figures::invariance(run).await,
        "mixing" => Ok(figures::mixing(run.experiment)),
        _ => Ok(figures::jacobian(run.experiment)),
    }
}
