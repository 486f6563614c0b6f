//! What the look-ahead and the margin each contribute.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel};
use safelab_numerics::stats::mean;

use crate::metrics::{EVENTS, Judge};
use crate::planner::Bound;
use crate::runs::{self, History, Trial};
use crate::spec::LONGEST_HORIZON;
use crate::strategy::{Rules, Strategy};

const MOST_SEEDS: usize = 4;

pub async fn horizons(run: &Run<'_>) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let (judge, first, rules) =
        (Judge::of(experiment), Trial::of(experiment, "fa-sal"), Rules::of(experiment));
    let margins = [
        ("No margin", Ink::Series(2), Bound::default()),
        ("Per coordinate", Ink::Series(6), Bound { per_coordinate: true, ..rules.bound }),
        ("One radius", Ink::Series(0), Bound { per_coordinate: false, ..rules.bound }),
    ];
    let seeds: Vec<u32> = experiment.seeds().into_iter().take(MOST_SEEDS).collect();
    // For each margin, the mean of each count, and then of the model's error, at each horizon so far.
    let mut counts = margins.map(|_| Vec::<[f64; 4]>::new());
    let draw = |counts: &[Vec<[f64; 4]>; 3]| {
        let panel = |column: usize| {
            let names = (1..=LONGEST_HORIZON).map(|steps| (steps as f32, steps.to_string())).collect();
            let x = Axis { names, ..Axis::linear("look-ahead m").range(0.7, LONGEST_HORIZON as f32 + 0.3) };
            let y = EVENTS.get(column).map_or(Axis::log("model error (RMSE)"), |event| Axis::linear(event.2));
            let mut panel = Panel::new("", x, y).aspect(0.5);
            for (&(name, ink, _), means) in margins.iter().zip(counts) {
                let points = || (1u8..).zip(means).map(|(steps, means)| [steps.into(), means[column] as f32]);
                panel.marks.extend([Mark::line(ink, points()).label(name), Mark::dots(ink, points())]);
            }
            panel
        };
        Figure::new("horizons", (0..=EVENTS.len()).map(panel).collect())
    };
    for horizon in 1..=LONGEST_HORIZON {
        let strategies = margins.map(|(.., bound)| Strategy::Informative(Rules { horizon, bound, ..rules }));
        let trials: Vec<Trial> = strategies
            .iter()
            .flat_map(|&strategy| seeds.iter().map(move |&seed| Trial { strategy, seed, ..first }))
            .collect();
        let histories = runs::play(run, &trials, |_| ()).await?;
        for (means, runs) in counts.iter_mut().zip(histories.chunks(seeds.len())) {
            let over_seeds =
                |value: &dyn Fn(&History) -> f64| mean(&runs.iter().map(value).collect::<Vec<_>>());
            let [violations, dead_ends, uncertified] =
                EVENTS.map(|(event, ..)| over_seeds(&|run| judge.count(event, &run.steps)));
            means.push([violations, dead_ends, uncertified, over_seeds(&History::final_error)]);
        }
        run.preview(|| vec![draw(&counts)]);
    }
    Ok(draw(&counts))
}
