//! Rows on disk.

use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{Batch, Result, Sequence};

use super::codec::{decode, encode};
use super::file::{Extent, SpillFile};
use super::{Cost, Size};
use crate::execution::{Scope, spread_over};
use crate::pipeline::Pipeline;
use crate::position::counting;
use crate::source::{Collected, Morsels};

/// One batch on disk. Its space is free again once no page of the same write is left.
#[derive(Clone)]
pub(super) struct Page {
    extent: Arc<Extent>,
    bytes: Range<usize>,
    size: Size,
    sequence: Sequence,
    /// If its rows are read with their numbers as a last column: that of the first.
    first_number: Option<i64>,
}

impl Page {
    /// Writes the batches, which are about `bytes` large, all at once.
    pub(super) fn write(scope: &Scope, batches: impl Iterator<Item = Batch>, bytes: usize) -> Result<Vec<Self>> {
        let (mut buffer, mut written) = (Vec::with_capacity(bytes), Vec::new());
        for batch in batches {
            let start = buffer.len();
            encode(&batch, &mut buffer)?;
            written.push((start..buffer.len(), Size::of(&batch), batch.sequence));
        }
        let extent = Arc::new(SpillFile::of(&scope.execution)?.write(&buffer)?);
        scope.count_spilled(buffer.len());
        let page =
            |(bytes, size, sequence)| Self { extent: Arc::clone(&extent), bytes, size, sequence, first_number: None };
        Ok(written.into_iter().map(page).collect())
    }

    fn read(&self) -> Result<Batch> {
        let mut batch = decode(&self.extent.read(self.bytes.clone())?, self.size.rows);
        batch.columns.extend(self.first_number.map(|first| counting(first, self.size.rows)));
        Ok(batch)
    }
}

/// Rows on disk, in order. A clone shares them.
#[derive(Clone, Default)]
pub(crate) struct Spilled {
    pages: Vec<Page>,
    size: Size,
}

impl Spilled {
    pub(crate) fn size(&self) -> Size {
        self.size
    }

    pub(crate) fn rows(&self) -> usize {
        self.size.rows
    }

    pub(super) fn push(&mut self, page: Page) {
        self.size = self.size + page.size;
        self.pages.push(page);
    }

    pub(crate) fn append(&mut self, other: Spilled) {
        other.pages.into_iter().for_each(|page| self.push(page));
    }

    /// The rows that several workers wrote, in the order in which they entered the sink.
    pub(crate) fn in_sequence(parts: impl IntoIterator<Item = Spilled>) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.append(part));
        all.pages.sort_by_key(|page| page.sequence);
        all
    }

    /// The rows, with their numbers as a last column.
    pub(crate) fn numbered(self) -> Self {
        let mut numbered = Self::default();
        for mut page in self.pages {
            page.first_number = Some(numbered.rows() as i64);
            page.size.bytes += page.size.rows * size_of::<i64>();
            numbered.push(page);
        }
        numbered
    }

    /// Stretches of the rows, each as long as `fits` allows but of one page at least.
    pub(crate) fn split(self, fits: impl Fn(Size) -> bool) -> Vec<Spilled> {
        let mut stretches = Vec::<Spilled>::new();
        for page in self.pages {
            if !stretches.last().is_some_and(|last| fits(last.size + page.size)) {
                stretches.push(Self::default());
            }
            stretches.last_mut().expect("one was just added").push(page);
        }
        stretches
    }

    /// Stretches of about a batch each.
    pub(crate) fn batches(self, scope: &Scope) -> Vec<Spilled> {
        let (rows, bytes) = (scope.batch_rows(), scope.chunk_bytes());
        self.split(|size| size.rows <= rows && size.bytes <= bytes)
    }

    /// All the rows, of which there are some but few.
    pub(crate) fn read(&self) -> Result<Batch> {
        match &self.pages[..] {
            [only] => only.read(),
            _ => Batch::concat(&self.read_pages()?),
        }
    }

    fn read_pages(&self) -> Result<Vec<Batch>> {
        self.pages.iter().map(Page::read).collect()
    }

    /// Some `columns` of a few rows from each of up to `count` batches. There must be rows.
    pub(crate) async fn sample(&self, scope: &Scope, columns: &[usize], count: usize) -> Result<Batch> {
        const ROWS_PER_BATCH: usize = 16;
        let spread = |len: usize, most: usize| spread_over(len, most.min(len));
        let (batches, columns) = (self.clone().batches(scope), columns.to_vec());
        let sampled = spread(batches.len(), count).map(|at| batches[at].clone()).collect();
        let sample = move |batch: Spilled| {
            let rows: Vec<u32> = spread(batch.rows(), ROWS_PER_BATCH).map(|row| row as u32).collect();
            batch.read()?.project(&columns).take(&rows).detached()
        };
        Batch::concat(&scope.map(sampled, sample).await?)
    }

    /// Brings all the rows into memory.
    pub(crate) async fn load(self, scope: &Scope, cost: Cost) -> Result<Collected> {
        let mut memory = scope.budget().reserve(cost.purpose, self.size.bytes)?;
        memory.expect(cost.of(self.size).saturating_sub(self.size.bytes));
        let batches = scope.map(self.batches(scope), |some| some.read_pages()).await?;
        Ok(Collected { batches: batches.into_iter().flatten().collect(), memory })
    }

    /// Streams the rows. Its columns have no ids until [`Pipeline::giving`] names them.
    pub(crate) fn pipeline(self, scope: &Scope) -> Pipeline {
        let (rows, batches) = (self.rows(), self.batches(scope));
        Pipeline::new(scope, Morsels::new(scope, batches.len(), rows, move |at| batches[at].read()), Vec::new())
    }
}
