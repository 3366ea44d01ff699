//! Building, walking and rewriting plans.

use dunnart_expr::{AggregateCall, ColumnId, Comparison, Expr, Kind, WindowCall};
use dunnart_vector::{DataType, Field};

use crate::{Column, ColumnIds, Explode, HostMode, Join, JoinKey, JoinKind, Plan, Query, Scan, Side, SortKey, Window};

impl Plan {
    /// One row of no columns.
    pub fn one_row() -> Plan {
        Plan::Values { columns: Vec::new(), rows: vec![Vec::new()] }
    }

    pub fn join(kind: JoinKind, left: Plan, right: Plan, predicate: Vec<Expr>) -> Plan {
        Join { kind, left, right, keys: Vec::new(), predicate, build: Side::Right }.into()
    }

    /// Adds no node for an empty `predicate`.
    pub fn filter(self, predicate: Vec<Expr>) -> Plan {
        if predicate.is_empty() { self } else { Plan::Filter { input: Box::new(self), predicate } }
    }

    pub fn project(self, columns: Vec<(Column, Expr)>) -> Plan {
        Plan::Project { input: Box::new(self), columns }
    }

    pub fn sort(self, keys: Vec<SortKey>) -> Plan {
        Plan::Sort { input: Box::new(self), keys, top: None }
    }

    /// Adds `column`, which counts from one the rows with equal `partition` values.
    pub fn number(self, column: Column, partition: Vec<Expr>, order: Vec<SortKey>) -> Plan {
        Window { input: self, partition, order, calls: vec![(column, WindowCall::row_number())], top: None }.into()
    }

    /// Keeps every column and adds these.
    pub fn extend(self, added: Vec<(Column, Expr)>) -> Plan {
        if added.is_empty() {
            return self;
        }
        let columns = self.columns().into_iter().map(Column::passed).chain(added).collect();
        self.project(columns)
    }

    /// The columns that the node gives.
    pub fn columns(&self) -> Vec<Column> {
        let mut columns = Vec::new();
        self.each_column(&mut |column| columns.push(column.clone()));
        columns
    }

    pub(crate) fn each_column<'a>(&'a self, visit: &mut dyn FnMut(&'a Column)) {
        match self {
            Plan::Filter { input, .. }
            | Plan::Sort { input, .. }
            | Plan::Limit { input, .. }
            | Plan::Position { input, .. }
            | Plan::Ascending { input, .. } => input.each_column(visit),
            Plan::Window(window) => window.input.each_column(visit),
            Plan::Join(join) => {
                join.left.each_column(visit);
                if join.kind.gives_right() {
                    join.right.each_column(visit);
                }
            }
            Plan::AsOf(join) => [&join.left, &join.right].into_iter().for_each(|side| side.each_column(visit)),
            Plan::Explode(explode) => explode.input.each_column(visit),
            Plan::Host(host) if host.mode == HostMode::Append => host.inputs[0].0.each_column(visit),
            _ => {}
        }
        self.each_own_column(visit);
    }

    /// Visits the columns that the node itself lists.
    pub fn each_own_column<'a>(&'a self, visit: &mut dyn FnMut(&'a Column)) {
        match self {
            Plan::Scan(scan) => scan.columns.iter().for_each(|(column, _)| visit(column)),
            Plan::Values { columns, .. } | Plan::Union { columns, .. } | Plan::Previous { columns, .. } => {
                columns.iter().for_each(visit)
            }
            Plan::Project { columns, .. } => columns.iter().for_each(|(column, _)| visit(column)),
            Plan::Shared { columns, .. } => columns.iter().for_each(|(column, _)| visit(column)),
            Plan::Aggregate { keys, aggregates, .. } => {
                keys.iter().for_each(|(column, _)| visit(column));
                aggregates.iter().for_each(|(column, _)| visit(column));
            }
            Plan::Join(join) => join.kind.mark().into_iter().for_each(visit),
            Plan::GroupingSets(grouping) => {
                grouping.keys.iter().for_each(|(column, _)| visit(column));
                visit(&grouping.set);
                grouping.aggregates.iter().for_each(|(column, _)| visit(column));
            }
            Plan::Window(window) => window.calls.iter().for_each(|(column, _)| visit(column)),
            Plan::Position { column, .. } => visit(column),
            Plan::Recursive(recursive) => recursive.columns.iter().for_each(visit),
            Plan::Explode(explode) => explode.made().for_each(visit),
            Plan::Host(host) => host.columns.iter().for_each(visit),
            Plan::Filter { .. } | Plan::AsOf(_) | Plan::Sort { .. } | Plan::Limit { .. } | Plan::Ascending { .. } => {}
        }
    }

    pub fn inputs(&self) -> Vec<&Plan> {
        match self {
            Plan::Scan(_) | Plan::Values { .. } | Plan::Shared { .. } | Plan::Previous { .. } => Vec::new(),
            Plan::Filter { input, .. }
            | Plan::Project { input, .. }
            | Plan::Aggregate { input, .. }
            | Plan::Sort { input, .. }
            | Plan::Limit { input, .. }
            | Plan::Position { input, .. }
            | Plan::Ascending { input, .. } => vec![input],
            Plan::Window(window) => vec![&window.input],
            Plan::GroupingSets(grouping) => vec![&grouping.input],
            Plan::Recursive(recursive) => vec![&recursive.seed.0, &recursive.step.0],
            Plan::Join(join) => vec![&join.left, &join.right],
            Plan::AsOf(join) => vec![&join.left, &join.right],
            Plan::Explode(explode) => vec![&explode.input],
            Plan::Host(host) => host.inputs.iter().map(|(input, _)| input).collect(),
            Plan::Union { inputs, .. } => inputs.iter().map(|(input, _)| input).collect(),
        }
    }

    pub fn inputs_mut(&mut self) -> Vec<&mut Plan> {
        match self {
            Plan::Scan(_) | Plan::Values { .. } | Plan::Shared { .. } | Plan::Previous { .. } => Vec::new(),
            Plan::Filter { input, .. }
            | Plan::Project { input, .. }
            | Plan::Aggregate { input, .. }
            | Plan::Sort { input, .. }
            | Plan::Limit { input, .. }
            | Plan::Position { input, .. }
            | Plan::Ascending { input, .. } => vec![input],
            Plan::Window(window) => vec![&mut window.input],
            Plan::GroupingSets(grouping) => vec![&mut grouping.input],
            Plan::Recursive(recursive) => vec![&mut recursive.seed.0, &mut recursive.step.0],
            Plan::Join(join) => vec![&mut join.left, &mut join.right],
            Plan::AsOf(join) => vec![&mut join.left, &mut join.right],
            Plan::Explode(explode) => vec![&mut explode.input],
            Plan::Host(host) => host.inputs.iter_mut().map(|(input, _)| input).collect(),
            Plan::Union { inputs, .. } => inputs.iter_mut().map(|(input, _)| input).collect(),
        }
    }

    /// The expressions of this node alone.
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Plan::Scan(scan) => scan.predicate.iter().collect(),
            Plan::Values { rows, .. } => rows.iter().flatten().collect(),
            Plan::Filter { predicate, .. } => predicate.iter().collect(),
            Plan::Project { columns, .. } => columns.iter().map(|(_, expr)| expr).collect(),
            Plan::Join(join) => join.exprs().collect(),
            Plan::AsOf(join) => {
                let keys = join.keys.iter().flat_map(|key| [&key.left, &key.right]);
                keys.chain([&join.left_time, &join.right_time]).collect()
            }
            Plan::Explode(explode) => [&explode.list].into_iter().chain(&explode.predicate).collect(),
            Plan::Host(host) => host.inputs.iter().flat_map(|(_, args)| args).collect(),
            Plan::Aggregate { keys, aggregates, .. } => grouped_exprs(keys, aggregates),
            Plan::GroupingSets(grouping) => grouped_exprs(&grouping.keys, &grouping.aggregates),
            Plan::Sort { keys, .. } => keys.iter().map(|key| &key.expr).collect(),
            Plan::Window(window) => {
                let keys = window.partition.iter().chain(window.order.iter().map(|key| &key.expr));
                keys.chain(window.calls.iter().flat_map(|(_, call)| call.exprs())).collect()
            }
            Plan::Ascending { key, .. } => vec![key],
            Plan::Limit { .. }
            | Plan::Union { .. }
            | Plan::Shared { .. }
            | Plan::Position { .. }
            | Plan::Recursive(_)
            | Plan::Previous { .. } => Vec::new(),
        }
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Plan::Scan(scan) => scan.predicate.iter_mut().collect(),
            Plan::Values { rows, .. } => rows.iter_mut().flatten().collect(),
            Plan::Filter { predicate, .. } => predicate.iter_mut().collect(),
            Plan::Project { columns, .. } => columns.iter_mut().map(|(_, expr)| expr).collect(),
            Plan::Join(join) => join
                .keys
                .iter_mut()
                .flat_map(|key| [&mut key.left, &mut key.right])
                .chain(&mut join.predicate)
                .collect(),
            Plan::AsOf(join) => {
                let keys = join.keys.iter_mut().flat_map(|key| [&mut key.left, &mut key.right]);
                keys.chain([&mut join.left_time, &mut join.right_time]).collect()
            }
            Plan::Explode(explode) => [&mut explode.list].into_iter().chain(&mut explode.predicate).collect(),
            Plan::Host(host) => host.inputs.iter_mut().flat_map(|(_, args)| args).collect(),
            Plan::Aggregate { keys, aggregates, .. } => grouped_exprs_mut(keys, aggregates),
            Plan::GroupingSets(grouping) => grouped_exprs_mut(&mut grouping.keys, &mut grouping.aggregates),
            Plan::Sort { keys, .. } => keys.iter_mut().map(|key| &mut key.expr).collect(),
            Plan::Window(window) => {
                let keys = window.partition.iter_mut().chain(window.order.iter_mut().map(|key| &mut key.expr));
                keys.chain(window.calls.iter_mut().flat_map(|(_, call)| call.exprs_mut())).collect()
            }
            Plan::Ascending { key, .. } => vec![key],
            Plan::Limit { .. }
            | Plan::Union { .. }
            | Plan::Shared { .. }
            | Plan::Position { .. }
            | Plan::Recursive(_)
            | Plan::Previous { .. } => Vec::new(),
        }
    }

    /// The input whose rows this node gives, each once and in order, with more columns beside them.
    pub(crate) fn extended_input(&mut self) -> Option<&mut Plan> {
        match self {
            Plan::AsOf(join) if join.keep_unmatched => Some(&mut join.left),
            Plan::Host(host) if host.mode == HostMode::Append => Some(&mut host.inputs[0].0),
            Plan::Position { input, .. } => Some(input),
            _ => None,
        }
    }

    /// For a node that stacks the rows of its inputs: for each, the ids of the columns that feed its own.
    pub(crate) fn sources_mut(&mut self) -> Vec<&mut Vec<ColumnId>> {
        match self {
            Plan::Union { inputs, .. } => inputs.iter_mut().map(|(_, sources)| sources).collect(),
            Plan::Recursive(recursive) => vec![&mut recursive.seed.1, &mut recursive.step.1],
            _ => Vec::new(),
        }
    }

    /// Whether it only reads rows and works on each alone, so that running it twice costs less than holding them.
    pub fn is_bare(&self) -> bool {
        use Plan::{Filter, Project, Scan, Shared, Values};
        self.walk().all(|node| {
            matches!(node, Scan(_) | Values { .. } | Shared { .. } | Filter { .. } | Project { .. })
                && !node.exprs().into_iter().any(Expr::is_volatile)
        })
    }

    /// Whether it reads the last round of a recursion that lies above it, and so gives other rows each time.
    pub fn reads_previous(&self) -> bool {
        let is_within = |id| self.walk().any(|node| matches!(node, Plan::Recursive(recursive) if recursive.id == id));
        self.walk().any(|node| matches!(node, Plan::Previous { id, .. } if !is_within(*id)))
    }

    /// This node and all beneath it, parents first.
    pub fn walk(&self) -> impl Iterator<Item = &Plan> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let next = stack.pop()?;
            stack.extend(next.inputs().into_iter().rev());
            Some(next)
        })
    }

    pub fn scans(&self) -> impl Iterator<Item = &Scan> {
        self.walk().filter_map(|node| if let Plan::Scan(scan) = node { Some(scan) } else { None })
    }

    /// Visits this node and all beneath it, inputs first.
    pub(crate) fn visit_up(&mut self, visit: &mut dyn FnMut(&mut Plan)) {
        for input in self.inputs_mut() {
            input.visit_up(visit);
        }
        visit(self);
    }

    /// Moves the plan out, and leaves an empty one.
    pub(crate) fn take(&mut self) -> Plan {
        std::mem::replace(self, Plan::Values { columns: Vec::new(), rows: Vec::new() })
    }

    pub(crate) fn replace_with(&mut self, rewrite: impl FnOnce(Plan) -> Plan) {
        *self = rewrite(self.take());
    }
}

impl Query {
    /// Those of the result.
    pub fn fields(&self) -> Vec<Field> {
        self.output.iter().map(Column::field).collect()
    }

    /// Every node of the shared subplans, and then of the query.
    pub fn nodes(&self) -> impl Iterator<Item = &Plan> {
        self.shared.iter().chain([&self.plan]).flat_map(Plan::walk)
    }

    /// Visits every node, inputs first.
    pub(crate) fn rewrite_nodes(&mut self, rewrite: impl Fn(&mut Plan, &mut ColumnIds)) {
        for root in self.shared.iter_mut().chain([&mut self.plan]) {
            root.visit_up(&mut |node| rewrite(node, &mut self.ids));
        }
    }

    /// Drops the shared subplans that nothing reads, and puts each of the rest after those that it reads.
    pub(crate) fn order_shared(&mut self) {
        fn place(plan: &mut Plan, old: &mut [Plan], places: &mut [Option<usize>], new: &mut Vec<Plan>) {
            plan.visit_up(&mut |node| {
                let Plan::Shared { index, .. } = node else { return };
                *index = places[*index].unwrap_or_else(|| {
                    let mut shared = old[*index].take();
                    place(&mut shared, old, places, new);
                    new.push(shared);
                    *places[*index].insert(new.len() - 1)
                });
            });
        }
        let mut old = std::mem::take(&mut self.shared);
        if !old.is_empty() {
            let mut places = vec![None; old.len()];
            place(&mut self.plan, &mut old, &mut places, &mut self.shared);
        }
    }
}

impl From<Join> for Plan {
    fn from(join: Join) -> Plan {
        Plan::Join(Box::new(join))
    }
}

impl From<Window> for Plan {
    fn from(window: Window) -> Plan {
        Plan::Window(Box::new(window))
    }
}

impl Column {
    /// The entry of a projection that passes this column through.
    pub fn passed(self) -> (Column, Expr) {
        let expr = self.expr();
        (self, expr)
    }
}

impl Join {
    pub(crate) fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.keys.iter().flat_map(|key| [&key.left, &key.right]).chain(&self.predicate)
    }

    /// The pairs of columns that are equal in every match, as keys or in the predicate.
    pub(crate) fn equal_columns(&self) -> impl Iterator<Item = (&Expr, &Expr)> {
        let strict_keys = self.keys.iter().filter(|key| !key.nulls_match).map(|key| (&key.left, &key.right));
        let equalities = self.predicate.iter().filter(|conjunct| conjunct.kind == Kind::Compare(Comparison::Eq));
        let pairs = strict_keys.chain(equalities.map(|equality| (&equality.args[0], &equality.args[1])));
        pairs.filter(|(a, b)| a.as_column().and(b.as_column()).is_some())
    }

    /// Moves the keys to the front of the predicate, where rules look for them. The test of an `IN` stays a key.
    pub(crate) fn dissolve_keys(&mut self) {
        let kept = usize::from(matches!(self.kind, JoinKind::MarkIn(_)));
        self.predicate.splice(0..0, self.keys.drain(kept..).map(JoinKey::into_test));
    }
}

impl Explode {
    /// The columns that it adds.
    pub(crate) fn made(&self) -> impl Iterator<Item = &Column> {
        self.position.iter().chain([&self.element])
    }
}

impl JoinKind {
    /// Whether the right side's columns are among the join's.
    pub fn gives_right(&self) -> bool {
        matches!(self, Self::Inner | Self::Left | Self::Full | Self::Single)
    }

    pub fn mark(&self) -> Option<&Column> {
        if let Self::Mark(mark) | Self::MarkIn(mark) = self { Some(mark) } else { None }
    }
}

impl JoinKey {
    pub fn into_test(self) -> Expr {
        let kind = if self.nulls_match { Kind::Same } else { Kind::Compare(Comparison::Eq) };
        Expr::new(kind, vec![self.left, self.right], DataType::Boolean)
    }
}

fn grouped_exprs<'a>(keys: &'a [(Column, Expr)], aggregates: &'a [(Column, AggregateCall)]) -> Vec<&'a Expr> {
    keys.iter().map(|(_, key)| key).chain(aggregates.iter().flat_map(|(_, call)| call.exprs())).collect()
}

fn grouped_exprs_mut<'a>(
    keys: &'a mut [(Column, Expr)],
    aggregates: &'a mut [(Column, AggregateCall)],
) -> Vec<&'a mut Expr> {
    keys.iter_mut().map(|(_, key)| key).chain(aggregates.iter_mut().flat_map(|(_, call)| call.exprs_mut())).collect()
}

pub(crate) fn ids_of(columns: &[Column]) -> Vec<ColumnId> {
    columns.iter().map(|column| column.id).collect()
}
