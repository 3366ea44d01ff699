//! The options of a reader, which SQL and the API spell in their own ways.

use std::sync::Arc;

use dunnart_expr::Clock;
use dunnart_formats::{DateOrder, Encoding, PathColumns, Spelling, TimeZone};
use dunnart_vector::{Code, Error, Result};
use serde_json::Value as Json;

/// Each option is taken out as it is asked for, so that what is left is unknown. Case and underscores do not matter.
pub(crate) struct GivenOptions<'a> {
    left: Vec<&'a (String, Json)>,
    known: Vec<&'static str>,
}

impl<'a> GivenOptions<'a> {
    pub fn new(options: &'a [(String, Json)]) -> Self {
        Self { left: options.iter().collect(), known: Vec::new() }
    }

    /// The option that goes by any of `names`. `expected` completes "must be ...".
    pub fn take<T>(
        &mut self,
        names: &[&'static str],
        expected: &str,
        read: impl FnOnce(&'a Json) -> Option<T>,
    ) -> Result<Option<T>> {
        self.known.extend(names);
        let is_named =
            |given: &str| names.iter().any(|name| name.replace('_', "").eq_ignore_ascii_case(&given.replace('_', "")));
        let found: Vec<_> = self.left.extract_if(.., |(given, _)| is_named(given)).collect();
        let invalid = |message| Error::new(Code::InvalidArgument, message);
        match found[..] {
            [] => Ok(None),
            [(name, value)] => {
                read(value).map(Some).ok_or_else(|| invalid(format!("{name} must be {expected}, not {value}")))
            }
            [(first, _), (second, _), ..] => Err(invalid(format!("{first} and {second} are the same option"))),
        }
    }

    pub fn flag(&mut self, names: &[&'static str]) -> Result<Option<bool>> {
        self.take(names, "true or false", flag)
    }

    pub fn text(&mut self, names: &[&'static str]) -> Result<Option<&'a str>> {
        self.take(names, "text", Json::as_str)
    }

    /// One text, or a list of them.
    pub fn texts(&mut self, names: &[&'static str]) -> Result<Vec<String>> {
        let texts = |value: &Json| {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            items.iter().map(|item| item.as_str().map(str::to_owned)).collect()
        };
        Ok(self.take(names, "text or a list of texts", texts)?.unwrap_or_default())
    }

    pub fn count(&mut self, names: &[&'static str]) -> Result<Option<usize>> {
        self.take(names, "a whole number, or -1 for no limit", count)
    }

    pub fn encoding(&mut self) -> Result<Encoding> {
        Ok(self.text(&["encoding"])?.map(Encoding::named).transpose()?.unwrap_or_default())
    }

    /// It is known by the first bytes, so it only has to be one that can be read.
    pub fn compression(&mut self) -> Result<()> {
        const NAMES: [&str; 6] = ["auto", "auto_detect", "none", "uncompressed", "gzip", "zstd"];
        let known = |value: &Json| NAMES.contains(&value.as_str()?.to_lowercase().as_str()).then_some(());
        self.take(&["compression"], "'auto', 'none', 'gzip' or 'zstd'", known).map(drop)
    }

    /// How many rows types are inferred from.
    pub fn sample_rows(&mut self) -> Result<Option<usize>> {
        self.take(&["sample_size"], "a number of rows, or -1 for all", |value| count(value).filter(|&rows| rows > 0))
    }

    pub fn path_columns(&mut self) -> Result<PathColumns> {
        self.take(&["union_by_name"], "true, as files are always matched by name", |value| {
            flag(value).filter(|&is| is)
        })?;
        let path = self.take(&["filename"], "true, false or a column's name", |value| match flag(value) {
            Some(is_wanted) => Some(is_wanted.then(|| "filename".to_owned())),
            None => Some(Some(value.as_str()?.to_owned())),
        })?;
        Ok(PathColumns {
            partitions: self.flag(&["hive_partitioning"])?.unwrap_or(true),
            name: self.text(&["name_column"])?.map(str::to_owned),
            path: path.flatten(),
        })
    }

    pub fn spelling(&mut self, clock: Clock) -> Result<Spelling> {
        let point =
            |value: &Json| if let &[point @ (b'.' | b',')] = value.as_str()?.as_bytes() { Some(point) } else { None };
        let order = |value: &Json| match value.as_str()?.to_lowercase().as_str() {
            "dmy" => Some(DateOrder::DayFirst),
            "mdy" => Some(DateOrder::MonthFirst),
            _ => None,
        };
        Ok(Spelling {
            decimal_point: self.take(&["decimal_separator"], "'.' or ','", point)?,
            date_order: self.take(&["date_order"], "'dmy' or 'mdy'", order)?,
            date_format: self.text(&["dateformat"])?.map(Spelling::pattern).transpose()?,
            timestamp_format: self.text(&["timestampformat"])?.map(Spelling::pattern).transpose()?,
            zone: Some(Arc::new(SessionZone(clock))),
            doubts_points: false,
        })
    }

    /// Refuses what has not been asked for.
    pub fn finish(self) -> Result<()> {
        let Some((name, _)) = self.left.first() else { return Ok(()) };
        Err(Error::new(Code::Unsupported, format!("the option {name} is not supported")).with_nearest(name, self.known))
    }
}

fn count(value: &Json) -> Option<usize> {
    if value == -1 { Some(usize::MAX) } else { value.as_u64()?.try_into().ok() }
}

#[derive(Debug)]
struct SessionZone(Clock);

impl TimeZone for SessionZone {
    fn instant(&self, local: i64) -> Option<i64> {
        self.0.instant(local)
    }
}

pub(super) fn flag(value: &Json) -> Option<bool> {
    let spelt = || value.as_str()?.to_lowercase().parse().ok();
    value.as_bool().or_else(|| value.as_u64().filter(|&bit| bit < 2).map(|bit| bit == 1)).or_else(spelt)
}
