//! Rows cut into runs that lie back to back: the partitions of a window, or its groups of peers.

use std::ops::Range;

use dunnart_kernels as kernels;
use dunnart_vector::{Buffer, Spans};

#[derive(Clone, Default)]
pub(super) struct Segments {
    /// Where each starts, and the last ends. None is empty.
    pub(super) borders: Buffer<u32>,
}

impl Segments {
    pub(super) fn new(mut starts: Vec<u32>, rows: usize) -> Self {
        starts.push(rows as u32);
        Self { borders: starts.into() }
    }

    /// The numbers of those that start within `rows`.
    pub(super) fn starting_in(&self, rows: Range<usize>) -> Range<usize> {
        let before = |row: usize| self.borders.partition_point(|&border| (border as usize) < row);
        before(rows.start)..before(rows.end)
    }

    /// The number of the segment of each row.
    pub(super) fn numbers(&self, rows: Range<usize>) -> Vec<u32> {
        let (starting, mut numbers) = (self.starting_in(rows.clone()), vec![0; rows.len()]);
        let mut number = (starting.start as u32).wrapping_sub(1);
        self.borders[starting].iter().for_each(|&start| numbers[start as usize - rows.start] = 1);
        for own in &mut numbers {
            number = number.wrapping_add(*own);
            *own = number;
        }
        numbers
    }

    /// The segment of each row.
    pub(super) fn around(&self, rows: Range<usize>) -> Spans {
        let numbers = self.numbers(rows);
        Spans::new(kernels::gather(&self.borders, &numbers), kernels::gather(&self.borders[1..], &numbers))
    }
}
