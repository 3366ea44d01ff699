//! How far the rows of a scan can go, when each worker has only some of them.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::{JoinKind, Plan, Scan};

pub struct Route {
    pub name: Arc<str>,
    pub rows: usize,
    /// Which input to take at each node, from the root down to the scan.
    pub path: Vec<usize>,
    /// `None` if they reach the root as they are. An error names what needs them all.
    pub end: Result<Option<End>, &'static str>,
}

/// A node that workers can do a share of, and the driver finish.
#[derive(Clone, Copy)]
pub struct End {
    pub depth: usize,
    /// Of a sort or a limit: how many of its first rows matter.
    pub first: Option<u64>,
}

/// One for each scan that is `wanted`, largest first.
pub fn routes(root: &Plan, leaves_unmerged: bool, wanted: &dyn Fn(&Scan) -> bool) -> Vec<Route> {
    let (mut routes, mut above, mut path) = (Vec::new(), Vec::new(), Vec::new());
    let mut pending = vec![(root, 0_usize, 0)];
    while let Some((node, depth, nth)) = pending.pop() {
        above.truncate(depth);
        path.truncate(depth.saturating_sub(1));
        path.extend((depth > 0).then_some(nth));
        if let Plan::Scan(scan) = node
            && wanted(scan)
        {
            let end = end_of(&above, &path, leaves_unmerged);
            routes.push(Route { name: Arc::clone(&scan.name), rows: scan.table.row_count(), path: path.clone(), end });
        }
        above.push(node);
        pending.extend(node.inputs().into_iter().enumerate().rev().map(|(nth, input)| (input, depth + 1, nth)));
    }
    routes.sort_by_key(|route| Reverse(route.rows));
    routes
}

fn end_of(above: &[&Plan], path: &[usize], leaves_unmerged: bool) -> Result<Option<End>, &'static str> {
    for (depth, (node, &nth)) in above.iter().zip(path).enumerate().rev() {
        let reader = || above[..depth].iter().rfind(|node| !matches!(node, Plan::Project { .. }));
        let first = match node {
            Plan::Filter { .. } | Plan::Project { .. } | Plan::Explode(_) | Plan::Position { .. } => continue,
            Plan::Union { .. } => continue,
            Plan::Join(join) => match join.kind {
                JoinKind::Inner => continue,
                JoinKind::Full => return Err("a full join"),
                _ if nth == 0 => continue,
                JoinKind::Left => return Err("the side of an outer join that may have no match"),
                _ => return Err("a subquery, or a semi or anti join,"),
            },
            Plan::AsOf(_) if nth == 0 => continue,
            Plan::AsOf(_) => return Err("the right side of an as-of join"),
            Plan::Aggregate { .. } if leaves_unmerged && reader().is_none() => continue,
            Plan::Aggregate { .. } => None,
            Plan::Limit { .. } => first_rows(node),
            Plan::Sort { top, .. } => {
                Some(top.or_else(|| first_rows(reader()?)).ok_or("a sort that no limit follows")?)
            }
            Plan::Window(_) => return Err("a window"),
            Plan::Ascending { .. } => return Err("the check that rows are sorted"),
            Plan::Recursive(_) => return Err("a recursive query"),
            _ => return Err("one of its steps"),
        };
        if node.reads_previous() {
            return Err("a recursive query");
        }
        if !node.outer_columns().is_empty() {
            return Err("a correlated subquery");
        }
        return Ok(Some(End { depth, first }));
    }
    Ok(None)
}

/// How many rows a limit reads.
fn first_rows(plan: &Plan) -> Option<u64> {
    let Plan::Limit { skip, fetch, .. } = plan else { return None };
    fetch.map(|fetch| skip.saturating_add(fetch))
}
