//! What the end of a file says of its columns and row groups, checked against itself and the file's size.

mod cache;
mod index;
mod schema;
mod summary;
mod wire;
mod writer;

use std::sync::OnceLock;

pub use cache::footer_of;
use dunnart_vector::{Code, Error, Result};
pub use schema::{Levels, Node, Schema, Shape};
pub use summary::Summary;
pub use wire::{Annotation, Chunk, Element, RowGroup, Unit};
use writer::Writer;

use crate::failure::corrupt;
use crate::store::{Entry, Store};

const MAGIC: [u8; 4] = *b"PAR1";
const ENCRYPTED_MAGIC: [u8; 4] = *b"PARE";
/// The footer's length, and the magic number.
const TRAILER: usize = 8;
/// So much of the end of a remote file is fetched before the length of its footer is known.
const LIKELY_FOOTER_BYTES: u64 = 64 << 10;
const MAX_FOOTER_BYTES: usize = 256 << 20;

/// What `INT96` columns are read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Int96 {
    Micros,
    Nanos,
}

#[derive(Debug)]
pub struct Footer {
    pub schema: Schema,
    /// Only those that have rows.
    pub groups: Vec<RowGroup>,
    pub rows: usize,
    /// The size of all pages together.
    pub page_bytes: u64,
    /// Whether its first `INT96` values need nanoseconds, once that is asked.
    pub starts_with_nanos: OnceLock<bool>,
    /// Statistics point into these.
    bytes: Vec<u8>,
    known_orders: Vec<bool>,
    writer: Writer,
    /// For each leaf, once it is asked for.
    summaries: Vec<OnceLock<Summary>>,
}

impl Footer {
    async fn read(store: &dyn Store, entry: &Entry, int96: Int96) -> Result<Self> {
        let (bytes, start) = footer_bytes(store, entry).await?;
        let metadata = wire::file_metadata(&bytes).map_err(|_| corrupt("its footer is malformed"))?;
        let schema = Schema::new(&metadata.schema, int96)?;
        metadata.groups.iter().try_for_each(|group| check(group, &schema, start))?;
        let groups: Vec<_> = metadata.groups.into_iter().filter(|group| group.rows > 0).collect();
        Ok(Self {
            rows: groups.iter().map(|group| group.rows).sum(),
            page_bytes: start,
            starts_with_nanos: OnceLock::new(),
            summaries: schema.leaves.iter().map(|_| OnceLock::new()).collect(),
            known_orders: metadata.known_orders,
            writer: Writer::named(&metadata.writer),
            schema,
            groups,
            bytes,
        })
    }

    /// The leaf of a column that is neither a list nor a struct.
    pub fn flat_leaf(&self, column: usize) -> Option<usize> {
        let node = &self.schema.columns[column];
        matches!(node.shape, Shape::Leaf).then_some(node.leaves.start)
    }

    pub fn summary(&self, leaf: usize) -> &Summary {
        self.summaries[leaf].get_or_init(|| Summary::new(self, leaf))
    }

    /// About how much memory it takes.
    fn weight(&self) -> usize {
        self.bytes.len() + (self.groups.len() + 2) * self.schema.leaves.len() * 2 * size_of::<Chunk>()
    }
}

/// The footer, and where it starts.
async fn footer_bytes(store: &dyn Store, entry: &Entry) -> Result<(Vec<u8>, u64)> {
    let size = entry.version.size;
    let Some(room) = size.checked_sub((MAGIC.len() + TRAILER) as u64) else {
        return Err(corrupt(if size == 0 { "it is empty" } else { "it is too short to be a Parquet file" }));
    };
    let tail = size.saturating_sub(LIKELY_FOOTER_BYTES)..size;
    let mut file = store.fetch(entry, std::slice::from_ref(&tail)).await?;
    let mut trailer = [[0; 4]; 2];
    file.read_at(size - TRAILER as u64, trailer.as_flattened_mut())?;
    let [length, magic] = trailer;
    if magic == ENCRYPTED_MAGIC {
        return Err(Error::new(Code::Unsupported, "it is encrypted"));
    }
    if magic != MAGIC {
        let mut head = [0; 4];
        file.read_at(0, &mut head)?;
        return Err(match head {
            MAGIC => corrupt("it is truncated").with_hint("it may still be being written, or a copy was cut short"),
            _ => corrupt("it is not a Parquet file").with_hint("for text, use `readCsv` or `readJson`"),
        });
    }
    let length = u32::from_le_bytes(length) as usize;
    if length as u64 > room {
        return Err(corrupt("its footer is longer than the file"));
    }
    if length > MAX_FOOTER_BYTES {
        return Err(Error::new(Code::LimitExceeded, format!("its footer is over {} MiB", MAX_FOOTER_BYTES >> 20)));
    }
    let (mut bytes, start) = (vec![0; length], size - (TRAILER + length) as u64);
    if start < tail.start {
        file = store.fetch(entry, std::slice::from_ref(&(start..size))).await?;
    }
    file.read_at(start, &mut bytes)?;
    Ok((bytes, start))
}

/// `end` is where the pages end.
fn check(group: &RowGroup, schema: &Schema, end: u64) -> Result<()> {
    if group.chunks.len() != schema.leaves.len() {
        return Err(corrupt("a row group does not have the columns of the schema"));
    }
    if u32::try_from(group.rows).is_err() {
        return Err(Error::new(Code::LimitExceeded, "a row group has 2^32 rows or more"));
    }
    for (chunk, leaf) in group.chunks.iter().zip(&schema.leaves) {
        if chunk.values < group.rows || (leaf.levels.repetition == 0 && chunk.values != group.rows) {
            return Err(corrupt("the columns of a row group differ in length"));
        }
        if !chunk.out_of_reach && chunk.start + chunk.size > end {
            return Err(corrupt("a column lies beyond the end of the file"));
        }
    }
    Ok(())
}
