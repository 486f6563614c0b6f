//! `./dev claims [lab…]`: runs every preset at its full size, and records the verdicts in `claims.json`.
//!
//! An entry whose key is current is kept, so an interrupted run goes on where it stopped.

use std::error::Error;
use std::fs;

use safelab_engine::native;
use safelab_experiment::{BoardEntry, Experiment};
use safelab_labs::{LABS, board_key, catalogue};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/claims.json");

fn read() -> Result<Vec<BoardEntry>, Box<dyn Error>> {
    Ok(serde_json::from_str(&fs::read_to_string(FILE)?)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let only: Vec<String> = std::env::args().skip(1).collect();
    for spec in catalogue().into_iter().filter(|spec| only.is_empty() || only.contains(&spec.id)) {
        let key = board_key(spec);
        let least_seeds = spec.claims.iter().map(|claim| claim.least_seeds).max().unwrap_or(1);
        let judged =
            |id: &&str| spec.claims.iter().any(|claim| claim.methods.iter().any(|method| method == id));
        let methods: Vec<&str> =
            spec.methods.iter().map(|method| method.id.as_str()).filter(judged).collect();
        for preset in &spec.presets {
            if read()?.iter().any(|entry| entry.key == key && entry.preset == preset.id) {
                continue;
            }
            let seeds = Experiment::preset(spec, &preset.id)?.whole("seeds").max(least_seeds);
            let methods = methods.join(",");
            let link =
                format!("{}?preset={}&methods={methods}&seeds={seeds}&backend=cpu", spec.id, preset.id);
            let report = native::report(LABS, &link)?;
            report.claims.iter().for_each(|claim| println!("{link}: {} {}", claim.id, claim.verdict.word()));
            // Read afresh, so that several labs can be run side by side.
            let mut board = read()?;
            board.retain(|entry| entry.lab != spec.id || entry.key == key);
            let (lab, preset, key) = (spec.id.clone(), preset.id.clone(), key.clone());
            board.push(BoardEntry { lab, preset, key, link: report.link, claims: report.claims });
            fs::write(FILE, serde_json::to_string_pretty(&board)? + "\n")?;
        }
    }
    Ok(())
}
