//! From a block to its text, and from that to a source for the next block.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use dunnart_expr::ColumnId;
use dunnart_plan::{Column, SortKey};
use dunnart_vector::{DataType, Result};

use super::block::{Block, Scope, Value};
use super::names::Distinct;
use super::{Dialect, Writer};

/// One column of a select list.
#[derive(Clone)]
pub struct Output {
    pub column: Column,
    pub name: Arc<str>,
}

impl Output {
    pub fn exact(columns: &[Column], dialect: Dialect) -> Result<Vec<Self>> {
        let output = |column: &Column| {
            dialect.name(&column.name).map(|_| Self { column: column.clone(), name: column.name.clone() })
        };
        columns.iter().map(output).collect()
    }

    /// Under names by which a later block can tell them apart.
    pub fn distinct(columns: &[Column]) -> Vec<Self> {
        let mut names = Distinct::default();
        columns.iter().map(|column| Self { column: column.clone(), name: names.like(&column.name) }).collect()
    }
}

impl Writer<'_> {
    /// The rows of `block` as the source of a new one. What it computes that nothing will read is left out.
    pub(super) fn wrap(&mut self, block: Block) -> Result<Block> {
        self.wrap_keeping(block, &[])
    }

    pub(super) fn wrap_if(&mut self, is_needed: bool, block: Block) -> Result<Block> {
        if is_needed { self.wrap(block) } else { Ok(block) }
    }

    fn wrap_keeping(&mut self, block: Block, also: &[Output]) -> Result<Block> {
        let keys = block.order.iter().map(|key| &key.column);
        let kept: HashSet<ColumnId> = keys.chain(also.iter().map(|it| &it.column)).map(|column| column.id).collect();
        let is_wanted = |column: &Column| kept.contains(&column.id) || self.is_still_read(column.id);
        let named = block.scope.values.values().filter_map(|(_, value)| match value {
            Value::Named { name, .. } => Some(name),
            Value::Computed(_) => None,
        });
        let passed: HashSet<&Arc<str>> = named.collect();
        let star = block.star.as_ref().filter(|star| star.iter().all(|name| passed.contains(name)));
        let places: HashMap<&Arc<str>, usize> = star.into_iter().flatten().zip(0..).collect();

        let mut entries: Vec<_> = block.scope.values.values().collect();
        entries.retain(|(column, value)| is_wanted(column) || (star.is_some() && matches!(value, Value::Named { .. })));
        entries.sort_by_key(|(_, value)| match value {
            Value::Named { name, .. } => places.get(name).copied().unwrap_or_default(),
            Value::Computed(_) => usize::MAX,
        });
        let (mut names, mut known) = (Distinct::default(), HashMap::new());
        let (mut outputs, mut columns) = (Vec::new(), Vec::new());
        for (column, value) in entries {
            let mut output = |wanted: &str| {
                let name = names.like(wanted);
                outputs.push(Output { column: column.clone(), name: name.clone() });
                name
            };
            let name = match value {
                Value::Named { source, name } => known.entry((source, name)).or_insert_with(|| output(name)).clone(),
                Value::Computed(_) => output(&column.name),
            };
            columns.push((column.clone(), name));
        }

        let (order, is_in_order) = (block.order.clone(), block.is_in_order || block.limit.is_some());
        let (sql, alias) = (self.select(block, &outputs, false)?, self.names.relations.numbered("t"));
        let (star, has_columns) = (outputs.iter().map(|output| output.name.clone()).collect(), !outputs.is_empty());
        let block =
            Block::reading(format!("({sql}) AS {alias}"), &alias, star, columns.iter().map(|(it, name)| (it, name)));
        Ok(Block { order, is_in_order, star: block.star.clone().filter(|_| has_columns), ..block })
    }

    /// The text of `block`. Its order is stated if `is_ordered`, or if a limit depends on it.
    pub(super) fn select(&mut self, mut block: Block, outputs: &[Output], is_ordered: bool) -> Result<String> {
        let mut keys = Vec::new();
        if !block.is_in_order && (is_ordered || block.limit.is_some()) {
            keys = match self.order_by(&block, outputs)? {
                Some(keys) => keys,
                None => {
                    // The keys become columns of a subquery, and the limit has to wait for them.
                    let limit = block.limit.take();
                    block = Block { limit, ..self.wrap_keeping(block, outputs)? };
                    self.order_by(&block, outputs)?.unwrap_or_default()
                }
            };
        }
        let mut sql = format!("SELECT {}", self.select_list(&block, outputs)?);
        let mut clause = |word: &str, parts: &[String], separator: &str| {
            if parts.iter().any(|part| !part.is_empty()) {
                sql += &format!(" {word} {}", parts.join(separator));
            }
        };
        clause("FROM", std::slice::from_ref(&block.from), "");
        clause("WHERE", &block.filter, " AND ");
        if let Some(group_by) = &block.group_by {
            clause("GROUP BY", group_by, ", ");
            let has_aggregate = |it: &Output| block.scope.computed(it.column.id).is_some_and(|it| it.has_aggregate);
            if group_by.is_empty() && !outputs.iter().any(has_aggregate) {
                clause("HAVING", &["count(*) >= 0".to_owned()], "");
            }
        }
        clause("ORDER BY", &keys, ", ");
        if let Some((skip, fetch)) = block.limit {
            let most = if self.dialect == Dialect::Spark { i32::MAX as u64 } else { 1 << 61 };
            if skip.saturating_add(fetch.unwrap_or(0)) > most {
                return Err(self.dialect.refusal(format!("a limit past {most} rows")));
            }
            clause("LIMIT", fetch.map(|fetch| fetch.to_string()).as_slice(), "");
            clause("OFFSET", (skip > 0).then(|| skip.to_string()).as_slice(), "");
        }
        self.charged(sql)
    }

    /// `None` if a key is computed here, and cannot be called by the name of an output.
    fn order_by(&mut self, block: &Block, outputs: &[Output]) -> Result<Option<Vec<String>>> {
        let mut keys = Vec::new();
        for key in &block.order {
            let called = |name: &str| {
                let name = name.to_lowercase();
                outputs.iter().filter(move |output| output.name.to_lowercase() == name)
            };
            let (plain, sql) =
                (self.expr(&block.scope, &key.column.expr())?, self.sort_key(&block.scope, &key.column.expr())?);
            let sql = match block.scope.values.get(&key.column.id) {
                // Here the name of an output hides that of an input.
                Some((_, Value::Named { name, .. })) if called(name).any(|it| it.column.id != key.column.id) => {
                    let scope = Scope { is_joined: true, ..block.scope.clone() };
                    self.sort_key(&scope, &key.column.expr())?
                }
                Some((_, Value::Named { .. })) => sql,
                _ => match outputs.iter().find(|output| output.column.id == key.column.id) {
                    Some(output) if sql == plain && called(&output.name).count() == 1 => {
                        self.dialect.name(&output.name)?
                    }
                    _ => return Ok(None),
                },
            };
            keys.push(sql + self.dialect.direction(key.descending, key.nulls_first));
        }
        Ok(Some(keys))
    }

    fn select_list(&mut self, block: &Block, outputs: &[Output]) -> Result<String> {
        let is_unchanged = |output: &Output| matches!(block.scope.values.get(&output.column.id), Some((_, Value::Named { name, .. })) if *name == output.name);
        let (mut items, mut rest) = (Vec::new(), outputs);
        if let Some(star) = &block.star {
            let mut ahead = outputs.iter().take_while(|output| is_unchanged(output)).peekable();
            let dropped: Vec<_> = star.iter().filter(|name| ahead.next_if(|it| it.name == **name).is_none()).collect();
            let kept = star.len() - dropped.len();
            let word = match self.dialect {
                Dialect::DuckDb => Some("EXCLUDE"),
                Dialect::Spark => Some("EXCEPT"),
                Dialect::Postgres => None,
            };
            if dropped.is_empty() {
                items.push("*".to_owned());
            } else if let Some(word) = word.filter(|_| dropped.len() <= kept && kept == outputs.len()) {
                let names = dropped.iter().map(|name| self.dialect.name(name)).collect::<Result<Vec<_>>>()?;
                items.push(format!("* {word} ({})", names.join(", ")));
            }
            rest = &outputs[if items.is_empty() { 0 } else { kept }..];
        }
        for output in rest {
            let sql = self.expr(&block.scope, &output.column.expr())?;
            items.push(if is_unchanged(output) {
                sql
            } else {
                format!("{sql} AS {}", self.dialect.name(&output.name)?)
            });
        }
        Ok(if items.is_empty() { "1 AS one".to_owned() } else { items.join(", ") })
    }

    /// Keys for `ORDER BY` within a call, where no output hides a name.
    pub(super) fn keys_of(&mut self, block: &Block, keys: &[SortKey]) -> Result<Vec<String>> {
        let matters = |key: &&SortKey| key.expr.as_literal().is_none() && key.expr.ty != DataType::Null;
        let key = |key: &SortKey| {
            Ok(self.sort_key(&block.scope, &key.expr)? + self.dialect.direction(key.descending, key.nulls_first))
        };
        keys.iter().filter(matters).map(key).collect()
    }
}
