//! `unnest` in `FROM`, and `LATERAL VIEW`. Both explode the rows to their left, with no join.

use std::mem;

use dunnart_expr::Expr;
use dunnart_plan::Plan;
use dunnart_vector::Result;
use sqlparser::ast::{self, TableFactor};

use super::Binder;
use super::attachment::attach;
use super::from::aliased_function;
use super::generator::{Explosion, Generator};
use super::relation::Relation;
use super::scope::Clause;
use crate::literal;
use crate::parse::{is_exact, locate, names, plain_arguments, simple_name};
use crate::refuse::{invalid, unsupported};

/// `unnest(list) WITH ORDINALITY AS alias`.
pub struct Unnest<'a> {
    args: &'a [ast::FunctionArg],
    with_ordinality: bool,
    alias: Option<&'a ast::TableAlias>,
}

impl<'a> Unnest<'a> {
    pub fn of(factor: &'a TableFactor) -> Option<Self> {
        let (name, args, with_ordinality, alias) =
            match factor {
                TableFactor::Function { name, args, with_ordinality, alias, lateral: _ } => {
                    (name, args, with_ordinality, alias)
                }
                TableFactor::Table {
                    name, args: Some(call), with_ordinality, alias, sample: None, with_hints, ..
                } if call.settings.is_none() && with_hints.is_empty() => (name, &call.args, with_ordinality, alias),
                _ => return None,
            };
        let unnest = Self { args, with_ordinality: *with_ordinality, alias: alias.as_ref() };
        names(simple_name(name).ok()?, "unnest").then_some(unnest)
    }
}

impl<'a> Binder<'a> {
    /// With `outer`, a row whose list is null or empty is kept.
    pub fn unnested(&mut self, mut left: Relation, unnest: &Unnest<'a>, outer: bool) -> Result<Relation> {
        let [syntax] = plain_arguments(unnest.args)?[..] else {
            return Err(invalid("unnest in FROM takes one list").with_hint("several can be unnested in a select list"));
        };
        let (plan, list) = self.list_of(&mut left, syntax)?;
        let explosion = self.explosion("unnest", list, outer).map_err(|error| locate(error, syntax))?;
        let elements = self.elements(plan, explosion, "unnest", unnest.with_ordinality)?;
        Ok(left.followed_by(aliased_function(elements, unnest.alias, "unnest", true)?))
    }

    /// Names only the elements, and perhaps their positions from one.
    pub fn elements(
        &mut self,
        input: Plan,
        mut explosion: Explosion,
        name: &str,
        with_ordinality: bool,
    ) -> Result<Relation> {
        let mut outputs = vec![(name.into(), explosion.element.expr())];
        if with_ordinality {
            let position = self.position(&mut explosion);
            outputs.push(("ordinality".into(), Expr::call("+", vec![position, literal::integer(1)])?));
        }
        let (plan, columns) = self.extended(explosion.over(input), outputs);
        Ok(Relation::new(plan, columns))
    }

    pub fn lateral_view(&mut self, mut left: Relation, view: &'a ast::LateralView) -> Result<Relation> {
        let ast::LateralView { lateral_view: call, lateral_view_name: table, lateral_col_alias: aliases, outer } = view;
        let Some((mut generator, syntax)) = Generator::called(call) else {
            let error = unsupported(format!("LATERAL VIEW {call}"));
            return Err(locate(error.with_hint("it takes explode, posexplode or inline, of one list"), call));
        };
        generator.outer |= outer;
        let (plan, list) = self.list_of(&mut left, syntax)?;
        let aliases: Vec<&str> =
            aliases.iter().filter(|alias| !is_exact(alias)).map(|alias| alias.value.as_str()).collect();
        let (explosion, outputs) = self.generate(generator, list, &aliases).map_err(|error| locate(error, call))?;
        let (plan, columns) = self.extended(explosion.over(plan), outputs);
        Ok(left.followed_by(Relation::new(plan, columns).into_table(Some(&simple_name(table)?.value))))
    }

    /// Takes the plan of `left`, and gives it back with what the list needs joined to it.
    fn list_of(&mut self, left: &mut Relation, syntax: &'a ast::Expr) -> Result<(Plan, Expr)> {
        let columns = mem::take(&mut left.columns);
        let (list, frame) = self.within(columns, Clause::Rows("FROM"), |binder| binder.expr(syntax))?;
        left.columns = frame.columns;
        Ok((attach(mem::replace(&mut left.plan, Plan::one_row()), frame.attachments), list))
    }
}

impl Relation {
    /// Puts its names before those of `right`, whose plan gives both.
    fn followed_by(mut self, right: Relation) -> Relation {
        self.columns.extend(right.columns);
        Relation { plan: right.plan, columns: self.columns }
    }
}
