//! WHY1, the file format of whylogs: its name, a header of segments, a header that lists the columns and numbers the
//! paths of their components, and then a chunk for each column.
//!
//! Reading takes memory in proportion to the bytes, whatever lengths and offsets they claim.

mod components;
mod messages;

use std::collections::{BTreeMap, BTreeSet};

use dunnart_vector::{Code, Error, Result};
use foldhash::HashMap;
use prost::Message;

use self::components::Components;
use self::messages::*;
use crate::{Profile, corrupt};

const MAGIC: &[u8] = b"WHY1";
const COLUMN_CHUNK: u32 = 2;
/// The metadata that whylogs stores apart, as tags.
const TAG_PREFIX: &str = "whylogs.tag.";
/// Every column may copy a path that the bytes spell only once.
pub(crate) const LONGEST_PATH: usize = 256;

impl Profile {
    pub fn write(&self, out: &mut Vec<u8>) {
        let columns: Vec<_> = self.columns.values().map(components::of_column).collect();
        let paths: foldhash::HashSet<&str> = columns.iter().flatten().map(|(path, _)| &**path).collect();
        let paths: Vec<String> = BTreeSet::from_iter(paths).into_iter().map(str::to_owned).collect();
        let indexes: HashMap<&str, u32> = paths.iter().map(String::as_str).zip(0..).collect();

        let (mut header, mut chunks, mut length) = (Header::default(), Vec::new(), 0);
        for (name, components) in self.columns.keys().zip(columns) {
            let components = components.into_iter().map(|(path, component)| ComponentEntry {
                index: Some(indexes[&*path]),
                component: Some(Box::new(component)),
            });
            let chunk = Chunk { components: components.collect() };
            let chunk_bytes = chunk.encoded_len();
            let start = ChunkHeader { kind: Some(COLUMN_CHUNK), length: Some(chunk_bytes as u32) };
            let start = start.encode_length_delimited_to_vec();
            let offsets = Offsets { offsets: vec![length as u64] };
            header.columns.push(ColumnEntry { name: Some(name.to_string()), chunks: Some(offsets) });
            length += start.len() + chunk_bytes;
            chunks.push((start, chunk));
        }
        header.length = Some(length as u64);
        header.properties = Some(self.properties());
        header.paths =
            paths.into_iter().zip(0..).map(|(path, at)| PathEntry { index: Some(at), path: Some(path) }).collect();

        out.extend(MAGIC);
        out.extend(SegmentHeader::default().encode_length_delimited_to_vec());
        out.extend(header.encode_length_delimited_to_vec());
        for (start, chunk) in chunks {
            out.extend(start);
            chunk.encode_raw(out);
        }
    }

    fn properties(&self) -> Properties {
        let entries = |are_tags: bool| {
            let chosen = self.metadata.iter().filter(|(key, _)| key.starts_with(TAG_PREFIX) == are_tags);
            chosen.map(|(key, value)| TextEntry { key: Some(key.clone()), value: Some(value.clone()) }).collect()
        };
        Properties {
            creation_timestamp: Some(self.creation_timestamp),
            dataset_timestamp: Some(self.dataset_timestamp),
            tags: entries(true),
            metadata: entries(false),
        }
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        let mut rest = bytes.strip_prefix(MAGIC).ok_or_else(|| {
            corrupt("they do not start with WHY1").with_hint("profiles of whylogs before version 1 cannot be read")
        })?;
        if delimited::<SegmentHeader>(&mut rest)?.offsets.len() > 1 {
            let error = Error::new(Code::Unsupported, "the bytes hold the profiles of several segments");
            return Err(error.with_hint("write a file for each segment"));
        }
        let Header { properties, columns, paths, length } = delimited(&mut rest)?;
        if properties.is_none() && columns.is_empty() && paths.is_empty() && length.is_none() {
            return Err(corrupt("the header is empty"));
        }
        let paths = paths.into_iter().map(|entry| (entry.index.unwrap_or(0), entry.path.unwrap_or_default()));
        let paths: HashMap<u32, String> = paths.collect();
        if paths.values().any(|path| path.len() > LONGEST_PATH) {
            return Err(corrupt(format_args!("the name of a metric is longer than {LONGEST_PATH} bytes")));
        }

        let Properties { creation_timestamp, dataset_timestamp, tags, metadata } = properties.unwrap_or_default();
        let entry = |entry: TextEntry| (entry.key.unwrap_or_default(), entry.value.unwrap_or_default());
        let mut profile = Self {
            columns: BTreeMap::new(),
            dataset_timestamp: dataset_timestamp.unwrap_or(0),
            creation_timestamp: creation_timestamp.unwrap_or(0),
            metadata: metadata.into_iter().chain(tags).map(entry).collect(),
        };
        let mut chunks = Chunks { body: rest, unread: rest.len() };
        for ColumnEntry { name, chunks: offsets } in columns {
            let mut components = Components::default();
            let offsets = offsets.map(|it| it.offsets).filter(|offsets| !offsets.is_empty());
            for offset in offsets.ok_or_else(|| corrupt("a column has no chunk"))? {
                for ComponentEntry { index, component } in chunks.read(offset)?.components {
                    let path = paths.get(&index.unwrap_or(0)).ok_or_else(|| corrupt("a metric has no name"))?;
                    components.0.insert(path, *component.unwrap_or_default());
                }
            }
            profile.columns.insert(name.unwrap_or_default().into(), components.into_column()?);
        }
        Ok(profile)
    }
}

struct Chunks<'a> {
    body: &'a [u8],
    /// Columns that shared a chunk could make a few bytes stand for any amount of memory.
    unread: usize,
}

impl Chunks<'_> {
    fn read(&mut self, offset: u64) -> Result<Chunk> {
        let cut_short = || corrupt("a chunk is cut short");
        let start = usize::try_from(offset).ok().and_then(|offset| self.body.get(offset..)).ok_or_else(cut_short)?;
        let mut rest = start;
        let header: ChunkHeader = delimited(&mut rest)?;
        if header.kind != Some(COLUMN_CHUNK) {
            return Err(corrupt("a chunk is not that of a column"));
        }
        let chunk = rest.get(..header.length.unwrap_or(0) as usize).ok_or_else(cut_short)?;
        let spanned = start.len() - rest.len() + chunk.len();
        self.unread = self.unread.checked_sub(spanned).ok_or_else(|| corrupt("chunks overlap"))?;
        Chunk::decode(chunk).map_err(malformed)
    }
}

fn delimited<M: Message + Default>(rest: &mut &[u8]) -> Result<M> {
    M::decode_length_delimited(rest).map_err(malformed)
}

fn malformed(cause: prost::DecodeError) -> Error {
    corrupt("a message is malformed or cut short").with_cause(cause)
}
