//! The dictionaries of stored text. Their entries are sorted.

use std::sync::Arc;

use dunnart_vector::{Bounds, Data, Ints, Result, Strings, Vector};

use super::block::Block;
use crate::execution::{Scope, ranges};
use crate::key::Interner;

/// `None` if too few strings repeat.
pub(super) fn as_dictionary(column: &Vector) -> Result<Option<Vector>> {
    const STEP: usize = 2048;
    let (mut interner, mut parts) = (Interner::default(), Vec::new());
    for range in ranges(column.len(), STEP) {
        parts.push(interner.intern(&column.slice(range.clone()))?);
        if interner.len() > column.len() / 4 || interner.len() * 20 > range.end * 19 {
            return Ok(None);
        }
    }
    let (entries, codes) = sorted(interner)?;
    Ok(Some(Vector::dictionary(codes.look_up(&Ints::concat(&parts.iter().collect::<Vec<_>>())), entries)))
}

/// The strings in order, and the place there of each id.
fn sorted(interner: Interner) -> Result<(Arc<Vector>, Ints)> {
    let strings = interner.finish()?;
    let mut order: Vec<u32> = (0..strings.len() as u32).collect();
    order.sort_unstable_by_key(|&id| strings.get(id as usize));
    let mut codes = vec![0; order.len()];
    (0..).zip(&order).for_each(|(code, &id)| codes[id as usize] = code);
    Ok((Arc::new(Strings::concat(&[&strings.take(&order)])?.into()), Ints::from_positions(codes, order.len())))
}

/// One dictionary for many blocks of a column.
struct Common {
    entries: Arc<Vector>,
    /// For each block that has a dictionary, the new code of each of its old ones.
    codes: Vec<Option<Ints>>,
}

impl Common {
    /// `None` if the blocks have so little in common that codes would grow, or work on the entries be wasted.
    fn of(own: &[Option<Arc<Vector>>]) -> Result<Option<Self>> {
        const ALWAYS_FEW: usize = 128;
        let Some(largest) = own.iter().flatten().map(|entries| entries.len()).max() else { return Ok(None) };
        let width = |count: usize| Bounds::new(0, count as i128 - 1).width();
        let (mut interner, mut ids) = (Interner::default(), Vec::new());
        for entries in own {
            ids.push(entries.as_deref().map(|entries| interner.intern(entries)).transpose()?);
            if interner.len() > ALWAYS_FEW.max(2 * largest) || width(interner.len()) > width(largest) {
                return Ok(None);
            }
        }
        let (entries, codes) = sorted(interner)?;
        Ok(Some(Self { entries, codes: ids.into_iter().map(|ids| Some(codes.look_up(&ids?))).collect() }))
    }

    fn recode(&self, block: usize, column: &mut Vector) {
        let (Some(new), Data::Dictionary { codes, .. }) = (&self.codes[block], column.data()) else { return };
        let codes = if new.len() == self.entries.len() { codes.clone() } else { new.look_up(codes) };
        *column = Vector::dictionary(codes, Arc::clone(&self.entries)).and_valid(column.validity().cloned());
    }
}

/// Gives each column one dictionary where it can. Work on its entries then serves all blocks, and rows from anywhere
/// in the table stay coded when they are brought together.
pub(super) async fn share_dictionaries(scope: &Scope, blocks: Vec<Block>) -> Result<Vec<Block>> {
    let [first, _, ..] = &blocks[..] else { return Ok(blocks) };
    let entries = |column: &Vector| match column.data() {
        Data::Dictionary { entries, .. } => Some(Arc::clone(entries)),
        _ => None,
    };
    let of_column = |at: usize| blocks.iter().map(|block| entries(&block.rows.columns[at])).collect::<Vec<_>>();
    let common = scope.map((0..first.rows.columns.len()).map(of_column).collect(), |own| Common::of(&own)).await?;
    let recode = move |(at, mut block): (usize, Block)| {
        for (column, common) in block.rows.columns.iter_mut().zip(&common) {
            common.iter().for_each(|common| common.recode(at, column));
        }
        Ok(block)
    };
    scope.map(blocks.into_iter().enumerate().collect(), recode).await
}
