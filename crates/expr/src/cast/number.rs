//! Reads numbers and booleans from text, and rounds exact numbers.

use dunnart_vector::parse_decimal;

pub(crate) fn power_of_ten(exponent: impl Into<u32>) -> i128 {
    10_i128.pow(exponent.into())
}

/// Halves go away from zero. The divisor is positive.
#[inline]
pub(crate) fn divide_rounded(value: i128, divisor: i128) -> i128 {
    super::Rounding::Nearest.divide(value, divisor)
}

pub(super) fn parse_boolean(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    match (is_any(["true", "t", "yes", "y", "1"]), is_any(["false", "f", "no", "n", "0"])) {
        (false, false) => None,
        (is_true, _) => Some(is_true),
    }
}

/// Drops the underscores that stand between two digits.
fn without_separators(text: &str, radix: u32) -> Option<String> {
    let is_digit_at = |index: usize| text.as_bytes().get(index).is_some_and(|&byte| char::from(byte).is_digit(radix));
    let are_inside = text.match_indices('_').all(|(at, _)| at > 0 && is_digit_at(at - 1) && is_digit_at(at + 1));
    are_inside.then(|| text.replace('_', ""))
}

pub(super) fn parse_float<F: std::str::FromStr>(text: &str) -> Option<F> {
    text.parse().ok().or_else(|| without_separators(text, 10)?.parse().ok())
}

/// As [`parse_scaled`], but only for the usual form: a sign, at most 18 digits in all, and no places to round off.
#[inline]
pub(super) fn parse_plain(text: &[u8], scale: u8) -> Option<i64> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let (mut value, mut point) = (0_i64, None);
    for (at, &byte) in unsigned.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ ..=9 => value = value.wrapping_mul(10).wrapping_add(digit.into()),
            _ if byte == b'.' && at > 0 && point.is_none() => point = Some(at),
            _ => return None,
        }
    }
    let missing = usize::from(scale).checked_sub(point.map_or(0, |at| unsigned.len() - at - 1))?;
    let value = (!unsigned.is_empty() && unsigned.len() + missing <= 18).then(|| value * 10_i64.pow(missing as u32))?;
    Some(if unsigned.len() < text.len() { -value } else { value })
}

pub(super) fn parse_integer(text: &str) -> Option<i128> {
    let radix = match text.as_bytes() {
        [b'0', b'x' | b'X', next, ..] if next.is_ascii_hexdigit() => 16,
        [b'0', b'b' | b'B', next, ..] if next.is_ascii_digit() => 2,
        _ => return text.parse().ok().or_else(|| parse_scaled(text, 0)),
    };
    i128::from_str_radix(&without_separators(&text[2..], radix)?, radix).ok()
}

/// The number times ten to the `scale`, rounded.
pub(super) fn parse_scaled(text: &str, scale: u8) -> Option<i128> {
    if text.contains('_') {
        return parse_scaled(&without_separators(text, 10)?, scale);
    }
    parse_decimal(text, scale).map(|(value, _)| value)
}
