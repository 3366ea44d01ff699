//! Quantiles, covariances and `arg_max`, merged from parts, against DuckDB's answers and sums worked by hand.

use dunnart_expr::{AggregateCall, ColumnId, Expr, Grouping};
use dunnart_vector::DataType::{self, *};
use dunnart_vector::{Code, Ints, Result, Value, Vector};

use crate::aggregates::in_parts;
use crate::answers::parse;

/// Cuts the columns into parts of several sizes, under two shapes of grouping. All must give the same text.
fn aggregate(name: &str, columns: &[(DataType, &str)], fraction: Option<&str>) -> String {
    let vector = |(ty, items): &(DataType, &str)| {
        let value = |item| parse(item).unwrap().cast(ty).unwrap().evaluate_constant().unwrap();
        Vector::from_values(ty, &items.split(", ").map(value).collect::<Vec<_>>()).unwrap()
    };
    let mut vectors: Vec<_> = columns.iter().map(vector).collect();
    vectors.push(Ints::narrow((0..vectors[0].len() as i64).collect::<Vec<_>>()).into());
    let call = bind(name, &columns.iter().map(|(ty, _)| ty.clone()).collect::<Vec<_>>(), fraction).unwrap();
    let call = call.with_position(Expr::column(ColumnId(columns.len() as u32), Int64));
    let shapes: [fn(&[u32]) -> Grouping; 2] = [|rows| Grouping::One { rows: rows.len() }, |rows| Grouping::Slots(rows)];
    let mut answers = Vec::new();
    for (size, shape) in [1, 2, 100].into_iter().flat_map(|size| shapes.map(|shape| (size, shape))) {
        answers.push(match in_parts(&call, &cut(&vectors, size), shape).unwrap() {
            Value::Float(value) => format!("{value:.6}"),
            other => other.display(&call.ty).to_string(),
        });
    }
    answers.dedup();
    answers.join(" or ")
}

fn bind(name: &str, types: &[DataType], fraction: Option<&str>) -> Result<AggregateCall> {
    let columns = types.iter().zip(0..).map(|(ty, id)| Expr::column(ColumnId(id), ty.clone()));
    AggregateCall::bind(name, columns.chain(fraction.map(|text| parse(text).unwrap())).collect(), false, None)
}

fn cut(columns: &[Vector], size: usize) -> Vec<Vec<Vector>> {
    let rows = columns[0].len();
    let part = |start| columns.iter().map(|column| column.slice(start..rows.min(start + size))).collect();
    (0..rows).step_by(size).map(part).collect()
}

#[test]
fn exact_quantiles_answer_as_duckdb_does() {
    let of = |name, ty, items, fraction| aggregate(name, &[(ty, items)], Some(fraction));
    let discrete =
        ["0", "0.25", "0.26", "0.5", "0.75", "1"].map(|at| of("quantile_disc", Int32, "4, 1, NULL, 3, 2", at));
    assert_eq!(discrete, ["1", "1", "2", "2", "3", "4"]);
    let hundred = (1..=100).map(|number| number.to_string()).collect::<Vec<_>>().join(", ");
    assert_eq!(["0.07", "0.28"].map(|at| of("quantile_disc", Int128, &hundred, at)), ["7", "28"]);
    assert_eq!(of("quantile_cont", Int32, "4, 1, 3, 2", "0.29"), "1.870000");
    assert_eq!(of("quantile_cont", Int32, "4, 1, 3, 2", "1"), "4.000000");
    let tenths = || Decimal { precision: 5, scale: 1 };
    assert_eq!(of("quantile_cont", tenths(), "4, 1, 3, 2", "0.29"), "1.8");
    assert_eq!(of("quantile_cont", tenths(), "-4, -1, -3, -2", "0.29"), "-3.1");
}

#[test]
fn a_fraction_is_a_constant_from_zero_to_one() {
    for fraction in ["1.5", "-1.1", "NULL", "list_value(0.5, 2)", "random()"] {
        assert_eq!(bind("quantile_cont", &[Int32], Some(fraction)).unwrap_err().code, Code::InvalidArgument);
    }
    assert_eq!(bind("approx_quantile", &[Int32, Float64], None).unwrap_err().code, Code::InvalidArgument);
    assert_eq!(bind("quantile_cont", &[Text], Some("0.5")).unwrap_err().code, Code::TypeMismatch);
}

#[test]
fn merged_sketches_are_within_a_hundredth_of_the_true_rank() {
    const ROWS: usize = 100_000;
    // Each part has a narrow range of its own, so averaging the parts' answers would be far off.
    let parts = cut(&[(0..ROWS).map(|rank| (rank as f64).powi(3)).collect::<Vec<_>>().into()], 7000);
    for fraction in [0.0, 0.01, 0.25, 0.5, 0.9, 0.999, 1.0] {
        let call = bind("approx_quantile", &[Float64], Some(&fraction.to_string())).unwrap();
        let estimate = in_parts(&call, &parts, |rows| Grouping::One { rows: rows.len() }).unwrap();
        let Value::Float(estimate) = estimate else { panic!("there is no estimate") };
        assert!((estimate.cbrt() / ROWS as f64 - fraction).abs() < 0.01, "{estimate} for {fraction}");
    }
    assert_eq!(aggregate("approx_quantile", &[(Int32, "3, NULL, 1, 2")], Some("0.5")), "2");
    assert_eq!(aggregate("approx_quantile", &[(Float64, "1, 2")], Some("0.5")), "1.500000");
    assert_eq!(aggregate("approx_quantile", &[(Int32, "NULL")], Some("0.5")), "NULL");
}

#[test]
fn covariances_pass_over_pairs_with_a_null_and_survive_large_means() {
    let of = |name, xs, ys| aggregate(name, &[(Int64, xs), (Int64, ys)], None);
    let (xs, ys) = ("1, 50, 2, NULL, 3", "2, NULL, 4, 70, 9");
    // The sums of products are 7 for the pair, 2 for x and 26 for y.
    assert_eq!(["covar_pop", "covar_samp", "corr"].map(|name| of(name, xs, ys)), ["2.333333", "3.500000", "0.970725"]);
    assert_eq!(of("covar_pop", "1000000000001, 1000000000003", "5000000000002, 5000000000008"), "3.000000");
    assert_eq!(["covar_pop", "covar_samp", "corr"].map(|name| of(name, "1", "1")), ["0.000000", "NULL", "NaN"]);
    assert_eq!(of("covar_pop", "1, NULL", "NULL, 1"), "NULL");
}

#[test]
fn arg_max_passes_over_nulls_and_breaks_ties_by_position() {
    let columns = [(Text, "'b', NULL, 'c', 'd', 'a', 'e'"), (Int32, "5, 9, 5, NULL, 1, 1")];
    assert_eq!(["arg_max", "arg_min"].map(|name| aggregate(name, &columns, None)), ["b", "a"]);
    assert_eq!(aggregate("arg_max", &[(Int32, "1, 2"), (Interval, "'31 days', '1 month'")], None), "1");
}
