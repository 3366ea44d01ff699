//! Cuts a query into fragments for the workers of a cluster, and what is left for the driver.
//!
//! ```text
//! Sort [n]                        driver:  Sort [n]
//!   Aggregate [count(*)] by [c]              Aggregate [sum_counts(partial)] by [c]
//!     Join                   =>                the rows of all fragments, in order
//!       Scan sales                workers: Aggregate [count(*) AS partial] by [c]
//!       Scan shops                           Join
//!                                              Scan some blocks of sales
//!                                              Scan shops
//! ```
//!
//! It takes the query as it was bound, and uses no estimate but the sizes of tables. So a worker that binds the same
//! request makes the same cut, and each side may then optimize its own part as it likes.

mod route;
mod stage;
mod stand_in;

use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_vector::{Code, DataType, Error, Result, Table};

use self::route::{Route, routes};
pub use self::stage::{Input, Stage};
pub use self::stand_in::StandIn;
use crate::rules::{distinct_aggregates, grouping_sets, lower_aggregates, prune_columns};
use crate::{Column, ColumnIds, Plan, Query, Scan};

/// Who can read a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Driver,
    /// Anyone, but each row only once, as the reading has things to report.
    Once,
    All,
}

pub struct Cutting<'a> {
    pub reach: &'a dyn Fn(&Arc<dyn Table>) -> Reach,
    /// The most rows of a table that one process reads whole.
    pub broadcast_rows: usize,
    /// Whether an aggregation that ends the query stays in its fragments, as the caller merges their results.
    pub leaves_unmerged: bool,
}

pub struct Cut {
    /// Each may read the results of those before it.
    pub steps: Vec<Step>,
    pub last: Query,
}

pub struct Step {
    pub work: Work,
    /// What later queries scan in place of its rows.
    pub result: Arc<dyn Table>,
}

pub enum Work {
    Driver(Query),
    Workers(Stage),
}

/// No query of the cut is optimized yet.
pub fn cut(mut query: Query, cutting: &Cutting) -> Result<Cut> {
    if query.nodes().any(draws_for_outer_rows) {
        return Err(needs_shuffle("a correlated subquery with random values must run in one place".into()));
    }
    query.rewrite_nodes(lower_aggregates::apply);
    grouping_sets::apply(&mut query);
    query.rewrite_nodes(distinct_aggregates::apply);
    prune_columns::apply(&mut query);

    let sizes = query.nodes().filter_map(|node| Some(as_scan(node)?.table.row_count()));
    let least_rows = sizes.max().unwrap_or(0).min(cutting.broadcast_rows.saturating_add(1));
    let Query { mut plan, mut output, shared, ids } = query;
    let mut cutter = Cutter { cutting, least_rows, ids, steps: Vec::new(), shared: Vec::new() };
    for mut subplan in shared {
        cutter.read_shared(&mut subplan);
        let query = cutter.for_driver(subplan)?;
        let result = StandIn::of(&query.output);
        cutter.shared.push((query.output.clone(), Arc::clone(&result)));
        cutter.steps.push(Step { work: Work::Driver(query), result });
    }
    cutter.read_shared(&mut plan);
    cutter.spread(&mut plan, Some(&mut output))?;
    Ok(Cut { last: cutter.query(plan, output), steps: cutter.steps })
}

struct Cutter<'a> {
    cutting: &'a Cutting<'a>,
    /// A table with this many rows is not left to the driver: it is the largest, or too large.
    least_rows: usize,
    ids: ColumnIds,
    steps: Vec<Step>,
    /// The columns of each shared subplan, and what stands for its rows.
    shared: Vec<(Vec<Column>, Arc<dyn Table>)>,
}

impl Cutter<'_> {
    fn read_shared(&self, plan: &mut Plan) {
        plan.visit_up(&mut |node| {
            let Plan::Shared { index, columns } = node else { return };
            let (sources, table) = &self.shared[*index];
            let place = |id| sources.iter().position(|source| source.id == id).expect("a valid plan");
            let columns = columns.iter().map(|(column, source)| (column.clone(), place(*source))).collect();
            *node = Scan { name: "a subquery".into(), table: Arc::clone(table), columns, predicate: Vec::new() }.into();
        });
    }

    /// Makes stages of `plan` until no large table is left in it. Only the query's own plan has an `output`.
    fn spread(&mut self, plan: &mut Plan, mut output: Option<&mut Vec<Column>>) -> Result<()> {
        loop {
            let leaves_unmerged = self.cutting.leaves_unmerged && output.is_some();
            let found = self.routes(plan, leaves_unmerged);
            let Some(largest) = found.first().filter(|route| route.rows >= self.least_rows) else { return Ok(()) };
            // All the rows of a subquery would meet in the driver.
            let is_sound = |route: &&Route| match route.end {
                Ok(None) => output.is_some() || route.rows <= self.cutting.broadcast_rows,
                ref end => end.is_ok(),
            };
            let Some(Route { path, end: Ok(end), .. }) = found.iter().find(is_sound) else {
                let reason = largest.end.as_ref().err().unwrap_or(&"a subquery that is held whole");
                return Err(needs_shuffle(format!("{reason} needs the rows of {} in one place", largest.name)));
            };
            match end {
                Some(end) => self.reduce(plan, path, *end)?,
                None => self.gather(plan, path, output.as_deref_mut())?,
            }
        }
    }

    /// From the tables that are not the results of steps, largest first.
    fn routes(&self, plan: &Plan, leaves_unmerged: bool) -> Vec<Route> {
        routes(plan, leaves_unmerged, &|scan| !self.is_result(scan))
    }

    fn is_result(&self, scan: &Scan) -> bool {
        self.steps.iter().any(|step| Arc::ptr_eq(&step.result, &scan.table))
    }

    fn reach(&self, scan: &Scan) -> Reach {
        if self.is_result(scan) { Reach::Driver } else { (self.cutting.reach)(&scan.table) }
    }

    /// What is left of `plan` once the workers have done their share.
    fn for_driver(&mut self, mut plan: Plan) -> Result<Query> {
        self.spread(&mut plan, None)?;
        Ok(self.whole(plan))
    }

    /// A query of all the plan's columns. It has at least one, so that its rows can travel.
    fn whole(&mut self, mut plan: Plan) -> Query {
        if plan.columns().is_empty() {
            plan = plan.extend(vec![(self.ids.column("row", DataType::Boolean), Expr::boolean(true))]);
        }
        let output = plan.columns();
        self.query(plan, output)
    }

    fn query(&self, plan: Plan, output: Vec<Column>) -> Query {
        Query { plan, output, shared: Vec::new(), ids: self.ids.clone() }
    }
}

/// Each worker would draw other values for the same outer row, or the driver one value for all of them.
fn draws_for_outer_rows(plan: &Plan) -> bool {
    let Plan::Join(join) = plan else { return false };
    join.right.walk().any(|node| node.exprs().into_iter().any(Expr::is_volatile))
        && !join.right.outer_columns().is_empty()
}

fn as_scan(plan: &Plan) -> Option<&Scan> {
    if let Plan::Scan(scan) = plan { Some(scan) } else { None }
}

impl From<Scan> for Plan {
    fn from(scan: Scan) -> Plan {
        Plan::Scan(scan)
    }
}

pub fn needs_shuffle(reason: String) -> Error {
    Error::new(Code::Unsupported, format!("the query cannot run on a cluster without a shuffle: {reason}"))
        .with_hint("run it as Spark SQL, through connectSpark() of dunnart/engines; or leave out `engine`")
}

/// Refuses to have each worker hold `what`.
pub fn too_large(what: &str, rows: usize, most: usize) -> Error {
    needs_shuffle(format!("each worker would need all {rows} rows of {what}, and `broadcastRows` is {most}"))
}
