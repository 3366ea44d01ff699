//! Statistics that a known writer gets wrong skip nothing.

use dunnart_vector::{DataType, Page, Table, Value, Zone};

use crate::support::polars::{self, Layout, column};
use crate::support::{Folder, craft, holds, ints, texts};

const WIDE_DECIMAL: DataType = DataType::Decimal { precision: 38, scale: 2 };

fn in_pages(ty: DataType, values: Vec<Value>) -> Vec<u8> {
    polars::write(&[column("x", ty, values)], Layout { page_bytes: 400, ..Layout::default() })
}

/// Those of the first chunk and of its pages, had `writer` written the file.
fn zones(file: &[u8], writer: &str) -> (Option<Zone>, Vec<Page>) {
    let folder = Folder::new();
    let table = folder.table(&craft::edit_footer(file, |footer| footer.created_by = Some(writer.into()))).unwrap();
    (table.zone(0, 0), futures::executor::block_on(table.pages(0, 0)).unwrap())
}

#[test]
fn an_outlier_in_a_later_page_of_polars_is_not_skipped() {
    let floats = |values: &[f64]| values.iter().copied().map(Value::Float).collect::<Vec<_>>();
    let cases = [
        (WIDE_DECIMAL, Value::Int(5), ints([-7])),
        (DataType::UInt32, Value::Int(5), ints([u32::MAX.into()])),
        (DataType::UInt64, Value::Int(5), ints([u64::MAX.into()])),
        (DataType::Float32, Value::Float(5.0), floats(&[f64::NAN, -3.0])),
        (DataType::Float64, Value::Float(5.0), [floats(&[f64::NAN, -3.0]), vec![Value::Null]].concat()),
        (DataType::Text, Value::text("ab"), texts(&["a", "abc"])),
    ];
    for (ty, usual, outliers) in cases {
        let values = [vec![usual.clone(); 510], outliers, vec![usual; 500]].concat();
        let ((chunk, pages), mut start) = (zones(&in_pages(ty.clone(), values.clone()), "Polars"), 0);
        assert!(chunk.is_none_or(|zone| holds(&zone, &values)), "{ty}");
        assert!(pages.len() > 2 && pages[0].zone.is_some(), "the pages of {ty} can still be skipped");
        for page in pages {
            assert!(page.zone.is_none_or(|zone| holds(&zone, &values[start..page.end])), "{ty} from row {start}");
            start = page.end;
        }
    }
}

#[test]
fn a_page_is_all_null_only_if_its_count_says_so() {
    let values = [vec![Value::Float(1.0); 510], vec![Value::Float(f64::NAN), Value::Null], vec![Value::Null; 500]];
    let (_, pages) = zones(&in_pages(DataType::Float64, values.concat()), "another writer");
    assert_eq!(pages.iter().find(|page| page.end > 510).unwrap().zone, None);
    assert_eq!(pages.last().unwrap().zone.as_ref().unwrap().bounds, None);
}

#[test]
fn polars_counts_of_nulls_rule_no_value_out() {
    let file = in_pages(DataType::Int64, vec![Value::Null; 1000]);
    for (writer, is_believed) in [("Polars", false), ("Polars (python) version 2.1.0", true)] {
        let (chunk, pages) = zones(&file, writer);
        assert_eq!([chunk.is_some(), pages[0].zone.is_some()], [is_believed; 2], "{writer}");
    }
}

#[test]
fn text_of_an_old_pyarrow_may_have_nulls_that_it_did_not_count() {
    let file = in_pages(DataType::Text, texts(&["a", "b"]));
    let writers =
        ["parquet-cpp version 1.5.1-SNAPSHOT", "parquet-cpp-arrow version 5.0.0", "parquet-cpp-arrow version 6.0.1"];
    assert_eq!(writers.map(|writer| zones(&file, writer).0.unwrap().may_have_nulls), [true, true, false]);
}

#[test]
fn other_writers_types_and_single_pages_keep_their_bounds() {
    let [decimals, signed] = [WIDE_DECIMAL, DataType::Int64].map(|ty| in_pages(ty, ints(0..1000)));
    let one_page = in_pages(WIDE_DECIMAL, ints(0..3));
    for (writer, expected) in [
        ("Polars", [false, true, true]),
        ("Polars (python) version 2.0.0 (build 22a147d)", [false, true, true]),
        ("Polars (python) version 2.1.0 (build 7f902bd)", [true, true, true]),
        ("Polars (python) version 10.0.0", [true, true, true]),
        ("Arrow2 - Native Rust implementation of Arrow", [false, true, true]),
        ("parquet-cpp version 1.5.1-SNAPSHOT", [false, false, true]),
        ("parquet-cpp-arrow version 4.0.0", [true, true, true]),
    ] {
        assert_eq!([&decimals, &one_page, &signed].map(|file| zones(file, writer).0.is_some()), expected, "{writer}");
    }
}
