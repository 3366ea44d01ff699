//! The distinct values of a moving frame, with how often each is there and where first. Only those that enter or leave
//! are looked at again.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use dunnart_expr::AggregateCall;
use dunnart_vector::{Batch, Data, Reservation, Result, Spans, Vector};

use super::slide::Slider;
use super::totals::counts_as_column;
use super::{Primitive, Reducer, read_argument};
use crate::execution::Scope;
use crate::key::order_by_target;
use crate::window::bulk::number_rows;
use crate::window::frames::{Counter, Frames};
use crate::window::sorted::Sorted;

/// `tally` is a primitive of `call`.
pub(super) async fn reduce(
    scope: &Scope,
    sorted: &Arc<Sorted>,
    (call, tally): (&AggregateCall, &AggregateCall),
    memory: &mut Reservation,
) -> Result<Primitive> {
    let rows = read_argument(scope, sorted, (&tally.args[0], tally.filter.as_ref()), memory).await?;
    let key = tally.args[0].clone().field("value")?.ordering_key();
    let keys = Batch::new(vec![sorted.read_all(scope, &key, memory).await?], sorted.rows);
    let (mut numbers, count) = number_rows(scope, &keys, [key.ty].into()).await?;
    let per_value = size_of::<Range<usize>>() + 4 * size_of::<Entry>() * scope.threads();
    memory.grow(2 * sorted.rows * size_of::<u32>() + count * per_value)?;
    // Rows that are passed over must not be taken for those whose value is null.
    rows.validity().into_iter().for_each(|valid| valid.not().ones().for_each(|row| numbers[row] = count as u32));
    let (by_value, stretches) = order_by_target(&numbers, count + 1);

    let is_plain_mode = call.function.name() == "mode" && call.order.is_empty() && !call.distinct;
    let (wanted, counter) = (if is_plain_mode { 1 } else { count }, Counter::new(rows.validity()));
    let values = Arc::new(Values { rows, numbers, by_value, stretches, wanted, counts_once: tally.distinct });
    let start = move || {
        let slider = Slider::new(values.rows.validity().cloned(), None);
        let mut tally =
            Tally { values: Arc::clone(&values), slider, entries: vec![ABSENT; count], present: BTreeSet::new() };
        Box::new(move |frames: &Frames| tally.reduce(frames)) as Reducer
    };
    let effort = move |frames: &Frames| {
        let given = counter.count(frames).into_iter().map(|rows| rows.min(wanted as u32));
        frames.movement().into_iter().zip(given).map(|(moved, given)| moved.saturating_add(given)).collect()
    };
    Ok(Primitive { start: Box::new(start), effort: Some(Arc::new(effort)) })
}

struct Values {
    /// Structs of a value and its position.
    rows: Vector,
    /// The number of each row's value, and the rows of each number.
    numbers: Vec<u32>,
    by_value: Vec<u32>,
    stretches: Vec<Range<usize>>,
    /// How many of a frame's best entries the call reads.
    wanted: usize,
    counts_once: bool,
}

/// How often a frame has a value, and the first row that does. The most frequent come first, and of those the earliest.
type Entry = (Reverse<u32>, u32);

const ABSENT: Entry = (Reverse(0), u32::MAX);

struct Tally {
    values: Arc<Values>,
    slider: Slider,
    /// By the number of the value.
    entries: Vec<Entry>,
    present: BTreeSet<Entry>,
}

impl Values {
    fn entry(&self, number: u32, frame: impl Iterator<Item = Range<usize>>) -> Entry {
        let rows = &self.by_value[self.stretches[number as usize].clone()];
        let before = |border: usize| rows.partition_point(|&row| (row as usize) < border);
        frame.fold(ABSENT, |(Reverse(count), first), piece| {
            let within = &rows[before(piece.start)..before(piece.end)];
            (Reverse(count + within.len() as u32), within.first().map_or(first, |&own| own.min(first)))
        })
    }
}

impl Tally {
    fn reduce(&mut self, frames: &Frames) -> Result<Vector> {
        let (values, mut changed) = (&*self.values, Vec::new());
        let (mut lengths, mut counts, mut firsts) = (Vec::new(), Vec::new(), Vec::new());
        for frame in 0..frames.len() {
            self.slider.move_to(frames, frame, |row, _| changed.push(values.numbers[row]));
            changed.sort_unstable();
            changed.dedup();
            for number in changed.drain(..) {
                let entry = values.entry(number, frames.get(frame));
                self.present.remove(&std::mem::replace(&mut self.entries[number as usize], entry));
                self.present.extend((entry != ABSENT).then_some(entry));
            }
            lengths.push(self.present.len().min(values.wanted));
            for &(Reverse(count), first) in self.present.iter().take(values.wanted) {
                counts.push(if values.counts_once { 1 } else { count });
                firsts.push(first);
            }
        }
        let rows = values.rows.take(&firsts).flatten();
        let Data::Struct(fields) = rows.data() else { unreachable!("a tally takes structs") };
        let fields = vec![fields[0].clone(), counts_as_column(&counts), fields[1].clone()];
        Ok(Vector::list(Spans::from_lengths(lengths)?, Vector::structure(fields, firsts.len())))
    }
}
