//! The AND, OR or XOR of the bits of each group's integers.

use dunnart_vector::{DataType, Int, Ints, Result, Vector, Width};

use super::grouping::Presence;
use super::{Accumulator, AggregateFunction, Grouping, argument};
use crate::call::type_bounds;

pub(super) fn accumulator(function: AggregateFunction, ty: &DataType) -> Box<dyn Accumulator> {
    match type_bounds(ty).width() {
        Width::I128 => Box::new(Bits::<i128> { function, bits: Vec::new(), presence: Presence::default() }),
        _ => Box::new(Bits::<i64> { function, bits: Vec::new(), presence: Presence::default() }),
    }
}

struct Bits<T> {
    function: AggregateFunction,
    bits: Vec<T>,
    presence: Presence,
}

impl<T: Int> Bits<T> {
    fn fold(
        &mut self,
        grouping: &Grouping,
        groups: usize,
        arg: &Vector,
        start: i128,
        apply: impl Fn(i128, i128) -> i128,
    ) {
        self.bits.resize(groups, T::from_i128(start));
        let (bits, values) = (self.bits.as_mut_slice(), arg.ints().to::<T>());
        let apply = |a: T, b: T| T::from_i128(apply(a.to_i128(), b.to_i128()));
        match (grouping, arg.validity(), values.as_slice()) {
            (Grouping::One { .. }, None, values) => bits[0] = values.iter().copied().fold(bits[0], apply),
            (_, validity, values) => {
                grouping.for_each(validity, |row, group| bits[group] = apply(bits[group], values[row]))
            }
        }
    }
}

impl<T: Int> Accumulator for Bits<T> {
    fn update(&mut self, grouping: &Grouping, groups: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = argument(arg)?;
        self.presence.update(grouping, groups, arg.validity());
        match self.function {
            AggregateFunction::BitAnd => self.fold(grouping, groups, arg, -1, |a, b| a & b),
            AggregateFunction::BitOr => self.fold(grouping, groups, arg, 0, |a, b| a | b),
            _ => self.fold(grouping, groups, arg, 0, |a, b| a ^ b),
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Vector> {
        self.bits.resize(groups, T::default());
        let validity = self.presence.validity(groups);
        // All ones would lie outside an unsigned type.
        validity.iter().for_each(|valid| valid.not().ones().for_each(|group| self.bits[group] = T::default()));
        Ok(Vector::from(Ints::narrow(self.bits)).and_valid(validity))
    }

    fn bytes(&self) -> usize {
        size_of::<T>() * self.bits.capacity() + self.presence.bytes()
    }
}
