//! Checks that every lab gets by being in the registry.

mod arbitrary;
mod declarations;
mod golden;
mod links;
mod replays;

use std::sync::LazyLock;

use safelab_engine::Lab;
use safelab_experiment::LabSpec;

/// The registry, and the example of `docs/new-lab.md` as if it had joined.
static LABS: LazyLock<Vec<&'static Lab>> =
    LazyLock::new(|| [safelab_labs::LABS, &[&safelab_best_of::LAB]].concat());

fn catalogue() -> Vec<&'static LabSpec> {
    LABS.iter().map(|lab| &*lab.spec).collect()
}

/// Every lab, or only those named in the variable `LABS`.
fn chosen() -> Vec<&'static Lab> {
    let only = std::env::var("LABS").ok();
    let wanted = |id: &str| only.as_ref().is_none_or(|only| only.split(',').any(|each| each == id));
    LABS.iter().copied().filter(|lab| wanted(&lab.spec.id)).collect()
}

fn chosen_specs() -> Vec<&'static LabSpec> {
    chosen().into_iter().map(|lab| &*lab.spec).collect()
}
