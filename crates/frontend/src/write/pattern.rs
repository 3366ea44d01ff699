//! Which arguments a spelling is for. A pattern has alternatives, with `|` between them. Each is a kind of type, a
//! constant with some property, `absent` for a constant null, or one constant in quotes, in any case.

use dunnart_expr::Expr;
use dunnart_vector::{DataType, Interval, Value};

use super::regex;

pub fn fits(pattern: &str, arg: &Expr) -> bool {
    let constant = arg.as_literal().filter(|value| !value.is_null());
    let is_absent = arg.as_literal().is_some_and(Value::is_null);
    pattern.split('|').any(|it| {
        (it == "absent" && is_absent)
            || is_of_kind(it, &arg.ty)
            || constant.is_some_and(|value| is_constant(it, value, &arg.ty))
    })
}

pub fn is_of_kind(kind: &str, ty: &DataType) -> bool {
    use DataType::*;
    match kind {
        "any" => true,
        "null" => *ty == Null,
        "boolean" => *ty == Boolean,
        "integer" => ty.is_integer(),
        // These have a type of their own width in every dialect.
        "machine" => matches!(ty, Int16 | Int32 | Int64),
        "int32" => *ty == Int32,
        "short" => matches!(ty, Int8 | Int16 | Int32 | UInt8 | UInt16),
        // These are held as decimals outside DuckDB.
        "huge" => matches!(ty, UInt64 | Int128),
        "decimal" => matches!(ty, Decimal { .. }),
        "decimal18" => matches!(ty, Decimal { precision: ..=18, .. }),
        "exact" => ty.is_numeric() && !ty.is_float(),
        "float" => *ty == Float32,
        "double" => *ty == Float64,
        "number" => ty.is_numeric(),
        "text" => *ty == Text,
        "blob" => *ty == Binary,
        "date" => *ty == Date,
        "time" => *ty == Time,
        "timestamp" => *ty == Timestamp,
        "nanoseconds" => *ty == TimestampNs,
        "instant" => *ty == TimestampTz,
        "interval" => *ty == Interval,
        "list" => matches!(ty, List(_)),
        "integers" => matches!(ty, List(element) if element.is_integer()),
        "texts" => ty.element() == Some(Text),
        "map" => matches!(ty, Map(..)),
        "struct" => matches!(ty, Struct(_)),
        "scalar" => !matches!(ty, List(_) | Map(..) | Struct(_)),
        "scalars" => matches!(ty, List(element) if is_of_kind("scalar", element)),
        "zoned" => match ty {
            Struct(fields) => fields.iter().any(|field| is_of_kind(kind, &field.ty)),
            _ => *ty == TimestampTz || ty.element().is_some_and(|element| is_of_kind(kind, &element)),
        },
        _ => false,
    }
}

fn is_constant(property: &str, value: &Value, ty: &DataType) -> bool {
    let number = match *value {
        Value::Int(stored) if ty.is_numeric() => Some(stored as f64),
        Value::Float(value) => Some(value),
        _ => None,
    };
    let span = value.as_int().filter(|_| *ty == DataType::Interval).map(Interval::unpack);
    let text = value.as_text().filter(|_| *ty == DataType::Text);
    match property {
        "constant" => true,
        "nonzero" => number.is_some_and(|it| it != 0.0),
        "positive" => number.is_some_and(|it| it > 0.0 && it <= f64::from(i32::MAX)),
        "natural" => number.is_some_and(|it| (0.0..=f64::from(i32::MAX)).contains(&it)),
        "places" => number.is_some_and(|it| (0.0..=18.0).contains(&it)),
        "fraction" => number.is_some_and(|it| (0.0..=1.0).contains(&it) && it.is_sign_positive()),
        "hours" => span.is_some_and(|it| it.months == 0 && it.days == 0),
        "days" => span.is_some_and(|it| it.micros == 0),
        "width" => span.is_some_and(|it| it.months == 0 && it.days >= 0 && it.micros >= 0 && it != Interval::default()),
        "filled" => text.is_some_and(|it| !it.is_empty()),
        "unescaped" => text.is_some_and(|it| !it.contains('\\')),
        // PostgreSQL reads the sign of an offset the other way round, and engines differ on abbreviations.
        "zone" => text.is_some_and(|it| it == "UTC" || it.contains('/')),
        "zoneless" => text.is_some_and(|it| !it.contains("%z") && !it.contains("%Z")),
        "greedy" => text.is_some_and(|it| regex::has_one_choice(it) && regex::never_matches_empty(it)),
        "solid" => text.is_some_and(regex::never_matches_empty),
        _ => {
            let word = property.strip_prefix('\'').and_then(|it| it.strip_suffix('\''));
            word.is_some_and(|word| word.eq_ignore_ascii_case(&value.display(ty).to_string()))
        }
    }
}
