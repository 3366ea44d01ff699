//! Copying vectors: to join them end to end, or to let go of the buffers that they came from.

use std::sync::Arc;

use dunnart_kernels::{self as kernels, Lane};
use foldhash::HashMap;

use crate::{Bounds, Data, Ints, Mask, Result, Spans, Strings, Vector, with_width};

impl Vector {
    /// The rows of all `parts`, of which there is at least one. Strings and list elements are copied, but
    /// dictionaries and constants of strings give a dictionary where that is smaller.
    pub fn concat(parts: &[&Vector]) -> Result<Vector> {
        let values = match concat_dictionaries(parts)? {
            Some(values) => values,
            None => concat_flat(&parts.iter().map(|part| part.flatten()).collect::<Vec<_>>())?,
        };
        Ok(values.and_valid(Self::concat_validity(parts)))
    }

    /// Which rows of all `parts` are not null. `None` if no row is null.
    pub fn concat_validity(parts: &[&Vector]) -> Option<Mask> {
        let has_nulls = parts.iter().any(|part| part.validity().is_some());
        has_nulls.then(|| Mask::concat(&parts.iter().map(|part| part.valid_rows()).collect::<Vec<_>>()))
    }

    /// The same rows, for an operator to keep: they no longer pin a much larger page, dictionary or list of elements.
    pub fn detached(&self) -> Result<Vector> {
        match self.data() {
            Data::Bool(_) | Data::Int(_) | Data::Float(_) => Ok(self.clone()),
            Data::Bytes(strings) if strings.bytes.len() <= 2 * strings.spans.total() => Ok(self.clone()),
            Data::Constant(value) => Ok(value.detached()?.repeat(0, self.len()).and_valid(self.validity().cloned())),
            Data::Dictionary { entries, .. } if is_small(entries, self.len()) => Ok(self.clone()),
            Data::Struct(fields) => {
                let fields = fields.iter().map(Vector::detached).collect::<Result<_>>()?;
                Ok(Vector::structure(fields, self.len()).and_valid(self.validity().cloned()))
            }
            Data::List { spans, elements } if spans.as_one_range() == Some(0..elements.len()) => {
                Ok(Vector::list(spans.clone(), elements.detached()?).and_valid(self.validity().cloned()))
            }
            _ => Self::concat(&[self]),
        }
    }

    /// About how much memory the rows take once [detached](Self::detached). What they merely pin is not counted.
    pub fn bytes(&self) -> usize {
        match self.data() {
            Data::Dictionary { codes, entries } if is_small(entries, self.len()) => {
                codes.len() * codes.width().bytes() + entries.bytes_of_rows(entries.len().min(codes.len()))
            }
            _ => self.flat_bytes(),
        }
    }

    /// About how much memory the rows take once each has a copy of its own value.
    pub fn flat_bytes(&self) -> usize {
        self.validity().map_or(0, |valid| valid.len() / 8)
            + match self.data() {
                Data::Bool(values) => values.len().div_ceil(8),
                Data::Int(values) => values.len() * values.width().bytes(),
                Data::Float(values) => values.len() * 8,
                Data::Bytes(values) => values.spans.bytes() + values.spans.total(),
                Data::List { spans, elements } => spans.bytes() + elements.bytes_of_rows(spans.total()),
                Data::Struct(fields) => fields.iter().map(Vector::flat_bytes).sum(),
                Data::Constant(value) => value.flat_bytes().saturating_mul(self.len()),
                Data::Dictionary { .. } => self.bytes_of_rows(self.len()),
            }
    }

    /// What [`Self::concat`] would take for `parts`.
    pub fn concat_bytes(parts: &[Vector]) -> usize {
        let stay_coded = parts.iter().all(|part| matches!(part.data(), Data::Dictionary { .. }));
        parts.iter().map(if stay_coded { Self::bytes } else { Self::flat_bytes }).sum()
    }

    /// The flat size of `count` rows like these, going by a sample, as measuring strings takes a pass over them.
    fn bytes_of_rows(&self, count: usize) -> usize {
        const SAMPLE: usize = 32;
        let rows: Vec<u32> = (0..self.len() as u32).step_by(self.len() / SAMPLE + 1).collect();
        if let Data::Dictionary { codes, entries } = self.data()
            && let Data::Bytes(strings) = entries.data()
        {
            // The usual case, and a short query feels the cost of making its sample.
            let texts: usize = rows.iter().map(|&row| strings.get(codes.get(row as usize) as usize).len()).sum();
            return (texts + rows.len() * size_of::<[u32; 2]>()).saturating_mul(count) / rows.len().max(1);
        }
        self.take(&rows).flatten().flat_bytes().saturating_mul(count) / rows.len().max(1)
    }
}

/// Whether a dictionary of strings is worth keeping for so many rows.
fn is_small(entries: &Vector, rows: usize) -> bool {
    // Many thin batches tend to share one small dictionary.
    const ALWAYS_SMALL: usize = 256;
    matches!(entries.data(), Data::Bytes(_)) && entries.len() <= rows.max(ALWAYS_SMALL)
}

/// `None` unless all parts are dictionaries or constants of strings, with no more entries between them than rows.
fn concat_dictionaries(parts: &[&Vector]) -> Result<Option<Vector>> {
    let mut first_codes = HashMap::<*const Vector, u32>::default();
    let (mut dictionaries, mut entry_count, mut coded) = (Vec::<&Arc<Vector>>::new(), 0, Vec::new());
    for part in parts {
        let (codes, entries) = match part.data() {
            Data::Dictionary { codes, entries } => (codes.clone(), entries),
            Data::Constant(value) if is_small(value, 0) => (Ints::repeat(0, part.len()), value),
            _ => return Ok(None),
        };
        let first_code = *first_codes.entry(Arc::as_ptr(entries)).or_insert_with(|| {
            // Blocks of one column often list the same few strings.
            if !dictionaries.last().is_some_and(|last| same_few_strings(last, entries)) {
                dictionaries.push(entries);
                entry_count += entries.len();
            }
            (entry_count - entries.len()) as u32
        });
        coded.push((codes, first_code));
    }
    let rows = parts.iter().map(|part| part.len()).sum();
    if let [entries] = dictionaries[..] {
        let codes = || Ints::concat(&coded.iter().map(|(codes, _)| codes).collect::<Vec<_>>());
        return Ok(is_small(entries, rows).then(|| Vector::dictionary(codes(), Arc::clone(entries))));
    }
    if entry_count > rows || !is_small(dictionaries[0], rows) {
        return Ok(None);
    }
    let entries = Vector::concat(&dictionaries.iter().map(|entries| &***entries).collect::<Vec<_>>())?;
    let bounds = Bounds::new(0, entry_count.saturating_sub(1) as i128);
    let shifted = coded.iter().map(|(codes, first_code)| {
        with_width!(bounds.width(), T => {
            let first_code = T::from_i64((*first_code).into());
            Ints::new(kernels::map(&codes.to::<T>(), move |code| code.plus(first_code)), bounds)
        })
    });
    let codes = Ints::concat(&shifted.collect::<Vec<_>>().iter().collect::<Vec<_>>());
    Ok(Some(Vector::dictionary(codes, Arc::new(entries))))
}

fn same_few_strings(a: &Vector, b: &Vector) -> bool {
    let (Data::Bytes(left), Data::Bytes(right)) = (a.data(), b.data()) else { return false };
    is_small(a, 0) && a.len() == b.len() && a.validity() == b.validity() && left.iter().eq(right.iter())
}

/// The elements of some lists, in order, in at least one vector.
fn pieces(spans: &Spans, elements: &Vector) -> Vec<Vector> {
    /// From this length on, copying a list whole is faster than gathering its elements.
    const LONG: usize = 48;
    match spans.as_one_range() {
        None if spans.total() > LONG * spans.len() => spans.iter().map(|span| elements.slice(span)).collect(),
        _ => vec![elements.take_spans(spans)],
    }
}

fn concat_flat(parts: &[Vector]) -> Result<Vector> {
    macro_rules! each {
        ($form:pat => $inner:expr) => {
            parts.iter().map(|part| if let $form = part.data() { $inner } else { panic!("parts differ in storage") })
        };
    }
    Ok(match parts[0].data() {
        Data::Bool(_) => Mask::concat(each!(Data::Bool(values) => values)).into(),
        Data::Int(_) => Ints::concat(&each!(Data::Int(values) => values).collect::<Vec<_>>()).into(),
        Data::Float(_) => each!(Data::Float(values) => values.as_slice()).collect::<Vec<_>>().concat().into(),
        Data::Bytes(_) => Strings::concat(&each!(Data::Bytes(values) => values).collect::<Vec<_>>())?.into(),
        Data::List { .. } => {
            let lengths =
                each!(Data::List { spans, .. } => spans).flat_map(|spans| spans.iter().map(|span| span.len()));
            let spans = Spans::from_lengths(lengths)?;
            let elements: Vec<Vector> =
                each!(Data::List { spans, elements } => pieces(spans, elements)).flatten().collect();
            Vector::list(spans, Vector::concat(&elements.iter().collect::<Vec<_>>())?)
        }
        Data::Struct(first) => {
            let field = |at: usize| Vector::concat(&each!(Data::Struct(fields) => &fields[at]).collect::<Vec<_>>());
            Vector::structure((0..first.len()).map(field).collect::<Result<_>>()?, parts.iter().map(Vector::len).sum())
        }
        Data::Constant(_) | Data::Dictionary { .. } => unreachable!("the parts are flat"),
    })
}
