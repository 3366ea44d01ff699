//! Expressions, their evaluator, aggregates and the function registry.
//!
//! The constructors of [`Expr`] check types and insert casts, so a bound expression needs no further checks. A
//! [`Program`] is a list of expressions with their common parts shared, and each worker runs it through an
//! [`Evaluator`] of its own.

mod aggregate;
mod build;
mod call;
mod cast;
mod clock;
mod coerce;
mod compare;
mod display;
mod expr;
mod frame;
mod functions;
mod lambda;
mod lists;
mod merge;
mod ordering;
mod program;
mod reference;
mod set;
mod texts;
mod time;
mod unit;
mod window;

pub use aggregate::{Accumulator, AggregateCall, AggregateFunction, Extension, Grouping, SortKey, is_aggregate};
pub use clock::Clock;
pub use coerce::{common_type, wider_type};
pub use expr::{ColumnId, Comparison, Expr, Kind};
pub use frame::{Exclude, Frame, FrameBound, FrameUnit};
pub use functions::quantile::Quantiles;
pub use functions::{Function, function_names};
pub use lambda::{BindBody, HigherOrder, Lambda};
pub use program::{Evaluator, Program};
pub use reference::{Reference, reference};
pub use window::{WindowCall, WindowFunction, is_window_function, window_function_names};
