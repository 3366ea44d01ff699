//! Row keys: what a row is known by, and what puts it in its place.
//!
//! A source numbers its rows, and most operators hand those numbers on. One that reorders rows puts bytes ahead of
//! them: a sort the values that it sorts by, a merge the key of the constituent. No such prefix of one table is the
//! start of another, so keys can be nested in longer ones and keep their order.

use std::cmp::Ordering;
use std::ops::Range;

use dunnart_kernels as kernels;
use dunnart_vector::{Buffer, Result, Strings, StringsBuilder, Vector};

#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct Key<'a> {
    pub prefix: &'a [u8],
    pub number: u64,
}

impl Ord for Key<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        // Most prefixes are short, and a call of `memcmp` would cost more than comparing them.
        let (mut own, mut others) = (self.prefix, other.prefix);
        while let (Some((a, own_rest)), Some((b, others_rest))) = (own.split_first_chunk(), others.split_first_chunk())
        {
            if a != b {
                return u64::from_be_bytes(*a).cmp(&u64::from_be_bytes(*b));
            }
            (own, others) = (own_rest, others_rest);
        }
        let rest = own.iter().zip(others).map(|(a, b)| a.cmp(b)).find(|order| order.is_ne());
        rest.unwrap_or_else(|| own.len().cmp(&others.len())).then(self.number.cmp(&other.number))
    }
}

impl PartialEq for Key<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number && self.cmp(other).is_eq()
    }
}

impl PartialOrd for Key<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<'a> Key<'a> {
    /// The least key that starts with `prefix`.
    pub fn first_under(prefix: &'a [u8]) -> Self {
        Self { prefix, number: 0 }
    }

    /// The first 16 bytes, which settle most comparisons.
    #[inline]
    pub fn lead(self) -> u128 {
        if let Some(bytes) = self.prefix.first_chunk() {
            return u128::from_be_bytes(*bytes);
        }
        let number = u128::from(self.number) << 64;
        let bits = 8 * self.prefix.len() as u32;
        let prefix = match (self.prefix.first_chunk(), self.prefix.last_chunk()) {
            (Some(first), Some(last)) => {
                u128::from(u64::from_be_bytes(*first)) << 64 | u128::from(u64::from_be_bytes(*last)) << (128 - bits)
            }
            _ => self.prefix.iter().rev().fold(0, |later, &byte| later >> 8 | u128::from(byte) << 120),
        };
        prefix | number >> bits
    }

    pub fn write(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.prefix);
        out.extend_from_slice(&self.number.to_be_bytes());
    }
}

/// The keys of some rows.
#[derive(Clone, Debug)]
pub struct RowKeys {
    prefixes: Option<Strings>,
    numbers: Numbers,
}

#[derive(Clone, Debug)]
enum Numbers {
    Run(Range<u64>),
    Listed(Buffer<u64>),
}

impl RowKeys {
    pub(crate) fn run(first: u64, len: usize) -> Self {
        Self { prefixes: None, numbers: Numbers::Run(first..first + len as u64) }
    }

    pub(crate) fn listed(numbers: Vec<u64>) -> Self {
        Self { prefixes: None, numbers: Numbers::Listed(numbers.into()) }
    }

    /// The same keys, which ascend, as a run if they are one. That is searched by subtraction.
    pub(crate) fn simplified(&self) -> Self {
        match (&self.prefixes, &self.numbers) {
            (None, Numbers::Listed(all)) if !all.is_empty() && all[all.len() - 1] - all[0] == all.len() as u64 - 1 => {
                Self::run(all[0], all.len())
            }
            _ => self.clone(),
        }
    }

    /// The same numbers, under other prefixes.
    pub(crate) fn under(self, prefixes: Strings) -> Self {
        Self { prefixes: (!prefixes.bytes.is_empty()).then_some(prefixes), ..self }
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.numbers {
            Numbers::Run(run) => (run.end - run.start) as usize,
            Numbers::Listed(numbers) => numbers.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Binary values that tell the rows apart, and whose bytes are in the table's order.
    pub fn to_vector(&self) -> Result<Vector> {
        self.to_strings().map(Vector::from)
    }

    pub(crate) fn to_strings(&self) -> Result<Strings> {
        let mut strings = StringsBuilder::with_capacity(self.len(), 8 * self.len());
        self.iter().for_each(|key| strings.push_with(|bytes| key.write(bytes)));
        strings.finish()
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Key<'_> {
        let number = match &self.numbers {
            Numbers::Run(run) => run.start + row as u64,
            Numbers::Listed(numbers) => numbers[row],
        };
        Key { prefix: self.prefixes.as_ref().map_or(&[], |prefixes| prefixes.get(row)), number }
    }

    /// Asks for the memory of a row's key, if there is such a row.
    #[inline]
    pub(crate) fn prefetch(&self, row: usize) {
        if let Some(prefixes) = &self.prefixes {
            kernels::prefetch(&prefixes.bytes, prefixes.spans.starts().get(row).map_or(0, |&start| start as usize));
        }
        if let Numbers::Listed(numbers) = &self.numbers {
            kernels::prefetch(numbers, row);
        }
    }

    pub(crate) fn last(&self) -> Key<'_> {
        self.get(self.len() - 1)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Key<'_>> {
        (0..self.len()).map(|row| self.get(row))
    }

    pub(crate) fn prefixes(&self) -> Option<&Strings> {
        self.prefixes.as_ref()
    }

    pub(crate) fn numbers(&self) -> Buffer<u64> {
        match &self.numbers {
            Numbers::Run(run) => run.clone().collect::<Vec<_>>().into(),
            Numbers::Listed(numbers) => numbers.clone(),
        }
    }

    /// The first of `rows` whose key is not below `key`, or their end.
    #[inline]
    pub(crate) fn seek(&self, rows: Range<usize>, key: Key<'_>) -> usize {
        if let (None, Numbers::Run(run), []) = (&self.prefixes, &self.numbers, key.prefix) {
            return key.number.saturating_sub(run.start).clamp(rows.start as u64, rows.end as u64) as usize;
        }
        rows.start + count_leading(rows.len(), |at| self.get(rows.start + at) < key)
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let numbers = match &self.numbers {
            Numbers::Run(run) => Numbers::Run(run.start + range.start as u64..run.start + range.end as u64),
            Numbers::Listed(numbers) => Numbers::Listed(numbers.clone().sliced(range.clone())),
        };
        Self { prefixes: self.prefixes.as_ref().map(|prefixes| prefixes.slice(range)), numbers }
    }

    pub(crate) fn take(&self, positions: &[u32]) -> Self {
        let numbers = match &self.numbers {
            &Numbers::Run(Range { start, .. }) => kernels::map(positions, move |at| start + u64::from(at)),
            Numbers::Listed(numbers) => kernels::gather(numbers, positions),
        };
        Self { prefixes: self.prefixes.as_ref().map(|prefixes| prefixes.take(positions)), ..Self::listed(numbers) }
    }

    /// The parts one after another, each with some bytes ahead of its keys.
    pub(crate) fn stacked(parts: &[(&[u8], &RowKeys)]) -> Result<Self> {
        let parts: Vec<_> = parts.iter().filter(|(_, keys)| !keys.is_empty()).collect();
        let len = parts.iter().map(|(_, keys)| keys.len()).sum();
        let bare_run = |(lead, keys): &(&[u8], &RowKeys)| match (lead, &keys.prefixes, &keys.numbers) {
            ([], None, Numbers::Run(run)) => Some(run.clone()),
            _ => None,
        };
        let extended = |all: Option<Range<u64>>, next: Option<Range<u64>>| {
            all.zip(next).filter(|(all, next)| all.end == next.start).map(|(all, next)| all.start..next.end)
        };
        if let Some(run) = parts.iter().map(|part| bare_run(part)).reduce(extended).unwrap_or(Some(0..0)) {
            return Ok(Self::run(run.start, len));
        }
        let numbers = if let [(_, only)] = parts[..] {
            only.numbers.clone()
        } else {
            let mut all = Vec::with_capacity(len);
            parts.iter().for_each(|(_, keys)| match &keys.numbers {
                Numbers::Run(run) => all.extend(run.clone()),
                Numbers::Listed(numbers) => all.extend_from_slice(numbers),
            });
            Numbers::Listed(all.into())
        };
        let prefixes = match parts[..] {
            [([], only)] => only.prefixes.clone(),
            _ if parts.iter().all(|(lead, keys)| lead.is_empty() && keys.prefixes.is_none()) => None,
            _ => Some(stacked_prefixes(&parts, len)?),
        };
        Ok(Self { prefixes, numbers })
    }

    /// The positions of the keys, in their order. It is quick for a few sorted stretches.
    pub(crate) fn order(&self) -> Vec<u32> {
        let mut positions: Vec<u32> = (0..self.len() as u32).collect();
        positions.sort_by_key(|&at| self.get(at as usize));
        positions
    }

    pub(crate) fn bytes(&self) -> usize {
        let prefixes = self.prefixes.as_ref();
        prefixes.map_or(0, |prefixes| prefixes.spans.bytes() + prefixes.bytes.len().min(prefixes.spans.total()))
            + if let Numbers::Listed(numbers) = &self.numbers { 8 * numbers.len() } else { 0 }
    }
}

/// Rows in a row that have one prefix share its bytes.
fn stacked_prefixes(parts: &[&(&[u8], &RowKeys)], len: usize) -> Result<Strings> {
    let (mut distinct, mut positions) = (StringsBuilder::default(), Vec::with_capacity(len));
    for (lead, keys) in parts {
        let Some(prefixes) = &keys.prefixes else {
            positions.resize(positions.len() + keys.len(), distinct.len() as u32);
            distinct.push(lead);
            continue;
        };
        let mut last = None;
        for (span, prefix) in prefixes.spans.iter().zip(prefixes.iter()) {
            if last.replace(span.clone()) != Some(span) {
                distinct.push_with(|bytes| [lead, prefix].iter().for_each(|part| bytes.extend_from_slice(part)));
            }
            positions.push(distinct.len() as u32 - 1);
        }
    }
    let distinct = distinct.finish()?;
    Ok(if distinct.len() == len { distinct } else { distinct.take(&positions) })
}

/// For how many of `0..len` a test holds that, once false, stays so. It is quickest when they are few.
#[inline]
pub(crate) fn count_leading(len: usize, holds: impl Fn(usize) -> bool) -> usize {
    const NEAR: usize = 16;
    let (mut low, mut high, mut step) = (0, len, 1);
    while step <= NEAR && low + step <= high {
        if !holds(low + step - 1) {
            high = low + step - 1;
            break;
        }
        (low, step) = (low + step, step * 2);
    }
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle) { low = middle + 1 } else { high = middle }
    }
    low
}
