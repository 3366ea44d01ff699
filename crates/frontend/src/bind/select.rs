//! The clauses of `SELECT`, and its list with every `*` written out.

use std::sync::Arc;

use dunnart_plan::Plan;
use dunnart_vector::{DataType, Result};
use sqlparser::ast;

use super::Binder;
use super::block::{Block, Distinct, Item, Source};
use super::grouping::GroupBy;
use super::label::label_among;
use super::relation::{Finder, Named, Relation, find, unknown_column, unknown_table};
use super::window::check_window_names;
use crate::limits::{MAX_DEPTH, too_deep};
use crate::parse::{as_path, locate, names, simple_name};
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
        let input = self.from(from)?.unwrap_or_else(|| Relation::new(Plan::one_row(), []));
        let input = lateral_views.iter().try_fold(input, |input, view| self.lateral_view(input, view))?;
        check_window_names(named_window)?;
        let items = match flavor {
            ast::SelectFlavor::FromFirstNoSelect => Item::all(&input.columns),
            _ => self.items(projection, &input.columns, named_window)?,
        };
        let (group_by, modifiers) = match group_by {
            ast::GroupByExpr::All(modifiers) => (GroupBy::All, modifiers),
            ast::GroupByExpr::Expressions(keys, modifiers) => match keys.as_slice() {
                [] => (GroupBy::No, modifiers),
                keys => (GroupBy::Keys(keys), modifiers),
            },
        };
        refuse(modifiers, "GROUP BY ... WITH")?;
        let distinct = match distinct {
            None | Some(ast::Distinct::All) => Distinct::No,
            Some(ast::Distinct::Distinct) => Distinct::Rows,
            Some(ast::Distinct::On(keys)) => Distinct::On(keys),
        };
        let (filter, having, qualify) = (selection.as_ref(), having.as_ref(), qualify.as_ref());
        let named_windows = named_window;
        self.block(input, Block { items, filter, group_by, having, named_windows, qualify, distinct, order_by })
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
            ast::SelectItem::UnnamedExpr(expr) => {
                items.push(Item {
                    name: self.name_within(expr, within),
                    aliased: false,
                    source: Source::new(expr, Vec::new()),
                });
                return Ok(());
            }
            ast::SelectItem::ExprWithAlias { expr, alias } => {
                items.push(Item::aliased(&alias.value, expr));
                return Ok(());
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
                (members(simple_name(name)?, input)?, options)
            }
            _ => return Err(unsupported(format!("the select item {item}"))),
        };
        self.state.meter.charge(expanded.len())?;
        items.extend(adjusted(expanded, options)?);
        Ok(())
    }

    /// A column keeps the case in which its table spells it.
    pub fn name_of(&self, expr: &ast::Expr, columns: &[Named]) -> Arc<str> {
        self.name_within(expr, &Input { columns, finder: Finder::default(), windows: &[] })
    }

    fn name_within(&self, expr: &ast::Expr, input: &Input) -> Arc<str> {
        let Some(path) = as_path(expr) else { return label_among(expr, self.params, input.windows).into() };
        match input.finder.path(input.columns, path) {
            Ok(Some((column, []))) => Arc::clone(&column.name),
            _ => path[path.len() - 1].value.as_str().into(),
        }
    }
}

/// The items of a `*`, each with the table that it comes from.
type Expanded<'a> = Vec<(Option<Arc<str>>, Item<'a>)>;

fn of_tables<'a, 'n>(columns: impl Iterator<Item = &'n Named>) -> Expanded<'a> {
    columns.map(|named| (named.table.clone(), Item::passing(&named.column))).collect()
}

/// The columns of a table, or else the fields of a struct.
fn members<'a>(name: &ast::Ident, input: &[Named]) -> Result<Expanded<'a>> {
    let columns = of_tables(input.iter().filter(|named| named.is_in(name)));
    if !columns.is_empty() {
        return Ok(columns);
    }
    let column = find(input, None, name)?.map(|index| &input[index].column);
    let Some((column, DataType::Struct(fields))) = column.map(|column| (column, &column.ty)) else {
        return Err(unknown_table(name, input.iter().filter_map(|named| named.table.as_deref())));
    };
    let member = |name: &Arc<str>| {
        Ok((None, Item { name: Arc::clone(name), aliased: false, source: Source::Bound(column.expr().field(name)?) }))
    };
    fields.iter().map(|field| member(&field.name)).collect()
}

/// Applies `EXCLUDE`, `REPLACE` and `RENAME`.
fn adjusted<'a>(mut expanded: Expanded<'a>, options: &'a ast::WildcardAdditionalOptions) -> Result<Vec<Item<'a>>> {
    take_apart! {
        options => ast::WildcardAdditionalOptions { opt_exclude, opt_replace, opt_rename, wildcard_token: _ }
        refusing opt_ilike as "* ILIKE", opt_except as "* EXCEPT", opt_alias as "an alias for *"
    }
    let excluded = match opt_exclude {
        None => &[],
        Some(ast::ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
        Some(ast::ExcludeSelectItem::Multiple(names)) => names.as_slice(),
    };
    for name in excluded {
        let parts: Vec<&ast::Ident> = name.0.iter().filter_map(ast::ObjectNamePart::as_ident).collect();
        let positions = match parts[..] {
            [table, column] => positions(&expanded, Some(table), column)?,
            _ => positions(&expanded, None, simple_name(name)?)?,
        };
        for position in positions.into_iter().rev() {
            expanded.remove(position);
        }
    }
    for replacement in opt_replace.iter().flat_map(|replace| &replace.items) {
        let ast::ReplaceSelectElement { expr, column_name, as_keyword: _ } = &**replacement;
        for position in positions(&expanded, None, column_name)? {
            expanded[position].1 = Item::aliased(&column_name.value, expr);
        }
    }
    let renamed = match opt_rename {
        None => &[],
        Some(ast::RenameSelectItem::Single(pair)) => std::slice::from_ref(pair),
        Some(ast::RenameSelectItem::Multiple(pairs)) => pairs.as_slice(),
    };
    // All are found before any is renamed, so that two names can be exchanged.
    let found = renamed.iter().map(|pair| positions(&expanded, None, &pair.ident)).collect::<Result<Vec<_>>>()?;
    for (pair, positions) in renamed.iter().zip(found) {
        for position in positions {
            expanded[position].1.name = pair.alias.value.as_str().into();
            expanded[position].1.aliased = true;
        }
    }
    Ok(expanded.into_iter().map(|(_, item)| item).collect())
}

/// Where the items called `name` are. There is at least one.
fn positions(expanded: &Expanded, table: Option<&ast::Ident>, name: &ast::Ident) -> Result<Vec<usize>> {
    let is_called = |(own_table, item): &(Option<Arc<str>>, Item)| {
        names(name, &item.name) && table.is_none_or(|table| own_table.as_deref().is_some_and(|own| names(table, own)))
    };
    let positions: Vec<usize> = (0..expanded.len()).filter(|&index| is_called(&expanded[index])).collect();
    if positions.is_empty() {
        return Err(unknown_column(name, expanded.iter().map(|(_, item)| &*item.name)));
    }
    Ok(positions)
}
