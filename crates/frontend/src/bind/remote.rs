//! Tables of which only the columns are known, and what else is bound differently for SQL that runs elsewhere.

use std::collections::HashSet;
use std::sync::Arc;

use dunnart_expr::{Comparison, Expr};
use dunnart_plan::{Column, Plan};
use dunnart_vector::{BlockReader, Budget, Chunk, Code, DataType, Error, Field, Pass, Pending, Result, Table, Value};

use super::relation::Relation;
use super::steps::taken;
use super::{Binder, parse_type};
use crate::write::Origin;
use crate::{RemoteTable, literal};

impl Binder<'_> {
    pub fn remote(&mut self, table: &RemoteTable) -> Result<Relation> {
        if table.schema.is_empty() || (table.parts().is_empty() && table.query.is_none()) {
            return Err(Error::new(Code::InvalidArgument, "a remote table needs a name and a column"));
        }
        let mut seen = HashSet::new();
        let field = |(name, ty): &(String, String)| match seen.insert(name.clone()) {
            true => Ok(Field::new(name.as_str(), parse_type(ty)?)),
            false => Err(taken(name)),
        };
        let fields = table.schema.iter().map(field).collect::<Result<_>>()?;
        let name = if table.parts().is_empty() { "query".to_owned() } else { table.parts().join(".") };
        let relation = self.scan(&name, Arc::new(Absent { name: name.clone(), fields }))?;
        Ok(self.noting(relation, || Origin::Remote(table.clone())))
    }

    /// The engine's table that the request calls `name`, if it has been looked up.
    pub fn looked_up(&mut self, name: &[String]) -> Result<Option<Relation>> {
        let target = self.state.target.clone();
        let table = target.iter().flat_map(|target| &target.tables).find(|table| table.name == name);
        table.map(|table| self.remote(table)).transpose()
    }

    /// Notes where the rows of `scan` are, if SQL is to be written.
    pub fn noting(&mut self, scan: Relation, origin: impl FnOnce() -> Origin) -> Relation {
        if let (Some(_), Plan::Scan(leaf)) = (&self.state.target, &scan.plan) {
            self.state.outline.origins.extend(leaf.columns.first().map(|(column, _)| (column.id, origin())));
        }
        scan
    }

    /// What the engine gave as text for the question with this number.
    pub fn remote_answer(&self, question: usize, ty: &DataType) -> Option<Result<Arc<[Value]>>> {
        let texts = self.state.target.as_ref()?.answers.get(question)?;
        let value = |text: &Option<String>| {
            text.as_deref().map_or_else(literal::null, literal::text).cast(ty)?.evaluate_constant()
        };
        Some(texts.iter().map(value).collect())
    }

    /// As [`Self::with_rows`], but without structs, which not every engine has.
    pub fn with_rows_by_number(&mut self, input: Plan, rows: &[Vec<(Arc<str>, Expr)>]) -> Result<(Plan, Vec<Column>)> {
        let numbers: Vec<_> = (0..rows.len()).map(|number| literal::integer(number as i128)).collect();
        let explosion = self.explosion("row", Expr::call("list_value", numbers.clone())?, false)?;
        let row_number = explosion.element.expr();
        let is_row = |number: &Expr| Expr::compare(Comparison::Eq, row_number.clone(), number.clone());
        let field = |(at, (name, _)): (usize, &(Arc<str>, Expr))| {
            let branches = numbers.iter().zip(rows).map(|(number, row)| Ok((is_row(number)?, row[at].1.clone())));
            Ok((name.clone(), Expr::case(branches.collect::<Result<_>>()?, None)?))
        };
        let fields = rows.first().into_iter().flatten().enumerate().map(field).collect::<Result<_>>()?;
        Ok(self.extended(explosion.over(input), fields))
    }
}

/// It is read by a pass, so that not even its rows can be counted without asking for them.
#[derive(Clone, Debug)]
struct Absent {
    name: String,
    fields: Vec<Field>,
}

impl Absent {
    fn refusal<'a, T: Send + 'a>(&self) -> Pending<'a, T> {
        let message = format!("the rows of {:?} are not in this process: only its columns are known", self.name);
        Box::pin(std::future::ready(Err(Error::new(Code::Unsupported, message))))
    }
}

impl Table for Absent {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn block_count(&self) -> usize {
        1
    }

    fn block_rows(&self, _: usize) -> usize {
        1000
    }

    fn pass(&self, _: &dyn Fn(usize) -> bool, _: &[usize], _: usize, _: &Budget) -> Option<Box<dyn Pass>> {
        Some(Box::new(self.clone()))
    }

    fn open<'a>(&'a self, _: &'a [usize], _: &'a [usize], _: &'a Budget) -> Pending<'a, Box<dyn BlockReader>> {
        self.refusal()
    }
}

impl Pass for Absent {
    fn chunk_count(&self) -> Option<usize> {
        None
    }

    fn open(&self, _: usize) -> Pending<'_, Option<Chunk>> {
        self.refusal()
    }
}
