//! Joins that give each left row the columns of at most one right row. Order: the left's. Null keys match.
//!
//! A natural join is an as-of join with no stamp, in which a second match is an error.

mod fixed;
mod plan;
mod ticking;

use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_expr::{Comparison, Expr};
use dunnart_vector::{DataType, Pending, Result, Value};

use self::fixed::Fixed;
use self::plan::Plan;
use self::ticking::Ticking;
use super::{Operator, Step, Turn};
use crate::compute::column;
use crate::rows::{RowKeys, Rows, Update};
use crate::table::Shape;
use crate::{Kind, Table};

/// `left comparison right`. The right row with the nearest stamp is chosen: among equals the last for `>=` and `>`,
/// and the first for `<=` and `<`. Null is below all other stamps, and NaN above.
#[derive(Clone, Copy, Debug)]
pub struct AsOf {
    pub left: usize,
    pub right: usize,
    pub comparison: Comparison,
}

/// No user can give a column this name.
const HIDDEN: &str = "\0";

const LEFT: usize = 0;
const RIGHT: usize = 1;

impl Table {
    /// `on` pairs a left column with a right one, and `brought` gives new names to right ones.
    pub fn natural_join(&self, right: &Table, on: &[(usize, usize)], brought: &[(Arc<str>, usize)]) -> Result<Table> {
        self.join(right, Plan::new(self, right, on, None, brought)?)
    }

    pub fn as_of_join(
        &self,
        right: &Table,
        on: &[(usize, usize)],
        stamp: AsOf,
        brought: &[(Arc<str>, usize)],
    ) -> Result<Table> {
        self.join(right, Plan::new(self, right, on, Some(stamp), brought)?)
    }

    /// The rows whose values are, or with `negated` are not, those of some row of `set`.
    pub fn where_in(&self, set: &Table, on: &[(usize, usize)], negated: bool) -> Result<Table> {
        let keys = plan::comparable(self, set, on)?.1.into_iter().map(Step::Expr).collect();
        let numbered = |count: usize, first: usize| (0..count).map(|at| (at.to_string().into(), first + at)).collect();
        let (count, width) = (on.len(), self.fields().len());
        let set = set.select(keys, numbered(count, set.fields().len()))?.remove_blink()?;
        let distinct = set.aggregate(&(0..count).collect::<Vec<_>>(), &[])?;
        let mark = Step::Expr(Expr::literal(Value::Int(1), DataType::Int8));
        let marked = distinct.select(vec![mark], numbered(count + 1, 0))?;
        let on: Vec<_> = on.iter().zip(0..).map(|(&(left, _), right)| (left, right)).collect();
        self.looking_up(&marked, &on, count, negated)?.project((0..width).collect())
    }

    /// The rows that have a match, or with `negated` have none, with one more column: `value`, which is never null.
    pub(crate) fn looking_up(
        &self,
        right: &Table,
        on: &[(usize, usize)],
        value: usize,
        negated: bool,
    ) -> Result<Table> {
        let joined = self.natural_join(right, on, &[(HIDDEN.into(), value)])?;
        let is_missing = column(joined.fields(), self.fields().len()).is_null();
        joined.filter(vec![Step::Expr(if negated { is_missing } else { is_missing.negate() })])
    }

    fn join(&self, right: &Table, plan: Plan) -> Result<Table> {
        let keeps_kind = right.kind() == Kind::Static || self.kind() == Kind::Blink;
        let fields = self.fields().iter().chain(&plan.brought_fields).cloned().collect();
        let (parents, plan) = (vec![self.clone(), right.clone()], Arc::new(plan));
        let shape = Shape::above(&parents, fields, if keeps_kind { self.kind() } else { Kind::General })?;
        Ok(Table::new(shape.run_by(move |settings| Join::new(&plan, settings)), parents))
    }
}

struct Join {
    plan: Arc<Plan>,
    matcher: Matcher,
}

enum Matcher {
    Fixed(Box<Fixed>),
    Ticking(Box<Ticking>),
}

impl Join {
    fn new(plan: &Arc<Plan>, settings: &Settings) -> Self {
        let matcher = match Fixed::suits(plan) {
            true => Matcher::Fixed(Box::new(Fixed::new(plan))),
            false => Matcher::Ticking(Box::new(Ticking::new(plan, settings))),
        };
        Self { plan: Arc::clone(plan), matcher }
    }

    /// The left rows, with the columns of their matches. `are_new` if the matcher has yet to be told of them.
    async fn matched(&mut self, settings: &Settings, rows: &Rows, are_new: bool) -> Result<Rows> {
        if rows.is_empty() {
            return Ok(Rows::default());
        }
        let brought = match &mut self.matcher {
            Matcher::Fixed(fixed) => fixed.matches(settings, &rows.values).await?,
            Matcher::Ticking(ticking) => ticking.matches(settings, rows, are_new).await?,
        };
        Ok(rows.with_columns(rows.values.columns.iter().cloned().chain(brought.columns).collect()))
    }

    async fn update(&mut self, turn: &Turn<'_>) -> Result<Update> {
        let (settings, left, right) = (turn.settings(), turn.input(LEFT)?, turn.input(RIGHT)?);
        let affected = match &mut self.matcher {
            Matcher::Fixed(fixed) if turn.is_first => fixed.build(settings, &right.added).await.map(|()| None)?,
            Matcher::Fixed(_) => None,
            Matcher::Ticking(ticking) => ticking.follow(settings, &left, &right).await?,
        };
        let added = self.matched(settings, &left.added, true).await?;
        let update = Update::new(turn.own().rows_at(&left.removed.keys)?, added);
        if affected.is_none() && left.modified.is_empty() {
            return Ok(update);
        }
        let width = turn.parents[LEFT].fields().len();
        let rematches = affected.is_some() || left.modifies(self.plan.left.inputs().iter().copied());
        let rows = match affected {
            Some(affected) => with_others(turn, &left.modified, &affected)?,
            None => left.modified.clone(),
        };
        let previous = turn.own().values_at(&rows.keys, None)?;
        let modified = match rematches {
            true => self.matched(settings, &rows, false).await?,
            false => rows.with_columns(rows.values.columns.iter().chain(&previous.columns[width..]).cloned().collect()),
        };
        let columns = (0..previous.columns.len()).map(|at| if at < width { left.modifies([at]) } else { rematches });
        let columns = columns.collect();
        Ok(update.modifying_where_different(modified, previous, columns))
    }
}

/// The modified left rows, and those with these keys, which are in no order and may be among them.
fn with_others(turn: &Turn, modified: &Rows, others: &RowKeys) -> Result<Rows> {
    let all = RowKeys::stacked(&[(&[], &modified.keys), (&[], others)])?;
    let mut order = all.order();
    order.dedup_by_key(|at| all.get(*at as usize));
    turn.parent(LEFT)?.rows_at(&all.take(&order))
}

impl Operator for Join {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            let update = self.update(turn).await?;
            match &mut self.matcher {
                Matcher::Fixed(fixed) => fixed.forget_dead_keys(turn.settings()).await?,
                Matcher::Ticking(ticking) => ticking.forget_dead_keys(turn).await?,
            }
            Ok(update)
        })
    }

    fn bytes(&self) -> usize {
        match &self.matcher {
            Matcher::Fixed(fixed) => fixed.bytes(),
            Matcher::Ticking(ticking) => ticking.bytes(),
        }
    }
}
