//! The gain that each method deploys, in the plant's own units, to read and to download.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Attachment, Figure, Table, number};

use crate::method::Method;
use crate::results::{distinct_plans, fresh_runs, runs_of};
use crate::spec::chosen_methods;
use crate::system::{System, flat};
use crate::training::train;

/// `units` are what 1 stands for in the simulation, for each state and for each input.
pub async fn gain<P: System>(
    run: &Run<'_>,
    system: &P,
    units: [&[f64]; 2],
    names: &[String],
) -> Result<Figure, Error> {
    let (experiment, mut methods) = (run.experiment, chosen_methods(run.experiment));
    methods.retain(|method| method.0 != Method::Optimum);
    let plans = distinct_plans(experiment, system, methods.iter().map(|method| method.0));
    let mut runs = fresh_runs(experiment, &plans, &[experiment.whole("seed")]);
    train(run, &mut runs, &|_, _| ()).await?;
    let (mut rows, mut files) = (Vec::new(), Vec::new());
    for (method, spec, _) in methods {
        let gain = runs_of(experiment, method, &runs)
            .first()
            .map_or_else(|| system.riccati_gain(), |training| training.learner.gain);
        let mut csv = names.join(",") + "\n";
        for (input, (row, push)) in flat::<f32>(&gain).chunks(P::MOST_STATES).zip(units[1]).enumerate() {
            let row = row.iter().zip(units[0]).map(|(&entry, unit)| f64::from(entry) * push / unit);
            csv +=
                &(row.clone().map(|entry| (entry as f32).to_string()).collect::<Vec<_>>().join(",") + "\n");
            rows.push(
                [spec.name.clone(), format!("u{}", input + 1)].into_iter().chain(row.map(number)).collect(),
            );
        }
        files.push(Attachment::new(
            &format!("lqr-gain-{}.csv", spec.id),
            &format!("{} K as CSV", spec.name),
            csv,
        ));
    }
    let columns = ["Method".into(), "Input".into()].into_iter().chain(names.iter().cloned()).collect();
    Ok(Figure { table: Some(Table { columns, rows }), files, ..Figure::new("gain", Vec::new()) })
}
