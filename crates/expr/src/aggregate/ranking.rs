//! An order of values, or of structs by some of their fields.

use std::cell::OnceCell;
use std::cmp::Ordering;

use dunnart_kernels as kernels;
use dunnart_vector::{Buffer, DataType, Result, Spans, Storage, Strings, Value, Vector, Width};

use crate::Expr;
use crate::call::type_bounds;
use crate::compare::keys;
use crate::lists::member;
use crate::ordering::{Keys, ordering_keys};

#[derive(Clone, Copy)]
pub(super) struct Criterion {
    /// `None` for the whole value.
    pub field: Option<usize>,
    pub descending: bool,
    pub nulls_first: bool,
}

impl Criterion {
    pub fn ascending(field: usize) -> Self {
        Self { field: Some(field), descending: false, nulls_first: false }
    }
}

#[derive(Clone)]
pub(crate) struct Ranking(pub(super) Vec<Criterion>);

impl Ranking {
    /// For a ranking by fields. It is text, such as `2 desc, 1`, so that plans can show it.
    pub(super) fn literal(&self) -> Expr {
        let words = |criterion: &Criterion| {
            let (direction, nulls) = (if criterion.descending { " desc" } else { "" }, " nulls first");
            format!(
                "{}{direction}{}",
                criterion.field.unwrap_or_default(),
                if criterion.nulls_first { nulls } else { "" }
            )
        };
        Expr::text(&self.0.iter().map(words).collect::<Vec<_>>().join(", "))
    }

    pub fn read(literal: &Value) -> Self {
        let criterion = |words: &str| Criterion {
            field: words.split(' ').next().and_then(|field| field.parse().ok()),
            descending: words.contains("desc"),
            nulls_first: words.contains("nulls first"),
        };
        Self(literal.as_text().unwrap_or_default().split_terminator(", ").map(criterion).collect())
    }

    pub fn of(&self, rows: &Vector, ty: &DataType) -> RankedRows {
        let column = |&criterion: &Criterion| {
            let (values, ty) = match (criterion.field, ty) {
                (Some(at), DataType::Struct(fields)) => (member(&rows.clone().without_validity(), at), &fields[at].ty),
                _ => (rows.clone(), ty),
            };
            Column { criterion, values, ty: ty.clone(), keys: OnceCell::new() }
        };
        RankedRows { columns: self.0.iter().map(column).collect(), len: rows.len() }
    }
}

struct Column {
    criterion: Criterion,
    values: Vector,
    ty: DataType,
    keys: OnceCell<Keys>,
}

/// The bits of a lead below the two that place nulls.
const BODY_BITS: u32 = 126;
/// Those that a key of 64 bits leaves to the next.
const SPARE_BITS: u32 = BODY_BITS - 64;

impl Column {
    fn keys(&self) -> &Keys {
        self.keys.get_or_init(|| Keys::new(&self.values, &self.ty))
    }

    fn is_long(&self) -> bool {
        matches!(self.ty.storage(), Storage::Bool | Storage::Int | Storage::Float)
            && type_bounds(&self.ty).width() < Width::I128
    }

    /// For a long key: integers that ascend as the rows rank, nulls aside.
    fn longs(&self) -> Buffer<i64> {
        let longs = keys(&self.values).to::<i64>();
        if self.criterion.descending { kernels::map(&longs, |key| !key).into() } else { longs }
    }

    fn for_each_null(&self, visit: impl FnMut(usize)) {
        if let Some(valid) = self.values.validity() {
            valid.not().ones().for_each(visit);
        }
    }

    /// As much of each value as fits the body of a lead.
    fn bodies(&self) -> Vec<u128> {
        const HALF: i128 = 1 << (BODY_BITS - 1);
        let flip = if self.criterion.descending { (1 << BODY_BITS) - 1 } else { 0 };
        match self.ty.storage() {
            Storage::Int => {
                let values = ordering_keys(&self.values, &self.ty).ints().to::<i128>();
                kernels::map(&values, move |value| (value.clamp(-HALF, HALF - 1) + HALF) as u128 ^ flip)
            }
            Storage::Bytes => prefixes(&self.values.strings()).map(|prefix| (prefix >> 2) ^ flip).collect(),
            _ => vec![0; self.values.len()],
        }
    }
}

/// The first 16 bytes of each string, padded with zeros.
fn prefixes(strings: &Strings) -> impl Iterator<Item = u128> {
    let bytes = strings.bytes.as_slice();
    strings.spans.iter().map(move |span| {
        let window = bytes[span.start..]
            .first_chunk()
            .copied()
            .unwrap_or_else(|| std::array::from_fn(|at| bytes.get(span.start + at).copied().unwrap_or(0)));
        u128::from_be_bytes(window) & !u128::MAX.unbounded_shr(8 * span.len().min(16) as u32)
    })
}

pub(crate) struct RankedRows {
    columns: Vec<Column>,
    len: usize,
}

impl RankedRows {
    /// A number for each row, below `u128::MAX`. A row whose lead is less ranks earlier; equal leads say nothing.
    pub(super) fn leads(&self) -> Vec<u128> {
        const VALID: u128 = 1 << BODY_BITS;
        const HALF: i64 = 1 << (SPARE_BITS - 1);
        let Some(first) = self.columns.first() else { return vec![0; self.len] };
        let null = if first.criterion.nulls_first { 0 } else { 2 * VALID };
        if !first.is_long() {
            let mut leads = first.bodies();
            leads.iter_mut().for_each(|lead| *lead |= VALID);
            first.for_each_null(|row| leads[row] = null);
            return leads;
        }
        let high = |key: i64| VALID | u128::from((key ^ i64::MIN) as u64) << SPARE_BITS;
        let second = self.columns.get(1).filter(|second| second.is_long());
        let mut leads = match second {
            Some(second) => kernels::zip(&first.longs(), &second.longs(), |key, next| {
                high(key) | (next.clamp(-HALF, HALF - 1) + HALF) as u64 as u128
            }),
            None => kernels::map(&first.longs(), high),
        };
        let spare = (1 << SPARE_BITS) - 1;
        if let Some(second) = second {
            second.for_each_null(|row| {
                leads[row] = leads[row] & !spare | if second.criterion.nulls_first { 0 } else { spare }
            });
        }
        first.for_each_null(|row| leads[row] = null | leads[row] & spare);
        leads
    }

    pub(super) fn compare(&self, row: usize, other: &Self, other_row: usize) -> Ordering {
        let mut orders = self.columns.iter().zip(&other.columns).map(|(own, other)| {
            let order = own.keys().compare(row, other.keys(), other_row);
            let are_values = own.values.is_valid(row) && other.values.is_valid(other_row);
            let reversed = if are_values { own.criterion.descending } else { own.criterion.nulls_first };
            if reversed { order.reverse() } else { order }
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    /// Integers that say all there is to say of the order, if one key without nulls does: most often a position.
    pub(super) fn whole_keys(&self) -> Option<Buffer<i64>> {
        let [only] = &self.columns[..] else { return None };
        (only.is_long() && only.values.validity().is_none()).then(|| only.longs())
    }

    /// The first `limit` rows of each span, in order, and the spans that they now have.
    pub fn arrange(&self, spans: &Spans, limit: usize) -> Result<(Spans, Vec<u32>)> {
        let rows = match self.whole_keys() {
            Some(keys) => first_of_each(spans, limit, keys.as_slice(), |_, _| Ordering::Equal),
            None => first_of_each(spans, limit, &self.leads(), |a, b| self.compare(a as usize, self, b as usize)),
        };
        Ok((Spans::from_lengths(spans.iter().map(|span| span.len().min(limit)))?, rows))
    }
}

fn first_of_each<K: Ord + Copy>(
    spans: &Spans,
    limit: usize,
    keys: &[K],
    tie: impl Fn(u32, u32) -> Ordering,
) -> Vec<u32> {
    let order = |a: &(K, u32), b: &(K, u32)| a.0.cmp(&b.0).then_with(|| tie(a.1, b.1));
    let (mut rows, mut items) = (Vec::with_capacity(spans.total().min(limit.saturating_mul(spans.len()))), Vec::new());
    for span in spans.iter() {
        let (own, numbers) = (&keys[span.clone()], span.start as u32..span.end as u32);
        if own.is_sorted_by(|a, b| a < b) {
            rows.extend(numbers.take(limit));
            continue;
        }
        if limit == 1 {
            rows.extend(own.iter().copied().zip(numbers).min_by(order).map(|(_, row)| row));
            continue;
        }
        items.clear();
        items.extend(own.iter().copied().zip(numbers));
        if limit < items.len() {
            items.select_nth_unstable_by(limit - 1, order);
            items.truncate(limit);
        }
        // A stable sort merges the runs that each worker left.
        items.sort_by(order);
        rows.extend(items.iter().map(|(_, row)| row));
    }
    rows
}
