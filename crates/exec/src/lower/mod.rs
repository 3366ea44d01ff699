//! Turns a plan into pipelines, running whatever each one waits for on the way.
//!
//! Lowering goes from the root down. A node tells its input which columns it wants, and which keys the joins above it
//! can match. As a join's build side runs before its other side is lowered, those keys are known by then.

mod as_of;
mod explode;
mod host;
mod join;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dunnart_expr::{ColumnId, Expr};
use dunnart_plan::{Column, Plan, Query, Scan};
use dunnart_vector::{Batch, Pending, Result, Vector};

use crate::aggregate::aggregate;
use crate::execution::{Execution, Scope};
use crate::key::KeyFilter;
use crate::pipeline::Pipeline;
use crate::scan::ScanSource;
use crate::sort::{number, sort, top};
use crate::source::{Collected, Morsels};

/// Rows that these reject will be dropped further up, so an input may leave them out.
type KeyFilters = Vec<(ColumnId, Arc<KeyFilter>)>;

struct Lowering<'q> {
    execution: &'q Arc<Execution>,
    query: &'q Query,
    /// The shared subplans that have run, each with its columns.
    shared: Vec<Option<(Vec<ColumnId>, Arc<Collected>)>>,
}

/// The pipeline that gives the query's output.
pub(crate) async fn lower_query(execution: &Arc<Execution>, query: &Query) -> Result<Pipeline> {
    let rows: usize = query.shared.iter().chain([&query.plan]).flat_map(scans).map(|scan| scan.table.row_count()).sum();
    execution.rows_to_scan.fetch_add(rows as u64, Relaxed);
    let mut lowering = Lowering { execution, query, shared: vec![None; query.shared.len()] };
    let output: Vec<ColumnId> = query.output.iter().map(|column| column.id).collect();
    let pipeline = lowering.lower(&query.plan, distinct(output.iter().copied()), Vec::new()).await?;
    Ok(pipeline.arrange(&Scope::unmetered(execution), output))
}

impl<'q> Lowering<'q> {
    /// A pipeline that gives at least the `wanted` columns of `plan`.
    fn lower(&mut self, plan: &'q Plan, wanted: Vec<ColumnId>, filters: KeyFilters) -> Pending<'_, Pipeline> {
        Box::pin(async move {
            let scope = Scope::new(self.execution, plan);
            let pipeline = self.lower_node(&scope, plan, wanted, filters).await?;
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
                Pipeline::new(scope, aggregate(scope, input, &key_exprs, &calls).await?, given)
            }
            Plan::Sort { input, keys, top: count } => {
                let read = also_read(&wanted, keys.iter().map(|key| &key.expr));
                let given = exprs_of(input, &wanted);
                let input = self.lower(input, read, if count.is_none() { filters } else { Vec::new() }).await?;
                match *count {
                    Some(count) => top(scope, input, &given, keys, count).await?.giving(wanted),
                    None => Pipeline::new(scope, sort(scope, input, &given, keys).await?, wanted),
                }
            }
            Plan::Ascending { .. }
            | Plan::GroupingSets(_)
            | Plan::Recursive(_)
            | Plan::Previous { .. }
            | Plan::Position { .. } => {
                return Err(dunnart_vector::Error::internal("this node cannot run"));
            }
            Plan::Window(window) => {
                let dunnart_plan::Window { input, partition, order, calls, .. } = &**window;
                let [(column, call)] = &calls[..] else {
                    return Err(dunnart_vector::Error::internal("this node cannot run"));
                };
                if *call != dunnart_expr::WindowCall::row_number() {
                    return Err(dunnart_vector::Error::internal("this node cannot run"));
                }
                let mut given: Vec<ColumnId> = wanted.into_iter().filter(|&id| id != column.id).collect();
                let read = also_read(&given, partition.iter().chain(order.iter().map(|key| &key.expr)));
                let exprs = exprs_of(input, &given);
                let input = self.lower(input, read, Vec::new()).await?;
                given.push(column.id);
                Pipeline::new(scope, number(scope, input, &exprs, partition, order).await?, given)
            }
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
                let (own, rows) = self.run_shared(scope, *index).await?;
                let (given, sources): (Vec<_>, Vec<_>) =
                    columns.iter().map(|(column, source)| (column.id, *source)).unzip();
                Pipeline::new(scope, Morsels::of(scope, rows), own).arrange(scope, sources).giving(given)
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

    async fn run_shared(&mut self, scope: &Scope, index: usize) -> Result<(Vec<ColumnId>, Arc<Collected>)> {
        if let Some(done) = &self.shared[index] {
            return Ok(done.clone());
        }
        let plan = &self.query.shared[index];
        let columns = ids(&plan.columns());
        let pipeline = self.lower(plan, columns.clone(), Vec::new()).await?.arrange(scope, columns.clone());
        let rows = Arc::new(pipeline.collect(scope, "a subquery that is used more than once").await?);
        Ok(self.shared[index].insert((columns, rows)).clone())
    }
}

fn scans(plan: &Plan) -> impl Iterator<Item = &Scan> {
    plan.walk().filter_map(|node| if let Plan::Scan(scan) = node { Some(scan) } else { None })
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
fn also_read<'e>(wanted: &[ColumnId], exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<ColumnId> {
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
