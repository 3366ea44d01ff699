//! Gives each row the value that a column has a fixed number of rows away. A change reaches only that far.

use std::ops::Range;

use dunnart_vector::{Field, Mask, Pending, Result};

use super::{Operator, Step, Turn};
use crate::rows::{Rows, Update, scattered};
use crate::store::{Place, Store};
use crate::{Kind, Table};

impl Table {
    /// A table whose columns are the working list up to the last neighbour in `steps`, and the steps after that.
    pub(super) fn with_neighbours(&self, steps: Vec<Step>) -> Result<(Table, Vec<Step>)> {
        let (mut table, mut waiting) = (self.clone(), Vec::new());
        for step in steps {
            let Step::Neighbour { column, offset } = step else {
                waiting.push(step);
                continue;
            };
            let width = table.fields().len() + waiting.len();
            // No user can give a column such a name.
            let name =
                |at: usize| self.fields().get(at).map_or_else(|| format!("\0{at}").into(), |field| field.name.clone());
            if !waiting.is_empty() {
                table = table.compute(std::mem::take(&mut waiting), (0..width).map(|at| (name(at), at)).collect())?;
            }
            let fields = [table.fields(), &[Field::new(name(width), table.fields()[column].ty.clone())]].concat();
            let keeps_kind = table.kind() == Kind::Blink || table.kind() == Kind::AppendOnly && offset <= 0;
            let kind = if keeps_kind { table.kind() } else { Kind::General };
            table = table.then(fields, kind, move |_| Neighbour { column, offset })?;
        }
        Ok((table, waiting))
    }
}

struct Neighbour {
    column: usize,
    offset: i64,
}

impl Neighbour {
    /// The rows of the parent that are new or modified, or may have another neighbour. The ranges ascend, apart.
    fn reached(&self, parent: &Store, input: &Update) -> Vec<Range<Place>> {
        let mut gap = Place::START;
        let gaps = input.removed.keys.iter().map(|key| {
            gap = parent.seek(key, gap);
            gap..gap
        });
        let mut changed: Vec<_> =
            gaps.chain(parent.places_of(&input.modified.keys)).chain(parent.places_of(&input.added.keys)).collect();
        changed.dedup();
        changed.sort_by_key(|places| places.start);
        let mut reached: Vec<Range<Place>> = Vec::new();
        for Range { start, end } in changed {
            let (start, end) = match self.offset {
                ..0 => (start, parent.moved(end, self.offset.saturating_neg()).0),
                _ => (parent.moved(start, -self.offset).0, end),
            };
            match reached.last_mut() {
                Some(last) if start <= last.end => last.end = last.end.max(end),
                _ => reached.push(start..end),
            }
        }
        reached
    }

    fn update(&self, turn: &Turn) -> Result<Update> {
        let input = turn.input(0)?;
        let (parent, own) = (turn.parent(0)?, turn.own());
        let (mut spans, mut neighbours, mut has_neighbour) = (Vec::new(), Vec::new(), Vec::new());
        for places in self.reached(&parent, &input) {
            let (first, first_neighbour) = (spans.len(), neighbours.len());
            neighbours.extend(
                parent.spans(parent.moved(places.start, self.offset).0..parent.moved(places.end, self.offset).0),
            );
            spans.extend(parent.spans(places));
            let (rows, found) = (Store::count(&spans[first..]), Store::count(&neighbours[first_neighbour..]));
            let with_one = if self.offset < 0 { rows - found..rows } else { 0..found };
            has_neighbour.extend((0..rows).map(|row| with_one.contains(&row)));
        }
        let (mut rows, update) =
            (parent.rows_of(&spans)?, Update::new(own.rows_at(&input.removed.keys)?, Rows::default()));
        if rows.is_empty() {
            return Ok(update);
        }
        let (width, found) = (rows.values.columns.len(), parent.values_of(&neighbours)?);
        let ty = &turn.node.shape.fields[width].ty;
        rows.values.columns.push(scattered(found.columns.get(self.column), &Mask::test(&has_neighbour, |has| has), ty));
        // A key that is removed and added in one cycle is that of a new row.
        let mut new = input.added.keys.iter().peekable();
        let is_new: Mask = rows.keys.iter().map(|key| new.next_if_eq(&key).is_some()).collect();
        let (old, columns) = (rows.filter(&is_new.not()), (0..=width).map(|at| at == width || input.modifies([at])));
        let previous = own.values_at(&old.keys, None)?;
        Ok(Update { added: rows.filter(&is_new), ..update }.modifying_where_different(old, previous, columns.collect()))
    }
}

impl Operator for Neighbour {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move { self.update(turn) })
    }
}
