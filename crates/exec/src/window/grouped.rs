//! A window that has only aggregates of whole partitions is an aggregation, joined back to its rows. No row moves, and
//! only the groups need fit in memory.

use dunnart_expr::{AggregateCall, ColumnId, Expr, Frame, WindowFunction};
use dunnart_plan::{JoinKind, Side};
use dunnart_vector::Result;

use super::spec::Spec;
use crate::aggregate::aggregate;
use crate::execution::Scope;
use crate::join::{Build, Columns, Joining, Shape};
use crate::pipeline::Pipeline;
use crate::spill::Held;
use crate::{place, positional, positional_ids};

pub(super) struct Grouped {
    primitives: Vec<AggregateCall>,
    /// The keys and the results, over the columns that the aggregation gives.
    formulas: Vec<Expr>,
}

impl Grouped {
    pub(super) fn new(spec: &Spec) -> Option<Self> {
        let mut primitives = Vec::new();
        let mut formulas = positional(&*spec.partition_types());
        for call in &spec.calls {
            let WindowFunction::Aggregate(own) = &call.function else { return None };
            if call.frame != Frame::PARTITION || own.distinct || own.filter.is_some() || own.position.is_some() {
                return None;
            }
            let mut column = |part: AggregateCall| {
                let ty = part.ty.clone();
                Expr::column(ColumnId((spec.partition.len() + place(&mut primitives, part)) as u32), ty)
            };
            formulas.push(own.decompose(&mut column).unwrap_or_else(|| column(own.clone())));
        }
        primitives.iter().all(|part| !part.distinct && part.filter.is_none()).then_some(Self { primitives, formulas })
    }

    /// `rows` runs twice. `None` if the groups do not fit.
    pub(super) async fn compute(&self, scope: &Scope, spec: &Spec, rows: Pipeline) -> Result<Option<Pipeline>> {
        let (columns, key_count) = (spec.columns(), spec.partition.len());
        let keys: Vec<Expr> = spec.partition.iter().map(|&at| columns[at].clone()).collect();
        let calls: Vec<&AggregateCall> = self.primitives.iter().collect();
        let groups = aggregate(scope, rows.clone().giving(positional_ids(columns.len())), &keys, &calls).await?;
        let groups = groups.giving(positional_ids(key_count + calls.len())).evaluate(scope, &self.formulas)?;
        let Held::InMemory(groups) = groups.hold(scope, Build::COST).await? else { return Ok(None) };

        let side = |exprs: &[Expr], keys, given| Columns {
            types: exprs.iter().map(|expr| expr.ty.clone()).collect(),
            keys,
            given,
            tested: Vec::new(),
        };
        let joining = Joining {
            shape: Shape::new(&JoinKind::Inner, Side::Right),
            build: side(&self.formulas, (0..key_count).collect(), (key_count..self.formulas.len()).collect()),
            probe: side(&columns, spec.partition.clone(), spec.given.clone()),
            nulls_match: vec![true; key_count],
            predicate: None,
            axes: None,
        };
        Ok(Some(joining.joiner(scope, joining.index(scope, groups).await?)?.probe_with(scope, rows)))
    }
}
