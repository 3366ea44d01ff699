//! Lowers a recursive query. Its step is lowered anew for each round, but for the parts that can be kept:
//!
//! - What does not read the last round runs once, and its rows are held.
//! - What merely streams the last round, through filters and past the indexes of joins, is one pipeline that runs again.

use dunnart_expr::{ColumnId, Expr};
use dunnart_plan::{Plan, Recursive, Side};
use dunnart_vector::Result;

use super::{Lowering, distinct, ids};
use crate::execution::Scope;
use crate::join::{Fate, Shape};
use crate::pipeline::Pipeline;
use crate::recursive::Rounds;
use crate::spill::Cost;

const COST: Cost = Cost { purpose: "what all rounds of a recursive query read", copies: 1, per_row: 0 };

/// What is kept of a node from one round to the next.
#[derive(Clone)]
pub(super) enum Kept {
    Rows,
    Pipeline,
    Lowered(Pipeline),
}

pub(super) fn address(plan: &Plan) -> usize {
    std::ptr::from_ref(plan).addr()
}

impl<'q> Lowering<'q> {
    pub(super) async fn lower_recursive(&mut self, scope: &Scope, recursive: &'q Recursive) -> Result<Pipeline> {
        let Recursive { id, columns, seed, step, enough, counted, .. } = recursive;
        let mut rounds = Rounds::new(scope, columns, recursive.distinct)?;
        let mut round = self.lower_round(scope, seed).await?;
        self.previous.insert(*id, rounds.previous.clone());
        self.choose_kept(&step.0, false);
        let mut given = 0;
        while rounds.add(scope, round).await? {
            if let Some(enough) = enough {
                given += rounds.count_last(scope, ids(columns), counted).await?;
                if given >= *enough {
                    break;
                }
            }
            round = self.lower_round(scope, step).await?;
        }
        self.previous.remove(id);
        step.0.walk().for_each(|node| drop(self.kept.remove(&address(node))));
        Ok(rounds.finish(scope)?.giving(ids(columns)))
    }

    async fn lower_round(&mut self, scope: &Scope, (plan, columns): &'q (Plan, Vec<ColumnId>)) -> Result<Pipeline> {
        Ok(self.lower(plan, distinct(columns.iter().copied()), Vec::new()).await?.arrange(scope, columns.clone()))
    }

    /// The keys of one round must not filter what later rounds read, so it takes no key filters.
    pub(super) async fn lower_kept(
        &mut self,
        scope: &Scope,
        plan: &'q Plan,
        wanted: Vec<ColumnId>,
    ) -> Result<Pipeline> {
        let pipeline = match self.kept[&address(plan)].clone() {
            Kept::Lowered(pipeline) => return Ok(pipeline),
            Kept::Pipeline => self.lower_node(scope, plan, wanted, Vec::new()).await?,
            Kept::Rows => {
                let rows =
                    self.lower_node(scope, plan, wanted.clone(), Vec::new()).await?.arrange(scope, wanted.clone());
                rows.hold(scope, COST).await?.pipeline(scope).giving(wanted)
            }
        };
        self.kept.insert(address(plan), Kept::Lowered(pipeline.clone()));
        Ok(pipeline)
    }

    /// `is_streamed` says that the pipeline of the node above is kept.
    fn choose_kept(&mut self, plan: &Plan, is_streamed: bool) {
        if self.is_constant(plan) {
            self.kept.insert(address(plan), Kept::Rows);
            return;
        }
        let streams = self.streams(plan);
        if streams && !is_streamed {
            self.kept.insert(address(plan), Kept::Pipeline);
        }
        match plan {
            Plan::Recursive(_) => {}
            Plan::Join(join) if streams => {
                self.choose_kept(if join.build == Side::Left { &join.right } else { &join.left }, true);
            }
            _ => plan.inputs().into_iter().for_each(|input| self.choose_kept(input, streams)),
        }
    }

    /// Whether it gives the same rows in every round.
    fn is_constant(&self, plan: &Plan) -> bool {
        plan.walk().all(|node| match node {
            Plan::Previous { id, .. } => !self.previous.contains_key(id),
            Plan::Host(_) => false,
            _ => !node.exprs().into_iter().any(Expr::is_volatile),
        })
    }

    /// Whether lowering it reads nothing of the last round, and running it leaves no trace.
    fn streams(&self, plan: &Plan) -> bool {
        match plan {
            Plan::Previous { .. } => true,
            Plan::Filter { .. } | Plan::Project { .. } | Plan::Explode(_) | Plan::Union { .. } => {
                plan.inputs().into_iter().all(|input| self.is_constant(input) || self.streams(input))
            }
            Plan::Join(join) => {
                let (build, probe) =
                    if join.build == Side::Left { (&join.left, &join.right) } else { (&join.right, &join.left) };
                Shape::new(&join.kind, join.build).build == Fate::Dropped
                    && self.is_constant(build)
                    && self.streams(probe)
            }
            _ => false,
        }
    }
}
