//! Results that are computed as JavaScript pulls them.

use std::sync::Arc;

use dunnart_engine as engine;
use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;
use parking_lot::Mutex;

use crate::output::Output;
use crate::promise::promise;

/// A result that is pulled a chunk at a time. The slot is empty while a call is pending, and after `close`.
#[napi]
pub struct Cursor(Arc<Mutex<Option<engine::Cursor>>>);

impl From<engine::Cursor> for Cursor {
    fn from(cursor: engine::Cursor) -> Self {
        Self(Arc::new(Mutex::new(Some(cursor))))
    }
}

#[napi]
impl Cursor {
    #[napi(catch_unwind, ts_return_type = "Promise<Output | null | Failure>")]
    pub fn next<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let slot = Arc::clone(&self.0);
        let work = async move {
            let taken = slot.lock().take();
            let Some(mut cursor) = taken else { return Ok(None) };
            let output = cursor.next().await?;
            *slot.lock() = Some(cursor);
            Ok(output)
        };
        promise(env, work, |_, output| Ok(output.map(Output::from)))
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.0.lock().take();
    }
}
