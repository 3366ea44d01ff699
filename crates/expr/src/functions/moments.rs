//! `range` and `generate_series` of timestamps.

use dunnart_vector::DataType::{self, Timestamp, TimestampTz};
use dunnart_vector::calendar::MICROS_PER_DAY;
use dunnart_vector::{Interval, Ints, Result, Vector};

use super::Function;
use super::date::session_zone;
use super::interval::moved_in;
use super::signature::{Resolution, Signature::Computed};
use crate::Expr;
use crate::call::Call;
use crate::lists::{check_elements, spans_for};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("range", Computed(of_moments), |call| moments(call, false)).fallible().zoned(),
    Function::new("generate_series", Computed(of_moments), |call| moments(call, true)).fallible().zoned(),
];

fn of_moments(args: &[Expr]) -> Resolution {
    let [start, stop, step] = args else { return None };
    let ty = if start.ty == TimestampTz || stop.ty == TimestampTz { TimestampTz } else { Timestamp };
    let suits = start.converts_to(&ty) && stop.converts_to(&ty) && step.converts_to(&DataType::Interval);
    suits.then(|| Ok((vec![ty.clone(), ty.clone(), DataType::Interval], DataType::List(ty.into()))))
}

/// Each moment is a step from the one before, so a day that a short month has cut back stays so.
fn moments(call: &Call, includes_stop: bool) -> Result<Vector> {
    let (starts, stops, zone) = (call.longs(0), call.longs(1), session_zone(call, 3)?);
    let (mut values, mut lengths) = (Vec::new(), Vec::new());
    for row in 0..call.rows {
        let step = Interval::unpack(call.args[2].value(row).as_int().unwrap_or_default());
        let parts = [step.months.into(), step.days.into(), step.micros];
        let (ascends, descends) = (parts.iter().any(|&part| part > 0), parts.iter().any(|&part| part < 0));
        if ascends && descends {
            return Err(call.invalid(row, "the parts of the step have different signs"));
        }
        let direction = i128::from(ascends) - i128::from(descends);
        let ahead = |moment: i64| (i128::from(stops[row]) - i128::from(moment)) * direction;
        // No step is longer than this, so a list that is far too long is refused before it is made.
        let longest_day = i128::from(MICROS_PER_DAY) * 2;
        let longest = (i128::from(step.months) * 31 + i128::from(step.days)) * longest_day + i128::from(step.micros);
        let least = ahead(starts[row]).max(0).checked_div(longest.abs()).unwrap_or(0);
        check_elements(usize::try_from(least).unwrap_or(usize::MAX))?;

        let (before, mut next) = (values.len(), Some(starts[row]).filter(|_| direction != 0));
        while let Some(moment) = next.filter(|&moment| ahead(moment) + i128::from(includes_stop) > 0) {
            values.push(moment);
            check_elements(values.len())?;
            // A day back from just after one that a zone skipped is that moment again.
            next = moved_in(zone, moment, step).filter(|&later| ahead(later) < ahead(moment));
        }
        lengths.push(values.len() - before);
    }
    Ok(Vector::list(spans_for(lengths.into_iter())?, Vector::from(Ints::narrow(values))))
}
