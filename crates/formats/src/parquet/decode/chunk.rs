//! The data pages of one column chunk, opened for decoding.

use std::sync::Arc;

use dunnart_kernels::Malformed;
use dunnart_vector::{Budget, Buffer, Code, Error, Result};

use super::dictionary::Dictionary;
use super::malformed;
use super::values::{RunBytes, Values, encoding};
use crate::failure::corrupt;
use crate::parquet::leaf::Leaf;
use crate::parquet::pages::{Kind, Pages, StoredPage};

pub struct DataPage {
    /// How many entries are left, nulls included.
    pub left: usize,
    /// `None` where every level is zero.
    pub repetition: Option<RunBytes>,
    pub definition: Option<RunBytes>,
    pub values: Values,
}

pub struct ChunkPages {
    pages: Pages,
    budget: Budget,
    /// The dictionary waits here until a page needs it.
    stored_dictionary: Option<StoredPage>,
    dictionary: Option<Arc<Dictionary>>,
}

impl ChunkPages {
    pub fn new(pages: Pages, budget: &Budget) -> Self {
        Self { pages, budget: budget.clone(), stored_dictionary: None, dictionary: None }
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// The next data page that is not empty.
    pub fn next(&mut self) -> Result<Option<StoredPage>> {
        while let Some(page) = self.pages.next(&self.budget)? {
            match page.header.kind {
                Kind::DataV1 | Kind::DataV2 if page.header.values > 0 => return Ok(Some(page)),
                Kind::Dictionary if self.stored_dictionary.is_some() || self.dictionary.is_some() => {
                    return Err(corrupt("it has two dictionaries in one row group"));
                }
                Kind::Dictionary => self.stored_dictionary = Some(page),
                _ => {}
            }
        }
        Ok(None)
    }

    pub fn open(&mut self, page: StoredPage, leaf: &Leaf) -> Result<DataPage> {
        let header = page.header.clone();
        let (mut levels, mut body) = page.unpack(&self.budget)?;
        let mut take_levels = |which: usize, greatest: i8| {
            let width = (i8::BITS - greatest.leading_zeros()) as usize;
            if header.kind == Kind::DataV2 {
                let rest = levels.split_off(header.level_sizes[which]);
                let runs = std::mem::replace(&mut levels, rest);
                return (width > 0).then(|| RunBytes::new(runs, width)).transpose();
            }
            match header.level_encodings[which] {
                _ if width == 0 => Ok(None),
                encoding::RLE => RunBytes::prefixed(&mut body, width).map(Some),
                encoding::BIT_PACKED => Err(Error::new(Code::Unsupported, "its levels have an obsolete encoding")),
                _ => Err(malformed(Malformed)),
            }
        };
        let (repetition, definition) = (take_levels(0, leaf.levels.repetition)?, take_levels(1, leaf.levels.valid)?);
        let values = self.values(header.encoding, body, header.values, leaf)?;
        Ok(DataPage { left: header.values, repetition, definition, values })
    }

    fn values(&mut self, encoding: u8, bytes: Buffer<u8>, limit: usize, leaf: &Leaf) -> Result<Values> {
        Values::new(encoding, bytes, limit, leaf, &self.budget, || {
            if let Some(page) = self.stored_dictionary.take() {
                self.dictionary = Some(Arc::new(Dictionary::new(page, leaf, &self.budget)?));
            }
            self.dictionary.clone().ok_or_else(|| corrupt("a page refers to a dictionary that is missing"))
        })
    }
}
