//! Calls of aggregates: their names, arguments and types.

use std::mem::discriminant;

use dunnart_vector::{Code, DataType, Error, Result, Value};

use crate::coerce::{decimal, is_timestamp};
use crate::functions::no_overload;
use crate::{ColumnId, Expr};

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
    /// Some value that is not null.
    AnyValue,
    /// The count, the mean and the sum of squared distances from it, as a struct.
    Moments,
    /// Combines partial [`Self::Moments`].
    MergeMoments,
    /// As [`Self::Moments`], for pairs of values. It also combines its own partial results.
    Comoments,
    /// The values that are not null, as a list in no promised order.
    Collect,
    /// Combines partial [`Self::Collect`]s.
    MergeCollected,
    /// A serialized t-digest of floats. It also combines its own partial results.
    Sketch,
    Avg,
    VarSamp,
    VarPop,
    StddevSamp,
    StddevPop,
    CovarSamp,
    CovarPop,
    Corr,
    /// The first argument, from the row where the second is least. Ties go to the least first argument.
    ArgMin,
    /// As [`Self::ArgMin`], for the greatest of both.
    ArgMax,
    QuantileCont(Fraction),
    QuantileDisc(Fraction),
    ApproxQuantile(Fraction),
}

/// A number from zero to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fraction(u64);

impl Fraction {
    const HALF: Self = Self(0.5_f64.to_bits());

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }

    fn of(expr: &Expr, name: &str) -> Result<Self> {
        let is_constant = expr.ty.is_numeric() && expr.columns().next().is_none() && !expr.is_volatile();
        match is_constant.then(|| expr.clone().cast(&DataType::Float64)?.evaluate_constant()).transpose()? {
            Some(Value::Float(fraction @ 0.0..=1.0)) => Ok(Self(fraction.to_bits())),
            _ => Err(Error::new(Code::InvalidArgument, format!("{name} needs one constant fraction, from 0 to 1"))
                .with_hint("call it once for each fraction: calls on the same values share their work")),
        }
    }
}

use AggregateFunction::*;

/// The first name of a function is the one that is shown.
const NAMES: &[(&str, AggregateFunction)] = &[
    ("count", Count),
    ("count_star", CountRows),
    ("sum", Sum),
    ("count_if", Sum),
    ("countif", Sum),
    ("min", Min),
    ("bool_and", Min),
    ("max", Max),
    ("bool_or", Max),
    ("any_value", AnyValue),
    ("avg", Avg),
    ("mean", Avg),
    ("var_samp", VarSamp),
    ("variance", VarSamp),
    ("var_pop", VarPop),
    ("stddev_samp", StddevSamp),
    ("stddev", StddevSamp),
    ("stddev_pop", StddevPop),
    ("covar_samp", CovarSamp),
    ("covar_pop", CovarPop),
    ("corr", Corr),
    ("arg_min", ArgMin),
    ("argmin", ArgMin),
    ("min_by", ArgMin),
    ("arg_max", ArgMax),
    ("argmax", ArgMax),
    ("max_by", ArgMax),
    ("quantile_cont", QuantileCont(Fraction::HALF)),
    ("median", QuantileCont(Fraction::HALF)),
    ("quantile_disc", QuantileDisc(Fraction::HALF)),
    ("quantile", QuantileDisc(Fraction::HALF)),
    ("approx_quantile", ApproxQuantile(Fraction::HALF)),
];

pub(crate) fn aggregate_names() -> impl Iterator<Item = &'static str> {
    NAMES.iter().map(|(name, _)| *name)
}

pub fn is_aggregate(name: &str) -> bool {
    aggregate_names().any(|known| known.eq_ignore_ascii_case(name))
}

impl AggregateFunction {
    pub fn name(self) -> &'static str {
        match self {
            SumCounts => "sum_counts",
            Moments => "moments",
            MergeMoments => "merge_moments",
            Comoments => "comoments",
            Collect => "collect",
            MergeCollected => "merge_collected",
            Sketch => "sketch",
            _ => {
                NAMES.iter().find(|(_, other)| discriminant(other) == discriminant(&self)).map_or("", |(name, _)| name)
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AggregateCall {
    pub function: AggregateFunction,
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    /// The order in which it sees its rows. Empty where that cannot matter.
    pub order: Vec<OrderKey>,
    /// Ascends with input order, and settles what `order` does not.
    pub position: Option<Expr>,
    pub ty: DataType,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OrderKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

impl AggregateCall {
    /// A call with no `DISTINCT`, filter or order, of arguments that are known to suit.
    pub fn plain(function: AggregateFunction, args: Vec<Expr>, ty: DataType) -> Self {
        Self { function, args, distinct: false, filter: None, order: Vec::new(), position: None, ty }
    }

    /// `ORDER BY` among the arguments, or `WITHIN GROUP`.
    pub fn ordered_by(self, _keys: Vec<OrderKey>) -> Result<Self> {
        Ok(self)
    }

    /// Whether its result depends on input order, which it has not been [given](Self::with_position).
    pub fn needs_position(&self) -> bool {
        false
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

    /// `count` without arguments counts rows.
    pub fn bind(name: &str, args: Vec<Expr>, distinct: bool, filter: Option<Expr>) -> Result<Self> {
        let Some(&(name, function)) = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
            let error = Error::new(Code::UnknownFunction, format!("there is no aggregate named {name:?}"));
            return Err(error.with_nearest(name, aggregate_names()));
        };
        let filter = filter.map(|filter| filter.cast(&DataType::Boolean)).transpose()?;
        if distinct && function == Corr {
            return Err(
                Error::new(Code::Unsupported, "corr does not take DISTINCT").with_hint("select distinct pairs first")
            );
        }
        let resolved = match (function, args.as_slice()) {
            (Count | CountRows, []) => Some((CountRows, Vec::new(), DataType::Int64)),
            (ArgMin | ArgMax, [arg, _]) => Some((function, args.clone(), arg.ty.clone())),
            (CovarSamp | CovarPop | Corr, [x, y]) => {
                let floats = [x, y].map(|arg| is_number(&arg.ty).then(|| arg.clone().cast(&DataType::Float64)));
                let floats: Option<Result<Vec<_>>> = floats.into_iter().collect();
                floats.transpose()?.map(|floats| (function, floats, DataType::Float64))
            }
            (_, [arg]) if name == "median" => {
                // Text and the like have nothing between their values.
                let has_gaps = arg.ty != DataType::Interval && interpolated_type(&arg.ty).is_none();
                of_quantile(if has_gaps { QuantileDisc(Fraction::HALF) } else { function }, arg)?
            }
            (_, _) if name == "median" => None,
            (QuantileCont(_), [arg, at]) => of_quantile(QuantileCont(Fraction::of(at, name)?), arg)?,
            (QuantileDisc(_), [arg, at]) => of_quantile(QuantileDisc(Fraction::of(at, name)?), arg)?,
            (ApproxQuantile(_), [arg, at]) => of_quantile(ApproxQuantile(Fraction::of(at, name)?), arg)?,
            (_, [arg]) => of_one(name, function, arg.clone())?,
            _ => None,
        };
        let (function, args, ty) = resolved.ok_or_else(|| no_overload(name, &args))?;
        Ok(Self { distinct, filter, ..Self::plain(function, args, ty) })
    }

    pub fn display(&self, name: &dyn Fn(ColumnId) -> String) -> String {
        let distinct = if self.distinct { "DISTINCT " } else { "" };
        let mut args: Vec<_> = self.args.iter().map(|arg| arg.display(name)).collect();
        if let QuantileCont(at) | QuantileDisc(at) | ApproxQuantile(at) = self.function {
            args.push(at.get().to_string());
        }
        let call = match self.function {
            CountRows => "count(*)".to_owned(),
            _ => format!("{}({distinct}{})", self.function.name(), args.join(", ")),
        };
        match &self.filter {
            Some(filter) => format!("{call} FILTER ({})", filter.display(name)),
            None => call,
        }
    }
}

/// The function, its converted arguments and its type. `None` if the arguments do not suit.
type Resolved = Result<Option<(AggregateFunction, Vec<Expr>, DataType)>>;

fn is_number(ty: &DataType) -> bool {
    ty.is_numeric() || matches!(ty, DataType::Null | DataType::Boolean)
}

fn of_one(name: &str, function: AggregateFunction, arg: Expr) -> Resolved {
    let takes_booleans = matches!(name, "count_if" | "countif" | "bool_and" | "bool_or");
    let arg = if takes_booleans { arg.coerce(&DataType::Boolean)? } else { arg };
    let (arg, ty) = match function {
        Count => (arg, DataType::Int64),
        Min | Max | AnyValue => (arg.clone(), arg.ty),
        Sum | Avg if is_number(&arg.ty) => {
            let arg = if arg.ty.is_numeric() { arg } else { arg.cast(&DataType::Int8)? };
            let ty = if function == Sum { sum_type(&arg.ty) } else { DataType::Float64 };
            (arg, ty)
        }
        VarSamp | VarPop | StddevSamp | StddevPop if is_number(&arg.ty) => {
            (arg.cast(&DataType::Float64)?, DataType::Float64)
        }
        _ => return Ok(None),
    };
    Ok(Some((function, vec![arg], ty)))
}

/// The type of what lies between two values.
fn interpolated_type(ty: &DataType) -> Option<DataType> {
    match ty {
        _ if ty.is_integer() || *ty == DataType::Null => Some(DataType::Float64),
        DataType::Date => Some(DataType::Timestamp),
        _ => (ty.is_numeric() || is_timestamp(ty) || *ty == DataType::Time).then(|| ty.clone()),
    }
}

fn of_quantile(function: AggregateFunction, arg: &Expr) -> Resolved {
    let ty = match function {
        QuantileCont(_) => interpolated_type(&arg.ty),
        ApproxQuantile(_) if arg.ty == DataType::Null => Some(DataType::Float64),
        ApproxQuantile(_) => arg.ty.is_numeric().then(|| arg.ty.clone()),
        _ => Some(arg.ty.clone()),
    };
    ty.map(|ty| Ok((function, vec![arg.clone().cast(&ty)?], ty))).transpose()
}

pub(super) fn sum_type(arg: &DataType) -> DataType {
    match arg {
        DataType::Decimal { scale, .. } => decimal(DataType::MAX_PRECISION, *scale),
        _ if arg.is_float() => DataType::Float64,
        _ => DataType::Int128,
    }
}
