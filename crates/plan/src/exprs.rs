//! What rules ask of expressions, and do to them.

use dunnart_expr::{ColumnId, Comparison, Expr, Kind};
use dunnart_vector::{DataType, Storage, Value};
use foldhash::{HashMap, HashSet};

use crate::Column;

pub type ColumnSet = HashSet<ColumnId>;

pub type Substitution = HashMap<ColumnId, Expr>;

/// Inlining repeats a definition at each use, so a chain of projections could otherwise double a size at every step.
const INLINED_NODES: usize = 256;

pub fn reads_any(expr: &Expr, columns: &ColumnSet) -> bool {
    expr.as_column().is_some_and(|id| columns.contains(&id)) || expr.args.iter().any(|arg| reads_any(arg, columns))
}

pub fn reads_only(expr: &Expr, columns: &ColumnSet) -> bool {
    expr.as_column().is_none_or(|id| columns.contains(&id)) && expr.args.iter().all(|arg| reads_only(arg, columns))
}

pub fn columns_of<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> ColumnSet {
    exprs.into_iter().flat_map(Expr::columns).collect()
}

pub fn substitute(expr: &mut Expr, substitution: &Substitution) {
    match expr.as_column().and_then(|id| substitution.get(&id)) {
        Some(replacement) => *expr = replacement.clone(),
        None => expr.args.iter_mut().for_each(|arg| substitute(arg, substitution)),
    }
}

pub fn substituted(mut expr: Expr, substitution: &Substitution) -> Expr {
    substitute(&mut expr, substitution);
    expr
}

pub fn definitions(columns: &[(Column, Expr)]) -> Substitution {
    columns.iter().map(|(column, expr)| (column.id, expr.clone())).collect()
}

/// `expr` with columns replaced by their definitions, unless that repeats a volatile one or adds too much.
pub fn inlined(expr: &Expr, definitions: &Substitution) -> Option<Expr> {
    let used = || expr.columns().filter_map(|id| definitions.get(&id));
    let is_small = used().flat_map(|definition| definition.walk().skip(1)).nth(INLINED_NODES).is_none();
    (is_small && !used().any(Expr::is_volatile)).then(|| substituted(expr.clone(), definitions))
}

/// Whether it must see only the rows that passed the conjuncts before it, even those of other tables.
///
/// Arithmetic whose one fault is overflow does not: it stays behind the conjuncts on its own table, but may run ahead
/// of a join. Otherwise `a.x + 1 = b.x` could be no key, and `price * quantity > 100` no filter of a scan.
pub fn needs_guard(expr: &Expr) -> bool {
    let only_overflows = match &expr.kind {
        Kind::Call(function) => match function.name {
            "+" | "-" | "*" => true,
            "/" | "//" | "%" => expr.args[1].as_literal().is_some_and(|divisor| divisor.as_int() != Some(0)),
            _ => false,
        },
        Kind::Cast { .. } => expr.args[0].ty.storage() == Storage::Int && !expr.ty.is_integer(),
        _ => true,
    };
    if only_overflows { expr.args.iter().any(needs_guard) } else { expr.can_fail() || expr.is_volatile() }
}

/// Whether a null argument makes it null.
fn is_strict(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Compare(_) | Kind::Not | Kind::In(_) | Kind::Cast { .. } => true,
        Kind::Call(function) => function.strict,
        _ => false,
    }
}

/// Whether it is null whenever all of `nulls` are.
pub fn is_null_with(expr: &Expr, nulls: &ColumnSet) -> bool {
    match &expr.kind {
        Kind::Column(id) => nulls.contains(id),
        Kind::Literal(value) => value.is_null(),
        Kind::Coalesce => expr.args.iter().all(|arg| is_null_with(arg, nulls)),
        _ => is_strict(expr) && expr.args.iter().any(|arg| is_null_with(arg, nulls)),
    }
}

/// Whether `test` fails for every row in which all of `nulls` are null.
pub fn rejects_nulls(test: &Expr, nulls: &ColumnSet) -> bool {
    match &test.kind {
        Kind::And => test.args.iter().any(|arg| rejects_nulls(arg, nulls)),
        Kind::Or => test.args.iter().all(|arg| rejects_nulls(arg, nulls)),
        Kind::Not if test.args[0].kind == Kind::IsNull => is_null_with(&test.args[0].args[0], nulls),
        _ => is_null_with(test, nulls) || fails_on_stand_ins(test, nulls),
    }
}

/// For a test that puts other values in the place of nulls, as `coalesce(x, 0) > 0` does.
fn fails_on_stand_ins(test: &Expr, nulls: &ColumnSet) -> bool {
    if !test.walk().any(|part| matches!(part.kind, Kind::Coalesce | Kind::Case)) || !reads_only(test, nulls) {
        return false;
    }
    let as_nulls = test.walk().filter_map(|part| Some((part.as_column()?, Expr::null(part.ty.clone())))).collect();
    let verdict = || substituted(test.clone(), &as_nulls).evaluate_constant();
    !test.is_volatile() && verdict().is_ok_and(|verdict| verdict != Value::Bool(true))
}

pub fn conjuncts(expr: &Expr) -> &[Expr] {
    if expr.kind == Kind::And { &expr.args } else { std::slice::from_ref(expr) }
}

/// The sides of `=` or of `IS NOT DISTINCT FROM`.
pub fn equated(expr: &Expr) -> Option<(&Expr, &Expr)> {
    matches!(expr.kind, Kind::Compare(Comparison::Eq) | Kind::Same).then(|| (&expr.args[0], &expr.args[1]))
}

/// The sides of a comparison of `columns` with other things: first the side that reads `columns`, and only those.
pub fn sides<'a>((a, b): (&'a Expr, &'a Expr), columns: &ColumnSet) -> Option<(&'a Expr, &'a Expr)> {
    let splits = |(own, other): &(&Expr, &Expr)| {
        reads_any(own, columns) && reads_only(own, columns) && !reads_any(other, columns)
    };
    [(a, b), (b, a)].into_iter().find(splits)
}

/// Whether equal values of this type are the same value. The two zeros of a float are not.
pub fn equality_is_identity(ty: &DataType) -> bool {
    matches!(ty.storage(), Storage::Bool | Storage::Int | Storage::Bytes)
}

/// Of sides that are comparable as they stand.
pub fn compare(comparison: Comparison, left: Expr, right: Expr) -> Expr {
    Expr::new(Kind::Compare(comparison), vec![left, right], DataType::Boolean)
}

/// Whether the stored values are the same, or both null.
pub fn same(left: Expr, right: Expr) -> Expr {
    Expr::new(Kind::Same, vec![left, right], DataType::Boolean)
}

pub fn bigint(value: impl Into<i128>) -> Expr {
    Expr::literal(Value::Int(value.into()), DataType::Int64)
}

/// Of branches with one type.
pub fn if_else(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    let ty = then.ty.clone();
    Expr::new(Kind::Case, vec![condition, then, otherwise], ty)
}

/// `value` where `condition` holds, and null elsewhere.
pub fn only_if(condition: Expr, value: Expr) -> Expr {
    let null = Expr::null(value.ty.clone());
    if_else(condition, value, null)
}

/// Of arguments with one type.
pub fn or_else(value: Expr, fallback: Expr) -> Expr {
    let ty = value.ty.clone();
    Expr::new(Kind::Coalesce, vec![value, fallback], ty)
}
