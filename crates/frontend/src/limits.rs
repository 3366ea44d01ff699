//! How large and how deep a request may be.

use dunnart_vector::{Code, Error};

/// Bytes of one SQL text.
pub const MAX_SQL_BYTES: usize = 16 << 20;

/// Tokens of one SQL text, without white space and comments.
pub const MAX_TOKENS: usize = 2_000_000;

/// Levels of expressions, subqueries, CTEs and API steps. A chain of `AND`, `OR` or `UNION` counts as next to none.
pub const MAX_DEPTH: usize = 1000;

/// Levels of lists, structs and maps in a type that is written out.
pub const MAX_TYPE_DEPTH: usize = 64;

/// Lists that one select list unnests side by side.
pub const MAX_UNNESTS: usize = 1000;

/// Sets of one `GROUP BY`, once `ROLLUP` and `CUBE` are written out. It is a cube of twelve keys.
pub const MAX_GROUPING_SETS: usize = 4096;

/// Windows of one select list that differ in their `PARTITION BY` or `ORDER BY`.
pub const MAX_WINDOWS: usize = 1000;

/// Columns that one `PIVOT` makes.
pub const MAX_PIVOT_COLUMNS: usize = 10_000;

/// Queries that must run before a request can be bound. After each, it is bound again.
pub const MAX_QUESTIONS: usize = 100;

/// Levels of the bound plan, where each joined table and each clause adds one.
pub const MAX_PLAN_DEPTH: usize = 4 * MAX_DEPTH;

/// Expressions and columns, once everything that is used twice has been written out twice.
pub const MAX_PARTS: usize = 2_000_000;

pub fn too_deep() -> Error {
    Error::new(Code::LimitExceeded, format!("the query nests too deeply: the limit is {MAX_DEPTH} levels"))
        .with_hint("store an intermediate result with `compute()` or CREATE TABLE")
}

pub fn too_many(limit: usize, things: &str) -> Error {
    Error::new(Code::LimitExceeded, format!("a query may have at most {limit} {things}"))
}

/// Counts the depth and size of a request while it is walked.
#[derive(Debug, Default)]
pub struct Meter {
    depth: usize,
    parts: usize,
}

impl Meter {
    pub fn descend(&mut self) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(too_deep()) } else { self.charge(1) }
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    pub fn charge(&mut self, parts: usize) -> Result<(), Error> {
        self.parts += parts;
        if self.parts > MAX_PARTS {
            let message = format!("the query expands to more than {MAX_PARTS} expressions and columns");
            return Err(Error::new(Code::LimitExceeded, message)
                .with_hint("compute an expression that is used many times as a column of its own"));
        }
        Ok(())
    }
}

/// Runs `work` on a stack that can build and drop a syntax tree of `parts` tokens or nodes.
///
/// The parser recurses at most [`MAX_DEPTH`] times, in large frames. But it builds a chain of operators in a loop, as
/// a tree of any depth, and dropping that takes a small frame per level.
pub fn with_stack<T>(parts: usize, work: impl FnOnce() -> T) -> T {
    let bytes = (256 << 10) + parts.min(MAX_DEPTH) * (32 << 10) + parts * 128;
    stacker::maybe_grow(bytes, bytes, work)
}
