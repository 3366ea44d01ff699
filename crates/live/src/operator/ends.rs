//! The first or last rows of a table. The work depends on what crosses the border, and not on how many rows are kept.

use std::ops::Range;

use dunnart_vector::{Pending, Result};

use super::{Operator, Turn};
use crate::rows::{Key, Rows, Update, count_leading};
use crate::store::{Place, Store};
use crate::{Kind, Table};

impl Table {
    pub fn head(&self, rows: usize) -> Result<Table> {
        let kind = if self.kind() == Kind::AppendOnly { Kind::AppendOnly } else { Kind::General };
        self.then(self.fields().to_vec(), kind, move |_| End { rows, is_tail: false })
    }

    pub fn tail(&self, rows: usize) -> Result<Table> {
        self.then(self.fields().to_vec(), Kind::General, move |_| End { rows, is_tail: true })
    }
}

struct End {
    rows: usize,
    is_tail: bool,
}

impl End {
    fn window(&self, store: &Store) -> Range<Place> {
        store.places(if self.is_tail { store.len().saturating_sub(self.rows)..store.len() } else { 0..self.rows })
    }

    /// The key of the window's row that is furthest from the table's end.
    fn border<'s>(&self, store: &'s Store, window: &Range<Place>) -> Option<Key<'s>> {
        let window = Some(window).filter(|window| !window.is_empty())?;
        store.key(if self.is_tail { window.start } else { store.before(window.end)? })
    }

    /// The part of the window that lies beyond `border`.
    fn beyond(&self, store: &Store, window: Range<Place>, border: Key) -> Result<Rows> {
        store.rows(match self.is_tail {
            true => window.start..store.seek(border, Place::START),
            false => store.seek_past(border)..window.end,
        })
    }

    /// Which of the rows do not lie beyond `border`.
    fn within(&self, rows: &Rows, border: Key) -> Range<usize> {
        match self.is_tail {
            true => rows.keys.seek(0..rows.len(), border)..rows.len(),
            false => 0..count_leading(rows.len(), |row| rows.keys.get(row) <= border),
        }
    }

    fn update(&self, turn: &Turn) -> Result<Update> {
        let (own, parent) = (turn.own(), turn.parent(0)?);
        let (old, new) = (Place::START..own.end(), self.window(&parent));
        let (Some(old_border), Some(new_border)) = (self.border(&own, &old), self.border(&parent, &new)) else {
            return Ok(Update::new(own.all()?, parent.rows(new)?));
        };
        // Up to the nearer border, the parent's changes are this table's.
        let border = if self.is_tail { old_border.max(new_border) } else { old_border.min(new_border) };
        let (input, near) = (turn.input(0)?, |rows: &Rows| rows.slice(self.within(rows, border)));
        let removed = near(&input.removed).union(&self.beyond(&own, old, border)?)?;
        let added = near(&input.added).union(&self.beyond(&parent, new, border)?)?;
        let (previous, columns) = (near(&input.previous_rows()).values, input.modified_columns.clone());
        Ok(Update::new(removed, added).modifying(near(&input.modified), previous, columns))
    }
}

impl Operator for End {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move { self.update(turn) })
    }
}
