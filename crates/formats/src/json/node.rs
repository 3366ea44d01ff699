//! How the values at one place in the records are read.

use std::sync::Arc;

use dunnart_vector::{Code, DataType, Error, Field, Result};
use foldhash::HashMap;

use super::scanner::Kind;
use crate::text::{Reading, Spelling};

pub enum Node {
    /// The sample had only nulls here.
    Unseen,
    /// Any value, as JSON text.
    Json,
    /// If the type was inferred, only values of the kind that it was inferred from will do.
    Scalar(Option<Kind>, Reading),
    List(Box<Node>),
    Struct(Keys),
    /// With how its keys are read.
    Map(Reading, Box<Node>),
}

pub struct Keys {
    pub nodes: Vec<(Arc<str>, Node)>,
    places: HashMap<Box<[u8]>, usize>,
    /// Whether these are thought to be all the keys that there are, so that another would be lost unasked.
    pub are_all: bool,
}

impl Keys {
    pub fn new(nodes: Vec<(Arc<str>, Node)>, are_all: bool) -> Self {
        let places = nodes.iter().enumerate().map(|(at, (name, _))| (name.as_bytes().into(), at)).collect();
        Self { nodes, places, are_all }
    }

    pub fn place(&self, key: &[u8]) -> Option<usize> {
        self.places.get(key).copied()
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.nodes.iter().map(|(name, node)| Field::new(Arc::clone(name), node.ty()))
    }
}

impl Node {
    pub fn declared(ty: &DataType, spelling: &Spelling) -> Result<Self> {
        let reading = |ty: &DataType| {
            let unsupported = || Error::new(Code::Unsupported, format!("reading JSON as {ty} is not supported"));
            let reading = Reading::can_give(ty).then(|| spelling.plain_reading(ty.clone(), false));
            reading.ok_or_else(|| unsupported().with_hint("read it as VARCHAR, and cast"))
        };
        Ok(match ty {
            DataType::List(element) => Self::List(Self::declared(element, spelling)?.into()),
            DataType::Map(key, value) => Self::Map(reading(key)?, Self::declared(value, spelling)?.into()),
            DataType::Struct(fields) => {
                let node = |field: &Field| Ok((Arc::clone(&field.name), Self::declared(&field.ty, spelling)?));
                Self::Struct(Keys::new(fields.iter().map(node).collect::<Result<_>>()?, false))
            }
            _ => Self::Scalar(None, reading(ty)?),
        })
    }

    pub fn ty(&self) -> DataType {
        match self {
            Self::Unseen | Self::Json => DataType::Text,
            Self::Scalar(_, reading) => reading.ty.clone(),
            Self::List(element) => DataType::List(element.ty().into()),
            Self::Struct(keys) => DataType::Struct(keys.fields().collect()),
            Self::Map(key, value) => DataType::Map(key.ty.clone().into(), value.ty().into()),
        }
    }
}
