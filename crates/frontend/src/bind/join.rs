//! Joins, on a condition or on columns of one name.

use dunnart_expr::{ColumnId, Comparison, Expr};
use dunnart_plan::{Column, JoinKind, Plan};
use dunnart_vector::Result;
use sqlparser::ast::{self, Ident, JoinConstraint, JoinOperator};

use super::Binder;
use super::attachment::attach;
use super::lateral::Unnest;
use super::relation::{Named, Relation, find, require};
use super::scope::Clause;
use super::subquery::{Staged, filtered};
use crate::parse::{locate, simple_name, without_parentheses};
use crate::refuse::{invalid, unsupported};
use crate::wire::How;

pub fn joined(how: How, left: Plan, right: Plan, predicate: Vec<Expr>) -> Plan {
    match how {
        How::Inner | How::Cross => Plan::join(JoinKind::Inner, left, right, predicate),
        How::Left => Plan::join(JoinKind::Left, left, right, predicate),
        How::Right => Plan::join(JoinKind::Left, right, left, predicate),
        How::Full => Plan::join(JoinKind::Full, left, right, predicate),
        How::Semi => Plan::join(JoinKind::Semi, left, right, predicate),
        How::Anti => Plan::join(JoinKind::Anti, left, right, predicate),
    }
}

pub fn gives_right(how: How) -> bool {
    !matches!(how, How::Semi | How::Anti)
}

impl<'a> Binder<'a> {
    pub fn join(&mut self, left: Relation, join: &'a ast::Join) -> Result<Relation> {
        // `ASOF` reaches the parser as `GLOBAL`.
        let ast::Join { relation, join_operator, global: is_asof } = join;
        let here = |error| locate(error, relation);
        let (how, constraint) = match join_operator {
            JoinOperator::Join(on) | JoinOperator::Inner(on) => (How::Inner, on),
            JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => (How::Left, on),
            JoinOperator::Right(on) | JoinOperator::RightOuter(on) => (How::Right, on),
            JoinOperator::FullOuter(on) => (How::Full, on),
            JoinOperator::CrossJoin(on) => (How::Cross, on),
            JoinOperator::Semi(on) | JoinOperator::LeftSemi(on) => (How::Semi, on),
            JoinOperator::Anti(on) | JoinOperator::LeftAnti(on) => (How::Anti, on),
            _ => return Err(here(unsupported(join.to_string().trim()))),
        };
        if *is_asof {
            if !matches!(how, How::Inner | How::Left) {
                return Err(here(unsupported("an ASOF JOIN that is neither inner nor LEFT")));
            }
            let right = self.factor(relation)?;
            return self.asof_join(left, right, constraint, how == How::Left).map_err(here);
        }
        if let Some(unnest) = Unnest::of(relation) {
            match (how, constraint) {
                (How::Cross, JoinConstraint::None) => return self.unnested(left, &unnest, false),
                (How::Left, JoinConstraint::On(on)) if is_true(on) => return self.unnested(left, &unnest, true),
                (How::Inner, JoinConstraint::On(on)) => {
                    let exploded = self.unnested(left, &unnest, false)?;
                    let (conjuncts, columns) = self.join_condition(exploded.columns, on)?;
                    return Ok(Relation { plan: filtered(exploded.plan, conjuncts), columns });
                }
                _ => {}
            }
        }
        // A side whose unmatched rows are kept cannot depend on the other.
        let (left, right) = match how {
            How::Right | How::Full => (left, self.factor(relation)?),
            _ => self.laterally(left, |binder| binder.factor(relation))?,
        };
        match constraint {
            JoinConstraint::On(condition) => self.join_on(how, left, right, condition),
            JoinConstraint::Using(names) => {
                let names = names.iter().map(|name| simple_name(name).cloned()).collect::<Result<Vec<_>>>()?;
                self.join_using(how, left, right, &names).map_err(here)
            }
            JoinConstraint::Natural => {
                let names = common_names(&left.columns, &right.columns).map_err(here)?;
                self.join_using(how, left, right, &names).map_err(here)
            }
            JoinConstraint::None if how == How::Cross => self.join_using(how, left, right, &[]),
            JoinConstraint::None => {
                Err(here(invalid("JOIN needs ON or USING").with_hint("write CROSS JOIN for every pair of rows")))
            }
            JoinConstraint::UsingAlias(..) => Err(here(unsupported("an alias for USING"))),
        }
    }

    /// Binds `condition` against `columns`, and gives them back.
    pub fn join_condition(
        &mut self,
        columns: Vec<Named>,
        condition: &'a ast::Expr,
    ) -> Result<(Vec<Staged>, Vec<Named>)> {
        let clause = Clause::Rows("a join condition");
        let (conjuncts, frame) = self.within(columns, clause, |binder| binder.conjuncts(Some(condition), clause))?;
        Ok((conjuncts, frame.columns))
    }

    fn join_on(&mut self, how: How, left: Relation, right: Relation, condition: &'a ast::Expr) -> Result<Relation> {
        let left_width = left.columns.len();
        let both = left.columns.into_iter().chain(right.columns).collect();
        let (conjuncts, mut columns) = self.join_condition(both, condition)?;
        let (mut left, mut right) = (left.plan, right.plan);
        if how == How::Inner && conjuncts.iter().any(|conjunct| !conjunct.attachments.is_empty()) {
            return Ok(Relation { plan: filtered(joined(how, left, right, Vec::new()), conjuncts), columns });
        }

        // A subquery joins the side that it reads. If it reads both, it joins the side that can depend on the other.
        let ids = |side: &[Named]| side.iter().map(|named| named.column.id).collect::<Vec<ColumnId>>();
        let (mut left_ids, mut right_ids) = (ids(&columns[..left_width]), ids(&columns[left_width..]));
        let mut predicate = Vec::new();
        for conjunct in conjuncts {
            for attachment in conjunct.attachments {
                let reads = |side: &[ColumnId]| attachment.inputs().any(|id| side.contains(&id));
                let goes_left = match (reads(&left_ids), reads(&right_ids)) {
                    (true, true) if how == How::Full => {
                        return Err(locate(unsupported("a subquery that reads both sides of a FULL JOIN"), condition));
                    }
                    (true, true) => how == How::Right,
                    (reads_left, _) => reads_left,
                };
                if goes_left {
                    left_ids.extend(attachment.outputs());
                    left = attach(left, [attachment]);
                } else {
                    right_ids.extend(attachment.outputs());
                    right = attach(right, [attachment]);
                }
            }
            predicate.push(conjunct.expr);
        }
        if !gives_right(how) {
            columns.truncate(left_width);
        }
        Ok(Relation { plan: joined(how, left, right, predicate), columns })
    }

    /// Each pair of keys becomes one column, in the place of the left. Their tables' names still reach both.
    fn join_using(&mut self, how: How, mut left: Relation, mut right: Relation, names: &[Ident]) -> Result<Relation> {
        let (mut predicate, mut computed) = (Vec::new(), Vec::new());
        for name in names {
            let (place, other) = (require(&left.columns, None, name)?, require(&right.columns, None, name)?);
            let (key, other) = (&mut left.columns[place], &mut right.columns[other]);
            other.hidden = true;
            let merged = self.equate(how, &key.column, &other.column, &mut predicate, &mut computed)?;
            if merged.id != key.column.id {
                key.hidden = true;
                left.columns.insert(place, Named::new(merged));
            }
        }
        if gives_right(how) {
            left.columns.extend(right.columns);
        }
        Ok(Relation { plan: joined(how, left.plan, right.plan, predicate).extend(computed), columns: left.columns })
    }

    /// Adds the equality of two keys to `predicate`, and gives the column that holds whichever of them is present.
    /// If that is a new one, it is added to `computed`.
    pub fn equate(
        &mut self,
        how: How,
        left: &Column,
        right: &Column,
        predicate: &mut Vec<Expr>,
        computed: &mut Vec<(Column, Expr)>,
    ) -> Result<Column> {
        predicate.push(Expr::compare(Comparison::Eq, left.expr(), right.expr())?);
        Ok(match how {
            How::Right => Column { name: left.name.clone(), ..right.clone() },
            How::Full => {
                let either = Expr::coalesce(vec![left.expr(), right.expr()])?;
                let column = self.column(left.name.clone(), either.ty.clone());
                computed.push((column.clone(), either));
                column
            }
            _ => left.clone(),
        })
    }
}

fn is_true(condition: &ast::Expr) -> bool {
    matches!(without_parentheses(condition), ast::Expr::Value(value) if value.value == ast::Value::Boolean(true))
}

fn common_names(left: &[Named], right: &[Named]) -> Result<Vec<Ident>> {
    let mut common = Vec::new();
    for name in left.iter().filter(|named| !named.hidden).map(|named| Ident::new(&*named.column.name)) {
        if find(right, None, &name)?.is_some() {
            common.push(name);
        }
    }
    if common.is_empty() {
        return Err(invalid("the sides of a NATURAL JOIN have no column name in common"));
    }
    Ok(common)
}
