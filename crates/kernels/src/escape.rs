//! The escapes within strings of JSON, which files and functions read alike.

#[derive(Clone, Copy, Debug)]
pub enum BadEscape {
    Unknown,
    /// A surrogate without its partner.
    HalfPair,
}

/// The character of the escape that `bytes` start with, and the length of that escape.
pub fn json_escape(bytes: &[u8]) -> Result<(char, usize), BadEscape> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    };
    let character = match bytes.get(1) {
        Some(&same @ (b'"' | b'\\' | b'/')) => char::from(same),
        Some(b'b') => '\x08',
        Some(b'f') => '\x0c',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        _ => {
            let decoded = char::decode_utf16([0, 6].into_iter().map_while(unit)).next().ok_or(BadEscape::Unknown)?;
            return decoded.map(|character| (character, 6 * character.len_utf16())).map_err(|_| BadEscape::HalfPair);
        }
    };
    Ok((character, 2))
}
