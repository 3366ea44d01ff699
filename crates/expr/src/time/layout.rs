//! The part of a pattern in which every digit has a fixed place, as in `%Y-%m-%d %H:%M:%S`. Most patterns are all of
//! that kind, and are written and read with no branch on their items.

use dunnart_vector::calendar::Civil;

use super::Reading;
use super::pattern::{Field, Item};
use super::write::two_digits;

/// The century, the year within it, the month, day, hour, minute and second.
type Pairs = [u32; 7];

#[derive(Default)]
pub(super) struct Layout {
    /// How many items, from the first on, it stands for.
    pub items: usize,
    template: Vec<u8>,
    /// The places of the bytes that are always the same.
    fixed: Vec<usize>,
    /// The place of two digits, and which of the [`Pairs`] they are.
    slots: Vec<(usize, usize)>,
}

impl Layout {
    pub fn of(items: &[Item]) -> Self {
        let mut layout = Self::default();
        for item in items {
            let pairs = match *item {
                Item::Byte(byte) => {
                    layout.fixed.push(layout.template.len());
                    layout.template.push(byte);
                    0..0
                }
                Item::Number(Field::Year, 4) => 0..2,
                Item::Number(Field::Month, 2) => 2..3,
                Item::Number(Field::Day, 2) => 3..4,
                Item::Number(Field::Hour, 2) => 4..5,
                Item::Number(Field::Minute, 2) => 5..6,
                Item::Number(Field::Second, 2) => 6..7,
                _ => break,
            };
            for pair in pairs {
                layout.slots.push((layout.template.len(), pair));
                layout.template.extend(b"00");
            }
            layout.items += 1;
        }
        layout
    }

    /// For a year of up to four digits.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, Civil { year, month, day }: Civil, seconds: u32) {
        let (year, start) = (year as u32, out.len());
        let pairs: Pairs =
            [year / 100, year % 100, month as u32, day as u32, seconds / 3600, seconds / 60 % 60, seconds % 60];
        out.extend_from_slice(&self.template);
        let text = &mut out[start..];
        self.slots.iter().for_each(|&(at, pair)| text[at..at + 2].copy_from_slice(&two_digits(pairs[pair])));
    }

    /// `None` unless the text is laid out exactly so, and names a moment that there is.
    #[inline]
    pub fn read(&self, text: &[u8], default_year: i64) -> Option<Reading> {
        let mut suits = text.len() == self.template.len() && self.fixed.iter().all(|&at| text[at] == self.template[at]);
        suits.then_some(())?;
        let mut pairs: Pairs = [default_year as u32 / 100, default_year as u32 % 100, 1, 1, 0, 0, 0];
        for &(at, pair) in &self.slots {
            let [tens, ones] = [text[at], text[at + 1]].map(|digit| u32::from(digit.wrapping_sub(b'0')));
            suits &= tens.max(ones) < 10;
            pairs[pair] = 10 * tens + ones;
        }
        let [century, year, month, day, hour, minute, second] = pairs.map(i64::from);
        (suits && hour < 24 && minute.max(second) < 60).then_some(())?;
        let days = Civil { year: 100 * century + year, month, day }.checked_days()?.into();
        Some(Reading { days, nanos: 1_000_000_000 * (3600 * hour + 60 * minute + second), zone: None })
    }
}
