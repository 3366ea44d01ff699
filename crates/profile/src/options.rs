//! The options of `profile`, and which metrics they give each column.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::SystemTime;

use dunnart_vector::{Code, DataType, Error, Field, Result};
use serde::Deserialize;

use crate::column::{Kind, NO_INTS, TESTED};
use crate::feed::{self, Feed, LENGTH, OTHER};
use crate::sketch::{Cardinality, Distribution, Items};
use crate::why1::LONGEST_PATH;
use crate::{Column, MOST_VALUES, Profile};

const LARGE_K: u16 = 1024;
const SMALL_K: u16 = 256;
/// With room for what a path has around it.
const LONGEST_NAME: usize = LONGEST_PATH / 2;

/// Those of whylogs.
const UNICODE_RANGES: [(&str, (u32, u32)); 7] = [
    ("emoticon", (0x1f600, 0x1f64f)),
    ("control", (0x00, 0x1f)),
    ("digits", (0x30, 0x39)),
    ("latin-upper", (0x41, 0x5a)),
    ("latin-lower", (0x61, 0x7a)),
    ("basic-latin", (0x00, 0x7f)),
    ("extended-latin", (0x80, 0x2af)),
];

/// Every column has the first two.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Metric {
    Counts,
    Types,
    Distribution,
    Ints,
    Cardinality,
    FrequentItems,
    UnicodeRange,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Options {
    dataset_timestamp: u64,
    creation_timestamp: u64,
    metadata: BTreeMap<String, String>,
    large_kll_k: bool,
    hll_lg_k: u8,
    fi_lg_max_k: u8,
    fi_disabled: bool,
    track_unicode_ranges: bool,
    unicode_ranges: Option<BTreeMap<String, (u32, u32)>>,
    types: BTreeMap<Kind, Vec<Metric>>,
    columns: BTreeMap<String, Vec<Metric>>,
    /// By column and then by name: the field that says where each holds. Such a field is not profiled.
    conditions: BTreeMap<String, BTreeMap<String, String>>,
    /// The columns that are named otherwise than their fields, as two fields cannot differ only in case.
    names: BTreeMap<String, String>,
}

impl Default for Options {
    fn default() -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64);
        Self {
            dataset_timestamp: now,
            creation_timestamp: now,
            metadata: BTreeMap::new(),
            large_kll_k: true,
            hll_lg_k: 12,
            fi_lg_max_k: 10,
            fi_disabled: false,
            track_unicode_ranges: false,
            unicode_ranges: None,
            types: BTreeMap::new(),
            columns: BTreeMap::new(),
            conditions: BTreeMap::new(),
            names: BTreeMap::new(),
        }
    }
}

/// How rows become a profile.
pub(crate) struct Recipe {
    /// The profile of no rows.
    pub empty: Profile,
    /// For each of its columns, in order.
    pub feeds: Vec<Feed>,
}

fn invalid(problem: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidArgument, format!("the options of a profile are not valid: {problem}"))
}

fn check_size(name: &str, given: u8, allowed: RangeInclusive<u8>) -> Result<()> {
    let problem = || invalid(format_args!("{name} must be from {} to {}", allowed.start(), allowed.end()));
    allowed.contains(&given).then_some(()).ok_or_else(problem)
}

/// whylogs splits the paths of metrics at slashes and colons.
fn check_name(what: &str, name: &str, reserved: &[&str]) -> Result<()> {
    if name.is_empty() || name.len() > LONGEST_NAME || name.contains(['/', ':']) || reserved.contains(&name) {
        let hint = format!("take 1 to {LONGEST_NAME} bytes with no / or :, other than {}", reserved.join(" or "));
        return Err(invalid(format_args!("{what} cannot be named {name:?}")).with_hint(hint));
    }
    Ok(())
}

impl Options {
    pub fn parse(json: &str) -> Result<Self> {
        // The line and column are those of text that the user may never have seen.
        let parsed = serde_json::from_str::<serde_json::Value>(json).and_then(serde_json::from_value);
        let options: Self = parsed.map_err(invalid)?;
        check_size("hllLgK", options.hll_lg_k, 4..=21)?;
        check_size("fiLgMaxK", options.fi_lg_max_k, 3..=16)?;
        if options.dataset_timestamp.max(options.creation_timestamp) > MOST_VALUES {
            return Err(invalid("a timestamp is out of range"));
        }
        for (name, (first, last)) in options.unicode_ranges.iter().flatten() {
            check_name("a range", name, &[LENGTH, OTHER])?;
            if first > last || *last > char::MAX.into() {
                return Err(invalid(format_args!("the range {name:?} is not one of code points")));
            }
        }
        let mut names = options.conditions.values().flat_map(BTreeMap::keys);
        names.try_for_each(|name| check_name("a condition", name, &[TESTED]))?;
        Ok(options)
    }

    pub fn recipe(&self, fields: &[Field]) -> Result<Recipe> {
        let mut places = BTreeMap::new();
        for (at, field) in fields.iter().enumerate() {
            let name = self.names.get(&*field.name).map_or(&*field.name, String::as_str);
            if places.insert(name, at).is_some() {
                let message = format!("a profile cannot have two columns named {name:?}");
                return Err(Error::new(Code::AmbiguousName, message));
            }
        }
        let place = |places: &BTreeMap<&str, usize>, name: &str| {
            places.get(name).copied().ok_or_else(|| {
                let error = Error::new(Code::UnknownColumn, format!("the column {name:?} is not among those profiled"));
                error.with_nearest(name, places.keys().copied())
            })
        };
        let mut profiled = places.clone();
        profiled.retain(|name, _| !self.conditions.values().flat_map(BTreeMap::values).any(|field| field == name));
        self.columns.keys().chain(self.conditions.keys()).try_for_each(|name| place(&profiled, name).map(drop))?;

        let empty = Profile {
            columns: BTreeMap::new(),
            dataset_timestamp: self.dataset_timestamp,
            creation_timestamp: self.creation_timestamp,
            metadata: self.metadata.clone(),
        };
        let (mut recipe, ranges) = (Recipe { empty, feeds: Vec::new() }, self.ranges());
        for (name, at) in profiled {
            let ty = fields[at].ty.clone();
            let metrics = self.metrics(name, &ty);
            let mut column = self.column(&metrics, if self.large_kll_k { LARGE_K } else { SMALL_K });
            if metrics.contains(&Metric::UnicodeRange) {
                let counted = self.column(&[Metric::Distribution, Metric::Ints, Metric::Cardinality], SMALL_K);
                let names = ranges.iter().map(|(name, _)| Arc::clone(name)).chain([LENGTH.into(), OTHER.into()]);
                column.ranges = names.map(|name| (name, counted.clone())).collect();
            }
            let mut conditions = Vec::new();
            for (name, field) in self.conditions.get(name).into_iter().flatten() {
                let field = place(&places, field)?;
                if fields[field].ty != DataType::Boolean {
                    let message = format!("the condition {name:?} must be a BOOLEAN, not {}", fields[field].ty);
                    return Err(Error::new(Code::TypeMismatch, message));
                }
                column.conditions.extend([(name.as_str().into(), 0), (TESTED.into(), 0)]);
                conditions.push((name.as_str().into(), field));
            }
            recipe.empty.columns.insert(name.into(), column);
            recipe.feeds.push(Feed { field: at, ty, conditions, ranges: Arc::clone(&ranges) });
        }
        let has_ranges = recipe.empty.columns.values().any(|column| !column.ranges.is_empty());
        if self.unicode_ranges.is_some() && !self.track_unicode_ranges && !has_ranges {
            return Err(
                invalid("no column has the metric that unicodeRanges is for").with_hint("set trackUnicodeRanges")
            );
        }
        Ok(recipe)
    }

    fn ranges(&self) -> feed::Ranges {
        let range = |name: &str, (first, last): (u32, u32)| (name.into(), first..=last);
        match &self.unicode_ranges {
            Some(ranges) => ranges.iter().map(|(name, ends)| range(name, *ends)).collect(),
            None => UNICODE_RANGES.map(|(name, ends)| range(name, ends)).into(),
        }
    }

    fn metrics(&self, name: &str, ty: &DataType) -> Vec<Metric> {
        use DataType::{Float32, Float64, Interval, Text};
        if let Some(chosen) = self.columns.get(name).or(self.types.get(&feed::kind(ty))) {
            return chosen.clone();
        }
        if ty.is_timestamp() || *ty == Interval {
            return Vec::new();
        }
        let others = [
            (Metric::Ints, matches!(feed::kind(ty), Kind::Integral | Kind::Boolean)),
            (Metric::FrequentItems, !self.fi_disabled && !matches!(ty, Float32 | Float64)),
            (Metric::UnicodeRange, self.track_unicode_ranges && *ty == Text),
        ];
        let others = others.into_iter().filter_map(|(metric, applies)| applies.then_some(metric));
        [Metric::Distribution, Metric::Cardinality].into_iter().chain(others).collect()
    }

    fn column(&self, metrics: &[Metric], k: u16) -> Column {
        Column {
            counts: Some(Default::default()),
            types: Some(Default::default()),
            ints: metrics.contains(&Metric::Ints).then_some(NO_INTS),
            distribution: metrics.contains(&Metric::Distribution).then(|| Distribution::new(k)),
            cardinality: metrics.contains(&Metric::Cardinality).then(|| Cardinality::new(self.hll_lg_k)),
            items: metrics.contains(&Metric::FrequentItems).then(|| Items::new(self.fi_lg_max_k)),
            ..Column::default()
        }
    }
}
