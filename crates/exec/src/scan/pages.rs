//! Skips rows within a block, by the zones of its pages.

use std::collections::VecDeque;
use std::ops::Range;

use dunnart_vector::Result;

use super::ScanSource;

/// Once so many blocks in a row have gained nothing, the zones are fetched only for one block in `RETRY_EVERY`.
const PATIENCE: usize = 2;
const RETRY_EVERY: usize = 32;

#[derive(Default)]
pub(super) struct PageSkipper {
    fruitless_blocks: usize,
}

impl PageSkipper {
    /// The stretches of a block that may hold a wanted row. Each starts at a multiple of 64.
    pub(super) async fn stretches(&mut self, scan: &ScanSource, block: usize) -> Result<VecDeque<Range<usize>>> {
        let rows = scan.table.block_rows(block);
        let mut paged = Vec::new();
        if self.fruitless_blocks < PATIENCE || self.fruitless_blocks.is_multiple_of(RETRY_EVERY) {
            for &column in scan.conditions.iter().flat_map(|condition| &condition.inputs) {
                let column = scan.columns[column];
                if paged.iter().all(|(own, _)| *own != column) {
                    paged.push((column, scan.table.pages(block, column).await?));
                }
            }
        }
        let mut ends: Vec<_> = paged.iter().flat_map(|(_, pages)| pages).map(|page| page.end).chain([rows]).collect();
        ends.sort_unstable();
        ends.dedup();
        let (mut stretches, mut start) = (VecDeque::<Range<usize>>::new(), 0);
        for end in ends {
            let zone = |column| {
                let pages = paged.iter().find(|(own, _)| *own == column).map_or(&[][..], |(_, pages)| pages);
                let page = pages.get(pages.partition_point(|page| page.end < end));
                page.and_then(|page| page.zone.clone()).or_else(|| scan.table.zone(block, column))
            };
            if end - start == rows || scan.admits(&zone) {
                match stretches.back_mut() {
                    Some(last) if last.end >= start / 64 * 64 => last.end = end,
                    _ => stretches.push_back(start / 64 * 64..end),
                }
            }
            start = end;
        }
        self.fruitless_blocks = if stretches.front() == Some(&(0..rows)) { self.fruitless_blocks + 1 } else { 0 };
        Ok(stretches)
    }
}
