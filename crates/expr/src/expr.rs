//! Bound, typed expressions. SQL and the API both end here.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dunnart_vector::{DataType, Value};

use crate::{Function, Lambda};

/// Names one column within a query, so that rewrites never juggle names or positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ColumnId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub kind: Kind,
    pub args: Vec<Expr>,
    pub ty: DataType,
    pub pliancy: Pliancy,
}

/// Whether a literal integer may take the type of a narrower value beside it. Only one that was written as a bare number
/// does. That matters only while types are chosen, so it plays no part in whether two expressions are equal.
#[derive(Clone, Copy, Debug)]
pub enum Pliancy {
    GivesWay,
    KeepsType,
}

impl PartialEq for Pliancy {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Pliancy {}

impl Hash for Pliancy {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Column(ColumnId),
    Literal(Value),
    /// Of two arguments with one type. Integers of any two types, or decimals of one scale, count as one type.
    Compare(Comparison),
    /// `IS NOT DISTINCT FROM`, of two arguments as in [`Kind::Compare`].
    Same,
    /// Of any number of arguments. One that can fail sees only the rows that those before it left undecided.
    And,
    /// As [`Kind::And`].
    Or,
    Not,
    IsNull,
    /// Whether the one argument is among these values of its type, which are sorted, distinct and not null.
    In(Arc<[Value]>),
    /// The arguments are `when, then, when, then, ..., else`.
    Case,
    Coalesce,
    /// To the expression's type. With `or_null`, a value that does not convert becomes null.
    Cast {
        or_null: bool,
    },
    Call(&'static Function),
    /// A function of a list and a lambda. The arguments hold all that it reads of the row.
    Lambda(Arc<Lambda>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Comparison {
    /// The same test with its sides exchanged.
    pub fn flipped(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            symmetric => symmetric,
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }
}

impl Expr {
    pub fn new(kind: Kind, args: Vec<Expr>, ty: DataType) -> Self {
        Self { kind, args, ty, pliancy: Pliancy::GivesWay }
    }

    /// For a constant that was computed or cast.
    pub fn keeping_type(self) -> Self {
        Self { pliancy: Pliancy::KeepsType, ..self }
    }

    pub fn column(id: ColumnId, ty: DataType) -> Self {
        Self::new(Kind::Column(id), Vec::new(), ty)
    }

    pub fn literal(value: Value, ty: DataType) -> Self {
        Self::new(Kind::Literal(value), Vec::new(), ty)
    }

    pub fn boolean(value: bool) -> Self {
        Self::literal(Value::Bool(value), DataType::Boolean)
    }

    pub fn text(value: &str) -> Self {
        Self::literal(Value::text(value), DataType::Text)
    }

    pub fn as_column(&self) -> Option<ColumnId> {
        if let Kind::Column(id) = self.kind { Some(id) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let Kind::Literal(value) = &self.kind { Some(value) } else { None }
    }

    /// This expression and all within it, parents first.
    pub fn walk(&self) -> impl Iterator<Item = &Expr> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let next = stack.pop()?;
            stack.extend(next.args.iter().rev());
            Some(next)
        })
    }

    /// The columns that it reads, with repeats.
    pub fn columns(&self) -> impl Iterator<Item = ColumnId> {
        self.walk().filter_map(Expr::as_column)
    }
}
