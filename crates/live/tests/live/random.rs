//! Random changes to random graphs. After each cycle, each table must equal the model, and so must its updates replayed.

use std::collections::BTreeMap;

use dunnart_live::{Feed, Graph, Listener, Retention, Rows, Table, Update};
use dunnart_vector::Value;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::model::{Operation, schema};
use crate::support::{Row, batch, graph, read, rows_of, step};

struct World {
    rng: StdRng,
    scale: usize,
    graph: Graph,
    /// Keyed, append-only and a ring. A static table follows them.
    feeds: [Feed; 3],
    tables: Vec<Table>,
    /// For the tables after those four, with the tables that each reads.
    operations: Vec<(Operation, usize, usize)>,
    expected: Vec<Vec<Row>>,
    replicas: Vec<(Listener, BTreeMap<Value, Row>)>,
}

fn random_rows(rng: &mut StdRng, scale: usize, count: usize) -> Vec<Row> {
    const KEYS: [&str; 6] = ["", "a", "a\0", "ab", "a long key with one end", "a long key with another end"];
    let mut row = || {
        let key = Value::text(KEYS[rng.random_range(0..KEYS.len())]);
        let [a, b] = [(); 2].map(|()| Value::Int(rng.random_range(-20..20)));
        let id = Value::Int(rng.random_range(0..2 * scale as i128));
        [id, key, a, b].map(|value| if rng.random_bool(0.08) { Value::Null } else { value }).to_vec()
    };
    (0..count).map(|_| row()).collect()
}

fn keyed(rows: &Rows) -> impl Iterator<Item = (Value, Row)> {
    rows.keys.to_vector().unwrap().values().collect::<Vec<_>>().into_iter().zip(rows_of(&rows.values))
}

fn replay(replica: &mut BTreeMap<Value, Row>, update: &Update) {
    keyed(&update.removed).for_each(|(key, row)| assert_eq!(replica.remove(&key), Some(row)));
    for ((key, row), previous) in keyed(&update.modified).zip(rows_of(&update.previous)) {
        assert!(
            row.iter().zip(&previous).zip(&update.modified_columns).all(|((a, b), may_differ)| a == b || *may_differ)
        );
        assert_eq!(replica.insert(key, row), Some(previous));
    }
    keyed(&update.added).for_each(|(key, row)| assert_eq!(replica.insert(key, row), None));
}

impl World {
    fn new(seed: u64, scale: usize) -> Self {
        let ((graph, settings), mut rng) = (graph(), StdRng::seed_from_u64(seed));
        let feeds = [
            graph.keyed_feed(schema(), vec![0]),
            graph.feed(schema(), Retention::All),
            graph.feed(schema(), Retention::Ring(scale)),
        ];
        let (feeds, fixed) = (feeds.map(Result::unwrap), random_rows(&mut rng, scale, scale));
        let mut tables: Vec<Table> = feeds.iter().map(|feed| feed.table().clone()).collect();
        tables.push(Table::from_batches(&settings, schema(), vec![batch(&schema(), &fixed)]).unwrap());
        let expected = vec![Vec::new(), Vec::new(), Vec::new(), fixed];
        Self { rng, scale, graph, feeds, tables, operations: Vec::new(), expected, replicas: Vec::new() }
    }

    fn grow(&mut self) {
        let [first, second] = [(); 2].map(|()| self.rng.random_range(0..self.tables.len()));
        let operation = Operation::random(&mut self.rng, self.scale);
        self.tables.push(operation.build(&self.tables[first], &self.tables[second]).unwrap());
        self.operations.push((operation, first, second));
        for at in self.replicas.len()..self.tables.len() {
            self.replicas.push((self.graph.listen(&self.tables[at], at as u32, true).unwrap(), BTreeMap::new()));
        }
    }

    fn change(&mut self) {
        let most = if self.rng.random_bool(0.2) { self.scale } else { self.scale / 4 };
        let count = self.rng.random_range(0..=most);
        let (mut rows, source) = (random_rows(&mut self.rng, self.scale, count), self.rng.random_range(0..5));
        if source == 4 {
            self.feeds[0].delete(batch(&schema()[..1], &rows)).unwrap();
            return self.expected[0].retain(|old| rows.iter().all(|row| row[0] != old[0]));
        }
        let (feed, expected) = (&self.feeds[source % 3], &mut self.expected[source % 3]);
        for row in &mut rows {
            match expected.iter_mut().find(|old| source % 3 == 0 && old[0] == row[0]) {
                Some(old) => {
                    // Only the last column changes, so that operators which do not read it are passed over.
                    if source == 3 {
                        row[..3].clone_from_slice(&old[..3]);
                    }
                    old.clone_from(row);
                }
                None => expected.push(row.clone()),
            }
        }
        expected.drain(..if source == 2 { expected.len().saturating_sub(self.scale) } else { 0 });
        feed.add(batch(&schema(), &rows)).unwrap();
    }

    fn check(&mut self, seed: u64) {
        self.expected.truncate(4);
        for &(operation, first, second) in &self.operations {
            self.expected.push(operation.expected(&self.expected[first], &self.expected[second]));
        }
        for event in self.graph.events() {
            let update = event.update.unwrap_or_else(|error| {
                panic!("seed {seed}, table {}: {error}: {:?}", event.listener, self.operations)
            });
            replay(&mut self.replicas[event.listener as usize].1, &update);
        }
        for (at, (table, expected)) in self.tables.iter().zip(&self.expected).enumerate() {
            assert_eq!(&read(table), expected, "seed {seed}, table {at} of {:?}", self.operations);
            assert!(
                self.replicas[at].1.values().eq(expected),
                "seed {seed}, the replica of {at} of {:?}",
                self.operations
            );
        }
    }
}

fn run(seed: u64, scale: usize, cycles: usize, operations: usize) {
    let mut world = World::new(seed, scale);
    for cycle in 0..cycles {
        (0..if cycle == 0 { operations } else { usize::from(cycle % 4 == 0) }).for_each(|_| world.grow());
        (0..world.rng.random_range(0..5)).for_each(|_| world.change());
        step(&world.graph);
        world.check(seed);
    }
}

#[test]
fn small_tables_follow_the_model() {
    (0..60).for_each(|seed| run(seed, 12, 14, 8));
}

/// They have several leaves, and are copied now and then.
#[test]
fn larger_tables_follow_the_model() {
    (0..3).for_each(|seed| run(seed, 700, 10, 7));
}
