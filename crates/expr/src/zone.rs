//! Time zones.

use std::fmt;

use chrono_tz::{TZ_VARIANTS, Tz};
use dunnart_vector::{Code, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TimeZone(Tz);

impl TimeZone {
    pub const UTC: Self = Self(Tz::UTC);

    pub fn named(name: &str) -> Result<Self> {
        TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(name)).map(|zone| Self(*zone)).ok_or_else(|| {
            Error::new(Code::InvalidArgument, format!("there is no time zone named {name:?}"))
                .with_nearest(name, TZ_VARIANTS.iter().map(|zone| zone.name()))
        })
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}
