//! The functions that say where a row stands in its partition.

use std::ops::Range;

use dunnart_expr::{Expr, WindowFunction};
use dunnart_kernels as kernels;
use dunnart_vector::{Code, Error, Ints, Result, Spans, Vector};

use super::sorted::Sorted;

pub(super) fn rank(sorted: &Sorted, function: &WindowFunction, rows: Range<usize>) -> Result<Vector> {
    let partitions = sorted.partitions.around(rows.clone());
    let within = |rows: &[u32]| kernels::zip(rows, partitions.starts(), |row, first| row - first);
    let own = || within(&(rows.start as u32..rows.end as u32).collect::<Vec<_>>());
    let sizes = || within(partitions.ends());
    let peers = || sorted.peers.around(rows.clone());
    Ok(match function {
        WindowFunction::RowNumber => from_one(&own()),
        WindowFunction::Rank => from_one(&within(peers().starts())),
        WindowFunction::DenseRank => from_one(&groups_before(sorted, rows, &partitions)),
        WindowFunction::PercentRank => {
            let share = |before: u32, size: u32| f64::from(before) / f64::from((size - 1).max(1));
            kernels::zip(&within(peers().starts()), &sizes(), share).into()
        }
        WindowFunction::CumeDist => {
            kernels::zip(&within(peers().ends()), &sizes(), |upto, size| f64::from(upto) / f64::from(size)).into()
        }
        WindowFunction::Ntile(buckets) => ntile(sorted, buckets, rows.clone(), &own(), &sizes())?,
        _ => unreachable!("the others read values"),
    })
}

fn from_one(numbers: &[u32]) -> Vector {
    Ints::narrow(kernels::map(numbers, |number| number as i32 + 1)).into()
}

/// How many groups of peers lie before each row's own, in its partition.
fn groups_before(sorted: &Sorted, rows: Range<usize>, partitions: &Spans) -> Vec<u32> {
    let first_row = partitions.get(0).start;
    let (mut groups, mut first) =
        (sorted.peers.numbers(rows.clone()), sorted.peers.numbers(first_row..first_row + 1)[0]);
    for ((group, &start), row) in groups.iter_mut().zip(partitions.starts()).zip(rows) {
        first = if start as usize == row { *group } else { first };
        *group -= first;
    }
    groups
}

/// The first buckets get a row more than the rest.
fn ntile(sorted: &Sorted, buckets: &Expr, rows: Range<usize>, own: &[u32], sizes: &[u32]) -> Result<Vector> {
    let buckets = sorted.read(buckets, rows)?;
    let counts = buckets.ints().to::<i64>();
    if counts.iter().enumerate().any(|(row, &count)| count <= 0 && buckets.is_valid(row)) {
        return Err(Error::new(Code::InvalidArgument, "the argument of ntile must be greater than zero"));
    }
    let bucket = |((&row, &size), &count): ((&u32, &u32), &i64)| {
        let count = count.clamp(1, size.into()) as u32;
        let (small, larger) = (size / count, size % count);
        if row < larger * (small + 1) { row / (small + 1) } else { (row - larger) / small }
    };
    let numbers: Vec<u32> = own.iter().zip(sizes).zip(counts.iter()).map(bucket).collect();
    Ok(from_one(&numbers).and_valid(buckets.validity().cloned()))
}
