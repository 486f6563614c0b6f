//! The gradient's variance against the critic's error, and the weights behind AWR's.

use safelab_control::contour::Cells;
use safelab_control::curves::over_seeds;
use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Ink, Panel, number, percent};

use crate::results::Results;
use crate::variance::SIZES;

const ESTIMATORS: [(Ink, &str); 3] =
    [(Ink::Series(0), "FOCAL"), (Ink::Series(5), "AWR, uncapped"), (Ink::Series(1), "AWR")];

pub fn variance(experiment: &Experiment, results: &[Results]) -> Figure {
    let (scale, mut figure) = (experiment.number("error") as f32, Figure::new("variance", Vec::new()));
    let mut shaken =
        Panel::new("The actor's gradient", Axis::log("size of the critic's error"), Axis::log("variance"));
    for (place, (ink, name)) in ESTIMATORS.into_iter().enumerate() {
        let curve = |variances: &Vec<f64>| {
            SIZES.iter().zip(variances).map(|(size, &variance)| [scale * size, variance as f32]).collect()
        };
        over_seeds(
            &mut shaken,
            ink,
            name,
            &results.iter().filter_map(|results| results.variances.get(place)).map(curve).collect::<Vec<_>>(),
        );
    }
    // Dashes let the uncapped curve show through until the cap binds.
    shaken.marks.iter_mut().filter(|mark| mark.label == "AWR").for_each(|mark| mark.dashed = true);
    figure.panels.extend((!shaken.marks.is_empty()).then_some(shaken));

    let Results { weights, kept, .. } = &results[0];
    if !weights.is_empty() {
        let cells = Cells { corners: [[-3.0, 0.0], [2.25, 1.0]], counts: [42, 1] };
        let names = [(-3.0, "≤ 0.001"), (-2.0, "0.01"), (-1.0, "0.1"), (0.0, "1"), (1.0, "10"), (2.0, "100")];
        let x = Axis {
            names: names.map(|(at, name)| (at, name.into())).into(),
            ..Axis::linear("weight").range(-3.0, 2.25)
        };
        let mut panel = Panel::new("AWR's weights, with no added error", x, Axis::linear("transitions"));
        panel.add(cells.bars(
            Ink::Series(1),
            &cells.histogram(weights.iter().map(|&weight| [libm::log10f(weight), 0.0])),
        ));
        let [sum, squares] = weights
            .iter()
            .map(|&weight| f64::from(weight))
            .fold([0.0; 2], |[sum, squares], weight| [sum + weight, squares + weight * weight]);
        let (count, effective) = (weights.len() as f64, sum * sum / squares);
        figure.panels.push(panel);
        figure.notes.push(format!(
            "On the first seed the partition keeps {} of a sample. AWR's weights leave those {} transitions worth {} equal ones, or {}.",
            percent(*kept),
            number(count),
            number(effective.round()),
            percent(effective / count)
        ));
    }
    figure
}
