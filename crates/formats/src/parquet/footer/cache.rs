//! Footers that have been read. Nothing else of a file outlives a query.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use dunnart_vector::Result;
use parking_lot::Mutex;

use super::{Footer, Int96};
use crate::store::{Entry, Store, Version};

const MAX_BYTES: usize = 128 << 20;

/// Modification times are coarse, so a file this fresh could be written again and seem unchanged.
const SETTLING_TIME: Duration = Duration::from_secs(2);

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Cache {
    footers: HashMap<(String, Int96), Cached>,
    bytes: usize,
    clock: u64,
}

struct Cached {
    version: Version,
    footer: Arc<Footer>,
    last_used: u64,
}

pub async fn footer_of(store: &dyn Store, entry: &Entry, int96: Int96) -> Result<Arc<Footer>> {
    if let Some(footer) = CACHE.lock().get(entry, int96) {
        return Ok(footer);
    }
    let age = entry.version.modified.elapsed().unwrap_or_else(|ahead| ahead.duration());
    let footer = Arc::new(Footer::read(store, entry, int96).await?);
    if age >= SETTLING_TIME {
        CACHE.lock().insert(entry, int96, Arc::clone(&footer));
    }
    Ok(footer)
}

impl Cache {
    fn get(&mut self, entry: &Entry, int96: Int96) -> Option<Arc<Footer>> {
        let cached =
            self.footers.get_mut(&(entry.path.clone(), int96)).filter(|cached| cached.version == entry.version)?;
        self.clock += 1;
        cached.last_used = self.clock;
        Some(Arc::clone(&cached.footer))
    }

    fn insert(&mut self, entry: &Entry, int96: Int96, footer: Arc<Footer>) {
        self.clock += 1;
        self.bytes += footer.weight();
        let cached = Cached { version: entry.version, footer, last_used: self.clock };
        self.bytes -= self.footers.insert((entry.path.clone(), int96), cached).map_or(0, |stale| stale.footer.weight());
        // The older half goes at once, so that few inserts pay for a pass over all.
        while self.bytes > MAX_BYTES {
            let mut uses: Vec<u64> = self.footers.values().map(|cached| cached.last_used).collect();
            let median = *uses.select_nth_unstable((self.footers.len() - 1) / 2).1;
            self.footers.retain(|_, cached| cached.last_used > median);
            self.bytes = self.footers.values().map(|cached| cached.footer.weight()).sum();
        }
    }
}
