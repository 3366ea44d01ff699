//! A profile as a table: a row for each column, and a field for each figure.

use std::collections::BTreeMap;

use dunnart_vector::DataType::{self, Float64, Int64, Text};
use dunnart_vector::{Batch, Code, Error, Field, Result, Value, Vector};

use crate::paths::{CONDITIONS, COUNTS, INT_MAX, INT_MIN, ITEMS, MEAN, TYPES, range_path};
use crate::sketch::{Distribution, Item};
use crate::{Column, Profile};

const QUANTILES: [(&str, f64); 9] = [
    ("distribution/q_01", 0.01),
    ("distribution/q_05", 0.05),
    ("distribution/q_10", 0.1),
    ("distribution/q_25", 0.25),
    ("distribution/median", 0.5),
    ("distribution/q_75", 0.75),
    ("distribution/q_90", 0.9),
    ("distribution/q_95", 0.95),
    ("distribution/q_99", 0.99),
];

/// If each column has conditions of its own, the cells grow as the square of the profile.
const MOST_CELLS: usize = 1 << 24;

type Figure = (String, DataType, Value);

impl Profile {
    /// Of all columns, or of `only` one. A field that none of them has is left out.
    pub fn summary(&self, only: Option<&str>) -> Result<(Vec<Field>, Batch)> {
        let columns: Vec<(&str, &Column)> = match only {
            Some(name) => vec![(name, self.column(name)?)],
            None => self.columns.iter().map(|(name, column)| (&**name, column)).collect(),
        };
        let rows = columns.len();
        let mut cells = BTreeMap::from([("type".to_owned(), (Text, vec![Value::text("COLUMN"); rows]))]);
        for (row, (_, column)) in columns.iter().enumerate() {
            for (path, ty, value) in figures(column) {
                cells.entry(path).or_insert_with(|| (ty, vec![Value::Null; rows])).1[row] = value;
                if cells.len() * rows > MOST_CELLS {
                    let message = format!("the summary would have more than {MOST_CELLS} cells");
                    return Err(Error::new(Code::LimitExceeded, message).with_hint("summarize one column at a time"));
                }
            }
        }
        let names = ("column".to_owned(), (Text, columns.iter().map(|(name, _)| Value::text(name)).collect()));
        let (mut fields, mut vectors) = (Vec::new(), Vec::new());
        for (name, (ty, values)) in std::iter::once(names).chain(cells) {
            vectors.push(Vector::from_values(&ty, &values)?);
            fields.push(Field::new(name, ty));
        }
        Ok((fields, Batch::new(vectors, rows)))
    }
}

fn integer(path: impl Into<String>, value: impl Into<i128>) -> Figure {
    (path.into(), Int64, Value::Int(value.into()))
}

fn float(path: &str, value: impl Into<Option<f64>>) -> Figure {
    (path.to_owned(), Float64, value.into().map_or(Value::Null, Value::Float))
}

fn figures(column: &Column) -> Vec<Figure> {
    let counts = COUNTS.into_iter().zip(column.counts.into_iter().flatten());
    let counts = counts.chain(TYPES.into_iter().zip(column.types.into_iter().flatten()));
    let mut all: Vec<_> = counts.map(|(path, count)| integer(path, count)).collect();
    all.extend(column.ints.into_iter().flat_map(|(min, max)| [integer(INT_MIN, min), integer(INT_MAX, max)]));
    all.extend(column.distribution.iter().flat_map(of_distribution));
    if let Some(cardinality) = &column.cardinality {
        let (lower, upper) = cardinality.bounds(1);
        all.push(float("cardinality/est", cardinality.estimate()));
        all.extend([float("cardinality/lower_1", lower), float("cardinality/upper_1", upper)]);
    }
    all.extend(column.items.iter().map(|items| of_items(&items.frequent())));
    all.extend(column.conditions.iter().map(|(name, &count)| integer(format!("{CONDITIONS}{name}"), count)));
    for (name, range) in &column.ranges {
        all.extend(figures(range).into_iter().map(|(path, ty, value)| (range_path(name, &path), ty, value)));
    }
    all
}

fn of_distribution(distribution: &Distribution) -> Vec<Figure> {
    let ranks = distribution.ranks();
    let (min, max) = ranks.as_ref().map_or((f64::NAN, f64::NAN), |ranks| (ranks.min, ranks.max));
    let mut all = vec![
        integer("distribution/n", distribution.len()),
        float("distribution/min", min),
        float("distribution/max", max),
        float(MEAN, distribution.mean),
        float("distribution/stddev", distribution.deviation()),
    ];
    all.extend(QUANTILES.map(|(path, fraction)| float(path, ranks.as_ref().map(|ranks| ranks.quantile(fraction)))));
    all
}

fn of_items(items: &[Item]) -> Figure {
    let fields = [("value", Text), ("est", Int64), ("upper", Int64), ("lower", Int64)];
    let ty = DataType::List(DataType::Struct(fields.map(|(name, ty)| Field::new(name, ty)).into()).into());
    let item = |item: &Item| {
        let [upper, lower] = [item.upper, item.lower].map(|count| Value::Int(count.into()));
        Value::Struct([Value::text(&item.value), upper.clone(), upper, lower].into())
    };
    (ITEMS.to_owned(), ty, Value::List(items.iter().map(item).collect()))
}
