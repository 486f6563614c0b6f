//! A lab with a checked value for each of its settings.

use std::collections::BTreeMap;

use safelab_figure::{Control, Ink, Point};
use serde::{Deserialize, Serialize};

use crate::{Error, LabSpec, MethodSpec, Record};

/// The most that one experiment's files may hold.
pub const MAX_DATA_BYTES: usize = 128 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataFile {
    pub name: String,
    #[serde(with = "safelab_numerics::packed")]
    pub bytes: Vec<u8>,
}

impl DataFile {
    /// The view key under which a link names the files that it was run with.
    pub const VIEW_KEY: &str = "files";

    pub fn names(files: &[Self]) -> Option<String> {
        files.iter().map(|file| file.name.clone()).reduce(|names, name| names + "," + &name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Auto,
    Cpu,
    Gpu,
    /// What a link copied from a GPU run asks for.
    PreferGpu,
}

/// The getters panic on a key that the lab does not declare: that is a bug in the lab, not bad input.
#[derive(Clone, Debug, PartialEq)]
pub struct Experiment {
    pub spec: &'static LabSpec,
    pub(crate) values: BTreeMap<String, String>,
    /// The `view.*` keys, without their prefix.
    pub view: BTreeMap<String, String>,
    /// What the author of a copied link saw.
    pub record: Option<Record>,
}

impl Experiment {
    pub fn preset(spec: &'static LabSpec, id: &str) -> Result<Self, Error> {
        let id = spec.setting("preset")?.canonical(id)?;
        let mut experiment = Self { spec, values: BTreeMap::new(), view: BTreeMap::new(), record: None };
        let defaults = spec.settings.iter().map(|setting| (&setting.key, &setting.default));
        let changes = spec.presets.iter().filter(|preset| preset.id == id).flat_map(|preset| &preset.values);
        for (key, value) in defaults.chain(changes.map(|(key, value)| (key, value))) {
            experiment.set(key, value)?;
        }
        experiment.set("preset", &id)?;
        Ok(experiment)
    }

    pub fn set(&mut self, key: &str, text: &str) -> Result<(), Error> {
        self.values.insert(key.into(), self.spec.setting(key)?.canonical(text)?);
        Ok(())
    }

    pub fn text(&self, key: &str) -> &str {
        &self.values[key]
    }

    /// `None` when the setting is `auto`.
    pub fn number_or_auto(&self, key: &str) -> Option<f64> {
        self.text(key).parse().ok()
    }

    pub fn number(&self, key: &str) -> f64 {
        self.number_or_auto(key).expect("the setting is declared as a number")
    }

    pub fn whole(&self, key: &str) -> u32 {
        self.number(key) as u32
    }

    pub fn has_method(&self, id: &str) -> bool {
        self.text("methods").split(',').any(|method| method == id)
    }

    /// The chosen methods in the lab's order, each with the colour that it has everywhere.
    pub fn methods(&self) -> Vec<(&'static MethodSpec, Ink)> {
        let inked = self.spec.methods.iter().zip((0..).map(Ink::Series));
        inked.filter(|(method, _)| self.has_method(&method.id)).collect()
    }

    /// The seed of each run.
    pub fn seeds(&self) -> Vec<u32> {
        let first = self.whole("seed");
        (0..self.whole("seeds")).map(|index| first.wrapping_add(index)).collect()
    }

    pub fn backend(&self) -> Backend {
        match self.text("backend") {
            "cpu" => Backend::Cpu,
            "gpu" => Backend::Gpu,
            "prefer-gpu" => Backend::PreferGpu,
            _ => Backend::Auto,
        }
    }

    /// Whether a setting has any effect, given the others.
    pub fn uses(&self, key: &str) -> bool {
        let condition = self.spec.setting(key).ok().and_then(|setting| setting.only_when.as_ref());
        condition.is_none_or(|(other, values)| values.iter().any(|value| value == self.text(other)))
    }

    /// A view key as a step up to `last`. Views outlive changes of settings, so they are clamped, not refused.
    pub fn view_step(&self, key: &str, last: u32) -> Option<u32> {
        Some(self.view.get(key)?.parse::<u32>().ok()?.min(last))
    }

    /// The chosen method that the view key `method` names, or else the first; and the control that picks it.
    pub fn viewed_method(&self) -> (&'static MethodSpec, Ink, Control) {
        let methods = self.methods();
        let named = methods.iter().find(|(method, _)| Some(&method.id) == self.view.get("method"));
        let (method, ink) = *named.unwrap_or(&methods[0]);
        let options = methods.iter().map(|(method, _)| (method.id.clone(), method.name.clone())).collect();
        (
            method,
            ink,
            Control::Choice {
                key: "method".into(),
                label: "Watch".into(),
                value: method.id.clone(),
                options,
            },
        )
    }

    /// For a figure with two sides: the first chosen method, and the one that the view key `rival` names or else
    /// the second. With more to choose from, also the control that picks it.
    pub fn viewed_pair(&self) -> (Vec<(&'static MethodSpec, Ink)>, Option<Control>) {
        let methods = self.methods();
        let others = &methods[1..];
        let named = others.iter().find(|(method, _)| Some(&method.id) == self.view.get("rival"));
        let rival = named.or(others.first());
        let choice = rival.filter(|_| others.len() > 1).map(|(rival, _)| Control::Choice {
            key: "rival".into(),
            label: "Compare with".into(),
            value: rival.id.clone(),
            options: others.iter().map(|(method, _)| (method.id.clone(), method.name.clone())).collect(),
        });
        ([&methods[0]].into_iter().chain(rival).copied().collect(), choice)
    }

    /// The moves that a [`Control::Moves`] has put in a view key.
    pub fn view_moves(&self, key: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.view.get(key).into_iter().flat_map(|moves| moves.split(',')).filter(|one| !one.is_empty())
    }

    /// A view key that holds a clicked point.
    pub fn view_point(&self, key: &str) -> Option<Point> {
        let (x, y) = self.view.get(key)?.split_once(',')?;
        let point: Point = [x.parse().ok()?, y.parse().ok()?];
        point.iter().all(|value| value.abs() < 1e6).then_some(point)
    }
}
