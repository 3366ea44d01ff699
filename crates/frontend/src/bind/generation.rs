//! Generators and `unnest` in a select list. They explode the rows that are left after grouping and `HAVING`.

use std::mem;

use dunnart_expr::Expr;
use dunnart_plan::Plan;
use dunnart_vector::{Code, DataType, Error, Result, Value};
use sqlparser::ast;

use super::Binder;
use super::attachment::{Attachment, attach};
use super::block::{Item, Source};
use super::generator::{Explosion, Generator};
use super::scope::Clause;
use crate::limits::MAX_UNNESTS;
use crate::parse::{locate, names, plain_arguments};
use crate::refuse::{invalid, unsupported};

/// What one select list explodes: a generator, or any number of `unnest`s side by side.
#[derive(Default)]
pub struct Generation {
    /// What the lists need joined to their input.
    pub attachments: Vec<Attachment>,
    pub explosions: Vec<Explosion>,
    has_generator: bool,
}

impl Generation {
    pub fn lists(&self) -> impl Iterator<Item = &Expr> {
        self.explosions.iter().map(|explosion| &explosion.list)
    }

    pub fn is_read_by(&self, expr: &Expr) -> bool {
        !self.explosions.is_empty() && expr.columns().any(|id| self.explosions.iter().any(|known| known.gives(id)))
    }
}

pub fn too_early(place: &str) -> Error {
    invalid(format!("exploded elements cannot be used in {place}"))
        .with_hint("explode the list in an earlier step, in a subquery or in FROM")
}

pub fn misplaced(generator: &str) -> Error {
    invalid(format!("{generator} takes one list, and can only be a whole item of a select list"))
        .with_hint("select it under a name first, and use that name in the next step")
}

fn several() -> Error {
    invalid("a select list with a generator can hold neither another nor unnest").with_hint("select them in turn")
}

impl<'a> Binder<'a> {
    /// Makes `items` those of the frame, with a generator among them written out as its columns.
    pub fn set_items(&mut self, items: Vec<Item<'a>>) -> Result<()> {
        for item in items {
            match item.source {
                Source::Generator { generator, list, ref aliases } => {
                    self.generated_items(generator, list, aliases).map_err(|error| locate(error, list))?;
                }
                _ => self.frame().add_item(item),
            }
            self.frame().aliases_in_sight = self.frame().items.len();
        }
        Ok(())
    }

    fn generated_items(&mut self, generator: Generator, list: &'a ast::Expr, aliases: &[&str]) -> Result<()> {
        let list = self.exploded_list(list)?;
        let (explosion, outputs) = self.generate(generator, list, aliases)?;
        let frame = self.frame();
        if !frame.generation.explosions.is_empty() {
            return Err(several());
        }
        frame.generation.explosions.push(explosion);
        frame.generation.has_generator = true;
        let item = |(name, expr)| Item { name, aliased: true, source: Source::Bound(expr) };
        outputs.into_iter().for_each(|output| frame.add_item(item(output)));
        Ok(())
    }

    /// Unlike a generator, it may be part of an expression.
    pub fn unnest(&mut self, args: &'a [ast::FunctionArg]) -> Result<Expr> {
        let (list, is_recursive) = match args {
            [list @ .., ast::FunctionArg::Named { name, arg: ast::FunctionArgExpr::Expr(flag), .. }]
                if names(name, "recursive") =>
            {
                let flag = self.constant(flag, "an option of unnest")?.cast(&DataType::Boolean)?;
                (list, flag.evaluate_constant()? == Value::Bool(true))
            }
            list => (list, false),
        };
        let [list] = plain_arguments(list)?[..] else { return Err(unsupported("unnest of anything but one list")) };
        if let Some(place) = self.frame().clause.before_output() {
            return Err(too_early(place));
        }
        let mut list = self.exploded_list(list)?;
        while is_recursive && let Some(element) = list.ty.element() {
            match element {
                DataType::List(_) => list = Expr::call("flatten", vec![list])?,
                DataType::Struct(_) => {
                    return Err(unsupported("a recursive unnest of structs").with_hint("write inline(list)"));
                }
                _ => break,
            }
        }
        let generation = &self.frame().generation;
        if generation.has_generator {
            return Err(several());
        }
        if let Some(known) = generation.explosions.iter().find(|known| known.list == list && !list.is_volatile()) {
            return Ok(known.element.expr());
        }
        if generation.explosions.len() == MAX_UNNESTS {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("a select list may unnest at most {MAX_UNNESTS} lists"),
            ));
        }
        let explosion = self.explosion("unnest", list, false)?;
        let element = explosion.element.expr();
        self.frame().generation.explosions.push(explosion);
        Ok(element)
    }

    fn exploded_list(&mut self, syntax: &'a ast::Expr) -> Result<Expr> {
        let others = mem::take(&mut self.frame().attachments);
        let list = self.in_clause(Clause::Exploded, |binder| binder.expr(syntax))?;
        let frame = self.frame();
        frame.generation.attachments.extend(mem::replace(&mut frame.attachments, others));
        Ok(list)
    }

    /// Several lists advance together, and the shorter ones are padded with nulls.
    pub fn exploded(&mut self, input: Plan, Generation { attachments, explosions, .. }: Generation) -> Result<Plan> {
        let input = attach(input, attachments);
        if explosions.len() <= 1 {
            return Ok(explosions.into_iter().fold(input, |input, explosion| explosion.over(input)));
        }
        let (lists, elements): (Vec<_>, Vec<_>) = explosions.into_iter().map(|one| (one.list, one.element)).unzip();
        let zipped = self.explosion("zipped", Expr::call("list_zip", lists)?, false)?;
        let fields = zipped.fields()?.into_iter().map(|(_, field)| field);
        Ok(zipped.over(input).extend(elements.into_iter().zip(fields).collect()))
    }
}
