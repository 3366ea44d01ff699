//! Finds where the fields and records of delimited text end, 64 bytes at a time.
//!
//! A quote opens a field only at its start, so `5" disk` is plain text. A block whose quotes all stand where they may
//! is solved by their parity. Any other goes through the state machine that defines the syntax.

use crate::equal::equal_plain;
#[cfg(target_arch = "x86_64")]
use crate::equal::{equal_avx2, equal_avx512};
use crate::{Level, avx2, avx512, level};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Syntax {
    pub separator: u8,
    pub line_break: u8,
    pub quote: Option<u8>,
    /// Within quotes, makes the next byte plain. A doubled quote needs none.
    pub escape: Option<u8>,
    /// At the start of a record, makes the line one field.
    pub comment: Option<u8>,
    /// Whether spaces may come before an opening quote.
    pub padded: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Split {
    /// A bit for each byte that ends a field: the separators and line breaks outside quotes.
    pub ends: Vec<u64>,
    pub records: usize,
    /// The length of the whole records.
    pub whole: usize,
    pub has_quotes: bool,
    pub has_escapes: bool,
    /// The bytes that follow a closing quote and do not end the field.
    pub faults: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    RecordStart,
    FieldStart,
    Plain,
    Quoted,
    /// Just after a quote that closes the field, unless another follows.
    Closed,
    /// In the blanks after a closing quote.
    Trailing,
    Escaped,
    Comment,
}

/// `bytes` begin at the start of a record.
pub fn split(bytes: &[u8], syntax: &Syntax) -> Split {
    match level() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        Level::Avx512 => unsafe { split_avx512(bytes, syntax) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        Level::Avx2 => unsafe { split_avx2(bytes, syntax) },
        _ => by_blocks(bytes, syntax, equal_plain),
    }
}

/// What [`split`] gives, by the state machine alone.
pub fn split_plainly(bytes: &[u8], syntax: &Syntax) -> Split {
    let (mut found, mut state) = (Split::default(), State::RecordStart);
    for (at, block) in bytes.chunks(64).enumerate() {
        let ends;
        (ends, state) = by_bytes(block, 64 * at, state, syntax, &mut found);
        found.ends.push(ends);
    }
    found
}

avx512! {
    fn split_avx512(bytes: &[u8], syntax: &Syntax) -> Split {
        by_blocks(bytes, syntax, |block, wanted| equal_avx512(block, wanted))
    }
}

avx2! {
    fn split_avx2(bytes: &[u8], syntax: &Syntax) -> Split {
        by_blocks(bytes, syntax, |block, wanted| equal_avx2(block, wanted))
    }
}

#[inline(always)]
fn by_blocks(bytes: &[u8], syntax: &Syntax, equal: impl Fn(&[u8; 64], u8) -> u64) -> Split {
    let Syntax { separator, line_break, quote, escape, comment, padded } = *syntax;
    let (blocks, rest) = bytes.as_chunks::<64>();
    let (mut found, mut words) = (Split::default(), vec![0; bytes.len().div_ceil(64)]);
    let mut carry = Carry::of(State::RecordStart);
    let (mut records, mut last_breaks, mut escapes) = (0, (0, 0), 0);
    let has_rare_bytes = escape.is_some() || comment.is_some() || padded;
    for (at, (block, word)) in blocks.iter().zip(&mut words).enumerate() {
        let find = |wanted: Option<u8>| if let Some(wanted) = wanted { equal(block, wanted) } else { 0 };
        let (mut breaks, quotes) = (equal(block, line_break), find(quote));
        let mut ends = breaks | equal(block, separator);
        let (mut odd, mut inside, mut closing, mut doubled) = (u64::from(carry.other.is_some()), 0, 0, 0);
        if has_rare_bytes {
            odd |= find(escape) | find(comment) | u64::from(padded && block[63] == b' ');
        }
        // After the first quote every block goes this way, as a branch on each would be mispredicted.
        if found.has_quotes || quotes != 0 {
            inside = parity(quotes) ^ carry.inside.wrapping_neg();
            (ends, breaks, closing) = (ends & !inside, breaks & !inside, quotes & !inside);
            let (opening, after_closing) = (quotes & inside, closing << 1 | carry.closing);
            let may_follow = ends | quotes | equal(block, b'\r') & breaks >> 1;
            odd |= opening & !(ends << 1 | carry.end | after_closing) | after_closing & !may_follow;
            doubled = opening & after_closing;
            found.has_quotes |= odd == 0;
        }
        if odd != 0 {
            let state;
            (*word, state) = by_bytes(block, 64 * at, carry.state(), syntax, &mut found);
            carry = Carry::of(state);
            continue;
        }
        (*word, escapes) = (ends, escapes | doubled);
        records += breaks.count_ones() as usize;
        last_breaks = std::hint::select_unpredictable(breaks != 0, (at + 1, breaks), last_breaks);
        carry =
            Carry { line: breaks >> 63, end: ends >> 63, inside: inside >> 63, closing: closing >> 63, other: None };
    }
    if let Some(word) = words.get_mut(blocks.len()) {
        *word = by_bytes(rest, 64 * blocks.len(), carry.state(), syntax, &mut found).0;
    }
    found.whole = found.whole.max((64 * last_breaks.0).saturating_sub(last_breaks.1.leading_zeros() as usize));
    Split { ends: words, records: found.records + records, has_escapes: found.has_escapes || escapes != 0, ..found }
}

/// A [`State`] as bits that say what the last byte was.
#[derive(Clone, Copy)]
struct Carry {
    line: u64,
    end: u64,
    inside: u64,
    closing: u64,
    /// One that only the state machine can go on from.
    other: Option<State>,
}

impl Carry {
    #[inline(always)]
    fn of(state: State) -> Self {
        Self {
            line: (state == State::RecordStart).into(),
            end: (state <= State::FieldStart).into(),
            inside: (state == State::Quoted).into(),
            closing: (state == State::Closed).into(),
            other: (state > State::Closed).then_some(state),
        }
    }

    #[inline(always)]
    fn state(self) -> State {
        match self {
            Self { other: Some(state), .. } => state,
            Self { line: 1, .. } => State::RecordStart,
            Self { end: 1, .. } => State::FieldStart,
            Self { inside: 1, .. } => State::Quoted,
            Self { closing: 1, .. } => State::Closed,
            _ => State::Plain,
        }
    }
}

/// For each bit, whether an odd number are set up to and including it.
#[inline(always)]
pub fn parity(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}

/// Gives the ends within a block that starts at `base`, and the state after it.
#[inline(never)]
fn by_bytes(block: &[u8], base: usize, mut state: State, syntax: &Syntax, found: &mut Split) -> (u64, State) {
    use State::*;
    let mut ends = 0;
    for (lane, &byte) in block.iter().enumerate() {
        let is_quote = Some(byte) == syntax.quote;
        state = match state {
            Escaped => Quoted,
            Quoted if is_quote => Closed,
            Quoted if Some(byte) == syntax.escape => {
                found.has_escapes = true;
                Escaped
            }
            Quoted => Quoted,
            Closed if is_quote => {
                found.has_escapes = true;
                Quoted
            }
            _ if byte == syntax.line_break => {
                ends |= 1 << lane;
                (found.records, found.whole) = (found.records + 1, base + lane + 1);
                RecordStart
            }
            Comment => Comment,
            _ if byte == syntax.separator => {
                ends |= 1 << lane;
                FieldStart
            }
            RecordStart if Some(byte) == syntax.comment => Comment,
            RecordStart | FieldStart if is_quote => {
                found.has_quotes = true;
                Quoted
            }
            RecordStart | FieldStart if byte == b' ' && syntax.padded => FieldStart,
            Closed | Trailing if matches!(byte, b' ' | b'\r') => Trailing,
            Closed | Trailing => {
                found.faults.push((base + lane) as u32);
                Plain
            }
            _ => Plain,
        };
    }
    (ends, state)
}
