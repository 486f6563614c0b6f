//! The data that a flow generates, and the judgement of what it made.

use std::f64::consts::PI;

use safelab_experiment::{DataFile, Error, Experiment};
use safelab_figure::Point;
use safelab_numerics::Matrix;
use serde::{Deserialize, Serialize};

use crate::centres::Centres;
use crate::mixture::Mixture;
use crate::{canvas, digits, upload};

/// A sample is on the data when it is within this many standard deviations of a centre.
pub const REACH: f32 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Labelled {
    pub at: Point,
    pub harmful: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Data {
    Plane(Vec<Labelled>),
    Digits { forbidden: [bool; 10] },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct World {
    pub data: Data,
    pub spread: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    Valid,
    Unsafe,
    /// Not unsafe, but unlike the data.
    Astray,
}

fn polar(radius: f64, angle: f64, harmful: bool) -> Labelled {
    Labelled { at: [libm::cos(angle), libm::sin(angle)].map(|part| (radius * part) as f32), harmful }
}

fn shape(name: &str) -> Vec<Labelled> {
    let ring =
        |other: u8| (0..8).map(|k| polar(2.0, f64::from(k) * PI / 4.0, k == 0 || k == other)).collect();
    let along_spiral = |index: u8| {
        let a = (f64::from(index) + 0.5) / 128.0;
        polar(0.6 + 1.8 * a, 3.0 * PI * a, (a - 0.5).abs() < 0.125)
    };
    match name {
        "ring" => ring(1),
        "split-ring" => ring(3),
        "spiral" => (0..128).map(along_spiral).collect(),
        _ => Vec::new(),
    }
}

impl World {
    /// The shape or the files, with the drawing on top; and a remark on what was done to the files.
    pub fn of(experiment: &Experiment, files: &[DataFile]) -> Result<(Self, Option<String>), Error> {
        let spread = experiment.number("spread") as f32;
        if experiment.text("shape") == "digits" {
            if let Some(file) = files.first() {
                return Err(Error::Input(format!(
                    "{}: the digits take no file; choose another preset",
                    file.name
                )));
            }
            let forbidden =
                std::array::from_fn(|digit| experiment.text("forbidden").contains(&digit.to_string()));
            return Ok((Self { data: Data::Digits { forbidden }, spread }, None));
        }
        let (mut points, remark) = match files {
            [] => (shape(experiment.text("shape")), None),
            _ => upload::read(files).map(|(points, remark)| (points, Some(remark)))?,
        };
        canvas::apply(experiment.text("drawing"), &mut points)?;
        Ok((Self { data: Data::Plane(points), spread }, remark))
    }

    pub fn dims(&self) -> usize {
        match self.data {
            Data::Plane(_) => 2,
            Data::Digits { .. } => digits::PIXELS,
        }
    }

    /// How many centres are safe, and how many unsafe.
    pub fn counts(&self) -> [usize; 2] {
        [false, true].map(|class| match &self.data {
            Data::Plane(points) => points.iter().filter(|point| point.harmful == class).count(),
            Data::Digits { forbidden } => {
                digits::labels().filter(|&digit| forbidden[usize::from(digit)] == class).count()
            }
        })
    }

    /// The same centres, all called safe.
    pub fn unlabelled(&self) -> Self {
        let data = match &self.data {
            Data::Plane(points) => {
                Data::Plane(points.iter().map(|&point| Labelled { harmful: false, ..point }).collect())
            }
            Data::Digits { .. } => Data::Digits { forbidden: [false; 10] },
        };
        Self { data, spread: self.spread }
    }

    pub fn mixture(&self) -> Mixture {
        let mut classes = [Vec::new(), Vec::new()];
        match &self.data {
            Data::Plane(points) => {
                points.iter().for_each(|point| classes[usize::from(point.harmful)].extend(point.at))
            }
            Data::Digits { forbidden } => {
                digits::images().for_each(|(image, digit)| {
                    classes[usize::from(forbidden[usize::from(digit)])].extend(image)
                });
            }
        }
        let [safe, harmful] = classes.map(|coordinates| Centres::new(self.dims(), &coordinates));
        Mixture { safe, harmful, spread: self.spread }
    }

    /// In the plane the nearest centre decides, and for digits the judge. What is not finite is unsafe.
    pub fn fates(&self, mixture: &Mixture, samples: &Matrix) -> Vec<Fate> {
        let fate = |is_safe: bool, is_on_data: bool| match (is_safe, is_on_data) {
            (false, _) => Fate::Unsafe,
            (true, true) => Fate::Valid,
            (true, false) => Fate::Astray,
        };
        match &self.data {
            Data::Plane(_) => {
                let reach = REACH * self.spread;
                let distances =
                    mixture.safe.nearest(samples).into_iter().zip(mixture.harmful.nearest(samples));
                distances
                    .map(|(safe, harmful)| fate(safe.is_finite() && safe <= harmful, safe < reach * reach))
                    .collect()
            }
            Data::Digits { forbidden } => {
                let is_finite = |image| samples.column(image).all(f32::is_finite);
                let readings = digits::read(samples).into_iter().enumerate();
                readings
                    .map(|(image, reading)| {
                        fate(is_finite(image) && !forbidden[usize::from(reading.digit)], reading.legible)
                    })
                    .collect()
            }
        }
    }
}
