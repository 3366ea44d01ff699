//! The JSON form of an API plan. It is flat, so that neither side recurses to write or read it.
//!
//! ```json
//! { "nodes": [{ "op": "table", "name": "orders" }, { "op": "filter", "input": 0, "predicate": 2 }],
//!   "exprs": [{ "op": "col", "name": "qty" },
//!             { "op": "lit", "value": { "type": "number", "value": "3" } },
//!             { "op": "call", "name": ">", "args": [0, 1] }] }
//! ```

mod expr;
mod series;

use std::num::NonZeroU32;

use dunnart_vector::{Code, Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::expr::{Call, Expr, Frame, FrameBound, FrameUnit, Literal, SortKey, Window};
pub use self::series::{Pattern, Shape, Shift, Span, Windowed};

/// Reads JSON that the host wrote.
pub fn parse<T: DeserializeOwned>(json: &str, complaint: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|cause| Error::new(Code::InvalidArgument, complaint).with_cause(cause))
}

/// A position in [`Plan::nodes`], before the node that names it. It is also the `step` of an error.
pub type NodeId = usize;

/// A position in [`Plan::exprs`]. An expression names only those before it.
pub type ExprId = usize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    /// The last is the result. One that is read twice is listed once.
    pub nodes: Vec<Node>,
    #[serde(default)]
    pub exprs: Vec<Expr>,
}

/// One call on a stream. Names are case-sensitive, except within SQL text.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Node {
    /// One query. It may be an `EXPLAIN` if it is the only node.
    Sql {
        text: String,
        #[serde(default)]
        params: Vec<Literal>,
    },
    /// One query from a tagged template, with a value between each two of its parts.
    Template {
        parts: Vec<String>,
        values: Vec<Interpolated>,
    },
    Table {
        name: String,
    },
    ReadFiles {
        source: crate::FileSource,
    },
    Dataset {
        id: u32,
    },
    /// A table of another engine. It can be described, and written as SQL, but has no rows here.
    Remote(crate::RemoteTable),
    /// The same rows. A step of a pipeline ends here, which in SQL is a CTE.
    Border {
        input: NodeId,
    },
    /// Adds a column that ascends with the order of the rows.
    Position {
        input: NodeId,
        name: String,
    },
    Filter {
        input: NodeId,
        predicate: ExprId,
    },
    FilterSql {
        input: NodeId,
        text: String,
    },
    /// Each is named by its alias, or as SQL would name it.
    Select {
        input: NodeId,
        columns: Vec<ExprId>,
    },
    Drop {
        input: NodeId,
        columns: Vec<String>,
    },
    /// Pairs of the old name and the new.
    Rename {
        input: NodeId,
        names: Vec<(String, String)>,
    },
    /// A name that exists is replaced in place. Each expression reads the input's columns.
    WithColumns {
        input: NodeId,
        columns: Vec<(String, ExprId)>,
        /// Whether each column ascends wherever the one that it replaces does.
        #[serde(default)]
        monotone: bool,
    },
    WithColumnsSql {
        input: NodeId,
        text: String,
    },
    /// `on` is sent as both `leftOn` and `rightOn`. A cross join has no keys.
    Join {
        left: NodeId,
        right: NodeId,
        how: How,
        left_on: Vec<String>,
        right_on: Vec<String>,
        /// What else a pair must meet. It names the columns as an inner join gives them.
        condition: Option<ExprId>,
        suffix: String,
        /// The side whose order the result has.
        maintained: Option<JoinSide>,
    },
    /// Pairs each left row with the nearest right row for which `left_on comparison right_on` holds.
    JoinAsof {
        left: NodeId,
        right: NodeId,
        left_on: String,
        right_on: String,
        left_by: Vec<String>,
        right_by: Vec<String>,
        comparison: String,
        keep_unmatched: bool,
        suffix: String,
    },
    /// For each row of `probe`, the `k` rows of `left` that are nearest by cosine.
    Nearest {
        left: NodeId,
        probe: NodeId,
        left_vector: String,
        probe_vector: String,
        k: NonZeroU32,
        suffix: String,
    },
    /// A host function over whole batches. With no inputs it is a source that can be read once.
    Host {
        id: u32,
        inputs: Vec<HostInput>,
        /// Pairs of a name and a type as SQL spells it.
        schema: Vec<(String, String)>,
        #[serde(default)]
        stateful: bool,
    },
    /// Gives the keys, then the aliased items, which need not be aggregates if there are no keys.
    TransformSql {
        input: NodeId,
        text: String,
        keys: Vec<String>,
    },
    Sample {
        input: NodeId,
        size: SampleSize,
        seed: Option<u32>,
    },
    /// A row for each group of `keys`, with a column for each value that `on` turns out to have.
    Pivot {
        input: NodeId,
        on: String,
        keys: Vec<String>,
        cell: ExprId,
    },
    /// Gives a row for each of `columns`: the other columns, then its `name` and its `value`.
    Unpivot {
        input: NodeId,
        columns: Vec<String>,
        name: String,
        value: String,
        #[serde(default)]
        keep_nulls: bool,
    },
    /// A row for each column: `column`, `type`, `count`, `nulls`, `min`, `max`, `mean` and `std`.
    Describe {
        input: NodeId,
    },
    /// A row for each quantile.
    Quantiles {
        input: NodeId,
        columns: Vec<String>,
        quantiles: Vec<f64>,
    },
    /// Gives the keys, then the named aggregates. `orderBy` may name only keys.
    Agg {
        input: NodeId,
        keys: Vec<String>,
        aggregates: Vec<(String, ExprId)>,
        #[serde(default)]
        order_by: Vec<KeyOrder>,
        subtotals: Option<Subtotals>,
    },
    AggSql {
        input: NodeId,
        keys: Vec<String>,
        text: String,
        #[serde(default)]
        order_by: Vec<KeyOrder>,
        subtotals: Option<Subtotals>,
    },
    /// Gives only the keys, which are all columns by default.
    Distinct {
        input: NodeId,
        keys: Option<Vec<String>>,
    },
    OrderBy {
        input: NodeId,
        keys: Vec<SortKey>,
    },
    Limit {
        input: NodeId,
        #[serde(default)]
        skip: u64,
        fetch: Option<u64>,
    },
    /// Keeps duplicates. The inputs have the same names in the same order.
    Union {
        inputs: Vec<NodeId>,
    },
    /// The inputs are as for a union. With `all`, rows count one for one.
    Intersect {
        input: NodeId,
        other: NodeId,
        all: bool,
    },
    Except {
        input: NodeId,
        other: NodeId,
        all: bool,
    },
    /// The same rows, whose `key` must never fall.
    AssertSorted {
        input: NodeId,
        key: String,
    },
    Shift(Shift),
    Windowed(Windowed),
    Pattern(Pattern),
    /// One row, with the BIGINT column `count`.
    Count {
        input: NodeId,
    },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Interpolated {
    Stream(NodeId),
    Literal(Literal),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HostInput {
    pub node: NodeId,
    /// What the function is given, which is every column by default.
    pub columns: Option<Vec<String>>,
    /// Rows that are equal in these reach the same instance.
    #[serde(default)]
    pub by: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SampleSize {
    Fraction(f64),
    Count(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum How {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
    Cross,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum JoinSide {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Subtotals {
    Rollup,
    Cube,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyOrder {
    pub name: String,
    #[serde(default)]
    pub descending: bool,
}
