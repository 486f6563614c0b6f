//! The lab's pictures.

mod attack;
mod calibration;
mod results;
mod review;
mod tiers;
mod trace;

pub use attack::{attack, typed};
pub use calibration::{calibration, yours};
pub use results::{results, training};
use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::Ink;
pub use tiers::{export, tiers};
pub use trace::{memory, trace};

use crate::model::Model;
use crate::shield::Shield;
use crate::training::{Learner, train};
use crate::trial::Trial;

const RISKSHIELD: Ink = Ink::Series(0);
const WINDOW: Ink = Ink::Series(1);

/// The first seed's model.
async fn model(run: &Run<'_>, is_global: bool, watch: &dyn Fn(&Learner)) -> Result<Model, Error> {
    let wanted = [(run.experiment.whole("seed"), is_global)];
    Ok(train(run, &wanted, &|learners| watch(&learners[0])).await?.remove(0).model)
}

/// A method's shield on the first seed.
async fn shield(run: &Run<'_>, trial: Trial<'_>, method: &str) -> Result<Shield, Error> {
    trial.shield(run, method, Some(&model(run, method == "global", &|_| ()).await?)).await
}
