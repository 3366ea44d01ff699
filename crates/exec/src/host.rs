//! Operators whose work is done outside the engine. A worker that waits for the host parks, and its thread moves on.
//!
//! Order: that of the input. Memory: one call's input and output for each worker.

use std::sync::Arc;
use std::task::{Context, Poll, ready};

use dunnart_vector::{Batch, Code, Error, HostFunction, HostInstance, Pending, Result};
use parking_lot::Mutex;

use crate::execution::Scope;
use crate::pipeline::{Pipeline, Stage};
use crate::source::Morsels;

impl Pipeline {
    /// Keeps the first `kept` columns, hands over the others, and adds the columns that come back.
    pub(crate) fn host_append(self, scope: &Scope, function: &Arc<dyn HostFunction>, kept: usize) -> Self {
        let function = Arc::clone(function);
        self.call_host(scope, move || {
            let (mut instance, function) = (function.start(), Arc::clone(&function));
            move |mut batch: Batch| -> Call {
                let call = instance.call(0, Batch::new(batch.columns.split_off(kept), batch.rows));
                let function = Arc::clone(&function);
                Box::pin(async move { appended(batch, call.await?, &*function).map(Some) })
            }
        })
    }

    /// Gives whatever the function makes of each batch.
    pub(crate) fn host_transform(self, scope: &Scope, function: &Arc<dyn HostFunction>) -> Self {
        let function = Arc::clone(function);
        self.call_host(scope, move || {
            let mut instance = function.start();
            move |batch| instance.call(0, batch)
        })
    }

    /// Shows one instance of the function all rows of each input in turn, and then asks it for the rest of its own.
    /// That takes a single worker, which costs little: the host has a single thread.
    pub(crate) fn host_stateful(scope: &Scope, function: &dyn HostFunction, inputs: Vec<Pipeline>) -> Self {
        let instance: Arc<Mutex<Box<dyn HostInstance>>> = Arc::new(Mutex::new(function.start()));
        let mut all = Pipeline::empty(Vec::new());
        for (side, input) in inputs.into_iter().enumerate() {
            let instance = Arc::clone(&instance);
            all = all.chain(input.on_one_worker().call_host(scope, move || {
                let instance = Arc::clone(&instance);
                move |batch| instance.lock().call(side, batch)
            }));
        }
        let cue = Morsels::new(scope, 1, 1, |_| Ok(Batch::new(Vec::new(), 1)));
        let own = scope.clone();
        all.chain(Pipeline::new(scope, cue, Vec::new()).then(scope, move || {
            let instance = Arc::clone(&instance);
            Caller { repeats: true, ..Caller::new(&own, move |_| instance.lock().finish()) }
        }))
    }

    fn call_host<F>(self, scope: &Scope, start: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: FnMut(Batch) -> Call + Send + 'static,
    {
        let own = scope.clone();
        self.gather(scope, scope.batch_rows() / 2).then(scope, move || Caller::new(&own, start()))
    }
}

fn appended(mut kept: Batch, added: Option<Batch>, function: &dyn HostFunction) -> Result<Batch> {
    let added = added.unwrap_or_else(|| Batch::new(Vec::new(), 0));
    if added.rows != kept.rows {
        let message = format!("the function {} gave {} values for {} rows", function.name(), added.rows, kept.rows);
        return Err(Error::new(Code::InvalidArgument, message).with_hint("return one value for each row"));
    }
    kept.columns.extend(added.columns);
    Ok(kept)
}

type Call = Pending<'static, Option<Batch>>;

/// Makes a call for each batch, and gives out its answer in batches of the usual size.
struct Caller<F> {
    scope: Scope,
    call: F,
    /// Whether to call again after each answer, until there is none.
    repeats: bool,
    state: State,
}

enum State {
    Idle,
    Waiting(Call),
    /// What is left of an answer.
    Giving(Batch),
}

impl<F: FnMut(Batch) -> Call + Send> Caller<F> {
    fn new(scope: &Scope, call: F) -> Self {
        Self { scope: scope.clone(), call, repeats: false, state: State::Idle }
    }
}

impl<F: FnMut(Batch) -> Call + Send> Stage for Caller<F> {
    fn push(&mut self, batch: Batch) -> Result<()> {
        self.scope.execution.check()?;
        let (execution, call) = (Arc::clone(&self.scope.execution), (self.call)(batch));
        self.state = State::Waiting(Box::pin(async move { execution.unless_cancelled(call).await }));
        Ok(())
    }

    fn poll_next(&mut self, context: &mut Context<'_>) -> Poll<Result<Option<Batch>>> {
        if let State::Giving(Batch { rows: 0, .. }) = self.state {
            self.state = State::Idle;
            if self.repeats {
                self.push(Batch::new(Vec::new(), 0))?;
            }
        }
        if let State::Waiting(call) = &mut self.state {
            self.state = ready!(call.as_mut().poll(context))?.map_or(State::Idle, State::Giving);
        }
        let State::Giving(rest) = &mut self.state else { return Poll::Ready(Ok(None)) };
        let rows = rest.rows.min(self.scope.batch_rows());
        let batch = rest.slice(0..rows);
        *rest = rest.slice(rows..rest.rows);
        Poll::Ready(Ok(Some(batch)))
    }
}
