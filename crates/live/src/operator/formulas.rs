//! Formulas, each of which adds a column to a working list that starts as a table's columns.

use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_exec::parts::ranges;
use dunnart_expr::{ColumnId, Expr};
use dunnart_vector::{Batch, Bounds, Code, DataType, Error, HostFunction, Ints, Result, Vector};

use super::Turn;
use crate::compute::{Computation, MORSEL_ROWS, with_dictionaries};
use crate::rows::{Update, joined};
use crate::{Kind, Table};

/// The position of a row in its table, as a `BIGINT`. Only tables whose rows keep their positions have it.
pub const ROW_POSITION: ColumnId = ColumnId(u32::MAX);

pub enum Step {
    Expr(Expr),
    /// A function of the host, which is given these columns and gives one. The cycle waits for it, but no thread does.
    Host {
        function: Arc<dyn HostFunction>,
        args: Vec<usize>,
        ty: DataType,
    },
    /// The value that a column has so many rows later, or earlier if that is negative. Null where there is no such row.
    Neighbour {
        column: usize,
        offset: i64,
    },
}

enum Compiled {
    Expr(Computation),
    Host(Arc<dyn HostFunction>, Vec<usize>),
}

impl Compiled {
    /// The columns of the working list that it reads.
    fn inputs(&self) -> impl Iterator<Item = usize> {
        let inputs = match self {
            Self::Expr(computation) => computation.inputs(),
            Self::Host(_, args) => args,
        };
        inputs.iter().copied().filter(|&at| at != ROW_POSITION.0 as usize)
    }
}

/// The working list. A column that is not at hand is `None`.
pub(super) type Columns = Vec<Option<Vector>>;

pub(super) struct Formulas {
    /// How many columns the table has.
    pub width: usize,
    steps: Vec<Compiled>,
    /// Of the working list.
    pub types: Vec<DataType>,
}

impl Formulas {
    pub fn new(table: &Table, steps: Vec<Step>) -> Result<Self> {
        let mut types: Vec<DataType> = table.fields().iter().map(|field| field.ty.clone()).collect();
        let keeps_positions = matches!(table.kind(), Kind::Static | Kind::AppendOnly | Kind::Blink);
        let compile = |step| match step {
            Step::Expr(expr) if !keeps_positions && expr.columns().any(|id| id == ROW_POSITION) => {
                let message = "`i`, `ii` and `k` can be used only on a static, append-only or blink table";
                Err(Error::new(Code::InvalidArgument, message).with_hint("number the rows of the source instead"))
            }
            Step::Expr(expr) => {
                types.push(expr.ty.clone());
                Ok(Compiled::Expr(Computation::new(&[expr])?))
            }
            Step::Host { function, args, ty } => {
                types.push(ty);
                Ok(Compiled::Host(function, args))
            }
            Step::Neighbour { .. } => unreachable!("neighbours are looked up by a table of their own"),
        };
        Ok(Self { width: table.fields().len(), steps: steps.into_iter().map(compile).collect::<Result<_>>()?, types })
    }

    /// For each column of the working list, whether it may differ in the modified rows.
    pub fn modified(&self, input: &Update) -> Vec<bool> {
        let mut modified: Vec<bool> = (0..self.width).map(|at| input.modifies([at])).collect();
        for step in &self.steps {
            modified.push(step.inputs().any(|at| modified[at]));
        }
        modified
    }

    /// A working list with nothing computed.
    pub fn start(&self, rows: &Batch) -> Columns {
        rows.columns.iter().cloned().map(Some).chain(self.steps.iter().map(|_| None)).collect()
    }

    /// Computes what it takes to have the `wanted` columns. The rows end the parent, if their positions are read.
    pub async fn complete(&self, turn: &Turn<'_>, columns: &mut Columns, rows: usize, wanted: &[usize]) -> Result<()> {
        let mut is_needed = vec![false; columns.len()];
        wanted.iter().for_each(|&at| is_needed[at] = true);
        for (at, step) in self.steps.iter().enumerate().rev() {
            if is_needed[self.width + at] && columns[self.width + at].is_none() {
                step.inputs().for_each(|input| is_needed[input] = true);
            }
        }
        for (at, step) in (self.width..).zip(&self.steps) {
            if !is_needed[at] || columns[at].is_some() {
                continue;
            }
            let mut inputs = Batch::new(step.inputs().filter_map(|input| columns[input].clone()).collect(), rows);
            let mut computed = match step {
                Compiled::Host(function, _) => call(&**function, &inputs).await?,
                Compiled::Expr(computation) => {
                    if computation.inputs().len() > inputs.columns.len() {
                        let end = turn.parent(0)?.len();
                        inputs.columns.push(positions(turn.settings(), end - rows, end)?);
                    }
                    computation.run_on_inputs(turn.settings(), inputs).await?
                }
            };
            if turn.is_static() {
                computed = with_dictionaries(turn.settings(), computed).await?;
            }
            columns[at] = computed.columns.pop();
        }
        Ok(())
    }
}

fn positions(settings: &Settings, first: usize, end: usize) -> Result<Vector> {
    let _memory = settings.budget.reserve("the positions of rows", (end - first) * size_of::<i64>())?;
    let bounds = Bounds::new(first as i128, end as i128);
    Ok(match i32::try_from(end) {
        Ok(end) => Ints::new((first as i32..end).collect::<Vec<_>>(), bounds),
        Err(_) => Ints::new((first as i64..end as i64).collect::<Vec<_>>(), bounds),
    }
    .into())
}

async fn call(function: &dyn HostFunction, args: &Batch) -> Result<Batch> {
    let (mut instance, mut answers) = (function.start(), Vec::new());
    for rows in ranges(args.rows, MORSEL_ROWS) {
        let answer = instance.call(0, args.slice(rows.clone())).await?.filter(|answer| answer.rows == rows.len());
        answers.push(answer.ok_or_else(|| {
            let message = format!("the function {} did not give one value for each row", function.name());
            Error::new(Code::InvalidArgument, message)
        })?);
    }
    joined(&answers)
}
