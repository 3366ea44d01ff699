//! The items of `FROM`: tables, streams, files, functions and subqueries.

use std::mem;
use std::sync::Arc;

use dunnart_plan::{JoinKind, Plan, Scan};
use dunnart_vector::{Error, Result, Table};
use sqlparser::ast::{self, TableFactor};

use super::Binder;
use super::lateral::Unnest;
use super::relation::{Relation, unknown_table};
use super::scope::Clause;
use crate::api::{Operation, Step};
use crate::limits::{MAX_DEPTH, too_deep};
use crate::parse::template::stream_position;
use crate::parse::{Marker, locate, simple_name};
use crate::readers::file_source;
use crate::refuse::{invalid, refuse, take_apart, unsupported};
use crate::request::Body;
use crate::write::Origin;
use crate::{Entry, FileSource, Request, TableName};

/// What a plan calls an in-memory table that has no registered name.
pub const DATASET: &str = "dataset";

impl<'a> Binder<'a> {
    pub fn from(&mut self, items: &'a [ast::TableWithJoins]) -> Result<Option<Relation>> {
        let Some((first, rest)) = items.split_first() else { return Ok(None) };
        if items.iter().map(|item| 1 + item.joins.len()).sum::<usize>() > MAX_DEPTH {
            return Err(too_deep());
        }
        let mut joined = self.joined(first)?;
        for item in rest {
            if let TableFactor::Table { name, args: Some(call), .. } = &item.relation
                && simple_name(name).ok().and_then(Marker::named) == Some(Marker::Sample)
            {
                refuse(&item.joins, "a join after USING SAMPLE")?;
                joined = self.sampled(joined, &call.args)?;
                continue;
            }
            if let Some(unnest) = Unnest::of(&item.relation).filter(|_| item.joins.is_empty()) {
                joined = self.unnested(joined, &unnest, false)?;
                continue;
            }
            let (left, right) = self.laterally(joined, |binder| binder.joined(item))?;
            let columns = left.columns.into_iter().chain(right.columns).collect();
            joined = Relation { plan: Plan::join(JoinKind::Inner, left.plan, right.plan, Vec::new()), columns };
        }
        Ok(Some(joined))
    }

    /// Binds a right side that may read the columns of `left`. As in DuckDB, it need not say `LATERAL`.
    pub fn laterally(
        &mut self,
        left: Relation,
        bind: impl FnOnce(&mut Self) -> Result<Relation>,
    ) -> Result<(Relation, Relation)> {
        let (right, frame) = self.within(left.columns, Clause::Rows("FROM"), bind)?;
        Ok((Relation { plan: left.plan, columns: frame.columns }, right))
    }

    fn joined(&mut self, item: &'a ast::TableWithJoins) -> Result<Relation> {
        let first = self.factor(&item.relation)?;
        item.joins.iter().try_fold(first, |left, join| self.join(left, join))
    }

    pub fn factor(&mut self, factor: &'a TableFactor) -> Result<Relation> {
        if let Some(unnest) = Unnest::of(factor) {
            return self.unnested(Relation::new(Plan::one_row(), []), &unnest, false);
        }
        let relation = match factor {
            TableFactor::Table {
                name,
                alias,
                args,
                with_hints,
                version,
                with_ordinality,
                partitions,
                json_path,
                sample,
                index_directives,
                inheritance,
            } => {
                refuse(version, "a version of a table")?;
                refuse(partitions, "PARTITION")?;
                refuse(&(!with_hints.is_empty() || !index_directives.is_empty()), "a table hint")?;
                refuse(json_path, "a JSON path in FROM")?;
                refuse(inheritance, "ONLY")?;
                refuse(&args.as_ref().and_then(|call| call.settings.as_ref()), "SETTINGS")?;
                let args = args.as_ref().map(|call| call.args.as_slice());
                let rows = self.named_factor(name, args, *with_ordinality, alias.as_ref());
                self.table_sample(rows.map_err(|error| locate(error, name))?, sample.as_ref())?
            }
            TableFactor::Function { name, args, with_ordinality, alias, lateral: _ } => {
                let call = self.table_function(
                    &simple_name(name)?.value.to_lowercase(),
                    args,
                    *with_ordinality,
                    alias.as_ref(),
                );
                call.map_err(|error| locate(error, name))?
            }
            TableFactor::Derived { subquery, alias, sample, lateral: _ } => {
                let rows = aliased(self.query(subquery)?, alias.as_ref(), "unnamed_subquery")?;
                self.table_sample(rows, sample.as_ref())?
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let joined = self.nested(|binder| binder.joined(table_with_joins))?;
                if alias.is_some() { aliased(joined, alias.as_ref(), "")? } else { joined }
            }
            // Respelling has put all of the clause into the subquery.
            TableFactor::Pivot { table, value_source: ast::PivotValueSource::Subquery(clause), alias, .. } => {
                let select = clause.body.as_select().ok_or_else(|| unsupported("this form of PIVOT"))?;
                let input = self.nested(|binder| binder.factor(table))?;
                aliased(self.pivot(input, select, None)?, alias.as_ref(), "unnamed_subquery")?
            }
            TableFactor::Unpivot { table, value, name, columns, null_inclusion, alias } => {
                let input = self.nested(|binder| binder.factor(table))?;
                let keep_nulls = *null_inclusion == Some(ast::NullInclusion::IncludeNulls);
                let rows = self.unpivot_clause(input, (value, name), columns, keep_nulls)?;
                aliased(rows, alias.as_ref(), "unnamed_subquery")?
            }
            _ => return Err(locate(unsupported(format!("{factor} in FROM")), factor)),
        };
        Ok(relation)
    }

    fn named_factor(
        &mut self,
        name: &'a ast::ObjectName,
        args: Option<&'a [ast::FunctionArg]>,
        with_ordinality: bool,
        alias: Option<&ast::TableAlias>,
    ) -> Result<Relation> {
        let parts = TableName::parts_of(name).filter(|_| args.is_none() && !with_ordinality).unwrap_or_default();
        let is_cte =
            matches!(&parts[..], [only] if self.cte_names().any(|cte| cte.to_lowercase() == only.to_lowercase()));
        if let Some(last) = parts.last().filter(|_| !is_cte)
            && let Some(remote) = self.looked_up(&parts)?
        {
            let mut relation = aliased(remote, alias, last)?;
            let schema = parts.iter().nth_back(1).filter(|_| alias.is_none()).map(|schema| schema.as_str().into());
            relation.columns.iter_mut().for_each(|named| named.schema.clone_from(&schema));
            return Ok(relation);
        }
        let mut table = TableName::of(name)?;
        if let Some(source) = file_source(name, args, self.params)? {
            refuse(&with_ordinality, "a file WITH ORDINALITY")?;
            let path = dunnart_vector::shown_path(&table.name);
            let file = path.rsplit(['/', '\\']).next().unwrap_or_default();
            return aliased(self.files(&source)?, alias, file.split('.').next().unwrap_or_default());
        }
        if let Some(args) = args {
            return self.table_function(&simple_name(name)?.value.to_lowercase(), args, with_ordinality, alias);
        }
        refuse(&with_ordinality, "a table WITH ORDINALITY")?;
        if let [ast::ObjectNamePart::Identifier(ident)] = &name.0[..] {
            let local = match stream_position(ident).and_then(|position| self.streams.get(position).cloned()) {
                Some(stream) => Some(self.read(&stream)?),
                None => self.read_cte(ident)?,
            };
            if let Some(relation) = local {
                return aliased(relation, alias, &table.name);
            }
            table = table.seen_from(self.view, self.catalog);
        }
        let mut relation = aliased(self.entry(&table)?, alias, &table.name)?;
        let schema: Option<Arc<str>> = alias.is_none().then(|| table.schema.into());
        relation.columns.iter_mut().for_each(|named| named.schema.clone_from(&schema));
        Ok(relation)
    }

    pub fn files(&mut self, source: &FileSource) -> Result<Relation> {
        if let Some(target) = self.state.target.as_ref().filter(|target| target.remote) {
            return Err(target.dialect.not_there(&source.name()));
        }
        let relation = self.scan(&source.name(), self.catalog.file(source)?)?;
        Ok(self.noting(relation, || Origin::Files(source.clone())))
    }

    pub fn scan(&mut self, name: &str, table: Arc<dyn Table>) -> Result<Relation> {
        self.state.meter.charge(table.fields().len())?;
        let named: Vec<_> =
            table.fields().iter().map(|field| self.column(field.name.clone(), field.ty.clone())).collect();
        let columns = named.iter().cloned().zip(0..).collect();
        Ok(Relation::new(Plan::Scan(Scan { name: name.into(), table, columns, predicate: Vec::new() }), named))
    }

    pub fn find_entry(&self, name: &str) -> Result<Entry> {
        self.catalog.entry(name).ok_or_else(|| {
            let entries = self.catalog.names();
            let error =
                unknown_table(&ast::Ident::new(name), self.cte_names().chain(entries.iter().map(String::as_str)));
            let is_namesake =
                |other: &&String| other.rsplit('.').next().is_some_and(|own| own.eq_ignore_ascii_case(name));
            entries
                .iter()
                .find(is_namesake)
                .into_iter()
                .fold(error, |error, other| error.with_hint(format!("did you mean {other}?")))
        })
    }

    /// Reads what the catalog holds under `name`.
    pub fn entry(&mut self, name: &TableName) -> Result<Relation> {
        let text = name.to_string();
        let (relation, is_source) = match self.find_entry(&text)? {
            Entry::Table(table) => (self.scan(&text, table)?, true),
            Entry::Stream(stream) => {
                let is_source = matches!(stream.body(), Body::Steps(steps)
                    if matches!(steps[..], [Step { operation: Operation::Files(_) | Operation::Dataset(_), .. }]));
                (self.stream(&text, &stream)?, is_source)
            }
        };
        Ok(if is_source { self.noting(relation, || Origin::Local(name.written_parts())) } else { relation })
    }

    pub fn stream(&mut self, name: &str, stream: &Request) -> Result<Relation> {
        let key = name.to_lowercase();
        if let Some(slot) = self.state.bound_streams.get(&key).cloned() {
            return self.read(&slot);
        }
        if self.state.open_streams.contains(&key) {
            return Err(invalid(format!("{name:?} is defined in terms of itself"))
                .with_hint("give the new stream a name of its own, or `compute()` it first"));
        }
        self.state.open_streams.push(key.clone());
        let mut binder = Binder { view: stream.view(), ..Binder::new(self.catalog, self.state) };
        let relation = match stream.body() {
            Body::Sql(sql) => binder.sql_query(sql),
            Body::Steps(steps) => binder.steps(steps),
            Body::Unload(..) | Body::Load(_) => Err(Error::internal("COPY was registered as a stream")),
        };
        let mut relation = relation.map_err(|error| within_stream(&error, name, self.state.open_streams.last()))?;
        self.state.open_streams.pop();
        if let Plan::Scan(scan) = &mut relation.plan
            && *scan.name == *DATASET
        {
            scan.name = name.into();
        }
        let (relation, slot) = self.share(relation, false)?;
        self.state.bound_streams.extend(slot.map(|slot| (key, slot)));
        Ok(relation)
    }
}

/// The position and step of an error in a stream mean nothing in the request that reads it. The message names the
/// stream at `fault`, which is the innermost.
fn within_stream(error: &Error, name: &str, fault: Option<&String>) -> Error {
    let is_at_fault = fault == Some(&name.to_lowercase());
    let message = if is_at_fault { format!("in {name:?}: {}", error.message) } else { error.message.clone() };
    let outer = error.reworded(message);
    error.file.iter().fold(error.cause.iter().cloned().fold(outer, Error::with_cause), Error::in_file)
}

fn aliased(mut relation: Relation, alias: Option<&ast::TableAlias>, default: &str) -> Result<Relation> {
    let Some(alias) = alias else { return Ok(relation.into_table(Some(default))) };
    relation.columns.retain(|named| !named.hidden);
    Ok(with_column_names(relation, alias)?.into_table(Some(&alias.name.value)))
}

/// If the function `gives_values` rather than rows, its alias names their column too, as in `range(3) AS i`.
pub fn aliased_function(
    relation: Relation,
    alias: Option<&ast::TableAlias>,
    name: &str,
    gives_values: bool,
) -> Result<Relation> {
    let mut relation = aliased(relation, alias, name)?;
    if let Some(alias) = alias.filter(|alias| gives_values && alias.columns.is_empty()) {
        let first = &mut relation.columns[0];
        first.synonym = Some(mem::replace(&mut first.column.name, alias.name.value.as_str().into()));
    }
    Ok(relation)
}

/// Applies the list in `AS t(a, b)`, which may leave out the last columns.
pub fn with_column_names(mut relation: Relation, alias: &ast::TableAlias) -> Result<Relation> {
    take_apart!(alias => ast::TableAlias { name, columns, explicit: _ } refusing at);
    if columns.len() > relation.columns.len() {
        let counts = format!("{} columns, but {} names are given", relation.columns.len(), columns.len());
        return Err(locate(invalid(format!("{:?} has {counts}", name.value)), alias));
    }
    for (named, definition) in relation.columns.iter_mut().zip(columns) {
        take_apart!(definition => ast::TableAliasColumnDef { name } refusing data_type as "a type in an alias");
        named.column.name = name.value.as_str().into();
    }
    Ok(relation)
}
