//! Primitive aggregates that a crate above this one defines.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{PoisonError, RwLock};

use dunnart_vector::Result;

use super::{Accumulator, AggregateCall};
use crate::Expr;

/// As every primitive, it takes one argument and passes over its nulls, and its result is also its partial state.
pub struct Extension {
    pub name: &'static str,
    /// The call, with its argument, settings and type. `None` if the arguments do not suit.
    pub bind: fn(&'static Extension, &[Expr]) -> Option<Result<AggregateCall>>,
    /// For a call that `bind` gave, or for its [merger](AggregateCall::merger).
    pub accumulator: fn(&AggregateCall) -> Box<dyn Accumulator>,
}

static REGISTERED: RwLock<Vec<&'static Extension>> = RwLock::new(Vec::new());

impl Extension {
    /// Makes its name known to every query of the process. Doing so again changes nothing.
    pub fn register(&'static self) {
        let mut all = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
        if !all.contains(&self) {
            all.push(self);
        }
    }

    pub(super) fn all() -> Vec<&'static Self> {
        REGISTERED.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn named(name: &str) -> Option<&'static Self> {
        Self::all().into_iter().find(|extension| extension.name.eq_ignore_ascii_case(name))
    }
}

impl PartialEq for Extension {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Extension {}

impl Hash for Extension {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
