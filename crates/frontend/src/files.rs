//! Finding the files that a request reads, before it is bound.

use std::collections::HashSet;
use std::ops::ControlFlow;

use dunnart_expr::Expr;
use dunnart_vector::{Error, Result};
use sqlparser::ast::{self, Visit, Visitor};

use crate::api::{Operation, Select};
use crate::parse::locate;
use crate::readers::file_source;
use crate::request::Body;
use crate::{Catalog, Entry, FileSource, Request, TableName};

/// What a request names directly.
#[derive(Debug, Default)]
pub struct Reads {
    files: Vec<FileSource>,
    /// Each with whether it is written without a schema.
    entries: Vec<(TableName, bool)>,
}

impl Reads {
    pub fn of(body: &Body) -> Result<Self> {
        let mut reads = Self::default();
        match body {
            Body::Sql(sql) | Body::Unload(sql, _) => reads.search(&sql.statement, &sql.params)?,
            // What it reads depends on the table.
            Body::Load(_) => {}
            Body::Steps(steps) => {
                for (index, step) in steps.iter().enumerate() {
                    reads.add(&step.operation).map_err(|error| error.in_step(index))?;
                }
            }
        }
        Ok(reads)
    }

    fn add(&mut self, operation: &Operation) -> Result<()> {
        match operation {
            Operation::Sql(sql) => self.search(&sql.statement, &sql.params)?,
            Operation::Table(name) => self.entries.extend(TableName::parse(name).map(|name| (name, false))),
            Operation::Files(source) => self.files.push(source.clone()),
            // Only SQL fragments can name tables here, and they have no parameters.
            Operation::Select(select) => self.select(select)?,
            Operation::Windowed(windowed) => self.select(&windowed.select)?,
            Operation::Pattern(pattern) => pattern.events.iter().try_for_each(|(_, test)| self.search(test, &[]))?,
            Operation::Join(join) => self.search(&join.condition, &[])?,
            Operation::WithColumns(columns) => columns.iter().try_for_each(|(_, expr)| self.search(expr, &[]))?,
            _ => {}
        }
        Ok(())
    }

    fn select(&mut self, select: &Select) -> Result<()> {
        self.search(&select.items, &[])?;
        self.search(&select.filter, &[])?;
        self.search(&select.order_by, &[])
    }

    fn search(&mut self, syntax: &impl Visit, params: &[Expr]) -> Result<()> {
        let mut search = Search { reads: self, params, ctes: Vec::new() };
        syntax.visit(&mut search).break_value().map_or(Ok(()), Err)
    }
}

/// The files of `request`, and of the streams that it reads at any remove.
pub fn reachable(request: &Request, catalog: &dyn Catalog) -> Vec<FileSource> {
    if let Body::Load(load) = request.body() {
        return load.source(catalog).into_iter().collect();
    }
    let (mut files, mut seen_files, mut seen_entries) = (Vec::new(), HashSet::new(), HashSet::new());
    let mut waiting = vec![request.clone()];
    while let Some(request) = waiting.pop() {
        let reads = request.reads();
        files.extend(reads.files.iter().filter(|&source| seen_files.insert(source.clone())).cloned());
        for (name, is_bare) in &reads.entries {
            let name = name.clone().seen_from(request.view().filter(|_| *is_bare), catalog).to_string();
            if seen_entries.insert(name.to_lowercase())
                && let Some(Entry::Stream(stream)) = catalog.entry(&name)
            {
                waiting.push(stream);
            }
        }
    }
    files
}

struct Search<'a> {
    reads: &'a mut Reads,
    params: &'a [Expr],
    ctes: Vec<CteName>,
}

/// A CTE hides a registered stream, but only once its own definition has ended.
struct CteName {
    name: String,
    definition: *const ast::Query,
    visible: bool,
}

fn ctes_of(query: &ast::Query) -> &[ast::Cte] {
    query.with.as_ref().map_or(&[], |with| &with.cte_tables)
}

impl Visitor for Search<'_> {
    type Break = Error;

    fn pre_visit_query(&mut self, query: &ast::Query) -> ControlFlow<Error> {
        self.ctes.extend(ctes_of(query).iter().rev().map(|cte| CteName {
            name: cte.alias.name.value.to_lowercase(),
            definition: &raw const *cte.query,
            visible: false,
        }));
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, query: &ast::Query) -> ControlFlow<Error> {
        self.ctes.truncate(self.ctes.len() - ctes_of(query).len());
        if let Some(cte) = self.ctes.iter_mut().rfind(|cte| std::ptr::eq(cte.definition, query)) {
            cte.visible = true;
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &ast::TableFactor) -> ControlFlow<Error> {
        let ast::TableFactor::Table { name, args, .. } = factor else { return ControlFlow::Continue(()) };
        match file_source(name, args.as_ref().map(|call| call.args.as_slice()), self.params) {
            Err(error) => return ControlFlow::Break(locate(error, name)),
            Ok(Some(source)) => self.reads.files.push(source),
            Ok(None) => {
                let is_bare = name.0.len() == 1;
                let is_cte = |table: &TableName| {
                    let name = table.name.to_lowercase();
                    is_bare && self.ctes.iter().any(|cte| cte.visible && cte.name == name)
                };
                let table = TableName::of(name).ok().filter(|table| args.is_none() && !is_cte(table));
                self.reads.entries.extend(table.map(|table| (table, is_bare)));
            }
        }
        ControlFlow::Continue(())
    }
}
