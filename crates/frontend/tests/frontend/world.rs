//! A catalog of tables without rows.

use std::collections::HashMap;
use std::sync::Arc;

use dunnart_frontend::{Catalog, Entry, FileSource, NamedFunction, Request, Signature, Statement};
use dunnart_plan::Query;
use dunnart_vector::{
    BlockReader, Budget, Code, DataType, Error, Field, HostFunction, HostInstance, Pending, Result, Table, Value,
};
use serde_json::{Value as Json, json};

#[derive(Debug)]
struct Empty(Vec<Field>);

impl Table for Empty {
    fn fields(&self) -> &[Field] {
        &self.0
    }

    fn block_count(&self) -> usize {
        0
    }

    fn block_rows(&self, _: usize) -> usize {
        0
    }

    fn open<'a>(&'a self, _: &'a [usize], _: &'a [usize], _: &'a Budget) -> Pending<'a, Box<dyn BlockReader>> {
        unreachable!("binding reads no rows")
    }
}

#[derive(Debug)]
struct Uncalled;

impl HostFunction for Uncalled {
    fn name(&self) -> &str {
        "uncalled"
    }

    fn start(&self) -> Box<dyn HostInstance> {
        unreachable!("binding calls no function")
    }
}

fn integers(names: &[&str]) -> Arc<dyn Table> {
    Arc::new(Empty(names.iter().map(|&name| Field::new(name, DataType::Int32)).collect()))
}

/// Holds `t (id, n)`, `u (ref, n, n_2)` and `cased (a, A)`. Every file has the column `x`.
pub struct World(HashMap<String, Entry>);

impl World {
    pub fn new() -> Self {
        let tables = [("t", &["id", "n"][..]), ("u", &["ref", "n", "n_2"]), ("cased", &["a", "A"])];
        Self(tables.into_iter().map(|(name, columns)| (name.to_owned(), Entry::Table(integers(columns)))).collect())
    }

    pub fn with_stream(mut self, name: &str, text: &str) -> Self {
        self.0.insert(name.to_owned(), Entry::Stream(parse(text, json!([])).unwrap()));
        self
    }

    pub fn sql(&self, text: &str) -> Result<Query> {
        self.bind(&parse(text, json!([]))?)
    }

    pub fn api(&self, nodes: Json, exprs: Json) -> Result<Query> {
        self.bind(&Request::from_json(&json!({ "nodes": nodes, "exprs": exprs }).to_string())?)
    }

    /// Binds on a stack as large as a worker's. Parsing and dropping stay on the test's own small one.
    pub fn bind(&self, request: &Request) -> Result<Query> {
        let bound = std::thread::scope(|scope| {
            let worker = std::thread::Builder::new().stack_size(256 << 20);
            worker.spawn_scoped(scope, || request.bind(self)).unwrap().join().unwrap()
        });
        let Statement::Query(query) = bound? else { panic!("not a query") };
        Ok(query)
    }
}

impl Catalog for World {
    fn entry(&self, name: &str) -> Option<Entry> {
        self.0.get(&name.to_lowercase()).cloned()
    }

    fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    fn has_schema(&self, _: &str) -> bool {
        false
    }

    fn required_columns(&self, _: &str) -> Vec<usize> {
        Vec::new()
    }

    fn answer(&self, _: usize) -> Option<Arc<[Value]>> {
        None
    }

    fn file(&self, _: &FileSource) -> Result<Arc<dyn Table>> {
        Ok(integers(&["x"]))
    }

    fn dataset(&self, _: u32) -> Result<Arc<dyn Table>> {
        Ok(integers(&["x"]))
    }

    fn table_function(&self, name: &str, _: &[(Value, DataType)]) -> Result<Arc<dyn Table>> {
        Err(Error::new(Code::UnknownFunction, name))
    }

    fn function(&self, _: u32, _: Signature) -> Result<Arc<dyn HostFunction>> {
        Ok(Arc::new(Uncalled))
    }

    fn function_named(&self, _: &str) -> Option<NamedFunction> {
        None
    }
}

pub fn parse(text: &str, params: Json) -> Result<Request> {
    Request::from_json(&json!({ "nodes": [{ "op": "sql", "text": text, "params": params }] }).to_string())
}

pub fn names(query: &Query) -> Vec<&str> {
    query.output.iter().map(|column| &*column.name).collect()
}
