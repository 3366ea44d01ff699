//! The frames of window functions.

use dunnart_vector::{Code, DataType, Error, Result, Value};

use crate::{ColumnId, Expr, common_type};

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

impl FrameBound {
    pub fn expr(&self) -> Option<&Expr> {
        if let Self::Preceding(expr) | Self::Following(expr) = self { Some(expr) } else { None }
    }

    pub(crate) fn expr_mut(&mut self) -> Option<&mut Expr> {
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

    pub(crate) fn display(&self, name: &dyn Fn(ColumnId) -> String) -> String {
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

/// An argument that counts rows or groups, as a BIGINT.
pub(crate) fn count(expr: &Expr, what: &str) -> Result<Expr> {
    if expr.ty.is_numeric() || expr.ty == DataType::Null || expr.is_text_literal() {
        return expr.clone().cast(&DataType::Int64);
    }
    Err(Error::new(Code::TypeMismatch, format!("{what} must be an integer, not {}", expr.ty)))
}
