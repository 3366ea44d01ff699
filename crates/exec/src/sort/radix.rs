//! Sorts distinct integers by their leading bits, which takes few branches that the data decides.

use super::order::Entry;

/// Fewer entries than this are not worth counting.
const FEW: usize = 24;

/// The counters of a pass stay in the cache.
const MOST_BITS: u32 = 15;

/// Entries that crowd together at so many scales are left to a sort by comparison.
const MOST_PASSES: usize = 4;

pub(super) fn sort_entries(entries: &mut [Entry]) {
    if entries.len() <= 4 * FEW || entries.is_sorted() {
        return entries.sort_unstable();
    }
    spread(entries, &mut Vec::new(), &mut Vec::new(), MOST_PASSES);
    // Each entry is now among the few that it must be compared with.
    for next in 1..entries.len() {
        let (entry, mut at) = (entries[next], next);
        while at > 0 && entries[at - 1] > entry {
            entries[at] = entries[at - 1];
            at -= 1;
        }
        entries[at] = entry;
    }
}

/// Cuts the range of the entries into about as many equal stretches as there are entries, and moves each to its own.
fn spread(entries: &mut [Entry], copy: &mut Vec<Entry>, digits: &mut Vec<u16>, passes: usize) {
    let (least, greatest) = entries.iter().fold((Entry::MAX, 0), |(min, max), &entry| (min.min(entry), max.max(entry)));
    let bits = (entries.len().ilog2() + 2).min(MOST_BITS);
    let shift = (Entry::BITS - (greatest - least).leading_zeros()).saturating_sub(bits);
    digits.clear();
    digits.extend(entries.iter().map(|entry| ((entry - least) >> shift) as u16));
    let mut cursors = vec![0_u32; 1 << bits];
    digits.iter().for_each(|&digit| cursors[usize::from(digit)] += 1);
    let crowded = dunnart_kernels::positions(&dunnart_kernels::test(&cursors, |count| count as usize > FEW));
    dunnart_kernels::running_totals(&mut cursors);
    let starts = dunnart_kernels::gather(&cursors, &crowded);
    copy.clear();
    copy.extend_from_slice(entries);
    for (&entry, &digit) in copy.iter().zip(&*digits) {
        let cursor = &mut cursors[usize::from(digit)];
        entries[*cursor as usize] = entry;
        *cursor += 1;
    }
    for (digit, start) in crowded.into_iter().zip(starts) {
        let crowd = &mut entries[start as usize..cursors[digit as usize] as usize];
        match passes {
            _ if crowd.is_sorted() => {}
            1 => crowd.sort_unstable(),
            _ => spread(crowd, copy, digits, passes - 1),
        }
    }
}
