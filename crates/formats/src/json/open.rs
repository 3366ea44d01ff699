//! Makes one table of JSON files, and infers the types that were not declared.

use std::sync::Arc;

use dunnart_vector::{Budget, Code, Error, Result};
use indexmap::IndexMap;

use super::layout::Frames;
use super::node::{Keys, Node};
use super::reader::{Columns, JsonParser};
use super::records::Records;
use super::scanner::Kind;
use super::shape::{Inference, Shape};
use super::{JsonLayout, JsonOptions};
use crate::implied::Implied;
use crate::text::{Chunks, Journal, MAX_COLUMNS, Origin, Purpose, Text, TextFile, TextTable, pause};

/// Unless told otherwise, a sample ends at so many rows or bytes, but takes in the first chunk of so many files.
const SAMPLE_ROWS: usize = 20_000;
const SAMPLE_BYTES: usize = 2 << 20;
const SAMPLE_FILES: usize = 32;
const SAMPLE_CHUNK_BYTES: usize = 128 << 10;

const MAX_TYPE_DEPTH: usize = 32;
/// Columns and all that is nested in them.
const MAX_TYPE_SIZE: usize = 4 * MAX_COLUMNS;
const MAP_THRESHOLD: usize = 200;

/// The column of records that are not taken apart.
const SOLE_COLUMN: &str = "json";

/// How the first file was found to be laid out.
#[derive(Clone, Debug)]
pub struct DetectedJson {
    pub layout: JsonLayout,
    pub records: bool,
    pub encoding: &'static str,
    pub compression: Option<&'static str>,
}

/// Looks at the start of every file, and reads a sample. `journal` is what earlier attempts at the query learnt.
pub async fn open_json(
    origins: &[Origin],
    options: JsonOptions,
    journal: &Arc<Journal>,
    budget: &Budget,
) -> Result<(TextTable, DetectedJson)> {
    let (mut files, mut layouts) = (Vec::new(), Vec::new());
    for origin in origins {
        let text = Text::open(origin, options.encoding, Purpose::Peek).await?;
        let (file, layout) = Frames::detect(origin, text, options.layout, budget).await?;
        files.push(file);
        layouts.push(layout);
        pause().await;
    }
    let files: Arc<[TextFile]> = files.into();
    let inference = Inference {
        spelling: &options.spelling,
        depth: if options.types_are_all { 0 } else { options.depth.unwrap_or(usize::MAX).min(MAX_TYPE_DEPTH) },
        map_threshold: options.map_threshold.unwrap_or(MAP_THRESHOLD),
        keeps_columns: options.records == Some(true) || !options.types.is_empty(),
    };
    let wanted_rows = if journal.wants_all() { Some(usize::MAX) } else { options.sample_rows };
    let (has_objects, ignores_errors) = (options.records, options.ignore_errors);
    let mut sample = Sample { shape: Shape::Unseen, has_objects, ignores_errors, rows: 0, bytes: 0 };
    let wanted_rows = if options.types_are_all { Some(1) } else { wanted_rows };
    if !sample.take(&files, &layouts, wanted_rows, &inference, budget).await? && !options.types_are_all {
        journal.may_lack_columns();
    }
    let columns = columns(inference.node(sample.shape, 0), sample.has_objects, &options, &files[0].origin)?;
    let detected = DetectedJson {
        layout: layouts[0],
        records: columns.are_keys,
        encoding: files[0].packing.encoding.name(),
        compression: files[0].packing.compression,
    };
    let fields: Vec<_> = columns.keys.fields().collect();
    let paths: Vec<_> = files.iter().map(|file| file.origin.name()).collect();
    let implied = Implied::new(&options.path_columns, &fields, &paths, &|_, _| true)?;
    let parser = JsonParser {
        files: Arc::clone(&files),
        layouts: layouts.into(),
        columns: Arc::new(columns),
        fields: fields.clone(),
        ignores_errors: options.ignore_errors,
        journal: Arc::clone(journal),
    };
    let row_bytes = sample.bytes as f64 / sample.rows.max(1) as f64;
    Ok((TextTable::new(files, fields, implied, Arc::new(parser), row_bytes), detected))
}

/// The declared columns, and those that `record` has.
fn columns(record: Node, has_objects: Option<bool>, options: &JsonOptions, first: &Origin) -> Result<Columns> {
    let invalid = |code, reason: &str| first.error(code, 1, reason);
    let has_types = !options.types.is_empty();
    let (nodes, are_keys) = match record {
        Node::Struct(keys) if has_objects == Some(true) => (keys.nodes, true),
        _ if options.types_are_all => (Vec::new(), has_objects != Some(false) || options.types.len() > 1),
        Node::Map(_, values) if (has_types || options.records == Some(true)) && has_objects == Some(true) => {
            if !matches!(*values, Node::Unseen) {
                let error = invalid(Code::LimitExceeded, &format!("the records have more than {MAX_COLUMNS} keys"));
                return Err(error.with_hint("name the keys that you want in `schema`, or set `records` to false"));
            }
            (Vec::new(), true)
        }
        Node::Unseen if has_types => (Vec::new(), has_objects != Some(false)),
        record => (vec![(SOLE_COLUMN.into(), record)], false),
    };
    if options.types.len() > MAX_COLUMNS {
        return Err(invalid(Code::LimitExceeded, &format!("more than {MAX_COLUMNS} columns are declared")));
    }
    let mut nodes: IndexMap<_, _> = nodes.into_iter().map(|(name, node)| (name, (node, false))).collect();
    for (name, ty) in &options.types {
        let node = ty.as_ref().map_or(Ok(Node::Json), |ty| Node::declared(ty, &options.spelling))?;
        nodes.insert(name.as_str().into(), (node, true));
    }
    let (nodes, declared): (Vec<_>, _) = nodes.into_iter().map(|(name, (node, is))| ((name, node), is)).unzip();
    if nodes.is_empty() {
        return Err(invalid(Code::CorruptFile, "the records have no keys").with_hint("name them in `schema`"));
    }
    if !are_keys && nodes.len() > 1 {
        let message = format!("records that are not taken apart make one column, {SOLE_COLUMN:?}");
        return Err(Error::new(Code::InvalidArgument, message).in_file(first.name()));
    }
    Ok(Columns { keys: Keys::new(nodes, !options.types_are_all), are_keys, declared })
}

struct Sample {
    shape: Shape,
    /// Unless the user has said, the first record that is not null decides.
    has_objects: Option<bool>,
    ignores_errors: bool,
    rows: usize,
    bytes: usize,
}

impl Sample {
    /// Says whether it read everything. Bad rows are for the scan to report, unless they may hide the columns.
    async fn take(
        &mut self,
        files: &Arc<[TextFile]>,
        layouts: &[JsonLayout],
        wanted_rows: Option<usize>,
        inference: &Inference<'_>,
        budget: &Budget,
    ) -> Result<bool> {
        let is_short = |sample: &Self| match wanted_rows {
            Some(rows) => sample.rows < rows,
            None => sample.rows < SAMPLE_ROWS && sample.bytes < SAMPLE_BYTES,
        };
        let (mut is_whole, mut first_error) = (true, None);
        for (file, &layout) in layouts.iter().enumerate() {
            let origin = &files[file].origin;
            if file >= SAMPLE_FILES && self.rows > 0 && !(wanted_rows.is_some() && is_short(self)) {
                return Ok(false);
            }
            let chunks = Chunks::new(files, vec![file], SAMPLE_CHUNK_BYTES, Purpose::Peek, budget);
            let rows_before = self.rows;
            for number in 0.. {
                let Some(chunk) = chunks.take(number).await? else { break };
                let records = Records::new(&chunk, layout, budget)?;
                let (mut values, faults, fatal) = records.sift(self.has_objects == Some(true));
                if self.has_objects.is_none() {
                    let first = records.document.kinds(&values).into_iter().find(|&kind| kind != Kind::Null);
                    self.has_objects = first.map(|kind| kind == Kind::Object);
                    values = records.sift(self.has_objects == Some(true)).0;
                }
                if let Some(fault) = fatal {
                    return Err(records.error(fault, &chunk, origin));
                }
                first_error = first_error.or_else(|| Some(records.error(*faults.first()?, &chunk, origin)));
                let shape = inference.shape(&records.document, &values, 0)?;
                self.shape = inference.merged(std::mem::take(&mut self.shape), shape, 0);
                if self.shape.size() > MAX_TYPE_SIZE {
                    let reason = format!("the records have more than {MAX_TYPE_SIZE} keys at all depths together");
                    let error = origin.error(Code::LimitExceeded, chunk.first_line, &reason);
                    return Err(error.with_hint("lower `maximumDepth` or `mapInferenceThreshold`, or give a `schema`"));
                }
                (self.rows, self.bytes) = (self.rows + values.len(), self.bytes + chunk.bytes.len());
                if !chunk.is_last && !is_short(self) && (self.rows > rows_before || !faults.is_empty()) {
                    is_whole = false;
                    break;
                }
                pause().await;
            }
        }
        // After a stray first line, such as a comment, the few lines of a document that parse alone pass for records.
        let may_hide_columns = self.rows == 0 || (self.has_objects != Some(true) && !self.ignores_errors);
        first_error.filter(|_| may_hide_columns && inference.depth > 0).map_or(Ok(is_whole), Err)
    }
}
