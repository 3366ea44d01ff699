//! Deals rows out to parts on disk.

use std::sync::Arc;

use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Result};

use super::pages::Page;
use super::{Spilled, Writer};
use crate::execution::Scope;
use crate::key::{hash_rows_anew, order_by_target};
use crate::pipeline::{Pipeline, Sink};

type Targets = dyn Fn(&Batch) -> Result<Vec<u32>> + Send + Sync;

/// A rule for which part each row goes to.
pub(crate) struct Cut {
    parts: usize,
    targets: Box<Targets>,
}

/// The columns by which rows must meet in one part.
#[derive(Clone, Debug, Default)]
pub(crate) struct HashKeys {
    all: Vec<usize>,
    /// Those in which a null meets nothing.
    strict: Vec<usize>,
}

impl HashKeys {
    /// Null is a value like any other.
    pub(crate) fn grouping(columns: impl IntoIterator<Item = usize>) -> Self {
        Self { all: columns.into_iter().collect(), strict: Vec::new() }
    }

    pub(crate) fn joining(columns: &[usize], nulls_match: &[bool]) -> Self {
        let strict = columns.iter().zip(nulls_match).filter(|(_, nulls_match)| !**nulls_match);
        Self { all: columns.to_vec(), strict: strict.map(|(&at, _)| at).collect() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Whether nearly all of the rows have one key, going by a sample.
    pub(super) async fn are_one(&self, scope: &Scope, rows: &Spilled) -> Result<bool> {
        let sample = rows.sample(scope, &self.all, 16).await?;
        let mut hashes = hash_rows_anew(0, &sample.columns, sample.rows);
        hashes.sort_unstable();
        Ok(hashes.chunk_by(u64::eq).any(|same| same.len() >= sample.rows - sample.rows / 8))
    }
}

impl Cut {
    pub(crate) fn new(parts: usize, targets: impl Fn(&Batch) -> Result<Vec<u32>> + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { parts, targets: Box::new(targets) })
    }

    /// Each `depth` has a hash of its own, so that it can cut a part of the one before.
    pub(crate) fn by_hash(keys: &HashKeys, parts: usize, depth: u64) -> Arc<Self> {
        let HashKeys { all, strict } = keys.clone();
        Self::new(parts, move |batch| {
            let hashes = hash_rows_anew(depth, &batch.project(&all).columns, batch.rows);
            let mut targets = kernels::map(&hashes, move |hash| (((hash >> 32) * parts as u64) >> 32) as u32);
            // Rows that meet nothing may go anywhere, so they need not crowd one part.
            for valid in strict.iter().filter_map(|&at| batch.columns[at].validity()) {
                valid.not().ones().for_each(|row| targets[row] = (row * parts / batch.rows) as u32);
            }
            Ok(targets)
        })
    }

    pub(super) fn parts(&self) -> usize {
        self.parts
    }

    /// Gives a page for each part that gets any of the rows, which are about `bytes` large.
    pub(super) fn write(&self, scope: &Scope, chunk: &Batch, bytes: usize) -> Result<Vec<(usize, Page)>> {
        // Writing is how memory is freed, so it goes ahead even if none is left.
        let _buffers = scope.budget().reserve("rows on their way to disk", 3 * bytes).ok();
        let (order, ranges) = order_by_target(&(self.targets)(chunk)?, self.parts);
        let filled = || (0..self.parts).filter(|&part| !ranges[part].is_empty());
        // A column at a time, which stays in the cache while it is shuffled.
        let dealt = chunk.take(&order);
        Ok(filled().zip(Page::write(scope, filled().map(|part| dealt.slice(ranges[part].clone())), bytes)?).collect())
    }

    /// Each part keeps the order of the rows.
    pub(crate) async fn spilled(self: Arc<Self>, scope: &Scope, rows: Spilled) -> Result<Vec<Spilled>> {
        let (mut parts, most, own) = (vec![Spilled::default(); self.parts], scope.chunk_bytes(), scope.clone());
        let cut = move |chunk: Spilled| self.write(&own, &chunk.read()?, chunk.size().bytes);
        let pages = scope.map(rows.split(|size| size.bytes + size.rows <= most), cut).await?;
        pages.into_iter().flatten().for_each(|(part, page)| parts[part].push(page));
        Ok(parts)
    }

    /// The parts are in no order.
    pub(super) async fn pipeline(self: Arc<Self>, scope: &Scope, rows: Pipeline) -> Result<Vec<Spilled>> {
        let writers = rows.run(scope, &Arc::new(Cutting { scope: scope.clone(), cut: Arc::clone(&self) })).await?;
        self.gather(scope, writers).await
    }

    /// The parts that several workers wrote by this rule.
    pub(crate) async fn gather(&self, scope: &Scope, writers: Vec<Writer>) -> Result<Vec<Spilled>> {
        let mut parts = vec![Spilled::default(); self.parts];
        for written in scope.map(writers, Writer::finish).await? {
            parts.iter_mut().zip(written).for_each(|(part, more)| part.append(more));
        }
        Ok(parts)
    }
}

struct Cutting {
    scope: Scope,
    cut: Arc<Cut>,
}

impl Sink for Cutting {
    type Local = Writer;

    fn start(&self) -> Writer {
        Writer::cutting(&self.scope, &self.cut)
    }

    fn push(&self, writer: &mut Writer, batch: Batch) -> Result<()> {
        writer.push(&batch)
    }
}
