//! Where the buffers of a record batch lie, and one column's buffers as a vector.

use std::io::Read;
use std::ops::Range;

use dunnart_vector::arrow::ForeignArray;
use dunnart_vector::{Budget, Buffer, Code, Error, Reservation, Result, Vector};
use polars_arrow::io::ipc::format::ipc::{BufferRef, CompressionType, FieldNodeRef, RecordBatchRef};
use polars_parquet::parquet::compression::Compression;

use super::Flat;
use super::schema::Column;
use crate::failure::corrupt;
use crate::parquet::decompress;
use crate::scratch::Scratch;
use crate::store::Object;

/// Rows are counted in 32 bits.
const MAX_ROWS: i64 = i32::MAX as i64;
/// No LZ4 frame grows by more.
const GREATEST_LZ4_RATIO: usize = 256;
/// About the most that a row takes beyond its buffers, which nulls and empty structs do not have.
const ROW_BYTES: usize = 8;

pub struct RecordBatch {
    pub rows: usize,
    columns: Vec<Array>,
    codec: Option<CompressionType>,
}

struct Array {
    length: usize,
    /// Validity, offsets, values, and then what views point into. Those that it does not have are empty.
    buffers: Vec<Range<u64>>,
    children: Vec<Array>,
}

/// An [`Array`] whose buffers have been read.
struct Loaded {
    length: usize,
    buffers: Vec<Buffer<u8>>,
    children: Vec<Loaded>,
}

/// What a message lists for all of its arrays, depth first.
struct Lists<'a> {
    nodes: &'a mut dyn Iterator<Item = FieldNodeRef<'a>>,
    buffers: &'a mut dyn Iterator<Item = BufferRef<'a>>,
    view_counts: &'a mut dyn Iterator<Item = i64>,
    body: &'a Range<u64>,
}

fn count(rows: i64) -> Result<usize> {
    match rows {
        ..0 => Err(corrupt("a length is negative")),
        0..=MAX_ROWS => Ok(rows as usize),
        _ => Err(Error::new(Code::LimitExceeded, format!("a record batch has more than {MAX_ROWS} values"))),
    }
}

fn mismatch() -> Error {
    corrupt("a record batch does not match the schema")
}

impl Lists<'_> {
    fn array(&mut self, column: &Column) -> Result<Array> {
        let node = self.nodes.next().ok_or_else(mismatch)?;
        let views = if column.has_views() { count(self.view_counts.next().ok_or_else(mismatch)?)? } else { 0 };
        let present = column.buffers().into_iter().chain(std::iter::repeat_n(true, views));
        let mut buffers = present.map(|has| if has { self.buffer() } else { Ok(0..0) }).collect::<Result<Vec<_>>>()?;
        if node.null_count() == 0 {
            buffers[0] = 0..0;
        } else if buffers[0].is_empty() && column.buffers()[0] {
            return Err(corrupt("a column has nulls, but no bitmap of them"));
        }
        let children = column.children.iter().map(|child| self.array(child)).collect::<Result<_>>()?;
        Ok(Array { length: count(node.length())?, buffers, children })
    }

    fn buffer(&mut self) -> Result<Range<u64>> {
        let buffer = self.buffers.next().ok_or_else(mismatch)?;
        let start = self.body.start.saturating_add(buffer.offset() as u64);
        let end = start.saturating_add(buffer.length() as u64);
        if end <= self.body.end { Ok(start..end) } else { Err(corrupt("a buffer lies outside its message")) }
    }
}

impl RecordBatch {
    pub fn new(batch: RecordBatchRef, body: &Range<u64>, columns: &[Column]) -> Result<Self> {
        let mut lists = Lists {
            nodes: &mut batch.nodes().flat()?.into_iter().flatten(),
            buffers: &mut batch.buffers().flat()?.into_iter().flatten(),
            view_counts: &mut batch.variadic_buffer_counts().flat()?.into_iter().flatten(),
            body,
        };
        let rows = count(batch.length().flat()?)?;
        let columns = columns.iter().map(|column| lists.array(column)).collect::<Result<Vec<_>>>()?;
        if columns.iter().any(|column| column.length != rows) {
            return Err(mismatch());
        }
        let codec = batch.compression().flat()?.map(|compression| compression.codec()).transpose().flat()?;
        Ok(Self { rows, columns, codec })
    }

    /// Adds the parts of the file that [`decode`](Self::decode) will read.
    pub fn add_ranges(&self, column: usize, ranges: &mut Vec<Range<u64>>) {
        let mut waiting = vec![&self.columns[column]];
        while let Some(array) = waiting.pop() {
            ranges.extend(array.buffers.iter().filter(|buffer| !buffer.is_empty()).cloned());
            waiting.extend(&array.children);
        }
    }

    /// A column, with its dictionaries still as codes. `memory` grows by about its size.
    pub fn decode(&self, at: usize, column: &Column, object: &dyn Object, memory: &mut Reservation) -> Result<Vector> {
        let loaded = self.load(&self.columns[at], column, object, memory)?;
        let (vector, _) = loaded.foreign(column).import().map_err(|error| match error.code {
            Code::InvalidArgument => corrupt(error.message.clone()),
            _ => error,
        })?;
        Ok(vector)
    }

    fn load(&self, array: &Array, column: &Column, object: &dyn Object, memory: &mut Reservation) -> Result<Loaded> {
        let buffers = array.buffers.iter().map(|range| self.buffer(range, object, memory.budget()));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        let mut bytes = buffers.iter().map(|buffer| buffer.len()).sum::<usize>().max(ROW_BYTES * array.length);
        if column.has_views() {
            // Many views may show the same bytes, and each gets a copy.
            let stored = buffers[3..].iter().map(|buffer| buffer.len()).max().unwrap_or(0);
            let length = |view: &[u8; 16]| (bytemuck::cast::<_, [u32; 4]>(*view)[0] as usize).min(stored);
            bytes = bytes.max(buffers[2].as_chunks().0.iter().map(length).sum());
        }
        memory.grow(bytes)?;
        let children = array.children.iter().zip(&column.children);
        let children = children.map(|(array, column)| self.load(array, column, object, memory));
        Ok(Loaded { length: array.length, buffers, children: children.collect::<Result<_>>()? })
    }

    fn buffer(&self, range: &Range<u64>, object: &dyn Object, budget: &Budget) -> Result<Buffer<u8>> {
        const PREFIX: usize = size_of::<i64>();
        if range.is_empty() {
            return Ok(Buffer::default());
        }
        let length = (range.end - range.start) as usize;
        let mut stored = Scratch::new(length, budget)?;
        object.read_at(range.start, &mut stored)?;
        let stored = stored.freeze(length);
        let Some(codec) = self.codec else { return Ok(stored) };
        let failed = || corrupt("a buffer does not decompress");
        let size = i64::from_le_bytes(*stored.first_chunk().ok_or_else(failed)?);
        let stored = stored.sliced(PREFIX..);
        match (size, codec) {
            (-1, _) => Ok(stored),
            (0, _) => Ok(Buffer::default()),
            (1.., CompressionType::Zstd) => decompress(Compression::Zstd, stored, size as usize, budget)
                .map_err(|error| if error.code == Code::CorruptFile { failed() } else { error }),
            (1.., CompressionType::Lz4Frame) if size as usize <= GREATEST_LZ4_RATIO * length => {
                let mut plain = Scratch::new(size as usize, budget)?;
                lz4::Decoder::new(&stored[..])
                    .and_then(|mut frame| frame.read_exact(&mut plain))
                    .map_err(|_| failed())?;
                Ok(plain.freeze(size as usize))
            }
            _ => Err(failed()),
        }
    }
}

impl Loaded {
    fn foreign<'a>(&'a self, column: &'a Column) -> ForeignArray<'a> {
        let viewed = self.buffers[3..].iter().map(|values| ForeignArray { values, ..ForeignArray::default() });
        let children = self.children.iter().zip(&column.children).map(|(child, column)| child.foreign(column));
        ForeignArray {
            name: &column.name,
            format: &column.format,
            length: self.length,
            bit_offset: 0,
            validity: &self.buffers[0],
            offsets: &self.buffers[1],
            values: &self.buffers[2],
            children: children.chain(viewed).collect(),
        }
    }
}
