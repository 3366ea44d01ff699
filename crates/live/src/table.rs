//! The handle of a table, and what is known of a table before it has rows.

use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_vector::{Code, Error, Field, Result};
use foldhash::HashSet;

use crate::Graph;
use crate::graph::Node;
use crate::operator::Operator;

/// A table is dropped by recursion, on a thread of the host.
const MOST_HEIGHT: u32 = 2000;

/// How a table may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Static,
    /// Rows are added at the end.
    AppendOnly,
    /// Rows are added anywhere.
    AddOnly,
    /// It holds only the rows of the present cycle.
    Blink,
    General,
}

impl Kind {
    pub(crate) fn only_grows(self) -> bool {
        matches!(self, Self::Static | Self::AppendOnly | Self::AddOnly)
    }

    /// The narrowest kind that tables of either kind are of.
    pub(crate) fn or(self, other: Kind) -> Kind {
        match (self, other) {
            _ if self == other => self,
            (Self::Static, Self::AppendOnly) | (Self::AppendOnly, Self::Static) => Self::AppendOnly,
            _ if self.only_grows() && other.only_grows() => Self::AddOnly,
            _ => Self::General,
        }
    }

    /// A table that reads a live one is live itself.
    fn live(self) -> Kind {
        if self == Self::Static { Self::AppendOnly } else { self }
    }

    /// That of a table which has the rows of one of this kind, in another order.
    pub(crate) fn reordered(self) -> Kind {
        if self == Self::AppendOnly { Self::AddOnly } else { self }
    }
}

/// Makes the operator of a table. A transform calls it again for each constituent.
pub(crate) type Build = Box<dyn Fn(&Settings) -> Box<dyn Operator> + Send + Sync>;

pub(crate) struct Shape {
    pub fields: Vec<Field>,
    pub kind: Kind,
    /// Greater than that of every table that it reads. A cycle goes upwards.
    pub height: u32,
    /// `None` if it is static.
    pub graph: Option<Graph>,
    pub settings: Arc<Settings>,
    /// Whether its operator owns constituents.
    pub holds_tables: bool,
    /// `None` for a table that is given its rows by another's operator.
    pub build: Option<Build>,
}

impl Shape {
    /// That of a table which reads `parents`, of which there is at least one.
    pub fn above(parents: &[Table], fields: Vec<Field>, kind: Kind) -> Result<Self> {
        let graph = Graph::common(parents)?;
        let height = parents.iter().map(|parent| parent.node.shape.height + 1).max().unwrap_or(0);
        let kind = if graph.is_some() { kind.live() } else { Kind::Static };
        let settings = Arc::clone(graph.as_ref().map_or(&parents[0].node.shape.settings, Graph::settings));
        Self { height, graph, ..Self::source(&settings, fields, kind) }.checked()
    }

    pub fn source(settings: &Arc<Settings>, fields: Vec<Field>, kind: Kind) -> Self {
        Self { fields, kind, height: 0, graph: None, settings: Arc::clone(settings), holds_tables: false, build: None }
    }

    /// That of a constituent of a table of this shape.
    pub fn constituent(&self, fields: Vec<Field>, kind: Kind) -> Self {
        let graph = self.graph.clone().filter(|_| kind != Kind::Static);
        Self { height: self.height, graph, ..Self::source(&self.settings, fields, kind) }
    }

    pub fn run_by<O: Operator + 'static>(self, build: impl Fn(&Settings) -> O + Send + Sync + 'static) -> Self {
        Self { build: Some(Box::new(move |settings| Box::new(build(settings)))), ..self }
    }

    pub fn checked(self) -> Result<Self> {
        let mut names = HashSet::default();
        if let Some(twice) = self.fields.iter().find(|field| !names.insert(&*field.name)) {
            let message = format!("the table would have two columns named {:?}", twice.name);
            return Err(Error::new(Code::AmbiguousName, message).with_hint("give one of them another name"));
        }
        if self.height > MOST_HEIGHT {
            let message = format!("a table cannot be more than {MOST_HEIGHT} operations away from its source");
            return Err(Error::new(Code::LimitExceeded, message).with_hint("do more in each, or merge all at once"));
        }
        drop(names);
        Ok(self)
    }
}

/// A static or live table. It keeps itself up to date, and holds its memory, until it and all that read it are dropped.
#[derive(Clone)]
pub struct Table {
    pub(crate) node: Arc<Node>,
    /// For a constituent, the table of keys whose operator keeps it ticking. The node cannot hold what holds it.
    pub(crate) _owner: Option<Arc<Table>>,
}

impl Table {
    /// A table that is filled before the next cycle, or before it is read.
    pub(crate) fn new(shape: Shape, parents: Vec<Table>) -> Self {
        let table = Self::of(Node::new(Arc::new(shape), parents));
        if let (Some(graph), false) = (table.graph(), table.node.is_template) {
            graph.expect(&table.node);
        }
        table
    }

    pub(crate) fn of(node: Arc<Node>) -> Self {
        Self { node, _owner: None }
    }

    /// A table that reads only this one.
    pub(crate) fn then<O: Operator + 'static>(
        &self,
        fields: Vec<Field>,
        kind: Kind,
        build: impl Fn(&Settings) -> O + Send + Sync + 'static,
    ) -> Result<Self> {
        let parents = vec![self.clone()];
        Ok(Self::new(Shape::above(&parents, fields, kind)?.run_by(build), parents))
    }

    pub fn fields(&self) -> &[Field] {
        &self.node.shape.fields
    }

    pub(crate) fn fields_at(&self, columns: &[usize]) -> Vec<Field> {
        columns.iter().map(|&at| self.fields()[at].clone()).collect()
    }

    pub fn kind(&self) -> Kind {
        self.node.shape.kind
    }

    /// `None` for a static table, which can be used with any graph.
    pub fn graph(&self) -> Option<&Graph> {
        self.node.shape.graph.as_ref()
    }

    /// No other table of the process has it.
    pub fn id(&self) -> u64 {
        self.node.id
    }

    /// What made it, or a table that it reads, stop for good.
    pub fn failure(&self) -> Option<Error> {
        self.node.failure.get().cloned()
    }

    /// Fails for a blink table, whose rows `operation` would have to keep for ever.
    pub(crate) fn refuse_blink(&self, operation: &str) -> Result<()> {
        if self.kind() != Kind::Blink {
            return Ok(());
        }
        Err(Error::new(Code::Unsupported, format!("{operation} does not work on a blink table"))
            .with_hint("use removeBlink() for the rows of each cycle, or blinkToAppendOnly() for all of them"))
    }
}
