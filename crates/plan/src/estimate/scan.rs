//! Estimates for a scan, from its table's statistics and from running its predicate on a sample.

use dunnart_expr::{ColumnId, Expr, Program};
use dunnart_vector::{Bounds, DataType, Mask, Statistics, Storage, Vector};

use super::selectivity::position;
use super::{Estimate, Spread, cost};
use crate::exprs::{ColumnSet, columns_of};
use crate::{Column, Scan};

const SMALL_TABLE_ROWS: f64 = 200_000.0;

/// Fewer rows of a sample than this may lie close together by chance.
const FEWEST_TELLING: usize = 8;

pub fn estimate(scan: &Scan) -> Estimate {
    let rows = scan.table.row_count() as f64;
    let columns =
        scan.columns.iter().map(|(column, at)| (column.id, spread(column, &scan.table.statistics(*at), rows)));
    let whole = Estimate { rows, unfiltered_rows: rows, work: 0.0, columns: columns.collect() };
    let sample = Sample::of(scan, &columns_of(&scan.predicate));
    let passed = sample.and_then(|sample| sample.passing(Expr::and(scan.predicate.clone())));
    let mut estimate = whole.filtered(&scan.predicate, passed.as_ref().map(|passed| (passed.count(), passed.len())));
    if passed.is_some() && rows <= SMALL_TABLE_ROWS && estimate.rows < rows / 2.0 {
        confine_keys(&mut estimate, scan);
    }
    // A column that the predicate reads is seldom read again.
    for id in columns_of(&scan.predicate) {
        estimate.columns.entry(id).and_modify(|spread| spread.width = spread.width.min(1.0));
    }
    let width: f64 = estimate.columns.values().map(|spread| spread.width).sum();
    estimate.work = estimate.rows.max(1.0) * (cost::SCAN + width / 2.0);
    estimate.columns.values_mut().for_each(|spread| spread.reach = estimate.work);
    estimate
}

fn spread(column: &Column, statistics: &Statistics, rows: f64) -> Spread {
    let unknown = Spread::unknown(rows, &column.ty);
    let bounds = statistics.bounds.as_ref().and_then(|(least, greatest)| position(least).zip(position(greatest)));
    let range = bounds.filter(|_| column.ty.storage() == Storage::Int).map(|(least, greatest)| greatest - least + 1.0);
    let most = range.map_or(unknown.distinct, |range| range.min(unknown.distinct));
    let counted = if statistics.unique { Some(rows) } else { statistics.distinct };
    let distinct = counted.map_or(most, |distinct| distinct.min(most)).max(1.0);
    // A range that is short beside the rows is most likely full.
    let is_guess = counted.is_none() && distinct > rows / 10.0;
    Spread { distinct, domain: distinct, is_guess, bounds, null_share: statistics.null_share, ..unknown }
}

/// Some rows of the columns that a scan's predicate reads.
struct Sample {
    ids: Vec<ColumnId>,
    columns: Vec<Vector>,
}

impl Sample {
    fn of(scan: &Scan, read: &ColumnSet) -> Option<Self> {
        if read.is_empty() || scan.predicate.iter().any(Expr::is_volatile) {
            return None;
        }
        let columns = scan.columns.iter().filter(|(column, _)| read.contains(&column.id));
        let (ids, positions): (Vec<_>, Vec<_>) = columns.map(|(column, position)| (column.id, *position)).unzip();
        let columns = scan.table.sample(&positions)?;
        (!columns.first()?.is_empty()).then_some(Self { ids, columns })
    }

    /// If the test fails here, it is for the scan to say so, should it ever reach that row.
    fn passing(&self, test: Expr) -> Option<Mask> {
        Program::compile(&[test], &self.ids).ok()?.start().select(&self.columns, self.columns[0].len()).ok()
    }
}

/// Finds the keys of a small table that its predicate confines to a short stretch, as a year does those of a calendar.
/// A table that refers to them may use only part of their range, and so keep far more than its share of rows.
fn confine_keys(estimate: &mut Estimate, scan: &Scan) -> Option<()> {
    let (rows, mut read) = (estimate.unfiltered_rows, columns_of(&scan.predicate));
    let is_key = |column: &&Column| {
        column.ty.is_integer()
            && column.ty != DataType::Int128
            && estimate.columns[&column.id].domain > 0.9 * rows
            && !read.contains(&column.id)
    };
    let key = scan.columns.iter().map(|(column, _)| column).find(is_key)?.id;
    read.insert(key);
    let sample = Sample::of(scan, &read)?;
    let keys = &sample.columns[sample.ids.iter().position(|&id| id == key)?];
    let whole = keys.flatten().ints().tightened().bounds();
    let mut kept = whole;
    for passed in scan.predicate.iter().filter_map(|conjunct| sample.passing(conjunct.clone())) {
        if passed.count() >= FEWEST_TELLING {
            let own = keys.filter(&passed).flatten().ints().tightened().bounds();
            kept = Bounds { min: kept.min.max(own.min), max: kept.max.min(own.max) };
        }
    }
    let share = (kept.max - kept.min).max(0) as f64 / whole.span().max(1) as f64;
    let spread = estimate.columns.get_mut(&key).filter(|_| share < 0.5)?;
    spread.domain = (spread.domain * share).max(spread.distinct);
    Some(())
}
