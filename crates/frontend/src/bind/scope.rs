//! What the names in an expression can refer to.

use std::mem;

use dunnart_expr::{ColumnId, Expr};
use dunnart_vector::{Error, Result};
use sqlparser::ast::{self, Ident};

use super::Binder;
use super::aggregate::Aggregates;
use super::attachment::Attachment;
use super::block::{Item, Source, Variation};
use super::generation::{Generation, too_early};
use super::grouping_sets::Sets;
use super::lambda::Parameter;
use super::name_index::NameIndex;
use super::places::Places;
use super::relation::{Finder, Named, unknown_column, unknown_table};
use super::window::Windows;
use crate::parse::{is_exact, names};
use crate::refuse::invalid;

/// One query, while its expressions are bound.
#[derive(Default)]
pub struct Frame<'a> {
    /// The columns of its input.
    pub columns: Vec<Named>,
    pub finder: Finder,
    pub items: Vec<Item<'a>>,
    pub items_by_name: NameIndex,
    /// How many of `items` the expression at hand may name by their aliases.
    pub aliases_in_sight: usize,
    pub clause: Clause,
    /// What the clause at hand needs joined to its input.
    pub attachments: Vec<Attachment>,
    /// What group keys and the arguments of aggregates need joined to theirs.
    pub before_grouping: Vec<Attachment>,
    pub keys: Places,
    pub sets: Option<Sets>,
    pub aggregates: Aggregates,
    pub windows: Windows<'a>,
    /// That of the item at hand.
    pub variation: Option<Variation>,
    pub generation: Generation,
    /// Those of the lambdas around the expression at hand, outermost first.
    pub parameters: Vec<Parameter<'a>>,
    /// Each use of one of its columns by a query within it.
    pub reads: Vec<ColumnId>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Clause {
    /// The select list, or `ORDER BY`.
    #[default]
    Output,
    Having,
    /// The arguments or the keys of a window function.
    Window,
    Qualify,
    /// The list that a select list explodes.
    Exploded,
    /// A place that sees single rows, and so holds no aggregate.
    Rows(&'static str),
}

impl Clause {
    /// What to call it, if it is evaluated before the select list explodes its lists.
    pub fn before_output(self) -> Option<&'static str> {
        match self {
            Self::Output => None,
            Self::Having => Some("HAVING"),
            Self::Exploded => Some("the argument of unnest"),
            Self::Window => Some("a window function"),
            Self::Qualify => Some("QUALIFY"),
            Self::Rows(place) => Some(place),
        }
    }

    /// What to call it, if it is evaluated before window functions are.
    pub fn before_windows(self) -> Option<&'static str> {
        self.before_output().filter(|_| !matches!(self, Self::Qualify | Self::Exploded))
    }
}

impl<'a> Frame<'a> {
    pub fn add_item(&mut self, item: Item<'a>) {
        self.items_by_name.add(&item.name, self.items.len());
        self.items.push(item);
    }

    /// The positions of the items that `name` names, in order.
    pub fn items_called(&self, name: &Ident) -> impl DoubleEndedIterator<Item = usize> {
        self.items_by_name.alike(name).filter(|&index| names(name, &self.items[index].name))
    }

    /// How many attachments its expressions have needed, wherever they go.
    pub fn attached(&self) -> usize {
        [&self.attachments, &self.before_grouping, &self.windows.attachments, &self.generation.attachments]
            .map(Vec::len)
            .iter()
            .sum()
    }

    pub fn has_column(&self, id: ColumnId) -> bool {
        self.finder.has(&self.columns, id)
    }

    /// The item that `name` is the alias of. The API has no such references.
    pub fn aliased(&self, name: &Ident) -> Option<usize> {
        let in_sight = if is_exact(name) { 0 } else { self.aliases_in_sight };
        self.items_called(name).rfind(|&index| index < in_sight && self.items[index].aliased)
    }
}

impl<'a> Binder<'a> {
    pub fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("expressions are bound within a frame")
    }

    /// Runs `bind` in a frame over `columns`, and gives the frame back with the result.
    pub fn within<T>(
        &mut self,
        columns: Vec<Named>,
        clause: Clause,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Frame<'a>)> {
        self.frames.push(Frame { columns, clause, ..Frame::default() });
        let bound = bind(self)?;
        Ok((bound, self.frames.pop().unwrap_or_default()))
    }

    /// Runs `bind` as if only the outermost `frames` were open.
    pub fn within_outer<T>(&mut self, frames: usize, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let inner = self.frames.split_off(frames);
        let bound = bind(self)?;
        self.frames.extend(inner);
        Ok(bound)
    }

    /// Runs `bind`, and tells whether it read a column of a frame that is open now.
    pub fn noting_outer_reads<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, bool)> {
        let outer_reads = |binder: &Self| binder.frames.iter().map(|frame| frame.reads.len()).sum::<usize>();
        let before = outer_reads(self);
        Ok((bind(self)?, outer_reads(self) != before))
    }

    pub fn in_clause<T>(&mut self, clause: Clause, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = mem::replace(&mut self.frame().clause, clause);
        let bound = bind(self)?;
        self.frame().clause = before;
        Ok(bound)
    }

    /// Whether `id` belongs to an open frame. Such a column needs a new id to pass through a node of an inner query.
    pub fn is_outer(&self, id: ColumnId) -> bool {
        self.frames.iter().any(|frame| frame.reads.contains(&id))
    }

    /// Resolves `a`, `t.a` or `t.a.field`, in the innermost query that has it.
    pub fn reference(&mut self, path: &[Ident]) -> Result<Expr> {
        if let Some(parameter) = self.parameter_named(&path[0]) {
            return path[1..].iter().try_fold(parameter, |expr, field| expr.field(&field.value));
        }
        for depth in (0..self.frames.len()).rev() {
            let Some((expr, fields)) = self.reference_in(depth, path)? else { continue };
            let expr = self.read_from(depth, expr);
            return fields.iter().try_fold(expr, |expr, field| expr.field(&field.value));
        }
        if let [table] = path
            && let Some(depth) =
                self.frames.iter().rposition(|frame| frame.columns.iter().any(|named| named.is_in(table)))
        {
            // The name of a table means its row, as a struct.
            let columns = self.frames[depth].columns.iter().filter(|named| named.is_in(table));
            let row = Expr::pack(columns.map(|named| (named.column.name.clone(), named.column.expr())).collect());
            self.state.meter.charge(row.args.len())?;
            return Ok(self.read_from(depth, row));
        }
        let columns = || self.frames.iter().rev().flat_map(|frame| &frame.columns);
        let candidates = columns().map(|named| &*named.column.name);
        match path {
            [name] if is_exact(name) && name.value.contains('.') => {
                let parts: Vec<Ident> = name.value.split('.').map(crate::parse::exact).collect();
                if !columns().any(|named| named.answers_to(None, &parts[0])) {
                    return Err(unknown_column(name, candidates));
                }
                self.reference(&parts)
            }
            [table, name, ..] if columns().any(|named| named.is_in(table)) => {
                Err(unknown_column(name, columns().filter(|named| named.is_in(table)).map(|named| &*named.column.name)))
            }
            [name, field, ..] => match columns().find(|named| named.answers_to(None, name)) {
                Some(named) => named.column.expr().field(&field.value),
                None => Err(unknown_table(name, columns().filter_map(|named| named.table.as_deref()))),
            },
            _ => Err(unknown_column(&path[0], candidates)),
        }
    }

    /// Notes that the query at hand reads `expr` of the one at `depth`.
    fn read_from(&mut self, depth: usize, expr: Expr) -> Expr {
        if depth + 1 < self.frames.len() {
            self.frames[depth].reads.extend(expr.columns());
        }
        expr
    }

    fn reference_in<'p>(&mut self, depth: usize, path: &'p [Ident]) -> Result<Option<(Expr, &'p [Ident])>> {
        let frame = &self.frames[depth];
        let column = frame.finder.path(&frame.columns, path)?.map(|(column, fields)| (column.expr(), fields));
        let reads_groups =
            frame.clause == Clause::Having || (frame.clause == Clause::Qualify && !frame.keys.is_empty());
        let alias = match &column {
            // After grouping, a column that is not a key would only be an error.
            Some((expr, [])) if reads_groups && path.len() == 1 && !frame.keys.contains(expr) => {
                frame.aliased(&path[0])
            }
            Some(_) => None,
            None if path.len() > 1 && frame.columns.iter().any(|named| named.is_in(&path[0])) => None,
            None => frame.aliased(&path[0]),
        };
        let Some(index) = alias else { return Ok(column) };
        let expr = self.within_outer(depth + 1, |binder| binder.item(index))?;
        // A key is drawn once, and whatever comes after the grouping reads that.
        let frame = &self.frames[depth];
        let is_key = frame.keys.contains(&expr) && !matches!(frame.clause, Clause::Rows(_));
        if expr.is_volatile() && !is_key {
            return Err(invalid(format!("the alias {:?} cannot be used here: its value is volatile", path[0].value))
                .with_hint("compute it in a subquery"));
        }
        Ok(Some((expr, &path[1..])))
    }

    /// Binds an item of the select list, which sees the aliases of those before it.
    pub fn item(&mut self, index: usize) -> Result<Expr> {
        match self.frame().items[index].source.clone() {
            Source::Bound(expr) => match self.frame().clause.before_output() {
                Some(place) if self.frame().generation.is_read_by(&expr) => Err(too_early(place)),
                _ => self.copy(&expr),
            },
            Source::Syntax(syntax) => self.item_syntax(index, syntax, None),
            Source::Varied(syntax, variation) => self.item_syntax(index, syntax, Some(variation)),
            Source::Generator { .. } => Err(Error::internal("a generator was not written out")),
        }
    }

    fn item_syntax(&mut self, index: usize, syntax: &'a ast::Expr, variation: Option<Variation>) -> Result<Expr> {
        let frame = self.frame();
        let in_sight = mem::replace(&mut frame.aliases_in_sight, index);
        let (parameters, variation) = (mem::take(&mut frame.parameters), mem::replace(&mut frame.variation, variation));
        let expr = self.expr(syntax)?;
        let frame = self.frame();
        (frame.aliases_in_sight, frame.parameters, frame.variation) = (in_sight, parameters, variation);
        Ok(expr)
    }
}
