//! Guesses at how many rows a plan gives and what they cost. They choose between plans, and never decide a result.

pub mod cost;
mod scan;
mod selectivity;

use dunnart_expr::{AggregateCall, ColumnId, Expr};
use dunnart_vector::DataType;
use foldhash::HashMap;

use crate::{Column, HostMode, JoinKind, Plan};

/// Nothing tells how long lists are.
const LIST_LENGTH: f64 = 4.0;

/// Nor how long a one-pass source is. A high guess keeps joins from holding it.
const SOURCE_ROWS: f64 = 1e7;

/// Nor how far a recursion grows beyond its seed.
const GROWTH: f64 = 100.0;

/// A join should hold its other side, which it then builds once and not in every round.
const ROUND_ROWS: f64 = 1e12;

#[derive(Clone, Debug, Default)]
pub struct Estimate {
    pub rows: f64,
    /// The rows that there would be without filters.
    pub unfiltered_rows: f64,
    /// In nanoseconds, leaving out what every plan must do alike, such as testing the rows of a scan.
    pub work: f64,
    pub columns: HashMap<ColumnId, Spread>,
}

/// How the values of a column or an expression are spread.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub distinct: f64,
    /// How many values those were drawn from. Filters on other columns thin out `distinct`, but leave this.
    pub domain: f64,
    /// Whether the counts are only upper bounds.
    pub is_guess: bool,
    pub bounds: Option<(f64, f64)>,
    pub null_share: f64,
    /// The work that shrinks in step with a join's filter on this column. Zero if no scan would get the filter.
    pub reach: f64,
    /// Whether it is the result of an aggregate.
    pub is_total: bool,
    /// The cost of copying one value.
    pub width: f64,
}

impl Spread {
    fn unknown(rows: f64, ty: &DataType) -> Self {
        let distinct = if *ty == DataType::Boolean { 2.0 } else { rows.max(1.0) };
        let width = cost::width(ty);
        Self {
            distinct,
            domain: distinct,
            is_guess: true,
            bounds: None,
            null_share: 0.0,
            reach: 0.0,
            is_total: false,
            width,
        }
    }
}

impl Estimate {
    /// Of any node but a join, from the estimates of its inputs and of the shared subplans.
    pub fn of(plan: &Plan, mut inputs: Vec<Estimate>, shared: &[Estimate]) -> Estimate {
        match plan {
            Plan::Scan(scan) => scan::estimate(scan),
            Plan::Values { columns, rows } => Self::unknown(rows.len() as f64, columns),
            Plan::Filter { predicate, .. } => inputs.remove(0).filtered(predicate, None),
            Plan::Project { columns, .. } => inputs[0].projected(columns),
            Plan::Aggregate { keys, aggregates, .. } => inputs[0].grouped(keys, aggregates),
            Plan::Sort { top: None, .. } => inputs.remove(0),
            Plan::Sort { top: most, .. } | Plan::Limit { fetch: most, .. } => {
                let input = inputs.remove(0).out_of_reach();
                let rows = most.map_or(input.rows, |most| input.rows.min(most as f64));
                input.thinned_to(rows)
            }
            Plan::Ascending { .. } => inputs.remove(0),
            Plan::Position { column, .. } => inputs.remove(0).with_unknown([column]),
            Plan::Window(window) => {
                inputs.remove(0).out_of_reach().with_unknown(window.calls.iter().map(|call| &call.0))
            }
            Plan::GroupingSets(_) => Self::unknown(inputs[0].rows, &plan.columns()),
            Plan::Recursive(recursive) => Self::unknown(inputs[0].rows * GROWTH, &recursive.columns),
            Plan::Previous { columns, .. } => Self::unknown(ROUND_ROWS, columns),
            Plan::Shared { index, columns } => {
                let source = &shared[*index];
                let columns = columns.iter().filter_map(|(column, id)| Some((column.id, *source.columns.get(id)?)));
                Estimate { work: 0.0, columns: columns.collect(), ..*source }.out_of_reach()
            }
            Plan::Union { inputs: branches, columns } => {
                let mut union = Self::unknown(inputs.iter().map(|input| input.rows).sum(), columns);
                union.work = inputs.iter().map(|input| input.work).sum();
                for (position, column) in columns.iter().enumerate() {
                    let source = |(input, (_, ids)): (&Estimate, &(Plan, Vec<_>))| {
                        input.spread(&Expr::column(ids[position], column.ty.clone()))
                    };
                    union
                        .columns
                        .extend(inputs.iter().zip(branches).map(source).reduce(stacked).map(|s| (column.id, s)));
                }
                union
            }
            Plan::AsOf(_) => {
                let (right, mut left) = (inputs.remove(1).out_of_reach(), inputs.remove(0));
                left.add_work(left.rows * (cost::PROBE + cost::EMIT));
                left.work += right.work + right.rows * cost::BUILD;
                left.columns.extend(right.columns);
                left
            }
            Plan::Explode(explode) => {
                let mut all = inputs.remove(0);
                (all.rows, all.unfiltered_rows) = (all.rows * LIST_LENGTH, all.unfiltered_rows * LIST_LENGTH);
                all.add_work(all.rows * cost::EMIT);
                all.with_unknown(explode.made()).filtered(&explode.predicate, None)
            }
            Plan::Host(host) if host.mode == HostMode::Append => {
                let mut input = inputs.remove(0);
                input.add_work(input.rows * cost::HOST);
                input.with_unknown(&host.columns)
            }
            Plan::Host(host) => {
                let rows = inputs.iter().map(|input| input.rows).reduce(|a, b| a + b).unwrap_or(SOURCE_ROWS);
                let work = inputs.iter().map(|input| input.work).sum::<f64>() + rows * cost::HOST;
                Estimate { work, ..Self::unknown(rows, &host.columns) }
            }
            // A join that is left as it stands: assume that most rows match once.
            Plan::Join(join) => {
                let (right, left) = (inputs.remove(1), inputs.remove(0));
                let adds_rows = join.kind.gives_right() && join.kind != JoinKind::Single;
                let rows = if adds_rows { left.rows.max(right.rows) } else { left.rows };
                let work = left.work + right.work + cost::BUILD * (left.rows + right.rows);
                let columns = left.columns.into_iter().chain(right.columns).collect();
                Estimate { rows, unfiltered_rows: rows, work, columns }.thinned_to(rows).out_of_reach()
            }
        }
    }

    fn unknown(rows: f64, columns: &[Column]) -> Estimate {
        Estimate { rows, unfiltered_rows: rows, ..Estimate::default() }.with_unknown(columns)
    }

    fn with_unknown<'c>(mut self, columns: impl IntoIterator<Item = &'c Column>) -> Estimate {
        self.columns.extend(columns.into_iter().map(|column| (column.id, Spread::unknown(self.rows, &column.ty))));
        self
    }

    pub fn spread(&self, expr: &Expr) -> Spread {
        let unknown = Spread::unknown(self.rows, &expr.ty);
        if let Some(id) = expr.as_column() {
            return self.columns.get(&id).copied().unwrap_or(unknown);
        }
        // A function has no more values than its arguments have combinations.
        let args: Vec<_> = expr.args.iter().map(|arg| self.spread(arg)).collect();
        let combinations = |count: fn(&Spread) -> f64| args.iter().map(count).product::<f64>();
        Spread {
            distinct: combinations(|arg| arg.distinct).min(unknown.distinct),
            domain: combinations(|arg| arg.domain).min(self.unfiltered_rows.max(1.0)),
            is_total: args.iter().any(|arg| arg.is_total),
            ..unknown
        }
    }

    fn projected(&self, columns: &[(Column, Expr)]) -> Estimate {
        Estimate { columns: columns.iter().map(|(column, expr)| (column.id, self.spread(expr))).collect(), ..*self }
    }

    pub fn grouped(&self, keys: &[(Column, Expr)], aggregates: &[(Column, AggregateCall)]) -> Estimate {
        let mut groups = self.projected(keys);
        let spreads: Vec<_> = keys.iter().map(|(key, _)| groups.columns[&key.id]).collect();
        groups.rows = spreads.iter().map(|key| key.distinct).product::<f64>().min(self.rows).max(1.0);
        groups.unfiltered_rows = spreads.iter().map(|key| key.domain).product::<f64>().min(self.unfiltered_rows);
        let key_width = spreads.iter().map(|key| key.width).sum();
        groups.add_work(self.rows * cost::grouping(groups.rows, key_width, aggregates.len()));
        let total = |column: &Column| Spread { is_total: true, ..Spread::unknown(groups.rows, &column.ty) };
        let totals: Vec<_> = aggregates.iter().map(|(column, _)| (column.id, total(column))).collect();
        groups.columns.extend(totals);
        groups
    }

    pub fn work_if_held(&self) -> f64 {
        self.work + self.rows * self.columns.values().map(|spread| spread.width).sum::<f64>()
    }

    /// Adds work that is done for each row, and so is spared by any filter that reaches a scan.
    fn add_work(&mut self, work: f64) {
        self.work += work;
        self.columns.values_mut().filter(|spread| spread.reach > 0.0).for_each(|spread| spread.reach += work);
    }

    fn out_of_reach(mut self) -> Estimate {
        self.columns.values_mut().for_each(|spread| spread.reach = 0.0);
        self
    }

    /// With `rows` of the rows left, drawn at random.
    pub fn thinned_to(mut self, rows: f64) -> Estimate {
        let dropped = 1.0 - (rows / self.rows.max(1.0)).min(1.0);
        for spread in self.columns.values_mut() {
            let survives = 1.0 - dropped.powf((self.rows / spread.distinct).max(1.0));
            spread.distinct = (spread.distinct * survives).min(rows).max(1.0);
        }
        self.rows = rows;
        self
    }
}

/// The spread of two columns, one after the other.
fn stacked(a: Spread, b: Spread) -> Spread {
    Spread {
        distinct: a.distinct.max(b.distinct),
        domain: a.domain.max(b.domain),
        is_guess: a.is_guess || b.is_guess,
        bounds: a.bounds.zip(b.bounds).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))),
        reach: a.reach + b.reach,
        ..a
    }
}
