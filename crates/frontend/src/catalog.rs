//! What the binder needs to know of the world.

use std::sync::Arc;

use dunnart_vector::{DataType, Field, HostFunction, Result, Table, Value};

use crate::{FileSource, Request};

/// The names, files and functions that a request can read. No method may wait for I/O.
pub trait Catalog {
    /// What is stored or registered under `name`, whatever its case. It is the text of a [`TableName`](crate::TableName).
    fn entry(&self, name: &str) -> Option<Entry>;

    /// The name of every entry, in order.
    fn names(&self) -> Vec<String>;

    fn has_schema(&self, name: &str) -> bool;

    /// The positions of the `NOT NULL` columns of the table `name`.
    fn required_columns(&self, name: &str) -> Vec<usize>;

    /// The first column of the result of the request's [`Question`](crate::Statement::Question) with this number.
    fn answer(&self, question: usize) -> Option<Arc<[Value]>>;

    /// The table of a source that [`Request::files`] listed.
    fn file(&self, source: &FileSource) -> Result<Arc<dyn Table>>;

    fn dataset(&self, id: u32) -> Result<Arc<dyn Table>>;

    /// Calls a function in `FROM`, such as `range(10)`. The name is in lower case.
    fn table_function(&self, name: &str, args: &[(Value, DataType)]) -> Result<Arc<dyn Table>>;

    /// The host's function `id`, for batches of these columns.
    fn function(&self, id: u32, signature: Signature) -> Result<Arc<dyn HostFunction>>;

    /// The host's function that SQL calls by `name`, which is in lower case.
    fn function_named(&self, name: &str) -> Option<NamedFunction>;
}

/// The columns that one use of a host function takes and gives.
#[derive(Clone, Debug)]
pub struct Signature {
    /// Those of each input. A source has no inputs.
    pub inputs: Vec<Vec<Field>>,
    /// Just one, for a function within an expression.
    pub output: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct NamedFunction {
    pub id: u32,
    /// What its arguments are coerced to. Without them it takes any.
    pub parameters: Option<Vec<DataType>>,
    pub returns: DataType,
}

#[derive(Clone, Debug)]
pub enum Entry {
    Table(Arc<dyn Table>),
    /// A registered stream or a view, which each query binds afresh.
    Stream(Request),
}
