//! Bounds that a known writer gets wrong skip nothing.

use dunnart_vector::{DataType, Table, Value};

use crate::support::polars::{self, Layout, column};
use crate::support::{Folder, craft, holds, ints, texts};

const WIDE_DECIMAL: DataType = DataType::Decimal { precision: 38, scale: 2 };

fn in_pages(ty: DataType, values: Vec<Value>) -> Vec<u8> {
    polars::write(&[column("x", ty, values)], Layout { page_bytes: 400, ..Layout::default() })
}

fn has_zone(file: &[u8], writer: &str) -> bool {
    let file = craft::edit_footer(file, |footer| footer.created_by = Some(writer.into()));
    Folder::new().table(&file).unwrap().zone(0, 0).is_some()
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
        let folder = Folder::new();
        let table = folder.table(&in_pages(ty.clone(), values.clone())).unwrap();
        assert!(table.zone(0, 0).is_none_or(|zone| holds(&zone, &values)), "{ty}");

        let (pages, mut start) = (futures::executor::block_on(table.pages(0, 0)).unwrap(), 0);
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
    let folder = Folder::new();
    let table = folder.table(&in_pages(DataType::Float64, values.concat())).unwrap();
    let pages = futures::executor::block_on(table.pages(0, 0)).unwrap();
    assert_eq!(pages.iter().find(|page| page.end > 510).unwrap().zone, None);
    assert_eq!(pages.last().unwrap().zone.as_ref().unwrap().bounds, None);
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
        assert_eq!([&decimals, &one_page, &signed].map(|file| has_zone(file, writer)), expected, "{writer}");
    }
}
