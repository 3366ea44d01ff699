//! The dictionary of a chunk, and the pages of codes that refer to it.

use std::sync::Arc;

use dunnart_kernels::{self as kernels, Runs};
use dunnart_vector::{Bounds, Budget, Data, Int, Ints, Reservation, Result, Rows, Vector, with_lanes};

use super::malformed;
use super::plain::Plain;
use super::values::encoding::{PLAIN, PLAIN_DICTIONARY};
use crate::failure::corrupt;
use crate::parquet::leaf::Leaf;
use crate::parquet::pages::StoredPage;

/// Below one row in this many, picking codes out one by one beats unpacking them all.
const SPARSE: usize = 96;
const SMALL_BYTES: usize = 64 << 10;

pub struct Dictionary {
    entries: Arc<Vector>,
    _memory: Reservation,
}

impl Dictionary {
    pub fn new(page: StoredPage, leaf: &Leaf, budget: &Budget) -> Result<Self> {
        let count = page.header.values;
        if !matches!(page.header.encoding, PLAIN | PLAIN_DICTIONARY) || count > page.header.size * 8 {
            return Err(corrupt("a dictionary is malformed"));
        }
        let (_, bytes) = page.unpack(budget)?;
        // Operators keep small dictionaries as they are, and must not thereby keep all that was read with them.
        let bytes = if bytes.len() <= SMALL_BYTES { bytes.as_slice().to_vec().into() } else { bytes };
        let memory = budget.reserve("a dictionary of a file", count.min(bytes.len()) * size_of::<u64>())?;
        Ok(Self { entries: Arc::new(Plain::new(bytes).read(count, Rows::All, leaf)?), _memory: memory })
    }

    /// What the chosen `rows` of the next `count` codes stand for.
    pub fn read(&self, runs: &mut Runs, bytes: &[u8], count: usize, rows: Rows<'_>) -> Result<Vector> {
        match runs.width() {
            ..8 => self.read_as::<i8>(runs, bytes, count, rows),
            8..16 => self.read_as::<i16>(runs, bytes, count, rows),
            _ => self.read_as::<i32>(runs, bytes, count, rows),
        }
    }

    fn read_as<C: Int>(&self, runs: &mut Runs, bytes: &[u8], count: usize, rows: Rows<'_>) -> Result<Vector> {
        let codes: Vec<C> = match rows {
            Rows::Listed(positions) if positions.len() * SPARSE < count => runs.pick(bytes, count, positions),
            Rows::Listed(positions) => runs.read(bytes, count).map(|codes| kernels::gather(&codes, positions)),
            Rows::Masked(keep) => runs.read(bytes, count).map(|codes| kernels::compress(&codes, keep.words())),
            Rows::All => runs.read(bytes, count),
        }
        .map_err(malformed)?;
        self.values(codes).ok_or_else(|| corrupt("a code is beyond the end of its dictionary"))
    }

    fn values<C: Int>(&self, codes: Vec<C>) -> Option<Vector> {
        Some(match self.entries.data() {
            Data::Int(entries) => {
                with_lanes!(entries, values => Ints::new(kernels::look_up(values, &codes)?, entries.bounds())).into()
            }
            Data::Float(entries) => kernels::look_up(entries, &codes)?.into(),
            _ => {
                let count = self.entries.len();
                let bounds = Bounds::new(0, C::GREATEST.to_i128().min(count.saturating_sub(1) as i128));
                let codes = kernels::codes_fit(&codes, count).then(|| Ints::new(codes, bounds))?;
                Vector::dictionary(codes, Arc::clone(&self.entries))
            }
        })
    }
}
