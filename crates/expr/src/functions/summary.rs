//! The steps that the formulas of aggregates take before and after their primitives. SQL cannot name them.

use dunnart_kernels as kernels;
use dunnart_vector::calendar::MICROS_PER_DAY;
use dunnart_vector::{DataType, Interval, Ints, Mask, Result, StringsBuilder, Vector};

use super::Function;
use super::signature::Signature::Computed;
use crate::aggregate::{Ranking, estimate_distinct};
use crate::call::Call;
use crate::lists::{compact_parts, member, parts};
use crate::unit::DAYS_PER_MONTH;

pub(super) const fn unnamed(name: &'static str, run: fn(&Call) -> Result<Vector>) -> Function {
    Function::new(name, Computed(|_| None), run)
}

/// Its first argument. Being strict, it is null where any other is.
pub(crate) static GIVEN: Function = unnamed("given", |call| Ok(call.args[0].clone())).cheap();
/// Its argument, as another type of the same storage.
pub(crate) static STORED: Function = unnamed("stored", |call| Ok(call.args[0].clone())).cheap();
pub(crate) static ARRANGED: Function = unnamed("arranged", arranged);
pub(crate) static JOINED: Function = unnamed("joined", joined).fallible();
pub(crate) static ENTROPY: Function = unnamed("entropy", entropy);
pub(crate) static DISTINCT_ESTIMATE: Function = unnamed("distinct_estimate", distinct_estimate);
pub(crate) static INTERVAL_PARTS: Function = unnamed("interval_parts", interval_parts);
/// Sums of months, days and microseconds, divided by a count. What is left of each part spills into the next.
pub(crate) static INTERVAL_SHARE: Function = unnamed("interval", |call| {
    call.checked(|[months, days, micros, count]| {
        let days = days + months.checked_rem(count)? * i128::from(DAYS_PER_MONTH);
        let micros = micros + days % count * i128::from(MICROS_PER_DAY);
        super::interval::pack([months / count, days / count, micros / count])
    })
})
.fallible();
/// A sum divided by a count. Halves go toward zero.
pub(crate) static NEAREST_SHARE: Function = unnamed("share", |call| {
    call.checked(|[sum, count]| {
        Some(sum.checked_div(count)? + sum.signum() * i128::from(2 * (sum % count).abs() > count))
    })
})
.fallible();

/// Takes lists of structs, a ranking and a limit. Gives lists of their first field, or maps of their first two.
fn arranged(call: &Call) -> Result<Vector> {
    let (spans, rows) = compact_parts(&call.args[0])?;
    let limit = call.setting(2).as_int().unwrap_or_default() as usize;
    let (spans, order) = Ranking::read(&call.setting(1)).of(&rows, &call.element_type(0)).arrange(&spans, limit)?;
    let field = |at| member(&rows, at).take(&order);
    let elements = match call.ty {
        DataType::Map(..) => Vector::structure(vec![field(0), field(1)], order.len()),
        _ => field(0),
    };
    let has_rows = Mask::from_fn(call.rows, |row| !spans.get(row).is_empty());
    Ok(Vector::list(spans, elements).and_valid(Some(has_rows)))
}

/// The lists hold no nulls.
fn joined(call: &Call) -> Result<Vector> {
    let ((spans, texts), separators) = (compact_parts(&call.args[0])?, call.args[1].slice(0..1).strings());
    let (texts, separator) = (texts.strings(), separators.get(0));
    let size = texts.spans.total().saturating_add(separator.len().saturating_mul(texts.len()));
    StringsBuilder::default().check_room(size)?;
    let mut results = StringsBuilder::with_capacity(call.rows, size);
    for mut span in spans.iter() {
        results.push_with(|out| {
            span.next().into_iter().for_each(|first| texts.append_row(first, out));
            for at in span {
                match separator {
                    [byte] => out.push(*byte),
                    _ => out.extend_from_slice(separator),
                }
                texts.append_row(at, out);
            }
        });
    }
    Ok(results.finish()?.into())
}

/// In bits, from tallies.
fn entropy(call: &Call) -> Result<Vector> {
    let (spans, tallies) = parts(&call.args[0]);
    let counts = member(&tallies, 1).ints();
    let entropy = |span: std::ops::Range<usize>| {
        let total: f64 = span.clone().map(|at| counts.get(at) as f64).sum();
        let share = |count: f64| count / total * (total / count).log2();
        // Where there are many values, most come once.
        let once = share(1.0);
        span.map(|at| counts.get(at) as f64)
            .fold(0.0, |sum, count| sum + if count == 1.0 { once } else { share(count) })
    };
    Ok(spans.iter().map(entropy).collect::<Vec<_>>().into())
}

fn distinct_estimate(call: &Call) -> Result<Vector> {
    let mut words = Vec::new();
    Ok(Ints::narrow(call.strings(0).iter().map(|state| estimate_distinct(state, &mut words)).collect::<Vec<_>>())
        .into())
}

fn interval_parts(call: &Call) -> Result<Vector> {
    let packed = call.args[0].ints().to::<i128>();
    let parts: [fn(Interval) -> i64; 3] = [|it| it.months.into(), |it| it.days.into(), |it| it.micros];
    let fields = parts.map(|part| Ints::narrow(kernels::map(&packed, |packed| part(Interval::unpack(packed)))).into());
    Ok(Vector::structure(fields.into(), call.rows))
}
