//! Puts together a vector whose rows were computed apart.

use std::sync::Arc;

use dunnart_kernels as kernels;
use dunnart_vector::{Bounds, Buffer, Data, Ints, Mask, Result, Vector, with_width};

/// Each piece costs a pass over all rows, so past this many it is quicker to move only its own.
const MOST_CODED_PIECES: usize = 32;

/// Takes each row from the piece whose mask has it. Every row is in exactly one mask.
pub(crate) fn merge(pieces: &[(Mask, Vector)]) -> Result<Vector> {
    let ((_, first), others) = pieces.split_first().expect("some piece has the rows");
    if others.is_empty() {
        return Ok(first.clone());
    }
    let rows = first.len();
    let merged: Vector = match first.entries().data() {
        Data::Bool(_) => {
            let chosen = pieces.iter().map(|(mask, piece)| piece.bools().and(mask));
            chosen.fold(Mask::filled(false, rows), |all, chosen| all.or(&chosen)).into()
        }
        Data::Int(_) => {
            let ints: Vec<Ints> = pieces.iter().map(|(_, piece)| piece.ints()).collect();
            let bounds = ints.iter().map(Ints::bounds).fold(ints[0].bounds(), Bounds::union);
            with_width!(bounds.width(), T => Ints::new(blended(pieces, |at| ints[at].to::<T>()), bounds)).into()
        }
        Data::Float(_) => blended(pieces, |at| pieces[at].1.floats()).into(),
        Data::Bytes(_) if let Some(coded) = coded(pieces)? => coded,
        _ => return interleaved(pieces),
    };
    let nulls = pieces.iter().filter_map(|(mask, piece)| Some(mask.and_not(piece.validity()?)));
    Ok(merged.and_valid(nulls.reduce(|a, b| a.or(&b)).map(|nulls| nulls.not())))
}

fn blended<T: Copy>(pieces: &[(Mask, Vector)], values: impl Fn(usize) -> Buffer<T>) -> Vec<T> {
    let mut merged = values(0).to_vec();
    for (at, (mask, _)) in pieces.iter().enumerate().skip(1) {
        kernels::blend(&mut merged, &values(at), &mask.to_bytes());
    }
    merged
}

/// For pieces that are all constants or small dictionaries of strings: merges their codes, and copies no row.
fn coded(pieces: &[(Mask, Vector)]) -> Result<Option<Vector>> {
    let (rows, parts): (_, Vec<_>) = (pieces[0].0.len(), pieces.iter().map(|(_, piece)| piece).collect());
    let entry_count: usize = parts.iter().map(|part| part.entries().len()).sum();
    if parts.iter().any(|part| part.is_flat()) || entry_count > rows || pieces.len() > MOST_CODED_PIECES {
        return Ok(None);
    }
    let all = Vector::concat(&parts)?;
    let Data::Dictionary { codes, entries } = all.data() else { return Ok(None) };
    let own = |(at, (mask, _)): (usize, &(Mask, _))| (mask.clone(), codes.slice(at * rows..(at + 1) * rows).into());
    let codes = merge(&pieces.iter().enumerate().map(own).collect::<Vec<_>>())?.ints();
    Ok(Some(Vector::dictionary(codes, Arc::clone(entries))))
}

/// For values of no fixed width: copies each piece's own rows, then puts them back in order.
fn interleaved(pieces: &[(Mask, Vector)]) -> Result<Vector> {
    let own_rows: Vec<Vector> = pieces.iter().map(|(mask, piece)| piece.filter(mask)).collect();
    let mut positions = vec![0; pieces[0].0.len()];
    pieces.iter().flat_map(|(mask, _)| mask.ones()).zip(0..).for_each(|(row, position)| positions[row] = position);
    Ok(Vector::concat(&own_rows.iter().collect::<Vec<_>>())?.take(&positions))
}
