//! Binds formulas as any query is bound, and reads the steps of a live table off the plan.

use std::sync::Arc;

use dunnart_expr::{Clock, ColumnId, Expr};
use dunnart_frontend::{Request, Statement, wire};
use dunnart_live::{ROW_POSITION, Step};
use dunnart_plan::{ExplainMode, HostMode, Plan, Query, explain_as};
use dunnart_vector::{Code, DataType, Error, Field, Result};
use foldhash::HashMap;

use super::handle::position;
use super::wire::{Formula, Named};
use crate::catalog::Snapshot;
use crate::dataset::Datasets;
use crate::import::GivenTable;
use crate::scope::Scope;
use crate::{Run, Session};

/// The formulas of one call, each of which sees those before it.
pub struct Formulas<'a> {
    session: &'a Session,
    run: &'a Run,
    /// How many columns the table has. The results of the steps are numbered on from there.
    width: usize,
    /// The columns that a formula can name, each with its number.
    in_sight: Vec<(Field, usize)>,
    steps: Vec<Step>,
}

impl<'a> Formulas<'a> {
    pub fn new(session: &'a Session, run: &'a Run, fields: &[Field]) -> Self {
        Self {
            session,
            run,
            width: fields.len(),
            in_sight: fields.iter().cloned().zip(0..).collect(),
            steps: Vec::new(),
        }
    }

    /// The steps of `formulas`, and the columns of the result. With `keep`, those start as the table's own.
    pub fn select(mut self, formulas: Vec<(String, Formula)>, keep: bool) -> Result<(Vec<Step>, Named)> {
        let mut defined = Vec::new();
        for (name, formula) in formulas {
            let value = self.bind(formula)?;
            let column = (Field::new(name, value.ty.clone()), self.stored(value));
            if !keep {
                put(&mut defined, column.clone());
            }
            put(&mut self.in_sight, column);
        }
        let outputs = if keep { self.in_sight } else { defined };
        Ok((self.steps, outputs.into_iter().map(|(field, number)| (field.name, number)).collect()))
    }

    pub fn condition(mut self, formula: Formula) -> Result<Vec<Step>> {
        let test = self.bind(formula)?;
        self.steps.push(Step::Expr(test));
        Ok(self.steps)
    }

    /// The value of a formula that reads no column.
    pub fn integer(mut self, formula: Formula) -> Result<i64> {
        let mut value = self.bind(formula)?;
        if let Some(Step::Expr(last)) = self.steps.pop() {
            value = last;
        }
        let value = value.cast(&DataType::Int64)?.evaluate_constant()?;
        value.as_int().map(|value| value as i64).ok_or_else(|| Error::internal("a constant is null"))
    }

    /// Adds the steps that the formula needs, and gives its value.
    fn bind(&mut self, formula: Formula) -> Result<Expr> {
        let (mut fields, mut columns): (Vec<_>, Vec<_>) = self.columns().unzip();
        for expr in &formula.exprs {
            if let wire::Expr::Col { name } = expr
                && let Some((column, offset)) = neighbour(name)
                && position(&fields, name).is_err()
            {
                let at = position(&fields[..self.in_sight.len()], column)?;
                let number = self.push(Step::Neighbour { column: self.in_sight[at].1, offset });
                columns.push(numbered(number, &fields[at].ty));
                fields.push(Field::new(name.as_str(), fields[at].ty.clone()));
            }
        }
        let table = GivenTable::new(fields, &[], &self.session.0.budget)?;
        let dataset = Datasets::default().add(0, Arc::new(table));
        let scope = Scope::new(self.session, Snapshot::default(), &[dataset], self.run);
        let request = Request::from_plan(formula)?;
        if !request.files(&scope).is_empty() {
            return Err(of_many_rows());
        }
        let clock = self.session.clock()?;
        let bind = |clock: Clock| match clock.govern(|| request.bind(&scope))? {
            Statement::Query(query) => Ok(query),
            _ => Err(of_many_rows()),
        };
        let (query, shown) = (bind(clock)?, |query: &Query| explain_as(query, ExplainMode::Text, &|_| None));
        // Binding writes the present moment into a constant, which would never tick.
        if shown(&query) != shown(&bind(clock.at(0))?) {
            return Err(Error::new(Code::Unsupported, "a formula cannot read the present time")
                .with_hint("take it from a time table, or from a function of your own"));
        }
        let [output] = &query.output[..] else { return Err(of_many_rows()) };
        let mut values = HashMap::default();
        for node in chain(&query.plan)?.into_iter().rev() {
            self.lower(node, &columns, &mut values);
        }
        Ok(values[&output.id].clone())
    }

    /// A column hides the row position of its name.
    fn columns(&self) -> impl Iterator<Item = (Field, Expr)> {
        let position = Expr::column(ROW_POSITION, DataType::Int64);
        let short = position.clone().cast(&DataType::Int32).expect("integers cast");
        // Where rows keep their positions, those serve as the row key `k`.
        let positions = [("i", short), ("ii", position.clone()), ("k", position)];
        let is_free = |name: &str| self.in_sight.iter().all(|(field, _)| *field.name != *name);
        let positions = positions.into_iter().filter(move |(name, _)| is_free(name));
        let own = self.in_sight.iter().map(|(field, number)| (field.clone(), numbered(*number, &field.ty)));
        own.chain(positions.map(|(name, value)| (Field::new(name, value.ty.clone()), value)))
    }

    /// `values` has what each column of the plan is to the table.
    fn lower(&mut self, node: &Plan, columns: &[Expr], values: &mut HashMap<ColumnId, Expr>) {
        match node {
            Plan::Project { columns, .. } => {
                for (column, expr) in columns.iter().filter(|(column, expr)| expr.as_column() != Some(column.id)) {
                    let number = self.stored(substituted(expr, values));
                    values.insert(column.id, numbered(number, &column.ty));
                }
            }
            Plan::Host(host) => {
                let args = host.inputs[0].1.iter().map(|arg| self.stored(substituted(arg, values))).collect();
                let result = &host.columns[0];
                let number =
                    self.push(Step::Host { function: Arc::clone(&host.function), args, ty: result.ty.clone() });
                values.insert(result.id, numbered(number, &result.ty));
            }
            Plan::Scan(scan) => {
                values.extend(scan.columns.iter().map(|(column, at)| (column.id, columns[*at].clone())))
            }
            _ => unreachable!("a chain has no other nodes"),
        }
    }

    /// The number of a column that holds `value`.
    fn stored(&mut self, value: Expr) -> usize {
        match value.as_column() {
            Some(id) if id != ROW_POSITION => id.0 as usize,
            _ => self.push(Step::Expr(value)),
        }
    }

    fn push(&mut self, step: Step) -> usize {
        self.steps.push(step);
        self.width + self.steps.len() - 1
    }
}

fn put(columns: &mut Vec<(Field, usize)>, column: (Field, usize)) {
    match columns.iter_mut().find(|(field, _)| field.name == column.0.name) {
        Some(place) => *place = column,
        None => columns.push(column),
    }
}

/// The column and the offset of a name such as `X_[i-1]`.
fn neighbour(name: &str) -> Option<(&str, i64)> {
    let (column, offset) = name.strip_suffix(']')?.rsplit_once("_[i")?;
    Some((column, offset.parse::<i32>().ok()?.into()))
}

fn numbered(number: usize, ty: &DataType) -> Expr {
    Expr::column(ColumnId(number as u32), ty.clone())
}

fn substituted(expr: &Expr, values: &HashMap<ColumnId, Expr>) -> Expr {
    match expr.as_column() {
        Some(id) => values[&id].clone(),
        None => {
            let args = expr.args.iter().map(|arg| substituted(arg, values)).collect();
            Expr::new(expr.kind.clone(), args, expr.ty.clone())
        }
    }
}

/// The nodes from `plan` down to its scan, all of which work a row at a time.
fn chain(mut plan: &Plan) -> Result<Vec<&Plan>> {
    let mut nodes = Vec::new();
    loop {
        nodes.push(plan);
        plan = match plan {
            Plan::Scan(_) => return Ok(nodes),
            Plan::Project { input, .. } => input,
            Plan::Host(host) if host.mode == HostMode::Append => &host.inputs[0].0,
            _ => return Err(of_many_rows()),
        };
    }
}

fn of_many_rows() -> Error {
    let message =
        "a formula gives one value of one row: it cannot hold an aggregate, a window, a subquery or a generator";
    Error::new(Code::Unsupported, message).with_hint("use aggBy, a join or ungroup, or query a snapshot()")
}
