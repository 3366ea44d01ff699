//! Counts and sums from which rows can be taken again. All are exact, so a row that has left leaves no trace.

use dunnart_kernels as kernels;
use dunnart_vector::{Code, DataType, Error, Ints, Lane, Mask, Pending, Result, Vector, with_lanes};

use super::exact::Exact;
use super::state::{Change, State};

/// The number of rows.
pub(super) struct Sizes;

impl State for Sizes {
    fn apply<'a>(&'a mut self, change: &'a Change) -> Pending<'a, Vector> {
        Box::pin(async move { Ok(Ints::narrow(kernels::map(change.sizes, |size| size as i64)).into()) })
    }

    fn bytes(&self) -> usize {
        0
    }
}

/// The number of values, which is that of the rows less the nulls.
#[derive(Default)]
pub(super) struct Counts {
    /// Empty until there has been a null.
    nulls: Vec<i64>,
}

impl Counts {
    fn count(&mut self, change: &Change) -> Vec<i64> {
        for (side, leaves) in change.sides() {
            let Some(valid) = side.values[0].validity() else { continue };
            self.nulls.resize(change.count, 0);
            let group = |row: usize| change.groups[side.places[row] as usize] as usize;
            valid.not().ones().for_each(|row| self.nulls[group(row)] += if leaves { -1 } else { 1 });
        }
        kernels::zip(change.groups, change.sizes, |group, size| {
            size as i64 - self.nulls.get(group as usize).unwrap_or(&0)
        })
    }
}

impl State for Counts {
    fn apply<'a>(&'a mut self, change: &'a Change) -> Pending<'a, Vector> {
        Box::pin(async move { Ok(Ints::narrow(self.count(change)).into()) })
    }

    fn bytes(&self) -> usize {
        8 * self.nulls.capacity()
    }
}

/// Of integers or decimals.
pub(super) struct ExactSums {
    ty: DataType,
    counts: Counts,
    /// The low 128 bits, and how often they have wrapped: a sum may leave the range on its way and come back.
    sums: Vec<(i128, i64)>,
}

impl ExactSums {
    pub fn new(ty: DataType) -> Self {
        Self { ty, counts: Counts::default(), sums: Vec::new() }
    }

    fn sum(&mut self, change: &Change) -> Result<Vector> {
        self.sums.resize(change.count, (0, 0));
        let mut sums = kernels::gather(&self.sums, change.groups);
        for (side, leaves) in change.sides() {
            with_lanes!(side.values[0].ints(), values => side.for_each_value(|row, place| {
                let ((sum, wraps), value) = (&mut sums[place], values[row].to_i128());
                let (next, wrapped) = if leaves { sum.overflowing_sub(value) } else { sum.overflowing_add(value) };
                if wrapped {
                    *wraps += if next < 0 { 1 } else { -1 };
                }
                *sum = next;
            }));
        }
        change.groups.iter().zip(&sums).for_each(|(&group, &sum)| self.sums[group as usize] = sum);
        let totals = Ints::narrow(kernels::map(&sums, |(sum, _)| sum));
        let bounds = self.ty.bounds().unwrap_or_default();
        if sums.iter().any(|&(_, wraps)| wraps != 0) || !bounds.contains(totals.bounds()) {
            let message = format!("a sum is out of range for {}", self.ty);
            return Err(Error::new(Code::Overflow, message).with_hint("cast the values to DOUBLE"));
        }
        Ok(Vector::from(totals).and_valid(Some(Mask::test(&self.counts.count(change), |count| count > 0))))
    }
}

impl State for ExactSums {
    fn apply<'a>(&'a mut self, change: &'a Change) -> Pending<'a, Vector> {
        Box::pin(async move { self.sum(change) })
    }

    fn bytes(&self) -> usize {
        self.counts.bytes() + size_of::<(i128, i64)>() * self.sums.capacity()
    }
}

/// Sums of floats, or their moments: the count, the mean and the sum of squared distances from it.
pub(super) struct FloatSums {
    gives_moments: bool,
    counts: Counts,
    sums: Vec<FloatSum>,
    digit_bytes: usize,
}

#[derive(Clone, Default)]
struct FloatSum {
    values: Exact,
    squares: Exact,
    /// How many values are NaN, infinite and negatively infinite. They are kept out of the sums.
    special: [i64; 3],
}

impl FloatSum {
    fn total(&self, divisor: f64) -> f64 {
        match self.special.map(|count| count > 0) {
            [false, false, false] => self.values.divided(divisor),
            [false, true, false] => f64::INFINITY,
            [false, false, true] => f64::NEG_INFINITY,
            _ => f64::NAN,
        }
    }

    /// `(n Σx² - (Σx)²) / n`. Nothing is rounded before the two cancel.
    fn squared_distances(&self, count: i64) -> f64 {
        if self.special != [0; 3] {
            return f64::NAN;
        }
        let mut difference = Exact::default();
        difference.add_product(&self.squares, &Exact::integer(count), false);
        difference.add_product(&self.values, &self.values, true);
        difference.carry();
        difference.divided(count as f64)
    }

    fn bytes(&self) -> usize {
        self.values.bytes() + self.squares.bytes()
    }
}

impl FloatSums {
    pub fn new(gives_moments: bool) -> Self {
        Self { gives_moments, counts: Counts::default(), sums: Vec::new(), digit_bytes: 0 }
    }

    fn touched<'a>(&'a self, change: &'a Change) -> impl Iterator<Item = &'a FloatSum> {
        change.groups.iter().map(|&group| &self.sums[group as usize])
    }

    fn sum(&mut self, change: &Change) -> Vector {
        self.sums.resize(change.count, FloatSum::default());
        self.digit_bytes -= self.touched(change).map(FloatSum::bytes).sum::<usize>();
        for (side, leaves) in change.sides() {
            let values = side.values[0].floats();
            side.for_each_value(|row, place| {
                let (sum, value) = (&mut self.sums[change.groups[place] as usize], values[row]);
                if !value.is_finite() {
                    sum.special[if value.is_nan() { 0 } else { 1 + usize::from(value < 0.0) }] +=
                        if leaves { -1 } else { 1 };
                    return;
                }
                sum.values.add(value, leaves);
                if self.gives_moments {
                    sum.squares.add_square(value, leaves);
                }
            });
        }
        for &group in change.groups {
            let sum = &mut self.sums[group as usize];
            sum.values.carry();
            sum.squares.carry();
            self.digit_bytes += sum.bytes();
        }
        let counts = self.counts.count(change);
        let each = |value: fn(&FloatSum, i64) -> f64| {
            let values =
                self.touched(change).zip(&counts).map(|(sum, &count)| if count > 0 { value(sum, count) } else { 0.0 });
            Vector::from(values.collect::<Vec<_>>())
        };
        if !self.gives_moments {
            return each(|sum, _| sum.total(1.0)).and_valid(Some(Mask::test(&counts, |count| count > 0)));
        }
        let moments: [fn(&FloatSum, i64) -> f64; 3] =
            [|_, count| count as f64, |sum, count| sum.total(count as f64), FloatSum::squared_distances];
        Vector::structure(moments.map(each).into(), counts.len())
    }
}

impl State for FloatSums {
    fn apply<'a>(&'a mut self, change: &'a Change) -> Pending<'a, Vector> {
        Box::pin(async move { Ok(self.sum(change)) })
    }

    fn bytes(&self) -> usize {
        self.counts.bytes() + size_of::<FloatSum>() * self.sums.capacity() + self.digit_bytes
    }
}
