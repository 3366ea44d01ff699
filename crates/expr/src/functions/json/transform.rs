//! JSON to typed values, by a structure such as `{"id": "INTEGER", "tags": ["VARCHAR"]}`.

use dunnart_vector::DataType::{self, *};
use dunnart_vector::{Code, Error, Field, Mask, Result, Spans, Strings, Vector};

use super::tape::{Id, Kind, Tape};
use super::write::present;
use crate::cast::{cast, write_float};
use crate::texts::text;

const MAX_DEPTH: usize = 32;

pub(super) fn structure_type(structure: &str) -> Result<DataType> {
    let source = Strings::collect([structure])?;
    let mut tape = Tape::new(&source);
    tape.read(source.spans.get(0)).and_then(|root| described_type(&tape, root, MAX_DEPTH)).ok_or_else(|| {
        Error::new(Code::InvalidArgument, format!("{structure:?} does not describe a type"))
            .with_hint(r#"write it as JSON at most 32 levels deep, such as '{"id": "INTEGER", "tags": ["VARCHAR"]}'"#)
    })
}

fn described_type(tape: &Tape, id: Id, depth: usize) -> Option<DataType> {
    let inner = |id: Id| described_type(tape, id, depth.checked_sub(1)?);
    match (tape.kind(id), &tape.children(id).collect::<Vec<_>>()[..]) {
        (Kind::String, _) => named_type(&text(&tape.string(id)).to_ascii_uppercase(), depth),
        (Kind::Array, &[element]) => Some(List(inner(element)?.into())),
        (Kind::Object, values @ [_, ..]) => {
            let field = |&value: &Id| Some(Field::new(text(&tape.string(value - 1)), inner(value)?));
            let fields = values.iter().map(field).collect::<Option<Vec<_>>>()?;
            let names: foldhash::HashSet<_> = fields.iter().map(|field| field.name.to_ascii_lowercase()).collect();
            (names.len() == fields.len()).then(|| Struct(fields.into()))
        }
        _ => None,
    }
}

fn named_type(name: &str, depth: usize) -> Option<DataType> {
    if let Some(element) = name.strip_suffix("[]") {
        return Some(List(named_type(element, depth.checked_sub(1)?)?.into()));
    }
    if let Some(shape) = name.strip_prefix("DECIMAL(").or(name.strip_prefix("NUMERIC(")) {
        let (precision, scale) = shape.strip_suffix(')')?.split_once(',')?;
        let (precision, scale): (u8, u8) = (precision.trim().parse().ok()?, scale.trim().parse().ok()?);
        return (scale.max(1)..=DataType::MAX_PRECISION).contains(&precision).then_some(Decimal { precision, scale });
    }
    let integers = [Int8, Int16, Int32, Int64, Int128, UInt8, UInt16, UInt32, UInt64];
    let others = [Boolean, Float32, Float64, Date, Time, Timestamp, TimestampTz, TimestampNs, Interval, Text, Binary];
    match name {
        "INT" => Some(Int32),
        "LONG" => Some(Int64),
        "BOOL" => Some(Boolean),
        "TIMESTAMPTZ" => Some(TimestampTz),
        "REAL" => Some(Float32),
        "TEXT" | "STRING" => Some(Text),
        _ => integers.into_iter().chain(others).find(|ty| ty.to_string() == name),
    }
}

/// What is absent, of another shape, or does not convert becomes null. If `is_strict`, it is an error.
pub(super) fn typed(tape: &Tape, values: &[Option<Id>], ty: &DataType, is_strict: bool) -> Result<Vector> {
    let values: Vec<_> = values.iter().map(|id| id.filter(|&id| tape.kind(id) != Kind::Null)).collect();
    let require = |holds: &dyn Fn(Id) -> bool, wanted: &str| {
        let Some(&id) = values.iter().flatten().find(|&&id| is_strict && !holds(id)) else { return Ok(()) };
        let found = text(&tape.bytes[tape.span(id)]).chars().take(80).collect::<String>();
        Err(Error::new(Code::Conversion, format!("expected {wanted} in JSON, but found {found}"))
            .with_hint("from_json gives null instead"))
    };
    let converted = match ty {
        List(element) => {
            require(&|id| tape.kind(id) == Kind::Array, "an array")?;
            let (spans, elements) = children(tape, &values, Kind::Array);
            let is_array = Mask::test(&values, |id| id.is_some_and(|id| tape.kind(id) == Kind::Array));
            Vector::list(spans, typed(tape, &elements, element, is_strict)?).and_valid(Some(is_array))
        }
        Struct(fields) => {
            let members = fields.iter().map(|field| {
                let key = field.name.as_bytes();
                require(&|id| tape.member(id, key).is_some(), &format!("an object with the key {:?}", field.name))?;
                let members: Vec<_> = values.iter().map(|&id| tape.member(id?, key)).collect();
                typed(tape, &members, &field.ty, is_strict)
            });
            Vector::structure(members.collect::<Result<_>>()?, values.len())
        }
        Text => tape.texts_with(&values, write_float)?,
        _ if ty.is_numeric() && values.iter().flatten().any(|&id| tape.kind(id) == Kind::Boolean) => {
            let is_boolean = Mask::test(&values, |id| id.is_some_and(|id| tape.kind(id) == Kind::Boolean));
            let texts = tape.texts(&values)?;
            let digits = cast(&cast(&texts, &Text, &Boolean, true)?, &Boolean, &Int8, true)?;
            let pieces = [(is_boolean.not(), texts), (is_boolean, cast(&digits, &Int8, &Text, true)?)];
            cast(&crate::merge::merge(&pieces)?, &Text, ty, !is_strict)?
        }
        _ => cast(&tape.texts(&values)?, &Text, ty, !is_strict)?,
    };
    Ok(converted.and_valid(Some(present(&values))))
}

/// The children of all the values of one kind, and which of them are each value's.
pub(super) fn children(tape: &Tape, values: &[Option<Id>], kind: Kind) -> (Spans, Vec<Option<Id>>) {
    let (mut offsets, mut children) = (vec![0], Vec::new());
    for id in values {
        id.iter().for_each(|&id| children.extend(tape.children_of(kind, id).map(Some)));
        offsets.push(children.len() as u32);
    }
    (Spans::from_offsets(offsets), children)
}
