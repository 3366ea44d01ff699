//! Functions that Polars implements. Those used here loop on the calling thread, and never enter its pool.

use dunnart_vector::arrow::{from_arrow, to_arrow};
use dunnart_vector::{Error, Result, Spans, Strings, Vector};
use polars::prelude::{PolarsResult, Series, StringChunked, StringNameSpaceImpl};

use super::Function;
use super::text::{ONE_TEXT, has_byte_graphemes};
use crate::call::Call;

pub(super) static FUNCTIONS: &[Function] = &[
    // Exporting checks that text is UTF-8, which a null slot need not be.
    Function::new("reverse", ONE_TEXT, reverse).fallible(),
];

fn reverse(call: &Call) -> Result<Vector> {
    let texts = call.strings(0);
    if !has_byte_graphemes(&texts) {
        return in_polars(call, |texts| Ok(texts.str()?.str_reverse()));
    }
    // Turning the whole buffer round turns each string round, and only mirrors where it lies.
    let Strings { spans, bytes } = Strings::concat(&[&texts])?;
    let (total, mut reversed) = (bytes.len() as u32, bytes.to_vec());
    let turned = reversed.as_mut_slice();
    dunnart_kernels::simd! { turned.reverse() };
    let mirrored = |offsets: &[u32]| dunnart_kernels::map(offsets, move |offset| total - offset);
    Ok(Strings::new(Spans::new(mirrored(spans.ends()), mirrored(spans.starts())), reversed).into())
}

/// Hands the first argument to Polars, and takes text back.
fn in_polars(call: &Call, apply: impl Fn(&Series) -> PolarsResult<StringChunked>) -> Result<Vector> {
    let series = Series::from_arrow(call.name.into(), to_arrow(&call.args[0], &call.types[0])?);
    let result = series.and_then(|series| apply(&series));
    let result = result.map_err(|cause| Error::internal(format!("{} failed", call.name)).with_cause(cause))?;
    from_arrow(result.rechunk().downcast_as_array())
}
