//! Which files a table has, and how their columns are matched.

use std::fs::File;
use std::time::{Duration, SystemTime};

use std::sync::Arc;

use dunnart_formats::{LocalStore, ParquetTable, PathColumns};
use dunnart_vector::{Code, DataType, Field, Table, Value};

use crate::support::polars::{self, Layout, column};
use crate::support::{Folder, ints, read_column, texts};

fn file_of(ty: DataType, values: Vec<Value>) -> Vec<u8> {
    polars::write(&[column("v", ty, values)], Layout::default())
}

fn int_file(value: i128) -> Vec<u8> {
    file_of(DataType::Int32, ints([value]))
}

#[test]
fn files_folders_globs_and_lists() {
    let folder = Folder::new();
    for (name, value) in [("b.parquet", 2), ("a.parquet", 1), ("sub/c.parquet", 3), ("[d].pq", 4)] {
        folder.write(name, &int_file(value));
    }
    folder.write("none.parquet", &file_of(DataType::Int32, Vec::new()));
    folder.write("._a.parquet.d/x.parquet", b"not Parquet");
    folder.write("logs/_SUCCESS", b"");
    let open = |patterns: &[&str]| ParquetTable::open(&Vec::from_iter(patterns.iter().map(|name| folder.path(name))));
    let read = |patterns| read_column(&open(patterns).unwrap(), 0).unwrap();
    assert_eq!(read(&[""]), ints([1, 2, 3]));
    assert_eq!(read(&["*.parquet"]), ints([1, 2]));
    assert_eq!(read(&["[d].pq", "sub", "a.parquet"]), ints([4, 3, 1]));
    assert_eq!(read(&["none.parquet"]), []);
    for missing in ["z.parquet", "z*.parquet", "logs", "a.parquet/x"] {
        let error = open(&["a.parquet", missing]).unwrap_err();
        assert_eq!((error.code, &error.file), (Code::FileNotFound, &Some(folder.path(missing))));
    }
    assert_eq!(open(&[]).unwrap_err().code, Code::InvalidArgument);

    let with_name = |name: &str| {
        let columns = PathColumns { name: Some(name.into()), ..PathColumns::default() };
        ParquetTable::open_in(Arc::new(LocalStore), &[folder.path("")], &columns)
    };
    let named = with_name("source").unwrap();
    assert_eq!(read_column(&named, 1).unwrap(), texts(&["a", "b", "c"]));
    assert_eq!(named.zone(1, 1).unwrap().bounds, Some((Value::text("b"), Value::text("b"))));
    assert_eq!(with_name("V").unwrap_err().code, Code::InvalidArgument);
}

#[test]
fn folders_as_people_have_them() {
    let folder = Folder::new();
    for (name, value) in [("A.PARQUET", 1), ("_b.parquet", 2), ("c d.parquet", 3), ("_temporary/0/e.parquet", 4)] {
        folder.write(&format!("sales [2]/{name}"), &int_file(value));
    }
    folder.write("sales 2/f.parquet", &int_file(5));
    for clutter in ["_SUCCESS", "._c d.parquet", ".A.PARQUET.crc"] {
        folder.write(&format!("sales [2]/{clutter}"), b"not Parquet");
    }
    let read = |pattern| read_column(&ParquetTable::open(&[folder.path(pattern)]).unwrap(), 0).unwrap();
    for pattern in ["sales [2]", "sales [2]/", "sales [2]/*", "sales [2]/**/*"] {
        assert_eq!(read(pattern), ints([1, 2, 3]), "{pattern}");
    }
    assert_eq!(read("sales [2]/*.parquet"), ints([2, 3]));
    assert_eq!(read("*/_temporary/*/*"), ints([4]));
    assert_eq!(read("sales [0-9]/*"), ints([5]));
}

#[test]
fn folder_names_give_columns() {
    let table = |folders: &[&str]| {
        let folder = Folder::new();
        let paths =
            Vec::from_iter(folders.iter().map(|name| folder.write(&format!("{name}/x=1.parquet"), &int_file(7))));
        let table = ParquetTable::open(&paths).unwrap();
        let column =
            |(at, field): (usize, &Field)| (format!("{} {}", field.name, field.ty), read_column(&table, at).unwrap());
        (Vec::from_iter(table.fields().iter().enumerate().skip(1).map(column)), table)
    };
    let (columns, _) = table(&["k=007", "k=a%2Fb", "k=NULL", "k=", "k=9%", "k=__HIVE_DEFAULT_PARTITION__"]);
    assert_eq!(columns, [("k VARCHAR".into(), [texts(&["007", "a/b", "NULL", "", "9%"]), vec![Value::Null]].concat())]);
    assert_eq!(table(&["k=7", "k=007"]).0, [("k VARCHAR".into(), texts(&["7", "007"]))]);

    let (columns, typed) = table(&["n=9/day=1970-01-03", "n=10"]);
    assert_eq!(columns, [("day DATE".into(), vec![Value::Int(2), Value::Null]), ("n BIGINT".into(), ints([9, 10]))]);
    assert_eq!(typed.zone(1, 2).unwrap().bounds, Some((Value::Int(10), Value::Int(10))));
    assert_eq!([1, 2].map(|column| typed.statistics(column).never_null), [false, true]);
}

#[test]
fn a_partition_column_may_be_stored_in_all_files_or_none() {
    let folder = Folder::new();
    let stored = folder.write("v=1/a.parquet", &int_file(1));
    assert_eq!(ParquetTable::open(&[&stored]).unwrap().fields(), [Field::new("v", DataType::Int32)]);
    let other = polars::write(&[column("w", DataType::Int32, ints([5]))], Layout::default());
    let lacking = folder.write("v=2/a.parquet", &other);
    let error = ParquetTable::open(&[&stored, &lacking]).unwrap_err();
    assert_eq!((error.code, &error.file), (Code::TypeMismatch, &Some(lacking)));
}

#[test]
fn columns_are_matched_by_name() {
    let folder = Folder::new();
    let first = [column("id", DataType::Int32, ints([1])), column("v", DataType::Int32, ints([10]))];
    let second = [
        column("v", DataType::Float64, vec![Value::Float(2.5)]),
        column("id", DataType::Int32, ints([2])),
        column("tag", DataType::Text, texts(&["x"])),
    ];
    folder.write("1.parquet", &polars::write(&first, Layout::default()));
    folder.write("2.parquet", &polars::write(&second, Layout::default()));
    let table = ParquetTable::open(&[folder.path("*.parquet")]).unwrap();
    let fields = [("id", DataType::Int32), ("v", DataType::Float64), ("tag", DataType::Text)];
    assert_eq!(table.fields(), fields.map(|(name, ty)| Field::new(name, ty)));
    assert_eq!(read_column(&table, 0).unwrap(), ints([1, 2]));
    assert_eq!(read_column(&table, 1).unwrap(), [Value::Float(10.0), Value::Float(2.5)]);
    assert_eq!(read_column(&table, 2).unwrap(), [Value::Null, Value::text("x")]);
    assert_eq!(table.zone(0, 1).unwrap().bounds, Some((Value::Float(10.0), Value::Float(10.0))));
    assert_eq!(table.zone(0, 2).unwrap().bounds, None);
}

#[test]
fn types_are_widened_or_refused() {
    let folder = Folder::new();
    let open = |a: (DataType, Value), b: (DataType, Value)| {
        let paths = [("a.parquet", a), ("b.parquet", b)]
            .map(|(name, (ty, value))| folder.write(name, &file_of(ty, vec![value])));
        ParquetTable::open(&paths)
    };
    let read =
        |a, b| open(a, b).map(|table| (table.fields()[0].ty.to_string(), read_column(&table, 0).unwrap())).unwrap();
    let int = |ty, value| (ty, Value::Int(value));
    let decimal = |precision, scale| DataType::Decimal { precision, scale };
    assert_eq!(read(int(DataType::UInt8, 200), int(DataType::Int8, -1)), ("SMALLINT".into(), ints([200, -1])));
    assert_eq!(read(int(DataType::Int16, 7), int(decimal(4, 2), 150)), ("DECIMAL(7,2)".into(), ints([700, 150])));
    assert_eq!(
        read(int(DataType::Date, 1), int(DataType::Timestamp, 5)),
        ("TIMESTAMP".into(), ints([86_400_000_000, 5]))
    );

    let record = |name, ty, value| (DataType::Struct([Field::new(name, ty)].into()), Value::Struct([value].into()));
    let (ty, values) = read(record("a", DataType::Int8, Value::Int(1)), record("b", DataType::Int8, Value::Int(2)));
    assert_eq!(ty, "STRUCT(a TINYINT, b TINYINT)");
    assert_eq!(values[1], Value::Struct([Value::Null, Value::Int(2)].into()));

    for (a, b) in [(DataType::Int32, DataType::Date), (decimal(38, 0), decimal(38, 1))] {
        let error = open(int(a, 1), int(b, 1)).unwrap_err();
        assert_eq!((error.code, &error.file), (Code::TypeMismatch, &Some(folder.path("b.parquet"))));
        assert!(error.message.contains("column \"v\""));
    }
    let far = open(int(DataType::Date, 1_000_000), int(DataType::TimestampNs, 0)).unwrap();
    assert_eq!(read_column(&far, 0).unwrap_err().code, Code::Overflow);
}

#[test]
fn a_footer_is_kept_only_while_its_file_is_unchanged() {
    let folder = Folder::new();
    let write = |bytes: &[u8], modified: SystemTime| {
        let path = folder.write("t.parquet", bytes);
        File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
        ParquetTable::open(&[path])
    };
    let least = |table: &ParquetTable| table.zone(0, 0).unwrap().bounds.unwrap().0;
    let hour_ago = SystemTime::now() - Duration::from_secs(3600);
    let old = write(&int_file(1), hour_ago).unwrap();

    // With the same size and time, the footer is not read again.
    assert_eq!(least(&write(&vec![0; int_file(1).len()], hour_ago).unwrap()), Value::Int(1));

    assert_eq!(least(&write(&int_file(2), hour_ago + Duration::from_secs(1)).unwrap()), Value::Int(2));
    let error = read_column(&old, 0).unwrap_err();
    assert!(error.code == Code::Io && error.message.contains("changed while"), "{error}");
}
