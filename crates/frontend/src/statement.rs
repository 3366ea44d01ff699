//! What a bound request asks the engine to do.

use dunnart_plan::Query;
use dunnart_vector::Field;

use crate::{FileTarget, Request};

#[derive(Debug)]
pub enum Statement {
    Query(Query),
    /// The request cannot be bound until [`Catalog::answer`](crate::Catalog::answer) has the rows of this query.
    Question(Query),
    Explain {
        query: Query,
        analyze: bool,
    },
    CreateTable {
        name: String,
        if_exists: IfExists,
        columns: Vec<TableColumn>,
        /// Gives the first rows, in the types of `columns`.
        query: Option<Query>,
    },
    CreateView {
        name: String,
        if_exists: IfExists,
        /// To be kept as an [`Entry::Stream`](crate::Entry::Stream).
        stream: Request,
    },
    /// `table` is a stored table, and `query` gives all of its columns, in its order and types.
    /// `NOT NULL` is for the engine to check.
    Insert {
        table: String,
        query: Query,
    },
    Copy {
        query: Query,
        target: FileTarget,
    },
    /// Each name is an entry of the kind that the statement asked for. `IF EXISTS` has left out the missing.
    Drop {
        names: Vec<String>,
    },
    CreateSchema {
        name: String,
        if_exists: IfExists,
    },
    /// `IF EXISTS` has left out the missing. Without `cascade`, each must be empty.
    DropSchemas {
        names: Vec<String>,
        cascade: bool,
    },
}

/// What `CREATE` does where the name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    Fail,
    Keep,
    Replace,
}

#[derive(Clone, Debug)]
pub struct TableColumn {
    pub field: Field,
    pub not_null: bool,
}
