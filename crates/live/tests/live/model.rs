//! Each operator on live tables, beside what it means. All tables have the columns of [`schema`].

use std::cmp::Ordering;
use std::collections::BTreeMap;

use dunnart_expr::{ColumnId, Comparison, Expr};
use dunnart_live::{AsOf, Reduction, SortColumn, Step, Table};
use dunnart_vector::{DataType, Field, Result, Value};
use rand::RngExt;
use rand::rngs::StdRng;

use crate::support::{Row, fields, named};

pub fn schema() -> Vec<Field> {
    fields(&[("id", DataType::Int64), ("key", DataType::Text), ("a", DataType::Int64), ("b", DataType::Int64)])
}

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    /// `b = a % 7`.
    Update,
    /// `b` is the `a` so many rows away.
    Neighbour(i64),
    /// `a > bound`.
    Filter(i128),
    Head(usize),
    Tail(usize),
    Sort(SortColumn),
    /// By key and then `id`: the least `id`, the sum of `a`, and one of several aggregates of `b`.
    Aggregate(usize),
    /// Brings `b` from the second table: by key, with this stamp column.
    AsOf(usize, Comparison),
    /// Brings `b` from the last row of the second table with the same `a`.
    Lookup,
    WhereIn(bool),
    Merge,
    /// Both of these put the rows of each key together. The keys are then sorted, as their order depends on the past.
    Regroup,
    /// Keeps the last few of each key.
    Partition(usize),
}

fn number(value: i128) -> Expr {
    Expr::literal(Value::Int(value), DataType::Int64)
}

fn column(table: &Table, at: usize) -> Expr {
    Expr::column(ColumnId(at as u32), table.fields()[at].ty.clone())
}

/// Back to the schema, from these columns.
fn conformed(table: &Table, columns: [usize; 4]) -> Result<Table> {
    let cast = |(at, field): (usize, Field)| column(table, at).cast(&field.ty).map(Step::Expr);
    let steps = columns.into_iter().zip(schema()).map(cast).collect::<Result<_>>()?;
    table.select(steps, schema().into_iter().map(|field| field.name).zip(table.fields().len()..).collect())
}

const BY_KEY: SortColumn = SortColumn { column: 1, descending: false, nulls_first: false };

fn nulls_first(a: &Value, b: &Value) -> Ordering {
    b.is_null().cmp(&a.is_null()).then(a.cmp(b))
}

fn by_key(rows: &[Row]) -> impl Iterator<Item = Vec<Row>> {
    let mut groups = BTreeMap::<Value, Vec<Row>>::new();
    rows.iter().for_each(|row| groups.entry(row[1].clone()).or_default().push(row.clone()));
    groups.into_values()
}

fn last(rows: &[Row], count: usize) -> Vec<Row> {
    rows[rows.len().saturating_sub(count)..].to_vec()
}

impl Operation {
    pub fn random(rng: &mut StdRng, scale: usize) -> Self {
        let comparison = [Comparison::Ge, Comparison::Gt, Comparison::Le, Comparison::Lt][rng.random_range(0..4)];
        match rng.random_range(0..14) {
            0 => Self::Update,
            1 => Self::Filter(rng.random_range(-20..10)),
            2 => Self::Head(rng.random_range(0..scale)),
            3 => Self::Tail(rng.random_range(0..scale)),
            4 => Self::Sort(SortColumn {
                column: rng.random_range(0..4),
                descending: rng.random(),
                nulls_first: rng.random(),
            }),
            5 => Self::Aggregate(rng.random_range(0..4)),
            6 | 7 => Self::AsOf(rng.random_range(0..3), comparison),
            8 => Self::Lookup,
            9 => Self::WhereIn(rng.random()),
            10 => Self::Merge,
            11 => Self::Regroup,
            12 => Self::Neighbour(rng.random_range(-3..=3)),
            _ => Self::Partition(rng.random_range(1..scale)),
        }
    }

    pub fn build(self, table: &Table, other: &Table) -> Result<Table> {
        let brought = [("brought".into(), 3)];
        match self {
            Self::Update => {
                let remainder = Expr::call("%", vec![column(table, 2), number(7)])?;
                let names = schema().into_iter().map(|field| field.name);
                table.select(vec![Step::Expr(remainder)], names.zip([0, 1, 2, 4]).collect())
            }
            Self::Filter(bound) => {
                table.filter(vec![Step::Expr(Expr::compare(Comparison::Gt, column(table, 2), number(bound))?)])
            }
            Self::Neighbour(offset) => {
                let names = schema().into_iter().map(|field| field.name);
                let steps = vec![Step::Expr(column(table, 2)), Step::Neighbour { column: 4, offset }];
                table.select(steps, names.zip([0, 1, 2, 5]).collect())
            }
            Self::Head(rows) => table.head(rows),
            Self::Tail(rows) => table.tail(rows),
            Self::Sort(by) => table.sort(&[by]),
            Self::Aggregate(which) => {
                let of_b = [Reduction::Max(3), Reduction::First(3), Reduction::Last(3), Reduction::Count][which];
                let aggregates = named(&[Reduction::Min(0), Reduction::Sum(2), of_b]);
                conformed(&table.aggregate(&[1], &aggregates)?, [1, 0, 2, 3])?.sort(&[BY_KEY])
            }
            Self::AsOf(stamp, comparison) => {
                let on: &[_] = if stamp == 1 { &[(2, 2)] } else { &[(1, 1)] };
                conformed(
                    &table.as_of_join(other, on, AsOf { left: stamp, right: stamp, comparison }, &brought)?,
                    [0, 1, 2, 4],
                )
            }
            Self::Lookup => {
                let unique = other.aggregate(&[2], &named(&[Reduction::Last(3)]))?;
                conformed(&table.natural_join(&unique, &[(2, 0)], &[("brought".into(), 1)])?, [0, 1, 2, 4])
            }
            Self::WhereIn(negated) => table.where_in(other, &[(2, 3)], negated),
            Self::Merge => Table::merge(&[table.clone(), other.clone()]),
            Self::Regroup => {
                let grouped = table.aggregate(&[1], &named(&[0, 2, 3].map(Reduction::Group)))?;
                conformed(&grouped.ungroup(&[1, 2, 3], false)?, [1, 0, 2, 3])?.sort(&[BY_KEY])
            }
            Self::Partition(rows) => {
                let parts = table.partition_by(&[1], false)?;
                let sorted =
                    parts.rewrap(parts.table().sort(&[SortColumn { column: 0, ..BY_KEY }])?, vec![0], 1, true)?;
                let stand_in = sorted.stand_in();
                sorted.transform(&stand_in, &stand_in.tail(rows)?)?.merge()
            }
        }
    }

    pub fn expected(self, rows: &[Row], others: &[Row]) -> Vec<Row> {
        let with_b = |b: &dyn Fn(&Row) -> Option<Value>| {
            rows.iter().map(|row| [&row[..3], &[b(row).unwrap_or(Value::Null)]].concat()).collect()
        };
        let kept = |keep: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| keep(row)).cloned().collect();
        match self {
            Self::Update => with_b(&|row| Some(Value::Int(row[2].as_int()? % 7))),
            Self::Filter(bound) => kept(&|row| row[2].as_int().is_some_and(|a| a > bound)),
            Self::Neighbour(offset) => {
                let a = |at: usize| Some(rows.get(at.checked_add_signed(offset as isize)?)?[2].clone());
                rows.iter().enumerate().map(|(at, row)| [&row[..3], &[a(at).unwrap_or(Value::Null)]].concat()).collect()
            }
            Self::Head(count) => rows.iter().take(count).cloned().collect(),
            Self::Tail(count) => last(rows, count),
            Self::Sort(SortColumn { column, descending, nulls_first }) => {
                let mut sorted = rows.to_vec();
                sorted.sort_by(|a, b| {
                    let (a, b) = (&a[column], &b[column]);
                    let nulls = (a.is_null() != nulls_first).cmp(&(b.is_null() != nulls_first));
                    nulls.then(if descending { b.cmp(a) } else { a.cmp(b) })
                });
                sorted
            }
            Self::Aggregate(which) => by_key(rows)
                .map(|group| {
                    let values = |at: usize| group.iter().filter_map(move |row| row[at].as_int());
                    let or_null = |value: Option<i128>| value.map_or(Value::Null, Value::Int);
                    let ends = [&group[0], &group[group.len() - 1]].map(|row| row[3].as_int());
                    let b = [values(3).max(), ends[0], ends[1], Some(group.len() as i128)][which];
                    vec![
                        or_null(values(0).min()),
                        group[0][1].clone(),
                        or_null(values(2).reduce(|a, b| a + b)),
                        or_null(b),
                    ]
                })
                .collect(),
            Self::AsOf(stamp, comparison) => with_b(&|row| {
                let exact = if stamp == 1 { 2 } else { 1 };
                let candidates = others.iter().filter(|other| other[exact] == row[exact]).filter(|other| {
                    let order = nulls_first(&row[stamp], &other[stamp]);
                    match comparison {
                        Comparison::Ge => order.is_ge(),
                        Comparison::Gt => order.is_gt(),
                        Comparison::Le => order.is_le(),
                        _ => order.is_lt(),
                    }
                });
                let by_stamp = |a: &&Row, b: &&Row| nulls_first(&a[stamp], &b[stamp]);
                let looks_back = matches!(comparison, Comparison::Ge | Comparison::Gt);
                Some(if looks_back { candidates.max_by(by_stamp) } else { candidates.min_by(by_stamp) }?[3].clone())
            }),
            Self::Lookup => with_b(&|row| Some(others.iter().rfind(|other| other[2] == row[2])?[3].clone())),
            Self::WhereIn(negated) => kept(&|row| others.iter().any(|other| other[3] == row[2]) != negated),
            Self::Merge => [rows, others].concat(),
            Self::Regroup => by_key(rows).flatten().collect(),
            Self::Partition(count) => by_key(rows).flat_map(|group| last(&group, count)).collect(),
        }
    }
}
