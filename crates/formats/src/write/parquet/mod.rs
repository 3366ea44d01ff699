//! Parquet. A group is a row group, and each of its columns a part.
//!
//! Pages are made straight from vectors: a narrow integer finds its dictionary code by its bounds and a coded string by
//! its entry, where a detour through Arrow would widen and hash every value. The library compresses, packs bits and
//! writes Thrift. Only version 1 pages and the plain and dictionary encodings are used, which every reader knows.

mod chunk;
mod dictionary;
mod levels;
mod schema;
mod statistics;

use dunnart_vector::{Code, Error, Field, Result};
use polars_parquet::write::{BrotliLevel, CompressionOptions, GzipLevel, ZstdLevel};
use polars_parquet_format::thrift::protocol::TCompactOutputProtocol;
use polars_parquet_format::{ColumnChunk, ColumnMetaData, ColumnOrder, FileMetaData, RowGroup};

use self::schema::Schema;
use super::{Codec, Encoder, Group, rejected};

const MAGIC: &[u8] = b"PAR1";

pub struct ParquetOptions {
    pub codec: Codec,
    pub level: Option<i32>,
    pub row_group_rows: Option<usize>,
}

pub struct ParquetEncoder {
    fields: Vec<Field>,
    schema: Schema,
    compression: CompressionOptions,
    row_group_rows: usize,
}

/// The chunks of one column of a row group, with offsets from the start of the first.
pub struct Chunks {
    rows: usize,
    leaves: Vec<ColumnMetaData>,
}

impl ParquetEncoder {
    pub fn new(fields: Vec<Field>, &ParquetOptions { codec, level, row_group_rows }: &ParquetOptions) -> Result<Self> {
        let compression = match codec {
            Codec::None => Ok(CompressionOptions::Uncompressed),
            Codec::Snappy => Ok(CompressionOptions::Snappy),
            Codec::Lz4 => Ok(CompressionOptions::Lz4Raw),
            Codec::Zstd => ZstdLevel::try_new(level.unwrap_or(1)).map(Some).map(CompressionOptions::Zstd),
            Codec::Gzip => GzipLevel::try_new(level.unwrap_or(6) as u8).map(Some).map(CompressionOptions::Gzip),
            Codec::Brotli => BrotliLevel::try_new(level.unwrap_or(4) as u32).map(Some).map(CompressionOptions::Brotli),
        };
        Ok(Self {
            schema: Schema::new(&fields)?,
            fields,
            compression: compression.map_err(rejected)?,
            // Enough for dictionaries to pay, and few enough for a reader to spread a file over its threads.
            row_group_rows: row_group_rows.unwrap_or(128 * 1024),
        })
    }
}

impl Encoder for ParquetEncoder {
    type Note = Chunks;

    fn group_size(&self) -> (usize, usize) {
        (self.row_group_rows, 128 << 20)
    }

    fn parts(&self) -> usize {
        self.fields.len()
    }

    fn head(&self) -> Result<Vec<u8>> {
        Ok(MAGIC.to_vec())
    }

    fn part(&self, group: &Group, at: usize) -> Result<(Vec<u8>, Chunks)> {
        let Field { name, ty } = &self.fields[at];
        let (mut out, mut leaves) = (Vec::new(), Vec::new());
        levels::shred(&group.column(at, name, ty)?, ty, &mut |levels, values| {
            let leaf = &self.schema.columns[at][leaves.len()];
            leaves.push(chunk::write(&mut out, leaf, levels, values, self.compression)?);
            Ok(())
        })?;
        Ok((out, Chunks { rows: group.rows, leaves }))
    }

    fn tail(&self, parts: Vec<(u64, Chunks)>) -> Result<Vec<u8>> {
        let row_groups: Vec<_> = parts.chunks(self.fields.len()).map(row_group).collect();
        let leaves = self.schema.columns.iter().flatten();
        let footer = FileMetaData {
            version: 1,
            schema: self.schema.elements.clone(),
            num_rows: row_groups.iter().map(|group| group.num_rows).sum(),
            row_groups,
            key_value_metadata: None,
            created_by: Some(format!("Dunnart version {} (build release)", env!("CARGO_PKG_VERSION"))),
            column_orders: Some(leaves.map(|_| ColumnOrder::TYPEORDER(Default::default())).collect()),
            encryption_algorithm: None,
            footer_signing_key_metadata: None,
        };
        let mut out = Vec::new();
        footer.write_to_out_protocol(&mut TCompactOutputProtocol::new(&mut out)).map_err(rejected)?;
        out.extend(size(out.len(), "the footer")?.to_le_bytes());
        out.extend(MAGIC);
        Ok(out)
    }
}

fn row_group(columns: &[(u64, Chunks)]) -> RowGroup {
    let leaves = || columns.iter().flat_map(|(start, chunks)| chunks.leaves.iter().map(|leaf| (*start as i64, leaf)));
    let chunk = |(start, leaf): (i64, &ColumnMetaData)| {
        let placed = ColumnMetaData {
            data_page_offset: start + leaf.data_page_offset,
            dictionary_page_offset: leaf.dictionary_page_offset.map(|offset| start + offset),
            ..leaf.clone()
        };
        ColumnChunk::new(None, 0, placed, None, None, None, None, None, None)
    };
    RowGroup {
        columns: leaves().map(chunk).collect(),
        total_byte_size: leaves().map(|(_, leaf)| leaf.total_uncompressed_size).sum(),
        num_rows: columns[0].1.rows as i64,
        sorting_columns: None,
        file_offset: Some(columns[0].0 as i64),
        total_compressed_size: Some(leaves().map(|(_, leaf)| leaf.total_compressed_size).sum()),
        ordinal: None,
    }
}

fn size(size: usize, of: &str) -> Result<i32> {
    size.try_into().map_err(|_| Error::new(Code::LimitExceeded, format!("{of} would be larger than Parquet's 2 GiB")))
}
