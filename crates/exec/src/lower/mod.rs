//! Turns a plan into pipelines, running whatever each one waits for on the way.
//!
//! Lowering goes from the root down. A node tells its input which columns it wants, and which keys the joins above it
//! can match. As a join's build side runs before its other side is lowered, those keys are known by then.

mod as_of;
mod explode;
mod host;
mod join;
mod recursive;
mod window;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dunnart_expr::{ColumnId, Expr};
use dunnart_plan::{Column, Plan, Query};
use dunnart_vector::{Batch, Error, Pending, Result, Vector};
use foldhash::HashMap;

use self::recursive::{Kept, address};
use crate::aggregate::aggregate;
use crate::execution::{Execution, Scope};
use crate::key::{Cutoff, KeyFilter};
use crate::pipeline::Pipeline;
use crate::recursive::Previous;
use crate::scan::ScanSource;
use crate::sort::{sort, top};
use crate::source::Morsels;
use crate::spill::Cost;

/// Rows that these reject will be dropped further up, so an input may leave them out.
type KeyFilters = Vec<(ColumnId, Arc<KeyFilter>)>;

struct Lowering<'q> {
    execution: &'q Arc<Execution>,
    query: &'q Query,
    /// The shared subplans that have run.
    shared: Vec<Option<Pipeline>>,
    /// For the recursive queries that are under way: by their ids, and by the addresses of the nodes of their steps.
    previous: HashMap<u32, Previous>,
    kept: HashMap<usize, Kept>,
}

/// The pipeline that gives the query's output.
pub(crate) async fn lower_query(execution: &Arc<Execution>, query: &Query) -> Result<Pipeline> {
    let rows: usize =
        query.shared.iter().chain([&query.plan]).flat_map(Plan::scans).map(|scan| scan.table.row_count()).sum();
    execution.rows_to_scan.fetch_add(rows as u64, Relaxed);
    let mut lowering = Lowering {
        execution,
        query,
        shared: vec![None; query.shared.len()],
        previous: HashMap::default(),
        kept: HashMap::default(),
    };
    let output: Vec<ColumnId> = query.output.iter().map(|column| column.id).collect();
    let pipeline = lowering.lower(&query.plan, distinct(output.iter().copied()), Vec::new()).await?;
    Ok(pipeline.arrange(&Scope::unmetered(execution), output))
}

impl<'q> Lowering<'q> {
    /// A pipeline that gives at least the `wanted` columns of `plan`.
    fn lower(&mut self, plan: &'q Plan, wanted: Vec<ColumnId>, filters: KeyFilters) -> Pending<'_, Pipeline> {
        Box::pin(async move {
            let scope = Scope::new(self.execution, plan);
            let pipeline = match self.kept.contains_key(&address(plan)) {
                true => Box::pin(self.lower_kept(&scope, plan, wanted)).await?,
                false => Box::pin(self.lower_node(&scope, plan, wanted, filters)).await?,
            };
            Ok(if self.execution.settings.analyze { pipeline.count_rows(&scope) } else { pipeline })
        })
    }

    async fn lower_node(
        &mut self,
        scope: &Scope,
        plan: &'q Plan,
        wanted: Vec<ColumnId>,
        filters: KeyFilters,
    ) -> Result<Pipeline> {
        Ok(match plan {
            Plan::Scan(scan) => {
                Pipeline::new(scope, scope.timed(|| ScanSource::new(scope, scan, &wanted, &filters))?, wanted)
            }
            Plan::Values { columns, rows } => {
                let batch = values(columns, rows)?;
                Pipeline::new(scope, Morsels::new(scope, 1, rows.len(), move |_| Ok(batch.clone())), ids(columns))
            }
            Plan::Filter { input, predicate } => {
                self.lower(input, also_read(&wanted, predicate), filters).await?.filter(scope, predicate, wanted)?
            }
            Plan::Project { input, columns } => {
                let (given, exprs): (Vec<_>, Vec<_>) = columns
                    .iter()
                    .filter(|(column, _)| wanted.contains(&column.id))
                    .map(|(column, expr)| (column.id, expr.clone()))
                    .unzip();
                self.lower_exprs(scope, input, &exprs, through(filters, columns)).await?.giving(given)
            }
            Plan::Join(join) => self.lower_join(scope, join, wanted, filters).await?,
            Plan::AsOf(join) => self.lower_as_of(scope, join, wanted, filters).await?,
            Plan::Explode(explode) => self.lower_explode(scope, explode, wanted, filters).await?,
            Plan::Host(host) => self.lower_host(scope, host, wanted, filters).await?,
            Plan::Aggregate { input, keys, aggregates } => {
                let key_exprs: Vec<Expr> = keys.iter().map(|(_, expr)| expr.clone()).collect();
                let calls: Vec<_> = aggregates.iter().map(|(_, call)| call).collect();
                let read = also_read(&[], key_exprs.iter().chain(calls.iter().flat_map(|call| &call.args)));
                let input = self.lower(input, read, through(filters, keys)).await?;
                let given =
                    keys.iter().map(|(column, _)| column.id).chain(aggregates.iter().map(|(column, _)| column.id));
                let given = given.collect();
                aggregate(scope, input, &key_exprs, &calls).await?.giving(given)
            }
            Plan::Sort { input, keys, top: count } => {
                let read = also_read(&wanted, keys.iter().map(|key| &key.expr));
                let given = exprs_of(input, &wanted);
                let Some(count) = *count else {
                    return Ok(sort(scope, self.lower(input, read, filters).await?, &given, keys)
                        .await?
                        .giving(wanted));
                };
                let cutoff = keys.first().and_then(Cutoff::new).map(Arc::new);
                let filter = cutoff
                    .clone()
                    .and_then(|cutoff| Some((keys[0].expr.as_column()?, Arc::new(KeyFilter::of_top(cutoff)))));
                let input = self.lower(input, read, Vec::from_iter(filter)).await?;
                top(scope, input, &given, keys, count, cutoff).await?.giving(wanted)
            }
            Plan::Window(window) => self.lower_window(scope, window, wanted, filters).await?,
            Plan::Position { input, column } => {
                let mut given: Vec<ColumnId> = wanted.into_iter().filter(|&id| id != column.id).collect();
                let filters = filters.into_iter().filter(|(id, _)| *id != column.id).collect();
                let input = self.lower(input, given.clone(), filters).await?.arrange(scope, given.clone());
                given.push(column.id);
                input.with_positions(scope).giving(given)
            }
            Plan::Ascending { input, key, name } => {
                self.lower(input, also_read(&wanted, [key]), Vec::new()).await?.check_ascending(scope, key, name)?
            }
            Plan::GroupingSets(_) => return Err(Error::internal("grouping sets were not turned into aggregations")),
            Plan::Recursive(recursive) => self.lower_recursive(scope, recursive).await?,
            Plan::Previous { id, columns } => self.previous[id].pipeline(scope).giving(ids(columns)),
            Plan::Limit { input, skip, fetch } => {
                let input = self.lower(input, wanted.clone(), Vec::new()).await?.arrange(scope, wanted.clone());
                input.limit(scope, *skip, *fetch).await?
            }
            Plan::Union { inputs, columns } => {
                let mut all = Pipeline::empty(wanted.clone());
                for (input, sources) in inputs {
                    let source = |id: ColumnId| {
                        sources[columns.iter().position(|column| column.id == id).expect("a valid plan")]
                    };
                    let given: Vec<ColumnId> = wanted.iter().map(|&id| source(id)).collect();
                    let filters = filters.iter().map(|(id, filter)| (source(*id), Arc::clone(filter))).collect();
                    all = all.chain(
                        self.lower(input, distinct(given.iter().copied()), filters).await?.arrange(scope, given),
                    );
                }
                all
            }
            Plan::Shared { index, columns } => {
                let rows = self.run_shared(scope, *index).await?;
                let (given, sources): (Vec<_>, Vec<_>) =
                    columns.iter().map(|(column, source)| (column.id, *source)).unzip();
                rows.arrange(scope, sources).giving(given)
            }
        })
    }

    /// A pipeline with a column for each of `exprs`, computed from the rows of `plan`.
    async fn lower_exprs(
        &mut self,
        scope: &Scope,
        plan: &'q Plan,
        exprs: &[Expr],
        filters: KeyFilters,
    ) -> Result<Pipeline> {
        self.lower(plan, also_read(&[], exprs), filters).await?.evaluate(scope, exprs)
    }

    async fn run_shared(&mut self, scope: &Scope, index: usize) -> Result<Pipeline> {
        const COST: Cost = Cost { purpose: "a subquery that is used more than once", copies: 1, per_row: 0 };
        if let Some(done) = &self.shared[index] {
            return Ok(done.clone());
        }
        let plan = &self.query.shared[index];
        let columns = ids(&plan.columns());
        let pipeline = self.lower(plan, columns.clone(), Vec::new()).await?.arrange(scope, columns.clone());
        let rows = pipeline.hold(scope, COST).await?.pipeline(scope).giving(columns);
        Ok(self.shared[index].insert(rows).clone())
    }
}

fn ids(columns: &[Column]) -> Vec<ColumnId> {
    columns.iter().map(|column| column.id).collect()
}

fn distinct(ids: impl Iterator<Item = ColumnId>) -> Vec<ColumnId> {
    let mut ids: Vec<ColumnId> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// `wanted`, and the columns that `exprs` read.
pub(crate) fn also_read<'e>(wanted: &[ColumnId], exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<ColumnId> {
    distinct(wanted.iter().copied().chain(exprs.into_iter().flat_map(Expr::columns)))
}

fn exprs_of(plan: &Plan, ids: &[ColumnId]) -> Vec<Expr> {
    let columns = plan.columns();
    ids.iter().map(|&id| columns.iter().find(|column| column.id == id).expect("a valid plan").expr()).collect()
}

/// The filters on those `columns` that are just columns of the input.
fn through(filters: KeyFilters, columns: &[(Column, Expr)]) -> KeyFilters {
    let source = |id: ColumnId| columns.iter().find(|(column, _)| column.id == id)?.1.as_column();
    filters.into_iter().filter_map(|(id, filter)| Some((source(id)?, filter))).collect()
}

fn values(columns: &[Column], rows: &[Vec<Expr>]) -> Result<Batch> {
    let vector = |(at, column): (usize, &Column)| {
        let values = rows.iter().map(|row| row[at].evaluate_constant()).collect::<Result<Vec<_>>>()?;
        Vector::from_values(&column.ty, &values)
    };
    Ok(Batch::new(columns.iter().enumerate().map(vector).collect::<Result<_>>()?, rows.len()))
}
