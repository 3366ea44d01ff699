//! The values of one data page, whatever their encoding. Nulls take no place among them.

use std::sync::Arc;

use dunnart_kernels::{Malformed, Runs};
use dunnart_vector::{Budget, Buffer, Mask, Result, Rows, Vector};

use super::dictionary::Dictionary;
use super::plain::{PREFIX, Plain};
use super::{malformed, transcode};
use crate::failure::corrupt;
use crate::parquet::leaf::{Leaf, Physical};

pub mod encoding {
    pub const PLAIN: u8 = 0;
    pub const PLAIN_DICTIONARY: u8 = 2;
    pub const RLE: u8 = 3;
    pub const BIT_PACKED: u8 = 4;
    pub const DELTA_BINARY_PACKED: u8 = 5;
    pub const DELTA_LENGTH_BYTE_ARRAY: u8 = 6;
    pub const DELTA_BYTE_ARRAY: u8 = 7;
    pub const RLE_DICTIONARY: u8 = 8;
    pub const BYTE_STREAM_SPLIT: u8 = 9;
}

/// A cursor over runs, with their bytes.
pub struct RunBytes {
    pub runs: Runs,
    pub bytes: Buffer<u8>,
}

impl RunBytes {
    pub fn new(bytes: Buffer<u8>, width: usize) -> Result<Self> {
        Ok(Self { runs: Runs::new(width).map_err(malformed)?, bytes })
    }

    /// Takes runs that follow their length off the front of `bytes`.
    pub fn prefixed(bytes: &mut Buffer<u8>, width: usize) -> Result<Self> {
        let end = bytes.first_chunk().map(|&length| PREFIX + u32::from_le_bytes(length) as usize);
        let end = end.filter(|&end| end <= bytes.len()).ok_or_else(|| malformed(Malformed))?;
        let runs = bytes.clone().sliced(PREFIX..end);
        bytes.slice_in_place(end..);
        Self::new(runs, width)
    }

    pub fn read(&mut self, count: usize) -> Result<Vec<i8>> {
        self.runs.read(&self.bytes, count).map_err(malformed)
    }

    pub fn bits(&mut self, count: usize) -> Result<Mask> {
        Ok(Mask::test(&self.read(count)?, |bit| bit != 0))
    }
}

pub enum Values {
    Plain(Plain),
    Codes(RunBytes, Arc<Dictionary>),
    Booleans(RunBytes),
}

impl Values {
    /// `bytes` hold no more than `limit` values. `dictionary` is called only if they need it.
    pub fn new(
        encoding: u8,
        mut bytes: Buffer<u8>,
        limit: usize,
        leaf: &Leaf,
        budget: &Budget,
        dictionary: impl FnOnce() -> Result<Arc<Dictionary>>,
    ) -> Result<Self> {
        use {Physical::*, encoding::*};
        let plain = match (encoding, leaf.physical, leaf.physical.size()) {
            // A page of nulls may have no bytes at all.
            _ if encoding == PLAIN || bytes.is_empty() => bytes,
            (PLAIN_DICTIONARY | RLE_DICTIONARY, ..) => {
                let width = bytes[0].into();
                return Ok(Self::Codes(RunBytes::new(bytes.sliced(1..), width)?, dictionary()?));
            }
            (RLE, Boolean, _) => return Ok(Self::Booleans(RunBytes::prefixed(&mut bytes, 1)?)),
            (DELTA_BINARY_PACKED, Int32, _) => transcode::delta_integers::<4>(&bytes, limit, budget)?,
            (DELTA_BINARY_PACKED, Int64, _) => transcode::delta_integers::<8>(&bytes, limit, budget)?,
            (DELTA_LENGTH_BYTE_ARRAY | DELTA_BYTE_ARRAY, Bytes | Fixed(_), size) => {
                transcode::delta_strings(&bytes, limit, encoding == DELTA_BYTE_ARRAY, size, budget)?
            }
            (BYTE_STREAM_SPLIT, _, Some(size)) => transcode::split_streams(&bytes, size, budget)?,
            _ => {
                return Err(corrupt(format!("a page has the encoding {encoding}, which is not known for {}", leaf.ty)));
            }
        };
        Ok(Self::Plain(Plain::new(plain)))
    }

    pub fn skip(&mut self, count: usize, leaf: &Leaf) -> Result<()> {
        match self {
            Self::Plain(plain) => plain.skip(count, leaf),
            Self::Codes(RunBytes { runs, bytes }, _) | Self::Booleans(RunBytes { runs, bytes }) => {
                runs.skip(bytes, count).map_err(malformed)
            }
        }
    }

    /// The chosen `rows` of the next `count` values.
    pub fn read(&mut self, count: usize, rows: Rows<'_>, leaf: &Leaf) -> Result<Vector> {
        match self {
            Self::Plain(plain) => plain.read(count, rows, leaf),
            Self::Codes(RunBytes { runs, bytes }, dictionary) => dictionary.read(runs, bytes, count, rows),
            Self::Booleans(runs) => Ok(Vector::from(runs.bits(count)?).select(rows)),
        }
    }
}
