//! The options of JSON, and what was detected as a table.

use std::sync::Arc;

use dunnart_expr::Clock;
use dunnart_formats::{DetectedJson, JsonLayout, JsonOptions, PathColumns};
use dunnart_frontend::parse_type;
use dunnart_vector::{Budget, Code, DataType, Error, Field, Result, Table, Value};
use serde_json::Value as Json;

use super::detected::{table, text};
use super::options::{GivenOptions, flag};

/// The first name of each is the one that is shown.
const LAYOUTS: [(&str, JsonLayout); 4] = [
    ("newline_delimited", JsonLayout::Lines),
    ("nd", JsonLayout::Lines),
    ("array", JsonLayout::Array),
    ("unstructured", JsonLayout::Concatenated),
];

pub(super) fn options(mut given: GivenOptions, path_columns: PathColumns, clock: Clock) -> Result<JsonOptions> {
    given.compression()?;
    // The limits are fixed.
    given.take(&["maximum_object_size"], "a number of bytes", Json::as_u64)?;
    given.take(&["maximum_sample_files"], "a number of files", Json::as_i64)?;
    let (all, some) = (types(&mut given, &["columns", "schema"])?, types(&mut given, &["types"])?);
    if given.flag(&["auto_detect"])? == Some(false) && all.is_empty() {
        return Err(Error::new(Code::InvalidArgument, "auto_detect = false needs `columns`"));
    }
    let layout = |value: &Json| {
        let named = LAYOUTS.iter().find(|(name, _)| value.as_str().is_some_and(|own| own.eq_ignore_ascii_case(name)));
        or_auto(value, named.map(|&(_, layout)| layout))
    };
    let options = JsonOptions {
        layout: given.take(&["format"], "'auto', 'newline_delimited', 'array' or 'unstructured'", layout)?.flatten(),
        records: given.take(&["records"], "true, false or 'auto'", |value| or_auto(value, flag(value)))?.flatten(),
        types_are_all: !all.is_empty(),
        types: [all, some].concat(),
        depth: given.count(&["maximum_depth"])?,
        map_threshold: given.count(&["map_inference_threshold"])?,
        encoding: given.encoding()?,
        spelling: given.spelling(clock)?,
        sample_rows: given.sample_rows()?,
        ignore_errors: given.flag(&["ignore_errors"])?.unwrap_or(false),
        path_columns,
    };
    given.finish()?;
    Ok(options)
}

fn or_auto<T>(value: &Json, read: Option<T>) -> Option<Option<T>> {
    if value == "auto" { Some(None) } else { read.map(Some) }
}

fn types(given: &mut GivenOptions, names: &[&'static str]) -> Result<Vec<(String, Option<DataType>)>> {
    let pairs = |value: &Json| serde_json::from_value::<Vec<(String, String)>>(value.clone()).ok();
    let pairs = given.take(names, "types by name, such as {'id': 'BIGINT'}", pairs)?.unwrap_or_default();
    let ty = |ty: &str| (!ty.trim().eq_ignore_ascii_case("json")).then(|| parse_type(ty)).transpose();
    pairs.into_iter().map(|(name, own)| Ok((name, ty(&own)?))).collect()
}

pub(super) fn described(detected: &DetectedJson, columns: &[Field], budget: &Budget) -> Result<Arc<dyn Table>> {
    let row = vec![
        ("format", text(LAYOUTS.iter().find(|(_, layout)| *layout == detected.layout).map(|&(name, _)| name))),
        ("records", (DataType::Boolean, Value::Bool(detected.records))),
        ("encoding", text(Some(detected.encoding))),
        ("compression", text(detected.compression)),
    ];
    table(row, columns, budget)
}
