//! Finds the frames of rows.

use std::ops::Range;
use std::sync::Arc;

use dunnart_expr::{Exclude, Expr, Frame, FrameBound, FrameUnit};
use dunnart_kernels as kernels;
use dunnart_vector::{Code, Error, Int, Reservation, Result, Spans, Vector};

use super::frames::Frames;
use super::sorted::Sorted;
use crate::as_of::count_before;
use crate::execution::Scope;
use crate::key::{as_ints, tabulate};
use crate::sort::{Direction, fits_long_codes, order_codes};

pub(super) struct Framer {
    sorted: Arc<Sorted>,
    frame: Frame,
    keys: Keys,
    direction: Direction,
}

/// For a `RANGE` with an offset: each row's key, as a code that ascends within its partition.
enum Keys {
    None,
    Long(Vec<i64>),
    Wide(Vec<i128>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Start,
    End,
}

impl Edge {
    fn of(self, spans: &Spans) -> &[u32] {
        if self == Self::Start { spans.starts() } else { spans.ends() }
    }
}

impl Framer {
    /// `direction` is that of the window's first key.
    pub(super) async fn new(
        scope: &Scope,
        sorted: &Arc<Sorted>,
        (frame, direction): (&Frame, Direction),
        memory: &mut Reservation,
    ) -> Result<Self> {
        async fn codes<T: Int>(scope: &Scope, keys: Vector, direction: Direction) -> Result<Vec<T>> {
            tabulate(scope, keys.len(), move |rows| order_codes(&keys.slice(rows), direction).into_iter()).await
        }
        let mut keys = Keys::None;
        if let Some(key) = &frame.key {
            let values = sorted.read_all(scope, key, memory).await?;
            let is_long = key.ty.is_float() || as_ints(&values).is_some_and(|ints| fits_long_codes(ints.bounds()));
            memory.grow(sorted.rows * if is_long { 8 } else { 16 })?;
            keys = match is_long {
                true => Keys::Long(codes(scope, values, direction).await?),
                false => Keys::Wide(codes(scope, values, direction).await?),
            };
        }
        Ok(Self { sorted: Arc::clone(sorted), frame: frame.clone(), keys, direction })
    }

    pub(super) fn frames(&self, rows: Range<usize>) -> Result<Frames> {
        let partitions = self.sorted.partitions.around(rows.clone());
        let starts = self.edge(&self.frame.start, Edge::Start, rows.clone(), &partitions)?;
        let mut ends = self.edge(&self.frame.end, Edge::End, rows.clone(), &partitions)?;
        kernels::update(&mut ends, &starts, u32::max);
        let within = |spans: Spans| {
            let clamp = |rows: &[u32]| kernels::zip(&kernels::zip(rows, &starts, u32::max), &ends, u32::min);
            (clamp(spans.starts()), clamp(spans.ends()))
        };
        let (gap_starts, gap_ends) = match self.frame.exclude {
            Exclude::NoOthers => return Ok(Frames { pieces: vec![Spans::new(starts, ends)] }),
            Exclude::CurrentRow => within(own_rows(&rows)),
            Exclude::Group | Exclude::Ties => within(self.sorted.peers.around(rows.clone())),
        };
        let kept = (self.frame.exclude == Exclude::Ties).then(|| within(own_rows(&rows)));
        let pieces = [(starts, gap_starts)].into_iter().chain(kept).chain([(gap_ends, ends)]);
        Ok(Frames { pieces: pieces.map(|(starts, ends)| Spans::new(starts, ends)).collect() })
    }

    /// Where the frames of `rows` start or end, within their partitions.
    fn edge(&self, bound: &FrameBound, edge: Edge, rows: Range<usize>, partitions: &Spans) -> Result<Vec<u32>> {
        let (offset, precedes) = match bound {
            FrameBound::UnboundedPreceding | FrameBound::UnboundedFollowing => return Ok(edge.of(partitions).to_vec()),
            FrameBound::CurrentRow if self.frame.unit == FrameUnit::Rows => {
                return Ok(edge.of(&own_rows(&rows)).to_vec());
            }
            FrameBound::CurrentRow => return Ok(edge.of(&self.sorted.peers.around(rows)).to_vec()),
            FrameBound::Preceding(offset) => (offset, true),
            FrameBound::Following(offset) => (offset, false),
        };
        let mut edges = match &self.keys {
            Keys::Long(keys) => return self.search(keys, (offset, precedes), edge, rows, partitions),
            Keys::Wide(keys) => return self.search(keys, (offset, precedes), edge, rows, partitions),
            Keys::None => self.step(offset, precedes, edge, rows)?,
        };
        kernels::update(&mut edges, partitions.starts(), u32::max);
        kernels::update(&mut edges, partitions.ends(), u32::min);
        Ok(edges)
    }

    /// Counts rows or groups from the current one. A null counts no groups.
    fn step(&self, offset: &Expr, precedes: bool, edge: Edge, rows: Range<usize>) -> Result<Vec<u32>> {
        let offsets = self.sorted.read(offset, rows.clone())?;
        if offsets.validity().is_some() && self.frame.unit == FrameUnit::Rows {
            return Err(Error::new(Code::InvalidArgument, "the offset of a ROWS frame cannot be NULL"));
        }
        let mut steps = offsets.ints().to::<i64>().to_vec();
        offsets.validity().into_iter().for_each(|valid| valid.not().ones().for_each(|row| steps[row] = 0));
        if kernels::bounds(&steps).is_some_and(|(least, _)| least < 0) {
            return Err(negative_offset());
        }
        let walk = |from: &[u32], last: usize| {
            let (sign, past) = (if precedes { -1 } else { 1 }, i64::from(edge == Edge::End));
            kernels::zip(from, &steps, move |from, step| {
                (i64::from(from) + sign * step.min(u32::MAX.into()) + past).clamp(0, last as i64) as u32
            })
        };
        let peers = &self.sorted.peers;
        Ok(match self.frame.unit {
            FrameUnit::Rows => walk(own_rows(&rows).starts(), self.sorted.rows),
            _ => kernels::gather(&peers.borders, &walk(&peers.numbers(rows), peers.borders.len() - 1)),
        })
    }

    /// Looks for the value of the bound among the keys. A null, of key or offset, finds the row's peers.
    fn search<T: Int>(
        &self,
        keys: &[T],
        (bound, precedes): (&Expr, bool),
        edge: Edge,
        rows: Range<usize>,
        partitions: &Spans,
    ) -> Result<Vec<u32>> {
        let (values, own) = (self.sorted.read(bound, rows.clone())?, &keys[rows.clone()]);
        let mut wanted = order_codes::<T>(&values, self.direction);
        values.validity().into_iter().for_each(|valid| valid.not().ones().for_each(|row| wanted[row] = own[row]));
        let (low, high) = if precedes { (&wanted[..], own) } else { (own, &wanted[..]) };
        if kernels::test_pairs(low, high, |low, high| low > high).iter().any(|&word| word != 0) {
            return Err(negative_offset());
        }
        let (mut edges, with_ties) = (vec![0; rows.len()], edge == Edge::End);
        let targets = &mut edges[..];
        kernels::simd! {
            let mut last = 0_usize;
            for ((target, partition), &wanted) in targets.iter_mut().zip(partitions.iter()).zip(&wanted) {
                let (first, keys) = (partition.start, &keys[partition]);
                let is_before = |&key: &T| (key < wanted) | (with_ties & (key == wanted));
                last = first + count_before(keys, last.saturating_sub(first), is_before);
                *target = last as u32;
            }
        }
        Ok(edges)
    }
}

fn own_rows(rows: &Range<usize>) -> Spans {
    Spans::from_offsets((rows.start as u32..rows.end as u32 + 1).collect::<Vec<_>>())
}

fn negative_offset() -> Error {
    Error::new(Code::InvalidArgument, "the offset of a window's frame cannot be negative")
        .with_hint("exchange PRECEDING and FOLLOWING instead")
}
