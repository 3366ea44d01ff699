//! Stacks constituents in the order of their keys. A row's key is that of its constituent's row in the table of keys,
//! and then its own, so a row that others displace is not touched. Nor is a constituent that did not change.

use std::borrow::Cow;

use dunnart_vector::{Pending, Result};
use foldhash::HashMap;

use super::{Likeness, Partitioned, ids};
use crate::graph::Port;
use crate::operator::{Operator, Turn};
use crate::rows::{RowKeys, Rows, Update, joined};
use crate::store::Place;
use crate::{Kind, Table};

impl Table {
    /// The tables one after another. They must have the same columns.
    pub fn merge(tables: &[Table]) -> Result<Table> {
        Partitioned::from_tables(tables)?.merge()
    }
}

impl Partitioned {
    pub fn merge(&self) -> Result<Table> {
        let kind = match self.likeness.kind {
            _ if !self.table.kind().only_grows() => Kind::General,
            Kind::Static | Kind::AppendOnly => Kind::AddOnly,
            kind => kind,
        };
        let (column, likeness) = (self.column, self.likeness.clone());
        self.table.then(likeness.fields.to_vec(), kind, move |_| {
            let (members, ports, last_port) = Default::default();
            Merge { column, likeness: likeness.clone(), members, ports, last_port }
        })
    }
}

/// The table of keys is at port zero.
struct Merge {
    column: usize,
    likeness: Likeness,
    members: HashMap<Port, Member>,
    /// By their prefixes.
    ports: HashMap<Vec<u8>, Port>,
    last_port: Port,
}

struct Member {
    table: Table,
    prefix: Vec<u8>,
}

/// What happened under one prefix.
struct Part<'a> {
    prefix: &'a [u8],
    /// Whether the keys of the update have the prefix already.
    is_prefixed: bool,
    update: Cow<'a, Update>,
}

impl Merge {
    /// Gives the ports of the new members.
    fn admit(&mut self, turn: &Turn, keys: &Rows) -> Result<Vec<Port>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let prefixes = keys.keys.to_strings()?;
        let admit = |(id, prefix): (u64, &[u8])| {
            let table = self.likeness.find(&turn.parents[0], id)?;
            self.last_port += 1;
            table.node.subscribe(turn.node, self.last_port);
            self.ports.insert(prefix.to_vec(), self.last_port);
            self.members.insert(self.last_port, Member { table, prefix: prefix.to_vec() });
            Ok(self.last_port)
        };
        ids(&keys.values.columns[self.column])?.into_iter().zip(prefixes.iter()).map(admit).collect()
    }

    /// Gives the prefixes of the members that left.
    fn dismiss(&mut self, turn: &Turn, keys: &Rows) -> Result<Vec<Vec<u8>>> {
        let dismiss = |prefix: &[u8]| {
            let port = self.ports.remove(prefix)?;
            let member = self.members.remove(&port)?;
            member.table.node.unsubscribe(turn.node, port);
            Some(member.prefix)
        };
        Ok(keys.keys.to_strings()?.iter().filter_map(dismiss).collect())
    }

    /// The rows go straight into the table, as nothing reads it yet, and so the long stretches are not copied.
    fn fill(&self, turn: &Turn, ports: &[Port]) -> Result<()> {
        let mut own = turn.node.store.write();
        for Member { table, prefix } in ports.iter().map(|port| &self.members[port]) {
            let store = table.node.rows()?;
            for rows in store.parts(Place::START..store.end())? {
                let first = own.len() as u64;
                let keys = if turn.is_static() {
                    RowKeys::run(first, rows.len())
                } else {
                    RowKeys::stacked(&[(prefix, &rows.keys)])?
                };
                own.insert(&Rows::new(keys, rows.values))?;
            }
        }
        Ok(())
    }

    fn update(&mut self, turn: &Turn) -> Result<Update> {
        let keys = turn.input(0)?;
        let keys = keys.moving(&[self.column])?;
        let (left, came) = (self.dismiss(turn, &keys.removed)?, self.admit(turn, &keys.added)?);
        if turn.is_first {
            return self.fill(turn, &came).map(|()| Update::default());
        }
        let mut parts = Vec::new();
        for prefix in &left {
            let own = turn.own();
            let update = Cow::Owned(Update::new(own.rows(own.under(prefix))?, Rows::default()));
            parts.push(Part { prefix, is_prefixed: true, update });
        }
        for Member { table, prefix } in came.iter().map(|port| &self.members[port]) {
            parts.push(Part {
                prefix,
                is_prefixed: false,
                update: Cow::Owned(Update::adding(table.node.rows()?.all()?)),
            });
        }
        parts.extend(turn.inbox.iter().filter_map(|(port, update)| {
            Some(Part { prefix: &self.members.get(port)?.prefix, is_prefixed: false, update: Cow::Borrowed(&**update) })
        }));
        parts.sort_unstable_by_key(|part| part.prefix);
        let stacked = |rows: fn(&Update) -> &Rows| {
            let each =
                parts.iter().map(|part| (if part.is_prefixed { &[][..] } else { part.prefix }, rows(&part.update)));
            Rows::stacked(&each.filter(|(_, rows)| !rows.is_empty()).collect::<Vec<_>>())
        };
        let columns = (0..turn.node.shape.fields.len()).map(|at| parts.iter().any(|part| part.update.modifies([at])));
        let previous = joined(parts.iter().map(|part| &part.update.previous))?;
        let update = Update::new(stacked(|update| &update.removed)?, stacked(|update| &update.added)?);
        Ok(update.modifying(stacked(|update| &update.modified)?, previous, columns.collect()))
    }
}

impl Operator for Merge {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move { self.update(turn) })
    }

    fn bytes(&self) -> usize {
        self.members.capacity() * 4 * size_of::<Member>()
    }
}
