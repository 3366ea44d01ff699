//! Finds where the fields and records of delimited text end, 64 bytes at a time.
//!
//! A quote opens a field only at its start, so `5" disk` is plain text. A block whose quotes all stand where they may
//! is solved by their parity. Any other goes through the state machine that defines the syntax.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use crate::equal::equal_plain;
#[cfg(target_arch = "x86_64")]
use crate::equal::{equal_avx2, equal_avx512};
use crate::{Level, avx2, avx512, level, ones};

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
        _ => by_blocks(bytes, syntax, equal_plain, parity),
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
        by_blocks(bytes, syntax, |block, wanted| equal_avx512(block, wanted), |bits| parity_avx2(bits))
    }
}

avx2! {
    fn split_avx2(bytes: &[u8], syntax: &Syntax) -> Split {
        by_blocks(bytes, syntax, |block, wanted| equal_avx2(block, wanted), |bits| parity_avx2(bits))
    }

    #[inline]
    fn parity_avx2(bits: u64) -> u64 {
        _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(bits as i64), _mm_set1_epi8(-1))) as u64
    }
}

#[inline(always)]
fn by_blocks(
    bytes: &[u8],
    syntax: &Syntax,
    equal: impl Fn(&[u8; 64], u8) -> u64,
    parity: impl Fn(u64) -> u64,
) -> Split {
    let (blocks, rest) = bytes.as_chunks::<64>();
    let (mut found, mut words) = (Split::default(), vec![0; bytes.len().div_ceil(64)]);
    let (mut at, mut state) = (0, State::RecordStart);
    let has_rare_bytes = syntax.escape.is_some() || syntax.comment.is_some() || syntax.padded;
    while at < words.len() {
        if state <= State::Closed {
            let (blocks, words) = (&blocks[at..], &mut words[at..]);
            at += if has_rare_bytes {
                by_parity::<true>(blocks, words, &mut state, syntax, &mut found, &equal, &parity)
            } else {
                by_parity::<false>(blocks, words, &mut state, syntax, &mut found, &equal, &parity)
            };
        }
        if let Some(word) = words.get_mut(at) {
            (*word, state) = by_bytes(blocks.get(at).map_or(rest, |block| block), 64 * at, state, syntax, &mut found);
            at += 1;
        }
    }
    let last_break = |(at, &word): (usize, &u64)| {
        ones(word).map(|lane| 64 * at + lane).filter(|&end| bytes[end] == syntax.line_break).last()
    };
    let whole = words.iter().enumerate().rev().find_map(last_break).map_or(0, |end| end + 1);
    Split { ends: words, whole, ..found }
}

/// Fills `words` up to the first block that needs the state machine, and gives how many that is. The loop makes no
/// call, so that all it carries stays in registers.
#[inline(always)]
fn by_parity<const HAS_RARE_BYTES: bool>(
    blocks: &[[u8; 64]],
    words: &mut [u64],
    state: &mut State,
    syntax: &Syntax,
    found: &mut Split,
    equal: impl Fn(&[u8; 64], u8) -> u64,
    parity: impl Fn(u64) -> u64,
) -> usize {
    let Syntax { separator, line_break, quote, escape, comment, padded } = *syntax;
    // What the last byte was, as a bit each.
    let [mut was_end, mut was_inside, mut was_closing] =
        [*state <= State::FieldStart, *state == State::Quoted, *state == State::Closed].map(u64::from);
    // Once quotes or returns are met every block is taken to have them, as a branch on each would be mispredicted.
    let (mut has_quotes, mut has_returns) = (found.has_quotes, false);
    let (mut done, mut records, mut doubled) = (0, 0, 0);
    for (block, word) in blocks.iter().zip(words) {
        let find = |wanted: Option<u8>| if let Some(wanted) = wanted { equal(block, wanted) } else { 0 };
        if HAS_RARE_BYTES && (find(escape) | find(comment) != 0 || padded && block[63] == b' ') {
            break;
        }
        let (mut breaks, quotes) = (equal(block, line_break), find(quote));
        let mut ends = breaks | equal(block, separator);
        if has_quotes || quotes != 0 {
            let inside = parity(quotes) ^ was_inside.wrapping_neg();
            (ends, breaks) = (ends & !inside, breaks & !inside);
            let (opening, closing) = (quotes & inside, quotes & !inside);
            let after_closing = closing << 1 | was_closing;
            let mut stray = after_closing & !(ends | quotes);
            if has_returns || stray != 0 {
                (stray, has_returns) = (stray & !(equal(block, b'\r') & breaks >> 1), true);
            }
            if stray | opening & !(ends << 1 | was_end | after_closing) != 0 {
                break;
            }
            doubled |= opening & after_closing;
            (was_inside, was_closing, has_quotes) = (inside >> 63, closing >> 63, true);
        }
        (*word, was_end) = (ends, ends >> 63);
        records += breaks.count_ones() as usize;
        done += 1;
    }
    if let Some(last) = blocks[..done].last() {
        *state = match (was_end, was_inside, was_closing) {
            (1, ..) if last[63] == line_break => State::RecordStart,
            (1, ..) => State::FieldStart,
            (_, 1, _) => State::Quoted,
            (.., 1) => State::Closed,
            _ => State::Plain,
        };
    }
    (found.records, found.has_quotes) = (found.records + records, has_quotes);
    found.has_escapes |= doubled != 0;
    done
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
