//! An update graph. Nanoseconds cross as bigints.

use dunnart_engine::{self as engine, live};
use napi::Env;
use napi::bindgen_prelude::{BigInt, Either, Function, Object};
use napi_derive::napi;

use super::handle::unwrap_handles;
use super::{LiveEvent, LiveHandle, LiveListener};
use crate::host::{Call, HostFunction, host};
use crate::input::Importer;
use crate::pieces::Chunks;
use crate::promise::{Failure, attempt, promise};
use crate::run::Run;
use crate::session::{RowForm, Session, form};
use crate::stored_rows::StoredRows;

/// The fields are those of the engine's `Window`.
#[napi(object, object_to_js = false)]
pub struct LiveWindow {
    pub skip: f64,
    pub count: f64,
    pub from_end: bool,
    pub columns: Option<Vec<String>>,
}

#[napi(object, object_from_js = false)]
pub struct LiveRows {
    pub size: f64,
    pub start: f64,
    pub chunks: Chunks,
}

#[napi]
pub struct LiveGraph(live::LiveGraph);

#[napi]
impl LiveGraph {
    #[napi(constructor, catch_unwind)]
    pub fn new(session: &Session) -> Self {
        Self(live::LiveGraph::new(session.0.clone()))
    }

    /// `operation` is JSON. `answer` gets each call to one of the `functions`, for as long as the table lives.
    #[napi(catch_unwind)]
    pub fn make(
        &self,
        operation: String,
        inputs: Vec<&LiveHandle>,
        functions: Vec<HostFunction>,
        answer: Function<Call, ()>,
        rows: Option<&mut Importer>,
    ) -> napi::Result<Either<LiveHandle, Failure>> {
        let host = (!functions.is_empty()).then(|| host(functions, &answer)).transpose()?;
        let (run, rows) = (host.map(engine::Run::with_host).unwrap_or_default(), rows.map(Importer::take));
        Ok(attempt(|| {
            self.0.make(&operation, &unwrap_handles(&inputs)?, &run, rows.unwrap_or_default()).map(Into::into)
        }))
    }

    #[napi(catch_unwind)]
    pub fn integer(&self, formula: String) -> Either<BigInt, Failure> {
        attempt(|| self.0.integer(&formula).map(BigInt::from))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<LiveHandle | Failure>")]
    pub fn load<'env>(
        &self,
        env: &'env Env,
        session: &Session,
        run: &Run,
        plan: String,
        datasets: Vec<&StoredRows>,
    ) -> napi::Result<Object<'env>> {
        let work = self.0.clone().load(session.0.clone(), session.source(run, plan, &datasets));
        promise(env, work, |_, handle| Ok(LiveHandle::from(handle)))
    }

    #[napi(getter, catch_unwind)]
    pub fn is_due(&self) -> bool {
        self.0.is_due()
    }

    #[napi(catch_unwind)]
    pub fn listen(&self, table: &LiveHandle, id: u32, replay: bool) -> Either<LiveListener, Failure> {
        attempt(|| self.0.listen(&table.get()?, id, replay).map(Into::into))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Array<LiveEvent> | Failure>")]
    pub fn advance<'env>(&self, env: &'env Env, now: Option<BigInt>) -> napi::Result<Object<'env>> {
        promise(env, self.0.clone().advance(now.map(|now| now.get_i64().0)), |env, events| {
            events.into_iter().map(|event| LiveEvent::new(env, event)).collect::<napi::Result<Vec<_>>>()
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Array<number | Failure> | Failure>")]
    pub fn versions<'env>(&self, env: &'env Env, tables: Vec<&LiveHandle>) -> napi::Result<Object<'env>> {
        let tables = unwrap_handles(&tables);
        promise(env, async move { live::LiveGraph::versions(tables?).await }, |_, versions| {
            Ok(Vec::from_iter(versions.into_iter().map(|version| attempt(|| Ok(version? as f64)))))
        })
    }

    /// Without `rows`, the result is plain Arrow.
    #[napi(catch_unwind, ts_return_type = "Promise<LiveRows | Failure>")]
    pub fn read<'env>(
        &self,
        env: &'env Env,
        table: &LiveHandle,
        window: LiveWindow,
        rows: Option<RowForm>,
    ) -> napi::Result<Object<'env>> {
        let LiveWindow { skip, count, from_end, columns } = window;
        let window = live::Window { skip: skip as usize, count: count as usize, from_end, columns };
        let (graph, table) = (self.0.clone(), table.get());
        promise(env, async move { graph.read(table?, window, form(rows)).await }, |_, (size, start, output)| {
            Ok(LiveRows { size: size as f64, start: start as f64, chunks: output.into() })
        })
    }

    /// Takes the key out of its importer.
    #[napi(catch_unwind, ts_return_type = "Promise<Array<LiveHandle> | Failure>")]
    pub fn constituents<'env>(
        &self,
        env: &'env Env,
        table: &LiveHandle,
        key: Option<&mut Importer>,
    ) -> napi::Result<Object<'env>> {
        let (graph, table, key) = (self.0.clone(), table.get(), key.map(Importer::take));
        promise(env, async move { graph.constituents(table?, key).await }, |_, found| {
            Ok(Vec::from_iter(found.into_iter().map(LiveHandle::from)))
        })
    }

    /// The datasets belong to `session`.
    #[napi(catch_unwind, ts_return_type = "Promise<Array<StoredRows> | Failure>")]
    pub fn snapshots<'env>(
        &self,
        env: &'env Env,
        session: &Session,
        tables: Vec<&LiveHandle>,
    ) -> napi::Result<Object<'env>> {
        let (session, tables) = (session.0.clone(), unwrap_handles(&tables));
        promise(env, async move { session.snapshots(tables?).await }, |env, datasets| {
            datasets.into_iter().map(|dataset| StoredRows::new(env, dataset)).collect::<napi::Result<Vec<_>>>()
        })
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.0.close();
    }
}

/// Nobody is left to want its cycles, as when a worker thread is terminated.
impl Drop for LiveGraph {
    fn drop(&mut self) {
        self.0.close();
    }
}
