//! `UNION`, `INTERSECT` and `EXCEPT`.

use std::collections::HashMap;
use std::sync::Arc;

use dunnart_expr::{Expr, common_type};
use dunnart_plan::{Column, JoinKind, Plan};
use dunnart_vector::{DataType, Result};
use sqlparser::ast::{SetExpr, SetOperator, SetQuantifier};

use super::Binder;
use super::relation::Relation;
use crate::literal;
use crate::refuse::{invalid, refuse};

type Side = (Plan, Vec<Column>);

impl<'a> Binder<'a> {
    pub fn set_operation(
        &mut self,
        left: &'a SetExpr,
        operator: SetOperator,
        quantifier: SetQuantifier,
        right: &'a SetExpr,
    ) -> Result<Relation> {
        let keeps_duplicates = matches!(quantifier, SetQuantifier::All | SetQuantifier::AllByName);
        let is_by_name = !matches!(quantifier, SetQuantifier::All | SetQuantifier::None | SetQuantifier::Distinct);
        let all = if operator == SetOperator::Union {
            let inputs = union_inputs(left, quantifier, right).into_iter().map(|input| self.body(input, None));
            let inputs = inputs.collect::<Result<_>>()?;
            let inputs = if is_by_name { self.aligned_by_name(inputs)? } else { inputs };
            self.union(inputs)?
        } else {
            refuse(&is_by_name, &format!("{operator} {quantifier}"))?;
            let kind = if operator == SetOperator::Intersect { JoinKind::Semi } else { JoinKind::Anti };
            let sides = [self.body(left, None)?.into_parts(), self.body(right, None)?.into_parts()];
            let (plan, columns) = self.matched(kind, sides, keeps_duplicates)?;
            Relation::new(plan, columns)
        };
        if keeps_duplicates { Ok(all) } else { self.distinct_rows(all) }
    }

    /// Gives each input every column that any has, in the order of their first appearance. Those it lacks are null.
    pub fn aligned_by_name(&mut self, inputs: Vec<Relation>) -> Result<Vec<Relation>> {
        let sides: Vec<Side> = inputs.into_iter().map(Relation::into_parts).collect();
        let (mut names, mut positions) = (Vec::new(), HashMap::new());
        for column in sides.iter().flat_map(|(_, columns)| columns) {
            positions.entry(column.name.to_ascii_lowercase()).or_insert_with(|| {
                names.push(Arc::clone(&column.name));
                names.len() - 1
            });
        }
        self.state.meter.charge(names.len() * sides.len())?;
        let mut aligned = Vec::new();
        for (plan, columns) in sides {
            let mut row = vec![None; names.len()];
            for column in &columns {
                if row[positions[&column.name.to_ascii_lowercase()]].replace(column.expr()).is_some() {
                    return Err(invalid(format!("a side of UNION BY NAME has two columns named {:?}", column.name)));
                }
            }
            let values = row.into_iter().map(|value| value.unwrap_or_else(literal::null));
            let (plan, columns) = self.project(plan, names.iter().cloned().zip(values).collect());
            aligned.push(Relation::new(plan, columns));
        }
        Ok(aligned)
    }

    /// All rows of one or more inputs, under the names of the first.
    pub fn union(&mut self, inputs: Vec<Relation>) -> Result<Relation> {
        let sides: Vec<Side> = inputs.into_iter().map(Relation::into_parts).collect();
        let types = common_types(&sides)?;
        let columns = sides[0].1.iter().zip(&types).map(|(first, ty)| self.column(Arc::clone(&first.name), ty.clone()));
        let columns: Vec<Column> = columns.collect();
        let mut inputs = Vec::new();
        for side in sides {
            let (plan, columns) = self.converted(side, &types)?;
            inputs.push((plan, columns.iter().map(|column| column.id).collect()));
        }
        Ok(Relation::new(Plan::Union { inputs, columns: columns.clone() }, columns))
    }

    /// The left rows that have, or have not, an equal on the right. With `one_for_one`, each row is matched once.
    pub fn matched(&mut self, kind: JoinKind, sides: [Side; 2], one_for_one: bool) -> Result<Side> {
        let types = common_types(&sides)?;
        let [left, right] = sides.map(|side| {
            let (mut plan, mut columns) = self.converted(side, &types)?;
            if one_for_one {
                let number;
                (plan, number) = self.numbered(plan, columns.iter(), Vec::new());
                columns.push(number);
            }
            Result::<Side>::Ok((plan, columns))
        });
        let ((left, mut columns), (right, others)) = (left?, right?);
        let predicate = columns.iter().zip(&others).map(|(left, right)| Expr::same(left.expr(), right.expr()));
        let predicate = predicate.collect::<Result<_>>()?;
        columns.truncate(types.len());
        Ok((Plan::join(kind, left, right, predicate), columns))
    }

    pub fn converted(&mut self, (plan, columns): Side, types: &[DataType]) -> Result<Side> {
        let casts =
            columns.iter().zip(types).map(|(column, ty)| Ok((Arc::clone(&column.name), column.expr().cast(ty)?)));
        Ok(self.project(plan, casts.collect::<Result<_>>()?))
    }

    /// For rows whose types are fixed from here on: a column of bare nulls becomes one of integers.
    pub fn stored(&mut self, side: Side) -> Result<Side> {
        let stored = |ty: &DataType| if *ty == DataType::Null { DataType::Int32 } else { ty.clone() };
        let types: Vec<DataType> = side.1.iter().map(|column| stored(&column.ty)).collect();
        self.converted(side, &types)
    }
}

/// The inputs of a chain of unions with one quantifier, in order.
fn union_inputs<'a>(left: &'a SetExpr, quantifier: SetQuantifier, right: &'a SetExpr) -> Vec<&'a SetExpr> {
    let (mut inputs, mut waiting) = (Vec::new(), vec![right, left]);
    while let Some(body) = waiting.pop() {
        match body {
            SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right }
                if *set_quantifier == quantifier =>
            {
                waiting.extend([&**right, &**left]);
            }
            input => inputs.push(input),
        }
    }
    inputs
}

pub fn check_widths(left: usize, right: usize) -> Result<()> {
    if left == right {
        return Ok(());
    }
    Err(invalid(format!("the sides of a set operation differ in their number of columns: {left} and {right}")))
}

fn common_types(sides: &[Side]) -> Result<Vec<DataType>> {
    let width = sides[0].1.len();
    sides.iter().try_for_each(|(_, columns)| check_widths(width, columns.len()))?;
    let common = |index: usize| {
        let exprs: Vec<Expr> = sides.iter().map(|(_, columns)| columns[index].expr()).collect();
        // Text takes in any other type here, as it does in DuckDB.
        let has_text = exprs.iter().any(|expr| expr.ty == DataType::Text);
        if has_text { Ok(DataType::Text) } else { common_type(&exprs.iter().collect::<Vec<_>>()) }
    };
    (0..width).map(common).collect()
}
