//! Expressions. The text of each can stand as an operand, without more parentheses.

use dunnart_expr::{ColumnId, Comparison, Expr, Kind};
use dunnart_vector::{DataType, Error, Result};

use super::block::{Scope, Value};
use super::template::Call;
use super::{Dialect, Writer, deeper};

/// The text of an expression, and what is to be minded in copying it.
#[derive(Clone)]
pub struct Written {
    pub sql: String,
    /// Whether it holds an aggregate, a window call or a subquery, and so cannot be moved into a lambda.
    pub is_fixed: bool,
    pub is_random: bool,
}

impl Written {
    pub fn name(sql: String) -> Self {
        Self { sql, is_fixed: false, is_random: false }
    }
}

/// How many parts of each such kind have been written.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub fixed: usize,
    pub random: usize,
}

impl Writer<'_> {
    pub(super) fn expr(&mut self, scope: &Scope, expr: &Expr) -> Result<String> {
        let sql = deeper(|| self.part_of(scope, expr))?;
        self.charged(sql)
    }

    pub(super) fn exprs(&mut self, scope: &Scope, exprs: &[Expr]) -> Result<Vec<String>> {
        exprs.iter().map(|expr| self.expr(scope, expr)).collect()
    }

    pub(super) fn written(&mut self, scope: &Scope, expr: &Expr) -> Result<Written> {
        self.tallied(|writer| writer.expr(scope, expr))
    }

    pub(super) fn tallied(&mut self, write: impl FnOnce(&mut Self) -> Result<String>) -> Result<Written> {
        let before = self.tally;
        let sql = write(self)?;
        Ok(Written { sql, is_fixed: self.tally.fixed > before.fixed, is_random: self.tally.random > before.random })
    }

    /// A column that stands for text which is already written.
    pub(super) fn stand_in(&mut self, written: Written, ty: &DataType) -> Expr {
        let column = self.column("", ty.clone());
        self.bound.insert(column.id, written);
        column.expr()
    }

    /// What the engine orders as we order `expr`.
    pub(super) fn sort_key(&mut self, scope: &Scope, expr: &Expr) -> Result<String> {
        self.spelt(scope, &Call::new("sort_key", std::slice::from_ref(expr), &expr.ty))
    }

    /// As [`Self::expr`], but a number need not keep its type.
    pub(super) fn bare(&mut self, scope: &Scope, expr: &Expr) -> Result<String> {
        match expr.as_literal() {
            Some(value) => self.dialect.bare_literal(value, &expr.ty),
            None => self.expr(scope, expr),
        }
    }

    fn part_of(&mut self, scope: &Scope, expr: &Expr) -> Result<String> {
        let args = &expr.args[..];
        Ok(match &expr.kind {
            Kind::Column(id) => self.read_column(scope, *id)?,
            Kind::Literal(value) => self.dialect.literal(value, &expr.ty)?,
            Kind::Compare(comparison) => self.comparison(scope, *comparison, &args[0], &args[1])?,
            Kind::Same => {
                format!("({} IS NOT DISTINCT FROM {})", self.bare(scope, &args[0])?, self.bare(scope, &args[1])?)
            }
            Kind::And => format!("({})", self.exprs(scope, args)?.join(" AND ")),
            Kind::Or => format!("({})", self.exprs(scope, args)?.join(" OR ")),
            Kind::Not if args[0].kind == Kind::IsNull => {
                format!("({} IS NOT NULL)", self.expr(scope, &args[0].args[0])?)
            }
            Kind::Not => format!("(NOT {})", self.expr(scope, &args[0])?),
            Kind::IsNull => format!("({} IS NULL)", self.expr(scope, &args[0])?),
            Kind::In(values) => {
                let values = values.iter().map(|value| self.dialect.bare_literal(value, &args[0].ty));
                let values = values.collect::<Result<Vec<_>>>()?.join(", ");
                format!("({} IN ({values}))", self.expr(scope, &args[0])?)
            }
            Kind::Case => self.case(scope, args)?,
            Kind::Coalesce => format!("coalesce({})", self.exprs(scope, args)?.join(", ")),
            Kind::Cast { or_null } => self.checked(scope, expr, if *or_null { "try_cast" } else { "cast" }, args)?,
            Kind::Call(function) if function.name == "struct_pack" => {
                self.dialect.structure(&expr.ty, self.exprs(scope, args)?)?
            }
            Kind::Call(function) => {
                self.tally.random += usize::from(function.volatile && function.name != "error");
                match self.narrowed(function.name, expr)? {
                    Some(args) => self.checked(scope, expr, function.name, &args)?,
                    None => self.checked(scope, expr, function.name, args)?,
                }
            }
            Kind::Lambda(lambda) => self.lambda(scope, lambda, expr)?,
        })
    }

    fn read_column(&mut self, scope: &Scope, id: ColumnId) -> Result<String> {
        let (sql, is_fixed, is_random) = match (scope.values.get(&id), self.bound.get(&id)) {
            (Some((_, Value::Named { source, name })), _) => {
                let name = self.dialect.name(name)?;
                return Ok(if scope.is_joined { format!("{source}.{name}") } else { name });
            }
            (Some((_, Value::Computed(computed))), _) => (&computed.sql, true, computed.is_random),
            (None, Some(written)) => (&written.sql, written.is_fixed, written.is_random),
            (None, None) => return Err(Error::internal("a column is out of reach of the SQL that reads it")),
        };
        self.tally.fixed += usize::from(is_fixed);
        self.tally.random += usize::from(is_random);
        Ok(sql.clone())
    }

    fn comparison(&mut self, scope: &Scope, comparison: Comparison, left: &Expr, right: &Expr) -> Result<String> {
        let is_plain = matches!(comparison, Comparison::Eq | Comparison::Ne) || left.ty.is_numeric();
        let mut side = |side| if is_plain { self.bare(scope, side) } else { self.sort_key(scope, side) };
        Ok(format!("({} {} {})", side(left)?, comparison.symbol(), side(right)?))
    }

    fn case(&mut self, scope: &Scope, args: &[Expr]) -> Result<String> {
        let mut parts = self.exprs(scope, args)?;
        let otherwise = parts.pop().unwrap_or_default();
        if parts.is_empty() {
            return Ok(otherwise);
        }
        let branches: String = parts.chunks(2).map(|pair| format!(" WHEN {} THEN {}", pair[0], pair[1])).collect();
        let has_else = !args[args.len() - 1].as_literal().is_some_and(|value| value.is_null());
        Ok(if has_else { format!("CASE{branches} ELSE {otherwise} END") } else { format!("CASE{branches} END") })
    }

    /// The call `expr`, and a check for the overflow that a wider type would hide.
    fn checked(&mut self, scope: &Scope, expr: &Expr, name: &str, args: &[Expr]) -> Result<String> {
        let written = self.tallied(|writer| writer.spelt(scope, &Call::new(name, args, &expr.ty)))?;
        if !self.dialect.widens(&expr.ty)
            || matches!(name, "%" | "//") && expr.ty != DataType::Int8
            || !expr.can_fail_itself()
        {
            return Ok(written.sql);
        }
        let value = [self.stand_in(written, &expr.ty)];
        self.spelt(scope, &Call::new("in_range", &value, &expr.ty))
    }

    /// Past 38 digits and six places, Spark rounds a sum or a product of decimals. Narrower operands keep every place,
    /// and fail where a value is too large for that.
    fn narrowed(&self, name: &str, expr: &Expr) -> Result<Option<Vec<Expr>>> {
        const ROOM: u8 = DataType::MAX_PRECISION - 1;
        let (Dialect::Spark, "+" | "-" | "*", DataType::Decimal { scale: 7.., .. }, [left, right]) =
            (self.dialect, name, &expr.ty, &expr.args[..])
        else {
            return Ok(None);
        };
        let shape = |arg: &Expr| match arg.ty {
            DataType::Decimal { precision, scale } => (precision, scale),
            DataType::Int128 => (DataType::MAX_PRECISION, 0),
            DataType::Int64 | DataType::UInt32 | DataType::UInt64 => (20, 0),
            _ => (10, 0),
        };
        let within = |arg: &Expr, other: &Expr| {
            let ((precision, scale), (other_precision, _)) = (shape(arg), shape(other));
            let most = if name == "*" { (ROOM.saturating_sub(other_precision)).max(ROOM / 2) } else { ROOM };
            match precision.min(most) {
                kept if kept == precision => Ok(arg.clone()),
                kept if kept > scale => arg.clone().cast(&DataType::Decimal { precision: kept, scale }),
                _ => Err(self.dialect.refusal(format!("{} {name} {}", left.ty, right.ty))),
            }
        };
        Ok(Some(vec![within(left, right)?, within(right, left)?]))
    }
}
