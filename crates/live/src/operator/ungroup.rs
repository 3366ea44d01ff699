//! Expands lists side by side. A new row's key is that of its old row, and then its position in the lists.
//!
//! It cannot know which element of a modified list changed, so it reports them all.

use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{Batch, Code, Data, DataType, Error, Field, Mask, Pending, Result, Vector};

use super::{Operator, Turn};
use crate::Table;
use crate::rows::{RowKeys, Rows, Update, check_row_count};

impl Table {
    /// The lists of one row must be equally long, unless `null_fill` pads them. A null list counts as empty.
    pub fn ungroup(&self, columns: &[usize], null_fill: bool) -> Result<Table> {
        if columns.is_empty() {
            return Ok(self.clone());
        }
        let mut fields = self.fields().to_vec();
        for &at in columns {
            let Field { name, ty } = &self.fields()[at];
            let DataType::List(element) = ty else {
                return Err(Error::new(
                    Code::TypeMismatch,
                    format!("cannot ungroup {name:?}: it is {ty}, not an array"),
                ));
            };
            fields[at].ty = (**element).clone();
        }
        let ungroup = Ungroup { columns: columns.into(), null_fill };
        self.then(fields, self.kind(), move |_| ungroup.clone())
    }
}

#[derive(Clone)]
struct Ungroup {
    columns: Arc<[usize]>,
    null_fill: bool,
}

/// Where each list is among the elements, which it also gives.
fn lists(column: &Vector) -> (Vec<Range<usize>>, Arc<Vector>) {
    let flat = column.flatten();
    let Data::List { spans, elements } = flat.data() else { unreachable!("the column is of lists") };
    let own = spans.iter().enumerate().map(|(row, span)| if flat.is_valid(row) { span } else { 0..0 });
    (own.collect(), Arc::clone(elements))
}

impl Ungroup {
    /// How many rows each row becomes.
    fn lengths(&self, turn: &Turn, rows: &Batch) -> Result<Vec<usize>> {
        let mut longest = vec![0; rows.rows];
        for (nth, &at) in self.columns.iter().enumerate().filter(|_| rows.rows > 0) {
            for (longest, list) in longest.iter_mut().zip(lists(&rows.columns[at]).0) {
                if nth > 0 && list.len() != *longest && !self.null_fill {
                    let [first, other] = [self.columns[0], at].map(|at| &turn.node.shape.fields[at].name);
                    let message =
                        format!("cannot ungroup {first:?} of length {longest} with {other:?} of length {}", list.len());
                    return Err(
                        Error::new(Code::InvalidArgument, message).with_hint("set `nullFill` to pad with nulls")
                    );
                }
                *longest = list.len().max(*longest);
            }
        }
        Ok(longest)
    }

    /// For each row, the rows that it gives at some positions of its lists.
    fn expand(&self, turn: &Turn, rows: &Rows, wanted: impl Fn(usize) -> Range<usize>) -> Result<Rows> {
        let len = (0..rows.len()).map(|row| wanted(row).len()).sum();
        if len == 0 {
            return Ok(Rows::default());
        }
        check_row_count(len)?;
        let _memory = turn.settings().budget.reserve("ungrouped rows", len * 8 * (rows.values.columns.len() + 2))?;
        let each = || (0..rows.len()).flat_map(|row| wanted(row).map(move |nth| (row, nth)));
        let sources: Vec<u32> = each().map(|(row, _)| row as u32).collect();
        let expanded = |(at, column): (usize, &Vector)| {
            if !self.columns.contains(&at) {
                return column.take(&sources);
            }
            let (lists, elements) = lists(column);
            if elements.is_empty() {
                return Vector::nulls(&turn.node.shape.fields[at].ty, len);
            }
            let is_there: Mask = each().map(|(row, nth)| nth < lists[row].len()).collect();
            let positions = each().map(|(row, nth)| (lists[row].start + nth).min(elements.len() - 1) as u32);
            elements.take(&positions.collect::<Vec<_>>()).and_valid(Some(is_there))
        };
        let values = Batch::new(rows.values.columns.iter().enumerate().map(expanded).collect(), len);
        if turn.is_static() {
            return Ok(Rows::numbered(0, values));
        }
        let numbers = RowKeys::listed(each().map(|(_, nth)| nth as u64).collect());
        Ok(Rows::new(numbers.under(rows.keys.to_strings()?.take(&sources)), values))
    }

    fn update(&self, turn: &Turn) -> Result<Update> {
        let input = turn.input(0)?;
        let whole = |rows: &Rows| {
            let lengths = self.lengths(turn, &rows.values)?;
            self.expand(turn, rows, |row| 0..lengths[row])
        };
        let (previous, modified) = (&input.previous_rows(), &input.modified);
        let (old, new) = (self.lengths(turn, &previous.values)?, self.lengths(turn, &modified.values)?);
        let removed = whole(&input.removed)?.union(&self.expand(turn, previous, |row| new[row]..old[row])?)?;
        let added = whole(&input.added)?.union(&self.expand(turn, modified, |row| old[row]..new[row])?)?;
        let kept = |rows| self.expand(turn, rows, |row| 0..old[row].min(new[row]));
        Ok(Update::new(removed, added).modifying(
            kept(modified)?,
            kept(previous)?.values,
            input.modified_columns.clone(),
        ))
    }
}

impl Operator for Ungroup {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move { self.update(turn) })
    }
}
