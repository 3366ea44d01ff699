//! Matches against a right table that may change.
//!
//! The rows of each side are indexed by exact key, then stamp, then side, then their own order, all reversed for a
//! join that looks ahead. So a left row's match is the right row just before it, and a right row that changes affects
//! the left rows from it up to the next right row.

use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_exec::parts::Direction;
use dunnart_vector::{Batch, Ints, Mask, Result};

use super::plan::Plan;
use super::{LEFT, RIGHT};
use crate::key_index::KeyIndex;
use crate::operator::Turn;
use crate::rows::{Arranged, Key, Ordering, RowKeys, Rows, Update, scattered};
use crate::store::{Place, Span, Store};

pub(super) struct Ticking {
    plan: Arc<Plan>,
    index: KeyIndex,
    /// For each side.
    orderings: [Ordering; 2],
    /// The left's hold the length of each row's own prefix, and the right's the brought columns.
    sides: [Store; 2],
}

/// The bytes that stand for the exact key.
fn group(key: Key<'_>) -> &[u8; Ordering::GROUP_BYTES] {
    key.prefix.first_chunk().expect("a key starts with its group")
}

impl Ticking {
    pub fn new(plan: &Arc<Plan>, settings: &Settings) -> Self {
        let (looks_ahead, takes_equal) =
            plan.stamp.as_ref().map_or((false, true), |how| (how.looks_ahead, how.takes_equal));
        let stamp = plan.stamp.as_ref().map(|how| (how.ty.clone(), Direction { descending: false, nulls_first: true }));
        let ordering = Ordering::grouped(stamp).reversed(looks_ahead);
        let left_tag = if takes_equal == looks_ahead { 0 } else { 2 };
        Self {
            plan: Arc::clone(plan),
            index: KeyIndex::new(Arc::clone(&plan.key_types)),
            orderings: [ordering.clone().tagged(left_tag), ordering.tagged(1)],
            sides: [LEFT, RIGHT].map(|_| Store::new(&settings.budget)),
        }
    }

    pub fn bytes(&self) -> usize {
        self.index.bytes()
    }

    async fn arrange(&mut self, settings: &Settings, side: usize, rows: &Rows) -> Result<Arranged> {
        let by = if side == LEFT { &self.plan.left } else { &self.plan.right };
        let (keys, stamps) = self.plan.locate(settings, &mut self.index, by, &rows.values).await?;
        let by = Batch::new([self.index.column(keys)].into_iter().chain(stamps).collect(), rows.len());
        self.orderings[side].arrange(settings, &by, &rows.keys).await
    }

    fn entries(&self, side: usize, rows: &Rows, Arranged { positions, keys }: &Arranged) -> Rows {
        if side == RIGHT {
            return Rows::new(keys.clone(), rows.values.project(&self.plan.brought).take(positions));
        }
        let lengths = match rows.keys.prefixes() {
            Some(prefixes) => {
                Ints::narrow(positions.iter().map(|&row| prefixes.get(row as usize).len() as i64).collect::<Vec<_>>())
            }
            None => Ints::repeat(0, rows.len()),
        };
        Rows::new(keys.clone(), Batch::new(vec![lengths.into()], rows.len()))
    }

    /// Adds rows to the index of a side, or removes them, and gives the keys that they have there.
    async fn index(&mut self, settings: &Settings, side: usize, rows: &Rows, removes: bool) -> Result<RowKeys> {
        if rows.is_empty() {
            return Ok(RowKeys::run(0, 0));
        }
        let arranged = self.arrange(settings, side, rows).await?;
        if removes {
            self.sides[side].remove(&arranged.keys)?;
        } else {
            let entries = self.entries(side, rows, &arranged);
            self.sides[side].insert(&entries)?;
        }
        Ok(arranged.keys)
    }

    /// Takes in all changes but the added left rows. It gives the keys of the left rows whose match may have changed.
    pub async fn follow(&mut self, settings: &Settings, left: &Update, right: &Update) -> Result<Option<RowKeys>> {
        let plan = Arc::clone(&self.plan);
        if !plan.is_right_static {
            self.index(settings, LEFT, &left.removed, true).await?;
            if left.modifies(plan.left.inputs().iter().copied()) {
                self.index(settings, LEFT, &left.previous_rows(), true).await?;
                self.index(settings, LEFT, &left.modified, false).await?;
            }
        }
        let mut changed = vec![self.index(settings, RIGHT, &right.removed, true).await?];
        if right.modifies(plan.right.inputs().iter().chain(&plan.brought).copied()) {
            changed.push(self.index(settings, RIGHT, &right.previous_rows(), true).await?);
            changed.push(self.index(settings, RIGHT, &right.modified, false).await?);
        }
        changed.push(self.index(settings, RIGHT, &right.added, false).await?);
        let spans: Vec<_> = changed.iter().flat_map(|keys| self.affected_by(keys)).collect();
        if spans.is_empty() {
            return Ok(None);
        }
        let affected = self.sides[LEFT].rows_of(&spans)?;
        self.orderings[LEFT].old_keys(&affected.keys, &affected.values.columns[0].ints().to_positions()).map(Some)
    }

    /// The left rows that lie after one of these right keys, with no right row between. It leaps over the keys that no
    /// left row follows, which are nearly all if the rows come in the order of their stamps.
    fn affected_by(&self, changed: &RowKeys) -> Vec<Span> {
        let [lefts, rights] = &self.sides;
        let (mut spans, mut next, mut start) = (Vec::new(), 0, Place::START);
        while next < changed.len() {
            start = lefts.seek(changed.get(next), start);
            let Some(first) = lefts.key(start) else { break };
            next = changed.seek(next..changed.len(), first);
            let nearest = changed.get(next - 1);
            if group(nearest) != group(first) {
                continue;
            }
            let mut end = lefts.under(group(first)).end;
            // Any right row matters to a natural join, as it may be a second match.
            if self.plan.stamp.is_some()
                && let Some(later) = rights.key(rights.seek_past(nearest))
            {
                end = end.min(lefts.seek(later, start));
            }
            spans.extend(lefts.spans(start..end));
            start = end;
        }
        spans
    }

    /// The brought columns for these left rows, which it adds to its index if they `are_new`.
    pub async fn matches(&mut self, settings: &Settings, left: &Rows, are_new: bool) -> Result<Batch> {
        let arranged = self.arrange(settings, LEFT, left).await?;
        if are_new && !self.plan.is_right_static {
            let entries = self.entries(LEFT, left, &arranged);
            self.sides[LEFT].insert(&entries)?;
        }
        let (rights, mut place) = (&self.sides[RIGHT], Place::START);
        let mut found = vec![None; left.len()];
        for (key, &row) in arranged.keys.iter().zip(&arranged.positions) {
            place = rights.seek(key, place);
            let before = |place| rights.before(place).filter(|&at| rights.key(at).map(group) == Some(group(key)));
            let nearest = before(place);
            if self.plan.stamp.is_none() && nearest.and_then(before).is_some() {
                return Err(self.plan.ambiguous(&left.values, row as usize));
            }
            found[row as usize] = nearest.map(|place| rights.row(place));
        }
        let is_found = Mask::test(&found, |span| span.is_some());
        let values = rights.values_of(&found.into_iter().flatten().collect::<Vec<_>>())?;
        let fields = self.plan.brought_fields.iter().enumerate();
        let brought = fields.map(|(at, field)| scattered(values.columns.get(at), &is_found, &field.ty));
        Ok(Batch::new(brought.collect(), left.len()))
    }

    pub async fn forget_dead_keys(&mut self, turn: &Turn<'_>) -> Result<()> {
        if !self.index.is_stale(self.sides.iter().map(Store::len).sum()) {
            return Ok(());
        }
        let mut rows = [Rows::default(), turn.parent(RIGHT)?.all()?];
        if !self.plan.is_right_static {
            rows[LEFT] = turn.parent(LEFT)?.all()?;
        }
        *self = Self::new(&self.plan, turn.settings());
        for (side, rows) in rows.iter().enumerate() {
            self.index(turn.settings(), side, rows, false).await?;
        }
        Ok(())
    }
}
