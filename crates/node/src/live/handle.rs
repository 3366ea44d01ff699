//! What JavaScript holds of a table or a listener. Releasing it, or collecting it as garbage, lets go of that.

use std::sync::Arc;

use dunnart_engine::{self as engine, Field, live};
use napi::bindgen_prelude::Either;
use napi_derive::napi;

use crate::input::Importer;
use crate::output::{Column, columns};
use crate::promise::{Failure, attempt, thrown};

#[napi(string_enum = "camelCase")]
pub enum LiveKind {
    Static,
    AppendOnly,
    AddOnly,
    Blink,
    General,
}

impl From<live::Kind> for LiveKind {
    fn from(kind: live::Kind) -> Self {
        match kind {
            live::Kind::Static => Self::Static,
            live::Kind::AppendOnly => Self::AppendOnly,
            live::Kind::AddOnly => Self::AddOnly,
            live::Kind::Blink => Self::Blink,
            live::Kind::General => Self::General,
        }
    }
}

#[napi(object, object_from_js = false)]
pub struct LivePartitioning {
    pub key_columns: Vec<String>,
    pub constituent_column: String,
    pub constituent_columns: Vec<Column>,
    pub constituent_kind: LiveKind,
    pub has_unique_keys: bool,
}

#[napi]
pub struct LiveHandle {
    handle: Option<live::Handle>,
    /// These two outlast the release.
    pub(super) fields: Arc<[Field]>,
    kind: live::Kind,
}

impl From<live::Handle> for LiveHandle {
    fn from(handle: live::Handle) -> Self {
        Self { fields: handle.fields().into(), kind: handle.kind(), handle: Some(handle) }
    }
}

#[napi]
impl LiveHandle {
    #[napi(catch_unwind)]
    pub fn columns(&self) -> Vec<Column> {
        columns(&self.fields)
    }

    #[napi(getter, catch_unwind)]
    pub fn kind(&self) -> LiveKind {
        self.kind.into()
    }

    #[napi(catch_unwind)]
    pub fn partitioning(&self) -> Option<LivePartitioning> {
        let partitioning = self.handle.as_ref()?.partitioning()?;
        Some(LivePartitioning {
            key_columns: partitioning.key_columns,
            constituent_column: partitioning.constituent_column,
            constituent_columns: columns(&partitioning.constituent_fields),
            constituent_kind: partitioning.constituent_kind.into(),
            has_unique_keys: partitioning.has_unique_keys,
        })
    }

    /// Takes the rows out of `importer`.
    #[napi(catch_unwind)]
    pub fn add(&self, importer: &mut Importer) -> Either<(), Failure> {
        attempt(|| self.get()?.add(importer.take()))
    }

    /// Takes the keys out of `importer`.
    #[napi(catch_unwind)]
    pub fn delete(&self, importer: &mut Importer) -> Either<(), Failure> {
        attempt(|| self.get()?.delete(importer.take()))
    }

    #[napi(catch_unwind)]
    pub fn fail(&self, ticket: u32, message: String) -> Either<(), Failure> {
        attempt(|| self.get()?.fail(thrown(ticket, message)))
    }

    #[napi(getter, catch_unwind)]
    pub fn queued_rows(&self) -> f64 {
        self.handle.as_ref().map_or(0, live::Handle::queued_rows) as f64
    }

    /// Another handle, which has a release of its own.
    #[napi(catch_unwind)]
    pub fn share(&self) -> Either<LiveHandle, Failure> {
        attempt(|| self.get().map(Into::into))
    }

    #[napi(catch_unwind)]
    pub fn release(&mut self) {
        self.handle = None;
    }

    pub(super) fn get(&self) -> engine::Result<live::Handle> {
        self.handle.clone().ok_or_else(|| engine::Error::new(engine::Code::Closed, "the table has been released"))
    }
}

pub(super) fn unwrap_handles(handles: &[&LiveHandle]) -> engine::Result<Vec<live::Handle>> {
    handles.iter().map(|handle| handle.get()).collect()
}

#[napi]
pub struct LiveListener(Option<live::Listener>);

impl From<live::Listener> for LiveListener {
    fn from(listener: live::Listener) -> Self {
        Self(Some(listener))
    }
}

#[napi]
impl LiveListener {
    #[napi(catch_unwind)]
    pub fn stop(&mut self) {
        self.0.take();
    }
}
