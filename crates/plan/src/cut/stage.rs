//! One round of work on a cluster: a fragment that each worker runs on its own share of the rows.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use dunnart_expr::{ColumnId, Comparison, Expr};
use dunnart_vector::{DataType, Result, Table, Value};

use super::route::End;
use super::{Cutter, Reach, StandIn, Step, Work, as_scan, needs_shuffle, too_large};
use crate::exprs::{bigint, compare};
use crate::{Column, Plan, Query};

pub struct Stage {
    pub fragment: Query,
    /// Each with what the fragment scans in its place. Those that are dealt out are in the order of their rows.
    pub inputs: Vec<(Arc<dyn Table>, Input)>,
    /// Whether the rows of its fragments, one after another, are the result of the whole query.
    pub is_result: bool,
}

pub enum Input {
    /// Each worker reads some of its blocks.
    Blocks(Arc<dyn Table>),
    /// The driver runs it, and sends each worker some of the rows.
    Rows(Query),
    /// The driver runs it, and sends each worker all of them.
    Broadcast(Query),
}

type Inputs = Vec<(Arc<dyn Table>, Input)>;

impl Cutter<'_> {
    /// Has the workers make partial results for the node at which a route ends.
    pub(super) fn reduce(&mut self, root: &mut Plan, path: &[usize], End { depth, first }: End) -> Result<()> {
        let node = path[..depth].iter().fold(root, |node, &nth| node.inputs_mut().swap_remove(nth));
        let mut input = node.inputs_mut()[0].take();
        let mut inputs = Vec::new();
        self.deal(&mut input, &path[depth + 1..], &mut inputs)?;
        let mut partials = None;
        match node {
            Plan::Aggregate { keys, aggregates, .. } => {
                input = Plan::Aggregate { input: Box::new(input), keys: keys.clone(), aggregates: aggregates.clone() };
                let columns: Vec<_> = input.columns().iter().map(|column| self.ids.like(column)).collect();
                let (of_keys, states) = columns.split_at(keys.len());
                keys.iter_mut().zip(of_keys).for_each(|((_, key), own)| *key = own.expr());
                aggregates.iter_mut().zip(states).for_each(|((_, call), state)| *call = call.merger(state.expr()));
                partials = Some(columns);
            }
            Plan::Sort { keys, .. } => {
                // The driver must order the rows by the draw that chose them.
                for key in keys.iter_mut().filter(|key| key.expr.is_volatile()) {
                    key.expr = input.column_for(&key.expr, "drawn", &mut self.ids).expr();
                }
                input = input.sort(keys.clone());
            }
            _ => {}
        }
        if first.is_some() {
            input = Plan::Limit { input: Box::new(input), skip: 0, fetch: first };
        }
        let fragment = self.whole(input);
        let columns = partials.filter(|columns| !columns.is_empty()).unwrap_or_else(|| fragment.output.clone());
        *node.inputs_mut()[0] = self.add(Stage { fragment, inputs, is_result: false }, columns);
        Ok(())
    }

    /// Has the workers run all of `plan`.
    pub(super) fn gather(&mut self, plan: &mut Plan, path: &[usize], output: Option<&mut Vec<Column>>) -> Result<()> {
        let (mut inputs, is_result) = (Vec::new(), output.is_some());
        self.deal(plan, path, &mut inputs)?;
        let (fragment, columns) = match output {
            Some(output) => {
                let fragment = self.query(plan.take(), output.clone());
                output.iter_mut().for_each(|column| *column = self.ids.like(column));
                (fragment, output.clone())
            }
            None => {
                let fragment = self.whole(plan.take());
                let columns = fragment.output.clone();
                (fragment, columns)
            }
        };
        *plan = self.add(Stage { fragment, inputs, is_result }, columns);
        Ok(())
    }

    /// Gives the scan of its result.
    fn add(&mut self, stage: Stage, columns: Vec<Column>) -> Plan {
        let result = StandIn::of(&columns);
        self.steps.push(Step { work: Work::Workers(stage), result: Arc::clone(&result) });
        StandIn::scan("the fragments", result, columns)
    }

    /// Deals out the rows of the scan at the end of `path`, and gives each worker what they meet on their way up.
    fn deal(&mut self, plan: &mut Plan, path: &[usize], inputs: &mut Inputs) -> Result<()> {
        let Some((&next, rest)) = path.split_first() else {
            match plan {
                Plan::Scan(scan) if self.reach(scan) != Reach::Driver => {
                    let stand_in = StandIn::table(scan.table.fields().to_vec(), scan.table.row_count());
                    let table = std::mem::replace(&mut scan.table, Arc::clone(&stand_in));
                    inputs.push((stand_in, Input::Blocks(table)));
                }
                _ => self.send(plan, Input::Rows, inputs)?,
            }
            return Ok(());
        };
        let is_union = matches!(plan, Plan::Union { .. });
        for (nth, input) in plan.inputs_mut().into_iter().enumerate() {
            if nth == next {
                self.deal(input, rest, inputs)?;
            } else if !is_union {
                self.broadcast(input, inputs)?;
            } else if let Some(route) = self.routes(input, false).iter().find(|route| matches!(route.end, Ok(None))) {
                self.deal(input, &route.path, inputs)?;
            } else if input.outer_columns().is_empty() {
                self.send(input, Input::Rows, inputs)?;
            } else {
                return Err(needs_shuffle("a union in a correlated subquery needs its rows in one place".into()));
            }
        }
        Ok(())
    }

    /// Workers read for themselves what is sure to give each the same rows. The rest is made once, by the driver.
    fn broadcast(&mut self, plan: &mut Plan, inputs: &mut Inputs) -> Result<()> {
        let most = self.cutting.broadcast_rows;
        if let Some(scan) = as_scan(plan).filter(|scan| !self.is_result(scan) && scan.table.row_count() > most) {
            return Err(too_large(&scan.name, scan.table.row_count(), most));
        }
        let is_unreachable = as_scan(plan).is_some_and(|scan| self.reach(scan) != Reach::All);
        if is_unreachable || !is_steady(plan) && plan.outer_columns().is_empty() {
            return self.send(plan, Input::Broadcast, inputs);
        }
        plan.inputs_mut().into_iter().try_for_each(|input| self.broadcast(input, inputs))
    }

    fn send(&mut self, plan: &mut Plan, how: fn(Query) -> Input, inputs: &mut Inputs) -> Result<()> {
        let query = if as_scan(plan).is_some() { self.whole(plan.take()) } else { self.for_driver(plan.take())? };
        let stand_in = StandIn::of(&query.output);
        *plan = StandIn::scan("rows from the driver", Arc::clone(&stand_in), query.output.clone());
        inputs.push((stand_in, how(query)));
        Ok(())
    }
}

/// Whether the node itself makes the same rows of the same inputs, in whatever order those come.
fn is_steady(plan: &Plan) -> bool {
    use Plan::{Explode, Filter, Join, Project, Scan, Union, Values};
    matches!(plan, Scan(_) | Values { .. } | Filter { .. } | Project { .. } | Join(_) | Explode(_) | Union { .. })
        && !plan.exprs().into_iter().any(Expr::is_volatile)
}

impl Stage {
    /// The fragment numbered `part`, whose positions lie after those of the fragments before it.
    pub fn part(&self, part: usize, parts: usize) -> Result<Query> {
        let mut query = self.fragment.clone();
        let room = i64::MAX / parts as i64;
        let message = Value::text("a fragment has too many rows to keep track of their order");
        let failure = Expr::call("error", vec![Expr::literal(message, DataType::Text)])?;
        let mut outcome = Ok(());
        query.plan.visit_up(&mut |node| {
            let Plan::Position { column, .. } = node else { return };
            let own = query.ids.like(column);
            let fits = compare(Comparison::Lt, own.expr(), bigint(room));
            let moved = Expr::call("+", vec![own.expr(), bigint(room * part as i64)]);
            let column = std::mem::replace(column, own);
            match moved.and_then(|moved| Expr::case(vec![(fits, moved)], Some(failure.clone()))) {
                Ok(position) => node.replace_with(|node| node.extend(vec![(column, position)])),
                Err(error) => outcome = Err(error),
            }
        });
        outcome.map(|()| query)
    }

    /// Differs between processes that have not made the same fragment.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let name = |id: ColumnId| id.0.to_string();
        for node in self.fragment.plan.walk() {
            std::mem::discriminant(node).hash(&mut hasher);
            node.each_own_column(&mut |column| (column.id.0, column.ty.to_string()).hash(&mut hasher));
            node.exprs().into_iter().for_each(|expr| expr.display(&name).hash(&mut hasher));
        }
        self.fragment.output.iter().for_each(|column| (column.id.0, &column.name).hash(&mut hasher));
        hasher.finish()
    }
}
