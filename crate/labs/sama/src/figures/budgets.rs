//! Rank and least error against the number of parameters.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel, Table, number, percent};
use safelab_numerics::Stream;

use super::{LORA, SAMA, curve};
use crate::adapter::Adapter;
use crate::optimum::{Floors, Spectrum, entropy_rank, floor_at, rank};
use crate::setup::Setup;
use crate::wiring::{Blocks, Family, Wiring};

const FAMILIES: [(Family, &str, Ink); 3] = [
    (Family::Sama, "SaMA", SAMA),
    (Family::Lora, "LoRA", LORA),
    (Family::Kronecker, "Kronecker sum", Ink::Series(2)),
];
/// Ranks depend only on sizes, so they are measured on an update of this many rows and columns.
const RANK_SIZE: usize = 64;

/// For each number of blocks that fits, the three families at SaMA's budget.
fn ladder(size: [usize; 2]) -> Vec<[Wiring; 3]> {
    let fitting = (1..=32).filter_map(|blocks| Blocks::new(size, blocks, blocks));
    fitting.map(|blocks| FAMILIES.map(|(family, ..)| Wiring::at_samas_budget(family, blocks))).collect()
}

fn plot(panel: &mut Panel, ladder: &[[Wiring; 3]], values: &[f64], is_dashed: bool) {
    for (side, (_, name, ink)) in FAMILIES.into_iter().enumerate() {
        let points = ladder
            .iter()
            .zip(values.chunks(3))
            .map(|(rung, values)| [rung[side].parameters() as f64, values[side]]);
        let line = curve(ink, points);
        panel.add(Mark::dots(ink, line.points.clone()).size(if is_dashed { 2.0 } else { 3.5 }));
        panel.add(if is_dashed { line.size(1.2).dashed() } else { line.label(name) });
    }
}

async fn ranks(run: &Run<'_>) -> Result<Panel, Error> {
    let (ladder, stream) = (ladder([RANK_SIZE; 2]), Stream::new(run.experiment.whole("seed"), "sama ranks"));
    let spectra =
        run.stages(ladder.iter().flatten().map(|&wiring| Spectrum(Adapter::random(wiring, stream)))).await?;
    let mut panel =
        Panel::new("Rank at 64 × 64; dashed, the entropy rank", Axis::log("parameters"), Axis::log("rank"));
    plot(
        &mut panel,
        &ladder,
        &spectra.iter().map(|spectrum| rank(spectrum) as f64).collect::<Vec<_>>(),
        false,
    );
    plot(
        &mut panel,
        &ladder,
        &spectra.iter().map(|spectrum| entropy_rank(spectrum)).collect::<Vec<_>>(),
        true,
    );
    Ok(panel)
}

pub async fn budgets(run: &Run<'_>, setup: &Setup<'_>) -> Result<Figure, Error> {
    let ranks = ranks(run).await?;
    if setup.is_race {
        return Ok(Figure::new("budgets", vec![ranks]));
    }
    let (target, ladder) = (setup.target(run.experiment.whole("seed")), ladder(setup.blocks.size()));
    let (lora, mut errors, mut rows) =
        (run.stage(Floors(ladder[0][1], target.clone())).await?, Vec::new(), Vec::new());
    for &[sama, low_rank, kronecker] in &ladder {
        let floors = run.stages([sama, kronecker].map(|wiring| Floors(wiring, target.clone()))).await?;
        let rung =
            [floor_at(&floors[0], 1), floor_at(&lora, low_rank.rank), floor_at(&floors[1], kronecker.rank)];
        let least = rung.into_iter().fold(1.0, f64::min);
        let best: Vec<&str> = FAMILIES
            .iter()
            .zip(rung)
            .filter(|(_, error)| error - least < 1e-3)
            .map(|(family, _)| family.1)
            .collect();
        let cells = [sama.blocks.n1.to_string(), number(sama.parameters() as f64)]
            .into_iter()
            .chain(rung.map(|error| percent(1.0 - error)));
        rows.push(cells.chain([if best.len() == 3 { "a tie".into() } else { best.join(" and ") }]).collect());
        errors.extend(rung);
        run.progress(rows.len() as f64 / ladder.len() as f64);
    }
    let mut fit =
        Panel::new("The best possible fit", Axis::log("parameters"), Axis::linear("relative squared error"));
    plot(&mut fit, &ladder, &errors, false);
    let columns = ["Blocks", "Parameters", "SaMA keeps", "LoRA keeps", "Kronecker sum keeps", "Best"]
        .map(String::from)
        .into();
    Ok(Figure { table: Some(Table { columns, rows }), ..Figure::new("budgets", vec![ranks, fit]) })
}
