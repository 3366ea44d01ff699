//! What is proven of a plan's rows. Rules may rely on these, and never on estimates.

use dunnart_expr::{AggregateCall, AggregateFunction, ColumnId, Expr, Kind};

use crate::exprs::{ColumnSet, equality_is_identity, equated, rejects_nulls, sides};
use crate::{Column, Join, JoinKind, Plan};

/// Whether it gives zero, and not null, for no rows.
pub fn is_count(call: &AggregateCall) -> bool {
    use AggregateFunction::{Count, CountRows, SumCounts};
    matches!(call.function, Count | CountRows | SumCounts)
}

/// Whether `expr` is never null on the rows of `plan`.
pub fn never_null(expr: &Expr, plan: &Plan) -> bool {
    match &expr.kind {
        Kind::Column(id) => column_never_null(*id, plan),
        Kind::Literal(value) => !value.is_null(),
        Kind::IsNull | Kind::Same => true,
        Kind::Call(function) => function.name == "struct_pack",
        Kind::Coalesce => expr.args.last().is_some_and(|last| never_null(last, plan)),
        Kind::Cast { or_null: false } => never_null(&expr.args[0], plan),
        _ => false,
    }
}

/// False, too, for a column that the plan does not give.
fn column_never_null(id: ColumnId, plan: &Plan) -> bool {
    let rejected = |predicate: &[Expr]| {
        let nulls = ColumnSet::from_iter([id]);
        predicate.iter().any(|test| rejects_nulls(test, &nulls))
    };
    let defined = |columns: &[(Column, Expr)], input| {
        columns.iter().any(|(column, expr)| column.id == id && never_null(expr, input))
    };
    match plan {
        Plan::Scan(scan) => scan.columns.iter().any(|(column, position)| {
            column.id == id && (rejected(&scan.predicate) || scan.table.statistics(*position).never_null)
        }),
        Plan::Values { columns, rows } => columns.iter().position(|column| column.id == id).is_some_and(|position| {
            rows.iter().all(|row| row[position].as_literal().is_some_and(|value| !value.is_null()))
        }),
        Plan::Filter { input, predicate } => {
            column_never_null(id, input) || (rejected(predicate) && input.column_set().contains(&id))
        }
        Plan::Project { input, columns } => defined(columns, input),
        Plan::Join(join) => {
            column_never_null(id, &join.left) && join.kind != JoinKind::Full
                || join.kind == JoinKind::Inner && column_never_null(id, &join.right)
        }
        Plan::Aggregate { input, keys, aggregates } => {
            defined(keys, input) || aggregates.iter().any(|(column, call)| column.id == id && is_count(call))
        }
        Plan::Sort { input, .. }
        | Plan::Limit { input, .. }
        | Plan::Position { input, .. }
        | Plan::Ascending { input, .. } => column_never_null(id, input),
        Plan::Window(window) => column_never_null(id, &window.input),
        Plan::AsOf(join) => column_never_null(id, &join.left),
        Plan::Explode(explode) => column_never_null(id, &explode.input),
        Plan::Host(_)
        | Plan::Union { .. }
        | Plan::Shared { .. }
        | Plan::GroupingSets(_)
        | Plan::Recursive(_)
        | Plan::Previous { .. } => false,
    }
}

pub fn gives_exactly_one_row(plan: &Plan) -> bool {
    match plan {
        Plan::Values { rows, .. } => rows.len() == 1,
        Plan::Aggregate { keys, .. } => keys.is_empty(),
        Plan::Project { input, .. } | Plan::Sort { input, top: None, .. } => gives_exactly_one_row(input),
        Plan::Join(join) => join.kind == JoinKind::Single && gives_exactly_one_row(&join.left),
        _ => false,
    }
}

/// Whether no left row can match two right rows.
pub fn matches_at_most_once(join: &Join) -> bool {
    let right = join.right.column_set();
    let pairs = join.keys.iter().map(|key| (&key.left, &key.right)).chain(join.predicate.iter().filter_map(equated));
    let fixed = pairs.filter_map(|pair| sides(pair, &right)).filter(|(_, other)| !other.is_volatile());
    Dependencies::of(&join.right).is_unique(fixed.filter_map(|(own, _)| own.as_column()))
}

/// Functional dependencies: rows that agree on some columns agree on others. Null agrees with null.
///
/// Each row is made of one row from each of some *sources*, such as tables. A source's row counts as a hidden column,
/// so a set of columns is unique when it determines all of those.
#[derive(Default)]
pub struct Dependencies {
    rules: Vec<(Vec<ColumnId>, Vec<ColumnId>)>,
    sources: u32,
    rows: Vec<ColumnId>,
}

impl Dependencies {
    pub fn of(plan: &Plan) -> Self {
        let mut dependencies = Self::default();
        dependencies.rows = dependencies.gather(plan);
        dependencies
    }

    pub fn is_unique(&self, columns: impl IntoIterator<Item = ColumnId>) -> bool {
        let known = self.determined_by(columns);
        self.rows.iter().all(|row| known.contains(row))
    }

    pub fn determined_by(&self, columns: impl IntoIterator<Item = ColumnId>) -> ColumnSet {
        let mut known = ColumnSet::from_iter(columns);
        let mut unused: Vec<_> = self.rules.iter().collect();
        loop {
            let before = unused.len();
            unused.retain(|(from, to)| {
                let applies = from.iter().all(|id| known.contains(id));
                if applies {
                    known.extend(to);
                }
                !applies
            });
            if unused.len() == before {
                return known;
            }
            // A chain of rules may run down the plan or up it, and one sweep follows it only in its own direction.
            unused.reverse();
        }
    }

    /// Adds the plan's rules, and returns its sources.
    fn gather(&mut self, plan: &Plan) -> Vec<ColumnId> {
        match plan {
            Plan::Scan(scan) => {
                let unique = scan.columns.iter().filter(|(_, position)| scan.table.statistics(*position).unique);
                let row = self.source(plan, unique.map(|(column, _)| vec![column.id]));
                self.add_constants(&scan.predicate);
                vec![row]
            }
            Plan::Aggregate { keys, .. } => vec![self.source(plan, [keys.iter().map(|(key, _)| key.id).collect()])],
            Plan::Values { rows, .. } if rows.len() <= 1 => vec![self.source(plan, [Vec::new()])],
            Plan::Limit { fetch: Some(0 | 1), .. } => vec![self.source(plan, [Vec::new()])],
            Plan::Filter { input, predicate } => {
                self.add_constants(predicate);
                self.gather(input)
            }
            Plan::Sort { input, .. } | Plan::Limit { input, .. } | Plan::Ascending { input, .. } => self.gather(input),
            Plan::Window(window) => self.gather(&window.input),
            Plan::Position { input, column } => {
                let rows = self.gather(input);
                self.rules.extend([(rows.clone(), vec![column.id]), (vec![column.id], rows.clone())]);
                rows
            }
            Plan::Project { input, columns } => {
                let rows = self.gather(input);
                for (column, expr) in columns {
                    self.rules.push((rows.clone(), vec![column.id]));
                    if let Some(source) = expr.as_column() {
                        self.add_equality(source, column.id);
                    }
                }
                rows
            }
            Plan::Join(join) if join.kind != JoinKind::Full => self.gather_join(join),
            _ => vec![self.source(plan, [])],
        }
    }

    fn gather_join(&mut self, join: &Join) -> Vec<ColumnId> {
        let mut rows = self.gather(&join.left);
        match join.kind {
            JoinKind::Inner => {
                rows.extend(self.gather(&join.right));
                for (a, b) in join.equal_columns().filter(|(a, _)| equality_is_identity(&a.ty)) {
                    a.as_column().zip(b.as_column()).into_iter().for_each(|(a, b)| self.add_equality(a, b));
                }
            }
            // The right side's own rules are left out, as padding with nulls can break them.
            JoinKind::Left | JoinKind::Single => {
                let is_single = join.kind == JoinKind::Single || matches_at_most_once(join);
                let key = is_single.then(|| rows.clone());
                rows.push(self.source(&join.right, key));
            }
            _ => {}
        }
        rows
    }

    /// A new source, whose row determines the columns of `plan` and is determined by each of `keys`.
    fn source(&mut self, plan: &Plan, keys: impl IntoIterator<Item = Vec<ColumnId>>) -> ColumnId {
        let row = ColumnId(u32::MAX - self.sources);
        self.sources += 1;
        self.rules.extend(keys.into_iter().map(|key| (key, vec![row])));
        self.rules.push((vec![row], plan.column_set().into_iter().collect()));
        row
    }

    fn add_equality(&mut self, a: ColumnId, b: ColumnId) {
        self.rules.extend([(vec![a], vec![b]), (vec![b], vec![a])]);
    }

    fn add_constants(&mut self, predicate: &[Expr]) {
        let fixed = predicate.iter().filter_map(equated).filter(|(_, value)| value.as_literal().is_some());
        self.rules.push((Vec::new(), fixed.filter_map(|(column, _)| column.as_column()).collect()));
    }
}
