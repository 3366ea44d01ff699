//! A stable sort. It keeps no state: a row's new key is made of the values that it is sorted by and its old key.

use dunnart_exec::parts::Direction;
use dunnart_vector::{Pending, Result};

use super::{Operator, Turn};
use crate::Table;
use crate::compute::{Computation, key_exprs, take, types_of};
use crate::rows::{Arranged, Ordering, Rows, Update};

#[derive(Clone, Copy, Debug)]
pub struct SortColumn {
    pub column: usize,
    pub descending: bool,
    pub nulls_first: bool,
}

impl Table {
    pub fn sort(&self, by: &[SortColumn]) -> Result<Table> {
        if by.is_empty() {
            return Ok(self.clone());
        }
        let exprs = key_exprs(self.fields(), &by.iter().map(|key| key.column).collect::<Vec<_>>());
        let directions = by.iter().map(|key| Direction { descending: key.descending, nulls_first: key.nulls_first });
        let ordering = Ordering::new(types_of(&exprs).into_iter().zip(directions));
        let sort = Sort { values: Computation::new(&exprs)?, ordering };
        self.then(self.fields().to_vec(), self.kind().reordered(), move |_| sort.clone())
    }
}

#[derive(Clone)]
struct Sort {
    values: Computation,
    ordering: Ordering,
}

impl Sort {
    /// With the position that each row had.
    async fn sorted(&self, turn: &Turn<'_>, rows: &Rows) -> Result<(Rows, Vec<u32>)> {
        if rows.is_empty() {
            return Ok(Default::default());
        }
        let (settings, mut sorted) = (turn.settings(), rows.clone());
        let values = self.values.run(settings, &rows.values).await?;
        let positions = if turn.is_static() {
            self.ordering.positions(settings, &values).await?
        } else {
            let Arranged { positions, keys } = self.ordering.arrange(settings, &values, &rows.keys).await?;
            sorted.keys = keys;
            positions
        };
        sorted.values = take(settings, &rows.values, positions.clone()).await?;
        Ok((sorted, positions))
    }
}

impl Operator for Sort {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            let input = turn.input(0)?;
            let input = input.moving(self.values.inputs())?;
            let update =
                Update::new(self.sorted(turn, &input.removed).await?.0, self.sorted(turn, &input.added).await?.0);
            let (modified, positions) = self.sorted(turn, &input.modified).await?;
            Ok(update.modifying(modified, input.previous.take(&positions), input.modified_columns.clone()))
        })
    }
}
