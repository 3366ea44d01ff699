//! Dates and times to and from text, by DuckDB's formats or by Spark's patterns.

use dunnart_vector::DataType::{self, Date, Text, Timestamp, TimestampNs, TimestampTz};
use dunnart_vector::calendar::parse_special;
use dunnart_vector::{Code, Error, Result, Value, Vector};

use super::session_zone;
use crate::Expr;
use crate::call::{Call, excerpt};
use crate::cast::where_some;
use crate::functions::signature::{Resolution, Signature, Signature::*};
use crate::functions::{Function, Shorthand};
use crate::time::Pattern;
use crate::time::infinity::keeping_infinite;

type Dialect = fn(&str) -> Result<Pattern>;
const DUCKDB: Dialect = Pattern::from_specifiers;
const SPARK: Dialect = Pattern::from_letters;

pub(in crate::functions) static FUNCTIONS: &[Function] = &[
    Function::new("strftime", Computed(|args| writing(args, DUCKDB)), |call| write(call, DUCKDB)).zoned(),
    Function::new("date_format", Computed(spark_writing), |call| write(call, SPARK)).zoned(),
    Function::new("strptime", Computed(reading), |call| read(call, DUCKDB, false)).fallible().zoned(),
    Function::new("try_strptime", Computed(reading), |call| read(call, DUCKDB, true)).zoned(),
    Function::new("to_timestamp", Computed(spark_reading), |call| read(call, SPARK, false)).fallible().zoned(),
    Function::new("try_to_timestamp", Computed(spark_reading), |call| read(call, SPARK, true)).zoned(),
];

pub(in crate::functions) static SHORTHANDS: &[Shorthand] = &[Shorthand {
    names: &["strftime"],
    expand: |args| match args {
        [moment] => Some(Expr::call("strftime", vec![moment.clone(), Expr::text("%Y-%m-%d %H:%M:%S.%f")])),
        [format, moment] if format.ty == Text && moment.ty != Text => {
            Some(Expr::call("strftime", vec![moment.clone(), format.clone()]))
        }
        _ => None,
    },
}];

/// Of one format, or a list of them. A null is none.
fn patterns(formats: Option<&Value>, dialect: Dialect) -> Result<Vec<Pattern>> {
    let formats =
        formats.ok_or_else(|| Error::new(Code::InvalidArgument, "the format of a date must be constant text"))?;
    let formats = if let Value::List(all) = formats { all } else { std::slice::from_ref(formats) };
    formats.iter().filter_map(Value::as_text).map(dialect).collect()
}

fn writing(args: &[Expr], dialect: Dialect) -> Resolution {
    const MOMENTS: Signature = Overloads(&[
        (&[Timestamp, Text], Text),
        (&[Date, Text], Text),
        (&[TimestampTz, Text], Text),
        (&[TimestampNs, Text], Text),
    ]);
    Some(MOMENTS.resolve(args)?.and_then(|resolved| patterns(args[1].as_literal(), dialect).and(Ok(resolved))))
}

/// Spark also takes text, as an instant.
fn spark_writing(args: &[Expr]) -> Resolution {
    let [moment, pattern] = args else { return None };
    writing(&[if moment.ty == Text { Expr::null(TimestampTz) } else { moment.clone() }, pattern.clone()], SPARK)
}

fn write(call: &Call, dialect: Dialect) -> Result<Vector> {
    let (patterns, zone) = (patterns(Some(&call.setting(1)), dialect)?, session_zone(call, 2)?);
    keeping_infinite(call, 0, |call| Ok(patterns[0].write_all(&call.longs(0), &call.types[0], zone, false)?.into()))
}

/// The formats decide the type.
fn reading(args: &[Expr]) -> Resolution {
    let [value, formats] = args else { return None };
    let of_formats = [Text, DataType::List(Text.into())].into_iter().find(|ty| formats.converts_to(ty))?;
    value.converts_to(&Text).then(|| {
        let patterns = patterns(formats.as_literal(), DUCKDB)?;
        let ty = match (patterns.iter().any(Pattern::tells_zone), patterns.iter().any(Pattern::tells_nanoseconds)) {
            (true, _) => TimestampTz,
            (_, true) => TimestampNs,
            _ => Timestamp,
        };
        Ok((vec![Text, of_formats], ty))
    })
}

fn spark_reading(args: &[Expr]) -> Resolution {
    let resolved = Overloads(&[(&[Text, Text], TimestampTz)]).resolve(args)?;
    Some(patterns(args[1].as_literal(), SPARK).and(resolved))
}

/// By the first pattern that suits.
fn read(call: &Call, dialect: Dialect, or_null: bool) -> Result<Vector> {
    let (patterns, zone, texts) = (patterns(Some(&call.setting(1)), dialect)?, session_zone(call, 2)?, call.strings(0));
    let moments = where_some(call.rows, |row| {
        let text = texts.get(row);
        let read = patterns.iter().find_map(|pattern| pattern.read(text)?.stored(call.ty, zone));
        read.or_else(|| parse_special(text.trim_ascii(), call.ty))
    });
    let Some(row) = moments.validity().filter(|_| !or_null).and_then(|read| read.not().ones().next()) else {
        return Ok(moments);
    };
    let [text, format] = [0, 1].map(|at| excerpt(&call.args[at].value(row), &call.types[at]));
    Err(Error::new(Code::Conversion, format!("cannot read {text} as a date by the format {format}"))
        .with_hint(format!("try_{} gives null for text that does not match", call.name)))
}
