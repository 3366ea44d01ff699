//! Makes the profile of each group from its rows.
//!
//! Sketches are cheap to feed only with many values at once, so the rows of several groups wait, and are then dealt
//! out together. A group whose rows all wait until the end has its sketches only while it is written.
//!
//! Memory: a profile for each group, and the rows that wait.

use dunnart_expr::{Accumulator, AggregateCall, AggregateFunction, ColumnId, Expr, Grouping};
use dunnart_vector::{Data, DataType, Result, Spans, StringsBuilder, Vector};

use crate::Profile;
use crate::options::Recipe;

/// Rows wait until they take this much for each column of each group, within the two bounds after it.
const WAITING_PER_COLUMN: usize = 8 << 10;
const LEAST_WAITING: usize = 1 << 20;
const MOST_WAITING: usize = 32 << 20;

/// About how many times as much room a value takes in a small profile as in a vector.
const GROWTH: usize = 3;

pub(super) struct Profiler {
    recipe: Recipe,
    /// `None` until a group has been dealt rows.
    profiles: Vec<Option<Box<Profile>>>,
    /// What those hold beyond an empty one.
    grown: usize,
    empty_bytes: usize,
    /// Makes a list of the rows of each group.
    collect: AggregateCall,
    waiting: Box<dyn Accumulator>,
}

impl Profiler {
    pub fn new(recipe: Recipe, row: &DataType) -> Self {
        let (arg, list) = (Expr::column(ColumnId(0), row.clone()), DataType::List(row.clone().into()));
        let collect = AggregateCall::plain(AggregateFunction::Collect, vec![arg], list);
        let (empty_bytes, waiting) = (recipe.empty.bytes(), collect.accumulator());
        Self { recipe, profiles: Vec::new(), grown: 0, empty_bytes, collect, waiting }
    }

    fn add(&mut self, group: usize, rows: &Vector) {
        let profile = self.profiles[group].get_or_insert_with(|| Box::new(self.recipe.empty.clone()));
        self.grown -= profile.bytes().saturating_sub(self.empty_bytes);
        add_rows(&self.recipe, profile, rows);
        self.grown += profile.bytes().saturating_sub(self.empty_bytes);
    }

    /// The rows that wait, and which of them each group has.
    fn take_waiting(&mut self) -> Result<(Spans, Vector)> {
        let lists = std::mem::replace(&mut self.waiting, self.collect.accumulator()).finish(self.profiles.len())?;
        let Data::List { spans, elements } = lists.data() else { unreachable!("rows are collected into lists") };
        Ok((spans.clone(), elements.flatten()))
    }
}

/// `rows` are flat structs without nulls.
fn add_rows(recipe: &Recipe, profile: &mut Profile, rows: &Vector) {
    let Data::Struct(fields) = rows.data() else { unreachable!("a row is a struct") };
    recipe.feeds.iter().zip(profile.columns.values_mut()).for_each(|(feed, column)| feed.add(fields, column));
}

impl Accumulator for Profiler {
    fn update(&mut self, grouping: &Grouping, groups: usize, arg: Option<&Vector>) -> Result<()> {
        let rows = arg.expect("it has an argument");
        self.profiles.resize_with(groups, || None);
        if let Grouping::One { .. } = grouping {
            self.add(0, &rows.without_nulls().flatten());
            return Ok(());
        }
        self.waiting.update(grouping, groups, arg)?;
        let enough = (groups * self.recipe.feeds.len()).saturating_mul(WAITING_PER_COLUMN);
        if self.waiting.bytes() >= enough.clamp(LEAST_WAITING, MOST_WAITING) {
            let (spans, rows) = self.take_waiting()?;
            for (group, span) in spans.iter().enumerate().filter(|(_, span)| !span.is_empty()) {
                self.add(group, &rows.slice(span));
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Vector> {
        self.profiles.resize_with(groups, || None);
        let (spans, rows) = self.take_waiting()?;
        let mut written = StringsBuilder::default();
        for (profile, span) in self.profiles.into_iter().zip(spans.iter()) {
            let mut profile = profile.map_or_else(|| self.recipe.empty.clone(), |profile| *profile);
            if !span.is_empty() {
                add_rows(&self.recipe, &mut profile, &rows.slice(span));
            }
            written.push_with(|out| profile.write(out));
            written.check_room(0)?;
        }
        Ok(written.finish()?.into())
    }

    /// With what it will take to write them, which for small groups is far more than their rows.
    fn bytes(&self) -> usize {
        self.profiles.len() * self.empty_bytes + self.grown + GROWTH * self.waiting.bytes()
    }
}
