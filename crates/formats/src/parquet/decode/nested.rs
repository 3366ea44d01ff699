//! A column of lists, maps or structs, put together from the levels and values of its leaves.

use std::ops::Range;

use dunnart_kernels as kernels;
use dunnart_vector::{Budget, DataType, Mask, Reservation, Result, Rows, Spans, Vector};

use super::chunk::{ChunkPages, DataPage};
use super::values::RunBytes;
use super::{joined, with_nulls};
use crate::failure::corrupt;
use crate::parquet::footer::{Levels, Node, Shape};
use crate::parquet::leaf::Leaf;
use crate::parquet::pages::Pages;

/// How many repetition levels are decoded ahead, in the search for where a row ends.
const LOOK_AHEAD: usize = 1 << 13;
/// What an entry takes while its rows are put together: levels, a value, a position and an offset.
const ENTRY_BYTES: usize = 24;

/// Memory: for each leaf what a flat column takes, and the entries of the rows being read.
pub struct NestedColumn {
    node: Node,
    /// One for each leaf of the node, with its place among those of the file.
    cursors: Vec<(usize, LeafCursor)>,
    row: usize,
}

impl NestedColumn {
    pub fn new(node: Node, leaves: Vec<(usize, Pages)>, budget: &Budget) -> Self {
        let cursor = |pages| LeafCursor { pages: ChunkPages::new(pages, budget), page: None, ahead: Vec::new() };
        Self { node, cursors: leaves.into_iter().map(|(leaf, pages)| (leaf, cursor(pages))).collect(), row: 0 }
    }

    /// `range` starts no earlier than the last one ended. `leaves` are all those of the file.
    pub fn read(&mut self, range: Range<usize>, rows: Rows<'_>, leaves: &[Leaf]) -> Result<Vector> {
        let skipped = range.start.checked_sub(self.row).expect("a column is read in order");
        self.row = range.end;
        let mut entries = Vec::new();
        for (leaf, cursor) in &mut self.cursors {
            let leaf = &leaves[*leaf];
            cursor.advance(skipped, leaf, |page, _, _, values| page.values.skip(values, leaf))?;
            entries.push(cursor.read(range.len(), leaf)?);
        }
        Ok(assemble(&self.node, &entries, range.len())?.select(rows))
    }
}

/// What one leaf holds for some rows: two levels for each entry, and a value for those that are fully defined.
struct Entries {
    repetition: Vec<i8>,
    definition: Vec<i8>,
    values: Vector,
    ty: DataType,
    _memory: Reservation,
}

struct LeafCursor {
    pages: ChunkPages,
    page: Option<DataPage>,
    /// The repetition levels of the page's next entries.
    ahead: Vec<i8>,
}

fn levels(runs: &mut Option<RunBytes>, count: usize, greatest: i8) -> Result<Vec<i8>> {
    let levels = runs.as_mut().map_or_else(|| Ok(vec![0; count]), |runs| runs.read(count))?;
    if kernels::codes_fit(&levels, greatest as usize + 1) { Ok(levels) } else { Err(inconsistent()) }
}

fn inconsistent() -> dunnart_vector::Error {
    corrupt("its levels do not fit its schema")
}

impl LeafCursor {
    fn read(&mut self, rows: usize, leaf: &Leaf) -> Result<Entries> {
        let (mut repetition, mut definition, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        let mut memory = self.pages.budget().reservation("the elements of lists in a file");
        self.advance(rows, leaf, |page, repetitions, definitions, values| {
            memory.grow(repetitions.len() * ENTRY_BYTES)?;
            repetition.extend_from_slice(repetitions);
            definition.extend_from_slice(definitions);
            parts.push(page.values.read(values, Rows::All, leaf)?);
            Ok(())
        })?;
        Ok(Entries { repetition, definition, values: joined(parts, &leaf.ty)?, ty: leaf.ty.clone(), _memory: memory })
    }

    /// Moves past `rows`, which may go on from page to page. `consume` is given each stretch of their entries: the
    /// page, both levels, and how many values it must move past.
    fn advance(
        &mut self,
        mut rows: usize,
        leaf: &Leaf,
        mut consume: impl FnMut(&mut DataPage, &[i8], &[i8], usize) -> Result<()>,
    ) -> Result<()> {
        // Without lists, a row is known to end with its one entry.
        while rows > 0 || leaf.levels.repetition > 0 {
            let Some(page) = self.page.as_mut().filter(|page| page.left > 0) else {
                self.page = None;
                let Some(stored) = self.pages.next()? else { break };
                self.page = Some(self.pages.open(stored, leaf)?);
                continue;
            };
            if self.ahead.is_empty() {
                self.ahead = levels(&mut page.repetition, page.left.min(LOOK_AHEAD), leaf.levels.repetition)?;
            }
            let starts = Mask::test(&self.ahead, |level| level == 0).positions();
            let count = starts.get(rows).map_or(self.ahead.len(), |&start| start as usize);
            if count == 0 {
                break;
            }
            let valid = leaf.levels.valid;
            let definition = levels(&mut page.definition, count, valid)?;
            consume(page, &self.ahead[..count], &definition, Mask::test(&definition, |level| level == valid).count())?;
            self.ahead.drain(..count);
            page.left -= count;
            rows -= rows.min(starts.len());
        }
        if rows == 0 { Ok(()) } else { Err(corrupt("it has fewer rows than its row group")) }
    }
}

impl Entries {
    /// The entries that start a slot of a node.
    fn slots(&self, levels: Levels) -> Mask {
        let starts = move |repetition, definition| (repetition <= levels.repetition) & (definition >= levels.present);
        Mask::from_words(kernels::test_pairs(&self.repetition, &self.definition, starts), self.definition.len())
    }
}

/// The `len` slots of `node`. `entries` are those of all the column's leaves.
fn assemble(node: &Node, entries: &[Entries], len: usize) -> Result<Vector> {
    let first = &entries[node.leaves.start];
    let slots = first.slots(node.levels);
    let definition = kernels::compress(&first.definition, slots.words());
    if definition.len() != len {
        return Err(inconsistent());
    }
    let threshold = node.levels.valid;
    let valid = Mask::test(&definition, move |level| level >= threshold);
    Ok(match &node.shape {
        Shape::Leaf if valid.count() != first.values.len() => return Err(inconsistent()),
        Shape::Leaf => with_nulls(first.values.clone(), valid, &first.ty),
        Shape::List(element) => {
            let elements = first.slots(element.levels);
            let offsets = offsets(&slots, &elements)?;
            let elements = assemble(element, entries, offsets[len] as usize)?;
            Vector::list(Spans::from_offsets(offsets), elements).and_valid(Some(valid))
        }
        Shape::Struct(members) => {
            let members = members.iter().map(|member| assemble(member, entries, len));
            Vector::structure(members.collect::<Result<_>>()?, len).and_valid(Some(valid))
        }
    })
}

/// How many `elements` come before each of the `lists`, and how many there are in all.
fn offsets(lists: &Mask, elements: &Mask) -> Result<Vec<u32>> {
    let (mut offsets, mut total) = (Vec::with_capacity(lists.count() + 1), 0_u64);
    for (&lists, &elements) in lists.words().iter().zip(elements.words()) {
        let before = |lane: usize| (total as u32).wrapping_add((elements & ((1 << lane) - 1)).count_ones());
        offsets.extend(kernels::ones(lists).map(before));
        total += u64::from(elements.count_ones());
    }
    offsets.push(u32::try_from(total).map_err(|_| inconsistent())?);
    if offsets[0] == 0 { Ok(offsets) } else { Err(inconsistent()) }
}
