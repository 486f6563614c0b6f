//! The wrappers that files come in.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use safelab_experiment::DataFile;

use crate::{Files, file};

pub fn each(files: Files, wrap: fn(&[u8]) -> Vec<u8>) -> Files {
    files.iter().map(|each| file(&each.name, wrap(&each.bytes))).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

pub fn tar(files: &[DataFile]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for DataFile { name, bytes } in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

/// Every other entry is deflated.
pub fn zip(files: &[DataFile]) -> Vec<u8> {
    let fields =
        |fields: &[usize]| fields.iter().flat_map(|&field| (field as u32).to_le_bytes()).collect::<Vec<_>>();
    let (mut entries, mut directory) = (Vec::new(), Vec::new());
    for (DataFile { name, bytes }, method) in files.iter().zip([8, 0].into_iter().cycle()) {
        let gzipped = gzip(bytes);
        let (deflated, trailer) = gzipped[10..].split_at(gzipped.len() - 18);
        let body = if method == 8 { deflated } else { bytes };
        let sizes = fields(&[body.len(), bytes.len(), name.len()]);
        let header = [&[20, 0, 0, 0, method, 0, 0, 0, 33, 0], &trailer[..4], &sizes].concat();
        let place = fields(&[entries.len()]);
        directory.extend([b"PK\x01\x02\x14\0", &header[..], &[0; 10], &place, name.as_bytes()].concat());
        entries.extend([b"PK\x03\x04", &header[..], name.as_bytes(), body].concat());
    }
    let end = fields(&[0x0605_4B50, 0, files.len() * 0x1_0001, directory.len(), entries.len()]);
    [entries, directory, end, vec![0, 0]].concat()
}

fn first_line(bytes: &[u8]) -> usize {
    bytes.iter().position(|&byte| byte == b'\n').map_or(bytes.len(), |end| end + 1)
}

/// The first line is the header.
pub fn npy(bytes: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x02\0", &(first_line(bytes) as u32).to_le_bytes()[..], bytes].concat()
}

/// The first line is the header.
pub fn safetensors(bytes: &[u8]) -> Vec<u8> {
    [&(first_line(bytes) as u64).to_le_bytes()[..], bytes].concat()
}
