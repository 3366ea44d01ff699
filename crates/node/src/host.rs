//! Calls from the engine's workers to JavaScript.

use dunnart_engine as engine;
use napi::bindgen_prelude::{Either, Function};
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;

use crate::input::Importer;
use crate::output::{Column, Output, columns};
use crate::promise::{Failure, attempt, thrown};

#[napi(object, object_to_js = false)]
pub struct HostFunction {
    pub id: u32,
    pub name: String,
    /// Only a function that SQL can call by its name has these.
    pub returns: Option<String>,
    pub parameters: Option<Vec<String>>,
}

impl From<HostFunction> for engine::Function {
    fn from(HostFunction { id, name, returns, parameters }: HostFunction) -> Self {
        Self { id, name, returns, parameters }
    }
}

/// Checks the name and the types of a function for SQL.
#[napi(catch_unwind)]
pub fn check_function(declaration: HostFunction) -> Either<(), Failure> {
    attempt(|| engine::Function::from(declaration).named().map(drop))
}

#[napi(object, object_from_js = false)]
pub struct Call {
    pub function: u32,
    /// Calls with one number share their state.
    pub instance: u32,
    /// With none, the call asks for what the function has left to give.
    pub input: Option<Output>,
    pub side: u32,
    /// The columns of the answer.
    pub columns: Vec<Column>,
    pub reply: Reply,
}

#[napi]
pub struct Reply(Option<engine::Reply>);

#[napi]
impl Reply {
    /// Takes the rows out of `importer`. A query that has ended meanwhile does not want them.
    #[napi(catch_unwind)]
    pub fn send(&mut self, importer: Option<&mut Importer>) {
        if let Some(reply) = self.0.take() {
            _ = reply.send(Ok(importer.map(Importer::take)));
        }
    }

    /// Fails only what made the call.
    #[napi(catch_unwind)]
    pub fn fail(&mut self, ticket: u32, message: String) {
        if let Some(reply) = self.0.take() {
            _ = reply.send(Err(thrown(ticket, message)));
        }
    }
}

/// It does not keep the process alive: the promise of the query does.
pub fn host(functions: Vec<HostFunction>, answer: &Function<Call, ()>) -> napi::Result<engine::Host> {
    let answer = answer.build_threadsafe_function::<engine::Call>().weak::<true>().build_callback(|context| {
        let engine::Call { function, instance, input, output, reply } = context.value;
        let side = input.as_ref().map_or(0, |(side, _)| *side as u32);
        let input = input.map(|(_, rows)| rows.into());
        Ok(Call { function, instance, input, side, columns: columns(&output), reply: Reply(Some(reply)) })
    })?;
    // This fails only as a worker thread ends, and then its runs are cancelled too.
    let send = move |call| _ = answer.call(call, ThreadsafeFunctionCallMode::NonBlocking);
    Ok(engine::Host::new(functions.into_iter().map(Into::into).collect(), send))
}
