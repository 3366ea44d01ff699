//! The nodes that add a source to `FROM`: joins, as-of joins and explodes.

use dunnart_expr::{Comparison, Expr, Kind};
use dunnart_plan::{AsOf, Explode, Join, JoinKey, JoinKind, SortKey};
use dunnart_vector::{DataType, Result};

use super::block::{Block, Key};
use super::names::Distinct;
use super::{Dialect, Writer};
use crate::literal;

impl Writer<'_> {
    pub(super) fn join(&mut self, join: &Join) -> Result<Block> {
        let word = match join.kind {
            JoinKind::Inner => "JOIN",
            JoinKind::Left => "LEFT JOIN",
            JoinKind::Full => "FULL JOIN",
            _ => return self.subquery(join),
        };
        let left = self.plan(&join.left)?;
        let left = self.wrap_if(!left.is_bare(), left)?;
        let is_lateral = self.bind_outer(&left, join.right.walk().flat_map(|node| node.exprs()))?;
        let right = self.plan(&join.right)?;
        let right = self.wrap_if(is_lateral || !right.is_bare() || right.scope.is_joined, right)?;
        let mut conjuncts: Vec<_> =
            join.keys.iter().cloned().map(JoinKey::into_test).chain(join.predicate.iter().cloned()).collect();
        if self.dialect == Dialect::Postgres && join.kind == JoinKind::Full {
            conjuncts.extend(Self::key_for_full_join(&left, &right, &conjuncts)?);
        }
        let block = self.joined(left, word, is_lateral, right, &conjuncts)?;
        Ok(Block { order: Vec::new(), ..block })
    }

    /// PostgreSQL has a full join only by equal keys. If `on` has none, this is one that every pair meets.
    fn key_for_full_join(left: &Block, right: &Block, on: &[Expr]) -> Result<Option<Expr>> {
        let is_of = |side: &Block, key: &Expr| {
            key.columns().next().is_some() && key.columns().all(|id| side.scope.values.contains_key(&id))
        };
        let is_key = |test: &Expr| {
            let pairs = |one, other| is_of(one, &test.args[0]) && is_of(other, &test.args[1]);
            test.kind == Kind::Compare(Comparison::Eq) && (pairs(left, right) || pairs(right, left))
        };
        let first = |side: &Block| side.scope.values.values().next().map(|(column, _)| column.expr());
        let (false, Some(one), Some(other)) = (on.iter().any(is_key), first(left), first(right)) else {
            return Ok(None);
        };
        let [one, other] =
            [one, other].map(|it| Expr::call("*", vec![it.is_null().cast(&DataType::Int32)?, literal::integer(0)]));
        Expr::compare(Comparison::Eq, one?, other?).map(Some)
    }

    /// Both sides are bare, and the right one has one source.
    fn joined(&mut self, mut left: Block, word: &str, is_lateral: bool, right: Block, on: &[Expr]) -> Result<Block> {
        let source = format!("{}{}", if is_lateral { "LATERAL " } else { "" }, right.from);
        left.scope.values.extend(right.scope.values);
        left.scope.is_joined = true;
        let on = on.iter().map(|test| self.pairing(&left.scope, test)).collect::<Result<Vec<_>>>()?.join(" AND ");
        left.join(&match (word, on.is_empty()) {
            // Spark derives filters from an inner join, but not from one that is called a cross join.
            ("JOIN", true) if self.dialect == Dialect::Spark => format!("JOIN {source}"),
            ("JOIN", true) => format!("CROSS JOIN {source}"),
            (_, true) => format!("{word} {source} ON TRUE"),
            (_, false) => format!("{word} {source} ON {on}"),
        });
        Ok(left)
    }

    pub(super) fn as_of(&mut self, join: &AsOf) -> Result<Block> {
        let left = self.plan(&join.left)?;
        let left = self.wrap_if(!left.is_bare(), left)?;
        let mut right = self.plan(&join.right)?;
        let times = vec![join.left_time.clone(), join.right_time.clone()];
        let in_time = Expr::new(Kind::Compare(join.comparison), times, DataType::Boolean);
        let tests: Vec<_> = join.keys.iter().cloned().map(JoinKey::into_test).chain([in_time]).collect();
        let word = if join.keep_unmatched { "LEFT JOIN" } else { "JOIN" };

        // DuckDB's own takes any one of the rows that have the same time.
        let settles_ties = right.order.iter().any(|key| join.right_time.as_column() != Some(key.column.id));
        if self.dialect == Dialect::DuckDb && !settles_ties {
            let right = self.wrap_if(!right.is_bare() || right.scope.is_joined, right)?;
            return self.joined(left, &format!("ASOF {word}"), false, right, &tests);
        }
        self.bind_outer(&left, &tests)?;
        right = self.filter(right, &tests)?;
        for key in &mut right.order {
            (key.descending, key.nulls_first) = (!key.descending, !key.nulls_first);
        }
        let descending = matches!(join.comparison, Comparison::Gt | Comparison::Ge);
        let right = self.sort(right, &[SortKey { expr: join.right_time.clone(), descending, nulls_first: false }])?;
        let nearest = self.limit(right, 0, Some(1), || true).and_then(|right| self.wrap(right))?;
        self.joined(left, word, true, nearest, &[])
    }

    pub(super) fn explode(&mut self, explode: &Explode) -> Result<Block> {
        let mut block = self.plan(&explode.input)?;
        let is_ordered = !block.order.is_empty() || block.from.is_empty();
        if !block.order.is_empty() {
            block = self.numbered(block)?.0;
        }
        let mut block = self.wrap_if(!block.is_bare(), block)?;
        block.scope.is_joined = true;
        let list = match explode.list.ty {
            DataType::Map(..) => Expr::call("map_entries", vec![explode.list.clone()])?,
            _ => explode.list.clone(),
        };
        self.dialect.check_type(&list.ty)?;
        let list = self.expr(&block.scope, &list)?;
        let ordinal_type = if self.dialect == Dialect::Spark { DataType::Int32 } else { DataType::Int64 };
        let (ordinal, alias) = (self.column("ordinal", ordinal_type), self.names.relations.numbered("t"));
        let mut distinct = Distinct::default();
        let names = [&explode.element, &ordinal].map(|column| distinct.like(&column.name));
        let (element, place) = (self.dialect.name(&names[0])?, self.dialect.name(&names[1])?);
        let unnest = format!("LATERAL unnest({list}) WITH ORDINALITY AS {alias}({element}, {place})");
        block.join(&match (self.dialect, explode.outer) {
            (Dialect::Spark, true) => format!("LATERAL VIEW OUTER posexplode({list}) {alias} AS {place}, {element}"),
            (Dialect::Spark, false) => format!("LATERAL VIEW posexplode({list}) {alias} AS {place}, {element}"),
            (_, true) => format!("LEFT JOIN {unnest} ON TRUE"),
            (_, false) => format!("CROSS JOIN {unnest}"),
        });
        block.scope.add(&alias, [&explode.element, &ordinal].into_iter().zip(&names));
        block.order.extend(is_ordered.then(|| Key::ascending(ordinal.clone())));
        if let Some(position) = &explode.position {
            let mut from_zero = ordinal.expr().cast(&DataType::Int64)?;
            if self.dialect != Dialect::Spark {
                from_zero = Expr::call("-", vec![from_zero, literal::integer(1)])?;
            }
            block = self.extend(block, &[(position.clone(), from_zero)])?;
        }
        // No join may follow a lateral view.
        let block = self.wrap_if(self.dialect == Dialect::Spark, block)?;
        self.filter(block, &explode.predicate)
    }
}
