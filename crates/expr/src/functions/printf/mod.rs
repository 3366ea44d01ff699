//! `printf` and `format`: two spellings of templates, with one way to write a value.

mod template;

use std::io::Write;

use dunnart_vector::DataType::{Boolean, Float64, Int128, Text};
use dunnart_vector::{Buffer, Mask, Result, Strings, Vector};

use super::Function;
use super::signature::{Resolution, Signature::Computed};
use crate::Expr;
use crate::call::{Call, constant};
use crate::cast::write_float;
use crate::texts::{character_offset, check_text_size, count_characters, push_character, text, written};
use template::{Align, MAX_WIDTH, Problem, Spec, Template};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("printf", Computed(with_values), |call| fill_in(call, Template::of_printf))
        .aliases(&["format_string"])
        .fallible(),
    Function::new("format", Computed(with_values), |call| fill_in(call, Template::of_braces)).fallible(),
];

fn with_values(args: &[Expr]) -> Resolution {
    let (_, values) = args.split_first().filter(|(template, _)| template.converts_to(&Text))?;
    let parameter = |value: &Expr| match &value.ty {
        ty if ty.is_integer() || *ty == Boolean => ty.clone(),
        ty if ty.is_numeric() => Float64,
        _ => Text,
    };
    Some(Ok(([Text].into_iter().chain(values.iter().map(parameter)).collect(), Text)))
}

enum Column {
    /// With whether they are 128 bits wide.
    Integers(Buffer<i128>, bool),
    Floats(Buffer<f64>),
    Booleans(Mask),
    Texts(Strings),
}

fn fill_in(call: &Call, parse: fn(&str) -> Result<Template, Problem>) -> Result<Vector> {
    let columns = call.args.iter().zip(call.types).skip(1).map(|(arg, ty)| match ty {
        Boolean => Column::Booleans(arg.bools()),
        Float64 => Column::Floats(arg.floats()),
        Text => Column::Texts(arg.strings()),
        _ => Column::Integers(arg.ints().to(), *ty == Int128),
    });
    let (columns, sources): (Vec<_>, _) = (columns.collect(), call.strings(0));
    let parsed = |row: usize| parse(text(sources.get(row))).map_err(|problem| call.invalid(row, problem));
    let (mut template, is_constant) = (parsed(0)?, constant(&call.args[0]).is_some());
    if is_constant {
        check_text_size(call.rows * template.fields.iter().map(|(_, spec)| spec.width).sum::<usize>())?;
    }
    written(call.rows, sources.spans.total() + 8 * columns.len() * call.rows, |row, out| {
        if !is_constant && row > 0 && sources.get(row) != sources.get(row - 1) {
            template = parsed(row)?;
        }
        for (before, spec) in &template.fields {
            out.extend_from_slice(before.as_bytes());
            write_field(out, spec, &columns, row).map_err(|problem| call.invalid(row, problem))?;
            check_text_size(out.len())?;
        }
        out.extend_from_slice(template.rest.as_bytes());
        Ok(())
    })
}

fn write_field(out: &mut Vec<u8>, spec: &Spec, columns: &[Column], row: usize) -> Result<(), Problem> {
    const TOO_FEW: Problem = "too few values for the template";
    let start = out.len();
    // Where the digits of a number start, after its sign.
    let digits = match (columns.get(spec.value).ok_or(TOO_FEW)?, spec.kind) {
        (Column::Texts(texts), None | Some('s')) => write_text(out, spec, texts.get(row)),
        (Column::Booleans(values), None | Some('s')) => {
            write_text(out, spec, if values.get(row) { b"true" } else { b"false" })
        }
        (Column::Booleans(values), _) => write_integer(out, spec, values.get(row).into(), false)?,
        (Column::Integers(values, is_wide), _) => write_integer(out, spec, values[row], *is_wide)?,
        (Column::Floats(values), _) => write_number(out, spec, values[row])?,
        (Column::Texts(_), _) => return Err("text for a field that takes a number"),
    };
    let (width, align) = match spec.width_value.map(|at| columns.get(at)) {
        None => (spec.width, spec.align),
        Some(Some(Column::Integers(widths, _))) if widths[row].unsigned_abs() <= MAX_WIDTH as u128 => {
            (widths[row].unsigned_abs() as usize, if widths[row] < 0 { Some(Align::Left) } else { spec.align })
        }
        Some(_) => return Err("a width that is not an integer up to 10000"),
    };
    let missing = if width > 0 { width.saturating_sub(count_characters(&out[start..])) } else { 0 };
    if missing > 0 {
        let (at, before) = match align.unwrap_or(if digits.is_some() { Align::Right } else { Align::Left }) {
            Align::Left => (start, 0),
            Align::Right => (start, missing),
            Align::Centre => (start, missing / 2),
            Align::AfterSign => (digits.unwrap_or(start), missing),
        };
        (0..missing).for_each(|_| push_character(out, spec.fill));
        let end = out.len() - (missing - before) * spec.fill.len_utf8();
        out[at..end].rotate_right(before * spec.fill.len_utf8());
    }
    Ok(())
}

fn write_text(out: &mut Vec<u8>, spec: &Spec, whole: &[u8]) -> Option<usize> {
    out.extend_from_slice(&whole[..spec.precision.map_or(whole.len(), |kept| character_offset(whole, kept))]);
    None
}

fn write_integer(out: &mut Vec<u8>, spec: &Spec, value: i128, is_wide: bool) -> Result<Option<usize>, Problem> {
    let kind = spec.kind.unwrap_or('d');
    if kind == 'c' {
        push_character(out, u32::try_from(value).ok().and_then(char::from_u32).ok_or("no such character")?);
        return Ok(None);
    }
    if spec.precision.is_some() && !spec.is_printf {
        return Err("a precision for an integer");
    }
    // As in C, only `%d` has a sign.
    let is_signed = !spec.is_printf || kind == 'd' || value >= 0;
    let magnitude =
        if is_signed { value.unsigned_abs() } else { value as u128 & u128::MAX >> if is_wide { 0 } else { 64 } };
    out.extend(if is_signed && value < 0 { Some(b'-') } else { spec.plus });
    match kind {
        'x' | 'X' | 'b' if spec.alternate => out.extend_from_slice(&[b'0', kind as u8]),
        'o' if spec.alternate && value != 0 => out.push(b'0'),
        _ => {}
    }
    let start = out.len();
    match (kind, u64::try_from(magnitude)) {
        ('d' | 'u', Ok(short)) => out.write_all(itoa::Buffer::new().format(short).as_bytes()),
        ('d' | 'u', _) => write!(out, "{magnitude}"),
        ('x', _) => write!(out, "{magnitude:x}"),
        ('X', _) => write!(out, "{magnitude:X}"),
        ('o', _) => write!(out, "{magnitude:o}"),
        ('b', _) => write!(out, "{magnitude:b}"),
        _ => return Err("an integer for a field that takes text or a fraction"),
    }
    .expect("writing to memory cannot fail");
    if let Some(zeros) = spec.precision.and_then(|least| least.checked_sub(out.len() - start)) {
        out.splice(start..start, std::iter::repeat_n(b'0', zeros));
    }
    group_thousands(out, start, spec);
    Ok(Some(start))
}

fn write_number(out: &mut Vec<u8>, spec: &Spec, value: f64) -> Result<Option<usize>, Problem> {
    const USUAL_PRECISION: usize = 6;
    out.extend(if value.is_sign_negative() { Some(b'-') } else { spec.plus });
    let (start, value, precision) = (out.len(), value.abs(), spec.precision.unwrap_or(USUAL_PRECISION));
    match spec.kind.map(|kind| kind.to_ascii_lowercase()) {
        Some(kind) if !"efg".contains(kind) => return Err("a fraction for a field that takes text or an integer"),
        kind if !value.is_finite() || (kind.is_none() && spec.precision.is_none()) => write_float(out, value),
        Some('f') => write_fixed(out, value, precision),
        Some('e') => {
            let (digits, exponent) = scientific(value, precision);
            out.extend(format!("{digits}e{exponent:+03}").bytes());
        }
        kind => {
            let places = precision.max(1) - 1;
            let (digits, exponent) = match scientific(value, places) {
                (_, exponent) if (-4..=places as i32).contains(&exponent) => {
                    (format!("{value:.*}", (places as i32 - exponent) as usize), String::new())
                }
                (digits, exponent) => (digits, format!("e{exponent:+03}")),
            };
            let drops_zeros = kind.is_some() && !spec.alternate && digits.contains('.');
            let digits = if drops_zeros { digits.trim_end_matches('0').trim_end_matches('.') } else { &digits };
            out.extend(digits.bytes().chain(exponent.bytes()));
        }
    }
    if spec.kind.is_some_and(|kind| kind.is_ascii_uppercase()) {
        out[start..].make_ascii_uppercase();
    }
    group_thousands(out, start, spec);
    Ok(Some(start))
}

/// Goes by way of an integer where that is sure to round as the exact value does.
fn write_fixed(out: &mut Vec<u8>, value: f64, places: usize) {
    let scaled = value * 10_u64.pow(places.min(9) as u32) as f64;
    let nearest = (scaled + 0.5) as i64;
    if places <= 9 && scaled < 1e12 && (scaled - nearest as f64).abs() < 0.499 {
        return crate::cast::write_decimal(out, nearest, places);
    }
    write!(out, "{value:.places$}").expect("writing to memory cannot fail");
}

fn scientific(value: f64, places: usize) -> (String, i32) {
    let whole = format!("{value:.places$e}");
    let (digits, exponent) = whole.split_once('e').expect("a finite number has an exponent");
    (digits.to_owned(), exponent.parse().expect("an exponent is an integer"))
}

fn group_thousands(out: &mut Vec<u8>, start: usize, spec: &Spec) {
    let Some(separator) = spec.thousands else { return };
    let count = out[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    (3..count).step_by(3).for_each(|from_end| out.insert(start + count - from_end, separator));
}
