//! Lowers a join: runs its build side, and hands the keys found there to the scans of the other.

use std::sync::Arc;

use dunnart_expr::{ColumnId, Expr, Program};
use dunnart_plan::{Column, Join, JoinKind, Plan, Side};
use dunnart_vector::Result;

use super::{KeyFilters, Lowering, also_read};
use crate::execution::Scope;
use crate::join::{Build, Columns, Joining, Shape};
use crate::key::Survey;
use crate::pipeline::Pipeline;
use crate::place;
use crate::range_join::Axes;
use crate::spill::Held;

/// What a join asks of one of its sides.
struct Input<'q> {
    plan: &'q Plan,
    /// One for each column of the batches that reach the join.
    exprs: Vec<Expr>,
    columns: Columns,
    filters: KeyFilters,
}

impl<'q> Input<'q> {
    fn new(join: &'q Join, side: Side, wanted: &[ColumnId], filters: &KeyFilters) -> Self {
        let plan = if side == Side::Left { &join.left } else { &join.right };
        let own = plan.columns();
        let mut exprs = Vec::new();
        let mut place = |expr| place(&mut exprs, expr);
        let mut place_own = |ids: &[ColumnId]| {
            own.iter().filter(|column| ids.contains(&column.id)).map(|column| place(column.expr())).collect()
        };
        let given = place_own(if side == Side::Left || join.kind.gives_right() { wanted } else { &[] });
        let tested = place_own(&also_read(&[], &join.predicate));
        let keys = join
            .keys
            .iter()
            .map(|key| place(if side == Side::Left { &key.left } else { &key.right }.clone()))
            .collect();
        let columns = Columns { types: exprs.iter().map(|expr| expr.ty.clone()).collect(), keys, given, tested };
        Self { plan, exprs, columns, filters: inherited(join, side, &own, filters) }
    }

    fn ids(&self, positions: &[usize]) -> impl Iterator<Item = ColumnId> {
        positions.iter().filter_map(|&at| self.exprs[at].as_column())
    }
}

/// Those filters from above that may also go to one side, whose columns are `own`.
///
/// A row that an outer join would pad with nulls is not the same as no row, so a side that can be padded gets only the
/// filters on keys that it must equal: rows that these drop could only have matched rows that are doomed themselves.
fn inherited(join: &Join, side: Side, own: &[Column], filters: &KeyFilters) -> KeyFilters {
    let (directly, by_equal_key) = match (&join.kind, side) {
        (JoinKind::Inner, _) => (true, true),
        (JoinKind::Full, _) | (JoinKind::MarkIn(_), Side::Right) => (false, false),
        (_, Side::Left) => (true, false),
        (_, Side::Right) => (false, true),
    };
    let mut inherited = Vec::new();
    for (id, filter) in filters {
        let direct = (directly && own.iter().any(|column| column.id == *id)).then_some(*id);
        let equal = join.keys.iter().filter(|_| by_equal_key).filter_map(|key| {
            let (own, other) = if side == Side::Left { (&key.left, &key.right) } else { (&key.right, &key.left) };
            own.as_column().filter(|_| other.as_column() == Some(*id))
        });
        inherited.extend(direct.into_iter().chain(equal).map(|id| (id, Arc::clone(filter))));
    }
    inherited
}

impl<'q> Lowering<'q> {
    pub(super) async fn lower_join(
        &mut self,
        scope: &Scope,
        join: &'q Join,
        wanted: Vec<ColumnId>,
        filters: KeyFilters,
    ) -> Result<Pipeline> {
        let shape = Shape::new(&join.kind, join.build);
        let probe_side = if join.build == Side::Left { Side::Right } else { Side::Left };
        let [build, mut probe] = [join.build, probe_side].map(|side| Input::new(join, side, &wanted, &filters));
        let both = |probe_at: &[usize], build_at: &[usize]| probe.ids(probe_at).chain(build.ids(build_at)).collect();
        let mut given: Vec<ColumnId> = both(&probe.columns.given, &build.columns.given);
        given.extend(join.kind.mark().map(|mark| mark.id));
        let tested: Vec<ColumnId> = both(&probe.columns.tested, &build.columns.tested);
        let predicate =
            (!join.predicate.is_empty()).then(|| Program::compile(&[Expr::and(join.predicate.clone())], &tested));
        let predicate = predicate.transpose()?;
        let (of_probe, of_build) = tested.split_at(probe.columns.tested.len());
        let axes = Axes::find(&join.predicate, of_probe, of_build)?.map(Arc::new);

        let nulls_match: Vec<bool> = join.keys.iter().map(|key| key.nulls_match).collect();
        // Each key whose values can filter the scans of the probe side, with its column there.
        let filtering: Vec<(usize, ColumnId)> = (0..join.keys.len())
            .filter(|&key| shape.drops_unmatched_probes() && !nulls_match[key])
            .filter_map(|key| Some((key, probe.exprs[probe.columns.keys[key]].as_column()?)))
            .collect();
        let joining = Joining { shape, build: build.columns, probe: probe.columns, nulls_match, predicate, axes };
        let input = self.lower_exprs(scope, build.plan, &build.exprs, build.filters).await?;
        let joined = match input.hold(scope, Build::COST).await? {
            Held::InMemory(rows) => {
                let built = joining.index(scope, rows).await?;
                if shape.drops_unmatched_probes() && built.rows == 0 {
                    return Ok(Pipeline::empty(given));
                }
                let scanned_rows = probe.plan.scans().map(|scan| scan.table.row_count()).max().unwrap_or(0);
                for (key, id) in filtering {
                    let filter = built.key_filter(scope, key, scanned_rows).await?;
                    probe.filters.extend(filter.map(|filter| (id, Arc::new(filter))));
                }
                let input = self.lower_exprs(scope, probe.plan, &probe.exprs, probe.filters).await?;
                joining.joiner(scope, built)?.probe_with(scope, input)
            }
            Held::Spilled(rows) => {
                let survey = |key: usize| Survey::of(scope, &rows, joining.build.keys[key]);
                for (key, id) in filtering {
                    let filter = survey(key).await?.filter(scope).await?;
                    probe.filters.extend(filter.map(|filter| (id, Arc::new(filter))));
                }
                let has_null_key = matches!(join.kind, JoinKind::MarkIn(_)) && survey(0).await?.has_null;
                let input = self.lower_exprs(scope, probe.plan, &probe.exprs, probe.filters).await?;
                joining.on_disk(scope, rows, has_null_key, input)
            }
        };
        Ok(joined.giving(given))
    }
}
