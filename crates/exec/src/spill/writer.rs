//! Writes one worker's rows to disk, a chunk at a time.

use std::sync::Arc;

use dunnart_vector::{Batch, Result};

use super::pages::Page;
use super::{Cut, Size, Spilled};
use crate::execution::{Scope, ranges};

pub(crate) struct Writer {
    scope: Scope,
    /// Without one, there is one part.
    cut: Option<Arc<Cut>>,
    parts: Vec<Spilled>,
    chunk: Vec<Batch>,
    bytes: usize,
}

impl Writer {
    pub(crate) fn new(scope: &Scope) -> Self {
        Self { scope: scope.clone(), cut: None, parts: vec![Spilled::default()], chunk: Vec::new(), bytes: 0 }
    }

    pub(crate) fn cutting(scope: &Scope, cut: &Arc<Cut>) -> Self {
        Self { cut: Some(Arc::clone(cut)), parts: vec![Spilled::default(); cut.parts()], ..Self::new(scope) }
    }

    pub(crate) fn push(&mut self, batch: &Batch) -> Result<()> {
        let (bytes, most) = (Size::of(batch).bytes, self.scope.chunk_bytes());
        for range in ranges(batch.rows, batch.rows.div_ceil(bytes / most + 1).max(1)) {
            let share = (bytes / batch.rows + 1) * range.len();
            if self.bytes + share > most {
                self.flush()?;
            }
            self.bytes += share;
            self.chunk.push(batch.slice(range).detached()?);
        }
        Ok(())
    }

    /// The rows of each part, in the order in which they were pushed.
    pub(crate) fn finish(mut self) -> Result<Vec<Spilled>> {
        self.flush()?;
        Ok(self.parts)
    }

    fn flush(&mut self) -> Result<()> {
        let (chunk, bytes) = (std::mem::take(&mut self.chunk), std::mem::take(&mut self.bytes));
        if chunk.is_empty() {
            return Ok(());
        }
        self.scope.execution.check()?;
        let pages = match &self.cut {
            Some(cut) => {
                let all = Batch::concat(&chunk)?;
                drop(chunk);
                cut.write(&self.scope, &all, bytes)?
            }
            None => Page::write(&self.scope, self.thickened(&chunk)?.into_iter(), bytes)?
                .into_iter()
                .map(|page| (0, page))
                .collect(),
        };
        pages.into_iter().for_each(|(part, page)| self.parts[part].push(page));
        Ok(())
    }

    /// Joins thin batches. Only those of one morsel, as other workers have the morsels in between.
    fn thickened(&self, chunk: &[Batch]) -> Result<Vec<Batch>> {
        let is_thin = |batch: &Batch| batch.rows < self.scope.batch_rows() / 8;
        let runs = chunk.chunk_by(|a, b| a.sequence.morsel == b.sequence.morsel && is_thin(a) && is_thin(b));
        runs.map(|run| if let [only] = run { Ok(only.clone()) } else { Batch::concat(run) }).collect()
    }
}
