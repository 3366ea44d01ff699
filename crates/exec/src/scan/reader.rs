//! One worker's walk through the blocks of a scan.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dunnart_vector::{Batch, BlockReader, Chunk, Mask, Pass, Pending, Result, Rows, Table, Vector};

use super::ScanSource;
use super::condition::Tester;
use super::pages::PageSkipper;
use crate::pipeline::Reader;

/// When few rows pass, a range grows up to this many batches long, so that what comes out is not thin.
const MOST_BATCHES_PER_RANGE: usize = 8;

pub(super) struct ScanReader {
    scan: Arc<ScanSource>,
    pass: Option<Arc<dyn Pass>>,
    table: Arc<dyn Table>,
    /// In the order in which they run.
    testers: Vec<Tester>,
    block: usize,
    /// `None` if the block is skipped.
    reader: Option<Box<dyn BlockReader>>,
    unread: VecDeque<Range<usize>>,
    starts_block: bool,
    skipper: PageSkipper,
    range_rows: usize,
    blocks_read: usize,
}

impl ScanReader {
    pub(super) fn new(scan: Arc<ScanSource>) -> Self {
        let pass = scan.pass.lock().clone();
        let table = scan.ahead.lock().clone().unwrap_or_else(|| Arc::clone(&scan.table));
        Self {
            pass,
            table,
            testers: scan.conditions.iter().enumerate().map(|(at, condition)| Tester::new(at, condition)).collect(),
            block: 0,
            reader: None,
            unread: VecDeque::new(),
            starts_block: true,
            skipper: PageSkipper::default(),
            range_rows: scan.scope.batch_rows(),
            blocks_read: 0,
            scan,
        }
    }

    fn read(&mut self, range: Range<usize>) -> Result<Batch> {
        let scan = &*self.scan;
        let starts_block = std::mem::take(&mut self.starts_block);
        if starts_block {
            self.blocks_read += 1;
            // Stable, which keeps guarded conditions in order.
            self.testers.sort_by(|a, b| a.rank().total_cmp(&b.rank()));
        }
        let mut rows = RangeRows {
            reader: self.reader.as_deref_mut().expect("a block with unread rows is open"),
            positions: &scan.columns,
            block: self.block,
            count: range.len(),
            range,
            left: None,
            listed: None,
            whole: vec![None; scan.columns.len()],
            picked: vec![None; scan.columns.len()],
        };
        for turn in 0..self.testers.len() {
            let (tester, later) = self.testers[turn..].split_first_mut().expect("the turn is in range");
            // A futile filter is tried again now and then, in case the data has changed.
            if tester.is_futile() && !(starts_block && self.blocks_read.is_multiple_of(8)) {
                continue;
            }
            let inputs = &scan.conditions[tester.condition].inputs;
            if rows.can_read_whole() && (rows.left.is_none() || tester.prefers_all_rows(rows.share_left())) {
                let passed = tester.run(&rows.read_whole(inputs)?, rows.range.len(), starts_block)?;
                rows.keep_of_all(passed);
            } else {
                let passed = tester.run(&rows.read_left(inputs)?, rows.count, starts_block)?;
                let later_inputs = || later.iter().flat_map(|tester| &scan.conditions[tester.condition].inputs);
                rows.keep_of_left(&passed, |column| {
                    scan.outputs.iter().chain(later_inputs()).any(|&own| own == column)
                });
            }
            if rows.count == 0 {
                return Ok(Batch::new(Vec::new(), 0));
            }
        }
        Ok(Batch::new(rows.read_left(&scan.outputs)?, rows.count))
    }
}

impl Reader for ScanReader {
    fn open(&mut self, block: usize) -> Pending<'_, ()> {
        Box::pin(async move {
            let scan = &self.scan;
            (self.block, self.reader, self.starts_block) = (block, None, true);
            self.unread.clear();
            let execution = &scan.scope.execution;
            if let Some(pass) = &self.pass {
                if let Some(Chunk { rows, reader }) = pass.open(block).await? {
                    // The rows to scan were only estimated.
                    let scanned = execution.rows_scanned.fetch_add(rows as u64, Relaxed) + rows as u64;
                    execution.rows_to_scan.fetch_max(scanned, Relaxed);
                    self.reader = Some(reader);
                    self.unread.extend((rows > 0).then_some(0..rows));
                }
                return Ok(());
            }
            let rows = scan.table.block_rows(block);
            execution.rows_scanned.fetch_add(rows as u64, Relaxed);
            if rows > 0 && scan.may_have_rows(block) {
                self.unread = self.skipper.stretches(scan, block).await?;
            }
            if !self.unread.is_empty() {
                self.reader = Some(self.table.open(&[block], &scan.columns, scan.scope.budget()).await?);
            }
            Ok(())
        })
    }

    fn next(&mut self) -> Result<Option<Batch>> {
        let Some(unread) = self.unread.pop_front() else { return Ok(None) };
        let range = unread.start..unread.end.min(unread.start + self.range_rows.next_multiple_of(64));
        if range.end < unread.end {
            self.unread.push_front(range.end..unread.end);
        }
        let batch = self.read(range.clone())?;
        let batches = (range.len() / batch.rows.max(1)).clamp(1, MOST_BATCHES_PER_RANGE);
        self.range_rows = self.scan.scope.batch_rows() << batches.ilog2();
        Ok(Some(batch))
    }
}

/// The rows of one range that are still in the running, and the columns read so far.
struct RangeRows<'a> {
    reader: &'a mut dyn BlockReader,
    positions: &'a [usize],
    block: usize,
    range: Range<usize>,
    /// `None` while every row is left.
    left: Option<Mask>,
    count: usize,
    /// The same rows as `left`, once asked for.
    listed: Option<Vec<u32>>,
    /// Columns with every row of the range, and columns with just the rows that are left.
    whole: Vec<Option<Vector>>,
    picked: Vec<Option<Vector>>,
}

impl RangeRows<'_> {
    fn share_left(&self) -> f32 {
        self.count as f32 / self.range.len() as f32
    }

    /// Once rows have been picked out of some column, all later work is on those rows.
    fn can_read_whole(&self) -> bool {
        self.picked.iter().all(Option::is_none)
    }

    fn read_whole(&mut self, columns: &[usize]) -> Result<Vec<Vector>> {
        let mut read = |column: usize| match &mut self.whole[column] {
            Some(whole) => Ok(whole.clone()),
            unread => {
                let whole = self.reader.read(self.block, self.positions[column], self.range.clone(), Rows::All)?;
                Ok(unread.insert(whole).clone())
            }
        };
        columns.iter().map(|&column| read(column)).collect()
    }

    fn read_left(&mut self, columns: &[usize]) -> Result<Vec<Vector>> {
        let rows = match &self.left {
            None => Rows::All,
            Some(left) if self.count * Batch::SPARSE >= left.len() => Rows::Masked(left),
            Some(left) => Rows::Listed(self.listed.get_or_insert_with(|| left.positions())),
        };
        let mut read = |column: usize| match &mut self.picked[column] {
            Some(picked) => Ok(picked.clone()),
            unread => {
                let picked = match &self.whole[column] {
                    Some(whole) => whole.select(rows),
                    None => self.reader.read(self.block, self.positions[column], self.range.clone(), rows)?,
                };
                Ok(unread.insert(picked).clone())
            }
        };
        columns.iter().map(|&column| read(column)).collect()
    }

    /// `passed` has a bit for every row of the range.
    fn keep_of_all(&mut self, passed: Mask) {
        self.set_left(self.left.as_ref().map(|left| left.and(&passed)).unwrap_or(passed));
    }

    /// `passed` has a bit for each row that is left. Columns that are not `wanted` again are let go.
    fn keep_of_left(&mut self, passed: &Mask, wanted: impl Fn(usize) -> bool) {
        if passed.all() {
            return;
        }
        for (column, picked) in self.picked.iter_mut().enumerate() {
            *picked = picked.take().filter(|_| wanted(column)).map(|picked| picked.filter(passed));
        }
        self.set_left(self.left.as_ref().map_or_else(|| passed.clone(), |left| left.refined(passed)));
    }

    fn set_left(&mut self, left: Mask) {
        (self.count, self.listed) = (left.count(), None);
        self.left = (self.count < left.len()).then_some(left);
    }
}
