//! A query on the workers of a cluster. The host carries tasks there and their results back.
//!
//! No plan travels. The driver notes all that binding learns of the world, and a worker binds the same request against
//! those notes, makes the same cut and runs one fragment of it. It refuses if a file or the fragment has come out
//! otherwise.

mod driver;
mod listings;
mod share;
mod transit;
mod witness;
mod worker;

use std::sync::Arc;

use dunnart_plan::Query;
use dunnart_vector::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::driver::{Division, Tasks};
pub(crate) use self::listings::Listings;
use self::witness::Facts;
use crate::write::{Naming, Staged};

/// What the host asks of a cut.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Terms {
    fragments: Option<usize>,
    broadcast_rows: usize,
    leaves_unmerged: bool,
    /// The JSON of what to write, if anything.
    target: Option<String>,
}

/// What all tasks of a stage have in common.
#[derive(Deserialize, Serialize)]
struct Ticket {
    request: String,
    terms: Terms,
    facts: Facts,
    listings: listings::Known,
    step: usize,
    fingerprint: u64,
    /// For each input that is dealt out, where each share starts and the last ends.
    borders: Vec<Vec<usize>>,
    /// Only if the workers write files.
    naming: Option<Naming>,
}

/// What a run keeps for the sake of a cluster.
#[derive(Default)]
pub(crate) struct Placed {
    pub listings: Option<Arc<Listings>>,
    /// What is left to do once the workers are done. It takes the place of the run's request.
    pub last: Option<Query>,
    pub staged: Option<Arc<Staged>>,
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}

fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    // The cause could quote a signed URL.
    serde_json::from_slice(json).map_err(|_| Error::internal("a message between driver and worker is malformed"))
}
