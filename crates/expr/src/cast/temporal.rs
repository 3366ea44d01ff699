//! Conversions from and to dates, times, timestamps and intervals. A value that does not convert becomes null.
//!
//! Instants are converted in the zone of the [`Clock`] that governs. A cast that is bound in a zone other than UTC
//! becomes a call that brings its zone along: see [`crate::functions::zoned_cast`].

use dunnart_kernels as kernels;
use dunnart_vector::DataType::{self, Date, Interval, Text, Time, Timestamp, TimestampNs, TimestampTz};
use dunnart_vector::calendar::{NANOS_PER_MICRO, parse_special};
use dunnart_vector::{Ints, Mask, Result, Strings, Vector};

use super::to_text::to_text;
use crate::Clock;
use crate::time::infinity::{finite_rows, restored, tamed};
use crate::time::{Pattern, Reading, TimeZone, day_of, is_point, parse_interval, parse_moment, parse_time};

/// Whether a cast is one of those here.
pub(super) fn is_temporal(from: &DataType, to: &DataType) -> bool {
    is_point(from) || is_point(to) || *from == Time || matches!(to, Time | Interval)
}

pub(super) fn can_fail(from: &DataType, to: &DataType) -> bool {
    matches!((from, to), (Text, _) | (Date, Timestamp | TimestampTz) | (_, TimestampNs | Time))
}

pub(super) fn convert(vector: &Vector, from: &DataType, to: &DataType) -> Result<Vector> {
    let zone = Clock::zone();
    if *from == Text {
        return Ok(parse(&vector.strings(), to, zone));
    }
    let Some(finite) = finite_rows(vector, from) else { return convert_finite(&vector.ints(), from, to, zone) };
    let converted = convert_finite(&tamed(vector, &finite).ints(), from, to, zone)?;
    if *to == Time { Ok(converted.and_valid(Some(finite))) } else { restored(converted, vector, finite, to) }
}

fn convert_finite(values: &Ints, from: &DataType, to: &DataType, zone: TimeZone) -> Result<Vector> {
    let is_shifted = !zone.is_utc() && (*from == TimestampTz || *to == TimestampTz);
    let longs = values.to::<i64>();
    Ok(match (from, to) {
        (Date | Time | Timestamp, Text) => to_text(&values.clone().into(), from)?,
        (_, Text) => Pattern::of_cast(from).write_all(&longs, from, zone, true)?.into(),
        (Timestamp | TimestampTz, Timestamp | TimestampTz) if !is_shifted => values.clone().into(),
        (Timestamp | TimestampTz, Date) if !is_shifted => Ints::narrow(kernels::map(&longs, day_of)).into(),
        // As in DuckDB, halves go away from 1970.
        (TimestampNs, Timestamp | TimestampTz) => each(&longs, |nanos| {
            let micros = nanos / NANOS_PER_MICRO + nanos % NANOS_PER_MICRO / (NANOS_PER_MICRO / 2);
            if *to == TimestampTz { zone.instant(micros) } else { Some(micros) }
        }),
        (TimestampTz, Timestamp) => each(&longs, |instant| zone.local(instant)),
        (TimestampTz, _) => each(&longs, |instant| Reading::of(zone.local(instant)?, from).stored(to, zone)),
        _ => each(&longs, |value| Reading::of(value, from).stored(to, zone)),
    })
}

fn each(values: &[i64], convert: impl Fn(i64) -> Option<i64>) -> Vector {
    where_some(values.len(), |row| convert(values[row]))
}

/// Null where there is no value.
#[inline]
pub(crate) fn where_some(rows: usize, mut value: impl FnMut(usize) -> Option<i64>) -> Vector {
    let mut values = vec![0; rows];
    let exists = Mask::from_fn(rows, |row| value(row).map(|value| values[row] = value).is_some());
    Vector::from(Ints::narrow(values)).and_valid(Some(exists))
}

fn parse(texts: &Strings, to: &DataType, zone: TimeZone) -> Vector {
    let (text, usual) = (|row| texts.get(row).trim_ascii(), Pattern::of_cast(to));
    match to {
        Interval => {
            let intervals: Vec<_> = (0..texts.len()).map(|row| parse_interval(text(row))).collect();
            let packed = kernels::map(&intervals, |interval| interval.unwrap_or_default().pack());
            Vector::from(Ints::narrow(packed)).and_valid(Some(Mask::test(&intervals, |interval| interval.is_some())))
        }
        Time => where_some(texts.len(), |row| parse_time(text(row))?.stored(to, zone)),
        _ => where_some(texts.len(), |row| {
            match usual.read_laid_out(texts.get(row)).or_else(|| parse_moment(text(row))) {
                Some(reading) => reading.stored(to, zone),
                None => parse_special(text(row), to),
            }
        }),
    }
}
