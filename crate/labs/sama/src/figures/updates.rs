//! The learned updates as heat maps and spectra, and as files.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Figure, Ink, Panel};

use super::{curve, darkest, heat_map};
use crate::export;
use crate::optimum::rank;
use crate::results::finishes;
use crate::setup::Setup;

pub async fn updates(run: &Run<'_>, setup: &Setup<'_>) -> Result<Figure, Error> {
    let seed = run.experiment.whole("seed");
    let target = (!setup.is_race).then(|| setup.target(seed));
    let mut panels: Vec<Panel> =
        target.iter().map(|target| heat_map("The target", target, Ink::Text, darkest(target))).collect();
    let (mut spectra, mut files) =
        (Panel::new("Singular values", Axis::log("place"), Axis::log("size")).aspect(0.9), Vec::new());
    let (layer, base) =
        setup.upload.as_ref().map_or(("layer", None), |upload| (&upload.layer, upload.base.as_ref()));
    for (entrant, finish) in setup.entrants().iter().zip(finishes(run, setup, &[seed], &|_| ()).await?) {
        let (adapter, rank) = (&finish.learner.adapter, rank(&finish.spectrum));
        if rank > 0 {
            let (update, name) = (adapter.update(&adapter.wiring.places()), &entrant.method.name);
            panels.push(heat_map(
                &format!("{name}: rank {rank}"),
                &update,
                entrant.ink,
                darkest(target.as_ref().unwrap_or(&update)),
            ));
            let points =
                finish.spectrum[..rank].iter().zip(1..).map(|(&value, place)| [f64::from(place), value]);
            spectra.add(curve(entrant.ink, points).label(name));
            files.extend(export::files(adapter, layer, run.experiment.text("alpha"), base));
        }
    }
    panels.extend((!spectra.marks.is_empty()).then_some(spectra));
    Ok(Figure { files, ..Figure::new("updates", panels) })
}
