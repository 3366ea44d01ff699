//! Estimates for the optimizer, from footers, the sizes of dictionaries and a small sample.

use std::sync::Arc;

use dunnart_vector::{BlockReader, Budget, Rows, Statistics, Storage, Value, Vector};

use super::files::{File, Files};
use super::pages::dictionary_size;
use super::reader::Reader;

/// Writers stop adding to a dictionary at about this size, after which it says little of the chunk.
const FULL_DICTIONARY_BYTES: usize = 1_000_000;

const SAMPLE_ROWS: usize = 2048;
/// A sample may always read this much, and never more than the maximum.
const MIN_SAMPLE_BYTES: u64 = 128 << 10;
const MAX_SAMPLE_BYTES: u64 = 3 << 20;
/// Between those, it may read one byte of the table in this many.
const SAMPLE_SHARE: u64 = 32;

pub fn statistics(files: &Files, column: usize) -> Statistics {
    if let Some(statistics) = files.implied.statistics(column) {
        return statistics;
    }
    let ty = &files.fields[column].ty;
    let (mut nulls, mut never_null, mut bounds, mut bounded) = (0, true, None::<(Value, Value)>, true);
    for file in &files.files {
        let Some(leaf) = file.leaf(column) else {
            nulls += if file.column(column).is_none() { file.footer.rows } else { 0 };
            never_null = false;
            continue;
        };
        let summary = file.footer.summary(leaf);
        nulls += summary.nulls;
        never_null &= file.footer.schema.leaves[leaf].is_required();
        match (summary.bounds.as_ref().and_then(|own| file.widened(leaf, own, ty)), bounds.take()) {
            (Some(own), Some(others)) => bounds = Some((own.0.min(others.0), own.1.max(others.1))),
            (own, others) => {
                bounded &= own.is_some() || summary.nulls == file.footer.rows;
                bounds = own.or(others);
            }
        }
    }
    let bounds = bounds.filter(|_| bounded);
    let values = (files.rows - nulls) as f64;
    let range = match &bounds {
        Some((Value::Int(min), Value::Int(max))) => Some(max.abs_diff(*min) as f64 + 1.0),
        _ => (ty.storage() == Storage::Bool).then_some(2.0),
    };
    let typical = files.files.iter().filter_map(|file| Some((file, file.leaf(column)?)));
    let typical = typical.max_by_key(|(file, _)| file.footer.rows).map(|(file, leaf)| Typical::new(files, file, leaf));
    let counted = typical.and_then(|typical| {
        let seen = typical.distinct?.min(typical.values);
        Some(if is_clustered(files, column) {
            seen * values / typical.values
        } else {
            domain(seen, typical.values, values)
        })
    });
    Statistics {
        // The rows and the range alone are no count, and the optimizer has better guesses.
        distinct: counted.map(|count| count.min(range.unwrap_or(count)).min(values).max(1.0)),
        bounds,
        null_share: nulls as f64 / files.rows.max(1) as f64,
        never_null,
        unique: false,
    }
}

/// What one chunk shows.
struct Typical {
    values: f64,
    distinct: Option<f64>,
}

impl Typical {
    fn new(files: &Files, file: &File, leaf: usize) -> Self {
        let summary = file.footer.summary(leaf);
        let chunk = &file.footer.groups[summary.typical_group].chunks[leaf];
        let dictionary = match file.entry.remote {
            Some(_) => summary.dictionary.get().unwrap_or(&None),
            None => summary.dictionary.get_or_init(|| dictionary_size(&*files.store.open(&file.entry).ok()?, chunk)),
        };
        let values = (chunk.values as f64 - chunk.statistics.nulls.unwrap_or(0).max(0) as f64).max(1.0);
        let stated = chunk.statistics.distinct.filter(|&distinct| distinct > 0).map(|distinct| distinct as f64);
        let listed =
            dictionary.filter(|size| size.bytes < FULL_DICTIONARY_BYTES).map(|size| size.entries.max(1) as f64);
        Self { values, distinct: stated.or(listed) }
    }
}

/// The distinct values among `total`, if `drawn` of them, taken evenly at random, showed `seen`.
fn domain(seen: f64, drawn: f64, total: f64) -> f64 {
    let expected = |domain: f64, drawn: f64| -domain * (-drawn / domain).exp_m1();
    let (mut low, mut high) = (seen, total.max(seen) * 1e3);
    for _ in 0..24 {
        let middle = (low * high).sqrt();
        if expected(middle, drawn) < seen { low = middle } else { high = middle }
    }
    expected(low, total).max(seen).round()
}

/// Whether neighbouring blocks mostly hold different ranges of values, so that one says little of the others.
fn is_clustered(files: &Files, column: usize) -> bool {
    const PAIRS: usize = 8;
    let bounds = |block: usize| {
        let (file, group) = files.locate(block);
        file.footer.summary(file.leaf(column)?).zones[group].as_ref()?.bounds.as_ref()
    };
    let apart = |block: &usize| {
        bounds(block - 1).zip(bounds(*block)).is_some_and(|(a, b)| a != b && (a.1 <= b.0 || b.1 <= a.0))
    };
    let pairs = (1..files.blocks).step_by(files.blocks.div_ceil(PAIRS).max(1));
    pairs.clone().filter(apart).count() * 2 > pairs.count()
}

/// Rows spread over one row group. A writer may put a whole chunk into one page, so less would cost no less.
/// A remote file gives none, as the optimizer cannot wait.
pub fn sample(files: &Arc<Files>, columns: &[usize]) -> Option<Vec<Vector>> {
    let block = files.blocks.checked_sub(1)? / 2;
    let (file, group) = files.locate(block);
    let group = &file.footer.groups[group];
    let (mut cost, mut memory) = (0, 0_u64);
    for &column in columns {
        let chunk = &group.chunks[file.leaf(column).filter(|_| !is_clustered(files, column))?];
        (cost, memory) = (chunk.size.saturating_add(cost), memory.saturating_add(chunk.uncompressed_size));
    }
    let table_bytes: u64 = files.files.iter().map(|file| file.footer.page_bytes).sum();
    let cap = (table_bytes / SAMPLE_SHARE).clamp(MIN_SAMPLE_BYTES, MAX_SAMPLE_BYTES);
    if file.entry.remote.is_some() || cost > cap || memory > 4 * cap || group.rows as u64 > 8 * cap {
        return None;
    }
    // One row from each stretch, at a place that varies so that no period in the data lines up with it.
    let count = group.rows.min(SAMPLE_ROWS);
    let position = |at: usize| {
        let (start, end) = (at * group.rows / count, (at + 1) * group.rows / count);
        (start + (at.wrapping_mul(0x9e37_79b9) >> 16) % (end - start)) as u32
    };
    let positions: Vec<u32> = (0..count).map(position).collect();
    let mut reader = Reader::new(Arc::clone(files), &Budget::new(32 * cap as usize));
    let mut sample = Vec::<Vector>::new();
    for (at, &column) in columns.iter().enumerate() {
        sample.push(match columns[..at].iter().position(|&earlier| earlier == column) {
            Some(earlier) => sample[earlier].clone(),
            None => reader.read(block, column, 0..group.rows, Rows::Listed(&positions)).ok()?,
        });
    }
    Some(sample)
}
