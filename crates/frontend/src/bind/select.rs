//! The clauses of `SELECT`, and its list with every `*` written out.

use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_plan::Plan;
use dunnart_vector::{DataType, Result};
use sqlparser::ast;

use super::Binder;
use super::block::{Block, Distinct, Item, Source, Variation};
use super::columns::selector;
use super::grouping::GroupBy;
use super::label::label_among;
use super::relation::{Finder, Named, Relation};
use super::scope::Clause;
use super::star::{adjusted, fields, members, of_tables};
use super::window::check_window_names;
use crate::limits::{MAX_DEPTH, too_deep};
use crate::parse::{Marker, as_path, called, locate, names};
use crate::refuse::{invalid, refuse, take_apart, unsupported};

/// What a select list is written against.
struct Input<'i> {
    columns: &'i [Named],
    finder: Finder,
    windows: &'i [ast::NamedWindowDefinition],
}

impl<'a> Binder<'a> {
    pub fn select(&mut self, select: &'a ast::Select, order_by: Option<&'a ast::OrderBy>) -> Result<Relation> {
        take_apart! {
            select => ast::Select {
                distinct, projection, from, selection, lateral_views, group_by, having, named_window, qualify, flavor,
                select_token: _, top_before_distinct: _, window_before_qualify: _,
            }
            refusing optimizer_hints, select_modifiers, top, exclude, into as "SELECT INTO", prewhere,
                connect_by, cluster_by, distribute_by, sort_by, value_table_mode
        }
        if lateral_views.len() > MAX_DEPTH {
            return Err(too_deep());
        }
        let marker = projection.first().and_then(Marker::of_item);
        let from_tables = if marker == Some(Marker::Tables) { &[] } else { &from[..] };
        let input = self.from(from_tables)?.unwrap_or_else(|| Relation::new(Plan::one_row(), []));
        let input = lateral_views.iter().try_fold(input, |input, view| self.lateral_view(input, view))?;
        let (ast::GroupByExpr::All(modifiers) | ast::GroupByExpr::Expressions(_, modifiers)) = group_by;
        refuse(modifiers, "GROUP BY ... WITH")?;
        if let Some(marker) = marker {
            return self.respelt(marker, input, select, order_by);
        }
        check_window_names(named_window)?;
        let items = match flavor {
            ast::SelectFlavor::FromFirstNoSelect => Item::all(&input.columns),
            _ => self.items(projection, &input.columns, named_window)?,
        };
        let group_by = match group_by {
            ast::GroupByExpr::All(_) => GroupBy::All,
            ast::GroupByExpr::Expressions(keys, _) if keys.is_empty() => GroupBy::No,
            ast::GroupByExpr::Expressions(keys, _) => GroupBy::Keys(keys),
        };
        let distinct = match distinct {
            None | Some(ast::Distinct::All) => Distinct::No,
            Some(ast::Distinct::Distinct) => Distinct::Rows,
            Some(ast::Distinct::On(keys)) => Distinct::On(keys),
        };
        let (filter, having, qualify) = (selection.as_ref(), having.as_ref(), qualify.as_ref());
        let named_windows = named_window;
        self.block(input, Block { items, filter, group_by, having, named_windows, qualify, distinct, order_by })
    }

    /// A statement of another kind, which reached the parser as a `SELECT`.
    fn respelt(
        &mut self,
        marker: Marker,
        input: Relation,
        select: &'a ast::Select,
        order_by: Option<&'a ast::OrderBy>,
    ) -> Result<Relation> {
        let has_groups = !matches!(&select.group_by, ast::GroupByExpr::Expressions(keys, _) if keys.is_empty());
        let has_filter = select.selection.is_some() || select.having.is_some() || select.qualify.is_some();
        if has_filter || !select.named_window.is_empty() || (has_groups && marker != Marker::Pivot) {
            let verb = marker.spelling().trim_matches(['<', '>']).to_uppercase();
            return Err(invalid(format!("{verb} takes no such clause"))
                .with_hint("put it in parentheses, and select from that"));
        }
        let rows = match marker {
            Marker::Pivot => return self.pivot(input, select, order_by),
            Marker::Unpivot => self.unpivot_statement(input, select)?,
            Marker::Describe => self.description(input),
            Marker::Summarize => self.summarized(input)?,
            Marker::Tables => self.tables(&select.from)?,
            _ => return Err(invalid("expected a query")),
        };
        let items = Item::all(&rows.columns);
        self.block(rows, Block { items, order_by, ..Block::default() })
    }

    pub fn select_list(&mut self, list: &'a [ast::SelectItem], input: &[Named]) -> Result<Vec<Item<'a>>> {
        self.items(list, input, &[])
    }

    fn items(
        &mut self,
        list: &'a [ast::SelectItem],
        columns: &[Named],
        windows: &[ast::NamedWindowDefinition],
    ) -> Result<Vec<Item<'a>>> {
        let (input, mut items) = (Input { columns, finder: Finder::default(), windows }, Vec::new());
        for item in list {
            self.select_item(item, &input, &mut items).map_err(|error| locate(error, item))?;
        }
        if items.is_empty() {
            return Err(invalid("the select list has no columns"));
        }
        Ok(items)
    }

    fn select_item(&mut self, item: &'a ast::SelectItem, within: &Input, items: &mut Vec<Item<'a>>) -> Result<()> {
        let input = within.columns;
        let (expanded, options) = match item {
            ast::SelectItem::UnnamedExpr(expr) => return self.expression_item(expr, None, within, items),
            ast::SelectItem::ExprWithAlias { expr, alias } => {
                return self.expression_item(expr, Some(&alias.value), within, items);
            }
            ast::SelectItem::ExprWithAliases { expr, aliases } => {
                let source = Source::new(expr, aliases.iter().map(|alias| alias.value.as_str()).collect());
                let Source::Generator { .. } = source else {
                    return Err(invalid("only a generator, such as posexplode, takes a list of aliases"));
                };
                items.push(Item { name: Arc::default(), aliased: true, source });
                return Ok(());
            }
            ast::SelectItem::Wildcard(_) if input.is_empty() => return Err(invalid("* needs a FROM clause")),
            ast::SelectItem::Wildcard(options) => (of_tables(input.iter().filter(|named| !named.hidden)), options),
            ast::SelectItem::QualifiedWildcard(ast::SelectItemQualifiedWildcardKind::ObjectName(name), options) => {
                (members(name, input)?, options)
            }
            ast::SelectItem::QualifiedWildcard(ast::SelectItemQualifiedWildcardKind::Expr(value), options) => {
                let place = Clause::Rows("a struct before .*");
                let (value, frame) = self.within(input.to_vec(), place, |binder| binder.expr(value))?;
                if frame.attached() > 0 || value.is_volatile() {
                    return Err(unsupported("a subquery or a volatile function before .*")
                        .with_hint("select it under a name first"));
                }
                self.state.meter.charge(value.walk().count() * fields(&value)?.len())?;
                (fields(&value)?, options)
            }
        };
        self.state.meter.charge(expanded.len())?;
        items.extend(adjusted(expanded, options)?);
        Ok(())
    }

    fn expression_item(
        &mut self,
        expr: &'a ast::Expr,
        alias: Option<&'a str>,
        input: &Input,
        items: &mut Vec<Item<'a>>,
    ) -> Result<()> {
        if let Some(selector) = selector(expr)? {
            let matches = self.matches(&selector, input.columns)?;
            for (name, column) in &matches.columns {
                let (name, source) = (
                    matches.renamed(name, alias.unwrap_or("\\0"))?,
                    Source::Varied(expr, Variation::Column(column.clone())),
                );
                items.push(Item { name, aliased: alias.is_some(), source });
            }
        } else if let Some(value) = unnested_struct(expr, input)? {
            items.extend(fields(&value)?.into_iter().map(|(_, item)| item));
        } else {
            items.push(match alias {
                Some(alias) => Item::aliased(alias, expr),
                None => {
                    Item { name: self.name_within(expr, input), aliased: false, source: Source::new(expr, Vec::new()) }
                }
            });
        }
        Ok(())
    }

    /// A column keeps the case in which its table spells it.
    pub fn name_of(&self, expr: &ast::Expr, columns: &[Named]) -> Arc<str> {
        self.name_within(expr, &Input { columns, finder: Finder::default(), windows: &[] })
    }

    fn name_within(&self, expr: &ast::Expr, input: &Input) -> Arc<str> {
        let Some(path) = as_path(expr) else { return label_among(expr, self.params, input.windows).into() };
        match input.finder.path(input.columns, path) {
            Ok(Some((column, []))) if names(&path[path.len() - 1], &column.name) => Arc::clone(&column.name),
            _ => path[path.len() - 1].value.as_str().into(),
        }
    }
}

/// The struct of `unnest(column)`, which stands for its fields.
fn unnested_struct(item: &ast::Expr, input: &Input) -> Result<Option<Expr>> {
    let argument = match called(item) {
        Some((name, [ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(argument))])) if name == "unnest" => argument,
        _ => return Ok(None),
    };
    let found = as_path(argument).map(|path| input.finder.path(input.columns, path)).transpose()?.flatten();
    let Some((column, inner)) = found else { return Ok(None) };
    let value = inner.iter().try_fold(column.expr(), |value, field| value.field(&field.value))?;
    Ok(matches!(value.ty, DataType::Struct(_)).then_some(value))
}
