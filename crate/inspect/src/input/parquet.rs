//! Turns Parquet into JSON lines, a row to a line.

use std::io::Read;
use std::sync::Arc;

use bytes::Bytes;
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

pub fn to_json_lines(bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    // The library asserts on some damaged pages.
    let lines = std::panic::catch_unwind(|| convert(bytes.into()));
    let lines = lines.unwrap_or_else(|_| Err(ParquetError::General("a page is damaged".into())));
    lines.map_err(|error| format!("it cannot be read as Parquet ({error})"))
}

fn convert(file: Bytes) -> Result<Vec<u8>> {
    let too_large = || ParquetError::General(limits::exceeded("its expanded size", limits::WHOLE_BYTES));
    let reader = SerializedFileReader::new(file.clone())?;
    let mut lines = Vec::new();
    for metadata in reader.metadata().row_groups() {
        if metadata.total_byte_size() as u64 > limits::WHOLE_BYTES {
            return Err(too_large());
        }
        for row in (Group { file: Arc::new(file.clone()), metadata }).get_row_iter(None)? {
            lines.extend(row?.to_json_value().to_string().bytes().chain([b'\n']));
            if lines.len() as u64 > limits::WHOLE_BYTES {
                return Err(too_large());
            }
        }
    }
    Ok(lines)
}

/// The library's zstd is written in C, so such pages are fetched as they are and expanded here.
struct Group<'a> {
    file: Arc<Bytes>,
    metadata: &'a RowGroupMetaData,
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
        let pages = |column| {
            SerializedPageReader::new(self.file.clone(), column, self.metadata.num_rows() as usize, None)
        };
        if !matches!(column.compression(), Compression::ZSTD(_)) {
            return Ok(Box::new(pages(column)?));
        }
        let as_stored = column.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build()?;
        Ok(Box::new(ZstdPages(pages(&as_stored)?)))
    }

    fn get_column_bloom_filter(&self, _: usize) -> Option<&Sbbf> {
        None
    }

    fn get_row_iter(&self, projection: Option<Type>) -> Result<RowIter<'_>> {
        RowIter::from_row_group(projection, self)
    }
}

struct ZstdPages(SerializedPageReader<Bytes>);

impl Iterator for ZstdPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for ZstdPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.0.get_next_page()? else { return Ok(None) };
        let (buffer, plain_bytes) = match &mut page {
            Page::DataPageV2 { is_compressed: false, .. } => return Ok(Some(page)),
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)
            }
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        };
        if let Some((levels, packed @ [_, ..])) = buffer.split_at_checked(plain_bytes) {
            let mut expanded = levels.to_vec();
            ZstdFrames::new(packed)?.take(limits::WHOLE_BYTES).read_to_end(&mut expanded)?;
            *buffer = expanded.into();
        }
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}
