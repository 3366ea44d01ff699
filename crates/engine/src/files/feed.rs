//! The bytes of a stream of the host's.

use std::sync::Arc;

use dunnart_formats::{Blocks, Feed, Purpose};
use dunnart_frontend::FeedIds;
use dunnart_vector::{Budget, Buffer, Error, HostFunction, HostInstance, Pending, Result};

use crate::Run;

#[derive(Debug)]
pub(super) struct HostFeed {
    peek: Arc<dyn HostFunction>,
    read: Arc<dyn HostFunction>,
}

impl HostFeed {
    pub fn new(ids: FeedIds, run: &Run, budget: &Budget) -> Result<Self> {
        let function = |id| {
            let function = run.host().and_then(|host| host.bytes(id, budget));
            function.ok_or_else(|| Error::internal(format!("stream {id} did not come with its plan")))
        };
        Ok(Self { peek: function(ids.peek)?, read: function(ids.read)? })
    }
}

impl Feed for HostFeed {
    fn start(&self, purpose: Purpose) -> Box<dyn Blocks> {
        Box::new(HostBlocks(if purpose == Purpose::Peek { &self.peek } else { &self.read }.start()))
    }
}

/// Each answer is one binary value.
struct HostBlocks(Box<dyn HostInstance>);

impl Blocks for HostBlocks {
    fn next(&mut self) -> Pending<'_, Option<Buffer<u8>>> {
        Box::pin(async {
            let strings = self.0.finish().await?.map(|batch| batch.columns[0].strings());
            Ok(strings.map(|strings| strings.bytes.sliced(strings.spans.get(0))))
        })
    }
}
