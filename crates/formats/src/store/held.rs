//! The bytes of a stream as one file in memory, for the formats that are read by position.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use dunnart_vector::{Budget, Buffer, Error, Pending, Reservation, Result};

use super::{Entry, Object, Store, Transaction, Version};
use crate::failure::corrupt;
use crate::text::Blocks;

const PURPOSE: &str = "the bytes of a stream";

/// Whatever path is asked for, it is that file's.
#[derive(Clone)]
pub struct HeldStore(Arc<Held>);

struct Held {
    /// Each with the offset of its end.
    blocks: Vec<(u64, Buffer<u8>)>,
    _memory: Reservation,
}

impl HeldStore {
    pub fn of(bytes: Buffer<u8>, budget: &Budget) -> Result<Self> {
        let memory = budget.reserve(PURPOSE, bytes.len())?;
        Ok(Self(Arc::new(Held { blocks: vec![(bytes.len() as u64, bytes)], _memory: memory })))
    }

    pub async fn gather(mut source: Box<dyn Blocks>, budget: &Budget) -> Result<Self> {
        let (mut blocks, mut size, mut memory) = (Vec::new(), 0, budget.reservation(PURPOSE));
        while let Some(block) = source.next().await? {
            memory.grow(block.len())?;
            size += block.len() as u64;
            blocks.push((size, block));
        }
        Ok(Self(Arc::new(Held { blocks, _memory: memory })))
    }
}

impl fmt::Debug for HeldStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("HeldStore")
    }
}

impl Store for HeldStore {
    fn list<'a>(&'a self, path: &'a str, _: &'a str) -> Pending<'a, Vec<Entry>> {
        // The footer of a file this fresh is not kept.
        let size = self.0.blocks.last().map_or(0, |(end, _)| *end);
        let version = Version { size, modified: SystemTime::now(), identity: 0 };
        Box::pin(async move { Ok(vec![Entry { path: path.into(), version, remote: None }]) })
    }

    fn open(&self, _: &Entry) -> Result<Box<dyn Object>> {
        Ok(Box::new(self.clone()))
    }

    fn contents<'a>(&'a self, _: &'a str) -> Pending<'a, Vec<String>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    fn begin(&self, _: &str) -> Result<Box<dyn Transaction>> {
        Err(Error::internal("a stream cannot be written"))
    }
}

impl Object for HeldStore {
    fn read_at(&self, mut offset: u64, mut target: &mut [u8]) -> Result<()> {
        let mut blocks = self.0.blocks[self.0.blocks.partition_point(|(end, _)| *end <= offset)..].iter();
        while !target.is_empty() {
            let (end, block) = blocks.next().ok_or_else(|| corrupt("it is cut short"))?;
            let unread = &block[block.len() - (end - offset) as usize..];
            let (filled, rest) = target.split_at_mut(unread.len().min(target.len()));
            filled.copy_from_slice(&unread[..filled.len()]);
            (offset, target) = (*end, rest);
        }
        Ok(())
    }
}
