//! Values that lie one after another. Strings stay where they are, and leave as spans of the page.

use dunnart_kernels::{self as kernels, Malformed, bit_field};
use dunnart_vector::{Bounds, Buffer, Int, Ints, Mask, Result, Rows, Spans, Strings, Value, Vector, Width, with_width};

use super::malformed;
use crate::failure::corrupt;
use crate::parquet::leaf::{Leaf, Physical};

/// The bytes of a string's length.
pub const PREFIX: usize = 4;

pub struct Plain {
    bytes: Buffer<u8>,
    /// In bits for booleans, otherwise in bytes.
    at: usize,
    /// The width that the last integers needed, and so the next will.
    width: Width,
}

impl Plain {
    pub fn new(bytes: Buffer<u8>) -> Self {
        Self { bytes, at: 0, width: Width::I32 }
    }

    /// Moves past `count` values of one size, and returns where they start.
    fn advance(&mut self, count: usize, physical: Physical) -> Result<usize> {
        let (size, end) = physical.size().map_or((1, self.bytes.len() * 8), |size| (size, self.bytes.len()));
        if count.saturating_mul(size) > end - self.at {
            return Err(malformed(Malformed));
        }
        self.at += count * size;
        Ok(self.at - count * size)
    }

    /// Moves past `count` strings, and tells `visit` where each ends and how long it is.
    #[inline]
    fn walk(&mut self, count: usize, mut visit: impl FnMut(usize, usize, u32)) -> Result<()> {
        let (bytes, mut at) = (self.bytes.as_slice(), self.at);
        for row in 0..count {
            let prefix = bytes.get(at..at + PREFIX).ok_or_else(|| malformed(Malformed))?;
            let length = u32::from_le_bytes(prefix.try_into().expect("a prefix has four bytes"));
            at += PREFIX + length as usize;
            visit(row, at, length);
        }
        if at > bytes.len() {
            return Err(malformed(Malformed));
        }
        self.at = at;
        Ok(())
    }

    pub fn skip(&mut self, count: usize, leaf: &Leaf) -> Result<()> {
        match leaf.physical {
            Physical::Bytes => self.walk(count, |_, _, _| {}),
            physical => self.advance(count, physical).map(drop),
        }
    }

    /// The chosen `rows` of the next `count` values.
    pub fn read(&mut self, count: usize, rows: Rows<'_>, leaf: &Leaf) -> Result<Vector> {
        if leaf.physical == Physical::Bytes {
            return leaf.interpret(self.strings(count, rows, leaf.holds_text())?.into());
        }
        let start = self.advance(count, leaf.physical)?;
        let stored: Vector = match leaf.physical {
            Physical::Int32 => self.ints::<i32>(start, rows).into(),
            Physical::Int64 => self.ints::<i64>(start, rows).into(),
            Physical::Float => floats(&self.bytes[start..self.at], rows, |bytes| f32::from_le_bytes(bytes).into()),
            Physical::Double => floats(&self.bytes[start..self.at], rows, f64::from_le_bytes),
            Physical::Fixed(size) => {
                let offsets: Vec<u32> = (0..count + 1).map(|row| (start + row * size) as u32).collect();
                Vector::from(Strings::new(Spans::from_offsets(offsets), self.bytes.clone())).select(rows)
            }
            Physical::Boolean | Physical::Bytes => {
                let words = (start..self.at).step_by(64).map(|bit| bit_field(&self.bytes, bit, 64));
                Vector::from(Mask::from_words(words.collect(), count)).select(rows)
            }
        };
        leaf.interpret(stored)
    }

    fn ints<S: Int>(&mut self, start: usize, rows: Rows<'_>) -> Ints {
        let bytes = &self.bytes[start..self.at];
        match rows {
            Rows::All => narrow::<S>(bytes, &mut self.width),
            Rows::Masked(keep) => narrow::<S>(bytes, &mut self.width).filter(keep),
            Rows::Listed(positions) => {
                let value =
                    |&at: &u32| bytemuck::pod_read_unaligned(&bytes[at as usize * size_of::<S>()..][..size_of::<S>()]);
                narrow::<S>(bytemuck::cast_slice(&positions.iter().map(value).collect::<Vec<S>>()), &mut self.width)
            }
        }
    }

    fn strings(&mut self, count: usize, rows: Rows<'_>, is_text: bool) -> Result<Strings> {
        let first = self.at;
        if count > (self.bytes.len() - first) / PREFIX {
            return Err(malformed(Malformed));
        }
        // Each string's prefix starts where the one before it ends.
        let (mut borders, mut length_bits) = (vec![first as u32; count + 1], 0);
        let ends = &mut borders[1..];
        self.walk(count, |row, end, length| (ends[row], length_bits) = (end as u32, length_bits | length))?;
        let starts = kernels::map(&borders[..count], |border| border + PREFIX as u32);
        let spans = Spans::new(starts, Buffer::from(borders).sliced(1..)).select(rows);
        let strings = Strings::new(spans, self.bytes.clone());
        // Prefixes that are ASCII neither break a character nor complete one, so they can be checked with the text.
        let is_utf8 = |bytes: &[u8]| simdutf8::basic::from_utf8(bytes).is_ok();
        let at_once = length_bits & 0x8080_8080 == 0 && !matches!(rows, Rows::Listed(_));
        if is_text && !(at_once && is_utf8(&self.bytes[first..self.at]) || strings.iter().all(is_utf8)) {
            return Err(corrupt("a string is not valid UTF-8"));
        }
        Ok(strings)
    }
}

/// One pass where `width` was right, and two where it was not.
fn narrow<S: Int>(bytes: &[u8], width: &mut Width) -> Ints {
    loop {
        let guess = *width;
        with_width!(guess, T => {
            let (values, least, greatest) = kernels::narrow_bytes::<S, T>(bytes);
            if values.is_empty() {
                return Ints::repeat(0, 0);
            }
            let bounds = Bounds::new(least.to_i128(), greatest.to_i128());
            *width = bounds.width();
            if *width == guess {
                return Ints::new(values, bounds);
            }
        });
    }
}

fn floats<const N: usize>(bytes: &[u8], rows: Rows<'_>, convert: impl Fn([u8; N]) -> f64) -> Vector {
    let values = bytes.as_chunks().0;
    match rows {
        Rows::Listed(positions) => kernels::map(&kernels::gather(values, positions), convert).into(),
        _ => Vector::from(kernels::map(values, convert)).select(rows),
    }
}

/// A value as statistics state it: plain, but with no prefix. `None` if it is not a value of the leaf.
pub fn single_value(bytes: &[u8], leaf: &Leaf) -> Option<Value> {
    let plain = match leaf.physical {
        Physical::Bytes => [&(bytes.len() as u32).to_le_bytes(), bytes].concat(),
        physical if physical.size().unwrap_or(1) == bytes.len() => bytes.to_vec(),
        _ => return None,
    };
    Some(Plain::new(plain.into()).read(1, Rows::All, leaf).ok()?.value(0))
}
