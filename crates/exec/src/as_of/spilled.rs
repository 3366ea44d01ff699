//! As-of joins whose right side does not fit in memory. Both sides are cut by the hash of their keys, each pair of parts
//! is joined as usual, and a sort restores the order of the left side. The right rows of one key must fit.

use std::sync::Arc;

use dunnart_vector::{DataType, Result};

use super::{AsOfJoining, COST};
use crate::execution::Scope;
use crate::pipeline::Pipeline;
use crate::positional;
use crate::sort::restore_order;
use crate::spill::{HashKeys, Partitioner, Spilled};

impl AsOfJoining {
    pub(crate) fn on_disk(mut self, scope: &Scope, right: Spilled, left: Pipeline) -> Pipeline {
        self.left.given.insert(0, self.left.types.len());
        self.left.types.push(DataType::Int64);
        let (joining, scope, left) = (Arc::new(self), scope.clone(), left.with_positions(scope));
        Pipeline::deferred(left.source_rows(), move || {
            Arc::clone(&joining).in_parts(scope.clone(), right.clone(), left.clone())
        })
    }

    /// The first column that the left side gives is the position of its row.
    async fn in_parts(self: Arc<Self>, scope: Scope, right: Spilled, left: Pipeline) -> Result<Pipeline> {
        let sides = [&self.left, &self.right];
        let [left_keys, right_keys] = sides.map(|side| HashKeys::joining(&side.keys, &self.nulls_match));
        let columns = positional(sides.into_iter().flat_map(|side| side.given.iter().map(|&at| &side.types[at])));
        let own = scope.clone();
        let join = move |right: Spilled, left: Spilled| {
            let (joining, scope) = (Arc::clone(&self), own.clone());
            async move {
                let (joiner, keys) = joining.build(&scope, right.load(&scope, COST).await?).await?;
                joiner.probe_with(&scope, keys, (left.pipeline(&scope), joining.left.clone()))
            }
        };
        let joined = Partitioner::new(&scope, COST, right_keys, join).run_with(right, left, left_keys).await?;
        restore_order(&scope, joined, &columns).await
    }
}
