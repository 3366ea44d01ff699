//! How long a table keeps the rows that arrive, and the conversions from one way to another.

use dunnart_vector::{Batch, Code, Error, Pending, Result};

use crate::operator::{Operator, Turn};
use crate::rows::{Rows, Update, no_values};
use crate::{Kind, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retention {
    All,
    /// Those of the present cycle.
    Blink,
    /// The last so many.
    Ring(usize),
}

impl Retention {
    pub(super) fn kind(self) -> Result<Kind> {
        match self {
            Self::All => Ok(Kind::AppendOnly),
            Self::Blink => Ok(Kind::Blink),
            Self::Ring(0) => Err(Error::new(Code::InvalidArgument, "a ring table needs room for at least one row")),
            Self::Ring(_) => Ok(Kind::General),
        }
    }
}

/// Numbers the rows that arrive, and lets go of old ones.
pub(super) struct Keeper {
    retention: Retention,
    next: u64,
}

impl Keeper {
    pub fn new(retention: Retention) -> Self {
        Self { retention, next: 0 }
    }

    pub fn admit(&mut self, turn: &Turn, arrived: Batch) -> Result<Update> {
        let own = turn.own();
        let (leaving, skipped) = match self.retention {
            Retention::All => (0, 0),
            Retention::Blink => (own.len(), 0),
            Retention::Ring(room) => {
                ((own.len() + arrived.rows).saturating_sub(room), arrived.rows.saturating_sub(room))
            }
        };
        if self.retention == Retention::Blink && arrived.rows > 0 {
            turn.ask_for_next();
        }
        let added = Rows::numbered(self.next, arrived.slice(skipped..arrived.rows));
        self.next += added.len() as u64;
        Ok(Update::new(own.rows(own.places(0..leaving))?, added))
    }
}

impl Table {
    /// Keeps every row that this blink table ever has.
    pub fn blink_to_append_only(&self) -> Result<Table> {
        if self.kind() != Kind::Blink {
            return Err(Error::new(Code::InvalidArgument, "blinkToAppendOnly needs a blink table"));
        }
        self.retaining(Retention::All, true)
    }

    /// Has the rows that this table gains, for one cycle each. It starts with those that are there.
    pub fn add_only_to_blink(&self) -> Result<Table> {
        if !matches!(self.kind(), Kind::AppendOnly | Kind::AddOnly) {
            return Err(Error::new(Code::InvalidArgument, "addOnlyToBlink needs a live table that only gains rows"));
        }
        self.retaining(Retention::Blink, true)
    }

    /// The same rows, but aggregates over them cover the present cycle only.
    pub fn remove_blink(&self) -> Result<Table> {
        if self.kind() != Kind::Blink {
            return Ok(self.clone());
        }
        self.project_as(self.fields().to_vec(), (0..self.fields().len()).collect(), Kind::General)
    }

    /// The last `capacity` rows that were added to this table, whether it still has them or not. With `initialize`
    /// those that are there count. It fails if a row is modified.
    pub fn ring(&self, capacity: usize, initialize: bool) -> Result<Table> {
        self.retaining(Retention::Ring(capacity), initialize)
    }

    pub(super) fn retaining(&self, retention: Retention, initialize: bool) -> Result<Table> {
        self.then(self.fields().to_vec(), retention.kind()?, move |_| Retain {
            keeper: Keeper::new(retention),
            initialize,
        })
    }
}

struct Retain {
    keeper: Keeper,
    initialize: bool,
}

impl Retain {
    fn arrived(&self, turn: &Turn) -> Result<Batch> {
        if !turn.is_first {
            let input = turn.input(0)?;
            if !input.modified.is_empty() {
                return Err(Error::new(Code::InvalidArgument, "a ring table cannot follow rows that are modified")
                    .with_hint("use tail() for the last rows of a table that changes"));
            }
            return Ok(input.added.values.clone());
        }
        let parent = turn.parent(0)?;
        let first = match self.keeper.retention {
            _ if !self.initialize => return Ok(no_values()),
            Retention::Ring(capacity) => parent.len().saturating_sub(capacity),
            Retention::All | Retention::Blink => 0,
        };
        Ok(parent.rows(parent.places(first..parent.len()))?.values)
    }
}

impl Operator for Retain {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            let arrived = self.arrived(turn)?;
            self.keeper.admit(turn, arrived)
        })
    }
}
