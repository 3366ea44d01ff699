//! Exact numbers from text, for casts and for files.

/// The number times ten to the `scale`, and whether nothing was rounded off. Halves round away from zero.
///
/// It takes a sign, digits with a point, and an exponent, and never goes by way of a float.
pub fn parse_decimal(text: &str, scale: u8) -> Option<(i128, bool)> {
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let mut digits = whole.bytes().chain(fraction.bytes());
    if whole.len() + fraction.len() == 0 || !digits.clone().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let Ok(kept) = usize::try_from(whole.len() as i64 + i64::from(exponent) + i64::from(scale)) else {
        return Some((0, digits.all(|digit| digit == b'0')));
    };
    let mut next_digit = || i128::from(digits.next().unwrap_or(b'0') - b'0');
    let truncated = (0..kept).try_fold(0_i128, |value, _| value.checked_mul(10)?.checked_add(next_digit()))?;
    let first_dropped = next_digit();
    let magnitude = truncated.checked_add(i128::from(first_dropped >= 5))?;
    let is_exact = first_dropped == 0 && digits.all(|digit| digit == b'0');
    Some((if mantissa.starts_with('-') { -magnitude } else { magnitude }, is_exact))
}
