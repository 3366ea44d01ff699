//! `CREATE VIEW`.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_vector::Result;
use sqlparser::ast;

use super::Binder;
use super::statement::if_exists;
use crate::parse::Sql;
use crate::refuse::{refuse, take_apart};
use crate::request::Body;
use crate::{DEFAULT_SCHEMA, Request, Statement, TableName};

impl Binder<'_> {
    pub fn create_view(&mut self, create: &ast::CreateView, values: &Arc<[Expr]>) -> Result<Statement> {
        take_apart! {
            create => ast::CreateView {
                name, columns, query, or_replace, if_not_exists, options, temporary: _, name_before_not_exists: _,
            }
            refusing or_alter, materialized as "MATERIALIZED VIEW", secure, cluster_by, comment, with_no_schema_binding,
                copy_grants, to, params as "a view parameter"
        }
        refuse(&(*options != ast::CreateTableOptions::None), "a view option")?;
        let view = TableName::of(name)?;
        let mut query = query.clone();
        self.qualify_neighbours(&mut query, &view);
        let query =
            if columns.is_empty() { query } else { with_column_list(&query, &ast::Ident::new(&view.name), columns)? };
        let sql = Sql { statement: ast::Statement::Query(query), params: Arc::clone(values) };
        let stream = Request::new(Body::Sql(Box::new(sql)))?;
        // Binding it now shows its errors at once, and refuses a view that would read itself.
        self.stream(&view.to_string(), &stream)?;
        Ok(Statement::CreateView { name: view.to_string(), if_exists: if_exists(*or_replace, *if_not_exists)?, stream })
    }

    /// Within a view, a bare name means a table of the view's own schema before one of the default schema.
    fn qualify_neighbours(&self, query: &mut ast::Query, view: &TableName) {
        struct CteNames(HashSet<String>);
        impl ast::Visitor for CteNames {
            type Break = ();

            fn pre_visit_query(&mut self, query: &ast::Query) -> ControlFlow<()> {
                let ctes = query.with.iter().flat_map(|with| &with.cte_tables);
                self.0.extend(ctes.map(|cte| cte.alias.name.value.to_lowercase()));
                ControlFlow::Continue(())
            }
        }
        let mut own = CteNames(HashSet::from([view.name.to_lowercase()]));
        let _ = ast::Visit::visit(query, &mut own);
        let _: ControlFlow<()> = ast::visit_relations_mut(query, |table| {
            if let [ast::ObjectNamePart::Identifier(name)] = &table.0[..]
                && !view.is_in(DEFAULT_SCHEMA)
                && !own.0.contains(&name.value.to_lowercase())
                && self.catalog.entry(&TableName { name: name.value.clone(), ..view.clone() }.to_string()).is_some()
            {
                table.0.insert(0, ast::ObjectNamePart::Identifier(ast::Ident::with_span(name.span, &view.schema)));
            }
            ControlFlow::Continue(())
        });
    }
}

/// `SELECT * FROM (query) AS name(columns)`.
fn with_column_list(query: &ast::Query, name: &ast::Ident, columns: &[ast::ViewColumnDef]) -> Result<Box<ast::Query>> {
    let column = |definition: &ast::ViewColumnDef| {
        take_apart!(definition => ast::ViewColumnDef { name, data_type } refusing options);
        Ok(ast::TableAliasColumnDef { name: name.clone(), data_type: data_type.clone() })
    };
    let columns = columns.iter().map(column).collect::<Result<_>>()?;
    let alias = Some(ast::TableAlias { explicit: true, name: name.clone(), columns, at: None });
    let relation = ast::TableFactor::Derived { lateral: false, subquery: Box::new(query.clone()), alias, sample: None };
    let mut wrapper = crate::parse::query("SELECT *")?;
    if let ast::SetExpr::Select(select) = &mut *wrapper.body {
        select.from.push(ast::TableWithJoins { relation, joins: Vec::new() });
    }
    Ok(wrapper)
}
