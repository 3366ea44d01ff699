//! JSON, which is held as text.

mod path;
mod tape;
mod transform;
mod write;

use dunnart_vector::DataType::{self, Boolean, Int64, Text, UInt64};
use dunnart_vector::{Code, Error, Ints, Mask, Result, Spans, Strings, Value, Vector};

use super::date::zone::{self, with_zone};
use super::list::list_of;
use super::signature::{Resolution, Signature::*, unchanged};
use super::text::ONE_TEXT;
use super::{Function, Shorthand};
use crate::call::{Call, constant};
use crate::lists::check_elements;
use crate::texts::text;
use crate::{Expr, Kind::Call as CallOf};
use path::Path;
use tape::{Id, Kind, Tape, read_documents};
use transform::{children, structure_type, typed};
use write::{Encoded, containers, encode, present};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("json_extract", Computed(|args| with_path(args, Text)), |call| query(call, |tape, it| tape.json(it)))
        .aliases(&["json_extract_path", "->"])
        .gives_json()
        .fallible(),
    Function::new("json_extract_string", Computed(|args| with_path(args, Text)), |call| {
        query(call, |tape, found| tape.texts(found))
    })
    .aliases(&["json_extract_path_text", "->>"])
    .fallible(),
    Function::new("json_value", Computed(|args| with_path(args, Text)), |call| query(call, scalars)).fallible(),
    Function::new("json_exists", Computed(|args| with_path(args, Boolean)), |call| {
        query(call, |_, found| Ok(present(found).into()))
    })
    .fallible(),
    Function::new("json_type", Computed(|args| perhaps_with_path(args, Text)), |call| query(call, types)).fallible(),
    Function::new("json_keys", Computed(|args| perhaps_with_path(args, list_of(Text))), |call| query(call, keys))
        .fallible(),
    Function::new("json_array_length", Computed(|args| perhaps_with_path(args, UInt64)), |call| query(call, lengths))
        .fallible(),
    Function::new("json", ONE_TEXT, |call| query(call, |tape, roots| tape.json(roots))).gives_json().fallible(),
    Function::new("json_valid", Overloads(&[(&[Text], Boolean)]), |call| Ok(are_valid(&call.strings(0)).into())),
    Function::new("get_json_object", Overloads(&[(&[Text, Text], Text)]), leniently).fallible(),
    Function::new("from_json", Computed(with_structure), |call| transform(call, false))
        .aliases(&["json_transform"])
        .fallible()
        .zoned(),
    Function::new("from_json_strict", Computed(with_structure), |call| transform(call, true))
        .aliases(&["json_transform_strict"])
        .fallible()
        .zoned(),
];

// These take JSON, which the shorthands of their names make of each argument.
static TO_JSON: Function =
    Function::new("to_json", Computed(|_| None), |call| with_zone(call, 1, || encode(&call.args[0], &call.types[0])))
        .gives_json();
static ARRAY: Function = Function::new("json_array", Computed(|_| None), array).sees_nulls().gives_json();
static OBJECT: Function = Function::new("json_object", Computed(|_| None), object).sees_nulls().gives_json().fallible();

pub(super) static SHORTHANDS: &[Shorthand] = &[
    Shorthand {
        names: &["to_json", "json_quote", "array_to_json", "row_to_json"],
        expand: |args| if let [value] = args { Some(Ok(as_json(value))) } else { None },
    },
    Shorthand {
        names: &["json_array"],
        expand: |args| Some(Ok(Expr::new(CallOf(&ARRAY), args.iter().map(as_json).collect(), Text))),
    },
    Shorthand {
        names: &["json_object"],
        expand: |args| {
            let has_keys = args.chunks(2).all(|pair| pair.len() == 2 && pair[0].ty == Text && !pair[0].is_json());
            has_keys.then(|| Ok(Expr::new(CallOf(&OBJECT), args.iter().map(as_json).collect(), Text)))
        },
    },
];

impl Expr {
    /// JSON has no type of its own, so it is known by the function that makes it.
    pub(crate) fn is_json(&self) -> bool {
        self.ty == Text && matches!(self.kind, CallOf(function) if function.gives_json)
    }
}

fn as_json(value: &Expr) -> Expr {
    if value.is_json() {
        return value.clone();
    }
    Expr::new(CallOf(&TO_JSON), [value.clone()].into_iter().chain(zone::argument(&[], &value.ty)).collect(), Text)
}

fn parse_path(path: &Value) -> Result<Path> {
    if let Some(index) = path.as_int() {
        return Ok(Path::of_index(index as i64));
    }
    path.as_text().and_then(Path::parse).ok_or_else(|| {
        Error::new(Code::InvalidArgument, format!("{} is not a JSON path", crate::call::excerpt(path, &Text)))
            .with_hint("write it as $.key[0] or /key/0; it may have * for a key or an index, and one ..")
    })
}

/// A document, and a path, an index or a list of paths. That list, or a wildcard, makes the result a list.
fn with_path(args: &[Expr], result: DataType) -> Resolution {
    let [document, path] = args else { return None };
    let parameter = [Text, Int64, list_of(Text)].into_iter().find(|ty| path.converts_to(ty))?;
    let is_many = match path.as_literal() {
        Some(path @ Value::Bytes(_)) => parse_path(path).map(|path| path.has_wildcard()),
        _ => Ok(parameter == list_of(Text)),
    };
    let resolved = is_many.map(|is_many| (vec![Text, parameter], if is_many { list_of(result) } else { result }));
    document.converts_to(&Text).then_some(resolved)
}

fn perhaps_with_path(args: &[Expr], result: DataType) -> Resolution {
    match args {
        [document] => document.converts_to(&Text).then(|| Ok((vec![Text], result))),
        _ => with_path(args, result),
    }
}

fn with_structure(args: &[Expr]) -> Resolution {
    let [document, structure] = args else { return None };
    let ty = structure_type(structure.as_literal()?.as_text().filter(|_| document.ty == Text)?);
    ty.map_or_else(|error| Some(Err(error)), |ty| unchanged(args, ty))
}

/// The paths that one value of the argument holds, and whether the answer to them is a list.
fn paths_of(argument: &Value) -> Result<(Vec<Path>, bool)> {
    match argument {
        Value::List(paths) => Ok((paths.iter().map(parse_path).collect::<Result<_>>()?, true)),
        path => parse_path(path).map(|path| (path.has_wildcard(), path)).map(|(is_many, path)| (vec![path], is_many)),
    }
}

/// Gives `answer` what each row's paths lead to.
fn query(call: &Call, answer: fn(&Tape, &[Option<Id>]) -> Result<Vector>) -> Result<Vector> {
    let argument = call.args.get(1);
    let (mut paths, is_many) = argument.map_or(Ok((vec![Path::default()], false)), |arg| paths_of(&arg.value(0)))?;
    let varying = argument.filter(|arg| constant(arg).is_none());
    let no_values = answer(&Tape::new(&Strings::default()), &[])?;
    let is_list = |vector: &Vector| matches!(vector.entries().data(), dunnart_vector::Data::List { .. });
    // The type was settled when the call was bound, and only a literal path could make it a list.
    let levels = std::iter::successors(call.ty.element(), DataType::element).count();
    let gives_lists = levels > usize::from(is_list(&no_values));
    let misplaced = |row| call.invalid(row, "a wildcard in a path that is not one constant");
    if is_many != gives_lists {
        return Err(misplaced(0));
    }
    let takes_wildcards = varying.is_none() && gives_lists && call.types[1] == Text;
    read_documents(call, |tape, roots, first| {
        if let ([path], None, false) = (&paths[..], varying, gives_lists) {
            return answer(tape, &roots.iter().map(|&root| path.follow(tape, root)).collect::<Vec<_>>());
        }
        let (mut found, mut offsets) = (Vec::with_capacity(roots.len()), vec![0]);
        for (row, &root) in (first..).zip(roots) {
            if let Some(argument) = varying {
                paths = paths_of(&argument.value(row))?.0;
            }
            for path in &paths {
                match path.has_wildcard() {
                    false => found.push(path.follow(tape, root)),
                    true if takes_wildcards => path.follow_all(tape, root, &mut found),
                    true => return Err(misplaced(row)),
                }
            }
            check_elements(found.len())?;
            offsets.push(found.len() as u32);
        }
        let answers = answer(tape, &found)?;
        Ok(if gives_lists { Vector::list(Spans::from_offsets(offsets), answers) } else { answers })
    })
}

fn scalars(tape: &Tape, found: &[Option<Id>]) -> Result<Vector> {
    let is_scalar = |id: &Id| !matches!(tape.kind(*id), Kind::Null | Kind::Array | Kind::Object);
    tape.json(&found.iter().map(|id| id.filter(is_scalar)).collect::<Vec<_>>())
}

fn types(tape: &Tape, found: &[Option<Id>]) -> Result<Vector> {
    let name = |id: Id| match (tape.kind(id), || text(&tape.bytes[tape.span(id)])) {
        (Kind::Null, _) => "NULL",
        (Kind::Boolean, _) => "BOOLEAN",
        (Kind::Integer, digits) if digits().parse::<u64>().is_ok() => "UBIGINT",
        (Kind::Integer, digits) if digits().parse::<i64>().is_ok() => "BIGINT",
        (Kind::Integer | Kind::Fraction, _) => "DOUBLE",
        (Kind::String | Kind::Escaped, _) => "VARCHAR",
        (Kind::Array, _) => "ARRAY",
        (Kind::Object, _) => "OBJECT",
    };
    Ok(Vector::from(Strings::collect(found.iter().map(|id| id.map_or("", name)))?).and_valid(Some(present(found))))
}

fn keys(tape: &Tape, found: &[Option<Id>]) -> Result<Vector> {
    let (spans, values) = children(tape, found, Kind::Object);
    let keys: Vec<_> = values.into_iter().map(|value| Some(value? - 1)).collect();
    Ok(Vector::list(spans, tape.texts(&keys)?).and_valid(Some(present(found))))
}

fn lengths(tape: &Tape, found: &[Option<Id>]) -> Result<Vector> {
    let lengths = found.iter().map(|id| id.map_or(0, |id| tape.children_of(Kind::Array, id).count() as i64));
    Ok(Vector::from(Ints::narrow(lengths.collect::<Vec<_>>())).and_valid(Some(present(found))))
}

fn are_valid(documents: &Strings) -> Mask {
    let mut tape = Tape::new(documents);
    Mask::from_fn(documents.len(), |row| {
        tape.clear();
        tape.read(documents.spans.get(row)).is_some()
    })
}

/// As in Spark, a document that is malformed gives null.
fn leniently(call: &Call) -> Result<Vector> {
    let extract = |args: &[Vector]| query(&Call { args, rows: args[0].len(), ..*call }, |tape, it| tape.texts(it));
    extract(call.args).or_else(|_| {
        let valid = are_valid(&call.strings(0));
        if !valid.any() {
            return Ok(Vector::nulls(&Text, call.rows));
        }
        let found = extract(&call.args.iter().map(|arg| arg.filter(&valid)).collect::<Vec<_>>())?;
        Ok(found.spread(&valid).and_valid(Some(valid)))
    })
}

fn transform(call: &Call, is_strict: bool) -> Result<Vector> {
    with_zone(call, 2, || {
        read_documents(call, |tape, roots, _| {
            typed(tape, &roots.iter().copied().map(Some).collect::<Vec<_>>(), call.ty, is_strict)
        })
    })
}

fn array(call: &Call) -> Result<Vector> {
    let values: Vec<Encoded> = call.args.iter().map(Encoded::from).collect();
    containers(call.rows, *b"[]", |row| values.iter().map(move |value| (None, value, row)))
}

fn object(call: &Call) -> Result<Vector> {
    if let Some(row) = call.args.iter().step_by(2).find_map(|keys| keys.validity()?.not().ones().next()) {
        return Err(call.invalid(row, "a null key"));
    }
    let args: Vec<Encoded> = call.args.iter().map(Encoded::from).collect();
    containers(call.rows, *b"{}", |row| args.chunks(2).map(move |pair| (Some((&pair[0], row)), &pair[1], row)))
}
