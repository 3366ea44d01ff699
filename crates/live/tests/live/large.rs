//! Tables large enough for what only they do: work in parallel, searches in step, dictionaries.

use dunnart_expr::Comparison;
use dunnart_live::{AsOf, Checks, Moment, Retention, SortColumn, Table};
use dunnart_vector::{Batch, DataType, Field, Ints, Strings};
use futures::executor::block_on;

use crate::support::{fields, graph, step};

const ROWS: i64 = 280_000;
const NAMES: [&str; 3] = ["oak", "ash", "elm"];

fn schema() -> Vec<Field> {
    fields(&[("n", DataType::Int64), ("name", DataType::Text)])
}

/// A row's name follows from its number.
fn rows(numbers: impl Iterator<Item = i64>) -> Batch {
    let numbers: Vec<i64> = numbers.collect();
    let (names, len) = (Strings::collect(numbers.iter().map(|n| NAMES[*n as usize % 3])).unwrap(), numbers.len());
    Batch::new(vec![Ints::narrow(numbers).into(), names.into()], len)
}

/// With -1 for null.
fn numbers(table: &Table, column: usize) -> Vec<i64> {
    let batches = block_on(Moment::of(std::slice::from_ref(table))).unwrap().read(table, 0..usize::MAX).unwrap();
    batches.iter().flat_map(|batch| batch.columns[column].values()).map(|n| n.as_int().unwrap_or(-1) as i64).collect()
}

fn by_name() -> impl Iterator<Item = i64> {
    (0..3).flat_map(|name| (name..ROWS).step_by(3))
}

#[test]
fn scattered_changes_find_their_places() {
    let (graph, _) = graph();
    let feed = graph.keyed_feed(schema(), vec![0]).unwrap();
    let sorted = feed.table().sort(&[SortColumn { column: 0, descending: true, nulls_first: false }]).unwrap();
    feed.add(rows((0..ROWS).map(|n| 2 * n))).unwrap();
    step(&graph);
    let spread = |first: i64| (first..2 * ROWS + 5000).step_by(1000);
    feed.add(rows(spread(1))).unwrap();
    feed.delete(rows(spread(500)).project(&[0])).unwrap();
    step(&graph);
    let is_there = |n: &i64| n % 1000 == 1 || *n < 2 * ROWS && n % 2 == 0 && n % 1000 != 500;
    assert!(numbers(&sorted, 0).into_iter().eq((0..2 * ROWS + 5000).rev().filter(is_there)));
}

#[test]
fn live_partitions_keep_the_order_of_their_rows() {
    let (graph, _) = graph();
    let feed = graph.feed(schema(), Retention::All).unwrap();
    let merged = feed.table().partition_by(&[1], false).unwrap().merge().unwrap();
    feed.add(rows(0..ROWS)).unwrap();
    step(&graph);
    assert!(numbers(&merged, 0).into_iter().eq(by_name()));
}

#[test]
fn a_static_join_is_the_same_in_partitions() {
    let (_, settings) = graph();
    let [left, right] =
        [1, 2].map(|by| Table::from_batches(&settings, schema(), vec![rows((0..ROWS).map(|n| n * by))]).unwrap());
    let stamp = AsOf { left: 0, right: 0, comparison: Comparison::Gt };
    let join = |left: &Table, right: &Table| left.as_of_join(right, &[(1, 1)], stamp, &[("found".into(), 0)]).unwrap();
    // The nearest smaller number that is even and has the same name.
    let expected = |n: i64| (n - if n % 2 == 0 { 6 } else { 3 }).max(-1);
    assert!(numbers(&join(&left, &right), 2).into_iter().eq((0..ROWS).map(expected)));

    let [left, right] = [left, right].map(|table| table.partition_by(&[1], false).unwrap());
    let (a, b) = (left.stand_in(), right.stand_in());
    let merged = left.transform_with(&right, [&a, &b], &join(&a, &b), &Checks::default()).unwrap().merge().unwrap();
    assert!(numbers(&merged, 2).into_iter().eq(by_name().map(expected)));
}
