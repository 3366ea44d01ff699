//! Files of any kind as a table, with a row for each.

use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use dunnart_vector::{
    BlockReader, Budget, Code, DataType, Error, Field, Ints, Pending, Result, Rows, Spans, Strings, Table, Vector,
};

use crate::failure::unreadable;
use crate::scratch::Scratch;
use crate::store::{Entry, Object, Store, list_all};

const MAX_FILE_BYTES: u64 = 2 << 30;
/// A block has one file, or several up to so many bytes and files.
const BLOCK_BYTES: u64 = 4 << 20;
const BLOCK_FILES: usize = 64;

const FILENAME: usize = 0;
const CONTENT: usize = 1;
const SIZE: usize = 2;

/// A file is read only if its content is wanted. Memory: a block for each worker.
#[derive(Clone, Debug)]
pub struct WholeFiles {
    store: Arc<dyn Store>,
    entries: Arc<[Entry]>,
    blocks: Arc<[Range<usize>]>,
    fields: Arc<[Field]>,
}

impl WholeFiles {
    /// Lists the files, and so blocks. `content` is text or binary.
    pub fn open(store: Arc<dyn Store>, patterns: &[String], content: DataType) -> Result<Self> {
        let entries = list_all(&*store, patterns, "")?;
        let (mut blocks, mut bytes) = (Vec::<Range<usize>>::new(), 0);
        for (at, entry) in entries.iter().enumerate() {
            bytes += entry.version.size;
            match blocks.last_mut() {
                Some(block) if bytes <= BLOCK_BYTES && block.len() < BLOCK_FILES => block.end += 1,
                _ => {
                    blocks.push(at..at + 1);
                    bytes = entry.version.size;
                }
            }
        }
        let fields = [
            Field::new("filename", DataType::Text),
            Field::new("content", content),
            Field::new("size", DataType::Int64),
            Field::new("last_modified", DataType::TimestampTz),
        ];
        Ok(Self { store, entries: entries.into(), blocks: blocks.into(), fields: fields.into() })
    }
}

impl Table for WholeFiles {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn block_rows(&self, block: usize) -> usize {
        self.blocks[block].len()
    }

    fn open<'a>(
        &'a self,
        blocks: &'a [usize],
        columns: &'a [usize],
        budget: &'a Budget,
    ) -> Pending<'a, Box<dyn BlockReader>> {
        Box::pin(async move {
            let files = blocks.iter().flat_map(|&block| self.blocks[block].clone());
            let is_far = |entry: &Entry| entry.remote.is_some() && (1..=MAX_FILE_BYTES).contains(&entry.version.size);
            let fetch = |file: usize| {
                let entry = &self.entries[file];
                let object = self.store.fetch(entry, std::slice::from_ref(&(0..entry.version.size)));
                async move { Ok::<_, Error>((file, object.await?)) }
            };
            let far = files.filter(|&file| columns.contains(&CONTENT) && is_far(&self.entries[file]));
            let fetched = futures::future::try_join_all(far.map(fetch).collect::<Vec<_>>()).await?;
            Ok(Box::new(Reader { table: self.clone(), fetched, budget: budget.clone() }) as Box<dyn BlockReader>)
        })
    }
}

struct Reader {
    table: WholeFiles,
    fetched: Vec<(usize, Box<dyn Object>)>,
    budget: Budget,
}

impl Reader {
    fn contents(&self, files: &[usize]) -> Result<Strings> {
        let WholeFiles { store, entries, fields, .. } = &self.table;
        if let Some(large) = files.iter().map(|&file| &entries[file]).find(|entry| entry.version.size > MAX_FILE_BYTES)
        {
            let reason = format!("it is over {} GiB", MAX_FILE_BYTES >> 30);
            return Err(unreadable(Code::LimitExceeded, &large.path, &reason));
        }
        let spans = Spans::from_lengths(files.iter().map(|&file| entries[file].version.size as usize))?;
        let mut bytes = Scratch::new(spans.total(), &self.budget)?;
        for (&file, span) in files.iter().zip(spans.iter()).filter(|(_, span)| !span.is_empty()) {
            let (entry, target) = (&entries[file], &mut bytes[span]);
            match self.fetched.iter().find(|(own, _)| *own == file) {
                Some((_, object)) => object.read_at(0, target)?,
                None => store.open(entry)?.read_at(0, target)?,
            }
            if fields[CONTENT].ty == DataType::Text && simdutf8::basic::from_utf8(target).is_err() {
                return Err(unreadable(Code::Conversion, &entry.path, "it is not UTF-8").with_hint("use read_blob"));
            }
        }
        Ok(Strings::new(spans, bytes.freeze(usize::MAX)))
    }
}

impl BlockReader for Reader {
    fn read(&mut self, block: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector> {
        let first = self.table.blocks[block].start + range.start;
        let files: Vec<_> = match rows {
            Rows::All => (first..first + range.len()).collect(),
            Rows::Masked(keep) => keep.ones().map(|row| first + row).collect(),
            Rows::Listed(positions) => positions.iter().map(|&row| first + row as usize).collect(),
        };
        let entries = files.iter().map(|&file| &self.table.entries[file]);
        let micros = |time: SystemTime| match time.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => after.as_micros() as i64,
            Err(before) => -(before.duration().as_micros() as i64),
        };
        Ok(match column {
            FILENAME => Strings::collect(entries.map(|entry| &entry.path))?.into(),
            CONTENT => self.contents(&files)?.into(),
            SIZE => Ints::narrow(entries.map(|entry| entry.version.size as i64).collect::<Vec<_>>()).into(),
            _ => Ints::narrow(entries.map(|entry| micros(entry.version.modified)).collect::<Vec<_>>()).into(),
        })
    }
}
