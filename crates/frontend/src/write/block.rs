//! One `SELECT` while its clauses are gathered.

use std::collections::BTreeMap;
use std::sync::Arc;

use dunnart_expr::{ColumnId, Expr};
use dunnart_plan::Column;

#[derive(Clone, Default)]
pub struct Block {
    /// Empty for one row of no columns.
    pub from: String,
    /// The names that `*` gives, while there is one source.
    pub star: Option<Vec<Arc<str>>>,
    pub scope: Scope,
    pub filter: Vec<String>,
    /// With no keys, all rows are one group.
    pub group_by: Option<Vec<String>>,
    pub has_windows: bool,
    pub limit: Option<(u64, Option<u64>)>,
    /// The order of the rows, as far as it is known. Its columns are kept in the scope.
    pub order: Vec<Key>,
    /// Whether the rows leave the source in that order, so that it need not be stated again.
    pub is_in_order: bool,
}

/// The columns that expressions can read.
#[derive(Clone, Default)]
pub struct Scope {
    pub values: BTreeMap<ColumnId, (Column, Value)>,
    /// Whether there are several sources, so that a name needs that of its own.
    pub is_joined: bool,
}

#[derive(Clone)]
pub enum Value {
    /// The SQL for the source, and the name within it.
    Named {
        source: Arc<str>,
        name: Arc<str>,
    },
    Computed(Computed),
}

#[derive(Clone, Default)]
pub struct Computed {
    pub sql: String,
    /// Whether it is an aggregate, a window call or a subquery that still awaits its place in an expression.
    pub is_operand: bool,
    pub has_aggregate: bool,
    /// Whether writing it twice could give two values.
    pub is_random: bool,
    /// A form that is quicker, and the same as a conjunct or under a `NOT` that is one.
    pub as_conjunct: Option<String>,
}

#[derive(Clone)]
pub struct Key {
    pub column: Column,
    pub descending: bool,
    pub nulls_first: bool,
}

impl Key {
    pub fn ascending(column: Column) -> Self {
        Self { column, descending: false, nulls_first: false }
    }
}

impl Computed {
    pub fn operand(sql: String) -> Self {
        Self { sql, is_operand: true, ..Self::default() }
    }
}

impl Scope {
    pub fn computed(&self, id: ColumnId) -> Option<&Computed> {
        match self.values.get(&id) {
            Some((_, Value::Computed(computed))) => Some(computed),
            _ => None,
        }
    }

    pub fn define(&mut self, column: &Column, computed: Computed) {
        self.values.insert(column.id, (column.clone(), Value::Computed(computed)));
    }

    /// Adds columns that `source` has under these names.
    pub fn add<'c>(&mut self, source: &Arc<str>, columns: impl IntoIterator<Item = (&'c Column, &'c Arc<str>)>) {
        for (column, name) in columns {
            self.values
                .insert(column.id, (column.clone(), Value::Named { source: source.clone(), name: name.clone() }));
        }
    }
}

impl Block {
    /// Reads one source, which has the columns `star`. `from` gives it the name `source`.
    pub fn reading<'c>(
        from: String,
        source: &Arc<str>,
        star: Vec<Arc<str>>,
        columns: impl IntoIterator<Item = (&'c Column, &'c Arc<str>)>,
    ) -> Self {
        let mut block = Self { from, star: Some(star), ..Self::default() };
        block.scope.add(source, columns);
        block
    }

    /// Whether it has a clause that `WHERE` would come before.
    pub fn is_past_filter(&self) -> bool {
        self.group_by.is_some() || self.has_windows || self.limit.is_some()
    }

    /// Whether it has only a `FROM` clause.
    pub fn is_bare(&self) -> bool {
        let has_computed = self.scope.values.values().any(|(_, value)| matches!(value, Value::Computed(_)));
        !self.from.is_empty() && self.filter.is_empty() && !self.is_past_filter() && !has_computed
    }

    pub fn computes_any<'e>(&self, read: impl IntoIterator<Item = &'e Expr>) -> bool {
        read.into_iter().flat_map(Expr::columns).any(|id| self.scope.computed(id).is_some())
    }

    pub fn computes_order(&self) -> bool {
        self.order.iter().any(|key| self.scope.computed(key.column.id).is_some())
    }

    /// Adds a source to `FROM`.
    pub fn join(&mut self, clause: &str) {
        self.from += " ";
        self.from += clause;
        (self.star, self.scope.is_joined, self.is_in_order) = (None, true, false);
    }
}
