//! The most frequent values, as text. Each has a count that is too low by at most the error of the sketch.

use datasketches::frequencies::{ErrorType, FrequentItemsSketch};
use dunnart_kernels as kernels;
use dunnart_vector::Result;

use crate::{MOST_VALUES, corrupt, total};

type Sketch = FrequentItemsSketch<String>;

#[derive(Clone)]
pub(crate) struct Items {
    sketch: Sketch,
    /// About how long its items are.
    item_bytes: usize,
}

pub(crate) struct Item {
    pub value: String,
    pub lower: u64,
    /// It is also the estimate.
    pub upper: u64,
}

impl Items {
    /// It is exact up to three quarters of `2^lg_size` items.
    pub fn new(lg_size: u8) -> Self {
        Self { sketch: Sketch::new(1 << lg_size).expect("the size is in range"), item_bytes: 0 }
    }

    pub fn read(image: &[u8]) -> Result<Self> {
        let sketch = Sketch::deserialize(image);
        let sketch = sketch.map_err(|cause| corrupt("a sketch of frequent items is malformed").with_cause(cause))?;
        if sketch.total_weight() > MOST_VALUES {
            return Err(corrupt("a sketch of frequent items counts more than 2^53 values"));
        }
        Ok(Self { item_bytes: image.len() / sketch.num_retained().max(1), sketch })
    }

    /// Where no item is left whylogs writes an empty sketch. This keeps the error, so that bounds hold after a merge.
    pub fn image(&self) -> Vec<u8> {
        self.sketch.serialize()
    }

    /// Takes the counts of distinct items, and a function that appends the text of one.
    ///
    /// Of more items than fit, it does at once what the sketch would do many times over: take the same from each count,
    /// so that half of the room is enough. Most are then never made into text.
    pub fn add(&mut self, counts: &[u32], mut write: impl FnMut(usize, &mut String)) {
        let room = self.sketch.maximum_map_capacity();
        let taken = if counts.len() > room { nth_greatest(counts, room / 2) } else { 0 };
        let mut text = String::new();
        for at in kernels::positions(&kernels::test(counts, |count| count > taken)) {
            text.clear();
            write(at as usize, &mut text);
            self.item_bytes = self.item_bytes.max(text.len());
            self.sketch.update_with_weight_ref(text.as_str(), (counts[at as usize] - taken).into());
        }
        if taken > 0 {
            let lost = counts.iter().map(|&count| u64::from(count.min(taken))).sum();
            self.sketch.merge(&self.without_items(lost, taken.into()));
        }
    }

    /// A sketch that has seen `weight` values and kept none, of which no item can have had more than `error`.
    fn without_items(&self, weight: u64, error: u64) -> Sketch {
        let (preamble_words, version, family, lg_table) = (4, 1, 10, 3);
        let start = [preamble_words, version, family, self.sketch.lg_max_map_size(), lg_table, 0, 0, 0];
        let image = [start, [0; 8], weight.to_le_bytes(), error.to_le_bytes()];
        Sketch::deserialize(image.as_flattened()).expect("the image is well formed")
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        total(self.sketch.total_weight(), other.sketch.total_weight())?;
        self.sketch.merge(&other.sketch);
        self.item_bytes = self.item_bytes.max(other.item_bytes);
        Ok(())
    }

    /// Those whose count exceeds the error, most frequent first, and then in the order of their text.
    pub fn frequent(&self) -> Vec<Item> {
        let rows = self.sketch.frequent_items(ErrorType::NoFalsePositives);
        let items = rows.iter().map(|row| Item {
            value: row.item().clone(),
            lower: row.lower_bound(),
            upper: row.upper_bound(),
        });
        let mut items: Vec<_> = items.collect();
        items.sort_unstable_by(|a, b| b.upper.cmp(&a.upper).then_with(|| a.value.cmp(&b.value)));
        items
    }

    pub fn bytes(&self) -> usize {
        self.sketch.estimated_size() + self.sketch.num_retained() * self.item_bytes
    }
}

/// Counted from zero. No count is zero.
fn nth_greatest(counts: &[u32], nth: usize) -> u32 {
    let mut repeated = kernels::compress(counts, &kernels::test(counts, |count| count > 1));
    if repeated.len() <= nth { 1 } else { *repeated.select_nth_unstable_by(nth, |a, b| b.cmp(a)).1 }
}
