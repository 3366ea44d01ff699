//! What CSV and JSON share: values that are cast to text first, and compression.

use std::io::Write;

use dunnart_expr::{Clock, Expr, Program};
use dunnart_formats::Codec;
use dunnart_plan::ColumnIds;
use dunnart_vector::{DataType, Error, Field, Result};

/// The rows and bytes of a group. Its text stays in a core's cache until it is written.
pub const GROUP_SIZE: (usize, usize) = (32 * 1024, 1 << 20);

pub struct TextOptions {
    /// None, gzip or zstd.
    pub codec: Codec,
    pub level: Option<i32>,
    pub date_format: Option<String>,
    pub timestamp_format: Option<String>,
}

impl TextOptions {
    /// Casts each column to the type that `written_as` gives, unless it has a format. Gives the new columns too.
    ///
    /// A format shows an instant in the zone of `clock`. A cast shows it in UTC, which loses nothing.
    pub fn casts(
        &self,
        fields: &[Field],
        clock: Clock,
        written_as: fn(&DataType) -> DataType,
    ) -> Result<(Program, Vec<Field>)> {
        let mut ids = ColumnIds::default();
        let columns: Vec<_> = fields.iter().map(|field| ids.column(field.name.clone(), field.ty.clone())).collect();
        let (mut exprs, mut written) = (Vec::new(), Vec::new());
        for column in &columns {
            let format = match column.ty {
                DataType::Date => self.date_format.as_deref(),
                DataType::Timestamp | DataType::TimestampNs | DataType::TimestampTz => self.timestamp_format.as_deref(),
                _ => None,
            };
            let expr = match format.map(Expr::text) {
                Some(format) => clock.govern(|| Expr::call("strftime", vec![column.expr(), format]))?,
                None => column.expr().cast(&written_as(&column.ty))?,
            };
            written.push(Field::new(column.name.clone(), expr.ty.clone()));
            exprs.push(expr);
        }
        Ok((Program::compile(&exprs, &columns.iter().map(|column| column.id).collect::<Vec<_>>())?, written))
    }

    /// A gzip member or a zstd frame. A file is many of those end to end, so they can be made side by side.
    pub fn compressed(&self, text: Vec<u8>) -> Result<Vec<u8>> {
        match self.codec {
            Codec::Gzip => {
                let level = flate2::Compression::new(self.level.unwrap_or(6) as u32);
                let mut member = flate2::write::GzEncoder::new(Vec::new(), level);
                member.write_all(&text).and_then(|()| member.finish())
            }
            Codec::Zstd => zstd::bulk::compress(&text, self.level.unwrap_or(3)),
            _ => Ok(text),
        }
        .map_err(|cause| Error::internal("cannot compress text").with_cause(cause))
    }
}
