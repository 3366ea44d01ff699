//! The checks of a proxy. Each is a table of the keys that offend, and a guard that fails as soon as that has a row.

use std::sync::Arc;

use dunnart_expr::{Comparison, Expr};
use dunnart_vector::{Code, DataType, Error, Pending, Result, Value};

use super::Partitioned;
use crate::compute::column;
use crate::operator::{Operator, Turn};
use crate::rows::Update;
use crate::{Aggregate, Kind, Reduction, Step, Table};

const MOST_KEYS_SHOWN: usize = 10;

/// What must hold of two partitioned tables that are paired, in every cycle.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    /// That each key is on both sides.
    pub matching_keys: bool,
    /// That on each side, no values of these columns of the constituents are in two of them. No columns, no check.
    pub join_keys: Option<Vec<(usize, usize)>>,
}

impl Checks {
    /// `on` pairs the key columns.
    pub(super) fn guards(&self, left: &Partitioned, right: &Partitioned, on: &[(usize, usize)]) -> Result<Vec<Table>> {
        let flipped = |pairs: &[(usize, usize)]| pairs.iter().map(|&(a, b)| (b, a)).collect::<Vec<_>>();
        let mut guards = Vec::new();
        for (name, own, other, on) in [("left", left, right, on.to_vec()), ("right", right, left, flipped(on))] {
            if self.matching_keys {
                let alone = own.table.where_in(&other.table, &on, true)?.project(own.keys.to_vec())?;
                let problem = format!("these partition keys are only on the {name} side");
                guards.push(guard(&alone, problem, "`requireMatchingKeys: false` drops such keys")?);
            }
            if let Some(join_keys) = self.join_keys.as_ref().filter(|keys| !keys.is_empty()) {
                let columns: Vec<usize> = join_keys.iter().map(|&(a, b)| if name == "left" { a } else { b }).collect();
                let problem = format!("these join keys are in several constituents of the {name} side");
                let remedy = "`sanityCheckJoins: false` allows this, and misses the matches across constituents";
                guards.push(guard(&in_several(own, columns)?, problem, remedy)?);
            }
        }
        Ok(guards)
    }
}

/// The values of `columns` that more than one constituent has.
fn in_several(of: &Partitioned, mut columns: Vec<usize>) -> Result<Table> {
    columns.sort_unstable();
    columns.dedup();
    let (stand_in, keys) = (of.stand_in(), (0..columns.len()).collect::<Vec<_>>());
    let distinct = of.transform(&stand_in, &stand_in.remove_blink()?.aggregate(&columns, &[])?)?.merge()?;
    let counted = distinct.aggregate(&keys, &[Aggregate { name: "\0".into(), reduction: Reduction::Count }])?;
    let one = Expr::literal(Value::Int(1), DataType::Int64);
    let is_shared = Expr::compare(Comparison::Gt, column(counted.fields(), keys.len()), one)?;
    counted.filter(vec![Step::Expr(is_shared)])?.project(keys)
}

fn guard(offenders: &Table, problem: String, remedy: &'static str) -> Result<Table> {
    let guard = Guard { problem: problem.into(), remedy };
    offenders.then(Vec::new(), Kind::General, move |_| guard.clone())
}

#[derive(Clone)]
struct Guard {
    problem: Arc<str>,
    remedy: &'static str,
}

impl Guard {
    fn check(&self, turn: &Turn) -> Result<Update> {
        let (store, fields) = (turn.parent(0)?, turn.parents[0].fields());
        if store.is_empty() {
            return Ok(Update::default());
        }
        let shown = store.rows(store.places(0..MOST_KEYS_SHOWN))?.values;
        let key = |row| {
            let values = shown
                .columns
                .iter()
                .zip(fields)
                .map(|(column, field)| column.value(row).display(&field.ty).to_string());
            format!("({})", values.collect::<Vec<_>>().join(", "))
        };
        let more = Some(store.len() - shown.rows).filter(|&more| more > 0).map(|more| format!("and {more} more"));
        let keys = (0..shown.rows).map(key).chain(more).collect::<Vec<_>>().join(", ");
        Err(Error::new(Code::Constraint, format!("{}: {keys}; {}", self.problem, self.remedy)))
    }
}

impl Operator for Guard {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move { self.check(turn) })
    }
}
