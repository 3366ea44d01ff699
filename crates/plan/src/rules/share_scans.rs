//! Decodes a file once where several scans of it are all joined to the keys of one well-filtered table.
//!
//! ```text
//!                                          Share $1: Scan p where (keeps few rows)
//! Join inner on [k = k#2]                  Share $2: Join semi of Scan t and Read $1
//!   Scan t                                 Join inner on [k = k#2]
//!   Join inner on [k#2 = p.k]        =>      Read $2
//!     Aggregate by [k#2]                     Join inner on [k#2 = p.k]
//!       Scan t                                 Aggregate by [k#2]
//!     Scan p where (keeps few rows)              Read $2
//!                                              Read $1
//! ```
//!
//! The keys filter each scan anyway, but every page is still decompressed.
//!
//! A scan with a filter of its own stays apart, as the filter may spare it files and cells that cannot be read. Keys
//! that are drawn at random are not shared, since a recursion draws them again in each round. The keys of other joins
//! do not reach into a shared subplan, so scans also stay apart where those look able to skip blocks.

use std::collections::BTreeMap;
use std::sync::Arc;

use dunnart_expr::{ColumnId, Comparison, Expr};
use dunnart_vector::Table;

use crate::estimate::Estimate;
use crate::exprs::{ColumnSet, compare, equality_is_identity};
use crate::{Column, ColumnIds, Join, JoinKind, Plan, Query, Scan};

/// The greatest share of a table's keys whose rows are worth holding.
const MOST_HELD: f64 = 0.02;

/// So many blocks are looked at to tell whether a column could be used to skip some.
const BLOCKS_COMPARED: usize = 8;

/// Scans by their key columns: `readers` of one table, which need only rows that have a key of `source`.
struct Sharing {
    source: Column,
    readers: Vec<ColumnId>,
    held: f64,
}

pub fn apply(query: &mut Query) {
    let (mut added, given) = (Vec::new(), query.shared.len());
    for root in query.shared.iter_mut().chain([&mut query.plan]) {
        while let Some(sharing) = most_selective(root) {
            added.extend(share(root, &sharing, given + added.len(), &mut query.ids));
        }
    }
    if !added.is_empty() {
        query.shared.extend(added);
        query.order_shared();
    }
}

fn most_selective(root: &Plan) -> Option<Sharing> {
    let scans: Vec<&Scan> = root.scans().collect();
    let is_repeated = |scan: &Scan| scans.iter().filter(|other| Arc::ptr_eq(&scan.table, &other.table)).count() > 1;
    if !scans.iter().any(|scan| scan.table.is_encoded() && is_repeated(scan)) {
        return None;
    }
    let joins = root.walk().filter_map(|node| if let Plan::Join(join) = node { Some(join) } else { None });
    let joined: ColumnSet = joins.flat_map(|join| equal_ids(join)).map(|(id, _)| id).collect();
    let mut found = Vec::new();
    let has_fixed_filter = |scan: &Scan| !scan.predicate.is_empty() && !scan.predicate.iter().any(Expr::is_volatile);
    for source in scans.iter().filter(|scan| has_fixed_filter(scan)) {
        for (key, _) in source.columns.iter().filter(|(column, _)| joined.contains(&column.id)) {
            let mut reached = Vec::new();
            confined(root, key.id, &mut reached);
            let alike = |a: &Reader, b: &Reader| a.place() == b.place();
            reached.sort_by_key(Reader::place);
            for readers in reached.chunk_by(alike).filter(|readers| readers.len() > 1) {
                if readers[0].scan.table.is_encoded() && !readers.iter().any(Reader::may_skip_otherwise) {
                    let held = held_share(source, key.id, &readers[0]);
                    found.push(Sharing { source: key.clone(), readers: readers.iter().map(|r| r.key).collect(), held });
                }
            }
        }
    }
    let order = |a: &Sharing, b: &Sharing| a.held.total_cmp(&b.held).then(a.readers.cmp(&b.readers));
    found.into_iter().filter(|sharing| sharing.held <= MOST_HELD).min_by(order)
}

/// A scan, with a column of it and that column's position in the table.
struct Reader<'a> {
    scan: &'a Scan,
    key: ColumnId,
    position: usize,
}

impl Reader<'_> {
    fn place(&self) -> (*const (), usize) {
        (Arc::as_ptr(&self.scan.table).cast(), self.position)
    }

    fn may_skip_otherwise(&self) -> bool {
        self.scan.columns.iter().any(|&(_, at)| at != self.position && may_skip_by(&*self.scan.table, at))
    }
}

fn may_skip_by(table: &dyn Table, column: usize) -> bool {
    let blocks = (0..table.block_count()).step_by(table.block_count().div_ceil(BLOCKS_COMPARED).max(1));
    let (starts, ends): (Vec<_>, Vec<_>) = blocks.filter_map(|block| table.zone(block, column)?.bounds).unzip();
    starts.iter().max() > ends.iter().min()
}

fn held_share(source: &Scan, key: ColumnId, reader: &Reader) -> f64 {
    let estimate = |scan: &Scan| Estimate::of(&scan.clone().into(), Vec::new(), &[]);
    let (keys, rows) = (estimate(source).columns[&key], estimate(reader.scan).columns[&reader.key]);
    keys.distinct / keys.domain.min(rows.domain)
}

/// The pairs of columns that hold the very same value in every match, both ways round.
fn equal_ids(join: &Join) -> impl Iterator<Item = (ColumnId, ColumnId)> {
    let pairs = join.equal_columns().filter(|(a, b)| a.ty == b.ty && equality_is_identity(&a.ty));
    pairs.filter_map(|(a, b)| a.as_column().zip(b.as_column())).flat_map(|(a, b)| [(a, b), (b, a)])
}

fn equal_to(join: &Join, columns: &ColumnSet) -> ColumnSet {
    equal_ids(join).filter(|(own, _)| columns.contains(own)).map(|(_, other)| other).collect()
}

/// For a projection or an aggregation: its input, and each column that it copies, with the one that it copies.
fn copies(plan: &Plan) -> Option<(&Plan, impl Iterator<Item = (ColumnId, ColumnId)>)> {
    let (Plan::Project { input, columns } | Plan::Aggregate { input, keys: columns, .. }) = plan else { return None };
    Some((input, columns.iter().filter_map(|(column, expr)| Some((column.id, expr.as_column()?)))))
}

/// The columns of `plan` that hold only values of `key`, which a scan gives. Notes the scans whose other values could
/// match nothing.
fn confined<'a>(plan: &'a Plan, key: ColumnId, reached: &mut Vec<Reader<'a>>) -> ColumnSet {
    if let Some((input, copies)) = copies(plan) {
        let below = confined(input, key, reached);
        return copies.filter(|(_, source)| below.contains(source)).map(|(copy, _)| copy).collect();
    }
    match plan {
        Plan::Scan(scan) => scan.columns.iter().map(|(column, _)| column.id).filter(|&id| id == key).collect(),
        Plan::Filter { input, .. } => confined(input, key, reached),
        Plan::Join(join) if !matches!(join.kind, JoinKind::Full | JoinKind::MarkIn(_)) => {
            let (mut left, right) = (confined(&join.left, key, reached), confined(&join.right, key, reached));
            let (of_right, of_left) = (equal_to(join, &left), equal_to(join, &right));
            reach(&join.right, &of_right, reached);
            if matches!(join.kind, JoinKind::Inner | JoinKind::Semi) {
                reach(&join.left, &of_left, reached);
                left.extend(right.into_iter().chain(of_left).chain(of_right));
            }
            left
        }
        _ => {
            plan.inputs().into_iter().for_each(|input| _ = confined(input, key, reached));
            ColumnSet::default()
        }
    }
}

/// Notes the unfiltered scans that may leave out a value, if `plan` may leave out the rows that have it in one of `columns`.
fn reach<'a>(plan: &'a Plan, columns: &ColumnSet, reached: &mut Vec<Reader<'a>>) {
    if columns.is_empty() {
        return;
    }
    if let Some((input, copies)) = copies(plan) {
        let sources = copies.filter(|(copy, _)| columns.contains(copy)).map(|(_, source)| source);
        return reach(input, &sources.collect(), reached);
    }
    match plan {
        Plan::Scan(scan) if scan.predicate.is_empty() => {
            let key = scan.columns.iter().find(|(column, _)| columns.contains(&column.id));
            reached.extend(key.map(|(column, position)| Reader { scan, key: column.id, position: *position }));
        }
        Plan::Filter { input, .. } => reach(input, columns, reached),
        Plan::Join(join) if matches!(join.kind, JoinKind::Inner | JoinKind::Semi) => {
            let columns = columns | &equal_to(join, columns);
            [&join.left, &join.right].into_iter().for_each(|side| reach(side, &columns, reached));
        }
        Plan::Join(join) if join.kind != JoinKind::Full => reach(&join.left, columns, reached),
        _ => {}
    }
}

/// Gives the two subplans, which go at `first` and after it.
fn share(root: &mut Plan, sharing: &Sharing, first: usize, ids: &mut ColumnIds) -> [Plan; 2] {
    let (mut source, mut table, mut columns) = (None, None, BTreeMap::<usize, Column>::new());
    root.visit_up(&mut |node| {
        let Plan::Scan(scan) = node else { return };
        if let Some(at) = scan.columns.iter().position(|(column, _)| *column == sharing.source) {
            source = Some((node.read_as_shared(first, ids), at));
        } else if let Some(&(_, key)) = scan.columns.iter().find(|(column, _)| sharing.readers.contains(&column.id)) {
            table = Some((Arc::clone(&scan.name), Arc::clone(&scan.table), key));
            let read = |(column, at): (Column, usize)| {
                let source = columns.entry(at).or_insert_with(|| ids.like(&column)).id;
                (column, source)
            };
            *node = Plan::Shared { index: first + 1, columns: scan.columns.drain(..).map(read).collect() };
        }
    });
    let ((source, source_key), (name, table, key)) = source.zip(table).expect("the scans are in the plan");
    let wanted = ids.like(&sharing.source);
    let matches = compare(Comparison::Eq, columns[&key].expr(), wanted.expr());
    let keys = Plan::Shared { index: first, columns: vec![(wanted, source.columns()[source_key].id)] };
    let columns = columns.into_iter().map(|(at, column)| (column, at)).collect();
    let rows = Scan { name, table, columns, predicate: Vec::new() };
    [source, Plan::join(JoinKind::Semi, rows.into(), keys, vec![matches])]
}
