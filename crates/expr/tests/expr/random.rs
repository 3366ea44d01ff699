//! Seeded values, and vectors that hold them in every form.

use std::sync::Arc;

use dunnart_vector::{Bounds, DataType, Mask, Spans, Storage, Value, Vector, Width};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub struct Random(TestRng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.next_u64() as usize % limit
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn text(&mut self, letters: &[&str]) -> Value {
        Value::text(&(0..self.below(7)).map(|_| self.pick(letters)).collect::<String>())
    }

    /// Integers lie near zero, or near an edge of a width of at most `bits`.
    pub fn value(&mut self, ty: &DataType, bits: u32) -> Value {
        match ty.storage() {
            Storage::Bool => Value::Bool(self.below(2) == 0),
            Storage::Float => Value::Float(self.pick(&[0.0, -0.0, 1.5, -2.25, 1024.0, f64::INFINITY, f64::NAN])),
            Storage::Bytes => self.text(&["a", "b", "ab", "é", "1"]),
            _ => {
                let edge = self.pick(&[0, 0, 7, 15, 31, 63, 100]).min(bits);
                let value = (self.pick(&[1_i128, -1]) << edge) + self.below(7) as i128 - 3;
                let Bounds { min: least, max: greatest } = ty.bounds().unwrap();
                Value::Int(value.clamp(least, greatest))
            }
        }
    }

    pub fn values(&mut self, ty: &DataType, rows: usize) -> Vec<Value> {
        let (bits, null_share) = (self.pick(&[0, 0, 7, 15, 31, 63, 100]), self.pick(&[0, 0, 0, 2, 2, 9, 10]));
        let kinds = self.pick(&[1, 5, 200]);
        let pool: Vec<Value> = (0..kinds).map(|_| self.value(ty, bits)).collect();
        (0..rows).map(|_| if self.below(10) < null_share { Value::Null } else { self.pick(&pool) }).collect()
    }

    pub fn lists(&mut self, element: &DataType, rows: usize) -> Vec<Value> {
        let (longest, null_share) = (self.pick(&[0, 1, 4, 4, 90]), self.pick(&[0, 0, 3, 10]));
        let list = |_| {
            let length = self.below(longest + 1);
            if self.below(10) < null_share { Value::Null } else { Value::List(self.values(element, length).into()) }
        };
        (0..rows).map(list).collect()
    }

    /// The lists with their elements in any form: back to back, or shuffled with gaps. Null rows may hide elements.
    pub fn list_vector(&mut self, element: &DataType, lists: &[Value]) -> Vector {
        let (is_scattered, hidden) = (self.below(2) == 0, self.below(3));
        let mut order: Vec<usize> = (0..lists.len()).collect();
        if is_scattered {
            (1..order.len()).for_each(|at| order.swap(at, self.below(at)));
        }
        let (mut elements, mut spans) = (self.values(element, hidden), vec![(0, 0); lists.len()]);
        for row in order {
            let start = elements.len() as u32;
            match &lists[row] {
                Value::List(own) => elements.extend_from_slice(own),
                _ => elements.extend(self.values(element, hidden)),
            }
            spans[row] = (start, elements.len() as u32);
            elements.extend(self.values(element, usize::from(is_scattered)));
        }
        let (starts, ends): (Vec<u32>, Vec<u32>) = spans.into_iter().unzip();
        let vector = Vector::list(Spans::new(starts, ends), self.vector(element, &elements));
        vector.and_valid(Some(lists.iter().map(|list| !list.is_null()).collect()))
    }

    /// The values as a constant, a dictionary or a flat vector. Null slots and unused entries hold anything.
    pub fn vector(&mut self, ty: &DataType, values: &[Value]) -> Vector {
        if values.iter().all(|value| *value == values[0]) && !values.is_empty() && self.below(2) == 0 {
            return Vector::constant(ty, &values[0], values.len()).unwrap();
        }
        let validity = Some(values.iter().map(|value| !value.is_null()).collect::<Mask>());
        let mut slots: Vec<Value> = values.to_vec();
        slots.iter_mut().filter(|slot| slot.is_null()).for_each(|slot| *slot = self.value(ty, 100));
        if self.below(2) == 0 {
            let flat = Vector::from_values(ty, &slots).unwrap();
            let widens = ty.storage() == Storage::Int && self.below(4) == 0;
            return if widens { flat.ints().with_width(Width::I128).into() } else { flat }.and_valid(validity);
        }
        let mut entries = vec![Value::Null, self.value(ty, 100)];
        let mut code = |value: &Value| {
            let known = entries.iter().position(|entry| entry == value);
            known.unwrap_or_else(|| {
                entries.push(value.clone());
                entries.len() - 1
            }) as u32
        };
        let codes = slots.iter().map(&mut code).collect();
        let codes = dunnart_vector::Ints::from_positions(codes, entries.len());
        Vector::dictionary(codes, Arc::new(Vector::from_values(ty, &entries).unwrap())).and_valid(validity)
    }
}
