//! Lists taken apart into spans and elements, and put together again.

use std::ops::Range;
use std::sync::Arc;

use dunnart_kernels as kernels;
use dunnart_vector::{Code, Data, Error, Mask, Result, Spans, Vector};

/// Spans may overlap, so a small batch can ask for any number of elements. Past this it is refused.
const MAX_ELEMENTS: usize = 1 << 27;

/// The spans of lists or maps, and the elements that they point into.
pub(crate) fn parts(lists: &Vector) -> (Spans, Arc<Vector>) {
    let lists = lists.flatten();
    let Data::List { spans, elements } = lists.data() else { panic!("expected lists") };
    (spans.clone(), Arc::clone(elements))
}

/// As [`parts`], but with no more elements than the spans cover, so that a pass over all of them is not wasted.
pub(crate) fn compact_parts(lists: &Vector) -> Result<(Spans, Vector)> {
    let (spans, elements) = parts(lists);
    if elements.len() <= spans.total() {
        return Ok((spans, Arc::unwrap_or_clone(elements)));
    }
    DenseLists::new(lists).map(|dense| (dense.spans, dense.elements))
}

/// One field of structs, null where the struct is.
pub(crate) fn member(structs: &Vector, at: usize) -> Vector {
    let Data::Struct(members) = structs.entries().data() else { panic!("expected structs") };
    let member = match structs.data() {
        Data::Constant(_) => members[at].repeat(0, structs.len()),
        Data::Dictionary { codes, .. } => members[at].take(&codes.to_positions()),
        _ => members[at].clone(),
    };
    member.and_valid(structs.validity().cloned())
}

/// Spans, back to back from zero, for elements that are yet to be made.
pub(crate) fn spans_for(lengths: impl Iterator<Item = usize>) -> Result<Spans> {
    let lengths: Vec<usize> = lengths.collect();
    check_elements(lengths.iter().copied().fold(0, usize::saturating_add))?;
    Spans::from_lengths(lengths)
}

#[inline]
pub(crate) fn check_elements(count: usize) -> Result<()> {
    if count <= MAX_ELEMENTS {
        return Ok(());
    }
    let message = format!("the lists of one batch of rows would hold more than {MAX_ELEMENTS} elements");
    Err(Error::new(Code::LimitExceeded, message).with_hint("make rows instead of long lists"))
}

/// The elements of some ranges, one range after another.
pub(crate) fn take_ranges(elements: &Vector, ranges: impl Iterator<Item = Range<usize>>) -> Vector {
    let mut positions = Vec::new();
    ranges.for_each(|range| positions.extend(range.start as u32..range.end as u32));
    elements.take(&positions)
}

/// Lists that lie back to back from zero, so that every element belongs to exactly one row. A null list is empty.
pub(crate) struct DenseLists {
    pub spans: Spans,
    pub elements: Vector,
}

impl DenseLists {
    /// Copies no elements if they lie back to back already.
    pub fn new(lists: &Vector) -> Result<Self> {
        let (spans, elements) = parts(lists);
        let (starts, ends) = (spans.starts(), spans.ends());
        let hides_elements = |valid: &Mask| valid.not().ones().any(|row| starts[row] != ends[row]);
        if let (Some((&first, later)), Some((&last, earlier))) = (starts.split_first(), ends.split_last())
            && later == earlier
            && !lists.validity().is_some_and(hides_elements)
        {
            let offsets: Vec<u32> = std::iter::once(0).chain(ends.iter().map(|end| end - first)).collect();
            return Ok(Self {
                spans: Spans::from_offsets(offsets),
                elements: elements.slice(first as usize..last as usize),
            });
        }
        let ranges = || spans.iter().enumerate().map(|(row, span)| if lists.is_valid(row) { span } else { 0..0 });
        Ok(Self { spans: spans_for(ranges().map(|span| span.len()))?, elements: take_ranges(&elements, ranges()) })
    }

    /// The row of each element.
    pub fn parents(&self) -> Vec<u32> {
        let mut parents = Vec::with_capacity(self.elements.len());
        self.spans.iter().zip(0..).for_each(|(span, row)| parents.resize(span.end, row));
        parents
    }

    /// The position of each element in its list, counted from `first`.
    pub fn indexes(&self, first: i64) -> Vec<i64> {
        let mut indexes = Vec::with_capacity(self.elements.len());
        self.spans.iter().for_each(|span| indexes.extend(first..first + span.len() as i64));
        indexes
    }

    /// The spans that are left if only the `kept` elements are.
    pub fn spans_keeping(&self, kept: &Mask) -> Spans {
        let words = [kept.words(), &[0]].concat();
        let mut before = kernels::map(&words, u64::count_ones);
        kernels::running_totals(&mut before);
        let rank = |end: u32| {
            let word = end as usize / 64;
            before[word] + (words[word] & ((1 << (end % 64)) - 1)).count_ones()
        };
        let mut offsets = Vec::with_capacity(self.spans.len() + 1);
        offsets.push(0);
        offsets.extend(kernels::map(self.spans.ends(), rank));
        Spans::from_offsets(offsets)
    }

    pub fn filter(&self, kept: &Mask) -> Vector {
        Vector::list(self.spans_keeping(kept), self.elements.filter(kept))
    }

    /// The rows that have one of the `chosen` elements.
    pub fn any(&self, chosen: &Mask) -> Mask {
        let spans = self.spans_keeping(chosen);
        Mask::from_words(kernels::test_pairs(spans.starts(), spans.ends(), |start, end| start != end), spans.len())
    }
}
