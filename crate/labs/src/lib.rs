//! The registry of labs. Each lab is a crate in a folder beside this file's.

use safelab_engine::Lab;
use safelab_experiment::LabSpec;

/// In gallery order.
pub static LABS: &[&Lab] = &[
    #[cfg(feature = "bandit")]
    &bandit::LAB,
    #[cfg(feature = "lqr")]
    &lqr::LAB,
    #[cfg(feature = "flow")]
    &flow::LAB,
];

pub fn catalogue() -> Vec<&'static LabSpec> {
    LABS.iter().map(|lab| &*lab.spec).collect()
}

/// The short runs whose digests pin a lab's numbers: each preset, with every method, on two seeds.
pub fn golden_links(spec: &LabSpec) -> Vec<String> {
    let methods = spec.methods.iter().map(|method| method.id.as_str()).collect::<Vec<_>>().join(",");
    let link = |preset: &str| format!("{}?preset={preset}&methods={methods}&seeds=2&backend=cpu", spec.id);
    spec.presets.iter().map(|preset| link(&preset.id)).collect()
}
