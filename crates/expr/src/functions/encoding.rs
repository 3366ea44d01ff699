//! Bytes and integers written as digits, base64 or URL escapes, and digests of text.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use dunnart_vector::DataType::{Binary, Int32, Int64, Int128, Text, UInt64};
use dunnart_vector::{Result, Vector};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};
use sha2::Digest;

use super::signature::{Signature, Signature::Overloads};
use super::text::ONE_TEXT;
use super::{Function, Shorthand};
use crate::Expr;
use crate::call::Call;
use crate::texts::{append, check_text_size, is_ascii, written};

const OF_BYTES: Signature = Overloads(&[(&[Text], Text), (&[Binary], Text)]);
const TO_BYTES: Signature = Overloads(&[(&[Text], Binary)]);
const OF_INTEGER: Signature = Overloads(&[(&[Int64], Text), (&[UInt64], Text), (&[Int128], Text)]);
const IN_BASE: Signature = Overloads(&[(&[Int64, Int32], Text), (&[Int64, Int32, Int32], Text)]);

const DIGITS: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const RESERVED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("hex", OF_BYTES, bytes_in_digits::<4, 2>).aliases(&["to_hex"]),
    Function::new("hex", OF_INTEGER, integers_in_digits::<4>).aliases(&["to_hex"]),
    Function::new("bin", OF_BYTES, bytes_in_digits::<1, 8>).aliases(&["to_binary"]),
    Function::new("bin", OF_INTEGER, integers_in_digits::<1>).aliases(&["to_binary"]),
    Function::new("unhex", TO_BYTES, bytes_of_digits::<4>).aliases(&["from_hex"]).fallible(),
    Function::new("unbin", TO_BYTES, bytes_of_digits::<1>).aliases(&["from_binary"]).fallible(),
    Function::new("to_base", IN_BASE, to_base).fallible(),
    Function::new("base64", OF_BYTES, to_base64).aliases(&["to_base64"]),
    Function::new("from_base64", TO_BYTES, |call| {
        convert(call, 1, "text that is not base64", |bytes, out| BASE64_STANDARD.decode_vec(bytes, out).is_ok())
    })
    .aliases(&["unbase64"])
    .fallible(),
    Function::new("url_encode", ONE_TEXT, |call| {
        rewrite(call, 2, |bytes, out| percent_encode(bytes, RESERVED_IN_URLS).for_each(|it| out.extend(it.bytes())))
    }),
    Function::new("url_decode", ONE_TEXT, |call| convert(call, 1, "escapes that are not UTF-8", url_decode)).fallible(),
    Function::new("encode", TO_BYTES, |call| Ok(call.args[0].clone())).cheap(),
    Function::new("decode", Overloads(&[(&[Binary], Text)]), decode).fallible(),
    Function::new("md5", OF_BYTES, digest::<md5::Md5>),
    Function::new("sha1", OF_BYTES, digest::<sha1::Sha1>).aliases(&["sha"]),
    Function::new("sha256", OF_BYTES, digest::<sha2::Sha256>),
    Function::new("sha512", OF_BYTES, digest::<sha2::Sha512>),
    Function::new("uuid", Overloads(&[(&[], Text)]), uuid).aliases(&["gen_random_uuid", "uuidv4"]).volatile(),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[Shorthand {
    names: &["sha2"],
    expand: |args| {
        let [bytes, bits] = args else { return None };
        let bits = bits.as_literal()?.as_int().filter(|bits| matches!(bits, 256 | 512))?;
        Some(Expr::call(&format!("sha{bits}"), vec![bytes.clone()]))
    },
}];

/// Writes about `growth` bytes for each that it reads. Where `write` gives false, the row has the `problem`.
fn convert(call: &Call, growth: usize, problem: &str, write: impl Fn(&[u8], &mut Vec<u8>) -> bool) -> Result<Vector> {
    let strings = call.strings(0);
    written(call.rows, growth * strings.spans.total(), |row, out| {
        if write(strings.get(row), out) { Ok(()) } else { Err(call.invalid(row, problem)) }
    })
}

fn rewrite(call: &Call, growth: usize, write: impl Fn(&[u8], &mut Vec<u8>)) -> Result<Vector> {
    convert(call, growth, "", |bytes, out| {
        write(bytes, out);
        true
    })
}

/// Each byte is `COUNT` digits of `BITS` bits.
fn bytes_in_digits<const BITS: usize, const COUNT: usize>(call: &Call) -> Result<Vector> {
    check_text_size(COUNT * call.strings(0).spans.total())?;
    let digits = |byte: usize| std::array::from_fn(|at| DIGITS[byte >> (BITS * (COUNT - 1 - at)) & ((1 << BITS) - 1)]);
    let table: [[u8; COUNT]; 256] = std::array::from_fn(digits);
    rewrite(call, COUNT, |bytes, out| out.extend(bytes.iter().flat_map(|&byte| table[usize::from(byte)])))
}

/// Negative numbers are in two's complement.
fn integers_in_digits<const BITS: u32>(call: &Call) -> Result<Vector> {
    let (values, kept) = (call.args[0].ints().to::<i128>(), if call.types[0] == Int128 { 128 } else { 64 });
    written(call.rows, 8 * call.rows, |row, out| {
        let value = values[row] as u128 & u128::MAX >> (128 - kept);
        let count = (128 - value.leading_zeros()).div_ceil(BITS).max(1);
        out.extend((0..count).rev().map(|at| DIGITS[(value >> (BITS * at)) as usize & ((1 << BITS) - 1)]));
        Ok(())
    })
}

/// Digits that do not fill a byte are the first.
fn bytes_of_digits<const BITS: usize>(call: &Call) -> Result<Vector> {
    let value = |byte: usize| char::from(byte as u8).to_digit(1 << BITS).map_or(u8::MAX, |digit| digit as u8);
    let values: [u8; 256] = std::array::from_fn(value);
    convert(call, 1, "a character that is not a digit", |digits, out| {
        let mut seen = 0;
        out.extend(digits.rchunks(8 / BITS).rev().map(|digits| {
            let values = digits.iter().map(|&digit| values[usize::from(digit)]);
            values.inspect(|value| seen |= value).fold(0, |byte: u8, value| byte << BITS | value)
        }));
        seen != u8::MAX
    })
}

fn to_base(call: &Call) -> Result<Vector> {
    const MOST_DIGITS: usize = 64;
    let (values, bases, lengths) = (call.longs(0), call.longs(1), (call.args.len() > 2).then(|| call.longs(2)));
    written(call.rows, 8 * call.rows, |row, out| {
        let least = lengths.as_ref().map_or(0, |lengths| lengths[row]);
        let (Ok(mut value), base @ 2..=36, 0..=64) = (u64::try_from(values[row]), bases[row] as u64, least) else {
            let error = call.invalid(row, "an argument out of range");
            return Err(error.with_hint("the number cannot be negative, the base is 2 to 36, and the length 0 to 64"));
        };
        let (mut digits, mut start) = ([b'0'; 2 * MOST_DIGITS], MOST_DIGITS);
        while value > 0 {
            start -= 1;
            (digits[start], value) = (DIGITS[(value % base) as usize], value / base);
        }
        append(out, &digits, start.min(MOST_DIGITS - least.max(1) as usize)..MOST_DIGITS);
        Ok(())
    })
}

fn to_base64(call: &Call) -> Result<Vector> {
    rewrite(call, 2, |bytes, out| {
        let start = out.len();
        out.resize(start + bytes.len().div_ceil(3) * 4, 0);
        BASE64_STANDARD.encode_slice(bytes, &mut out[start..]).expect("room was made");
    })
}

fn url_decode(bytes: &[u8], out: &mut Vec<u8>) -> bool {
    let (plain, rest) = bytes.split_at(memchr::memchr(b'%', bytes).unwrap_or(bytes.len()));
    out.extend_from_slice(plain);
    let start = out.len();
    out.extend(percent_decode(rest));
    rest.is_empty() || str::from_utf8(&out[start..]).is_ok()
}

fn decode(call: &Call) -> Result<Vector> {
    let strings = call.strings(0);
    match (!is_ascii(&strings)).then(|| strings.iter().position(|bytes| str::from_utf8(bytes).is_err())) {
        Some(Some(row)) => Err(call.invalid(row, "bytes that are not UTF-8")),
        _ => Ok(strings.into()),
    }
}

fn digest<D: Digest>(call: &Call) -> Result<Vector> {
    let digits = |byte: &u8| [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]);
    let strings = call.strings(0);
    written(call.rows, 2 * <D as Digest>::output_size() * call.rows, |row, out| {
        out.extend(D::digest(strings.get(row)).iter().flat_map(digits));
        Ok(())
    })
}

fn uuid(call: &Call) -> Result<Vector> {
    let mut random = vec![[0; 16]; call.rows];
    rand::Rng::fill_bytes(&mut rand::rng(), random.as_flattened_mut());
    written(call.rows, uuid::fmt::Hyphenated::LENGTH * call.rows, |row, out| {
        let id = uuid::Builder::from_random_bytes(random[row]).into_uuid();
        out.extend_from_slice(id.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()).as_bytes());
        Ok(())
    })
}
