//! Expressions and literals.

use serde::Deserialize;

use super::ExprId;

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SortKey {
    pub expr: ExprId,
    #[serde(default)]
    pub descending: bool,
    #[serde(default)]
    pub nulls_first: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "op", rename_all = "camelCase", deny_unknown_fields)]
pub enum Expr {
    /// Where no column has the whole name, dots lead into structs.
    Col {
        name: String,
    },
    Lit {
        value: Literal,
    },
    /// A function or aggregate by its SQL name (`count` of nothing counts rows), or an operator:
    /// `+ - * / // % || = <> < <= > >=`, `-` of one argument, `and` and `or` of any number, `not`, `is null`,
    /// `is not null`, `is distinct from`, `is not distinct from`, `like` and `ilike`.
    Call(Call),
    /// Gives a window to each aggregate and window function in `input` that has none.
    Over {
        input: ExprId,
        window: Window,
    },
    /// `to` is a type as SQL spells it.
    Cast {
        input: ExprId,
        to: String,
        #[serde(default, rename = "try")]
        or_null: bool,
    },
    /// The branches are pairs of a condition and a result.
    Case {
        branches: Vec<(ExprId, ExprId)>,
        otherwise: Option<ExprId>,
    },
    In {
        input: ExprId,
        list: Vec<ExprId>,
    },
    Between {
        input: ExprId,
        low: ExprId,
        high: ExprId,
    },
    Alias {
        input: ExprId,
        name: String,
    },
    /// Names each column of a generator.
    Aliases {
        input: ExprId,
        names: Vec<String>,
    },
    Struct {
        fields: Vec<(String, ExprId)>,
    },
    /// An argument of `filter`, `transform`, `exists`, `forall` or `aggregate`. Nested lambdas have distinct numbers.
    Lambda {
        params: Vec<u32>,
        body: ExprId,
    },
    Param {
        id: u32,
    },
    /// A host function, of every column by default. Its arguments are named as the columns of `Select` are.
    Host {
        id: u32,
        args: Option<Vec<ExprId>>,
        returns: String,
    },
    /// One SQL expression from a tagged template, with an argument between each two of its parts.
    Template {
        parts: Vec<String>,
        args: Vec<ExprId>,
    },
    /// One SQL expression.
    Sql {
        text: String,
    },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Call {
    pub name: String,
    pub args: Vec<ExprId>,
    #[serde(default)]
    pub distinct: bool,
    pub filter: Option<ExprId>,
    /// That in which an aggregate takes its rows.
    #[serde(default)]
    pub order: Vec<SortKey>,
    #[serde(default)]
    pub ignore_nulls: bool,
}

impl Call {
    /// Whether it has nothing but arguments, and so may be an operator.
    pub fn is_plain(&self) -> bool {
        !self.distinct && self.filter.is_none() && self.order.is_empty() && !self.ignore_nulls
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Window {
    pub partition: Vec<ExprId>,
    pub order: Vec<SortKey>,
    pub frame: Option<Frame>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frame {
    pub unit: FrameUnit,
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FrameUnit {
    Rows,
    Range,
    Groups,
}

/// Without an offset, it is unbounded.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(tag = "side", rename_all = "camelCase", deny_unknown_fields)]
pub enum FrameBound {
    Preceding { offset: Option<ExprId> },
    Current,
    Following { offset: Option<ExprId> },
}

/// A JavaScript value, as `{ "type": "number", "value": "0.1" }` or `{ "type": "null" }`.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "camelCase")]
pub enum Literal {
    Null,
    Boolean(bool),
    /// As `String(x)` prints it, `NaN` and `Infinity` included. It binds as that literal would, so `0.1` is exact.
    Number(String),
    /// Its digits.
    Bigint(String),
    String(String),
    /// Milliseconds since 1970. It binds as an instant.
    Date(i64),
    /// An array of byte values.
    Bytes(Vec<u8>),
    List(Vec<Literal>),
}
