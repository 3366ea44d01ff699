//! Sorts the members of many objects by key.
//!
//! Objects tend to repeat one another. So for each key it keeps the bytes that last led from its value to the next,
//! such as `, "price": `, and one comparison then checks the comma, the key and the colon, and says which key it is.

use std::borrow::Cow;
use std::ops::Range;

use dunnart_vector::Spans;
use foldhash::HashMap;

use super::fault::Scanned;
use super::scanner::Scanner;
use crate::text::MAX_COLUMNS;

/// So many bytes are compared at once.
const WINDOW: usize = 32;
const RECENT_BITS: u32 = 9;
/// So many leads may be wrong before it is worth remembering others.
const PATIENCE: usize = 32;

/// The first two slots stand for no key: the braces of an object, and any unwanted key past the limit.
const BRACE: usize = 0;
const OVERFLOW: usize = 1;

/// The values of one key, as their row, start and end. Rows ascend, and repeat where a key does.
#[derive(Default)]
pub struct Cells(Vec<[u32; 3]>);

impl Cells {
    /// The value of each row in `range`, or an empty span. Of a key that comes twice, the last value counts.
    pub fn spans(&self, range: Range<usize>) -> Spans {
        let before = |row: usize| self.0.partition_point(|cell| (cell[0] as usize) < row);
        let (mut starts, mut ends) = (vec![0; range.len()], vec![0; range.len()]);
        for &[row, start, end] in &self.0[before(range.start)..before(range.end)] {
            (starts[row as usize - range.start], ends[row as usize - range.start]) = (start, end);
        }
        Spans::new(starts, ends)
    }

    /// The values that count, without the rows that have none.
    pub fn present(&self) -> Spans {
        let last = self.0.chunk_by(|a, b| a[0] == b[0]).filter_map(<[_]>::last);
        let (starts, ends): (Vec<_>, Vec<_>) = last.map(|&[_, start, end]| (start, end)).unzip();
        Spans::new(starts, ends)
    }

    /// An empty span and then the values that count, with the place among those of each of so many `rows`.
    pub fn gathered(&self, rows: usize) -> (Spans, Vec<u32>) {
        let (mut starts, mut ends, mut places) = (vec![0], vec![0], vec![0; rows]);
        for &[row, start, end] in self.0.chunk_by(|a, b| a[0] == b[0]).filter_map(<[_]>::last) {
            places[row as usize] = starts.len() as u32;
            starts.push(start);
            ends.push(end);
        }
        (Spans::new(starts, ends), places)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> usize {
        size_of::<[u32; 3]>() * self.0.capacity()
    }
}

pub struct Member<'a> {
    pub key: Cow<'a, [u8]>,
    /// Where its first value starts.
    pub first: usize,
    /// `None` unless it is wanted.
    pub cells: Option<Cells>,
}

/// The bytes from the end of one value to the start of the next.
#[derive(Clone, Copy)]
struct Lead {
    head: [u128; 2],
    mask: [u128; 2],
    /// Where they were seen.
    start: u32,
    len: u32,
    slot: u32,
}

impl Lead {
    const NONE: Self = Self { head: [1; 2], mask: [0; 2], start: 0, len: 0, slot: 0 };

    #[inline(always)]
    fn window(bytes: &[u8], at: usize) -> Option<[u128; 2]> {
        Some(bytemuck::pod_read_unaligned(bytes.get(at..at + WINDOW)?))
    }

    fn new(bytes: &[u8], span: Range<usize>, slot: usize) -> Self {
        const MASKS: [[u8; WINDOW]; 2] = [[0xff; WINDOW], [0; WINDOW]];
        let mask = Self::window(MASKS.as_flattened(), WINDOW.saturating_sub(span.len()));
        let Some((own, mask)) = Self::window(bytes, span.start).zip(mask) else { return Self::NONE };
        let head = [own[0] & mask[0], own[1] & mask[1]];
        Self { head, mask, start: span.start as u32, len: span.len() as u32, slot: slot as u32 }
    }

    #[inline(always)]
    fn is_at(&self, bytes: &[u8], at: usize) -> bool {
        let (start, len) = (self.start as usize, self.len as usize);
        Self::window(bytes, at)
            .is_some_and(|own| (own[0] & self.mask[0] ^ self.head[0]) | (own[1] & self.mask[1] ^ self.head[1]) == 0)
            && (len <= WINDOW || bytes.get(at..at + len) == Some(&bytes[start..start + len]))
    }
}

struct Slot<'a> {
    /// What followed it last.
    lead: Lead,
    member: Member<'a>,
}

pub struct Members<'a> {
    scanner: Scanner<'a>,
    is_wanted: &'a dyn Fn(&[u8]) -> bool,
    slots: Vec<Slot<'a>>,
    places: HashMap<Cow<'a, [u8]>, usize>,
    /// Leads by a hash of their key, for objects that leave keys out. It is empty until that has shown by `misses`.
    recent: Vec<Lead>,
    misses: usize,
}

impl<'a> Members<'a> {
    pub fn new(scanner: Scanner<'a>, is_wanted: &'a dyn Fn(&[u8]) -> bool) -> Self {
        let slot = |_| Slot { lead: Lead::NONE, member: Member { key: Cow::default(), first: 0, cells: None } };
        let slots = [BRACE, OVERFLOW].map(slot).into();
        Self { scanner, is_wanted, slots, places: HashMap::default(), recent: Vec::new(), misses: 0 }
    }

    /// Of those `values` that are objects, which have been checked.
    pub fn of(scanner: Scanner<'a>, values: &Spans, is_wanted: &'a dyn Fn(&[u8]) -> bool) -> Self {
        let mut members = Self::new(scanner, is_wanted);
        for (row, value) in values.iter().enumerate() {
            if !value.is_empty() && scanner.byte(value.start) == b'{' {
                members.add(value.start, row).expect("the object has been checked");
            }
        }
        members
    }

    /// Checks the object at `start`, and gives its end.
    pub fn add(&mut self, start: usize, row: usize) -> Scanned {
        let (scanner, mut at, mut slot) = (self.scanner, start + 1, BRACE);
        loop {
            let likely = &self.slots[slot].lead;
            (slot, at) = if likely.is_at(scanner.bytes, at) {
                (likely.slot as usize, at + likely.len as usize)
            } else if scanner.byte(at) == b'}' {
                return Ok(at + 1);
            } else if let Some(other) = self.recall(slot, at) {
                self.slots[slot].lead = other;
                (other.slot as usize, at + other.len as usize)
            } else {
                self.learn(slot, at)?
            };
            if slot == BRACE {
                return Ok(at);
            }
            let end = match scanner.value(at, 1) {
                Ok(end) => end,
                Err(_) => {
                    // There may be more space than in the lead.
                    at = scanner.space(at);
                    self.value_after_space(at)?
                }
            };
            if let Some(cells) = &mut self.slots[slot].member.cells {
                cells.0.push([row as u32, at as u32, end as u32]);
            }
            at = end;
        }
    }

    #[cold]
    fn value_after_space(&self, at: usize) -> Scanned {
        self.scanner.value(at, 1)
    }

    /// The first lead of an object has no comma, so it is never recalled.
    #[inline(always)]
    fn recall(&self, slot: usize, at: usize) -> Option<Lead> {
        if slot == BRACE || self.recent.is_empty() {
            return None;
        }
        Some(self.recent[self.hash(at)]).filter(|lead| lead.is_at(self.scanner.bytes, at))
    }

    /// Of the last eight bytes from `at` to the end of the next key.
    #[inline(always)]
    fn hash(&self, at: usize) -> usize {
        let end = self.scanner.likely_key_end(at);
        let word = self.scanner.bytes.get(..end).and_then(<[u8]>::last_chunk).copied().unwrap_or_default();
        let own = u64::from_le_bytes(word) >> (8 * (8 - (end - at).clamp(1, 8)));
        ((own ^ (end - at) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_BITS)) as usize
    }

    /// Reads what follows `slot` at `at`, and expects it next time.
    #[inline(never)]
    fn learn(&mut self, slot: usize, at: usize) -> Scanned<(usize, usize)> {
        let (key, end) = self.scanner.next_member(at, slot == BRACE)?;
        let next = if key.is_empty() { BRACE } else { self.place(self.scanner.text(key), end) };
        let lead = Lead::new(self.scanner.bytes, at..end, next);
        (self.slots[slot].lead, self.misses) = (lead, self.misses + 1);
        if slot != BRACE && self.misses > self.slots.len() + PATIENCE {
            let hash = self.hash(at);
            self.recent.resize(1 << RECENT_BITS, Lead::NONE);
            self.recent[hash] = lead;
        }
        Ok((next, end))
    }

    fn place(&mut self, key: Cow<'a, [u8]>, first: usize) -> usize {
        if let Some(&slot) = self.places.get(&key) {
            return slot;
        }
        // No table wants more than the limit, so twice that leaves room for all that one does want.
        let is_wanted = (self.is_wanted)(&key);
        if self.places.len() > if is_wanted { 2 * MAX_COLUMNS } else { MAX_COLUMNS } {
            return OVERFLOW;
        }
        self.places.insert(key.clone(), self.slots.len());
        let member = Member { key, first, cells: is_wanted.then(Cells::default) };
        self.slots.push(Slot { lead: Lead::NONE, member });
        self.slots.len() - 1
    }

    /// Each key that has been met, and where its first value starts.
    pub fn keys(&self) -> impl Iterator<Item = (&[u8], usize)> {
        self.slots.iter().skip(OVERFLOW + 1).map(|slot| (&*slot.member.key, slot.member.first))
    }

    pub fn has(&self, key: &[u8]) -> bool {
        self.places.contains_key(key)
    }

    /// In the order in which they were met. If there are more than [`MAX_COLUMNS`], some may be missing.
    pub fn finish(self) -> impl ExactSizeIterator<Item = Member<'a>> {
        self.slots.into_iter().skip(OVERFLOW + 1).map(|slot| slot.member)
    }
}
