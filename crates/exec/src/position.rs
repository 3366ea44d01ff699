//! Operators that look at the order of rows as they stream past, on all workers. They hold next to nothing.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::{Context, Poll};

use dunnart_expr::{Evaluator, Expr, Program};
use dunnart_kernels::{self as kernels, Lane};
use dunnart_vector::{Batch, Bounds, Code, DataType, Error, Ints, Result, Value, Vector, with_lanes, with_width};
use parking_lot::Mutex;

use crate::execution::Scope;
use crate::pipeline::{Pipeline, Stage};

/// A position is the number of its morsel, above that of its row there.
const ROW_BITS: u32 = 38;

impl Pipeline {
    /// Adds a last column that ascends with the order of the rows.
    pub(crate) fn with_positions(self, scope: &Scope) -> Self {
        self.then(scope, || Positions { morsel: 0, rows: 0, output: None })
    }

    /// Fails if `key` is ever null, or less than in the row before.
    pub(crate) fn check_ascending(self, scope: &Scope, key: &Expr, name: &Arc<str>) -> Result<Self> {
        let program = Program::compile(&[key.clone().ordering_key(), key.clone()], &self.columns)?;
        let (seen, name, ty) = (Arc::<Mutex<Seen>>::default(), Arc::clone(name), key.ty.clone());
        let start = move || Ascending {
            keys: program.start(),
            name: Arc::clone(&name),
            ty: ty.clone(),
            morsel: 0,
            seen: Arc::clone(&seen),
            output: None,
        };
        Ok(self.then(scope, start))
    }
}

/// So many integers from `first` on.
pub(crate) fn counting(first: i64, count: usize) -> Vector {
    let (end, last) = (first + count as i64, first + count.saturating_sub(1) as i64);
    let bounds = Bounds::new(first.into(), last.into());
    with_width!(bounds.width(), T => Ints::new((first..end).map(T::from_i64).collect::<Vec<_>>(), bounds)).into()
}

struct Positions {
    morsel: u64,
    rows: u64,
    output: Option<Batch>,
}

impl Stage for Positions {
    fn begin(&mut self, morsel: u64) {
        (self.morsel, self.rows) = (morsel, 0);
    }

    fn push(&mut self, mut batch: Batch) -> Result<()> {
        let first = (self.morsel << ROW_BITS | self.rows) as i64;
        self.rows += batch.rows as u64;
        if self.rows >> ROW_BITS > 0 || self.morsel >> (63 - ROW_BITS) > 0 {
            return Err(Error::new(Code::LimitExceeded, "there are too many rows to keep track of their order"));
        }
        batch.columns.push(counting(first, batch.rows));
        self.output = Some(batch);
        Ok(())
    }

    fn poll_next(&mut self, _: &mut Context<'_>) -> Poll<Result<Option<Batch>>> {
        Poll::Ready(Ok(self.output.take()))
    }
}

/// A key as it orders, and as it is shown.
type Key = (Value, Value);

/// The first and last key so far of each morsel.
type Seen = BTreeMap<u64, (Key, Key)>;

struct Ascending {
    keys: Evaluator,
    name: Arc<str>,
    ty: DataType,
    morsel: u64,
    seen: Arc<Mutex<Seen>>,
    output: Option<Batch>,
}

impl Ascending {
    fn check(&self, earlier: &Key, later: &Key) -> Result<()> {
        if earlier.0 <= later.0 {
            return Ok(());
        }
        let [earlier, later] =
            [earlier, later].map(|key| Expr::literal(key.1.clone(), self.ty.clone()).display(&|_| String::new()));
        Err(unsorted(&self.name, &format!("{later} comes after {earlier}")))
    }
}

fn unsorted(name: &str, problem: &str) -> Error {
    Error::new(Code::Constraint, format!("the rows were said to be sorted by {name:?}, but {problem}"))
        .with_hint("sort them first")
}

impl Stage for Ascending {
    fn begin(&mut self, morsel: u64) {
        self.morsel = morsel;
    }

    fn push(&mut self, batch: Batch) -> Result<()> {
        let keys = self.keys.run(&batch.columns, batch.rows)?;
        if keys[0].validity().is_some() {
            return Err(unsorted(&self.name, "one has a null key"));
        }
        let key = |row: usize| (keys[0].value(row), keys[1].value(row));
        if !keys[0].order_keys().is_some_and(|keys| with_lanes!(keys, keys => kernels::ascends(keys))) {
            (1..batch.rows).try_for_each(|row| self.check(&key(row - 1), &key(row)))?;
        }
        // Whichever of two neighbouring morsels comes second checks that they meet in order.
        let (first, last, mut seen) = (key(0), key(batch.rows - 1), self.seen.lock());
        seen.range(..=self.morsel).next_back().map_or(Ok(()), |(_, (_, earlier))| self.check(earlier, &first))?;
        seen.range(self.morsel + 1..).next().map_or(Ok(()), |(_, (later, _))| self.check(&last, later))?;
        let first = seen.remove(&self.morsel).map_or(first, |(first, _)| first);
        seen.insert(self.morsel, (first, last));
        self.output = Some(batch);
        Ok(())
    }

    fn poll_next(&mut self, _: &mut Context<'_>) -> Poll<Result<Option<Batch>>> {
        Poll::Ready(Ok(self.output.take()))
    }
}
