//! How the rows of a batch fall into groups.

use std::borrow::Cow;

use dunnart_vector::Mask;

/// Which group each row of a batch belongs to. Every shape has its own fast loop.
#[derive(Clone, Copy, Debug)]
pub enum Grouping<'a> {
    /// Every row goes to group 0, which alone may never get a row.
    One { rows: usize },
    /// A handful of groups, each with the mask of its rows.
    Few(&'a [(u32, Mask)]),
    /// Rows `ends[i - 1]..ends[i]` are all the rows so far of the new group `first + i`.
    Runs { ends: &'a [u32], first: u32 },
    /// A group per row.
    Slots(&'a [u32]),
}

impl Grouping<'_> {
    pub(super) fn rows(&self) -> usize {
        match *self {
            Self::One { rows } => rows,
            Self::Few(masks) => masks.first().map_or(0, |(_, mask)| mask.len()),
            Self::Runs { ends, .. } => ends.last().map_or(0, |&end| end as usize),
            Self::Slots(slots) => slots.len(),
        }
    }

    /// The group of each row.
    pub fn slots(&self) -> Cow<'_, [u32]> {
        if let Self::Slots(slots) = self {
            return Cow::Borrowed(slots);
        }
        let mut slots = vec![0; self.rows()];
        if !matches!(self, Self::One { .. }) {
            self.for_each(None, |row, group| slots[row] = group as u32);
        }
        Cow::Owned(slots)
    }

    /// Visits each valid row with its group. The rows of a group come in order.
    #[inline]
    pub(super) fn for_each(&self, validity: Option<&Mask>, mut visit: impl FnMut(usize, usize)) {
        // Going from one valid row to the next has no branch that scattered nulls would defeat.
        if let Some(valid) = validity {
            let slots = self.slots();
            return valid.ones().for_each(|row| visit(row, slots[row] as usize));
        }
        let mut visit = |row: usize, group: u32| visit(row, group as usize);
        match *self {
            Self::One { rows } => (0..rows).for_each(|row| visit(row, 0)),
            Self::Few(masks) => masks.iter().for_each(|(group, mask)| mask.ones().for_each(|row| visit(row, *group))),
            Self::Runs { ends, first } => {
                let mut start = 0;
                for (&end, group) in ends.iter().zip(first..) {
                    (std::mem::replace(&mut start, end)..end).for_each(|row| visit(row as usize, group));
                }
            }
            Self::Slots(slots) => slots.iter().enumerate().for_each(|(row, &group)| visit(row, group)),
        }
    }

    /// Asks for the state that a row soon after this one will need.
    #[inline]
    pub(super) fn prefetch<T>(&self, row: usize, states: &[T]) {
        const AHEAD: usize = 24;
        if let Self::Slots(slots) = self
            && let Some(&group) = slots.get(row + AHEAD)
        {
            dunnart_kernels::prefetch(states, group as usize);
        }
    }

    /// For `One` and `Few`: visits each group with the mask of its valid rows. Other shapes have no masks.
    pub(super) fn for_each_mask(&self, validity: Option<&Mask>, mut visit: impl FnMut(usize, &Mask)) {
        match (*self, validity) {
            (Self::One { rows }, None) => visit(0, &Mask::filled(true, rows)),
            (Self::One { .. }, Some(valid)) => visit(0, valid),
            (Self::Few(masks), None) => masks.iter().for_each(|(group, mask)| visit(*group as usize, mask)),
            (Self::Few(masks), Some(valid)) => {
                masks.iter().for_each(|(group, mask)| visit(*group as usize, &mask.and(valid)))
            }
            (Self::Runs { .. } | Self::Slots(_), _) => {}
        }
    }

    pub(super) fn has_masks(&self) -> bool {
        matches!(self, Self::One { .. } | Self::Few(_))
    }
}

/// Which groups have had a value. A group starts with a row, so until a null is seen there is nothing to track.
#[derive(Default)]
pub(super) struct Presence {
    /// The groups below this have a value.
    settled: usize,
    /// For the groups from `settled` on.
    later: Vec<bool>,
}

impl Presence {
    pub fn update(&mut self, grouping: &Grouping, groups: usize, validity: Option<&Mask>) {
        if validity.is_none() && self.later.is_empty() && grouping.rows() > 0 {
            self.settled = groups;
        }
        if self.settled == groups {
            return;
        }
        self.later.resize(groups - self.settled, false);
        let mut mark = |group: usize, has_value: bool| {
            if let Some(at) = group.checked_sub(self.settled) {
                self.later[at] |= has_value;
            }
        };
        if grouping.has_masks() {
            grouping.for_each_mask(validity, |group, rows| mark(group, rows.any()));
        } else {
            grouping.for_each(validity, |_, group| mark(group, true));
        }
        if self.later.len() <= grouping.rows() && !self.later.contains(&false) {
            self.settled = groups;
            self.later.clear();
        }
    }

    pub fn validity(&self, groups: usize) -> Option<Mask> {
        let has_value = |group: usize| group < self.settled || self.later.get(group - self.settled) == Some(&true);
        (self.settled < groups).then(|| Mask::from_fn(groups, has_value))
    }

    pub fn bytes(&self) -> usize {
        self.later.capacity()
    }
}
