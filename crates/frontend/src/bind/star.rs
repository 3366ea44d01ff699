//! What a `*` stands for.

use std::collections::HashSet;
use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_vector::{Code, DataType, Error, Result};
use sqlparser::ast;

use super::block::{Item, Source};
use super::name_index::NameIndex;
use super::relation::{Finder, Named, unknown_column, unknown_table};
use crate::parse::{names, simple_name};
use crate::refuse::take_apart;

/// The items of a `*`, each with the table that it comes from.
pub type Expanded<'a> = Vec<(Option<Arc<str>>, Item<'a>)>;

pub fn of_tables<'a, 'n>(columns: impl Iterator<Item = &'n Named>) -> Expanded<'a> {
    columns.map(|named| (named.table.clone(), Item::passing(&named.column))).collect()
}

/// The columns of a table, or else the fields of a struct.
pub fn members<'a>(name: &ast::ObjectName, input: &[Named]) -> Result<Expanded<'a>> {
    let path: Vec<ast::Ident> = name.0.iter().filter_map(ast::ObjectNamePart::as_ident).cloned().collect();
    let is_in_table = |named: &&Named| match &path[..] {
        [table] => named.is_in(table),
        [schema, table] => named.is_in(table) && named.schema.as_deref().is_some_and(|own| names(schema, own)),
        _ => false,
    };
    let columns = of_tables(input.iter().filter(is_in_table));
    if !columns.is_empty() {
        return Ok(columns);
    }
    match Finder::default().path(input, &path)? {
        Some((column, inner)) if matches!(column.ty, DataType::Struct(_)) => {
            fields(&inner.iter().try_fold(column.expr(), |value, field| value.field(&field.value))?)
        }
        _ => Err(unknown_table(&path[path.len() - 1], input.iter().filter_map(|named| named.table.as_deref()))),
    }
}

pub fn fields<'a>(value: &Expr) -> Result<Expanded<'a>> {
    let DataType::Struct(fields) = &value.ty else {
        return Err(Error::new(Code::TypeMismatch, format!(".* needs a table or a struct, not {}", value.ty)));
    };
    let member = |name: &Arc<str>| {
        Ok((None, Item { name: Arc::clone(name), aliased: false, source: Source::Bound(value.clone().field(name)?) }))
    };
    fields.iter().map(|field| member(&field.name)).collect()
}

/// Applies `EXCLUDE`, `REPLACE` and `RENAME`.
pub fn adjusted<'a>(mut expanded: Expanded<'a>, options: &'a ast::WildcardAdditionalOptions) -> Result<Vec<Item<'a>>> {
    take_apart! {
        options => ast::WildcardAdditionalOptions { opt_exclude, opt_replace, opt_rename, wildcard_token: _ }
        refusing opt_ilike as "* ILIKE", opt_except as "* EXCEPT", opt_alias as "an alias for *"
    }
    let excluded = match opt_exclude {
        None => &[],
        Some(ast::ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
        Some(ast::ExcludeSelectItem::Multiple(names)) => names.as_slice(),
    };
    let (mut index, mut dropped) = (index_of(&expanded), HashSet::new());
    for name in excluded {
        let parts: Vec<&ast::Ident> = name.0.iter().filter_map(ast::ObjectNamePart::as_ident).collect();
        dropped.extend(match parts[..] {
            [table, column] => positions(&expanded, &index, Some(table), column)?,
            _ => positions(&expanded, &index, None, simple_name(name)?)?,
        });
    }
    if !dropped.is_empty() {
        let mut positions = 0..;
        expanded.retain(|_| positions.next().is_some_and(|position| !dropped.contains(&position)));
        index = index_of(&expanded);
    }
    for replacement in opt_replace.iter().flat_map(|replace| &replace.items) {
        let ast::ReplaceSelectElement { expr, column_name, as_keyword: _ } = &**replacement;
        for position in positions(&expanded, &index, None, column_name)? {
            expanded[position].1 = Item::aliased(&column_name.value, expr);
        }
    }
    let renamed = match opt_rename {
        None => &[],
        Some(ast::RenameSelectItem::Single(pair)) => std::slice::from_ref(pair),
        Some(ast::RenameSelectItem::Multiple(pairs)) => pairs.as_slice(),
    };
    // All are found before any is renamed, so that two names can be exchanged.
    let found =
        renamed.iter().map(|pair| positions(&expanded, &index, None, &pair.ident)).collect::<Result<Vec<_>>>()?;
    for (pair, positions) in renamed.iter().zip(found) {
        for position in positions {
            expanded[position].1.name = pair.alias.value.as_str().into();
            expanded[position].1.aliased = true;
        }
    }
    Ok(expanded.into_iter().map(|(_, item)| item).collect())
}

fn index_of(expanded: &Expanded) -> NameIndex {
    NameIndex::of(expanded.iter().map(|(_, item)| &*item.name))
}

/// Where the items called `name` are. There is at least one.
fn positions(
    expanded: &Expanded,
    index: &NameIndex,
    table: Option<&ast::Ident>,
    name: &ast::Ident,
) -> Result<Vec<usize>> {
    let is_called = |(own_table, item): &(Option<Arc<str>>, Item)| {
        names(name, &item.name) && table.is_none_or(|table| own_table.as_deref().is_some_and(|own| names(table, own)))
    };
    let positions: Vec<usize> = index.alike(name).filter(|&position| is_called(&expanded[position])).collect();
    if positions.is_empty() {
        return Err(unknown_column(name, expanded.iter().map(|(_, item)| &*item.name)));
    }
    Ok(positions)
}
