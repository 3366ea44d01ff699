//! Sums of floats, and of their products, with no rounding: fixed-point numbers that are as long as they need to be.

/// The sum of `digits[i] * 2^(64 * (lowest + i))`. A digit has room for 2^60 terms between [carries](Self::carry).
#[derive(Clone, Default)]
pub(super) struct Exact {
    lowest: i32,
    digits: Vec<i128>,
}

/// A finite float as an integer and the power of two to multiply it by.
#[inline]
fn parts(value: f64) -> (i64, i32) {
    let (fraction, exponent) = (value.to_bits() as i64 & ((1 << 52) - 1), (value.to_bits() >> 52) as i32 & 0x7ff);
    let magnitude = if exponent > 0 { fraction | 1 << 52 } else { fraction };
    (if value < 0.0 { -magnitude } else { magnitude }, exponent.max(1) - 1075)
}

impl Exact {
    pub fn integer(value: i64) -> Self {
        Self { lowest: 0, digits: vec![value.into()] }
    }

    #[inline]
    pub fn add(&mut self, value: f64, negated: bool) {
        let (integer, power) = parts(value);
        self.add_word(if negated { -integer } else { integer }.into(), power);
    }

    #[inline]
    pub fn add_square(&mut self, value: f64, negated: bool) {
        let (integer, power) = parts(value);
        self.add_wide(i128::from(integer) * i128::from(if negated { -integer } else { integer }), 2 * power);
    }

    /// Both must have been carried.
    pub fn add_product(&mut self, a: &Exact, b: &Exact, negated: bool) {
        for (a_place, &a) in (a.lowest..).zip(&a.digits) {
            for (b_place, &b) in (b.lowest..).zip(&b.digits) {
                self.add_wide(if negated { -a * b } else { a * b }, 64 * (a_place + b_place));
            }
        }
    }

    #[inline]
    fn add_wide(&mut self, value: i128, power: i32) {
        self.add_word((value as u64).into(), power);
        self.add_word(value >> 64, power + 64);
    }

    /// For a value of at most 64 bits and a sign.
    #[inline]
    fn add_word(&mut self, value: i128, power: i32) {
        if value == 0 {
            return;
        }
        let (place, shifted) = (power >> 6, value << (power & 63));
        if place < self.lowest || (place - self.lowest) as usize + 2 > self.digits.len() {
            self.widen(place);
        }
        let at = (place - self.lowest) as usize;
        self.digits[at] += i128::from(shifted as u64);
        self.digits[at + 1] += shifted >> 64;
    }

    /// Makes room for the digit at `place` and the next.
    #[cold]
    fn widen(&mut self, place: i32) {
        if self.digits.is_empty() {
            self.lowest = place;
        }
        self.digits.splice(0..0, (place..self.lowest).map(|_| 0));
        self.lowest = self.lowest.min(place);
        self.digits.resize(self.digits.len().max((place - self.lowest) as usize + 2), 0);
    }

    /// Makes each digit fit an `i64`, and drops the zeros at both ends. Each number has just one such form.
    pub fn carry(&mut self) {
        let mut carried = 0;
        for digit in &mut self.digits {
            let whole = *digit + carried;
            *digit = (whole as i64).into();
            carried = (whole - *digit) >> 64;
        }
        self.digits.extend((carried != 0).then_some(carried));
        self.digits.truncate(self.digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1));
        let zeros = self.digits.iter().take_while(|&&digit| digit == 0).count();
        self.digits.drain(..zeros);
        self.lowest += zeros as i32;
    }

    /// It must have been carried. The division comes before the scaling, so only a result out of range overflows.
    pub fn divided(&self, divisor: f64) -> f64 {
        let (leading, below) = match self.digits[..] {
            [] => return 0.0,
            [only] => (only, 0),
            [.., next, top] => ((top << 64).saturating_add(next), self.digits.len() as i32 - 2),
        };
        // The digits further down can only break a tie, which the lowest bit does as well.
        let nudge = if below > 0 && leading & 1 == 0 {
            self.digits[..below as usize].iter().rfind(|&&digit| digit != 0)
        } else {
            None
        };
        let leading = leading.saturating_add(nudge.map_or(0, |digit| digit.signum()));
        libm::scalbn(leading as f64 / divisor, 64 * (self.lowest + below))
    }

    pub fn bytes(&self) -> usize {
        size_of::<i128>() * self.digits.capacity()
    }
}
