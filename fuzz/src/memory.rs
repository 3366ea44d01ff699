//! A store of one file, in memory.

use std::sync::Arc;
use std::time::SystemTime;

use dunnart_formats::{Entry, Object, Store, Transaction, Version};
use dunnart_vector::{Code, Error, Pending, Result};

pub const NAME: &str = "fuzzed.file";

#[derive(Clone, Debug)]
pub struct Memory(Arc<[u8]>);

impl Memory {
    pub fn store(bytes: &[u8]) -> Arc<dyn Store> {
        Arc::new(Self(bytes.into()))
    }
}

impl Store for Memory {
    fn list<'a>(&'a self, _: &'a str, _: &'a str) -> Pending<'a, Vec<Entry>> {
        // The footer of a file this fresh is not kept.
        let version = Version { size: self.0.len() as u64, modified: SystemTime::now(), identity: 0 };
        Box::pin(async move { Ok(vec![Entry { path: NAME.into(), version, remote: None }]) })
    }

    fn open(&self, _: &Entry) -> Result<Box<dyn Object>> {
        Ok(Box::new(self.clone()))
    }

    fn contents<'a>(&'a self, _: &'a str) -> Pending<'a, Vec<String>> {
        Box::pin(async { Ok(vec![NAME.into()]) })
    }

    fn begin(&self, _: &str) -> Result<Box<dyn Transaction>> {
        Err(Error::new(Code::Unsupported, "the store can only be read"))
    }
}

impl Object for Memory {
    fn read_at(&self, offset: u64, target: &mut [u8]) -> Result<()> {
        let bytes = self.0.get(offset as usize..).and_then(|rest| rest.get(..target.len()));
        target
            .copy_from_slice(bytes.ok_or_else(|| Error::new(Code::Io, format!("{NAME} ends too soon")).in_file(NAME))?);
        Ok(())
    }
}
