//! The committed results that pin each lab: golden digests, and the verdicts on the claims board.

use safelab_experiment::protocol::encode;
use safelab_experiment::{BoardEntry, LabSpec};
use xxhash_rust::xxh3::xxh3_64;

/// The short runs whose digests pin a lab's numbers: each preset, with every method, on two seeds.
pub fn golden_links(spec: &LabSpec) -> Vec<String> {
    let methods = spec.methods.iter().map(|method| method.id.as_str()).collect::<Vec<_>>().join(",");
    let link = |preset: &str| {
        let link =
            format!("{}?preset={preset}&methods={methods}&seeds=2&backend=cpu&{}", spec.id, spec.short);
        link.trim_end_matches('&').to_owned()
    };
    spec.presets.iter().map(|preset| link(&preset.id)).collect()
}

/// Changes with the lab's revision, its golden digests and its claims.
pub fn board_key(spec: &LabSpec) -> String {
    let prefix = format!(" {}?", spec.id);
    let golden: Vec<&str> =
        include_str!("../golden.txt").lines().filter(|line| line.contains(&prefix)).collect();
    format!("{}-{:016x}", spec.revision, xxh3_64(&encode(&(golden, &spec.claims))))
}

/// What `./dev claims` last found.
pub fn board() -> Vec<BoardEntry> {
    serde_json::from_str(include_str!("../claims.json")).expect("./dev claims writes this file")
}
