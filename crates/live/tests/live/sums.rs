//! Floats that have left a sum or a deviation leave no trace in it.

use dunnart_live::Reduction;
use dunnart_vector::{DataType, Value};

use crate::support::{Row, batch, fields, graph, named, read, step};

/// The sum, the mean and the deviation of `kept`: while `passing` are there too, and after they have gone.
fn around(kept: &[f64], passing: &[f64]) -> [Row; 2] {
    let ((graph, _), schema) = (graph(), fields(&[("id", DataType::Int64), ("x", DataType::Float64)]));
    let feed = graph.keyed_feed(schema.clone(), vec![0]).unwrap();
    let table =
        feed.table().aggregate(&[], &named(&[Reduction::Sum(1), Reduction::Avg(1), Reduction::Std(1)])).unwrap();
    let rows: Vec<Row> =
        passing.iter().chain(kept).zip(0..).map(|(&x, id)| vec![Value::Int(id), Value::Float(x)]).collect();
    feed.add(batch(&schema, &rows)).unwrap();
    step(&graph);
    let with = read(&table).remove(0);
    feed.delete(batch(&schema[..1], &rows[..passing.len()])).unwrap();
    step(&graph);
    [with, read(&table).remove(0)]
}

#[test]
fn large_and_tiny_values_leave_no_trace() {
    for passing in [&[1e17][..], &[1e300, -3e200, 0.1], &[f64::MAX, f64::MAX], &[5e-324, -1e-300]] {
        assert_eq!(around(&[-0.25, 0.25, 0.75], passing)[1], [0.75, 0.25, 0.5].map(Value::Float));
    }
}

#[test]
fn values_that_are_not_finite_count_only_while_they_are_there() {
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    for (passing, sum) in
        [(&[nan][..], nan), (&[infinity], infinity), (&[-infinity], -infinity), (&[infinity, -infinity], nan)]
    {
        assert_eq!(
            around(&[1.0, 2.0, 3.0], passing),
            [[sum, sum, nan], [6.0, 2.0, 1.0]].map(|row| row.map(Value::Float))
        );
    }
}

#[test]
fn a_deviation_is_exact_far_from_zero() {
    assert_eq!(around(&[1e15 + 1.0, 1e15 + 2.0, 1e15 + 3.0], &[7.0])[1][2], Value::Float(1.0));
    assert_eq!(around(&[0.1; 7], &[1e9])[1][2], Value::Float(0.0));
}
