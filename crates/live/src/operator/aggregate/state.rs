//! What an aggregation asks of the state of a primitive.

use dunnart_exec::Settings;
use dunnart_vector::{Pending, Vector};

use crate::rows::RowKeys;

pub(super) trait State: Send {
    /// Gives the primitive's value for each of the change's groups. That of a group with no rows means nothing.
    fn apply<'a>(&'a mut self, change: &'a Change) -> Pending<'a, Vector>;

    fn bytes(&self) -> usize;
}

/// The rows that leave their groups in a turn, and then those that enter. A modified row does both.
pub(super) struct Change<'a> {
    pub settings: &'a Settings,
    /// How many groups there are in all.
    pub count: usize,
    /// Those that the rows are in, in order, and how many rows each has afterwards.
    pub groups: &'a [u32],
    pub sizes: &'a [u64],
    pub gone: Vec<Side<'a>>,
    pub come: Vec<Side<'a>>,
}

impl Change<'_> {
    /// Each side, and whether its rows leave.
    pub fn sides(&self) -> impl Iterator<Item = (&Side<'_>, bool)> {
        self.gone.iter().map(|side| (side, true)).chain(self.come.iter().map(|side| (side, false)))
    }
}

/// At least one row.
pub(super) struct Side<'a> {
    pub keys: &'a RowKeys,
    /// For each row, the place of its group in [`Change::groups`].
    pub places: &'a [u32],
    /// The primitive's argument, if it has one, and then what it orders its rows by, if anything.
    pub values: &'a [Vector],
}

impl Side<'_> {
    /// Visits each row whose argument is not null, with the place of its group.
    #[inline]
    pub fn for_each_value(&self, mut visit: impl FnMut(usize, usize)) {
        match self.values[0].validity() {
            Some(valid) => valid.ones().for_each(|row| visit(row, self.places[row] as usize)),
            None => self.places.iter().enumerate().for_each(|(row, &place)| visit(row, place as usize)),
        }
    }
}
