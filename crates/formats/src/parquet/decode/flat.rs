//! A column with one value or null in each row, so that a page's header tells which rows it holds.

use std::ops::Range;

use dunnart_kernels as kernels;
use dunnart_vector::{Budget, Mask, Result, Rows, Vector};

use super::chunk::{ChunkPages, DataPage};
use super::values::RunBytes;
use super::{joined, malformed, with_nulls};
use crate::failure::corrupt;
use crate::parquet::leaf::Leaf;
use crate::parquet::pages::Pages;

/// Memory: one page, what has been read ahead of it, and the dictionary.
pub struct FlatColumn {
    pages: ChunkPages,
    page: Option<DataPage>,
    /// The row that `page`, or else the next page, stands at.
    row: usize,
}

impl FlatColumn {
    pub fn new(pages: Pages, budget: &Budget) -> Self {
        Self { pages: ChunkPages::new(pages, budget), page: None, row: 0 }
    }

    /// `range` starts no earlier than the last one ended.
    pub fn read(&mut self, range: Range<usize>, rows: Rows<'_>, leaf: &Leaf) -> Result<Vector> {
        let mut parts = Vec::new();
        let mut done = 0;
        while let Some(start) = next_page_start(rows, done, range.len()) {
            let page = self.seek(range.start + start, leaf)?;
            done = range.len().min(start + page.left);
            let count = done - start;
            parts.push(match rows {
                _ if count == range.len() => page.read(count, rows, leaf)?,
                Rows::All => page.read(count, rows, leaf)?,
                Rows::Masked(keep) => page.read(count, Rows::Masked(&keep.slice(start..done)), leaf)?,
                Rows::Listed(positions) => {
                    let within = &positions[before(positions, start)..before(positions, done)];
                    page.read(count, Rows::Listed(&kernels::map(within, |at| at - start as u32)), leaf)?
                }
            });
            self.row += count;
        }
        joined(parts, &leaf.ty)
    }

    /// Moves on to `row`. Pages that end before it are not decompressed.
    fn seek(&mut self, row: usize, leaf: &Leaf) -> Result<&mut DataPage> {
        assert!(row >= self.row, "a column is read in order");
        if let Some(passed) = self.page.take_if(|page| self.row + page.left <= row) {
            self.row += passed.left;
        }
        let page = loop {
            if let Some(page) = self.page.take() {
                break self.page.insert(page);
            }
            let stored = self.pages.next()?.ok_or_else(|| corrupt("it has fewer rows than its row group"))?;
            if self.row + stored.header.values <= row {
                self.row += stored.header.values;
            } else {
                self.page = Some(self.pages.open(stored, leaf)?);
            }
        };
        page.skip(row - self.row, leaf)?;
        self.row = row;
        Ok(page)
    }
}

fn before(positions: &[u32], row: usize) -> usize {
    positions.partition_point(|&at| (at as usize) < row)
}

/// Where to go on reading once `done` of `len` rows are behind, if any row is still wanted.
fn next_page_start(rows: Rows<'_>, done: usize, len: usize) -> Option<usize> {
    match rows {
        Rows::Listed(positions) if done > 0 => positions.get(before(positions, done)).map(|&at| at as usize),
        _ => (done < len).then_some(done),
    }
}

impl DataPage {
    /// Moves past the levels of `count` rows. `None` if no row is null.
    fn validity(&mut self, count: usize) -> Result<Option<Mask>> {
        self.left -= count;
        let Some(levels) = &mut self.definition else { return Ok(None) };
        let RunBytes { runs, bytes } = levels;
        if runs.skip_if_all(bytes, count, 1).map_err(malformed)? {
            return Ok(None);
        }
        Ok(Some(levels.bits(count)?).filter(|valid| !valid.all()))
    }

    fn skip(&mut self, mut count: usize, leaf: &Leaf) -> Result<()> {
        /// Bounds the memory for levels, however large the page.
        const STEP: usize = 1 << 14;
        while count > 0 {
            let step = count.min(STEP);
            let values = self.validity(step)?.map_or(step, |valid| valid.count());
            self.values.skip(values, leaf)?;
            count -= step;
        }
        Ok(())
    }

    fn read(&mut self, count: usize, rows: Rows<'_>, leaf: &Leaf) -> Result<Vector> {
        let Some(valid) = self.validity(count)? else { return self.values.read(count, rows, leaf) };
        let stored = valid.count();
        let (values, valid) = match rows {
            Rows::All => (self.values.read(stored, rows, leaf)?, valid),
            Rows::Masked(keep) => {
                (self.values.read(stored, Rows::Masked(&keep.filter(&valid)), leaf)?, valid.filter(keep))
            }
            Rows::Listed(positions) => {
                (self.values.read(stored, Rows::Listed(&ranks(&valid, positions)), leaf)?, valid.take(positions))
            }
        };
        Ok(with_nulls(values, valid, &leaf.ty))
    }
}

/// For each of the ascending `positions` that is valid, how many valid rows come before it.
fn ranks(valid: &Mask, positions: &[u32]) -> Vec<u32> {
    let (words, mut counted, mut total) = (valid.words(), 0, 0);
    let rank = |at: usize| {
        total += words[counted..at / 64].iter().map(|word| word.count_ones()).sum::<u32>();
        counted = at / 64;
        total + (words[counted] & ((1 << (at % 64)) - 1)).count_ones()
    };
    positions.iter().map(|&at| at as usize).filter(|&at| valid.get(at)).map(rank).collect()
}
