//! Requests for remote files, which the host makes. It answers in its own time, and no worker waits for it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use dunnart_formats::Transport;
use dunnart_vector::{Code, Error, Pending, Result};
use futures::channel::oneshot;

pub enum Transfer {
    Start {
        id: u32,
        request: String,
        body: Vec<u8>,
        answer: Answer,
    },
    /// The answer is no longer wanted.
    Cancel {
        id: u32,
    },
}

/// Gathers the bytes that answer a request.
pub struct Answer {
    bytes: Vec<u8>,
    sender: oneshot::Sender<Result<Vec<u8>>>,
}

impl Answer {
    pub fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn end(self) {
        _ = self.sender.send(Ok(self.bytes));
    }

    /// `code` is the name of one.
    pub fn fail(self, code: &str, reason: String, hint: Option<String>) {
        use Code::{Aborted, AccessDenied, FileNotFound, InvalidArgument, Io, Unsupported};
        let codes = [Aborted, AccessDenied, FileNotFound, InvalidArgument, Unsupported];
        let error = Error::new(codes.into_iter().find(|own| own.name() == code).unwrap_or(Io), reason);
        _ = self.sender.send(Err(hint.into_iter().fold(error, Error::with_hint)));
    }
}

/// The way from one run to its host.
#[derive(Clone)]
pub(crate) struct Transfers(Arc<dyn Fn(Transfer) + Send + Sync>);

impl Transfers {
    pub fn new(send: impl Fn(Transfer) + Send + Sync + 'static) -> Self {
        Self(Arc::new(send))
    }
}

impl Default for Transfers {
    fn default() -> Self {
        Self::new(|transfer| {
            if let Transfer::Start { answer, .. } = transfer {
                answer.fail(Code::Unsupported.name(), "only local files are supported".into(), None);
            }
        })
    }
}

impl fmt::Debug for Transfers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Transfers")
    }
}

impl Transport for Transfers {
    fn send(&self, request: String, body: Vec<u8>, answer_bytes: usize) -> Pending<'static, Vec<u8>> {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let (id, (sender, receiver)) = (NEXT.fetch_add(1, Relaxed), oneshot::channel());
        self.0(Transfer::Start {
            id,
            request,
            body,
            answer: Answer { bytes: Vec::with_capacity(answer_bytes), sender },
        });
        let mut unanswered = Unanswered { id, host: Some(self.clone()) };
        Box::pin(async move {
            let answer = receiver.await;
            unanswered.forget();
            answer.map_err(|_| Error::new(Code::Aborted, "the run has ended"))?
        })
    }
}

/// Cancels a request when it is dropped.
struct Unanswered {
    id: u32,
    host: Option<Transfers>,
}

impl Unanswered {
    fn forget(&mut self) {
        self.host = None;
    }
}

impl Drop for Unanswered {
    fn drop(&mut self) {
        if let Some(host) = &self.host {
            host.0(Transfer::Cancel { id: self.id });
        }
    }
}
