//! What a link says about local files, which it cannot carry: their hashes, and the scores that its sender saw.
//!
//! `files` holds `hash:name` and `saw` holds `name: value`, each joined by `|`.

use std::io::Read;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::input::Input;
use crate::run::Run;
use crate::{Session, View};

/// More files than this share one hash, so that the link stays short.
const FILES_BY_NAME: usize = 6;
const SCORES_SEEN: usize = 4;

fn hash(input: &Input) -> u64 {
    *input.hash.get_or_init(|| {
        let (mut hasher, mut buffer) =
            (Xxh3::new(), vec![0; input.blob.size().unwrap_or_default().clamp(1, 4 << 20) as usize]);
        if let Ok(mut reader) = input.blob.reader() {
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                hasher.update(&buffer[..count]);
            }
        }
        hasher.digest()
    })
}

fn seen(run: &Run) -> String {
    let defined = run.measures().filter(|(_, measure)| measure.value.is_some()).take(SCORES_SEEN);
    defined
        .map(|(score, measure)| format!("{}: {}", score.name.replace('|', " "), measure.value_text()))
        .collect::<Vec<_>>()
        .join("|")
}

impl Session {
    /// Each file's hash and name; or one hash of them all, whatever their names and order.
    fn hashes(&self) -> Vec<(String, String)> {
        let mut files: Vec<(u64, String)> = self
            .inputs
            .iter()
            .filter(|input| !input.is_litter())
            .map(|input| {
                (hash(input), input.place.path.rsplit('/').next().unwrap_or_default().replace('|', " "))
            })
            .collect();
        files.sort();
        if files.len() > FILES_BY_NAME {
            let all: Vec<u8> = files.iter().flat_map(|file| file.0.to_le_bytes()).collect();
            files = vec![(
                xxh3_64(&all),
                format!("{} files in {}", files.len(), self.inputs[0].place.root_name()),
            )];
        }
        files.into_iter().map(|(hash, name)| (format!("{hash:016x}"), name)).collect()
    }

    pub(super) fn sealed(&self, view: &View, run: Option<&Run>) -> View {
        let mut view = view.clone();
        view.set("v", "1");
        if let Some(run) = run.filter(|_| view.get("sample").is_empty()) {
            view.set(
                "files",
                &self
                    .hashes()
                    .iter()
                    .map(|(hash, name)| format!("{hash}:{name}"))
                    .collect::<Vec<_>>()
                    .join("|"),
            );
            view.set("saw", &seen(run));
            view.set("run", &run.name);
        }
        view
    }

    pub(super) fn check_seal(&self, view: &View, run: &Run) -> Option<(bool, String)> {
        let expected = Some(view.expected_files()).filter(|files| !files.is_empty())?;
        let ours = self.hashes();
        let absent: Vec<&str> = expected
            .iter()
            .filter(|file| ours.iter().all(|own| own.0 != file.0))
            .map(|file| file.1)
            .collect();
        let scores = match view.get("saw") {
            saw if saw == seen(run) => "The scores shown are those that the sender saw.".into(),
            saw => format!("The sender saw {}.", saw.replace('|', ", ")),
        };
        Some(match absent.as_slice() {
            [] if ours.len() == expected.len() => (true, format!("These files match the link. {scores}")),
            [] => (false, format!("The link's files are here, but so are others. {scores}")),
            _ => (
                false,
                format!(
                    "These files do not match the link. Missing or changed: {}. {scores}",
                    absent.join(", ")
                ),
            ),
        })
    }
}
