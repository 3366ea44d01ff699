//! Time zones, by the IANA database that `chrono-tz` carries. All times here are in microseconds.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use chrono::{DateTime, Offset, TimeZone as _};
use chrono_tz::{TZ_VARIANTS, Tz};
use dunnart_vector::calendar::{Civil, MICROS_PER_DAY, MICROS_PER_SECOND};
use dunnart_vector::{Code, Data, Error, Result, Vector};
use foldhash::HashMap;

use super::cursor::Cursor;
use super::write::write_offset;
use super::{new_year, weekday};

#[derive(Clone, Copy)]
pub(crate) enum TimeZone {
    /// How far it is ahead of UTC.
    Fixed(i64),
    Named(&'static Changes),
}

/// The database has no change of clocks before the first of these years, and spells them out up to the second.
const YEARS: (i64, i64) = (1840, 2099);
/// A stretch of 51 days, which seldom has more than one change.
const STRETCH_BITS: u32 = 42;

/// When the clocks of a zone change. Made once, when the zone is first named.
pub(crate) struct Changes {
    name: &'static str,
    /// Each period's end and offset.
    periods: Vec<(i64, i64)>,
    /// The instants between which `stretches` lie.
    covered: (i64, i64),
    /// The period in which each stretch starts.
    stretches: Vec<u16>,
}

impl Changes {
    /// `chrono-tz` tells only the offset at an instant, so the changes are searched for.
    fn of(zone: Tz) -> Self {
        /// No offset has held for less than this.
        const STEP_SECONDS: i64 = 3 * 86_400;
        let offset = |seconds: i64| {
            let instant = DateTime::from_timestamp(seconds, 0).unwrap_or_default().naive_utc();
            i64::from(zone.offset_from_utc_datetime(&instant).fix().local_minus_utc()) * MICROS_PER_SECOND
        };
        let covered = (new_year(YEARS.0) * MICROS_PER_DAY, new_year(YEARS.1 + 1) * MICROS_PER_DAY);
        let (mut periods, mut known) = (Vec::new(), covered.0 / MICROS_PER_SECOND);
        let mut current = offset(known);
        while known < covered.1 / MICROS_PER_SECOND {
            let mut next = known + STEP_SECONDS;
            if offset(next) != current {
                while next - known > 1 {
                    let middle = known.midpoint(next);
                    if offset(middle) == current { known = middle } else { next = middle }
                }
                periods.push((next * MICROS_PER_SECOND, std::mem::replace(&mut current, offset(next))));
            }
            known = next;
        }
        periods.push((i64::MAX, current));
        let period =
            |stretch: i64| periods.partition_point(|&(end, _)| end <= covered.0 + (stretch << STRETCH_BITS)) as u16;
        let stretches = (0..=(covered.1 - covered.0) >> STRETCH_BITS).map(period).collect();
        Self { name: zone.name(), periods, covered, stretches }
    }

    #[inline]
    fn offset(&self, instant: i64) -> i64 {
        let instant = if instant < self.covered.1 { instant.max(self.covered.0) } else { in_like_year(instant) };
        let mut period = usize::from(self.stretches[((instant - self.covered.0) >> STRETCH_BITS) as usize]);
        while self.periods[period].0 <= instant {
            period += 1;
        }
        self.periods[period].1
    }
}

/// The same time in one of the last years of the database whose days, from March on, fall on the same weekdays. So the
/// last rules of a zone hold for ever.
#[cold]
fn in_like_year(instant: i64) -> i64 {
    let march = |year| Civil { year, month: 3, day: 1 }.days();
    let Civil { year, month, .. } = Civil::from_days(instant / MICROS_PER_DAY);
    let start = march(year - i64::from(month < 3));
    let like = (YEARS.0..YEARS.1).rev().map(march).find(|&day| weekday(day) == weekday(start)).unwrap_or(0);
    instant - start * MICROS_PER_DAY + like * MICROS_PER_DAY
}

/// Abbreviations that Java and ICU take as names of zones, and the database does not.
const ABBREVIATIONS: &[(&str, Tz)] = &[
    ("pst", Tz::America__Los_Angeles),
    ("cst", Tz::America__Chicago),
    ("ist", Tz::Asia__Kolkata),
    ("jst", Tz::Asia__Tokyo),
    ("aet", Tz::Australia__Sydney),
];

type KnownZone = (Tz, OnceLock<Changes>);

/// By their names in lower case.
static ZONES: LazyLock<HashMap<Vec<u8>, KnownZone>> = LazyLock::new(|| {
    let names = TZ_VARIANTS.iter().map(|zone| (zone.name(), *zone)).chain(ABBREVIATIONS.iter().copied());
    names.map(|(name, zone)| (name.as_bytes().to_ascii_lowercase(), (zone, OnceLock::new()))).collect()
});

impl TimeZone {
    pub const UTC: Self = Self::Fixed(0);

    /// By a name such as `Europe/Berlin`, in any case, or an offset such as `+05:30` or `UTC-8`.
    pub fn find(name: &[u8]) -> Option<Self> {
        const LONGEST_NAME: usize = 40;
        let mut cursor = Cursor(name);
        let is_universal = cursor.eat("UTC") || cursor.eat("GMT") || cursor.eat("Z");
        if let Some(offset) = if is_universal && cursor.is_done() { Some(0) } else { cursor.offset(1) }
            && cursor.is_done()
        {
            return Some(Self::Fixed(offset));
        }
        let mut buffer = [0; LONGEST_NAME];
        let lower = buffer.get_mut(..name.len())?;
        lower.iter_mut().zip(name).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
        ZONES.get(&*lower).map(|(zone, changes)| Self::Named(changes.get_or_init(|| Changes::of(*zone))))
    }

    pub fn named(name: &[u8]) -> Result<Self> {
        Self::find(name).ok_or_else(|| {
            let name = String::from_utf8_lossy(&name[..name.len().min(80)]);
            Error::new(Code::InvalidArgument, format!("there is no time zone named {name:?}"))
                .with_hint("use a name such as 'Europe/Berlin', or an offset such as '+05:30'")
                .with_nearest(&name, TZ_VARIANTS.iter().map(|zone| zone.name()))
        })
    }

    pub fn is_utc(self) -> bool {
        matches!(self, Self::Fixed(0))
    }

    /// How far it is ahead of UTC at an instant.
    #[inline]
    pub fn offset(self, instant: i64) -> i64 {
        match self {
            Self::Fixed(offset) => offset,
            Self::Named(changes) => changes.offset(instant),
        }
    }

    #[inline]
    pub fn local(self, instant: i64) -> Option<i64> {
        instant.checked_add(self.offset(instant))
    }

    /// Of a time that happens twice it is the later. One that is skipped is read by the clock before the change.
    #[inline]
    pub fn instant(self, local: i64) -> Option<i64> {
        let [before, after] = [-MICROS_PER_DAY, MICROS_PER_DAY].map(|step| self.offset(local.saturating_add(step)));
        local.checked_sub(if before == after || self.holds(after, local) { after } else { before })
    }

    /// As [`Self::instant`], but at this offset if the zone has it then.
    #[inline]
    pub fn instant_near(self, local: i64, offset: i64) -> Option<i64> {
        if self.holds(offset, local) { local.checked_sub(offset) } else { self.instant(local) }
    }

    #[inline]
    fn holds(self, offset: i64, local: i64) -> bool {
        self.offset(local.saturating_sub(offset)) == offset
    }

    pub(super) fn write_name(self, out: &mut Vec<u8>) {
        match self {
            Self::Named(changes) => out.extend_from_slice(changes.name.as_bytes()),
            Self::Fixed(0) => out.extend_from_slice(b"UTC"),
            Self::Fixed(offset) => write_offset(out, offset, b":", true),
        }
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut name = Vec::new();
        self.write_name(&mut name);
        f.write_str(&String::from_utf8_lossy(&name))
    }
}

impl fmt::Debug for TimeZone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The zone that each row of a column names.
pub(crate) struct ZoneNames(Vec<TimeZone>);

impl ZoneNames {
    pub fn new(names: &Vector) -> Result<Self> {
        // An entry that is no zone may be one that no row uses.
        if let Data::Dictionary { codes, entries } = names.data()
            && entries.len() < names.len()
            && let Ok(zones) = Self::new(entries)
        {
            return Ok(Self(dunnart_kernels::gather(&zones.0, &codes.to_positions())));
        }
        let names = if let Data::Constant(name) = names.data() { name } else { names };
        names.strings().iter().map(TimeZone::named).collect::<Result<_>>().map(Self)
    }

    #[inline]
    pub fn get(&self, row: usize) -> TimeZone {
        self.0[row.min(self.0.len() - 1)]
    }
}
