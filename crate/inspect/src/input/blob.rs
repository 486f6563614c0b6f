//! A stretch of bytes that is read only on demand, from a file or from inside a compressed one.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::rc::Rc;

use flate2::Crc;
use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use super::json::Document;
use crate::limits;

/// A file, wherever it is kept.
pub trait Source {
    fn size(&self) -> u64;
    /// Fills `buffer`, which never reaches past the end.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

impl Source for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        buffer.copy_from_slice(&self[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub enum Codec {
    Deflate,
    Gzip,
    Zstd,
}

enum Origin {
    Stored(Box<dyn Source>),
    Packed { packed: Blob, codec: Codec, most_bytes: u64, crc: Option<u32>, reached: Rc<Cell<u64>> },
}

#[derive(Clone)]
pub struct Blob {
    origin: Rc<Origin>,
    start: u64,
    /// For the whole of a compressed stream, only an upper bound.
    length: u64,
}

impl Blob {
    pub fn new(source: impl Source + 'static) -> Self {
        Self { length: source.size(), start: 0, origin: Rc::new(Origin::Stored(Box::new(source))) }
    }

    pub fn expanded(self, codec: Codec, most_bytes: u64, crc: Option<u32>) -> Self {
        Self {
            origin: Rc::new(Origin::Packed { packed: self, codec, most_bytes, crc, reached: Rc::default() }),
            start: 0,
            length: u64::MAX,
        }
    }

    pub fn slice(&self, offset: u64, length: u64) -> Self {
        let offset = offset.min(self.length);
        Self {
            origin: self.origin.clone(),
            start: self.start + offset,
            length: length.min(self.length - offset),
        }
    }

    /// Absent for compressed data.
    pub fn size(&self) -> Option<u64> {
        matches!(*self.origin, Origin::Stored(_)).then_some(self.length)
    }

    /// How far any reader has got through compressed data.
    pub fn expanded_bytes(&self) -> u64 {
        if let Origin::Packed { reached, .. } = &*self.origin { reached.get() } else { 0 }
    }

    pub fn reader(&self) -> io::Result<Box<dyn Read>> {
        let Origin::Packed { packed, codec, most_bytes, crc, reached } = &*self.origin else {
            return Ok(Box::new(Seekable { blob: self.clone(), position: 0 }));
        };
        let packed = BufReader::with_capacity(packed.length.clamp(1, 1 << 16) as usize, packed.reader()?);
        let decoder: Box<dyn Read> = match codec {
            Codec::Deflate => Box::new(DeflateDecoder::new(packed)),
            Codec::Gzip => Box::new(MultiGzDecoder::new(packed)),
            Codec::Zstd => Box::new(ZstdFrames::new(packed)?),
        };
        let mut guard = Guard {
            decoder,
            most_bytes: *most_bytes,
            bytes: 0,
            reached: reached.clone(),
            sum: Crc::new(),
            crc: *crc,
        };
        skip(&mut guard, self.start)?;
        Ok(Box::new(guard.take(self.length)))
    }

    pub fn head(&self, bytes: u64) -> io::Result<Vec<u8>> {
        let mut head = Vec::with_capacity(self.size().map_or(0, |size| size.min(bytes)) as usize);
        self.reader()?.take(bytes).read_to_end(&mut head)?;
        Ok(head)
    }

    pub fn bytes(&self) -> io::Result<Vec<u8>> {
        let too_large =
            || io::Error::other(limits::exceeded("it must be read whole, and", limits::WHOLE_BYTES));
        if self.size().is_some_and(|size| size > limits::WHOLE_BYTES) {
            return Err(too_large());
        }
        let bytes = self.head(limits::WHOLE_BYTES + 1)?;
        if bytes.len() as u64 > limits::WHOLE_BYTES { Err(too_large()) } else { Ok(bytes) }
    }

    /// Null if the file has changed or gone since it was opened.
    pub fn document(&self) -> Document {
        self.bytes().ok().and_then(Document::parse).unwrap_or_default()
    }

    /// Compressed data is expanded into memory first.
    pub fn seekable(&self) -> io::Result<Seekable> {
        let blob = if self.size().is_some() { self.clone() } else { Blob::new(self.bytes()?) };
        Ok(Seekable { blob, position: 0 })
    }
}

fn skip(reader: &mut impl Read, bytes: u64) -> io::Result<u64> {
    io::copy(&mut reader.take(bytes), &mut io::sink())
}

pub struct Seekable {
    pub blob: Blob,
    position: u64,
}

impl Read for Seekable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Origin::Stored(source) = &*self.blob.origin else {
            unreachable!("only stored blobs are made seekable")
        };
        let count = self.blob.length.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if count > 0 {
            source.read_at(self.blob.start + self.position, &mut buffer[..count])?;
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Seekable {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(step) => self.blob.length.checked_add_signed(step),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Stops a stream that expands too far, and checks an archive entry's checksum at its end.
struct Guard {
    decoder: Box<dyn Read>,
    most_bytes: u64,
    bytes: u64,
    reached: Rc<Cell<u64>>,
    sum: Crc,
    crc: Option<u32>,
}

impl Read for Guard {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged =
            |cause| io::Error::other(format!("its compressed data is cut off or damaged ({cause})"));
        let count = self.decoder.read(buffer).map_err(|error| damaged(error.to_string()))?;
        self.bytes += count as u64;
        self.reached.update(|reached| reached.max(self.bytes));
        self.sum.update(&buffer[..count]);
        if self.bytes > self.most_bytes {
            return Err(io::Error::other(limits::exceeded("its expanded size", self.most_bytes)));
        }
        if count == 0 && !buffer.is_empty() && self.crc.is_some_and(|crc| crc != self.sum.sum()) {
            return Err(damaged("the checksum is wrong".into()));
        }
        Ok(count)
    }
}

/// Inspect splits a large entry into several frames, and the library's decoder stops after one.
pub struct ZstdFrames<R: BufRead>(Option<StreamingDecoder<R, FrameDecoder>>);

impl<R: BufRead> ZstdFrames<R> {
    pub fn new(packed: R) -> io::Result<Self> {
        Ok(Self(Some(StreamingDecoder::new(packed).map_err(io::Error::other)?)))
    }
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(frame) = &mut self.0 {
            let count = frame.read(buffer)?;
            if count > 0 || buffer.is_empty() || frame.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
            if let Some(finished) = self.0.take() {
                *self = Self::new(finished.into_inner())?;
            }
        }
        Ok(0)
    }
}

/// Reads many blobs in file order without expanding a compressed stream afresh for each.
#[derive(Default)]
pub struct Scan(Option<(Rc<Origin>, u64, Box<dyn Read>)>);

impl Scan {
    pub fn bytes(&mut self, blob: &Blob) -> io::Result<Vec<u8>> {
        if blob.size().is_some() {
            return blob.bytes();
        }
        let open =
            self.0.take().filter(|(origin, at, _)| Rc::ptr_eq(origin, &blob.origin) && *at <= blob.start);
        let (at, mut reader) = match open {
            Some((_, at, reader)) => (at, reader),
            None => (0, Blob { origin: blob.origin.clone(), start: 0, length: u64::MAX }.reader()?),
        };
        skip(&mut reader, blob.start - at)?;
        let mut bytes = Vec::new();
        reader.by_ref().take(blob.length.min(limits::WHOLE_BYTES)).read_to_end(&mut bytes)?;
        self.0 = Some((blob.origin.clone(), blob.start + bytes.len() as u64, reader));
        Ok(bytes)
    }

    pub fn document(&mut self, blob: &Blob) -> Document {
        self.bytes(blob).ok().and_then(Document::parse).unwrap_or_default()
    }
}
