//! Text files of any format as a table, with a block for each file.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{
    BlockReader, Budget, Chunk, Error, Field, Pass, Pending, Result, Rows, Statistics, Table, Vector, Zone,
};

use super::chunks::Chunks;
use super::file::{TextChunk, TextFile};
use super::origin::Purpose;
use crate::implied::Implied;

/// A chunk has this many bytes for each row of a batch, which keeps it in the cache while it is parsed.
const BYTES_PER_BATCH_ROW: usize = 48;
/// Where rows are wide it has more, so that its batch is not thinner than this share of a full one.
const THINNEST_SHARE: usize = 8;
const MOST_CHUNK_BYTES: usize = 8 << 20;

/// Guesses, for text whose size is not known.
const COMPRESSION_RATIO: u64 = 4;
const FED_BYTES: u64 = 64 << 20;

/// What a format adds to the text layer.
pub trait Parser: Send + Sync {
    /// The rows of a chunk. The reader is asked only for those of `columns`, which ascend, that the files hold.
    fn parse(self: Arc<Self>, chunk: TextChunk, columns: &[usize], budget: &Budget) -> Result<Chunk>;

    /// See [`Table::narrowed`].
    fn narrowed(&self, _fields: &[Field]) -> Option<Arc<dyn Parser>> {
        None
    }

    /// Some rows of a column, for estimates.
    fn sample(&self, column: usize) -> Option<Vector>;
}

/// The files as they were when it was opened. One that has changed since is an error to read.
#[derive(Clone)]
pub struct TextTable {
    files: Arc<[TextFile]>,
    fields: Vec<Field>,
    implied: Arc<Implied>,
    parser: Arc<dyn Parser>,
    /// The mean of a sample.
    row_bytes: f64,
}

impl TextTable {
    pub fn new(
        files: Arc<[TextFile]>,
        stored: Vec<Field>,
        implied: Implied,
        parser: Arc<dyn Parser>,
        row_bytes: f64,
    ) -> Self {
        let fields = stored.into_iter().chain(implied.fields().cloned()).collect();
        Self { files, fields, implied: Arc::new(implied), parser, row_bytes: row_bytes.max(1.0) }
    }
}

impl fmt::Debug for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.files.iter().map(|file| file.origin.name())).finish()
    }
}

impl Table for TextTable {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn block_count(&self) -> usize {
        self.files.len()
    }

    fn block_rows(&self, block: usize) -> usize {
        let file = &self.files[block];
        let bytes = match file.origin.entry() {
            Some(entry) if file.packing.compression.is_some() => entry.version.size * COMPRESSION_RATIO,
            Some(entry) => entry.version.size,
            None => FED_BYTES,
        };
        ((bytes.saturating_sub(file.start as u64) as f64 / self.row_bytes).round() as usize).max(1)
    }

    fn is_encoded(&self) -> bool {
        true
    }

    fn zone(&self, block: usize, column: usize) -> Option<Zone> {
        self.implied.value(block, column).map(Zone::of)
    }

    fn statistics(&self, column: usize) -> Statistics {
        self.implied.statistics(column).unwrap_or_default()
    }

    fn sample(&self, columns: &[usize]) -> Option<Vec<Vector>> {
        columns.iter().map(|&column| self.parser.sample(column)).collect()
    }

    fn narrowed(&self, fields: Arc<[Field]>) -> Option<Arc<dyn Table>> {
        Some(Arc::new(Self { parser: self.parser.narrowed(&fields)?, fields: fields.to_vec(), ..self.clone() }))
    }

    fn pass(
        &self,
        wanted: &dyn Fn(usize) -> bool,
        columns: &[usize],
        batch_rows: usize,
        budget: &Budget,
    ) -> Option<Box<dyn Pass>> {
        let mut columns = columns.to_vec();
        columns.sort_unstable();
        let bytes = batch_rows * BYTES_PER_BATCH_ROW.max(self.row_bytes as usize / THINNEST_SHARE);
        let bytes = bytes.min(MOST_CHUNK_BYTES).min((budget.limit() / 64).max(4096));
        let wanted = (0..self.files.len()).filter(|&file| wanted(file)).collect();
        Some(Box::new(TextPass {
            chunks: Chunks::new(&self.files, wanted, bytes, Purpose::Read, budget),
            implied: Arc::clone(&self.implied),
            parser: Arc::clone(&self.parser),
            columns,
            budget: budget.clone(),
        }))
    }

    fn open<'a>(&'a self, _: &'a [usize], _: &'a [usize], _: &'a Budget) -> Pending<'a, Box<dyn BlockReader>> {
        Box::pin(async { Err(Error::internal("text is read by a pass")) })
    }
}

struct TextPass {
    chunks: Chunks,
    implied: Arc<Implied>,
    parser: Arc<dyn Parser>,
    columns: Vec<usize>,
    budget: Budget,
}

impl Pass for TextPass {
    fn chunk_count(&self) -> Option<usize> {
        self.chunks.count()
    }

    fn open(&self, chunk: usize) -> Pending<'_, Option<Chunk>> {
        Box::pin(async move {
            let Some(chunk) = self.chunks.take(chunk).await? else { return Ok(None) };
            let file = chunk.file;
            let Chunk { rows, reader: stored } = Arc::clone(&self.parser).parse(chunk, &self.columns, &self.budget)?;
            Ok(Some(Chunk { rows, reader: Box::new(Reader { stored, implied: Arc::clone(&self.implied), file }) }))
        })
    }
}

struct Reader {
    stored: Box<dyn BlockReader>,
    implied: Arc<Implied>,
    file: usize,
}

impl BlockReader for Reader {
    fn read(&mut self, block: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector> {
        match self.implied.vector(self.file, column, range.len()) {
            Some(values) => Ok(values?.select(rows)),
            None => self.stored.read(block, column, range, rows),
        }
    }
}
