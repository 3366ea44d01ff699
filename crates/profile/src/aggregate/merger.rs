//! Merges the profiles of each group. One that has none gets a null.

use dunnart_expr::{Accumulator, Grouping};
use dunnart_vector::{Mask, Result, StringsBuilder, Vector};

use crate::Profile;

#[derive(Default)]
pub(super) struct Merger {
    profiles: Vec<Option<Profile>>,
    held: usize,
}

impl Accumulator for Merger {
    fn update(&mut self, grouping: &Grouping, groups: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = arg.expect("it has an argument");
        self.profiles.resize_with(groups, || None);
        let (partials, slots) = (arg.strings(), grouping.slots());
        for row in (0..arg.len()).filter(|&row| arg.is_valid(row)) {
            let (partial, slot) = (Profile::read(partials.get(row))?, &mut self.profiles[slots[row] as usize]);
            let merged = match slot {
                Some(profile) => {
                    self.held -= profile.bytes();
                    profile.merge(&partial)?;
                    profile
                }
                None => slot.insert(partial),
            };
            self.held += merged.bytes();
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Vector> {
        self.profiles.resize_with(groups, || None);
        let validity = Mask::from_fn(groups, |group| self.profiles[group].is_some());
        let mut written = StringsBuilder::default();
        for profile in self.profiles {
            written.push_with(|out| profile.iter().for_each(|profile| profile.write(out)));
        }
        Ok(Vector::from(written.finish()?).and_valid(Some(validity)))
    }

    fn bytes(&self) -> usize {
        self.held + self.profiles.capacity() * size_of::<Option<Profile>>()
    }
}
