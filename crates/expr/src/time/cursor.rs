//! The pieces that dates and times are read in.

use dunnart_vector::calendar::MICROS_PER_SECOND;

use super::TimeZone;

/// The text that is still to be read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn is_done(self) -> bool {
        self.0.is_empty()
    }

    /// In any case.
    #[inline]
    pub fn eat(&mut self, word: &str) -> bool {
        let found = self.0.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
        if found {
            self.0 = &self.0[word.len()..];
        }
        found
    }

    #[inline]
    pub fn eat_byte(&mut self, byte: u8) -> bool {
        let found = self.0.first() == Some(&byte);
        self.0 = &self.0[usize::from(found)..];
        found
    }

    #[inline]
    pub fn take(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().take_while(|byte| belongs(byte)).count());
        taken
    }

    /// Whether there were any.
    #[inline]
    pub fn skip_spaces(&mut self) -> bool {
        !self.take(u8::is_ascii_whitespace).is_empty()
    }

    /// A number of one digit or more, and how many it has.
    #[inline]
    fn digits(&mut self, most: usize) -> Option<(i64, usize)> {
        let (mut value, mut count) = (0, 0);
        while let Some(digit @ b'0'..=b'9') = self.0.get(count).filter(|_| count < most) {
            (value, count) = (10 * value + i64::from(digit - b'0'), count + 1);
        }
        self.0 = &self.0[count..];
        (count > 0).then_some((value, count))
    }

    #[inline]
    pub fn number(&mut self, most_digits: usize) -> Option<i64> {
        self.digits(most_digits).map(|(value, _)| value)
    }

    /// The digits after a point, in nanoseconds.
    #[inline]
    pub fn fraction(&mut self, most_digits: usize) -> Option<i64> {
        const SCALES: [i64; 9] = [100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
        self.digits(most_digits).map(|(value, count)| value * SCALES[count - 1])
    }

    /// `+HH[[:]MM[[:]SS]]` in microseconds, whose hours have at least `least_digits`.
    pub fn offset(&mut self, least_digits: usize) -> Option<i64> {
        let sign = if self.eat_byte(b'+') { 1 } else { self.eat_byte(b'-').then_some(-1)? };
        let mut seconds = 3600 * self.digits(2).filter(|&(hours, count)| count >= least_digits && hours < 24)?.0;
        for unit in [60, 1] {
            let mut ahead = *self;
            ahead.eat_byte(b':');
            let Some((value @ ..60, 2)) = ahead.digits(2) else { break };
            (*self, seconds) = (ahead, seconds + unit * value);
        }
        Some(sign * seconds * MICROS_PER_SECOND)
    }

    pub fn zone(&mut self) -> Option<TimeZone> {
        TimeZone::find(self.take(|byte| byte.is_ascii_alphanumeric() || b"_/+-:".contains(byte)))
    }
}
