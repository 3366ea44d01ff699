//! The dates and timestamps that come after or before all others. As in DuckDB, they are stored as the greatest value
//! of their type, and as its negative.

use dunnart_kernels as kernels;
use dunnart_vector::{Bounds, DataType, Ints, Mask, Result, Strings, Vector};

use super::is_point;
use crate::call::{Call, type_bounds};
use crate::compare::in_range;
use crate::merge::merge;

fn infinity(ty: &DataType) -> i64 {
    type_bounds(ty).max as i64
}

/// `None` if all are. The bounds nearly always tell.
pub(crate) fn finite_rows(values: &Vector, ty: &DataType) -> Option<Mask> {
    let finite = is_point(ty).then(|| Bounds::new(1 - type_bounds(ty).max, type_bounds(ty).max - 1))?;
    let may_be_infinite = !finite.contains(values.entries().ints().bounds());
    may_be_infinite.then(|| in_range(&values.ints(), finite)).filter(|finite| !finite.all())
}

/// With 1970 in place of the infinities.
pub(crate) fn tamed(values: &Vector, finite: &Mask) -> Vector {
    Ints::narrow(kernels::zip(&values.ints().to::<i64>(), &finite.to_bytes(), |value, keep| value * i64::from(keep)))
        .into()
}

/// `results`, but the infinity of type `to`, or its name, where `values` has one.
pub(crate) fn restored(results: Vector, values: &Vector, finite: Mask, to: &DataType) -> Result<Vector> {
    let signs = kernels::map(&values.ints().to::<i64>(), |value| u32::from(value > 0));
    let both: Vector = match to {
        DataType::Text => Strings::collect(["-infinity", "infinity"])?.into(),
        _ => Ints::narrow(vec![-infinity(to), infinity(to)]).into(),
    };
    merge(&[(finite.not(), both.take(&signs)), (finite, results)])
}

/// Runs a function that is null where any argument is infinite.
pub(crate) fn null_if_infinite(call: &Call, run: impl Fn(&Call) -> Result<Vector>) -> Result<Vector> {
    let masks = call.args.iter().zip(call.types).filter_map(|(arg, ty)| finite_rows(arg, ty));
    let Some(finite) = masks.reduce(|a, b| a.and(&b)) else { return run(call) };
    let tame = |(arg, ty): (&Vector, _)| if is_point(ty) { tamed(arg, &finite) } else { arg.clone() };
    let args: Vec<_> = call.args.iter().zip(call.types).map(tame).collect();
    Ok(run(&Call { args: &args, ..*call })?.and_valid(Some(finite)))
}

/// Runs a function that leaves the infinities of one argument as they are.
pub(crate) fn keeping_infinite(call: &Call, at: usize, run: impl Fn(&Call) -> Result<Vector>) -> Result<Vector> {
    let Some(finite) = finite_rows(&call.args[at], &call.types[at]) else { return run(call) };
    let mut args = call.args.to_vec();
    args[at] = tamed(&args[at], &finite);
    restored(run(&Call { args: &args, ..*call })?, &call.args[at], finite, call.ty)
}
