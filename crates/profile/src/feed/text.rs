//! Text.

use std::collections::hash_map::Entry;

use dunnart_vector::{Ints, Strings};
use foldhash::{HashMap, HashMapExt};
use unicode_normalization::UnicodeNormalization;

use super::{Ranges, number};
use crate::Column;
use crate::column::Kind;

/// In code points.
const LONGEST_ITEM: usize = 128;

/// Beside the ranges of Unicode: all characters, and those in no range.
pub(crate) const LENGTH: &str = "string_length";
pub(crate) const OTHER: &str = "UNKNOWN";

pub(super) fn add(column: &mut Column, texts: &Strings, weights: Option<&[u32]>, ranges: &Ranges) {
    if !column.ranges.is_empty() {
        count_characters(column, texts, weights, ranges);
    }
    let Some(sketch) = &mut column.items else {
        if let Some(cardinality) = &mut column.cardinality {
            cardinality.add_texts(&texts.iter().collect::<Vec<_>>());
        }
        return;
    };
    let mut places = HashMap::<&[u8], u32>::with_capacity(texts.len());
    let (mut items, mut counts) = (Vec::with_capacity(texts.len()), Vec::with_capacity(texts.len()));
    // Each distinct text at least once. Long ones that are the same item may yet differ.
    let mut distinct = Vec::with_capacity(texts.len());
    for (row, text) in texts.iter().enumerate() {
        let weight = weights.map_or(1, |weights| weights[row]);
        match places.entry(item_of(text)) {
            Entry::Occupied(place) => {
                counts[*place.get() as usize] += weight;
                distinct.extend((text.len() >= LONGEST_ITEM).then_some(text));
            }
            Entry::Vacant(place) => {
                items.push(*place.key());
                place.insert(counts.len() as u32);
                counts.push(weight);
                distinct.push(text);
            }
        }
    }
    sketch.add(&counts, |at, text| text.push_str(as_str(items[at])));
    if let Some(cardinality) = &mut column.cardinality {
        cardinality.add_texts(&distinct);
    }
}

fn as_str(text: &[u8]) -> &str {
    str::from_utf8(text).expect("text is UTF-8")
}

#[inline]
fn item_of(text: &[u8]) -> &[u8] {
    match text.get(..LONGEST_ITEM) {
        None => text,
        Some(start) if start.is_ascii() => start,
        Some(_) => {
            let mut starts = (0..text.len()).filter(|&at| text[at] & 0xc0 != 0x80);
            &text[..starts.nth(LONGEST_ITEM).unwrap_or(text.len())]
        }
    }
}

/// As in whylogs, characters are counted once they are decomposed and in lower case, but for the length.
fn count_characters(column: &mut Column, texts: &Strings, weights: Option<&[u32]>, ranges: &Ranges) {
    let (other, length) = (ranges.len(), ranges.len() + 1);
    let mut counts = vec![vec![0_i64; texts.len()]; ranges.len() + 2];
    for (row, text) in texts.iter().map(as_str).enumerate() {
        counts[length][row] = text.chars().count() as i64;
        let count = |character: char| {
            let mut is_known = false;
            for (counts, (_, range)) in counts.iter_mut().zip(&**ranges) {
                let is_in = range.contains(&character.into());
                counts[row] += i64::from(is_in);
                is_known |= is_in;
            }
            counts[other][row] += i64::from(!is_known);
        };
        match text.is_ascii() {
            true => text.chars().map(|character| character.to_ascii_lowercase()).for_each(count),
            false => text.nfd().flat_map(char::to_lowercase).for_each(count),
        }
    }
    let rows = weights.map_or(texts.len(), |weights| weights.iter().sum::<u32>() as usize);
    for (name, counts) in ranges.iter().map(|(name, _)| &**name).chain([OTHER, LENGTH]).zip(counts) {
        let range = column.ranges.get_mut(name).expect("a column has all ranges or none");
        range.count_values(Kind::Integral, rows);
        number::add_integers(range, &Ints::narrow(counts), weights);
    }
}
