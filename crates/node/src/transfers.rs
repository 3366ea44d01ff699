//! Requests for remote files, from the engine's workers to JavaScript.

use dunnart_engine as engine;
use napi::bindgen_prelude::{Buffer, Function};
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;

#[napi(object, object_from_js = false)]
pub struct Transfer {
    pub id: u32,
    /// With none, it cancels the transfer that has the same `id`.
    pub start: Option<TransferStart>,
}

#[napi(object, object_from_js = false)]
pub struct TransferStart {
    /// As JSON.
    pub request: String,
    #[napi(ts_type = "Uint8Array")]
    pub body: Option<Buffer>,
    pub answer: Answer,
}

#[napi]
pub struct Answer(Option<engine::Answer>);

#[napi]
impl Answer {
    #[napi(catch_unwind)]
    pub fn write(&mut self, bytes: &[u8]) {
        self.0.iter_mut().for_each(|answer| answer.write(bytes));
    }

    #[napi(catch_unwind)]
    pub fn end(&mut self) {
        self.0.take().into_iter().for_each(engine::Answer::end);
    }

    #[napi(catch_unwind)]
    pub fn fail(&mut self, code: String, reason: String, hint: Option<String>) {
        if let Some(answer) = self.0.take() {
            answer.fail(&code, reason, hint);
        }
    }
}

/// It does not keep the process alive: the promise of the query does.
pub fn sender(transfer: &Function<Transfer, ()>) -> napi::Result<impl Fn(engine::Transfer) + Send + Sync + use<>> {
    let transfer =
        transfer.build_threadsafe_function::<engine::Transfer>().weak::<true>().build_callback(|context| {
            Ok(match context.value {
                engine::Transfer::Start { id, request, body, answer } => {
                    let body = (!body.is_empty()).then(|| body.into());
                    Transfer { id, start: Some(TransferStart { request, body, answer: Answer(Some(answer)) }) }
                }
                engine::Transfer::Cancel { id } => Transfer { id, start: None },
            })
        })?;
    Ok(move |message| _ = transfer.call(message, ThreadsafeFunctionCallMode::NonBlocking))
}
