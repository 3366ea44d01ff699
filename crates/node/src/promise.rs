//! Promises that the engine's workers settle.

use std::panic::{AssertUnwindSafe, catch_unwind};

use dunnart_engine::{self as engine, launch};
use napi::Env;
use napi::bindgen_prelude::{Either, Object, ToNapiValue};
use napi_derive::napi;

/// An error of the engine. It crosses as a value, since an N-API error carries nothing but a message.
#[napi(object, object_from_js = false)]
pub struct Failure {
    pub code: String,
    pub message: String,
    pub hint: Option<String>,
    pub cause: Option<String>,
    pub position: Option<Position>,
    pub file: Option<String>,
    /// The node of the plan that is at fault.
    pub step: Option<u32>,
}

#[napi(object, object_from_js = false)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl From<engine::Error> for Failure {
    fn from(error: engine::Error) -> Self {
        Self {
            code: error.code.name().into(),
            message: error.shown_message(),
            hint: error.hint.clone(),
            cause: error.cause.as_ref().map(ToString::to_string),
            position: error.position.map(|at| Position { line: at.line, column: at.column }),
            file: error.file.clone(),
            step: error.step.map(|step| step as u32),
        }
    }
}

/// Stands for an error of JavaScript, which keeps it under a `ticket`. That comes back as the failure's `step`.
pub fn thrown(ticket: u32, message: String) -> engine::Error {
    engine::Error::new(engine::Code::Aborted, message).in_step(ticket as usize)
}

/// Runs a synchronous export. An error or a panic becomes a [`Failure`].
pub fn attempt<T>(work: impl FnOnce() -> engine::Result<T>) -> Either<T, Failure> {
    match catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(engine::Error::from_panic(payload))) {
        Ok(value) => Either::A(value),
        Err(error) => Either::B(error.into()),
    }
}

/// A promise of what `convert` makes of the result of `work`, or of a [`Failure`].
///
/// It holds no libuv thread, and keeps the process alive only until it is settled.
pub fn promise<'env, T: Send + 'static, Js: ToNapiValue + 'static>(
    env: &'env Env,
    work: impl Future<Output = engine::Result<T>> + Send + 'static,
    convert: fn(&Env, T) -> napi::Result<Js>,
) -> napi::Result<Object<'env>> {
    let (deferred, promise) = env.create_deferred()?;
    launch(work, move |outcome| {
        deferred.resolve(move |env: Env| match outcome {
            Ok(value) => convert(&env, value).map(Either::A),
            Err(error) => Ok(Either::B(Failure::from(error))),
        });
    });
    Ok(promise)
}
