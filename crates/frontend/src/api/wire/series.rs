//! The arguments of the methods that take rows as a series in time.

use serde::Deserialize;

use super::{ExprId, Literal, NodeId};

/// Moves values `count` rows later, among the rows that are equal in `by`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shift {
    pub input: NodeId,
    pub count: i64,
    pub by: Vec<String>,
    /// By default, all but the stream's key and `by`.
    pub columns: Option<Vec<String>>,
    /// For the columns that `fills` does not name.
    pub fill: Literal,
    pub fills: Vec<(String, Literal)>,
}

/// Gives the time, the keys and the named aggregates: of each window or, `on_event`, of each row's window so far.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Windowed {
    pub input: NodeId,
    pub shape: Shape,
    pub time: String,
    pub keys: Vec<String>,
    pub aggregates: Vec<(String, ExprId)>,
    pub on_event: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Shape {
    Tumbling { size: Span },
    Hopping { size: Span, hop: Span },
    Sliding { size_before: Span },
    Session { timeout: Span },
}

/// Finds rows with equal `keys` that are the `events` in turn, within `max_span`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Pattern {
    pub input: NodeId,
    pub time: String,
    /// Pairs of a name and a condition, without which any row will do.
    pub events: Vec<(String, Option<ExprId>)>,
    pub max_span: Span,
    pub keys: Vec<String>,
}

/// A length of time.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Span {
    /// The digits of an integer.
    Count(String),
    /// The text of an interval.
    Duration(String),
}
