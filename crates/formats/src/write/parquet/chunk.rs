//! The pages of one leaf in one row group.

use dunnart_vector::{Result, Vector};
use polars_parquet::parquet::compression::{CompressionOptions, compress};
use polars_parquet_format::thrift::protocol::TCompactOutputProtocol;
use polars_parquet_format::{ColumnMetaData, DataPageHeader, DictionaryPageHeader, Encoding, PageHeader, PageType};

use super::dictionary::Dictionary;
use super::levels::{Levels, width, write_runs};
use super::schema::Leaf;
use super::size;
use super::statistics::statistics;
use crate::write::rejected;

/// About the size of a page's values before compression. Both forms of it then fit in a core's cache.
const PAGE_BYTES: usize = 512 << 10;

/// Appends the chunk. `values` are those of the entries that have one.
pub fn write(
    out: &mut Vec<u8>,
    leaf: &Leaf,
    levels: &Levels,
    values: &Vector,
    compression: CompressionOptions,
) -> Result<ColumnMetaData> {
    let (start, entries) = (out.len(), levels.definition.len());
    let mut pages = Pages { out, compression, plain: Vec::new(), compressed: Vec::new(), uncompressed_size: 0 };
    let dictionary = Dictionary::of(values);
    if let Some(Dictionary { entries, .. }) = &dictionary {
        leaf.write_plain(&mut pages.plain, entries)?;
        let header = DictionaryPageHeader::new(entries.len() as i32, Encoding::PLAIN, None);
        pages.flush(PageHeader::new(PageType::DICTIONARY_PAGE, 0, 0, None, None, None, header, None))?;
    }
    let data_start = pages.out.len();
    let (encoding, value_bytes) = match &dictionary {
        Some(_) => (Encoding::RLE_DICTIONARY, 2),
        None => (Encoding::PLAIN, (values.flat_bytes() / values.len().max(1)).max(8)),
    };

    let (mut first, mut first_value) = (0, 0);
    while first < entries {
        // A page ends where a row does.
        let end = entries.min(first + PAGE_BYTES.div_ceil(value_bytes));
        let end = end + levels.repetition[end..].iter().take_while(|&&level| level > 0).count();
        let defined = levels.definition[first..end].iter().filter(|&&level| level == levels.max_definition).count();
        let range = first_value..first_value + defined;
        pages.add_levels(&levels.repetition[first..end], levels.max_repetition);
        pages.add_levels(&levels.definition[first..end], levels.max_definition);
        match &dictionary {
            Some(Dictionary { entries, codes }) => {
                let width = width(entries.len() - 1);
                pages.plain.push(width as u8);
                write_runs(&mut pages.plain, &codes[range], width);
            }
            None => leaf.write_plain(&mut pages.plain, &values.slice(range))?,
        }
        let header = DataPageHeader::new(size(end - first, "a row")?, encoding, Encoding::RLE, Encoding::RLE, None);
        pages.flush(PageHeader::new(PageType::DATA_PAGE, 0, 0, None, header, None, None, None))?;
        (first, first_value) = (end, first_value + defined);
    }

    let distinct = dictionary.as_ref().map(|dictionary| &dictionary.entries);
    let statistics = statistics(leaf, distinct.unwrap_or(values), entries - values.len(), distinct.map(Vector::len))?;
    Ok(ColumnMetaData {
        type_: leaf.physical,
        encodings: [Encoding::PLAIN, Encoding::RLE].into_iter().chain(distinct.map(|_| encoding)).collect(),
        path_in_schema: leaf.path.clone(),
        codec: compression.into(),
        num_values: entries as i64,
        total_uncompressed_size: pages.uncompressed_size as i64,
        total_compressed_size: (pages.out.len() - start) as i64,
        key_value_metadata: None,
        data_page_offset: data_start as i64,
        index_page_offset: None,
        dictionary_page_offset: distinct.map(|_| start as i64),
        statistics: Some(statistics),
        encoding_stats: None,
        bloom_filter_offset: None,
        bloom_filter_length: None,
        size_statistics: None,
    })
}

struct Pages<'a> {
    out: &'a mut Vec<u8>,
    compression: CompressionOptions,
    /// The page that is being made.
    plain: Vec<u8>,
    compressed: Vec<u8>,
    /// Of the pages so far, with their headers.
    uncompressed_size: usize,
}

impl Pages<'_> {
    fn add_levels(&mut self, levels: &[u8], greatest: u8) {
        if greatest > 0 {
            let mut runs = Vec::new();
            write_runs(&mut runs, levels, width(greatest.into()));
            self.plain.extend((runs.len() as u32).to_le_bytes());
            self.plain.extend(runs);
        }
    }

    /// Fills in the sizes of `header`.
    fn flush(&mut self, mut header: PageHeader) -> Result<()> {
        header.uncompressed_page_size = size(self.plain.len(), "a page")?;
        let stored = if self.compression == CompressionOptions::Uncompressed {
            &self.plain
        } else {
            self.compressed.clear();
            compress(self.compression, &self.plain, &mut self.compressed).map_err(rejected)?;
            &self.compressed
        };
        header.compressed_page_size = size(stored.len(), "a page")?;
        let start = self.out.len();
        header.write_to_out_protocol(&mut TCompactOutputProtocol::new(&mut *self.out)).map_err(rejected)?;
        self.uncompressed_size += self.out.len() - start + self.plain.len();
        self.out.extend_from_slice(stored);
        self.plain.clear();
        Ok(())
    }
}
