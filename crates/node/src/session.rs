//! The classes that JavaScript holds.

use std::path::Path;
use std::sync::Arc;

use dunnart_engine as engine;
use napi::Env;
use napi::bindgen_prelude::{Either, Function, Object, ObjectFinalize};
use napi_derive::napi;
use parking_lot::Mutex;

use crate::host::{Call, HostFunction, host};
use crate::input::Importer;
use crate::output::{Output, columns};
use crate::pieces::{Chunks, Texts};
use crate::promise::{Failure, attempt, promise};
use crate::transfers::{Transfer, sender};

#[napi(object, object_to_js = false)]
pub struct SessionOptions {
    pub threads: Option<u32>,
    pub memory_limit: i64,
    pub temp_dir: String,
    pub time_zone: Option<String>,
    /// If given, the only local paths that may be read, and those that may be written.
    pub allowed: Option<(Vec<String>, Vec<String>)>,
    pub optimize: Option<bool>,
    pub validate: Option<bool>,
    pub batch_rows: Option<u32>,
    pub spill_bytes: Option<u32>,
    pub faults: Option<bool>,
}

/// A `plan` is the JSON of a flat plan, and `datasets` are those that it names.
#[napi]
pub struct Session(pub(crate) engine::Session);

/// Which values a result for objects has as text.
#[napi(object, object_to_js = false)]
pub struct RowForm {
    pub decimals_as_text: bool,
    pub times_as_text: bool,
}

pub(crate) fn form(rows: Option<RowForm>) -> engine::Form {
    rows.map_or(engine::Form::Arrow, |RowForm { decimals_as_text, times_as_text }| engine::Form::Rows {
        decimals_as_text,
        times_as_text,
    })
}

#[napi(string_enum = "lowercase")]
pub enum ExplainMode {
    Text,
    Analyze,
    Graph,
    Codegen,
}

impl From<SessionOptions> for engine::Options {
    fn from(options: SessionOptions) -> Self {
        let defaults = Self::default();
        let paths = |paths: Vec<String>| paths.into_iter().map(Into::into).collect();
        Self {
            threads: options.threads.map_or(defaults.threads, |threads| threads as usize),
            memory_limit: options.memory_limit as usize,
            temp_dir: Path::new(&options.temp_dir).into(),
            time_zone: options.time_zone,
            allowed: options
                .allowed
                .map(|(read, write)| Arc::new(engine::Allowed { read: paths(read), write: paths(write) })),
            optimize: options.optimize.unwrap_or(defaults.optimize),
            validate: options.validate.unwrap_or(defaults.validate),
            batch_rows: options.batch_rows.map(|rows| rows as usize),
            spill_bytes: options.spill_bytes.map(|bytes| bytes as usize),
            faults: options.faults.unwrap_or(defaults.faults),
        }
    }
}

#[napi]
impl Session {
    #[napi(constructor, catch_unwind)]
    pub fn new(options: SessionOptions) -> Self {
        Self(engine::Session::new(options.into()))
    }

    #[napi(catch_unwind)]
    pub fn configure(&self, options: SessionOptions) {
        self.0.configure(options.into());
    }

    #[napi(getter, catch_unwind)]
    pub fn threads(&self) -> u32 {
        self.0.options().threads as u32
    }

    #[napi(catch_unwind)]
    pub fn register(&self, name: String, plan: String, datasets: Vec<&StoredRows>) -> Either<(), Failure> {
        attempt(|| self.0.register(name, &plan, unwrap_datasets(&datasets)))
    }

    /// Takes the rows out of `importer`.
    #[napi(catch_unwind)]
    pub fn load(
        &self,
        env: &Env,
        importer: &mut Importer,
        schema: Option<Vec<(String, String)>>,
    ) -> napi::Result<Either<StoredRows, Failure>> {
        Ok(match attempt(|| self.0.load(importer.take(), schema.as_deref())) {
            Either::A(dataset) => Either::A(StoredRows::new(env, dataset)?),
            Either::B(failure) => Either::B(failure),
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Array<Column> | Failure>")]
    pub fn schema<'env>(
        &self,
        env: &'env Env,
        run: &Run,
        plan: String,
        datasets: Vec<&StoredRows>,
    ) -> napi::Result<Object<'env>> {
        promise(env, self.0.clone().schema(self.source(run, plan, &datasets)), |_, fields| Ok(columns(&fields)))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string | Failure>")]
    pub fn explain<'env>(
        &self,
        env: &'env Env,
        run: &Run,
        plan: String,
        datasets: Vec<&StoredRows>,
        mode: ExplainMode,
    ) -> napi::Result<Object<'env>> {
        let drawing = match mode {
            ExplainMode::Text | ExplainMode::Analyze => engine::ExplainMode::Text,
            ExplainMode::Graph => engine::ExplainMode::Graph,
            ExplainMode::Codegen => engine::ExplainMode::Codegen,
        };
        let work =
            self.0.clone().explain(self.source(run, plan, &datasets), drawing, matches!(mode, ExplainMode::Analyze));
        promise(env, work, |_, text| Ok(text))
    }

    /// Without `rows`, the result is plain Arrow.
    #[napi(catch_unwind, ts_return_type = "Promise<Chunks | Failure>")]
    pub fn collect<'env>(
        &self,
        env: &'env Env,
        run: &Run,
        plan: String,
        datasets: Vec<&StoredRows>,
        rows: Option<RowForm>,
    ) -> napi::Result<Object<'env>> {
        promise(env, self.0.clone().collect(self.source(run, plan, &datasets), form(rows)), |_, output| {
            Ok(Chunks::from(output))
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Texts | Failure>")]
    pub fn json<'env>(
        &self,
        env: &'env Env,
        run: &Run,
        plan: String,
        datasets: Vec<&StoredRows>,
    ) -> napi::Result<Object<'env>> {
        let work = self.0.clone().json(self.source(run, plan, &datasets));
        promise(env, work, |_, pieces| Ok(Texts::from(pieces)))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<StoredRows | Failure>")]
    pub fn compute<'env>(
        &self,
        env: &'env Env,
        run: &Run,
        plan: String,
        datasets: Vec<&StoredRows>,
    ) -> napi::Result<Object<'env>> {
        promise(env, self.0.clone().compute(self.source(run, plan, &datasets)), StoredRows::new)
    }

    /// `target` is the JSON of what to write.
    #[napi(catch_unwind, ts_return_type = "Promise<Output | Failure>")]
    pub fn write<'env>(
        &self,
        env: &'env Env,
        run: &Run,
        plan: String,
        datasets: Vec<&StoredRows>,
        target: String,
    ) -> napi::Result<Object<'env>> {
        let work = self.0.clone().write(self.source(run, plan, &datasets), target);
        promise(env, work, |_, output| Ok(Output::from(output)))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Cursor | Failure>")]
    pub fn open<'env>(
        &self,
        env: &'env Env,
        run: &Run,
        plan: String,
        datasets: Vec<&StoredRows>,
    ) -> napi::Result<Object<'env>> {
        let work = self.0.clone().open(self.source(run, plan, &datasets));
        promise(env, work, |_, cursor| Ok(Cursor(Arc::new(Mutex::new(Some(cursor))))))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Output | Failure>")]
    pub fn execute<'env>(&self, env: &'env Env, run: &Run, sql: String, params: String) -> napi::Result<Object<'env>> {
        promise(env, self.0.clone().execute(sql, params, run.0.clone()), |_, output| Ok(Output::from(output)))
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.0.close();
    }

    pub(crate) fn source(&self, run: &Run, plan: String, datasets: &[&StoredRows]) -> engine::Source {
        self.0.source(plan, &unwrap_datasets(datasets), &run.0)
    }
}

fn unwrap_datasets(datasets: &[&StoredRows]) -> Vec<engine::Dataset> {
    datasets.iter().map(|rows| rows.dataset.clone()).collect()
}

#[napi(object, object_from_js = false)]
pub struct Progress {
    pub rows_scanned: f64,
    pub rows_to_scan: f64,
}

#[napi(object, object_from_js = false)]
pub struct SkippedRows {
    pub count: f64,
    pub rows: Vec<SkippedRow>,
}

#[napi(object, object_from_js = false)]
pub struct SkippedRow {
    pub file: String,
    pub line: f64,
    pub reason: String,
}

/// Cancels and watches one call of a session.
#[napi]
pub struct Run(pub(crate) engine::Run);

#[napi]
impl Run {
    /// `answer` gets each call to one of the `functions`, and `transfer` each request for a remote file. Neither may throw.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        functions: Vec<HostFunction>,
        answer: Function<Call, ()>,
        transfer: Function<Transfer, ()>,
    ) -> napi::Result<Self> {
        let run = if functions.is_empty() {
            engine::Run::default()
        } else {
            engine::Run::with_host(host(functions, &answer)?)
        };
        Ok(Self(run.with_transfers(sender(&transfer)?)))
    }

    /// Names a plan for this run alone.
    #[napi(catch_unwind)]
    pub fn supply(&self, name: String, plan: String, datasets: Vec<&StoredRows>) -> Either<(), Failure> {
        attempt(|| self.0.supply(name, &plan, unwrap_datasets(&datasets)))
    }

    #[napi(catch_unwind)]
    pub fn limit_threads(&self, most: u32) {
        self.0.limit_threads(most as usize);
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.0.cancel();
    }

    #[napi(catch_unwind)]
    pub fn progress(&self) -> Progress {
        let (scanned, to_scan) = self.0.progress();
        Progress { rows_scanned: scanned as f64, rows_to_scan: to_scan as f64 }
    }

    #[napi(catch_unwind)]
    pub fn doubts(&self) -> Vec<String> {
        self.0.doubts()
    }

    #[napi(catch_unwind)]
    pub fn skipped_rows(&self) -> SkippedRows {
        let (count, rows) = self.0.skipped_rows();
        let rows = rows.into_iter().map(|row| SkippedRow { file: row.file, line: row.line as f64, reason: row.reason });
        SkippedRows { count: count as f64, rows: rows.collect() }
    }
}

/// Nobody is left to want the result, as when a worker thread is terminated in mid-query.
impl Drop for Run {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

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

/// A result that is pulled a chunk at a time. The slot is empty while a call is pending, and after `close`.
#[napi]
pub struct Cursor(Arc<Mutex<Option<engine::Cursor>>>);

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
