//! Rows that stay in the engine while JavaScript holds them.

use dunnart_engine as engine;
use napi::Env;
use napi::bindgen_prelude::ObjectFinalize;
use napi_derive::napi;

/// The rows of a dataset.
#[napi(custom_finalize)]
pub struct StoredRows {
    dataset: engine::Dataset,
    rows: usize,
    /// What the garbage collector has been told of, so that it sees how much this small object holds.
    reported_bytes: i64,
}

#[napi]
impl StoredRows {
    pub(crate) fn new(env: &Env, dataset: engine::Dataset) -> napi::Result<Self> {
        let (rows, bytes) = dataset.size();
        env.adjust_external_memory(bytes as i64)?;
        Ok(Self { dataset, rows, reported_bytes: bytes as i64 })
    }

    #[napi(getter, catch_unwind)]
    pub fn id(&self) -> u32 {
        self.dataset.id()
    }

    #[napi(getter, catch_unwind)]
    pub fn length(&self) -> f64 {
        self.rows as f64
    }

    #[napi(catch_unwind)]
    pub fn dispose(&mut self, env: &Env) -> napi::Result<()> {
        self.dataset.dispose();
        env.adjust_external_memory(-std::mem::take(&mut self.reported_bytes)).map(drop)
    }
}

impl ObjectFinalize for StoredRows {
    fn finalize(self, env: Env) -> napi::Result<()> {
        env.adjust_external_memory(-self.reported_bytes).map(drop)
    }
}

pub fn unwrap_datasets(datasets: &[&StoredRows]) -> Vec<engine::Dataset> {
    datasets.iter().map(|rows| rows.dataset.clone()).collect()
}
