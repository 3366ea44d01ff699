//! Turns many values of a document into one vector. An empty span stands for a key that is missing.

use std::collections::BTreeSet;
use std::hint::select_unpredictable;
use std::ops::Range;

use dunnart_kernels as kernels;
use dunnart_vector::{
    Budget, DataType, Error, Field, Mask, Reservation, Result, Spans, Strings, StringsBuilder, Value, Vector,
};
use foldhash::HashMap;

use super::members::{Cells, Member, Members};
use super::node::{Keys, Node};
use super::scanner::{Document, Kind};
use crate::text::{Reading, excerpt};

/// A member that fewer than one in so many objects have is converted first, and then spread among nulls.
const RARE: usize = 4;
/// About what a value takes in a vector.
const CELL_BYTES: usize = size_of::<u64>();

pub enum Failure {
    Misfit(Box<Misfit>),
    Other(Error),
}

/// A value that has no place in its column.
pub struct Misfit {
    pub start: usize,
    /// The keys that lead to it from the record, such as `.a.b[]`.
    pub path: String,
    /// What it would have to be. `None` if its key is unknown.
    wanted: Option<String>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Failure {
    fn misfit(start: u32, wanted: impl ToString) -> Self {
        Self::Misfit(Misfit { start: start as usize, path: String::new(), wanted: Some(wanted.to_string()) }.into())
    }

    pub fn within(mut self, step: impl FnOnce() -> String) -> Self {
        if let Self::Misfit(misfit) = &mut self {
            misfit.path.insert_str(0, &step());
        }
        self
    }
}

impl Misfit {
    pub fn reason(&self, document: &Document) -> String {
        let scanner = document.scanner();
        let span = self.start..scanner.value(self.start, 0).unwrap_or(self.start);
        let value =
            excerpt(&if scanner.byte(self.start) == b'"' { scanner.text(span) } else { scanner.bytes[span].into() });
        let path = self.path.strip_prefix('.').unwrap_or(&self.path);
        match &self.wanted {
            Some(wanted) => format!("cannot read {value} at key {path:?} as {wanted}"),
            None => format!("key {path:?}, with the value {value}, was not in the sample"),
        }
    }
}

/// The cells of each of `keys`. If the caller `wants_all`, a member that is not among them is a misfit.
pub fn placed(members: Members, keys: &Keys, wants_all: bool) -> Result<Vec<Cells>, Box<Misfit>> {
    let mut placed: Vec<_> = keys.nodes.iter().map(|_| Cells::default()).collect();
    for Member { key, first, cells } in members.finish() {
        match keys.place(&key) {
            Some(at) => placed[at] = cells.unwrap_or_default(),
            None if wants_all && keys.are_all => {
                let path = format!(".{}", String::from_utf8_lossy(&key));
                return Err(Misfit { start: first, path, wanted: None }.into());
            }
            None => {}
        }
    }
    Ok(placed)
}

/// Whether inference may take the text for a date. Other spellings are too likely to be something else.
fn is_iso(text: &[u8]) -> bool {
    matches!(text, [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, .., last] if *last != b' ')
}

impl Document {
    pub fn kinds(&self, values: &Spans) -> Vec<Kind> {
        let bytes = &self.bytes[..];
        let first = |value: Range<usize>| select_unpredictable(value.is_empty(), b'n', bytes[value.start]);
        values.iter().map(|value| Kind::of(first(value))).collect()
    }

    /// The children of those `values` that are not null: which belong to each, and where they lie.
    pub fn children(&self, values: &Spans) -> (Spans, Spans) {
        let (scanner, mut offsets, mut starts, mut ends) = (self.scanner(), vec![0], Vec::new(), Vec::new());
        for value in values.iter() {
            if !value.is_empty() && scanner.byte(value.start) != b'n' {
                scanner.children(value.start, |child| {
                    starts.push(child.start as u32);
                    ends.push(child.end as u32);
                });
            }
            offsets.push(starts.len() as u32);
        }
        (Spans::from_offsets(offsets), Spans::new(starts, ends))
    }

    /// As [`Self::children`], for objects: keys and values lie apart. A key that comes twice has its last value.
    pub fn entries(&self, objects: &Spans) -> (Spans, Spans, Spans) {
        let (scanner, (rows, children)) = (self.scanner(), self.children(objects));
        let (mut places, mut offsets, mut keys, mut values) = (HashMap::default(), vec![0], Vec::new(), Vec::new());
        for (row, own) in rows.iter().enumerate() {
            for key in own.step_by(2) {
                let place = *places.entry((row, scanner.text(children.get(key)))).or_insert(keys.len());
                if place == keys.len() {
                    keys.push(key as u32);
                    values.push(0);
                }
                values[place] = key as u32 + 1;
            }
            offsets.push(keys.len() as u32);
        }
        (Spans::from_offsets(offsets), children.take(&keys), children.take(&values))
    }

    /// Strings as what they hold, and other values as JSON. `kind` is that of all that are not null, if known.
    pub fn texts(&self, values: &Spans, kinds: &[Kind], kind: Option<Kind>) -> Result<Vector> {
        let scanner = self.scanner();
        let is_in_place = |(value, kind): (Range<usize>, &Kind)| match kind {
            Kind::String => scanner.is_plain(&value),
            kind => !matches!(kind, Kind::Array | Kind::Object),
        };
        let strings = match kind {
            Some(Kind::Number | Kind::Boolean) => Strings::new(values.clone(), self.bytes.clone()),
            _ if kind.is_some() && !self.has_escapes || values.iter().zip(kinds).all(is_in_place) => {
                let starts = kernels::zip(values.starts(), kinds, |at, kind| at + u32::from(kind == Kind::String));
                let ends = kernels::zip(values.ends(), kinds, |at, kind| at - u32::from(kind == Kind::String));
                Strings::new(Spans::new(starts, ends), self.bytes.clone())
            }
            _ => self.rewritten(values, kinds, true)?,
        };
        Ok(Vector::from(strings).and_valid(Some(valid(kinds))))
    }

    fn rewritten(&self, values: &Spans, kinds: &[Kind], unquotes: bool) -> Result<Strings> {
        let (scanner, mut strings) = (self.scanner(), StringsBuilder::with_capacity(values.len(), values.total()));
        for (value, kind) in values.iter().zip(kinds) {
            strings.push_with(|text| match kind {
                Kind::String if unquotes => scanner.unescape(value.start, text),
                _ => scanner.minify(value, text),
            });
        }
        strings.finish()
    }
}

fn valid(kinds: &[Kind]) -> Mask {
    Mask::test(kinds, |kind| kind != Kind::Null)
}

/// As [`Reading::parse`], but a type that is inferred from strings takes only dates in ISO 8601, or a given format.
pub fn parse(reading: &Reading, kind: Option<Kind>, texts: &Vector) -> Result<Vector, usize> {
    if kind == Some(Kind::String) && reading.ty != DataType::Text {
        let is_date = |text: &[u8]| if reading.format.is_some() { !text.trim_ascii().is_empty() } else { is_iso(text) };
        let misfit = texts.strings().iter().enumerate().position(|(row, text)| !is_date(text) && texts.is_valid(row));
        misfit.map_or(Ok(()), Err)?;
    }
    reading.parse(texts)
}

pub struct Converter<'a> {
    document: &'a Document,
    /// For what lies within lists and structs, which can be many times the size of its text.
    memory: Reservation,
}

impl<'a> Converter<'a> {
    pub fn new(document: &'a Document, budget: &Budget) -> Self {
        Self { document, memory: budget.reservation("nested values of JSON") }
    }

    /// `ty` is the type of `node`, but its structs may lack members.
    pub fn vector(&mut self, values: &Spans, node: &Node, ty: &DataType) -> Result<Vector, Failure> {
        let (document, kinds) = (self.document, self.document.kinds(values));
        let expected = match node {
            Node::Json => None,
            Node::Unseen => Some(Kind::Null),
            Node::Scalar(kind, _) => *kind,
            Node::List(_) => Some(Kind::Array),
            Node::Struct(_) | Node::Map(..) => Some(Kind::Object),
        };
        if let Some(expected) = expected
            && let Some(row) = Mask::test(&kinds, move |kind| (kind != expected) & (kind != Kind::Null)).ones().next()
        {
            return Err(Failure::misfit(values.starts()[row], wanted(node)));
        }
        if kinds.iter().all(|&kind| kind == Kind::Null) {
            return Ok(Vector::nulls(ty, values.len()));
        }
        let vector = match (node, ty) {
            (Node::Json, _) => document.rewritten(values, &kinds, false)?.into(),
            (Node::Scalar(Some(Kind::Boolean), _), _) => {
                let bytes = &document.bytes[..];
                Mask::test(values.starts(), |start| bytes[start as usize] == b't').into()
            }
            (Node::Scalar(kind, reading), _) => return self.scalars(values, &kinds, *kind, reading),
            (Node::List(element), DataType::List(ty)) => {
                let (rows, elements) = document.children(values);
                Vector::list(rows, self.nested(&elements, element, ty).map_err(|it| it.within(|| "[]".into()))?)
            }
            (Node::Map(key, value), DataType::Map(_, ty)) => {
                let (rows, keys, values) = document.entries(values);
                let keys = self.map_keys(&rows, &keys, key)?;
                let values = self.nested(&values, value, ty).map_err(|it| it.within(|| ".*".into()))?;
                let len = keys.len();
                Vector::list(rows, Vector::structure(vec![keys, values], len))
            }
            (Node::Struct(keys), DataType::Struct(fields)) => self.structure(values, keys, fields)?,
            _ => return Err(Error::internal("a column of JSON was narrowed to another type").into()),
        };
        Ok(vector.and_valid(Some(valid(&kinds))))
    }

    fn nested(&mut self, values: &Spans, node: &Node, ty: &DataType) -> Result<Vector, Failure> {
        self.memory.grow(values.len() * size_of::<i128>())?;
        self.vector(values, node, ty)
    }

    fn scalars(
        &self,
        values: &Spans,
        kinds: &[Kind],
        kind: Option<Kind>,
        reading: &Reading,
    ) -> Result<Vector, Failure> {
        let texts = self.document.texts(values, kinds, kind)?;
        parse(reading, kind, &texts).map_err(|row| Failure::misfit(values.starts()[row], &reading.ty))
    }

    fn map_keys(&self, rows: &Spans, keys: &Spans, reading: &Reading) -> Result<Vector, Failure> {
        let read = self.scalars(keys, &vec![Kind::String; keys.len()], None, reading)?;
        // Keys that differ as text may be equal or null as another type.
        for row in rows.iter().filter(|_| reading.ty != DataType::Text) {
            let mut seen = BTreeSet::from([Value::Null]);
            if let Some(key) = row.into_iter().find(|&key| !seen.insert(read.value(key))) {
                return Err(Failure::misfit(keys.starts()[key], format!("a distinct key of type {}", reading.ty)));
            }
        }
        Ok(read)
    }

    fn structure(&mut self, values: &Spans, keys: &Keys, fields: &[Field]) -> Result<Vector, Failure> {
        let places: Vec<_> = fields.iter().filter_map(|field| keys.place(field.name.as_bytes())).collect();
        let mut is_read = vec![false; keys.nodes.len()];
        places.iter().for_each(|&at| is_read[at] = true);
        let is_wanted = |key: &[u8]| keys.place(key).is_some_and(|at| is_read[at]);
        let members = Members::of(self.document.scanner(), values, &is_wanted);
        let cells = placed(members, keys, fields.len() == keys.nodes.len()).map_err(Failure::Misfit)?;
        // The nulls can dwarf the text, so they are refused before any is made.
        let is_rare = |at: usize| cells[at].count() * RARE < values.len();
        let spread = fields.iter().zip(&places).filter(|(_, at)| is_rare(**at)).map(|(field, _)| cells_of(&field.ty));
        self.memory.grow(spread.sum::<usize>() * values.len() * CELL_BYTES).map_err(|error| {
            error.with_hint("lower `mapInferenceThreshold` to read objects with rare keys as maps, or give a `schema`")
        })?;
        let member = |(field, at): (&Field, usize)| {
            let node = &keys.nodes[at].1;
            let vector = if is_rare(at) {
                let (present, places) = cells[at].gathered(values.len());
                self.nested(&present, node, &field.ty).map(|present| present.take(&places))
            } else {
                self.nested(&cells[at].spans(0..values.len()), node, &field.ty)
            };
            vector.map_err(|failure| failure.within(|| format!(".{}", field.name)))
        };
        Ok(Vector::structure(fields.iter().zip(places).map(member).collect::<Result<_, _>>()?, values.len()))
    }
}

/// How many slots each row of a type takes, even if it is null.
fn cells_of(ty: &DataType) -> usize {
    if let DataType::Struct(fields) = ty { fields.iter().map(|field| cells_of(&field.ty)).sum() } else { 1 }
}

fn wanted(node: &Node) -> String {
    match node {
        Node::Unseen => "null, which is all that the sample had there".into(),
        Node::List(_) => "an array".into(),
        Node::Struct(_) | Node::Map(..) => "an object".into(),
        Node::Scalar(_, reading) if reading.ty == DataType::Text => "a string".into(),
        _ => node.ty().to_string(),
    }
}
