//! How each aggregate reduces to primitives, whose partial state is their result.

use dunnart_vector::DataType::{self, Binary, Float64, Int64, List};
use dunnart_vector::{Field, Result, Value};

use super::AggregateFunction::{self, *};
use super::call::{Fraction, sum_type};
use super::{AggregateCall, comoments};
use crate::functions::{PAIR, quantile};
use crate::{Comparison, Expr, Function, Kind};

impl AggregateCall {
    /// This aggregate as an expression over primitive ones, each of which `primitive` turns into a column. `None` if it
    /// is a primitive.
    pub fn decompose(&self, primitive: &mut dyn FnMut(AggregateCall) -> Expr) -> Option<Expr> {
        let first = self.args.first()?;
        let mut part =
            |function, arg: &Expr, ty| primitive(Self { function, args: vec![arg.clone()], ty, ..self.clone() });
        let mut comoments = |x: &Expr, y: &Expr| part(Comoments, &pair(x, y), floats(&comoments::FIELDS));
        let values = List(first.ty.clone().into());
        let formula = match self.function {
            CovarSamp | CovarPop => {
                mean_square(comoments(first, &self.args[1]), "products", self.function == CovarSamp)
            }
            Corr => {
                // The moments of each side must pass over the rows where the other is null.
                let both = pair(first, &self.args[1]);
                let [x, y] = ["first", "second"].map(|name| both.clone().field(name).expect("a pair has both"));
                correlation(comoments(first, &self.args[1]), comoments(&x, &x), comoments(&y, &y))
            }
            Avg => Expr::call("/", vec![part(Sum, first, sum_type(&first.ty)), part(Count, first, Int64)]),
            VarSamp | VarPop | StddevSamp | StddevPop => {
                spread(self.function, part(Moments, first, floats(&["count", "mean", "squares"])))
            }
            ArgMin | ArgMax => {
                let ranked = pair(&self.args[1], first);
                part(if self.function == ArgMin { Min } else { Max }, &ranked, ranked.ty.clone()).field("second")
            }
            QuantileCont(at) => Ok(quantile_of(&quantile::CONTINUOUS, part(Collect, first, values), at, &self.ty)),
            QuantileDisc(at) => Ok(quantile_of(&quantile::DISCRETE, part(Collect, first, values), at, &self.ty)),
            ApproxQuantile(at) => first.clone().cast(&Float64).and_then(|floats| {
                quantile_of(&quantile::APPROXIMATE, part(Sketch, &floats, Binary), at, &Float64).cast(&self.ty)
            }),
            _ => return None,
        };
        Some(formula.expect("the formula is well typed for every argument that binds"))
    }

    /// The primitive that combines partial results of this one.
    pub fn merger(&self, partial: Expr) -> AggregateCall {
        let function = match self.function {
            CountRows | Count => SumCounts,
            Moments => MergeMoments,
            Collect => MergeCollected,
            same => same,
        };
        Self::plain(function, vec![partial], self.ty.clone())
    }
}

fn floats(names: &[&str]) -> DataType {
    DataType::Struct(names.iter().map(|name| Field::new(*name, Float64)).collect())
}

fn float(value: f64) -> Expr {
    Expr::literal(Value::Float(value), Float64)
}

/// Null if either is, so that the row is passed over.
fn pair(first: &Expr, second: &Expr) -> Expr {
    let packed = Expr::pack(vec![("first".into(), first.clone()), ("second".into(), second.clone())]);
    Expr { kind: Kind::Call(&PAIR), ..packed }
}

fn quantile_of(function: &'static Function, state: Expr, at: Fraction, ty: &DataType) -> Expr {
    Expr::new(Kind::Call(function), vec![state, float(at.get())], ty.clone())
}

/// Null unless the moments count more than `least` values.
fn given_more_than(least: f64, moments: &Expr, result: Expr) -> Result<Expr> {
    Expr::case(vec![(Expr::compare(Comparison::Gt, moments.clone().field("count")?, float(least))?, result)], None)
}

/// A variance or covariance, from the field of the moments that holds its sum.
fn mean_square(moments: Expr, sum: &str, is_sample: bool) -> Result<Expr> {
    let lost = f64::from(is_sample);
    let freedom = Expr::call("-", vec![moments.clone().field("count")?, float(lost)])?;
    given_more_than(lost, &moments, Expr::call("/", vec![moments.clone().field(sum)?, freedom])?)
}

fn spread(function: AggregateFunction, moments: Expr) -> Result<Expr> {
    let variance = mean_square(moments, "squares", matches!(function, VarSamp | StddevSamp))?;
    if matches!(function, VarSamp | VarPop) { Ok(variance) } else { Expr::call("sqrt", vec![variance]) }
}

fn correlation(xy: Expr, xx: Expr, yy: Expr) -> Result<Expr> {
    let root = |moments: Expr| Expr::call("sqrt", vec![moments.field("products")?]);
    let scale = Expr::call("*", vec![root(xx)?, root(yy)?])?;
    given_more_than(0.0, &xy, Expr::call("/", vec![xy.clone().field("products")?, scale])?)
}
