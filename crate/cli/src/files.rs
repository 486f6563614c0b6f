//! Reading and writing the files that the command is given.

use std::fs;
use std::io::Read;
use std::path::Path;

use safelab_experiment::{Error, Saved};

/// A link, or the saved experiment or exported figure that `target` names.
pub fn open(target: &str) -> Result<Saved, Error> {
    let path = Path::new(target);
    if path.is_file() || (!target.contains(['?', '#']) && path.extension().is_some()) {
        Saved::read(target, &read(path, Saved::MAX_BYTES)?)
    } else {
        Ok(Saved { link: target.into(), data: Vec::new() })
    }
}

pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::Input(format!("cannot read {}: {error}", path.display())))?;
    if bytes.len() > limit {
        return Err(Error::Input(format!("{} exceeds the limit of {} MiB", path.display(), limit >> 20)));
    }
    Ok(bytes)
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Error> {
    Ok(encoding_rs::UTF_8.decode(&read(path, Saved::MAX_BYTES)?).0.into_owned())
}

pub fn write(path: &Path, contents: &impl AsRef<[u8]>) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(path, contents))
        .map_err(|error| Error::Internal(format!("cannot write {}: {error}", path.display())))
}

/// Says which file an input error is about.
pub fn within(path: &Path, error: Error) -> Error {
    Error::Input(format!("{}: {error}", path.display()))
}
