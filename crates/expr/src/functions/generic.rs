//! Functions that take values of any type.

use dunnart_vector::{Code, DataType, Error, Mask, Result, Vector};

use super::signature::{Resolution, Signature::*};
use super::{Function, Shorthand, integer};
use crate::call::Call;
use crate::cast::cast;
use crate::compare::compare;
use crate::merge::merge;
use crate::ordering::ordering_keys;
use crate::{Comparison, Expr, common_type};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("greatest", Computed(alike), |call| extreme(call, Comparison::Gt)).sees_nulls(),
    Function::new("least", Computed(alike), |call| extreme(call, Comparison::Lt)).sees_nulls(),
    Function::new("nullif", Computed(as_first), null_if).sees_nulls().cheap(),
    // Volatile, so that it is never raised early, nor for a row that does not reach it.
    Function::new("error", Overloads(&[(&[DataType::Text], DataType::Null)]), |call| {
        Err(Error::new(Code::InvalidArgument, call.args[0].value(0).as_text().unwrap_or_default()))
    })
    .aliases(&["raise_error"])
    .fallible()
    .volatile(),
];

/// Only [`Expr::ordering_key`] binds it.
pub(crate) static ORDERING_KEY: Function =
    Function::new("interval_key", Computed(|_| None), |call| Ok(ordering_keys(&call.args[0], &call.types[0])));

pub(super) static SHORTHANDS: &[Shorthand] = &[
    Shorthand { names: &["coalesce"], expand: |args| Some(Expr::coalesce(args.to_vec())) },
    Shorthand { names: &["ifnull", "nvl"], expand: |args| (args.len() == 2).then(|| Expr::coalesce(args.to_vec())) },
    Shorthand {
        names: &["nvl2"],
        expand: |args| {
            let [value, present, absent] = <[Expr; 3]>::try_from(args.to_vec()).ok()?;
            Some(Expr::case(vec![(value.is_null(), absent)], Some(present)))
        },
    },
    Shorthand { names: &["isnull"], expand: |args| (args.len() == 1).then(|| Ok(args[0].clone().is_null())) },
    Shorthand {
        names: &["isnotnull"],
        expand: |args| (args.len() == 1).then(|| Ok(args[0].clone().is_null().negate())),
    },
    Shorthand { names: &["nullifzero"], expand: |args| with_zero("nullif", args) },
    Shorthand { names: &["zeroifnull"], expand: |args| with_zero("coalesce", args) },
    Shorthand {
        names: &["if", "iff"],
        expand: |args| {
            let [condition, then, otherwise] = <[Expr; 3]>::try_from(args.to_vec()).ok()?;
            Some(Expr::case(vec![(condition, then)], Some(otherwise)))
        },
    },
    Shorthand {
        names: &["typeof"],
        expand: |args| {
            let [arg] = args else { return None };
            let name = if arg.ty == DataType::Null { "\"NULL\"".to_owned() } else { arg.ty.to_string() };
            Some(Ok(Expr::text(&name)))
        },
    },
];

fn with_zero(name: &str, args: &[Expr]) -> Option<Result<Expr>> {
    super::arithmetic::same_number(args).map(|_| Expr::call(name, vec![args[0].clone(), integer(0)]))
}

/// One or more values, and a result, of their common type.
pub(super) fn alike(args: &[Expr]) -> Resolution {
    let ty = (!args.is_empty()).then(|| common_type(&args.iter().collect::<Vec<_>>()))?;
    Some(ty.map(|ty| (vec![ty.clone(); args.len()], ty)))
}

/// Two values that can be compared, and a result like the first.
fn as_first(args: &[Expr]) -> Resolution {
    let [first, second] = args else { return None };
    Some(common_type(&[first, second]).map(|common| (vec![first.ty.clone(), common], first.ty.clone())))
}

/// As [`compare`], but also for intervals.
pub(super) fn compare_values(comparison: Comparison, left: &Vector, right: &Vector, ty: &DataType) -> Mask {
    compare(comparison, &ordering_keys(left, ty), &ordering_keys(right, ty))
}

/// Nulls are passed over.
fn extreme(call: &Call, beats: Comparison) -> Result<Vector> {
    call.args[1..].iter().try_fold(call.args[0].clone(), |best, arg| {
        let wins = compare_values(beats, arg, &best, call.ty).or(&best.valid_rows().not()).and(&arg.valid_rows());
        merge(&[(wins.not(), best), (wins, arg.clone())])
    })
}

fn null_if(call: &Call) -> Result<Vector> {
    // A value that does not convert equals nothing.
    let (first, second) = (cast(&call.args[0], call.ty, &call.types[1], true)?, &call.args[1]);
    let equal = compare_values(Comparison::Eq, &first, second, &call.types[1]);
    let equal = equal.and(&first.valid_rows()).and(&second.valid_rows());
    Ok(call.args[0].clone().and_valid(Some(equal.not())))
}
