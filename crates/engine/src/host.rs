//! Calls from a query to functions of the host. The host answers in its own time, and no worker waits for it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use dunnart_expr::Clock;
use dunnart_frontend::{NamedFunction, Signature, is_built_in, parse_type};
use dunnart_vector::{
    Batch, Budget, Code, DataType, Error, Field, HostFunction, HostInstance, Pending, Result, Vector,
};
use futures::channel::oneshot;

use crate::export::Output;
use crate::import::Imported;

/// The functions that one run may call, and the way to reach them.
pub struct Host {
    functions: Vec<Function>,
    send: Box<dyn Fn(Call) + Send + Sync>,
    last_instance: AtomicU32,
    calls: AtomicU32,
}

pub struct Function {
    pub id: u32,
    pub name: String,
    /// Only a function that SQL can call by its name has these. They are spelt as in SQL.
    pub returns: Option<String>,
    pub parameters: Option<Vec<String>>,
}

pub struct Call {
    pub function: u32,
    /// Calls with one number share their state.
    pub instance: u32,
    /// Which input the rows are from. With none, the call asks for what the function has left to give.
    pub input: Option<(usize, Output)>,
    /// The columns of the answer.
    pub output: Vec<Field>,
    pub reply: Reply,
}

/// Takes the rows that a call gave, if any, or the error by which it failed.
pub type Reply = oneshot::Sender<Result<Option<Imported>>>;

impl Function {
    /// Checks that SQL could call it.
    pub fn named(&self) -> Result<Option<NamedFunction>> {
        let Some(returns) = &self.returns else { return Ok(None) };
        if is_built_in(&self.name) {
            return Err(Error::new(Code::AlreadyExists, format!("{:?} is a built-in function", self.name))
                .with_hint("choose another name"));
        }
        let parameters = self.parameters.as_ref().map(|types| types.iter().map(|ty| parse_type(ty)).collect());
        Ok(Some(NamedFunction { id: self.id, parameters: parameters.transpose()?, returns: parse_type(returns)? }))
    }
}

impl Host {
    /// `send` must not block.
    pub fn new(functions: Vec<Function>, send: impl Fn(Call) + Send + Sync + 'static) -> Self {
        Self { functions, send: Box::new(send), last_instance: AtomicU32::new(0), calls: AtomicU32::new(0) }
    }

    pub(crate) fn named(&self, name: &str) -> Option<NamedFunction> {
        let mut candidates = self.functions.iter().filter(|function| function.name.to_lowercase() == name);
        candidates.find_map(|function| function.named().ok()?)
    }

    pub(crate) fn function(
        self: &Arc<Self>,
        id: u32,
        signature: Signature,
        budget: &Budget,
    ) -> Option<Arc<dyn HostFunction>> {
        Some(Arc::new(self.use_of(id, signature, budget)?))
    }

    /// A function that gives the bytes of a file.
    pub(crate) fn bytes(self: &Arc<Self>, id: u32, budget: &Budget) -> Option<Arc<dyn HostFunction>> {
        let signature = Signature { inputs: Vec::new(), output: vec![Field::new("bytes", DataType::Binary)] };
        Some(Arc::new(Use { has_effects: false, ..self.use_of(id, signature, budget)? }))
    }

    /// Changes whenever a call is made that the user could notice.
    pub(crate) fn calls(&self) -> u32 {
        self.calls.load(Relaxed)
    }

    fn use_of(self: &Arc<Self>, id: u32, signature: Signature, budget: &Budget) -> Option<Use> {
        let name = self.functions.iter().find(|function| function.id == id)?.name.as_str().into();
        Some(Use {
            host: Arc::clone(self),
            id,
            name,
            signature: Arc::new(signature),
            budget: budget.clone(),
            instance: 0,
            has_effects: true,
            clock: Clock::current(),
        })
    }
}

/// One place where a plan calls a function. A copy with a number of its own is an instance.
#[derive(Clone)]
struct Use {
    host: Arc<Host>,
    id: u32,
    name: Arc<str>,
    signature: Arc<Signature>,
    budget: Budget,
    instance: u32,
    has_effects: bool,
    /// That of the binding, in whose time zone its answers are read.
    clock: Clock,
}

impl fmt::Debug for Use {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.name, self.id)
    }
}

impl HostFunction for Use {
    fn name(&self) -> &str {
        &self.name
    }

    fn start(&self) -> Box<dyn HostInstance> {
        Box::new(Self { instance: self.host.last_instance.fetch_add(1, Relaxed), ..self.clone() })
    }
}

impl HostInstance for Use {
    fn call(&mut self, side: usize, batch: Batch) -> Pending<'static, Option<Batch>> {
        Box::pin(self.clone().ask(Some((side, batch))))
    }

    fn finish(&mut self) -> Pending<'static, Option<Batch>> {
        Box::pin(self.clone().ask(None))
    }
}

impl Use {
    async fn ask(self, input: Option<(usize, Batch)>) -> Result<Option<Batch>> {
        let Signature { inputs, output } = &*self.signature;
        let input = match input {
            Some((side, batch)) => Some((side, Output::of(&inputs[side], vec![batch], &self.budget)?)),
            None => None,
        };
        self.host.calls.fetch_add(self.has_effects.into(), Relaxed);
        let (reply, answer) = oneshot::channel();
        (self.host.send)(Call { function: self.id, instance: self.instance, input, output: output.clone(), reply });
        let unanswered = |_| Error::new(Code::Aborted, format!("{} will never give a result", self.name));
        let conform = |rows: Imported| {
            let (_, mut batches) = self.clock.govern(|| rows.conformed(Some(output)))?;
            match batches.len() {
                0 => Ok(Batch::new(output.iter().map(|field| Vector::empty(&field.ty)).collect(), 0)),
                1 => Ok(batches.remove(0)),
                _ => Batch::concat(&batches),
            }
        };
        let batch = answer.await.map_err(unanswered)??.map(conform).transpose();
        batch.map_err(|error| Error::new(error.code, format!("{}: {}", self.name, error.message)))
    }
}
