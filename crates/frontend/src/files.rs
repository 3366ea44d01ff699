//! Finding the files and tables that a request reads, before it is bound.

use std::collections::HashSet;
use std::ops::ControlFlow;

use dunnart_expr::Expr;
use dunnart_vector::{Error, Result};
use sqlparser::ast::{self, Visit, Visitor};

use crate::api::{Operation, Select};
use crate::parse::locate;
use crate::parse::template::stream_position;
use crate::readers::file_source;
use crate::request::Body;
use crate::{Catalog, Entry, FileSource, Request, TableName};

/// What a request names directly.
#[derive(Debug, Default)]
pub struct Reads {
    files: Vec<FileSource>,
    entries: Vec<Mention>,
}

#[derive(Debug)]
struct Mention {
    parts: Vec<String>,
    /// Whether it is SQL that gives no schema.
    is_bare: bool,
    /// Whether it stands within a recursive CTE of that name, and so need not be a table.
    may_recur: bool,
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
            Operation::Table(name) => self.entries.extend(TableName::parts(name).map(|parts| Mention {
                parts,
                is_bare: false,
                may_recur: false,
            })),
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

/// What `request` reads, and the streams that it reads at any remove. Each is listed once.
#[derive(Default)]
pub struct Reached {
    pub files: Vec<FileSource>,
    /// The names that the catalog lacks.
    pub unknown: Vec<Vec<String>>,
}

pub fn reachable(request: &Request, catalog: &dyn Catalog) -> Reached {
    if let Body::Load(load) = request.body() {
        return Reached { files: load.source(catalog).into_iter().collect(), unknown: Vec::new() };
    }
    let (mut reached, mut waiting) = (Reached::default(), vec![request.clone()]);
    let (mut seen_files, mut seen_entries, mut seen_unknown) = (HashSet::new(), HashSet::new(), HashSet::new());
    while let Some(request) = waiting.pop() {
        let reads = request.reads();
        reached.files.extend(reads.files.iter().filter(|&source| seen_files.insert(source.clone())).cloned());
        for Mention { parts, is_bare, may_recur } in &reads.entries {
            let seen = |name: TableName| name.seen_from(request.view().filter(|_| *is_bare), catalog).to_string();
            match TableName::from_parts(parts).map(seen).and_then(|name| Some((catalog.entry(&name)?, name))) {
                Some((Entry::Stream(stream), name)) if seen_entries.insert(name.to_lowercase()) => waiting.push(stream),
                None if !may_recur && seen_unknown.insert(parts.clone()) => reached.unknown.push(parts.clone()),
                _ => {}
            }
        }
    }
    reached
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
    is_recursive: bool,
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
            is_recursive: query.with.as_ref().is_some_and(|with| with.recursive),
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
                let is_stream =
                    name.0.iter().filter_map(|part| part.as_ident()).any(|it| stream_position(it).is_some());
                if let Some(parts) = TableName::parts_of(name).filter(|_| args.is_none() && !is_stream) {
                    let namesakes = || self.ctes.iter().filter(|cte| is_bare && cte.name == parts[0].to_lowercase());
                    if !namesakes().any(|cte| cte.visible) {
                        let may_recur = namesakes().any(|cte| cte.is_recursive);
                        self.reads.entries.push(Mention { parts, is_bare, may_recur });
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }
}
