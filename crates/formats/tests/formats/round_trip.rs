//! Whatever Polars writes is read back, in whole and in part.

use std::sync::Arc;

use dunnart_kernels::at_each_level;
use dunnart_vector::{Budget, Code, Data, DataType, Field, Rows, Table, Value, Width};
use polars_parquet::write::{CompressionOptions, Encoding, Version};

use crate::support::polars::{self, Column, Layout, column};
use crate::support::{Folder, Random, holds, ints, read_column, read_some, reader, texts};

pub fn flat_types() -> Vec<DataType> {
    use DataType::*;
    let decimals = [(7, 2), (15, 2), (20, 0), (38, 10)].map(|(precision, scale)| Decimal { precision, scale });
    let others = [Boolean, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float32, Float64, Text, Binary];
    [&others[..], &[Date, Time, Timestamp, TimestampNs, TimestampTz], &decimals].concat()
}

pub fn nested_types() -> Vec<DataType> {
    let list = |element| DataType::List(Arc::new(element));
    let pair = |a, b| DataType::Struct([Field::new("a", a), Field::new("b", b)].into());
    vec![
        list(DataType::Int64),
        list(list(DataType::Text)),
        pair(DataType::Boolean, pair(DataType::Text, DataType::Date)),
        list(pair(DataType::Float64, list(DataType::Int16))),
    ]
}

/// A column and a way to write it.
pub fn random_case(random: &mut Random, ty: &DataType, rows: usize) -> (Column, Layout) {
    use CompressionOptions::*;
    let nulls = random.pick(&[0, 0, 2, 50, 97]);
    let nullable = nulls > 0 || random.below(2) == 0;
    let mut encodings = vec![[Encoding::Plain; 2]];
    match ty {
        DataType::Boolean => encodings.push([Encoding::Rle; 2]),
        DataType::List(_) | DataType::Struct(_) => {}
        _ => encodings.extend([[Encoding::RleDictionary; 2], [Encoding::RleDictionary, Encoding::Plain]]),
    }
    match ty {
        DataType::Int32 | DataType::Int64 => encodings.push([Encoding::DeltaBinaryPacked; 2]),
        DataType::Text | DataType::Binary => encodings.push([Encoding::DeltaLengthByteArray; 2]),
        _ => {}
    }
    let layout = Layout {
        group_rows: random.pick(&[rows, rows / 3 + 1]),
        page_bytes: random.pick(&[200, 3000, 1 << 20]),
        version: random.pick(&[Version::V1, Version::V2]),
        compression: random.pick(&[Uncompressed, Snappy, Snappy, Snappy, Zstd(None), Gzip(None), Lz4Raw, Brotli(None)]),
        encodings: random.pick(&encodings),
    };
    (Column { name: "x", ty: ty.clone(), nullable, values: random.column(ty, nulls, rows) }, layout)
}

fn check_types(types: &[DataType], cases: usize) {
    let (folder, mut random) = (Folder::new(), Random(1));
    for ty in types.iter().cycle().take(types.len() * cases) {
        let rows = random.pick(&[1, 64, 700, 4000]);
        let (column, layout) = random_case(&mut random, ty, rows);
        let case = format!("{rows} rows of {ty} in {layout:?}");
        let file = polars::write(std::slice::from_ref(&column), layout);
        assert!(polars::read_column(&file, 0) == column.values, "Polars misreads {case}");
        let table = folder.table(&file).unwrap();
        assert_eq!(table.fields(), [Field::new("x", ty.clone())]);
        // Machines differ in their number of levels, which must not change the cases that follow.
        let mut choices = Random(random.next());
        at_each_level(|| {
            assert!(read_column(&table, 0).unwrap() == column.values, "{case}");
            for (row, value) in read_some(&table, 0, &mut choices).unwrap() {
                assert_eq!(value, column.values[row], "row {row} of {case}");
            }
        });
        for (block, values) in column.values.chunks(layout.group_rows).enumerate() {
            let Some(zone) = table.zone(block, 0) else { continue };
            assert!(holds(&zone, values), "{zone:?} of {case}");
        }
    }
}

#[test]
fn flat_columns() {
    check_types(&flat_types(), 16);
}

#[test]
fn nested_columns() {
    check_types(&nested_types(), 20);
}

#[test]
fn a_list_may_be_longer_than_the_levels_decoded_at_once() {
    let long = Value::List(ints(0..20_000).into());
    let values = vec![Value::List([].into()), long.clone(), Value::Null, long];
    let file = polars::write(&[column("x", nested_types()[0].clone(), values.clone())], Layout::default());
    let folder = Folder::new();
    assert!(read_column(&folder.table(&file).unwrap(), 0).unwrap() == values);
}

#[test]
fn the_width_follows_each_range_of_values() {
    let edges =
        [(127, Width::I8), (128, Width::I16), (1 << 31, Width::I64), (-32_768, Width::I16), (-32_769, Width::I32)];
    let values = ints(edges.iter().flat_map(|&(edge, _)| (0..63).chain([edge])));
    let folder = Folder::new();
    let table = folder.table(&polars::write(&[column("x", DataType::Int64, values)], Layout::default())).unwrap();
    let mut reader = reader(&table, &Budget::unlimited());
    for (at, (edge, width)) in edges.into_iter().enumerate() {
        let read = reader.read(0, 0, at * 64..at * 64 + 64, Rows::All).unwrap().ints();
        assert_eq!((read.get(63), read.width()), (edge, width));
    }
}

#[test]
fn the_batches_of_a_chunk_share_its_dictionary() {
    let values = texts(&["north", "south"].repeat(100));
    let layout = Layout { encodings: [Encoding::RleDictionary; 2], ..Layout::default() };
    let folder = Folder::new();
    let table = folder.table(&polars::write(&[column("x", DataType::Text, values)], layout)).unwrap();
    let mut reader = reader(&table, &Budget::unlimited());
    let [first, second] = [0..64, 64..200].map(|range| reader.read(0, 0, range, Rows::All).unwrap());
    assert!(matches!(first.data(), Data::Dictionary { codes, .. } if codes.width() == Width::I8));
    assert!(std::ptr::eq(first.entries(), second.entries()));
}

#[test]
fn memory_is_bounded_by_pages_and_given_back() {
    let mut random = Random(2);
    let values = ints((0..1_000_000).map(|_| (random.next() as i64).into()));
    let layout = Layout { page_bytes: 100_000, ..Layout::default() };
    let folder = Folder::new();
    let table = folder.table(&polars::write(&[column("x", DataType::Int64, values.clone())], layout)).unwrap();

    // The chunk takes 8 MB.
    let budget = Budget::new(7 << 20);
    let mut within = reader(&table, &budget);
    for start in (0..values.len()).step_by(1600) {
        assert_eq!(within.read(0, 0, start..start + 1600, Rows::Listed(&[7])).unwrap().value(0), values[start + 7]);
    }
    assert!(budget.used() > 0);
    drop(within);
    assert_eq!(budget.used(), 0);

    let error = reader(&table, &Budget::new(50_000)).read(0, 0, 0..64, Rows::All).unwrap_err();
    assert_eq!(error.code, Code::OutOfMemory);
}
