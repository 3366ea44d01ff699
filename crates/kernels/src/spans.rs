//! Spans of bytes, read at a fixed size wherever their buffer goes on.

use std::ops::Range;

use crate::prefetch;

/// A span of at most this many bytes is copied at a fixed size, which takes no call and no branch on its length.
pub const SHORT_SPAN: usize = 32;

/// How many spans ahead the copy asks for their bytes.
const AHEAD: usize = 16;

/// Appends each `bytes[starts[i]..ends[i]]` to `out`, and where it ends there to `offsets`. It is quickest if `out` has
/// room for all and [`SHORT_SPAN`] more.
///
/// # Panics
/// If a span is not within `bytes`.
pub fn append_spans(bytes: &[u8], (starts, ends): (&[u32], &[u32]), out: &mut Vec<u8>, offsets: &mut Vec<u32>) {
    // The last spans of a buffer cannot be read past, and those of a small dictionary come up again and again.
    if bytes.len() <= 4 * starts.len() {
        assert!(crate::bounds(ends).is_none_or(|(_, last)| last as usize <= bytes.len()));
        return copy::<false>(&[bytes, &[0; SHORT_SPAN]].concat(), (starts, ends), out, offsets);
    }
    copy::<true>(bytes, (starts, ends), out, offsets);
}

fn copy<const FAR: bool>(bytes: &[u8], (starts, ends): (&[u32], &[u32]), out: &mut Vec<u8>, offsets: &mut Vec<u32>) {
    assert_eq!(starts.len(), ends.len());
    offsets.reserve(starts.len());
    let slots = &mut offsets.spare_capacity_mut()[..starts.len()];
    crate::simd! {
        // Kept out of the vector, where each byte that is written could change them for all that the compiler knows.
        let (mut first, mut len, mut capacity) = (out.as_mut_ptr(), out.len(), out.capacity());
        for (row, (slot, (&start, &end))) in slots.iter_mut().zip(starts.iter().zip(ends)).enumerate() {
            if FAR {
                prefetch(bytes, starts.get(row + AHEAD).map_or(0, |&at| at as usize));
            }
            let (start, count) = (start as usize, end.wrapping_sub(start) as usize);
            match bytes.get(start..start + SHORT_SPAN) {
                Some(window) if count <= SHORT_SPAN && len + SHORT_SPAN <= capacity => {
                    // SAFETY: `first` and `capacity` are those of `out`, which has room for the window after `len`
                    // bytes. It is borrowed mutably, so it does not overlap `bytes`.
                    unsafe { first.add(len).copy_from_nonoverlapping(window.as_ptr(), SHORT_SPAN) };
                }
                _ => {
                    // SAFETY: `len` only ever grows by bytes that have just been written within the capacity.
                    unsafe { out.set_len(len) };
                    out.extend_from_slice(&bytes[start..end as usize]);
                    (first, capacity) = (out.as_mut_ptr(), out.capacity());
                }
            }
            len += count;
            slot.write(len as u32);
        }
        // SAFETY: as above.
        unsafe { out.set_len(len) };
    };
    // SAFETY: the loop wrote one of the reserved slots for each start.
    unsafe { offsets.set_len(offsets.len() + starts.len()) };
}

/// A span of at most this many bytes fits a word, with its length.
pub const WORD_SPAN: u32 = 7;

/// The first `len` of `bytes` under a marker bit, so that only equal spans have the same word and shorter ones have
/// less. All those longer than [`WORD_SPAN`] have zero.
#[inline(always)]
pub fn span_word(bytes: &[u8], len: u32) -> u64 {
    #[cold]
    fn padded(bytes: &[u8]) -> u64 {
        bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
    }
    let word = bytes.first_chunk().map_or_else(|| padded(bytes), |first| u64::from_le_bytes(*first));
    let marker = 1 << (8 * (len % 8));
    std::hint::select_unpredictable(len <= WORD_SPAN, word & (marker - 1) | marker, 0)
}

/// The [`span_word`] of each span.
pub fn span_words(bytes: &[u8], starts: &[u32], ends: &[u32]) -> Vec<u64> {
    crate::zip(starts, ends, move |start, end| span_word(&bytes[start as usize..], end - start))
}

/// The first 16 bytes of a span, with zeros past its end, as a number that orders as they do.
#[inline(always)]
pub fn first_bytes(bytes: &[u8], span: Range<usize>) -> u128 {
    #[cold]
    fn padded(bytes: &[u8]) -> [u8; 16] {
        std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
    }
    /// Its 16 bytes from place `16 - n` on keep the first `n` of others.
    static KEPT: [[u8; 16]; 2] = [[u8::MAX; 16], [0; 16]];
    // Reading on into the next string and masking it off is faster than a copy of varying length.
    let (bytes, len) = (bytes.get(span.start..).unwrap_or_default(), span.len().min(16));
    let kept = KEPT.as_flattened()[16 - len..].first_chunk().expect("there are at least 16 bytes left");
    u128::from_be_bytes(bytes.first_chunk().copied().unwrap_or_else(|| padded(bytes))) & u128::from_be_bytes(*kept)
}
