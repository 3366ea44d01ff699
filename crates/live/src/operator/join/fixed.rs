//! Matches against a static right table, whose stamps, if it has any, are 64-bit integers: it is sorted once, into
//! plain arrays, and nothing need be known of the left.

use std::ops::Range;
use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_exec::parts::{Direction, bisect_each, count_before};
use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Buffer, DataType, Mask, Result, Storage, Vector, Width};

use super::plan::{Plan, Stamp};
use crate::compute::{by_morsels, take};
use crate::key_index::KeyIndex;
use crate::rows::{Rows, no_values, sorted_positions};

/// Stands for no match.
const NONE: u32 = u32::MAX;

/// With more keys than this, rows of one key are too far apart for a search to go on from the last.
const MOST_HINTED_KEYS: usize = 4096;

pub(super) struct Fixed {
    plan: Arc<Plan>,
    /// The right's keys come first. The left's others are forgotten now and then.
    index: KeyIndex,
    /// The right's rows, and of those the brought columns.
    right: Batch,
    brought: Batch,
    sorted: Arc<Sorted>,
}

/// The right rows by key, and then by stamp.
#[derive(Default)]
struct Sorted {
    rows: Vec<u32>,
    stamps: Vec<i64>,
    keys: Vec<Stretch>,
}

/// The rows of one key. Those with null stamps come first.
#[derive(Clone, Copy, Default)]
struct Stretch {
    start: u32,
    nulls_end: u32,
    end: u32,
}

fn longs(stamps: &Vector) -> Buffer<i64> {
    stamps.order_keys().expect("the stamps are numbers").to()
}

impl Fixed {
    pub fn suits(plan: &Plan) -> bool {
        let is_long = |ty: &DataType| match ty.bounds() {
            Some(bounds) => bounds.width() <= Width::I64,
            None => matches!(ty.storage(), Storage::Bool | Storage::Float),
        };
        plan.is_right_static && plan.stamp.as_ref().is_none_or(|stamp| is_long(&stamp.ty))
    }

    pub fn new(plan: &Arc<Plan>) -> Self {
        let index = KeyIndex::new(Arc::clone(&plan.key_types));
        Self { plan: Arc::clone(plan), index, right: no_values(), brought: no_values(), sorted: Arc::default() }
    }

    pub fn bytes(&self) -> usize {
        let Sorted { rows, stamps, keys } = &*self.sorted;
        self.index.bytes() + size_of_val(&**rows) + size_of_val(&**stamps) + size_of_val(&**keys)
    }

    pub async fn build(&mut self, settings: &Settings, right: &Rows) -> Result<()> {
        if right.is_empty() {
            return Ok(());
        }
        let _memory = settings.budget.reserve("a join", right.len() * 24)?;
        let (keys, stamps) = self.plan.locate(settings, &mut self.index, &self.plan.right, &right.values).await?;
        let mut stretches = vec![Stretch::default(); self.index.len()];
        keys.iter().for_each(|&key| stretches[key as usize].end += 1);
        let nulls = stamps.as_ref().and_then(Vector::validity).map(Mask::not);
        nulls.iter().flat_map(Mask::ones).for_each(|row| stretches[keys[row] as usize].nulls_end += 1);
        let mut start = 0;
        for stretch in &mut stretches {
            *stretch = Stretch { start, nulls_end: start + stretch.nulls_end, end: start + stretch.end };
            start = stretch.end;
        }
        let by = Batch::new([self.index.column(keys)].into_iter().chain(stamps.clone()).collect(), right.len());
        let directions = [Direction { descending: false, nulls_first: true }; 2];
        let rows = sorted_positions(settings, &by, &directions[..by.columns.len()]).await?;
        let stamps = stamps.map(|stamps| kernels::gather(&longs(&stamps), &rows)).unwrap_or_default();
        self.sorted = Arc::new(Sorted { rows, stamps, keys: stretches });
        (self.right, self.brought) = (right.values.clone(), right.values.project(&self.plan.brought));
        Ok(())
    }

    /// The brought columns for these left rows.
    pub async fn matches(&mut self, settings: &Settings, left: &Batch) -> Result<Batch> {
        if self.right.rows == 0 {
            let nulls = self.plan.brought_fields.iter().map(|field| Vector::nulls(&field.ty, left.rows));
            return Ok(Batch::new(nulls.collect(), left.rows));
        }
        let (keys, stamps) = self.plan.locate(settings, &mut self.index, &self.plan.left, left).await?;
        let (plan, sorted, rows) = (Arc::clone(&self.plan), Arc::clone(&self.sorted), left.clone());
        let find = move |range: Range<usize>| match stamps.as_ref().zip(plan.stamp.as_ref()) {
            Some((stamps, how)) => Ok(sorted.nearest(&keys[range.clone()], &stamps.slice(range), how)),
            None => range.map(|row| sorted.only(keys[row]).ok_or_else(|| plan.ambiguous(&rows, row))).collect(),
        };
        let mut found: Vec<u32> = by_morsels(settings, left.rows, find).await?.concat();
        let is_found = Mask::test(&found, |row| row != NONE);
        is_found.not().ones().for_each(|row| found[row] = 0);
        let mut brought = take(settings, &self.brought, found).await?;
        brought.columns = brought.columns.into_iter().map(|column| column.and_valid(Some(is_found.clone()))).collect();
        Ok(brought)
    }

    pub async fn forget_dead_keys(&mut self, settings: &Settings) -> Result<()> {
        if self.index.is_stale(self.sorted.keys.len()) && self.right.rows > 0 {
            let rows: Vec<u32> = self.sorted.keys.iter().map(|key| self.sorted.rows[key.start as usize]).collect();
            self.index.clear();
            self.plan.locate(settings, &mut self.index, &self.plan.right, &self.right.take(&rows)).await?;
        }
        Ok(())
    }
}

impl Sorted {
    fn stretch(&self, key: u32) -> Stretch {
        self.keys.get(key as usize).copied().unwrap_or_default()
    }

    /// `None` if the key has several rows.
    fn only(&self, key: u32) -> Option<u32> {
        let Stretch { start, end, .. } = self.stretch(key);
        (end - start < 2).then(|| if start < end { self.rows[start as usize] } else { NONE })
    }

    fn nearest(&self, keys: &[u32], stamps: &Vector, how: &Stamp) -> Vec<u32> {
        // The match is the row before or after a border, and equal stamps lie on one side of that.
        let equals_are_before = how.takes_equal != how.looks_ahead;
        let mut borders = match equals_are_before {
            true => self.borders(keys, &longs(stamps), |own, stamp| own <= stamp),
            false => self.borders(keys, &longs(stamps), |own, stamp| own < stamp),
        };
        for row in stamps.validity().map(Mask::not).iter().flat_map(Mask::ones) {
            let stretch = self.stretch(keys[row]);
            borders[row] = if equals_are_before { stretch.nulls_end } else { stretch.start };
        }
        let back = u32::from(!how.looks_ahead);
        for (border, &key) in borders.iter_mut().zip(keys) {
            let (Stretch { start, end, .. }, at) = (self.stretch(key), border.wrapping_sub(back));
            *border = if (start..end).contains(&at) { self.rows[at as usize] } else { NONE };
        }
        borders
    }

    /// For each stamp, the end of the rows of its key that are before it.
    fn borders(&self, keys: &[u32], stamps: &[i64], is_before: impl Fn(i64, i64) -> bool) -> Vec<u32> {
        let span = |key: u32| self.stretch(key).nulls_end..self.stretch(key).end;
        let descents =
            kernels::count_ones(&kernels::test_pairs(&stamps[1..], &stamps[..stamps.len() - 1], |a, b| a < b));
        if self.keys.len() > MOST_HINTED_KEYS.min(keys.len()) || descents * 8 > keys.len() {
            let spans = keys.iter().map(|&key| span(key)).collect();
            return bisect_each(&self.stamps, spans, |row, &own| is_before(own, stamps[row]));
        }
        let mut hints = vec![0; self.keys.len() + 1];
        let border = |(&key, &stamp): (&u32, &i64)| {
            let (Range { start, end }, hint) = (span(key), &mut hints[(key as usize).min(self.keys.len())]);
            *hint = count_before(&self.stamps[start as usize..end as usize], *hint, |&own| is_before(own, stamp));
            start + *hint as u32
        };
        keys.iter().zip(stamps).map(border).collect()
    }
}
