//! Reads many short numbers or dates from text at once.
//!
//! The last sixteen bytes of each text are loaded as two words, and the rest is arithmetic without branches, which
//! vectorizes across texts; with AVX2 alone, numbers are read by their bytes. Only the commonest spellings are read.
//! The caller takes a closer look at the others.

#[cfg(target_arch = "x86_64")]
mod bytewise;

use crate::{Level, level, simd};

/// Stands for a text that was not read.
pub const UNREAD: i64 = i64::MIN;

/// So many texts are loaded at a time, which keeps their words in the nearest cache.
const STRETCH: usize = 256;
const ONES: u64 = 0x0101_0101_0101_0101;

/// The texts `bytes[starts[i]..ends[i]]`.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    pub bytes: &'a [u8],
    pub starts: &'a [u32],
    pub ends: &'a [u32],
}

impl Texts<'_> {
    /// Reads `-12` and the like: no plus, no leading zero, at most sixteen bytes.
    pub fn integers(self) -> Vec<i64> {
        self.numbers::<false, _>(
            0,
            #[inline(always)]
            |number, _| if number.is_valid { number.signed() } else { UNREAD },
        )
    }

    /// As [`Self::integers`], with a fraction after `point` allowed. A text that was not read gives NaN.
    pub fn floats(self, point: u8) -> Vec<f64> {
        self.numbers::<true, _>(
            point,
            #[inline(always)]
            |number, _| {
                // Both sides are exact, so the quotient is rounded correctly.
                let value = number.digits as i64 as f64 / power_of_ten(number.scale) as f64;
                let value = if number.is_negative { -value } else { value };
                if number.is_valid & (number.digits < 1 << 53) { value } else { f64::NAN }
            },
        )
    }

    /// As [`Self::floats`], times ten to the `scale`, where that is exact.
    pub fn decimals(self, point: u8, scale: u8) -> Vec<i64> {
        self.numbers::<true, _>(
            point,
            #[inline(always)]
            move |number, len| {
                let missing = u64::from(scale).wrapping_sub(number.scale);
                let fits = (missing < 16) & (missing.wrapping_add(len) <= 18);
                if number.is_valid & fits { number.signed().wrapping_mul(power_of_ten(missing)) } else { UNREAD }
            },
        )
    }

    /// Reads `2024-03-01` as days since 1970. Leap days and years before 1000 are left unread.
    pub fn dates(self) -> Vec<i64> {
        const SHAPE: u64 = u64::from_le_bytes(*b"00-00-00");
        const DASHES: u64 = 0x0000_ff00_00ff_0000;
        /// Two bits for each month: its days beyond 28.
        const LENGTHS: u32 = 0b11_10_11_10_11_11_10_11_10_11_00_11_00;
        self.read(
            #[inline(always)]
            |high, low, len| {
                let (century, rest) = ((high >> 48) ^ 0x3030, low ^ SHAPE);
                let is_shaped = (len == 10) & are_digits(century) & are_digits(rest) & (rest & DASHES == 0);
                let pair = |word: u64| 10 * (word as u32 & 15) + (word as u32 >> 8 & 15);
                let (year, month, day) = (100 * pair(century) + pair(rest), pair(rest >> 24), pair(rest >> 48));
                let length = 28 + (LENGTHS >> (2 * (month & 15)) & 3);
                let exists = (year >= 1000) & (month.wrapping_sub(1) < 12) & (day.wrapping_sub(1) < length);
                // Years that start in March end with their leap day.
                let (year, month) =
                    if month < 3 { (year.wrapping_sub(1) & 0x3fff, month + 9) } else { (year, month - 3) };
                let centuries = (year * 5243) >> 19;
                let days = 365 * year + year / 4 - centuries + centuries / 4 + (979 * month + 15) / 32 + day;
                if is_shaped & exists { i64::from(days) - 719_469 } else { UNREAD }
            },
        )
    }

    /// Reads `23:59:59` as seconds since midnight.
    pub fn clocks(self) -> Vec<i64> {
        const SHAPE: u64 = u64::from_le_bytes(*b"00:00:00");
        const COLONS: u64 = 0x0000_ff00_00ff_0000;
        self.read(
            #[inline(always)]
            |_, low, len| {
                let digits = low ^ SHAPE;
                let pair = |word: u64| 10 * (word & 15) + (word >> 8 & 15);
                let (hours, minutes, seconds) = (pair(digits), pair(digits >> 24), pair(digits >> 48));
                let is_shaped = (len == 8) & are_digits(digits) & (digits & COLONS == 0);
                let exists = (hours < 24) & (minutes < 60) & (seconds < 60);
                if is_shaped & exists { (3600 * hours + 60 * minutes + seconds) as i64 } else { UNREAD }
            },
        )
    }

    /// Gives `finish` what each text says, and its length.
    #[inline(always)]
    fn numbers<const FRACTIONS: bool, T: Copy + Default>(self, point: u8, finish: impl Fn(Number, u64) -> T) -> Vec<T> {
        match level() {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `level` returns only levels whose features were detected.
            Level::Avx2 => unsafe { bytewise::numbers::<FRACTIONS, T>(self, point, finish) },
            _ => self.read(
                #[inline(always)]
                move |high, low, len| finish(Number::of::<FRACTIONS>(high, low, len, point), len),
            ),
        }
    }

    /// Gives `parse` the two words that end where a text does, and its length.
    #[inline(always)]
    fn read<T: Copy + Default>(self, parse: impl Fn(u64, u64, u64) -> T) -> Vec<T> {
        let mut values = vec![T::default(); self.ends.len()];
        let stretches = self.starts.chunks(STRETCH).zip(self.ends.chunks(STRETCH)).zip(values.chunks_mut(STRETCH));
        simd! {
            let mut words = [[0; 16]; STRETCH];
            for ((starts, ends), values) in stretches {
                let mut longest = 0;
                for (start, end) in starts.iter().zip(ends) {
                    longest = longest.max(end.wrapping_sub(*start));
                }
                load_endings(&mut words, self.bytes, ends);
                let texts = words.iter().zip(starts.iter().zip(ends));
                let halves = |words: &[u8; 16]| bytemuck::cast::<_, [u64; 2]>(*words).map(u64::from_le);
                // Knowing that the texts are short, the compiler leaves out all work on the first word.
                if longest <= 8 {
                    for (value, (words, (start, end))) in values.iter_mut().zip(texts) {
                        *value = parse(0, halves(words)[1], u64::from(end.wrapping_sub(*start)).min(8));
                    }
                } else {
                    for (value, (words, (start, end))) in values.iter_mut().zip(texts) {
                        let [high, low] = halves(words);
                        *value = parse(high, low, end.wrapping_sub(*start).into());
                    }
                }
            }
        };
        values
    }
}

/// The sixteen bytes before each end. Zeros stand for any before the start of `bytes`.
#[inline(always)]
fn load_endings(words: &mut [[u8; 16]], bytes: &[u8], ends: &[u32]) {
    #[cold]
    #[inline(never)]
    fn load_short(words: &mut [u8; 16], bytes: &[u8]) {
        words.fill(0);
        words[16 - bytes.len()..].copy_from_slice(bytes);
    }
    for (words, &end) in words.iter_mut().zip(ends) {
        let before = &bytes[..end as usize];
        match before.last_chunk() {
            Some(last) => *words = *last,
            None => load_short(words, before),
        }
    }
}

struct Number {
    digits: u64,
    /// How many of the digits follow the point.
    scale: u64,
    is_negative: bool,
    is_valid: bool,
}

impl Number {
    #[inline(always)]
    fn of<const FRACTIONS: bool>(high: u64, low: u64, len: u64, point: u8) -> Self {
        let from_end = |count: u64| (if count > 8 { high } else { low } >> (count.wrapping_neg() % 8 * 8)) as u8;
        let is_negative = from_end(len) == b'-';
        let count = len.wrapping_sub(is_negative.into());
        let first = Eight::of::<FRACTIONS>(high, count.saturating_sub(8), point);
        let last = Eight::of::<FRACTIONS>(low, count, point);
        let scale = if first.has_point { first.scale + 8 } else { last.scale };
        let has_point = first.has_point | last.has_point;
        let whole = count.wrapping_sub(scale).wrapping_sub(has_point.into());
        let is_padded = (whole > 1) & (from_end(count) == b'0');
        let is_shaped = (len <= 16) & (whole.wrapping_sub(1) < 16) & !(first.has_point & last.has_point);
        Self {
            digits: first.value * if last.has_point { 10_000_000 } else { 100_000_000 } + last.value,
            scale,
            is_negative,
            is_valid: first.is_valid & last.is_valid & is_shaped & !is_padded,
        }
    }

    #[inline(always)]
    fn signed(&self) -> i64 {
        if self.is_negative { -(self.digits as i64) } else { self.digits as i64 }
    }
}

/// What the last bytes of one word say.
struct Eight {
    value: u64,
    scale: u64,
    has_point: bool,
    is_valid: bool,
}

impl Eight {
    #[inline(always)]
    fn of<const FRACTIONS: bool>(word: u64, count: u64, point: u8) -> Self {
        let kept = if count >= 8 { u64::MAX } else { !(u64::MAX >> (8 * count)) };
        let mut digits = (word ^ (0x30 * ONES)) & kept;
        let (mut scale, mut has_point) = (0, false);
        if FRACTIONS {
            let others = digits ^ (u64::from(point ^ 0x30) * ONES);
            let points = others.wrapping_sub(ONES) & !others & (0x80 * ONES);
            // Only the lowest is sure to be a point. Any other fails the test for digits.
            let through = points ^ points.wrapping_sub(1);
            has_point = points != 0;
            digits = if has_point { digits & !through | (digits << 8) & through } else { digits };
            scale = u64::from((!through).count_ones() / 8);
        }
        let product = |a: u64, b: u64| (a & 0xffff_ffff) * b;
        let pairs = (digits.wrapping_mul(10).wrapping_add(digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100).wrapping_add(pairs >> 16)) & 0x0000_ffff_0000_ffff;
        Self { value: product(fours, 10_000) + (fours >> 32), scale, has_point, is_valid: are_digits(digits) }
    }
}

/// Whether every byte is below ten.
#[inline(always)]
fn are_digits(word: u64) -> bool {
    (word.wrapping_add(0x76 * ONES) | word) & (0x80 * ONES) == 0
}

/// For exponents below sixteen. A table would need a gather.
#[inline(always)]
fn power_of_ten(exponent: u64) -> i64 {
    let factor = |bit: u64, factor: u32| u64::from(if exponent & bit != 0 { factor } else { 1 });
    (u64::from((factor(1, 10) * factor(2, 100)) as u32 * factor(4, 10_000) as u32) * factor(8, 100_000_000)) as i64
}
