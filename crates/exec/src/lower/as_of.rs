//! Lowers an as-of join: runs its right side, and streams the left past it.

use dunnart_expr::{ColumnId, Expr};
use dunnart_plan::{AsOf, Plan};
use dunnart_vector::Result;

use super::{KeyFilters, Lowering};
use crate::as_of::AsOfJoining;
use crate::execution::Scope;
use crate::join::Columns;
use crate::pipeline::Pipeline;
use crate::place;
use crate::spill::Held;

impl<'q> Lowering<'q> {
    pub(super) async fn lower_as_of(
        &mut self,
        scope: &Scope,
        join: &'q AsOf,
        wanted: Vec<ColumnId>,
        mut filters: KeyFilters,
    ) -> Result<Pipeline> {
        let mut given = Vec::new();
        let mut side = |plan: &Plan, keys: Vec<&Expr>, time: &Expr| {
            let (mut exprs, mut own) = (Vec::new(), plan.columns());
            own.retain(|column| wanted.contains(&column.id));
            given.extend(own.iter().map(|column| column.id));
            let columns = Columns {
                given: own.iter().map(|column| place(&mut exprs, column.expr())).collect(),
                keys: keys.into_iter().map(|key| place(&mut exprs, key.clone())).collect(),
                tested: vec![place(&mut exprs, time.clone())],
                types: exprs.iter().map(|expr| expr.ty.clone()).collect(),
            };
            (exprs, columns)
        };
        let (left, left_columns) = side(&join.left, join.keys.iter().map(|key| &key.left).collect(), &join.left_time);
        let (right, right_columns) =
            side(&join.right, join.keys.iter().map(|key| &key.right).collect(), &join.right_time);

        filters.retain(|(id, _)| given[..left_columns.given.len()].contains(id));
        let joining = AsOfJoining {
            left: left_columns,
            right: right_columns,
            nulls_match: join.keys.iter().map(|key| key.nulls_match).collect(),
            comparison: join.comparison,
            keep_unmatched: join.keep_unmatched,
        };

        // No filter goes to the right side: without the nearest row, another would match.
        let right = self.lower_exprs(scope, &join.right, &right, Vec::new()).await?;
        let joined = match joining.hold(scope, right).await? {
            Held::InMemory(rows) => {
                let (joiner, keys) = joining.build(scope, rows).await?;
                let left = self.lower_exprs(scope, &join.left, &left, filters).await?;
                joiner.probe_with(scope, keys, (left, joining.left))?
            }
            Held::Spilled(rows) => {
                joining.on_disk(scope, rows, self.lower_exprs(scope, &join.left, &left, filters).await?)
            }
        };
        Ok(joined.giving(given))
    }
}
