//! An index for joins whose predicate has inequalities between the sides. It only proposes pairs: the join still tests
//! its whole predicate on each, and deals with its kind as usual.
//!
//! The build rows of each key are sorted by one value, `x`, so the inequalities on that leave a stretch of them. Within
//! it, a [tree of maxima](peaks) finds the rows that also meet an inequality on a second value, `y`. For
//! `t BETWEEN lo AND hi` those are `lo` and `hi` or, with the other side built, both limits are on `t`.
//!
//! Memory: about 32 bytes for each build row.

mod axes;
mod candidates;
mod peaks;
mod scale;

use std::sync::Arc;

use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Buffer, Ints, Reservation, Result, Spans, Vector};

pub(crate) use self::axes::Axes;
pub(crate) use self::candidates::Candidates;
use self::peaks::Peaks;
use self::scale::Scale;
use crate::as_of::bisect_each;
use crate::execution::{Scope, ranges};
use crate::key::tabulate;
use crate::sort::{Direction, sorted_rows};

/// With fewer build rows for every key, testing all pairs is as quick.
pub(crate) const FEW_ROWS: usize = 24;

pub(crate) struct RangeIndex {
    axes: Arc<Axes>,
    /// One for each axis.
    scales: Vec<Arc<Scale>>,
    /// The build row at each place, and its `x`. The places of a key are those that the join's index has for it.
    rows: Buffer<u32>,
    xs: Vec<i64>,
    /// `None` if there is no `y`, and no row will be retired.
    peaks: Option<Peaks>,
    _memory: Reservation,
}

impl RangeIndex {
    /// `tested` has the columns that the predicate reads, and `slots` the slot of each row's key.
    ///
    /// `None` if a value cannot be computed. The join may never come to need it, so that is no error yet.
    pub(crate) async fn new(
        scope: &Scope,
        axes: &Arc<Axes>,
        (tested, slots): (Batch, Vec<u32>),
        retires_rows: bool,
    ) -> Result<Option<Self>> {
        let mut memory = scope.budget().reserve("a join's index", tested.rows * 32)?;
        let (count, own) = (tested.rows, Arc::clone(axes));
        let values = move |rows| Ok(own.build_values(&tested.slice(rows)));
        let parts = scope.map(ranges(count, 8 * scope.batch_rows()).collect(), values).await?;
        let Some(parts) = parts.into_iter().collect::<Option<Vec<Batch>>>() else { return Ok(None) };
        let (mut scales, mut codes) = (Vec::new(), Vec::<Buffer<i64>>::new());
        for (values, axis) in Batch::concat(&parts)?.columns.into_iter().zip(&axes.all) {
            let scale = Arc::new(Scale::new(scope, &values, &mut memory).await?);
            let (own, direction) = (Arc::clone(&scale), axis.direction);
            codes.push(
                tabulate(scope, count, move |rows| own.codes(&values.slice(rows), direction).into_iter()).await?.into(),
            );
            scales.push(scale);
        }
        // Rows whose key matches nothing have the greatest slot, and so come last.
        let keys: [Vector; 2] =
            [Ints::narrow(kernels::map(&slots, i64::from)).into(), Ints::narrow(codes[0].clone()).into()];
        let by_both = [(0, Direction::default()), (1, Direction::default())];
        let rows: Buffer<u32> = sorted_rows(scope, &Batch::new(keys.into(), count), &by_both).await?.into();
        let in_order = |codes: &Buffer<i64>| {
            let (codes, rows) = (codes.clone(), rows.clone());
            tabulate(scope, count, move |places| kernels::gather(&codes, &rows[places]).into_iter())
        };
        let ys = match codes.get(1) {
            Some(ys) => Some(in_order(ys).await?),
            None => retires_rows.then(|| vec![0; count]),
        };
        let xs = in_order(&codes[0]).await?;
        let peaks = ys.map(|ys| Peaks::new(ys, &kernels::gather(&slots, &rows)));
        Ok(Some(Self { axes: Arc::clone(axes), scales, rows, xs, peaks, _memory: memory }))
    }

    /// The pairs that some `rows` of a probe batch may be in. `places` has the places of each one's key.
    pub(crate) fn candidates(&self, tested: &Batch, rows: Vec<u32>, places: &Spans) -> Candidates {
        let tested = if rows.len() == tested.rows { tested.clone() } else { tested.take(&rows) };
        let (mut starts, mut ends) = (places.starts().to_vec(), places.ends().to_vec());
        let mut floors = vec![i64::MIN + 1; rows.len()];
        for (at, (axis, scale)) in self.axes.all.iter().zip(&self.scales).enumerate() {
            for limit in &axis.limits {
                let Some(values) = limit.values(&tested) else { continue };
                let codes = scale.codes(&values, axis.direction);
                let strictness = i64::from(limit.is_strict);
                if limit.is_upper {
                    let ceilings = kernels::map(&codes, move |code| code.saturating_sub(strictness));
                    ends = self.bisect(&starts, &ends, &ceilings);
                } else if at == 0 {
                    let below = kernels::map(&codes, move |code| code.saturating_sub(1 - strictness));
                    starts = self.bisect(&starts, &ends, &below);
                } else {
                    kernels::update(&mut floors, &codes, move |floor, code| floor.max(code.saturating_add(strictness)));
                }
                values
                    .validity()
                    .into_iter()
                    .for_each(|valid| valid.not().ones().for_each(|row| ends[row] = starts[row]));
            }
        }
        Candidates::new(rows, Spans::new(starts, ends), floors)
    }

    /// In each span, the first place whose `x` exceeds its ceiling.
    fn bisect(&self, starts: &[u32], ends: &[u32], ceilings: &[i64]) -> Vec<u32> {
        let spans = starts.iter().zip(ends).map(|(&start, &end)| start..end).collect();
        bisect_each(&self.xs, spans, |at, &x| x <= ceilings[at])
    }
}
