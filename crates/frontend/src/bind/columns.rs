//! `COLUMNS(...)`, which repeats the expression around it for each column that it matches.

use std::ops::ControlFlow;
use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_vector::{Code, DataType, Error, Result, Value};
use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, Visit, Visitor};

use super::Binder;
use super::block::{Item, Source, Variation};
use super::lambda::as_lambda;
use super::relation::{Named, require};
use super::scope::Clause;
use super::star::{adjusted, members, of_tables};
use crate::literal;
use crate::parse::called;
use crate::refuse::{invalid, unsupported};

/// The columns that one `COLUMNS` matches.
pub struct Matches {
    pub columns: Vec<(Arc<str>, Expr)>,
    /// The regular expression that chose them, if one did.
    pattern: Option<Expr>,
}

impl Matches {
    /// In an alias, `\0` stands for the name of the column, and `\1` to `\9` for the groups of the pattern.
    pub fn renamed(&self, name: &str, alias: &str) -> Result<Arc<str>> {
        let mut renamed = alias.replace("\\0", name);
        for (group, pattern) in (1..=9).zip(self.pattern.iter().cycle()) {
            let reference = format!("\\{group}");
            if alias.contains(&reference) {
                let args = vec![literal::text(name), pattern.clone(), literal::integer(group)];
                let matched = Expr::call("regexp_extract", args)?.evaluate_constant()?;
                renamed = renamed.replace(&reference, matched.as_text().unwrap_or_default());
            }
        }
        Ok(renamed.into())
    }
}

/// The argument of the `COLUMNS` in `syntax`, if it has one outside its subqueries.
pub fn selector(syntax: &ast::Expr) -> Result<Option<FunctionArgExpr>> {
    let mut search = Search::default();
    syntax.visit(&mut search).break_value().map_or(Ok(search.found), Err)
}

#[derive(Default)]
struct Search {
    open_queries: usize,
    found: Option<FunctionArgExpr>,
}

impl Visitor for Search {
    type Break = Error;

    fn pre_visit_query(&mut self, _: &ast::Query) -> ControlFlow<Error> {
        self.open_queries += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &ast::Query) -> ControlFlow<Error> {
        self.open_queries -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &ast::Expr) -> ControlFlow<Error> {
        let is_own_call = self.open_queries == 0 && matches!(expr, ast::Expr::Function(_));
        let Some((_, args)) = is_own_call.then(|| called(expr)).flatten().filter(|(name, _)| name == "columns") else {
            return ControlFlow::Continue(());
        };
        match args {
            [FunctionArg::Unnamed(arg)] if self.found.get_or_insert_with(|| arg.clone()) == arg => {
                ControlFlow::Continue(())
            }
            [FunctionArg::Unnamed(_)] => {
                ControlFlow::Break(invalid("one expression cannot have two COLUMNS that differ"))
            }
            _ => ControlFlow::Break(misuse()),
        }
    }
}

fn misuse() -> Error {
    invalid("COLUMNS takes *, a regular expression, a list of names or a lambda")
}

impl Binder<'_> {
    pub fn matches(&mut self, selector: &FunctionArgExpr, input: &[Named]) -> Result<Matches> {
        self.state.meter.charge(input.len())?;
        let (all, mut pattern) = (Item::all(input), None);
        let items = match selector {
            FunctionArgExpr::Wildcard => all,
            FunctionArgExpr::WildcardWithOptions(options) => {
                adjusted(of_tables(input.iter().filter(|named| !named.hidden)), options)?
            }
            FunctionArgExpr::QualifiedWildcard(table) => {
                members(table, input)?.into_iter().map(|(_, item)| item).collect()
            }
            FunctionArgExpr::Expr(syntax) => {
                // The syntax is a copy, which does not live as long as this binder does.
                let mut binder = Binder { params: self.params, ..Binder::new(self.catalog, self.state) };
                binder.chosen(syntax, input, &mut pattern)?
            }
        };
        if items.is_empty() {
            return Err(Error::new(Code::UnknownColumn, format!("no column matches COLUMNS({selector})")));
        }
        let bound = |item: Item| match item.source {
            Source::Bound(expr) => Ok((item.name, expr)),
            _ => Err(unsupported("REPLACE within COLUMNS")),
        };
        Ok(Matches { columns: items.into_iter().map(bound).collect::<Result<_>>()?, pattern })
    }
}

impl<'a> Binder<'a> {
    /// If `syntax` has a `COLUMNS`, runs `bind` for each column of the input that it matches.
    pub fn for_each_match<T>(
        &mut self,
        syntax: &ast::Expr,
        mut bind: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Option<Vec<T>>> {
        let Some(selector) = selector(syntax)? else { return Ok(None) };
        let (columns, mut bound) = (self.frame().columns.clone(), Vec::new());
        for (_, column) in self.matches(&selector, &columns)?.columns {
            self.frame().variation = Some(Variation::Column(column));
            bound.push(bind(self)?);
        }
        self.frame().variation = None;
        Ok(Some(bound))
    }

    fn chosen(&mut self, syntax: &'a ast::Expr, input: &[Named], pattern: &mut Option<Expr>) -> Result<Vec<Item<'a>>> {
        let lambda = as_lambda(syntax).filter(|lambda| lambda.params.len() == 1);
        let clause = Clause::Rows("COLUMNS");
        if lambda.is_none() {
            let (given, _) = self.within(Vec::new(), clause, |binder| binder.expr(syntax))?;
            match given.as_literal() {
                Some(Value::List(names)) => {
                    let position =
                        |name: &Value| require(input, None, &ast::Ident::new(name.as_text().ok_or_else(misuse)?));
                    let mut positions = names.iter().map(position).collect::<Result<Vec<_>>>()?;
                    positions.sort_unstable();
                    positions.dedup();
                    return Ok(positions.into_iter().map(|at| Item::passing(&input[at].column)).collect());
                }
                Some(_) if given.ty == DataType::Text => *pattern = Some(given),
                _ => return Err(misuse()),
            }
        }
        let mut chosen = Vec::new();
        for item in Item::all(input) {
            let name = literal::text(&item.name);
            let test = match lambda {
                Some(lambda) => self.within(Vec::new(), clause, |binder| binder.lambda_body(lambda, &[name]))?.0,
                None => Expr::call("regexp_matches", [name].into_iter().chain(pattern.clone()).collect())?,
            };
            if test.cast(&DataType::Boolean)?.evaluate_constant()? == Value::Bool(true) {
                chosen.push(item);
            }
        }
        Ok(chosen)
    }
}
