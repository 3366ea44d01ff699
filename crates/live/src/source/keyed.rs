//! A table that the host changes by key. The orders of one cycle are netted into one update.

use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_vector::{Batch, Code, DataType, Error, Field, Pending, Result};

use super::feed::{Order, Queue};
use crate::compute::{Computation, key_exprs, types_of};
use crate::graph::Node;
use crate::key_index::{KeyIndex, Touched};
use crate::operator::{Operator, Turn};
use crate::rows::{RowKeys, Rows, Update, joined};

/// Stands for no row.
const ABSENT: u64 = u64::MAX;

pub(super) struct Keyed {
    queue: Queue,
    columns: Vec<usize>,
    /// Of the key columns alone.
    keys: Computation,
    index: KeyIndex,
    touched: Touched,
    /// For each key, the number of its row.
    rows: Vec<u64>,
    next: u64,
}

/// What became of a key in this cycle.
#[derive(Clone, Copy)]
struct Fate {
    old_row: u64,
    /// Where its last values are, among all rows that were given.
    given: u32,
}

impl Keyed {
    pub fn builder(fields: &[Field], columns: Vec<usize>, queue: Queue) -> Result<impl Fn() -> Self + use<>> {
        if columns.is_empty() {
            return Err(Error::new(Code::InvalidArgument, "a keyed table needs at least one key column"));
        }
        let key_fields: Vec<Field> = columns.iter().map(|&at| fields[at].clone()).collect();
        let exprs = key_exprs(&key_fields, &(0..columns.len()).collect::<Vec<_>>());
        let (keys, types): (_, Arc<[DataType]>) = (Computation::new(&exprs)?, types_of(&exprs).into());
        Ok(move || Self {
            queue: queue.clone(),
            columns: columns.clone(),
            keys: keys.clone(),
            index: KeyIndex::new(Arc::clone(&types)),
            touched: Touched::default(),
            rows: Vec::new(),
            next: 0,
        })
    }

    async fn number(&mut self, settings: &Settings, keys: &Batch) -> Result<Vec<u32>> {
        if keys.rows == 0 {
            return Ok(Vec::new());
        }
        self.index.number(settings, &self.keys.run(settings, keys).await?).await
    }

    async fn forget_dead_keys(&mut self, turn: &Turn<'_>) -> Result<()> {
        let all = turn.own().all()?.project(&self.columns);
        self.index.clear();
        self.number(turn.settings(), &all.values).await?;
        (self.rows, self.touched) = (all.keys.numbers().to_vec(), Touched::default());
        Ok(())
    }

    async fn carry_out(&mut self, turn: &Turn<'_>, orders: &[Order]) -> Result<Update> {
        let keys_of = |order: &Order| match order {
            Order::Add(rows) => rows.project(&self.columns),
            Order::Delete(keys) => keys.clone(),
        };
        let keys = joined(&orders.iter().map(keys_of).collect::<Vec<_>>())?;
        let mut places = [self.number(turn.settings(), &keys).await?];
        let touched = self.touched.find(self.index.len(), &mut places);
        self.rows.resize(self.index.len(), ABSENT);
        let mut fates: Vec<Fate> =
            touched.iter().map(|&key| Fate { old_row: self.rows[key as usize], given: 0 }).collect();
        let (mut places, mut given) = (places[0].iter().map(|&place| place as usize), 0);
        for order in orders {
            let (Order::Add(batch) | Order::Delete(batch)) = order;
            for place in places.by_ref().take(batch.rows) {
                let row = &mut self.rows[touched[place] as usize];
                if let Order::Delete(_) = order {
                    *row = ABSENT;
                    continue;
                }
                if *row == ABSENT {
                    (*row, self.next) = (self.next, self.next + 1);
                }
                (fates[place].given, given) = (given, given + 1);
            }
        }
        let (mut removed, mut added, mut modified) = (Vec::new(), Vec::new(), Vec::new());
        for (&key, Fate { old_row, given }) in touched.iter().zip(fates) {
            let row = self.rows[key as usize];
            removed.extend((old_row != ABSENT && old_row != row).then_some(old_row));
            if row != ABSENT {
                if row == old_row { &mut modified } else { &mut added }.push((row, given));
            }
        }
        let given =
            joined(orders.iter().filter_map(|order| if let Order::Add(rows) = order { Some(rows) } else { None }))?;
        let in_order = |mut rows: Vec<(u64, u32)>| {
            rows.sort_unstable();
            let (numbers, positions): (Vec<u64>, Vec<u32>) = rows.into_iter().unzip();
            Rows::new(RowKeys::listed(numbers), given.take(&positions))
        };
        removed.sort_unstable();
        let (own, modified) = (turn.own(), in_order(modified));
        let (previous, columns) = (own.values_at(&modified.keys, None)?, vec![true; given.columns.len()]);
        let update = Update::new(own.rows_at(&RowKeys::listed(removed))?, in_order(added));
        Ok(update.modifying_where_different(modified, previous, columns))
    }
}

impl Operator for Keyed {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            let (orders, rows) = (self.queue.take(turn)?, turn.own().len());
            if self.index.is_stale(rows) {
                self.forget_dead_keys(turn).await?;
            }
            self.carry_out(turn, &orders).await
        })
    }

    fn bytes(&self) -> usize {
        self.index.bytes() + self.touched.bytes() + 8 * self.rows.capacity()
    }

    fn fail(&mut self, _: &Node, _: &Error) {
        self.queue.clear();
    }
}
