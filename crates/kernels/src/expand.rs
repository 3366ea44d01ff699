//! Writes out the strings that the codes of a dictionary stand for.

use crate::SHORT_SPAN;

/// The lengths of `entries[code]` for each code, as running totals from zero. `None` if they add up to over `most`.
///
/// # Panics
/// It may, if a code is out of range.
pub fn expanded_offsets(entries: &[&[u8]], codes: &[u32], most: u32) -> Option<Vec<u32>> {
    let lengths: Vec<u32> = entries.iter().map(|entry| entry.len() as u32).collect();
    // Codes of countries, currencies and the like have one length.
    if let [length, others @ ..] = &lengths[..]
        && others.iter().all(|other| other == length)
    {
        let fits = codes.len() as u64 * u64::from(*length) <= most.into();
        return fits.then(|| (0..codes.len() + 1).map(|row| row as u32 * length).collect());
    }
    let (mut offsets, mut total) = (Vec::with_capacity(codes.len() + 1), 0_u64);
    offsets.push(0);
    offsets.extend(codes.iter().map(|&code| {
        total += u64::from(lengths[code as usize]);
        total as u32
    }));
    (total <= most.into()).then_some(offsets)
}

/// `entries[code]` for each code, back to back. `offsets` are their [`expanded_offsets`].
pub fn expand(entries: &[&[u8]], codes: &[u32], offsets: &[u32]) -> Vec<u8> {
    match entries.iter().map(|entry| entry.len()).max() {
        Some(..=8) => through_windows::<8>(entries, codes, offsets),
        Some(..=16) => through_windows::<16>(entries, codes, offsets),
        _ => through_windows::<SHORT_SPAN>(entries, codes, offsets),
    }
}

/// Each entry is copied at a fixed size, and the next one overwrites its padding.
fn through_windows<const SIZE: usize>(entries: &[&[u8]], codes: &[u32], offsets: &[u32]) -> Vec<u8> {
    let window = |entry: &&[u8]| {
        let (mut window, len) = ([0; SIZE], entry.len().min(SIZE));
        window[..len].copy_from_slice(&entry[..len]);
        window
    };
    let windows: Vec<[u8; SIZE]> = entries.iter().map(window).collect();
    let total = offsets[codes.len()] as usize;
    let mut bytes = vec![0; total + SIZE];
    let (out, windows) = (bytes.as_mut_slice(), windows.as_slice());
    crate::simd! {
        for (&code, (&start, &end)) in codes.iter().zip(offsets.iter().zip(&offsets[1..])) {
            let (code, start, end) = (code as usize, start as usize, end as usize);
            if SIZE < SHORT_SPAN || end - start <= SIZE {
                out[start..start + SIZE].copy_from_slice(&windows[code]);
            } else {
                out[start..end].copy_from_slice(entries[code]);
            }
        }
    };
    bytes.truncate(total);
    bytes
}
