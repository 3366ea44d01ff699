//! Time zones, and the present moment.

use dunnart_vector::DataType::{self, Date, Text, Time, Timestamp, TimestampTz};
use dunnart_vector::{Result, Value, Vector};

use super::{each_row, session_zone};
use crate::call::Call;
use crate::cast::cast;
use crate::functions::signature::Signature::*;
use crate::functions::{Function, Shorthand};
use crate::time::ZoneNames;
use crate::time::infinity::keeping_infinite;
use crate::{Clock, Expr, Kind};

pub(in crate::functions) static FUNCTIONS: &[Function] = &[Function::new(
    "timezone",
    Overloads(&[(&[Text, Timestamp], TimestampTz), (&[Text, TimestampTz], Timestamp)]),
    |call| keeping_infinite(call, 1, in_zone),
)
.fallible()];

pub(in crate::functions) static SHORTHANDS: &[Shorthand] = &[
    Shorthand {
        names: &["now", "current_timestamp", "get_current_timestamp", "transaction_timestamp"],
        expand: |args| present(args, TimestampTz),
    },
    Shorthand { names: &["current_date", "today"], expand: |args| present(args, Date) },
    Shorthand { names: &["localtimestamp", "current_localtimestamp"], expand: |args| present(args, Timestamp) },
    Shorthand { names: &["localtime", "current_localtime", "current_time"], expand: |args| present(args, Time) },
    Shorthand {
        names: &["current_timezone"],
        expand: |args| args.is_empty().then(|| Ok(Expr::text(&Clock::zone().to_string()))),
    },
    Shorthand {
        names: &["ago"],
        expand: |args| {
            let [span] = args else { return None };
            Some(span.clone().cast(&DataType::Interval).and_then(|span| Expr::call("-", vec![now(), span])))
        },
    },
    Shorthand {
        names: &["age"],
        expand: |args| {
            let [moment] = args else { return None };
            Some(now().cast(&Date).and_then(|today| Expr::call("age", vec![today, moment.clone()])))
        },
    },
];

pub(super) fn now() -> Expr {
    Expr::literal(Value::Int(Clock::current().now().into()), TimestampTz)
}

fn present(args: &[Expr], ty: DataType) -> Option<Result<Expr>> {
    args.is_empty().then(|| now().cast(&ty))
}

/// From an instant to what the zone's clocks show then, or back.
fn in_zone(call: &Call) -> Result<Vector> {
    let (zones, values) = (ZoneNames::new(&call.args[0])?, call.longs(1));
    match call.ty {
        Timestamp => each_row(call, |row| zones.get(row).local(values[row])),
        _ => each_row(call, |row| zones.get(row).instant(values[row])),
    }
}

static CAST: Function = Function::new("cast_in_zone", Computed(|_| None), |call| cast_in_zone(call, false)).fallible();
static TRY_CAST: Function = Function::new("try_cast_in_zone", Computed(|_| None), |call| cast_in_zone(call, true));

/// The session's zone, if it is not UTC and there are instants among these types.
pub(in crate::functions) fn argument(parameters: &[DataType], result: &DataType) -> Option<Expr> {
    let zone = Clock::zone();
    let has_instants = parameters.iter().chain([result]).any(|ty| ty.includes(&TimestampTz));
    (has_instants && !zone.is_utc()).then(|| Expr::text(&zone.to_string()))
}

/// What stands for a cast that needs the session's zone.
pub(crate) fn zoned_cast(value: &Expr, to: &DataType, or_null: bool) -> Option<Expr> {
    let zone = argument(std::slice::from_ref(&value.ty), to)?;
    Some(Expr::new(Kind::Call(if or_null { &TRY_CAST } else { &CAST }), vec![value.clone(), zone], to.clone()))
}

fn cast_in_zone(call: &Call, or_null: bool) -> Result<Vector> {
    with_zone(call, 1, || cast(&call.args[0], &call.types[0], call.ty, or_null))
}

/// Has the casts that `run` makes heed the zone that follows the call's `arity` arguments.
pub(in crate::functions) fn with_zone(
    call: &Call,
    arity: usize,
    run: impl FnOnce() -> Result<Vector>,
) -> Result<Vector> {
    Clock::at_present(session_zone(call, arity)?).govern(run)
}
