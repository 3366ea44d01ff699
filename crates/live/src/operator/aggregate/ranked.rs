//! States that keep every value of a group in order, so that the next is at hand when the outermost leaves.

use dunnart_exec::parts::Direction;
use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Budget, DataType, Ints, Mask, Pending, Result, Spans, Vector};

use super::state::{Change, Side, State};
use crate::rows::{Key, Ordering, Rows, scattered};
use crate::store::{Place, Store};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pick {
    First,
    Last,
    All,
    /// These two pass over nulls.
    Least,
    Greatest,
}

pub(super) struct Ranked {
    pick: Pick,
    ty: DataType,
    /// It puts the value that is wanted first in its group.
    ordering: Ordering,
    index: Store,
}

impl Ranked {
    /// `types` are those of the value and, for an extreme, of what it is compared by.
    pub fn new(pick: Pick, types: &[DataType], budget: &Budget) -> Self {
        let direction = Direction { descending: pick == Pick::Greatest, nulls_first: false };
        let ordering = Ordering::grouped(types.get(1).map(|ty| (ty.clone(), direction))).reversed(pick == Pick::Last);
        Self { pick, ty: types[0].clone(), ordering, index: Store::new(budget) }
    }

    async fn entries(&self, change: &Change<'_>, side: &Side<'_>) -> Result<Rows> {
        let groups = Ints::from_positions(kernels::gather(change.groups, side.places), change.count).into();
        let columns = [side.values[0].clone(), groups].into_iter().chain(side.values.get(1).cloned());
        let mut rows = Rows::new(side.keys.clone(), Batch::new(columns.collect(), side.places.len()));
        if let Some(valid) = side.values.get(1).and_then(Vector::validity) {
            rows = rows.filter(valid);
        }
        if rows.is_empty() {
            return Ok(rows);
        }
        let by = Batch::new(rows.values.columns.split_off(1), rows.len());
        let arranged = self.ordering.arrange(change.settings, &by, &rows.keys).await?;
        Ok(Rows::new(arranged.keys, rows.values.take(&arranged.positions)))
    }

    fn read(&self, change: &Change) -> Result<Vector> {
        let (index, count) = (&self.index, change.groups.len());
        let groups = Batch::new(vec![Ints::from_positions(change.groups.to_vec(), change.count).into()], count);
        let (prefixes, mut spans, mut lengths) = (self.ordering.prefixes(&groups)?, Vec::new(), Vec::new());
        for prefix in prefixes.iter() {
            let first = spans.len();
            if self.pick == Pick::All {
                spans.extend(index.spans(index.under(prefix)));
            } else {
                let place = index.seek(Key::first_under(prefix), Place::START);
                spans.extend(index.key(place).filter(|key| key.prefix.starts_with(prefix)).map(|_| index.row(place)));
            }
            lengths.push(Store::count(&spans[first..]));
        }
        let values = index.values_of(&spans)?.columns.pop().unwrap_or_else(|| Vector::empty(&self.ty));
        if self.pick == Pick::All {
            return Ok(Vector::list(Spans::from_lengths(lengths)?, values));
        }
        Ok(scattered(Some(&values), &Mask::test(&lengths, |length| length > 0), &self.ty))
    }
}

impl State for Ranked {
    fn apply<'a>(&'a mut self, change: &'a Change) -> Pending<'a, Vector> {
        Box::pin(async move {
            for (side, leaves) in change.sides() {
                let entries = self.entries(change, side).await?;
                if leaves { self.index.remove(&entries.keys) } else { self.index.insert(&entries) }?;
            }
            self.read(change)
        })
    }

    fn bytes(&self) -> usize {
        0
    }
}
