//! Statements: `EXPLAIN`, `CREATE` and `DROP`.

use dunnart_vector::{Code, Error, Field, Result};
use sqlparser::ast;

use super::Binder;
use super::relation::{Relation, suffix_duplicates};
use super::types::data_type;
use crate::parse::{Sql, locate, locate_at, names};
use crate::refuse::{invalid, refuse, take_apart, unsupported};
use crate::{DEFAULT_SCHEMA, Entry, IfExists, Statement, TableColumn, TableName, unknown_schema};

impl<'a> Binder<'a> {
    pub fn statement(&mut self, sql: &'a Sql) -> Result<Statement> {
        self.params = &sql.params;
        match &sql.statement {
            ast::Statement::Query(query) => {
                let relation = self.query(query)?;
                self.finish(relation).map(Statement::Query)
            }
            ast::Statement::Explain {
                describe_alias: ast::DescribeAlias::Explain,
                analyze,
                verbose,
                query_plan,
                estimate,
                statement,
                format,
                options,
            } => {
                let is_analyze = |option: &ast::UtilityOption| names(&option.name, "analyze") && option.arg.is_none();
                let has_others = *verbose || *query_plan || *estimate || format.is_some();
                refuse(&(has_others || !options.iter().flatten().all(is_analyze)), "EXPLAIN with options but ANALYZE")?;
                let ast::Statement::Query(query) = &**statement else {
                    return Err(unsupported("EXPLAIN of a statement"));
                };
                let relation = self.query(query)?;
                Ok(Statement::Explain { query: self.finish(relation)?, analyze: *analyze || options.is_some() })
            }
            ast::Statement::CreateTable(create) => self.create_table(create),
            ast::Statement::CreateView(create) => self.create_view(create, &sql.params),
            ast::Statement::Insert(insert) => self.insert(insert),
            ast::Statement::Drop {
                object_type,
                if_exists,
                names,
                cascade,
                restrict: _,
                purge,
                temporary: _,
                table,
            } => {
                refuse(purge, "PURGE")?;
                refuse(table, "DROP ... ON")?;
                match object_type {
                    ast::ObjectType::Schema => self.drop_schemas(names, *if_exists, *cascade),
                    // Nothing depends on a table or a view, as a view is bound afresh each time.
                    kind => self.drop(*kind, names, *if_exists),
                }
            }
            ast::Statement::CreateSchema {
                schema_name,
                or_replace,
                if_not_exists,
                with,
                options,
                default_collate_spec,
                clone,
            } => {
                let has_options =
                    with.is_some() || options.is_some() || default_collate_spec.is_some() || clone.is_some();
                refuse(&has_options, "a schema option")?;
                refuse(or_replace, "CREATE OR REPLACE SCHEMA")?;
                let ast::SchemaName::Simple(name) = schema_name else { return Err(unsupported("AUTHORIZATION")) };
                Ok(Statement::CreateSchema { name: schema(name)?, if_exists: if_exists(false, *if_not_exists)? })
            }
            ast::Statement::Set(_) => Err(unsupported("SET")
                .with_hint("settings such as `timeZone` and `memoryLimit` are options of the Context")),
            other => {
                let text = other.to_string();
                let words =
                    if ["CREATE ", "DROP ", "ALTER "].iter().any(|verb| text.starts_with(verb)) { 2 } else { 1 };
                Err(unsupported(text.split(' ').take(words).collect::<Vec<_>>().join(" ")))
            }
        }
    }

    /// Binds SQL that something else is built on.
    pub fn sql_query(&mut self, sql: &'a Sql) -> Result<Relation> {
        let ast::Statement::Query(query) = &sql.statement else {
            return Err(invalid("only a query can be read as a stream").with_hint("call `explain()` on the last step"));
        };
        self.params = &sql.params;
        self.query(query)
    }

    /// Every table lasts as long as its context, so `TEMPORARY` asks for nothing more.
    fn create_table(&mut self, create: &'a ast::CreateTable) -> Result<Statement> {
        take_apart! {
            create => ast::CreateTable {
                name, columns, query, or_replace, if_not_exists, temporary: _,
                hive_distribution, hive_formats, table_options, sqlite_table_options,
            }
            refusing constraints as "a table constraint", unlogged, external, dynamic, global, transient, volatile,
                iceberg, snapshot, file_format, location, like, clone, version, comment, on_commit, on_cluster,
                primary_key, order_by, partition_by, cluster_by, clustered_by, inherits, partition_of, for_values,
                copy_grants, enable_schema_evolution, change_tracking, data_retention_time_in_days,
                max_data_extension_time_in_days, default_ddl_collation, with_aggregation_policy, with_row_access_policy,
                with_storage_lifecycle_policy, with_tags, external_volume, with_connection, base_location, catalog,
                catalog_sync, storage_serialization_policy, target_lag, warehouse, refresh_mode, initialize,
                require_user, diststyle, distkey, sortkey, backup, multiset, fallback, with_data
        }
        refuse(&(*hive_distribution != ast::HiveDistributionStyle::NONE), "PARTITIONED BY")?;
        refuse(&hive_formats.as_ref().filter(|formats| **formats != ast::HiveFormat::default()), "STORED AS")?;
        refuse(&(*table_options != ast::CreateTableOptions::None), "a table option")?;
        refuse(&sqlite_table_options.options, "a table option")?;
        let (columns, query) = match (columns.as_slice(), query) {
            ([], None) => return Err(invalid("a table needs at least one column")),
            (definitions, None) => (table_columns(definitions)?, None),
            ([], Some(query)) => {
                let (plan, mut columns) = self.query(query)?.into_parts();
                suffix_duplicates(&mut columns, str::to_ascii_lowercase);
                let (plan, columns) = self.stored((plan, columns))?;
                let definitions =
                    columns.iter().map(|column| TableColumn { field: column.field(), not_null: false }).collect();
                (definitions, Some(self.finish(Relation::new(plan, columns))?))
            }
            (_, Some(_)) => return Err(unsupported("CREATE TABLE with both columns and AS")),
        };
        let (name, if_exists) = (TableName::of(name)?.to_string(), if_exists(*or_replace, *if_not_exists)?);
        Ok(Statement::CreateTable { name, if_exists, columns, query })
    }

    fn drop(&self, kind: ast::ObjectType, listed: &[ast::ObjectName], if_exists: bool) -> Result<Statement> {
        refuse(&!matches!(kind, ast::ObjectType::Table | ast::ObjectType::View), &format!("DROP {kind}"))?;
        let mut names = Vec::new();
        for name in listed {
            let table = TableName::of(name)?.to_string();
            let actual = match self.find_entry(&table) {
                Ok(Entry::Table(_)) => ast::ObjectType::Table,
                Ok(Entry::Stream(_)) => ast::ObjectType::View,
                Err(_) if if_exists => continue,
                Err(missing) => return Err(locate(missing, name)),
            };
            if actual != kind {
                let error = invalid(format!("{table:?} is not a {}", kind.to_string().to_lowercase()));
                return Err(locate(error.with_hint(format!("write DROP {actual} {name}")), name));
            }
            names.push(table);
        }
        Ok(Statement::Drop { names })
    }

    fn drop_schemas(&self, listed: &[ast::ObjectName], if_exists: bool, cascade: bool) -> Result<Statement> {
        let mut names = Vec::new();
        for syntax in listed {
            match schema(syntax)? {
                name if name.eq_ignore_ascii_case(DEFAULT_SCHEMA) => {
                    return Err(invalid("the schema main cannot be dropped"));
                }
                name if self.catalog.has_schema(&name) => names.push(name),
                _ if if_exists => {}
                name => return Err(locate(unknown_schema(&name), syntax)),
            }
        }
        Ok(Statement::DropSchemas { names, cascade })
    }
}

fn schema(syntax: &ast::ObjectName) -> Result<String> {
    let TableName { schema: qualifier, name } = TableName::of(syntax)?;
    // `temp.t` is a table of the default schema, so no other can have that name.
    let is_reachable = TableName::from_parts(&[&name, "t"]).is_some_and(|table| table.is_in(&name));
    if qualifier != DEFAULT_SCHEMA || !is_reachable {
        return Err(locate(invalid(format!("{syntax} cannot be the name of a schema")), syntax));
    }
    Ok(name)
}

pub fn if_exists(or_replace: bool, if_not_exists: bool) -> Result<IfExists> {
    match (or_replace, if_not_exists) {
        (false, false) => Ok(IfExists::Fail),
        (false, true) => Ok(IfExists::Keep),
        (true, false) => Ok(IfExists::Replace),
        (true, true) => Err(invalid("CREATE cannot have both OR REPLACE and IF NOT EXISTS")),
    }
}

pub fn listed_twice(name: &ast::Ident) -> Error {
    locate_at(Error::new(Code::AlreadyExists, format!("the column {:?} is listed twice", name.value)), name.span.start)
}

fn table_columns(definitions: &[ast::ColumnDef]) -> Result<Vec<TableColumn>> {
    let mut columns: Vec<TableColumn> = Vec::new();
    for ast::ColumnDef { name, data_type: ty, options } in definitions {
        if columns.iter().any(|column| names(name, &column.field.name)) {
            return Err(listed_twice(name));
        }
        let here = |error| locate_at(error, name.span.start);
        let mut not_null = false;
        for ast::ColumnOptionDef { option, name: _ } in options {
            match option {
                ast::ColumnOption::Null => {}
                ast::ColumnOption::NotNull => not_null = true,
                other => return Err(here(unsupported(format!("the column option {other}")))),
            }
        }
        columns.push(TableColumn { field: Field::new(name.value.as_str(), data_type(ty).map_err(here)?), not_null });
    }
    Ok(columns)
}
