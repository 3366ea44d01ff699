//! Computes and chooses columns. A value is computed once, and again only when something that it reads is modified.

use std::sync::Arc;

use dunnart_vector::{Batch, Field, Pending, Result};

use super::formulas::{Columns, Formulas};
use super::{Operator, Step, Turn};
use crate::rows::{Rows, Update};
use crate::{Kind, Table};

impl Table {
    /// `outputs` are names, each with a position in the working list: this table's columns, then one for each step.
    pub fn select(&self, steps: Vec<Step>, outputs: Vec<(Arc<str>, usize)>) -> Result<Table> {
        let (table, steps) = self.with_neighbours(steps)?;
        table.compute(steps, outputs)
    }

    /// As [`Self::select`], for steps that read no other row.
    pub(super) fn compute(&self, steps: Vec<Step>, outputs: Vec<(Arc<str>, usize)>) -> Result<Table> {
        let formulas = Arc::new(Formulas::new(self, steps)?);
        let fields =
            outputs.iter().map(|(name, at)| Field::new(Arc::clone(name), formulas.types[*at].clone())).collect();
        let outputs: Vec<usize> = outputs.into_iter().map(|(_, at)| at).collect();
        if outputs.iter().all(|&at| at < formulas.width) {
            return self.project_as(fields, outputs, self.kind());
        }
        let select = Select { formulas, outputs: outputs.into() };
        self.then(fields, self.kind(), move |_| select.clone())
    }

    pub(crate) fn project(&self, columns: Vec<usize>) -> Result<Table> {
        self.project_as(self.fields_at(&columns), columns, self.kind())
    }

    pub(crate) fn project_as(&self, fields: Vec<Field>, columns: Vec<usize>, kind: Kind) -> Result<Table> {
        let columns: Arc<[usize]> = columns.into();
        self.then(fields, kind, move |_| Project(Arc::clone(&columns)))
    }
}

struct Project(Arc<[usize]>);

impl Operator for Project {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move { Ok(turn.input(0)?.project(&self.0)) })
    }
}

#[derive(Clone)]
struct Select {
    formulas: Arc<Formulas>,
    outputs: Arc<[usize]>,
}

impl Select {
    fn output(&self, rows: &Rows, columns: &Columns) -> Rows {
        rows.with_columns(self.outputs.iter().filter_map(|&at| columns[at].clone()).collect())
    }

    async fn computed(&self, turn: &Turn<'_>, rows: &Rows, mut columns: Columns) -> Result<Rows> {
        if rows.is_empty() {
            return Ok(Rows::default());
        }
        self.formulas.complete(turn, &mut columns, rows.len(), &self.outputs).await?;
        Ok(self.output(rows, &columns))
    }

    /// The outputs that the table has stored for rows whose inputs were these.
    fn stored(&self, turn: &Turn, rows: &Rows) -> Result<Rows> {
        if rows.is_empty() {
            return Ok(Rows::default());
        }
        let computed: Vec<usize> =
            (0..self.outputs.len()).filter(|&at| self.outputs[at] >= self.formulas.width).collect();
        let Batch { columns: stored, .. } = turn.own().values_at(&rows.keys, Some(&computed))?;
        let mut columns = self.formulas.start(&rows.values);
        computed.into_iter().zip(stored).for_each(|(at, column)| columns[self.outputs[at]] = Some(column));
        Ok(self.output(rows, &columns))
    }
}

impl Operator for Select {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            let input = turn.input(0)?;
            let added = self.computed(turn, &input.added, self.formulas.start(&input.added.values)).await?;
            let update = Update::new(self.stored(turn, &input.removed)?, added);
            let is_modified = self.formulas.modified(&input);
            let modified_outputs: Vec<bool> = self.outputs.iter().map(|&at| is_modified[at]).collect();
            if !modified_outputs.contains(&true) {
                return Ok(update);
            }
            let previous = self.stored(turn, &input.previous_rows())?.values;
            let mut columns = self.formulas.start(&input.modified.values);
            for (&at, stored) in self.outputs.iter().zip(&previous.columns).filter(|(at, _)| !is_modified[**at]) {
                columns[at] = Some(stored.clone());
            }
            Ok(update.modifying(self.computed(turn, &input.modified, columns).await?, previous, modified_outputs))
        })
    }
}
