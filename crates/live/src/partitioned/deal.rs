//! Gives each constituent its share of an update.

use std::ops::Range;
use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_exec::parts::{order_by_target, ranges};
use dunnart_vector::Result;

use crate::compute::{MORSEL_ROWS, by_morsels, spread};
use crate::graph::Node;
use crate::rows::{Rows, Update, joined};

/// What a constituent's turn costs, in rows.
const CONSTITUENT_COST: usize = 256;

/// Up to this many rows stay in the cache while each constituent picks out its own.
const CACHED_ROWS: usize = 8 * MORSEL_ROWS;

/// Some rows, and which are each constituent's.
struct Shares {
    rows: Rows,
    order: Vec<u32>,
    ranges: Vec<Range<usize>>,
    /// Static constituents number their own rows.
    needs_keys: bool,
}

impl Shares {
    fn new(rows: Rows, places: &[u32], count: usize, needs_keys: bool) -> Self {
        let (order, ranges) = order_by_target(places, count);
        Self { rows, order, ranges, needs_keys }
    }

    fn of(&self, place: usize) -> Rows {
        let own = &self.order[self.ranges[place].clone()];
        if self.needs_keys { self.rows.take(own) } else { Rows::numbered(0, self.rows.values.take(own)) }
    }
}

enum Added {
    Whole(Shares),
    /// For each morsel, the rows of each constituent.
    Morsels(Vec<Vec<Rows>>),
}

/// `places` has the place among `constituents` of each removed, modified and added row.
pub(super) async fn deal(
    settings: &Settings,
    update: Update,
    places: &[Arc<Vec<u32>>; 3],
    constituents: Vec<Arc<Node>>,
) -> Result<()> {
    let Some(needs_keys) = constituents.first().map(|first| first.shape.graph.is_some()) else { return Ok(()) };
    let (count, len) = (constituents.len(), update.added.len());
    let shares = |rows: &Rows, part: usize| Shares::new(rows.clone(), &places[part], count, needs_keys);
    let (removed, modified) = (shares(&update.removed, 0), shares(&update.modified, 1));
    let added = if len <= CACHED_ROWS || count * CONSTITUENT_COST > MORSEL_ROWS {
        Added::Whole(shares(&update.added, 2))
    } else {
        let (rows, places) = (update.added.clone(), Arc::clone(&places[2]));
        let deal_morsel = move |range: Range<usize>| {
            let shares = Shares::new(rows.slice(range.clone()), &places[range], count, needs_keys);
            Ok((0..count).map(|place| shares.of(place)).collect())
        };
        Added::Morsels(by_morsels(settings, len, deal_morsel).await?)
    };
    let give = move |place: usize| {
        let added = match &added {
            Added::Whole(shares) => shares.of(place),
            Added::Morsels(all) if needs_keys => {
                Rows::stacked(&all.iter().map(|morsel| (&[][..], &morsel[place])).collect::<Vec<_>>())?
            }
            Added::Morsels(all) => Rows::numbered(0, joined(all.iter().map(|morsel| &morsel[place].values))?),
        };
        let mut own = Update::new(removed.of(place), added);
        if let rows @ [_, ..] = &modified.order[modified.ranges[place].clone()] {
            own = own.modifying(modified.of(place), update.previous.take(rows), update.modified_columns.clone());
        }
        constituents[place].publish(own)
    };
    let work = places.iter().map(|places| places.len()).sum::<usize>() + CONSTITUENT_COST * count;
    let turns = ranges(count, count.div_ceil(64)).collect();
    spread(settings, work, turns, move |places: Range<usize>| places.into_iter().try_for_each(&give)).await.map(drop)
}
