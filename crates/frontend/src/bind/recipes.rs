//! The stream methods that are a few plain nodes each, but depend on the columns of their input.

use dunnart_expr::{AggregateCall, Comparison, Expr};
use dunnart_plan::{Column, Plan};
use dunnart_vector::{DataType, Result, Value};

use super::Binder;
use super::generator::Outputs;
use super::order::{limited, sort_key};
use super::relation::{Named, Relation, named_column};
use super::steps::taken;
use super::unpivot::Stack;
use crate::api::Unpivot;
use crate::literal;
use crate::wire::SampleSize;

fn double(value: f64) -> Expr {
    Expr::literal(Value::Float(value), DataType::Float64)
}

impl Binder<'_> {
    /// Each row draws a lot between 0 and 1. With a seed, the lot depends only on the row's position.
    pub fn sample(&mut self, input: Relation, size: SampleSize, seed: Option<u32>) -> Result<Relation> {
        let (plan, lot) = match seed {
            None => (input.plan, Expr::call("random", Vec::new())?),
            Some(seed) => {
                let (plan, number) = self.numbered(input.plan, [].iter(), Vec::new());
                let hash = Expr::call("hash", vec![number.expr(), literal::integer(seed.into())])?;
                // The 53 bits that a double holds exactly, so that no lot is rounded up to 1.
                let bits = Expr::call("//", vec![hash, literal::integer(1 << 11)])?.cast(&DataType::Float64)?;
                (plan, Expr::call("/", vec![bits, double((1_u64 << 53) as f64)])?)
            }
        };
        let plan = match size {
            SampleSize::Fraction(share) => plan.filter(vec![Expr::compare(Comparison::Lt, lot, double(share))?]),
            SampleSize::Count(count) => {
                let (plan, lots) = self.extended(plan, vec![("lot".into(), lot)]);
                let keys = vec![sort_key(&lots[0], false)];
                limited(plan.sort(keys), 0, Some(count))
            }
        };
        Ok(Relation { plan, columns: input.columns })
    }

    pub fn unpivot(&mut self, input: Relation, unpivot: &Unpivot) -> Result<Relation> {
        let Unpivot { columns: names, name, value, keep_nulls } = unpivot;
        let row = |name: &String| Ok((name.as_str().into(), vec![named_column(&input.columns, name)?.expr()]));
        let rows = names.iter().map(row).collect::<Result<_>>()?;
        let stacked = self.stacked(input, Stack { rows, name, value_names: vec![value], keep_nulls: *keep_nulls })?;
        let is_repeated =
            |new: &&String| stacked.columns.iter().filter(|named| *named.column.name == ***new).count() > 1;
        match [name, value].into_iter().find(is_repeated) {
            Some(name) => Err(taken(name)),
            None => Ok(stacked),
        }
    }

    /// A row for each column, from one pass over the input.
    pub fn describe(&mut self, input: Relation) -> Result<Relation> {
        let (mut aggregates, mut rows) = (Vec::new(), Vec::new());
        let all = self.summary("count", Vec::new(), &mut aggregates)?;
        for Named { column, .. } in &input.columns {
            let mut summary = |name, applies: bool, ty: DataType| match applies {
                true => self.summary(name, vec![column.expr()], &mut aggregates)?.cast(&ty),
                false => Ok(Expr::null(ty)),
            };
            let is_flat = !matches!(column.ty, DataType::List(_) | DataType::Struct(_) | DataType::Map(..));
            let count = summary("count", true, DataType::Int64)?;
            rows.push(vec![
                ("column".into(), literal::text(&column.name)),
                ("type".into(), literal::text(&column.ty.to_string())),
                ("count".into(), count.clone()),
                ("nulls".into(), Expr::call("-", vec![all.clone(), count])?),
                ("min".into(), summary("min", is_flat, DataType::Text)?),
                ("max".into(), summary("max", is_flat, DataType::Text)?),
                ("mean".into(), summary("avg", column.ty.is_numeric(), DataType::Float64)?),
                ("std".into(), summary("stddev_samp", column.ty.is_numeric(), DataType::Float64)?),
            ]);
        }
        self.summary_rows(input.plan, aggregates, rows)
    }

    pub fn quantiles(&mut self, input: Relation, names: &[String], quantiles: &[f64]) -> Result<Relation> {
        let (mut aggregates, mut rows) = (Vec::new(), Vec::new());
        for &quantile in quantiles {
            let mut row = Outputs::new();
            for name in names {
                let value = named_column(&input.columns, name)?.expr();
                let value = if value.ty.is_numeric() { value.cast(&DataType::Float64)? } else { value };
                let args = vec![value, double(quantile)];
                row.push((name.as_str().into(), self.summary("approx_quantile", args, &mut aggregates)?));
            }
            rows.push(row);
        }
        self.summary_rows(input.plan, aggregates, rows)
    }

    /// Adds a plain aggregate to `into`, and gives its value.
    pub fn summary(&mut self, name: &str, args: Vec<Expr>, into: &mut Vec<(Column, AggregateCall)>) -> Result<Expr> {
        self.state.meter.charge(1)?;
        let call = AggregateCall::bind(name, args, false, None)?;
        let column = self.column(name, call.ty.clone());
        into.push((column.clone(), call));
        Ok(column.expr())
    }

    pub fn summary_rows(
        &mut self,
        input: Plan,
        aggregates: Vec<(Column, AggregateCall)>,
        rows: Vec<Outputs>,
    ) -> Result<Relation> {
        let summaries = Plan::Aggregate { input: Box::new(input), keys: Vec::new(), aggregates };
        let (plan, columns) = self.with_rows(summaries, rows)?;
        Ok(Relation::new(plan, columns))
    }
}
