//! The joins that the binder makes of subqueries, as subqueries again.

use dunnart_expr::{Expr, Kind};
use dunnart_plan::{Column, Join, JoinKey, JoinKind, Plan};
use dunnart_vector::{DataType, Result};

use super::block::{Block, Computed, Scope, Value};
use super::expr::Written;
use super::select::Output;
use super::template::Call;
use super::{Dialect, Writer};

impl Writer<'_> {
    /// Lets an inner block read the columns of `block` that are among `read`. Tells whether there are any.
    pub(super) fn bind_outer<'e>(&mut self, block: &Block, read: impl IntoIterator<Item = &'e Expr>) -> Result<bool> {
        let mut is_read = false;
        for id in read.into_iter().flat_map(Expr::columns) {
            if let Some((_, Value::Named { source, name })) = block.scope.values.get(&id) {
                self.bound.insert(id, Written::name(format!("{source}.{}", self.dialect.name(name)?)));
                is_read = true;
            }
        }
        Ok(is_read)
    }

    pub(super) fn subquery(&mut self, join: &Join) -> Result<Block> {
        let within = || join.right.walk().flat_map(Plan::exprs);
        let read = || within().chain(&join.predicate).chain(join.keys.iter().flat_map(|key| [&key.left, &key.right]));
        let left = self.plan(&join.left)?;
        let mut left = self.wrap_if(left.is_past_filter() || left.computes_any(read()), left)?;
        left.is_in_order = false;
        self.bind_outer(&left, read())?;

        let (operand, keys) = match (&join.kind, join.keys.split_first()) {
            (JoinKind::MarkIn(_), Some((first, rest))) => (Some(first), rest),
            _ => (None, &join.keys[..]),
        };
        let tests: Vec<_> =
            keys.iter().cloned().map(JoinKey::into_test).chain(join.predicate.iter().cloned()).collect();
        let before = self.tally.random;
        let right = self.plan(&join.right).and_then(|right| self.matching(right, &tests))?;
        let is_random = self.tally.random > before;
        let operand_of = |sql| Computed { is_random, ..Computed::operand(sql) };
        match (&join.kind, operand) {
            (JoinKind::Semi, _) => left.filter.push(self.exists(right)?),
            (JoinKind::Anti, _) => left.filter.push(format!("NOT {}", self.exists(right)?)),
            (JoinKind::Mark(mark), _) => left.scope.define(mark, operand_of(self.exists(right)?)),
            (JoinKind::MarkIn(mark), Some(key)) => {
                let value = self.written(&left.scope, &key.left)?;
                let column = self.column("value", key.right.ty.clone());
                let values = self.project(right.clone(), &[(column.clone(), key.right.clone())])?;
                let sql = format!("({} IN {})", value.sql, self.values_of(values, &column)?);
                let mut computed = Computed { is_random: is_random || value.is_random, ..Computed::operand(sql) };
                // Within an expression, Spark's `IN` gives false where it should give null.
                if self.dialect == Dialect::Spark && !computed.is_random {
                    let equal = key.clone().into_test();
                    let mut has = |test| self.matching(right.clone(), &[test]).and_then(|rows| self.exists(rows));
                    let (surely, perhaps) = (has(equal.clone())?, has(equal.is_null())?);
                    let exact = format!("CASE WHEN {surely} THEN TRUE WHEN {perhaps} THEN NULL ELSE FALSE END");
                    computed.as_conjunct = Some(std::mem::replace(&mut computed.sql, exact));
                }
                left.scope.define(mark, computed);
            }
            _ => {
                let mut columns = join.right.columns();
                columns.retain(|column| self.is_still_read(column.id) && right.scope.values.contains_key(&column.id));
                if is_random && columns.len() > 1 {
                    return Err(self.dialect.refusal("ANY or ALL of a subquery with random values"));
                }
                for column in &columns {
                    left.scope.define(column, operand_of(self.values_of(right.clone(), column)?));
                }
            }
        }
        Ok(left)
    }

    /// The rows of `block` that pair with the row of the enclosing one.
    fn matching(&mut self, block: Block, tests: &[Expr]) -> Result<Block> {
        if tests.is_empty() {
            return Ok(block);
        }
        let mut block = self.wrap_if(block.is_past_filter() || block.computes_any(tests), block)?;
        for test in tests {
            block.filter.push(self.pairing(&block.scope, test)?);
        }
        Ok(block)
    }

    /// A conjunct on a pair of rows, in a form by which the engine can hash them.
    pub(super) fn pairing(&mut self, scope: &Scope, test: &Expr) -> Result<String> {
        if test.kind == Kind::Same && test.args[0].ty == test.args[1].ty {
            let call = Call::new("same_key", &test.args, &DataType::Boolean);
            return self.spelt(scope, &call);
        }
        self.expr(scope, test)
    }

    fn exists(&mut self, block: Block) -> Result<String> {
        Ok(format!("EXISTS ({})", self.select(Block { order: Vec::new(), ..block }, &[], false)?))
    }

    fn values_of(&mut self, block: Block, column: &Column) -> Result<String> {
        Ok(format!("({})", self.select(block, &Output::distinct(std::slice::from_ref(column)), false)?))
    }
}
