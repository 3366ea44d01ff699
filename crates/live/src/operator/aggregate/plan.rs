//! Takes aggregates apart into primitives, and chooses the state of each by how the table can change.

use std::ops::Range;
use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_expr::{AggregateCall, AggregateFunction, ColumnId, Expr};
use dunnart_vector::{DataType, Error, Field, Result};

use super::growing::{Folded, Outermost};
use super::ranked::{Pick, Ranked};
use super::state::State;
use super::totals::{Counts, ExactSums, FloatSums, Sizes};
use super::{Aggregate, Reduction};
use crate::compute::{Computation, column, key_exprs, types_of};
use crate::{Kind, Table};

pub(super) struct Plan {
    /// That of the parent.
    pub kind: Kind,
    pub key_columns: Vec<usize>,
    pub keys: Computation,
    pub key_types: Arc<[DataType]>,
    /// Those of all primitives.
    pub arguments: Computation,
    pub primitives: Vec<Primitive>,
    /// The aggregates, from a column for each primitive.
    pub results: Computation,
}

pub(super) struct Primitive {
    what: What,
    /// Where its own are among the plan's arguments, and the columns that they read.
    pub arguments: Range<usize>,
    pub inputs: Vec<usize>,
}

#[derive(PartialEq)]
enum What {
    Call(Box<AggregateCall>),
    /// What goes by the order of the rows.
    Positional(Pick, Expr),
}

impl Plan {
    /// With the columns of the result.
    pub fn new(table: &Table, keys: &[usize], aggregates: &[Aggregate]) -> Result<(Self, Vec<Field>)> {
        let mut parts = Vec::new();
        let mut fields = table.fields_at(keys);
        let mut results = Vec::new();
        for Aggregate { name, reduction } in aggregates {
            let result = formula(table.fields(), *reduction, &mut parts).map_err(|error| {
                Error::new(error.code, format!("cannot compute the aggregate {name:?}: {}", error.message))
            })?;
            fields.push(Field::new(Arc::clone(name), result.ty.clone()));
            results.push(result);
        }
        let mut arguments = Vec::new();
        let primitive = |what: What| {
            let first = arguments.len();
            arguments.extend(what.arguments());
            let inputs = arguments[first..].iter().flat_map(Expr::columns).map(|id| id.0 as usize).collect();
            Primitive { what, arguments: first..arguments.len(), inputs }
        };
        let (primitives, key_exprs) = (parts.into_iter().map(primitive).collect(), key_exprs(table.fields(), keys));
        let plan = Self {
            kind: table.kind(),
            key_columns: keys.to_vec(),
            keys: Computation::new(&key_exprs)?,
            key_types: types_of(&key_exprs).into(),
            arguments: Computation::new(&arguments)?,
            primitives,
            results: Computation::new(&results)?,
        };
        Ok((plan, fields))
    }

    /// Whether rows can leave their groups.
    pub fn retracts(&self) -> bool {
        self.kind == Kind::General
    }
}

/// An aggregate as an expression over `parts`, to which it adds those that it needs.
fn formula(fields: &[Field], reduction: Reduction, parts: &mut Vec<What>) -> Result<Expr> {
    let mut part = |what: What, ty: DataType| {
        let at = parts.iter().position(|own| *own == what).unwrap_or(parts.len());
        parts.extend((at == parts.len()).then_some(what));
        Expr::column(ColumnId(at as u32), ty)
    };
    let (name, at) = match reduction {
        Reduction::Count => ("count", None),
        Reduction::Sum(at) => ("sum", Some(at)),
        Reduction::Avg(at) => ("avg", Some(at)),
        Reduction::Min(at) => ("min", Some(at)),
        Reduction::Max(at) => ("max", Some(at)),
        Reduction::Std(at) => ("stddev_samp", Some(at)),
        Reduction::First(at) => {
            return Ok(part(What::Positional(Pick::First, column(fields, at)), fields[at].ty.clone()));
        }
        Reduction::Last(at) => {
            return Ok(part(What::Positional(Pick::Last, column(fields, at)), fields[at].ty.clone()));
        }
        Reduction::Group(at) => {
            return Ok(part(
                What::Positional(Pick::All, column(fields, at)),
                DataType::List(fields[at].ty.clone().into()),
            ));
        }
    };
    let call = AggregateCall::bind(name, at.map(|at| column(fields, at)).into_iter().collect(), false, None)?;
    let mut primitive = |call: AggregateCall| {
        let ty = call.ty.clone();
        part(What::Call(call.into()), ty)
    };
    Ok(call.decompose(&mut primitive).unwrap_or_else(|| primitive(call)))
}

impl What {
    fn arguments(&self) -> Vec<Expr> {
        match self {
            Self::Call(call) if matches!(call.function, AggregateFunction::Min | AggregateFunction::Max) => {
                vec![call.args[0].clone(), call.args[0].clone().ordering_key()]
            }
            Self::Call(call) => call.args.clone(),
            Self::Positional(_, value) => vec![value.clone()],
        }
    }
}

impl Primitive {
    /// A state for a parent of this kind.
    pub fn start(&self, kind: Kind, settings: &Settings) -> Box<dyn State> {
        use AggregateFunction::{Count, CountRows, Max, Min, Moments, Sum};
        let ranked = |pick| Box::new(Ranked::new(pick, &types_of(&self.what.arguments()), &settings.budget));
        let call = match &self.what {
            What::Positional(pick @ (Pick::First | Pick::Last), value)
                if !matches!(kind, Kind::AddOnly | Kind::General) =>
            {
                return Box::new(Outermost::new(*pick == Pick::Last, value.ty.clone()));
            }
            What::Positional(pick, _) => return ranked(*pick),
            What::Call(call) => call,
        };
        match call.function {
            CountRows => Box::new(Sizes),
            Count => Box::new(Counts::default()),
            _ if kind != Kind::General => Box::new(Folded::new(call)),
            Sum if call.ty.is_float() => Box::new(FloatSums::new(false)),
            Moments => Box::new(FloatSums::new(true)),
            Sum => Box::new(ExactSums::new(call.ty.clone())),
            Min => ranked(Pick::Least),
            Max => ranked(Pick::Greatest),
            other => unreachable!("no reduction is made of {}", other.name()),
        }
    }
}
