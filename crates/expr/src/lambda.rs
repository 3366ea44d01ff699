//! Functions that apply a lambda to the elements of a list.
//!
//! A lambda is closed when it is bound. Whatever it reads of the row becomes an argument of the call, and its body
//! numbers its own columns. So a rewrite that sees only arguments is right for lambdas too, and two lambdas that differ
//! in the names of their parameters are equal.
//!
//! ```text
//! list_filter(xs, x -> x > abs(least))    =>    Lambda { Filter, #0 > #3 } of [xs, abs(least)]
//! ```

use std::sync::Arc;

use dunnart_vector::{Code, DataType, Error, Result, Value};

use crate::coerce::decimal;
use crate::{ColumnId, Expr, Kind, wider_type};

pub(crate) const ELEMENT: ColumnId = ColumnId(0);
pub(crate) const INDEX: ColumnId = ColumnId(1);
pub(crate) const ACCUMULATOR: ColumnId = ColumnId(2);
/// The captured arguments are the columns from this one on.
pub(crate) const FIRST_CAPTURE: usize = 3;

/// Each gives null for a null list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HigherOrder {
    /// The elements for which `(element, index?)` is true.
    Filter,
    /// The result of `(element, index?)` for each element.
    Transform,
    /// The OR of `(element, index?)` over the elements.
    Exists,
    /// Their AND.
    Forall,
    /// A left fold by `(accumulator, element, index?)`, from an initial value or else from the first element.
    Fold,
}

impl HigherOrder {
    /// By DuckDB's names.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        match name.strip_prefix("list_").or(name.strip_prefix("array_")).unwrap_or(&name) {
            "filter" => Some(Self::Filter),
            "transform" if name != "transform" => Some(Self::Transform),
            "apply" => Some(Self::Transform),
            "reduce" => Some(Self::Fold),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Filter => "filter",
            Self::Transform => "transform",
            Self::Exists => "exists",
            Self::Forall => "forall",
            Self::Fold => "fold",
        }
    }

    /// In the order in which they are written. The last may be left out.
    fn parameters(self) -> &'static [ColumnId] {
        if self == Self::Fold { &[ACCUMULATOR, ELEMENT, INDEX] } else { &[ELEMENT, INDEX] }
    }
}

/// Its call has the list as first argument, then the initial value if there is one, then the captured values.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Lambda {
    pub function: HigherOrder,
    /// It reads the element, the index, the accumulator and then the captured values as the columns from zero on.
    pub body: Expr,
    pub has_initial: bool,
    /// The index of the first element, if the body reads the index.
    pub first_index: Option<u8>,
    pub(crate) can_fail: bool,
    pub(crate) volatile: bool,
    /// How many levels of lambdas its body holds.
    height: usize,
}

/// Binds the body of a lambda, given its parameters as typed columns.
pub type BindBody<'a> = &'a mut dyn FnMut(&[Expr]) -> Result<Expr>;

impl Expr {
    /// `params` are unused ids, one for each parameter that is written. A fold may call `body` again with a wider
    /// accumulator.
    pub fn lambda_call(
        function: HigherOrder,
        list: Expr,
        initial: Option<Expr>,
        params: &[ColumnId],
        first_index: u8,
        body: BindBody,
    ) -> Result<Expr> {
        let (name, slots) = (function.name(), function.parameters());
        if !(slots.len() - 1..=slots.len()).contains(&params.len()) {
            let message = format!("the lambda of {name} takes {} or {} parameters", slots.len() - 1, slots.len());
            return Err(Error::new(Code::InvalidArgument, message));
        }
        if initial.is_some() && function != HigherOrder::Fold {
            return Err(Error::new(Code::InvalidArgument, format!("{name} takes only a list and a lambda")));
        }
        let list = if list.ty == DataType::Null { Expr::null(DataType::List(DataType::Null.into())) } else { list };
        let DataType::List(element) = list.ty.clone() else {
            return Err(Error::new(Code::TypeMismatch, format!("{name} needs a list, but was given {}", list.ty)));
        };
        let mut bind = |accumulator: &DataType| {
            let column = |(&id, &slot)| match slot {
                ELEMENT => Expr::column(id, (*element).clone()),
                INDEX => Expr::column(id, DataType::Int64),
                _ => Expr::column(id, accumulator.clone()),
            };
            body(&params.iter().zip(slots).map(column).collect::<Vec<_>>())
        };
        let mut body = match function {
            HigherOrder::Fold => bind_step(initial.as_ref().map_or(&element, |initial| &initial.ty), &mut bind)?,
            HigherOrder::Transform => bind(&DataType::Null)?,
            _ => bind(&DataType::Null)?.cast(&DataType::Boolean)?,
        };
        let ty = match function {
            HigherOrder::Filter => list.ty.clone(),
            HigherOrder::Transform => DataType::List(body.ty.clone().into()),
            _ => body.ty.clone(),
        };
        let has_initial = initial.is_some();
        let mut args = vec![list];
        match initial {
            Some(initial) => args.push(initial.cast(&ty)?),
            // The first element will have to convert.
            None if function == HigherOrder::Fold => drop(Expr::null((*element).clone()).cast(&ty)?),
            None => {}
        }
        let mut closure = Closure { params, slots, captures: Vec::new() };
        if closure.close(&mut body) {
            closure.capture(&mut body);
        }
        args.extend(closure.captures);
        let height = body.walk().filter_map(Expr::as_lambda).map(|inner| inner.height + 1).max().unwrap_or(0);
        let first_index = body.columns().any(|id| id == INDEX).then_some(first_index);
        let lambda = Lambda {
            function,
            has_initial,
            first_index,
            can_fail: body.can_fail() || (function == HigherOrder::Fold && !has_initial),
            volatile: body.is_volatile(),
            height,
            body,
        };
        Ok(Expr::new(Kind::Lambda(Arc::new(lambda)), args, ty))
    }

    /// Applies a last lambda, of the one parameter `param`, to the result of this fold. A null list still gives null.
    pub fn finished(self, param: ColumnId, body: BindBody) -> Result<Expr> {
        let Some(list) = self.as_lambda().map(|_| self.args[0].clone()) else {
            return Err(Error::internal("only a fold can be finished"));
        };
        let result = Expr::call("list_value", vec![self])?;
        let finished = Expr::lambda_call(HigherOrder::Transform, result, None, &[param], 0, body)?;
        let first = Expr::literal(Value::Int(1), DataType::Int64);
        Expr::case(vec![(list.is_null().negate(), Expr::call("list_extract", vec![finished, first])?)], None)
    }

    pub fn as_lambda(&self) -> Option<&Lambda> {
        if let Kind::Lambda(lambda) = &self.kind { Some(lambda) } else { None }
    }

    /// For a filter that ignores the index: its list, and its condition as a test of `element`.
    pub fn as_list_filter(&self, element: &Expr) -> Option<(&Expr, Expr)> {
        let lambda = self.as_lambda().filter(|lambda| lambda.function == HigherOrder::Filter)?;
        Some((&self.args[0], lambda.body(element, &self.args)?))
    }
}

impl Lambda {
    /// The body in terms of `element` and of the arguments of the call. `None` if it reads an index or an accumulator.
    pub fn body(&self, element: &Expr, args: &[Expr]) -> Option<Expr> {
        fn open(expr: &mut Expr, element: &Expr, captures: &[Expr]) {
            match expr.as_column() {
                Some(ELEMENT) => *expr = element.clone(),
                Some(id) => *expr = captures[id.0 as usize - FIRST_CAPTURE].clone(),
                None => expr.args.iter_mut().for_each(|arg| open(arg, element, captures)),
            }
        }
        if self.first_index.is_some() || self.function == HigherOrder::Fold {
            return None;
        }
        let mut body = self.body.clone();
        open(&mut body, element, self.captures(args));
        Some(body)
    }

    pub(crate) fn captures<'a, T>(&self, args: &'a [T]) -> &'a [T] {
        &args[1 + usize::from(self.has_initial)..]
    }

    /// What a column of the body is shown as, given how the arguments of the call are.
    pub(crate) fn column_name(&self, id: ColumnId, args: &[String]) -> String {
        let level = if self.height == 0 { String::new() } else { (self.height + 1).to_string() };
        match id {
            ELEMENT => format!("x{level}"),
            INDEX => format!("i{level}"),
            ACCUMULATOR => format!("acc{level}"),
            _ => self.captures(args)[id.0 as usize - FIRST_CAPTURE].clone(),
        }
    }

    /// The call, with `body` after the arrow.
    pub(crate) fn display(&self, args: &[String], body: &str) -> String {
        let slots = self.function.parameters().iter().filter(|&&slot| slot != INDEX || self.first_index.is_some());
        let params: Vec<_> = slots.map(|&slot| self.column_name(slot, args)).collect();
        let params = if let [only] = &params[..] { only.clone() } else { format!("({})", params.join(", ")) };
        let own = args[..args.len() - self.captures(args).len()].join(", ");
        format!("{}({own}, {params} -> {body})", self.function.name())
    }
}

/// Binds the step of a fold, widening the accumulator until it holds what the step gives.
fn bind_step(initial: &DataType, bind: &mut dyn FnMut(&DataType) -> Result<Expr>) -> Result<Expr> {
    const ROUNDS: usize = 3;
    let mut accumulator = initial.clone();
    for round in 0..ROUNDS {
        let step = bind(&accumulator)?;
        let wider = match wider_type(&accumulator, &step.ty).unwrap_or(step.ty.clone()) {
            wider if wider == accumulator => return step.cast(&accumulator),
            // A product gains digits after the point at every step, which no decimal has room for.
            DataType::Decimal { .. } if round > 0 => DataType::Float64,
            DataType::Decimal { scale, .. } => decimal(DataType::MAX_PRECISION, scale),
            wider => wider,
        };
        accumulator = wider;
    }
    Err(Error::new(Code::TypeMismatch, "the accumulator of a fold changes its type at every step")
        .with_hint("cast the initial value and the result of the lambda to one type"))
}

struct Closure<'a> {
    params: &'a [ColumnId],
    slots: &'a [ColumnId],
    captures: Vec<Expr>,
}

impl Closure<'_> {
    /// Renumbers the columns of `expr`. But if it can be computed once for the whole list, leaves it and returns true.
    /// What can fail is not, as the list may be empty or a `CASE` may guard it.
    fn close(&mut self, expr: &mut Expr) -> bool {
        if let Some(at) = self.params.iter().position(|&param| expr.as_column() == Some(param)) {
            expr.kind = Kind::Column(self.slots[at]);
            return false;
        }
        let are_outer: Vec<bool> = expr.args.iter_mut().map(|arg| self.close(arg)).collect();
        if !are_outer.contains(&false) && !expr.can_fail_itself() && !expr.is_volatile_itself() {
            return true;
        }
        expr.args.iter_mut().zip(are_outer).filter(|(_, is_outer)| *is_outer).for_each(|(arg, _)| self.capture(arg));
        false
    }

    fn capture(&mut self, expr: &mut Expr) {
        if expr.as_literal().is_some() {
            return;
        }
        let at = self.captures.iter().position(|known| known == expr).unwrap_or(self.captures.len());
        let outer = std::mem::replace(expr, Expr::column(ColumnId((FIRST_CAPTURE + at) as u32), expr.ty.clone()));
        if at == self.captures.len() {
            self.captures.push(outer);
        }
    }
}
