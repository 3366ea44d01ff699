//! From syntax to plans: names become column ids, and expressions get their types.

mod aggregate;
mod asof;
mod attachment;
mod block;
mod call;
mod columns;
mod cte;
mod expr;
mod formula;
mod from;
mod generation;
mod generator;
mod grouping;
mod grouping_sets;
mod host;
mod insert;
mod inspect;
mod join;
mod label;
mod lambda;
mod lateral;
mod name_index;
mod nearest;
mod operator;
mod order;
mod ordered;
mod pattern;
mod pivot;
mod places;
mod query;
mod question;
mod recipes;
mod relation;
mod remote;
mod scope;
mod select;
mod set;
mod share;
mod star;
mod statement;
mod steps;
mod subquery;
mod table_function;
mod ticks;
mod time_windows;
mod types;
mod unpivot;
mod view;
mod window;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_plan::{Column, ColumnIds, Plan, Query};
use dunnart_vector::{DataType, Result};

pub use self::call::is_built_in;
use self::cte::Cte;
pub use self::insert::insert_targets;
pub use self::lambda::takes_lambda;
use self::scope::Frame;
use self::share::Slot;
pub use self::types::{parse_fields, parse_type};
use crate::limits::Meter;
use crate::request::Body;
use crate::write::Outline;
use crate::{Catalog, Request, Statement, TableName, Target};

pub fn request(request: &Request, catalog: &dyn Catalog) -> Result<Statement> {
    bind(request, catalog, &mut State::default())
}

/// Also notes what the SQL for `target` has to tell, but a plan does not.
pub fn for_sql(request: &Request, catalog: &dyn Catalog, target: &Target) -> Result<(Statement, Outline)> {
    let mut state = State { target: Some(Arc::new(target.clone())), ..State::default() };
    Ok((bind(request, catalog, &mut state)?, state.outline))
}

fn bind(request: &Request, catalog: &dyn Catalog, state: &mut State) -> Result<Statement> {
    let mut binder = Binder::new(catalog, state);
    let bound = match request.body() {
        Body::Sql(sql) => binder.statement(sql),
        Body::Unload(sql, target) => binder.unload(sql, target),
        Body::Load(load) => binder.load(load),
        Body::Steps(steps) => binder.api_statement(steps),
    };
    state.question.take().map_or(bound, |question| Ok(Statement::Question(question)))
}

/// Binds one request. An error ends the binding, so nothing is restored on the way out.
struct Binder<'a> {
    catalog: &'a dyn Catalog,
    state: &'a mut State,
    params: &'a [Expr],
    /// The streams within the template at hand.
    streams: Vec<Slot>,
    /// The queries that enclose the syntax at hand, outermost first.
    frames: Vec<Frame<'a>>,
    /// The CTEs in sight, outermost first.
    ctes: Vec<Cte<'a>>,
    /// The view whose definition is at hand.
    view: Option<&'a TableName>,
}

/// What a request shares with the registered streams that it reads.
#[derive(Default)]
struct State {
    ids: ColumnIds,
    meter: Meter,
    /// The plans of the slots. Each reads only those before it.
    slots: Vec<Plan>,
    /// By name in lower case.
    bound_streams: HashMap<String, Slot>,
    /// The sources that can be read only once, by their ids.
    bound_sources: HashMap<u32, Slot>,
    /// The streams being bound, outermost first and in lower case.
    open_streams: Vec<String>,
    /// How many questions have come up.
    questions: usize,
    /// The one that has ended the binding.
    question: Option<Query>,
    /// Set if the plan is to be written as SQL.
    target: Option<Arc<Target>>,
    outline: Outline,
    /// The slots that end the steps of a pipeline.
    step_slots: HashSet<usize>,
}

impl<'a> Binder<'a> {
    fn new(catalog: &'a dyn Catalog, state: &'a mut State) -> Self {
        Self { catalog, state, params: &[], streams: Vec::new(), frames: Vec::new(), ctes: Vec::new(), view: None }
    }

    fn column(&mut self, name: impl Into<Arc<str>>, ty: DataType) -> Column {
        self.state.ids.column(name, ty)
    }

    /// Runs `bind` as one more level of nesting.
    fn nested<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.state.meter.descend()?;
        let bound = bind(self)?;
        self.state.meter.ascend();
        Ok(bound)
    }

    /// Clones `expr`, and counts the clone: copies of copies grow exponentially.
    fn copy(&mut self, expr: &Expr) -> Result<Expr> {
        self.state.meter.charge(expr.walk().count())?;
        Ok(expr.clone())
    }
}
