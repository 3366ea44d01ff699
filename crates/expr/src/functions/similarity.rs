//! Lists of numbers as vectors in space.

use dunnart_vector::DataType::{Float32, Float64};
use dunnart_vector::{Mask, Result, Vector};

use super::Function;
use super::list::{element_type, list_of};
use super::signature::{Resolution, Signature::Computed};
use crate::Expr;
use crate::call::Call;
use crate::lists::compact_parts;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("list_dot_product", Computed(of_two_vectors), |call| measure(call, |a, b| Some(dot(a, b))))
        .aliases(&["list_inner_product"])
        .fallible(),
    Function::new("list_cosine_similarity", Computed(of_two_vectors), |call| measure(call, cosine)).fallible(),
    Function::new("list_cosine_distance", Computed(of_two_vectors), |call| {
        measure(call, |a, b| Some(1.0 - cosine(a, b)?))
    })
    .aliases(&["<=>"])
    .fallible(),
    Function::new("list_distance", Computed(of_two_vectors), |call| {
        measure(call, |a, b| Some(sum_of_pairs(a, b, |a, b| (a - b) * (a - b)).sqrt()))
    })
    .aliases(&["<->"])
    .fallible(),
];

fn of_two_vectors(args: &[Expr]) -> Resolution {
    let [left, right] = args else { return None };
    let elements = [element_type(left)?, element_type(right)?];
    let ty = if elements == [Float32, Float32] { Float32 } else { Float64 };
    let are_numbers = elements.into_iter().all(|element| Expr::null(element).converts_to(&Float64));
    are_numbers.then(|| Ok((vec![list_of(ty.clone()); 2], ty)))
}

/// Adds in a fixed number of lanes, so that it vectorizes and gives the same at every level of SIMD.
pub(crate) fn sum_of_pairs(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    const LANES: usize = 16;
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    dunnart_kernels::simd! {
        let mut sums = [0.0; LANES];
        for (left, right) in left.iter().zip(right) {
            for lane in 0..LANES {
                sums[lane] += term(left[lane], right[lane]);
            }
        }
        left_rest.iter().zip(right_rest).fold(sums.iter().sum(), |sum: f64, (&a, &b)| sum + term(a, b))
    }
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    sum_of_pairs(left, right, |a, b| a * b)
}

fn cosine(left: &[f64], right: &[f64]) -> Option<f64> {
    (!left.is_empty()).then(|| (dot(left, right) / (dot(left, left) * dot(right, right)).sqrt()).clamp(-1.0, 1.0))
}

fn measure(call: &Call, of: fn(&[f64], &[f64]) -> Option<f64>) -> Result<Vector> {
    let sides = [compact_parts(&call.args[0])?, compact_parts(&call.args[1])?];
    for (spans, elements) in sides.iter().filter(|(_, elements)| elements.validity().is_some()) {
        if let Some(row) = spans.iter().position(|mut span| span.any(|at| !elements.is_valid(at))) {
            return Err(call.invalid(row, "a null element"));
        }
    }
    let [(left_spans, left), (right_spans, right)] = sides.map(|(spans, elements)| (spans, elements.floats()));
    let results = left_spans.iter().zip(right_spans.iter()).enumerate().map(|(row, (a, b))| {
        if a.len() == b.len() { Ok(of(&left[a], &right[b])) } else { Err(call.invalid(row, "lists of unequal length")) }
    });
    let results = results.collect::<Result<Vec<_>>>()?;
    let values = results.iter().map(|result| result.unwrap_or_default()).collect();
    Ok(call.floats(values).and_valid(Some(Mask::test(&results, |result| result.is_some()))))
}
