//! A table that gains a row for each period that passes.

use dunnart_vector::{Batch, Bounds, Code, DataType, Error, Field, Ints, Pending, Result};

use super::Retention;
use super::retention::Keeper;
use crate::operator::{Operator, Turn};
use crate::rows::{Update, check_row_count, no_values};
use crate::{Graph, Table};

impl Graph {
    /// Row `j` holds `start + j * period`, in nanoseconds, and is added by the first cycle that is not before that.
    /// With no start, it is the time of the first cycle, rounded down to a multiple of the period.
    pub fn time_table(&self, period: i64, start: Option<i64>, blink: bool) -> Result<Table> {
        if period <= 0 {
            return Err(Error::new(Code::InvalidArgument, "the period of a time table must be positive"));
        }
        let retention = if blink { Retention::Blink } else { Retention::All };
        let ticker = move |_: &_| Ticker { period, next: start.map(i128::from), keeper: Keeper::new(retention) };
        self.source(vec![Field::new("Timestamp", DataType::TimestampNs)], retention.kind()?, ticker)
    }
}

struct Ticker {
    period: i64,
    next: Option<i128>,
    keeper: Keeper,
}

impl Ticker {
    fn times_due(&mut self, turn: &Turn) -> Result<Batch> {
        let (now, period) = (i128::from(turn.cycle().now), i128::from(self.period));
        let first = *self.next.get_or_insert(now - now.rem_euclid(period));
        if now < first {
            return Ok(no_values());
        }
        let rows = usize::try_from((now - first) / period + 1).unwrap_or(usize::MAX);
        check_row_count(rows)
            .map_err(|error| error.with_hint("give the time table a later start or a longer period"))?;
        let _memory = turn.settings().budget.reserve("a time table", rows * size_of::<i64>())?;
        let times: Vec<i64> = (0..rows as i128).map(|row| (first + row * period) as i64).collect();
        self.next = Some(first + rows as i128 * period);
        Ok(Batch::new(vec![Ints::new(times, Bounds::new(first, now)).into()], rows))
    }
}

impl Operator for Ticker {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            turn.ask_for_next();
            let times = if turn.is_first { no_values() } else { self.times_due(turn)? };
            self.keeper.admit(turn, times)
        })
    }
}
