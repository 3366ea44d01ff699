//! The formulas over [moments](super::moments).

use dunnart_vector::DataType::{self, Float64};
use dunnart_vector::{Field, Result};

use super::AggregateFunction;
use super::formula::{Builder, float, given};
use super::moments::{Comoments, CompensatedSum, HigherMoments, Moments, Product, Summary};
use crate::{Comparison, Expr};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Sample,
    Population,
}

/// One side of the pairs, and its fields in [`Comoments`].
pub(super) struct Side {
    argument: usize,
    mean: &'static str,
    squares: &'static str,
}

/// A regression takes the dependent value first.
pub(super) const Y: Side = Side { argument: 0, mean: "mean_y", squares: "squares_y" };
pub(super) const X: Side = Side { argument: 1, mean: "mean_x", squares: "squares_x" };

/// An expression of type `DOUBLE`, so that formulas can be written with operators.
#[derive(Clone)]
struct Term(Expr);

macro_rules! operators {
    ($($trait:ident $method:ident $name:literal),*) => {$(
        impl<T: Into<Term>> std::ops::$trait<T> for Term {
            type Output = Term;

            fn $method(self, other: T) -> Term {
                Term(Expr::call($name, vec![self.0, other.into().0]).expect("arithmetic takes floats"))
            }
        }
    )*};
}
operators!(Add add "+", Sub sub "-", Mul mul "*", Div div "/");

impl From<f64> for Term {
    fn from(value: f64) -> Self {
        Self(float(value))
    }
}

impl Term {
    fn sqrt(self) -> Self {
        Self(Expr::call("sqrt", vec![self.0]).expect("sqrt takes a float"))
    }

    fn is(self, comparison: Comparison, value: f64) -> Result<Expr> {
        Expr::compare(comparison, self.0, float(value))
    }

    /// Null unless the condition holds.
    fn only_if(self, condition: Expr) -> Result<Self> {
        Expr::case(vec![(condition, self.0)], None).map(Self)
    }
}

/// The result of a primitive: a struct of floats, with a count among them.
struct State(Expr);

impl State {
    fn of<const N: usize, S: Summary<N>>(of: &mut Builder, function: AggregateFunction) -> Self {
        let arg = match &of.call.args[..] {
            [y, x] => given(Expr::pack(vec![("y".into(), y.clone()), ("x".into(), x.clone())]), [y.clone(), x.clone()]),
            _ => of.arg(0),
        };
        Self::over::<N, S>(of, function, arg)
    }

    fn over<const N: usize, S: Summary<N>>(of: &mut Builder, function: AggregateFunction, arg: Expr) -> Self {
        Self(of.part(
            function,
            arg,
            DataType::Struct(S::FIELDS.iter().map(|name| Field::new(*name, Float64)).collect()),
        ))
    }

    fn get(&self, name: &str) -> Term {
        Term(self.0.clone().field(name).expect("the state has the field"))
    }

    fn count(&self) -> Term {
        self.get("count")
    }

    /// Null unless there were more than `least` values.
    fn given_more_than(&self, least: f64, result: Term) -> Result<Expr> {
        Ok(result.only_if(self.count().is(Comparison::Gt, least)?)?.0)
    }

    /// A variance or covariance, from the field that holds its sum.
    fn mean_square(&self, sum: &str, scope: Scope) -> Result<Expr> {
        let lost = f64::from(scope == Scope::Sample);
        self.given_more_than(lost, self.get(sum) / (self.count() - lost))
    }

    /// Null if all the values were equal.
    fn given_spread(&self, squares: &str, result: Term) -> Result<Term> {
        result.only_if(self.get(squares).is(Comparison::Ne, 0.0)?)
    }

    fn slope(&self) -> Term {
        self.get("products") / self.get(X.squares)
    }

    fn correlation(&self) -> Term {
        self.get("products") / (self.get(X.squares).sqrt() * self.get(Y.squares).sqrt())
    }
}

fn moments(of: &mut Builder) -> State {
    State::of::<3, Moments>(of, AggregateFunction::Moments)
}

fn higher_moments(of: &mut Builder) -> State {
    State::of::<5, HigherMoments>(of, AggregateFunction::HigherMoments)
}

fn comoments(of: &mut Builder) -> State {
    State::of::<6, Comoments>(of, AggregateFunction::Comoments)
}

pub(super) fn product(of: &mut Builder) -> Result<Expr> {
    let state = State::of::<2, Product>(of, AggregateFunction::Product);
    state.given_more_than(0.0, state.get("product"))
}

pub(super) fn compensated(of: &mut Builder, is_mean: bool) -> Result<Expr> {
    let state = State::of::<3, CompensatedSum>(of, AggregateFunction::CompensatedSum);
    let sum = state.get("sum") + state.get("lost");
    state.given_more_than(0.0, if is_mean { sum / state.count() } else { sum })
}

pub(super) fn variance(of: &mut Builder, scope: Scope) -> Result<Expr> {
    moments(of).mean_square("squares", scope)
}

pub(super) fn deviation(of: &mut Builder, scope: Scope) -> Result<Expr> {
    Ok(Term(variance(of, scope)?).sqrt().0)
}

/// As in DuckDB, from the deviation of the population.
pub(super) fn standard_error(of: &mut Builder) -> Result<Expr> {
    let state = moments(of);
    state.given_more_than(0.0, state.get("squares").sqrt() / state.count())
}

pub(super) fn skewness(of: &mut Builder) -> Result<Expr> {
    let state = higher_moments(of);
    let (n, squares) = (|| state.count(), || state.get("squares"));
    let skewness = n() * (n() - 1.0).sqrt() / (n() - 2.0) * state.get("cubes") / (squares() * squares().sqrt());
    state.given_more_than(2.0, state.given_spread("squares", skewness)?)
}

/// By how much it exceeds that of a normal distribution.
pub(super) fn kurtosis(of: &mut Builder, scope: Scope) -> Result<Expr> {
    let state = higher_moments(of);
    let n = || state.count();
    let excess = n() * state.get("fourths") / (state.get("squares") * state.get("squares")) - 3.0;
    let (least, excess) = match scope {
        Scope::Population => (1.0, excess),
        Scope::Sample => (3.0, (n() - 1.0) * ((n() + 1.0) * excess + 6.0) / ((n() - 2.0) * (n() - 3.0))),
    };
    state.given_more_than(least, state.given_spread("squares", excess)?)
}

pub(super) fn covariance(of: &mut Builder, scope: Scope) -> Result<Expr> {
    comoments(of).mean_square("products", scope)
}

pub(super) fn correlation(of: &mut Builder) -> Result<Expr> {
    let state = comoments(of);
    state.given_more_than(0.0, state.correlation())
}

/// One side of the whole pairs, which costs less to sum up than both. `None` where it takes both to tell them apart.
fn alone(of: &Builder, side: &Side) -> Option<Expr> {
    (!of.call.distinct).then(|| given(of.arg(side.argument), [of.arg(1 - side.argument)]))
}

pub(super) fn pair_count(of: &mut Builder) -> Result<Expr> {
    let count = match alone(of, &Y) {
        Some(values) => of.part(AggregateFunction::Count, values, DataType::Int64),
        None => comoments(of).count().0,
    };
    count.cast(&DataType::UInt32)
}

pub(super) fn side_mean(of: &mut Builder, side: Side) -> Result<Expr> {
    let Some(values) = alone(of, &side) else { return comoment(of, side.mean) };
    of.average(values)
}

pub(super) fn side_squares(of: &mut Builder, side: Side) -> Result<Expr> {
    let Some(values) = alone(of, &side) else { return comoment(of, side.squares) };
    let state = State::over::<3, Moments>(of, AggregateFunction::Moments, values);
    state.given_more_than(0.0, state.get("squares"))
}

pub(super) fn comoment(of: &mut Builder, name: &str) -> Result<Expr> {
    let state = comoments(of);
    state.given_more_than(0.0, state.get(name))
}

pub(super) fn slope(of: &mut Builder) -> Result<Expr> {
    let state = comoments(of);
    state.given_more_than(0.0, state.slope())
}

pub(super) fn intercept(of: &mut Builder) -> Result<Expr> {
    let state = comoments(of);
    Ok(state.given_spread(X.squares, state.get(Y.mean) - state.slope() * state.get(X.mean))?.0)
}

/// A level line explains all of a constant.
pub(super) fn determination(of: &mut Builder) -> Result<Expr> {
    let state = comoments(of);
    let (is_level, squared) =
        (state.get(Y.squares).is(Comparison::Eq, 0.0)?, state.correlation() * state.correlation());
    Ok(state.given_spread(X.squares, Term(Expr::case(vec![(is_level, float(1.0))], Some(squared.0))?))?.0)
}
