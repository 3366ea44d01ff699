//! Walks the pages of one column chunk. Nothing is read until the first is asked for, or decompressed until it is used.

use std::sync::Arc;

use dunnart_kernels::Malformed;
use dunnart_vector::{Budget, Buffer, Code, Error, Result};
use polars_parquet::parquet::compression::Compression;

use super::codec::{codec, decompress};
use super::footer::Chunk;
use super::thrift::{Parsed, Thrift};
use crate::failure::corrupt;
use crate::scratch::Scratch;
use crate::store::Object;

/// The rest of a chunk is read at once if it is no more than this. Otherwise a read takes a quarter of it, or one page.
const WHOLE_READ: usize = 4 << 20;
/// A header holds two values as statistics, which old writers do not shorten.
const MAX_HEADER_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Dictionary,
    /// Levels and values are compressed together.
    DataV1,
    /// The levels come first, and are not compressed.
    DataV2,
    #[default]
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct Header {
    pub kind: Kind,
    /// Nulls and empty lists count too.
    pub values: usize,
    pub encoding: u8,
    /// Of the repetition and the definition levels, in a v1 page.
    pub level_encodings: [u8; 2],
    /// Of the same, in a v2 page.
    pub level_sizes: [usize; 2],
    pub size: usize,
    stored_size: usize,
    uncompressed: bool,
    checksum: Option<i32>,
}

impl Header {
    /// The header that `bytes` start with, and its length.
    fn parse(bytes: &[u8]) -> Parsed<(Self, usize)> {
        let (mut header, mut thrift) = (Self::default(), Thrift::new(bytes));
        let (mut stated_kind, mut described_kind) = (None, Kind::Other);
        let count = |thrift: &mut Thrift| usize::try_from(thrift.int::<i32>()?).map_err(|_| Malformed);
        thrift.fields(&mut |thrift, id| {
            match id {
                1 => stated_kind = Some(thrift.int::<usize>()?),
                2 => header.size = count(thrift)?,
                3 => header.stored_size = count(thrift)?,
                4 => header.checksum = Some(thrift.int()?),
                5 => described_kind = Kind::DataV1,
                7 => described_kind = Kind::Dictionary,
                8 => described_kind = Kind::DataV2,
                _ => {}
            }
            if !matches!(id, 5 | 7 | 8) {
                return Ok(());
            }
            thrift.fields(&mut |thrift, field| {
                match (described_kind, field) {
                    (_, 1) => header.values = count(thrift)?,
                    (Kind::DataV1 | Kind::Dictionary, 2) | (Kind::DataV2, 4) => header.encoding = thrift.int()?,
                    (Kind::DataV1, 3) => header.level_encodings[1] = thrift.int()?,
                    (Kind::DataV1, 4) => header.level_encodings[0] = thrift.int()?,
                    (Kind::DataV2, 5) => header.level_sizes[1] = count(thrift)?,
                    (Kind::DataV2, 6) => header.level_sizes[0] = count(thrift)?,
                    (Kind::DataV2, 7) => header.uncompressed = !thrift.bool()?,
                    _ => {}
                }
                Ok(())
            })
        })?;
        let kinds = [Kind::DataV1, Kind::Other, Kind::Dictionary, Kind::DataV2];
        header.kind = kinds.get(stated_kind.ok_or(Malformed)?).copied().unwrap_or(Kind::Other);
        if header.kind == described_kind { Ok((header, thrift.position())) } else { Err(Malformed) }
    }
}

/// A page as the file holds it.
pub struct StoredPage {
    pub header: Header,
    bytes: Buffer<u8>,
    codec: Compression,
}

impl StoredPage {
    /// The levels of a v2 page, and all that follows them.
    pub fn unpack(self, budget: &Budget) -> Result<(Buffer<u8>, Buffer<u8>)> {
        let Self { header, bytes, codec } = self;
        if let Some(checksum) = header.checksum {
            let mut crc = flate2::Crc::new();
            crc.update(&bytes);
            if crc.sum() != checksum as u32 {
                return Err(corrupt("a page does not match its checksum"));
            }
        }
        let level_bytes: usize = header.level_sizes.iter().sum();
        if level_bytes > bytes.len().min(header.size) {
            return Err(corrupt("the levels of a page are longer than the page"));
        }
        // An empty slice would still keep the stored bytes alive.
        let levels = if level_bytes == 0 { Buffer::new() } else { bytes.clone().sliced(..level_bytes) };
        let codec = if header.uncompressed { Compression::Uncompressed } else { codec };
        Ok((levels, decompress(codec, bytes.sliced(level_bytes..), header.size - level_bytes, budget)?))
    }
}

pub struct Pages {
    file: Arc<dyn Object>,
    codec: Compression,
    /// Bytes that have been read but not handed out.
    ahead: Buffer<u8>,
    /// What is left of the chunk after those.
    unread: std::ops::Range<u64>,
    values_left: usize,
    /// No page can be larger.
    uncompressed_size: u64,
}

impl Pages {
    pub fn new(file: Arc<dyn Object>, chunk: &Chunk) -> Result<Self> {
        if chunk.out_of_reach {
            return Err(Error::new(Code::Unsupported, "it is encrypted, or kept in another file"));
        }
        Ok(Self {
            file,
            codec: codec(chunk.codec)?,
            ahead: Buffer::new(),
            unread: chunk.start..chunk.start + chunk.size,
            values_left: chunk.values,
            uncompressed_size: chunk.uncompressed_size.max(chunk.size),
        })
    }

    /// `None` once the chunk's values have all been handed out.
    pub fn next(&mut self, budget: &Budget) -> Result<Option<StoredPage>> {
        if self.values_left == 0 {
            return Ok(None);
        }
        let (header, length) = loop {
            match Header::parse(&self.ahead) {
                Ok(parsed) => break parsed,
                Err(_) if self.unread.is_empty() || self.ahead.len() > MAX_HEADER_BYTES => {
                    return Err(corrupt("the header of a page is malformed or missing"));
                }
                Err(_) => self.read_ahead(self.ahead.len() + 1, budget)?,
            }
        };
        let end = length + header.stored_size;
        let values = if matches!(header.kind, Kind::DataV1 | Kind::DataV2) { header.values } else { 0 };
        if values > self.values_left || header.size as u64 > self.uncompressed_size {
            return Err(corrupt("a page is larger than its column"));
        }
        self.values_left -= values;
        if end > self.ahead.len() {
            self.read_ahead(end, budget)?;
        }
        let bytes = self.ahead.clone().sliced(length..end);
        self.ahead = if self.values_left == 0 { Buffer::new() } else { self.ahead.clone().sliced(end..) };
        Ok(Some(StoredPage { header, bytes, codec: self.codec }))
    }

    /// Makes `ahead` at least `wanted` bytes long.
    fn read_ahead(&mut self, wanted: usize, budget: &Budget) -> Result<()> {
        let (held, unread) = (self.ahead.len(), (self.unread.end - self.unread.start) as usize);
        if wanted - held > unread {
            return Err(corrupt("a page runs past the end of its column"));
        }
        let more = if unread <= WHOLE_READ { unread } else { (wanted - held).max(WHOLE_READ / 4) };
        let mut bytes = Scratch::new(held + more, budget)?;
        bytes[..held].copy_from_slice(&self.ahead);
        self.file.read_at(self.unread.start, &mut bytes[held..])?;
        self.unread.start += more as u64;
        self.ahead = bytes.freeze(held + more);
        Ok(())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct DictionarySize {
    pub entries: usize,
    pub bytes: usize,
}

/// Where the header of the chunk's first page lies, if that is a dictionary.
pub fn dictionary_header(chunk: &Chunk) -> std::ops::Range<u64> {
    chunk.start..chunk.start + chunk.size.min(128)
}

pub fn dictionary_size(file: &dyn Object, chunk: &Chunk) -> Option<DictionarySize> {
    let mut bytes = vec![0; dictionary_header(chunk).count()];
    file.read_at(chunk.start, &mut bytes).ok()?;
    let (header, _) = Header::parse(&bytes).ok()?;
    (header.kind == Kind::Dictionary).then_some(DictionarySize { entries: header.values, bytes: header.size })
}
