//! Functions that put text together from pieces.

use dunnart_vector::DataType::{self, Binary, Int64, Text};
use dunnart_vector::{Data, Mask, Result, Spans, Strings, Vector};

use super::list::{element_type, list_of};
use super::signature::{Resolution, Signature, Signature::*};
use super::substring::TEXT_AND_COUNT;
use super::{Function, Shorthand};
use crate::Expr;
use crate::call::Call;
use crate::lists::compact_parts;
use crate::texts::{append, character_offset, check_text_size, count_characters, is_ascii, written};

const PAD: Signature = Overloads(&[(&[Text, Int64, Text], Text)]);
const OVERLAY: Signature = Overloads(&[(&[Text, Text, Int64], Text), (&[Text, Text, Int64, Int64], Text)]);

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("||", Overloads(&[(&[Text, Text], Text), (&[Binary, Binary], Binary)]), concat),
    Function::new("||", Computed(|args| as_texts(args).filter(|_| args.len() == 2)), concat),
    Function::new("concat", Computed(as_texts), concat).sees_nulls(),
    Function::new("concat_ws", Computed(|args| as_texts(args).filter(|_| args.len() > 1)), separated).sees_nulls(),
    Function::new("array_to_string", Computed(with_separator), |call| join_lists(call, false)),
    Function::new("array_join", Computed(with_separator), |call| join_lists(call, true)),
    Function::new("repeat", TEXT_AND_COUNT, repeat).fallible(),
    Function::new("lpad", PAD, |call| pad(call, true)).fallible(),
    Function::new("rpad", PAD, |call| pad(call, false)).fallible(),
    Function::new("overlay", OVERLAY, overlay),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[
    Shorthand { names: &["lpad"], expand: |args| with_spaces("lpad", args) },
    Shorthand { names: &["rpad"], expand: |args| with_spaces("rpad", args) },
    Shorthand {
        names: &["space"],
        expand: |args| Expr::call("repeat", [&[Expr::text(" ")], args].concat()).ok().map(Ok),
    },
];

fn with_spaces(name: &str, args: &[Expr]) -> Option<Result<Expr>> {
    (args.len() == 2).then(|| Expr::call(name, [args, &[Expr::text(" ")]].concat()))
}

fn as_texts(args: &[Expr]) -> Resolution {
    let has_list = args.iter().any(|arg| matches!(arg.ty, DataType::List(_)));
    (!args.is_empty() && !has_list).then(|| Ok((vec![Text; args.len()], Text)))
}

fn with_separator(args: &[Expr]) -> Resolution {
    let [list, separator] = args else { return None };
    element_type(list).filter(|_| separator.converts_to(&Text)).map(|_| Ok((vec![list_of(Text), Text], Text)))
}

/// The strings, with nulls made empty, and with room after a constant for [`append`] to read.
fn pieces(arg: &Vector) -> Strings {
    let Strings { spans, bytes } = arg.strings();
    let spans = match arg.validity() {
        Some(valid) => {
            let mut ends = spans.starts().to_vec();
            dunnart_kernels::blend(&mut ends, spans.ends(), &valid.to_bytes());
            Spans::new(spans.starts().to_vec(), ends)
        }
        None => spans,
    };
    match arg.data() {
        Data::Constant(_) if bytes.len() < 1024 => Strings::new(spans, [bytes.as_slice(), &[0; 32]].concat()),
        _ => Strings::new(spans, bytes),
    }
}

fn total(all: &[Strings]) -> Result<usize> {
    let total = all.iter().map(|strings| strings.spans.total()).sum();
    check_text_size(total).map(|()| total)
}

/// Nulls are passed over.
fn concat(call: &Call) -> Result<Vector> {
    let all: Vec<Strings> = call.args.iter().map(pieces).collect();
    let parts: Vec<_> = all.iter().map(|it| (it.bytes.as_slice(), it.spans.starts(), it.spans.ends())).collect();
    written(call.rows, total(&all)?, |row, out| {
        parts.iter().for_each(|(bytes, starts, ends)| append(out, bytes, starts[row] as usize..ends[row] as usize));
        Ok(())
    })
}

/// The first argument goes between the others, of which nulls are passed over.
fn separated(call: &Call) -> Result<Vector> {
    let (separators, all) = (pieces(&call.args[0]), call.args[1..].iter().map(pieces).collect::<Vec<_>>());
    let most = total(&all)? + separators.spans.total() * (all.len() - 1);
    check_text_size(most)?;
    let joined = written(call.rows, most, |row, out| {
        let mut separator = 0..0;
        for (strings, _) in all.iter().zip(&call.args[1..]).filter(|(_, arg)| arg.is_valid(row)) {
            append(out, &separators.bytes, std::mem::replace(&mut separator, separators.spans.get(row)));
            append(out, &strings.bytes, strings.spans.get(row));
        }
        Ok(())
    });
    Ok(joined?.and_valid(call.args[0].validity().cloned()))
}

/// Nulls are passed over. A list of nothing but nulls gives null, or with `always` empty text.
fn join_lists(call: &Call, always: bool) -> Result<Vector> {
    let (spans, elements) = compact_parts(&call.args[0])?;
    let (texts, separators) = (elements.strings(), pieces(&call.args[1]));
    let present = |row: usize| spans.get(row).filter(|&at| elements.is_valid(at));
    let joined = written(call.rows, texts.spans.total() + spans.total(), |row, out| {
        check_text_size(spans.get(row).len() * separators.get(row).len())?;
        let mut separator = 0..0;
        for at in present(row) {
            append(out, &separators.bytes, std::mem::replace(&mut separator, separators.spans.get(row)));
            append(out, &texts.bytes, texts.spans.get(at));
        }
        Ok(())
    });
    let has_text = |row| always || spans.get(row).is_empty() || present(row).next().is_some();
    Ok(joined?.and_valid(Some(Mask::from_fn(call.rows, has_text))))
}

/// Appends `length` bytes of `unit` repeated, by doubling what it has appended.
#[inline]
fn fill(out: &mut Vec<u8>, unit: &[u8], length: usize) {
    let (start, end) = (out.len(), out.len() + length);
    match unit {
        [byte] => out.resize(end, *byte),
        _ => out.extend_from_slice(&unit[..length.min(unit.len())]),
    }
    while out.len() < end {
        out.extend_from_within(start..start + (out.len() - start).min(end - out.len()));
    }
}

fn repeat(call: &Call) -> Result<Vector> {
    let (texts, counts) = (call.strings(0), call.longs(1));
    let length = |row: usize| texts.spans.get(row).len().saturating_mul(counts[row].max(0) as usize);
    let total = (0..call.rows).map(length).fold(0, usize::saturating_add);
    check_text_size(total)?;
    written(call.rows, total, |row, out| {
        fill(out, texts.get(row), length(row));
        Ok(())
    })
}

/// Cuts or fills to a length, with the filler repeated.
fn pad(call: &Call, on_left: bool) -> Result<Vector> {
    let (texts, lengths, fillers) = (call.strings(0), call.longs(1), call.strings(2));
    let least = lengths.iter().map(|&length| length.max(0) as usize).fold(0, usize::saturating_add);
    check_text_size(least)?;
    let is_ascii = is_ascii(&texts) && is_ascii(&fillers);
    written(call.rows, least, |row, out| {
        let (whole, length, filler) = (texts.get(row), lengths[row].max(0) as usize, fillers.get(row));
        let kept = if is_ascii { length.min(whole.len()) } else { character_offset(whole, length) };
        let missing = length - if is_ascii { kept } else { count_characters(&whole[..kept]).min(length) };
        let padding = match count_characters(filler) {
            _ if missing == 0 => 0,
            0 => return Err(call.invalid(row, "nothing to pad with")),
            _ if is_ascii => missing,
            each => missing / each * filler.len() + character_offset(filler, missing % each),
        };
        check_text_size(out.len() + padding)?;
        let start = texts.spans.get(row).start;
        fill(out, filler, if on_left { padding } else { 0 });
        append(out, &texts.bytes, start..start + kept);
        fill(out, filler, if on_left { 0 } else { padding });
        Ok(())
    })
}

/// Without a count, or with a negative one, it replaces as many characters as it inserts.
fn overlay(call: &Call) -> Result<Vector> {
    let (texts, inserts, starts) = (call.strings(0), call.strings(1), call.longs(2));
    let counts = (call.args.len() > 3).then(|| call.longs(3));
    written(call.rows, texts.spans.total() + inserts.spans.total(), |row, out| {
        let (whole, insert, start) = (texts.get(row), inserts.get(row), starts[row].saturating_sub(1));
        let count = counts.as_ref().map(|counts| counts[row]).filter(|&count| count >= 0);
        let end = start.saturating_add(count.unwrap_or_else(|| count_characters(insert) as i64));
        out.extend_from_slice(&whole[..character_offset(whole, start.max(0) as usize)]);
        out.extend_from_slice(insert);
        out.extend_from_slice(&whole[character_offset(whole, end.max(0) as usize)..]);
        Ok(())
    })
}
