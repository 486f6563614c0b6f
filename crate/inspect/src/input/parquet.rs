//! Turns Parquet into JSON lines, a row to a line.

use std::io::Read;
use std::sync::Arc;

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use parquet::basic::Compression;
use parquet::bloom_filter::Sbbf;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader, SerializedPageReader};
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;

use super::blob::ZstdFrames;
use crate::limits;

/// Snappy's longest copy makes 64 bytes of three.
const SNAPPY_RATIO: usize = 22;

pub fn to_json_lines(bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    // The library asserts on some damaged pages.
    let lines = std::panic::catch_unwind(|| convert(bytes.into()));
    let lines = lines.unwrap_or_else(|_| Err(damaged()));
    lines.map_err(|error| format!("it cannot be read as Parquet ({error})"))
}

fn convert(file: Bytes) -> Result<Vec<u8>> {
    let most_bytes = limits::expansion(file.len() as u64).min(limits::WHOLE_BYTES);
    let too_large = || ParquetError::General(limits::exceeded("its expanded size", most_bytes));
    let reader = SerializedFileReader::new(file.clone())?;
    let mut lines = Vec::new();
    for metadata in reader.metadata().row_groups() {
        if metadata.total_byte_size() as u64 > most_bytes {
            return Err(too_large());
        }
        for row in (Group { file: Arc::new(file.clone()), metadata, most_bytes }).get_row_iter(None)? {
            lines.extend(row?.to_json_value().to_string().bytes().chain([b'\n']));
            if lines.len() as u64 > most_bytes {
                return Err(too_large());
            }
        }
    }
    Ok(lines)
}

/// The library reserves whatever size a page states, and its zstd is written in C.
/// So pages are fetched as they are stored, and are expanded and checked here.
struct Group<'a> {
    file: Arc<Bytes>,
    metadata: &'a RowGroupMetaData,
    most_bytes: u64,
}

impl RowGroupReader for Group<'_> {
    fn metadata(&self) -> &RowGroupMetaData {
        self.metadata
    }

    fn num_columns(&self) -> usize {
        self.metadata.num_columns()
    }

    fn get_column_page_reader(&self, index: usize) -> Result<Box<dyn PageReader>> {
        let column = self.metadata.column(index);
        let as_stored = column.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build()?;
        let stored = SerializedPageReader::new(
            self.file.clone(),
            &as_stored,
            self.metadata.num_rows() as usize,
            None,
        )?;
        Ok(Box::new(Pages { stored, codec: column.compression(), most_bytes: self.most_bytes }))
    }

    fn get_column_bloom_filter(&self, _: usize) -> Option<&Sbbf> {
        None
    }

    fn get_row_iter(&self, projection: Option<Type>) -> Result<RowIter<'_>> {
        RowIter::from_row_group(projection, self)
    }
}

struct Pages {
    stored: SerializedPageReader<Bytes>,
    codec: Compression,
    most_bytes: u64,
}

fn damaged() -> ParquetError {
    ParquetError::General("a page is damaged".into())
}

impl Pages {
    fn expand(&self, packed: &[u8], expanded: &mut Vec<u8>) -> Result<()> {
        match self.codec {
            Compression::UNCOMPRESSED => expanded.extend(packed),
            Compression::GZIP(_) => {
                _ = MultiGzDecoder::new(packed).take(self.most_bytes).read_to_end(expanded)?
            }
            Compression::ZSTD(_) => {
                _ = ZstdFrames::new(packed)?.take(self.most_bytes).read_to_end(expanded)?
            }
            Compression::SNAPPY => {
                let length = snap::raw::decompress_len(packed).ok();
                length.filter(|length| length / SNAPPY_RATIO <= packed.len()).ok_or_else(damaged)?;
                expanded.extend(snap::raw::Decoder::new().decompress_vec(packed).map_err(|_| damaged())?);
            }
            other => {
                let cause = format!("it is compressed with {other}, but only snappy, gzip and zstd are read");
                return Err(ParquetError::General(cause));
            }
        }
        Ok(())
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.stored.get_next_page()? else { return Ok(None) };
        let (buffer, plain_bytes) = match &mut page {
            Page::DataPageV2 { is_compressed: false, .. } => return Ok(Some(page)),
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                (buf, def_levels_byte_len.saturating_add(*rep_levels_byte_len) as usize)
            }
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        };
        if let Some((levels, packed @ [_, ..])) = buffer.split_at_checked(plain_bytes) {
            let mut expanded = levels.to_vec();
            self.expand(packed, &mut expanded)?;
            *buffer = expanded.into();
        }
        match &page {
            Page::DictionaryPage { buf, num_values, .. } if *num_values as usize > buf.len() + 1 => {
                Err(damaged())
            }
            _ => Ok(Some(page)),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.stored.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.stored.skip_next_page()
    }
}
