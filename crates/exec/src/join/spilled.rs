//! Joins whose build side does not fit in memory. Both sides are cut by the hash of their keys, and each pair of parts
//! is joined as usual. A build side that no hash can cut, as it has one key or none, is held a block at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use dunnart_vector::{Batch, Mask, Reservation, Result};

use super::{Build, Fate, Joiner, Joining};
use crate::execution::Scope;
use crate::pipeline::Pipeline;
use crate::spill::{HashKeys, Partitioner, Spilled};

/// What a join that holds only a part of its build side knows of the rest.
#[derive(Clone)]
pub(super) struct Part {
    /// Whether the first key of any build row is null.
    pub(super) has_null_key: bool,
    /// If the same probe rows also meet other parts, and their fate depends on all of them.
    pub(super) block: Option<Block>,
}

#[derive(Clone)]
pub(super) struct Block {
    /// A bit for each probe row that has had a match. The last column of a probe batch has the numbers of its rows.
    matched: Arc<(Vec<AtomicU64>, Reservation)>,
    pub(super) is_last: bool,
}

impl Block {
    /// Notes the rows of `probe` that have `matched` here, and gives those that did so in an earlier block.
    pub(super) fn exchange(&self, probe: &Batch, matched: &Mask) -> Mask {
        let numbers = probe.columns.last().expect("the rows are numbered").ints().to::<i64>();
        Mask::from_fn(probe.rows, |row| {
            let (word, bit) = (&self.matched.0[numbers[row] as usize / 64], 1 << (numbers[row] % 64));
            bit & if matched.get(row) { word.fetch_or(bit, Relaxed) } else { word.load(Relaxed) } != 0
        })
    }
}

impl Joining {
    /// `has_null_key` is whether the first key of any row of `build` is null.
    pub(crate) fn on_disk(self, scope: &Scope, build: Spilled, has_null_key: bool, probe: Pipeline) -> Pipeline {
        let (joining, scope) = (Arc::new(self), scope.clone());
        Pipeline::deferred(probe.source_rows(), move || {
            let [build_keys, probe_keys] =
                [&joining.build, &joining.probe].map(|side| HashKeys::joining(&side.keys, &joining.nulls_match));
            let (joining, own) = (Arc::clone(&joining), scope.clone());
            let join = move |build, probe| std::future::ready(joining.in_blocks(&own, build, has_null_key, probe));
            Partitioner::new(&scope, Build::COST, build_keys, join).run_with(build.clone(), probe.clone(), probe_keys)
        })
    }

    fn in_blocks(
        self: &Arc<Self>,
        scope: &Scope,
        build: Spilled,
        has_null_key: bool,
        probe: Spilled,
    ) -> Result<Pipeline> {
        let mut all = Pipeline::empty(Vec::new());
        if build.rows() == 0 && self.shape.drops_unmatched_probes()
            || probe.rows() == 0 && self.shape.build.needs_match()
        {
            return Ok(all);
        }
        let blocks = match build.rows() {
            0 => vec![build],
            _ => build.split(|size| Build::COST.fits(scope, size, 0)),
        };
        let (count, rows) = (blocks.len(), probe.rows());
        let (matched, probe) = if count > 1 && self.shape.probe != Fate::Dropped {
            let memory = scope.budget().reserve("a join's index", rows / 8)?;
            let words = (0..rows.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
            (Some(Arc::new((words, memory))), probe.numbered().pipeline(scope))
        } else {
            (None, probe.pipeline(scope))
        };
        for (turn, build) in (1..).zip(blocks) {
            let part =
                Part { has_null_key, block: matched.clone().map(|matched| Block { matched, is_last: turn == count }) };
            let (joining, scope, probe) = (Arc::clone(self), scope.clone(), probe.clone());
            let join =
                move || Arc::clone(&joining).join_part(scope.clone(), build.clone(), part.clone(), probe.clone());
            all = all.chain(Pipeline::deferred(rows, join));
        }
        Ok(all)
    }

    async fn join_part(self: Arc<Self>, scope: Scope, build: Spilled, part: Part, probe: Pipeline) -> Result<Pipeline> {
        let build = self.index(&scope, build.load(&scope, Build::COST).await?).await?;
        Ok(Joiner { part: Some(part), ..self.joiner(&scope, build)? }.probe_with(&scope, probe))
    }
}
