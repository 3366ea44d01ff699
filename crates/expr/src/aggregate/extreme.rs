//! The least or greatest value of each group.

use dunnart_kernels::{self as kernels, extreme};
use dunnart_vector::{
    Data, DataType, Int, Ints, Lane, Mask, Result, Storage, Strings, Vector, Width, float_of_key, signed_float_key,
    with_lanes,
};

use super::best::Best;
use super::grouping::Presence;
use super::ranking::{Criterion, Ranking};
use super::{Accumulator, Grouping, argument};
use crate::call::type_bounds;
use crate::compare::keys;
use crate::ordering::length_in_micros;

pub(super) fn accumulator<const GREATEST: bool>(ty: &DataType) -> Box<dyn Accumulator> {
    let storage = ty.storage();
    if storage == Storage::Bytes {
        Box::new(StringExtreme::<GREATEST>::default())
    } else if *ty == DataType::Interval {
        Box::new(IntervalExtreme::<GREATEST>::default())
    } else if !matches!(storage, Storage::Bool | Storage::Int | Storage::Float) {
        Box::new(Best::new(
            Ranking(vec![Criterion { field: None, descending: GREATEST, nulls_first: false }]),
            ty.clone(),
        ))
    } else if type_bounds(ty).width() == Width::I128 {
        Box::new(KeyExtreme::<i128, GREATEST> { best: Vec::new(), presence: Presence::default(), storage })
    } else {
        Box::new(KeyExtreme::<i64, GREATEST> { best: Vec::new(), presence: Presence::default(), storage })
    }
}

/// For values that order as integers do.
struct KeyExtreme<T, const GREATEST: bool> {
    best: Vec<T>,
    presence: Presence,
    storage: Storage,
}

impl<T: Int, const GREATEST: bool> KeyExtreme<T, GREATEST> {
    /// What any value beats or equals.
    const WORST: T = if GREATEST { T::LEAST } else { T::GREATEST };
}

impl<T: Int, const GREATEST: bool> Accumulator for KeyExtreme<T, GREATEST> {
    fn update(&mut self, grouping: &Grouping, groups: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = argument(arg)?;
        if let (Grouping::One { rows: 2.. }, Data::Constant(value), None) = (grouping, arg.data(), arg.validity()) {
            return self.update(&Grouping::One { rows: 1 }, groups, Some(value));
        }
        let (values, validity) =
            (if self.storage == Storage::Float { float_keys(arg) } else { keys(arg) }, arg.validity());
        self.presence.update(grouping, groups, validity);
        if let (Grouping::Runs { ends, first }, None) = (*grouping, validity) {
            self.best.resize(first as usize, Self::WORST);
            with_lanes!(values, lanes => {
                self.best.extend(kernels::run_extremes::<_, GREATEST>(lanes, ends).into_iter().map(Lane::cast::<T>));
            });
            return Ok(());
        }
        self.best.resize(groups, Self::WORST);
        let best = self.best.as_mut_slice();
        let mut offer = |group: usize, value: T| best[group] = extreme::<T, GREATEST>(best[group], value);
        if grouping.has_masks() {
            grouping.for_each_mask(validity, |group, rows| {
                let own = if rows.all() { values.clone() } else { values.filter(rows) };
                let found =
                    with_lanes!(own, lanes => kernels::bounds(lanes).map(|(min, max)| (min.cast(), max.cast())));
                found.into_iter().for_each(|(min, max)| offer(group, if GREATEST { max } else { min }));
            });
        } else {
            let values = values.to::<T>();
            let values = values.as_slice();
            grouping.for_each(validity, |row, group| offer(group, values[row]));
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Vector> {
        self.best.resize(groups, Self::WORST);
        let validity = self.presence.validity(groups);
        if let Some(valid) = &validity {
            // Null slots take a real value, so that they do not widen the bounds.
            let filler = valid.ones().next().map_or(T::default(), |group| self.best[group]);
            valid.not().ones().for_each(|group| self.best[group] = filler);
        }
        let values: Vector = match self.storage {
            Storage::Bool => Mask::test(&self.best, |key| key != T::default()).into(),
            Storage::Float => kernels::map(&self.best, |key| float_of_key(key.to_i64())).into(),
            _ => Ints::narrow(self.best).into(),
        };
        Ok(values.and_valid(validity))
    }

    fn bytes(&self) -> usize {
        size_of::<T>() * self.best.capacity() + self.presence.bytes()
    }
}

/// Keeps the two zeros apart, so that the result is one of the values.
fn float_keys(floats: &Vector) -> Ints {
    Ints::new(kernels::map(&floats.floats(), signed_float_key), type_bounds(&DataType::Int64))
}

/// Intervals order by their lengths, from which they cannot be told again.
#[derive(Default)]
struct IntervalExtreme<const GREATEST: bool> {
    /// The length, and the interval as it is stored.
    best: Vec<(i128, i128)>,
}

impl<const GREATEST: bool> IntervalExtreme<GREATEST> {
    /// Any interval beats it.
    const VACANT: (i128, i128) = (if GREATEST { i128::MIN } else { i128::MAX }, 0);
}

impl<const GREATEST: bool> Accumulator for IntervalExtreme<GREATEST> {
    fn update(&mut self, grouping: &Grouping, groups: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = argument(arg)?;
        self.best.resize(groups, Self::VACANT);
        let spans = arg.ints().to::<i128>();
        let (spans, best) = (spans.as_slice(), self.best.as_mut_slice());
        grouping.for_each(arg.validity(), |row, group| {
            let length = length_in_micros(spans[row]);
            if if GREATEST { length > best[group].0 } else { length < best[group].0 } {
                best[group] = (length, spans[row]);
            }
        });
        Ok(())
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Vector> {
        self.best.resize(groups, Self::VACANT);
        let spans = Vector::from(Ints::narrow(kernels::map(&self.best, |(_, span)| span)));
        Ok(spans.and_valid(Some(Mask::test(&self.best, |best| best != Self::VACANT))))
    }

    fn bytes(&self) -> usize {
        size_of::<(i128, i128)>() * self.best.capacity()
    }
}

/// Where a group's string lies, in room that it keeps until a longer one comes.
#[derive(Clone, Copy, Default)]
struct Berth {
    /// Its first eight bytes, which settle most comparisons.
    lead: u64,
    start: usize,
    len: u32,
    /// Zero until the group has a string.
    room: u32,
}

#[derive(Default)]
struct StringExtreme<const GREATEST: bool> {
    berths: Vec<Berth>,
    bytes: Vec<u8>,
}

impl<const GREATEST: bool> Accumulator for StringExtreme<GREATEST> {
    fn update(&mut self, grouping: &Grouping, groups: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = argument(arg)?;
        let (strings, Self { berths, bytes }) = (arg.strings(), self);
        berths.resize(groups, Berth::default());
        grouping.for_each(arg.validity(), |row, group| {
            grouping.prefetch(row, berths);
            let berth = &mut berths[group];
            let lead = (kernels::first_bytes(&strings.bytes, strings.spans.get(row)) >> u64::BITS) as u64;
            if berth.room > 0 && if GREATEST { lead < berth.lead } else { lead > berth.lead } {
                return;
            }
            let (value, best) = (strings.get(row), &bytes[berth.start..][..berth.len as usize]);
            if berth.room == 0 || if GREATEST { value > best } else { value < best } {
                berth.lead = lead;
                berth.len = value.len() as u32;
                if berth.room < berth.len.max(1) {
                    // Doubling keeps what a group leaves behind below what it holds.
                    let room = berth.len.max(berth.room.saturating_mul(2));
                    (berth.start, berth.room) = (bytes.len(), room.saturating_add(4));
                    bytes.resize(berth.start + berth.room as usize, 0);
                }
                bytes[berth.start..][..value.len()].copy_from_slice(value);
            }
        });
        Ok(())
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Vector> {
        self.berths.resize(groups, Berth::default());
        let strings =
            Strings::collect(self.berths.iter().map(|berth| &self.bytes[berth.start..][..berth.len as usize]))?;
        Ok(Vector::from(strings).and_valid(Some(Mask::test(&self.berths, |berth| berth.room > 0))))
    }

    fn bytes(&self) -> usize {
        size_of::<Berth>() * self.berths.capacity() + self.bytes.capacity()
    }
}
