//! A catalog that answers from notes alone, so that driver and workers bind alike. Only the driver's takes notes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dunnart_frontend::{
    Catalog, Entry, FileFormat, FileSource, NamedFunction, Request, Signature, Statement, parse_type,
};
use dunnart_plan::{Cut, Cutting, Query, Reach, StandIn, cut};
use dunnart_vector::{Code, DataType, Error, Field, HostFunction, Result, Table, Value};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::Terms;
use crate::Rows;
use crate::catalog::{Definition, Relation};
use crate::scope::Scope;

#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct Facts {
    /// In microseconds since 1970.
    pub now: i64,
    streams: BTreeMap<String, Definition>,
    schemas: BTreeSet<String>,
    /// The tables in the driver's memory: their columns, and how many rows they have.
    held: BTreeMap<String, (Vec<(String, Type)>, usize)>,
}

pub(super) struct Witness {
    scope: Scope,
    is_driver: bool,
    pub facts: Mutex<Facts>,
    /// In the driver, each stand-in for a table in memory, and that table.
    pub held: Mutex<Vec<[Arc<dyn Table>; 2]>>,
    reaches: Mutex<Vec<(Arc<dyn Table>, Reach)>>,
}

impl Witness {
    pub fn new(scope: Scope, facts: Facts, is_driver: bool) -> Self {
        Self { scope, is_driver, facts: facts.into(), held: Mutex::default(), reaches: Mutex::default() }
    }

    pub async fn open_files(&mut self, request: &Request) -> Result<()> {
        let mut sources = request.files(self);
        sources.retain(|source| self.is_driver || source.feed.is_none());
        self.scope.open(sources).await
    }

    /// Gives the cut, or else a question that has to be [answered](Self::learn) first.
    pub fn cut(&self, request: &Request, terms: &Terms) -> Result<Result<Cut, Query>> {
        let reach = |table: &Arc<dyn Table>| {
            let reaches = self.reaches.lock();
            reaches.iter().find(|(own, _)| Arc::ptr_eq(own, table)).map_or(Reach::All, |(_, reach)| *reach)
        };
        let Terms { broadcast_rows, leaves_unmerged, .. } = *terms;
        let clock = self.scope.session().clock()?.at(self.facts.lock().now);
        clock.govern(|| match request.bind(self)? {
            Statement::Query(query) => cut(query, &Cutting { reach: &reach, broadcast_rows, leaves_unmerged }).map(Ok),
            Statement::Question(question) => Ok(Err(question)),
            _ => Err(Error::new(Code::Unsupported, "only a query can run on a cluster")
                .with_hint("in place of EXPLAIN, call explain({ engine }) on the stream")),
        })
    }

    pub fn learn(&mut self, answer: &Rows) {
        self.scope.learn(answer);
    }

    /// A stand-in for a table in the driver's memory, which the driver can `find`.
    fn stand_in(&self, key: String, find: impl FnOnce() -> Result<Arc<dyn Table>>) -> Result<Arc<dyn Table>> {
        let real = self.is_driver.then(find).transpose()?;
        let mut facts = self.facts.lock();
        if let Some(real) = &real {
            facts.held.insert(key.clone(), (Type::of_fields(real.fields()), real.row_count()));
        }
        let (fields, rows) = facts.held.get(&key).ok_or_else(|| Error::internal(format!("no {key} was noted")))?;
        let stand_in = StandIn::table(Type::fields(fields)?, *rows);
        self.held.lock().extend(real.map(|real| [Arc::clone(&stand_in), real]));
        self.reaches.lock().push((Arc::clone(&stand_in), Reach::Driver));
        Ok(stand_in)
    }
}

impl Catalog for Witness {
    fn entry(&self, name: &str) -> Option<Entry> {
        let table = |rows: Option<Arc<dyn Table>>| {
            let find = || rows.ok_or_else(|| Error::internal("there is no such table"));
            self.stand_in(format!("table {name}"), find).ok().map(Entry::Table)
        };
        match self.scope.relation(name) {
            Some(Relation::Table { rows, .. }) => table(Some(rows.clone())),
            Some(Relation::Stream { request, definition, .. }) => {
                self.facts.lock().streams.insert(name.into(), Definition::clone(definition));
                Some(Entry::Stream(request.clone()))
            }
            None => {
                let definition = self.facts.lock().streams.get(name).cloned();
                definition.map_or_else(|| table(None), |definition| definition.request().ok().map(Entry::Stream))
            }
        }
    }

    fn names(&self) -> Vec<String> {
        self.scope.names()
    }

    fn has_schema(&self, name: &str) -> bool {
        let schemas = &mut self.facts.lock().schemas;
        schemas.extend(self.scope.has_schema(name).then(|| name.to_owned()));
        schemas.contains(name)
    }

    fn required_columns(&self, name: &str) -> Vec<usize> {
        self.scope.required_columns(name)
    }

    fn answer(&self, question: usize) -> Option<Arc<[Value]>> {
        Catalog::answer(&self.scope, question)
    }

    fn file(&self, source: &FileSource) -> Result<Arc<dyn Table>> {
        if source.feed.is_some() {
            return self.stand_in(format!("{source:?}"), || self.scope.file(source));
        }
        let table = self.scope.file(source)?;
        if matches!(source.format, FileFormat::Csv | FileFormat::Json) {
            self.reaches.lock().push((Arc::clone(&table), Reach::Once));
        }
        Ok(table)
    }

    fn dataset(&self, id: u32) -> Result<Arc<dyn Table>> {
        self.stand_in(format!("dataset {id}"), || self.scope.dataset(id))
    }

    fn table_function(&self, name: &str, args: &[(Value, DataType)]) -> Result<Arc<dyn Table>> {
        self.scope.table_function(name, args)
    }

    fn function(&self, id: u32, signature: Signature) -> Result<Arc<dyn HostFunction>> {
        let function = self.scope.function(id, signature)?;
        let message = format!("the JavaScript function {:?} cannot run on a cluster", function.name());
        Err(Error::new(Code::Unsupported, message).with_hint(
            "write it in SQL or as an expression, or apply it before compute() or after compute({ engine })",
        ))
    }

    fn function_named(&self, name: &str) -> Option<NamedFunction> {
        self.scope.function_named(name)
    }
}

/// A type in a form that any name of a member survives.
#[derive(Clone, Deserialize, Serialize)]
enum Type {
    Null,
    Plain(String),
    List(Box<Type>),
    Map(Box<[Type; 2]>),
    Struct(Vec<(String, Type)>),
}

impl Type {
    fn of(ty: &DataType) -> Self {
        match ty {
            DataType::Null => Self::Null,
            DataType::List(element) => Self::List(Self::of(element).into()),
            DataType::Map(key, value) => Self::Map([Self::of(key), Self::of(value)].into()),
            DataType::Struct(fields) => Self::Struct(Self::of_fields(fields)),
            _ => Self::Plain(ty.to_string()),
        }
    }

    fn of_fields(fields: &[Field]) -> Vec<(String, Self)> {
        fields.iter().map(|field| (field.name.to_string(), Self::of(&field.ty))).collect()
    }

    fn read(&self) -> Result<DataType> {
        Ok(match self {
            Self::Null => DataType::Null,
            Self::Plain(name) => parse_type(name)?,
            Self::List(element) => DataType::List(element.read()?.into()),
            Self::Map(pair) => DataType::Map(pair[0].read()?.into(), pair[1].read()?.into()),
            Self::Struct(fields) => DataType::Struct(Self::fields(fields)?.into()),
        })
    }

    fn fields(fields: &[(String, Self)]) -> Result<Vec<Field>> {
        fields.iter().map(|(name, ty)| Ok(Field::new(name.as_str(), ty.read()?))).collect()
    }
}
