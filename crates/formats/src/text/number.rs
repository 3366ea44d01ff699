//! One number, as people write it.

use std::borrow::Cow;

use dunnart_vector::parse_decimal;
use fast_float2::FastFloat;

/// A number without its grouping, and with a point.
pub struct Number<'a>(Cow<'a, [u8]>);

/// What stands between the digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marks {
    pub point: u8,
    /// Whether thousands may be set off: by the other of point and comma, a space or an apostrophe.
    pub is_grouped: bool,
}

impl Marks {
    pub const PLAIN: Self = Self { point: b'.', is_grouped: false };
    pub const POINT: Self = Self { point: b'.', is_grouped: true };
    pub const COMMA: Self = Self { point: b',', is_grouped: true };
}

fn unsigned(text: &[u8]) -> &[u8] {
    if let [b'+' | b'-', digits @ ..] = text { digits } else { text }
}

fn leading_digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// Whether digits are a name that would be lost in a number: `007`, or a telephone number such as `+4930123456`.
pub fn is_identifier(text: &[u8]) -> bool {
    matches!(unsigned(text), [b'0', b'0'..=b'9', ..]) || text.starts_with(b"+") && leading_digits(&text[1..]) >= 7
}

/// The usual spelling of a number that has a typographic minus or full-width digits, or of a negative fraction as
/// accountants write it: `(1.50)` or `1.50-`. Without a fraction those could be anything.
pub fn respelt(text: &[u8]) -> Cow<'_, [u8]> {
    let is_fraction = |digits: &[u8]| leading_digits(digits) > 0 && digits.iter().any(|byte| b".,".contains(byte));
    match text {
        [b'(', digits @ .., b')'] | [digits @ .., b'-'] if is_fraction(digits) => [b"-", digits].concat().into(),
        [0xe2 | 0xef, ..] => {
            let plain = |own: char| match own {
                '\u{2212}' => '-',
                '\u{ff0b}'..='\u{ff19}' => char::from((u32::from(own) - 0xfee0) as u8),
                _ => own,
            };
            String::from_utf8_lossy(text).chars().map(plain).collect::<String>().into_bytes().into()
        }
        _ => text.into(),
    }
}

impl<'a> Number<'a> {
    pub fn of(text: Cow<'a, [u8]>, marks: Marks) -> Option<Self> {
        if marks == Marks::PLAIN {
            return Some(Self(text));
        }
        let other = if marks.point == b'.' { "," } else { "." };
        let body = unsigned(&text);
        let first = leading_digits(body);
        let (whole, mut rest) = text.split_at(text.len() - body.len() + first);
        let mut plain = whole.to_vec();
        let may_group = marks.is_grouped && (1..=3).contains(&first) && body[0] != b'0';
        let gaps = [other, "'", "\u{2019}", " ", "\u{a0}", "\u{202f}"].map(str::as_bytes);
        if let Some(gap) = gaps.into_iter().find(|gap| may_group && rest.starts_with(gap)) {
            while let Some(group) = rest.strip_prefix(gap) {
                (leading_digits(group) == 3).then(|| plain.extend_from_slice(&group[..3]))?;
                rest = &group[3..];
            }
        }
        plain.extend(rest.iter().map(|&byte| if byte == marks.point { b'.' } else { byte }));
        (!rest.contains(&other.as_bytes()[0])).then(|| Self(plain.into()))
    }

    pub fn integer(&self) -> Option<i128> {
        str::from_utf8(&self.0).ok()?.parse().ok()
    }

    /// Rounded to the precision of `F`, which has to hold it.
    pub fn float<F: FastFloat + Into<f64>>(&self) -> Option<f64> {
        let is_spelt_out = || unsigned(&self.0).first().is_some_and(u8::is_ascii_alphabetic);
        fast_float2::parse::<F, _>(&self.0)
            .ok()
            .map(Into::into)
            .filter(|value: &f64| value.is_finite() || is_spelt_out())
    }

    /// As [`Self::float`], but not for an integer that would come back with other digits.
    pub fn unrounded_float(&self) -> Option<f64> {
        let (value, digits) = (self.float::<f64>()?, unsigned(&self.0));
        let is_long_integer = digits.len() > 15 && leading_digits(digits) == digits.len();
        let is_kept =
            || [format!("{}", value.abs()), format!("{:.0}", value.abs())].iter().any(|back| back.as_bytes() == digits);
        (!is_long_integer || is_kept()).then_some(value)
    }

    /// As [`Self::integer`], and also `1.0` or `1e3`.
    pub fn whole(&self) -> Option<i128> {
        self.integer().or_else(|| self.rounded(0).and_then(|(value, is_exact)| is_exact.then_some(value)))
    }

    /// The number times ten to the `scale`. Halves round away from zero, as in a cast.
    pub fn scaled(&self, scale: u8) -> Option<i128> {
        self.rounded(scale).map(|(value, _)| value)
    }

    /// With whether nothing was rounded off.
    fn rounded(&self, scale: u8) -> Option<(i128, bool)> {
        parse_decimal(str::from_utf8(&self.0).ok()?, scale)
    }
}
