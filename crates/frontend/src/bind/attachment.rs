//! What must be added to the input of a clause before its expressions can be evaluated.

use std::collections::HashSet;
use std::mem;

use dunnart_expr::{ColumnId, Expr, Kind};
use dunnart_plan::{Column, Join, JoinKey, JoinKind, Plan, Side};
use dunnart_vector::Result;

use super::host::HostCall;
use super::order::limited;

pub struct Attachment(Addition);

enum Addition {
    Subquery(Box<Subquery>),
    Computed(Column, Expr),
    Host(HostCall),
}

struct Subquery {
    kind: JoinKind,
    plan: Plan,
    key: Option<JoinKey>,
    /// The columns of the input that it reads.
    reads: HashSet<ColumnId>,
    /// If some rows could make it fail: the conjuncts that hold for those whose result is used.
    guard: Option<Vec<Expr>>,
}

impl From<HostCall> for Attachment {
    fn from(call: HostCall) -> Self {
        Self(Addition::Host(call))
    }
}

impl Attachment {
    pub fn subquery(kind: JoinKind, plan: Plan, key: Option<JoinKey>, reads: Vec<ColumnId>) -> Self {
        let mut subquery = Subquery { kind, plan, key, reads: reads.into_iter().collect(), guard: None };
        let is_endangered = |expr: &Expr| fails_by(expr, &subquery.reads);
        let can_fail = subquery.may_give_too_many()
            || subquery.key.as_ref().is_some_and(|key| key.left.can_fail())
            || (!subquery.reads.is_empty() && subquery.plan.walk().flat_map(Plan::exprs).any(is_endangered));
        subquery.guard = can_fail.then(Vec::new);
        Self(Addition::Subquery(Box::new(subquery)))
    }

    pub fn computed(column: Column, expr: Expr) -> Self {
        Self(Addition::Computed(column, expr))
    }

    /// Its expressions that are evaluated on the input.
    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.0 {
            Addition::Subquery(subquery) => {
                subquery.key.iter_mut().map(|key| &mut key.left).chain(subquery.guard.iter_mut().flatten()).collect()
            }
            Addition::Computed(_, expr) => vec![expr],
            Addition::Host(call) => call.args.iter_mut().chain(&mut call.guard).collect(),
        }
    }

    /// Every column of the input that it needs.
    pub fn inputs(&self) -> impl Iterator<Item = ColumnId> {
        let (operands, reads): (Vec<&Expr>, _) = match &self.0 {
            Addition::Subquery(subquery) => {
                let Subquery { key, guard, reads, .. } = &**subquery;
                (key.iter().map(|key| &key.left).chain(guard.iter().flatten()).collect(), Some(reads))
            }
            Addition::Computed(_, expr) => (vec![expr], None),
            Addition::Host(call) => (call.args.iter().chain(&call.guard).collect(), None),
        };
        operands.into_iter().flat_map(Expr::columns).chain(reads.into_iter().flatten().copied())
    }

    pub fn outputs(&self) -> Vec<ColumnId> {
        match &self.0 {
            Addition::Host(HostCall { column, .. }) | Addition::Computed(column, _) => vec![column.id],
            Addition::Subquery(subquery) => match subquery.kind.mark() {
                Some(mark) => vec![mark.id],
                None => subquery.plan.columns().iter().map(|column| column.id).collect(),
            },
        }
    }

    /// Hands `replace` each place where a subquery reads a column of the input.
    pub fn replace_reads(&mut self, replace: &mut dyn FnMut(&mut Expr) -> Result<()>) -> Result<()> {
        let Addition::Subquery(subquery) = &mut self.0 else { return Ok(()) };
        let reads = mem::take(&mut subquery.reads);
        let mut outcome = Ok(());
        each_expr(&mut subquery.plan, &mut |expr| {
            for read in reads_within(expr, &reads) {
                outcome = mem::replace(&mut outcome, Ok(())).and_then(|()| replace(read));
                subquery.reads.extend(read.columns());
            }
        });
        outcome
    }

    pub fn host_call(&self) -> Option<&HostCall> {
        if let Addition::Host(call) = &self.0 { Some(call) } else { None }
    }

    /// The conjuncts that keep it from the rows that do not reach it, if it needs any.
    pub fn guard_mut(&mut self) -> Option<&mut Vec<Expr>> {
        match &mut self.0 {
            Addition::Subquery(subquery) => subquery.guard.as_mut(),
            Addition::Computed(..) => None,
            Addition::Host(call) => Some(&mut call.guard),
        }
    }
}

impl Subquery {
    fn may_give_too_many(&self) -> bool {
        self.kind == JoinKind::Single && !gives_one_row_at_most(&self.plan)
    }

    /// A row that fails the guard has no match, and is all nulls to whatever it could make fail.
    fn over(mut self, left: Plan) -> Plan {
        let mut predicate = Vec::new();
        if let Some(guard) = self.guard.take().filter(|guard| !guard.is_empty()) {
            let test = Expr::and(guard.clone());
            let mask = |value: &mut Expr| *value = only_if(&test, value);
            self.key.iter_mut().map(|key| &mut key.left).filter(|operand| operand.can_fail()).for_each(mask);
            each_expr(&mut self.plan, &mut |expr| {
                if fails_by(expr, &self.reads) {
                    reads_within(expr, &self.reads).into_iter().for_each(mask);
                }
            });
            if self.may_give_too_many() {
                predicate = guard;
                // Two rows show that there are too many, and each row of the input is tested against them all.
                self.plan = limited(self.plan, 0, self.reads.is_empty().then_some(2));
            }
        }
        let Self { kind, plan: right, key, .. } = self;
        Join { kind, left, right, keys: key.into_iter().collect(), predicate, build: Side::Right }.into()
    }
}

pub fn attach(input: Plan, attachments: impl IntoIterator<Item = Attachment>) -> Plan {
    attachments.into_iter().fold(input, |left, attachment| match attachment.0 {
        Addition::Subquery(subquery) => subquery.over(left),
        Addition::Computed(column, expr) => left.extend(vec![(column, expr)]),
        Addition::Host(call) => call.over(left),
    })
}

/// `value` where `test` holds, and null elsewhere.
pub fn only_if(test: &Expr, value: &Expr) -> Expr {
    Expr::new(Kind::Case, vec![test.clone(), value.clone(), Expr::null(value.ty.clone())], value.ty.clone())
}

fn gives_one_row_at_most(mut plan: &Plan) -> bool {
    loop {
        plan = match plan {
            Plan::Aggregate { keys, .. } => return keys.is_empty(),
            Plan::Values { rows, .. } => return rows.len() <= 1,
            Plan::Limit { fetch: Some(0 | 1), .. } => return true,
            Plan::Project { input, .. } | Plan::Filter { input, .. } | Plan::Sort { input, .. } => input,
            _ => return false,
        };
    }
}

/// Whether the value of one of `columns` could make `expr` fail.
fn fails_by(expr: &Expr, columns: &HashSet<ColumnId>) -> bool {
    expr.columns().any(|id| columns.contains(&id)) && expr.can_fail()
}

fn each_expr(plan: &mut Plan, visit: &mut dyn FnMut(&mut Expr)) {
    let mut waiting = vec![plan];
    while let Some(node) = waiting.pop() {
        node.exprs_mut().into_iter().for_each(&mut *visit);
        waiting.extend(node.inputs_mut());
    }
}

fn reads_within<'e>(expr: &'e mut Expr, columns: &HashSet<ColumnId>) -> Vec<&'e mut Expr> {
    let (mut found, mut waiting) = (Vec::new(), vec![expr]);
    while let Some(expr) = waiting.pop() {
        match expr.as_column() {
            Some(id) if columns.contains(&id) => found.push(expr),
            _ => waiting.extend(&mut expr.args),
        }
    }
    found
}
