//! A column as it is stored: components, each under a path such as `distribution/kll`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use dunnart_vector::{Code, Error, Result};

use super::messages::{Component, Sketch};
use crate::column::TESTED;
use crate::paths::{CONDITIONS, COUNTS, HLL, INT_MAX, INT_MIN, ITEMS, KLL, M2, MEAN, RANGES, TYPES, range_path};
use crate::sketch::{Cardinality, Distribution, Items};
use crate::{Column, MOST_VALUES, corrupt};

/// Older versions of whylogs did not write these.
const LATER_COUNTERS: [&str; 4] = ["counts/nan", "counts/inf", "counts/true", "types/tensor"];

pub(super) type Written = Vec<(Cow<'static, str>, Component)>;

pub(super) fn of_column(column: &Column) -> Written {
    let integer = |n: i64| Component { n: Some(n), ..Component::default() };
    let float = |d: f64| Component { d: Some(d), ..Component::default() };
    let sketch = |image: Vec<u8>| Some(Sketch { image: Some(image) });
    let mut all = Written::with_capacity(COUNTS.len() + TYPES.len() + 7);
    let mut put = |path: &'static str, component| all.push((path.into(), component));
    let counts = COUNTS.into_iter().zip(column.counts.iter().flatten());
    for (path, &count) in counts.chain(TYPES.into_iter().zip(column.types.iter().flatten())) {
        put(path, integer(count as i64));
    }
    if let Some((min, max)) = column.ints {
        // The type tells whylogs to merge these by taking the lesser and the greater, and not by adding.
        put(INT_MIN, Component { type_id: Some(1), ..integer(min) });
        put(INT_MAX, Component { type_id: Some(2), ..integer(max) });
    }
    if let Some(distribution) = &column.distribution {
        put(KLL, Component { kll: sketch(distribution.image()), ..Component::default() });
        put(MEAN, float(distribution.mean));
        put(M2, float(distribution.m2));
    }
    if let Some(cardinality) = &column.cardinality {
        put(HLL, Component { hll: sketch(cardinality.image()), ..Component::default() });
    }
    if let Some(items) = &column.items {
        put(ITEMS, Component { frequent_items: sketch(items.image()), ..Component::default() });
    }
    for (name, &count) in &column.conditions {
        all.push((format!("{CONDITIONS}{name}").into(), integer(count as i64)));
    }
    for (name, range) in &column.ranges {
        all.extend(of_column(range).into_iter().map(|(path, component)| (range_path(name, &path).into(), component)));
    }
    all
}

/// The components of a column that is being read. Each is taken out as it is understood.
#[derive(Default)]
pub(super) struct Components<'a>(pub BTreeMap<&'a str, Component>);

impl<'a> Components<'a> {
    pub fn into_column(mut self) -> Result<Column> {
        let mut ranges = BTreeMap::<&str, Self>::new();
        for (path, component) in self.take_under(RANGES) {
            let (name, path) = path.split_once(':').ok_or_else(|| unknown(path))?;
            ranges.entry(name).or_default().0.insert(path, component);
        }
        let ranges = ranges.into_iter().map(|(name, range)| Ok((name.into(), range.into_metrics()?)));
        let conditions = self.take_under(CONDITIONS).into_iter();
        let conditions = conditions.map(|(name, component)| Ok((name.into(), counter(name, &component)?)));
        let conditions: BTreeMap<_, _> = conditions.collect::<Result<_>>()?;
        if !conditions.is_empty() && !conditions.contains_key(TESTED) {
            return Err(missing(&format!("{CONDITIONS}{TESTED}")));
        }
        Ok(Column { conditions, ranges: ranges.collect::<Result<_>>()?, ..self.into_metrics()? })
    }

    fn into_metrics(mut self) -> Result<Column> {
        let mut column = Column { counts: self.counters(COUNTS)?, types: self.counters(TYPES)?, ..Column::default() };
        if self.has_any(&[INT_MIN, INT_MAX]) {
            column.ints = Some((self.take(INT_MIN, |it| it.n)?, self.take(INT_MAX, |it| it.n)?));
        }
        if self.has_any(&[KLL, MEAN, M2]) {
            // whylogs stores a float that happens to be an integer in Python as one.
            let float = |it: Component| it.d.or(it.n.map(|n| n as f64));
            let image = self.take(KLL, |it| it.kll?.image)?;
            column.distribution = Some(Distribution::read(&image, self.take(MEAN, float)?, self.take(M2, float)?)?);
        }
        if self.has_any(&[HLL]) {
            column.cardinality = Some(Cardinality::read(&self.take(HLL, |it| it.hll?.image)?)?);
        }
        if self.has_any(&[ITEMS]) {
            column.items = Some(Items::read(&self.take(ITEMS, |it| it.frequent_items?.image)?)?);
        }
        self.0.keys().next().map_or(Ok(column), |path| Err(unknown(path)))
    }

    fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.0.contains_key(path))
    }

    fn take<T>(&mut self, path: &str, value: impl FnOnce(Component) -> Option<T>) -> Result<T> {
        self.0.remove(path).and_then(value).ok_or_else(|| missing(path))
    }

    /// Each with the rest of its path.
    fn take_under(&mut self, prefix: &str) -> Vec<(&'a str, Component)> {
        let found = self.0.extract_if(.., |path, _| path.starts_with(prefix));
        found.map(|(path, component)| (&path[prefix.len()..], component)).collect()
    }

    fn counters<const N: usize>(&mut self, paths: [&str; N]) -> Result<Option<[u64; N]>> {
        if !self.has_any(&paths) {
            return Ok(None);
        }
        let mut counters = [0; N];
        for (count, path) in counters.iter_mut().zip(paths) {
            match self.0.remove(path) {
                Some(component) => *count = counter(path, &component)?,
                None if LATER_COUNTERS.contains(&path) => {}
                None => return Err(missing(path)),
            }
        }
        Ok(Some(counters))
    }
}

fn counter(path: &str, component: &Component) -> Result<u64> {
    let count = component.n.and_then(|n| u64::try_from(n).ok()).filter(|&count| count <= MOST_VALUES);
    count.ok_or_else(|| corrupt(format_args!("{path:?} is not a count")))
}

fn missing(path: &str) -> Error {
    corrupt(format_args!("a column lacks {path:?}"))
}

fn unknown(path: &str) -> Error {
    Error::new(Code::Unsupported, format!("the profile has the metric {path:?}, which is not a standard one"))
        .with_hint("write the profile without custom metrics")
}
