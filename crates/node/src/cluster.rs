//! The calls of a session that serve a cluster.

use std::sync::Arc;

use dunnart_engine as engine;
use napi::Env;
use napi::bindgen_prelude::{Buffer, Object, Uint8Array};
use napi_derive::napi;

use crate::output::{Column, columns};
use crate::promise::promise;
use crate::run::Run;
use crate::session::Session;
use crate::stored_rows::StoredRows;

/// Each task is the ticket, its own number, the `common` attachments and then its own.
#[napi(object, object_from_js = false)]
pub struct Tasks {
    pub ticket: String,
    #[napi(ts_type = "Array<Uint8Array>")]
    pub common: Vec<Buffer>,
    #[napi(ts_type = "Array<Array<Uint8Array>>")]
    pub own: Vec<Vec<Buffer>>,
    /// How many rows are dealt to each.
    pub rows: Vec<f64>,
    /// The columns of each of a task's own attachments, which are Arrow IPC streams.
    pub dealt: Vec<Vec<Column>>,
    /// Whether their rows, one after another, are the result of the whole query.
    pub is_result: bool,
    pub reads_text: bool,
}

impl From<engine::Tasks> for Tasks {
    fn from(engine::Tasks { ticket, common, own, rows, dealt, is_result, reads_text }: engine::Tasks) -> Self {
        let buffers = |attachments: Vec<Vec<u8>>| attachments.into_iter().map(Buffer::from).collect();
        Self {
            ticket,
            common: buffers(common),
            own: own.into_iter().map(buffers).collect(),
            rows: rows.into_iter().map(|rows| rows as f64).collect(),
            dealt: dealt.iter().map(|fields| columns(fields)).collect(),
            is_result,
            reads_text,
        }
    }
}

#[napi]
impl Session {
    /// `terms` is the JSON of how to cut.
    #[napi(catch_unwind, ts_return_type = "Promise<Division | Failure>")]
    pub fn divide<'env>(
        &self,
        env: &'env Env,
        run: &Run,
        plan: String,
        datasets: Vec<&StoredRows>,
        terms: String,
    ) -> napi::Result<Object<'env>> {
        let work = self.0.clone().divide(self.source(run, plan, &datasets), terms);
        promise(env, work, |_, division| Ok(Division(Some(Arc::new(division)))))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Uint8Array | Failure>")]
    pub fn fragment<'env>(
        &self,
        env: &'env Env,
        run: &Run,
        ticket: String,
        part: u32,
        attachments: Vec<Uint8Array>,
    ) -> napi::Result<Object<'env>> {
        let attachments = attachments.iter().map(|bytes| bytes.to_vec()).collect();
        let work = self.0.clone().fragment(ticket, part as usize, attachments, run.0.clone());
        promise(env, work, |_, result| Ok(Buffer::from(result)))
    }
}

/// A query that has been cut. Once `next` gives null, any call of the session with the same run finishes it.
#[napi]
pub struct Division(Option<Arc<engine::Division>>);

#[napi]
impl Division {
    #[napi(catch_unwind, ts_return_type = "Promise<Tasks | null | Failure>")]
    pub fn next<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let division = self.open();
        promise(env, async move { division?.next().await }, |_, tasks| Ok(tasks.map(Tasks::from)))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<undefined | Failure>")]
    pub fn accept<'env>(&self, env: &'env Env, part: u32, result: &[u8]) -> napi::Result<Object<'env>> {
        let (division, result) = (self.open(), result.to_vec());
        promise(env, async move { division?.accept(part as usize, result).await }, |_, ()| Ok(()))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string | Failure>")]
    pub fn explain<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let division = self.open();
        promise(env, async move { division?.explain().await }, |_, text| Ok(text))
    }

    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        self.0.take().inspect(|division| division.close());
    }

    fn open(&self) -> engine::Result<Arc<engine::Division>> {
        self.0.clone().ok_or_else(|| engine::Error::new(engine::Code::Aborted, "the run has ended"))
    }
}
