//! From API plans to steps. Whatever SQL can say, a step holds as SQL syntax.

mod expr;
mod methods;
mod order;
mod over;
mod series;
pub mod wire;

use dunnart_expr::Expr;
use dunnart_vector::{Code, Error, Result};
use sqlparser::ast;

use self::expr::Translator;
pub use self::methods::{JoinAsof, Nearest, Pivot, Transform, Unpivot};
use self::methods::{Pair, each_once, pairs};
pub use self::order::Order;
pub use self::over::Contents;
pub use self::series::{Pattern, Shift, Windowed};
use self::wire::{How, Interpolated, JoinSide, KeyOrder, Node, NodeId, SampleSize, Subtotals};
use crate::limits::with_stack;
use crate::parse::{self, Sql, exact};
use crate::refuse::invalid;
use crate::request::Body;
use crate::{FileSource, RemoteTable};

#[derive(Debug)]
pub struct Step {
    pub operation: Operation,
    pub inputs: Vec<NodeId>,
    /// The literals of its expressions, which the syntax holds as placeholders.
    pub params: Vec<Expr>,
    /// How often later steps read it.
    pub readers: usize,
    pub order: Order,
}

#[derive(Debug)]
pub enum Operation {
    /// The inputs of its step are the streams within it.
    Sql(Box<Sql>),
    Table(String),
    Files(FileSource),
    Dataset(u32),
    Remote(RemoteTable),
    Border,
    Position(String),
    Select(Box<Select>),
    WithColumns(Vec<(String, ast::Expr)>),
    Drop(Vec<String>),
    Rename(Vec<(String, String)>),
    Join(Box<Join>),
    JoinAsof(Box<JoinAsof>),
    Nearest(Nearest),
    Transform(Transform),
    Sample {
        size: SampleSize,
        seed: Option<u32>,
    },
    Pivot(Box<Pivot>),
    Unpivot(Unpivot),
    Describe,
    Quantiles {
        columns: Vec<String>,
        quantiles: Vec<f64>,
    },
    Limit {
        skip: u64,
        fetch: Option<u64>,
    },
    Union,
    Intersect {
        all: bool,
    },
    Except {
        all: bool,
    },
    AssertSorted(String),
    Shift(Box<Shift>),
    Windowed(Box<Windowed>),
    Pattern(Box<Pattern>),
}

/// A `SELECT` from the step's input.
#[derive(Debug, Default)]
pub struct Select {
    /// `None` keeps every column.
    pub items: Option<Vec<ast::SelectItem>>,
    pub filter: Option<ast::Expr>,
    pub group_by: Option<Vec<ast::Expr>>,
    pub distinct: bool,
    pub order_by: Option<ast::OrderBy>,
}

#[derive(Debug)]
pub struct Join {
    pub how: How,
    pub keys: Vec<Pair>,
    pub condition: Option<ast::Expr>,
    pub suffix: String,
    pub maintained: Option<JoinSide>,
}

pub fn translate(plan: wire::Plan) -> Result<Vec<Step>> {
    let wire::Plan { nodes, exprs } = plan;
    if nodes.is_empty() {
        return Err(bad_argument("the plan has no steps"));
    }
    with_stack(exprs.len(), || {
        let mut translator = Translator::new(&exprs);
        let mut steps: Vec<Step> = Vec::with_capacity(nodes.len());
        for (index, node) in nodes.into_iter().enumerate() {
            let order = Order::after(&node, &translator);
            let (operation, inputs) = operation(node, &mut translator).map_err(|error| error.in_step(index))?;
            for &input in &inputs {
                let misplaced = || bad_argument("a step reads one that is not before it").in_step(index);
                steps.get_mut(input).ok_or_else(misplaced)?.readers += 1;
            }
            steps.push(Step { operation, inputs, params: translator.take_params(), readers: 0, order });
        }
        Ok(steps)
    })
}

fn bad_argument(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgument, message)
}

fn operation(node: Node, translator: &mut Translator) -> Result<(Operation, Vec<NodeId>)> {
    let select = |input, select| (Operation::Select(Box::new(select)), vec![input]);
    let filter = |input, predicate| select(input, Select { filter: Some(predicate), ..Select::default() });
    Ok(match node {
        Node::Sql { text, params } => (one_query(parse::script(&text, &params)?)?, Vec::new()),
        Node::Template { parts, values } => {
            let stream = |value: &Interpolated| if let Interpolated::Stream(node) = value { Some(*node) } else { None };
            (one_query(parse::template::statements(&parts, &values)?)?, values.iter().filter_map(stream).collect())
        }
        Node::Table { name } => (Operation::Table(name), Vec::new()),
        Node::ReadFiles { source } => (Operation::Files(source), Vec::new()),
        Node::Dataset { id } => (Operation::Dataset(id), Vec::new()),
        Node::Remote(table) => (Operation::Remote(table), Vec::new()),
        Node::Border { input } => (Operation::Border, vec![input]),
        Node::Position { input, name } => (Operation::Position(name), vec![input]),
        Node::Filter { input, predicate } => filter(input, translator.expr(predicate)?),
        Node::FilterSql { input, text } => filter(input, parse::expression(&text)?),
        Node::Select { input, columns } => {
            let items = columns.into_iter().map(|id| translator.item(id)).collect::<Result<_>>()?;
            select(input, Select { items: Some(items), ..Select::default() })
        }
        Node::Drop { input, columns } => (Operation::Drop(columns), vec![input]),
        Node::Rename { input, names } => (Operation::Rename(names), vec![input]),
        Node::WithColumns { input, columns, monotone: _ } => {
            (Operation::WithColumns(translator.named(columns)?), vec![input])
        }
        Node::WithColumnsSql { input, text } => (Operation::WithColumns(aliased_list(&text)?), vec![input]),
        Node::Join { left, right, how, left_on, right_on, condition, suffix, maintained } => {
            let keys = join_keys(how, left_on, right_on, condition.is_some())?;
            let condition = condition.map(|id| translator.expr(id)).transpose()?;
            (Operation::Join(Box::new(Join { how, keys, condition, suffix, maintained })), vec![left, right])
        }
        Node::JoinAsof { left, right, left_on, right_on, left_by, right_by, comparison, keep_unmatched, suffix } => {
            let (keys, comparison) = (pairs("By", left_by, right_by)?, methods::asof_comparison(&comparison)?);
            let join = JoinAsof { keys, times: (left_on, right_on), comparison, keep_unmatched, suffix };
            (Operation::JoinAsof(Box::new(join)), vec![left, right])
        }
        Node::Nearest { left, probe, left_vector, probe_vector, k, suffix } => (
            Operation::Nearest(Nearest { vectors: (left_vector, probe_vector), k: k.get(), suffix }),
            vec![left, probe],
        ),
        Node::Host { id, inputs, schema, stateful } => {
            let nodes = inputs.iter().map(|input| input.node).collect();
            (Operation::Transform(Transform::new(id, inputs, schema, stateful)?), nodes)
        }
        // No size of batch is promised, so the whole input may be one, and its partial aggregates the whole ones.
        Node::TransformSql { input, text, keys } => {
            let grouped = aggregation(&keys, aliased_list(&text)?, &[], None)?;
            select(input, if keys.is_empty() { Select { group_by: None, ..grouped } } else { grouped })
        }
        Node::Sample { input, size, seed } => {
            (Operation::Sample { size: methods::sample_size(size)?, seed }, vec![input])
        }
        Node::Pivot { input, on, keys, cell } => {
            (Operation::Pivot(Box::new(Pivot { on, keys, cell: translator.expr(cell)? })), vec![input])
        }
        Node::Unpivot { input, columns, name, value, keep_nulls } => {
            each_once("unpivot", &columns)?;
            (Operation::Unpivot(Unpivot { columns, name, value, keep_nulls }), vec![input])
        }
        Node::Describe { input } => (Operation::Describe, vec![input]),
        Node::Quantiles { input, columns, quantiles } => {
            each_once("approximateQuantile", &columns)?;
            (Operation::Quantiles { columns, quantiles: methods::quantiles(quantiles)? }, vec![input])
        }
        Node::Agg { input, keys, aggregates, order_by, subtotals } => {
            select(input, aggregation(&keys, translator.named(aggregates)?, &order_by, subtotals)?)
        }
        Node::AggSql { input, keys, text, order_by, subtotals } => {
            select(input, aggregation(&keys, aliased_list(&text)?, &order_by, subtotals)?)
        }
        Node::Distinct { input, keys } => {
            let items = keys.map(|keys| keys.iter().map(|key| ast::SelectItem::UnnamedExpr(column(key))).collect());
            select(input, Select { items, distinct: true, ..Select::default() })
        }
        Node::OrderBy { input, keys } => {
            select(input, Select { order_by: Some(order(translator.sort_keys(&keys)?)), ..Select::default() })
        }
        Node::Limit { input, skip, fetch } => (Operation::Limit { skip, fetch }, vec![input]),
        Node::Union { inputs } if inputs.is_empty() => return Err(bad_argument("a union needs an input")),
        Node::Union { inputs } => (Operation::Union, inputs),
        Node::Intersect { input, other, all } => (Operation::Intersect { all }, vec![input, other]),
        Node::Except { input, other, all } => (Operation::Except { all }, vec![input, other]),
        Node::AssertSorted { input, key } => (Operation::AssertSorted(key), vec![input]),
        Node::Shift(shift @ wire::Shift { input, .. }) => (Operation::Shift(Box::new(Shift::new(shift)?)), vec![input]),
        Node::Windowed(windowed @ wire::Windowed { input, .. }) => {
            (Operation::Windowed(Box::new(Windowed::new(windowed, translator)?)), vec![input])
        }
        Node::Pattern(pattern @ wire::Pattern { input, .. }) => {
            (Operation::Pattern(Box::new(Pattern::new(pattern, translator)?)), vec![input])
        }
        Node::Count { input } => {
            select(input, aggregation(&[], vec![("count".to_owned(), expr::call("count", Vec::new()))], &[], None)?)
        }
    })
}

fn one_query(statements: Vec<Body>) -> Result<Operation> {
    let hint = "run statements with `await ctx.execute(sql)`";
    match <[Body; 1]>::try_from(statements) {
        Ok([Body::Sql(sql)]) if matches!(sql.statement, ast::Statement::Query(_) | ast::Statement::Explain { .. }) => {
            Ok(Operation::Sql(sql))
        }
        Ok(_) => Err(invalid("ctx.sql takes a query: this statement goes to ctx.execute").with_hint(hint)),
        Err(all) => Err(invalid(format!("ctx.sql takes one query, not {} statements", all.len())).with_hint(hint)),
    }
}

fn column(name: &str) -> ast::Expr {
    ast::Expr::Identifier(exact(name))
}

fn aliased_list(text: &str) -> Result<Vec<(String, ast::Expr)>> {
    let aliased = |item| match item {
        ast::SelectItem::ExprWithAlias { expr, alias } => Ok((alias.value, expr)),
        item => {
            let error = invalid(format!("{item} needs an alias")).with_hint(format!("write: {item} AS name"));
            Err(parse::locate(error, &item))
        }
    };
    parse::select_list(text)?.into_iter().map(aliased).collect()
}

fn join_keys(how: How, left: Vec<String>, right: Vec<String>, has_condition: bool) -> Result<Vec<Pair>> {
    let keys = pairs("On", left, right)?;
    match (how == How::Cross, keys.is_empty() && !has_condition) {
        (true, false) => Err(bad_argument("a cross join takes no keys")),
        (false, true) => Err(bad_argument("a join needs `on`, or `leftOn` and `rightOn`")),
        _ => Ok(keys),
    }
}

fn aggregation(
    keys: &[String],
    aggregates: Vec<(String, ast::Expr)>,
    order_by: &[KeyOrder],
    subtotals: Option<Subtotals>,
) -> Result<Select> {
    if let Some(KeyOrder { name, .. }) = order_by.iter().find(|order| !keys.contains(&order.name)) {
        let error = bad_argument(format!("orderBy names {name:?}, which is not a key of the groups"));
        return Err(error.with_nearest(name, keys.iter().map(String::as_str)));
    }
    let named = keys.iter().map(|key| (key.clone(), column(key))).chain(aggregates);
    let each = || keys.iter().map(|key| vec![column(key)]).collect();
    Ok(Select {
        items: Some(aliased(named)),
        group_by: Some(match subtotals {
            None => keys.iter().map(|key| column(key)).collect(),
            Some(Subtotals::Rollup) => vec![ast::Expr::Rollup(each())],
            Some(Subtotals::Cube) => vec![ast::Expr::Cube(each())],
        }),
        order_by: Some(order(order_by.iter().map(|key| sort_key(column(&key.name), key.descending, false)).collect())),
        ..Select::default()
    })
}

fn aliased(named: impl Iterator<Item = (String, ast::Expr)>) -> Vec<ast::SelectItem> {
    named.map(|(name, expr)| ast::SelectItem::ExprWithAlias { expr, alias: exact(&name) }).collect()
}

fn sort_key(expr: ast::Expr, descending: bool, nulls_first: bool) -> ast::OrderByExpr {
    let sort = descending.then_some(ast::OrderBySort::Desc);
    ast::OrderByExpr { expr, options: ast::OrderByOptions { sort, nulls_first: Some(nulls_first) }, with_fill: None }
}

fn order(keys: Vec<ast::OrderByExpr>) -> ast::OrderBy {
    ast::OrderBy { kind: ast::OrderByKind::Expressions(keys), interpolate: None }
}
