//! A session, its options, and the ways to run a plan in it.

use std::path::Path;
use std::sync::Arc;

use dunnart_engine as engine;
use napi::Env;
use napi::bindgen_prelude::{Either, Object};
use napi_derive::napi;

use crate::cursor::Cursor;
use crate::input::Importer;
use crate::output::{Column, Output, columns};
use crate::pieces::{Chunks, Texts};
use crate::promise::{Failure, attempt, promise};
use crate::run::Run;
use crate::stored_rows::{StoredRows, unwrap_datasets};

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

    /// `null` unless the plan only names rows in memory.
    #[napi(catch_unwind)]
    pub fn stored_schema(&self, plan: String, datasets: Vec<&StoredRows>) -> Either<Option<Vec<Column>>, Failure> {
        let source = self.0.source(plan, &unwrap_datasets(&datasets), &engine::Run::default());
        attempt(|| Ok(self.0.stored_schema(&source)?.map(|fields| columns(&fields))))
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
        promise(env, work, |_, cursor| Ok(Cursor::from(cursor)))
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
