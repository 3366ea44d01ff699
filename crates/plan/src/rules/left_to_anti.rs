//! Turns a left join of which only the padded rows are kept into an anti join.
//!
//! ```text
//! Filter b.k IS NULL                     Project [a.k, NULL AS b.k]
//!   Join left where a.k = b.k      =>      Join anti where a.k = b.k
//! ```
//!
//! The column must be one that no match has null, or the filter would keep some matches too.

use dunnart_expr::{Expr, Kind};

use crate::exprs::{ColumnSet, definitions, rejects_nulls, substitute};
use crate::facts::never_null;
use crate::{Column, Join, JoinKind};

/// Takes the test for padding out of `conjuncts`. Returns the right side's columns as nulls, for those who read them.
pub fn absorb(join: &mut Join, conjuncts: &mut Vec<Expr>) -> Option<Vec<(Column, Expr)>> {
    let finds_padding = |test: &Expr| {
        let Some(id) = test.args.first().and_then(Expr::as_column).filter(|_| test.kind == Kind::IsNull) else {
            return false;
        };
        let nulls = ColumnSet::from_iter([id]);
        join.right.column_set().contains(&id)
            && (join.predicate.iter().any(|own| rejects_nulls(own, &nulls)) || never_null(&test.args[0], &join.right))
    };
    conjuncts.remove(conjuncts.iter().position(|test| join.kind == JoinKind::Left && finds_padding(test))?);
    join.kind = JoinKind::Anti;
    let nulls: Vec<_> =
        join.right.columns().into_iter().map(|column| (column.clone(), Expr::null(column.ty))).collect();
    let known = definitions(&nulls);
    conjuncts.iter_mut().for_each(|conjunct| substitute(conjunct, &known));
    Some(nulls)
}
