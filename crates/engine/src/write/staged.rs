//! A folder that the workers of a cluster write. Each leaves its files uncommitted, and the driver commits those of one
//! attempt at each fragment, all together. So a task that is run twice doubles nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use dunnart_formats::Transaction;
use dunnart_frontend::FileTarget;
use dunnart_plan::Query;
use dunnart_vector::Result;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::folder::{Destination, Naming};
use super::options::WriteOptions;
use super::partitions::Partitions;
use crate::{Run, Session, files};

pub(crate) struct Staged {
    pub naming: Naming,
    pub(super) transaction: Arc<dyn Transaction>,
    /// By fragment.
    paths: Mutex<BTreeMap<usize, Vec<String>>>,
}

/// What one fragment has written.
#[derive(Deserialize, Serialize)]
pub(crate) struct Written {
    paths: Vec<String>,
    receipt: String,
}

impl Staged {
    pub async fn adopt(&self, part: usize, Written { paths, receipt }: Written) -> Result<()> {
        self.transaction.adopt(receipt).await?;
        self.paths.lock().insert(part, paths);
        Ok(())
    }

    pub(super) fn paths(&self) -> Vec<String> {
        self.paths.lock().values().flatten().cloned().collect()
    }
}

impl Session {
    /// Checks a write before any worker starts on it. `None` for one file, which only the driver can write.
    pub(crate) async fn stage(&self, query: &Query, target: &FileTarget, run: &Run) -> Result<Option<Arc<Staged>>> {
        let WriteOptions { layout, .. } = WriteOptions::new(target)?;
        Partitions::new(query, &layout)?;
        if layout.rows_per_part.is_none() {
            return Ok(None);
        }
        let store = files::store(self, run);
        // What this look would remove is forgotten, as the commit looks again.
        let (trial, transaction) = (store.begin(&target.path)?, store.begin(&target.path)?.into());
        let naming = run.unless_cancelled(Destination::new(&*store, &*trial, &target.path, layout)).await?.naming;
        Ok(Some(Arc::new(Staged { naming, transaction, paths: Mutex::default() })))
    }

    pub(crate) async fn write_share(
        &self,
        query: Query,
        target: &FileTarget,
        naming: Naming,
        part: usize,
        run: &Run,
    ) -> Result<Written> {
        let WriteOptions { format, layout } = WriteOptions::new(target)?;
        let transaction = files::store(self, run).begin(&target.path)?;
        let partitions = Partitions::new(&query, &layout)?;
        let destination = Destination::of_share(&target.path, layout, naming, part);
        let paths = self.write_files(query, format, partitions, destination, &*transaction, run).await?;
        Ok(Written { paths, receipt: transaction.hand_over().await? })
    }
}
