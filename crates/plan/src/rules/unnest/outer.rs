//! Finds, within a subquery, stand-ins for the columns of the outer row.

use dunnart_expr::{Expr, Kind};
use dunnart_vector::{DataType, Storage};

use crate::exprs::{
    ColumnSet, Substitution, columns_of, equality_is_identity, equated, needs_guard, reads_any, reads_only, same,
    sides, substituted,
};
use crate::{Column, ColumnIds, JoinKind, Plan};

/// A subplan that reads no outer column. For an outer row, the original gives those rows that meet `conditions`.
pub struct Lifted {
    pub plan: Plan,
    pub conditions: Vec<Expr>,
}

/// The left side of the join that is being unnested.
pub struct Outer<'a> {
    pub plan: Plan,
    /// Those of its columns that the subquery reads.
    pub read: ColumnSet,
    columns: Vec<Column>,
    /// If its rows are numbered. Lists are slow to compare, so a row's number then ties a subquery to them.
    row: Option<Column>,
    pub shared: &'a mut Vec<Plan>,
    pub ids: &'a mut ColumnIds,
}

impl<'a> Outer<'a> {
    pub fn new(plan: Plan, read: ColumnSet, shared: &'a mut Vec<Plan>, ids: &'a mut ColumnIds) -> Self {
        let columns = plan.columns().into_iter().filter(|column| read.contains(&column.id)).collect();
        Self { plan, read, columns, row: None, shared, ids }
    }

    /// Numbers the rows, if the subquery reads a list of theirs.
    pub fn number_rows(&mut self) {
        if self.columns.iter().any(is_list) && !self.plan.reads_previous() {
            let column = self.ids.column("row", DataType::Int64);
            self.read.insert(column.id);
            self.row = Some(column.clone());
            self.plan.replace_with(|input| Plan::Position { input: Box::new(input), column });
        }
    }

    /// The outer columns among `ids`, and with any list the number of its row.
    pub fn among(&self, ids: &ColumnSet) -> Vec<Column> {
        let mut columns: Vec<_> = self.columns.iter().filter(|column| ids.contains(&column.id)).cloned().collect();
        columns.extend(self.row.clone().filter(|row| ids.contains(&row.id) || columns.iter().any(is_list)));
        columns
    }

    /// Gives a stand-in for each outer column among `wanted`. The conditions are left to tie each to its stand-in, and
    /// those that need no other outer column are applied.
    pub fn bind(&mut self, lifted: &mut Lifted, wanted: &ColumnSet) -> Substitution {
        let wanted = self.among(wanted);
        if wanted.is_empty() {
            return Substitution::default();
        }
        let ties: Option<Vec<_>> = wanted.iter().map(|column| self.tie(column, &lifted.conditions)).collect();
        let Some(ties) = ties.filter(|_| !lifted.conditions.iter().any(needs_guard)) else {
            return self.join_domain(lifted, &wanted);
        };
        let stand_ins: Substitution =
            wanted.iter().zip(&ties).map(|(column, tie)| (column.id, tie.1.clone())).collect();
        let mut applied = Vec::new();
        for (place, condition) in std::mem::take(&mut lifted.conditions).into_iter().enumerate() {
            let inner = substituted(condition.clone(), &stand_ins);
            if ties.iter().any(|tie| tie.0 == place) || reads_any(&inner, &self.read) {
                lifted.conditions.push(condition);
            } else {
                applied.push(inner);
            }
        }
        lifted.plan.replace_with(|plan| plan.filter(applied));
        stand_ins
    }

    /// The place of a condition that equates `column` with an inner expression, and that expression.
    fn tie(&self, column: &Column, conditions: &[Expr]) -> Option<(usize, Expr)> {
        conditions.iter().enumerate().find_map(|(place, condition)| {
            let (outer, inner) = self.key(condition)?;
            let stands_in = inner.ty == column.ty && equality_is_identity(&column.ty);
            (outer.as_column() == Some(column.id) && stands_in).then(|| (place, inner.clone()))
        })
    }

    /// The outer and the inner side of an equality between the two.
    fn key<'e>(&self, condition: &'e Expr) -> Option<(&'e Expr, &'e Expr)> {
        sides(equated(condition)?, &self.read).filter(|_| !condition.is_volatile())
    }

    /// Applies the conditions, so that only rows that some outer row asks for are left. The domain takes in every column
    /// that they read, which makes their equalities the keys of the join.
    pub fn join_domain(&mut self, lifted: &mut Lifted, wanted: &[Column]) -> Substitution {
        let mut all = columns_of(&lifted.conditions);
        all.extend(wanted.iter().map(|column| column.id));
        let (domain, stand_ins) = self.domain(&all);
        let conditions = std::mem::replace(&mut lifted.conditions, domain.conditions);
        let predicate = conditions.into_iter().map(|condition| substituted(condition, &stand_ins)).collect();
        lifted.plan.replace_with(|plan| Plan::join(JoinKind::Inner, plan, domain.plan, predicate));
        stand_ins
    }

    /// The distinct values of the outer columns among `wanted`, and their stand-ins.
    pub fn domain(&mut self, wanted: &ColumnSet) -> (Lifted, Substitution) {
        self.make_repeatable();
        let mut copy = self.plan.clone();
        let renamed = copy.renumber(self.ids);
        let wanted = self.among(wanted);
        let keys = wanted.iter().map(|column| renamed[&column.id].clone().passed()).collect();
        let stand_ins: Substitution = wanted.iter().map(|column| (column.id, renamed[&column.id].expr())).collect();
        let is_numbered = self.row.as_ref().is_some_and(|row| wanted.contains(row));
        let tied = wanted.iter().filter(|column| !(is_numbered && is_list(column)));
        let conditions = tied.map(|column| same(column.expr(), stand_ins[&column.id].clone())).collect();
        let plan = match is_numbered {
            true => copy.project(keys),
            false => Plan::Aggregate { input: Box::new(copy), keys, aggregates: Vec::new() },
        };
        (Lifted { plan, conditions }, stand_ins)
    }

    /// A plain scan can simply run twice. Anything else may cost too much, or give other rows the second time.
    /// Only the rounds of a recursion cannot be shared.
    fn make_repeatable(&mut self) {
        if !self.plan.is_bare() && !self.plan.reads_previous() {
            self.shared.push(self.plan.read_as_shared(self.shared.len(), self.ids));
        }
    }

    /// As [`Self::bind`], and also returns columns that cut the rows into parts, of which each outer row gets one
    /// whole. The conditions then read no other inner column.
    pub fn partition(&mut self, lifted: &mut Lifted, wanted: &ColumnSet) -> (Vec<Column>, Substitution) {
        let keeps_parts_whole = |test: &&Expr| self.key(test).is_some() || reads_only(test, &self.read);
        let mut needed = columns_of(lifted.conditions.iter().filter(|test| !keeps_parts_whole(test)));
        needed.extend(wanted);
        let stand_ins = self.bind(lifted, &needed);

        let is_inner = |condition: &mut Expr| !reads_any(condition, &self.read);
        let applied = lifted.conditions.extract_if(.., is_inner).collect();
        lifted.plan.replace_with(|plan| plan.filter(applied));
        let mut parts = Vec::new();
        for condition in &mut lifted.conditions {
            let Some((outer, inner)) = self.key(condition) else { continue };
            let part = lifted.plan.column_for(inner, "key", self.ids);
            condition.args = vec![outer.clone(), part.expr()];
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        (parts, stand_ins)
    }

    /// Lifts `plan` so that each row says, in the returned columns, which values of `outer` it is for.
    /// Those must be all the outer columns that it reads.
    pub fn label(&mut self, plan: Plan, outer: &[Column]) -> (Plan, Vec<Column>) {
        let mut lifted = self.lift(plan);
        let stand_ins = self.bind(&mut lifted, &outer.iter().map(|column| column.id).collect());
        // What is left of a tie by `=` is that the stand-in is not null.
        let strict = lifted.conditions.into_iter().filter(|tie| tie.kind != Kind::Same);
        let not_null = strict.map(|mut tie| substituted(tie.args.remove(0), &stand_ins).is_null().negate());
        let mut plan = lifted.plan.filter(not_null.collect());
        let labels =
            outer.iter().map(|column| plan.column_for(&stand_ins[&column.id], &column.name, self.ids)).collect();
        (plan, labels)
    }
}

fn is_list(column: &Column) -> bool {
    column.ty.storage() == Storage::List
}
