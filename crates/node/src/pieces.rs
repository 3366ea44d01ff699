//! Whole results, which JavaScript takes a piece at a time. To take all at once would hold up its event loop.

use std::sync::Arc;
use std::vec::IntoIter;

use dunnart_engine::{self as engine, Field};
use napi::Env;
use napi::bindgen_prelude::{ToNapiValue, Unknown};
use napi_derive::napi;

use crate::output::{Chunk, Column, columns};

#[napi]
pub struct Chunks {
    fields: Arc<[Field]>,
    left: IntoIter<engine::Chunk>,
    /// What JavaScript holds already, but its garbage collector has yet to hear of.
    untold_bytes: i64,
}

impl From<engine::Output> for Chunks {
    fn from(output: engine::Output) -> Self {
        Self { fields: output.fields, left: output.chunks.into_iter(), untold_bytes: 0 }
    }
}

#[napi]
impl Chunks {
    #[napi(catch_unwind)]
    pub fn columns(&self) -> Vec<Column> {
        columns(&self.fields)
    }

    #[napi(catch_unwind)]
    pub fn rows_left(&self) -> f64 {
        self.left.as_slice().iter().map(|chunk| chunk.rows).sum::<usize>() as f64
    }

    #[napi(catch_unwind)]
    pub fn take(&mut self) -> Option<Chunk> {
        self.left.next().map(Chunk::from)
    }

    /// Takes a chunk that the caller holds at least until `close`. V8 would collect its whole heap for each 64 MB of
    /// these, and free none of them, so it hears of them only then.
    #[napi(catch_unwind, ts_return_type = "Chunk | null")]
    pub fn take_to_keep<'env>(&mut self, env: &'env Env) -> napi::Result<Unknown<'env>> {
        let before = env.adjust_external_memory(0)?;
        let chunk = self.take().into_unknown(env)?;
        // Node-API expects an addon to take back only what it added, but the count is V8's own and includes the chunk.
        // A runtime that kept a count for each addon would show no change, and so nothing would be taken back.
        let counted = (env.adjust_external_memory(0)? - before).max(0);
        env.adjust_external_memory(-counted)?;
        self.untold_bytes += counted;
        Ok(chunk)
    }

    /// Frees what has not been taken.
    #[napi(catch_unwind)]
    pub fn close(&mut self, env: &Env) -> napi::Result<()> {
        self.left = IntoIter::default();
        env.adjust_external_memory(std::mem::take(&mut self.untold_bytes)).map(drop)
    }
}

#[napi]
pub struct Texts(IntoIter<String>);

impl From<Vec<String>> for Texts {
    fn from(texts: Vec<String>) -> Self {
        Self(texts.into_iter())
    }
}

#[napi]
impl Texts {
    #[napi(catch_unwind)]
    pub fn bytes_left(&self) -> f64 {
        self.0.as_slice().iter().map(|text| text.len() + ",".len()).sum::<usize>() as f64
    }

    #[napi(catch_unwind)]
    pub fn take(&mut self) -> Option<String> {
        self.0.next()
    }

    /// Frees what has not been taken.
    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        self.0 = IntoIter::default();
    }
}
