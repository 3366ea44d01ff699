//! The rows whose vectors are nearest, by cosine, to each of some probes.

use dunnart_expr::{Comparison, Expr};
use dunnart_plan::{Column, JoinKind, Plan};
use dunnart_vector::Result;

use super::Binder;
use super::order::sort_key;
use super::relation::{Named, Relation, position};
use super::share::Slot;
use super::steps::append_right;
use crate::api::Nearest;
use crate::literal;

impl Binder<'_> {
    /// Ranks every pair of rows, but for those whose cosine is null or undefined. Only their numbers are ranked, and
    /// the best are joined back to their rows, so that no vector is held once for each pair.
    pub fn nearest(&mut self, left: Relation, probe: Relation, nearest: &Nearest) -> Result<Relation> {
        let Nearest { vectors: (own, other), k, suffix } = nearest;
        let (own, other) = (position(&left.columns, own)?, position(&probe.columns, other)?);
        let (left, probe) = (self.numbered_slot(left), self.numbered_slot(probe));

        let ((rows, row_number), (probes, probe_number)) = (self.read_numbered(&left)?, self.read_numbered(&probe)?);
        let vectors = vec![rows.columns[own].column.expr(), probes.columns[other].column.expr()];
        let cosine = Expr::call("list_cosine_similarity", vectors)?;
        let pairs = Plan::join(JoinKind::Inner, rows.plan, probes.plan, Vec::new());
        let (pairs, cosines) = self.extended(pairs, vec![("cosine".into(), cosine)]);
        let defined = pairs.filter(vec![Expr::call("isfinite", vec![cosines[0].expr()])?]);
        let order = vec![sort_key(&cosines[0], true), sort_key(&row_number, false)];
        let (ranked, rank) = self.numbered(defined, [&probe_number].into_iter(), order);
        let best = ranked.filter(vec![Expr::compare(Comparison::Le, rank.expr(), literal::integer((*k).into()))?]);

        let (plan, mut columns) = self.joined_back(best, &left, &row_number)?.into_parts();
        let whole = self.joined_back(plan, &probe, &probe_number)?;
        append_right(&mut columns, &whole.columns, &[], suffix)?;
        let keys = vec![sort_key(&probe_number, false), sort_key(&rank, false)];
        Ok(Relation::new(whole.plan.sort(keys), columns))
    }

    /// A slot whose last column numbers the rows.
    fn numbered_slot(&mut self, Relation { plan, mut columns }: Relation) -> Slot {
        let (plan, number) = self.numbered(plan, [].iter(), Vec::new());
        columns.push(Named::new(number));
        self.slot(Relation { plan, columns })
    }

    fn read_numbered(&mut self, slot: &Slot) -> Result<(Relation, Column)> {
        let mut rows = self.read(slot)?;
        let number = rows.columns.remove(rows.columns.len() - 1).column;
        Ok((rows, number))
    }

    /// Joins to `pairs` the row of `slot` that has `number`, and names only the columns of that.
    fn joined_back(&mut self, pairs: Plan, slot: &Slot, number: &Column) -> Result<Relation> {
        let (rows, own) = self.read_numbered(slot)?;
        let equal = Expr::compare(Comparison::Eq, number.expr(), own.expr())?;
        Ok(Relation { plan: Plan::join(JoinKind::Inner, pairs, rows.plan, vec![equal]), columns: rows.columns })
    }
}
