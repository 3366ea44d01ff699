//! Calls of aggregates.

use dunnart_vector::{Code, DataType, Error, Result, Value};

use super::Extension;
use super::catalog::{CATALOG, Meaning, aggregate_names};
use super::formula::Builder;
use super::parameter::{Parameter, accept};
use crate::functions::no_overload;
use crate::{ColumnId, Expr, Quantiles};

/// All but the last are primitives: they take one argument at most, and pass over its nulls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AggregateFunction {
    /// `count(*)`.
    CountRows,
    Count,
    /// Adds up partial counts, so it gives zero for no rows.
    SumCounts,
    Sum,
    Min,
    Max,
    /// Some value, whichever is cheapest to find.
    AnyValue,
    BitAnd,
    BitOr,
    BitXor,
    /// The count and the product, as a struct.
    Product,
    /// The count, the sum and what rounding took from it.
    CompensatedSum,
    /// The count, the mean and the sum of squared distances from it.
    Moments,
    /// As [`Self::Moments`], up to fourth powers.
    HigherMoments,
    /// As [`Self::Moments`], for pairs of values.
    Comoments,
    /// The struct that a ranking of its fields puts first.
    Best,
    /// The first few such structs, as a list in no promised order.
    Top,
    /// The values, as a list in no promised order.
    Collect,
    /// Each distinct value with its count and its first position, as a list in no promised order.
    Tally,
    /// Bytes from which quantiles can be estimated.
    Sketch,
    /// Bytes from which the number of distinct values can be estimated.
    DistinctSketch,
    /// One that another crate defines.
    Extension(&'static Extension),
    /// By its place in the catalog.
    Formula(usize),
}

impl AggregateFunction {
    pub fn name(self) -> &'static str {
        match self {
            Self::CountRows => "count_star",
            Self::Count => "count",
            Self::SumCounts => "sum_counts",
            Self::Sum => "sum",
            Self::Min => "min",
            Self::Max => "max",
            Self::AnyValue => "any_value",
            Self::BitAnd => "bit_and",
            Self::BitOr => "bit_or",
            Self::BitXor => "bit_xor",
            Self::Product => "product",
            Self::CompensatedSum => "compensated_sum",
            Self::Moments => "moments",
            Self::HigherMoments => "higher_moments",
            Self::Comoments => "comoments",
            Self::Best => "best",
            Self::Top => "top",
            Self::Collect => "collect",
            Self::Tally => "tally",
            Self::Sketch => "sketch",
            Self::DistinctSketch => "distinct_sketch",
            Self::Extension(extension) => extension.name,
            Self::Formula(at) => CATALOG[at].names[0],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AggregateCall {
    pub function: AggregateFunction,
    pub args: Vec<Expr>,
    /// The arguments that must be constant, such as a fraction or a separator, as literals.
    pub settings: Vec<Expr>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    /// The order in which it sees its rows. Empty where that cannot matter.
    pub order: Vec<SortKey>,
    /// Ascends with input order, and settles what `order` does not.
    pub position: Option<Expr>,
    pub ty: DataType,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

impl SortKey {
    /// With nulls last.
    pub fn ascending(expr: Expr) -> Self {
        Self { expr, descending: false, nulls_first: false }
    }
}

impl AggregateCall {
    /// A call with no `DISTINCT`, filter or order, of arguments that are known to suit.
    pub fn plain(function: AggregateFunction, args: Vec<Expr>, ty: DataType) -> Self {
        let (settings, order) = (Vec::new(), Vec::new());
        Self { function, args, settings, distinct: false, filter: None, order, position: None, ty }
    }

    /// `count` without arguments counts rows.
    pub fn bind(name: &str, args: Vec<Expr>, distinct: bool, filter: Option<Expr>) -> Result<Self> {
        let filter = filter.map(|filter| filter.cast(&DataType::Boolean)).transpose()?;
        if let Some(extension) = Extension::named(name) {
            let call = (extension.bind)(extension, &args).ok_or_else(|| no_overload(extension.name, &args))??;
            return Ok(Self { distinct, filter, ..call });
        }
        let mut entries = CATALOG.iter().enumerate().filter(|(_, entry)| entry.is_named(name)).peekable();
        if entries.peek().is_none() {
            let error = Error::new(Code::UnknownFunction, format!("there is no aggregate named {name:?}"));
            return Err(error.with_nearest(name, aggregate_names()));
        }
        for (at, entry) in entries {
            let Some((args, settings)) = accept(name, entry.parameters, &args)? else { continue };
            let mut call = Self::plain(AggregateFunction::Formula(at), args, DataType::Null);
            (call.settings, call.distinct, call.filter) = (settings, distinct, filter);
            if let Meaning::Primitive(function, ty) = entry.meaning {
                (call.ty, call.function) = (ty(&call.args), function);
            }
            let mut column = |primitive: Self| Expr::column(ColumnId(0), primitive.ty);
            if let Some(formula) = entry.meaning.build(&mut Builder { call: &call, primitive: &mut column }) {
                call.ty = formula?.ty;
            }
            return Ok(call);
        }
        Err(no_overload(&name.to_ascii_lowercase(), &args))
    }

    fn depends_on_order(&self) -> bool {
        matches!(self.function, AggregateFunction::Formula(at) if matches!(CATALOG[at].meaning, Meaning::Ordered(_)))
    }

    /// `ORDER BY` among the arguments, or `WITHIN GROUP`.
    pub fn ordered_by(self, keys: Vec<SortKey>) -> Result<Self> {
        if self.distinct && keys.iter().any(|key| !self.args.contains(&key.expr)) && self.depends_on_order() {
            let message = format!("{}(DISTINCT ...) can be ordered only by its argument", self.function.name());
            return Err(Error::new(Code::InvalidArgument, message).with_hint("leave out DISTINCT, or group first"));
        }
        // All that an order tells a quantile is from which end to count.
        let is_quantile =
            matches!(self.function, AggregateFunction::Formula(at) if CATALOG[at].takes(Parameter::Fractions));
        let matters = self.depends_on_order() || (is_quantile && keys.first().is_some_and(|key| key.descending));
        Ok(if matters { Self { order: keys, ..self } } else { self })
    }

    /// Whether its result depends on input order, which it has not been [given](Self::with_position).
    pub fn needs_position(&self) -> bool {
        let is_settled = self.position.is_some() || self.order.iter().any(|key| self.args.first() == Some(&key.expr));
        self.depends_on_order() && !is_settled
    }

    pub fn with_position(self, position: Expr) -> Self {
        Self { position: Some(position), ..self }
    }

    /// All that it reads of a row.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.args.iter().chain(&self.filter).chain(self.order.iter().map(|key| &key.expr)).chain(&self.position)
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let order = self.order.iter_mut().map(|key| &mut key.expr);
        self.args.iter_mut().chain(&mut self.filter).chain(order).chain(&mut self.position)
    }

    /// This aggregate as an expression over primitive ones, each of which `primitive` turns into a column. They get its
    /// filter, and have no order. `None` if it is a primitive.
    pub fn decompose(&self, primitive: &mut dyn FnMut(AggregateCall) -> Expr) -> Option<Expr> {
        let AggregateFunction::Formula(at) = self.function else { return None };
        let formula = CATALOG[at].meaning.build(&mut Builder { call: self, primitive })?;
        Some(formula.and_then(|formula| formula.cast(&self.ty)).expect("it was built once when the call was bound"))
    }

    /// For an exact quantile of the first argument, so that a caller can find the values in a way of its own.
    pub fn quantiles(&self) -> Option<Quantiles> {
        let AggregateFunction::Formula(at) = self.function else { return None };
        let Meaning::Quantile(rule) = CATALOG[at].meaning else { return None };
        let fractions = self.settings.first().and_then(Expr::as_literal).unwrap_or(&Value::Float(0.5));
        Some(Quantiles::new(rule, fractions, !self.order.is_empty(), self.args[0].ty.clone(), &self.ty))
    }

    /// Its result for no rows, which for most is null.
    pub fn of_no_rows(&self) -> Result<Value> {
        let mut state = |primitive: Self| {
            let state = primitive.accumulator().finish(1).map_or(Value::Null, |states| states.value(0));
            Expr::literal(state, primitive.ty)
        };
        self.decompose(&mut state).unwrap_or_else(|| state(self.clone())).evaluate_constant()
    }

    /// The primitive that combines partial results of this one.
    pub fn merger(&self, partial: Expr) -> AggregateCall {
        use AggregateFunction::{Count, CountRows, SumCounts};
        let function = if matches!(self.function, CountRows | Count) { SumCounts } else { self.function };
        Self { settings: self.settings.clone(), ..Self::plain(function, vec![partial], self.ty.clone()) }
    }

    pub fn display(&self, name: &dyn Fn(ColumnId) -> String) -> String {
        let distinct = if self.distinct { "DISTINCT " } else { "" };
        let args: Vec<_> = self.args.iter().chain(&self.settings).map(|arg| arg.display(name)).collect();
        let key = |key: &SortKey| {
            let (direction, nulls) = (if key.descending { " DESC" } else { "" }, " NULLS FIRST");
            format!("{}{direction}{}", key.expr.display(name), if key.nulls_first { nulls } else { "" })
        };
        let keys: Vec<_> = self.order.iter().map(key).collect();
        let order = if keys.is_empty() { String::new() } else { format!(" ORDER BY {}", keys.join(", ")) };
        let call = match self.function {
            AggregateFunction::CountRows => "count(*)".to_owned(),
            _ => format!("{}({distinct}{}{order})", self.function.name(), args.join(", ")),
        };
        match &self.filter {
            Some(filter) => format!("{call} FILTER ({})", filter.display(name)),
            None => call,
        }
    }
}
