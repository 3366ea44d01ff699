//! The memory budget that all queries and stored tables of a context share.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::{Code, Error, Result};

#[derive(Clone, Debug)]
pub struct Budget(Arc<Account>);

#[derive(Debug)]
struct Account {
    limit: AtomicUsize,
    used: AtomicUsize,
    /// What operators are about to reserve.
    expected: AtomicUsize,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self(Arc::new(Account { limit: limit.into(), used: AtomicUsize::new(0), expected: AtomicUsize::new(0) }))
    }

    pub fn unlimited() -> Self {
        Self::new(usize::MAX / 2)
    }

    pub fn limit(&self) -> usize {
        self.0.limit.load(Relaxed)
    }

    /// What is already reserved stays so.
    pub fn set_limit(&self, limit: usize) {
        self.0.limit.store(limit, Relaxed);
    }

    pub fn used(&self) -> usize {
        self.0.used.load(Relaxed)
    }

    /// How much an operator that can spill may hold in all, when it already has `held`. It leaves half of what there is
    /// to those that come after it, and an eighth of the limit to those that cannot spill, such as scans.
    pub fn share(&self, held: usize) -> usize {
        let taken = self.used() + self.0.expected.load(Relaxed);
        let available = self.limit().saturating_sub(taken.saturating_sub(held));
        (available.saturating_sub(self.limit() / 8) / 2).max(available / 8)
    }

    /// An empty reservation. `purpose` completes "out of memory for ...".
    pub fn reservation(&self, purpose: &'static str) -> Reservation {
        Reservation { budget: self.clone(), purpose, bytes: 0, expected: 0 }
    }

    pub fn reserve(&self, purpose: &'static str, bytes: usize) -> Result<Reservation> {
        let mut reservation = self.reservation(purpose);
        reservation.grow(bytes)?;
        Ok(reservation)
    }
}

/// Bytes taken from a [`Budget`], and given back on drop.
#[derive(Debug)]
pub struct Reservation {
    budget: Budget,
    purpose: &'static str,
    bytes: usize,
    expected: usize,
}

impl Reservation {
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn purpose(&self) -> &'static str {
        self.purpose
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        let (limit, used) = (self.budget.limit(), &self.budget.0.used);
        let take = |used: usize| used.checked_add(bytes).filter(|&total| total <= limit);
        if let Err(used) = used.fetch_update(Relaxed, Relaxed, take) {
            let megabytes = |bytes: usize| bytes as f64 / 1e6;
            let message = format!(
                "out of memory for {}: it needs {:.1} MB more, and {:.1} of {:.1} MB are in use",
                self.purpose,
                megabytes(bytes),
                megabytes(used),
                megabytes(limit),
            );
            return Err(Error::new(Code::OutOfMemory, message).with_hint("raise `memoryLimit`, or read fewer columns"));
        }
        self.bytes += bytes;
        Ok(())
    }

    pub fn resize(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.bytes {
            return self.grow(bytes - self.bytes);
        }
        if bytes < self.bytes {
            self.budget.0.used.fetch_sub(self.bytes - bytes, Relaxed);
            self.bytes = bytes;
        }
        Ok(())
    }

    /// Keeps so many more bytes out of the [share](Budget::share) of others, as its owner is about to reserve them.
    pub fn expect(&mut self, bytes: usize) {
        self.budget.0.expected.fetch_add(bytes.wrapping_sub(self.expected), Relaxed);
        self.expected = bytes;
    }

    /// Takes over the bytes of another reservation from the same budget.
    pub fn absorb(&mut self, mut other: Reservation) {
        self.bytes += std::mem::take(&mut other.bytes);
        self.expected += std::mem::take(&mut other.expected);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.0.used.fetch_sub(self.bytes, Relaxed);
        self.expect(0);
    }
}
