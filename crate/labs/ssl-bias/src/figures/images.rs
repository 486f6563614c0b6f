//! An input to paint on, and Γ's eigenvectors.

use safelab_algebra::{Eigen, narrowed, widened};
use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Control, Figure, Ink, Mark, Panel, number};

use super::{largest, picture};
use crate::trial::Trial;
use crate::world::{CANVAS, Instance, surface};

const SHOWN_VECTORS: usize = 3;
const SHOWN_VALUES: usize = 8;

pub async fn image(run: &Run<'_>, trial: Trial) -> Result<Figure, Error> {
    let (world, names) = (trial.instance.world(trial.seed), trial.instance.feature_names());
    let images = &world.training.images;
    let drawn = |title: &str, pixels: &[f32]| picture(title, pixels, world.columns, largest(images.padded()));
    let panels = match trial.instance {
        Instance::Extent(_) => {
            let (mut canvas, end) = (drawn("", images.row(1)), CANVAS as f32);
            let lines = (0..=CANVAS)
                .map(|line| line as f32)
                .flat_map(|at| [[at, 0.0], [at, end], [0.0, at], [end, at]]);
            canvas.add(Mark::line(Ink::Grid, lines).each(2).size(1.0));
            vec![Panel { drawing: Some(surface()), ..canvas }]
        }
        Instance::Amplitude(_) => [world.features.row(0), world.features.row(1), images.row(3)]
            .into_iter()
            .zip(["The first wave", "The second", "An image"])
            .map(|(pixels, title)| drawn(title, pixels))
            .collect(),
        Instance::Digits { .. } => {
            let strongest = |&a: &usize, &b: &usize| images.row(a)[0].total_cmp(&images.row(b)[0]);
            vec![drawn("An image, less the mean one", images.row((0..8).max_by(strongest).unwrap_or(0)))]
        }
    };
    let size = |feature: usize| {
        number(world.features.row(feature).iter().map(|&entry| f64::from(entry * entry)).sum())
    };
    let guess = run.experiment.view.get("guess").filter(|guess| names.contains(&guess.as_str()));
    let mut notes = Vec::new();
    if let Some(guess) = guess {
        let verdict = match run.stage(trial).await?.feature_times.map(|time| time.unwrap_or(f64::INFINITY)) {
            [first, second] if first == second => "Neither came first.".into(),
            [first, second] => {
                let winner = names[usize::from(second < first)];
                format!("{} The {winner} came first.", if winner == guess { "Right." } else { "No." })
            }
        };
        notes.push(format!(
            "{verdict} Extent × amplitude² is {} for the {}, and {} for the {}.",
            size(0),
            names[0],
            size(1),
            names[1]
        ));
    }
    let options = [(String::new(), "choose…".into())]
        .into_iter()
        .chain(names.map(|name| (name.into(), format!("the {name}"))))
        .collect();
    let control = Control::Choice {
        key: "guess".into(),
        label: "Learned first, I predict:".into(),
        value: guess.cloned().unwrap_or_default(),
        options,
    };
    Ok(Figure { notes, controls: vec![control], ..Figure::new("image", panels) })
}

pub fn spectrum(trial: &Trial) -> Figure {
    let world = trial.instance.world(trial.seed);
    let Eigen { values, vectors } = Eigen::of(&widened(&trial.covariance(&world)));
    let (vectors, count) = (
        narrowed(&vectors, SHOWN_VECTORS),
        values[..SHOWN_VECTORS].iter().filter(|&&value| value > 1e-6 * values[0]).count(),
    );
    let vector = |mode: usize| {
        picture(
            &format!("γ = {}", number(values[mode])),
            vectors.row(mode),
            world.columns,
            largest(vectors.row(mode)),
        )
    };
    let mut bars = Panel::new(
        "Eigenvalues",
        Axis::linear("place").range(0.4, SHOWN_VALUES as f32 + 0.6),
        Axis::linear("γ"),
    )
    .aspect(0.9);
    for (&value, place) in values.iter().take(SHOWN_VALUES).zip(1u8..) {
        bars.add(Mark::rectangle(
            Ink::Muted,
            [f32::from(place) - 0.35, 0.0],
            [f32::from(place) + 0.35, value as f32],
        ));
    }
    let mut panels: Vec<Panel> = (0..count).map(vector).collect();
    panels.push(if count == SHOWN_VECTORS { bars.aspect(0.25).wide() } else { bars });
    Figure::new("spectrum", panels)
}
