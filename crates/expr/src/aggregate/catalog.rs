//! Every aggregate by name: what it takes, and how it reduces to primitives.

use dunnart_vector::{DataType, Result};

use super::AggregateFunction::{self, *};
use super::formula::{self, Builder, sum_type};
use super::ordered::{self, End, Nulls};
use super::parameter::Parameter::{self, *};
use super::statistics::{self, Scope, X, Y};
use crate::Expr;
use crate::functions::quantile::Rule;

pub(super) struct Entry {
    /// The first is the one that is shown.
    pub names: &'static [&'static str],
    pub parameters: &'static [Parameter],
    pub meaning: Meaning,
}

type Build = fn(&mut Builder) -> Result<Expr>;

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    /// With its type, given its arguments.
    Primitive(AggregateFunction, fn(&[Expr]) -> DataType),
    Formula(Build),
    /// A formula whose result depends on the order of the rows.
    Ordered(Build),
    Quantile(Rule),
}

impl Meaning {
    /// `None` for a primitive.
    pub fn build(self, of: &mut Builder) -> Option<Result<Expr>> {
        match self {
            Self::Primitive(..) => None,
            Self::Formula(build) | Self::Ordered(build) => Some(build(of)),
            Self::Quantile(rule) => Some(Ok(formula::exact_quantile(of, rule))),
        }
    }
}

type Names = &'static [&'static str];

const fn counting(names: Names, parameters: &'static [Parameter], function: AggregateFunction) -> Entry {
    Entry { names, parameters, meaning: Meaning::Primitive(function, |_| DataType::Int64) }
}

const fn adding(names: Names, parameters: &'static [Parameter]) -> Entry {
    Entry { names, parameters, meaning: Meaning::Primitive(Sum, |args| sum_type(&args[0].ty)) }
}

/// A primitive whose result is of the type of its argument.
const fn alike(names: Names, parameters: &'static [Parameter], function: AggregateFunction) -> Entry {
    Entry { names, parameters, meaning: Meaning::Primitive(function, |args| args[0].ty.clone()) }
}

const fn formula(names: Names, parameters: &'static [Parameter], build: Build) -> Entry {
    Entry { names, parameters, meaning: Meaning::Formula(build) }
}

const fn ordered(names: Names, parameters: &'static [Parameter], build: Build) -> Entry {
    Entry { names, parameters, meaning: Meaning::Ordered(build) }
}

const fn quantile(names: Names, parameters: &'static [Parameter], rule: Rule) -> Entry {
    Entry { names, parameters, meaning: Meaning::Quantile(rule) }
}

const AVG: Names = &["avg", "mean"];
const ARG_MIN: Names = &["arg_min", "argmin", "min_by"];
const ARG_MAX: Names = &["arg_max", "argmax", "max_by"];
const PAIR: &[Parameter] = &[Float, Float];

/// Of the entries with one name, the first that takes the arguments is used.
pub(super) static CATALOG: &[Entry] = &[
    counting(&["count", "count_star"], &[], CountRows),
    counting(&["count"], &[Any], Count),
    adding(&["sum"], &[Number]),
    formula(&["sum"], &[Interval], |of| formula::of_intervals(of, false)),
    formula(&["count_if", "countif"], &[Boolean], formula::count_if),
    alike(&["min"], &[Any], Min),
    alike(&["max"], &[Any], Max),
    alike(&["bool_and", "every"], &[Boolean], Min),
    alike(&["bool_or", "some", "any"], &[Boolean], Max),
    alike(&["bit_and"], &[Integer], BitAnd),
    alike(&["bit_or"], &[Integer], BitOr),
    alike(&["bit_xor"], &[Integer], BitXor),
    formula(AVG, &[Number], |of| of.average(of.arg(0))),
    formula(AVG, &[Interval], |of| formula::of_intervals(of, true)),
    formula(AVG, &[Moment], formula::mean_moment),
    formula(&["weighted_avg", "wavg"], &[Number, Number], formula::weighted_average),
    formula(&["geomean", "geometric_mean"], &[Float], formula::geometric_mean),
    formula(&["product"], &[Float], statistics::product),
    formula(&["fsum", "kahan_sum", "sumkahan"], &[Float], |of| statistics::compensated(of, false)),
    formula(&["favg"], &[Float], |of| statistics::compensated(of, true)),
    // Spread and shape.
    formula(&["var_samp", "variance"], &[Float], |of| statistics::variance(of, Scope::Sample)),
    formula(&["var_pop"], &[Float], |of| statistics::variance(of, Scope::Population)),
    formula(&["stddev_samp", "stddev", "std"], &[Float], |of| statistics::deviation(of, Scope::Sample)),
    formula(&["stddev_pop"], &[Float], |of| statistics::deviation(of, Scope::Population)),
    formula(&["sem"], &[Float], statistics::standard_error),
    formula(&["skewness"], &[Float], statistics::skewness),
    formula(&["kurtosis"], &[Float], |of| statistics::kurtosis(of, Scope::Sample)),
    formula(&["kurtosis_pop"], &[Float], |of| statistics::kurtosis(of, Scope::Population)),
    // Pairs.
    formula(&["covar_samp"], PAIR, |of| statistics::covariance(of, Scope::Sample)),
    formula(&["covar_pop"], PAIR, |of| statistics::covariance(of, Scope::Population)),
    formula(&["corr"], PAIR, statistics::correlation),
    formula(&["regr_count"], PAIR, statistics::pair_count),
    formula(&["regr_avgx"], PAIR, |of| statistics::side_mean(of, X)),
    formula(&["regr_avgy"], PAIR, |of| statistics::side_mean(of, Y)),
    formula(&["regr_sxx"], PAIR, |of| statistics::side_squares(of, X)),
    formula(&["regr_syy"], PAIR, |of| statistics::side_squares(of, Y)),
    formula(&["regr_sxy"], PAIR, |of| statistics::comoment(of, "products")),
    formula(&["regr_slope"], PAIR, statistics::slope),
    formula(&["regr_intercept"], PAIR, statistics::intercept),
    formula(&["regr_r2"], PAIR, statistics::determination),
    // Quantiles and frequencies.
    quantile(&["median"], &[Measure], Rule::Continuous),
    quantile(&["median"], &[Any], Rule::Discrete),
    quantile(&["quantile_cont", "percentile_cont", "percentile"], &[Measure, Fractions], Rule::Continuous),
    quantile(&["quantile_disc", "quantile", "percentile_disc"], &[Any, Fractions], Rule::Discrete),
    quantile(&["percentile_approx", "approx_percentile"], &[Any, Fractions, Accuracy], Rule::Discrete),
    quantile(&["reservoir_quantile"], &[Number, Fractions, Accuracy], Rule::Lower),
    formula(&["approx_quantile"], &[Any, Fractions], formula::approximate_quantile),
    formula(&["mad"], &[Measure], formula::median_deviation),
    formula(&["approx_count_distinct"], &[Any, Accuracy], formula::approximate_distinct),
    formula(&["entropy"], &[Any], ordered::entropy),
    formula(&["histogram"], &[Any], ordered::histogram),
    ordered(&["mode"], &[Any], ordered::mode),
    ordered(&["approx_top_k"], &[Any, Limit], ordered::most_frequent),
    // Rows by their order.
    ordered(&["first", "arbitrary"], &[Any], |of| ordered::at_end(of, End::Least, Nulls::Kept)),
    ordered(&["last"], &[Any], |of| ordered::at_end(of, End::Greatest, Nulls::Kept)),
    ordered(&["any_value"], &[Any], |of| ordered::at_end(of, End::Least, Nulls::Skipped)),
    ordered(&["list", "array_agg"], &[Any], |of| ordered::list(of, Nulls::Kept, of.call.distinct)),
    ordered(&["collect_list"], &[Any], |of| ordered::list_or_empty(of, of.call.distinct)),
    ordered(&["collect_set"], &[Any], |of| ordered::list_or_empty(of, true)),
    ordered(&["string_agg", "group_concat", "listagg"], &[Printed, Separator], ordered::joined),
    formula(&["min"], &[Any, Limit], |of| ordered::extremes(of, End::Least)),
    formula(&["max"], &[Any, Limit], |of| ordered::extremes(of, End::Greatest)),
    ordered(ARG_MIN, &[Any, Any], |of| ordered::by_key(of, End::Least, &[0, 1])),
    ordered(ARG_MAX, &[Any, Any], |of| ordered::by_key(of, End::Greatest, &[0, 1])),
    ordered(ARG_MIN, &[Any, Any, Limit], |of| ordered::by_key(of, End::Least, &[0, 1])),
    ordered(ARG_MAX, &[Any, Any, Limit], |of| ordered::by_key(of, End::Greatest, &[0, 1])),
    ordered(&["arg_min_null"], &[Any, Any], |of| ordered::by_key(of, End::Least, &[1])),
    ordered(&["arg_max_null"], &[Any, Any], |of| ordered::by_key(of, End::Greatest, &[1])),
    ordered(&["arg_min_nulls_last"], &[Any, Any], |of| ordered::by_key(of, End::Least, &[])),
    ordered(&["arg_max_nulls_last"], &[Any, Any], |of| ordered::by_key(of, End::Greatest, &[])),
    ordered(&["arg_min_nulls_last"], &[Any, Any, Limit], |of| ordered::by_key(of, End::Least, &[])),
    ordered(&["arg_max_nulls_last"], &[Any, Any, Limit], |of| ordered::by_key(of, End::Greatest, &[])),
];

impl Entry {
    pub fn is_named(&self, name: &str) -> bool {
        self.names.iter().any(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn takes(&self, parameter: Parameter) -> bool {
        self.parameters.contains(&parameter)
    }
}

/// With repeats.
pub(crate) fn aggregate_names() -> impl Iterator<Item = &'static str> {
    CATALOG.iter().flat_map(|entry| entry.names).copied().chain(super::Extension::all().into_iter().map(|it| it.name))
}

pub fn is_aggregate(name: &str) -> bool {
    CATALOG.iter().any(|entry| entry.is_named(name)) || super::Extension::named(name).is_some()
}
