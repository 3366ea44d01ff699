//! Calls of window functions.

use dunnart_vector::{Code, DataType, Error, Result, Value};

use crate::frame::{Frame, FrameBound, count};
use crate::functions::no_overload;
use crate::{AggregateCall, AggregateFunction, ColumnId, Expr};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WindowCall {
    pub function: WindowFunction,
    /// [`Frame::PARTITION`] for a function that reads no frame.
    pub frame: Frame,
    pub ty: DataType,
}

/// Counts and offsets are BIGINTs, read in the current row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile(Expr),
    /// `lead` if it looks `ahead`, or else `lag`. The default is for rows outside the partition.
    Shift {
        value: Expr,
        offset: Expr,
        default: Expr,
        ahead: bool,
        ignore_nulls: bool,
    },
    /// The row of the frame that is `nth`, counting from one: `first_value`, `last_value` and `nth_value`.
    Nth {
        value: Expr,
        nth: Expr,
        from_end: bool,
        ignore_nulls: bool,
    },
    /// One that depends on order takes the rows of the frame in the window's order, after any of its own.
    Aggregate(AggregateCall),
}

const NAMES: &[&str] = &[
    "row_number",
    "rank",
    "dense_rank",
    "rank_dense",
    "percent_rank",
    "cume_dist",
    "ntile",
    "lag",
    "lead",
    "first_value",
    "last_value",
    "nth_value",
];

/// The functions that exist only with `OVER`.
pub fn window_function_names() -> impl Iterator<Item = &'static str> {
    NAMES.iter().copied()
}

pub fn is_window_function(name: &str) -> bool {
    window_function_names().any(|known| known.eq_ignore_ascii_case(name))
}

impl WindowCall {
    /// A function that [`is_window_function`], or `first` or `last`, which `OVER` makes `first_value` and `last_value`.
    pub fn bind(name: &str, args: Vec<Expr>, ignore_nulls: bool, frame: Frame) -> Result<Self> {
        use WindowFunction::*;
        let name = name.to_ascii_lowercase();
        let one = || Expr::literal(Value::Int(1), DataType::Int64);
        let (function, ty) = match (name.as_str(), args.as_slice()) {
            ("row_number", []) => (RowNumber, DataType::Int64),
            ("rank", []) => (Rank, DataType::Int64),
            ("dense_rank" | "rank_dense", []) => (DenseRank, DataType::Int64),
            ("percent_rank", []) => (PercentRank, DataType::Float64),
            ("cume_dist", []) => (CumeDist, DataType::Float64),
            ("ntile", [buckets]) => (Ntile(count(buckets, "the argument of ntile")?), DataType::Int64),
            ("lag" | "lead", [value, rest @ ..]) if rest.len() <= 2 => {
                let offset =
                    rest.first().map_or(Ok(one()), |offset| count(offset, &format!("the offset of {name}")))?;
                let default = rest.get(1).cloned().unwrap_or(Expr::null(DataType::Null));
                let ty = if value.ty == DataType::Null { default.ty.clone() } else { value.ty.clone() };
                let (value, default) = (value.clone().cast(&ty)?, default.cast(&ty)?);
                (Shift { value, offset, default, ahead: name == "lead", ignore_nulls }, ty)
            }
            ("first_value" | "first" | "last_value" | "last", [value]) => {
                let from_end = name.starts_with("last");
                (Nth { value: value.clone(), nth: one(), from_end, ignore_nulls }, value.ty.clone())
            }
            ("nth_value", [value, nth]) => {
                let nth = count(nth, "the position of nth_value")?;
                (Nth { value: value.clone(), nth, from_end: false, ignore_nulls }, value.ty.clone())
            }
            _ => return Err(no_overload(&name, &args)),
        };
        if ignore_nulls && !matches!(function, Shift { .. } | Nth { .. }) {
            return Err(Error::new(Code::InvalidQuery, format!("{name} does not take IGNORE NULLS")));
        }
        let frame = if matches!(function, Nth { .. }) { frame } else { Frame::PARTITION };
        Ok(Self { function, frame, ty })
    }

    pub fn aggregate(mut call: AggregateCall, frame: Frame) -> Self {
        // From one frame to the next, an exact count is cheaper than a sketch.
        if call.function.name() == "approx_count_distinct" && frame != Frame::PARTITION {
            call = AggregateCall { function: AggregateFunction::Count, distinct: true, ..call };
        }
        Self { ty: call.ty.clone(), function: WindowFunction::Aggregate(call), frame }
    }

    pub fn row_number() -> Self {
        Self { function: WindowFunction::RowNumber, frame: Frame::PARTITION, ty: DataType::Int64 }
    }

    /// Whether it is `row_number`, `rank` or `dense_rank`, which later rows do not change.
    pub fn is_ranking(&self) -> bool {
        matches!(self.function, WindowFunction::RowNumber | WindowFunction::Rank | WindowFunction::DenseRank)
    }

    /// All that it reads of a row.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let mut exprs: Vec<&Expr> = match &self.function {
            WindowFunction::Ntile(buckets) => vec![buckets],
            WindowFunction::Shift { value, offset, default, .. } => vec![value, offset, default],
            WindowFunction::Nth { value, nth, .. } => vec![value, nth],
            WindowFunction::Aggregate(call) => call.exprs().collect(),
            _ => Vec::new(),
        };
        exprs.extend([&self.frame.start, &self.frame.end].into_iter().filter_map(FrameBound::expr));
        exprs.into_iter().chain(&self.frame.key)
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let mut exprs: Vec<&mut Expr> = match &mut self.function {
            WindowFunction::Ntile(buckets) => vec![buckets],
            WindowFunction::Shift { value, offset, default, .. } => vec![value, offset, default],
            WindowFunction::Nth { value, nth, .. } => vec![value, nth],
            WindowFunction::Aggregate(call) => call.exprs_mut().collect(),
            _ => Vec::new(),
        };
        exprs.extend([&mut self.frame.start, &mut self.frame.end].into_iter().filter_map(FrameBound::expr_mut));
        exprs.into_iter().chain(&mut self.frame.key)
    }

    pub fn display(&self, name: &dyn Fn(ColumnId) -> String) -> String {
        use WindowFunction::*;
        let call = |function: &str, args: &[&Expr], ignore_nulls: bool| {
            let args: Vec<_> = args.iter().map(|arg| arg.display(name)).collect();
            format!("{function}({}{})", args.join(", "), if ignore_nulls { " IGNORE NULLS" } else { "" })
        };
        let call = match &self.function {
            RowNumber => call("row_number", &[], false),
            Rank => call("rank", &[], false),
            DenseRank => call("dense_rank", &[], false),
            PercentRank => call("percent_rank", &[], false),
            CumeDist => call("cume_dist", &[], false),
            Ntile(buckets) => call("ntile", &[buckets], false),
            Shift { value, offset, default, ahead, ignore_nulls } => {
                call(if *ahead { "lead" } else { "lag" }, &[value, offset, default], *ignore_nulls)
            }
            Nth { value, from_end: true, ignore_nulls, .. } => call("last_value", &[value], *ignore_nulls),
            Nth { value, nth, ignore_nulls, .. } => call("nth_value", &[value, nth], *ignore_nulls),
            Aggregate(aggregate) => aggregate.display(name),
        };
        if self.frame == Frame::PARTITION { call } else { format!("{call} {}", self.frame.display(name)) }
    }
}
