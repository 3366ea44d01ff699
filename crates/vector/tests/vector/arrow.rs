//! Vectors to Arrow and back.

use std::sync::Arc;

use dunnart_vector::arrow::{from_arrow, from_arrow_type, to_arrow};
use dunnart_vector::{Bounds, Code, DataType, Field, Interval, Ints, Mask, Strings, Value, Vector};
use polars_arrow::array::{Array, Int64Array, UInt64Array, Utf8Array};
use polars_arrow::datatypes::{ArrowDataType, TimeUnit};

#[test]
fn every_type_comes_back_whichever_rows_are_taken() {
    use DataType::*;
    let pair = Value::Struct([Value::text("k"), Value::Null].into());
    let mut cases = vec![
        (Null, Value::Null),
        (Boolean, Value::Bool(true)),
        (Float32, Value::Float(0.5)),
        (Float64, Value::Float(0.1)),
        (Interval, Value::Int(dunnart_vector::Interval { months: -1, days: 2, micros: -3 }.pack())),
        (Text, Value::text("é")),
        (Binary, Value::Bytes([255].into())),
        (List(Arc::new(Int8)), Value::List([Value::Int(1), Value::Null].into())),
        (Struct([Field::new("a", Text), Field::new("b", Date)].into()), pair.clone()),
        (Map(Arc::new(Text), Arc::new(Date)), Value::List([pair].into())),
    ];
    let integers =
        [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Date, Time, Timestamp, TimestampNs, TimestampTz];
    for ty in integers.into_iter().chain([Decimal { precision: 38, scale: 3 }]) {
        let Bounds { min, max } = ty.bounds().unwrap();
        cases.extend([min, 1, max].map(|value| (ty.clone(), Value::Int(value))));
    }
    for (ty, value) in cases {
        let vector = Vector::from_values(&ty, &[Value::Null, value.clone(), value]).unwrap();
        for vector in [vector.take(&[2, 0, 1, 2]), vector.slice(1..3), vector.repeat(1, 70), vector.slice(0..0), vector]
        {
            let array = to_arrow(&vector, &ty).unwrap();
            assert_eq!(from_arrow_type(array.dtype()).unwrap(), ty);
            assert!(from_arrow(&*array).unwrap().values().eq(vector.values()), "{ty}");
        }
    }
}

#[test]
fn narrow_values_leave_at_their_types_width() {
    let array = to_arrow(&Ints::narrow(vec![200_i16, 3]).into(), &DataType::UInt64).unwrap();
    assert_eq!(array, UInt64Array::from_slice([200, 3]).boxed());
}

#[test]
fn text_starts_at_zero_and_leaves_out_what_null_slots_hold() {
    let strings = Vector::from(Strings::collect([&b"ab"[..], b"c", b"\xff", b"de"]).unwrap());
    let vector = strings.and_valid(Some(Mask::from_fn(4, |row| row != 2))).slice(1..4);
    let array = to_arrow(&vector, &DataType::Text).unwrap();
    let array: &Utf8Array<i32> = array.as_any().downcast_ref().unwrap();
    assert_eq!((array.offsets().as_slice(), array.values().as_slice()), (&[0, 1, 1, 3][..], &b"cde"[..]));
}

#[test]
fn what_does_not_fit_is_an_error_unless_it_is_null() {
    let long = Vector::from(Ints::repeat(Interval { micros: i64::MAX, ..Interval::default() }.pack(), 1));
    assert_eq!(to_arrow(&long, &DataType::Interval).unwrap_err().code, Code::Overflow);
    assert!(to_arrow(&long.and_valid(Some(Mask::filled(false, 1))), &DataType::Interval).is_ok());

    let seconds = Int64Array::from_slice([i64::MAX, 2]).to(ArrowDataType::Timestamp(TimeUnit::Second, None));
    assert_eq!(from_arrow(&seconds).unwrap_err().code, Code::Overflow);
    let masked = Array::with_validity(&seconds, Some([false, true].into()));
    assert!(from_arrow(&*masked).unwrap().values().eq([Value::Null, Value::Int(2_000_000)]));
}

#[test]
fn dictionaries_of_text_leave_as_plain_text() {
    // Entries of each size that is copied in its own way, and past it.
    let growing = |longest| (0..=longest).map(|len| (b'0'..).take(len).map(char::from).collect()).collect();
    let of_one_length = ["SEK", "EUR", "USD"].map(String::from).to_vec();
    for entries in [0, 1, 8, 9, 16, 17, 32, 33, 70].map(growing).into_iter().chain([of_one_length]) {
        let codes: Vec<u32> = (0..600).map(|row| row * 37 % entries.len() as u32).collect();
        let text = Arc::new(Strings::collect(&entries).unwrap().into());
        let dictionary = Vector::dictionary(Ints::from_positions(codes.clone(), entries.len()), text);
        for null_every in [1, 3, usize::MAX] {
            let is_valid = |row: usize| !(row + 1).is_multiple_of(null_every);
            let validity = (null_every < usize::MAX).then(|| Mask::from_fn(codes.len(), is_valid));
            let vector = dictionary.clone().and_valid(validity);
            let rows = codes.iter().enumerate().map(|(row, &code)| is_valid(row).then(|| &entries[code as usize]));
            let expected: Utf8Array<i32> = rows.collect();
            let array = to_arrow(&vector, &DataType::Text).unwrap();
            let array: &Utf8Array<i32> = array.as_any().downcast_ref().unwrap();
            assert_eq!(*array, expected);
            assert_eq!((array.offsets(), array.values()), (expected.offsets(), expected.values()));
        }
    }
}
