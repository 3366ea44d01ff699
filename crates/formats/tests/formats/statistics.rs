//! What is made of a footer's statistics.

use dunnart_vector::{Bounds, Budget, DataType, Rows, Table, Value, Zone};
use polars_parquet::write::Encoding;
use polars_parquet_format::Statistics;

use crate::support::polars::{self, Column, Layout, column};
use crate::support::{Folder, Random, craft, ints, read_column, reader, texts};

fn with_statistics(column: Column, edit: impl FnOnce(&mut Statistics)) -> Vec<u8> {
    craft::edit_chunk(&polars::write(&[column], Layout::default()), |chunk| edit(chunk.statistics.as_mut().unwrap()))
}

fn zone(column: Column, edit: impl FnOnce(&mut Statistics)) -> Option<Zone> {
    Folder::new().table(&with_statistics(column, edit)).unwrap().zone(0, 0)
}

fn between(min: Value, max: Value) -> Option<Zone> {
    Some(Zone { bounds: Some((min, max)), may_have_nulls: false })
}

fn state(min: &[u8], max: &[u8]) -> impl FnOnce(&mut Statistics) {
    let bounds = (Some(min.to_vec()), Some(max.to_vec()));
    |statistics| (statistics.min_value, statistics.max_value) = bounds
}

#[test]
fn floats_may_hold_nan_whatever_their_bounds() {
    let floats = || column("x", DataType::Float64, [1.0, f64::NAN, 1.0].map(Value::Float).into());
    let one = 1_f64.to_le_bytes();
    assert_eq!(zone(floats(), state(&one, &one)), between(Value::Float(1.0), Value::Float(f64::NAN)));
    assert_eq!(zone(floats(), state(&f64::NAN.to_le_bytes(), &one)), None);
}

#[test]
fn legacy_bounds_count_only_where_signed_order_is_right() {
    let legacy =
        |stated: &mut Statistics| (stated.min, stated.max) = (stated.min_value.take(), stated.max_value.take());
    assert_eq!(zone(column("x", DataType::Int32, ints([-1, 2])), legacy), between(Value::Int(-1), Value::Int(2)));
    assert_eq!(zone(column("x", DataType::UInt32, ints([1, 2])), legacy), None);
    assert_eq!(zone(column("x", DataType::Text, texts(&["a", "b"])), legacy), None);
    let unsigned = column("x", DataType::UInt32, ints([1, 1 << 31]));
    assert_eq!(zone(unsigned, |_| {}), between(Value::Int(1), Value::Int(1 << 31)));
}

#[test]
fn bounds_that_are_no_values_are_ignored() {
    let numbers = || column("x", DataType::Int32, ints([1, 2]));
    assert_eq!(zone(numbers(), state(&[2, 0, 0, 0], &[1, 0, 0, 0])), None);
    assert_eq!(zone(numbers(), state(&[1], &[2])), None);
    assert_eq!(zone(column("x", DataType::Text, texts(&["é"])), state(&[0xc3], &[0xc4])), None);
}

#[test]
fn nulls() {
    let only_nulls = column("x", DataType::Int32, vec![Value::Null; 3]);
    assert_eq!(zone(only_nulls, |_| {}), Some(Zone { bounds: None, may_have_nulls: true }));
    assert!(zone(column("x", DataType::Int32, ints([1])), |stated| stated.null_count = None).unwrap().may_have_nulls);
}

#[test]
fn wrong_statistics_change_no_value_or_bound() {
    let values = vec![Value::Int(-70_000), Value::Null, Value::Int(1 << 40)];
    let file = with_statistics(column("x", DataType::Int64, values.clone()), |statistics| {
        state(&0_i64.to_le_bytes(), &1_i64.to_le_bytes())(statistics);
        statistics.null_count = Some(0);
    });
    let folder = Folder::new();
    let table = folder.table(&file).unwrap();
    assert_eq!(read_column(&table, 0).unwrap(), values);
    let read = reader(&table, &Budget::unlimited()).read(0, 0, 0..3, Rows::All).unwrap();
    assert_eq!(read.ints().bounds(), Bounds::new(-70_000, 1 << 40));
    assert!(!table.statistics(0).never_null);
}

#[test]
fn estimates_and_samples() {
    const ROWS: i128 = 40_000;
    let mut random = Random(4);
    let mut drawn = |distinct: usize, step: i128| ints((0..ROWS).map(|_| random.below(distinct) as i128 * step));
    let columns = [
        column("few", DataType::Int32, drawn(10, 1000)),
        column("many", DataType::Int32, drawn(8000, 1000)),
        Column { nullable: false, ..column("sorted", DataType::Int32, ints((0..ROWS).map(|row| row / 4 * 100))) },
        column("text", DataType::Text, (0..ROWS).map(|row| Value::text(["ab", "cdef"][row as usize % 2])).collect()),
        column(
            "wide",
            DataType::Binary,
            (0..ROWS).map(|_| Value::Bytes((0..30).map(|_| random.next() as u8).collect())).collect(),
        ),
    ];
    let layout = Layout { group_rows: 10_000, encodings: [Encoding::RleDictionary; 2], ..Layout::default() };
    let folder = Folder::new();
    let table = folder.table(&polars::write(&columns, layout)).unwrap();
    for (column, expected) in [10.0, 8000.0, 10_000.0, 2.0].into_iter().enumerate() {
        let statistics = table.statistics(column);
        assert!((statistics.distinct.unwrap() / expected - 1.0).abs() < 0.1, "{statistics:?}");
        assert_eq!((statistics.never_null, statistics.unique), (column == 2, false));
    }
    assert_eq!(table.statistics(2).bounds, Some((Value::Int(0), Value::Int(999_900))));
    assert_eq!(table.statistics(4).distinct, None, "it has no dictionary to count");

    let sample = table.sample(&[3, 0]).unwrap();
    let share = sample[0].values().filter(|value| *value == Value::text("ab")).count() as f64 / sample[1].len() as f64;
    assert!((0.4..0.6).contains(&share), "{share}");
    assert!(table.sample(&[2]).is_none(), "one row group of a sorted column misleads");
    assert!(table.sample(&[4]).is_none(), "it would read a quarter of the table");
}
