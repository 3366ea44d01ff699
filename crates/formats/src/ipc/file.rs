//! Finds the messages of a file: by its footer, or in a stream by walking from one to the next.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{Code, Error, Result};
use polars_arrow::io::ipc::ARROW_MAGIC_V2 as MAGIC;
use polars_arrow::io::ipc::format::ipc::planus::ReadAsRoot;
use polars_arrow::io::ipc::format::ipc::{BlockRef, FooterRef, MessageHeaderRef, MessageRef};

use super::Flat;
use super::batch::RecordBatch;
use super::schema::Schema;
use crate::failure::corrupt;
use crate::store::{Entry, Object, Store};

const MAX_METADATA_BYTES: u64 = 256 << 20;
const END_BYTES: u64 = 16 << 10;
const CONTINUATION: u32 = u32::MAX;

pub struct File {
    pub entry: Entry,
    pub schema: Schema,
    /// Those that have rows, each with the dictionaries that were in force for it.
    pub batches: Vec<(RecordBatch, InForce)>,
    /// Each is the batches that add up to one dictionary. Later additions do the earlier codes no harm.
    pub dictionaries: Vec<Vec<RecordBatch>>,
    in_force: InForce,
}

/// Positions in [`File::dictionaries`], by id.
pub type InForce = Arc<HashMap<i64, usize>>;

/// A message's metadata, and where its body starts.
type Message = (Vec<u8>, u64);

struct Bytes {
    object: Box<dyn Object>,
    size: u64,
}

impl Bytes {
    fn read(&self, start: u64, length: u64) -> Result<Vec<u8>> {
        if start.saturating_add(length) > self.size {
            return Err(corrupt("it is cut short, or is not Arrow IPC"));
        }
        if length > MAX_METADATA_BYTES {
            return Err(Error::new(Code::LimitExceeded, "a message has more than 256 MiB of metadata"));
        }
        let mut bytes = vec![0; length as usize];
        self.object.read_at(start, &mut bytes).map(|()| bytes)
    }

    fn word(&self, at: u64) -> Result<u32> {
        self.read(at, 4).map(|bytes| u32::from_le(bytemuck::pod_read_unaligned(&bytes)))
    }

    /// `None` at the mark that ends a stream. Old writers put no continuation before the length.
    fn message(&self, at: u64) -> Result<Option<Message>> {
        let (length, start) = match self.word(at)? {
            CONTINUATION => (self.word(at + 4)?, at + 8),
            length => (length, at + 4),
        };
        (length > 0).then(|| Ok((self.read(start, length.into())?, start + u64::from(length)))).transpose()
    }
}

impl File {
    /// What is worth fetching before it is opened.
    pub fn ends(entry: &Entry) -> Vec<Range<u64>> {
        vec![0..END_BYTES, entry.version.size.saturating_sub(END_BYTES)..entry.version.size]
    }

    /// It blocks.
    pub fn open(store: &dyn Store, entry: Entry, object: Box<dyn Object>) -> Result<Self> {
        let bytes = Bytes { object, size: entry.version.size };
        match &bytes.read(0, MAGIC.len() as u64)?[..] {
            start if start == MAGIC => Self::by_footer(store, entry, &bytes),
            [b'F', b'E', b'A', b'1', ..] => Err(Error::new(Code::Unsupported, "Feather version 1 is not supported")),
            _ => Self::by_walking(entry, &bytes),
        }
    }

    fn new(entry: Entry, schema: Schema) -> Self {
        Self { entry, schema, batches: Vec::new(), dictionaries: Vec::new(), in_force: InForce::default() }
    }

    fn by_footer(store: &dyn Store, entry: Entry, bytes: &Bytes) -> Result<Self> {
        let end = bytes.size.saturating_sub(4 + MAGIC.len() as u64);
        if bytes.read(end + 4, MAGIC.len() as u64)? != MAGIC {
            return Err(corrupt("it is cut short"));
        }
        let length = u64::from(bytes.word(end)?);
        let encoded = bytes.read(end.wrapping_sub(length), length)?;
        let footer = FooterRef::read_as_root(&encoded).flat()?;
        let schema = footer.schema().flat()?.ok_or_else(|| corrupt("it has no schema"))?;
        let mut file = Self::new(entry, Schema::new(schema, encoded.len())?);

        let blocks = [footer.dictionaries().flat()?, footer.record_batches().flat()?].into_iter().flatten().flatten();
        let metadata = |block: BlockRef| {
            let start = block.offset() as u64;
            start..start.saturating_add(block.meta_data_length() as u64)
        };
        let ranges: Vec<Range<u64>> = blocks.map(metadata).collect();
        let mut sorted = ranges.clone();
        sorted.sort_by_key(|range| range.start);
        if !sorted.iter().flat_map(|range| [range.start, range.end]).chain([bytes.size]).is_sorted() {
            return Err(corrupt("its messages overlap"));
        }
        let object = futures::executor::block_on(store.fetch(&file.entry, &sorted))?;
        let mut bytes = Bytes { object, size: 0 };
        for range in ranges {
            bytes.size = range.end;
            let (metadata, _) = bytes.message(range.start)?.ok_or_else(|| corrupt("a message is empty"))?;
            file.add((metadata, range.end))?;
        }
        Ok(file)
    }

    fn by_walking(entry: Entry, bytes: &Bytes) -> Result<Self> {
        let no_schema = || corrupt("it is not Arrow IPC");
        let (metadata, mut at) = bytes.message(0)?.ok_or_else(no_schema)?;
        let header = MessageRef::read_as_root(&metadata).and_then(|message| message.header());
        let Ok(Some(MessageHeaderRef::Schema(schema))) = header else { return Err(no_schema()) };
        let mut file = Self::new(entry, Schema::new(schema, metadata.len())?);
        // The mark at the end may be left out.
        while at < bytes.size
            && let Some(message) = bytes.message(at)?
        {
            at = file.add(message)?;
        }
        Ok(file)
    }

    /// Gives the end of the message.
    fn add(&mut self, (metadata, start): Message) -> Result<u64> {
        let message = MessageRef::read_as_root(&metadata).flat()?;
        let body = start..start.saturating_add(message.body_length().flat()? as u64);
        if body.end > self.entry.version.size {
            return Err(corrupt("it is cut short"));
        }
        match message.header().flat()? {
            Some(MessageHeaderRef::RecordBatch(batch)) => {
                let batch = RecordBatch::new(batch, &body, &self.schema.columns)?;
                self.batches.extend((batch.rows > 0).then(|| (batch, Arc::clone(&self.in_force))));
            }
            Some(MessageHeaderRef::DictionaryBatch(dictionary)) => {
                let id = dictionary.id().flat()?;
                let found = dictionary.data().flat()?.zip(self.schema.dictionaries.get(&id));
                let (batch, column) = found.ok_or_else(|| corrupt("a dictionary belongs to no column"))?;
                let batch = RecordBatch::new(batch, &body, std::slice::from_ref(column))?;
                match self.in_force.get(&id) {
                    Some(&at) if dictionary.is_delta().flat()? => self.dictionaries[at].push(batch),
                    _ => {
                        Arc::make_mut(&mut self.in_force).insert(id, self.dictionaries.len());
                        self.dictionaries.push(vec![batch]);
                    }
                }
            }
            _ => return Err(corrupt("a message is neither a record batch nor a dictionary")),
        }
        Ok(body.end)
    }
}
