//! Times as integers, so that windows and patterns treat integers, dates and timestamps alike.

use dunnart_expr::Expr;
use dunnart_plan::Column;
use dunnart_vector::calendar::MICROS_PER_DAY;
use dunnart_vector::{Code, DataType, Error, Interval, Result, Value};

use crate::literal;
use crate::wire::Span;

/// A column of times. A tick is the least step of its type, and tick zero is the start of 1970, in UTC for instants.
pub struct Ticks<'c>(pub &'c Column);

impl Ticks<'_> {
    pub fn of_rows(&self) -> Result<Expr> {
        let Column { name, ty, .. } = self.0;
        let time = self.0.expr();
        match ty {
            DataType::Int128 | DataType::UInt64 => time.cast(&DataType::Int128),
            ty if ty.is_integer() => time.cast(&DataType::Int64),
            DataType::Date => Expr::call("-", vec![time, self.zero()]),
            DataType::Timestamp | DataType::TimestampTz => Expr::call("epoch_us", vec![time]),
            DataType::TimestampNs => Expr::call("epoch_ns", vec![time]),
            _ => {
                let message = format!("a time is an integer, a date or a timestamp, but {name:?} is {ty}");
                Err(Error::new(Code::TypeMismatch, message).with_hint("cast it to one of those"))
            }
        }
    }

    pub fn time_at(&self, tick: Expr) -> Result<Expr> {
        match self.0.ty {
            DataType::Date => Expr::call("+", vec![self.zero(), tick.cast(&DataType::Int32)?]),
            DataType::Timestamp => Expr::call("make_timestamp", vec![tick]),
            DataType::TimestampTz => Expr::call("make_timestamptz", vec![tick]),
            DataType::TimestampNs => Expr::call("make_timestamp_ns", vec![tick]),
            _ => Ok(tick),
        }
    }

    /// The ticks in `span`, which is the option `what`, and must have at least `least`.
    pub fn in_span(&self, what: &str, span: &Span, least: i128) -> Result<i128> {
        let Column { name, ty, .. } = self.0;
        let refused = |rule: &str| Error::new(Code::InvalidArgument, format!("{what} must be {rule}"));
        let ticks = match span {
            Span::Count(_) if !ty.is_integer() && *ty != DataType::Date => {
                return Err(refused(&format!("a duration, such as '5 minutes', as {name:?} is {ty}")));
            }
            Span::Count(digits) => digits.parse::<i64>().map_err(|_| refused("an integer"))?.into(),
            Span::Duration(_) if ty.is_integer() => return Err(refused(&format!("an integer, as {name:?} is {ty}"))),
            Span::Duration(text) => {
                let packed = literal::text(text).cast(&DataType::Interval)?.evaluate_constant()?;
                let Interval { months, days, micros } = Interval::unpack(packed.as_int().unwrap_or_default());
                if months != 0 {
                    return Err(refused("of a fixed length, which months and years are not")
                        .with_hint("count days, or group by dt.truncate('month')"));
                }
                let day = i128::from(MICROS_PER_DAY);
                match (ty, i128::from(days) * day + i128::from(micros)) {
                    (DataType::Date, micros) if micros % day == 0 => micros / day,
                    (DataType::Date, _) => return Err(refused(&format!("whole days, as {name:?} is {ty}"))),
                    (DataType::TimestampNs, micros) => micros * 1000,
                    (_, micros) => micros,
                }
            }
        };
        match ticks {
            _ if ticks < least => Err(refused(if least == 0 { "zero or more" } else { "more than zero" })),
            _ if i64::try_from(ticks).is_err() => Err(refused(&format!("within the range of {ty}"))),
            _ => Ok(ticks),
        }
    }

    fn zero(&self) -> Expr {
        Expr::literal(Value::Int(0), self.0.ty.clone())
    }
}
