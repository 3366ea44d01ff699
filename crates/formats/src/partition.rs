//! Columns that folders named `key=value` stand for, as Hive, Spark and DuckDB write them.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::NaiveDate;
use dunnart_vector::{Code, DataType, Error, Field, Result, Value};
use percent_encoding::{percent_decode_str, percent_encode_byte};

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
const MAX_FOLDER_BYTES: usize = 255;

/// A column for each key in the folders of `paths`, in order of name, with its value for each path.
pub fn partition_columns<'a>(paths: impl ExactSizeIterator<Item = &'a str>) -> Vec<(Field, Vec<Value>)> {
    let (count, mut columns) = (paths.len(), BTreeMap::<String, Vec<Option<String>>>::new());
    for (at, path) in paths.enumerate() {
        let folders = Path::new(path).parent().into_iter().flatten().filter_map(|folder| folder.to_str());
        for (key, value) in folders.filter_map(|folder| folder.split_once('=')).filter(|(key, _)| !key.is_empty()) {
            let texts = columns.entry(unescape(key)).or_insert_with(|| vec![None; count]);
            texts[at] = (value != NULL).then(|| unescape(value));
        }
    }
    columns.into_iter().map(|(name, texts)| typed(name, &texts)).collect()
}

/// The folder for the rows that have `value` in a column.
pub fn partition_folder(column: &Field, value: &Value) -> Result<String> {
    let text = value.display(&column.ty).to_string();
    let folder = folder_name(&column.name, (!value.is_null()).then_some(&text));
    if folder.len() > MAX_FOLDER_BYTES || column.name.is_empty() {
        let (name, start) = (&column.name, text.chars().take(40).collect::<String>());
        let message = format!(
            "cannot partition by {name:?} where it starts with {start:?}: a folder needs a column's name, and has at \
             most {MAX_FOLDER_BYTES} bytes"
        );
        return Err(Error::new(Code::LimitExceeded, message).with_hint("partition by a prefix or a hash of it"));
    }
    Ok(folder)
}

/// The column that a folder stands for, if any.
pub fn partition_key(folder: &str) -> Option<String> {
    folder.split_once('=').map(|(key, _)| unescape(key))
}

/// The name that we give to a partition's folder. Other writers escape other characters.
pub fn respelt_folder(folder: &str) -> String {
    let Some((key, value)) = folder.split_once('=') else { return folder.into() };
    folder_name(&unescape(key), (value != NULL).then(|| unescape(value)).as_deref())
}

fn folder_name(column: &str, text: Option<&str>) -> String {
    // Readers skip a folder that starts with one of these.
    let key = escape(column, column.starts_with(['.', '_']));
    format!("{key}={}", text.map_or(NULL.into(), |text| escape(text, text == NULL)))
}

/// What is not ASCII stays as it is, since Spark would unescape each of its bytes to a character.
fn escape(text: &str, escapes_first: bool) -> String {
    let mut escaped = String::new();
    for (at, letter) in text.char_indices() {
        let is_plain = !letter.is_ascii() || letter.is_ascii_alphanumeric() || "-._".contains(letter);
        // Windows drops a last dot.
        if is_plain && !(at == 0 && escapes_first) && &text[at..] != "." {
            escaped.push(letter);
        } else {
            escaped.push_str(percent_encode_byte(letter as u8));
        }
    }
    escaped
}

/// What does not unescape to UTF-8 was not escaped.
fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8().map_or_else(|_| text.into(), Into::into)
}

/// A type is chosen only if it would write every value just as it is, so `007` stays text.
fn typed(name: String, texts: &[Option<String>]) -> (Field, Vec<Value>) {
    let all = |parse: fn(&str) -> Option<Value>| -> Option<Vec<Value>> {
        texts.iter().map(|text| text.as_deref().map_or(Some(Value::Null), parse)).collect()
    };
    let (ty, values) = match (all(integer), all(date)) {
        (Some(values), None) => (DataType::Int64, values),
        (None, Some(values)) => (DataType::Date, values),
        _ => (DataType::Text, texts.iter().map(|text| text.as_deref().map_or(Value::Null, Value::text)).collect()),
    };
    (Field::new(name, ty), values)
}

fn integer(text: &str) -> Option<Value> {
    text.parse::<i64>().ok().filter(|number| number.to_string() == text).map(|number| Value::Int(number.into()))
}

fn date(text: &str) -> Option<Value> {
    let date = text.parse::<NaiveDate>().ok().filter(|date| date.to_string() == text)?;
    Some(Value::Int(date.to_epoch_days().into()))
}
