//! Which types convert without being asked, and the type in which several values meet.

use std::sync::Arc;

use dunnart_vector::{Code, DataType, Error, Field, Result};

use crate::expr::Pliancy;
use crate::time::is_point;
use crate::{Expr, Kind};

/// The precision and scale of the narrowest decimal for an exact number.
pub(crate) fn decimal_shape(ty: &DataType) -> Option<(u8, u8)> {
    match ty {
        DataType::Decimal { precision, scale } => Some((*precision, *scale)),
        _ if ty.is_integer() => Some(((ty.bounds()?.max.ilog10() as u8 + 1).min(DataType::MAX_PRECISION), 0)),
        _ => None,
    }
}

pub(crate) fn decimal(precision: u8, scale: u8) -> DataType {
    DataType::Decimal { precision: precision.min(DataType::MAX_PRECISION), scale }
}

/// Whether every stored value of `inner` is one of `outer`.
fn spans(outer: &DataType, inner: &DataType) -> bool {
    outer.bounds().zip(inner.bounds()).is_some_and(|(outer, inner)| outer.contains(inner))
}

/// The type that values of both types convert to, if there is one.
pub fn wider_type(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::*;
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        (Boolean, other) | (other, Boolean) if other.is_integer() => other.clone(),
        (Float64, other) | (other, Float64) if other.is_numeric() => Float64,
        (Float32, other) | (other, Float32) if other.is_numeric() => Float32,
        _ if a.is_integer() && b.is_integer() => {
            [a, b, &Int16, &Int32, &Int64, &Int128].into_iter().find(|ty| spans(ty, a) && spans(ty, b))?.clone()
        }
        _ if a.is_numeric() && b.is_numeric() => {
            let ((a_precision, a_scale), (b_precision, b_scale)) = (decimal_shape(a)?, decimal_shape(b)?);
            let scale = a_scale.max(b_scale);
            decimal((a_precision - a_scale).max(b_precision - b_scale) + scale, scale)
        }
        (Date, other) | (other, Date) if other.is_timestamp() => other.clone(),
        (TimestampTz, other) | (other, TimestampTz) if other.is_timestamp() => TimestampTz,
        (Timestamp, TimestampNs) | (TimestampNs, Timestamp) => TimestampNs,
        (List(a), List(b)) => List(Arc::new(wider_type(a, b)?)),
        (Map(a_key, a_value), Map(b_key, b_value)) => {
            Map(Arc::new(wider_type(a_key, b_key)?), Arc::new(wider_type(a_value, b_value)?))
        }
        (Struct(a), Struct(b)) if a.len() == b.len() => {
            let meet = |field: &Field| {
                let other = b.iter().find(|other| other.name.eq_ignore_ascii_case(&field.name))?;
                Some(Field::new(field.name.clone(), wider_type(&field.ty, &other.ty)?))
            };
            Struct(a.iter().map(meet).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// The type for the branches of a `CASE`, the items of a list, or a column of `VALUES`. Literals give way to the rest.
pub fn common_type(exprs: &[&Expr]) -> Result<DataType> {
    let meet = |ty: DataType, expr: &Expr| {
        wider_type(&ty, &expr.ty).ok_or_else(|| {
            Error::new(Code::TypeMismatch, format!("cannot mix values of type {ty} and {}", expr.ty))
                .with_hint("cast one of them to the type of the other")
        })
    };
    let is_pliant = |expr: &Expr| expr.is_text_literal() || expr.as_integer_literal().is_some();
    let mut ty = exprs.iter().filter(|expr| !is_pliant(expr)).try_fold(DataType::Null, |ty, expr| meet(ty, expr))?;
    for expr in exprs.iter().filter(|expr| expr.as_integer_literal().is_some()) {
        if !expr.is_integer_literal_of(&ty) {
            ty = meet(ty, expr)?;
        }
    }
    let only_text = ty == DataType::Null && exprs.iter().any(|expr| expr.is_text_literal());
    Ok(if only_text { DataType::Text } else { ty })
}

/// Converts all to their [`common_type`].
pub(crate) fn unify(exprs: Vec<Expr>) -> Result<(Vec<Expr>, DataType)> {
    let ty = common_type(&exprs.iter().collect::<Vec<_>>())?;
    Ok((exprs.into_iter().map(|expr| expr.cast(&ty)).collect::<Result<_>>()?, ty))
}

impl Expr {
    pub(crate) fn is_text_literal(&self) -> bool {
        self.ty == DataType::Text && self.as_literal().is_some_and(|value| !value.is_null())
    }

    /// A plain integer as SQL text writes it, in the first type that holds it. Other types were cast to on purpose.
    fn as_integer_literal(&self) -> Option<i128> {
        let value = self.as_literal().filter(|_| matches!(self.pliancy, Pliancy::GivesWay))?.as_int()?;
        let plain = match value {
            _ if i32::try_from(value).is_ok() => DataType::Int32,
            _ if i64::try_from(value).is_ok() => DataType::Int64,
            _ => DataType::Int128,
        };
        (self.ty == plain).then_some(value)
    }

    fn is_integer_literal_of(&self, ty: &DataType) -> bool {
        ty.is_integer() && self.as_integer_literal().zip(ty.bounds()).is_some_and(|(value, range)| range.holds(value))
    }

    /// Whether it becomes a `ty` without a `CAST` being written.
    pub(crate) fn converts_to(&self, ty: &DataType) -> bool {
        let by_kind = match (&self.ty, ty) {
            (DataType::Boolean, _) => return *ty == DataType::Boolean,
            (from, DataType::Decimal { .. }) => decimal_shape(from).is_some(),
            (from, to) => from.is_timestamp() && to.is_timestamp(),
        };
        by_kind
            || self.is_text_literal()
            || self.is_integer_literal_of(ty)
            || wider_type(&self.ty, ty).as_ref() == Some(ty)
    }

    /// Converts to `ty` if that needs no `CAST`. Text literals convert to anything.
    pub fn coerce(self, ty: &DataType) -> Result<Expr> {
        if self.converts_to(ty) || wider_type(&self.ty, ty).as_ref() == Some(ty) {
            return self.cast(ty);
        }
        Err(Error::new(Code::TypeMismatch, format!("expected a value of type {ty}, but found {}", self.ty))
            .with_hint(format!("write CAST(... AS {ty}) to convert it")))
    }

    /// The two sides of a comparison or of a join's equality, in a form whose stored values compare as SQL's do.
    pub fn comparable(left: Expr, right: Expr) -> Result<(Expr, Expr)> {
        let (left, right) = if let Some(right) = right.exactly_as(&left.ty) {
            (left, right)
        } else if let Some(left) = left.exactly_as(&right.ty) {
            (left, right)
        } else {
            let ty = common_type(&[&left, &right]).map_err(|_| {
                Error::new(Code::TypeMismatch, format!("cannot compare {} with {}", left.ty, right.ty))
                    .with_hint("cast one side to the type of the other")
            })?;
            (left.stored_as(&ty)?, right.stored_as(&ty)?)
        };
        Ok((left.ordering_key(), right.ordering_key()))
    }

    /// Casts, unless the stored values are those of `ty` already.
    pub(crate) fn stored_as(self, ty: &DataType) -> Result<Expr> {
        match (&self.ty, ty) {
            (DataType::Decimal { scale, .. }, DataType::Decimal { scale: wanted, .. }) if scale == wanted => Ok(self),
            (from, to) if from.is_integer() && to.is_integer() => Ok(self),
            _ => self.cast(ty),
        }
    }

    /// A literal number or time as a `ty`, if nothing is lost. It spares the column on the other side a cast.
    pub(crate) fn exactly_as(&self, ty: &DataType) -> Option<Expr> {
        let is_exact = |ty| decimal_shape(ty).is_some();
        let alike = (is_exact(&self.ty) && is_exact(ty)) || (is_point(&self.ty) && is_point(ty));
        if !alike || !matches!(self.kind, Kind::Literal(_)) {
            return None;
        }
        let converted = self.clone().cast(ty).ok()?;
        (converted.clone().cast(&self.ty).ok()? == *self).then_some(converted)
    }
}

/// The type with `new` in place of each `old`, at whatever depth.
pub(crate) fn replaced(ty: &DataType, old: &DataType, new: &DataType) -> DataType {
    let within = |inner: &DataType| replaced(inner, old, new);
    match ty {
        _ if ty == old => new.clone(),
        DataType::List(element) => DataType::List(within(element).into()),
        DataType::Map(key, value) => DataType::Map(within(key).into(), within(value).into()),
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|field| Field::new(field.name.clone(), within(&field.ty))).collect())
        }
        other => other.clone(),
    }
}
