//! From bound plans to SQL for another engine.
//!
//! The plan is written as the binder made it, so a subquery stays a subquery and the other engine does the optimizing.
//! Each node adds its clause to a [`Block`](block::Block), which becomes a subquery when a clause comes too late for it.
//! How each function is written is data, in `spellings/`. What has no spelling of the same meaning is refused.

mod aggregate;
mod block;
mod dialect;
mod expr;
mod format;
mod formula;
mod join;
mod lambda;
mod literal;
mod names;
mod pattern;
mod regex;
mod rows;
mod select;
mod source;
mod spelling;
mod stack;
mod subquery;
mod target;
mod template;
mod window;

use std::collections::HashMap;

use dunnart_expr::{ColumnId, Expr};
use dunnart_plan::{Column, Query};
use dunnart_vector::{Code, DataType, Error, Field, Result};

pub use self::dialect::Dialect;
use self::names::Names;
use self::select::Output;
use self::stack::Held;
pub(crate) use self::target::{Origin, Outline};
pub use self::target::{RemoteTable, Target};
use crate::limits::MAX_SQL_BYTES;

/// What comes of writing a request.
#[derive(Debug)]
pub enum Writing {
    Done(WrittenSql),
    /// As [`Statement::Question`](crate::Statement::Question), for one that is to be answered here.
    Question(Query),
}

#[derive(Debug)]
pub struct WrittenSql {
    pub sql: String,
    /// The columns that it stands for, in order. An engine that lacks a type gives the nearest that it has.
    pub fields: Vec<Field>,
    /// Whether its rows are only the next of [`Target::answers`].
    pub is_question: bool,
}

/// An expression is copied into each one around it, so this bounds time and memory while it is not yet whole.
const MAX_COPIED_BYTES: usize = 16 * MAX_SQL_BYTES;

/// Above the ids of any query.
const FIRST_OWN_ID: u32 = 1 << 30;

struct Writer<'q> {
    dialect: Dialect,
    target: &'q Target,
    outline: &'q Outline,
    names: Names,
    /// How often the nodes that are yet to be written read each column.
    reads: HashMap<ColumnId, usize>,
    /// The columns that come from outside the block at hand: those of enclosing queries, and arguments.
    bound: HashMap<ColumnId, expr::Written>,
    shared: Vec<Held>,
    /// The CTEs of the enclosing recursions, by their ids.
    rounds: HashMap<u32, Held>,
    tally: expr::Tally,
    next_id: u32,
    copied_bytes: usize,
}

pub(crate) fn query(query: &Query, outline: &Outline, target: &Target, is_question: bool) -> Result<WrittenSql> {
    let mut writer = Writer {
        dialect: target.dialect,
        target,
        outline,
        names: Names::new(query.nodes(), outline),
        reads: HashMap::new(),
        bound: HashMap::new(),
        shared: Vec::new(),
        rounds: HashMap::new(),
        tally: expr::Tally::default(),
        next_id: FIRST_OWN_ID,
        copied_bytes: 0,
    };
    writer.expect_reads(query.nodes().flat_map(rows::read_by).chain(query.output.iter().map(|column| column.id)));
    let mut ctes = writer.ctes(&query.shared, query.nodes())?;
    let mut block = writer.plan(&query.plan)?;
    let mut output = query.output.clone();
    if is_question {
        let text = writer.column("answer", DataType::Text);
        block = writer.project(block, &[(text.clone(), output[0].expr().cast(&DataType::Text)?)])?;
        output = vec![text];
    }
    for column in &output {
        writer.dialect.check_type(&column.ty)?;
    }
    // A run finds the columns by position, so its names need only be ones that the engine takes.
    let outputs = if target.remote { Output::distinct(&output) } else { Output::exact(&output, writer.dialect)? };
    let mut body = writer.select(block, &outputs, true)?;
    if let Some(pivot) = &target.pivot {
        let (cte, statement) = writer.pivot_step(&body, pivot)?;
        ctes.push(cte);
        body = statement;
    }
    let sql = if ctes.is_empty() { body } else { format!("WITH {}\n{body}", ctes.join(",\n     ")) };
    if sql.len() > MAX_SQL_BYTES {
        return Err(too_long());
    }
    let fields = output.iter().map(Column::field).collect();
    Ok(WrittenSql { sql, fields, is_question })
}

impl Writer<'_> {
    fn column(&mut self, name: &str, ty: DataType) -> Column {
        self.next_id += 1;
        Column { id: ColumnId(self.next_id), name: name.into(), ty }
    }

    /// A column of the writer's own for the values of `expr`, which lasts as long as its block.
    fn column_for(&mut self, name: &str, expr: &Expr) -> Column {
        let column = self.column(name, expr.ty.clone());
        self.expect_reads([column.id]);
        column
    }

    fn expect_reads(&mut self, ids: impl IntoIterator<Item = ColumnId>) {
        ids.into_iter().for_each(|id| *self.reads.entry(id).or_default() += 1);
    }

    fn is_still_read(&self, id: ColumnId) -> bool {
        self.reads.get(&id).is_some_and(|&count| count > 0)
    }

    fn charged(&mut self, sql: String) -> Result<String> {
        self.copied_bytes += sql.len();
        if self.copied_bytes > MAX_COPIED_BYTES { Err(too_long()) } else { Ok(sql) }
    }
}

fn too_long() -> Error {
    Error::new(Code::LimitExceeded, format!("the SQL would be too long: the limit is {} MiB", MAX_SQL_BYTES >> 20))
        .with_hint("store an intermediate result with `compute()`")
}

/// Runs one level of a walk over plans or expressions.
fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 4 << 20, work)
}
