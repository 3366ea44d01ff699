//! Runs tables side by side, and gives new ones their first rows.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dunnart_exec::parts::{Busy, give_way};
use dunnart_exec::spawn;
use foldhash::HashSet;

use super::Node;

/// Gives each table a turn, in parallel. None of them reads another.
pub(super) async fn take_turns(nodes: Vec<Arc<Node>>) {
    let Some(workers) = nodes.first().map(|first| first.shape.settings.threads.min(nodes.len())) else { return };
    let shared = Arc::new((nodes, AtomicUsize::new(0)));
    let worker = || {
        let shared = Arc::clone(&shared);
        async move {
            while let Some(node) = shared.0.get(shared.1.fetch_add(1, Relaxed)) {
                node.take_turn().await;
                give_way().await;
            }
        }
    };
    let helpers: Vec<_> = (1..workers).map(|_| spawn(worker())).collect();
    worker().await;
    for helper in helpers {
        helper.await;
    }
}

/// Fills these tables, and all that they read. If any is live, the caller holds the lock of its graph.
pub(crate) async fn fill(nodes: &[Arc<Node>]) {
    fill_upwards(unfilled_ancestors(nodes)).await;
}

/// This needs no lock, so no cycle waits for it.
pub(super) async fn fill_static_ancestors(nodes: &[Arc<Node>]) {
    let mut nodes = unfilled_ancestors(nodes);
    nodes.retain(|node| node.shape.graph.is_none());
    fill_upwards(nodes).await;
}

async fn fill_upwards(mut nodes: Vec<Arc<Node>>) {
    let Some(_busy) = nodes.first().map(|first| Busy::new(first.shape.settings.threads)) else { return };
    // Each is let go of once it is filled, so that a static table which only led to another frees its rows.
    nodes.sort_by_key(|node| std::cmp::Reverse(node.shape.height));
    while let Some(height) = nodes.last().map(|lowest| lowest.shape.height) {
        let level = nodes.split_off(nodes.partition_point(|node| node.shape.height > height));
        take_turns(level).await;
    }
}

fn unfilled_ancestors(nodes: &[Arc<Node>]) -> Vec<Arc<Node>> {
    let (mut seen, mut found) = (HashSet::default(), Vec::new());
    let mut is_new = |node: &Arc<Node>| !node.is_filled() && seen.insert(node.id);
    found.extend(nodes.iter().filter(|node| is_new(node)).cloned());
    let mut next = 0;
    while let Some(parents) = found.get(next).map(|node| node.parents()) {
        found.extend(parents.iter().map(|parent| &parent.node).filter(|node| is_new(node)).cloned());
        next += 1;
    }
    found
}
