//! Puts the rows that are bound for one partition next to each other.

use std::ops::Range;

/// A stable counting sort. It gives the rows in order of their target, and where each of `count` targets has its rows.
pub fn order_by_target(targets: &[u32], count: usize) -> (Vec<u32>, Vec<Range<usize>>) {
    let mut cursors = vec![0; count];
    targets.iter().for_each(|&target| cursors[target as usize] += 1);
    dunnart_kernels::running_totals(&mut cursors);
    let (starts, mut order) = (cursors.clone(), vec![0; targets.len()]);
    for (row, &target) in (0..).zip(targets) {
        order[cursors[target as usize] as usize] = row;
        cursors[target as usize] += 1;
    }
    (order, starts.into_iter().zip(cursors).map(|(start, end)| start as usize..end as usize).collect())
}
