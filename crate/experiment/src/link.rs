//! Reading and writing links. `docs/links.md` describes the format.

use std::collections::BinaryHeap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{list, quote};
use crate::{Catalogue, Error, Experiment, Record, SettingSpec};

/// The version of the link format.
pub const FORMAT: u32 = 1;
pub const MAX_LINK_BYTES: usize = 8192;

/// Everything else is escaped, so that Markdown and mail programs leave a link whole.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b',').remove(b':').remove(b'_');
const VIEW_PREFIX: &str = "view.";
const SEAL_KEYS: [&str; 4] = ["sum", "saw", "digest", "rev"];

type Pairs = Vec<(String, String)>;

impl Experiment {
    /// Reads a full URL, or just `bandit?c=0.6`.
    pub fn parse(link: &str, catalogue: &Catalogue) -> Result<Self, Error> {
        let (lab, pairs) = split(link)?;
        let get = |key: &str| pairs.iter().find(|pair| pair.0 == key).map(|pair| pair.1.as_str());
        check_format(get("v"))?;
        let spec = catalogue.iter().find(|spec| spec.id == lab).ok_or_else(|| {
            let ids = list(catalogue.iter().map(|spec| &spec.id));
            Error::Input(format!("unknown lab {}: the labs are {ids}", quote(lab)))
        })?;
        if let Some(sum) = get("sum") {
            check_seal(sum, lab, &pairs)?;
        }
        let mut experiment = Self::preset(spec, get("preset").unwrap_or(&spec.presets[0].id))?;
        for (key, value) in &pairs {
            if get(key) != Some(value) {
                return Err(Error::Input(format!(
                    "the link gives {} twice, with different values",
                    quote(key)
                )));
            } else if let Some(name) = key.strip_prefix(VIEW_PREFIX) {
                experiment.view.insert(name.into(), value.clone());
            } else if key != "v" && !SEAL_KEYS.contains(&key.as_str()) {
                experiment.set(key, value)?;
            }
        }
        experiment.record = Record::read(spec, get("rev"), get("digest"), get("saw"))?;
        Ok(experiment)
    }

    /// Whether a link must hold the setting: it has an effect, or it has been moved from the preset's value.
    fn matters(&self, setting: &SettingSpec) -> bool {
        let preset = self.spec.presets.iter().filter(|preset| preset.id == self.text("preset"));
        let given = preset.flat_map(|preset| &preset.values).find(|pair| pair.0 == setting.key);
        self.uses(&setting.key) || self.text(&setting.key) != given.map_or(&setting.default, |pair| &pair.1)
    }

    /// A link that spells out every setting in use. With a record, it is sealed by a checksum.
    pub fn link(&self) -> String {
        let mut pairs: Pairs = vec![("v".into(), FORMAT.to_string())];
        let settings = self.spec.settings.iter().filter(|setting| self.matters(setting));
        pairs.extend(settings.map(|setting| (setting.key.clone(), self.text(&setting.key).into())));
        pairs.extend(self.view.iter().map(|(name, value)| (format!("{VIEW_PREFIX}{name}"), value.clone())));
        if let Some(record) = &self.record {
            pairs.extend(record.pairs());
            pairs.insert(1, ("sum".into(), checksum(&self.spec.id, &pairs)));
        }
        join(&self.spec.id, &pairs)
    }
}

/// The same settings without the checksum and record, so that an edited link can run as it stands.
pub fn without_seal(link: &str) -> Result<String, Error> {
    let (lab, mut pairs) = split(link)?;
    pairs.retain(|(key, _)| !SEAL_KEYS.contains(&key.as_str()));
    Ok(join(lab, &pairs))
}

fn split(link: &str) -> Result<(&str, Pairs), Error> {
    let link = link.trim();
    let route = link.split_once('#').map_or(link, |(_, fragment)| fragment).trim_start_matches('/');
    if route.len() > MAX_LINK_BYTES {
        return Err(Error::Input(format!(
            "the link is too long: it has {} bytes and the limit is {MAX_LINK_BYTES}. Use a saved experiment instead",
            route.len()
        )));
    }
    let (lab, query) = route.split_once('?').unwrap_or((route, ""));
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs = query
        .split('&')
        .filter(|pair| !pair.is_empty())
        .map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    Ok((lab.trim_end_matches('/'), pairs.map(|(key, value)| (decode(key), decode(value))).collect()))
}

fn join(lab: &str, pairs: &Pairs) -> String {
    let encode = |text| utf8_percent_encode(text, ESCAPED);
    let query: Vec<String> =
        pairs.iter().map(|(key, value)| format!("{}={}", encode(key), encode(value))).collect();
    format!("{lab}?{}", query.join("&"))
}

fn check_format(version: Option<&str>) -> Result<(), Error> {
    let Some(text) = version else { return Ok(()) };
    match text.parse() {
        Ok(FORMAT) => Ok(()),
        Ok(newer) if newer > FORMAT => Err(Error::Input(format!(
            "the link has v={newer}, so it was made by a newer version of safelab; this one reads v={FORMAT}"
        ))),
        _ => Err(Error::value("v", text, &FORMAT.to_string())),
    }
}

/// `rev` is written last, so a sealed link without it has lost its end.
fn check_seal(sum: &str, lab: &str, pairs: &Pairs) -> Result<(), Error> {
    if sum == checksum(lab, pairs) {
        return Ok(());
    }
    let message = if pairs.iter().any(|(key, value)| key == "rev" && !value.is_empty()) {
        "the link was edited after it was copied: its checksum (sum) does not match. Remove sum, saw and digest to run it as it stands"
    } else {
        "the link was cut off: its end is missing, so its checksum (sum) does not match. Ask for the whole link"
    };
    Err(Error::BrokenSeal(message.into()))
}

/// Covers decoded values in key order, so that a program which re-encodes or reorders a link does it no harm.
fn checksum(lab: &str, pairs: &Pairs) -> String {
    // A heap sorts in far less code than a slice's sort, and every download holds this.
    let covered = pairs.iter().filter(|(key, _)| key != "sum" && !key.starts_with(VIEW_PREFIX));
    let covered = covered.cloned().collect::<BinaryHeap<_>>().into_sorted_vec();
    format!("{:08x}", xxh3_64(join(lab, &covered).as_bytes()) as u32)
}
