//! Calls of window functions, and their frames.

use dunnart_vector::{Code, DataType, Error, Result, Value};

use crate::functions::no_overload;
use crate::{AggregateCall, AggregateFunction, ColumnId, Expr, common_type};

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

/// The rows of its partition that a row sees.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub unit: FrameUnit,
    pub start: FrameBound,
    pub end: FrameBound,
    pub exclude: Exclude,
    /// For `RANGE` with an offset: the value that the rows are ordered by, in the type of the bounds.
    pub key: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameUnit {
    Rows,
    Range,
    Groups,
}

/// [`Frame::bind`] takes offsets. It makes BIGINTs of those that count rows or groups, and turns one of a `RANGE`
/// into the value of [`Frame::key`] at which the frame starts or ends.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
    UnboundedFollowing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exclude {
    NoOthers,
    CurrentRow,
    Group,
    Ties,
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

impl FrameBound {
    pub fn expr(&self) -> Option<&Expr> {
        if let Self::Preceding(expr) | Self::Following(expr) = self { Some(expr) } else { None }
    }

    fn expr_mut(&mut self) -> Option<&mut Expr> {
        if let Self::Preceding(expr) | Self::Following(expr) = self { Some(expr) } else { None }
    }
}

impl Frame {
    /// The whole partition.
    pub const PARTITION: Self = Self {
        unit: FrameUnit::Rows,
        start: FrameBound::UnboundedPreceding,
        end: FrameBound::UnboundedFollowing,
        exclude: Exclude::NoOthers,
        key: None,
    };

    /// The frame of a window that names none: up to the last peer of the row.
    pub fn implied(is_ordered: bool) -> Self {
        let running = Self { unit: FrameUnit::Range, end: FrameBound::CurrentRow, ..Self::PARTITION };
        if is_ordered { running } else { Self::PARTITION }
    }

    /// `order` has the window's keys as they were written, before [`Expr::ordering_key`], and whether each descends.
    pub fn bind(
        unit: FrameUnit,
        start: FrameBound,
        end: FrameBound,
        exclude: Exclude,
        order: &[(Expr, bool)],
    ) -> Result<Self> {
        use FrameBound::*;
        let problem = match (&start, &end) {
            (UnboundedFollowing, _) => Some("a frame cannot start at UNBOUNDED FOLLOWING"),
            (_, UnboundedPreceding) => Some("a frame cannot end at UNBOUNDED PRECEDING"),
            (CurrentRow, Preceding(_)) => Some("a frame that starts at the current row cannot end before it"),
            (Following(_), Preceding(_) | CurrentRow) => {
                Some("a frame that starts after the current row must end after it")
            }
            _ => None,
        };
        if let Some(problem) = problem {
            return Err(Error::new(Code::InvalidQuery, problem));
        }
        let mut frame = Self { unit, start, end, exclude, key: None };
        match (&frame.start, &frame.end) {
            (UnboundedPreceding, UnboundedFollowing) => frame.unit = FrameUnit::Rows,
            (start, end) if unit == FrameUnit::Range && start.expr().or(end.expr()).is_some() => {
                frame.offsets_to_values(order)?;
            }
            _ => {
                for offset in [&mut frame.start, &mut frame.end].into_iter().filter_map(FrameBound::expr_mut) {
                    *offset = count(offset, "the offset of a ROWS or GROUPS frame")?;
                }
            }
        }
        Ok(frame)
    }

    fn offsets_to_values(&mut self, order: &[(Expr, bool)]) -> Result<()> {
        let [(key, descending)] = order else {
            return Err(Error::new(Code::InvalidQuery, "a RANGE frame with an offset needs exactly one ORDER BY key"));
        };
        // In a wider type, an offset may reach past the ends of the key's own.
        let key = match &key.ty {
            ty if ty.is_integer() || *ty == DataType::Null => key.clone().cast(&DataType::Int128)?,
            ty if ty.is_numeric() || ty.is_timestamp() => key.clone(),
            DataType::Date | DataType::Interval => key.clone(),
            DataType::Time => Expr::call("+", vec![Expr::literal(Value::Int(0), DataType::Date), key.clone()])?,
            ty => {
                return Err(Error::new(Code::TypeMismatch, format!("a RANGE frame cannot measure offsets in {ty}"))
                    .with_hint("order by a number, a date, a time or an interval, or use ROWS or GROUPS"));
            }
        };
        let mut values = Vec::new();
        for bound in [&mut self.start, &mut self.end] {
            let operator = if matches!(bound, FrameBound::Preceding(_)) == *descending { "+" } else { "-" };
            let Some(offset) = bound.expr_mut() else { continue };
            let offset_type = if key.ty.is_numeric() { &key.ty } else { &DataType::Interval };
            let is_untyped = offset.is_text_literal() || offset.ty == DataType::Null;
            let distance = if is_untyped { offset.clone().cast(offset_type)? } else { offset.clone() };
            let value = Expr::call(operator, vec![key.clone(), distance]).ok();
            *offset = value.filter(|value| common_type(&[&key, value]).is_ok()).ok_or_else(|| {
                let message = format!("a RANGE frame over {} cannot have an offset of {}", order[0].0.ty, offset.ty);
                Error::new(Code::TypeMismatch, message).with_hint("give numbers a number, and times an INTERVAL")
            })?;
            values.push(offset);
        }
        let ty = common_type(&values.iter().map(|value| &**value).chain([&key]).collect::<Vec<_>>())?;
        for value in values {
            *value = value.clone().cast(&ty)?.ordering_key();
        }
        self.key = Some(key.cast(&ty)?.ordering_key());
        Ok(())
    }

    fn display(&self, name: &dyn Fn(ColumnId) -> String) -> String {
        let bound = |bound: &FrameBound| match bound {
            FrameBound::UnboundedPreceding => "UNBOUNDED PRECEDING".to_owned(),
            FrameBound::CurrentRow => "CURRENT ROW".to_owned(),
            FrameBound::UnboundedFollowing => "UNBOUNDED FOLLOWING".to_owned(),
            FrameBound::Preceding(value) | FrameBound::Following(value) if self.key.is_some() => value.display(name),
            FrameBound::Preceding(offset) => format!("{} PRECEDING", offset.display(name)),
            FrameBound::Following(offset) => format!("{} FOLLOWING", offset.display(name)),
        };
        let exclude = match self.exclude {
            Exclude::NoOthers => "",
            Exclude::CurrentRow => " EXCLUDE CURRENT ROW",
            Exclude::Group => " EXCLUDE GROUP",
            Exclude::Ties => " EXCLUDE TIES",
        };
        let unit = format!("{:?}", self.unit).to_uppercase();
        format!("{unit} BETWEEN {} AND {}{exclude}", bound(&self.start), bound(&self.end))
    }
}

fn count(expr: &Expr, what: &str) -> Result<Expr> {
    if expr.ty.is_numeric() || expr.ty == DataType::Null || expr.is_text_literal() {
        return expr.clone().cast(&DataType::Int64);
    }
    Err(Error::new(Code::TypeMismatch, format!("{what} must be an integer, not {}", expr.ty)))
}
