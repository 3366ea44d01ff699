//! Rows as the bytes of files. An [`Encoder`] knows nothing of stores or threads.

mod arrow;
mod parquet;

use dunnart_vector::{Batch, Bounds, Code, Data, DataType, Error, Result, Vector};

pub use self::arrow::{ArrowEncoder, ArrowOptions};
pub use self::parquet::{ParquetEncoder, ParquetOptions};

/// Rows that lie together in one file: a row group, a record batch, or some lines.
#[derive(Default)]
pub struct Group {
    pub batches: Vec<Batch>,
    pub rows: usize,
    pub starts_file: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    None,
    Snappy,
    Gzip,
    Zstd,
    Lz4,
    Brotli,
}

/// A file is a head, the parts of each group in order, and a tail.
pub trait Encoder: Send + Sync + 'static {
    /// What the tail has to say of a part.
    type Note: Send + 'static;

    /// The most rows of a group, and about the most bytes that they should take as flat vectors.
    fn group_size(&self) -> (usize, usize);

    /// How many parts a group has. They are encoded side by side.
    fn parts(&self) -> usize {
        1
    }

    fn head(&self) -> Result<Vec<u8>>;

    fn part(&self, group: &Group, part: usize) -> Result<(Vec<u8>, Self::Note)>;

    /// `parts` are all those of the file, each with its offset.
    fn tail(&self, parts: Vec<(u64, Self::Note)>) -> Result<Vec<u8>>;
}

impl Group {
    /// One column from end to end, if Parquet and Arrow can hold its values.
    fn column(&self, at: usize, name: &str, ty: &DataType) -> Result<Vector> {
        let column = Vector::concat(&self.batches.iter().map(|batch| &batch.columns[at]).collect::<Vec<_>>())?;
        if fits_decimal(&column, ty) {
            return Ok(column);
        }
        Err(unfit(name, "a HUGEINT has more than 38 digits").with_hint("cast it to VARCHAR or DOUBLE"))
    }
}

/// Neither format has 128-bit integers, so they are written as decimals.
fn fits_decimal(vector: &Vector, ty: &DataType) -> bool {
    const LARGEST: i128 = 10_i128.pow(DataType::MAX_PRECISION as u32) - 1;
    if !ty.includes(&DataType::Int128) {
        return true;
    }
    match (vector.without_nulls().flatten().data(), ty) {
        (Data::Int(values), _) => Bounds::new(-LARGEST, LARGEST).contains(values.tightened().bounds()),
        (Data::Struct(members), DataType::Struct(fields)) => {
            members.iter().zip(fields.iter()).all(|(member, field)| fits_decimal(member, &field.ty))
        }
        (Data::List { spans, elements }, _) => {
            ty.element().is_none_or(|element| fits_decimal(&elements.take_spans(spans), &element))
        }
        _ => true,
    }
}

fn unfit(column: &str, reason: &str) -> Error {
    Error::new(Code::Conversion, format!("cannot write column {column:?}: {reason}"))
}

/// A failure of a library that writes to memory.
fn rejected(cause: impl std::fmt::Display) -> Error {
    Error::internal(format!("cannot encode a file: {cause}"))
}
