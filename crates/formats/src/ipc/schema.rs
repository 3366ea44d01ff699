//! The columns of a file: how their buffers lie, and their SQL types.

use std::collections::HashMap;
use std::sync::Arc;

use dunnart_vector::arrow::ForeignArray;
use dunnart_vector::{Code, Error, Field, Result};
use polars_arrow::io::ipc::format::ipc::{
    DateUnit, Endianness, FieldRef, IntRef, IntervalUnit, Precision, SchemaRef, TimeUnit, TypeRef, planus,
};

use super::Flat;
use crate::failure::corrupt;

const MAX_DEPTH: usize = 100;

pub struct Schema {
    pub fields: Arc<[Field]>,
    pub columns: Vec<Column>,
    /// The entries of each dictionary, by its id.
    pub dictionaries: HashMap<i64, Column>,
}

/// A column or a part of one, as record batches hold it.
#[derive(Default)]
pub struct Column {
    pub name: String,
    /// As [`ForeignArray`] spells it.
    pub format: String,
    pub children: Vec<Column>,
    /// The values are codes of this dictionary.
    pub dictionary: Option<i64>,
}

impl Column {
    /// Whether it has a buffer for validity, one for offsets, and one for values.
    pub fn buffers(&self) -> [bool; 3] {
        match self.format.split(':').next().unwrap_or_default() {
            "n" => [false; 3],
            "+s" | "+w" => [true, false, false],
            "+l" | "+L" | "+m" => [true, true, false],
            "u" | "U" | "z" | "Z" => [true; 3],
            _ => [true, false, true],
        }
    }

    /// Whether any number of further buffers follow those.
    pub fn has_views(&self) -> bool {
        self.format.starts_with('v')
    }

    pub fn dictionary_ids(&self) -> Vec<i64> {
        self.dictionary.into_iter().chain(self.children.iter().flat_map(Self::dictionary_ids)).collect()
    }

    /// An array of no rows, with entries in place of codes.
    fn empty<'a>(&'a self, dictionaries: &'a HashMap<i64, Column>) -> ForeignArray<'a> {
        let Self { format, children, .. } = self.dictionary.map_or(self, |id| &dictionaries[&id]);
        let children = children.iter().map(|child| child.empty(dictionaries)).collect();
        ForeignArray { name: &self.name, format, children, ..ForeignArray::default() }
    }
}

impl Schema {
    /// `bytes` is the size of the message that holds it.
    pub fn new(schema: SchemaRef, bytes: usize) -> Result<Self> {
        if schema.endianness().flat()? != Endianness::Little {
            return Err(Error::new(Code::Unsupported, "it is big-endian, which is not supported"));
        }
        let mut walk = Walk { dictionaries: HashMap::new(), allowance: 64 * bytes };
        let columns = walk.columns(schema.fields().flat()?, 0)?;
        if columns.is_empty() {
            return Err(Error::new(Code::Unsupported, "it has no columns"));
        }
        let field = |column: &Column| {
            let imported =
                column.empty(&walk.dictionaries).import().map_err(|_| unsupported(&column.name, "this type"));
            Ok(Field::new(column.name.as_str(), imported?.1))
        };
        let fields = columns.iter().map(field).collect::<Result<_>>()?;
        Ok(Self { fields, columns, dictionaries: walk.dictionaries })
    }
}

struct Walk {
    dictionaries: HashMap<i64, Column>,
    /// Fields may share their children and their names, so a small message could stand for a huge tree.
    allowance: usize,
}

impl Walk {
    fn columns(
        &mut self,
        fields: Option<planus::Vector<planus::Result<FieldRef>>>,
        depth: usize,
    ) -> Result<Vec<Column>> {
        if depth > MAX_DEPTH {
            return Err(Error::new(Code::LimitExceeded, format!("its schema is more than {MAX_DEPTH} levels deep")));
        }
        fields.into_iter().flatten().map(|field| self.column(field.flat()?, depth)).collect()
    }

    fn column(&mut self, field: FieldRef, depth: usize) -> Result<Column> {
        let name = field.name().flat()?.unwrap_or_default();
        let cost = size_of::<Column>() + name.len();
        self.allowance = self.allowance.checked_sub(cost).ok_or_else(|| corrupt("its schema is not a tree"))?;
        let ty = field.type_().flat()?.ok_or_else(|| corrupt("a column has no type"))?;
        let format = format(ty).flat()?.map_err(|what| unsupported(name, what))?;
        let children = self.columns(field.children().flat()?, depth + 1)?;
        if !children.is_empty() && !format.starts_with('+') {
            return Err(corrupt("a plain column has children"));
        }
        let column = Column { name: name.to_owned(), format, children, dictionary: None };
        let Some(encoding) = field.dictionary().flat()? else { return Ok(column) };
        if !column.dictionary_ids().is_empty() {
            return Err(unsupported(name, "a dictionary within a dictionary"));
        }
        let id = encoding.id().flat()?;
        if self.dictionaries.insert(id, column).is_some() {
            return Err(unsupported(name, "a dictionary that another column has too"));
        }
        let format = encoding.index_type().flat()?.map_or(Ok("i"), integer).flat()?.to_owned();
        Ok(Column { name: name.to_owned(), format, children: Vec::new(), dictionary: Some(id) })
    }
}

fn unsupported(column: &str, what: &str) -> Error {
    Error::new(Code::Unsupported, format!("column {column:?} has {what}, which is not supported"))
}

/// Another width gives a format that nothing imports.
fn integer(ty: IntRef) -> planus::Result<&'static str> {
    let [signed, unsigned] = match ty.bit_width()? {
        8 => ["c", "C"],
        16 => ["s", "S"],
        32 => ["i", "I"],
        64 => ["l", "L"],
        128 => ["H", "?"],
        _ => ["?"; 2],
    };
    Ok(if ty.is_signed()? { signed } else { unsigned })
}

/// Or else the name of what is not supported.
fn format(ty: TypeRef) -> planus::Result<Result<String, &'static str>> {
    let letter = |unit: TimeUnit| ["s", "m", "u", "n"][unit as usize];
    Ok(Ok(match ty {
        TypeRef::Null(_) => "n".into(),
        TypeRef::Bool(_) => "b".into(),
        TypeRef::Int(ty) => integer(ty)?.into(),
        TypeRef::FloatingPoint(ty) => match ty.precision()? {
            Precision::Half => return Ok(Err("16-bit floats")),
            Precision::Single => "f".into(),
            Precision::Double => "g".into(),
        },
        TypeRef::Decimal(ty) if ty.bit_width()? == 128 => format!("d:{},{}", ty.precision()?, ty.scale()?),
        TypeRef::Decimal(_) => return Ok(Err("decimals of other than 128 bits")),
        TypeRef::Date(ty) => if ty.unit()? == DateUnit::Day { "tdD" } else { "tdm" }.into(),
        TypeRef::Time(ty) => format!("tt{}", letter(ty.unit()?)),
        TypeRef::Timestamp(ty) => {
            let is_instant = ty.timezone()?.is_some_and(|zone| !zone.is_empty());
            format!("ts{}:{}", letter(ty.unit()?), if is_instant { "UTC" } else { "" })
        }
        TypeRef::Duration(ty) => format!("tD{}", letter(ty.unit()?)),
        TypeRef::Interval(ty) if ty.unit()? == IntervalUnit::MonthDayNano => "tin".into(),
        TypeRef::Interval(_) => return Ok(Err("intervals of other than months, days and nanoseconds")),
        TypeRef::Utf8(_) => "u".into(),
        TypeRef::LargeUtf8(_) => "U".into(),
        TypeRef::Utf8View(_) => "vu".into(),
        TypeRef::Binary(_) => "z".into(),
        TypeRef::LargeBinary(_) => "Z".into(),
        TypeRef::BinaryView(_) => "vz".into(),
        TypeRef::FixedSizeBinary(ty) => format!("w:{}", ty.byte_width()?),
        TypeRef::List(_) => "+l".into(),
        TypeRef::LargeList(_) => "+L".into(),
        TypeRef::FixedSizeList(ty) => format!("+w:{}", ty.list_size()?),
        TypeRef::Map(_) => "+m".into(),
        TypeRef::Struct(_) => "+s".into(),
        TypeRef::Union(_) => return Ok(Err("a union")),
        TypeRef::RunEndEncoded(_) => return Ok(Err("the run-end encoding")),
        TypeRef::ListView(_) | TypeRef::LargeListView(_) => return Ok(Err("list views")),
    }))
}
