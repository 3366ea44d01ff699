//! What a cycle has to tell JavaScript.

use dunnart_engine::live;
use napi::Env;
use napi::bindgen_prelude::{Either, ObjectFinalize};
use napi_derive::napi;

use super::LiveHandle;
use crate::output::Output;
use crate::promise::{Failure, attempt};

#[napi(object, object_from_js = false)]
pub struct LiveEvent {
    pub listener: u32,
    pub is_replay: bool,
    pub changes: Either<LiveChanges, Failure>,
}

impl LiveEvent {
    pub(super) fn new(env: &Env, live::Event { listener, is_replay, changes }: live::Event) -> napi::Result<Self> {
        let changes = match changes {
            Ok(changes) => Either::A(LiveChanges::new(env, changes)?),
            Err(error) => Either::B(error.into()),
        };
        Ok(Self { listener, is_replay, changes })
    }
}

#[napi(string_enum = "lowercase")]
pub enum LivePart {
    Added,
    Removed,
    Modified,
    Previous,
}

impl From<LivePart> for live::Part {
    fn from(part: LivePart) -> Self {
        match part {
            LivePart::Added => Self::Added,
            LivePart::Removed => Self::Removed,
            LivePart::Modified => Self::Modified,
            LivePart::Previous => Self::Previous,
        }
    }
}

#[napi(custom_finalize)]
pub struct LiveChanges {
    changes: live::Changes,
    /// What the garbage collector has been told of.
    reported_bytes: i64,
}

#[napi]
impl LiveChanges {
    fn new(env: &Env, changes: live::Changes) -> napi::Result<Self> {
        let reported_bytes = changes.bytes() as i64;
        env.adjust_external_memory(reported_bytes)?;
        Ok(Self { changes, reported_bytes })
    }

    #[napi(catch_unwind)]
    pub fn count(&self, part: LivePart) -> f64 {
        self.changes.count(part.into()) as f64
    }

    #[napi(catch_unwind)]
    pub fn modified_columns(&self) -> Vec<bool> {
        self.changes.modified_columns().to_vec()
    }

    /// `table` is the one that changed. It may have been released since.
    #[napi(catch_unwind)]
    pub fn rows(&self, part: LivePart, table: &LiveHandle) -> Either<Output, Failure> {
        attempt(|| self.changes.rows(part.into(), &table.fields).map(Output::from))
    }

    #[napi(catch_unwind)]
    pub fn keys(&self, part: LivePart) -> Either<Output, Failure> {
        attempt(|| self.changes.keys(part.into()).map(Output::from))
    }
}

impl ObjectFinalize for LiveChanges {
    fn finalize(self, env: Env) -> napi::Result<()> {
        env.adjust_external_memory(-self.reported_bytes).map(drop)
    }
}
