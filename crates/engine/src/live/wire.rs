//! The JSON form of a call that makes a live table.

use std::sync::Arc;

use dunnart_frontend::wire::Plan;
use serde::Deserialize;

/// A plan that selects one expression from the dataset zero, which stands for the columns in sight.
pub type Formula = Plan;

/// A name on the left, and one on the right.
pub type Pair = (String, String);

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Operation {
    Empty {
        rows: usize,
    },
    /// Nanoseconds come as digits, since a number of JavaScript would round them.
    Time {
        period: String,
        start: Option<String>,
        blink: bool,
    },
    Input {
        schema: Vec<Pair>,
        retention: Retention,
    },
    KeyedInput {
        schema: Vec<Pair>,
        keys: Vec<String>,
    },
    /// `names` are those of the key table's two columns.
    PartitionedInput {
        schema: Vec<Pair>,
        retention: Retention,
        key: String,
        names: Pair,
    },
    /// With `keep`, the input's columns stay, unless a formula replaces them.
    Select {
        formulas: Vec<(String, Formula)>,
        keep: bool,
    },
    Where {
        condition: Formula,
    },
    WhereIn {
        on: Vec<Pair>,
        negated: bool,
    },
    /// `brought` has each new name, and the right column that it is of.
    NaturalJoin {
        on: Vec<Pair>,
        brought: Vec<Pair>,
    },
    AsOfJoin {
        on: Vec<Pair>,
        stamp: Pair,
        comparison: Inequality,
        brought: Vec<Pair>,
    },
    Head {
        rows: usize,
    },
    Tail {
        rows: usize,
    },
    /// Each column with whether it descends.
    Sort {
        by: Vec<(String, bool)>,
    },
    Aggregate {
        keys: Vec<String>,
        aggregates: Vec<Aggregate>,
    },
    /// Every list, by default.
    Ungroup {
        columns: Option<Vec<String>>,
        null_fill: bool,
    },
    Merge,
    BlinkToAppendOnly,
    AddOnlyToBlink,
    RemoveBlink,
    Ring {
        capacity: usize,
        initialize: bool,
    },
    PartitionBy {
        keys: Vec<String>,
        drop_keys: bool,
    },
    /// A second input has the initial groups.
    PartitionedAggregate {
        keys: Vec<String>,
        aggregates: Vec<Aggregate>,
        preserve_empty: bool,
    },
    FromConstituents,
    /// Of a table that derives from a key table.
    Rewrap {
        keys: Vec<String>,
        column: String,
        unique_keys: bool,
    },
    Keys,
    MergeConstituents,
    StandIn,
    /// The inputs are the partitioned table, its stand-in, and what was made of that.
    Transform,
    /// The inputs are two partitioned tables, their stand-ins, and what was made of those.
    PairedTransform {
        matching_keys: bool,
        join_keys: Option<Vec<Pair>>,
    },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Retention {
    Append,
    Blink,
    Ring(usize),
}

#[derive(Clone, Copy, Deserialize)]
pub enum Inequality {
    #[serde(rename = "<")]
    Lt,
    #[serde(rename = "<=")]
    Le,
    #[serde(rename = ">")]
    Gt,
    #[serde(rename = ">=")]
    Ge,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Aggregate {
    pub name: String,
    pub of: Reduction,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reduction {
    Count,
    Sum(String),
    Avg(String),
    Min(String),
    Max(String),
    First(String),
    Last(String),
    Std(String),
    Group(String),
}

/// New names, each with the position of its column.
pub type Named = Vec<(Arc<str>, usize)>;
