//! The options of CSV, and what was detected as a table.

use std::sync::Arc;

use dunnart_expr::Clock;
use dunnart_formats::{CsvOptions, DateOrder, Detected, PathColumns};
use dunnart_frontend::parse_type;
use dunnart_vector::{Budget, Code, DataType, Error, Field, Result, Table, Value};
use serde_json::Value as Json;

use super::detected::{table, text};
use super::options::GivenOptions;

pub(super) fn options(mut given: GivenOptions, path_columns: PathColumns, clock: Clock) -> Result<CsvOptions> {
    const MARK: &str = "one ASCII character, or none";
    given.compression()?;
    let detects = given.flag(&["auto_detect"])?.unwrap_or(true);
    let (columns, schema) = (types(&mut given, &["columns"])?, types(&mut given, &["schema"])?);
    let mut options = CsvOptions {
        separator: given.take(&["sep", "delim", "delimiter"], "one ASCII character", |value| mark(value)?)?,
        quote: given.take(&["quote"], MARK, mark)?,
        escape: given.take(&["escape"], MARK, mark)?,
        comment: given.take(&["comment"], MARK, mark)?.flatten(),
        has_header: given.flag(&["header", "has_header"])?,
        skip: given.take(&["skip"], "a number of lines", |value| value.as_u64()?.try_into().ok())?,
        trim: given.flag(&["trim"])?,
        names: given.texts(&["names", "column_names"])?,
        types_give_names: !schema.is_empty(),
        types: [schema, types(&mut given, &["types", "dtypes", "column_types"])?].concat(),
        all_text: given.flag(&["all_varchar", "all_text"])?.unwrap_or(false),
        null_values: given.texts(&["nullstr", "null_values"])?,
        encoding: given.encoding()?,
        spelling: given.spelling(clock)?,
        sample_rows: given.sample_rows()?,
        null_padding: given.flag(&["null_padding"])?.unwrap_or(false),
        skip_empty_rows: given.flag(&["skip_empty_rows"])?,
        ignore_errors: given.flag(&["ignore_errors"])?.unwrap_or(false),
        path_columns,
    };
    given.finish()?;
    if !detects {
        options = CsvOptions {
            separator: options.separator.or(Some(b',')),
            quote: options.quote.or(Some(Some(b'"'))),
            escape: options.escape.or(Some(None)),
            has_header: options.has_header.or(Some(false)),
            skip: options.skip.or(Some(0)),
            trim: options.trim.or(Some(false)),
            skip_empty_rows: options.skip_empty_rows.or(Some(false)),
            all_text: true,
            ..options
        };
    }
    if !columns.is_empty() {
        options.names = columns.iter().filter_map(|(name, _)| name.clone()).collect();
        options.types.splice(..0, columns);
    }
    let marks = [options.separator, options.quote.unwrap_or(Some(b'"')), options.comment];
    if (1..marks.len()).any(|at| marks[at].is_some() && marks[..at].contains(&marks[at])) {
        return Err(Error::new(Code::InvalidArgument, "the separator, the quote and the comment must all differ"));
    }
    Ok(options)
}

pub(crate) fn mark(value: &Json) -> Option<Option<u8>> {
    match value.as_str()?.as_bytes() {
        [] => Some(None),
        b"\\t" => Some(Some(b'\t')),
        [b'\r' | b'\n'] => None,
        &[mark] => Some(Some(mark)),
        _ => None,
    }
}

fn types(given: &mut GivenOptions, names: &[&'static str]) -> Result<Vec<(Option<String>, DataType)>> {
    fn entry(item: &Json) -> Option<(Option<&str>, &str)> {
        match item.as_array().map(Vec::as_slice) {
            Some([name, ty]) => Some((Some(name.as_str()?), ty.as_str()?)),
            _ => Some((None, item.as_str()?)),
        }
    }
    let expected = "types by name, such as {'id': 'BIGINT'}, or a list of types";
    let entries =
        given.take(names, expected, |value| value.as_array()?.iter().map(entry).collect::<Option<Vec<_>>>())?;
    entries.into_iter().flatten().map(|(name, ty)| Ok((name.map(str::to_owned), parse_type(ty)?))).collect()
}

pub(super) fn described(detected: &Detected, columns: &[Field], budget: &Budget) -> Result<Arc<dyn Table>> {
    use DataType::{Boolean, Int32, Text};
    let mark = |mark: Option<u8>| (Text, mark.map_or(Value::Null, |mark| Value::Bytes([mark].into())));
    let row = vec![
        ("sep", mark(Some(detected.separator))),
        ("quote", mark(detected.quote)),
        ("escape", mark(detected.escape.or(detected.quote))),
        ("has_header", (Boolean, Value::Bool(detected.has_header))),
        ("skip", (Int32, Value::Int(detected.skip.into()))),
        ("trim", (Boolean, Value::Bool(detected.trim))),
        ("encoding", text(Some(detected.encoding))),
        ("compression", text(detected.compression)),
        ("decimal_separator", mark(detected.decimal_point)),
        ("date_order", text(detected.date_order.map(|order| if order == DateOrder::DayFirst { "dmy" } else { "mdy" }))),
    ];
    table(row, columns, budget)
}
