//! The logical plan: a small relational algebra over columns with unique ids.

use std::sync::Arc;

use dunnart_expr::{AggregateCall, ColumnId, Comparison, Expr, SortKey, WindowCall};
use dunnart_vector::{DataType, Field, HostFunction, Table};

/// A column that a node makes. The name is only for people to read.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub id: ColumnId,
    pub name: Arc<str>,
    pub ty: DataType,
}

impl Column {
    pub fn expr(&self) -> Expr {
        Expr::column(self.id, self.ty.clone())
    }

    pub fn field(&self) -> Field {
        Field::new(Arc::clone(&self.name), self.ty.clone())
    }
}

/// Hands out the column ids of one query.
#[derive(Clone, Debug, Default)]
pub struct ColumnIds(u32);

impl ColumnIds {
    pub fn column(&mut self, name: impl Into<Arc<str>>, ty: DataType) -> Column {
        self.0 += 1;
        Column { id: ColumnId(self.0), name: name.into(), ty }
    }
}

/// A whole query.
#[derive(Clone, Debug)]
pub struct Query {
    pub plan: Plan,
    /// Which of the plan's columns the user gets, in order, and under which names. One id may stand twice.
    pub output: Vec<Column>,
    /// The subplans that [`Plan::Shared`] reads. Each may read those before it, and has no outer references.
    pub shared: Vec<Plan>,
    pub ids: ColumnIds,
}

/// Parents find their inputs' columns by id, so a node may give more columns than are read, in any order.
///
/// Predicates are lists of conjuncts. One that can fail or is volatile sees only rows that passed those before it.
#[derive(Clone, Debug)]
pub enum Plan {
    Scan(Scan),
    /// Rows of expressions that read no column. `SELECT 1` reads one row of no columns.
    Values {
        columns: Vec<Column>,
        rows: Vec<Vec<Expr>>,
    },
    Filter {
        input: Box<Plan>,
        predicate: Vec<Expr>,
    },
    /// Gives only these columns. One that passes through keeps its id.
    Project {
        input: Box<Plan>,
        columns: Vec<(Column, Expr)>,
    },
    Join(Box<Join>),
    AsOf(Box<AsOf>),
    Explode(Box<Explode>),
    Host(Box<Host>),
    /// Holds a row per group. Without keys it always gives one row. A key that is a column may keep its id.
    Aggregate {
        input: Box<Plan>,
        keys: Vec<(Column, Expr)>,
        aggregates: Vec<(Column, AggregateCall)>,
    },
    /// Stable. Holds all rows or, with `top`, holds and gives only that many.
    Sort {
        input: Box<Plan>,
        keys: Vec<SortKey>,
        top: Option<u64>,
    },
    Limit {
        input: Box<Plan>,
        skip: u64,
        fetch: Option<u64>,
    },
    Window(Box<Window>),
    /// Adds `column`, a BIGINT that ascends with the order of the rows, though not by ones. Holds nothing.
    Position {
        input: Box<Plan>,
        column: Column,
    },
    /// Passes the rows on, and fails if `key` is ever null or less than in the row before. Holds nothing.
    Ascending {
        input: Box<Plan>,
        key: Expr,
        /// What the error calls the key.
        name: Arc<str>,
    },
    /// The optimizer turns it into plain aggregations.
    GroupingSets(Box<GroupingSets>),
    Recursive(Box<Recursive>),
    /// The rows that the enclosing [`Recursive`] with this `id` made in its last round. The columns line up.
    Previous {
        id: u32,
        columns: Vec<Column>,
    },
    /// All rows of each input in turn. Each input lists which of its columns feed `columns`.
    Union {
        inputs: Vec<(Plan, Vec<ColumnId>)>,
        columns: Vec<Column>,
    },
    /// Reads `Query::shared[index]`, which runs once and is held whole. Each column names its source there.
    Shared {
        index: usize,
        columns: Vec<(Column, ColumnId)>,
    },
}

#[derive(Clone, Debug)]
pub struct Scan {
    pub name: Arc<str>,
    pub table: Arc<dyn Table>,
    /// Each with its position in the table. Those that only `predicate` reads are listed too.
    pub columns: Vec<(Column, usize)>,
    pub predicate: Vec<Expr>,
}

/// Holds the `build` side whole and streams the other past it.
///
/// The build side runs first. Its keys then filter the scans of the other side wherever that cannot change the
/// result: through joins on equal keys, projections, unions and group keys, but not into shared subplans.
///
/// As the binder makes it, `right` may read columns of `left`. Unnesting removes every such reference.
#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    pub left: Plan,
    pub right: Plan,
    pub keys: Vec<JoinKey>,
    /// What else a pair of rows must meet to match.
    pub predicate: Vec<Expr>,
    /// Every kind can build on either side, unless it says otherwise.
    pub build: Side,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    /// A right join is a left join with its sides exchanged.
    Left,
    Full,
    /// The left rows that have a match.
    Semi,
    /// The left rows that have none.
    Anti,
    /// A left join in which a second match is an error: a scalar subquery.
    Single,
    /// Each left row, and whether it has a match: `EXISTS`.
    Mark(Column),
    /// `IN`: as `Mark`, but null where no row matches `keys[0]` and some row compares null with it.
    /// It runs only with one key, no predicate and the build on the right; unnesting rewrites the other cases.
    MarkIn(Column),
}

/// Two expressions that must be equal, typed as the sides of a comparison.
#[derive(Clone, Debug, PartialEq)]
pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    /// Whether null matches null.
    pub nulls_match: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

/// Gives each left row, in order, with the right row of equal keys that is nearest in time among those that meet
/// `left_time comparison right_time`. Of right rows with one time the last wins. Holds the right side whole.
#[derive(Clone, Debug)]
pub struct AsOf {
    pub left: Plan,
    pub right: Plan,
    pub keys: Vec<JoinKey>,
    /// The two are typed as the sides of a comparison. A null matches nothing.
    pub left_time: Expr,
    pub right_time: Expr,
    /// An inequality.
    pub comparison: Comparison,
    /// Whether a left row without a match comes out, with nulls.
    pub keep_unmatched: bool,
}

/// Gives each row of the input once for each element of its list, in order. Holds nothing.
#[derive(Clone, Debug)]
pub struct Explode {
    pub input: Plan,
    /// A list, or a map as the list of its entries.
    pub list: Expr,
    pub element: Column,
    /// A BIGINT that counts from zero within each list.
    pub position: Option<Column>,
    /// Whether a null or empty list gives a row, with a null element and position.
    pub outer: bool,
    /// A filter on the rows that it would give. It runs before they are made.
    pub predicate: Vec<Expr>,
}

/// Gives each row, in order, with values computed from the rows of equal `partition`. Holds all rows.
#[derive(Clone, Debug)]
pub struct Window {
    pub input: Plan,
    pub partition: Vec<Expr>,
    /// Ties go by the order of the input.
    pub order: Vec<SortKey>,
    pub calls: Vec<(Column, WindowCall)>,
    /// If set, every call is a ranking, and a row may be left out where the first of them exceeds this.
    pub top: Option<u64>,
}

/// The rows of one aggregation for each of `sets`. A key that is not in the set is null.
#[derive(Clone, Debug)]
pub struct GroupingSets {
    pub input: Plan,
    /// The columns are new: none keeps the id of an input's.
    pub keys: Vec<(Column, Expr)>,
    /// Positions in `keys`, ascending and each once.
    pub sets: Vec<Vec<usize>>,
    /// A BIGINT: the position in `sets` of the one that the row is of.
    pub set: Column,
    pub aggregates: Vec<(Column, AggregateCall)>,
}

/// Gives the rows of `seed`, then those of `step`, which reads the last round's, until a round gives none.
///
/// Each input lists which of its columns feed `columns`. Neither has outer references, and no shared subplan reads the
/// last round. Holds all rows.
#[derive(Clone, Debug)]
pub struct Recursive {
    pub id: u32,
    pub columns: Vec<Column>,
    pub seed: (Plan, Vec<ColumnId>),
    pub step: (Plan, Vec<ColumnId>),
    /// Whether a row that has come before is dropped.
    pub distinct: bool,
    /// It may stop once it has given this many rows that meet `counted`.
    pub enough: Option<u64>,
    /// A copy of a filter above it, which reads only `columns`.
    pub counted: Vec<Expr>,
}

/// Hands rows to the user's own code. Keeps their order, and holds nothing.
#[derive(Clone, Debug)]
pub struct Host {
    /// Each with the columns of the batches that the function gets.
    pub inputs: Vec<(Plan, Vec<Expr>)>,
    pub function: Arc<dyn HostFunction>,
    /// Those of the batches that it gives back.
    pub columns: Vec<Column>,
    pub mode: HostMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostMode {
    /// One input, whose rows and columns all pass through. The function adds a value to each row.
    Append,
    /// One input. Each batch becomes any number of rows.
    Transform,
    /// One instance sees all rows of each input in turn, and is then finished. Without inputs it is a source.
    Stateful,
}
