//! What the settings and files ask for.

use safelab_digits::PIXELS;
use safelab_experiment::{DataFile, Error, Experiment, MethodSpec};
use safelab_figure::Ink;
use safelab_numerics::{Matrix, Stream};

use crate::adapter::Adapter;
use crate::optimum::energy;
use crate::training::Learner;
use crate::upload::Upload;
use crate::wiring::{Blocks, Family, Wiring};

const FIT_RATE: f32 = 0.01;
const RACE_RATES: [f32; 4] = [0.003, 0.01, 0.03, 0.1];
const TARGET_RANK: usize = 4;

pub struct Entrant {
    pub method: &'static MethodSpec,
    pub ink: Ink,
    pub wiring: Wiring,
}

pub struct Setup<'a> {
    pub experiment: &'a Experiment,
    pub blocks: Blocks,
    pub upload: Option<Upload>,
    pub is_race: bool,
}

impl<'a> Setup<'a> {
    pub fn new(experiment: &'a Experiment, data: &[DataFile]) -> Result<Self, Error> {
        let upload = Upload::read(experiment, data)?;
        let is_race = experiment.text("task") == "race";
        let size = match &upload {
            Some(_) if is_race => {
                return Err(Error::Input("a file is a matrix to fit, so set task to fit".into()));
            }
            Some(Upload { update, .. }) => [update.rows(), update.columns()],
            None => [if is_race { PIXELS } else { experiment.whole("size") as usize }; 2],
        };
        let [n1, m2] = ["n1", "m2"].map(|key| experiment.whole(key) as usize);
        let blocks = Blocks::new(size, n1, m2).ok_or_else(|| {
            let fitting: Vec<String> = (1..=32).filter(|&k| Blocks::new(size, k, k).is_some()).map(|k| k.to_string()).collect();
            Error::Input(format!(
                "a {} × {} matrix does not factor with n1={n1} and m2={m2}: m2 must divide the rows, n1 the columns, and n1·m2 may exceed neither. Both may be {}",
                size[0], size[1], fitting.join(" or ")
            ))
        })?;
        Ok(Self { experiment, blocks, upload, is_race })
    }

    /// `None` for the form that needs n₁ = m₂, when they differ.
    pub fn wiring(&self, method: &str) -> Option<Wiring> {
        let sama = |family| Wiring::sama(family, self.blocks, self.experiment.number("alpha") as f32);
        let ranked = |family, key| match self.experiment.number_or_auto(key) {
            Some(rank) => Wiring::plain(family, self.blocks, rank as usize),
            None => Wiring::at_samas_budget(family, self.blocks),
        };
        Some(match method {
            "sama" => sama(Family::Sama),
            "lora" => ranked(Family::Lora, "r"),
            "kronecker-sum" => ranked(Family::Kronecker, "terms"),
            "kronecker" => Wiring::plain(Family::Kronecker, self.blocks, 1),
            "tied-l" => sama(Family::TiedLeft),
            "tied-r" => sama(Family::TiedRight),
            "unshuffled" => (self.blocks.n1 == self.blocks.m2).then(|| sama(Family::Unshuffled))?,
            "full" => Wiring::plain(Family::Full, self.blocks, 1),
            _ => Wiring::plain(Family::Lora, self.blocks, 0),
        })
    }

    pub fn entrants(&self) -> Vec<Entrant> {
        let entrant = |(method, ink): (&'static MethodSpec, Ink)| {
            Some(Entrant {
                method,
                ink: if method.id == "frozen" { Ink::Text } else { ink },
                wiring: self.wiring(&method.id)?,
            })
        };
        self.experiment.methods().into_iter().filter_map(entrant).collect()
    }

    pub fn steps(&self) -> u32 {
        self.experiment.whole(if self.is_race { "race_steps" } else { "steps" })
    }

    pub fn rates(&self) -> Vec<f32> {
        match self.experiment.number_or_auto("rate") {
            Some(rate) => vec![rate as f32],
            None if self.is_race => RACE_RATES.into(),
            None => vec![FIT_RATE],
        }
    }

    pub fn learner(&self, wiring: Wiring, seed: u32, rate: f32) -> Learner {
        let adapter =
            Adapter::new(wiring, self.experiment.number("spread") as f32, Stream::new(seed, "sama factors"));
        Learner::new(adapter, self.experiment.text("optimiser") == "adam", rate)
    }

    /// The matrix to fit. Each synthetic one has the size of a permutation, so that one rate suits them all.
    pub fn target(&self, seed: u32) -> Matrix {
        if let Some(upload) = &self.upload {
            return upload.update.clone();
        }
        let (stream, [size, _]) = (Stream::new(seed, "sama target"), self.blocks.size());
        let random = |family, rank| {
            let wiring = Wiring::plain(family, self.blocks, rank);
            Adapter::random(wiring, stream).update(&wiring.places())
        };
        let target = match self.experiment.text("target") {
            "low-rank" => random(Family::Lora, TARGET_RANK),
            "kronecker" => random(Family::Kronecker, 1),
            "gaussian" => Matrix::gaussian(size, size, 1.0, stream),
            _ => {
                let order = stream.shuffled(size);
                Matrix::from_fn(size, size, |row, column| f32::from(order[row] == column))
            }
        };
        let scale = (size as f64 / energy(&target)).sqrt();
        target.times(scale as f32)
    }
}
