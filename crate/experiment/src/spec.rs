//! Everything a lab declares, once. Controls, links, validation and help all come from here.

use serde::{Deserialize, Serialize};

use crate::error::{list, quote};
use crate::{ClaimSpec, Error, Kind, Range, SettingSpec};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LabSpec {
    pub id: String,
    pub title: String,
    /// The one line that the gallery shows.
    pub question: String,
    /// What is reconstructed, synthetic or small. Shown above the first figure.
    pub caveat: String,
    pub paper: Paper,
    /// Rises when a released change moves the lab's numbers.
    pub revision: u32,
    /// The first is the default.
    pub presets: Vec<Preset>,
    pub methods: Vec<MethodSpec>,
    pub settings: Vec<SettingSpec>,
    pub metrics: Vec<MetricSpec>,
    pub claims: Vec<ClaimSpec>,
    /// In page order. The first one's first panel is the gallery's picture.
    pub figures: Vec<FigureSpec>,
    /// What the lab does with users' files, if it takes any.
    pub data: Option<String>,
    /// Whether the lab has GPU kernels. Without them it always runs on the CPU.
    pub kernels: bool,
    /// Settings, written as in a link, that cut a run to well under a second. Tests append them.
    pub short: String,
    /// Markdown with maths, in which `@key@` stands for a setting's value. HTML in the site's manifest.
    pub explanation: String,
    /// The method's source file, from the root of the repository.
    pub source: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Paper {
    /// Its title, or its topic where only the abstract is known.
    pub title: String,
    pub url: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preset {
    pub id: String,
    pub name: String,
    /// The settings that differ from their defaults.
    pub values: Vec<(String, String)>,
}

impl Preset {
    /// `values` is written as in a link: `c=0.5&turn=0`.
    pub fn new(id: &str, name: &str, values: &str) -> Self {
        let pairs = values.split('&').filter_map(|pair| pair.split_once('='));
        Self {
            id: id.into(),
            name: name.into(),
            values: pairs.map(|(key, value)| (key.into(), value.into())).collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MethodSpec {
    pub id: String,
    pub name: String,
    pub help: String,
}

impl MethodSpec {
    pub fn new(id: &str, name: &str, help: &str) -> Self {
        Self { id: id.into(), name: name.into(), help: help.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Better {
    Lower,
    Higher,
    Neither,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetricSpec {
    pub id: String,
    pub name: String,
    pub help: String,
    pub better: Better,
    /// A fraction, which tables show as a percentage.
    pub rate: bool,
    /// Above zero, it means that a constraint was broken.
    pub harm: bool,
    /// How far a run on a GPU may stray, beyond seed noise: a share of the value, plus an amount.
    /// Copied links record the metrics that have one.
    pub tolerance: Option<[f64; 2]>,
}

impl MetricSpec {
    pub fn new(id: &str, name: &str, better: Better, help: &str) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            help: help.into(),
            better,
            rate: false,
            harm: false,
            tolerance: None,
        }
    }

    pub fn rate(self) -> Self {
        Self { rate: true, ..self }
    }

    pub fn harm(self) -> Self {
        Self { harm: true, ..self }
    }

    pub fn tolerance(self, share: f64, amount: f64) -> Self {
        Self { tolerance: Some([share, amount]), ..self }
    }
}

/// When a figure is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Timing {
    /// Falls out of the run, and is part of the report.
    Report,
    /// A scene that is cheap enough to follow a slider.
    Live,
    /// A scene that waits until the run is done and it is scrolled into view.
    Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FigureSpec {
    pub id: String,
    pub title: String,
    /// How to read the figure.
    pub caption: String,
    pub timing: Timing,
    /// Shares a row of the page with the next such figure, and stacks its own panels.
    pub half: bool,
}

impl FigureSpec {
    pub fn new(id: &str, timing: Timing, title: &str, caption: &str) -> Self {
        Self { id: id.into(), title: title.into(), caption: caption.into(), timing, half: false }
    }

    pub fn half(self) -> Self {
        Self { half: true, ..self }
    }
}

impl LabSpec {
    /// Adds the settings that every lab takes, given its default methods and number of seeds.
    pub fn with_common_settings(mut self, methods: &str, seeds: u32) -> Self {
        let presets = self.presets.iter().map(|preset| (preset.id.clone(), preset.name.clone())).collect();
        let ids = self.methods.iter().map(|method| method.id.clone()).collect();
        let backends =
            [("auto", "Automatic"), ("cpu", "CPU"), ("gpu", "GPU only"), ("prefer-gpu", "GPU, or else CPU")];
        let first = [
            SettingSpec::new(
                "preset",
                "Preset",
                &self.presets[0].id,
                Kind::Choice(presets),
                "Fills in every setting that a link leaves out.",
            ),
            SettingSpec::new("methods", "Methods", methods, Kind::Several(ids), "The methods to run."),
        ];
        self.settings.splice(0..0, first.map(SettingSpec::prominent));
        self.settings.extend([
            SettingSpec::number(
                "seeds",
                "Seeds",
                seeds,
                Range::whole(1, 65_536).log_slider(1.0, 256.0, 2.0),
                "How many independent runs to average.",
            ),
            SettingSpec::number(
                "seed",
                "First seed",
                1,
                Range::whole(0, u32::MAX).slider(0.0, 100.0, 1.0),
                "The runs use this seed and those after it.",
            ),
            SettingSpec::choice(
                "backend",
                "Processor",
                &backends,
                "Automatic takes a hardware GPU for large jobs. Only the CPU gives the same bits everywhere.",
            ),
        ]);
        self
    }

    pub fn setting(&self, key: &str) -> Result<&SettingSpec, Error> {
        self.settings.iter().find(|setting| setting.key == key).ok_or_else(|| {
            let keys = list(self.settings.iter().map(|setting| &setting.key));
            Error::Input(format!("unknown key {}: {} takes {keys}", quote(key), self.id))
        })
    }

    /// The first figure, with its neighbour if they share a row.
    pub fn leading_figures(&self) -> &[FigureSpec] {
        &self.figures[..if self.figures[0].half { 2 } else { 1 }]
    }

    pub fn figure(&self, id: &str) -> Option<&FigureSpec> {
        self.figures.iter().find(|figure| figure.id == id)
    }
}

/// Every lab's declaration.
pub type Catalogue = [&'static LabSpec];
