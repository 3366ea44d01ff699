//! The options of a write, which SQL and the API spell in their own ways.

use dunnart_formats::{ArrowOptions, Codec, ParquetOptions};
use dunnart_frontend::{FileFormat, FileTarget};
use dunnart_vector::{Code, Error, Result, shown_path};
use serde_json::Value as Json;

use super::csv::CsvOptions;
use super::json::JsonOptions;
use super::text::TextOptions;
use crate::files::GivenOptions;

pub struct WriteOptions {
    pub format: Format,
    pub layout: Layout,
}

pub enum Format {
    Parquet(ParquetOptions),
    Arrow(ArrowOptions),
    Csv(CsvOptions),
    Json(JsonOptions),
}

/// How rows are spread over files.
#[derive(Clone)]
pub struct Layout {
    /// `None` for one file.
    pub rows_per_part: Option<usize>,
    /// Of the parts of a folder.
    pub extension: String,
    pub partition_by: Vec<String>,
    pub stores_partition_columns: bool,
    pub existing: Existing,
}

/// What becomes of the data that a folder already holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Refuse,
    Keep,
    Replace,
    /// Only in the partitions that get new rows.
    ReplacePartitions,
}

const CODECS: [(&str, Codec); 8] = [
    ("none", Codec::None),
    ("uncompressed", Codec::None),
    ("snappy", Codec::Snappy),
    ("gzip", Codec::Gzip),
    ("zstd", Codec::Zstd),
    ("lz4", Codec::Lz4),
    ("lz4_raw", Codec::Lz4),
    ("brotli", Codec::Brotli),
];

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgument, message)
}

impl WriteOptions {
    pub fn new(target: &FileTarget) -> Result<Self> {
        if target.path.is_empty() {
            return Err(invalid("the path to write to is empty"));
        }
        let mut given = GivenOptions::new(&target.options);
        let path = shown_path(&target.path).to_lowercase();
        let suffixes = [(".gz", Codec::Gzip), (".zst", Codec::Zstd)];
        let named = suffixes.iter().find_map(|&(suffix, codec)| Some((path.strip_suffix(suffix)?, codec)));
        let (name, named_codec) = named.unwrap_or((&path, Codec::None));
        let text = |given: &mut GivenOptions, extension: &str| -> Result<_> {
            let (codec, level) = compression(given, named_codec, &[Codec::Gzip, Codec::Zstd])?;
            let suffix = suffixes.iter().find(|(_, own)| *own == codec).map_or("", |(suffix, _)| suffix);
            let date_format = given.text(&["dateformat"])?.map(str::to_owned);
            let timestamp_format = given.text(&["timestampformat"])?.map(str::to_owned);
            Ok((TextOptions { codec, level, date_format, timestamp_format }, format!("{extension}{suffix}")))
        };
        let (format, extension, rows_per_part) = match target.format {
            FileFormat::Csv => {
                let (text, extension) = text(&mut given, "csv")?;
                (Format::Csv(CsvOptions::new(&mut given, text, name)?), extension, 1_000_000)
            }
            FileFormat::Json => {
                let (text, extension) = text(&mut given, "json")?;
                let is_array = given.flag(&["array"])?.unwrap_or(false);
                (Format::Json(JsonOptions { text, is_array }), extension, 1_000_000)
            }
            _ if named.is_some() => {
                let error = invalid("only CSV and JSON are compressed as a whole file");
                return Err(error.with_hint("leave .gz or .zst off the path, and set `compression`"));
            }
            FileFormat::Arrow => {
                let (codec, level) = compression(&mut given, Codec::None, &[Codec::Lz4, Codec::Zstd])?;
                let is_stream = given.flag(&["stream"])?.unwrap_or(name.ends_with(".arrows"));
                let extension = if is_stream { "arrows" } else { "arrow" };
                (Format::Arrow(ArrowOptions { codec, level, is_stream }), extension.into(), 5_000_000)
            }
            _ => {
                let (codec, level) = compression(&mut given, Codec::Zstd, &CODECS.map(|(_, codec)| codec))?;
                let row_group_rows = rows(&mut given, &["row_group_size"])?;
                (Format::Parquet(ParquetOptions { codec, level, row_group_rows }), "parquet".into(), 5_000_000)
            }
        };
        let layout = Layout::new(&mut given, target, extension, rows_per_part)?;
        given.finish()?;
        Ok(Self { format, layout })
    }
}

impl Layout {
    fn new(given: &mut GivenOptions, target: &FileTarget, extension: String, default_rows: usize) -> Result<Self> {
        // A write is always made under another name first.
        given.flag(&["use_tmp_file"])?;
        let partition_by = given.texts(&["partition_by"])?;
        let limit = rows(given, &["output_line_limit"])?;
        let wants_parts = given.flag(&["per_thread_output"])? == Some(true);
        let is_folder =
            wants_parts || !partition_by.is_empty() || target.path.ends_with(['/', std::path::MAIN_SEPARATOR]);
        if limit.is_some() && !is_folder && FileFormat::of_path(&target.path).is_some() {
            return Err(invalid("outputLineLimit is for a folder of parts").with_hint("end the path with a slash"));
        }
        let is_folder = is_folder || limit.is_some();

        let overwrite = given.flag(&["overwrite"])?;
        let others = (given.flag(&["append"])?, given.flag(&["overwrite_partitions", "overwrite_or_ignore"])?);
        let existing = match [overwrite, others.0, others.1].map(|flag| flag == Some(true)) {
            [false, false, false] if is_folder || overwrite.is_some() => Existing::Refuse,
            [_, false, false] => Existing::Replace,
            [false, true, false] if is_folder => Existing::Keep,
            [false, true, false] => return Err(invalid("cannot append to one file").with_hint("write to a folder")),
            [false, false, true] => Existing::ReplacePartitions,
            _ => return Err(invalid("only one way to overwrite or append can be asked for")),
        };
        Ok(Self {
            rows_per_part: is_folder.then_some(limit.unwrap_or(default_rows)),
            extension,
            partition_by,
            stores_partition_columns: given.flag(&["write_partition_columns"])?.unwrap_or(false),
            existing,
        })
    }
}

fn rows(given: &mut GivenOptions, names: &[&'static str]) -> Result<Option<usize>> {
    given.take(names, "a positive number of rows", |value| value.as_u64()?.try_into().ok().filter(|&rows| rows > 0))
}

fn compression(given: &mut GivenOptions, default: Codec, allowed: &[Codec]) -> Result<(Codec, Option<i32>)> {
    let choices = || CODECS.iter().filter(|(_, codec)| *codec == Codec::None || allowed.contains(codec));
    let expected = format!("one of {}", choices().map(|(name, _)| *name).collect::<Vec<_>>().join(", "));
    let read = |value: &Json| match value.as_str()?.to_lowercase().as_str() {
        "auto" => Some(default),
        given => choices().find(|(name, _)| *name == given).map(|&(_, codec)| codec),
    };
    let codec = given.take(&["compression", "codec"], &expected, read)?.unwrap_or(default);
    let (levels, expected) = match codec {
        Codec::Gzip => (1..10, "from 1 to 9 for gzip"),
        Codec::Zstd => (1..23, "from 1 to 22 for zstd"),
        Codec::Brotli => (1..12, "from 1 to 11 for brotli"),
        _ => (0..0, "left out for this compression"),
    };
    let read = |value: &Json| value.as_i64()?.try_into().ok().filter(|level| levels.contains(level));
    Ok((codec, given.take(&["compression_level"], expected, read)?))
}
