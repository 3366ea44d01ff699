//! Files as a request names them: a quoted path, or a call such as `read_csv('a.csv', header = true)`.

use dunnart_expr::Expr;
use dunnart_vector::{Code, DataType, Error, Result, Value, shown_path};
use serde::Deserialize;
use serde_json::Value as Json;
use sqlparser::ast::{self, FunctionArg, FunctionArgExpr};

use crate::literal;

/// Files that are read as one table.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FileSource {
    pub format: FileFormat,
    /// Files, folders or patterns, as the user wrote them.
    #[serde(default)]
    pub paths: Vec<String>,
    /// In place of paths.
    pub feed: Option<FeedIds>,
    /// As the user wrote them. Whoever opens the format checks them. A struct is a list of names and values in pairs.
    #[serde(default)]
    pub options: Vec<(String, Json)>,
    /// The table is not the files' rows, but one row of what is detected in them.
    #[serde(default)]
    pub sniffs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FileFormat {
    Parquet,
    Csv,
    Json,
    Arrow,
    /// A row for each file, with its bytes or its text.
    Blob,
    Text,
}

/// The host's functions that give the bytes of a stream: for a look at its start, and to read it through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FeedIds {
    pub peek: u32,
    pub read: u32,
    pub is_repeatable: bool,
}

impl FileFormat {
    /// By its extension.
    pub fn of_path(path: &str) -> Option<Self> {
        let path = shown_path(path).to_lowercase();
        Some(match path.trim_end_matches(".gz").trim_end_matches(".zst").rsplit_once('.')?.1 {
            "parquet" => Self::Parquet,
            "csv" | "tsv" | "psv" | "tbl" | "txt" => Self::Csv,
            "json" | "jsonl" | "ndjson" => Self::Json,
            "arrow" | "arrows" | "feather" | "ipc" => Self::Arrow,
            _ => return None,
        })
    }
}

impl FileSource {
    /// What plans call it.
    pub fn name(&self) -> String {
        if self.feed.is_some() {
            "<stream>".into()
        } else {
            self.paths.iter().map(|path| shown_path(path)).collect::<Vec<_>>().join(", ")
        }
    }
}

/// The files that an item of `FROM` names, if it is a quoted path or a call of a reader.
pub fn file_source(
    name: &ast::ObjectName,
    args: Option<&[FunctionArg]>,
    params: &[Expr],
) -> Result<Option<FileSource>> {
    let [ast::ObjectNamePart::Identifier(ident)] = name.0.as_slice() else { return Ok(None) };
    let lower = ident.value.to_lowercase();
    let source =
        |format, paths, options| FileSource { format, paths, feed: None, options, sniffs: lower.starts_with("sniff_") };
    let Some(args) = args else {
        let is_path = ident.quote_style == Some('\'') && lower.contains(['.', '/', '\\', '*']);
        let format = FileFormat::of_path(&lower).or(is_path.then_some(FileFormat::Parquet));
        return Ok(format.map(|format| source(format, vec![ident.value.clone()], Vec::new())));
    };
    let format = match lower.as_str() {
        "read_parquet" | "parquet_scan" => FileFormat::Parquet,
        "read_csv" | "read_csv_auto" | "sniff_csv" => FileFormat::Csv,
        "read_json" | "read_json_auto" | "read_ndjson" | "read_ndjson_auto" | "sniff_json" => FileFormat::Json,
        "read_json_objects" | "read_json_objects_auto" | "read_ndjson_objects" => FileFormat::Json,
        "read_arrow" | "read_ipc" | "read_feather" => FileFormat::Arrow,
        "read_blob" => FileFormat::Blob,
        "read_text" => FileFormat::Text,
        _ => return Ok(None),
    };
    let misuse = || Error::new(Code::InvalidArgument, format!("{lower} takes a path or a list of paths, as constants"));
    let Some((FunctionArg::Unnamed(FunctionArgExpr::Expr(paths)), options)) = args.split_first() else {
        return Err(misuse());
    };
    let paths = match constant(paths, params).map_err(|_| misuse())? {
        Json::Array(paths) if !paths.is_empty() => paths,
        path => vec![path],
    };
    let paths = paths.iter().map(|path| path.as_str().map(str::to_owned).ok_or_else(misuse)).collect::<Result<_>>()?;
    let mut options: Vec<_> = options.iter().map(|arg| option(arg, params)).collect::<Result<_>>()?;
    if lower.contains("ndjson") && !options.iter().any(|(name, _)| name.eq_ignore_ascii_case("format")) {
        options.push(("format".into(), "newline_delimited".into()));
    }
    if lower.contains("json_objects") {
        options.extend([("records".into(), false.into()), ("maximum_depth".into(), 0.into())]);
    }
    Ok(Some(source(format, paths, options)))
}

fn option(arg: &FunctionArg, params: &[Expr]) -> Result<(String, Json)> {
    use ast::Expr::{BinaryOp, Identifier};
    let (name, value) = match arg {
        FunctionArg::Named { name, arg: FunctionArgExpr::Expr(value), .. }
        | FunctionArg::ExprNamed { name: Identifier(name), arg: FunctionArgExpr::Expr(value), .. } => (name, value),
        FunctionArg::Unnamed(FunctionArgExpr::Expr(BinaryOp { left, op: ast::BinaryOperator::Eq, right }))
            if let Identifier(name) = &**left =>
        {
            (name, &**right)
        }
        _ => return Err(Error::new(Code::InvalidArgument, format!("{arg} is not an option, written as name = value"))),
    };
    Ok((name.value.clone(), constant(value, params)?))
}

/// Files are opened before anything is bound, so only literals and parameters will do.
pub fn constant(expr: &ast::Expr, params: &[Expr]) -> Result<Json> {
    let misuse = || Error::new(Code::InvalidArgument, format!("{expr} is not a literal or a parameter"));
    Ok(match expr {
        ast::Expr::Array(list) => list.elem.iter().map(|item| constant(item, params)).collect::<Result<_>>()?,
        ast::Expr::Dictionary(members) => {
            let pair = |member: &ast::DictionaryField| {
                Ok(Json::Array(vec![member.key.value.as_str().into(), constant(&member.value, params)?]))
            };
            members.iter().map(pair).collect::<Result<_>>()?
        }
        ast::Expr::Identifier(word) => word.value.as_str().into(),
        ast::Expr::UnaryOp { op: ast::UnaryOperator::Minus, expr } => {
            (-constant(expr, params)?.as_i64().ok_or_else(misuse)?).into()
        }
        ast::Expr::Value(literal) => match &literal.value {
            ast::Value::Boolean(value) => (*value).into(),
            ast::Value::Number(digits, _) => digits.parse::<i64>().map_err(|_| misuse())?.into(),
            ast::Value::Placeholder(placeholder) => {
                let param = literal::parameter(placeholder, params)?;
                let unfit = || {
                    let message = format!("{placeholder} is {}, which a path or an option cannot be", param.ty);
                    Error::new(Code::InvalidArgument, message)
                };
                param.as_literal().and_then(|value| json(value, &param.ty)).ok_or_else(unfit)?
            }
            text => text.clone().into_string().ok_or_else(misuse)?.into(),
        },
        _ => return Err(misuse()),
    })
}

/// A decimal or a time is stored as an integer, but is not that number.
fn json(value: &Value, ty: &DataType) -> Option<Json> {
    Some(match value {
        Value::Bool(value) => (*value).into(),
        Value::Int(value) if ty.is_integer() => i64::try_from(*value).ok()?.into(),
        Value::List(values) => values.iter().map(|value| json(value, &ty.element()?)).collect::<Option<_>>()?,
        _ => value.as_text()?.into(),
    })
}
