//! What a join's filters need to know of a build side that is on disk.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dunnart_kernels::BITMAP_PADDING;
use dunnart_vector::{Bounds, Data, Result, Vector, Width};

use super::KeyFilter;
use super::bitmap::Bitmap;
use super::filter::{Members, bloom_bits, bloom_hashes, bloom_places, bloom_words};
use super::packing::{NO_KEY, Packing};
use super::shared::{settled, shared};
use crate::execution::Scope;
use crate::spill::Spilled;

/// With more keys to a word, a Bloom filter lets nearly everything through.
const MOST_KEYS_PER_WORD: usize = 24;

/// One key column of spilled rows.
pub(crate) struct Survey {
    rows: Spilled,
    column: usize,
    /// If it holds integers of up to 64 bits.
    bounds: Option<Bounds>,
    pub(crate) has_null: bool,
}

impl Survey {
    pub(crate) async fn of(scope: &Scope, rows: &Spilled, column: usize) -> Result<Self> {
        let mut survey = Self { rows: rows.clone(), column, bounds: None, has_null: false };
        let look = |key: &Vector| {
            (matches!(key.entries().data(), Data::Int(_)).then(|| key.ints().bounds()), key.validity().is_some())
        };
        let seen = survey.visit(scope, look).await?;
        survey.has_null = seen.iter().any(|(_, has_null)| *has_null);
        let bounds = seen.into_iter().filter_map(|(bounds, _)| bounds).reduce(Bounds::union);
        survey.bounds = bounds.filter(|bounds| bounds.width() <= Width::I64);
        Ok(survey)
    }

    /// `None` if there is no room for one that would reject anything.
    pub(crate) async fn filter(&self, scope: &Scope) -> Result<Option<KeyFilter>> {
        let (rows, most_bytes) = (self.rows.rows(), scope.budget().share(0) / 4);
        let most_span = u128::from(Bitmap::most_span(scope)).min(rows as u128 * 256);
        let word_count = bloom_words(rows).min(1 << (most_bytes / 8).clamp(2, 1 << 30).ilog2());
        let members = match self.bounds {
            Some(bounds) if bounds.span() <= most_span => self.bitmap(scope, bounds).await?,
            _ if rows <= word_count * MOST_KEYS_PER_WORD => self.bloom(scope, word_count).await?,
            Some(_) => Members::AllWithinBounds,
            None => return Ok(None),
        };
        Ok(Some(KeyFilter { bounds: self.bounds, members }))
    }

    async fn bitmap(&self, scope: &Scope, bounds: Bounds) -> Result<Members> {
        let word_count = bounds.span() as usize / 32 + 1 + BITMAP_PADDING;
        let memory = scope.budget().reserve("a join's filter", word_count * 4)?;
        let words = shared(scope, word_count, 0_u32).await?;
        let (target, packing) = (Arc::clone(&words), Packing::Exact(vec![bounds]));
        let set = move |key: &Vector| {
            let distances = packing.words(std::slice::from_ref(key), key.len());
            let set_bit = |&distance: &u64| {
                let bit = 1 << (distance % 32);
                distance != NO_KEY && target[distance as usize / 32].fetch_or(bit, Relaxed) & bit == 0
            };
            distances.iter().filter(|distance| set_bit(distance)).count()
        };
        let len = self.visit(scope, set).await?.into_iter().sum();
        Ok(Members::Exact(Arc::new(Bitmap { words: settled(words), len, _memory: memory })))
    }

    async fn bloom(&self, scope: &Scope, word_count: usize) -> Result<Members> {
        let memory = scope.budget().reserve("a join's filter", word_count * 8)?;
        let words = shared(scope, word_count, 0_u64).await?;
        let target = Arc::clone(&words);
        let add = move |key: &Vector| {
            let hashes = bloom_hashes(key);
            for (place, &hash) in bloom_places(&hashes, word_count).into_iter().zip(&hashes) {
                target[place as usize].fetch_or(bloom_bits(hash), Relaxed);
            }
        };
        self.visit(scope, add).await?;
        Ok(Members::Bloom { words: settled(words), _memory: memory })
    }

    async fn visit<T: Send + 'static>(
        &self,
        scope: &Scope,
        visit: impl Fn(&Vector) -> T + Send + Sync + 'static,
    ) -> Result<Vec<T>> {
        let column = self.column;
        scope.map(self.rows.clone().batches(scope), move |batch| Ok(visit(&batch.read()?.columns[column]))).await
    }
}
