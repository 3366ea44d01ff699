//! `CREATE VIEW`.

use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_vector::Result;
use sqlparser::ast;

use super::Binder;
use super::statement::if_exists;
use crate::parse::Sql;
use crate::refuse::{refuse, take_apart};
use crate::request::Body;
use crate::{Request, Statement, TableName};

impl Binder<'_> {
    pub fn create_view(&mut self, create: &ast::CreateView, values: &Arc<[Expr]>) -> Result<Statement> {
        let (view, stream) = view_of(create, values)?;
        // Binding it now shows its errors at once, and refuses a view that would read itself.
        self.stream(&view.to_string(), &stream)?;
        let if_exists = if_exists(create.or_replace, create.if_not_exists)?;
        Ok(Statement::CreateView { name: view.to_string(), if_exists, stream })
    }
}

impl Request {
    /// The query of the view that it creates, if it is such a statement.
    pub fn view_query(&self) -> Option<Self> {
        let Body::Sql(sql) = self.body() else { return None };
        let ast::Statement::CreateView(create) = &sql.statement else { return None };
        view_of(create, &sql.params).ok().map(|(_, stream)| stream)
    }
}

fn view_of(create: &ast::CreateView, values: &Arc<[Expr]>) -> Result<(TableName, Request)> {
    take_apart! {
        create => ast::CreateView {
            name, columns, query, options, or_replace: _, if_not_exists: _, temporary: _,
            name_before_not_exists: _,
        }
        refusing or_alter, materialized as "MATERIALIZED VIEW", secure, cluster_by, comment, with_no_schema_binding,
            copy_grants, to, params as "a view parameter"
    }
    refuse(&(*options != ast::CreateTableOptions::None), "a view option")?;
    let view = TableName::of(name)?;
    let query = if columns.is_empty() {
        query.clone()
    } else {
        with_column_list(query, &ast::Ident::new(&view.name), columns)?
    };
    let sql = Sql { statement: ast::Statement::Query(query), params: Arc::clone(values) };
    let stream = Request::of_view(Body::Sql(Box::new(sql)), Some(view.clone()))?;
    Ok((view, stream))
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
