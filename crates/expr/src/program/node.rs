//! The steps that a program is made of.

use std::sync::Arc;

use dunnart_vector::{Bounds, DataType, Mask, Result, Value, Vector};

use super::Program;
use crate::call::Call;
use crate::{ColumnId, Kind, Lambda};

pub(super) type NodeId = usize;

pub(super) struct Node {
    pub op: Op,
    pub source: Source,
    /// All come earlier in the program.
    pub args: Vec<NodeId>,
    pub ty: DataType,
    pub traits: Traits,
    /// Where a frame keeps its result, if it has several users.
    pub slot: Option<usize>,
}

pub(super) enum Op {
    Column(Place),
    /// Of one row.
    Literal(Vector),
    /// An AND, which false decides, or an OR, which true does.
    Connective {
        decisive: bool,
    },
    Case,
    Coalesce,
    /// Takes its argument as codes for these entries.
    Decode(Arc<Vector>),
    Apply(Operation),
    /// With its compiled body.
    Lambda(Arc<Lambda>, Program),
}

/// Where a batch has a column. The fields of struct columns count as columns, so that their dictionaries are seen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// By its position among the inputs.
    Input(usize),
    /// By its position among the program's [`Member`]s.
    Member(usize),
}

/// A struct column, and the position of one of its fields.
pub(super) type Member = (Place, usize);

/// What a node was made from, for listings.
pub(super) enum Source {
    Kind(Kind),
    /// A column, and the path to a field within it.
    Field(ColumnId, String),
    /// A test that its argument lies within these bounds.
    Range(Bounds),
    /// The values that its argument is a code for.
    Entries(Vec<Value>),
}

/// What is true of a node together with all beneath it.
#[derive(Clone, Copy)]
pub(super) struct Traits {
    pub reads: Reads,
    /// It is null wherever the one column that it reads is.
    pub keeps_nulls: bool,
    pub can_fail: bool,
    pub volatile: bool,
    /// Trying it on all rows costs less than picking out those that need it.
    pub cheap: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    Nothing,
    One(Place),
    Several,
}

impl Reads {
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, reads) | (reads, Self::Nothing) => reads,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

pub(super) type Kernel = Box<dyn Fn(&Call) -> Result<Vector> + Send + Sync>;

/// A function, cast or comparison: all that needs every argument for every row.
pub(super) struct Operation {
    pub name: &'static str,
    pub kernel: Kernel,
    pub types: Vec<DataType>,
    pub ty: DataType,
    pub strict: bool,
    pub can_fail: bool,
    pub volatile: bool,
    pub cheap: bool,
}

impl Operation {
    pub fn run(&self, args: &[Vector], rows: usize) -> Result<Vector> {
        (self.kernel)(&Call { name: self.name, args, types: &self.types, ty: &self.ty, rows })
    }

    /// Runs so that nothing can come of the rows outside `valid`.
    pub fn run_where(&self, args: &[Vector], valid: &Mask) -> Result<Vector> {
        if !self.volatile
            && (self.cheap || !self.can_fail)
            && let Ok(result) = self.run(args, valid.len())
        {
            return Ok(result);
        }
        let args: Vec<Vector> = args.iter().map(|arg| arg.filter(valid)).collect();
        Ok(self.run(&args, valid.count())?.spread(valid))
    }
}
