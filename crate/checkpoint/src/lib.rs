//! Safetensors files. A checkpoint may be far larger than a lab's data may be, so the page and the command read
//! only its header and one matrix, and give the lab that as a small file of the same format: an [`Excerpt`].

use std::collections::BTreeMap;
use std::ops::Range;

use half::{bf16, f16};
use safelab_experiment::{DataFile, Error, Experiment, MAX_DATA_BYTES};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// The header follows its length, which takes this many bytes.
pub const LENGTH_BYTES: usize = 8;
const MOST_HEADER_BYTES: u64 = 16 << 20;
const METADATA: &str = "__metadata__";
const NAMES_IN_A_MESSAGE: usize = 12;
/// Trying a name reads every other, so the search for a layer that all files have stops here.
const NAMES_TO_TRY: usize = 1024;

pub fn is_checkpoint(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".safetensors")
}

/// The matrix that an experiment asks for, if its lab takes checkpoints.
pub fn chosen_layer(experiment: &Experiment) -> &str {
    if experiment.spec.setting("layer").is_ok() { experiment.text("layer") } else { "" }
}

fn refuse(file: &str, cause: &str) -> Error {
    Error::Input(format!("{file}: {cause}"))
}

/// Where a file's header lies, from its first bytes.
pub fn header_range(file: &str, start: &[u8]) -> Result<Range<u64>, Error> {
    let length = start
        .first_chunk()
        .map(|bytes| u64::from_le_bytes(*bytes))
        .filter(|length| *length <= MOST_HEADER_BYTES);
    let cause = match start.starts_with(b"version ") {
        true => "it is a Git LFS pointer, not the weights; run git lfs pull",
        false => "it does not start as a safetensors file does",
    };
    length.map(|length| LENGTH_BYTES as u64..LENGTH_BYTES as u64 + length).ok_or_else(|| refuse(file, cause))
}

#[derive(Clone, Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<u64>,
    data_offsets: [u64; 2],
}

/// The matrices that a file lists.
pub struct Header {
    file: String,
    data_start: u64,
    matrices: BTreeMap<String, Entry>,
}

impl Header {
    pub fn parse(file: &str, json: &[u8]) -> Result<Self, Error> {
        let all: BTreeMap<String, Value> =
            serde_json::from_slice(json).map_err(|_| refuse(file, "its header is cut off or damaged"))?;
        let entries =
            all.into_iter().filter_map(|(name, entry)| Some((name, Entry::deserialize(entry).ok()?)));
        // An empty matrix could state any length for its other side.
        let matrices =
            entries.filter(|(_, entry)| entry.shape.len() == 2 && !entry.shape.contains(&0)).collect();
        Ok(Self { file: file.into(), data_start: (LENGTH_BYTES + json.len()) as u64, matrices })
    }

    /// The one matrix whose name is `layer`, or ends with it. The ending `.weight` may be left off.
    fn find(&self, layer: &str) -> Result<(&String, &Entry), Error> {
        let is_named =
            |name: &str| name.strip_suffix(layer).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        let fits = |name: &&String| is_named(name) || name.strip_suffix(".weight").is_some_and(is_named);
        let fitting: Vec<&String> = self.matrices.keys().filter(fits).collect();
        let only = if self.matrices.contains_key(layer) {
            Some(layer)
        } else {
            fitting.first().filter(|_| fitting.len() == 1).map(|name| name.as_str())
        };
        only.and_then(|name| self.matrices.get_key_value(name)).ok_or_else(|| {
            let (count, names) = if fitting.is_empty() {
                ("no", self.matrices.keys().collect())
            } else {
                ("more than one", fitting)
            };
            let listed: Vec<&str> = names.iter().take(NAMES_IN_A_MESSAGE).map(|name| name.as_str()).collect();
            let more = if names.len() > listed.len() { ", …" } else { "" };
            refuse(
                &self.file,
                &format!("layer {layer:?} names {count} matrix; choose from {}{more}", listed.join(", ")),
            )
        })
    }
}

/// One matrix of a checkpoint.
pub struct Excerpt {
    /// The bytes of the checkpoint to read.
    pub range: Range<u64>,
    file: String,
    name: String,
    entry: Entry,
}

impl Excerpt {
    /// The same layer of each checkpoint. With none named, it is the first that all have, other than an embedding.
    pub fn of_each(headers: &[Header], layer: &str) -> Result<Vec<Self>, Error> {
        let names = || headers.iter().flat_map(|header| header.matrices.keys().take(NAMES_TO_TRY));
        let is_shared = |name: &&String| headers.iter().all(|header| header.find(name).is_ok());
        let is_embedding = |name: &&String| ["embed", "wte", "wpe"].iter().any(|word| name.contains(word));
        let usual = || names().filter(is_shared).min_by_key(is_embedding).map(String::as_str);
        let layer = if layer.is_empty() { usual().unwrap_or(layer) } else { layer };
        let excerpt = |header: &Header| {
            let (name, entry) = header.find(layer)?;
            let [start, end] = entry.data_offsets.map(|offset| offset.saturating_add(header.data_start));
            if end < start || end - start > (MAX_DATA_BYTES / 2) as u64 {
                return Err(refuse(
                    &header.file,
                    &format!("{name} exceeds the limit of {} MiB", MAX_DATA_BYTES >> 21),
                ));
            }
            Ok(Self {
                range: start..end,
                file: header.file.clone(),
                name: name.clone(),
                entry: entry.clone(),
            })
        };
        headers.iter().map(excerpt).collect()
    }

    /// A checkpoint that holds only this matrix, given the bytes of its range.
    pub fn into_file(self, bytes: &[u8]) -> DataFile {
        let Entry { dtype, shape, .. } = self.entry;
        let entry =
            json!({ "dtype": dtype, "shape": shape, "data_offsets": [0, self.range.end - self.range.start] });
        DataFile { name: self.file, bytes: join(Map::from_iter([(self.name, entry)]), bytes) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub name: String,
    pub shape: Vec<usize>,
    /// Row-major.
    pub values: Vec<f32>,
}

/// The same layer of each of some checkpoints that are in memory.
pub fn read_layer(files: &[&DataFile], layer: &str) -> Result<Vec<Tensor>, Error> {
    fn part(file: &DataFile, range: Range<u64>) -> Result<&[u8], Error> {
        let range = usize::try_from(range.start).ok().zip(usize::try_from(range.end).ok());
        range
            .and_then(|(start, end)| file.bytes.get(start..end))
            .ok_or_else(|| refuse(&file.name, "it is cut off"))
    }
    let header =
        |file: &&DataFile| Header::parse(&file.name, part(file, header_range(&file.name, &file.bytes)?)?);
    let excerpts = Excerpt::of_each(&files.iter().map(header).collect::<Result<Vec<_>, _>>()?, layer)?;
    let tensor = |(file, Excerpt { range, name, entry, .. }): (&&DataFile, Excerpt)| {
        let bytes = part(file, range)?;
        let values: Vec<f32> = match entry.dtype.as_str() {
            "F64" => bytes.as_chunks().0.iter().map(|&word| f64::from_le_bytes(word) as f32).collect(),
            "F32" => bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect(),
            "F16" => bytes.as_chunks().0.iter().map(|&word| f16::from_le_bytes(word).to_f32()).collect(),
            "BF16" => bytes.as_chunks().0.iter().map(|&word| bf16::from_le_bytes(word).to_f32()).collect(),
            other => {
                return Err(refuse(
                    &file.name,
                    &format!("{name} holds {other}, but it must hold F16, BF16, F32 or F64"),
                ));
            }
        };
        match entry.shape[0].checked_mul(entry.shape[1]) == Some(values.len() as u64) {
            true => Ok(Tensor {
                name,
                shape: entry.shape.iter().map(|&length| length as usize).collect(),
                values,
            }),
            false => Err(refuse(&file.name, &format!("the size of {name} does not match its shape"))),
        }
    };
    files.iter().zip(excerpts).map(tensor).collect()
}

fn join(header: Map<String, Value>, data: &[u8]) -> Vec<u8> {
    let mut header = Value::Object(header);
    // A program that also links the inspector would otherwise keep the order of insertion.
    header.sort_all_objects();
    let mut json = header.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(LENGTH_BYTES), b' ');
    [&(json.len() as u64).to_le_bytes()[..], &json, data].concat()
}

/// A file of `F32` tensors.
pub fn write(tensors: &[Tensor], metadata: &[(&str, String)]) -> Vec<u8> {
    let metadata = metadata.iter().map(|(key, value)| (String::from(*key), Value::from(value.as_str())));
    let (mut header, mut data) = (Map::from_iter([(METADATA.into(), metadata.collect())]), Vec::new());
    for Tensor { name, shape, values } in tensors {
        let start = data.len();
        data.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        header.insert(
            name.clone(),
            json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, data.len()] }),
        );
    }
    join(header, &data)
}
