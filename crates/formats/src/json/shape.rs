//! Infers types. The shape of each chunk is found by itself, and merging two gives one that holds the values of both.

use std::sync::Arc;

use dunnart_kernels::ones;
use dunnart_vector::{DataType, Result, Spans, Vector};
use indexmap::IndexMap;

use super::convert::parse;
use super::members::Members;
use super::node::{Keys, Node};
use super::scanner::{Document, Kind};
use crate::text::{MAX_COLUMNS, Spelling};

/// Objects are taken for maps if each has on average less than this share of all their keys.
const SPARSE: usize = 10;
/// Records must be far more like maps, as a table with one column is of little use.
const RECORD_PATIENCE: usize = 10;

#[derive(Default)]
pub enum Shape {
    #[default]
    Unseen,
    /// With a bit for each of the kind's [`candidates`] that holds all values.
    Scalar(Kind, u64),
    List(Box<Shape>),
    Object(Object),
    Map(Box<Shape>),
    Mixed,
}

#[derive(Default)]
pub struct Object {
    keys: IndexMap<Arc<str>, Shape, foldhash::fast::RandomState>,
    /// How many objects and members have been seen.
    objects: usize,
    members: usize,
}

/// The narrowest come first.
fn candidates(kind: Kind) -> &'static [DataType] {
    use DataType::*;
    match kind {
        Kind::Boolean => &[Boolean],
        Kind::Number => &[Int64, Int128, Float64],
        _ => &[Date, Timestamp, TimestampNs, TimestampTz, Text],
    }
}

pub struct Inference<'a> {
    pub spelling: &'a Spelling,
    /// What lies so deep is not looked into.
    pub depth: usize,
    pub map_threshold: usize,
    /// Whether records stay objects however sparse their keys are.
    pub keeps_columns: bool,
}

impl Inference<'_> {
    pub fn shape(&self, document: &Document, values: &Spans, depth: usize) -> Result<Shape> {
        let kinds = document.kinds(values);
        let mut seen = kinds.iter().copied().filter(|&kind| kind != Kind::Null);
        let Some(kind) = seen.next() else { return Ok(Shape::Unseen) };
        let count = seen.try_fold(1, |count, other| (other == kind).then_some(count + 1));
        let Some(objects) = count.filter(|_| depth < self.depth) else { return Ok(Shape::Mixed) };
        Ok(match kind {
            Kind::Array => Shape::List(self.shape(document, &document.children(values).1, depth + 1)?.into()),
            Kind::Object => {
                let members = Members::of(document.scanner(), values, &|_| true).finish();
                if members.len() > MAX_COLUMNS {
                    return Ok(Shape::Map(self.shape(document, &document.entries(values).2, depth + 1)?.into()));
                }
                let mut object = Object { objects, ..Object::default() };
                for member in members {
                    let values = member.cells.unwrap_or_default().present();
                    object.members += values.len();
                    let shape = self.shape(document, &values, depth + 1)?;
                    object.keys.insert(String::from_utf8_lossy(&member.key).into(), shape);
                }
                self.settled(object, depth)
            }
            _ => Shape::Scalar(kind, self.fitting(kind, document.texts(values, &kinds, Some(kind))?)),
        })
    }

    fn fitting(&self, kind: Kind, mut texts: Vector) -> u64 {
        let mut fitting = 0;
        for (at, ty) in candidates(kind).iter().enumerate() {
            let Ok(values) = parse(&self.spelling.plain_reading(ty.clone(), true), Some(kind), &texts) else {
                continue;
            };
            fitting |= 1 << at;
            // Other types differ from one that holds all these dates only in their range, so two rows can answer.
            if kind == Kind::String && *ty != DataType::Text {
                let rows = || (0..values.len() as u32).filter(|&row| values.is_valid(row as usize));
                let moments = values.ints();
                let moment = |row: &u32| moments.get(*row as usize);
                let extremes = [rows().min_by_key(moment), rows().max_by_key(moment)];
                texts = texts.take(&extremes.into_iter().flatten().collect::<Vec<_>>());
            }
        }
        fitting
    }

    pub fn merged(&self, a: Shape, b: Shape, depth: usize) -> Shape {
        match (a, b) {
            (Shape::Unseen, other) | (other, Shape::Unseen) => other,
            (Shape::Scalar(kind, a), Shape::Scalar(other, b)) if kind == other => Shape::Scalar(kind, a & b),
            (Shape::List(a), Shape::List(b)) => Shape::List(self.merged(*a, *b, depth + 1).into()),
            (Shape::Map(a), Shape::Map(b)) => Shape::Map(self.merged(*a, *b, depth + 1).into()),
            (Shape::Map(values), Shape::Object(object)) | (Shape::Object(object), Shape::Map(values)) => {
                self.map(*values, object, depth)
            }
            (Shape::Object(mut a), Shape::Object(b)) => {
                for (key, shape) in b.keys {
                    let own = a.keys.entry(key).or_default();
                    *own = self.merged(std::mem::take(own), shape, depth + 1);
                }
                self.settled(Object { objects: a.objects + b.objects, members: a.members + b.members, ..a }, depth)
            }
            _ => Shape::Mixed,
        }
    }

    /// A map if the keys are data rather than names: there are many, and few in each object or all of one kind.
    fn settled(&self, object: Object, depth: usize) -> Shape {
        let (keys, patience) = (object.keys.len(), if depth == 0 { RECORD_PATIENCE } else { 1 });
        let is_sparse = object.members * SPARSE * patience < object.objects * keys;
        let is_uniform = || {
            let mut kinds = object.keys.values().filter_map(Shape::kind);
            depth > 0 && kinds.next().is_none_or(|first| kinds.all(|kind| kind == first))
        };
        let has_many = keys > self.map_threshold.saturating_mul(patience) && !(depth == 0 && self.keeps_columns);
        if keys > MAX_COLUMNS || has_many && (is_sparse || is_uniform()) {
            return self.map(Shape::Unseen, object, depth);
        }
        Shape::Object(object)
    }

    fn map(&self, values: Shape, object: Object, depth: usize) -> Shape {
        Shape::Map(object.keys.into_values().fold(values, |all, own| self.merged(all, own, depth + 1)).into())
    }

    pub fn node(&self, shape: Shape, depth: usize) -> Node {
        let map = |values| Node::Map(self.spelling.plain_reading(DataType::Text, true), Box::new(values));
        match shape {
            _ if depth >= self.depth => Node::Json,
            Shape::Unseen => Node::Unseen,
            Shape::Mixed => Node::Json,
            Shape::Scalar(kind, fitting) => ones(fitting).next().map_or(Node::Json, |at| {
                Node::Scalar(Some(kind), self.spelling.plain_reading(candidates(kind)[at].clone(), true))
            }),
            Shape::List(element) => Node::List(self.node(*element, depth + 1).into()),
            Shape::Map(values) => map(self.node(*values, depth + 1)),
            // No struct is empty.
            Shape::Object(object) if object.keys.is_empty() => map(self.node(Shape::Unseen, depth + 1)),
            Shape::Object(object) => {
                let nodes = object.keys.into_iter().map(|(key, shape)| (key, self.node(shape, depth + 1)));
                Node::Struct(Keys::new(nodes.collect(), true))
            }
        }
    }
}

impl Shape {
    fn kind(&self) -> Option<Kind> {
        match self {
            Self::Unseen | Self::Mixed => None,
            Self::Scalar(kind, _) => Some(*kind),
            Self::List(_) => Some(Kind::Array),
            Self::Object(_) | Self::Map(_) => Some(Kind::Object),
        }
    }

    /// How many vectors a column of this shape is made of.
    pub fn size(&self) -> usize {
        1 + match self {
            Self::List(inner) | Self::Map(inner) => inner.size(),
            Self::Object(object) => object.keys.values().map(Self::size).sum(),
            _ => 0,
        }
    }
}
