//! Reading and writing the files that the command is given.

use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use safelab_checkpoint::{Excerpt, Header, LENGTH_BYTES, header_range, is_checkpoint};
use safelab_experiment::{DataFile, Error, MAX_DATA_BYTES, Saved};

/// A link, or the saved experiment or exported figure that `target` names.
pub fn open(target: &str) -> Result<Saved, Error> {
    let path = Path::new(target);
    if path.is_file() || (!target.contains(['?', '#']) && path.extension().is_some()) {
        Saved::read(target, &read(path, Saved::MAX_BYTES)?)
    } else {
        Ok(Saved { link: target.into(), data: Vec::new() })
    }
}

/// Fewer bytes, if the file ends first.
fn read_range(path: &Path, range: Range<u64>) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = |mut file: fs::File| {
        // A pipe cannot seek, even to where it is.
        if range.start > 0 {
            file.seek(SeekFrom::Start(range.start))?;
        }
        file.take(range.end - range.start).read_to_end(&mut bytes)
    };
    let failed = |error| Error::Input(format!("cannot read {}: {error}", path.display()));
    fs::File::open(path).and_then(read).map_err(failed)?;
    Ok(bytes)
}

/// A lab's files. Of a checkpoint, only `layer` is read.
pub fn read_data(paths: &[PathBuf], layer: &str) -> Result<Vec<DataFile>, Error> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (checkpoints, others): (Vec<_>, Vec<_>) = paths.iter().partition(|path| is_checkpoint(&name(path)));
    let header = |path: &&PathBuf| {
        let range = header_range(&name(path), &read_range(path, 0..LENGTH_BYTES as u64)?)?;
        Header::parse(&name(path), &read_range(path, range)?)
    };
    let excerpts = Excerpt::of_each(&checkpoints.iter().map(header).collect::<Result<Vec<_>, _>>()?, layer)?;
    let parts = checkpoints.into_iter().zip(excerpts).map(|(path, excerpt)| {
        read_range(path, excerpt.range.clone()).map(|bytes| excerpt.into_file(&bytes))
    });
    let wholes =
        others.into_iter().map(|path| Ok(DataFile { name: name(path), bytes: read(path, MAX_DATA_BYTES)? }));
    parts.chain(wholes).collect()
}

pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Error> {
    let bytes = read_range(path, 0..limit as u64 + 1)?;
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
