//! Sorts. A sample cuts the keys into ranges, the rows are dealt to those in parallel, and each range is then sorted.
//! Rows that come in order are passed on as they are.
//!
//! Order: by the keys, and ties as in the input. Memory: all rows, and 16 bytes more for each. What does not
//! fit is spilled.

mod bar;
mod codes;
mod external;
mod nested;
mod order;
mod radix;
mod top;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use dunnart_expr::Expr;
use dunnart_kernels as kernels;
use dunnart_plan::SortKey;
use dunnart_vector::{Batch, Data, DataType, Result, with_lanes};

pub(crate) use self::bar::TextBar;
pub(crate) use self::codes::{fits_long_codes, order_codes};
use self::external::sort_spilled;
pub use self::order::Direction;
use self::order::{Entry, RowOrder};
pub(crate) use self::top::top;
use crate::execution::{Execution, Scope, ranges, spread_over};
use crate::key::order_by_target;
use crate::output::concat_columns;
use crate::pipeline::Pipeline;
use crate::source::{Collected, Morsels};
use crate::spill::{Cost, Held};
use crate::{place, positional_ids};

const MOST_RANGES: usize = 2048;

/// The rows are copied once, as they are joined end to end.
const COST: Cost = Cost { purpose: "a sort", copies: 2, per_row: size_of::<Entry>() };

/// The columns that a sort holds: those that it gives, then any other keys.
struct SortColumns {
    exprs: Vec<Expr>,
    given: Vec<usize>,
    keys: Vec<(usize, Direction)>,
}

impl SortColumns {
    fn new(given: &[Expr], keys: &[SortKey]) -> Self {
        let mut exprs = given.to_vec();
        let keys = place_keys(&mut exprs, keys);
        Self { keys, given: (0..given.len()).collect(), exprs }
    }

    fn types(&self) -> Vec<DataType> {
        self.exprs.iter().map(|expr| expr.ty.clone()).collect()
    }
}

/// Where each key is among `exprs`, to which it is added if need be, and its direction.
pub(crate) fn place_keys(exprs: &mut Vec<Expr>, keys: &[SortKey]) -> Vec<(usize, Direction)> {
    let direction = |key: &SortKey| Direction { descending: key.descending, nulls_first: key.nulls_first };
    keys.iter().map(|key| (place(exprs, key.expr.clone()), direction(key))).collect()
}

/// The values of `given` for each row, in the order of `keys`.
pub(crate) async fn sort(scope: &Scope, input: Pipeline, given: &[Expr], keys: &[SortKey]) -> Result<Pipeline> {
    let columns = SortColumns::new(given, keys);
    Ok(match input.evaluate(scope, &columns.exprs)?.hold(scope, COST).await? {
        Held::InMemory(rows) => Pipeline::new(scope, sort_held(scope, rows, &columns).await?, Vec::new()),
        Held::Spilled(rows) => sort_spilled(scope, rows, &Arc::new(columns)),
    })
}

/// Sorts rows that have these [positional](crate::positional) columns by the first, which it drops.
pub(crate) async fn restore_order(scope: &Scope, input: Pipeline, columns: &[Expr]) -> Result<Pipeline> {
    let position = SortKey { expr: columns[0].clone(), descending: false, nulls_first: false };
    sort(scope, input.giving(positional_ids(columns.len())), &columns[1..], &[position]).await
}

async fn sort_held(scope: &Scope, mut held: Collected, columns: &SortColumns) -> Result<Morsels> {
    if are_sorted(scope, &held.batches, &columns.keys).await? {
        held.memory.expect(0);
        let (count, rows, given) = (held.batches.len(), held.rows(), columns.given.clone());
        let held = Arc::new(held);
        return Ok(Morsels::new(scope, count, rows, move |morsel| Ok(held.batches[morsel].project(&given))));
    }
    let (all, mut memory) = concat_columns(scope, held, &columns.types()).await?;
    memory.grow(all.rows * size_of::<Entry>())?;
    memory.expect(0);
    let (sorting, given) = (Sorting::new(scope, &all, &columns.keys).await?, all.project(&columns.given));
    Ok(Morsels::new(scope, sorting.count, all.rows, move |morsel| {
        let _held = &memory;
        Ok(given.take(&sorting.rows(morsel)))
    }))
}

/// The positions of all rows, in the order of `keys`.
pub(crate) async fn sorted_rows(scope: &Scope, all: &Batch, keys: &[(usize, Direction)]) -> Result<Vec<u32>> {
    let _memory = scope.budget().reserve(COST.purpose, all.rows * size_of::<Entry>())?;
    if all.rows <= 8 * scope.batch_rows() {
        return Ok(scope.timed(|| {
            let order = RowOrder::new(all, keys);
            order.sorted_rows(order.entries(0..all.rows))
        }));
    }
    let sorting = Sorting::new(scope, all, keys).await?;
    Ok(scope.map((0..sorting.count).collect(), move |range| Ok(sorting.rows(range))).await?.concat())
}

impl Execution {
    /// The positions of all rows, in a stable order by `keys`.
    pub async fn sorted_rows(self: &Arc<Self>, all: &Batch, keys: &[(usize, Direction)]) -> Result<Vec<u32>> {
        sorted_rows(&Scope::unmetered(self), all, keys).await
    }
}

/// Whether some rows, of which there are few, are in the order of `keys` as they are.
pub(crate) fn is_sorted(rows: &Batch, keys: &[(usize, Direction)]) -> bool {
    if let Some(&(at, Direction { descending: false, .. })) = keys.first()
        && let (Data::Int(lead), None) = (rows.columns[at].data(), rows.columns[at].validity())
    {
        let ascends = with_lanes!(lead, lead => kernels::ascends(lead));
        if !ascends || keys.len() == 1 || with_lanes!(lead, lead => kernels::ascends_strictly(lead)) {
            return ascends;
        }
    }
    let order = RowOrder::new(rows, keys);
    order.entries(0..rows.rows).is_sorted_by(|a, b| order.precedes(a, b))
}

/// As [`is_sorted`], for many batches. Their first and last rows tell of most that are not.
pub(crate) async fn are_sorted(scope: &Scope, batches: &[Batch], keys: &[(usize, Direction)]) -> Result<bool> {
    const GLANCE: usize = 8;
    let places: Vec<usize> = keys.iter().map(|(at, _)| *at).collect();
    let keys: Vec<_> = keys.iter().map(|(_, direction)| *direction).enumerate().collect();
    let batches: Vec<Batch> =
        batches.iter().filter(|batch| batch.rows > 0).map(|batch| batch.project(&places)).collect();
    if batches.len() > 1 {
        let ends = |batch: &Batch| batch.take(&[0, batch.rows as u32 - 1]);
        for some in [&batches[..GLANCE.min(batches.len())], &batches] {
            if !is_sorted(&Batch::concat(&some.iter().map(ends).collect::<Vec<_>>())?, &keys) {
                return Ok(false);
            }
        }
    }
    let failed = AtomicBool::new(false);
    let check = move |batch: Batch| {
        let glance = batch.slice(0..GLANCE.min(batch.rows));
        let holds = !failed.load(Relaxed) && is_sorted(&glance, &keys) && is_sorted(&batch, &keys);
        failed.fetch_or(!holds, Relaxed);
        Ok(holds)
    };
    Ok(!scope.map(batches, check).await?.contains(&false))
}

/// Rows that have been dealt to `count` ranges of keys.
struct Sorting {
    order: Arc<RowOrder>,
    count: usize,
    /// Entries, and where those of each range are.
    chunks: Vec<(Vec<Entry>, Vec<Range<usize>>)>,
}

impl Sorting {
    async fn new(scope: &Scope, all: &Batch, keys: &[(usize, Direction)]) -> Result<Self> {
        let order = Arc::new(scope.timed(|| RowOrder::new(all, keys)));
        let count = all.rows.div_ceil(4 * scope.batch_rows()).min(MOST_RANGES);
        let (dealer, borders) = (Arc::clone(&order), scope.timed(|| choose_borders(&order, all.rows, count)));
        let deal = move |range| {
            let entries = dealer.entries(range);
            let (rows, ranges) = order_by_target(&dealer.places(&entries, &borders), count);
            Ok((kernels::gather(&entries, &rows), ranges))
        };
        Ok(Self { order, count, chunks: scope.map(ranges(all.rows, 8 * scope.batch_rows()).collect(), deal).await? })
    }

    /// The positions of the rows of one range, in order.
    fn rows(&self, range: usize) -> Vec<u32> {
        let parts: Vec<&[Entry]> =
            self.chunks.iter().map(|(entries, ranges)| &entries[ranges[range].clone()]).collect();
        self.order.sorted_rows(parts.concat())
    }
}

/// Entries that cut all rows into `count` ranges of about equal size. No two entries are equal, so skew does no harm.
fn choose_borders(order: &RowOrder, rows: usize, count: usize) -> Vec<Entry> {
    const SAMPLES_PER_RANGE: usize = 8;
    if count <= 1 {
        return Vec::new();
    }
    let sampled = spread_over(rows, (count * SAMPLES_PER_RANGE).min(rows));
    let mut samples: Vec<Entry> = sampled.flat_map(|row| order.entries(row..row + 1)).collect();
    samples.sort_unstable_by(|a, b| order.compare(a, b));
    (1..count).map(|border| samples[border * samples.len() / count]).collect()
}
