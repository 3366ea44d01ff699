//! Plans as text: an indented tree with one node a line.

mod codegen;
mod graph;

use std::fmt::Write;
use std::sync::Arc;

use dunnart_expr::{AggregateCall, ColumnId, Expr, Kind};
use dunnart_vector::DataType;
use foldhash::HashMap;

use crate::exprs::compare;
use crate::{AsOf, Column, Explode, Host, HostMode, Join, JoinKey, JoinKind, Plan, Query, Side, SortKey, Window};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainMode {
    Text,
    /// For Graphviz, with estimated rows.
    Graph,
    /// The fused stages, each with the kernels that it runs.
    Codegen,
}

/// As [`explain`], in any mode.
pub fn explain_as(query: &Query, mode: ExplainMode, note: &dyn Fn(&Plan) -> Option<String>) -> String {
    match mode {
        ExplainMode::Text => explain(query, note),
        ExplainMode::Graph => graph::graph(query, &Printer::new(query, note)),
        ExplainMode::Codegen => codegen::codegen(query, &Printer::new(query, note)),
    }
}

/// Prints the shared subplans, then the query. What `note` says of a node goes at the end of its line.
pub fn explain(query: &Query, note: &dyn Fn(&Plan) -> Option<String>) -> String {
    let mut printer = Printer::new(query, note);
    for (index, shared) in query.shared.iter().enumerate() {
        let _ = writeln!(printer.text, "Share ${}", index + 1);
        printer.tree(shared, 1);
    }
    printer.tree(&query.plan, 0);
    printer.text.pop();
    printer.text
}

/// Gives each column a name of its own: the second one called `id` becomes `id#2`.
fn name_columns(query: &Query) -> HashMap<ColumnId, String> {
    let mut columns = Vec::new();
    for node in query.nodes() {
        // A computed column goes by the name under which the user gets it.
        let given = |column: &Column| query.output.iter().find(|given| given.id == column.id);
        let is_computed = !matches!(node, Plan::Scan(_));
        node.each_own_column(&mut |column| columns.push(given(column).filter(|_| is_computed).unwrap_or(column)));
    }
    // Ids follow the order of the query's text, which the order of joins does not.
    columns.reverse();
    columns.sort_by_key(|column| column.id);
    columns.dedup_by_key(|column| column.id);
    let mut uses: HashMap<Arc<str>, usize> = HashMap::default();
    let mut name = |column: &Column| match uses.entry(column.name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
        1 => column.name.to_string(),
        nth => format!("{}#{nth}", column.name),
    };
    columns.into_iter().map(|column| (column.id, name(column))).collect()
}

struct Printer<'a> {
    names: HashMap<ColumnId, String>,
    note: &'a dyn Fn(&Plan) -> Option<String>,
    text: String,
}

impl<'a> Printer<'a> {
    fn new(query: &Query, note: &'a dyn Fn(&Plan) -> Option<String>) -> Self {
        Self { names: name_columns(query), note, text: String::new() }
    }

    fn line(&self, plan: &Plan) -> String {
        self.node(plan) + &(self.note)(plan).map(|note| format!("  ({note})")).unwrap_or_default()
    }

    fn tree(&mut self, plan: &Plan, depth: usize) {
        let line = self.line(plan);
        let _ = writeln!(self.text, "{}{line}", "  ".repeat(depth));
        for input in plan.inputs() {
            self.tree(input, depth + 1);
        }
    }

    fn node(&self, plan: &Plan) -> String {
        let names = |columns: &[Column]| list(columns, |column| self.name(column.id));
        match plan {
            Plan::Scan(scan) => {
                let columns = list(&scan.columns, |(column, _)| self.name(column.id) + &members(&column.ty));
                format!("Scan {} {columns}{}", scan.name, self.clause(" where ", &scan.predicate))
            }
            Plan::Values { columns, rows } => format!("Values {} rows={}", names(columns), rows.len()),
            Plan::Filter { predicate, .. } => self.clause("Filter ", predicate),
            Plan::Project { columns, .. } => format!("Project {}", self.definitions(columns)),
            Plan::Join(join) => self.join(join),
            Plan::AsOf(join) => self.as_of(join),
            Plan::Explode(explode) => self.explode(explode),
            Plan::Host(host) => self.host(host),
            Plan::Aggregate { keys, aggregates, .. } => self.aggregate(keys, aggregates),
            Plan::Sort { keys, top: None, .. } => format!("Sort {}", self.order(keys)),
            Plan::Sort { keys, top: Some(k), .. } => format!("TopK k={k} {}", self.order(keys)),
            Plan::Limit { skip, fetch, .. } => {
                let skip = if *skip > 0 { format!(" skip={skip}") } else { String::new() };
                format!("Limit{skip}{}", fetch.map(|fetch| format!(" fetch={fetch}")).unwrap_or_default())
            }
            Plan::Window(window) => self.window(window),
            Plan::Position { column, .. } => format!("Position {}", self.name(column.id)),
            Plan::Ascending { key, .. } => format!("Ascending {}", self.expr(key)),
            Plan::GroupingSets(grouping) => {
                let sets = list(&grouping.sets, |set| list(set, |&key| self.name(grouping.keys[key].0.id)));
                format!("{} in sets {sets}", self.aggregate(&grouping.keys, &grouping.aggregates))
            }
            Plan::Recursive(recursive) => {
                let distinct = if recursive.distinct { " distinct" } else { "" };
                let enough = recursive.enough.map(|rows| format!(" enough={rows}")).unwrap_or_default();
                format!("Recursive{distinct}{enough} {}", names(&recursive.columns))
            }
            Plan::Previous { columns, .. } => format!("Previous {}", names(columns)),
            Plan::Union { columns, .. } => format!("Union {}", names(columns)),
            Plan::Shared { index, columns } => {
                format!("Read ${} {}", index + 1, list(columns, |(column, _)| self.name(column.id)))
            }
        }
    }

    fn aggregate(&self, keys: &[(Column, Expr)], aggregates: &[(Column, AggregateCall)]) -> String {
        let calls = list(aggregates, |(column, call)| self.definition(column, call.display(&|id| self.name(id))));
        format!("Aggregate{}{}", unless_empty(" ", calls), unless_empty(" by ", self.definitions(keys)))
    }

    fn window(&self, window: &Window) -> String {
        let calls = list(&window.calls, |(column, call)| self.definition(column, call.display(&|id| self.name(id))));
        let partition = unless_empty(" within ", list(&window.partition, |key| self.expr(key)));
        let top = window.top.map(|top| format!(" top={top}")).unwrap_or_default();
        format!("Window {calls}{partition}{}{top}", unless_empty(" by ", self.order(&window.order)))
    }

    fn join(&self, join: &Join) -> String {
        let kind = match &join.kind {
            JoinKind::Inner => "inner".to_owned(),
            JoinKind::Left => "left".to_owned(),
            JoinKind::Full => "full".to_owned(),
            JoinKind::Semi => "semi".to_owned(),
            JoinKind::Anti => "anti".to_owned(),
            JoinKind::Single => "single".to_owned(),
            JoinKind::Mark(mark) => format!("mark({})", self.name(mark.id)),
            JoinKind::MarkIn(mark) => format!("mark-in({})", self.name(mark.id)),
        };
        let keys = self.keys(&join.keys);
        let build = if join.build == Side::Left { "left" } else { "right" };
        format!("Join {kind}{keys} build={build}{}", self.clause(" where ", &join.predicate))
    }

    fn as_of(&self, join: &AsOf) -> String {
        let kind = if join.keep_unmatched { "left" } else { "inner" };
        let nearest = compare(join.comparison, join.left_time.clone(), join.right_time.clone());
        format!("AsOf {kind}{} nearest {}", self.keys(&join.keys), self.expr(&nearest))
    }

    fn explode(&self, explode: &Explode) -> String {
        let outer = if explode.outer { "outer " } else { "" };
        let element = format!("{} AS {}", self.expr(&explode.list), self.name(explode.element.id));
        let position = explode.position.as_ref().map(|column| format!(" AT {}", self.name(column.id)));
        format!(
            "Explode {outer}{element}{}{}",
            position.unwrap_or_default(),
            self.clause(" where ", &explode.predicate)
        )
    }

    fn host(&self, host: &Host) -> String {
        let verb = match host.mode {
            HostMode::Append => "Call",
            HostMode::Transform => "Transform",
            HostMode::Stateful if host.inputs.is_empty() => "Pull",
            HostMode::Stateful => "Execute",
        };
        let args: String =
            host.inputs.iter().map(|(_, args)| format!(" {}", list(args, |arg| self.expr(arg)))).collect();
        format!("{verb} {}{args} giving {}", host.function.name(), list(&host.columns, |column| self.name(column.id)))
    }

    fn keys(&self, keys: &[JoinKey]) -> String {
        unless_empty(" on ", list(keys, |key| self.expr(&key.clone().into_test())))
    }

    /// Nothing for an empty `predicate`.
    fn clause(&self, opening: &str, predicate: &[Expr]) -> String {
        match predicate {
            [] => String::new(),
            [only] => format!("{opening}{}", self.expr(only)),
            _ => {
                let all = Expr::new(Kind::And, predicate.to_vec(), predicate[0].ty.clone());
                format!("{opening}{}", self.expr(&all))
            }
        }
    }

    fn order(&self, keys: &[SortKey]) -> String {
        list(keys, |key| {
            let direction = if key.descending { " DESC" } else { "" };
            format!("{}{direction}{}", self.expr(&key.expr), if key.nulls_first { " NULLS FIRST" } else { "" })
        })
    }

    fn definitions(&self, columns: &[(Column, Expr)]) -> String {
        list(columns, |(column, expr)| self.definition(column, self.expr(expr)))
    }

    fn definition(&self, column: &Column, value: String) -> String {
        let name = self.name(column.id);
        if name == value { name } else { format!("{value} AS {name}") }
    }

    fn expr(&self, expr: &Expr) -> String {
        expr.display(&|id| self.name(id))
    }

    fn name(&self, id: ColumnId) -> String {
        self.names.get(&id).cloned().unwrap_or_else(|| format!("#{}", id.0))
    }
}

/// The members of the structs within a type, such as `{price, tags{name}}`.
fn members(ty: &DataType) -> String {
    match ty {
        DataType::List(element) => members(element),
        DataType::Struct(fields) => {
            let each: Vec<_> = fields.iter().map(|field| format!("{}{}", field.name, members(&field.ty))).collect();
            format!("{{{}}}", each.join(", "))
        }
        _ => String::new(),
    }
}

fn unless_empty(opening: &str, list: String) -> String {
    if list == "[]" { String::new() } else { format!("{opening}{list}") }
}

fn list<T>(items: &[T], print: impl Fn(&T) -> String) -> String {
    format!("[{}]", items.iter().map(print).collect::<Vec<_>>().join(", "))
}
