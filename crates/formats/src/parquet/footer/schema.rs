//! A file's tree of groups and leaves, as columns of lists, maps, structs and single values.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{Code, DataType, Error, Field, Result};

use super::Int96;
use super::wire::{Annotation, Element};
use crate::failure::corrupt;
use crate::parquet::leaf::Leaf;
use crate::widen::places;

/// Keeps recursion shallow, and every level within seven bits.
const MAX_DEPTH: usize = 100;

#[derive(Debug)]
pub struct Schema {
    pub fields: Arc<[Field]>,
    /// One for each field.
    pub columns: Vec<Node>,
    pub leaves: Vec<Leaf>,
}

/// A column, or a part of one.
#[derive(Debug)]
pub struct Node {
    pub shape: Shape,
    pub levels: Levels,
    /// The leaves beneath it. There is at least one.
    pub leaves: Range<usize>,
}

#[derive(Debug)]
pub enum Shape {
    Leaf,
    List(Box<Node>),
    Struct(Vec<Node>),
}

/// How to find a node's slots among the levels of any leaf beneath it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Levels {
    /// An entry starts a slot if its repetition level is at most this,
    pub repetition: i8,
    /// and its definition level at least this.
    pub present: i8,
    /// The slot is not null if the definition level is at least this.
    pub valid: i8,
}

impl Schema {
    pub fn new(elements: &[Element], int96: Int96) -> Result<Self> {
        let (root, rest) = elements.split_first().ok_or_else(|| corrupt("its schema is empty"))?;
        let mut walk = Walk { rest, int96, leaves: Vec::new() };
        let (fields, columns) = walk.members(root, Levels::default(), 0)?;
        if !walk.rest.is_empty() {
            return Err(corrupt("its schema is not a tree"));
        }
        Ok(Self { fields, columns, leaves: walk.leaves })
    }
}

impl Node {
    /// The part of this node, of the type `own`, that a value of the type `wanted` is made from, and the type of that
    /// part. Its leaves are added to `leaves`, and it knows them by their places there.
    pub fn part(&self, own: &DataType, wanted: &DataType, leaves: &mut Vec<usize>) -> (Node, DataType) {
        let first = leaves.len();
        let (shape, ty) = match (&self.shape, own) {
            (Shape::List(element), _) => {
                let own_element = own.element().expect("a list has elements");
                let (element, ty) = element.part(&own_element, wanted.element().as_ref().unwrap_or(wanted), leaves);
                let ty = match (own, ty) {
                    (DataType::Map(..), DataType::Struct(entry)) => {
                        DataType::Map(entry[0].ty.clone().into(), entry[1].ty.clone().into())
                    }
                    (_, ty) => DataType::List(ty.into()),
                };
                (Shape::List(Box::new(element)), ty)
            }
            (Shape::Struct(members), DataType::Struct(fields)) => {
                let mut places = match wanted {
                    DataType::Struct(wanted) => {
                        places(wanted, fields).into_iter().map(|at| Some(&wanted[at?].ty)).collect()
                    }
                    _ => vec![None; fields.len()],
                };
                // Only the levels of some member can tell which structs are null.
                if places.iter().all(Option::is_none) {
                    places[0] = Some(&fields[0].ty);
                }
                let parts = members.iter().zip(fields.iter()).zip(places).filter_map(|((member, field), wanted)| {
                    let (member, ty) = member.part(&field.ty, wanted?, leaves);
                    Some((member, Field::new(Arc::clone(&field.name), ty)))
                });
                let (members, fields): (Vec<_>, Vec<_>) = parts.unzip();
                (Shape::Struct(members), DataType::Struct(fields.into()))
            }
            _ => {
                leaves.push(self.leaves.start);
                (Shape::Leaf, own.clone())
            }
        };
        (Node { shape, levels: self.levels, leaves: first..leaves.len() }, ty)
    }
}

struct Walk<'a> {
    rest: &'a [Element],
    int96: Int96,
    leaves: Vec<Leaf>,
}

/// What the parent of a repeated element says of it.
#[derive(Clone, Copy)]
enum Parent<'a> {
    Other,
    List(&'a str),
    Map,
}

impl<'a> Walk<'a> {
    fn next(&mut self, depth: usize) -> Result<&'a Element> {
        if depth >= MAX_DEPTH {
            return Err(Error::new(Code::LimitExceeded, format!("its schema is more than {MAX_DEPTH} levels deep")));
        }
        self.rest.split_off_first().ok_or_else(|| corrupt("its schema is not a tree"))
    }

    fn members(&mut self, group: &Element, levels: Levels, depth: usize) -> Result<(Arc<[Field]>, Vec<Node>)> {
        let (mut fields, mut nodes, mut names) = (Vec::new(), Vec::new(), HashSet::new());
        for _ in 0..group.children {
            let element = self.next(depth)?;
            let (ty, node) = self.field(element, Parent::Other, levels, depth + 1)?;
            let mut name = element.name.clone();
            // Duplicates get a suffix. Counting on from the position finds a free one at once.
            for suffix in fields.len().. {
                if names.insert(name.clone()) {
                    break;
                }
                name = format!("{}_{suffix}", element.name);
            }
            fields.push(Field::new(name, ty));
            nodes.push(node);
        }
        Ok((fields.into(), nodes))
    }

    /// The element with its repetition: a list if it is repeated.
    fn field(&mut self, element: &Element, parent: Parent, outer: Levels, depth: usize) -> Result<(DataType, Node)> {
        if !element.repeated {
            return self.content(element, Levels { valid: outer.valid + i8::from(element.optional), ..outer }, depth);
        }
        let levels = Levels { repetition: outer.repetition + 1, present: outer.valid + 1, valid: outer.valid + 1 };
        // Old writers repeat the element itself, and name it in one of two ways if it could be taken for a wrapper.
        let only_wraps = element.children == 1
            && match parent {
                Parent::List(name) => {
                    let holds_repeated = self.rest.first().is_some_and(|child| child.repeated);
                    element.name != "array" && element.name.strip_suffix("_tuple") != Some(name) && !holds_repeated
                }
                Parent::Map => true,
                Parent::Other => false,
            };
        let (inner, node) = match parent {
            _ if only_wraps => {
                let child = self.next(depth)?;
                self.field(child, Parent::Other, levels, depth + 1)?
            }
            Parent::Map if element.children > 0 => self.structure(element, levels, depth)?,
            _ => self.content(element, levels, depth)?,
        };
        let ty = match (parent, &inner) {
            (Parent::Map, DataType::Struct(pair)) if element.children == 2 => {
                DataType::Map(Arc::new(pair[0].ty.clone()), Arc::new(pair[1].ty.clone()))
            }
            _ => DataType::List(Arc::new(inner)),
        };
        Ok((ty, Node { levels: outer, leaves: node.leaves.clone(), shape: Shape::List(Box::new(node)) }))
    }

    /// The element, once `levels` account for its repetition.
    fn content(&mut self, element: &Element, levels: Levels, depth: usize) -> Result<(DataType, Node)> {
        if element.children == 0 {
            let leaf = Leaf::new(element, levels, self.int96)?;
            let (ty, at) = (leaf.ty.clone(), self.leaves.len());
            self.leaves.push(leaf);
            return Ok((ty, Node { shape: Shape::Leaf, levels, leaves: at..at + 1 }));
        }
        let holds_repeated = element.children == 1 && self.rest.first().is_some_and(|child| child.repeated);
        let parent = match element.annotation {
            Some(Annotation::List) if holds_repeated => Parent::List(&element.name),
            Some(Annotation::Map) if holds_repeated => Parent::Map,
            _ => return self.structure(element, levels, depth),
        };
        let child = self.next(depth)?;
        self.field(child, parent, levels, depth + 1)
    }

    fn structure(&mut self, group: &Element, levels: Levels, depth: usize) -> Result<(DataType, Node)> {
        let first = self.leaves.len();
        let (fields, members) = self.members(group, levels, depth)?;
        Ok((DataType::Struct(fields), Node { shape: Shape::Struct(members), levels, leaves: first..self.leaves.len() }))
    }
}
