//! Work on large batches, spread over the pool.

use std::ops::Range;

use dunnart_exec::parts::ranges;
use dunnart_exec::{Execution, Settings};
use dunnart_expr::{ColumnId, Expr, Program};
use dunnart_vector::{Batch, Data, DataType, Field, Ints, Result, Vector};

use crate::key_index::{KeyIndex, first_rows};
use crate::rows::joined;

/// How many rows one task takes. What it computes from them stays in the cache.
pub(crate) const MORSEL_ROWS: usize = 1 << 15;

/// Applies `apply` to the items, which have `rows` rows between them, in parallel if that is worth a second thread.
pub(crate) async fn spread<T: Send + 'static, U: Send + 'static>(
    settings: &Settings,
    rows: usize,
    items: Vec<T>,
    apply: impl Fn(T) -> Result<U> + Send + Sync + 'static,
) -> Result<Vec<U>> {
    if rows <= MORSEL_ROWS {
        return items.into_iter().map(apply).collect();
    }
    Execution::new(settings.clone()).map(items, apply).await
}

/// Applies `apply` to each morsel of so many rows.
pub(crate) async fn by_morsels<U: Send + 'static>(
    settings: &Settings,
    rows: usize,
    apply: impl Fn(Range<usize>) -> Result<U> + Send + Sync + 'static,
) -> Result<Vec<U>> {
    spread(settings, rows, ranges(rows, MORSEL_ROWS).collect(), apply).await
}

/// Expressions over the columns of a table. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Computation {
    program: Program,
    /// The columns that it reads.
    inputs: Vec<usize>,
    /// For each expression, the column that it is, if they all are columns.
    columns: Option<Vec<usize>>,
}

impl Computation {
    pub fn new(exprs: &[Expr]) -> Result<Self> {
        let mut ids: Vec<ColumnId> = exprs.iter().flat_map(Expr::columns).collect();
        ids.sort_unstable();
        ids.dedup();
        Ok(Self {
            program: Program::compile(exprs, &ids)?,
            inputs: ids.iter().map(|id| id.0 as usize).collect(),
            columns: exprs.iter().map(|expr| Some(expr.as_column()?.0 as usize)).collect(),
        })
    }

    pub fn inputs(&self) -> &[usize] {
        &self.inputs
    }

    /// There must be a row.
    pub async fn run(&self, settings: &Settings, rows: &Batch) -> Result<Batch> {
        match &self.columns {
            Some(columns) => Ok(rows.project(columns)),
            None => self.run_on_inputs(settings, rows.project(&self.inputs)).await,
        }
    }

    /// For a batch of just the columns that it reads.
    pub async fn run_on_inputs(&self, settings: &Settings, inputs: Batch) -> Result<Batch> {
        let (program, rows) = (self.program.clone(), inputs.rows);
        let _memory = settings.budget.reserve("the values of a formula", rows * size_of::<f64>())?;
        let evaluate = move |range: Range<usize>| {
            let morsel = inputs.slice(range);
            Ok(Batch::new(program.start().run(&morsel.columns, morsel.rows)?, morsel.rows))
        };
        joined(&by_morsels(settings, rows, evaluate).await?)
    }
}

pub(crate) fn column(fields: &[Field], at: usize) -> Expr {
    Expr::column(ColumnId(at as u32), fields[at].ty.clone())
}

/// What to sort, group or join by, for each of these columns.
pub(crate) fn key_exprs(fields: &[Field], columns: &[usize]) -> Vec<Expr> {
    columns.iter().map(|&at| column(fields, at).ordering_key()).collect()
}

pub(crate) fn types_of(exprs: &[Expr]) -> Vec<DataType> {
    exprs.iter().map(|expr| expr.ty.clone()).collect()
}

/// The same rows, with each long column of few distinct texts as a dictionary. That takes a pass over them, which a
/// static table pays once, and spares one whenever they are filtered, grouped or joined by.
pub(crate) async fn with_dictionaries(settings: &Settings, mut rows: Batch) -> Result<Batch> {
    const SAMPLE: usize = 4096;
    let len = rows.rows;
    for column in rows.columns.iter_mut().filter(|column| len > MORSEL_ROWS && matches!(column.data(), Data::Bytes(_)))
    {
        let mut index = KeyIndex::new([DataType::Binary].into());
        let sample: Vec<u32> = (0..len as u32).step_by(len / SAMPLE).collect();
        index.number(settings, &Batch::new(vec![column.take(&sample)], sample.len())).await?;
        if index.len() * 8 < SAMPLE {
            let codes = index.number(settings, &Batch::new(vec![column.clone()], len)).await?;
            let entries = Vector::concat(&[&column.take(&first_rows(&codes, index.len()))])?;
            *column = Vector::dictionary(Ints::from_positions(codes, index.len()), entries.into());
        }
    }
    Ok(rows)
}

/// As [`Batch::take`], a column to a task.
pub(crate) async fn take(settings: &Settings, values: &Batch, positions: Vec<u32>) -> Result<Batch> {
    let rows = positions.len();
    let taken = spread(settings, rows, values.columns.clone(), move |column: Vector| Ok(column.take(&positions)));
    Ok(Batch::new(taken.await?, rows))
}
