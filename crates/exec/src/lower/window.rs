//! Lowers a window.

use dunnart_expr::{ColumnId, Expr};
use dunnart_plan::Window;
use dunnart_vector::Result;

use super::{KeyFilters, Lowering, also_read, exprs_of};
use crate::execution::Scope;
use crate::pipeline::Pipeline;
use crate::window::window;

impl<'q> Lowering<'q> {
    pub(super) async fn lower_window(
        &mut self,
        scope: &Scope,
        node: &'q Window,
        mut wanted: Vec<ColumnId>,
        mut filters: KeyFilters,
    ) -> Result<Pipeline> {
        let read = node.calls.iter().filter(|(column, _)| wanted.contains(&column.id));
        let (results, calls): (Vec<_>, Vec<_>) = read.map(|(column, call)| (column.id, call)).unzip();
        // Whole partitions may go, but a row that goes alone would change the results of the others.
        filters.retain(|(id, _)| node.partition.iter().any(|key| key.as_column() == Some(*id)));
        if calls.is_empty() {
            return self.lower(&node.input, wanted, filters).await;
        }
        wanted.retain(|id| !results.contains(id));
        let keys = node.partition.iter().chain(node.order.iter().map(|key| &key.expr));
        let read: Vec<&Expr> = keys.chain(calls.iter().flat_map(|call| call.exprs())).collect();
        let input = self.lower(&node.input, also_read(&wanted, read), filters).await?;
        Ok(window(scope, input, &exprs_of(&node.input, &wanted), (node, &calls))
            .await?
            .giving([wanted, results].concat()))
    }
}
