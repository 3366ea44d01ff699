//! The operations that lead from stand-ins to a result, in a form that can be repeated on real constituents.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::Table;
use crate::graph::Node;
use crate::table::Shape;

pub(super) struct Recipe {
    /// Each table to make, with its parents. Those that it reads come before it.
    steps: Vec<(Arc<Shape>, Vec<Origin>)>,
    result: Origin,
}

#[derive(Clone, Copy)]
enum Origin {
    Constituent(usize),
    /// A table that does not depend on the constituents, and which they all share.
    Shared(usize),
    Step(usize),
}

impl Recipe {
    /// With the tables that the constituents share.
    pub fn trace(stand_ins: &[&Table], result: &Table) -> (Self, Vec<Table>) {
        let mut origins: HashMap<u64, Origin> =
            stand_ins.iter().enumerate().map(|(at, table)| (table.id(), Origin::Constituent(at))).collect();
        let (mut steps, mut shared) = (Vec::new(), Vec::new());
        let mut shared_origins = HashMap::default();
        let mut origin_of = |origins: &HashMap<u64, Origin>, table: &Table| {
            origins.get(&table.id()).copied().unwrap_or_else(|| {
                *shared_origins.entry(table.id()).or_insert_with(|| {
                    shared.push(table.clone());
                    Origin::Shared(shared.len() - 1)
                })
            })
        };
        for node in templates_upwards(result) {
            let parents = node.parents();
            if parents.iter().any(|parent| origins.contains_key(&parent.id())) {
                steps.push((
                    Arc::clone(&node.shape),
                    parents.iter().map(|parent| origin_of(&origins, parent)).collect(),
                ));
                origins.insert(node.id, Origin::Step(steps.len() - 1));
            }
        }
        (Self { steps, result: origin_of(&origins, result) }, shared)
    }

    /// The result for these constituents, not yet filled.
    pub fn follow(&self, constituents: &[Table], shared: &[Table]) -> Table {
        let mut made: Vec<Table> = Vec::with_capacity(self.steps.len());
        let table = |made: &[Table], origin: Origin| match origin {
            Origin::Constituent(at) => constituents[at].clone(),
            Origin::Shared(at) => shared[at].clone(),
            Origin::Step(at) => made[at].clone(),
        };
        for (shape, parents) in &self.steps {
            let parents = parents.iter().map(|&origin| table(&made, origin)).collect();
            made.push(Table::of(Node::new(Arc::clone(shape), parents)));
        }
        table(&made, self.result)
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }
}

fn templates_upwards(result: &Table) -> Vec<Arc<Node>> {
    let (mut seen, mut found, mut waiting) = (HashSet::default(), Vec::new(), vec![Arc::clone(&result.node)]);
    while let Some(node) = waiting.pop() {
        if node.is_template && seen.insert(node.id) {
            waiting.extend(node.parents().iter().map(|parent| Arc::clone(&parent.node)));
            found.push(node);
        }
    }
    found.sort_by_key(|node| node.shape.height);
    found
}
