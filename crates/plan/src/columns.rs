//! Which columns a plan reads and gives, and changing them throughout.

use dunnart_expr::{ColumnId, Expr};
use foldhash::HashMap;

use crate::exprs::{ColumnSet, Substitution, substitute};
use crate::{Column, ColumnIds, GroupingSets, JoinKind, Plan};

impl Plan {
    pub(crate) fn column_set(&self) -> ColumnSet {
        let mut set = ColumnSet::default();
        self.each_column(&mut |column| set.extend([column.id]));
        set
    }

    /// The columns that it reads from an enclosing query.
    pub fn outer_columns(&self) -> ColumnSet {
        let mut read: ColumnSet = self.walk().flat_map(Plan::exprs).flat_map(Expr::columns).collect();
        for node in self.walk() {
            node.each_own_column(&mut |column| _ = read.remove(&column.id));
        }
        read
    }

    /// Replaces what this node alone reads. Where it names its inputs' columns by id, they must become columns.
    pub(crate) fn substitute_own(&mut self, substitution: &Substitution) {
        if substitution.is_empty() {
            return;
        }
        self.exprs_mut().into_iter().for_each(|expr| substitute(expr, substitution));
        let rename = |id: &mut ColumnId| *id = substitution.get(id).and_then(Expr::as_column).unwrap_or(*id);
        match self {
            Plan::Shared { columns, .. } => columns.iter_mut().for_each(|(_, source)| rename(source)),
            _ => self.sources_mut().into_iter().flatten().for_each(rename),
        }
    }

    pub(crate) fn substitute(&mut self, substitution: &Substitution) {
        self.visit_up(&mut |node| node.substitute_own(substitution));
    }

    /// Gives a new id to every column that the plan makes, so that it can stand beside a copy of itself.
    /// Returns the new columns by their old ids.
    pub(crate) fn renumber(&mut self, ids: &mut ColumnIds) -> HashMap<ColumnId, Column> {
        let mut renamed = HashMap::<ColumnId, Column>::default();
        self.visit_up(&mut |node| {
            for column in node.own_columns_mut() {
                *column = renamed.entry(column.id).or_insert_with(|| ids.like(column)).clone();
            }
        });
        self.substitute(&renamed.iter().map(|(old, new)| (*old, new.expr())).collect());
        renamed
    }

    /// Becomes a read of the shared subplan `index`, with the same columns. Returns that subplan.
    pub(crate) fn read_as_shared(&mut self, index: usize, ids: &mut ColumnIds) -> Plan {
        let columns = self.columns();
        let renamed = self.renumber(ids);
        let columns = columns.into_iter().map(|column| (column.clone(), renamed[&column.id].id)).collect();
        std::mem::replace(self, Plan::Shared { index, columns })
    }

    fn own_columns_mut(&mut self) -> Vec<&mut Column> {
        fn named<T>(entries: &mut [(Column, T)]) -> Vec<&mut Column> {
            entries.iter_mut().map(|(column, _)| column).collect()
        }
        match self {
            Plan::Scan(scan) => named(&mut scan.columns),
            Plan::Values { columns, .. } | Plan::Union { columns, .. } | Plan::Previous { columns, .. } => {
                columns.iter_mut().collect()
            }
            Plan::Project { columns, .. } => named(columns),
            Plan::Shared { columns, .. } => named(columns),
            Plan::Aggregate { keys, aggregates, .. } => named(keys).into_iter().chain(named(aggregates)).collect(),
            Plan::Join(join) => match &mut join.kind {
                JoinKind::Mark(mark) | JoinKind::MarkIn(mark) => vec![mark],
                _ => Vec::new(),
            },
            Plan::GroupingSets(grouping) => {
                let GroupingSets { keys, set, aggregates, .. } = &mut **grouping;
                named(keys).into_iter().chain([set]).chain(named(aggregates)).collect()
            }
            Plan::Window(window) => named(&mut window.calls),
            Plan::Position { column, .. } => vec![column],
            Plan::Recursive(recursive) => recursive.columns.iter_mut().collect(),
            Plan::Explode(explode) => explode.position.iter_mut().chain([&mut explode.element]).collect(),
            Plan::Host(host) => host.columns.iter_mut().collect(),
            Plan::Filter { .. } | Plan::AsOf(_) | Plan::Sort { .. } | Plan::Limit { .. } | Plan::Ascending { .. } => {
                Vec::new()
            }
        }
    }

    /// A column that holds `expr`. Unless the plan has one already, it is extended by one called `name`.
    pub(crate) fn column_for(&mut self, expr: &Expr, name: &str, ids: &mut ColumnIds) -> Column {
        if let Some(column) = self.columns().into_iter().find(|column| Some(column.id) == expr.as_column()) {
            return column;
        }
        let column = ids.column(name, expr.ty.clone());
        self.replace_with(|plan| plan.extend(vec![(column.clone(), expr.clone())]));
        column
    }
}

impl ColumnIds {
    /// A new column with the name and type of another.
    pub fn like(&mut self, column: &Column) -> Column {
        self.column(column.name.clone(), column.ty.clone())
    }
}
