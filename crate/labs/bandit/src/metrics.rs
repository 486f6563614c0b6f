//! The numbers that are reported for each seed.

use ndarray::ArrayView1;
use safelab_experiment::{Experiment, Samples, Seeds};
use safelab_numerics::stats;

use crate::learner::Method;
use crate::runs::Curves;
use crate::spec::method_named;

pub fn samples(experiment: &Experiment, all: &[Curves]) -> Samples {
    let mut samples = Samples::default();
    for (method, _) in experiment.methods() {
        let curves = all.iter().find(|curves| curves.method == method_named(&method.id));
        for metric in &experiment.spec.metrics {
            let undefined = || Err("it explores for 1/Δ² rounds, and the gap Δ is zero".into());
            samples.insert(
                &method.id,
                &metric.id,
                curves.map_or_else(undefined, |curves| measure(curves, &metric.id)),
            );
        }
    }
    samples
}

pub fn measure(curves: &Curves, metric: &str) -> Seeds {
    let last = curves.times.len() - 1;
    match metric {
        "regret" => Ok(widen(curves.regret.column(last))),
        "unsafe_rounds" => Ok(widen(curves.unsafe_rounds.column(last))),
        "explored" => Ok(widen(curves.explored.view())),
        "slope" => slopes(curves),
        _ if curves.method != Method::Epoch => Err("it has no certificate".into()),
        _ => Ok(curves.certified_at.iter().map(|&round| f64::from(round != Curves::NEVER)).collect()),
    }
}

fn widen<T: Copy + Into<f64>>(values: ArrayView1<T>) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

/// Each seed's log-log slope over T/64, T/16, T/4 and T.
fn slopes(curves: &Curves) -> Seeds {
    let horizon = f64::from(curves.times[curves.times.len() - 1]);
    let column =
        |divisor: f64| curves.times.iter().position(|&time| f64::from(time) == (horizon / divisor).round());
    let columns: Option<Vec<usize>> = [64.0, 16.0, 4.0, 1.0].into_iter().map(column).collect();
    let columns = columns.ok_or("the horizon is below 1,024 rounds")?;
    let log_times: Vec<f64> = columns.iter().map(|&column| libm::log(curves.times[column].into())).collect();
    let slope = |regret: ArrayView1<f32>| {
        let logs: Vec<f64> = columns.iter().map(|&column| libm::log(regret[column].into())).collect();
        let positive = logs.iter().all(|log| log.is_finite());
        if positive {
            Ok(stats::slope(&log_times, &logs))
        } else {
            Err("its regret is not positive on every seed".into())
        }
    };
    curves.regret.rows().into_iter().map(slope).collect()
}
