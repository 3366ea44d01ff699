//! Finds the inequalities that an index can answer.

use dunnart_expr::{ColumnId, Comparison, Expr, Kind, Program};
use dunnart_vector::{Batch, Result, Storage, Vector};

use crate::sort::Direction;

/// One or two values of a build row, and the limits that a probe row sets on them.
pub(crate) struct Axes {
    values: Program,
    pub(super) all: Vec<Axis>,
}

/// Its direction makes the first limit on `x` an upper one, and all those on `y` lower ones. Nulls lie beyond these.
pub(super) struct Axis {
    pub(super) direction: Direction,
    pub(super) limits: Vec<Limit>,
}

pub(super) struct Limit {
    value: Program,
    pub(super) is_upper: bool,
    pub(super) is_strict: bool,
}

/// `build comparison probe`.
struct Inequality<'e> {
    build: &'e Expr,
    comparison: Comparison,
    probe: &'e Expr,
}

impl Inequality<'_> {
    fn is_upper(&self) -> bool {
        matches!(self.comparison, Comparison::Lt | Comparison::Le)
    }
}

impl Axes {
    /// `probe` and `build` are the columns of each side that the predicate reads.
    pub(crate) fn find(predicate: &[Expr], probe: &[ColumnId], build: &[ColumnId]) -> Result<Option<Self>> {
        let conjuncts = predicate
            .iter()
            .flat_map(|test| if test.kind == Kind::And { &test.args } else { std::slice::from_ref(test) });
        let found: Vec<Inequality> = conjuncts.filter_map(|test| inequality(test, probe, build)).collect();
        let is_band = |own: &&Inequality| {
            found.iter().any(|other| other.build == own.build && other.is_upper() != own.is_upper())
        };
        let Some(x) = found.iter().find(is_band).or(found.first()) else { return Ok(None) };
        // Of the others, one that faces the first most likely closes an interval.
        let others = || found.iter().filter(|other| other.build != x.build);
        let y = others().find(|other| other.is_upper() != x.is_upper()).or_else(|| others().next());
        let axis = |first: &Inequality, is_x: bool| {
            let descending = first.is_upper() != is_x;
            let own =
                found.iter().filter(|own| own.build == first.build && (is_x || own.is_upper() == first.is_upper()));
            let limit = |own: &Inequality| {
                let value = Program::compile(std::slice::from_ref(own.probe), probe)?;
                let is_strict = matches!(own.comparison, Comparison::Lt | Comparison::Gt);
                Ok(Limit { value, is_upper: own.is_upper() != descending, is_strict })
            };
            Ok(Axis {
                direction: Direction { descending, nulls_first: !is_x },
                limits: own.map(limit).collect::<Result<_>>()?,
            })
        };
        let all = [axis(x, true)].into_iter().chain(y.map(|y| axis(y, false))).collect::<Result<_>>()?;
        let values: Vec<Expr> = [x].into_iter().chain(y).map(|own| own.build.clone()).collect();
        Ok(Some(Self { values: Program::compile(&values, build)?, all }))
    }

    /// A column for each axis, unless computing one fails.
    pub(super) fn build_values(&self, tested: &Batch) -> Option<Batch> {
        Some(Batch::new(self.values.start().run(&tested.columns, tested.rows).ok()?, tested.rows))
    }
}

impl Limit {
    /// `None` if computing it fails. The predicate reports that, if it comes to a pair with the row.
    pub(super) fn values(&self, tested: &Batch) -> Option<Vector> {
        self.value.start().run(&tested.columns, tested.rows).ok()?.pop()
    }
}

fn inequality<'e>(test: &'e Expr, probe: &[ColumnId], build: &[ColumnId]) -> Option<Inequality<'e>> {
    let (Kind::Compare(comparison), [left, right]) = (&test.kind, &test.args[..]) else { return None };
    let is_nested = matches!(left.ty.storage(), Storage::List | Storage::Struct);
    if matches!(comparison, Comparison::Eq | Comparison::Ne) || is_nested || test.is_volatile() {
        return None;
    }
    let reads =
        |expr: &Expr, side: &[ColumnId]| expr.columns().next().is_some() && expr.columns().all(|id| side.contains(&id));
    [(left, *comparison, right), (right, comparison.flipped(), left)]
        .into_iter()
        .find(|(own, _, other)| reads(own, build) && reads(other, probe))
        .map(|(build, comparison, probe)| Inequality { build, comparison, probe })
}
