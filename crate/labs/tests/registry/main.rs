//! Checks that every lab gets by being in the registry.

mod arbitrary;
mod declarations;
mod golden;
mod links;
mod replays;

use safelab_engine::Lab;
use safelab_experiment::LabSpec;

/// Every lab, or only those named in the variable `LABS`.
fn chosen() -> Vec<&'static Lab> {
    let only = std::env::var("LABS").ok();
    let wanted = |id: &str| only.as_ref().is_none_or(|only| only.split(',').any(|each| each == id));
    safelab_labs::LABS.iter().copied().filter(|lab| wanted(&lab.spec.id)).collect()
}

fn chosen_specs() -> Vec<&'static LabSpec> {
    chosen().into_iter().map(|lab| &*lab.spec).collect()
}
