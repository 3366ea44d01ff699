//! Numbers the distinct keys of a table in order of first appearance, over any number of cycles.

use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_exec::parts::{GroupIndex, give_way, ranges};
use dunnart_kernels as kernels;
use dunnart_vector::{Batch, DataType, Ints, Result, Vector};

use crate::compute::{MORSEL_ROWS, by_morsels};

/// How many rows go into the index at a time.
const STEP_ROWS: usize = 8192;

/// Keys that no row has any more are not worth forgetting until there are this many.
const FEW_DEAD_KEYS: usize = 4096;

pub(crate) struct KeyIndex {
    types: Arc<[DataType]>,
    /// Made for the size of the first batch, as there may be thousands of small ones.
    index: Option<GroupIndex>,
}

impl KeyIndex {
    pub fn new(types: Arc<[DataType]>) -> Self {
        Self { types, index: None }
    }

    pub fn len(&self) -> usize {
        self.index.as_ref().map_or(0, GroupIndex::len)
    }

    pub fn bytes(&self) -> usize {
        self.index.as_ref().map_or(0, GroupIndex::bytes)
    }

    pub fn clear(&mut self) {
        self.index = None;
    }

    /// Whether so many keys are dead, given how many rows are left, that starting afresh from those rows pays.
    pub fn is_stale(&self, rows: usize) -> bool {
        self.len() > 2 * rows + FEW_DEAD_KEYS
    }

    /// The number of each row's key. Those that are new are added.
    pub async fn number(&mut self, settings: &Settings, keys: &Batch) -> Result<Vec<u32>> {
        let index = self.index.get_or_insert_with(|| GroupIndex::new(Arc::clone(&self.types), keys.rows));
        let mut numbers = Vec::with_capacity(keys.rows);
        while numbers.len() < keys.rows {
            let rest = keys.slice(numbers.len()..keys.rows);
            // Where keys repeat a lot, workers find the few of each morsel, and only those go through this index.
            if !numbers.is_empty() && index.len() * 8 < STEP_ROWS && rest.rows > MORSEL_ROWS && settings.threads > 1 {
                let round = rest.slice(0..rest.rows.min(64 * MORSEL_ROWS));
                let types = Arc::clone(&self.types);
                let alone = by_morsels(settings, round.rows, move |rows| number_alone(&types, &round.slice(rows)));
                for (own, distinct) in alone.await? {
                    let known = index.slots(&distinct)?;
                    own.iter().for_each(|own| numbers.extend(own.iter().map(|&own| known[own as usize])));
                }
            } else {
                numbers.extend(index.slots(&rest.slice(0..rest.rows.min(STEP_ROWS)))?);
                give_way().await;
            }
        }
        Ok(numbers)
    }

    /// Numbers of this index, as a column.
    pub fn column(&self, numbers: Vec<u32>) -> Vector {
        Ints::from_positions(numbers, self.len()).into()
    }
}

/// The numbers that the rows have in an index of their own, and its keys.
fn number_alone(types: &Arc<[DataType]>, keys: &Batch) -> Result<(Vec<Vec<u32>>, Batch)> {
    let mut index = GroupIndex::new(Arc::clone(types), keys.rows);
    let numbers = ranges(keys.rows, STEP_ROWS).map(|rows| index.slots(&keys.slice(rows))).collect::<Result<_>>()?;
    let count = index.len();
    Ok((numbers, Batch::new(index.finish()?, count)))
}

/// Finds the groups that some rows belong to, at a cost that does not depend on how many other groups there are.
#[derive(Default)]
pub(crate) struct Touched {
    /// For each group, its place among those last found. Stale for the others.
    places: Vec<u32>,
}

impl Touched {
    /// The distinct groups among all `lists`, in order. Each group in the lists is replaced by its place among those.
    pub fn find(&mut self, groups: usize, lists: &mut [Vec<u32>]) -> Vec<u32> {
        self.places.resize(groups, 0);
        let mut found: Vec<u32> = Vec::new();
        if lists.iter().map(Vec::len).sum::<usize>() >= groups {
            let mut is_touched = vec![false; groups];
            lists.iter().for_each(|list| list.iter().for_each(|&group| is_touched[group as usize] = true));
            found = kernels::positions(&kernels::test(&is_touched, |is_touched| is_touched));
        } else {
            for &group in lists.iter().flatten() {
                let place = &mut self.places[group as usize];
                if found.get(*place as usize) != Some(&group) {
                    *place = found.len() as u32;
                    found.push(group);
                }
            }
            found.sort_unstable();
        }
        found.iter().zip(0..).for_each(|(&group, place)| self.places[group as usize] = place);
        if found.len() < groups {
            lists.iter_mut().for_each(|list| *list = kernels::gather(&self.places, list));
        }
        found
    }

    pub fn bytes(&self) -> usize {
        4 * self.places.capacity()
    }
}

/// For each of so many groups, the first row that is in it, or `u32::MAX` if none is.
pub(crate) fn first_rows(groups: &[u32], count: usize) -> Vec<u32> {
    let (mut rows, mut missing) = (vec![u32::MAX; count], count);
    for (row, &group) in (0..).zip(groups) {
        if rows[group as usize] == u32::MAX {
            (rows[group as usize], missing) = (row, missing - 1);
            if missing == 0 {
                break;
            }
        }
    }
    rows
}
