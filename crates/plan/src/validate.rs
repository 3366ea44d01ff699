//! Checks that a plan is well formed, so that a faulty rule is caught where it does its damage.

use dunnart_expr::{ColumnId, Comparison, Expr};
use dunnart_vector::DataType;
use foldhash::HashMap;

use crate::{Column, HostMode, JoinKind, Plan, Query, Side};

type Scope = HashMap<ColumnId, DataType>;

/// `Err` says what is wrong. An `executable` plan has no outer references, and only what the executor can run.
pub fn validate(query: &Query, executable: bool) -> Result<(), String> {
    let mut validator = Validator { shared: Vec::new(), executable };
    for plan in &query.shared {
        ensure(!plan.reads_previous(), || "a shared subplan reads a round of a recursion".into())?;
        let gives = validator.plan(plan, &Scope::default())?;
        validator.shared.push(gives);
    }
    let gives = validator.plan(&query.plan, &Scope::default())?;
    query.output.iter().try_for_each(|column| find(&gives, column.id, &column.ty))
}

struct Validator {
    shared: Vec<Scope>,
    executable: bool,
}

impl Validator {
    /// Returns the columns that the plan gives.
    fn plan(&self, plan: &Plan, outer: &Scope) -> Result<Scope, String> {
        let mut visible = outer.clone();
        let mut inputs = Vec::new();
        for input in plan.inputs() {
            let is_lateral = matches!(plan, Plan::Join(_)) && !self.executable;
            inputs.push(self.plan(input, if is_lateral { &visible } else { outer })?);
            visible.extend(inputs.last().into_iter().flatten().map(|(id, ty)| (*id, ty.clone())));
        }
        let mut gives = Scope::default();
        for column in plan.columns() {
            ensure(gives.insert(column.id, column.ty).is_none(), || format!("{} is given twice", column.name))?;
        }
        if let Plan::Explode(explode) = plan {
            reads_from(&explode.list, &visible)?;
        }
        if let Plan::Scan(_) | Plan::Explode(_) = plan {
            visible.extend(gives.clone());
        }
        plan.exprs().into_iter().try_for_each(|expr| reads_from(expr, &visible))?;
        self.node(plan, &inputs)?;
        Ok(gives)
    }

    fn node(&self, plan: &Plan, inputs: &[Scope]) -> Result<(), String> {
        match plan {
            Plan::Scan(scan) => are_tests(&scan.predicate),
            Plan::Filter { predicate, .. } => are_tests(predicate),
            Plan::Values { columns, rows } => rows.iter().try_for_each(|row| {
                ensure(row.len() == columns.len(), || "a row of values has the wrong length".into())?;
                columns.iter().zip(row).try_for_each(|(column, value)| holds(column, &value.ty))
            }),
            Plan::Project { columns, .. } => columns.iter().try_for_each(|(column, expr)| holds(column, &expr.ty)),
            Plan::Aggregate { keys, aggregates, .. } => {
                keys.iter().try_for_each(|(column, key)| holds(column, &key.ty))?;
                aggregates.iter().try_for_each(|(column, call)| {
                    let is_plain = !call.distinct && call.filter.is_none();
                    ensure(is_plain || !self.executable, || format!("{} was not lowered", column.name))?;
                    holds(column, &call.ty)
                })
            }
            Plan::Join(join) => {
                if self.executable {
                    for key in &join.keys {
                        reads_from(&key.left, &inputs[0]).and(reads_from(&key.right, &inputs[1]))?;
                    }
                    let is_plain = join.keys.len() == 1 && join.predicate.is_empty() && join.build == Side::Right;
                    ensure(is_plain || !matches!(join.kind, JoinKind::MarkIn(_)), || "an IN was not lowered".into())?;
                }
                are_tests(&join.predicate)
            }
            Plan::AsOf(join) => {
                let keys = join.keys.iter().map(|key| (&key.left, &key.right));
                for (left, right) in keys.chain([(&join.left_time, &join.right_time)]).filter(|_| self.executable) {
                    reads_from(left, &inputs[0]).and(reads_from(right, &inputs[1]))?;
                }
                let has_direction = !matches!(join.comparison, Comparison::Eq | Comparison::Ne);
                ensure(has_direction, || "an as-of join has no direction".into())
            }
            Plan::Explode(explode) => {
                holds(&explode.element, &explode.list.ty.element().ok_or("what is exploded is not a list")?)?;
                explode.position.iter().try_for_each(|position| holds(position, &DataType::Int64))?;
                are_tests(&explode.predicate)
            }
            Plan::Host(host) => {
                for ((_, args), gives) in host.inputs.iter().zip(inputs).filter(|_| self.executable) {
                    args.iter().try_for_each(|arg| reads_from(arg, gives))?;
                }
                ensure(host.mode == HostMode::Stateful || inputs.len() == 1, || "a function needs one input".into())
            }
            Plan::Union { inputs: branches, columns } => {
                branches.iter().zip(inputs).try_for_each(|((_, ids), gives)| feeds(gives, ids, columns))
            }
            Plan::Recursive(recursive) => {
                feeds(&inputs[0], &recursive.seed.1, &recursive.columns)?;
                feeds(&inputs[1], &recursive.step.1, &recursive.columns)
            }
            Plan::Window(window) => window.calls.iter().try_for_each(|(column, call)| {
                ensure(window.top.is_none() || call.is_ranking(), || format!("{} needs every row", column.name))?;
                holds(column, &call.ty)
            }),
            Plan::GroupingSets(_) => ensure(!self.executable, || "grouping sets were not lowered".into()),
            Plan::Shared { index, columns } => {
                let gives = self.shared.get(*index).ok_or("a shared subplan is read before it runs")?;
                columns.iter().try_for_each(|(column, source)| find(gives, *source, &column.ty))
            }
            Plan::Sort { .. }
            | Plan::Limit { .. }
            | Plan::Position { .. }
            | Plan::Ascending { .. }
            | Plan::Previous { .. } => Ok(()),
        }
    }
}

fn ensure(condition: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if condition { Ok(()) } else { Err(fault()) }
}

fn find(scope: &Scope, id: ColumnId, ty: &DataType) -> Result<(), String> {
    let found = scope.get(&id).ok_or_else(|| format!("column #{} is read where no input gives it", id.0))?;
    ensure(found == ty, || format!("column #{} is {found}, but is read as {ty}", id.0))
}

fn feeds(gives: &Scope, sources: &[ColumnId], columns: &[Column]) -> Result<(), String> {
    ensure(sources.len() == columns.len(), || "an input of a union has the wrong width".into())?;
    columns.iter().zip(sources).try_for_each(|(column, id)| find(gives, *id, &column.ty))
}

fn reads_from(expr: &Expr, scope: &Scope) -> Result<(), String> {
    expr.walk().try_for_each(|part| part.as_column().map_or(Ok(()), |id| find(scope, id, &part.ty)))
}

fn holds(column: &Column, ty: &DataType) -> Result<(), String> {
    ensure(column.ty == *ty, || format!("{} is {}, but its value is {ty}", column.name, column.ty))
}

fn are_tests(predicate: &[Expr]) -> Result<(), String> {
    predicate.iter().try_for_each(|test| ensure(test.ty == DataType::Boolean, || format!("a condition is {}", test.ty)))
}
