//! Windows over rows that do not fit in memory. The rows are numbered and cut by the hash of their partition, each part
//! is computed as usual, and a sort by number restores their order.

use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_vector::{Code, DataType, Error, Result};

use super::blockwise::Blockwise;
use super::deal;
use super::spec::Spec;
use crate::execution::Scope;
use crate::pipeline::Pipeline;
use crate::positional;
use crate::sort::restore_order;
use crate::spill::{HashKeys, Held, Partitioner, Spilled};

pub(super) async fn compute(scope: &Scope, spec: &Spec, rows: Spilled) -> Result<Pipeline> {
    let mut numbered = spec.clone();
    numbered.given.insert(0, spec.exprs.len());
    numbered.exprs.push(Expr::null(DataType::Int64));
    let (numbered, own) = (Arc::new(numbered), scope.clone());
    let each = move |part, _| compute_part(own.clone(), Arc::clone(&numbered), part);
    let keys = HashKeys::grouping(spec.partition.iter().copied());
    let parts = Partitioner::new(scope, spec.cost(), keys, each).run(vec![rows.numbered()]);

    let given = spec.given.iter().map(|&at| &spec.exprs[at].ty);
    let types = [&DataType::Int64].into_iter().chain(given).chain(spec.calls.iter().map(|call| &call.ty));
    restore_order(scope, parts, &positional(types)).await
}

async fn compute_part(scope: Scope, spec: Arc<Spec>, part: Spilled) -> Result<Pipeline> {
    let rows = part.rows();
    if !spec.cost().fits(&scope, part.size(), 0)
        && let Some(blockwise) = Blockwise::new(&spec)
    {
        return blockwise.compute(&scope, part).await;
    }
    let results = async { deal::compute(&scope, &spec, part.load(&scope, spec.cost()).await?).await };
    Ok(Held::InMemory(results.await.map_err(|error| explained(error, rows))?).pipeline(&scope))
}

fn explained(error: Error, rows: usize) -> Error {
    if error.code != Code::OutOfMemory {
        return error;
    }
    let message = format!("this window needs a whole partition in memory, and one of about {rows} rows does not fit");
    let hint = "raise `memoryLimit`, or PARTITION BY more. Only rankings, lag, lead, running aggregates and ROWS \
                frames of a fixed size can do without";
    Error::new(Code::OutOfMemory, message).with_hint(hint).with_cause(error)
}
