//! Names, text and types in each dialect.

use std::fmt::Display;

use dunnart_vector::{Code, DataType, Error, Result};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    DuckDb,
    Spark,
    Postgres,
}

use Dialect::{DuckDb, Postgres, Spark};

/// PostgreSQL cuts a longer name without a word.
pub const MOST_NAME_BYTES: usize = 63;

impl Dialect {
    pub(super) fn title(self) -> &'static str {
        match self {
            DuckDb => "DuckDB",
            Spark => "Spark",
            Postgres => "PostgreSQL",
        }
    }

    pub(super) fn refusal(self, what: impl Display) -> Error {
        Error::new(Code::Unsupported, format!("{what} cannot be written for {} with the same meaning", self.title()))
            .with_hint("write it another way, or do this step here, on the collected rows")
    }

    /// For a table or a file that is here.
    pub(crate) fn not_there(self, name: &str) -> Error {
        Error::new(Code::Unsupported, format!("{name:?} is in this process, but the query runs on {}", self.title()))
            .with_hint("store it where the engine can read it, or download the remote side with collect()")
    }

    pub(super) fn name(self, name: &str) -> Result<String> {
        if name.is_empty() || name.contains('\0') || (self == Postgres && name.len() > MOST_NAME_BYTES) {
            return Err(self.refusal(format!("the name {name:?}")).with_hint("give it another name"));
        }
        if self != Spark {
            return Ok(format!("\"{}\"", name.replace('"', "\"\"")));
        }
        let quoted = format!("`{}`", name.replace('`', "``"));
        // Spark substitutes variables even between backticks, where nothing can be escaped.
        Ok(if name.contains("${") { format!("IDENTIFIER({})", self.text(&quoted)?) } else { quoted })
    }

    pub(super) fn text(self, text: &str) -> Result<String> {
        let quoted = format!("'{}'", text.replace('\'', "''"));
        Ok(match self {
            DuckDb if text.contains('\0') => format!("({})", quoted.replace('\0', "' || chr(0) || '")),
            Spark => quoted.replace('\\', r"\\").replace("${", r"$\u007B").replace('\0', r"\u0000"),
            Postgres if text.contains('\0') => return Err(self.refusal("text with a NUL character")),
            // What a backslash means between plain quotes depends on a setting.
            Postgres if text.contains('\\') => format!("E{}", quoted.replace('\\', r"\\")),
            DuckDb | Postgres => quoted,
        })
    }

    pub(super) fn check_type(self, ty: &DataType) -> Result<()> {
        self.type_name(ty).map(drop)
    }

    /// The type that holds the values of `ty`.
    pub(super) fn type_name(self, ty: &DataType) -> Result<String> {
        use DataType::*;
        let name = match (self, ty) {
            (Spark, Null) => "VOID",
            (_, Null) => "INTEGER",
            (Spark, List(element)) => return Ok(format!("ARRAY<{}>", self.type_name(element)?)),
            (Spark, Map(key, value)) => {
                return Ok(format!("MAP<{}, {}>", self.type_name(key)?, self.type_name(value)?));
            }
            (Spark | DuckDb, Struct(fields)) => {
                let (open, colon, close) = if self == Spark { ('<', ":", '>') } else { ('(', "", ')') };
                let members =
                    fields.iter().map(|it| Ok(format!("{}{colon} {}", self.name(&it.name)?, self.type_name(&it.ty)?)));
                return Ok(format!("STRUCT{open}{}{close}", members.collect::<Result<Vec<_>>>()?.join(", ")));
            }
            (DuckDb, Map(key, value)) => {
                return Ok(format!("MAP({}, {})", self.type_name(key)?, self.type_name(value)?));
            }
            // An array of PostgreSQL has dimensions, where a list has lists within it.
            (_, List(element)) if self == DuckDb || element.element().is_none() => {
                return Ok(format!("{}[]", self.type_name(element)?));
            }
            (Postgres, List(_) | Struct(_) | Map(..) | TimestampNs) | (Spark, Time | TimestampNs) => {
                return Err(self.refusal(format!("a value of type {ty}")));
            }
            (Spark | Postgres, UInt8) | (Postgres, Int8) => "SMALLINT",
            (Spark | Postgres, UInt16) => "INTEGER",
            (Spark | Postgres, UInt32) => "BIGINT",
            (Spark | Postgres, UInt64) => "DECIMAL(20,0)",
            (Spark | Postgres, Int128) => "DECIMAL(38,0)",
            (Spark, Text) => "STRING",
            (Spark, Binary) => "BINARY",
            (Spark, Timestamp) => "TIMESTAMP_NTZ",
            (Spark, TimestampTz) => "TIMESTAMP",
            (Postgres, Float32) => "REAL",
            (Postgres, Float64) => "DOUBLE PRECISION",
            (Postgres, Text) => "TEXT",
            (Postgres, Binary) => "BYTEA",
            _ => return Ok(ty.to_string()),
        };
        Ok(name.to_owned())
    }

    /// Whether the type that holds `ty` has room for values that overflow ours.
    pub(super) fn widens(self, ty: &DataType) -> bool {
        use DataType::*;
        matches!((self, ty), (Spark | Postgres, UInt8 | UInt16 | UInt32 | UInt64) | (Postgres, Int8))
    }

    /// What follows a sort key. Our nulls come last in both directions, unless they are told otherwise.
    pub(super) fn direction(self, descending: bool, nulls_first: bool) -> &'static str {
        match (descending, nulls_first) {
            (true, false) if self == Spark => " DESC",
            (true, false) => " DESC NULLS LAST",
            (true, true) => " DESC NULLS FIRST",
            (false, false) => " NULLS LAST",
            (false, true) => " NULLS FIRST",
        }
    }
}
