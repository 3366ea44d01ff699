//! What is asked of the host. lib/storage/protocol.ts is the other side.

use std::fmt::Debug;

use dunnart_vector::{Error, Pending, Result, shown_path};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::RemoteStore;

pub trait Transport: Debug + Send + Sync {
    /// Sends the JSON of a request at once. Dropping the answer, which should have `answer_bytes`, cancels it.
    fn send(&self, request: String, body: Vec<u8>, answer_bytes: usize) -> Pending<'static, Vec<u8>>;
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "camelCase")]
pub enum Request<'a> {
    /// Gives what is [`Found`] at a URL, or null.
    Find {
        url: &'a str,
    },
    /// Gives all that is [`Found`] to start with `url`. Unless it is `deep`, that has no further slash.
    List {
        url: &'a str,
        deep: bool,
    },
    /// Gives bytes, of the version that was found.
    Read {
        file: u32,
        start: u64,
        end: u64,
    },
    /// Gives the URLs within a folder that is about to be written.
    Contents {
        url: &'a str,
    },
    /// The body is a part of a file. Parts count from one.
    Part {
        transaction: u32,
        url: &'a str,
        number: u32,
    },
    Commit {
        transaction: u32,
        remove: &'a [String],
    },
    /// Gives the receipt by which another host can `Adopt` the uploads.
    HandOver {
        transaction: u32,
    },
    Adopt {
        transaction: u32,
        receipt: &'a str,
    },
    Abort {
        transaction: u32,
    },
}

#[derive(Deserialize)]
pub struct Found {
    pub file: u32,
    /// What follows the URL that was asked for.
    pub name: String,
    pub size: u64,
    /// In milliseconds since 1970.
    pub modified: u64,
    pub tag: String,
}

impl RemoteStore {
    /// An error says that we cannot `verb` the `url`. The host gives only the reason, so it cannot let a secret out.
    pub(super) fn send(
        &self,
        verb: &'static str,
        url: &str,
        request: &Request,
        body: Vec<u8>,
    ) -> Pending<'static, Vec<u8>> {
        let bytes = if let Request::Read { start, end, .. } = request { end - start } else { 0 };
        let json = serde_json::to_string(request).expect("a request is plain data");
        let (answer, path) = (self.transport.send(json, body, bytes as usize), shown_path(url));
        let named =
            move |error: Error| error.reworded(format!("cannot {verb} {path:?}: {}", error.message)).in_file(path);
        Box::pin(async move { answer.await.map_err(named) })
    }

    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        verb: &'static str,
        url: &str,
        request: &Request<'_>,
    ) -> Result<T> {
        let answer = self.send(verb, url, request, Vec::new()).await?;
        serde_json::from_slice(&answer).map_err(|cause| Error::internal(format!("the host gave a bad answer: {cause}")))
    }
}
