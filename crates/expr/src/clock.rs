//! The time zone and the present moment that a query is bound in.
//!
//! Only the constructors of expressions read them, and they write what they read into literals. So a bound expression
//! means the same on any thread, and no constructor needs one more argument.

use std::cell::Cell;
use std::time::SystemTime;

use dunnart_vector::Result;

use crate::time::TimeZone;

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    zone: TimeZone,
    /// Microseconds since 1970, UTC.
    now: i64,
}

thread_local! {
    static CURRENT: Cell<Option<Clock>> = const { Cell::new(None) };
}

impl Clock {
    /// Stopped at the present moment. The zone is a name such as `Europe/Berlin`; the host's is never used.
    pub fn new(zone: Option<&str>) -> Result<Self> {
        Ok(Self::at_present(zone.map_or(Ok(TimeZone::UTC), |name| TimeZone::named(name.as_bytes()))?))
    }

    pub(crate) fn at_present(zone: TimeZone) -> Self {
        Self { zone, now: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_micros() as i64) }
    }

    /// Stopped at `now` instead.
    pub fn at(self, now: i64) -> Self {
        Self { now, ..self }
    }

    /// Governs the expressions that `bind` makes on this thread.
    pub fn govern<T>(self, bind: impl FnOnce() -> T) -> T {
        struct Restore(Option<Clock>);

        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _restore = Restore(CURRENT.replace(Some(self)));
        bind()
    }

    /// The one that governs, or else one in UTC.
    pub fn current() -> Self {
        CURRENT.get().unwrap_or_else(|| Self::at_present(TimeZone::UTC))
    }

    /// The current instant, in microseconds since 1970.
    pub fn now(self) -> i64 {
        self.now
    }

    /// That of the clock that governs.
    pub(crate) fn zone() -> TimeZone {
        CURRENT.get().map_or(TimeZone::UTC, |clock| clock.zone)
    }

    /// The instant at which it shows `local`.
    pub fn instant(self, local: i64) -> Option<i64> {
        self.zone.instant(local)
    }
}
