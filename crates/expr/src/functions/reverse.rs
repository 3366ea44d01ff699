//! Text backwards, a grapheme at a time.

use dunnart_vector::{Result, Spans, Strings, Vector};
use unicode_segmentation::UnicodeSegmentation;

use super::Function;
use super::text::{ONE_TEXT, has_byte_graphemes};
use crate::call::Call;
use crate::texts::{text, written};

pub(super) static FUNCTIONS: &[Function] = &[Function::new("reverse", ONE_TEXT, reverse)];

fn reverse(call: &Call) -> Result<Vector> {
    let texts = call.strings(0);
    if !has_byte_graphemes(&texts) {
        return by_graphemes(&texts);
    }
    // Turning the whole buffer round turns each string round, and only mirrors where it lies.
    let Strings { spans, bytes } = Strings::concat(&[&texts])?;
    let (total, mut reversed) = (bytes.len() as u32, bytes.to_vec());
    let turned = reversed.as_mut_slice();
    dunnart_kernels::simd! { turned.reverse() };
    let mirrored = |offsets: &[u32]| dunnart_kernels::map(offsets, move |offset| total - offset);
    Ok(Strings::new(Spans::new(mirrored(spans.ends()), mirrored(spans.starts())), reversed).into())
}

/// Turns each grapheme round, and then the whole string, which puts their bytes in order again.
fn by_graphemes(texts: &Strings) -> Result<Vector> {
    written(texts.len(), texts.spans.total(), |row, out| {
        let start = out.len();
        text(texts.get(row)).graphemes(true).for_each(|grapheme| out.extend(grapheme.bytes().rev()));
        out[start..].reverse();
        Ok(())
    })
}
