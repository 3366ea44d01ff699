//! Keeps the rows for which a condition is true.

use std::sync::Arc;

use dunnart_vector::{Batch, Code, DataType, Error, Mask, Pending, Result};

use super::formulas::Formulas;
use super::{Operator, Step, Turn};
use crate::compute::spread;
use crate::rows::{Rows, Update};
use crate::{Kind, Table};

impl Table {
    /// The last step is the condition.
    pub fn filter(&self, steps: Vec<Step>) -> Result<Table> {
        let (table, steps) = self.with_neighbours(steps)?;
        let formulas = Arc::new(Formulas::new(&table, steps)?);
        if formulas.types.last() != Some(&DataType::Boolean) {
            return Err(Error::new(Code::TypeMismatch, "a condition must be true or false"));
        }
        let filtered = table.then(table.fields().to_vec(), table.kind(), move |_| Filter(Arc::clone(&formulas)))?;
        if table.id() == self.id() { Ok(filtered) } else { filtered.project((0..self.fields().len()).collect()) }
    }
}

struct Filter(Arc<Formulas>);

impl Filter {
    fn condition(&self) -> usize {
        self.0.types.len() - 1
    }

    async fn test(&self, turn: &Turn<'_>, rows: &Rows) -> Result<Mask> {
        let mut columns = self.0.start(&rows.values);
        self.0.complete(turn, &mut columns, rows.len(), &[self.condition()]).await?;
        Ok(columns[self.condition()].as_ref().expect("it was asked for").truths())
    }

    async fn passing(&self, turn: &Turn<'_>, rows: &Rows) -> Result<Rows> {
        if rows.is_empty() {
            return Ok(Rows::default());
        }
        let keep = self.test(turn, rows).await?;
        let (positions, columns) = (keep.positions(), rows.values.columns.clone());
        if positions.len() == rows.len() || positions.len() * Batch::SPARSE < rows.len() {
            return Ok(rows.filter(&keep));
        }
        let columns = spread(turn.settings(), rows.len(), columns, move |column| Ok(column.filter(&keep))).await?;
        Ok(Rows::new(rows.keys.take(&positions), Batch::new(columns, positions.len())))
    }
}

impl Operator for Filter {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            let input = turn.input(0)?;
            let added = self.passing(turn, &input.added).await?;
            let removed = match turn.node.shape.kind {
                Kind::Blink => turn.own().all()?,
                _ => input.removed.filter(&turn.own().has(&input.removed.keys)),
            };
            if input.modified.is_empty() {
                return Ok(Update::new(removed, added));
            }
            let passed = turn.own().has(&input.modified.keys);
            let passes = match self.0.modified(&input)[self.condition()] {
                true => self.test(turn, &input.modified).await?,
                false => passed.clone(),
            };
            let (left, came) = (passed.and_not(&passes), passes.and_not(&passed));
            let removed = removed.union(&input.previous_rows().filter(&left))?;
            let (update, stayed) =
                (Update::new(removed, added.union(&input.modified.filter(&came))?), passed.and(&passes));
            let columns = input.modified_columns.clone();
            Ok(update.modifying(input.modified.filter(&stayed), input.previous.filter(&stayed), columns))
        })
    }
}
